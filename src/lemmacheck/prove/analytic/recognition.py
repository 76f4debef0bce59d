"""Guesses closed forms for a float. Whoever uses a guess checks it exactly."""

import math
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import partial

from lemmacheck.prove.analytic import terms
from lemmacheck.terms import graph
from lemmacheck.terms.graph import ONE, PI, Node, apply

_MOST_UNITS, _DENOMINATORS = 10, (1, 12, 1000, 10**6)


def closed_forms(value: float, reach: float, context: Iterable[Node]) -> list[Node]:
    """Constants near the value, simplest first, such as multiples of 1, pi, e or a constant of the context."""
    constants = [part for node in context for part in terms.parts(node) if part.args and not terms.variables(part)]
    units = list(dict.fromkeys([PI, apply("exp", 1), *(part for part in constants if not part.condition)]))[
        :_MOST_UNITS
    ]
    side, size, reach = (1 if value > 0 else -1), min(abs(value), 1e100), max(reach, 1e-14 * abs(value))
    # Each way to build a constant from a fraction, with the number that the fraction should be near.
    shapes: list[tuple[float, Callable[[Node], Node]]] = [(size, lambda r: r)]
    shapes += [(size / (terms.approximate(u) or math.nan), u.__rmul__) for u in (*units, *(ONE / u for u in units))]
    shapes += [(size**2, partial(apply, "sqrt")), (size**3, lambda r: r ** Fraction(1, 3))]
    shapes += [(math.exp(min(size, 700)), partial(apply, "log")), (math.log(size or 1), partial(apply, "exp"))]
    shapes += [(math.tan(size), partial(apply, "atan"))]
    found: list[tuple[float, int, Node]] = []
    for number, build in shapes:
        for largest in _DENOMINATORS if math.isfinite(number) else ():
            ratio = Fraction(number).limit_denominator(largest)
            if largest > 12 and largest**2 * reach > 5:
                break
            if abs(terms.approximate(guess := build(graph.const(ratio))) - size) <= reach:
                found.append((ratio.denominator + abs(ratio.numerator) / 8, len(found), terms.signed(side, guess)))
                break
    return [guess for *_, guess in sorted(found)]
