"""Whether a contract holds in a workspace: the checks, their verdicts and the report."""
