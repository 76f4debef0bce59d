"""Derivatives and every kind of enclosure agree with the exact back end, on every scalar operation."""

import random
from fractions import Fraction

import numpy as np
import pytest
from flint import arb, ctx, fmpq

from lemmacheck.errors import Unsupported
from lemmacheck.prove.analytic.batches import enclose_batch
from lemmacheck.prove.analytic.expansions import Expansion
from lemmacheck.prove.analytic.germs import TooShort, TooWide
from lemmacheck.prove.analytic.models import models_of
from lemmacheck.prove.analytic.regions import Regions
from lemmacheck.prove.analytic.scales import LOG_LOG, Scales
from lemmacheck.prove.analytic.taylor import series_precision, taylor_bound
from lemmacheck.terms import exact, graph
from lemmacheck.terms.derivatives import derivative
from lemmacheck.terms.exact import UNDEFINED, Arithmetic
from lemmacheck.terms.graph import apply, relation
from lemmacheck.terms.intervals import ABOVE, BELOW, Interval, closed, enclose
from lemmacheck.terms.operations import OPERATIONS

X, Y = graph.variable("x"), graph.variable("y")
BINARY = ["add", "sub", "mul", "div", "pow", "min", "max", "binomial"]
NUMERIC = [op for op, kind in OPERATIONS.items() if kind.family == "entrywise" and not kind.condition and op != "where"]
TESTS = [relation(X, symbol, Y) for symbol in ("<", "<=", "==", "!=")]
TESTS += [apply(op, relation(X, ">", 0), relation(apply("log", X), "<", Y)) for op in ("and", "or")]
NODES = [apply(op, X, Y) if op in BINARY else apply(op, X) for op in NUMERIC]
NODES += [X ** Fraction(k) for k in (0, 2, 3, -1, -2, 11, "1/2", "-1/2", "5/3")] + [X * X, graph.PI * X]
NODES += [apply("where", test, apply("sqrt", X), Y) for test in TESTS]
LANDMARKS = [Fraction(k) for k in (0, 0, 1, -1, 2, -3, "1/2", "3/2", "-1/3", "1/1000", 40)]


def value_at(node, x, y=0):
    inputs = {"x": exact.rational(Fraction(x)), "y": exact.rational(Fraction(y))}
    with ctx.workprec(400):
        value = exact.evaluate([node], inputs, Arithmetic())[node]
        return exact.ball(value) if exact.is_number(value) else value


def number(rng):
    return rng.choice(LANDMARKS) if rng.random() < 0.5 else Fraction(rng.randint(-640, 640), 128)


def expression(rng, leaves, depth):
    if not depth or rng.random() < 0.15:
        return rng.choice(leaves) if rng.random() < 0.75 else graph.const(rng.choice(LANDMARKS[2:9]))
    if rng.random() < 0.1:
        return expression(rng, leaves, depth - 1) ** rng.choice([2, 3, -1, Fraction(1, 2), Fraction(2, 3)])
    if rng.random() < 0.07:
        a, b, c, d = (expression(rng, leaves, depth - 1) for _ in range(4))
        return apply("where", relation(a, rng.choice(["<", ">=", "=="]), b), c, d)
    op = rng.choice([*NUMERIC, *BINARY[:4] * 5, "exp", "log", "sqrt"])
    return apply(op, *(expression(rng, leaves, depth - 1) for _ in range(1 + (op in BINARY))))


def random_interval(rng):
    points = sorted({number(rng) for _ in range(rng.choice([1, 3, 4]))})
    low, high = (exact.rational(point) for point in (points[0], points[-1]))
    kinds = [rng.choice(["closed", "closed", "open", "infinite"]) if len(points) > 2 else "closed" for _ in range(2)]
    low, high = BELOW if kinds[0] == "infinite" else low, ABOVE if kinds[1] == "infinite" else high
    inside = points[kinds[0] == "open" : len(points) - (kinds[1] == "open")]
    return Interval(low, high, kinds[0] != "closed", kinds[1] != "closed"), inside


@pytest.mark.parametrize("node", NODES, ids=repr)
def test_intervals_hold_every_value_and_know_the_domain(node):
    rng, totals = random.Random(repr(node)), 0
    for _ in range(60):
        (across, xs), (up, ys) = random_interval(rng), random_interval(rng)
        span = enclose(node, {X: across, Y: up})
        totals += span.total
        for value in (value_at(node, x, y) for x in xs for y in ys):
            if value is UNDEFINED:
                assert not span.total
                continue
            with ctx.workprec(400):
                assert span.low is BELOW or not (value <= span.low if span.low_open else value < span.low)
                assert span.high is ABOVE or not (value >= span.high if span.high_open else value > span.high)
    assert totals or node.op == "binomial"


def test_open_and_infinite_ends_give_strict_signs():
    positive = {X: Interval(fmpq(0))}
    for node in (1 / X, apply("log", 1 + X), 1 - apply("tanh", X), apply("erfc", X), apply("exp", X) - 1):
        assert enclose(node, positive).total
        assert enclose(node, positive).is_positive()
    assert not enclose(1 / X, {X: closed(fmpq(0), ABOVE)}).total
    assert not enclose(apply("sqrt", X), {X: closed(fmpq(0), ABOVE)}).is_positive()


