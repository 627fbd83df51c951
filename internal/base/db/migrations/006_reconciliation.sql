-- The first day from which a merchant account's bills are booked.
CREATE TABLE reconciled_accounts (
    name      text PRIMARY KEY,
    first_day text NOT NULL
);

CREATE TABLE reconciliations (
    id               {{.Key}},
    number           text   NOT NULL,
    merchant_account text   NOT NULL,
    channel          text   NOT NULL,
    day              text   NOT NULL,
    starts_at        bigint NOT NULL, -- the day's first instant
    status           text   NOT NULL,
    balances         text   NOT NULL,
    created_at       bigint NOT NULL,
    updated_at       bigint NOT NULL,
    UNIQUE (merchant_account, day)
);
CREATE INDEX reconciliations_by_time ON reconciliations (starts_at, id);

CREATE TABLE bills (
    id                {{.Serial}},
    reconciliation_id bigint NOT NULL REFERENCES reconciliations,
    merchant_account  text   NOT NULL,
    day               text   NOT NULL,
    kind              text   NOT NULL,
    status            text   NOT NULL,
    last_error        text   NOT NULL,
    hash              text   NOT NULL,
    extension         text   NOT NULL,
    size              bigint NOT NULL,
    actor             text   NOT NULL,
    summary           text   NOT NULL,
    orders            bigint NOT NULL, -- what the day added to each part of the channel's balance
    others            bigint NOT NULL,
    unmatched         bigint NOT NULL,
    before_first      bigint NOT NULL, -- booked on the day, and moved before the account's first
    first_record      bigint NOT NULL, -- its bill_lines lie between these
    last_record       bigint NOT NULL,
    failed_refunds    text   NOT NULL,
    stale             bigint NOT NULL, -- how many reasons there are to check it again
    checked_at        bigint NOT NULL,
    UNIQUE (merchant_account, kind, day)
);
CREATE INDEX bills_by_reconciliation ON bills (reconciliation_id);
CREATE INDEX bills_waiting ON bills (merchant_account, day) WHERE status = 'waiting';

-- Files as they came, by their SHA-256, in compressed parts.
CREATE TABLE bill_files (
    hash    text   NOT NULL,
    part    bigint NOT NULL,
    content bytea  NOT NULL,
    PRIMARY KEY (hash, part)
);
{{.AppendOnly "bill_files"}}

-- The line on which a record's money came in, or went out.
CREATE TABLE bill_lines (
    record_id bigint  NOT NULL,
    inflow    boolean NOT NULL,
    bill_id   bigint  NOT NULL,
    line      bigint  NOT NULL,
    fee       bigint  NOT NULL, -- in thousandths of a fen
    PRIMARY KEY (record_id, inflow)
) {{.Clustered}};

-- Records that one day's bill lacked, and that a neighbouring day's may yet have.
CREATE TABLE carried_records (
    bill_id   bigint  NOT NULL REFERENCES bills,
    record_id bigint  NOT NULL,
    inflow    boolean NOT NULL,
    record    text    NOT NULL,
    PRIMARY KEY (bill_id, record_id)
);

-- What has been booked from each bill. A check posts only what these leave open.
CREATE TABLE bill_postings (
    id         {{.Key}}, -- the transaction's
    bill_id    bigint NOT NULL REFERENCES bills,
    clearing   text   NOT NULL,
    purpose    text   NOT NULL,
    amount     bigint NOT NULL, -- into the channel's balance
    created_at bigint NOT NULL
);
CREATE INDEX bill_postings_by_bill ON bill_postings (bill_id);
CREATE INDEX bill_postings_by_clearing ON bill_postings (clearing, created_at);
{{.AppendOnly "bill_postings"}}

-- Success is final, so updated_at is then when the record was booked.
CREATE INDEX payments_ended ON payments (merchant_account, status, updated_at) WHERE status IN ('succeeded', 'failed', 'closed');
CREATE INDEX refunds_ended ON refunds (merchant_account, status, updated_at) WHERE status IN ('succeeded', 'failed', 'closed');
CREATE INDEX withdrawals_ended ON withdrawals (merchant_account, status, updated_at) WHERE status IN ('succeeded', 'failed', 'closed');
CREATE INDEX instructions_booked ON instructions (updated_at) WHERE status = 'succeeded';

CREATE INDEX payments_by_channel_number ON payments (channel_number) WHERE channel_number <> '';
CREATE INDEX refunds_by_channel_number ON refunds (channel_number) WHERE channel_number <> '';
CREATE INDEX withdrawals_by_channel_number ON withdrawals (channel_number) WHERE channel_number <> '';
CREATE INDEX instructions_by_receipt ON instructions (receipt) WHERE receipt <> '';
CREATE INDEX transactions_by_source ON transactions (source) WHERE source <> '';
CREATE INDEX debts_by_source ON debts (source);

