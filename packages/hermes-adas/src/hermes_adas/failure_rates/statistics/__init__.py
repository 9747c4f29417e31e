"""Rare-event sampling and its intervals. Nothing here knows of cars or files."""

from typing import Literal

Outcome = Literal["pass", "fail", "unknown"]
Stage = Literal["plain", "survey", "learning", "final"]
