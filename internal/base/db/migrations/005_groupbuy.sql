CREATE TABLE alerts (
    id          {{.Serial}},
    occasion    text   NOT NULL UNIQUE, -- what makes two alerts the same one
    application text   NOT NULL,
    kind        text   NOT NULL,
    subject     text   NOT NULL,
    message     text   NOT NULL,
    created_at  bigint NOT NULL
);
CREATE INDEX alerts_by_time ON alerts (created_at, id);

CREATE TABLE leaders (
    id          {{.Key}},
    number      text   NOT NULL,
    application text   NOT NULL,
    reference   text   NOT NULL,
    name        text   NOT NULL,
    account     text   NOT NULL, -- the ledger account of what they are owed
    wallet      text   NOT NULL,
    payout      text   NOT NULL,
    dispute     text   NOT NULL,
    actor       text   NOT NULL,
    created_at  bigint NOT NULL
);
CREATE INDEX leaders_by_time ON leaders (application, created_at, id);

CREATE TABLE campaigns (
    id           {{.Key}},
    number       text   NOT NULL,
    application  text   NOT NULL,
    reference    text   NOT NULL,
    leader_id    bigint NOT NULL REFERENCES leaders,
    leader       text   NOT NULL,
    title        text   NOT NULL,
    category     text   NOT NULL,
    status       text   NOT NULL,
    helper_terms text   NOT NULL,
    ends_at      bigint NOT NULL,
    actor        text   NOT NULL,
    created_at   bigint NOT NULL
);
CREATE INDEX campaigns_by_time ON campaigns (application, created_at, id);

CREATE TABLE skus (
    campaign_id  bigint NOT NULL REFERENCES campaigns,
    code         text   NOT NULL,
    price        bigint NOT NULL,
    supply_price bigint NOT NULL,
    stock        bigint NOT NULL CONSTRAINT never_oversold CHECK (stock >= 0),
    PRIMARY KEY (campaign_id, code)
) {{.Clustered}};

CREATE TABLE helpers (
    campaign_id bigint NOT NULL REFERENCES campaigns,
    leader      text   NOT NULL,
    terms       text   NOT NULL,
    PRIMARY KEY (campaign_id, leader)
) {{.Clustered}};

-- From here on, every key begins with leader_id: the supplier's for an order and all
-- that hangs on it, the earner's for a commission or a sheet.

CREATE TABLE orders (
    leader_id    bigint NOT NULL,
    id           bigint NOT NULL,
    number       text   NOT NULL,
    application  text   NOT NULL,
    reference    text   NOT NULL,
    status       text   NOT NULL,
    campaign_id  bigint NOT NULL,
    campaign     text   NOT NULL,
    leader       text   NOT NULL,
    helper       text   NOT NULL,
    buyer        text   NOT NULL,
    lines        text   NOT NULL,
    freight      bigint NOT NULL,
    discount     text   NOT NULL,
    total        bigint NOT NULL CHECK (total > 0),
    parts        text   NOT NULL,
    basis        text   NOT NULL,
    metadata     text   NOT NULL,
    actor        text   NOT NULL,
    due_at       bigint NOT NULL, -- when it expires or completes by itself
    created_at   bigint NOT NULL,
    paid_at      bigint NOT NULL,
    completed_at bigint NOT NULL,
    PRIMARY KEY (leader_id, id)
);
CREATE INDEX orders_by_time ON orders (application, created_at, id);
CREATE INDEX orders_by_leader ON orders (leader_id, created_at, id);
CREATE INDEX orders_by_helper ON orders (helper, created_at, id) WHERE helper <> '';
CREATE INDEX orders_due ON orders (due_at) WHERE due_at > 0;

