BEGIN TRANSACTION;
CREATE TABLE cards (
    task_id   TEXT PRIMARY KEY,
    workspace TEXT,
    problem   TEXT,   -- why its Definition of Done could not be bound
    baseline  BLOB
);
INSERT INTO "cards" VALUES('t_87bb16e4','/sample/near/hermes-home/nerve-remote/t_87bb16e4',NULL,X'780165914F6B1B410CC5BF4AD8736D6646F337D0430E3984429B6BA160A491942C76D666BD350DC6DFBDDAD042A1378D66E6A7F7F4AEC37E9C78B8BF1B26992FB2213CCB619C64F874379CFBABBCE1EE22F3793C4EF6C65B53C7839CADBE0EDB9771195FA6E32CEB77088C022E0505F0221039872A9A2015D7089C0FA9614CACA59714428F0C89BBC6560BA873B40EDCCA745959CE3BACE2BDD6A49A63AEC4E45D73DA9A6F9A3103C5EC4B8F99018ACD402ABDB50C2EB36FF4217E91F3B2EB78E8DBD3FBCAD4AED963800252AC20D25E0A708D218B90422E5DD5940483D6A8054AE00AAD010B09D7BEEAFB07271E6B8B2E04F6E86A3017540BB274CA0122D4DE04AA913205EB7863474C2A456D01C2BDAE389E5197EDF26B59F525DB9648210CDD19077D3069CA2068D66BE568AA9C4DF3C9D7E053244768EB4D4D83CF51C37033E2846FB286795D0FAF821FC17276D17C138598900062AC1A39755B5CF188A5450E85143F1C1E4FE3DF78FF84F1EDF9F1EBC3D3EEE1F969F7E5F1FBE7D301A74578739A8F979165DEECE57D63E9424CB9D4F663FACFD9CF6999B1EF85EDEE76FB0DAB72B346');
CREATE TABLE completions (
    task_id  TEXT PRIMARY KEY,
    closed   INTEGER NOT NULL,   -- 0 is COMPLETE_READY: proved, but the board has not confirmed
    proposal TEXT NOT NULL,
    report   TEXT NOT NULL,
    at       REAL NOT NULL
);
INSERT INTO "completions" VALUES('t_87bb16e4',1,'{"summary": "Fixed add; all tests pass."}','{"kind": "nerve-report", "schema_version": 1, "verdict": "PASS", "contract_hash": "bde082d0f12eb7ce4961855bfb300048c489aac66505aaf2a4675e230f2705e9", "content": "c7e9c8a27f333d8baeae1dc90fc6edb6167988eae60bc5506c8cb15abd86dbd6", "progress": 1.0, "frontier": [], "criteria": [{"id": "DOD-01", "state": "VERIFIED_PASS", "description": "`python3 -m unittest -q` passes", "kind": "command", "understood_as": "run `python3 -m unittest -q`, expecting exit 0", "required": true, "detail": "`python3 -m unittest -q` exited 0: OK", "judge": "controller"}, {"id": "DOD-02", "state": "VERIFIED_PASS", "description": "`test_calc.py` is unchanged", "kind": "protected", "understood_as": "compare with the start: test_calc.py", "required": true, "detail": "1 protected file(s) unchanged", "judge": "controller"}, {"id": "DOD-03", "state": "VERIFIED_PASS", "description": "`NOTES.md` exists", "kind": "files", "understood_as": "look for NOTES.md", "required": true, "detail": "found NOTES.md", "judge": "controller"}]}',1.7982143634848406315e+09);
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
INSERT INTO "contracts" VALUES('t_87bb16e4',1,'bde082d0f12eb7ce4961855bfb300048c489aac66505aaf2a4675e230f2705e9','{"kind": "nerve-contract", "schema_version": 1, "criteria": [{"id": "DOD-01", "description": "`python3 -m unittest -q` passes", "kind": "command", "required": true, "weight": 1, "depends_on": [], "run": "python3 -m unittest -q"}, {"id": "DOD-02", "description": "`test_calc.py` is unchanged", "kind": "protected", "required": true, "weight": 1, "depends_on": [], "paths": ["test_calc.py"]}, {"id": "DOD-03", "description": "`NOTES.md` exists", "kind": "files", "required": true, "weight": 1, "depends_on": [], "paths": ["NOTES.md"]}], "token_target": null}','card','bound',1.79821430062937974922e+09);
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
INSERT INTO "documents" VALUES('nerve-remote-job','r_5f0367f0405a','t_87bb16e4','{"kind": "nerve-remote-job", "schema_version": 1, "job_id": "r_5f0367f0405a", "task_id": "t_87bb16e4", "host": "--yolo ''a'' \"b\"\n$(touch ran); -oProxyCommand=x", "places": {"workspace_root": "/sample/sshd/workspaces", "control_root": "/sample/sshd/workspaces/.nerve"}, "folder": ".", "worker": {"profile": "default", "model": "scripted", "max_turns": 100, "timeout_seconds": 3600, "provider": "", "toolsets": ["terminal", "file"], "hermes_binary": ""}, "instructions": "--yolo ''a'' \"b\"\n$(touch ran); -oProxyCommand=x", "fresh": false, "state": "FINISHED", "run_id": 1, "checkout": "/sample/near/work/project", "prefix": "", "start": {"head": "d604237bb245ab33448f4d5c7f571aa794d27bfa", "work": "6d946f785532b8112d1c21c6b28efe9be1979945"}, "withheld": [".env"], "cancel": false, "events_seen": 14, "usage": {"input_tokens": 116330, "output_tokens": 155, "model_calls": 10, "supervisor_tokens": 0}, "problem": null, "ending": {"state": "FINISHED", "exit_code": 0, "problem": null, "tree": {"head": "d604237bb245ab33448f4d5c7f571aa794d27bfa", "work": "ae78a02244d9a264a209c95873446b9f9fb8246a"}, "card": "handed_off", "proposed": false, "summary": "after a REPLAN, `python3 -m unittest -q` failed the same way 6 times: AssertionError: -1 != 5."}, "tree": {"head": "d604237bb245ab33448f4d5c7f571aa794d27bfa", "work": "ae78a02244d9a264a209c95873446b9f9fb8246a"}, "result": {"exit_code": 0, "worker_says": "after a REPLAN, `python3 -m unittest -q` failed the same way 6 times: AssertionError: -1 != 5.", "remote_problem": "", "ref": "refs/hermes-kanban-labs/results/t_87bb16e4/r_5f0367f0405a", "fenced": false, "commit": "ae78a02244d9a264a209c95873446b9f9fb8246a", "has_uncommitted": true, "changed_count": 1, "changed": ["NOTES.md"], "verdict": "FAIL", "progress": 0.6667, "verified": ["DOD-02", "DOD-03"], "frontier": ["DOD-01"], "missing": "DOD-01 FAIL: `python3 -m unittest -q` passes\n    `python3 -m unittest -q` exited 1\n    FAIL: test_add (test_calc.AddTest.test_add)\n    AssertionError: -1 != 5\n    FAILED (failures=1)", "card_status": "blocked"}, "collected": true}',1.79821429937986755369e+09);
INSERT INTO "documents" VALUES('nerve-remote-job','r_268e4a3c6108','t_87bb16e4','{"kind": "nerve-remote-job", "schema_version": 1, "job_id": "r_268e4a3c6108", "task_id": "t_87bb16e4", "host": "box", "places": {"workspace_root": "/sample/sshd/workspaces", "control_root": "/sample/sshd/workspaces/.nerve"}, "folder": ".", "worker": {"profile": "default", "model": "scripted", "max_turns": 100, "timeout_seconds": 3600, "provider": "", "toolsets": ["terminal", "file"], "hermes_binary": ""}, "instructions": "--yolo ''a'' \"b\"\n$(touch ran); -oProxyCommand=x", "fresh": false, "state": "FINISHED", "run_id": 2, "checkout": "/sample/near/work/project", "prefix": "", "start": {"head": "d604237bb245ab33448f4d5c7f571aa794d27bfa", "work": "ae78a02244d9a264a209c95873446b9f9fb8246a"}, "withheld": [".env"], "cancel": false, "events_seen": 0, "usage": {"input_tokens": 33729, "output_tokens": 50, "model_calls": 3, "supervisor_tokens": 0}, "problem": null, "ending": {"state": "FINISHED", "exit_code": 0, "problem": null, "tree": {"head": "d604237bb245ab33448f4d5c7f571aa794d27bfa", "work": "0a0a0fea035aecfd8d9dbf19f7527eaff0c16f06"}, "card": "completed", "proposed": true, "summary": "Fixed add; all tests pass."}, "tree": {"head": "d604237bb245ab33448f4d5c7f571aa794d27bfa", "work": "0a0a0fea035aecfd8d9dbf19f7527eaff0c16f06"}, "result": {"exit_code": 0, "worker_says": "Fixed add; all tests pass.", "remote_problem": "", "ref": "refs/hermes-kanban-labs/results/t_87bb16e4/r_268e4a3c6108", "fenced": false, "commit": "0a0a0fea035aecfd8d9dbf19f7527eaff0c16f06", "has_uncommitted": true, "changed_count": 1, "changed": ["calc.py"], "verdict": "PASS", "progress": 1.0, "verified": ["DOD-01", "DOD-02", "DOD-03"], "frontier": [], "missing": "", "card_status": "done"}, "collected": true}',1.79821433591468238829e+09);
CREATE TABLE events (
    id      INTEGER PRIMARY KEY,
    task_id TEXT NOT NULL,
    run_id  INTEGER,
    type    TEXT NOT NULL,
    data    TEXT NOT NULL,
    at      REAL NOT NULL
);
INSERT INTO "events" VALUES(1,'t_87bb16e4',1,'BOUND','{"hash": "bde082d0f12eb7ce4961855bfb300048c489aac66505aaf2a4675e230f2705e9", "body": "a8e303a5ccc9f9946a119b6ed40ad61ce2b44f42d8b38b3f125e3d3ccdeeb929"}',1.7982143006294641495e+09);
INSERT INTO "events" VALUES(2,'t_87bb16e4',1,'REMOTE_RESULT','{"ref": null, "workspace": null}',1.79821430100745487208e+09);
INSERT INTO "events" VALUES(3,'t_87bb16e4',1,'TEST_FAILED','{"criterion": "DOD-01"}',1.79821432666296410563e+09);
INSERT INTO "events" VALUES(4,'t_87bb16e4',1,'FAILURE','{"fingerprint": "c66f2784d9a78438", "count": 1, "action": "python3 -m unittest -q", "excerpt": "AssertionError: -1 != 5"}',1.79821432666301155088e+09);
INSERT INTO "events" VALUES(5,'t_87bb16e4',1,'TEST_FAILED','{"criterion": "DOD-01"}',1.79821432666302418704e+09);
INSERT INTO "events" VALUES(6,'t_87bb16e4',1,'FAILURE','{"fingerprint": "c66f2784d9a78438", "count": 2, "action": "python3 -m unittest -q", "excerpt": "AssertionError: -1 != 5"}',1.79821432666303348537e+09);
INSERT INTO "events" VALUES(7,'t_87bb16e4',1,'TEST_FAILED','{"criterion": "DOD-01"}',1.79821432666304039955e+09);
INSERT INTO "events" VALUES(8,'t_87bb16e4',1,'FAILURE','{"fingerprint": "c66f2784d9a78438", "count": 3, "action": "python3 -m unittest -q", "excerpt": "AssertionError: -1 != 5"}',1.79821432666305088994e+09);
INSERT INTO "events" VALUES(9,'t_87bb16e4',1,'ASSESSMENT','{"decision": "REPLAN", "concern": "`python3 -m unittest -q` failed the same way 3 times: AssertionError: -1 != 5", "source": "rule", "directive": true}',1.79821432666306328771e+09);
INSERT INTO "events" VALUES(10,'t_87bb16e4',1,'TEST_FAILED','{"criterion": "DOD-01"}',1.79821432666307067871e+09);
INSERT INTO "events" VALUES(11,'t_87bb16e4',1,'FAILURE','{"fingerprint": "c66f2784d9a78438", "count": 4, "action": "python3 -m unittest -q", "excerpt": "AssertionError: -1 != 5"}',1.79821432666307806972e+09);
INSERT INTO "events" VALUES(12,'t_87bb16e4',1,'TEST_FAILED','{"criterion": "DOD-01"}',1.79821432666308426854e+09);
INSERT INTO "events" VALUES(13,'t_87bb16e4',1,'FAILURE','{"fingerprint": "c66f2784d9a78438", "count": 5, "action": "python3 -m unittest -q", "excerpt": "AssertionError: -1 != 5"}',1.79821432666309213637e+09);
INSERT INTO "events" VALUES(14,'t_87bb16e4',1,'TEST_FAILED','{"criterion": "DOD-01"}',1.79821432666309905055e+09);
INSERT INTO "events" VALUES(15,'t_87bb16e4',1,'FAILURE','{"fingerprint": "c66f2784d9a78438", "count": 6, "action": "python3 -m unittest -q", "excerpt": "AssertionError: -1 != 5"}',1.79821432666310739522e+09);
INSERT INTO "events" VALUES(16,'t_87bb16e4',1,'HOLD','{"reason": "after a REPLAN, `python3 -m unittest -q` failed the same way 6 times: AssertionError: -1 != 5", "cause": "loop", "applied": true}',1.79821432666311502453e+09);
INSERT INTO "events" VALUES(17,'t_87bb16e4',1,'REMOTE_RESULT','{"ref": "refs/hermes-kanban-labs/results/t_87bb16e4/r_5f0367f0405a", "workspace": "/sample/near/hermes-home/nerve-remote/t_87bb16e4"}',1.79821432764479255676e+09);
INSERT INTO "events" VALUES(18,'t_87bb16e4',1,'CHECKPOINT','{"verified": ["DOD-02", "DOD-03"], "content": "ec090cb5d62b96da88c06f452f6a1f28fb5379c86377dd034b970410328f8e2b", "note": "remote job r_5f0367f0405a"}',1.79821432798291063305e+09);
INSERT INTO "events" VALUES(19,'t_87bb16e4',1,'HANDOFF','{"reason": "on --yolo ''a'' \"b\"\n$(touch ran); -oProxyCommand=x, the worker ended without completing the card: after a REPLAN, `python3 -m unittest -q` failed the same way 6 times: AssertionError: -1 != 5.", "content": "ec090cb5d62b96da88c06f452f6a1f28fb5379c86377dd034b970410328f8e2b", "proposed": false}',1.79821432802754712105e+09);
INSERT INTO "events" VALUES(20,'t_87bb16e4',2,'REMOTE_RESULT','{"ref": "refs/hermes-kanban-labs/results/t_87bb16e4/r_268e4a3c6108", "workspace": "/sample/near/hermes-home/nerve-remote/t_87bb16e4"}',1.79821436288732028003e+09);
INSERT INTO "events" VALUES(21,'t_87bb16e4',2,'PROPOSAL','{"proposal": {"summary": "Fixed add; all tests pass."}}',1.7982143628880107403e+09);
INSERT INTO "events" VALUES(22,'t_87bb16e4',2,'COMPLETE_READY','{"hash": "bde082d0f12eb7ce4961855bfb300048c489aac66505aaf2a4675e230f2705e9", "content": "c7e9c8a27f333d8baeae1dc90fc6edb6167988eae60bc5506c8cb15abd86dbd6"}',1.79821436338389253613e+09);
INSERT INTO "events" VALUES(23,'t_87bb16e4',2,'COMPLETED','{}',1.79821436348490476609e+09);
CREATE TABLE receipts (
    id       INTEGER PRIMARY KEY,
    task_id  TEXT,
    run_id   INTEGER,
    tokens   INTEGER NOT NULL,
    document TEXT NOT NULL,
    at       REAL NOT NULL
);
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
INSERT INTO "runs" VALUES('t_87bb16e4',1,'nerve-remote:r_5f0367f0405a','nerve-remote:r_5f0367f0405a',440000,0,116330,155,0,NULL);
INSERT INTO "runs" VALUES('t_87bb16e4',2,'nerve-remote:r_268e4a3c6108','nerve-remote:r_268e4a3c6108',440000,0,33729,50,0,NULL);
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
INSERT INTO "verdicts" VALUES(1,'t_87bb16e4','0400136c0f966866f82ec4c330e41507f4fefde53c103e42a91a48c934c831f9','889a55a39c0ec5f112883479b2617385472ae4703e1e15d4f4e2a94a8668b6fc','FAIL','`python3 -m unittest -q` exited 1
FAIL: test_add (test_calc.AddTest.test_add)
AssertionError: -1 != 5
FAILED (failures=1)','controller',1.79821432791513967515e+09);
INSERT INTO "verdicts" VALUES(2,'t_87bb16e4','cad26f14c93571ec268f16cfc4e48c4e0905263cc46d5950b18bca93b1420138','ed8abba56d9d5c39b576aec6c180f1648d5b0f8d8a57ff2c4cdc807da7ea3796','VERIFIED_PASS','1 protected file(s) unchanged','controller',1.79821432791574883458e+09);
INSERT INTO "verdicts" VALUES(3,'t_87bb16e4','81ba40bfe359986141c860e57c2dcd0204a0c9e93ab15ef5bb60cb2a11d2db10','1ecd9e64877b0fd7065fb3bb8f30b273337cd0bb2e6417ba93ae8f2335071474','VERIFIED_PASS','found NOTES.md','controller',1.79821432791605281828e+09);
INSERT INTO "verdicts" VALUES(4,'t_87bb16e4','0400136c0f966866f82ec4c330e41507f4fefde53c103e42a91a48c934c831f9','b258e2669671e80fde2d78af4a1872749ba81acfd54acb589866f76d7d7a8170','VERIFIED_PASS','`python3 -m unittest -q` exited 0: OK','controller',1.79821436335178184507e+09);
CREATE INDEX verdicts_by_task ON verdicts (task_id);
CREATE INDEX events_by_task ON events (task_id, type);
CREATE INDEX directives_waiting ON directives (task_id, run_id)
    WHERE delivered_at IS NULL;
CREATE INDEX receipts_by_task ON receipts (task_id);
COMMIT;
PRAGMA user_version = 1;
