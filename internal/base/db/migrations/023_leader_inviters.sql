-- The number of the leader who invited this one, or empty.
ALTER TABLE leaders ADD COLUMN inviter text NOT NULL DEFAULT '';
CREATE INDEX leaders_by_inviter ON leaders (inviter, created_at, id) WHERE inviter <> '';
