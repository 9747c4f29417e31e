"""`hermes fleet`. Each command parses, calls one library function and renders."""

from hermes_evidence.cli import Command
from hermes_fleet.cli import experiments, exploring

exploring.app.command("demo")(experiments.demo)
exploring.app.add_typer(experiments.app, name="experiment")

main = Command("fleet", exploring.app)
