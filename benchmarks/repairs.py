"""Plants one-symbol slips in the text of proved lemmas, and counts how often `explain` offers the original back."""

import argparse
import random
import re
import resource
import tomllib
from pathlib import Path

from reach import ROOT, recorded

import lemmacheck
from lemmacheck.engine.running import run_claims
from lemmacheck.engine.settings import Settings

# The ranking of repairs was tuned on papers.toml and outside.toml, and on none of these.
FILES = [f"benchmarks/corpus/fresh-{name}.toml" for name in ("analysis", "algebraic", "all-sizes")]
TOKEN = re.compile(r"\d+\.?\d*|[A-Za-z_]\w*|[<>=]=|[<>]|(?<= )[-+](?= )")
OTHERS = {"<=": [">=", "=="], ">=": ["<=", "=="], "<": [">"], ">": ["<"], "+": ["-"], "-": ["+"]}
OTHERS |= {"min": ["max"], "max": ["min"]}


def lemmas():
    proved = {key for key, verdict in recorded().items() if verdict == "proved"}
    for file in FILES:
        for name, table in tomllib.loads(Path(ROOT, file).read_text("utf-8")).items():
            if (file, name) in proved and "$" not in table.get("claim", "$") and "~" not in table["claim"]:
                keys = {"types": table.get("for", {}), "assume": table.get("assume", ()), "let": table.get("let", ())}
                yield name, table["claim"], keys


def with_slip(text, variables, rng):
    """One token is replaced, with no knowledge of the edits that `explain` tries."""
    slips = []
    for token in TOKEN.finditer(text):
        word = token[0]
        others = [str(k) for k in (int(word) - 1, int(word) + 1, 2 * int(word)) if k > 0] if word.isdigit() else []
        others += [name for name in variables if name != word] if word in variables else OTHERS.get(word, [])
        slips += [text[: token.start()] + rng.choice(others) + text[token.end() :]] if others else []
    return rng.choice(slips) if slips else text


def planted(seed):
    rng, pool = random.Random(seed), list(lemmas())
    for name, text, keys in rng.sample(pool, len(pool)):
        try:
            original = lemmacheck.lemma(text, **keys)
            slipped = lemmacheck.lemma(with_slip(text, list(original.written.variables), rng), id=name, **keys)
            if lemmacheck.check(slipped, effort=0.1).kind == "refuted":
                yield original, slipped
        except lemmacheck.ClaimError:
            continue


def processor_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def main(seed, count):
    places, times = [], []
    for _, (original, slipped) in zip(range(count), planted(seed), strict=False):
        before = processor_seconds()
        ((_, result),) = run_claims([slipped], Settings(), mode="explain")
        times.append(processor_seconds() - before)
        insights = result.verdict.insights if result.verdict else ()
        # The variables are listed in the order of their use, which a slip may change.
        repairs = [insight.data["statement"] for insight in insights if "statement" in insight.data]
        wanted = sorted(re.split(r"for all |[,:] ", original.reading))
        matches = [sorted(re.split(r"for all |[,:] ", repair)) == wanted for repair in repairs]
        places.append(matches.index(True) + 1 if any(matches) else 0)
        print(places[-1] or "-", f"{times[-1]:.1f} s", slipped.id, slipped.claim, sep="\t", flush=True)
        if not 0 < places[-1] <= 3:
            offers = [insight.text for insight in insights if insight.topic == "repair"]
            print(f"meant {original.claim}", *offers, result.fault, sep="\n\t\t")
    count = len(places)
    print(f"First for {places.count(1)}, and among the first three for {sum(0 < p <= 3 for p in places)}, of {count}.")
    print(f"Processor time: median {sorted(times)[count // 2]:.1f} s, longest {max(times):.1f} s.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=40)
    main(**vars(parser.parse_args()))
