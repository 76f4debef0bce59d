"""The classical methods for sums of any length prove each claim here, and none proves its near miss."""

import re

import numpy as np
import pytest

from lemmacheck import lemma, limits
from lemmacheck.budget import Budget
from lemmacheck.prove.all_sizes import classical, comparison, prove_for_all_sizes
from lemmacheck.prove.all_sizes.prover import Prover
from lemmacheck.prove.all_sizes.sampling import Samples

TYPES = {"n": "int", "a": "real[1..n]", "b": "real[1..n]", "x": "vector(n)", "z": "real[0..n]", "m": "int[1..n]"}
LETS = {"f": "f(k) = 1 if k <= 2 else f(k - 1) + f(k - 2)", "g": "g(k) = 1 if k <= 1 else g(k - 1) + 1/g(k - 1)"}
DISTINCT = "all(m[i] != m[j] for i in 1..n for j in 1..n if {i < j|i + 1 < j})"
FALLING = "all(b[k] {>=|<=} b[k + 1] for k in 1..n - 1)"
# {true|false} marks where the near miss differs.
CLAIMS = [
    ("integral", "sum(1/k^2 for k in 1..n) < {1.65|1.64}"),
    ("integral", "sum(1/k for k in n + 1..3*n + 1) < {1.1|1.098}"),
    ("integral", "sum(n/(n^2 + k^2) for k in {1|0}..n) < pi/4"),
    ("integral", "sum((-1)^(k + 1)/k for k in 1..n) {>=|>} 1/2"),
    ("integral", "sum(1/sqrt(k) for k in 1..2000) < {88|87.9}"),
    ("integral", "prod(k if k % 2 == 1 else 1 for k in range(2*n)) < ((2*n {+ 1|- 1})/e)^(n + 1/2)"),
    ("telescoping", "prod(1 + 1/2^k for k in 1..n) < {2.4|2.38}"),
    ("telescoping", "sum(k^2/2^k for k in 1..n) < {6|5.999}"),
    ("telescoping", "sum(k/(k^4 + k^2 + 1) for k in 1..n) {<|>} 1/2 - 1/(2*(n^2 + n + {2|1}))"),
    ("Jensen", "sum(sin(x)) <= n*sin(sum(x)/n) when x >= 0; x <= {pi|2*pi}"),
    ("Jensen", "prod(1 + x) {>=|>} 2^n when x > 0; prod(x) == 1"),
    ("Jensen", "sum(x/(sum(x) - x)) >= n/(n - {1|1.1}) when x > 0; n >= 2"),
    ("Jensen", "sum(a[k]^k/k{|^2} for k in 1..n) >= sum(1/k{|^2} for k in 1..n) when a > 0; sum(1/a) == n"),
    ("termwise", "prod(a + b)^(1/n) {>=|<=} prod(a)^(1/n) + prod(b)^(1/n) when a > 0; b > 0"),
    ("Lagrange", "prod((1 + a[k])^(k + 1) for k in 1..n) > (n + 1)^(n + 1) when a > 0; prod(a) == 1; n >= {2|1}"),
    ("Abel", f"sum(b^2) <= sum(a^2) when b > 0; {FALLING}; all(sum(b[j] - a[j] for j in 1..k) <= 0 for k in 1..n)"),
    ("Abel", "sum(a^2) > sum(1/k for k in 1..n){/4|} when all(sum(a[j] for j in 1..k) >= sqrt(k) for k in 1..n)"),
    ("rearrangement", f"sum(1/m^2) < 2 when m >= 1; {DISTINCT}"),
    ("rearrangement", "sum(m[k]*k^{-1|1} for k in 1..n) >= sum(k^{0|2} for k in 1..n) when m >= 1; "
     "all(m[i] != m[j] for i in 1..n for j in 1..n if i < j)"),
    ("telescoping", "sum(x[i]/x[{(i + 1) % n|(2*i) % n}] for i in range(n)) >= n when x > 0"),
    ("telescoping", "sum(x[i]*x[i + 1] for i in range(n - 1)) + {1|2}*x[n - 1]*x[0] <= sum(x^2)"),
    ("telescoping", "g(100) > {14|14.2}"),
    ("telescoping", "z[n] < {1|0.9} when z[0] == 1/2; all(z[k + 1] == z[k] + z[k]^2/n for k in 0..n - 1)"),
    ("pairs", "sum(y^k for k in 0..2*n) {>=|>} (2*n + 1)*y^n when y > 0"),
    ("pairs", "sum(x[i]*x[j]/(x[i] + x[j]) for i in range(n) for j in range({i|i+1})) <= (n-1)*sum(x)/4 when x > 0"),
    ("pairs", f"sum(a[k]*b[n + 1 - k] for k in 1..n) <= sum(a*b) when {FALLING}; all(a[k] >= a[k+1] for k in 1..n-1)"),
    ("induction", "f(n) < {(7/4)|(8/5)}^n"),
    ("induction", f"sum((2*k - 1)*b[k]^2 for k in 1..n) <= sum(b)^2 when b > 0; {FALLING}"),
]  # fmt: skip


def prove(text, is_true, steps):
    goal, _, given = re.sub(r"\{(.*?)\|(.*?)\}", r"\1" if is_true else r"\2", text).partition(" when ")
    used = set(re.findall(r"[A-Za-z]\w*", f"{goal} {given}"))
    types = {name: kind for name, kind in TYPES.items() if name in used}
    assume = [*filter(None, given.split("; ")), *["n >= 1"] * ("n" in used)]
    claim = lemma(goal, types=types, assume=assume, let=[text for name, text in LETS.items() if name in used])
    budget, proof = Budget(steps), None
    with limits.deep_recursion(), budget:
        proof = prove_for_all_sizes(claim.statement, budget)
    return proof, budget.spent


@pytest.mark.parametrize(("method", "text"), CLAIMS)
def test_claim_is_proved_and_its_near_miss_is_not(method, text, monkeypatch):
    proof, spent = prove(text, True, 1200)
    assert proof
    assert method in proof.method
    # Floats drop most false goals early, and would hide an unsound rule.
    monkeypatch.setattr(Samples, "refutes", lambda *_: False)
    monkeypatch.setattr(comparison.Comparison, "failing", lambda *_, **__: np.zeros(len(comparison._GRID), bool))
    # All the steps go to the methods under test.
    monkeypatch.setattr(Prover, "routine", lambda *_: iter(()))
    monkeypatch.setattr(classical, "_BRIEF_STEPS", 0)
    assert prove(text, False, 15 + min(spent, 70))[0] is None
