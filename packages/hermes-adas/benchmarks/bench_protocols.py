"""Each shipped protocol's result and cost, for the reference and for one that never brakes."""

import os
import tempfile
from pathlib import Path

import hermes_adas
from hermes_adas.protocols.tables import score_line
from hermes_adas.shipped import CONFIG

CHECKOUT = Path(__file__).resolve().parents[3]
SENSORS = CHECKOUT / "config" / "sim" / "vehicle-radar-camera.yaml"
NCAP = CHECKOUT / os.environ.get("HERMES_PUBLIC_DATA", "../shared/data") / "driving" / "ncap"


def cpu_s() -> float:
    """This process's, and that of the workers which have ended."""
    return sum(os.times()[:4])


def measure(
    protocol: str, controller: str, scenarios: Path | None = None, vehicle: Path | None = None
) -> None:
    with tempfile.TemporaryDirectory() as root:
        start = cpu_s()
        result = hermes_adas.assess(
            protocol,
            policy_config=CONFIG / f"{controller}.yaml",
            scenarios=scenarios,
            vehicle=vehicle,
            keep="none",
            jobs=1,
            artifact_root=root,
        )
        cost, cases = cpu_s() - start, result.suite.metrics["cases.total"]
    name = f"{protocol}{' (public files)' if scenarios else ''}, {controller}"
    name += f", {vehicle.stem}" if vehicle else ""
    print(f"{name}: {result.verdict}, {score_line(result.scorecard)}")
    print(f"  {cases} cases in {cost:.1f} CPU s", flush=True)
    for test in result.scorecard.tests:
        lost = sum(not cell.passed for cell in test.cells)
        missed = sum(len(layer.missed) for layer in test.layers)
        if test.test.points and (lost or missed):
            print(f"  {test.test.id}: {test.points:.3f}; lost {lost} cells, {missed} layer runs")


if __name__ == "__main__":
    for regulation in ("un-r152", "fmvss-127"):
        measure(regulation, "reference")
        measure(regulation, "defect_no_aeb")
    measure("euro-ncap-2026", "reference")
    measure("euro-ncap-2026", "reference", vehicle=SENSORS)
    if NCAP.is_dir():
        measure("euro-ncap-2026", "reference", NCAP)
