kind: hermes.fleet-preset
schema_version: 1
name: ojai
category: vehicle
title: Purpose-built electric van, like an Ojai
description: >-
  For a fleet that has batteries. A larger pack that charges faster. Every value is illustrative,
  and none comes from its maker or an operator.
set:
  vehicles.*.seats: 4
  vehicles.*.battery.capacity_kwh: 90
  vehicles.*.battery.kwh_per_km: 0.24
  vehicles.*.battery.max_power_kw: 200
  vehicles.*.battery.taper:
    [{above_fraction: 0.6, power_kw: 130}, {above_fraction: 0.8, power_kw: 60}]