-- One for each order. Its row is the order's lock.
CREATE TABLE payouts (
    leader_id    bigint  NOT NULL,
    id           bigint  NOT NULL, -- the order's
    order_number text    NOT NULL,
    application  text    NOT NULL,
    reference    text    NOT NULL,
    helper_id    bigint  NOT NULL,
    total        bigint  NOT NULL,
    platform     bigint  NOT NULL, -- the platform's part, less refunds
    funding      text    NOT NULL,
    refunded     bigint  NOT NULL CHECK (refunded <= total),
    fee_returned bigint  NOT NULL,
    held         bigint  NOT NULL CHECK (held >= 0),
    platform_due bigint  NOT NULL,
    released     boolean NOT NULL,
    dispute      text    NOT NULL,
    deadline     bigint  NOT NULL,
    next_step_at bigint  NOT NULL,
    PRIMARY KEY (leader_id, id)
);
CREATE INDEX payouts_to_step ON payouts (next_step_at) WHERE next_step_at > 0;
CREATE INDEX payouts_by_deadline ON payouts (deadline) WHERE held > 0;

CREATE TABLE instructions (
    leader_id  bigint  NOT NULL,
    id         bigint  NOT NULL,
    number     text    NOT NULL,
    order_id   bigint  NOT NULL,
    -- These four repeat the order's payment, so that bills are matched with no join across shards.
    application      text NOT NULL,
    payment          text NOT NULL,
    channel          text NOT NULL,
    merchant_account text NOT NULL,
    kind       text    NOT NULL,
    role       text    NOT NULL,
    status     text    NOT NULL,
    amount     bigint  NOT NULL,
    receiver   text    NOT NULL,
    debt_id    bigint  NOT NULL,
    share      text    NOT NULL, -- what a return takes back
    refund     text    NOT NULL, -- and for which refund
    receipt    text    NOT NULL,
    reason     text    NOT NULL,
    for_good   boolean NOT NULL,
    sends      bigint  NOT NULL,
    sent_at    bigint  NOT NULL,
    created_at bigint  NOT NULL,
    updated_at bigint  NOT NULL,
    PRIMARY KEY (leader_id, id)
);
CREATE INDEX instructions_by_order ON instructions (leader_id, order_id);

CREATE TABLE order_refunds (
    leader_id      bigint NOT NULL,
    id             bigint NOT NULL,
    number         text   NOT NULL,
    application    text   NOT NULL,
    reference      text   NOT NULL,
    order_id       bigint NOT NULL,
    order_number   text   NOT NULL,
    status         text   NOT NULL,
    amount         bigint NOT NULL CHECK (amount > 0),
    parts          text   NOT NULL,
    items          text   NOT NULL,
    remark         text   NOT NULL,
    channel_refund text   NOT NULL,
    reason         text   NOT NULL,
    actor          text   NOT NULL,
    created_at     bigint NOT NULL,
    updated_at     bigint NOT NULL,
    PRIMARY KEY (leader_id, id)
);
CREATE INDEX order_refunds_by_order ON order_refunds (leader_id, order_id);

