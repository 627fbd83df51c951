-- An order that is past its time, and waits for a channel to end its payment.
ALTER TABLE orders ADD COLUMN awaits_channel boolean NOT NULL DEFAULT false;

-- Limits of the kind order count a buyer's earlier orders.
CREATE INDEX orders_by_buyer ON orders (application, buyer, created_at, id);

-- What a version was meant to do. ends_at and pauses are worked out from these, for a whole slot at a time.
-- The service fills them in when it starts, for the versions whose layer is -1.
ALTER TABLE rules ADD COLUMN layer    bigint NOT NULL DEFAULT -1;
ALTER TABLE rules ADD COLUMN replaces bigint NOT NULL DEFAULT 0;
ALTER TABLE rules ADD COLUMN own_end  bigint NOT NULL DEFAULT 0;
ALTER TABLE rules ADD COLUMN ended_at bigint NOT NULL DEFAULT 0;
ALTER TABLE rules ADD COLUMN pauses   text   NOT NULL DEFAULT '';
