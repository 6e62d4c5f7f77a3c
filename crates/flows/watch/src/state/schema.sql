-- A `record` is JSON. A `day` counts from 1970.
CREATE TABLE history (record TEXT NOT NULL);
CREATE TABLE categories (name TEXT PRIMARY KEY, record TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE sources (id INTEGER PRIMARY KEY, record TEXT NOT NULL);
-- The hash of an id or a link, and a recent day on which a source showed it.
CREATE TABLE seen (key INTEGER PRIMARY KEY, source INTEGER NOT NULL, day INTEGER NOT NULL);
-- An item that a digest has taken stays here until every sink has that digest.
CREATE TABLE queue (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    category TEXT NOT NULL,
    digest INTEGER,
    -- NULL for an advisory, which never expires.
    day INTEGER,
    record TEXT NOT NULL
);
CREATE INDEX waiting ON queue (category, digest, day);
CREATE TABLE digests (id INTEGER PRIMARY KEY AUTOINCREMENT, category TEXT NOT NULL, record TEXT NOT NULL);
CREATE TABLE receipts (
    digest INTEGER NOT NULL,
    sink TEXT NOT NULL,
    part TEXT NOT NULL,
    PRIMARY KEY (digest, sink, part)
) WITHOUT ROWID;
-- What tells the stories of recent digests apart.
CREATE TABLE covered (category TEXT NOT NULL, day INTEGER NOT NULL, record TEXT NOT NULL);
