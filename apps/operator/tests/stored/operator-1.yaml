kind: hermes.operator
schema_version: 1
host: 127.0.0.1
port: 8750
database: sqlite:///operator.db
workers: 2
lease_s: 60
poll_s: 0.2
approval_ttl_s: 3153600000
capabilities:
  note.add:
    type: sql
    description: Repeat a note.
    database: sqlite:///operator.db
    statement: SELECT :text AS text
    input_schema: {type: object, properties: {text: {type: string}}}
    output_schema: {type: object}
    read_only: true
    approval: true
    tenants: [acme]
    max_rows: 10
    timeout_s: 30
