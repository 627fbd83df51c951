-- When a campaign's orders complete. Each order keeps a copy.
ALTER TABLE campaigns ADD COLUMN completes           text   NOT NULL DEFAULT 'after_payment';
ALTER TABLE campaigns ADD COLUMN complete_after_days bigint NOT NULL DEFAULT 0;
ALTER TABLE campaigns ADD COLUMN ship_by             bigint NOT NULL DEFAULT 0;
ALTER TABLE orders    ADD COLUMN completes           text   NOT NULL DEFAULT 'after_payment';
ALTER TABLE orders    ADD COLUMN complete_after_days bigint NOT NULL DEFAULT 0;
ALTER TABLE orders    ADD COLUMN ship_by             bigint NOT NULL DEFAULT 0;

ALTER TABLE orders ADD COLUMN shipped_at bigint NOT NULL DEFAULT 0;
ALTER TABLE orders ADD COLUMN shipment   text   NOT NULL DEFAULT '';
CREATE INDEX orders_unshipped ON orders (application, created_at, id) WHERE status = 'paid' AND completes = 'after_shipping' AND shipped_at = 0;

-- What WeChat has been told of the shipment, and when it is next called about it.
ALTER TABLE orders ADD COLUMN shipping_report text   NOT NULL DEFAULT '';
ALTER TABLE orders ADD COLUMN report_due_at   bigint NOT NULL DEFAULT 0;
CREATE INDEX orders_to_report ON orders (report_due_at) WHERE report_due_at > 0;

-- WeChat keeps the money frozen until the buyer has the goods.
ALTER TABLE payouts ADD COLUMN unsettled boolean NOT NULL DEFAULT false;
