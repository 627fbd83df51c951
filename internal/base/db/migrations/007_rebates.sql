CREATE TABLE promoters (
    id          {{.Key}},
    number      text   NOT NULL,
    application text   NOT NULL,
    reference   text   NOT NULL,
    name        text   NOT NULL,
    account     text   NOT NULL UNIQUE, -- the wallet's number
    created_at  bigint NOT NULL,
    updated_at  bigint NOT NULL
);
CREATE INDEX promoters_by_time ON promoters (application, created_at, id);

-- A kind of id belongs to one network, so the network is no part of the key.
CREATE TABLE promoter_tags (
    application text   NOT NULL,
    value       text   NOT NULL,
    kind        text   NOT NULL,
    promoter_id bigint NOT NULL REFERENCES promoters,
    PRIMARY KEY (application, value, kind)
);
CREATE INDEX promoter_tags_by_promoter ON promoter_tags (promoter_id);

-- One item line of an order at a network: the newest that it has said, and what is booked for it.
CREATE TABLE sub_orders (
    id           {{.Key}},
    number       text    NOT NULL,
    application  text    NOT NULL,
    network      text    NOT NULL,
    order_no     text    NOT NULL,
    row_id       text    NOT NULL, -- '' if it came from an export without sub-order ids
    item         text    NOT NULL,
    title        text    NOT NULL,
    from_export  boolean NOT NULL,
    tags         text    NOT NULL,
    state        text    NOT NULL,
    price        bigint  NOT NULL,
    estimate     bigint  NOT NULL,
    commission   bigint  NOT NULL,
    service_fee  bigint  NOT NULL,
    highest      bigint  NOT NULL, -- net commission that the network ever reported
    highest_fee  bigint  NOT NULL, -- the service fee that was taken off it
    claimed      bigint  NOT NULL,
    earned       bigint  NOT NULL CHECK (earned >= 0), -- posted to the network's receivable
    covered      bigint  NOT NULL, -- what payouts have been expected to bring for it
    month        text    NOT NULL, -- of its settlement
    payout_id    bigint  NOT NULL,
    withheld     boolean NOT NULL, -- its rebate may have open holds
    promoter_id  bigint  NOT NULL,
    promoter     text    NOT NULL,
    rule_version bigint  NOT NULL,
    share_bp     bigint  NOT NULL,
    spendable    text    NOT NULL,
    postings     bigint  NOT NULL,
    discrepant   boolean NOT NULL,
    their_figure bigint  NOT NULL, -- the commission that would end the discrepancy
    ordered_at   bigint  NOT NULL,
    settled_at   bigint  NOT NULL,
    modified_at  bigint  NOT NULL,
    created_at   bigint  NOT NULL,
    updated_at   bigint  NOT NULL
);
CREATE UNIQUE INDEX sub_orders_by_row ON sub_orders (row_id, network, application) WHERE row_id <> '';
CREATE INDEX sub_orders_by_order ON sub_orders (order_no, application);
CREATE INDEX sub_orders_by_time ON sub_orders (application, created_at, id);
CREATE INDEX sub_orders_by_promoter ON sub_orders (promoter_id, created_at, id);
CREATE INDEX sub_orders_by_ordering ON sub_orders (ordered_at);
CREATE INDEX sub_orders_unattributed ON sub_orders (network) WHERE promoter = '' AND state <> 'void';
CREATE INDEX sub_orders_coming_due ON sub_orders (settled_at) WHERE state = 'completed' AND settled_at > 0;
CREATE INDEX sub_orders_uncovered ON sub_orders (network, month) WHERE month <> '' AND (payout_id = 0 OR earned <> covered);
CREATE INDEX sub_orders_to_release ON sub_orders (id) WHERE withheld AND payout_id > 0 AND earned <= covered;

