"""The project's own commands, so that help and install hints need no import."""

# name: (folder in the checkout, summary)
COMMANDS = {
    "adas": ("packages/hermes-adas", "Assess a driver-assistance controller against a protocol."),
    "agent": ("packages/hermes-adas", "Triage failures, and serve tools to agents over MCP."),
    "regression": ("packages/hermes-adas", "Turn a failure into an approved regression case."),
    "fixtures": ("packages/hermes-adas", "Rebuild the example bundles."),
    "report": ("apps/workbench", "Write a bundle as one offline HTML page."),
    "workbench": ("apps/workbench", "Review and compare bundles in a browser."),
    "run": ("packages/hermes-sim", "Run a driving scenario to a sealed verdict."),
    "suite": ("packages/hermes-sim", "Run many driving cases in parallel."),
    "scenario": ("packages/hermes-sim", "Validate or show a scenario."),
    "sim-smoke": ("packages/hermes-sim", "Check that a simulator starts, steps and closes."),
    "fleet": ("packages/hermes-fleet", "Simulate a fleet and run preregistered experiments."),
    "fleet.studio": ("apps/workbench", "Watch a fleet's day and test a change, in a browser."),
    "verify-artifact": ("packages/hermes-evidence", "Check a bundle and judge it again."),
    "reproduce": ("packages/hermes-evidence", "Run a bundle's inputs again and compare."),
    "compare": ("packages/hermes-evidence", "List what improved and regressed between bundles."),
    "review-artifact": ("packages/hermes-evidence", "Review a bundle inside the artifact root."),
    "review-compare": ("packages/hermes-evidence", "Compare two bundles inside the artifact root."),
    "sign": ("packages/hermes-evidence", "Sign a bundle."),
    "export": ("packages/hermes-evidence", "Write a bundle as CSV, MCAP or JUnit."),
    "init": ("packages/hermes-evidence", "Copy starter scenarios, configuration and policies."),
    "gate": ("packages/hermes-gate", "Run a repository's checks and keep receipts."),
    "flow": ("packages/hermes-flow", "Draw what agents did from their recorded sessions."),
    "nerve": ("packages/hermes-nerve", "Close a Kanban card only when it is proved done."),
    "operator": ("apps/operator", "Run governed Hermes Agent tasks, and qualify the operator."),
}
