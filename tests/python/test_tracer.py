"""Traced NumPy code gives the graph of what NumPy computes."""

import numpy as np
import pytest
from scipy import special

from lemmacheck.claims.python.runs import Run, Untraceable, running
from lemmacheck.claims.python.traced import Traced
from lemmacheck.generators import pairwise_distances
from lemmacheck.terms import graph
from lemmacheck.terms.floats import Program

RNG = np.random.default_rng(0)
INPUTS = {"x": RNG.uniform(0.1, 0.9, 4), "A": RNG.normal(size=(4, 4)), "T": RNG.normal(size=(2, 3, 4))}
MASK = np.array([True, False, True, False])
UNARY = "negative positive abs fabs sign floor ceil sqrt cbrt square reciprocal exp exp2 expm1 log log2 log10 log1p"
UNARY += " sin cos tan arcsin arccos arctan sinh cosh tanh arcsinh arctanh"
BINARY = "add subtract multiply divide power float_power minimum maximum floor_divide remainder hypot logaddexp"
BINARY += " less less_equal greater greater_equal equal not_equal heaviside logical_and logical_or logical_xor"
REDUCTIONS = "sum prod mean min max var std median all any"
EXPRESSIONS = [
    *(f"np.{name}(x)" for name in UNARY.split()),
    *(f"special.{name}(x)" for name in ("erf", "erfc", "gamma", "gammaln", "expit", "ndtr")),
    *(f"np.{name}(abs(A), x)" for name in BINARY.split()),
    *(f"np.{name}(T{how})" for name in REDUCTIONS.split() for how in ("", ", 1", ", (2, 0), keepdims=True")),
    *(f"np.linalg.norm(x, {order})" for order in ("None", "0", "1", "2", "3", "np.inf", "-np.inf")),
    *(f"np.linalg.norm(A, {order})" for order in ("None", "1", "2", "-2", "np.inf", "'fro'", "'nuc'")),
    *(f"np.linalg.{name}(A)" for name in ("det", "inv", "eigvalsh", "svdvals")),
    *(f"np.{name}(A)" for name in ("trace", "diag", "triu", "tril", "diagonal", "flip", "ravel", "cumsum", "sort")),
    *(f"np.{name}([x, x**2])" for name in ("stack", "concatenate", "vstack", "hstack", "column_stack")),
    *["np.linalg.norm(T, axis=-1)", "np.linalg.norm(T, 1, axis=1, keepdims=True)", "np.linalg.solve(A, x)"],
    *["np.linalg.svd(T, compute_uv=False)", "np.linalg.matrix_power(A, 3)", "np.linalg.matrix_power(A, -1)"],
    *["A @ x", "x @ A", "x @ x", "A @ A", "T @ A", "T @ x", "x @ T.transpose(0, 2, 1)", "T @ T.swapaxes(1, 2)"],
    *["A @ T.swapaxes(1, 2)", "x.dot(A)", "np.outer(x, A)", "np.subtract.outer(x, A)", "np.eye(4) @ x"],
    *["np.einsum('abj,ij->iba', T, A)", "np.einsum('ii->', A)", "np.einsum('i,i->i', x, x)", "np.diag(x)"],
    *["np.cumprod(A, axis=1)", "np.cumprod(x)", "np.maximum.accumulate(A)", "np.add.reduce(T)", "np.ptp(A, 0)"],
    *["np.diff(A, 2, axis=0)", "np.clip(A, -0.5, x)", "np.var(A, axis=0, ddof=1)", "np.sort(T, axis=1)"],
    *["A[::-1, 1]", "A[MASK]", "A[[0, 2], [1, 1]]", "T[..., None, 0]", "A.T[1:].reshape(2, -1)", "sum(A)"],
    *["np.roll(x, 1)", "np.tile(x, 2)", "np.repeat(x, 2)", "np.delete(x, 1)", "np.append(x, 3)", "np.zeros_like(A)"],
    *["np.where(A > 0, x, -1)", "(A > 0) & ~(x > 0.5) | MASK", "(A > 0).sum(0)", "(A > 0) + (x > 0.5)", "A * MASK"],
    *["np.count_nonzero(A > 0)", "(4 * A).astype(int)", "np.linspace(x[0], x[1], 5)", "pairwise_distances(A)"],
    *["np.where(MASK, A, np.inf).min(axis=1)", "np.max(A + np.where(MASK, -np.inf, 0), axis=1)"],
    *["np.min(A, axis=1, where=MASK, initial=np.inf)", "np.max(A, initial=0.5)", "special.xlogy(x, x)"],
]


def traced_value(function):
    with running(Run(traced=True)):
        node = function(**{name: Traced(graph.variable(name, x.shape)) for name, x in INPUTS.items()}).node
    return Program([node]).run({name: x[..., None] for name, x in INPUTS.items()})[node][..., 0]


def assert_agrees(function):
    expected, found = function(**{name: x.copy() for name, x in INPUTS.items()}), traced_value(function)
    assert found.shape == np.shape(expected)
    np.testing.assert_allclose(found, np.asarray(expected, float), rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_each_rule_agrees_with_numpy(expression):
    names = {"np": np, "special": special, "MASK": MASK, "pairwise_distances": pairwise_distances}
    assert_agrees(lambda **inputs: eval(expression, names | inputs))


def test_writing_through_a_view_changes_the_array_and_writing_to_a_copy_does_not():
    def function(x, A, T):
        row, copy, column, entry = A[1], A[[2]], A.T[0], A[0, 0]
        row[:2] = x[2:]
        copy[0, 0] = 7
        A[3] *= 2
        A[0, 0] = 5
        A[A < 0] = 0
        entry += 1
        np.fill_diagonal(A[1:, 1:], 3)
        return np.concatenate([A.ravel(), column, copy[0], entry[None]])

    assert_agrees(function)


@pytest.mark.parametrize(
    ("expression", "remedy"),
    [
        ("bool(x[0] > 0)", "np.where"),
        ("float(x[0])", "NumPy's functions"),
        ("np.asarray(x)", "np.stack"),
        ("x[x > 0]", "np.where"),
        ("np.argsort(x)", "`argsort` has no rule"),
        ("x & 1", "brackets"),
        ("np.where(MASK, np.inf, A).min(axis=0)", "infinite"),
    ],
)
def test_what_cannot_be_traced_raises_with_a_remedy(expression, remedy):
    with pytest.raises(Untraceable, match=remedy):
        traced_value(lambda **inputs: eval(expression, {"np": np, "MASK": MASK} | inputs))
