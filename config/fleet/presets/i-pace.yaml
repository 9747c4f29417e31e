kind: hermes.fleet-preset
schema_version: 1
name: i-pace
category: vehicle
title: Electric SUV, like a Jaguar I-PACE
description: >-
  For a fleet that has batteries. The usable pack and peak charging power are near the maker's
  published figures; energy use, with sensors and computers, and the taper are illustrative.
set:
  vehicles.*.seats: 4
  vehicles.*.battery.capacity_kwh: 84
  vehicles.*.battery.kwh_per_km: 0.26
  vehicles.*.battery.max_power_kw: 100
  vehicles.*.battery.taper:
    [{above_fraction: 0.5, power_kw: 80}, {above_fraction: 0.8, power_kw: 35}]
