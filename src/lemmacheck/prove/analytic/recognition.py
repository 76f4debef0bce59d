"""Guesses closed forms for a float. Whoever uses a guess checks it exactly."""

import math
from collections.abc import Iterable, Iterator
from fractions import Fraction

from lemmacheck.language import graph
from lemmacheck.language.graph import ONE, PI, Node, apply
from lemmacheck.prove.analytic import terms

_MOST_UNITS = 12


def closed_forms(value: float, reach: float, context: Iterable[Node]) -> Iterator[Node]:
    """Simple constants within reach of the value: multiples of 1, pi, e or a constant of the context, and their like."""
    constants = [part for node in context for part in terms.parts(node) if part.args and not terms.variables(part)]
    units = list(dict.fromkeys([PI, apply("exp", 1), *(part for part in constants if not part.condition)]))[
        :_MOST_UNITS
    ]
    largest = max(12, int(min(max(reach, 1e-15), 1) ** -0.45))

    def near(number: float) -> Node:
        return graph.const(Fraction(number).limit_denominator(largest) if math.isfinite(number) else 0)

    def guesses() -> Iterator[Node]:
        yield near(value)
        for unit in [*units, *(ONE / unit for unit in units)]:
            yield near(value / (terms.approximate(unit) or math.nan)) * unit
        side, size = (1 if value > 0 else -1), min(abs(value), 1e100)
        yield terms.signed(side, apply("sqrt", near(size**2)))
        yield terms.signed(side, near(size**3) ** Fraction(1, 3))
        yield terms.signed(side, apply("log", near(math.exp(min(size, 700)))))
        yield terms.signed(side, apply("exp", near(math.log(size or 1))))
        yield terms.signed(side, apply("atan", near(math.tan(size))))

    return (guess for guess in guesses() if abs(terms.approximate(guess) - value) <= max(reach, 1e-14 * abs(value)))
