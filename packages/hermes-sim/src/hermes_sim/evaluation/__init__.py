"""Play a scenario with a controller and judge it. Nothing here stores anything."""
