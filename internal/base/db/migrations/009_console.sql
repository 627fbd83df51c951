CREATE TABLE users (
    name       text    PRIMARY KEY,
    role       text    NOT NULL,
    disabled   boolean NOT NULL,
    password   text    NOT NULL, -- argon2id: its costs, salt and hash
    temporary  boolean NOT NULL, -- someone else has seen the password
    otp_secret text    NOT NULL,
    otp_step   bigint  NOT NULL, -- of the last code that was accepted
    created_at bigint  NOT NULL
);

-- The times in the next three tables are wall time, even in the sandbox.
CREATE TABLE sessions (
    hash       bytea  PRIMARY KEY, -- of the cookie
    user_name  text   NOT NULL REFERENCES users,
    created_at bigint NOT NULL,
    seen_at    bigint NOT NULL
);

-- Attempts since the last success, also under names that nobody has.
CREATE TABLE login_attempts (
    name     text   PRIMARY KEY,
    attempts bigint NOT NULL,
    since    bigint NOT NULL
);

-- Forms that were sent, so that each is acted on once.
CREATE TABLE submissions (
    user_name  text   NOT NULL REFERENCES users,
    token      text   NOT NULL,
    receipt    text   NOT NULL, -- empty while it is under way
    created_at bigint NOT NULL,
    PRIMARY KEY (user_name, token)
);

-- Who made a key. To the rule of two people, a person and the keys that they made are one.
ALTER TABLE api_keys ADD COLUMN maker text NOT NULL DEFAULT '';

CREATE INDEX commissions_of_application ON commissions (application, created_at, id);
