-- Every write reads its application's revision, so a change to the rules holds on all instances at once.
CREATE TABLE rule_revisions (
    application text   PRIMARY KEY,
    revision    bigint NOT NULL
);

-- Each version of each rule. Only ends_at ever changes.
CREATE TABLE rules (
    id          {{.Key}},
    application text   NOT NULL,
    type        text   NOT NULL,
    version     bigint NOT NULL,
    revision    bigint NOT NULL, -- the one that added it
    slot        text   NOT NULL, -- rules with the same slot tie, so their times never overlap
    body        text   NOT NULL,
    starts_at   bigint NOT NULL,
    ends_at     bigint NOT NULL,
    created_at  bigint NOT NULL,
    UNIQUE (application, type, version)
);

CREATE TABLE owners (
    application text NOT NULL,
    owner       text NOT NULL,
    level       text NOT NULL,
    PRIMARY KEY (application, owner)
) {{.Clustered}};

CREATE TABLE list_entries (
    id          {{.Serial}},
    application text   NOT NULL,
    list        text   NOT NULL,
    subject     text   NOT NULL,
    value       text   NOT NULL,
    prefix_bits bigint NOT NULL, -- of an IP range
    reason      text   NOT NULL,
    actor       text   NOT NULL,
    expires_at  bigint NOT NULL,
    created_at  bigint NOT NULL,
    UNIQUE (application, value, subject, list)
);
CREATE INDEX list_entries_by_time ON list_entries (application, created_at, id);
CREATE INDEX list_entries_by_prefix ON list_entries (application, prefix_bits);

-- An owner's running totals for one kind, and the lock under which limits are checked.
-- It is only a cache of the view below: a row with an old epoch is counted again.
CREATE TABLE usage (
    meter text   NOT NULL {{if .Postgres}}COLLATE "C"{{end}} PRIMARY KEY,
    epoch bigint NOT NULL,
    tally text   NOT NULL
) {{if .Postgres}}WITH (fillfactor = 70){{else}}WITHOUT ROWID{{end}};

CREATE INDEX payments_by_account ON payments (account, created_at);
CREATE INDEX withdrawals_by_account ON withdrawals (account, created_at);

-- What owners have set out to do, under the account that limits count it for.
-- Filter on both account and account_id, so that each branch finds its index.
-- Counted leaves out what failed, was closed or was released.
CREATE VIEW intents AS
    SELECT a.number AS account, e.account_id, CASE e.kind WHEN 'order' THEN 'consume' ELSE e.kind END AS kind, '' AS channel, t.amount, t.amount AS counted, e.created_at, t.number, t.metadata
    FROM accounts a JOIN entries e ON e.account_id = a.id JOIN transactions t ON t.id = e.transaction_id
    WHERE (e.kind IN ('consume', 'transfer', 'order') AND e.amount < 0 AND t.source NOT LIKE 'HD%')
        OR (e.kind IN ('recharge', 'gift') AND e.amount > 0 AND t.source = '')
    UNION ALL
    SELECT a.number, h.account_id, 'consume', '', h.amount, h.amount - h.released, h.created_at, h.number, h.metadata
    FROM accounts a JOIN holds h ON h.account_id = a.id WHERE h.source = ''
    UNION ALL
    SELECT p.account, a.id, 'recharge', p.channel, p.amount, CASE WHEN p.status IN ('failed', 'closed') OR p.surplus <> '' THEN 0 ELSE p.amount END,
        p.created_at, p.number, p.metadata
    FROM payments p JOIN accounts a ON a.number = p.account
    UNION ALL
    SELECT w.account, a.id, 'withdrawal', w.channel, w.amount, CASE WHEN w.status IN ('failed', 'closed') THEN 0 ELSE w.amount END, w.created_at, w.number, w.metadata
    FROM withdrawals w JOIN accounts a ON a.number = w.account;

CREATE TABLE risk_hits (
    id          {{.Serial}},
    application text   NOT NULL,
    action      text   NOT NULL,
    rule        text   NOT NULL,
    detail      text   NOT NULL,
    kind        text   NOT NULL,
    channel     text   NOT NULL,
    owner       text   NOT NULL,
    account     text   NOT NULL,
    reference   text   NOT NULL,
    amount      bigint NOT NULL,
    created_at  bigint NOT NULL
);
CREATE INDEX risk_hits_by_time ON risk_hits (application, created_at, id);
