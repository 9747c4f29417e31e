"""Clone the public scenario sets at their pinned commits, laid out as the tests expect."""

from __future__ import annotations

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

# Each repository's commit, and where its parts go below `driving`.
SETS = {
    "vectorgrp/OSC-NCAP-scenarios": (
        "ee7aa11",
        {"OpenSCENARIO": "ncap/OpenSCENARIO", "OpenDRIVE": "ncap/OpenDRIVE"},
    ),
    "openMSL/sl-3-1-osc-alks-scenarios": (
        "b49dc1d",
        {"logical_scenarios": "alks/logical_scenarios"},
    ),
    "esmini/esmini": (
        "77028d8",
        {"resources/xosc": "esmini/xosc", "resources/xodr": "esmini/xodr"},
    ),
    "carla-simulator/scenario_runner": ("94ff3b8", {"srunner/examples": "carla"}),
    "carla-simulator/opendrive-test-files": (
        "5929b67",
        {f"OpenDrive/{name}": f"carla/{name}" for name in ("Town01.xodr", "Town04.xodr")},
    ),
}


def clone(repository: str, commit: str, parts: dict[str, str], driving: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        address = f"https://github.com/{repository}"
        # Line endings stay as committed, since protocols know these files by their digests.
        options = ["--quiet", "--filter=blob:none", "--no-checkout", "-c", "core.autocrlf=false"]
        subprocess.run(["git", "clone", *options, address, folder], check=True)
        subprocess.run(["git", "-C", folder, "checkout", commit, "--", *parts], check=True)
        for part, place in parts.items():
            (driving / place).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(Path(folder, part), driving / place)


def main(data: Path) -> None:
    """The sets appear together or not at all, so that no test meets half of one."""
    data.mkdir(parents=True, exist_ok=True)
    stamp = data / "driving" / "commits.txt"
    wanted = "".join(f"{repository} {commit}\n" for repository, (commit, _) in SETS.items())
    if stamp.is_file() and stamp.read_text() == wanted:
        return
    with tempfile.TemporaryDirectory(dir=data) as scratch:
        driving = Path(scratch, "driving")
        for repository, (commit, parts) in SETS.items():
            print(f"Cloning {repository} at {commit}", flush=True)
            clone(repository, commit, parts, driving)
        (driving / stamp.name).write_text(wanted)
        if stamp.is_file():
            shutil.rmtree(stamp.parent)
        driving.rename(stamp.parent)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
