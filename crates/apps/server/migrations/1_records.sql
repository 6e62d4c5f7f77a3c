-- For SQLite and PostgreSQL alike. Times are seconds since 1970.

CREATE TABLE repositories (
    name TEXT PRIMARY KEY,
    due_at BIGINT NOT NULL,
    resting_until BIGINT NOT NULL DEFAULT 0,
    enrolled_at BIGINT NOT NULL,
    reconciled_at BIGINT,
    trouble TEXT
);
CREATE INDEX repositories_due ON repositories (due_at);

-- `data` is the run. The other columns repeat what it is searched by.
CREATE TABLE runs (
    id {serial},
    revision BIGINT NOT NULL,
    repository TEXT NOT NULL,
    slot TEXT NOT NULL,
    is_current BIGINT NOT NULL,
    is_owing BIGINT NOT NULL,
    section TEXT NOT NULL,
    state TEXT NOT NULL,
    due_at BIGINT,
    since BIGINT NOT NULL,
    data TEXT NOT NULL,
    beats BIGINT NOT NULL DEFAULT 0
);
CREATE UNIQUE INDEX runs_current ON runs (repository, slot) WHERE is_current = 1;
CREATE INDEX runs_owing ON runs (repository, id) WHERE is_owing = 1;
CREATE INDEX runs_due ON runs (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX runs_listed ON runs (section, id);
CREATE INDEX runs_listed_by_repository ON runs (repository, section, id);

CREATE TABLE outcomes (
    run BIGINT PRIMARY KEY REFERENCES runs (id) ON DELETE CASCADE,
    data TEXT NOT NULL
);

CREATE TABLE logs (
    id {serial},
    run BIGINT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    text TEXT NOT NULL
);
CREATE INDEX logs_of_run ON logs (run, id);

CREATE TABLE tallies (
    repository TEXT NOT NULL,
    day BIGINT NOT NULL,
    ran BIGINT NOT NULL,
    unavailable BIGINT NOT NULL,
    merged BIGINT NOT NULL,
    seconds_to_merge BIGINT NOT NULL,
    PRIMARY KEY (repository, day)
);

CREATE TABLE duties (
    name TEXT PRIMARY KEY,
    tried_at BIGINT NOT NULL,
    succeeded_at BIGINT,
    trouble TEXT
);

CREATE TABLE workers (
    name TEXT PRIMARY KEY,
    seen_at BIGINT NOT NULL
);

CREATE TABLE feeds (
    repository TEXT PRIMARY KEY,
    data TEXT NOT NULL
);
