# Try it: python create_support_db.py && hermes operator serve operator.yaml --trial-tokens tokens
kind: hermes.operator
schema_version: 1
database: sqlite:///operator.db

# In place of --trial-tokens, name your authorization server:
# introspection:
#   url: https://id.example.com/oauth2/introspect
#   client_id: operator
#   client_secret: ${OPERATOR_CLIENT_SECRET}
#   issuer: https://id.example.com
#   audience: https://operator.example.com/mcp

capabilities:
  support.case.get:
    type: sql
    description: Read one support case.
    read_only: true
    database: sqlite:///support.db
    statement: SELECT id, status, customer FROM cases WHERE id = :case_id AND tenant = :caller_tenant
    input_schema:
      type: object
      properties: {case_id: {type: string}}
      required: [case_id]
      additionalProperties: false
    output_schema:
      properties: {row_count: {const: 1}}

  support.case.close: # It is not read_only, so each call needs an approval.
    type: sql
    description: Close one support case.
    database: sqlite:///support.db
    statement: UPDATE cases SET status = 'closed' WHERE id = :case_id AND tenant = :caller_tenant
    input_schema:
      type: object
      properties: {case_id: {type: string}}
      required: [case_id]
      additionalProperties: false
    output_schema:
      properties: {row_count: {const: 1}}
