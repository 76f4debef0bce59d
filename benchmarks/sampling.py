"""Samples a second on a five-variable claim: the real search, against plain Hypothesis.

Run: python benchmarks/sampling.py
"""

import math

import hypothesis
from hypothesis.strategies import floats
from timing import side_by_side

from lemmacheck import lemma
from lemmacheck.engine.settings import DEFAULT_STEPS
from lemmacheck.search import search
from lemmacheck.search.findings import Findings
from lemmacheck.search.generated_draws import isolated

EXAMPLES, TARGET = 1000, 1000
CLAIM = lemma(
    "sqrt(a*b) + log(1 + c*d*x) <= (a + b)/2 + c*d*x + 1",
    assume=[f"0 < {name} <= 100" for name in "abcdx"],
)


def by_lemmacheck():
    """The admissible points that search evaluates at the default effort, with every method taking its turns."""
    findings, spent = Findings(), 0
    turns = search(CLAIM, findings, seed=0)
    while spent < DEFAULT_STEPS / 2:
        spent += next(turns)
    assert not findings.refutation
    return findings.admissible


def by_hypothesis():
    seen = []

    @hypothesis.seed(0)
    @hypothesis.settings(max_examples=EXAMPLES, database=None, deadline=None)
    @hypothesis.given(*[floats(0, 100, exclude_min=True)] * 5)
    def test(a, b, c, d, x):
        seen.append(math.sqrt(a * b) + math.log(1 + c * d * x) <= (a + b) / 2 + c * d * x + 1)

    with isolated():
        test()
    assert all(seen)
    return len(seen)


def main():
    timings = side_by_side({"lemmacheck": by_lemmacheck, "Hypothesis": by_hypothesis})
    rates = {name: timing.result / timing.cpu for name, timing in timings.items()}
    for name, rate in rates.items():
        print(f"{name:12} {rate:12,.0f} samples a second")
    print(f"ratio: {rates['lemmacheck'] / rates['Hypothesis']:,.0f} (target {TARGET:,})")
    return int(rates["lemmacheck"] < TARGET * rates["Hypothesis"])


if __name__ == "__main__":
    raise SystemExit(main())
