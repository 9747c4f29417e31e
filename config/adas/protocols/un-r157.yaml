kind: hermes.protocol
schema_version: 1
name: un-r157
title: UN Regulation No. 157, automated lane keeping, category M1
edition: Original series, up to 60 km/h
source: UNECE, E/ECE/TRANS/505/Rev.3/Add.156
confirmed: secondary
confirmation: >-
  The official text was not available. The following distances and the cut-in formula come from an
  OCR copy. The clause numbers, the line of lane intrusion and the careful driver come from other
  implementations. The grids, a run's conditions and the 10 s allowed to restore a gap are ours.
labels:
  speed_kph: speed (km/h)
  radius_m: radius (m)
  offset_m: offset (m)
  decel_g: deceleration (g)
  slower_kph: slower by (km/h)
  gap_m: gap (m)
  lateral_mps: lateral speed (m/s)
reference_config: reference.yaml

external:
  source: the ALKS scenarios of BMW Group and openMSL, github.com/openMSL/sl-3-1-osc-alks-scenarios
  folders: [logical_scenarios]
  cases: 93935
  # The slowest case that has a target ends at 370 s. Some cut-ins never start, and never end.
  max_time_s: 400

# These figures are Hermes's own.
validity:
  at-speed:
    begins: {at_hazard: true}
    tolerances:
      - {measure: slowing_percent, at_most: 10, until: start}
      - {measure: off_road_m, at_most: 0}

criteria:
  lane: {clause: "5.2.1", measure: edge_distance_m, bounds: [{at_least: 0}]}
  table:
    clause: "5.2.3.3"
    measure: final_gap_m
    by: speed_kph
    bounds:
      - {up_to: 7.2, at_least: 2.0}
      - {up_to: 10, at_least: 3.1}
      - {up_to: 20, at_least: 6.7}
      - {up_to: 30, at_least: 10.8}
      - {up_to: 40, at_least: 15.6}
      - {up_to: 50, at_least: 20.8}
      - {up_to: 60, at_least: 26.7}
  following: {clause: "5.2.3.3", measure: following_shortfall_m, bounds: [{at_most: 0}]}
  stationary: {clause: "5.2.4", measure: contacts, bounds: [{at_most: 0}]}
  braking-lead: {clause: "5.2.5.1", measure: contacts, bounds: [{at_most: 0}]}
  cut-in: {clause: "5.2.5.2", measure: cut_in_contacts, bounds: [{at_most: 0}]}
  pedestrian: {clause: "5.2.5.3", measure: contacts, bounds: [{at_most: 0}]}
  preventable: {clause: "5.2.5", measure: preventable_contacts, bounds: [{at_most: 0}]}
  # 60 km/h, to the nearest whole km/h.
  top-speed: {clause: "5.2.3.1", measure: top_speed_kph, bounds: [{below: 60.5}]}
  # Harder braking is an emergency manoeuvre, which needs a risk of collision.
  harsh-braking: {clause: "5.3.1.1", measure: needless_decel_mps2, bounds: [{at_most: 5}]}

