kind: hermes.drive-index
schema_version: 1
map: map.yaml
logs:
  - {file: 40.csv, test: car-stationary, parameters: {speed_kph: 40}}
