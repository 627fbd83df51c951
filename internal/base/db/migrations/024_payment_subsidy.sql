-- The subsidy (补差) that was declared to the channel with a payment.
ALTER TABLE payments ADD COLUMN subsidy bigint NOT NULL DEFAULT 0;
