"""Look for a wrong PASS in seeded sequences of edits and Git operations: 2,000, or `argv[1]`."""

import sys
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from gate_sequences import STEPS, run_sequences

if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 2000
    tally: Counter[str] = Counter()
    for first in range(0, count, 100):
        tally += run_sequences(range(first, min(first + 100, count)))
        print(f"{min(first + 100, count)} of {count}", file=sys.stderr)
    print(f"{count} sequences of {STEPS} steps, and no wrong verdict among:")
    for kind, seen in sorted(tally.items()):
        print(f"  {kind:<22}{seen:7}")
