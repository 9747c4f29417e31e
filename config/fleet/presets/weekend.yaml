kind: hermes.fleet-preset
schema_version: 1
name: weekend
category: demand
title: Weekend
description: For demand given as rates. A late start and a busy night; the shape is illustrative.
set:
  demand.hourly: [1.2, 1, 0.6, 0.2, 0.1, 0.2, 0.3, 0.4, 0.6, 0.8, 1, 1.1,
                  1.2, 1.2, 1.1, 1.1, 1.2, 1.3, 1.4, 1.4, 1.4, 1.5, 1.6, 1.5]
