-- A cart has no row of its own: it is the payments that have its number.
ALTER TABLE payments ADD COLUMN cart text NOT NULL DEFAULT '';
CREATE INDEX payments_by_cart ON payments (cart) WHERE cart <> '';
