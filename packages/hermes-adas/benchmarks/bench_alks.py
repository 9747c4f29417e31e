"""The reference assist on the public ALKS set, with a second opinion on each contact.

It runs a sample, or with `--all` every case. It goes on where it stopped if it is run again.
"""

import os
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import hermes_sim
from hermes_adas import assess
from hermes_evidence._kit.tables import text_table
from hermes_sim.suites.rows import CaseRow

CHECKOUT = Path(__file__).resolve().parents[3]
ALKS = CHECKOUT / os.environ.get("HERMES_PUBLIC_DATA", "../shared/data") / "driving" / "alks"
SAMPLE = 2000
DRIVERS = "careful-driver", "fuzzy-safety", "rss"


def second_opinions(rows: Iterable[CaseRow]) -> str:
    opinions: Counter[tuple[str, bool, bool]] = Counter()
    for row in (row for row in rows if row.metrics.get("collision.count")):
        scenario = hermes_sim.load_scenario(
            next(ALKS.rglob(Path(row.scenario).name)), row.parameters
        )
        preventable = bool(row.metrics["protocol.preventable_contacts"])
        for driver in DRIVERS:
            run = hermes_sim.evaluate(scenario, policy=driver, max_time_s=400)
            opinions[driver, preventable, run.trace.contact is None] += 1
    table = [
        {"driver": driver, "oracle says preventable": said, "driver avoids it": did, "cases": count}
        for (driver, said, did), count in sorted(opinions.items())
    ]
    return text_table(table)


def main() -> None:
    if not ALKS.is_dir():
        print("Skipped: set HERMES_PUBLIC_DATA to a folder that holds driving/alks")
        return
    sample = None if "--all" in sys.argv else SAMPLE
    result = assess("un-r157", scenarios=ALKS, sample=sample, keep="none", resume=True)
    print(result.to_text())
    print(f"{sum(os.times()[:4]) / 60:.1f} CPU minutes (goal for all cases: at most 90)")
    print(second_opinions(result.suite.cases))


if __name__ == "__main__":
    main()
