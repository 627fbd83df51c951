-- Reconciliation asks since when a merchant account has had subsidies. Other payments are not in this index.
CREATE INDEX payments_subsidized ON payments (merchant_account, created_at) WHERE subsidy > 0;
