-- A person's own page lists their sheets and debts, closed ones too.
CREATE INDEX sheets_of_leader ON sheets (leader_id, application, created_at, id);
CREATE INDEX debts_of_debtor ON debts (debtor, application, created_at, id);
CREATE INDEX debts_of_creditor ON debts (creditor, application, created_at, id);
