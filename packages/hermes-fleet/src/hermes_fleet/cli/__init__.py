"""`hermes fleet`. Each command parses, calls one library function and renders."""

from hermes_evidence._kit.cli import Command
from hermes_fleet.cli import casebook, cities, experiments, exploring

exploring.app.command("demo")(experiments.demo)
exploring.app.add_typer(experiments.app, name="experiment")
exploring.app.add_typer(casebook.app, name="casebook")
exploring.app.add_typer(casebook.presets_app, name="presets")
exploring.app.add_typer(cities.network_app, name="network")
exploring.app.add_typer(cities.demand_app, name="demand")
exploring.app.command("calibrate")(cities.calibrate)
exploring.app.command("init")(cities.init)

exploring.app.info.epilog = (
    "With hermes-workbench installed, `hermes fleet studio` opens a browser."
)

main = Command("fleet", exploring.app)