CREATE TABLE rebates (
    id           {{.Key}},
    number       text   NOT NULL,
    application  text   NOT NULL,
    sub_order_id bigint NOT NULL,
    sub_order    text   NOT NULL,
    network      text   NOT NULL,
    order_no     text   NOT NULL,
    type         text   NOT NULL,
    status       text   NOT NULL,
    reason       text   NOT NULL,
    promoter_id  bigint NOT NULL,
    promoter     text   NOT NULL,
    amount       bigint NOT NULL CHECK (amount >= 0),
    booked       bigint NOT NULL CHECK (booked >= 0),
    created_at   bigint NOT NULL,
    updated_at   bigint NOT NULL,
    UNIQUE (sub_order_id, type)
);
CREATE INDEX rebates_by_time ON rebates (application, created_at, id);
CREATE INDEX rebates_by_promoter ON rebates (promoter_id, created_at, id);
CREATE INDEX rebates_failed ON rebates (type, sub_order_id) WHERE status = 'failed';

CREATE TABLE sub_order_steps (
    id           {{.Serial}},
    sub_order_id bigint NOT NULL,
    promoter_id  bigint NOT NULL,
    kind         text   NOT NULL,
    state        text   NOT NULL,
    amount       bigint NOT NULL,
    record       text   NOT NULL,
    source       text   NOT NULL,
    actor        text   NOT NULL,
    created_at   bigint NOT NULL
);
CREATE INDEX sub_order_steps_by_sub_order ON sub_order_steps (sub_order_id, id);
CREATE INDEX sub_order_steps_of_income ON sub_order_steps (promoter_id, created_at) WHERE kind IN ('credited', 'clawed_back');
{{.AppendOnly "sub_order_steps"}}

-- A claim may arrive before its sub-order does.
CREATE TABLE rebate_claims (
    row_id      text    NOT NULL,
    claim_id    text    NOT NULL,
    network     text    NOT NULL,
    application text    NOT NULL,
    upheld      boolean NOT NULL,
    amount      bigint  NOT NULL,
    modified_at bigint  NOT NULL,
    PRIMARY KEY (row_id, claim_id, network, application)
);

CREATE TABLE rebate_imports (
    id          {{.Key}},
    number      text   NOT NULL,
    application text   NOT NULL,
    network     text   NOT NULL,
    rows        bigint NOT NULL,
    created     bigint NOT NULL,
    updated     bigint NOT NULL,
    duplicates  bigint NOT NULL,
    stale       bigint NOT NULL,
    compared    bigint NOT NULL,
    orders      bigint NOT NULL,
    states      text   NOT NULL,
    estimated   bigint NOT NULL,
    actual      bigint NOT NULL,
    actor       text   NOT NULL,
    exported_at bigint NOT NULL,
    created_at  bigint NOT NULL,
    finished_at bigint NOT NULL
);
CREATE INDEX rebate_imports_by_time ON rebate_imports (application, created_at, id);

CREATE TABLE network_payouts (
    id          {{.Key}},
    number      text   NOT NULL,
    application text   NOT NULL,
    reference   text   NOT NULL,
    network     text   NOT NULL,
    month       text   NOT NULL,
    amount      bigint NOT NULL CHECK (amount >= 0),
    expected    bigint NOT NULL,
    evidence    text   NOT NULL,
    actor       text   NOT NULL,
    created_at  bigint NOT NULL,
    UNIQUE (application, network, month)
);

CREATE TABLE network_cursors (
    application  text   NOT NULL,
    network      text   NOT NULL,
    polled_to    bigint NOT NULL,
    paused_until bigint NOT NULL,
    last_error   text   NOT NULL,
    PRIMARY KEY (network, application)
);

CREATE TABLE rebate_audits (
    id          {{.Serial}},
    application text   NOT NULL,
    network     text   NOT NULL,
    day         text   NOT NULL,
    checked     bigint NOT NULL,
    missing     bigint NOT NULL,
    compensated bigint NOT NULL,
    error       text   NOT NULL,
    actor       text   NOT NULL,
    created_at  bigint NOT NULL
);
CREATE INDEX rebate_audits_by_day ON rebate_audits (application, network, day);

CREATE TABLE rebate_counts (
    application text   NOT NULL,
    network     text   NOT NULL,
    source      text   NOT NULL,
    outcome     text   NOT NULL,
    total       bigint NOT NULL,
    PRIMARY KEY (outcome, network, source, application)
);

-- A clawback takes a wallet's frozen rebates.
CREATE INDEX holds_managed ON holds (account_id, id) WHERE status = 'open' AND source <> '';
