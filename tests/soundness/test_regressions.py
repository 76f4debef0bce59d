"""Rare shapes that random claims miss: false claims that tempt a prover's rule, and true ones that tempt the tracer.

The provers are called directly, since search would refute these claims before any rule could go wrong.
"""

import functools

import numpy as np
import pytest
from hypothesis import strategies as st

from lemmacheck import check, claim, lemma, limits
from lemmacheck.budget import Budget
from lemmacheck.generators import arrays, integers, reals
from lemmacheck.prove import prove
from lemmacheck.prove.all_sizes.sampling import Samples
from lemmacheck.search.findings import Findings

VECTOR = {"x": "vector(n)"}
FALSE_CLAIMS = {
    "gamma-has-values-below-zero": lemma("exp(y) >= 1", assume=["x <= gamma(y)", "x >= 10^9"]),
    "an-integer-has-a-fractional-bound": lemma(
        "exp((n - 3)^2) > 1.1", types={"n": "int", "m": "int"}, assume=["m > 0.1", "n >= 2.5*m"]
    ),
    "an-even-power-has-an-odd-multiple": lemma("sum(x^2)^3 <= n*sum(x^3)^2", types=VECTOR),
    "a-matrix-is-empty-in-the-other-branch": lemma(
        "(opnorm(eye(k) + outer(x[0:k], x[0:k])) if k >= 1 else -1) > 0",
        types=VECTOR | {"k": "int"},
        assume="0 <= k <= n",
    ),
}


@pytest.mark.parametrize("name", FALSE_CLAIMS)
def test_a_false_claim_is_not_proved(name, monkeypatch):
    monkeypatch.setattr(Samples, "refutes", lambda *_: False)
    conclusion = None
    with limits.deep_recursion(), Budget(400) as budget:
        conclusion = prove(FALSE_CLAIMS[name], Findings(), budget)
    assert conclusion is None


def swallowed_by_numpy(x):
    return np.array_equal([x, 1], [x, 1])


def swallowed_by_the_claim(x):
    try:
        np.linalg.cholesky(np.array([[1 + x**2]]))
    except Exception:
        return False
    return True


def swallowed_attribute_error(x):
    try:
        return x.real == x
    except AttributeError:
        return False


def asks_for_its_type(x):
    return isinstance(x, float), np.isscalar(x), isinstance(x * np.ones(2), np.ndarray)


def adds_python_truths(x):
    return (x >= 0) + (x <= 1) == 2


def adds_numpy_truths(x):
    return (x >= 0) * (x <= 1) + (x >= 0) * (x <= 1) <= 1


def pads_axes(x):
    return len(np.array(x, ndmin=2)) == 1


def factorial_overflows(n):
    return np.prod(np.arange(1, n + 1)) >= 2 ** (n - 1), np.arange(1, n + 1).prod() > 0


def power_overflows(n):
    return np.power(10, n) > 0


def counts_changes_of_sign(x):
    return np.diff(x > 0).sum() >= 0, np.dot(x > 0, x > 0) <= 1


def root_squares_back(n):
    return np.sqrt(n) ** 2 == n


def calls_back(n):
    return all(map(root_squares_back, range(n))), functools.partial(root_squares_back, n)()


remembered_root = functools.cache(root_squares_back)


def calls_a_cached_test(n):
    return remembered_root(n)


UNIT = reals(0, 1)
TRUE_CLAIMS = [
    (swallowed_by_numpy, UNIT, "unrefuted"),
    (swallowed_by_the_claim, UNIT, "unrefuted"),
    (swallowed_attribute_error, UNIT, "unrefuted"),
    (asks_for_its_type, UNIT, "unrefuted"),
    (adds_python_truths, st.floats(0, 1), "unrefuted"),
    (adds_numpy_truths, arrays(2, low=0, high=1), "unrefuted"),
    (pads_axes, arrays(2), "unrefuted"),
    (factorial_overflows, integers(20, 25), "bounded"),
    (power_overflows, integers(18, 25), "bounded"),
    (counts_changes_of_sign, arrays(3), "unrefuted"),
    (calls_back, integers(2, 5), "bounded"),
    (calls_a_cached_test, integers(2, 5), "bounded"),
]


@pytest.mark.parametrize(("function", "strategy", "kind"), TRUE_CLAIMS, ids=[row[0].__name__ for row in TRUE_CLAIMS])
def test_a_true_python_claim_is_not_refuted(function, strategy, kind):
    made = claim(**{function.__code__.co_varnames[0]: strategy})(function)
    assert check(made, effort=0.1).kind == kind
