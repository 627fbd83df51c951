-- A proposed change to where a leader is paid: masked, and in full until it is decided.
ALTER TABLE approvals ADD COLUMN payout          text NOT NULL DEFAULT '';
ALTER TABLE approvals ADD COLUMN unmasked_payout text NOT NULL DEFAULT '';
