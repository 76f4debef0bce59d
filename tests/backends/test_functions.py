"""Every field of every function's record, and every reader of the records, against mpmath."""

import itertools
from fractions import Fraction as F

import mpmath as mp
import numpy as np
import pytest
from flint import ctx

from lemmacheck import check, lemma
from lemmacheck.functions import DERIVED, EVEN, PRIMITIVE
from lemmacheck.prove.analytic.batches import enclose_batch
from lemmacheck.reading.latex.printer import Typesetter
from lemmacheck.terms import exact, floats, graph
from lemmacheck.terms.formulas import X, Y, call, ends, excess, formula, in_domain, interpret, within
from lemmacheck.terms.intervals import closed, enclose
from lemmacheck.terms.signs import signs_under

SIZES = [F(1, 1000), F(1, 7), F(9, 25), F(3, 8), F(1, 2), F(99, 100), 1, F(3, 2), F(8, 5), 2, F(31, 10), F(9, 2), 7]
POINTS = sorted(F(x) for x in (0, *SIZES, *(-size for size in SIZES)))
REFERENCE = {"log2": lambda x: mp.log(x, 2), "Phi": mp.ncdf, "relu": lambda x: max(x, mp.mpf(0))}
OPERATORS = {"add": mp.fadd, "sub": mp.fsub, "mul": mp.fmul, "div": mp.fdiv, "neg": mp.fneg, "pow": mp.power}
OPERATORS |= {"lt": lambda a, b: a < b, "le": lambda a, b: a <= b, "eq": mp.almosteq, "not": lambda a: not a}
OPERATORS |= {"and": lambda *parts: all(parts), "or": lambda *parts: any(parts), "pi": lambda: +mp.pi}


@pytest.fixture(autouse=True)
def _precision():
    with mp.workdps(40), ctx.workprec(128):
        yield


def reference(name, x):
    """None where the function has no real value."""
    try:
        value = (REFERENCE.get(name) or getattr(mp, name))(mp.convert(x))
    except (ValueError, ZeroDivisionError):
        return None
    return value if isinstance(value, mp.mpf) and mp.isfinite(value) else None


def value_of(node, x=0, y=0):
    def operate(op, *args):
        return OPERATORS[op](*args) if op in OPERATORS else reference(op, *args)

    return interpret(node, {X: mp.convert(x), Y: y}, mp.convert, operate)


def graph_of(name):
    return [(x, y) for x in POINTS if (y := reference(name, x)) is not None]


def is_regular(function, a, b):
    poles = function.poles and enclose(formula(function.poles), {X: closed(exact.rational(a), exact.rational(b))})
    return not poles or poles.high == 0


@pytest.mark.parametrize("name", PRIMITIVE)
def test_the_record_is_true(name):
    function, points = PRIMITIVE[name], graph_of(name)
    assert [x for x in POINTS if value_of(in_domain(name, X), x)] == [x for x, _ in points]
    special = [(value_of(formula(x)), value_of(formula(y))) for x, y in function.special.items()]
    assert all(mp.almosteq(mp.re(getattr(mp, name)(x)), y, 1e-18) for x, y in special)
    assert all(end.is_open or value_of(end.node) in dict(special) for end in ends(function.domain))
    for x, y in points:
        assert all(value_of(fact, x, y) for fact in within(function.values, Y))
        assert all(value_of(formula(fact), x, y) for fact in function.facts if x > 0 or "log" not in fact)
        assert not function.parity or mp.almosteq(reference(name, -x), function.parity * y)
        assert not function.identity or mp.almosteq(value_of(formula(function.identity), x), y, 1e-30)
        if function.derivative and None not in (reference(name, x + step) for step in (F(-1, 10**6), F(1, 10**6))):
            assert mp.almosteq(value_of(formula(function.derivative), x, y), mp.diff(getattr(mp, name), x), 1e-25)
        for bound in function.bounds:
            side = 0 if x == int(special[0][0]) else 1 if bound.sides[x > int(special[0][0])] == ">" else -1
            assert mp.sign(value_of(excess(bound), x, y)) == side, (bound, x)
    for (a, first), (b, second) in itertools.pairwise(points):
        assert not function.lipschitz or abs(second - first) <= function.lipschitz * mp.convert(b - a)
        if function.trend and is_regular(function, a, b) and (function.parity != EVEN or a >= 0):
            assert mp.sign(second - first) == function.trend


@pytest.mark.parametrize("name", [*PRIMITIVE, *DERIVED])
def test_every_evaluator_agrees(name):
    node, xs = call(name, X), np.array([float(x) for x in POINTS])
    rough = floats.Program([node]).run({"x": xs})[node]
    for x, seen in zip(POINTS, rough, strict=True):
        y, value = reference(name, x), exact.evaluate([node], {"x": exact.rational(x)}, exact.Arithmetic())[node]
        assert (y is None) == (value is exact.UNDEFINED) == np.isnan(seen), x
        if y is not None:
            assert seen == pytest.approx(float(y), 1e-9) == float(exact.ball(value))
    with np.errstate(all="ignore"):
        lows, highs = enclose_batch(graph.order([node]), {X: (xs[:-2], xs[2:])})[node]
    for i, x in enumerate(POINTS[1:-1]):
        span, y = enclose(node, {X: closed(*map(exact.rational, POINTS[i : i + 3 : 2]))}), reference(name, x)
        assert not span.total or None not in [reference(name, end) for end in POINTS[i : i + 3]]
        if y is not None:
            assert span.low <= exact.rational(F(float(y))) <= span.high
            assert not lows[i] > y and not highs[i] < y
            assert name in DERIVED or mp.sign(y) in signs_under(name, frozenset([(x > 0) - (x < 0)]))


@pytest.mark.parametrize("name", [*PRIMITIVE, *DERIVED])
def test_it_reads_back_from_latex(name):
    statement = lemma(f"{name}(x) >= y").written
    assert lemma(f"${Typesetter(statement)(statement.goal)}$").written.goal == statement.goal or name[:3] == "log"


@pytest.mark.parametrize(
    ("claim", "assume", "verdict"),
    [
        ("sec(x)^2 - tan(x)^2 == 1", "0 < x < 1", "proved"),
        ("csc(x) >= cot(x)", "0 < x < 3", "proved"),
        ("sech(x) <= 1", [], "proved"),
        ("sinh(asinh(x)) == x", [], "proved"),
        ("asinh(x) <= log(2*x + 1)", "x >= 0", "proved"),
        ("acosh(x) <= log(2*x)", "x >= 1", "proved"),
        ("atanh(x) >= x", "0 <= x < 1", "proved"),
        ("log1p(x) <= x", "x > -1", "proved"),
        ("digamma(x) < log(x)", "x > 0", "proved"),
        ("digamma(x + 1) == digamma(x) + 1/x", "x > 0", "proved"),
        ("lambertw(x)*exp(lambertw(x)) == x", "x >= 0", "proved"),
        ("lambertw(x) <= log(x)", "x >= 3", "proved"),
        ("lambertw(x) <= log(x)", "x >= 2", "refuted"),
        ("digamma(x) > 0", "x >= 1", "refuted"),
        ("asinh(x) <= x", [], "refuted"),
        ("lambertw(x) >= -1", [], "undefined"),
        ("atanh(x) >= x", "0 <= x <= 1", "undefined"),
    ],
)
def test_claims_about_the_rarer_functions(claim, assume, verdict):
    assert check(claim, assume=assume).kind == verdict
