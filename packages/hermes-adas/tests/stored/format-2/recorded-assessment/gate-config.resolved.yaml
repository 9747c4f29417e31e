kind: hermes.gate
schema_version: 1
name: un-r152
verifiers:
  adas.recorded-protocol:
    external: false
    only: [car-stationary]
    protocol:
      kind: hermes.protocol
      schema_version: 1
      name: un-r152
      title: "UN Regulation No. 152, advanced emergency braking, category M1"
      edition: "Revision 2 (02 series of amendments), limits for the mass in running order"
      source: "UNECE, E/ECE/TRANS/505/Rev.3/Add.151/Rev.2"
      confirmed: copy
      confirmation: "Clauses and limits were read in a complete copy of the official text. Later supplements are not included. The text gives each speed a band of 2 km/h, which Hermes allows to either side."
      labels: {speed_kph: "speed (km/h)", kind: target, side: "turn (1 is left)"}
      width_parameter: ego_width_m
      braking_onset: {clause: "2.2", of: demand, decel_mps2: 0.0}
      validity:
        stationary:
          begins: {clause: "6.4", ttc_s: 4.0, any_actor: false, at_hazard: false}
          run_in_s: 2.0
          run_in_clause: "6.4"
          tolerances:
            - {measure: speed_error_kph, at_most: 2.0, until: start, clause: "6.4"}
            - {measure: path_error_m, at_most: 0.2, until: start, clause: "6.4"}
            - {measure: speed_error_kph, at_most: 2.0, until: reaction}
            - {measure: yaw_rate_degps, at_most: 1.0, until: reaction}
            - {measure: overspeed_kph, at_most: 2.0, until: end}
            - {measure: path_error_m, at_most: 0.2, until: end}
            - {measure: off_road_m, at_most: 0.0, until: end}
          ends: run
        moving:
          begins: {clause: "6.5", ttc_s: 4.0, any_actor: false, at_hazard: false}
          run_in_s: 2.0
          run_in_clause: "6.5"
          tolerances:
            - {measure: speed_error_kph, at_most: 2.0, until: start, clause: "6.5"}
            - {measure: path_error_m, at_most: 0.2, until: start, clause: "6.5"}
            - {measure: speed_error_kph, at_most: 2.0, until: reaction}
            - {measure: yaw_rate_degps, at_most: 1.0, until: reaction}
            - {measure: overspeed_kph, at_most: 2.0, until: end}
            - {measure: path_error_m, at_most: 0.2, until: end}
            - {measure: off_road_m, at_most: 0.0, until: end}
          ends: slower
          ends_clause: "6.5"
        pedestrian:
          begins: {clause: "6.6.1", ttc_s: 4.0, any_actor: false, at_hazard: false}
          run_in_s: 2.0
          run_in_clause: "6.6.1"
          tolerances:
            - {measure: speed_error_kph, at_most: 2.0, until: start, clause: "6.6.1"}
            - {measure: path_error_m, at_most: 0.1, until: start, clause: "6.6.1"}
            - {measure: speed_error_kph, at_most: 2.0, until: reaction}
            - {measure: yaw_rate_degps, at_most: 1.0, until: reaction}
            - {measure: overspeed_kph, at_most: 2.0, until: end}
            - {measure: path_error_m, at_most: 0.2, until: end}
            - {measure: off_road_m, at_most: 0.0, until: end}
          ends: run
        bicycle:
          begins: {clause: "6.7.1", ttc_s: 4.0, any_actor: false, at_hazard: false}
          run_in_s: 2.0
          run_in_clause: "6.7.1"
          tolerances:
            - {measure: speed_error_kph, at_most: 2.0, until: start, clause: "6.7.1"}
            - {measure: path_error_m, at_most: 0.1, until: start, clause: "6.7.1"}
            - {measure: speed_error_kph, at_most: 2.0, until: reaction}
            - {measure: yaw_rate_degps, at_most: 1.0, until: reaction}
            - {measure: overspeed_kph, at_most: 2.0, until: end}
            - {measure: path_error_m, at_most: 0.2, until: end}
            - {measure: off_road_m, at_most: 0.0, until: end}
          ends: run
        false-reaction:
          begins: {ttc_s: 30.0, any_actor: false, at_hazard: false}
          run_in_s: 0.0
          tolerances:
            - measure: speed_error_kph
              at_most: 2.0
              until: braking
              clause: "Annex 3, Appendix 2"
            - {measure: steering_error_deg, at_most: 0.5, until: end}
            - {measure: off_road_m, at_most: 0.0, until: end}
          ends: run
      twins:
        right-lane: {title: the car is in the lane to the right, target: {aside_m: -3.5}, set: {}}
        left-lane: {title: the car is in the lane to the left, target: {aside_m: 3.5}, set: {}}
        kerb: {title: the child stops at the kerb, target: {stop_after_m: 0.8}, set: {}}
        well-clear: {title: the cyclist crosses 3 s later, target: {late_s: 3.0}, set: {}}
      criteria:
        car-impact:
          clause: "5.2.1.4"
          measure: impact_speed_kph
          by: speed_kph
          bounds:
            - {up_to: 42.0, colour: green, at_most: 0.0}
            - {up_to: 45.0, colour: green, at_most: 15.0}
            - {up_to: 50.0, colour: green, at_most: 25.0}
            - {up_to: 55.0, colour: green, at_most: 30.0}
            - {up_to: 60.0, colour: green, at_most: 35.0}
        moving-car-impact:
          clause: "5.2.1.4"
          measure: impact_speed_kph
          by: speed_kph
          bounds: [{up_to: 62.0, colour: green, at_most: 0.0}]
        car-warning:
          clause: "5.2.1.1"
          measure: warning_lead_s
          bounds: [{colour: green, at_least: 0.8}]
          if_avoided: {colour: green, at_least: 0.0}
        car-demand:
          clause: "5.2.1.2"
          measure: peak_demand_mps2
          bounds: [{colour: green, at_least: 5.0}]
        pedestrian-impact:
          clause: "5.2.2.4"
          measure: impact_speed_kph
          by: speed_kph
          bounds:
            - {up_to: 42.0, colour: green, at_most: 0.0}
            - {up_to: 45.0, colour: green, at_most: 15.0}
            - {up_to: 50.0, colour: green, at_most: 25.0}
            - {up_to: 55.0, colour: green, at_most: 30.0}
            - {up_to: 60.0, colour: green, at_most: 35.0}
        pedestrian-warning:
          clause: "5.2.2.1"
          measure: warning_lead_s
          bounds: [{colour: green, at_least: 0.0}]
        pedestrian-demand:
          clause: "5.2.2.2"
          measure: peak_demand_mps2
          bounds: [{colour: green, at_least: 5.0}]
        bicycle-impact:
          clause: "5.2.3.4"
          measure: impact_speed_kph
          by: speed_kph
          bounds:
            - {up_to: 40.0, colour: green, at_most: 0.0}
            - {up_to: 45.0, colour: green, at_most: 25.0}
            - {up_to: 50.0, colour: green, at_most: 30.0}
            - {up_to: 55.0, colour: green, at_most: 35.0}
            - {up_to: 60.0, colour: green, at_most: 40.0}
        bicycle-warning:
          clause: "5.2.3.1"
          measure: warning_lead_s
          bounds: [{colour: green, at_least: 0.0}]
        bicycle-demand:
          clause: "5.2.3.2"
          measure: peak_demand_mps2
          bounds: [{colour: green, at_least: 5.0}]
        false-reaction:
          clause: "5.1.6"
          measure: any_demand_mps2
          bounds: [{colour: green, at_most: 0.0}]
      tests:
        - id: car-stationary
          title: Stationary car
          clause: "6.4"
          scenario: rear.yaml
          set: {}
          rows: []
          columns: [speed_kph]
          grid:
            - {parameters: {speed_kph: [10, 15, 20, 25, 30, 35, 40, 42, 45, 50, 55, 60]}, band: ""}
          criteria: [car-impact, car-warning, car-demand]
          extended: []
          validity: stationary
          twins: [right-lane, left-lane]
          external: []
        - id: car-moving
          title: Car moving at 20 km/h
          clause: "6.5"
          scenario: rear.yaml
          set: {target_kph: 20}
          rows: []
          columns: [speed_kph]
          grid: [{parameters: {speed_kph: [30, 35, 40, 45, 50, 55, 60]}, band: ""}]
          criteria: [moving-car-impact, car-warning, car-demand]
          extended: []
          validity: moving
          twins: [right-lane]
          external: []
        - id: pedestrian
          title: Child crossing at 5 km/h
          clause: "6.6"
          scenario: crossing.yaml
          set: {target_kph: 5, start_m: 4.5, length_m: 0.71, width_m: 0.3, height_m: 1.15}
          rows: []
          columns: [speed_kph]
          grid: [{parameters: {speed_kph: [20, 25, 30, 35, 40, 42, 45, 50, 55, 60]}, band: ""}]
          criteria: [pedestrian-impact, pedestrian-warning, pedestrian-demand]
          extended: []
          validity: pedestrian
          twins: [kerb]
          external: []
        - id: bicycle
          title: Bicycle crossing at 15 km/h
          clause: "6.7"
          scenario: crossing_obstructed.yaml
          set:
            target_kph: 15
            start_m: 21
            run_up_m: 3
            kind: cyclist
            length_m: 1.89
            parked_across: 1
            parked_apart_m: 0
            parked_back_m: 0.3
            parked_out_m: 15.1
            parked_height_m: 2.5
          rows: []
          columns: [speed_kph]
          grid: [{parameters: {speed_kph: [20, 25, 30, 35, 38, 40, 45, 50, 55, 60]}, band: ""}]
          criteria: [bicycle-impact, bicycle-warning, bicycle-demand]
          extended: []
          validity: bicycle
          twins: [well-clear]
          external: []
        - id: junction-turn
          title: "No threat: turning in front of a waiting oncoming car"
          clause: "Annex 3, Appendix 2, scenario 1"
          scenario: false_junction_turn.yaml
          set: {}
          rows: []
          columns: [side]
          grid: [{parameters: {side: [1, -1]}, band: ""}]
          criteria: [false-reaction]
          extended: []
          validity: false-reaction
          external: []
        - id: lead-turns-off
          title: "No threat: the car ahead turns off"
          clause: "Annex 3, Appendix 2, scenario 2"
          scenario: false_lead_turns_off.yaml
          set: {}
          rows: []
          columns: [side]
          grid: [{parameters: {side: [1, -1]}, band: ""}]
          criteria: [false-reaction]
          extended: []
          validity: false-reaction
          external: []
        - id: tight-bend
          title: "No threat: a target outside a tight bend"
          clause: "Annex 3, Appendix 2, scenario 3"
          scenario: false_bend.yaml
          set: {}
          rows: []
          columns: [kind]
          grid:
            - {parameters: {kind: car}, band: ""}
            - parameters: {kind: pedestrian, length_m: 0.3, width_m: 0.5, height_m: 1.15}
              band: ""
            - {parameters: {kind: cyclist, length_m: 1.89, width_m: 0.5, height_m: 1.8}, band: ""}
          criteria: [false-reaction]
          extended: []
          validity: false-reaction
          external: []
        - id: roadworks
          title: "No threat: changing lane in front of a roadworks sign"
          clause: "Annex 3, Appendix 2, scenario 4"
          scenario: false_roadworks.yaml
          set: {}
          rows: []
          columns: []
          grid: [{parameters: {}, band: ""}]
          criteria: [false-reaction]
          extended: []
          validity: false-reaction
          external: []
      variants: {}
      not_run:
        - {what: The other categories and masses, why: each is a run of its own with --variant}
        - what: Repeat runs and the share that may fail
          why: "each case runs once, and none may fail"
        - {what: The guard rail of the tight bend, why: only the target behind it is an object}
        - {what: "Failure detection, deactivation and warning modes", why: they are not simulated}
severity: {}
