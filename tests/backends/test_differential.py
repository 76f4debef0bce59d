"""Every operation through every back end, on ordinary and edge values, against mpmath."""

import itertools
import math
from fractions import Fraction as F

import mpmath as mp
import numpy as np
import pytest
from flint import arb, ctx

from lemmacheck.budget import Budget
from lemmacheck.errors import Unsupported
from lemmacheck.prove.smt.proofs import prove_by_z3
from lemmacheck.terms import exact, floats, graph, intervals
from lemmacheck.terms.entries import boxed
from lemmacheck.terms.graph import apply, relation
from lemmacheck.terms.instance import Variable
from lemmacheck.terms.operations import OPERATIONS
from lemmacheck.terms.scalars import defined, entries_of, scalarise
from lemmacheck.terms.sequent import Sequent

EVALUATED = [op for op, operation in OPERATIONS.items() if operation.family != "symbolic" and op != "estimate"]
EDGES = [F(0), F(1), F(-1), F(1, 2), F(-1, 2), F(2), F(-3), F(9, 4), F(1, 2**40), F(25)]
X, Y = graph.variable("x"), graph.variable("y")


def power(a, b):
    if (a == 0 and b < 0) or (a < 0 and b != int(b)):
        return None
    return a ** int(b) if b == int(b) else a**b


UNARY = {
    **{
        op: getattr(mp, op)
        for op in ["exp", "sin", "cos", "tan", "atan", "sinh", "cosh", "tanh", "erf", "erfc", "sign", "floor"]
    },
    "asinh": mp.asinh,
    "digamma": lambda a: None if a <= 0 and a == int(a) else mp.digamma(a),
    "lambertw": lambda a: mp.lambertw(a) if a >= -1 / mp.e else None,
    "neg": lambda a: -a,
    "abs": abs,
    "sqrt": lambda a: mp.sqrt(a) if a >= 0 else None,
    "log": lambda a: mp.log(a) if a > 0 else None,
    "asin": lambda a: mp.asin(a) if abs(a) <= 1 else None,
    "acos": lambda a: mp.acos(a) if abs(a) <= 1 else None,
    "gamma": lambda a: None if a <= 0 and a == int(a) else mp.gamma(a),
}
BINARY = {
    "add": lambda a, b: a + b,
    "sub": lambda a, b: a - b,
    "mul": lambda a, b: a * b,
    "div": lambda a, b: a / b if b else None,
    "pow": power,
    "min": min,
    "max": max,
    "binomial": lambda a, b: None if a < 0 or a % 1 or b % 1 else math.comb(int(a), int(b)) if b >= 0 else 0,
    "lt": lambda a, b: a < b,
    "le": lambda a, b: a <= b,
    "eq": lambda a, b: a == b,
}
# Conditions that are true, false or undefined by the sign of their variable.
P, Q = relation(1 / X, ">", 0), relation(1 / Y, ">", 0)


def truth(a):
    return None if a == 0 else bool(a > 0)


LAZY = {
    "not": (apply("not", P), lambda a, b: None if a == 0 else a < 0),
    "and": (apply("and", P, Q), lambda a, b: truth(a) and truth(b)),
    "or": (apply("or", P, Q), lambda a, b: truth(b) if a < 0 else truth(a)),
    "where": (apply("where", P, 1 / Y, X), lambda a, b: None if a == 0 else a if a < 0 else 1 / b if b else None),
    "every": (graph.every(P, Q), lambda a, b: None if a * b == 0 else a > 0 and b > 0),
    "all": (graph.reduce("all", graph.stack([P, Q])), lambda a, b: truth(a) and truth(b)),
    "any": (graph.reduce("any", graph.stack([P, Q])), lambda a, b: truth(b) if a < 0 else truth(a)),
    "whole": (graph.whole(graph.stack([X, 1 / Y]))[0], lambda a, b: a if b else None),
    "undefined": (apply("where", relation(X, "<", 0), Y, graph.undefined()), lambda a, b: b if a < 0 else None),
    "pi": (graph.PI * X + Y, lambda a, b: mp.pi * a + b),
    "const": (X + graph.const([F(1, 3), 2])[0], lambda a, b: a + mp.mpf(1) / 3),
    "var": (X, lambda a, b: a),
    "integral": (
        graph.make("integral", (X, Y), (), graph.Integrand(apply("cos", graph.variable("u")), "u", (), False)),
        lambda a, b: mp.sin(b) - mp.sin(a),
    ),
}
A = graph.variable("A", (2, 2))
MATRICES = [[[2, 1], [1, 3]], [[1, 0], [0, 1]], [[1, 1], [1, 1]], [[0, 0], [0, 0]], [[1, 2], [2, -1]], [[1, 2], [3, 4]]]


