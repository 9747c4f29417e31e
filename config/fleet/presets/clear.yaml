kind: hermes.fleet-preset
schema_version: 1
name: clear
category: weather
title: Clear
description: The scenario as it is written.
