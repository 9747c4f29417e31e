kind: hermes.fleet-preset
schema_version: 1
name: rain
category: weather
title: Rain
description: >-
  Slower roads and kerbs, more riders and longer cleans, all day. The factors are illustrative.
multiply:
  travel.factor: 1.2
  demand.scale: 1.15
  riders.boarding_s: 1.5
  vehicles.*.battery.kwh_per_km: 1.08
  cleaning.duration_s: 1.3
