-- A debt's status names only its last step, so it does not tell how much was lost.
ALTER TABLE debts ADD COLUMN written_off bigint NOT NULL DEFAULT 0;
UPDATE debts SET written_off = (SELECT SUM(amount) FROM debt_steps WHERE debt_id = debts.id AND kind = 'write_off')
WHERE id IN (SELECT debt_id FROM debt_steps WHERE kind = 'write_off');
