kind: hermes.fleet-preset
schema_version: 1
name: fog
category: weather
title: Fog
description: Slower roads, all day. The factor is illustrative.
multiply:
  travel.factor: 1.15
