"""Claude Code and Codex: one task for each session, supervised through their command hooks."""
