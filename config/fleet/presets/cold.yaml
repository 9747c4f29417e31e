kind: hermes.fleet-preset
schema_version: 1
name: cold
category: weather
title: Cold snap
description: >-
  Heating uses energy, and cold packs charge more slowly. The factors are illustrative.
multiply:
  vehicles.*.battery.kwh_per_km: 1.25
  vehicles.*.battery.standing_kw: 3
  vehicles.*.battery.max_power_kw: 0.7
