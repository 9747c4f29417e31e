"""Claude Code: the transcripts under `~/.claude/projects`."""

from .reader import ClaudeCode

READER = ClaudeCode
