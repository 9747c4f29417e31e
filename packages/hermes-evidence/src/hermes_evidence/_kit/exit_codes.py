"""The exit codes of every lab command."""

from __future__ import annotations

import enum

__all__ = ["ExitCode"]


class ExitCode(enum.IntEnum):
    PASS = 0
    CONDITIONAL = 10
    HOLD = 20
    INVALID_EVIDENCE = 30
    ERROR = 40
