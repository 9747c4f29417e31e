kind: hermes.fleet-preset
schema_version: 1
name: evening-event
category: demand
title: Evening event
description: >-
  Requests nearly double from 17:00 to 20:00 on the first day. The factor is illustrative.
set:
  disruptions.evening-event: {type: demand_surge, start_s: 17 h, end_s: 20 h, factor: 1.8}
