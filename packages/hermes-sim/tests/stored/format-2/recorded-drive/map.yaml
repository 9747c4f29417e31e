kind: hermes.log-map
schema_version: 1
ego: ego
time: {column: t, unit: s}
actors: {ego: {speed: {column: v, unit: m/s}}, lead: {gap: {column: gap, unit: m}}}
