from hermes_gate.cli import main

raise SystemExit(main())