ALTER TABLE discrepancies ADD COLUMN cause_zh text NOT NULL DEFAULT '';
ALTER TABLE discrepancies ADD COLUMN occasion text NOT NULL DEFAULT '';
ALTER TABLE discrepancies ADD COLUMN reconciliation text NOT NULL DEFAULT '';
ALTER TABLE discrepancies ADD COLUMN bill_id bigint NOT NULL DEFAULT 0;
ALTER TABLE discrepancies ADD COLUMN clearing text NOT NULL DEFAULT '';
ALTER TABLE discrepancies ADD COLUMN gap bigint NOT NULL DEFAULT 0;
CREATE INDEX discrepancies_by_reconciliation ON discrepancies (reconciliation) WHERE reconciliation <> '';
CREATE INDEX discrepancies_unresolved ON discrepancies (id) WHERE status IN ('open', 'review');

CREATE TABLE discrepancy_steps (
    id             {{.Serial}},
    discrepancy_id bigint NOT NULL REFERENCES discrepancies,
    action         text   NOT NULL,
    note           text   NOT NULL,
    actor          text   NOT NULL,
    created_at     bigint NOT NULL
);
CREATE INDEX discrepancy_steps_by_discrepancy ON discrepancy_steps (discrepancy_id, id);
{{.AppendOnly "discrepancy_steps"}}

CREATE TABLE corrections (
    id          {{.Key}},
    number      text   NOT NULL,
    application text   NOT NULL,
    reference   text   NOT NULL,
    discrepancy text   NOT NULL,
    status      text   NOT NULL,
    action      text   NOT NULL,
    amount      bigint NOT NULL,
    account     text   NOT NULL,
    reason      text   NOT NULL,
    entries     text   NOT NULL,
    actor       text   NOT NULL,
    decided_by  text   NOT NULL,
    clearing    text   NOT NULL,
    cleared     bigint NOT NULL, -- what it added to the books' idea of the channel's balance
    created_at  bigint NOT NULL,
    decided_at  bigint NOT NULL,
    CONSTRAINT two_people CHECK (status <> 'applied' OR decided_by <> actor)
);
CREATE INDEX corrections_by_time ON corrections (created_at, id);
CREATE INDEX corrections_by_discrepancy ON corrections (discrepancy);
CREATE UNIQUE INDEX corrections_apply_once ON corrections (discrepancy) WHERE status = 'applied';

CREATE TABLE closes (
    day        text   PRIMARY KEY,
    starts_at  bigint NOT NULL UNIQUE,
    figures    text   NOT NULL, -- JSON, hashed as it stands
    digest     text   NOT NULL, -- of the day's entries and transactions
    previous   text   NOT NULL,
    hash       text   NOT NULL,
    created_at bigint NOT NULL
);
{{.AppendOnly "closes"}}

CREATE TABLE close_signatures (
    day        text   PRIMARY KEY REFERENCES closes,
    channels   text   NOT NULL, -- the bills and discrepancies as the signer saw them
    remark     text   NOT NULL,
    actor      text   NOT NULL,
    created_at bigint NOT NULL
);
{{.AppendOnly "close_signatures"}}

-- A closed day's entries, added up. Customers' accounts are taken together by type, under account 0.
CREATE TABLE daily_entries (
    starts_at  bigint NOT NULL,
    account_id bigint NOT NULL,
    type       text   NOT NULL,
    kind       text   NOT NULL,
    entries    bigint NOT NULL,
    debit      bigint NOT NULL,
    credit     bigint NOT NULL,
    PRIMARY KEY (starts_at, account_id, type, kind)
) {{.Clustered}};
CREATE INDEX daily_entries_by_account ON daily_entries (account_id, starts_at);

CREATE TABLE daily_transactions (
    starts_at    bigint NOT NULL,
    application  text   NOT NULL,
    kind         text   NOT NULL,
    unit         text   NOT NULL,
    transactions bigint NOT NULL,
    amount       bigint NOT NULL,
    fee          bigint NOT NULL,
    PRIMARY KEY (starts_at, application, kind, unit)
) {{.Clustered}};

-- While one is open, no money is sent out.
CREATE TABLE recoveries (
    id         {{.Key}},
    number     text   NOT NULL,
    status     text   NOT NULL,
    cause      text   NOT NULL,
    lost_from  bigint NOT NULL,
    actor      text   NOT NULL,
    created_at bigint NOT NULL,
    ended_by   text   NOT NULL,
    ended_at   bigint NOT NULL,
    reason     text   NOT NULL
);
CREATE INDEX recoveries_open ON recoveries (id) WHERE status = 'open';
