-- +goose Up
ALTER TABLE state_versions ADD COLUMN aside BIGINT NOT NULL DEFAULT 0;

CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);

CREATE TABLE data_keys (id TEXT PRIMARY KEY, created BIGINT NOT NULL, wrapped BLOB NOT NULL);

-- A row for each queue that has work, and for each duty that one process performs for all.
CREATE TABLE leases (
    name    TEXT PRIMARY KEY,
    project TEXT NOT NULL,
    turn    BIGINT NOT NULL,
    since   BIGINT NOT NULL,
    wanted  BIGINT NOT NULL,
    place   TEXT NOT NULL,
    token   TEXT NOT NULL,
    expires BIGINT NOT NULL
);
CREATE INDEX leases_by_turn ON leases (turn, since);
CREATE INDEX leases_by_project ON leases (project, turn);

CREATE TABLE logs (
    job     TEXT NOT NULL,
    number  BIGINT NOT NULL,
    created BIGINT NOT NULL,
    content BLOB NOT NULL,
    PRIMARY KEY (job, number)
);
CREATE INDEX logs_by_time ON logs (created);

CREATE TABLE buckets (name TEXT PRIMARY KEY, project TEXT NOT NULL, record TEXT NOT NULL);
CREATE INDEX buckets_by_project ON buckets (project, name);

CREATE TABLE objects (
    bucket TEXT NOT NULL REFERENCES buckets (name),
    name   BLOB NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (bucket, name)
);
