"""The reference assist on a sample of the public ALKS set, with a second opinion on each contact.

It takes about 20 CPU minutes, and goes on where it stopped if it is run again.
"""

import os
from collections import Counter
from pathlib import Path

import hermes_sim
from hermes_adas import assess
from hermes_adas.protocols.tables import contact_rows
from hermes_evidence._kit.tables import text_table

CHECKOUT = Path(__file__).resolve().parents[3]
ALKS = CHECKOUT / os.environ.get("HERMES_PUBLIC_DATA", "../shared/data") / "driving" / "alks"
SAMPLE = 2000
DRIVERS = "careful-driver", "fuzzy-safety", "rss"


def main() -> None:
    if not ALKS.is_dir():
        print("Skipped: set HERMES_PUBLIC_DATA to a folder that holds driving/alks")
        return
    result = assess("un-r157", scenarios=ALKS, sample=SAMPLE, keep="none", resume=True)
    print(result.to_text())
    print(text_table(contact_rows(result.scorecard)))
    crashed = [row for row in result.suite.cases if row.metrics.get("collision.count")]
    opinions: Counter[tuple[str, bool, bool]] = Counter()
    for row in crashed:
        scenario = hermes_sim.load_scenario(
            next(ALKS.rglob(Path(row.scenario).name)), row.parameters
        )
        preventable = bool(row.metrics["protocol.preventable_contacts"])
        for driver in DRIVERS:
            run = hermes_sim.run(
                scenario,
                policy=driver,
                max_time_s=400,
                artifact_root=f"{result.suite.bundle}-drivers",
            )
            opinions[driver, preventable, run.trace.contact is None] += 1
    rows = [
        {"driver": driver, "oracle says preventable": said, "driver avoids it": did, "cases": count}
        for (driver, said, did), count in sorted(opinions.items())
    ]
    print(text_table(rows))


if __name__ == "__main__":
    main()
