kind: hermes.fleet-preset
schema_version: 1
name: busy
category: demand
title: Busy day
description: More requests everywhere. The factor is illustrative.
multiply:
  demand.scale: 1.4
