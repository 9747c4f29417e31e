"""`hermes fleet`. Each command parses, calls one library function and renders."""

from hermes_evidence.cli import Command
from hermes_fleet.cli import casebook, experiments, exploring

exploring.app.command("demo")(experiments.demo)
exploring.app.add_typer(experiments.app, name="experiment")
exploring.app.add_typer(casebook.app, name="casebook")
exploring.app.add_typer(casebook.presets_app, name="presets")

main = Command("fleet", exploring.app)
