from hermes_evidence._kit.cli import library_main

raise SystemExit(library_main("hermes_fleet", "hermes_evidence"))
