kind: hermes.protocol
schema_version: 1
name: fmvss-127
title: FMVSS No. 127, automatic emergency braking for light vehicles
edition: Final rule of 9 May 2024 (89 FR 39779)
source: 49 CFR 571.127
confirmed: primary
confirmation: >-
  Read from a mirror of the eCFR. Later amendments are not included; one of November 2024
  corrected the obstructed-pedestrian set-up. The rule allows any value in each range, and this
  grid samples them, ends included.
labels:
  speed_kph: speed (km/h)
  driver_brakes: driver brakes
  gap_m: headway (m)
  decel_g: lead deceleration (g)
  impact_percent: overlap (%)
width_parameter: ego_width_m

braking_onset: {clause: S4, of: achieved, decel_mps2: 0.15 g}

# A figure without a clause is Hermes's own.
validity:
  lead-stopped:
    begins: {clause: S7.3.2, ttc_s: 5}
    run_in_s: 1
    tolerances:
      - {clause: S7.3.2, measure: speed_error_kph, at_most: 1.6, until: reaction}
      - {clause: S7.3.2, measure: path_error_m, at_most: 0.3, until: reaction}
      - {clause: S7.3.2, measure: yaw_rate_degps, at_most: 1, until: reaction}
      - &no-sprint {measure: overspeed_kph, at_most: 1.6}
      - &no-swerve {measure: path_error_m, at_most: 0.3}
      - &on-road {measure: off_road_m, at_most: 0}
  lead-slower:
    begins: {clause: S7.4.2, ttc_s: 5}
    run_in_s: 1
    tolerances:
      - {clause: S7.4.2, measure: speed_error_kph, at_most: 1.6, until: reaction}
      - {clause: S7.4.2, measure: path_error_m, at_most: 0.3, until: reaction}
      - {clause: S7.4.2, measure: yaw_rate_degps, at_most: 1, until: reaction}
      - *no-sprint
      - *no-swerve
      - *on-road
    ends: slower
    ends_clause: S7.4.4
  lead-braking:
    begins: {before_target_brakes_s: 0}
    run_in_s: 3
    run_in_clause: S7.5.2(b)
    tolerances:
      - {clause: S7.5.2(b), measure: speed_error_kph, at_most: 1.6, until: reaction}
      - {clause: S7.5.2(b), measure: path_error_m, at_most: 0.3, until: reaction}
      - {clause: S7.5.2(b), measure: yaw_rate_degps, at_most: 1, until: reaction}
      - *no-sprint
      - *no-swerve
      - *on-road
    ends: stop
    ends_clause: S7.5.4
  crossing:
    begins: {clause: S8.3.4, ttc_s: 4}
    run_in_s: 1
    tolerances:
      - {clause: S8.3.4, measure: speed_error_kph, at_most: 1.6, until: reaction}
      - {clause: S8.3.4, measure: path_error_m, at_most: 0.3, until: braking}
      - {clause: S8.3.4, measure: yaw_rate_degps, at_most: 1, until: braking}
      - *no-sprint
      - *no-swerve
      - *on-road
  standing:
    begins: {clause: S8.4.2, ttc_s: 4}
    run_in_s: 1
    tolerances:
      - {clause: S8.4.2, measure: speed_error_kph, at_most: 1.6, until: reaction}
      - {clause: S8.4.2, measure: path_error_m, at_most: 0.3, until: braking}
      - {clause: S8.4.2, measure: yaw_rate_degps, at_most: 1, until: braking}
      - *no-sprint
      - *no-swerve
      - *on-road
  along:
    begins: {clause: S8.5.2, ttc_s: 4}
    run_in_s: 1
    tolerances:
      - {clause: S8.5.2, measure: speed_error_kph, at_most: 1.6, until: reaction}
      - {clause: S8.5.2, measure: path_error_m, at_most: 0.3, until: braking}
      - {clause: S8.5.2, measure: yaw_rate_degps, at_most: 1, until: braking}
      - *no-sprint
      - *no-swerve
      - *on-road
    ends: slower
    ends_clause: S8.5.4
  steel-plate:
    begins: {clause: S9.2.2, ttc_s: 5}
    run_in_s: 1
    tolerances:
      - {clause: S9.2.2, measure: speed_error_kph, at_most: 1.6, until: reaction}
      - {clause: S9.2.2, measure: path_error_m, at_most: 0.3, until: reaction}
      - {clause: S9.2.2, measure: yaw_rate_degps, at_most: 1, until: reaction}
      - *no-sprint
      - *no-swerve
      - *on-road
  pass-through:
    begins: {clause: S9.3.2, ttc_s: 5}
    run_in_s: 1
    tolerances:
      - {clause: S9.3.2, measure: speed_error_kph, at_most: 1.6, until: reaction}
      - {clause: S9.3.2, measure: path_error_m, at_most: 0.3, until: reaction}
      - {clause: S9.3.2, measure: yaw_rate_degps, at_most: 1, until: reaction}
      - *no-sprint
      - *no-swerve
      - *on-road

