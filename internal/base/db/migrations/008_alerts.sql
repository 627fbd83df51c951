-- The alerts table is the outbox. A row here says how far one destination has come in it, and never holds its URL.
CREATE TABLE alert_destinations (
    name          text    PRIMARY KEY,
    type          text    NOT NULL,
    configured    boolean NOT NULL,
    last_alert_id bigint  NOT NULL,
    attempts      bigint  NOT NULL,
    failures      bigint  NOT NULL, -- in a row
    dropped       bigint  NOT NULL,
    last_error    text    NOT NULL,
    attempted_at  bigint  NOT NULL,
    sent_at       bigint  NOT NULL,
    retry_at      bigint  NOT NULL
);
CREATE INDEX alerts_by_application ON alerts (application, created_at, id);

-- Wall time, even in the sandbox.
CREATE TABLE job_states (
    name          text    PRIMARY KEY,
    up_to_date_at bigint  NOT NULL, -- a run succeeded, or nothing was due
    finished_at   bigint  NOT NULL,
    failing       boolean NOT NULL
);

-- A metric's counts over a log's rows up to last_id, so that a scrape reads only the later ones.
CREATE TABLE tallies (
    figure  text   PRIMARY KEY,
    last_id bigint NOT NULL,
    samples text   NOT NULL
);

-- The rest is for metrics. Each index is partial, so wallet transactions add nothing to any of them.
CREATE INDEX events_of_paid_payments ON events (id) WHERE type IN ('payment.succeeded', 'payment.surplus');
CREATE VIEW paid_payments AS
    SELECT id, {{if .Postgres}}data::json{{else}}data{{end}} ->> 'number' AS number
    FROM events WHERE type IN ('payment.succeeded', 'payment.surplus');

CREATE INDEX refunds_unfinished ON refunds (created_at) WHERE status IN ('created', 'processing', 'abnormal');
CREATE INDEX discrepancies_open_by_kind ON discrepancies (kind) WHERE status IN ('open', 'review');
