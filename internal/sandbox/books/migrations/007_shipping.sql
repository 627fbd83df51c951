-- One for each paid payment of the mini-program that must report its shipments.
CREATE TABLE sandbox_shipments (
    channel_number text    NOT NULL PRIMARY KEY,
    stage          text    NOT NULL,
    reports        bigint  NOT NULL,
    logistics_type bigint  NOT NULL,
    courier        text    NOT NULL,
    tracking_no    text    NOT NULL,
    goods          text    NOT NULL,
    contact        text    NOT NULL,
    uploaded_at    bigint  NOT NULL,
    presale_until  bigint  NOT NULL,
    in_complaint   boolean NOT NULL,
    due_at         bigint  NOT NULL
);
CREATE INDEX sandbox_shipments_due ON sandbox_shipments (due_at) WHERE due_at > 0;

CREATE TABLE sandbox_tokens (
    token      text   NOT NULL PRIMARY KEY,
    expires_at bigint NOT NULL
);
