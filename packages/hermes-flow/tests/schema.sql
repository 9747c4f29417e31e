-- The columns and indexes of Hermes Agent's state.db that matter to Flow, and those that hold
-- content. tests-integration/test_flow_host.py checks them against the real host.
PRAGMA journal_mode = WAL;
CREATE TABLE sessions (
    id TEXT PRIMARY KEY, source TEXT, model TEXT, model_config TEXT, system_prompt TEXT,
    parent_session_id TEXT, started_at REAL, ended_at REAL, end_reason TEXT,
    input_tokens INTEGER, output_tokens INTEGER, cache_read_tokens INTEGER,
    cache_write_tokens INTEGER, reasoning_tokens INTEGER, cwd TEXT, estimated_cost_usd REAL,
    actual_cost_usd REAL, cost_status TEXT, title TEXT, profile_name TEXT
);
CREATE TABLE messages (
    id INTEGER PRIMARY KEY, session_id TEXT, role TEXT, content TEXT, tool_call_id TEXT,
    tool_calls TEXT, tool_name TEXT, timestamp REAL, reasoning TEXT, active INTEGER DEFAULT 1,
    compacted INTEGER DEFAULT 0
);
CREATE TABLE session_model_usage (
    session_id TEXT, task TEXT, input_tokens INTEGER, output_tokens INTEGER, estimated_cost_usd REAL
);
CREATE INDEX idx_sessions_parent ON sessions (parent_session_id);
CREATE INDEX idx_sessions_started ON sessions (started_at DESC);
CREATE INDEX idx_messages_session ON messages (session_id, timestamp);
CREATE INDEX idx_session_model_usage_session ON session_model_usage (session_id);
