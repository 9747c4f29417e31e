BEGIN TRANSACTION;
CREATE TABLE cards (
    task_id   TEXT PRIMARY KEY,
    workspace TEXT,
    problem   TEXT,   -- why its Definition of Done could not be bound
    baseline  BLOB
);
CREATE TABLE completions (
    task_id  TEXT PRIMARY KEY,
    closed   INTEGER NOT NULL,   -- 0 is COMPLETE_READY: proved, but the board has not confirmed
    proposal TEXT NOT NULL,
    report   TEXT NOT NULL,
    at       REAL NOT NULL
);
CREATE TABLE contracts (
    task_id  TEXT NOT NULL,
    revision INTEGER NOT NULL,
    hash     TEXT NOT NULL,
    document TEXT NOT NULL,
    source   TEXT NOT NULL,   -- card, default or controller
    reason   TEXT NOT NULL,
    at       REAL NOT NULL,
    PRIMARY KEY (task_id, revision)
);
CREATE TABLE directives (
    id           INTEGER PRIMARY KEY,
    task_id      TEXT NOT NULL,
    run_id       INTEGER NOT NULL,
    text         TEXT NOT NULL,
    delivered_at REAL
);
CREATE TABLE documents (
    kind     TEXT NOT NULL,
    key      TEXT NOT NULL,
    task_id  TEXT,
    document TEXT NOT NULL,
    at       REAL NOT NULL,
    PRIMARY KEY (kind, key)
);
INSERT INTO "documents" VALUES('nerve-evidence','e_8be924c6727387557123',NULL,'{"kind": "nerve-evidence", "schema_version": 1, "content": "old log old log old log old log old log old log old log old log old log old log old log old log old log old log old log old log old log old log old log old log old log old log old log old log old log old log old log old log old log old log old log old log old log old log old log old log old log old log old log old log old log old log old log old log old log old log old log old log old log old log "}',1.79821441625372052197e+09);
INSERT INTO "documents" VALUES('nerve-label','ef68feb44b0b410e8ac4b7fdd9d49d31',NULL,'{"kind": "nerve-label", "schema_version": 1, "decision_id": "ef68feb44b0b410e8ac4b7fdd9d49d31", "answers": {"answer": "b"}}',1.79821441705396151545e+09);
INSERT INTO "documents" VALUES('nerve-nervous-event','n_46622584ab0d',NULL,'{"kind": "nerve-nervous-event", "schema_version": 1, "event_id": "n_46622584ab0d", "type": "FAILURE", "goal": "Ship", "decision": "REPLAN", "confident": true, "decision_id": "fe60cc825fab4fb1bd66f5387d6d8e32", "backend": "laya", "scope": "LOCAL_ONLY", "model": "scripted-1", "tokens": 307}',1.79821441744995951655e+09);
CREATE TABLE events (
    id      INTEGER PRIMARY KEY,
    task_id TEXT NOT NULL,
    run_id  INTEGER,
    type    TEXT NOT NULL,
    data    TEXT NOT NULL,
    at      REAL NOT NULL
);
CREATE TABLE receipts (
    id       INTEGER PRIMARY KEY,
    task_id  TEXT,
    run_id   INTEGER,
    tokens   INTEGER NOT NULL,
    document TEXT NOT NULL,
    at       REAL NOT NULL
);
INSERT INTO "receipts" VALUES(1,NULL,NULL,307,'{"kind": "nerve-receipt", "schema_version": 1, "decision_id": "ef68feb44b0b410e8ac4b7fdd9d49d31", "task_id": null, "run_id": null, "purpose": "decide", "request_digest": "8eba03f4e4019fe1dc70ae8fe53dfe5af0a72113fca07a740b7a54addfbc4327", "role": "authority", "backend": "laya", "scope": "LOCAL_ONLY", "tokens": 307, "model": "scripted-1", "answers": {"answer": {"a": 0.95, "b": 0.050000000000000044}}, "request_id": "req-1", "seconds": 0.007}',1.79821441474416661258e+09);
INSERT INTO "receipts" VALUES(2,NULL,NULL,307,'{"kind": "nerve-receipt", "schema_version": 1, "decision_id": "0c8052a4ce3b4eeb87bf69be9762fd01", "task_id": null, "run_id": null, "purpose": "rank", "request_digest": "ea4cf162f3be75cfdec9c4186862737c9cbc2f27e389fabca5d193ac24ababb2", "role": "authority", "backend": "laya", "scope": "LOCAL_ONLY", "tokens": 307, "model": "scripted-1", "answers": {"answer": {"1": 0.95, "2": 0.050000000000000044}}, "request_id": "req-2", "seconds": 0.018}',1.79821441504021930701e+09);
INSERT INTO "receipts" VALUES(3,NULL,NULL,307,'{"kind": "nerve-receipt", "schema_version": 1, "decision_id": "1059152a14f24b9b9d9745da75df82d7", "task_id": null, "run_id": null, "purpose": "verify", "request_digest": "92bb3ce69096f11de2a62874db126a5fabf65d180bee10467268d3022b1778b0", "role": "authority", "backend": "laya", "scope": "LOCAL_ONLY", "tokens": 307, "model": "scripted-1", "answers": {"answer": {"PASS": 0.95, "RETRY": 0.01666666666666668, "REPLAN": 0.01666666666666668, "ESCALATE": 0.01666666666666668}}, "request_id": "req-3", "seconds": 0.013}',1.79821441569318914415e+09);
INSERT INTO "receipts" VALUES(4,NULL,NULL,307,'{"kind": "nerve-receipt", "schema_version": 1, "decision_id": "91a4b98132934613b599ad39c8d05218", "task_id": null, "run_id": null, "purpose": "assess", "request_digest": "8006aea0d137d59b960c09f217b9eda087a2fc6d299ae2618cabf609c16d5405", "role": "authority", "backend": "laya", "scope": "LOCAL_ONLY", "tokens": 307, "model": "scripted-1", "answers": {"q": {"true": 0.5, "false": 0.5}}, "request_id": "req-4", "seconds": 0.019}',1.79821441597124958037e+09);
INSERT INTO "receipts" VALUES(5,NULL,NULL,307,'{"kind": "nerve-receipt", "schema_version": 1, "decision_id": "d0822a14d62a4ee68bc6ecd8e02b72be", "task_id": null, "run_id": null, "purpose": "curate", "request_digest": "76e25f1fb936c6d9856b38405632918843117900198624faba7161d0697dd125", "role": "authority", "backend": "laya", "scope": "LOCAL_ONLY", "tokens": 307, "model": "scripted-1", "answers": {"1": {"true": 0.01, "false": 0.99}}, "request_id": "req-5", "seconds": 0.008}',1.79821441625320982936e+09);
INSERT INTO "receipts" VALUES(6,NULL,NULL,307,'{"kind": "nerve-receipt", "schema_version": 1, "decision_id": "fe60cc825fab4fb1bd66f5387d6d8e32", "task_id": null, "run_id": null, "purpose": "event", "request_digest": "0c793198b4c41b551280df2fdd1c5d676cc6514ba2f4c681dec1666ae006ae1a", "role": "authority", "backend": "laya", "scope": "LOCAL_ONLY", "tokens": 307, "model": "scripted-1", "answers": {"trajectory": {"CONTINUE": 0.01666666666666668, "WATCH": 0.01666666666666668, "REPLAN": 0.95, "BLOCK": 0.01666666666666668}}, "request_id": "req-6", "seconds": 0.014}',1.79821441746440505984e+09);
CREATE TABLE runs (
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
CREATE TABLE verdicts (
    id        INTEGER PRIMARY KEY,
    task_id   TEXT NOT NULL,
    criterion TEXT NOT NULL,
    subject   TEXT NOT NULL,
    state     TEXT NOT NULL,
    detail    TEXT NOT NULL,
    judge     TEXT NOT NULL,
    at        REAL NOT NULL
);
CREATE INDEX verdicts_by_task ON verdicts (task_id);
CREATE INDEX events_by_task ON events (task_id, type);
CREATE INDEX directives_waiting ON directives (task_id, run_id)
    WHERE delivered_at IS NULL;
CREATE INDEX receipts_by_task ON receipts (task_id);
COMMIT;
PRAGMA user_version = 1;
