-- An order can have an inviter, several discounts, and a part that a wallet pays.
ALTER TABLE orders ADD COLUMN inviter   text NOT NULL DEFAULT '';
ALTER TABLE orders ADD COLUMN discounts text NOT NULL DEFAULT '';
UPDATE orders SET discounts = '[' || discount || ']' WHERE discount <> '';

ALTER TABLE payouts ADD COLUMN inviter_id      bigint NOT NULL DEFAULT 0;
ALTER TABLE payouts ADD COLUMN wallet          text   NOT NULL DEFAULT '';
ALTER TABLE payouts ADD COLUMN wallet_amount   bigint NOT NULL DEFAULT 0;
ALTER TABLE payouts ADD COLUMN wallet_refunded bigint NOT NULL DEFAULT 0 CHECK (wallet_refunded <= wallet_amount);

ALTER TABLE order_refunds ADD COLUMN freight   bigint NOT NULL DEFAULT 0;
ALTER TABLE order_refunds ADD COLUMN to_wallet bigint NOT NULL DEFAULT 0;
ALTER TABLE order_refunds ADD COLUMN receipt   text   NOT NULL DEFAULT ''; -- the channel's number

-- A refund of items can take more from an earner than earlier refunds have left them, so a net can be negative.
{{if .Postgres}}
ALTER TABLE commissions DROP CONSTRAINT commissions_net_check;
{{else}}
-- SQLite drops a check only with its column.
ALTER TABLE commissions RENAME COLUMN net TO checked_net;
ALTER TABLE commissions ADD COLUMN net bigint NOT NULL DEFAULT 0;
UPDATE commissions SET net = checked_net;
ALTER TABLE commissions DROP COLUMN checked_net;
{{end}}

-- An order's hold counts against the wallet's limits as a caller's does: when it is made, and not again when it is captured.
DROP VIEW intents;
CREATE VIEW intents AS
    SELECT a.number AS account, e.account_id, CASE e.kind WHEN 'order' THEN 'consume' ELSE e.kind END AS kind, '' AS channel, t.amount, t.amount AS counted, e.created_at, t.number, t.metadata
    FROM accounts a JOIN entries e ON e.account_id = a.id JOIN transactions t ON t.id = e.transaction_id
    WHERE (e.kind IN ('consume', 'transfer', 'order') AND e.amount < 0 AND t.source NOT LIKE 'HD%' AND t.source NOT LIKE 'HS%')
        OR (e.kind IN ('recharge', 'gift') AND e.amount > 0 AND t.source = '')
    UNION ALL
    SELECT a.number, h.account_id, 'consume', '', h.amount, h.amount - h.released, h.created_at, h.number, h.metadata
    FROM accounts a JOIN holds h ON h.account_id = a.id WHERE h.source = '' OR h.source LIKE 'OD%'
    UNION ALL
    SELECT p.account, a.id, 'recharge', p.channel, p.amount, CASE WHEN p.status IN ('failed', 'closed') OR p.surplus <> '' THEN 0 ELSE p.amount END,
        p.created_at, p.number, p.metadata
    FROM payments p JOIN accounts a ON a.number = p.account
    UNION ALL
    SELECT w.account, a.id, 'withdrawal', w.channel, w.amount, CASE WHEN w.status IN ('failed', 'closed') THEN 0 ELSE w.amount END, w.created_at, w.number, w.metadata
    FROM withdrawals w JOIN accounts a ON a.number = w.account;
