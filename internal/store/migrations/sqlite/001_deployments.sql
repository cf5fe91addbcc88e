-- +goose Up
CREATE TABLE deployments (
    id          TEXT PRIMARY KEY,
    repository  TEXT NOT NULL,
    path        TEXT NOT NULL,
    environment TEXT NOT NULL,
    workspace   TEXT NOT NULL,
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
    PRIMARY KEY (deployment, number)
);

CREATE TABLE audit (
    id         TEXT PRIMARY KEY,
    deployment TEXT REFERENCES deployments (id),
    created    BIGINT NOT NULL,
    record     TEXT NOT NULL
);
CREATE INDEX audit_by_deployment ON audit (deployment, created);
