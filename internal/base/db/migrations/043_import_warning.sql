-- The rows of an import that no rebate rule covered, and what its sender was told.
ALTER TABLE rebate_imports ADD COLUMN without_rule bigint NOT NULL DEFAULT 0;
ALTER TABLE rebate_imports ADD COLUMN warning text NOT NULL DEFAULT '';
