CREATE TABLE approvals (
    id          {{.Key}},
    number      text   NOT NULL,
    application text   NOT NULL,
    status      text   NOT NULL,
    kind        text   NOT NULL,
    subject     text   NOT NULL, -- the leader, debt or commission
    amount      bigint NOT NULL,
    reason      text   NOT NULL,
    posting     text   NOT NULL, -- the number that its adjustment or transaction has once it is posted
    actor       text   NOT NULL,
    decided_by  text   NOT NULL,
    created_at  bigint NOT NULL,
    decided_at  bigint NOT NULL,
    CONSTRAINT approved_by_another CHECK (status NOT IN ('posting', 'applied') OR decided_by <> actor)
);
CREATE INDEX approvals_by_time ON approvals (application, created_at, id);
CREATE INDEX approvals_by_subject ON approvals (subject);
CREATE INDEX approvals_by_posting ON approvals (posting);
CREATE UNIQUE INDEX approvals_one_open ON approvals (subject) WHERE status IN ('proposed', 'posting');
