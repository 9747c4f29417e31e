"""Look for a wrong PASS or a wrong block in seeded sequences of edits and Git operations."""

import argparse
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from gate_sequences import STEPS, run_sequences

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=2000)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.count)
    tally: Counter[str] = Counter()
    batches = [seeds[start : start + 50] for start in range(0, len(seeds), 50)]
    with ProcessPoolExecutor(options.jobs) as pool:
        for batch, found in zip(batches, pool.map(run_sequences, batches), strict=True):
            tally += found
            print(f"{batch.stop - seeds.start} of {len(seeds)}", file=sys.stderr)
    print(f"{len(seeds)} sequences of {STEPS} steps, and no wrong PASS and no wrong block among:")
    for kind, seen in sorted(tally.items()):
        print(f"  {kind:<28}{seen:7}")
