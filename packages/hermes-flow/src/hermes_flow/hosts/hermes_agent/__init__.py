"""Hermes Agent: its databases and exports, and Flow's recorder and installer for it."""

from .reader import HermesAgent

READER = HermesAgent