@pytest.mark.parametrize("node", [node for node in NODES if node.op not in ("gamma", "digamma", "binomial")], ids=repr)
def test_derivatives_match_difference_quotients_from_both_sides(node):
    rng, step, compared = random.Random(repr(node)), Fraction(1, 10**40), 0
    for _ in range(40):
        x, y = number(rng) / rng.choice([1, 8]), number(rng)
        for variable, dx, dy in ((X, step, 0), (Y, 0, step)):
            slope, middle = value_at(derivative(node, variable), x, y), value_at(node, x, y)
            assert slope is UNDEFINED or middle is not UNDEFINED
            for side in (1, -1) if slope is not UNDEFINED else ():
                if (moved := value_at(node, x + side * dx, y + side * dy)) is not UNDEFINED:
                    compared += variable is X
                    with ctx.workprec(400):
                        assert abs((moved - middle) * side * 10**40 - slope) < (1 + abs(slope)) / 10**10
    assert compared


def test_derivatives_are_undefined_at_kinks_and_refuse_gamma():
    for node in (apply("abs", X), apply("max", X, 0), apply("floor", X), apply("where", relation(X, "<", 0), 0, X)):
        assert value_at(derivative(node, X), 0) is UNDEFINED
    with pytest.raises(Unsupported):
        derivative(apply("gamma", X), X)


def test_float_intervals_and_taylor_models_hold_every_value():
    rng, bounded = random.Random(1), 0
    for node in NODES + [expression(rng, [X, Y], 3) for _ in range(150)]:
        low = np.array([[float(number(rng)) for _ in range(12)] for _ in range(2)])
        high = low + np.array([[rng.choice([0, 2**-20, 2**-5, 0.25, 3]) for _ in range(12)] for _ in range(2)])
        with np.errstate(all="ignore"):
            span = enclose_batch(graph.order([node]), {X: (low[0], high[0]), Y: (low[1], high[1])})[node]
            model = models_of(graph.order([node]), [X, Y], low, high)[node]
            lows = np.broadcast_arrays(span[0], model.least(), model.span[0], low[0])[:-1]
            highs = np.broadcast_arrays(span[1], -model.scaled(-1.0).least(), low[0])[:-1]
        bounded += np.isfinite(lows[1]).sum()
        for box in range(12):
            corners = [(Fraction(low[i, box]), Fraction(high[i, box])) for i in range(2)]
            for _ in range(3):
                value = value_at(node, *(a + (b - a) * Fraction(rng.randint(0, 3), 3) for a, b in corners))
                if type(value) is arb:
                    assert not any(value < arb(bound[box]) for bound in lows), node
                    assert not any(value > arb(bound[box]) for bound in highs), node
    assert bounded > 1000


@pytest.mark.parametrize("op", ["asin", "acos"])
def test_an_unknown_float_interval_gives_the_whole_range(op):
    unknown = np.array([np.nan])
    with np.errstate(all="ignore"):
        low, high = enclose_batch([apply(op, X)], {X: (unknown, unknown.copy())})[apply(op, X)]
    assert high - low > np.pi


def test_taylor_bounds_lie_below_every_value():
    rng, bounded = random.Random(2), 0
    for _ in range(600):
        node, low, width = 3 + expression(rng, [X], 3), number(rng), Fraction(1, rng.choice([1, 8, 500]))
        with series_precision():
            middle, least = taylor_bound(node, exact.rational(low), exact.rational(low + width))
        if middle > 0 and least.is_finite():
            bounded += 1
            for value in (value_at(node, low + width * Fraction(k, 4)) for k in range(5)):
                assert value is not UNDEFINED, node
                assert type(value) is not arb or not value < least, node
    assert bounded > 200


def scale_at(scale, t):
    logarithm = -t.log()
    rates = [
        exact.ball(c)
        * (logarithm.log() if (k, b) == LOG_LOG else t ** -arb(exact.rational(k)) * logarithm ** arb(exact.rational(b)))
        for (k, b), c in scale.multiples.items()
    ]
    return sum(rates, start=arb(0)).exp()


def test_germs_hold_the_function_near_points_and_infinity():
    rng, expanded = random.Random(3), 0
    for node in [node for node in NODES if Y not in graph.order([node])] * 6 + [
        expression(rng, [X, X, 1 / X], 3) for _ in range(500)
    ]:
        point, side, depth = rng.choice([None, None, 0, 0, 1, -1]), rng.choice([1, 1, -1]), rng.choice([3, 6])
        with series_precision():
            expansion = Expansion(Scales(Arithmetic()), depth, rng.choice([4, 8]))
            try:
                expansion.beside(X, None if point is None else graph.const(point), side)
                germ = expansion.of(node)
            except (TooShort, TooWide, Unsupported):
                continue
            expanded += 1
            for t in (Fraction(1, 2**depth), Fraction(2, 7 * 2**depth), Fraction(1, 5000)):
                value = value_at(node, side / t if point is None else point + side * t)
                parts = [exact.ball(c) * scale_at(scale, arb(exact.rational(t))) for scale, c in germ.terms]
                parts += [size * scale_at(scale, arb(exact.rational(t))) for scale, size in germ.rests]
                assert value is not UNDEFINED, (node, point, side)
                assert type(value) is not arb or value.overlaps(sum(parts, start=arb(0))), (node, point, side)
    assert expanded > 300


def test_normal_forms_and_their_signs_agree_with_the_expression():
    rng, told = random.Random(4), 0
    for _ in range(700):
        node = expression(rng, [X, Y], 3)
        (across, xs), (up, ys) = random_interval(rng), random_interval(rng)
        region = Regions().region({X: across, Y: up}, [])
        normal, sign = region.normal(node), region.sign(node)
        for x, y in ((x, y) for x in xs for y in ys):
            if type(value := value_at(node, x, y)) is arb:
                told += bool(sign)
                same = value_at(normal, x, y)
                assert same is not UNDEFINED, (node, normal, x, y)
                assert type(same) is not arb or same.overlaps(value), (node, normal, x, y)
                assert not (value * sign <= 0 if abs(sign) == 2 else value * sign < 0), (node, x, y)
    assert told > 500
