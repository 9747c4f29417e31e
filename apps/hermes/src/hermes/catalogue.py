"""The project's own commands, so that help and install hints need no import."""

# name: (folder in the checkout, summary)
COMMANDS = {
    "run": ("packages/hermes-sim", "Run a driving scenario to a sealed verdict."),
    "suite": ("packages/hermes-sim", "Run many driving cases in parallel."),
    "scenario": ("packages/hermes-sim", "Validate or show a scenario."),
    "sim-smoke": ("packages/hermes-sim", "Check that a simulator starts, steps and closes."),
    "verify-artifact": ("packages/hermes-evidence", "Check a bundle and judge it again."),
    "reproduce": ("packages/hermes-evidence", "Run a bundle's inputs again and compare."),
    "compare": ("packages/hermes-evidence", "List what improved and regressed between bundles."),
    "review-artifact": ("packages/hermes-evidence", "Review a bundle inside the artifact root."),
    "review-compare": ("packages/hermes-evidence", "Compare two bundles inside the artifact root."),
    "sign": ("packages/hermes-evidence", "Sign a bundle."),
    "export": ("packages/hermes-evidence", "Write a bundle as CSV, MCAP or JUnit."),
    "init": ("packages/hermes-evidence", "Copy starter scenarios, configuration and policies."),
}
