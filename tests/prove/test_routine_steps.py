"""Each step of routine_steps.txt is proved, among assumptions it has no use for. No near miss is."""

import re
from pathlib import Path

import pytest

from lemmacheck import lemma, limits
from lemmacheck.budget import Budget
from lemmacheck.prove.all_sizes import prove_for_all_sizes
from lemmacheck.prove.all_sizes.sampling import Samples

TYPES = {
    "a b": "real[1..T]",
    "z": "real[1..T + 1]",
    "w": "(0, inf)[1..T]",
    "p": "simplex(1..T)",
    "r": "real[1..m]",
    "M": "real[1..T][1..m]",
    "N": "real[1..m][1..T]",
    "Q": "simplex(1..m)[1..T]",
    "u v y h": "vector(d)",
    "g": "vector(d)[1..T]",
    "x": "vector(d)[1..T + 1]",
    "A B": "matrix(d, d)",
    "R S": "pd(d)",
    "V": "psd(d)[1..T]",
    "X Y U": "random(k)",
    "Z": "random(k)[1..T]",
    "G W": "random(k, vector(d))",
    "F": "map(real, real)",
    "f": "smooth_convex(d, L)",
    "C": "convex_set(d)",
    "K1": "convex(d)",
    "s1": "sign[1..T]",
    "P1": "simplex(d)[0..d - 1]",
    "eta": "(0, inf)",
    "n T": "int",
}
UNUSED = [
    "all(norm(g[t] - u)^2 <= K*log(1 + w[t]) for t in 1..T)",
    "sum(sqrt(a[t] + K)/(K + b[t]) for t in 1..T) <= K^2",
    "exp(eta*K) >= norm(v)*K + c^2",
]
LINES = Path(__file__).with_name("routine_steps.txt").read_text("utf-8").splitlines()
STEPS = [line for line in LINES if line and not line.startswith("#")]


def claim_of(step, is_true, unused=()):
    text = re.sub(r"\{(.*?)\|(.*?)\}", r"\1" if is_true else r"\2", step)
    goal, _, given = text.partition(" when ")
    assume = [*filter(None, given.split("; ")), *unused]
    used = set(re.findall(r"[A-Za-z]\w*", " ".join([goal, *assume])))
    types = {name: kind for names, kind in TYPES.items() for name in names.split() if name in used}
    return lemma(goal, types=types, assume=assume + ["T >= 1"] * any("T" in x for x in [*types, *types.values()]))


def prove(claim, steps):
    """The proof, and the steps that it took."""
    budget, proof = Budget(steps), None
    with limits.deep_recursion(), budget:
        proof = prove_for_all_sizes(claim.statement, budget)
    return proof, budget.spent


@pytest.mark.parametrize("step", STEPS)
def test_step_is_proved_and_its_near_miss_is_not(step, monkeypatch):
    proof, spent = prove(claim_of(step, True, UNUSED), 1200)
    assert proof
    # Sampling drops most false goals early, and would hide an unsound rule.
    monkeypatch.setattr(Samples, "refutes", lambda *_: False)
    assert prove(claim_of(step, False), 15 + min(2 * spent, 150))[0] is None
