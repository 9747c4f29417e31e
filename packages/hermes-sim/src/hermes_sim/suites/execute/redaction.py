"""An error as a row stores it. A bundle is made to be shared, and this machine is not in it."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Iterable
from pathlib import Path

_MAX_LENGTH = 1000
_MIN_PRIVATE_LENGTH = 4
_ROOT = r"(?:[A-Za-z]:[\\/]|~?/|\\\\)"
# In quotes, the name of a folder may hold spaces.
_QUOTED_FOLDERS = re.compile(rf"""(?<=['"]){_ROOT}[^'"\n]*[\\/]""")
_FOLDERS = re.compile(rf"""(?<![\w.)\]]){_ROOT}[^\s'"]*[\\/]""")


def redacted(message: str, private_words: Iterable[str]) -> str:
    """Paths keep only their last name, and a command's arguments are left out."""
    for word in sorted(private_words, key=len, reverse=True):
        if len(word) >= _MIN_PRIVATE_LENGTH:
            message = message.replace(word, "[argument]")
    message = _QUOTED_FOLDERS.sub("", message[: 4 * _MAX_LENGTH])
    for folder in (Path.cwd(), Path.home(), Path(tempfile.gettempdir())):
        if folder != folder.parent:
            message = re.sub(rf"{re.escape(str(folder))}(?![\w-])", "/folder", message)
    return _FOLDERS.sub("", message)[:_MAX_LENGTH].encode(errors="replace").decode()
