-- A combined order (合单) is the payments that have its number.
ALTER TABLE sandbox_payments ADD COLUMN combined_number text NOT NULL DEFAULT '';
CREATE INDEX sandbox_payments_combined ON sandbox_payments (combined_number) WHERE combined_number <> '';
