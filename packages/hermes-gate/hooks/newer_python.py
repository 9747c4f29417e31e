"""The plugin is started by `python3`, which in a project's environment may be too old."""

import os
import sys


def use_newer_python() -> None:
    """Start this script again under Python 3.11+, if this one is older and there is one."""
    if sys.hexversion < 0x030B0000:
        for newer in ("python3.13", "python3.12", "python3.11"):
            if os.system(f"{newer} -c pass </dev/null 2>/dev/null") == 0:
                os.execvp(newer, [newer, *sys.argv])
