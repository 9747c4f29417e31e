kind: hermes.gate
schema_version: 1
name: suite
verifiers: {suite.cases: {max_held: 0, max_conditional: 0}}
severity: {}
