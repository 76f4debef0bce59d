"""The soundness campaign: seeded random claims, each verdict judged by an independent oracle.

It tests the lemmacheck that this Python imports. The exit status is 1 if a verdict is wrong or a check crashes.
"""

import argparse
import functools
import json
import os
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests/soundness"))

from trial import FAULT, MISSED, SHARES, WRONG, trials


def rows_of(seed, effort, families):
    with tempfile.TemporaryDirectory() as folder:
        return trials(seed, effort, Path(folder), families)


def print_table(title, rows, down, across):
    counts = Counter((getattr(row, down), getattr(row, across)) for row in rows)
    columns = sorted({column for _, column in counts})
    print(f"\n| {title} | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for name in sorted({name for name, _ in counts}):
        print(f"| {name} | {' | '.join(str(counts[name, column]) for column in columns)} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--claims", type=int, default=20_000, help="near misses come on top of these")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--effort", type=float, default=0.02)
    parser.add_argument("--families", nargs="+", choices=SHARES, default=list(SHARES))
    parser.add_argument("--log", type=argparse.FileType("w"), default=os.devnull, help="every claim, as lines of JSON")
    options, rows = parser.parse_args(), []
    seeds = [f"{options.seed}/{i}" for i in range(options.claims)]
    work = functools.partial(rows_of, effort=options.effort, families=options.families)
    with ProcessPoolExecutor(options.jobs) as pool:
        results = pool.map(work, seeds, chunksize=10)
        for seed, found in zip(seeds, results, strict=True):
            rows += found
            for row in found:
                line = json.dumps({"seed": seed, **row._asdict()}, ensure_ascii=False)
                print(line, file=options.log, flush=True)
                if row.outcome in (WRONG, FAULT, MISSED):
                    print(line, flush=True)
    print_table("Verdict", rows, "outcome", "family")
    if alarms := [row for row in rows if row.outcome in (WRONG, FAULT, MISSED)]:
        print_table("Kind", alarms, "kind", "outcome")
    print(f"\n{len(rows):,} claims in {sum(os.times()[:4]):.0f} s of CPU")
    return any(row.outcome in (WRONG, FAULT) for row in rows)


if __name__ == "__main__":
    sys.exit(main())
