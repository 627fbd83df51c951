-- A search by name reads all the names, so it gets them without the rest of their rows.
CREATE INDEX leaders_by_name ON leaders (application, name{{if .Postgres}}, id{{end}});
CREATE INDEX promoters_by_name ON promoters (application, name{{if .Postgres}}, id{{end}});
CREATE INDEX campaigns_by_title ON campaigns (application, title{{if .Postgres}}, id{{end}});

CREATE INDEX consents_by_channel_number ON consents (channel_number) WHERE channel_number <> '';
CREATE INDEX enrolments_by_channel_number ON enrolments (channel_number) WHERE channel_number <> '';
CREATE INDEX refund_advances_by_receipt ON refund_advances (recovery_receipt) WHERE recovery_receipt <> '';

-- Money that was never booked has its channel's number only here.
CREATE INDEX discrepancies_by_their_number ON discrepancies
{{if .Postgres}}
    (substring(theirs FROM '"number":"([^"]*)"'));
{{else}}
    (json_extract(NULLIF(theirs, ''), '$.number'));
{{end}}

CREATE INDEX audit_log_by_actor ON audit_log (actor, created_at, id);
