-- Routing settings. A row starts from the configuration file, and is then changed through the API.
CREATE TABLE merchant_accounts (
    name              text    PRIMARY KEY,
    enabled           boolean NOT NULL,
    maintenance       boolean NOT NULL,
    maintenance_from  bigint  NOT NULL,
    maintenance_until bigint  NOT NULL,
    rate_bp           bigint  NOT NULL,
    priority          bigint  NOT NULL,
    min_amount        bigint  NOT NULL,
    max_amount        bigint  NOT NULL
);

CREATE INDEX holds_by_source ON holds (source) WHERE source <> '';

{{$header := `
    number           text   NOT NULL,
    application      text   NOT NULL,
    reference        text   NOT NULL,
    status           text   NOT NULL,
    amount           bigint NOT NULL CHECK (amount > 0),
    fee              bigint NOT NULL CHECK (fee BETWEEN 0 AND amount),
    fee_basis        text   NOT NULL,
    channel          text   NOT NULL,
    merchant_account text   NOT NULL,
    channel_number   text   NOT NULL,
    clearing         text   NOT NULL, -- number of the ledger account for the money at the channel
    posting          text   NOT NULL, -- number of the ledger transaction, once it has succeeded
    reason           text   NOT NULL,
    last_error       text   NOT NULL,
    sends            bigint NOT NULL,
    accepted         boolean NOT NULL,
    sent_at          bigint NOT NULL,
    next_query_at    bigint NOT NULL, -- 0 once nothing more is to be asked
    actor            text   NOT NULL,
    created_at       bigint NOT NULL,
    updated_at       bigint NOT NULL,
    succeeded_at     bigint NOT NULL,`}}

CREATE TABLE payments (
    id           {{.Key}},{{$header}}
    account      text   NOT NULL,
    order_number text   NOT NULL,
    purchase     text   NOT NULL,
    description  text   NOT NULL,
    method       text   NOT NULL,
    sub_merchant text   NOT NULL,
    payer        text   NOT NULL,
    routing      text   NOT NULL,
    rate_bp      bigint NOT NULL, -- the contract rate at which it was routed
    checkout     text   NOT NULL,
    metadata     text   NOT NULL,
    paid         bigint NOT NULL,
    surplus      text   NOT NULL,
    expires_at   bigint NOT NULL,
    abandoned    boolean NOT NULL,
    imported     boolean NOT NULL, -- another system collected it, so it has no posting
    refunded_before bigint NOT NULL -- by that system
);
CREATE INDEX payments_by_time ON payments (application, created_at, id);
CREATE INDEX payments_by_order ON payments (order_number) WHERE order_number <> '';
CREATE UNIQUE INDEX payments_imported ON payments (application, reference) WHERE imported;
CREATE INDEX payments_to_query ON payments (id) WHERE next_query_at > 0;

-- Of the payments for one purchase, the first to succeed gets this key.
CREATE TABLE paid_purchases (
    application text NOT NULL,
    purchase    text NOT NULL,
    payment     text NOT NULL,
    PRIMARY KEY (application, purchase)
) {{.Clustered}};

CREATE TABLE refunds (
    id          {{.Key}},{{$header}}
    payment_id  bigint NOT NULL REFERENCES payments,
    source      text   NOT NULL, -- the order's refund that it carries out
    shared_with text   NOT NULL,
    remark      text   NOT NULL,
    received_by text   NOT NULL
);
CREATE INDEX refunds_by_time ON refunds (application, created_at, id);
CREATE INDEX refunds_by_payment ON refunds (payment_id);
CREATE INDEX refunds_to_query ON refunds (id) WHERE next_query_at > 0;

CREATE TABLE withdrawals (
    id           {{.Key}},{{$header}}
    account      text NOT NULL,
    payee        text NOT NULL,
    remark       text NOT NULL,
    metadata     text NOT NULL,
    confirmation text NOT NULL,
    payment_list text NOT NULL,
    evidence     text NOT NULL
);
CREATE INDEX withdrawals_by_time ON withdrawals (application, created_at, id);
CREATE INDEX withdrawals_waiting ON withdrawals (status, id) WHERE status IN ('review', 'created');
CREATE INDEX withdrawals_by_list ON withdrawals (payment_list) WHERE payment_list <> '';
CREATE INDEX withdrawals_to_query ON withdrawals (id) WHERE next_query_at > 0;

CREATE TABLE payment_lists (
    id           {{.Key}},
    number       text   NOT NULL,
    application  text   NOT NULL,
    reference    text   NOT NULL,
    item_count   bigint NOT NULL,
    total_amount bigint NOT NULL,
    actor        text   NOT NULL,
    created_at   bigint NOT NULL
);
CREATE INDEX payment_lists_by_time ON payment_lists (application, created_at, id);
{{.AppendOnly "payment_lists"}}

-- Every verified callback that carried a result, repeats too.
CREATE TABLE callbacks (
    id               {{.Serial}},
    subject          text    NOT NULL, -- our number for the payment, refund or withdrawal
    merchant_account text    NOT NULL,
    state            text    NOT NULL,
    amount           bigint  NOT NULL,
    applied          boolean NOT NULL, -- it changed the record
    created_at       bigint  NOT NULL
);
CREATE INDEX callbacks_by_subject ON callbacks (subject, created_at, id);

CREATE TABLE discrepancies (
    id               {{.Key}},
    number           text   NOT NULL,
    kind             text   NOT NULL,
    status           text   NOT NULL,
    channel          text   NOT NULL,
    merchant_account text   NOT NULL,
    record_type      text   NOT NULL,
    record           text   NOT NULL,
    ours             text   NOT NULL,
    theirs           text   NOT NULL,
    cause            text   NOT NULL,
    resolution       text   NOT NULL,
    created_at       bigint NOT NULL,
    updated_at       bigint NOT NULL
);
CREATE INDEX discrepancies_by_time ON discrepancies (created_at, id);
CREATE INDEX discrepancies_by_record ON discrepancies (record);
