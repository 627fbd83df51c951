-- Why a commission waits was an English sentence. It becomes a code, and the value that the sentence was about.
ALTER TABLE commissions RENAME COLUMN waiting TO waiting_detail;
ALTER TABLE commissions ADD COLUMN waiting_code text NOT NULL DEFAULT '';

UPDATE commissions SET waiting_code = CASE
    WHEN waiting_detail LIKE 'the order is in dispute: %' THEN 'order_dispute'
    WHEN waiting_detail LIKE 'the leader is in dispute: %' THEN 'leader_dispute'
    WHEN waiting_detail LIKE 'the leader is on the block list: %' THEN 'leader_blocked'
    WHEN waiting_detail LIKE 'the channel has yet to answer %' THEN 'channel'
    WHEN waiting_detail LIKE 'the platform''s share comes first, and has failed: %' THEN 'platform_share'
    WHEN waiting_detail LIKE 'the leader''s wallet is %' THEN 'wallet_inactive'
    WHEN waiting_detail LIKE 'refund % is open' THEN 'refund_open'
    WHEN waiting_detail LIKE 'an outside payout %' THEN 'outside_approval'
    WHEN waiting_detail LIKE 'the helper''s share %' THEN 'shares_first'
    WHEN waiting_detail LIKE 'payouts are paused %' THEN 'payouts_paused'
    WHEN line_status = 'failed' THEN 'retry'
    ELSE ''
END WHERE waiting_detail <> '';

UPDATE commissions SET waiting_detail = CASE waiting_code
    WHEN 'order_dispute' THEN substr(waiting_detail, length('the order is in dispute: ') + 1)
    WHEN 'leader_dispute' THEN substr(waiting_detail, length('the leader is in dispute: ') + 1)
    WHEN 'leader_blocked' THEN substr(waiting_detail, length('the leader is on the block list: ') + 1)
    WHEN 'channel' THEN substr(waiting_detail, length('the channel has yet to answer ') + 1)
    WHEN 'platform_share' THEN substr(waiting_detail, length('the platform''s share comes first, and has failed: ') + 1)
    WHEN 'wallet_inactive' THEN substr(waiting_detail, length('the leader''s wallet is ') + 1)
    WHEN 'refund_open' THEN replace(replace(waiting_detail, 'refund ', ''), ' is open', '')
    WHEN 'retry' THEN waiting_detail
    ELSE ''
END WHERE waiting_detail <> '';
