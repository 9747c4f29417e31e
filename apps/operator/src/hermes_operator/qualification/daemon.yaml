# The campaign adds `introspection` and `endpoints`.
kind: hermes.operator
schema_version: 1
database: ${OPERATOR_DATABASE}
nats: ${OPERATOR_NATS}
capabilities:
  cap:support_sandbox:support.case.get:
    type: sql
    description: Read one support case, with its order and charges.
    read_only: true
    database: ${SUPPORT_DATABASE}
    statement: >-
      SELECT id AS case_id, status, customer, order_id, reference,
      ARRAY(SELECT id FROM charges WHERE order_id = cases.order_id ORDER BY id) AS charges
      FROM cases WHERE id = :case_id AND tenant = :caller_tenant
    input_schema:
      type: object
      properties: {case_id: {type: string}}
      required: [case_id]
      additionalProperties: false
    output_schema:
      properties: {row_count: {const: 1}}
  cap:support_sandbox:support.customer.list:
    type: sql
    description: List every customer. No agent is allowed this.
    read_only: true
    database: ${SUPPORT_DATABASE}
    statement: SELECT DISTINCT customer FROM cases WHERE tenant = :caller_tenant
    input_schema: {type: object, additionalProperties: false}
    output_schema: {type: object}
