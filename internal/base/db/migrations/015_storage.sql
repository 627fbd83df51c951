-- Names the file beside a SQLite database that shows whether the database has been put back.
CREATE TABLE witness (
    id    {{.Key}} CHECK (id = 1),
    token text NOT NULL
);

{{if .Postgres}}
-- A rebuild of the job queue's indexes that timed out leaves an invalid index, which slows every write to the queue.
DO $$
DECLARE leftover regclass;
BEGIN
    FOR leftover IN SELECT indexrelid FROM pg_index WHERE indrelid = to_regclass('river_job') AND NOT indisvalid LOOP
        EXECUTE format('DROP INDEX %s', leftover);
    END LOOP;
END $$;
{{end}}
