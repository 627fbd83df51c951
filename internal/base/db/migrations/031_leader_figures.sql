ALTER TABLE commissions ADD COLUMN paid_at bigint NOT NULL DEFAULT 0;

-- A commission that became a debt is paid when that is collected. Whoever collects it holds
-- the debt's lock and not the commission's, so the fact is kept apart, and only once.
CREATE TABLE collected_commissions (
    id      {{.Key}}, -- the commission's
    number  text   NOT NULL,
    amount  bigint NOT NULL CHECK (amount > 0),
    paid_at bigint NOT NULL
);

CREATE INDEX order_refunds_by_time ON order_refunds (application, created_at, id);
CREATE INDEX order_refunds_by_leader ON order_refunds (leader_id, created_at, id);
CREATE INDEX order_refunds_not_succeeded ON order_refunds (application, status, created_at, id) WHERE status <> 'succeeded';
