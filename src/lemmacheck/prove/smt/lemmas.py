"""What the solver is told about terms that are not polynomials.

Each lemma is a condition of the graph that is true wherever it has a value, and that some value of each undefined term
satisfies. Every lemma is guarded by its domain, so that it never rules out a point where a term is undefined.
"""

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction

from lemmacheck.functions import EVEN, PRIMITIVE, RISING
from lemmacheck.terms import exact, graph
from lemmacheck.terms.exact.numbers import dyadic
from lemmacheck.terms.formulas import X, Y, excess, formula, within
from lemmacheck.terms.graph import Node, Operand, apply, conjunction, disjunction
from lemmacheck.terms.graph import relation as holds
from lemmacheck.terms.scalars import defined
from lemmacheck.terms.symbols import varies

MOST_DEGREE = 48
_DEEPEST_ROOT, _MOST_RELATED = 12, 8
ALGEBRAIC = ("div", "sqrt", "pow", "floor")
TRANSCENDENTAL = ("pi", "binomial", *(op for op in PRIMITIVE if op not in ALGEBRAIC))


def is_exact(term: Node) -> bool:
    """Whether `definition` says all that there is to say about the term."""
    if term.op != "pow":
        return term.op in ("div", "sqrt", "undefined")
    power = term.args[1].value
    return power is not None and abs(power.numerator) <= MOST_DEGREE and power.denominator <= _DEEPEST_ROOT


def definition(term: Node) -> list[Node]:
    """The polynomial conditions that determine a quotient, a root or a floor."""
    if term.op == "floor":
        return [holds(term, "<=", term.args[0]), holds(term.args[0], "<", term + 1)]
    if not term.args or not is_exact(term):
        return []
    x = term.args[0]
    if term.op == "div":
        return [_given(holds(term.args[1], "!=", 0), holds(term * term.args[1], "==", x))]
    power = Fraction(1, 2) if term.op == "sqrt" else term.args[1].value
    if power.denominator == 1:
        return [_given(holds(x, "!=", 0), holds(term * x**-power, "==", 1))]
    raised, base = term**power.denominator, x ** abs(power.numerator)
    if power < 0:
        return [_given(holds(x, ">", 0), holds(term, ">", 0), holds(raised * base, "==", 1))]
    return [holds(term, ">=", 0), _given(holds(x, ">=", 0), holds(raised, "==", base))]


def lemmas_about(terms: Sequence[Node], depth: int) -> Iterator[Node]:
    """Depth 0 gives signs and ranges, depth 1 adds tangents and pairs, depth 2 adds series and triples."""
    varying = [term for term in terms if varies(term)]
    single = [lemma for term in varying for lemma in _about_one(term, depth)]
    # Lemmas bring in constants of their own, such as pi.
    constants = (x for x in graph.order(single) if x.op in TRANSCENDENTAL and not varies(x))
    for constant in dict.fromkeys([*(term for term in terms if term not in varying), *constants]):
        yield from _enclosure(constant)
    yield from single
    related = [term for term in terms if term.args][:_MOST_RELATED]
    for a, b in itertools.combinations(related if depth else (), 2):
        if a in varying or b in varying:
            yield from _about_two(*sorted((a, b), key=lambda term: term.op))
    for op in ("exp", "log") if depth > 1 else ():
        for a, b in itertools.combinations_with_replacement([term for term in related if term.op == op], 2):
            yield from (_addition(a, b, c) for c in related if c.op == op and c is not a and c is not b)


def bounds_of(constant: Node, digits: int = 12) -> tuple[Fraction, Fraction] | None:
    """Short rationals on either side of a term with no variables."""
    value = exact.constant(constant)
    ends = (
        [dyadic(end) for end in (exact.ball(value).lower(), exact.ball(value).upper())]
        if exact.is_number(value)
        else []
    )
    if not ends or any(end is None or end.height_bits() > 2000 for end in ends):
        return None
    low, high = (Fraction(int(end.p), int(end.q)) for end in ends)
    size = max(abs(low), abs(high)) or Fraction(1)
    unit = Fraction(10) ** (len(str(size.numerator)) - len(str(size.denominator)) - digits)
    return low // unit * unit, -(-high // unit) * unit


def _enclosure(constant: Node) -> list[Node]:
    bounds = bounds_of(constant)
    return [_between(bounds[0], constant, bounds[1])] if bounds else []


def _given(premise: Node, *conclusions: Node) -> Node:
    return disjunction([apply("not", premise), conjunction(conclusions)])


def _between(low: Operand, x: Node, high: Operand, symbol: str = "<=") -> Node:
    return conjunction([holds(low, symbol, x), holds(x, symbol, high)])


def _same_sign(a: Node, b: Node) -> Node:
    return conjunction([_given(holds(a, symbol, 0), holds(b, symbol, 0)) for symbol in ("<", "==", ">")])


def _about_one(t: Node, depth: int) -> list[Node]:
    if t.op in PRIMITIVE:
        lemmas = graph.replace(_from_record(t.op, depth), {X: t.args[0], Y: t})
    else:
        levels = _LADDERS[t.op](t, *t.args) if t.op in _LADDERS else []
        lemmas = [lemma for level in levels[: depth + 1] for lemma in level]
    return [_given(defined(t), lemma) for lemma in lemmas]


