-- A discrepancy takes corrections until nothing is left of its gap.
DROP INDEX corrections_apply_once;
ALTER TABLE discrepancies ADD COLUMN cleared bigint NOT NULL DEFAULT 0; -- by the corrections that left it open
ALTER TABLE corrections ADD COLUMN gap_before bigint NOT NULL DEFAULT 0;
ALTER TABLE corrections ADD COLUMN gap_after bigint NOT NULL DEFAULT 0;
ALTER TABLE corrections ADD COLUMN suspense_after bigint NOT NULL DEFAULT 0;

UPDATE corrections SET gap_before = d.gap, gap_after = CASE
        WHEN d.clearing = '' OR corrections.action = 'adjust' THEN d.gap
        WHEN corrections.status = 'applied' THEN d.gap - corrections.cleared
        WHEN corrections.action = 'book' THEN d.gap - corrections.amount
        ELSE 0 END
FROM discrepancies d WHERE d.number = corrections.discrepancy;

-- Reopen the discrepancies that a correction closed with some of the gap left, unless a later one stands for the rest.
UPDATE discrepancies SET status = 'open', resolution = '', gap = c.gap_after, cleared = c.gap_before - c.gap_after
FROM corrections c
WHERE c.discrepancy = discrepancies.number AND c.status = 'applied' AND c.gap_after <> 0 AND NOT EXISTS (
    SELECT 1 FROM discrepancies later
    WHERE later.record = discrepancies.record AND later.occasion = 'revises ' || discrepancies.number AND later.status <> 'repaired');

INSERT INTO discrepancy_steps (discrepancy_id, action, note, actor, created_at)
SELECT d.id, 'raised', 'Reopened, since ' || c.number || ' left some of the gap.', 'system', d.updated_at
FROM discrepancies d JOIN corrections c ON c.discrepancy = d.number WHERE d.status = 'open' AND c.status = 'applied' ORDER BY d.id;

-- The files that a bill has had, and that another took the place of. Their contents are in bill_files.
CREATE TABLE replaced_bills (
    bill_id     bigint NOT NULL REFERENCES bills,
    hash        text   NOT NULL,
    extension   text   NOT NULL,
    size        bigint NOT NULL,
    actor       text   NOT NULL, -- who brought it
    replaced_at bigint NOT NULL,
    PRIMARY KEY (bill_id, hash)
);
{{.AppendOnly "replaced_bills"}}

-- The audit log names the files that were replaced before this table was made. It lacks the extensions of uploads.
INSERT INTO replaced_bills (bill_id, hash, extension, size, actor, replaced_at)
SELECT b.id, old.hash, CASE WHEN old.actor <> 'job:reconcile' THEN '' WHEN r.channel = 'alipay' THEN '.zip' ELSE '.csv' END,
    old.size, old.actor, old.created_at
FROM (
    SELECT id, subject, created_at, bill ->> 'kind' AS kind, bill ->> 'sha256' AS hash, CAST(bill ->> 'size' AS bigint) AS size, bill ->> 'actor' AS actor
    FROM (SELECT id, subject, created_at, audit_log.before{{if .Postgres}}::json{{end}} AS bill FROM audit_log WHERE action = 'bill.uploaded') uploads
) old
JOIN reconciliations r ON r.number = old.subject JOIN bills b ON b.reconciliation_id = r.id AND b.kind = old.kind
WHERE old.hash IS NOT NULL ORDER BY old.id
ON CONFLICT DO NOTHING;
