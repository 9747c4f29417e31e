"""Claude Code's way into the source beside this folder. It needs no installed package."""

import sys
from pathlib import Path

from newer_python import use_newer_python

use_newer_python()
sys.path[0] = str(Path(__file__).resolve().parents[1] / "src")
try:
    from hermes_gate.agents.lifecycle import serve
except Exception:  # Most likely an older Python, which must not block the session either.
    print('{"continue": true, "systemMessage": "Hermes Gate is off: it needs python3 3.11+."}')
else:
    serve(" ".join(sys.argv[1:]), on_failure={"continue": True})
