-- +goose Up
-- The same tables as SQLite has after its migrations up to this number. Names sort by their bytes, as there.
CREATE TABLE deployments (
    id          TEXT PRIMARY KEY,
    repository  TEXT COLLATE "C" NOT NULL,
    path        TEXT COLLATE "C" NOT NULL,
    environment TEXT COLLATE "C" NOT NULL,
    workspace   TEXT COLLATE "C" NOT NULL,
    record      TEXT NOT NULL,
    UNIQUE (repository, path, environment, workspace)
);

CREATE TABLE previews (
    id         TEXT PRIMARY KEY,
    deployment TEXT NOT NULL REFERENCES deployments (id),
    status     TEXT NOT NULL,
    created    BIGINT NOT NULL,
    record     TEXT NOT NULL
);
CREATE INDEX previews_by_deployment ON previews (deployment, created);
CREATE INDEX previews_by_status ON previews (status, created);

CREATE TABLE revisions (
    deployment TEXT NOT NULL REFERENCES deployments (id),
    number     BIGINT NOT NULL,
    preview    TEXT UNIQUE REFERENCES previews (id),
    status     TEXT NOT NULL,
    record     TEXT NOT NULL,
    PRIMARY KEY (deployment, number)
);
-- The deployment's lock: at most one revision is being applied.
CREATE UNIQUE INDEX revisions_applying ON revisions (deployment) WHERE status = 'applying';

CREATE TABLE state_versions (
    deployment TEXT NOT NULL REFERENCES deployments (id),
    number     BIGINT NOT NULL,
    record     TEXT NOT NULL,
    aside      BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (deployment, number)
);

CREATE TABLE audit (
    id         TEXT PRIMARY KEY,
    deployment TEXT REFERENCES deployments (id),
    created    BIGINT NOT NULL,
    record     TEXT NOT NULL
);
CREATE INDEX audit_by_deployment ON audit (deployment, created);

-- What a server keeps under API names: deployments, revisions, previews, operations and tokens.
CREATE TABLE records (
    name       TEXT COLLATE "C" PRIMARY KEY,
    collection TEXT COLLATE "C" NOT NULL,
    position   BIGINT NOT NULL,
    queue      TEXT NOT NULL,
    owner      TEXT NOT NULL,
    view       BYTEA,
    detail     TEXT NOT NULL
);
CREATE INDEX records_by_collection ON records (collection, position);
CREATE INDEX records_by_queue ON records (queue, position) WHERE queue <> '';
CREATE INDEX records_by_owner ON records (owner, position) WHERE owner <> '';
CREATE INDEX audit_by_time ON audit (created);

CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);

CREATE TABLE data_keys (id TEXT PRIMARY KEY, created BIGINT NOT NULL, wrapped BYTEA NOT NULL);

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
    content BYTEA NOT NULL,
    PRIMARY KEY (job, number)
);
CREATE INDEX logs_by_time ON logs (created);

CREATE TABLE buckets (name TEXT COLLATE "C" PRIMARY KEY, project TEXT NOT NULL, record TEXT NOT NULL);
CREATE INDEX buckets_by_project ON buckets (project, name);

CREATE TABLE objects (
    bucket TEXT COLLATE "C" NOT NULL REFERENCES buckets (name),
    name   BYTEA NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (bucket, name)
);
