"""Would the bundled audits notice a mistake? Damages each true claim, and counts the mutants that get caught.

    python benchmarks/mutation.py [PATH...] [-k TEXT]... [--jobs N] [--effort MOST]

Each mutant is checked at its claim's own effort, up to a cap. A survivor is proved true by the tool, or argued in
mutation_survivors.toml, or unexplained. That file may also give a witness, which is certified like any other. The exit
status is 1 if any survivor is unexplained, or if the tool had a fault.
"""

import argparse
import sys
import tempfile
import tomllib
from collections import Counter
from dataclasses import replace
from pathlib import Path

from mutants import MOST_PER_CLAIM, mutants_of

from lemmacheck.claims.claim import Claim
from lemmacheck.claims.load import load
from lemmacheck.claims.verdict import EXPECTATIONS
from lemmacheck.engine.checking import GIVEN, Result
from lemmacheck.engine.running import run_claims
from lemmacheck.engine.settings import Settings

ARGUMENTS = Path(__file__).with_name("mutation_survivors.toml")
CATCHING = ("refuted", "suspect", "undefined")
CAUGHT, PROVED, UNEXPLAINED, INVALID, FAULT = "caught", "proved true", "unexplained", "bad input", "fault"
# The classes that an argument can give, by its key.
ARGUED = {"true": "argued true", "sharp": "has a sharp companion", "loose": "loose", "false": "missed"}
WITNESSED = "caught by a given witness"
OUTCOMES = (CAUGHT, WITNESSED, PROVED, *ARGUED.values(), UNEXPLAINED)


def checked(mutants, settings):
    """Each mutant's results. A second version is checked only if the first was not caught."""
    results = [[] for _ in mutants]
    for turn in range(2):
        todo = [(m.versions[turn], seen) for m, seen in zip(mutants, results, strict=True) if _is_open(m, seen, turn)]
        runnable = [(version, seen) for version, seen in todo if isinstance(version, Claim)]
        for position, result in run_claims([version for version, _ in runnable], settings):
            runnable[position][1].append(result)
    return results


def prepared(mutant, arguments, most_effort):
    """With no lemmas to cite, and with the effort and the witness that its argument may give.

    Both versions of a moved constant get the witness. It is no counterexample to the one that only weakens the claim.
    """
    argument = _argument(mutant, arguments)
    effort = argument.get("effort", min(mutant.original.effort, most_effort))
    changes = {"effort": effort, "uses": (), "witness": argument.get("witness")}
    return replace(mutant, versions=[replace(x, **changes) if isinstance(x, Claim) else x for x in mutant.versions])


def _argument(mutant, arguments):
    return arguments.get(mutant.original.id, {}).get(mutant.change, {})


def _is_open(mutant, results, turn):
    return turn < len(mutant.versions) and not any(_kind(result) in CATCHING for result in results)


def _kind(result: Result):
    return FAULT if result.fault else INVALID if result.error or not result.verdict else result.verdict.kind


def outcome(mutant, results, arguments):
    """The mutant's class, and the reason for it."""
    kinds = [_kind(result) for result in results]
    if FAULT in kinds:
        return FAULT, results[kinds.index(FAULT)].fault.strip().splitlines()[-1]
    if any(kind in CATCHING for kind in kinds):
        return WITNESSED if results[-1].verdict.method == GIVEN else CAUGHT, ""
    if INVALID in kinds or not kinds:
        return INVALID, ""
    if set(kinds) == {"proved"}:
        return PROVED, ""
    for key, reason in _argument(mutant, arguments).items():
        if key in ARGUED:
            return ARGUED[key], reason
    return UNEXPLAINED, " and ".join(kinds)


def print_counts(rows):
    print(f"| suite | damage | mutants | {' | '.join(OUTCOMES)} |\n|---|---|{'--:|' * (len(OUTCOMES) + 1)}")
    groups = {(_suite(mutant), kind): Counter() for mutant, _, _ in rows for kind in MOST_PER_CLAIM}
    for mutant, found, _ in rows:
        groups[_suite(mutant), mutant.kind][found] += 1
    groups["all", "all"] = sum(groups.values(), Counter())
    for (suite, kind), counts in groups.items():
        cells = [counts[name] for name in OUTCOMES]
        print(f"| {suite} | {kind} | {sum(cells)} | {' | '.join(map(str, cells))} |")
    print(f"\nNot counted: {groups['all', 'all'][INVALID]} mutants that are refused as bad input.")


def _suite(mutant):
    return Path(mutant.original.file).parent.name


def print_survivors(rows):
    print("\n| claim | change | class | reason |\n|---|---|---|---|")
    for wanted in (FAULT, *reversed(OUTCOMES[1:])):
        for mutant, found, reason in (row for row in rows if row[1] == wanted):
            cells = (f"`{mutant.original.id}`", mutant.change, found, reason)
            print("| " + " | ".join(cell.replace("|", "\\|").replace("*", "\\*") for cell in cells) + " |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", nargs="*", help="claim files or folders (default: the bundled audits)")
    parser.add_argument("-k", action="append", metavar="TEXT", help="only claims whose id contains one of these")
    parser.add_argument("--jobs", type=int, default=1, help="mutants at a time (default: 1)")
    parser.add_argument("--effort", type=float, default=0.3, help="the most effort on one mutant (default: 0.3)")
    options = parser.parse_args()
    entries = load(options.paths)
    if unreadable := [entry for entry in entries if not isinstance(entry, Claim)]:
        parser.error(str(unreadable[0]))
    chosen = [claim for claim in entries if any(text in claim.id for text in options.k or [""])]
    true = [claim for claim in chosen if claim.expect in ("holds", *EXPECTATIONS["holds"])]
    arguments = tomllib.loads(ARGUMENTS.read_text())
    with tempfile.TemporaryDirectory() as scratch:
        mutants = [prepared(mutant, arguments, options.effort) for mutant in mutants_of(true, Path(scratch))]
        print(
            f"{len(true)} true claims, {len({mutant.original for mutant in mutants})} of them with mutants.\n",
            flush=True,
        )
        results = checked(mutants, Settings(jobs=options.jobs))
    rows = [(mutant, *outcome(mutant, seen, arguments)) for mutant, seen in zip(mutants, results, strict=True)]
    print_counts(rows)
    print_survivors(rows)
    return int(any(found in (UNEXPLAINED, FAULT) for _, found, _ in rows))


if __name__ == "__main__":
    sys.exit(main())
