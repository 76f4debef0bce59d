"""The functions of one real number. Each has one record, which every reader, evaluator and prover goes by.

Formulas are in the claim language, with x for the argument and y for the value. NumPy or scipy.special, Arb and mpmath
all know a primitive function by the name that it has here. tests/backends/test_functions.py checks every field.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

ODD, EVEN = -1, 1
RISING, FALLING = 1, -1
_REALS = "(-inf, inf)"
_POLES_OF_GAMMA = "x <= 0 and floor(x) == x"


class Bound(NamedTuple):
    """A formula that meets the function at its first special point, and nowhere else.

    `sides` has a `<` or a `>` for each side of that point, to say how the function compares with the formula. For a
    quotient it says so with the denominator multiplied out. `depth` ranks it by what it costs a solver.
    """

    formula: str
    sides: str
    depth: int


@dataclass(frozen=True, kw_only=True)
class Function:
    # It has a value on this interval, except where `poles` holds, and is smooth inside it between the poles.
    domain: str = _REALS
    poles: str = ""
    values: str = _REALS
    # Strict, and between the poles. For an even function it is the trend where x >= 0.
    trend: int = 0
    parity: int = 0
    derivative: str = ""
    lipschitz: int = 0
    # Exact values. They include those at the closed ends of the domain.
    special: Mapping[str, str] = field(default_factory=dict)
    # The same function in terms of others, to which normal forms reduce it.
    identity: str = ""
    bounds: tuple[Bound, ...] = ()
    # What else a solver is told, wherever the function has a value.
    facts: tuple[str, ...] = ()

    @property
    def is_partial(self) -> bool:
        return self.domain != _REALS or bool(self.poles)

    @property
    def is_monotone(self) -> bool:
        """On the whole of its domain."""
        return bool(self.trend) and self.parity != EVEN and not self.poles


PRIMITIVE: dict[str, Function] = {
    "sqrt": Function(domain="[0, inf)", values="[0, inf)", trend=RISING, derivative="1/(2*y)", special={"0": "0"}),
    "exp": Function(
        values="(0, inf)",
        trend=RISING,
        derivative="y",
        special={"0": "1"},
        bounds=(
            Bound("1 + x", ">>", 1),
            Bound("1/(1 - x)", "<<", 1),
            Bound("1 + x + x^2/2", "<>", 2),
            Bound("(2 + x)/(2 - x)", "><", 2),
            Bound("1 + x + x^2/2 + x^3/6", ">>", 2),
        ),
    ),
    "log": Function(
        domain="(0, inf)",
        trend=RISING,
        derivative="1/x",
        special={"1": "0"},
        bounds=(
            Bound("x - 1", "<<", 1),
            Bound("(x - 1)/x", ">>", 1),
            Bound("2*(x - 1)/(x + 1)", "<>", 2),
            Bound("(x^2 - 1)/(2*x)", "><", 2),
        ),
    ),
    "sin": Function(
        values="[-1, 1]",
        parity=ODD,
        derivative="cos(x)",
        lipschitz=1,
        special={"0": "0"},
        bounds=(Bound("x", "><", 1), Bound("x - x^3/6", "<>", 2), Bound("x - x^3/6 + x^5/120", "><", 2)),
        facts=("implies(0 < x < pi, y > 0)", "implies(-pi < x < 0, y < 0)"),
    ),
    "cos": Function(
        values="[-1, 1]",
        parity=EVEN,
        derivative="-sin(x)",
        lipschitz=1,
        special={"0": "1"},
        bounds=(Bound("1 - x^2/2", ">>", 1), Bound("1 - x^2/2 + x^4/24", "<<", 2)),
        facts=("implies(-pi < 2*x < pi, y > 0)",),
    ),
    "tan": Function(
        poles="cos(x) == 0",
        trend=RISING,
        parity=ODD,
        derivative="1 + y^2",
        special={"0": "0"},
        identity="sin(x)/cos(x)",
        facts=("implies(0 < 2*x < pi, y > x)", "implies(-pi < 2*x < 0, y < x)"),
    ),
    "asin": Function(
        domain="[-1, 1]",
        values="[-pi/2, pi/2]",
        trend=RISING,
        parity=ODD,
        derivative="1/sqrt(1 - x^2)",
        special={"0": "0", "1": "pi/2", "-1": "-pi/2"},
        bounds=(Bound("x", "<>", 0),),
    ),
    "acos": Function(
        domain="[-1, 1]",
        values="[0, pi]",
        trend=FALLING,
        derivative="-1/sqrt(1 - x^2)",
        special={"0": "pi/2", "1": "0", "-1": "pi"},
        identity="pi/2 - asin(x)",
        bounds=(Bound("pi/2 - x", "><", 0),),
    ),
    "atan": Function(
        values="(-pi/2, pi/2)",
        trend=RISING,
        parity=ODD,
        derivative="1/(1 + x^2)",
        lipschitz=1,
        special={"0": "0"},
        bounds=(Bound("x", "><", 1), Bound("x - x^3/3", "<>", 2)),
    ),
    "sinh": Function(
        trend=RISING,
        parity=ODD,
        derivative="cosh(x)",
        special={"0": "0"},
        identity="(exp(x) - exp(-x))/2",
        bounds=(Bound("x", "<>", 0), Bound("x + x^3/6", "<>", 2)),
    ),
    "cosh": Function(
        values="[1, inf)",
        trend=RISING,
        parity=EVEN,
        derivative="sinh(x)",
        special={"0": "1"},
        identity="(exp(x) + exp(-x))/2",
        bounds=(Bound("1 + x^2/2", ">>", 1),),
    ),
    "tanh": Function(
        values="(-1, 1)",
        trend=RISING,
        parity=ODD,
        derivative="1/cosh(x)^2",
        lipschitz=1,
        special={"0": "0"},
        identity="sinh(x)/cosh(x)",
        bounds=(Bound("x", "><", 1), Bound("x - x^3/3", "<>", 2)),
    ),
    "asinh": Function(
        trend=RISING,
        parity=ODD,
        derivative="1/sqrt(1 + x^2)",
        lipschitz=1,
        special={"0": "0"},
        identity="log(x + sqrt(1 + x^2))",
        bounds=(Bound("x", "><", 1), Bound("x - x^3/6", "<>", 2)),
    ),
    "erf": Function(
        values="(-1, 1)",
        trend=RISING,
        parity=ODD,
        derivative="2*exp(-x^2)/sqrt(pi)",
        lipschitz=2,
        special={"0": "0"},
        identity="1 - erfc(x)",
    ),
    "erfc": Function(
        values="(0, 2)", trend=FALLING, derivative="-2*exp(-x^2)/sqrt(pi)", lipschitz=2, special={"0": "1"}
    ),
    "gamma": Function(poles=_POLES_OF_GAMMA, facts=("implies(x > 0, y > 7/8)",)),
    "digamma": Function(poles=_POLES_OF_GAMMA, trend=RISING, facts=("implies(x > 0, y < log(x) < y + 1/x)",)),
    # The principal branch.
    "lambertw": Function(
        domain="[-1/e, inf)",
        values="[-1, inf)",
        trend=RISING,
        derivative="1/(x + exp(y))",
        special={"0": "0", "e": "1", "-1/e": "-1"},
        bounds=(Bound("x", "<<", 1),),
        facts=("y*exp(y) == x",),
    ),
}

# Each has a value exactly where its formula has.
DERIVED: dict[str, str] = {
    "log2": "log(x)/log(2)",
    "log10": "log(x)/log(10)",
    "log1p": "log(1 + x)",
    "ceil": "-floor(-x)",
    "factorial": "gamma(x + 1)",
    "Phi": "erfc(-x/sqrt(2))*(1/2)",
    "sigmoid": "1/(1 + exp(-x))",
    "relu": "max(x, 0)",
    "sec": "1/cos(x)",
    "csc": "1/sin(x)",
    "cot": "cos(x)/sin(x)",
    "sech": "1/cosh(x)",
    "acosh": "log(x + sqrt(x^2 - 1))",
    "atanh": "(log(1 + x) - log(1 - x))/2",
}
