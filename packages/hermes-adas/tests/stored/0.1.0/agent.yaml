kind: hermes.agent-tools
schema_version: 1
artifact_root: .
max_calls: 2
controllers:
  mine: {policy: adas}
