-- Nerve's own records. Task state is not here: it belongs to the board.

CREATE TABLE IF NOT EXISTS cards (
    task_id   TEXT PRIMARY KEY,
    workspace TEXT,
    problem   TEXT,   -- why its Definition of Done could not be bound
    baseline  BLOB
);

CREATE TABLE IF NOT EXISTS contracts (
    task_id  TEXT NOT NULL,
    revision INTEGER NOT NULL,
    hash     TEXT NOT NULL,
    document TEXT NOT NULL,
    source   TEXT NOT NULL,   -- card, default or controller
    reason   TEXT NOT NULL,
    at       REAL NOT NULL,
    PRIMARY KEY (task_id, revision)
);

CREATE TABLE IF NOT EXISTS runs (
    task_id    TEXT NOT NULL,
    run_id     INTEGER NOT NULL,
    claim_lock TEXT,
    owner      TEXT,   -- the one process that may act for this run
    target     INTEGER NOT NULL,
    extension  INTEGER NOT NULL DEFAULT 0,
    input_tokens     INTEGER NOT NULL DEFAULT 0,
    output_tokens    INTEGER NOT NULL DEFAULT 0,
    reasoning_tokens INTEGER NOT NULL DEFAULT 0,   -- a part of output_tokens
    hold       TEXT,   -- why implementation work is paused
    PRIMARY KEY (task_id, run_id)
);

CREATE TABLE IF NOT EXISTS verdicts (
    id        INTEGER PRIMARY KEY,
    task_id   TEXT NOT NULL,
    criterion TEXT NOT NULL,
    subject   TEXT NOT NULL,
    state     TEXT NOT NULL,
    detail    TEXT NOT NULL,
    judge     TEXT NOT NULL,
    at        REAL NOT NULL
);
CREATE INDEX IF NOT EXISTS verdicts_by_task ON verdicts (task_id);

CREATE TABLE IF NOT EXISTS events (
    id      INTEGER PRIMARY KEY,
    task_id TEXT NOT NULL,
    run_id  INTEGER,
    type    TEXT NOT NULL,
    data    TEXT NOT NULL,
    at      REAL NOT NULL
);
CREATE INDEX IF NOT EXISTS events_by_task ON events (task_id, type);

CREATE TABLE IF NOT EXISTS directives (
    id           INTEGER PRIMARY KEY,
    task_id      TEXT NOT NULL,
    run_id       INTEGER NOT NULL,
    text         TEXT NOT NULL,
    delivered_at REAL
);
CREATE INDEX IF NOT EXISTS directives_waiting ON directives (task_id, run_id)
    WHERE delivered_at IS NULL;

CREATE TABLE IF NOT EXISTS completions (
    task_id  TEXT PRIMARY KEY,
    closed   INTEGER NOT NULL,   -- 0 is COMPLETE_READY: proved, but the board has not confirmed
    proposal TEXT NOT NULL,
    report   TEXT NOT NULL,
    at       REAL NOT NULL
);

CREATE TABLE IF NOT EXISTS receipts (
    id       INTEGER PRIMARY KEY,
    task_id  TEXT,
    run_id   INTEGER,
    tokens   INTEGER NOT NULL,
    document TEXT NOT NULL,
    at       REAL NOT NULL
);
CREATE INDEX IF NOT EXISTS receipts_by_task ON receipts (task_id);

-- Remote jobs, context that was set aside, nervous events and outcome labels.
CREATE TABLE IF NOT EXISTS documents (
    kind     TEXT NOT NULL,
    key      TEXT NOT NULL,
    task_id  TEXT,
    document TEXT NOT NULL,
    at       REAL NOT NULL,
    PRIMARY KEY (kind, key)
);
