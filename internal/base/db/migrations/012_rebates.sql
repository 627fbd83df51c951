-- A month may have several payouts. SQLite can drop a constraint only with its table.
{{if .Postgres}}
ALTER TABLE network_payouts DROP CONSTRAINT network_payouts_application_network_month_key;
{{else}}
ALTER TABLE network_payouts RENAME TO single_payouts;
CREATE TABLE network_payouts (
    id          {{.Key}},
    number      text   NOT NULL,
    application text   NOT NULL,
    reference   text   NOT NULL,
    network     text   NOT NULL,
    month       text   NOT NULL,
    amount      bigint NOT NULL CHECK (amount >= 0),
    expected    bigint NOT NULL,
    evidence    text   NOT NULL,
    actor       text   NOT NULL,
    created_at  bigint NOT NULL
);
INSERT INTO network_payouts SELECT * FROM single_payouts;
DROP TABLE single_payouts;
{{end}}
ALTER TABLE network_payouts ADD COLUMN reason text NOT NULL DEFAULT '';
ALTER TABLE network_payouts ADD COLUMN instalment bigint NOT NULL DEFAULT 1; -- counts the month's payouts
CREATE UNIQUE INDEX network_payouts_by_month ON network_payouts (application, network, month, instalment);

-- A payout's discrepancy gets its gap, and the receivable on which a correction clears it.
UPDATE discrepancies SET
    gap = (SELECT p.amount - p.expected FROM network_payouts p WHERE p.number = discrepancies.record),
    clearing = COALESCE((SELECT a.number FROM accounts a WHERE a.application = '' AND a.reference = 'receivable:' || discrepancies.channel), '')
WHERE status IN ('open', 'review') AND kind = 'amount_mismatch' AND record IN (SELECT number FROM network_payouts);

-- Each stored rule gets the default settled_from: the Beijing month of its application's first rule.
UPDATE rules SET body = substr(body, 1, length(body) - 1) || ',"settled_from":"' || (
    SELECT {{if .Postgres}}to_char(to_timestamp(earliest.created_at / 1000000 + 8 * 3600) AT TIME ZONE 'UTC', 'YYYY-MM')
        {{else}}strftime('%Y-%m', earliest.created_at / 1000000 + 8 * 3600, 'unixepoch'){{end}}
    FROM rules earliest WHERE earliest.application = rules.application AND earliest.type = rules.type AND earliest.version = 1) || '"}'
WHERE type = 'rebate-rule';
ALTER TABLE sub_orders ADD COLUMN before_settled_from boolean NOT NULL DEFAULT false;
ALTER TABLE rebate_imports ADD COLUMN before_settled_from bigint NOT NULL DEFAULT 0;

-- What is needed to tell whether a row was already net of a claim when it was first seen.
ALTER TABLE sub_orders ADD COLUMN first_report_at bigint NOT NULL DEFAULT 0;
ALTER TABLE sub_orders ADD COLUMN doubted bigint NOT NULL DEFAULT 0;
UPDATE sub_orders SET first_report_at = COALESCE(
    (SELECT MIN(s.created_at) FROM sub_order_steps s WHERE s.sub_order_id = sub_orders.id AND s.state = 'settled'), created_at)
WHERE month <> '';
UPDATE sub_orders SET first_report_at = modified_at WHERE modified_at > 0 AND modified_at < first_report_at;
ALTER TABLE rebate_claims ADD COLUMN upheld_at bigint NOT NULL DEFAULT 0;
UPDATE rebate_claims SET upheld_at = modified_at WHERE upheld;
