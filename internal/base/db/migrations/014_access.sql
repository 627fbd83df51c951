-- The times in the next three tables are wall time, even in the sandbox.

-- One row for each attempt since its source's last success, also under names that nobody has.
DROP TABLE login_attempts;
CREATE TABLE login_attempts (
    name            text    NOT NULL,
    source          text    NOT NULL, -- an address, a known browser or the user's session
    unknown_browser boolean NOT NULL,
    since           bigint  NOT NULL
);
CREATE INDEX login_attempts_by_name ON login_attempts (name);
CREATE INDEX login_attempts_by_age ON login_attempts (since);

-- Browsers in which a user has logged in.
CREATE TABLE known_browsers (
    hash      bytea  NOT NULL, -- of the cookie
    user_name text   NOT NULL REFERENCES users,
    seen_at   bigint NOT NULL,
    PRIMARY KEY (hash, user_name)
);

-- When an administrator last saw a user's password, by making or resetting their login. Both are named as actors.
CREATE TABLE password_issues (
    holder    text   NOT NULL,
    issuer    text   NOT NULL,
    issued_at bigint NOT NULL,
    PRIMARY KEY (holder, issuer)
);

-- Has a row while the database's files may hold clear secrets. Sealing them needs the key, so the service does it when it starts.
CREATE TABLE scrubs_due (id {{.Key}});
INSERT INTO scrubs_due (id) SELECT 1 WHERE EXISTS (SELECT 1 FROM webhooks) OR EXISTS (SELECT 1 FROM users WHERE otp_secret <> '');

CREATE INDEX webhook_deliveries_failed ON webhook_deliveries (webhook_id) WHERE status = 'failed';
