"""Codex: the rollouts under `~/.codex/sessions`."""

from .reader import Codex

READER = Codex
