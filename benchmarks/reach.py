"""Fails if a proof or a refutation that reach.tsv records is lost. With --record, it writes down today's verdicts."""

import argparse
import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
RECORD = ROOT / "benchmarks" / "reach.tsv"
SETTLED = ("proved", "refuted")


def recorded():
    rows = (line.split("\t") for line in RECORD.read_text("utf-8").splitlines())
    return {(file, name): verdict for file, name, verdict in rows}


def settled_again(pinned):
    """Checks only these claims, since the others would use up their whole effort."""
    from lemmacheck.claims.load import load
    from lemmacheck.engine.running import run_claims
    from lemmacheck.engine.settings import Settings
    from lemmacheck.limits import deep_recursion

    with deep_recursion():
        entries = load([ROOT / file for file in sorted({file for file, _ in pinned})])
        claims = [entry for entry in entries if hasattr(entry, "id") and key_of(entry.file, entry.id) in pinned]
        for position, result in run_claims(claims, Settings(jobs=2)):
            outcome = result.verdict.kind if result.verdict else str(result.error or result.fault)
            yield key_of(claims[position].file, claims[position].id), outcome


def key_of(file, name):
    return Path(file).resolve().relative_to(ROOT).as_posix(), name


def compare(part, every):
    pinned = [(key, verdict) for key, verdict in recorded().items() if verdict in SETTLED and part in "/".join(key)]
    pinned = dict(pinned[::every])
    found = dict(settled_again(pinned))
    lost = [key for key, verdict in pinned.items() if found.get(key) != verdict]
    for key in lost:
        print(f"{key[0]} [{key[1]}] was {pinned[key]}, and is now {found.get(key, 'not read')}")
    counts = Counter(pinned.values())
    print(f"{len(lost)} lost, of {counts['proved']} proofs and {counts['refuted']} refutations.")
    return not pinned or bool(lost)


def record():
    command = [sys.executable, "-m", "lemmacheck", "check", "benchmarks/corpus", "properties", "--json"]
    claims = json.loads(subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=False).stdout)["claims"]
    RECORD.write_text("".join(f"{claim['file']}\t{claim['id']}\t{claim['verdict']}\n" for claim in claims), "utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--record", action="store_true")
    parser.add_argument("-k", default="", metavar="TEXT", help="only claims whose file or id contains TEXT")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="only one claim in N")
    options = parser.parse_args()
    sys.exit(record() if options.record else compare(options.k, options.every))
