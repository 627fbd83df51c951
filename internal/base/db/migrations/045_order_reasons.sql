-- The last error of an order's shipping report, as a reason. The report's JSON has only its English.
ALTER TABLE orders ADD COLUMN report_error text NOT NULL DEFAULT '';

-- The payout's rules read these three reasons, so they get their codes. Other old reasons are only shown.
UPDATE instructions SET reason = '{"code":"share.unconfirmed"}'
WHERE reason = 'the channel holds nothing, but will not show this release';

UPDATE instructions SET reason = '{"code":"share.goes_alone","values":{"error":{"code":"text","text":"'
    || replace(replace(substr(reason, 81, length(reason) - 81), '\', '\\'), '"', '\"') || '"}}}'
WHERE reason LIKE 'the channel refused several shares together, so each is sent alone (last error: %)';

UPDATE instructions SET reason = '{"code":"share.gives_way","values":{"error":{"code":"text","text":"'
    || replace(replace(substr(reason, 65, length(reason) - 65), '\', '\\'), '"', '\"') || '"}}}'
WHERE reason LIKE 'the deadline is near, and another share goes first (last error: %)';
