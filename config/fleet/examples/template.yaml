# Everything here is frozen before the first day is simulated.
#   hermes fleet experiment validate THIS_FILE
#   hermes fleet experiment power THIS_FILE
#   hermes fleet experiment run THIS_FILE
kind: hermes.fleet-experiment
schema_version: 1
name: two-more-bays
question: Do two more service bays shorten the longest waits?

# A shipped scenario, a path from this file, or the scenario itself. `hermes init DIR` copies
# the shipped ones for you to edit.
scenario: three-zones

# Changes for both arms, by dotted path. Each arm runs day after day until it has settled, unless
# you set clock.opening to as_written.
set:
  vehicles.cars.count: 38

# The one thing that differs: any parameter, or `policies` with two names from the scenario's
# policy_sets. If it changes the demand, add `demand: true`.
axis:
  parameter: depots.crew.service_bays
  baseline: 6
  candidate: 8

# `hermes fleet metrics list` shows the names. Narrow any metric with area, depot, start_s and
# end_s. A difference within the margin, in the metric's unit, counts as none.
primary_metric: {name: wait.p90_s, margin: 30}

# A mean harm above max_harm gives HOLD, whatever the primary metric gains. Unserved riders are
# always guarded: by 0.005, unless you say otherwise.
guardrails:
  - {name: unserved.fraction, max_harm: 0.02}

# Limits on the candidate's own level, such as "wait.p90_s<=600 on 95% of days".
targets: []

interval: {method: paired_t, confidence: 0.95}
seeds: {first: 1, count: 30}