CREATE TABLE commissions (
    leader_id        bigint NOT NULL,
    id               bigint NOT NULL,
    number           text   NOT NULL,
    serial           text   NOT NULL,
    application      text   NOT NULL,
    leader           text   NOT NULL,
    supplier_id      bigint NOT NULL, -- with order_id, the order's key
    order_id         bigint NOT NULL,
    order_number     text   NOT NULL,
    role             text   NOT NULL,
    source           text   NOT NULL,
    source_reference text   NOT NULL,
    related          text   NOT NULL,
    amount           bigint NOT NULL,
    basis            text   NOT NULL,
    reason           text   NOT NULL,
    status           text   NOT NULL,
    net              bigint NOT NULL CHECK (net >= 0),
    paid             bigint NOT NULL,
    netted           bigint NOT NULL,
    frozen_until     bigint NOT NULL,
    sheet_id         bigint NOT NULL,
    sheet            text   NOT NULL,
    line_amount      bigint NOT NULL,
    line_status      text   NOT NULL,
    receipt          text   NOT NULL,
    waiting          text   NOT NULL,
    retry_at         bigint NOT NULL,
    actor            text   NOT NULL,
    created_at       bigint NOT NULL,
    PRIMARY KEY (leader_id, id),
    -- Without the rule's version, so that a new one can never add a second record.
    UNIQUE (leader_id, order_id, role, source_reference)
) {{if not .Postgres}}WITHOUT ROWID{{end}}; -- a leader's lie together, as settlement takes them
CREATE INDEX commissions_by_time ON commissions (leader_id, created_at, id);
CREATE INDEX commissions_thawing ON commissions (frozen_until) WHERE status = 'frozen' AND frozen_until > 0;
CREATE INDEX commissions_settleable ON commissions (leader_id, id) WHERE status = 'settleable';
CREATE INDEX commissions_by_sheet ON commissions (leader_id, sheet_id, line_status, id) WHERE status = 'settled';
{{if .Postgres}}
CREATE TRIGGER amount_is_fixed BEFORE UPDATE OF amount ON commissions FOR EACH ROW WHEN (OLD.amount <> NEW.amount) EXECUTE FUNCTION refuse_change();
{{else}}
CREATE TRIGGER commissions_amount_is_fixed BEFORE UPDATE OF amount ON commissions WHEN OLD.amount <> NEW.amount
BEGIN SELECT RAISE(ABORT, 'commissions is append-only'); END;
{{end}}

CREATE TABLE sheets (
    leader_id    bigint  NOT NULL,
    id           bigint  NOT NULL,
    number       text    NOT NULL,
    application  text    NOT NULL,
    leader       text    NOT NULL,
    period       text    NOT NULL,
    status       text    NOT NULL,
    total_amount bigint  NOT NULL CHECK (total_amount >= 0),
    item_count   bigint  NOT NULL,
    filling      boolean NOT NULL,
    checked      boolean NOT NULL,
    reason       text    NOT NULL,
    created_at   bigint  NOT NULL,
    updated_at   bigint  NOT NULL,
    PRIMARY KEY (leader_id, id),
    UNIQUE (leader_id, period)
);
CREATE INDEX sheets_by_time ON sheets (application, created_at, id);
CREATE INDEX sheets_unfinished ON sheets (id) WHERE status <> 'completed';

-- A party's id is a leader's or a promoter's, or 0 for the platform.
CREATE TABLE debts (
    id          {{.Key}},
    number      text   NOT NULL,
    application text   NOT NULL,
    debtor_id   bigint NOT NULL,
    debtor      text   NOT NULL,
    creditor_id bigint NOT NULL,
    creditor    text   NOT NULL,
    source      text   NOT NULL,
    cause       text   NOT NULL,
    status      text   NOT NULL,
    amount      bigint NOT NULL CHECK (amount > 0),
    remaining   bigint NOT NULL,
    reserved    bigint NOT NULL, -- on its way to the creditor
    created_at  bigint NOT NULL,
    updated_at  bigint NOT NULL,
    -- Accounts' numbers, for a promoter's debt.
    carried_on     text NOT NULL,
    written_off_to text NOT NULL,
    CHECK (0 <= reserved AND reserved <= remaining AND remaining <= amount)
);
CREATE INDEX debts_by_time ON debts (application, created_at, id);
CREATE INDEX debts_by_debtor ON debts (debtor_id, creditor_id) WHERE status = 'open';
CREATE INDEX debts_by_creditor ON debts (creditor_id) WHERE status = 'open';

CREATE TABLE debt_steps (
    id         {{.Serial}},
    debt_id    bigint NOT NULL REFERENCES debts,
    kind       text   NOT NULL,
    amount     bigint NOT NULL CHECK (amount > 0),
    source     text   NOT NULL,
    evidence   text   NOT NULL,
    actor      text   NOT NULL,
    created_at bigint NOT NULL
);
CREATE INDEX debt_steps_by_debt ON debt_steps (debt_id, id);
{{.AppendOnly "debt_steps"}}
