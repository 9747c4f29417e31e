kind: hermes.fleet-preset
schema_version: 1
name: quiet
category: demand
title: Quiet day
description: Fewer requests everywhere. The factor is illustrative.
multiply:
  demand.scale: 0.6
