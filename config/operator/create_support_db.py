"""Create the sample database that operator.yaml reads."""

import sqlite3
from contextlib import closing
from pathlib import Path

SCHEMA = """
CREATE TABLE IF NOT EXISTS cases (id TEXT PRIMARY KEY, tenant TEXT, status TEXT, customer TEXT);
INSERT OR IGNORE INTO cases VALUES ('case_1', 'trial', 'open', 'ada@example.com');
"""

with closing(sqlite3.connect(Path(__file__).with_name("support.db"))) as database:
    database.executescript(SCHEMA)
