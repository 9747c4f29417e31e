"""Hermes Agent: its boards, hooks and tools, and Nerve's installer for it."""
