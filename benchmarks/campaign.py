"""The soundness campaign: seeded random claims, and near misses of each one that gets proved.

With --files, the claims of those files and their near misses take the place of random ones.
"""

import argparse
import contextlib
import functools
import json
import random
import sys
import time
import tomllib
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests/soundness"))

from random_claims import Case, Maker
from trial import WrongVerdict, trials

from lemmacheck.engine.running import preload
from lemmacheck.engine.workers import run_isolated

BATCH, SECONDS_FOR_A_BATCH = 20, 900
KEYS = ("claim", "assume", "for", "let")


def run_batch(seed, table, options, report):
    maker, rows = Maker(random.Random(seed)), []
    cases = [Case("file", table)] if table else [maker.case() for _ in range(BATCH)]
    for case in cases:
        results = trials(maker, case, options.attack, lambda c: report((rows, c.table)), proof_steps=options.proof)
        for current, is_near_miss, outcome in results:
            if isinstance(outcome, WrongVerdict):
                print(f"WRONG: {outcome}\n  {json.dumps(current.table)}", flush=True)
            rows.append((is_near_miss, "WRONG" if isinstance(outcome, WrongVerdict) else outcome))
    return rows, None


def tables_in(files):
    for table in (table for file in files for table in tomllib.loads(file.read_text()).values()):
        if table.get("expect") != "fails" and "claim" in table:
            lists = {
                key: [value] for key, value in table.items() if key in ("assume", "let") and isinstance(value, str)
            }
            yield {"assume": []} | {key: value for key, value in (table | lists).items() if key in KEYS}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--claims", type=int, default=20_000)
    parser.add_argument("--files", nargs="+", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--proof", type=int, default=90, help="steps for the provers")
    parser.add_argument("--attack", type=int, default=100, help="steps of search against each proof")
    options = parser.parse_args()
    preload()
    batches = list(tables_in(options.files)) if options.files else [None] * (options.claims // BATCH)
    tasks = [functools.partial(run_batch, f"{options.seed}/{i}", table, options) for i, table in enumerate(batches)]
    counts, start = Counter(), time.monotonic()
    with contextlib.suppress(KeyboardInterrupt):
        tally(tasks, options.jobs, counts)
    print_table(counts)
    print(f"\n{time.monotonic() - start:.0f} s")
    return any(name in ("WRONG", "FAULT") for _, name in counts)


def tally(tasks, jobs, counts):
    for done, outcome in enumerate(run_isolated(((task, SECONDS_FOR_A_BATCH) for task in tasks), jobs)):
        rows, unfinished = outcome.value or ([], None)
        counts.update(rows)
        if unfinished:
            counts[False, "FAULT" if outcome.fault else "stopped"] += 1
            print(f"{outcome.fault or outcome.stopped or outcome.error}\n  {json.dumps(unfinished)}", flush=True)
        print(f"{done + 1}/{len(tasks)} batches", end="\r", file=sys.stderr)


def print_table(counts):
    print("\n| Verdict | Claims | Near misses |\n|---|---|---|")
    for name in sorted({name for _, name in counts}):
        print(f"| {name} | {counts[False, name]} | {counts[True, name]} |")
    totals = [sum(count for (kind, _), count in counts.items() if kind == wanted) for wanted in (False, True)]
    print(f"| all | {totals[0]} | {totals[1]} |")


if __name__ == "__main__":
    sys.exit(main())