@functools.cache
def _from_record(op: str, depth: int) -> list[Node]:
    """In X and Y."""
    function = PRIMITIVE[op]
    found = [*within(function.values, Y), *map(formula, function.facts)]
    special = [(formula(x), formula(y)) for x, y in function.special.items()]
    for x, y in special:
        rise = Y - y if function.trend == RISING else y - Y
        at_point = _given(holds(X, "==", x), holds(Y, "==", y))
        found.append(_same_sign(X - x, rise) if function.is_monotone else at_point)
    for bound in (bound for bound in function.bounds if bound.depth <= depth):
        cases = [("!=", bound.sides[0])] if bound.sides[0] == bound.sides[1] else zip("<>", bound.sides, strict=True)
        found += [_given(holds(X, where, special[0][0]), holds(excess(bound), side, 0)) for where, side in cases]
    return found


def _pow(t: Node, x: Node, p: Node) -> list[list[Node]]:
    positive = holds(x, ">", 0)
    signs = [
        _given(positive, holds(t, ">", 0), _same_sign((x - 1) * p, t - 1)),
        _given(holds(x, "==", 0), _given(holds(p, ">", 0), holds(t, "==", 0))),
        _given(holds(p, "==", 0), holds(t, "==", 1)),
    ]
    if p.value is not None and p.value.denominator == 1:
        signs.append(_same_sign(x if p.value % 2 else x**2, t))
    # Bernoulli's inequality, and the comparison with the first power.
    above_tangent = _same_sign(p * (p - 1) * (x - 1) ** 2, t - 1 - p * (x - 1))
    return [signs, [_given(holds(x, ">=", 0), above_tangent), _given(positive, _same_sign((x - 1) * (p - 1), t - x))]]


_LADDERS: dict[str, Callable[..., list[list[Node]]]] = {
    "pow": _pow,
    "binomial": lambda t, n, k: [[holds(t, ">=", 0), _given(_between(0, k, n), holds(t, ">=", 1))]],
    "floor": lambda t, x: [[_given(holds(x, ">=", k), holds(t, ">=", k)) for k in (0, 1)]],
}


def _about_two(a: Node, b: Node) -> Iterator[Node]:
    """The operations come in alphabetical order."""
    x, y, found = a.args[0], b.args[0], []
    equal, opposite = holds(x, "==", y), holds(x, "==", -y)
    if a.op == b.op:
        alike = conjunction([holds(p, "==", q) for p, q in zip(a.args, b.args, strict=True)])
        found.append(_given(alike, holds(a, "==", b)))
    if a.op == b.op and (function := PRIMITIVE.get(a.op)):
        if function.is_monotone:
            found.append(_same_sign(x - y, a - b if function.trend == RISING else b - a))
        if function.parity:
            found.append(_given(opposite, holds(a, "==", b if function.parity == EVEN else -b)))
        if function.lipschitz:
            found.append(holds(apply("abs", a - b), "<=", function.lipschitz * apply("abs", x - y)))
    match a.op, b.op:
        case "exp", "exp":
            found.append(_given(opposite, holds(a * b, "==", 1)))
        case "log", "log":
            found.append(_given(holds(x * y, "==", 1), holds(a, "==", -b)))
        case "exp", "log":
            found.append(_same_sign(x - b, a - y))
        case "cos", "sin":
            found.append(_given(equal, holds(a**2 + b**2, "==", 1)))
        case "cosh", "sinh":
            found.append(_given(equal, holds(a**2 - b**2, "==", 1)))
        case "erfc", "erfc":
            found.append(_given(opposite, holds(a + b, "==", 2)))
        case "floor", "floor":
            found += [_given(holds(x, "<=", y), holds(a, "<=", b)), _given(holds(y, "<=", x), holds(b, "<=", a))]
        case "digamma", "digamma":
            found += [_given(holds(x, "==", y + 1), holds((a - b) * y, "==", 1))]
            found += [_given(holds(y, "==", x + 1), holds((b - a) * x, "==", 1))]
            found += [_given(conjunction([holds(x, ">", 0), holds(y, ">", 0)]), _same_sign(x - y, a - b))]
        case "gamma", "gamma":
            found += [_given(holds(x, "==", y + 1), holds(a, "==", y * b))]
            found += [_given(holds(y, "==", x + 1), holds(b, "==", x * a))]
        case "pow", "pow":
            p, q, positive = a.args[1], b.args[1], conjunction([holds(x, ">", 0), holds(y, ">", 0)])
            steps = [_given(holds(p, "==", q + 1), holds(a, "==", x * b))]
            steps += [_given(holds(q, "==", p + 1), holds(b, "==", x * a))]
            found.append(_given(positive, _given(equal, _same_sign((x - 1) * (p - q), a - b), *steps)))
            found.append(_given(positive, _given(holds(p, "==", q), _same_sign((x - y) * p, a - b))))
    guard = conjunction([defined(a), defined(b)])
    return (_given(guard, lemma) for lemma in found)


def _addition(a: Node, b: Node, c: Node) -> Node:
    x, y, z = a.args[0], b.args[0], c.args[0]
    law = _same_sign(x + y - z, a * b - c) if a.op == "exp" else _same_sign(x * y - z, a + b - c)
    return _given(conjunction(map(defined, (a, b, c))), law)
