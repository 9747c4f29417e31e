kind: hermes.gate
schema_version: 1
name: operator
description: "The seven assertions and the boundary checks, which no gate can drop, with any model."
verifiers: {operator.model: {require_provider: false}}
severity: {}
