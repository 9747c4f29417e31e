kind: hermes.fleet-scenario
schema_version: 1
name: three-zones
description: >-
  Forty cars, three zones and six service bays that are fully loaded once every car has
  fallen due. All values are illustrative.

clock: {end_s: 6 h}

network:
  type: zones
  zones:
    airport: {inside_s: 240, x_m: 6000, y_m: -4500}
    downtown: {inside_s: 240, x_m: 0, y_m: 0}
    residential: {inside_s: 240, x_m: 3900, y_m: 1100}
  links:
    - {between: [downtown, airport], time_s: 900}
    - {between: [downtown, residential], time_s: 480}
    - {between: [airport, residential], time_s: 720}
travel: {sigma: 0.25}

demand:
  type: rates
  per_hour: {airport: 24, downtown: 24, residential: 24}
riders: {patience_s: 20 min}

vehicles:
  cars: {count: 40}

depots:
  crew: {service_bays: 6}  # No place: cars are serviced where they stand.
service: {every_trips: 6, duration_s: 30 min}
