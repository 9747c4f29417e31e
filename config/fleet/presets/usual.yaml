kind: hermes.fleet-preset
schema_version: 1
name: usual
category: demand
title: Usual day
description: The scenario as it is written.
