BEGIN TRANSACTION;
CREATE TABLE actions (
	id TEXT NOT NULL,
	tenant TEXT NOT NULL,
	subject TEXT NOT NULL,
	credential JSON NOT NULL,
	idempotency_key TEXT,
	capability_id TEXT NOT NULL,
	input JSON NOT NULL,
	status TEXT NOT NULL,
	output JSON,
	error JSON,
	parent_id TEXT,
	on_behalf_of TEXT,
	child_id TEXT,
	run_id TEXT,
	cancel_requested BOOLEAN NOT NULL,
	attempts INTEGER NOT NULL,
	lease_expires_at DOUBLE,
	created_at DOUBLE NOT NULL,
	started_at DOUBLE,
	finished_at DOUBLE,
	PRIMARY KEY (id),
	CONSTRAINT actions_once UNIQUE (tenant, subject, idempotency_key),
	FOREIGN KEY(parent_id) REFERENCES actions (id)
);
INSERT INTO "actions" VALUES('act_01a2adea0ca5f0e6679ca5676f6fdc58','acme','alice','{"issuer": "urn:hermes:trial-issuer", "scopes": ["action:read", "action:write", "action:delegate", "approval:decide", "endpoint:read", "endpoint:write"], "expires_at": 1798300526.0}','done','note.add','{"text": "done"}','completed','{"rows": [{"text": "done"}], "row_count": 1}','null',NULL,NULL,NULL,NULL,0,1,NULL,1.79821412676900029177e+09,1.79821412704101657865e+09,1.79821412709601521494e+09);
INSERT INTO "actions" VALUES('act_01a2adea0d30eb62ea9553340d18efd8','acme','alice','{"issuer": "urn:hermes:trial-issuer", "scopes": ["action:read", "action:write", "action:delegate", "approval:decide", "endpoint:read", "endpoint:write"], "expires_at": 1798300526.0}','denied','note.add','{"text": "denied"}','failed','null','{"code": "approval_denied", "message": "no"}',NULL,NULL,NULL,NULL,0,0,NULL,1.79821412690398240094e+09,NULL,1.79821412714401340487e+09);
INSERT INTO "actions" VALUES('act_01a2adea0d743e7cc89fda8c28e06621','acme','alice','{"issuer": "urn:hermes:trial-issuer", "scopes": ["action:read", "action:write", "action:delegate", "approval:decide", "endpoint:read", "endpoint:write"], "expires_at": 1798300526.0}','waiting','note.add','{"text": "waiting"}','pending_approval',NULL,NULL,NULL,NULL,NULL,NULL,0,0,NULL,1.79821412696501612663e+09,NULL,NULL);
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL,
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0001');
CREATE TABLE approvals (
	action_id TEXT NOT NULL,
	approval_id TEXT NOT NULL,
	policy_hash TEXT NOT NULL,
	expires_at DOUBLE NOT NULL,
	decision TEXT,
	approver TEXT,
	reason TEXT,
	decided_at DOUBLE,
	PRIMARY KEY (action_id),
	FOREIGN KEY(action_id) REFERENCES actions (id)
);
INSERT INTO "approvals" VALUES('act_01a2adea0ca5f0e6679ca5676f6fdc58','appr_01a2adea0cb1d43d66967179f1e50935','0f9e2bcb46794a4174c23e882bd7d7ebf2fd9b4d35c386b96dc88185b2bf888a',4.95181412678698444369e+09,'approved','bob',NULL,1.79821412700899100301e+09);
INSERT INTO "approvals" VALUES('act_01a2adea0d30eb62ea9553340d18efd8','appr_01a2adea0d383c359e9caf98077c885c','6960b6776baac6b7eb9fcf4b8325de7d1a125c9ca1fdd8e32be440c36f6b2222',4.95181412691999530773e+09,'denied','bob','no',1.79821412714401340487e+09);
INSERT INTO "approvals" VALUES('act_01a2adea0d743e7cc89fda8c28e06621','appr_01a2adea0d7576c2dca69d01e0056072','c133895ad83507db1eca6966a2ddda95d08fdd1e6337dab23c88adbe6173d3aa',4.95181412696598148353e+09,NULL,NULL,NULL,NULL);
CREATE TABLE chunks (
	action_id TEXT NOT NULL,
	sequence INTEGER NOT NULL,
	kind TEXT NOT NULL,
	data JSON NOT NULL,
	PRIMARY KEY (action_id, sequence),
	FOREIGN KEY(action_id) REFERENCES actions (id)
);
INSERT INTO "chunks" VALUES('act_01a2adea0ca5f0e6679ca5676f6fdc58',0,'pending_approval','{"approval_id": "appr_01a2adea0cb1d43d66967179f1e50935", "policy_hash": "0f9e2bcb46794a4174c23e882bd7d7ebf2fd9b4d35c386b96dc88185b2bf888a"}');
INSERT INTO "chunks" VALUES('act_01a2adea0d30eb62ea9553340d18efd8',0,'pending_approval','{"approval_id": "appr_01a2adea0d383c359e9caf98077c885c", "policy_hash": "6960b6776baac6b7eb9fcf4b8325de7d1a125c9ca1fdd8e32be440c36f6b2222"}');
INSERT INTO "chunks" VALUES('act_01a2adea0d743e7cc89fda8c28e06621',0,'pending_approval','{"approval_id": "appr_01a2adea0d7576c2dca69d01e0056072", "policy_hash": "c133895ad83507db1eca6966a2ddda95d08fdd1e6337dab23c88adbe6173d3aa"}');
INSERT INTO "chunks" VALUES('act_01a2adea0ca5f0e6679ca5676f6fdc58',1,'approval','{"approval_id": "appr_01a2adea0cb1d43d66967179f1e50935", "decision": "approved", "approver": "bob", "reason": null}');
INSERT INTO "chunks" VALUES('act_01a2adea0ca5f0e6679ca5676f6fdc58',2,'started','{"daemon": "daemon_01a2adea0b0258a755577c743fe6c82b"}');
INSERT INTO "chunks" VALUES('act_01a2adea0ca5f0e6679ca5676f6fdc58',3,'done','{"status": "completed", "result_sha256": "00afd1073c50de7cc6e415f8761a4c8b6bf989f4680cc984f3d492bc1f77fc7e"}');
INSERT INTO "chunks" VALUES('act_01a2adea0d30eb62ea9553340d18efd8',1,'approval','{"approval_id": "appr_01a2adea0d383c359e9caf98077c885c", "decision": "denied", "approver": "bob", "reason": "no"}');
INSERT INTO "chunks" VALUES('act_01a2adea0d30eb62ea9553340d18efd8',2,'done','{"status": "failed", "result_sha256": "ee7b9d2c8e0d9cc95013ea6ce7799dc4213ac6d2cdf492dd204f19dadd76367f"}');
CREATE INDEX actions_by_status ON actions (status, created_at);
CREATE INDEX actions_by_tenant ON actions (tenant, id);
CREATE INDEX actions_by_parent ON actions (parent_id);
COMMIT;
