"""Look for a wrong PASS in seeded sequences of edits and Git operations."""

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
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.count)
    tally: Counter[str] = Counter()
    batches = [seeds[start : start + 50] for start in range(0, len(seeds), 50)]
    with ProcessPoolExecutor() as pool:
        for batch, found in zip(batches, pool.map(run_sequences, batches), strict=True):
            tally += found
            print(f"{batch.stop - seeds.start} of {len(seeds)}", file=sys.stderr)
    print(f"{len(seeds)} sequences of {STEPS} steps, and no wrong verdict among:")
    for kind, seen in sorted(tally.items()):
        print(f"  {kind:<22}{seen:7}")
