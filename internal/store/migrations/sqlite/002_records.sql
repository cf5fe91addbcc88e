-- +goose Up
-- What a server keeps under API names: deployments, revisions, previews, operations and tokens.
CREATE TABLE records (
    name       TEXT PRIMARY KEY,
    collection TEXT NOT NULL,
    position   BIGINT NOT NULL,
    queue      TEXT NOT NULL,
    owner      TEXT NOT NULL,
    view       BLOB,
    detail     TEXT NOT NULL
);
CREATE INDEX records_by_collection ON records (collection, position);
CREATE INDEX records_by_queue ON records (queue, position) WHERE queue <> '';
CREATE INDEX records_by_owner ON records (owner, position) WHERE owner <> '';
CREATE INDEX audit_by_time ON audit (created);
