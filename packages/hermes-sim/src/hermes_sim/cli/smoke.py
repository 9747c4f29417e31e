"""`hermes sim-smoke`."""

from hermes_evidence._kit.cli import Format, command, emit
from hermes_evidence._kit.cli import options as shared
from hermes_sim.cli import options
from hermes_sim.simulators.smoke import smoke_test


@command("sim-smoke")
def main(
    simulator: options.Simulator = "metadrive",
    simulator_config: options.SimulatorConfig = None,
    headless: options.Headless = False,
    output: shared.OutputFormat = Format.TEXT,
) -> int:
    """Check that a simulator starts, drives, closes and repeats. Exits 0 or 40; stores nothing."""
    emit(smoke_test(simulator, simulator_config), output)
    return 0