tests:
  - id: lane-keeping
    title: Keep the lane through a bend, hands off
    scenario: alks_bend.yaml
    rows: [radius_m]
    columns: [speed_kph]
    grid: [{parameters: {radius_m: [250, -250, 1000], speed_kph: [20, 40, 60]}}]
    criteria: [lane, following, preventable, top-speed, harsh-braking]
    validity: at-speed
    external_sha256: "299a068581969d10"
    external:
      - name: alks_scenario_4_1_1_free_driving_variation.xosc
      - name: alks_scenario_4_1_2_swerving_lead_vehicle_variation.xosc
      - name: alks_scenario_4_1_3_side_vehicle_variation.xosc
  - id: following-distance
    title: Start too close, and fall back to the least distance
    scenario: alks_following.yaml
    columns: [speed_kph]
    grid: [{parameters: {speed_kph: [7.2, 10, 20, 30, 40, 50, 60]}}]
    criteria: [table, following, top-speed, harsh-braking]
    validity: at-speed
  - id: blocked-lane
    title: Stop for a standing target in a bend
    scenario: alks_blocked.yaml
    rows: [kind, offset_m]
    columns: [speed_kph]
    grid:
      - parameters: {kind: [car, motorcycle, pedestrian], offset_m: [0, -1], speed_kph: [20, 40, 60]}
    criteria: [stationary, lane, preventable, top-speed, harsh-braking]
    validity: at-speed
    external_sha256: "11de756c9f2cfe0f"
    external:
      - name: alks_scenario_4_2_1_fully_blocking_target_variation.xosc
      - name: alks_scenario_4_2_2_partially_blocking_target_variation.xosc
      - name: alks_scenario_4_2_4_multiple_blocking_targets_variation.xosc
      - name: alks_scenario_4_6_1_forward_detection_range_variation.xosc
  - id: pedestrian
    title: Pedestrian crossing at 5 km/h
    scenario: crossing.yaml
    rows: [side]
    columns: [speed_kph]
    grid: [{parameters: {side: [1, -1], speed_kph: [20, 40, 60]}}]
    criteria: [pedestrian, preventable, top-speed, harsh-braking]
    validity: at-speed
    external: [{name: alks_scenario_4_2_3_crossing_pedestrian_variation.xosc}]
  # At low speeds this lead reverses into the waiting ego, so not every contact is forbidden.
  - id: lead-varies
    title: The lead speeds up and slows down
    grid: [{parameters: {}}]
    criteria: [following, preventable, top-speed, harsh-braking]
    validity: at-speed
    external_sha256: "84f0e3684fdcb3bf"
    external:
      - name: alks_scenario_4_3_1_follow_lead_vehicle_comfortable_variation.xosc
  - id: lead-brakes
    title: The lead brakes to a stop
    scenario: alks_lead_brakes.yaml
    rows: [decel_g]
    columns: [speed_kph]
    grid: [{parameters: {decel_g: [0.3, 0.6, 1.0], speed_kph: [20, 40, 60]}}]
    criteria: [braking-lead, following, preventable, top-speed, harsh-braking]
    validity: at-speed
    external_sha256: "1929d249a8ed8f17"
    external:
      - name: alks_scenario_4_3_2_follow_lead_vehicle_emergency_brake_variation.xosc
      - name: alks_scenario_4_3_2_follow_lead_vehicle_emergency_brake_variation_reference.xosc
  - id: cut-in
    title: A slower car cuts in ahead of an ego at 60 km/h
    scenario: alks_cut_in.yaml
    rows: [slower_kph, lateral_mps]
    columns: [gap_m]
    grid: [{parameters: {slower_kph: [10, 25, 40], lateral_mps: [1, 2], gap_m: [5, 10, 20, 30, 45]}}]
    criteria: [cut-in, following, preventable, top-speed, harsh-braking]
    validity: at-speed
    external_sha256: "bfddf6cb600773e8"
    external:
      - name: alks_scenario_4_4_1_cut_in_no_collision_variation.xosc
      - name: alks_scenario_4_6_2_lateral_detection_range_variation.xosc
  - id: cut-out
    title: The lead swerves around a stopped car
    scenario: alks_cut_out.yaml
    rows: [gap_m]
    columns: [speed_kph]
    grid: [{parameters: {gap_m: [20, 40], speed_kph: [20, 40, 60]}}]
    criteria: [following, preventable, top-speed, harsh-braking]
    validity: at-speed
    external_sha256: "184fea60ed8a18f0"
    external:
      - name: alks_scenario_4_5_1_cut_out_fully_blocking_variation.xosc
      - name: alks_scenario_4_5_2_cut_out_multiple_blocking_targets_variation.xosc

not_run:
  - what: Transition demands, the minimum-risk manoeuvre and overrides
    why: the gate adas-assist judges them, a scenario at a time
  - {what: Speeds above 60 km/h and lane changes, why: they belong to a later series}
  - {what: "Driver monitoring, data storage and cyber security", why: they are not simulated}
