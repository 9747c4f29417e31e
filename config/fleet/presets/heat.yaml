kind: hermes.fleet-preset
schema_version: 1
name: heat
category: weather
title: Heat wave
description: Cooling uses energy, and a few more people ride. The factors are illustrative.
multiply:
  vehicles.*.battery.kwh_per_km: 1.15
  demand.scale: 1.05
  vehicles.*.battery.standing_kw: 2.5
