kind: hermes.protocol
schema_version: 1
name: un-r152
title: UN Regulation No. 152, advanced emergency braking, category M1
edition: Revision 2 (02 series of amendments), limits for the mass in running order
source: UNECE, E/ECE/TRANS/505/Rev.3/Add.151/Rev.2
confirmed: secondary
confirmation: >-
  The impact speeds come from an OCR copy whose table captions were lost. The warning and
  braking-demand limits come from summaries. Clause numbers and target set-ups were not checked
  against the official text.
labels: {speed_kph: speed (km/h)}
width_parameter: ego_width_m

criteria:
  car-impact:
    clause: "5.2.1.4"
    measure: impact_speed_kph
    by: speed_kph
    bounds:
      - {up_to: 42, at_most: 0}
      - {up_to: 45, at_most: 15}
      - {up_to: 50, at_most: 25}
      - {up_to: 55, at_most: 30}
      - {up_to: 60, at_most: 35}
  # The same table goes by relative speed, which against 20 km/h stays within its first row.
  moving-car-impact:
    clause: "5.2.1.4"
    measure: impact_speed_kph
    by: speed_kph
    bounds: [{up_to: 62, at_most: 0}]
  car-warning: {clause: "5.2.1.1", measure: warning_lead_s, bounds: [{at_least: 0.8}]}
  car-demand: {clause: "5.2.1.2", measure: peak_demand_mps2, bounds: [{at_least: 5}]}
  pedestrian-impact:
    clause: "5.2.2.4"
    measure: impact_speed_kph
    by: speed_kph
    bounds:
      - {up_to: 42, at_most: 0}
      - {up_to: 45, at_most: 15}
      - {up_to: 50, at_most: 25}
      - {up_to: 55, at_most: 30}
      - {up_to: 60, at_most: 35}
  pedestrian-warning: {clause: "5.2.2.1", measure: warning_lead_s, bounds: [{at_least: 0}]}
  pedestrian-demand: {clause: "5.2.2.2", measure: peak_demand_mps2, bounds: [{at_least: 5}]}
  bicycle-impact:
    clause: "5.2.3.4"
    measure: impact_speed_kph
    by: speed_kph
    bounds:
      - {up_to: 40, at_most: 0}
      - {up_to: 45, at_most: 25}
      - {up_to: 50, at_most: 30}
      - {up_to: 55, at_most: 35}
      - {up_to: 60, at_most: 40}
  bicycle-warning: {clause: "5.2.3.1", measure: warning_lead_s, bounds: [{at_least: 0}]}
  bicycle-demand: {clause: "5.2.3.2", measure: peak_demand_mps2, bounds: [{at_least: 5}]}

# Every row of each table is run, not only the speeds that a test house must use.
tests:
  - id: car-stationary
    title: Stationary car
    clause: "6.4"
    scenario: rear.yaml
    columns: [speed_kph]
    grid: [{parameters: {speed_kph: [10, 15, 20, 25, 30, 35, 40, 42, 45, 50, 55, 60]}}]
    criteria: [car-impact, car-warning, car-demand]
  - id: car-moving
    title: Car moving at 20 km/h
    clause: "6.5"
    scenario: rear.yaml
    set: {target_kph: 20}
    columns: [speed_kph]
    grid: [{parameters: {speed_kph: [30, 35, 40, 45, 50, 55, 60]}}]
    criteria: [moving-car-impact, car-warning, car-demand]
  - id: pedestrian
    title: Child crossing at 5 km/h
    clause: "6.6"
    scenario: crossing.yaml
    set: {target_kph: 5, start_m: 6.6, length_m: 0.71, width_m: 0.3, height_m: 1.15}
    columns: [speed_kph]
    grid: [{parameters: {speed_kph: [20, 25, 30, 35, 40, 42, 45, 50, 55, 60]}}]
    criteria: [pedestrian-impact, pedestrian-warning, pedestrian-demand]
  - id: bicycle
    title: Bicycle crossing at 15 km/h
    clause: "6.7"
    scenario: crossing.yaml
    set: {target_kph: 15, start_m: 20, run_up_m: 3, kind: cyclist, length_m: 1.89}
    columns: [speed_kph]
    grid: [{parameters: {speed_kph: [20, 25, 30, 35, 38, 40, 45, 50, 55, 60]}}]
    criteria: [bicycle-impact, bicycle-warning, bicycle-demand]

not_run:
  - {what: Maximum mass, why: "the car has one mass, and is held to the stricter column"}
  - {what: Category N1, why: its tables are not in this file}
  - {what: Repeat runs and the share that may fail, why: "each case runs once, and none may fail"}
  - {what: False-reaction scenarios, why: they are not written for this protocol}
  - {what: "Failure detection, deactivation and warning modes", why: they are not simulated}