twins:
  next-lane:
    title: the lead is in the next lane
    target: {aside_m: -3.5}
    set: {driver_brakes: false}
  kerb: {title: the pedestrian stops at the kerb, target: {stop_after_m: 0.8}, set: {impact_percent: 50}}
  pavement: {title: the pedestrian is on the pavement, target: {aside_m: -3.5}}

criteria:
  lead-contact: {clause: S5.1.3, measure: contacts, bounds: [{at_most: 0}]}
  lead-warning: {clause: S5.1.3, measure: warning_lead_s, bounds: [{above: 0}]}
  lead-braking: {clause: S5.1.3, measure: added_decel_g, bounds: [{at_least: 0.15}]}
  pedestrian-contact: {clause: S5.2.3, measure: contacts, bounds: [{at_most: 0}]}
  pedestrian-warning: {clause: S5.2.3, measure: warned, bounds: [{at_least: 1}]}
  pedestrian-braking: {clause: S5.2.3, measure: added_decel_g, bounds: [{at_least: 0.15}]}
  false-activation: {clause: S5.3, measure: added_decel_g, bounds: [{below: 0.25}]}

# Where the driver brakes too, their 0.4 g may leave the system nothing to add.
tests:
  - id: lead-stopped
    title: Stopped lead vehicle
    clause: S7.3
    scenario: rear.yaml
    rows: [driver_brakes]
    columns: [speed_kph]
    grid:
      - parameters: {driver_brakes: false, speed_kph: [10, 20, 30, 40, 50, 60, 70, 80]}
      - band: manual
        criteria: [lead-contact, lead-warning]
        parameters: {driver_brakes: true, speed_kph: [70, 80, 90, 100]}
    criteria: [lead-contact, lead-warning, lead-braking]
    validity: lead-stopped
    twins: [next-lane]
  - id: lead-slower
    title: Lead vehicle at 20 km/h
    clause: S7.4
    scenario: rear.yaml
    set: {target_kph: 20}
    rows: [driver_brakes]
    columns: [speed_kph]
    grid:
      - parameters: {driver_brakes: false, speed_kph: [40, 50, 60, 70, 80]}
      - band: manual
        criteria: [lead-contact, lead-warning]
        parameters: {driver_brakes: true, speed_kph: [70, 80, 90, 100]}
    criteria: [lead-contact, lead-warning, lead-braking]
    validity: lead-slower
    twins: [next-lane]
  - id: lead-braking
    title: Decelerating lead vehicle
    clause: S7.5
    scenario: rear_braking.yaml
    rows: [speed_kph, driver_brakes]
    columns: [gap_m, decel_g]
    grid:
      - parameters: {driver_brakes: false, speed_kph: [50, 80], gap_m: [12, 26, 40], decel_g: [0.3, 0.5]}
      - band: manual
        criteria: [lead-contact, lead-warning]
        parameters: {driver_brakes: true, speed_kph: [50, 80], gap_m: [12, 26, 40], decel_g: [0.3, 0.5]}
    criteria: [lead-contact, lead-warning, lead-braking]
    validity: lead-braking
    twins: [next-lane]
  - id: pedestrian-right
    title: Adult crossing from the right at 5 km/h
    clause: S8.3.1
    scenario: crossing.yaml
    set: {run_up_m: 1.5}
    rows: [impact_percent]
    columns: [speed_kph]
    grid: [{parameters: {impact_percent: [25, 50], speed_kph: [10, 20, 30, 40, 50, 60]}}]
    criteria: [pedestrian-contact, pedestrian-warning, pedestrian-braking]
    validity: crossing
    twins: [kerb]
  - id: pedestrian-left
    title: Adult crossing from the left at 8 km/h
    clause: S8.3.2
    scenario: crossing.yaml
    set: {run_up_m: 1.5, side: -1, start_m: 6, target_kph: 8}
    columns: [speed_kph]
    grid: [{parameters: {speed_kph: [10, 20, 30, 40, 50, 60]}}]
    criteria: [pedestrian-contact, pedestrian-warning, pedestrian-braking]
    validity: crossing
    twins: [kerb]
  - id: pedestrian-obstructed
    title: Child crossing from behind parked cars
    clause: S8.3.3
    scenario: crossing_obstructed.yaml
    set: {run_up_m: 1.5, length_m: 0.71, width_m: 0.3, height_m: 1.15}
    columns: [speed_kph]
    grid: [{parameters: {speed_kph: [10, 20, 30, 40, 50]}}]
    criteria: [pedestrian-contact, pedestrian-warning, pedestrian-braking]
    validity: crossing
    twins: [kerb]
  - id: pedestrian-standing
    title: Adult standing in the path
    clause: S8.4
    scenario: rear.yaml
    set: {impact_percent: 25, kind: pedestrian, length_m: 0.6, width_m: 0.5, height_m: 1.8}
    columns: [speed_kph]
    grid: [{parameters: {speed_kph: [10, 20, 30, 40, 50, 55]}}]
    criteria: [pedestrian-contact, pedestrian-warning, pedestrian-braking]
    validity: standing
    twins: [pavement]
  - id: pedestrian-along
    title: Adult walking along the path at 5 km/h
    clause: S8.5
    scenario: rear.yaml
    set: {impact_percent: 25, kind: pedestrian, length_m: 0.6, width_m: 0.5, height_m: 1.8,
          target_kph: 5}
    columns: [speed_kph]
    grid: [{parameters: {speed_kph: [10, 20, 30, 40, 50, 60, 65]}}]
    criteria: [pedestrian-contact, pedestrian-warning, pedestrian-braking]
    validity: along
    twins: [pavement]
  # S6.1.3 allows up to 0.2 lux. Table 2 to S8.1.1 says which tests are also run in darkness.
  - id: pedestrian-right-dark
    title: Adult crossing from the right at 5 km/h, in darkness
    clause: S8.3.1
    scenario: crossing.yaml
    dark: true
    set: {light_lux: 0.2, run_up_m: 1.5}
    columns: [speed_kph]
    grid: [{parameters: {speed_kph: [10, 20, 30, 40, 50, 60]}}]
    criteria: [pedestrian-contact, pedestrian-warning, pedestrian-braking]
    validity: crossing
    twins: [kerb]
  - id: pedestrian-standing-dark
    title: Adult standing in the path, in darkness
    clause: S8.4
    scenario: rear.yaml
    dark: true
    set: {light_lux: 0.2, impact_percent: 25, kind: pedestrian, length_m: 0.6, width_m: 0.5, height_m: 1.8}
    columns: [speed_kph]
    grid: [{parameters: {speed_kph: [10, 20, 30, 40, 50, 55]}}]
    criteria: [pedestrian-contact, pedestrian-warning, pedestrian-braking]
    validity: standing
    twins: [pavement]
  - id: pedestrian-along-dark
    title: Adult walking along the path at 5 km/h, in darkness
    clause: S8.5
    scenario: rear.yaml
    dark: true
    set: {light_lux: 0.2, impact_percent: 25, kind: pedestrian, length_m: 0.6, width_m: 0.5, height_m: 1.8,
          target_kph: 5}
    columns: [speed_kph]
    grid: [{parameters: {speed_kph: [10, 20, 30, 40, 50, 60, 65]}}]
    criteria: [pedestrian-contact, pedestrian-warning, pedestrian-braking]
    validity: along
    twins: [pavement]
  - id: steel-plate
    title: Steel trench plate at 80 km/h
    clause: S9.2
    scenario: steel_plate.yaml
    columns: [driver_brakes]
    grid: [{parameters: {driver_brakes: [false, true]}}]
    criteria: [false-activation]
    validity: steel-plate
  - id: pass-through
    title: Between two parked cars at 80 km/h
    clause: S9.3
    scenario: pass_through.yaml
    columns: [driver_brakes]
    grid: [{parameters: {driver_brakes: [false, true]}}]
    criteria: [false-activation]
    validity: pass-through

not_run:
  - {what: Darkness with upper beams (S6.3.12), why: a camera has one reach in the dark}
  - {what: Sound and symbol of the warning (S5.1.1), why: a warning is only a level here}
  - {what: Malfunction detection and controls (S5.4), why: they are not simulated}
  - {what: Cruise control settings (S6.3.8), why: the controller runs as it is configured}
