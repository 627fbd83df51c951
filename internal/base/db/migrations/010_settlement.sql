-- The channel turned the last send away, so it does not have the instruction.
ALTER TABLE instructions ADD COLUMN refused boolean NOT NULL DEFAULT false;
-- It failed for a cause that passes, and so does not count as one of a share's tries.
ALTER TABLE instructions ADD COLUMN transient boolean NOT NULL DEFAULT false;
UPDATE instructions SET transient = true WHERE status = 'failed' AND reason LIKE 'it does not get through%';

CREATE INDEX order_refunds_queued ON order_refunds (id) WHERE status = 'created';
CREATE INDEX commissions_owed ON commissions (leader_id) WHERE line_status = 'owed';

-- A share that became the supplier's debt has not been paid.
UPDATE commissions SET line_status = 'owed'
WHERE line_status = 'paid' AND source = 'order' AND role = 'helper' AND status <> 'rolled_back'
    AND (leader_id, order_number) IN (SELECT creditor_id, source FROM debts WHERE cause LIKE 'their share could not be paid out of the order%');