def spectral(function, allowed):
    def of(a):
        if a[0, 1] != a[1, 0]:
            return None
        values, q = mp.eigsy(a)
        values = [mp.chop(value, 1e-40) for value in values]
        return q * mp.diag([function(v) for v in values]) * q.T if allowed(values[0]) else None

    return of


def rows(a):
    return np.array(a.tolist(), dtype=object)


TENSORS = {
    "sum": (graph.reduce("sum", A, 1), lambda a: rows(a).sum(1)),
    "prod": (graph.reduce("prod", A), lambda a: rows(a).prod(0)),
    "amin": (graph.reduce("amin", A), lambda a: rows(a).min(0)),
    "amax": (graph.reduce("amax", A, None), lambda a: rows(a).max()),
    "cumsum": (graph.scan("cumsum", A), lambda a: rows(a).cumsum(0)),
    "sort": (graph.scan("sort", -A, 1), lambda a: np.sort(-rows(a), 1)),
    "gather": (A.T[::-1], lambda a: rows(a).T[::-1]),
    "join": (graph.stack([A[0] + 1, A[1]]), lambda a: np.stack([rows(a)[0] + 1, rows(a)[1]])),
    "matmul": (A @ A.T, lambda a: a * a.T),
    "distances": (graph.on_matrix("distances", A), lambda a: mp.norm(a[0, :] - a[1, :]) * mp.matrix([[0, 1], [1, 0]])),
    "det": (graph.on_matrix("det", A), lambda a: a[0, 0] * a[1, 1] - a[0, 1] * a[1, 0]),
    "inv": (graph.on_matrix("inv", A), lambda a: a**-1 if a[0, 0] * a[1, 1] != a[0, 1] * a[1, 0] else None),
    "eig": (graph.on_matrix("eig", A), lambda a: mp.eigsy(a)[0] if a[0, 1] == a[1, 0] else None),
    "expm": (graph.on_matrix("expm", A), spectral(mp.exp, lambda least: True)),
    "sqrtm": (graph.on_matrix("sqrtm", A), spectral(mp.sqrt, lambda least: least >= 0)),
    "logm": (graph.on_matrix("logm", A), spectral(mp.log, lambda least: least > 0)),
}
# With these Z3 must also prove the right value. With the others it must only never prove a wrong one.
ALGEBRAIC = {"add", "sub", "mul", "div", "neg", "min", "max", "abs", "sign", "sqrt", "lt", "le", "eq", "not", "and"}
ALGEBRAIC |= {"or", "where", "every", "all", "any", "whole", "sum", "prod", "matmul", "det", "inv", "eig", "sort"}


def cases(op):
    """The node, and for each point its inputs and the flat list of reference values, or None where it is undefined."""
    if op in TENSORS:
        node, reference = TENSORS[op]
        found = [({"A": np.array(m, dtype=object) * F(1)}, reference(mp.matrix(m))) for m in MATRICES]
    else:
        node, reference = LAZY.get(op) or (apply(op, X, Y), BINARY[op]) if op not in UNARY else (apply(op, X), None)
        points = (
            [(a, F(1)) for a in EDGES] if op in UNARY else itertools.product(EDGES[: 5 if op in LAZY else 8], repeat=2)
        )
        reference = reference or (lambda a, b: UNARY[op](a))
        found = [({"x": np.array(a), "y": np.array(b)}, reference(*map(as_mpf, (a, b)))) for a, b in points]
    return node, [(inputs, None if value is None else flat(value)) for inputs, value in found]


