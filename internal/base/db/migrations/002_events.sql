-- An event about a transaction only points at it, since a transaction never changes. Others keep a copy of their record.
CREATE TABLE events (
    id             {{.Serial}},
    created_at     bigint NOT NULL,
    transaction_id bigint NOT NULL,
    application    text   NOT NULL,
    type           text   NOT NULL,
    data           text   NOT NULL
);

-- How far a reader of all events has come.
CREATE TABLE event_readers (
    name          text   PRIMARY KEY,
    last_event_id bigint NOT NULL
);
INSERT INTO event_readers (name, last_event_id) VALUES ('rabbitmq', 0);

CREATE TABLE webhooks (
    id               {{.Serial}},
    number           text    NOT NULL UNIQUE,
    application      text    NOT NULL,
    url              text    NOT NULL,
    types            text    NOT NULL,
    remark           text    NOT NULL,
    enabled          boolean NOT NULL,
    secret           text    NOT NULL, -- not a hash, since it signs
    old_secret       text    NOT NULL,
    old_secret_until bigint  NOT NULL,
    last_event_id    bigint  NOT NULL, -- the events up to this one have their deliveries
    created_at       bigint  NOT NULL,
    updated_at       bigint  NOT NULL,
    UNIQUE (application, url)
);

-- No foreign key: a deleted webhook's rows are left to be pruned a few at a time.
CREATE TABLE webhook_deliveries (
    webhook_id      bigint NOT NULL,
    event_id        bigint NOT NULL,
    event           text   NOT NULL, -- its public id
    type            text   NOT NULL,
    status          text   NOT NULL,
    attempts        text   NOT NULL,
    failures        bigint NOT NULL, -- since it was queued or resent
    resends         bigint NOT NULL,
    next_attempt_at bigint NOT NULL,
    retry_until     bigint NOT NULL,
    created_at      bigint NOT NULL,
    PRIMARY KEY (webhook_id, event_id)
);
CREATE INDEX webhook_deliveries_by_time ON webhook_deliveries (webhook_id, created_at, event_id);
CREATE INDEX webhook_deliveries_due ON webhook_deliveries (webhook_id, next_attempt_at, event_id) WHERE status = 'pending';
CREATE INDEX webhook_deliveries_by_age ON webhook_deliveries (retry_until);
