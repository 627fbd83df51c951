ALTER TABLE sandbox_payments ADD COLUMN subsidy bigint NOT NULL DEFAULT 0;
ALTER TABLE sandbox_payments ADD COLUMN subsidy_status text NOT NULL DEFAULT '';
ALTER TABLE sandbox_payments ADD COLUMN subsidized bigint NOT NULL DEFAULT 0;

-- A row for each subsidy, and for each return of one.
CREATE TABLE sandbox_subsidies (
    channel_number text   PRIMARY KEY,
    kind           text   NOT NULL,
    number         text   NOT NULL,
    payment_number text   NOT NULL,
    merchant       text   NOT NULL,
    refund         text   NOT NULL,
    description    text   NOT NULL,
    status         text   NOT NULL,
    amount         bigint NOT NULL CHECK (amount > 0),
    from_frozen    bigint NOT NULL,
    created_at     bigint NOT NULL,
    due_at         bigint NOT NULL
);
CREATE INDEX sandbox_subsidies_by_payment ON sandbox_subsidies (payment_number, merchant);
CREATE INDEX sandbox_subsidies_by_number ON sandbox_subsidies (number);
CREATE INDEX sandbox_subsidies_due ON sandbox_subsidies (due_at) WHERE due_at > 0;