def as_mpf(value):
    return mp.mpf(value.numerator) / value.denominator


def flat(value):
    return np.ravel(np.array(value.tolist() if isinstance(value, mp.matrix) else value, dtype=object)).tolist()


@pytest.fixture(autouse=True)
def _precision():
    with mp.workdps(60), ctx.workprec(128):
        yield


def test_every_operation_has_a_case():
    assert set(EVALUATED) == {*UNARY, *BINARY, *LAZY, *TENSORS}


@pytest.mark.parametrize("op", EVALUATED)
def test_floats(op):
    node, points = cases(op)
    batch = {name: np.stack([inputs[name].astype(float) for inputs, _ in points], -1) for name in points[0][0]}
    values = floats.Program([node]).run(batch)[node].reshape(node.size, -1)
    for (inputs, wanted), found in zip(points, values.T, strict=True):
        expected = [math.nan] * node.size if wanted is None else list(map(float, wanted))
        assert found == pytest.approx(expected, rel=1e-9, abs=1e-7 if op == "sqrtm" else 1e-13, nan_ok=True), inputs


@pytest.mark.parametrize("op", EVALUATED)
def test_exact(op):
    node, points = cases(op)
    for inputs, wanted in points:
        given = {
            name: boxed([exact.rational(x) for x in value.flat], value.shape)[()] for name, value in inputs.items()
        }
        found = flat(exact.evaluate([node], given, exact.Arithmetic())[node])
        for value, expected in zip(found, wanted or [exact.UNDEFINED] * node.size, strict=True):
            if wanted is None or node.condition:
                assert value is expected, inputs
            else:
                enclosure, close = (
                    exact.ball(value),
                    arb(mp.nstr(mp.mpf(expected), 55), 1e-45 * (1 + float(abs(expected)))),
                )
                assert enclosure.overlaps(close) and enclosure.rad() < 1e-10 * (1 + float(abs(expected))), inputs


def scalar_cases(op):
    node, points = cases(op)
    variables = [Variable(name, "real", value.shape) for name, value in points[0][0].items()]
    try:
        entries = scalarise([node], variables)[0].ravel()
    except Unsupported:
        assert op in ("expm", "sqrtm", "logm", "integral")
        return
    for inputs, wanted in points:
        values = {x: value for v in variables for x, value in zip(entries_of(v).flat, inputs[v.name].flat, strict=True)}
        yield entries[-1], values, wanted and wanted[-1]


@pytest.mark.parametrize("op", EVALUATED)
def test_intervals(op):
    for node, values, wanted in scalar_cases(op):
        found = intervals.enclose(node, {x: intervals.closed(*[exact.rational(v)] * 2) for x, v in values.items()})
        if wanted is None:
            assert not found.total, values
        else:
            low, high = (F(int(end.p), int(end.q)) if hasattr(end, "p") else None for end in found[:2])
            assert low is None or as_mpf(low) <= wanted + mp.mpf("1e-45"), values
            assert high is None or as_mpf(high) >= wanted - mp.mpf("1e-45"), values


@pytest.mark.parametrize("op", EVALUATED)
def test_z3(op):
    cases_at_points = []
    for node, values, wanted in scalar_cases(op):
        here = graph.conjunction(relation(x, "==", value) for x, value in values.items())
        if wanted is None:
            cases_at_points.append(
                (here, apply("not", defined(node)), node if node.condition else relation(node, "==", node))
            )
            continue
        if node.condition:
            true = node if wanted else apply("not", node)
        else:
            true = relation(apply("abs", node - F(mp.nstr(mp.mpf(wanted), 30))), "<=", F(1, 10**15))
        cases_at_points.append((here, true, apply("not", true)))

    def proves(sequent):
        try:
            return prove_by_z3(sequent, Budget(3000)) is not None
        except Unsupported:
            return False

    # A query costs milliseconds, so of many points a spread of eight is taken.
    for here, right, wrong in cases_at_points[:: len(cases_at_points) // 8 + 1]:
        assert not proves(Sequent((here,), wrong)), here
        assert op not in ALGEBRAIC or proves(Sequent((here,), right)), here
