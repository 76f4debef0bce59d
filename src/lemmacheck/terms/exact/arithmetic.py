"""Rigorous arithmetic on single entries. Every domain is checked here: a NaN from Arb never means undefined."""

import functools
from typing import Any

from flint import arb, ctx, fmpq, fmpz

from lemmacheck.functions import PRIMITIVE
from lemmacheck.terms import formulas
from lemmacheck.terms.exact.closed_forms import ZeroTest
from lemmacheck.terms.exact.numbers import UNDECIDED, UNDEFINED, UNKNOWN, Gap, Real, ball, gap_in, rational, real
from lemmacheck.terms.graph import PI, Node
from lemmacheck.terms.quotients import FIELD

ZERO, ONE, HALF = fmpq(0), fmpq(1), fmpq(1, 2)
_OWN_RULES = ("sqrt", "log", "gamma")


class Arithmetic:
    """Call it as arithmetic("add", a, b), at the working precision under which it was made.

    With `settle_ties`, a ball that straddles zero is tested for being exactly zero, which is slow.
    """

    def __init__(self, settle_ties: bool = True) -> None:
        self.settle_ties, self.is_zero = settle_ties, ZeroTest()
        # Longer rationals go on as balls.
        self.rational_bits = 32 * ctx.prec

    def __call__(self, op: str, *args: Any) -> Any:
        if op in _LAZY:
            return _LAZY[op](*args)
        if type(args[0]) is Gap or type(args[-1]) is Gap:
            gap = gap_in(args)
            return UNDECIDED if gap is None else gap
        if op in FIELD:
            return self.field(op, *args)
        if op in PRIMITIVE and op not in _OWN_RULES:
            return self.function(op, *args)
        return getattr(self, f"_{op}")(*args)

    def sign(self, x: Any) -> int | None:
        """-1, 0 or 1, or None where the precision does not tell."""
        if type(x) is fmpq:
            return 0 if not x else 1 if x.p > 0 else -1
        if type(x) is Gap:
            return None
        if x.ball > 0:
            return 1
        if x.ball < 0:
            return -1
        return 0 if x.ball.is_zero() or (self.settle_ties and self.is_zero(x)) else None

    def order(self, a: Any, b: Any) -> int | None:
        """The sign of a - b."""
        if type(a) is fmpq and type(b) is fmpq:
            return (a > b) - (a < b)
        return self.sign(self.field("sub", a, b))

    def field(self, op: str, a: Any, b: Any) -> Any:
        if op == "div" and not (sign := self.sign(b)):
            return UNDEFINED if sign == 0 else UNKNOWN
        if type(a) is fmpq:
            if type(b) is fmpq:
                result = FIELD[op](a, b)
                return result if result.height_bits() <= self.rational_bits else Real(arb(result), "long", (result,))
            if not a and op != "sub":
                return b if op == "add" else ZERO
        elif type(b) is fmpq and not b:
            return ZERO if op == "mul" else a
        elif a is b and op in ("sub", "div"):
            return ZERO if op == "sub" else ONE
        enclosure = FIELD[op](ball(a), ball(b))
        return real(enclosure.nonnegative_part() if a is b and op == "mul" else enclosure, op, (a, b))

    def smooth(self, op: str, x: Any) -> Any:
        return real(getattr(ball(x), op)(), op, (x,))

    def function(self, op: str, x: Any) -> Any:
        """A primitive function, by its record."""
        function = PRIMITIVE[op]
        if function.is_partial or (type(x) is fmpq and not x):
            for point, value in function.special.items():
                if self.order(x, self.formula(formulas.formula(point))) == 0:
                    return self.formula(formulas.formula(value))
        inside = self.formula(formulas.in_domain(op, formulas.X), x) if function.is_partial else True
        return self.smooth(op, x) if inside is True else UNDEFINED if inside is False else UNKNOWN

    def formula(self, node: Node, x: Any = None) -> Any:
        if node.op == "const":
            return rational(node.data)
        return formulas.interpret(node, {formulas.X: x, PI: pi()}, rational, self)

    def as_integer(self, x: Any) -> Any:
        """The fmpz that x equals, False if it is certainly no integer, and None if that is not known."""
        if type(x) is fmpq:
            return x.p if x.q == 1 else False
        if not x.ball.contains_integer():
            return False
        nearest = self.nearest_integer(x)
        return nearest if nearest is not None and self.order(x, fmpq(nearest)) == 0 else None

    def nearest_integer(self, x: Real) -> Any:
        """An fmpz that is certainly less than 1 from x, or None."""
        # On a ball whose radius is far smaller than its midpoint, unique_fmpz itself aborts the process.
        rounded = (x.ball.mid() + 0.5).mid().floor()
        is_near = abs(x.ball) < 2**self.rational_bits and rounded.is_exact() and abs(x.ball - rounded) < 1
        return rounded.unique_fmpz() if is_near else None

    def _neg(self, x: Any) -> Any:
        return -x if type(x) is fmpq else Real(-x.ball, "sub", (ZERO, x))

    def _abs(self, x: Any) -> Any:
        if (sign := self.sign(x)) is None:
            return real(abs(x.ball), "abs", (x,))
        return x if sign > 0 else self._neg(x) if sign else ZERO

    def _sign(self, x: Any) -> Any:
        sign = self.sign(x)
        return Real(arb(0, 1)) if sign is None else fmpq(sign)

    def _min(self, a: Any, b: Any) -> Any:
        order = self.order(a, b)
        return real(ball(a).min(ball(b))) if order is None else a if order < 0 or (not order and type(a) is fmpq) else b

    def _max(self, a: Any, b: Any) -> Any:
        order = self.order(a, b)
        return real(ball(a).max(ball(b))) if order is None else a if order > 0 or (not order and type(a) is fmpq) else b

    def _floor(self, x: Any) -> Any:
        if type(x) is fmpq:
            return fmpq(x.floor())
        if (nearest := self.nearest_integer(x)) is not None and (order := self.order(x, fmpq(nearest))) is not None:
            return fmpq(nearest - (order < 0))
        return real(x.ball.floor())

    def _sqrt(self, x: Any) -> Any:
        return self._pow(x, HALF)

    def _log(self, x: Any) -> Any:
        if (sign := self.sign(x)) != 1:
            return UNKNOWN if sign is None else UNDEFINED
        if type(x) is fmpq and HALF < x < 2:
            return ZERO if x == ONE else real(arb(x - 1).log1p(), "log", (x,))
        return self.smooth("log", x)

    def _pow(self, base: Any, exponent: Any) -> Any:
        integer = self.as_integer(exponent)
        if type(integer) is fmpz and integer >= 0:
            return self.integer_power(base, integer)
        sign = self.sign(base)
        if sign == 0:
            return {1: ZERO, 0: ONE, -1: UNDEFINED, None: UNKNOWN}[self.sign(exponent)]
        if sign is None:
            return self.power_near_zero(base, exponent)
        if type(integer) is fmpz:
            return self("div", ONE, self.integer_power(base, -integer))
        if sign < 0:
            return UNDEFINED if integer is False else UNKNOWN
        if type(base) is fmpq and (base == ONE or (type(exponent) is fmpq and exponent.q <= 64)):
            degree = 1 if base == ONE else int(exponent.q)
            root = fmpq(base.p.root(degree), base.q.root(degree))
            if root**degree == base:
                return ONE if base == ONE else self._pow(root, fmpq(exponent.p))
        is_root = type(exponent) is fmpq and exponent == HALF
        return real(ball(base).sqrt() if is_root else ball(base) ** ball(exponent), "pow", (base, exponent))

    def power_near_zero(self, base: Real, exponent: Any) -> Any:
        """A positive power of what is certainly not negative, such as the root of a sum of squares."""
        if not (_is_nonnegative(base) and self.sign(exponent) == 1):
            return UNKNOWN
        return real(arb(0).union(base.ball.abs_upper() ** ball(exponent)), "pow", (base, exponent))

    def integer_power(self, base: Any, exponent: Any) -> Any:
        if exponent <= 1:
            return base if exponent else ONE
        if type(base) is fmpq:
            if base.height_bits() <= 1:
                return base if exponent % 2 else abs(base)
            if base.height_bits() * exponent <= self.rational_bits:
                return base ** int(exponent)
        enclosure = ball(base)
        if enclosure.contains(0):
            enclosure = arb(0, 1) * enclosure.abs_upper() ** exponent
        else:
            enclosure = abs(enclosure) ** exponent * (-1 if enclosure < 0 and exponent % 2 else 1)
        return real(enclosure, "pow", (base, fmpq(exponent)))

    def _gamma(self, x: Any) -> Any:
        integer = self.as_integer(x)
        if type(integer) is fmpz and integer <= self.rational_bits // 8:
            return fmpq(fmpz.fac_ui(int(integer) - 1)) if integer > 0 else UNDEFINED
        return self.smooth("gamma", x)

    def _binomial(self, n: Any, k: Any) -> Any:
        top, bottom = self.as_integer(n), self.as_integer(k)
        if top is False or bottom is False or self.sign(n) == -1:
            return UNDEFINED
        if top is None or bottom is None:
            return UNKNOWN
        if not 0 <= bottom <= top:
            return ZERO
        fewer = min(bottom, top - bottom)
        if fewer * top.bit_length() <= 8 * self.rational_bits:
            return fmpq((top - fewer + 1).rising(int(fewer)) // fmpz.fac_ui(int(fewer)))
        return real(arb(top + 1).gamma() / arb(bottom + 1).gamma() / arb(top - bottom + 1).gamma())

    def _lt(self, a: Any, b: Any) -> Any:
        order = self.order(a, b)
        return UNDECIDED if order is None else order < 0

    def _le(self, a: Any, b: Any) -> Any:
        if (order := self.order(a, b)) is not None:
            return order <= 0
        return True if type(a) is fmpq and not a and _is_nonnegative(b) else UNDECIDED

    def _eq(self, a: Any, b: Any) -> Any:
        order = self.order(a, b)
        return UNDECIDED if order is None else order == 0

    def _not(self, a: bool) -> bool:
        return not a


def pi() -> Real:
    return Real(arb.pi(), "pi")


def _is_nonnegative(x: Any, depth: int = 40) -> bool:
    """Whether x >= 0 by its ball or by how it was made."""
    if ball(x) >= 0:
        return True
    if type(x) is fmpq or not depth:
        return False
    if x.op == "pow" and type(x.args[1]) is fmpq:
        return x.args[1].q != 1 or x.args[1].p % 2 == 0
    if x.op == "abs" or (x.op == "mul" and x.args[0] is x.args[1]):
        return True
    return (
        x.op in ("add", "mul")
        and _is_nonnegative(x.args[0], depth - 1)
        and _is_nonnegative(x.args[1], min(depth - 1, 2))
    )


def _connective(neutral: bool, *operands: Any) -> Any:
    doubt = False
    for operand in operands:
        if operand is UNDECIDED:
            doubt = True
        elif operand is not neutral:
            return UNKNOWN if doubt and operand is UNDEFINED else operand
    return UNDECIDED if doubt else neutral


def _where(condition: Any, a: Any, b: Any) -> Any:
    if condition is not UNDECIDED:
        return condition if type(condition) is Gap else a if condition else b
    if a is b:
        return a
    if gap_in((a, b)) is not None:
        return UNKNOWN
    return UNDECIDED if type(a) in (bool, Gap) else real(ball(a).union(ball(b)))


def _whole(*entries: Any) -> Any:
    gap = gap_in(entries)
    return entries[0] if gap is None else gap


def _every(*conditions: Any) -> Any:
    gap = gap_in(conditions)
    return _connective(True, *conditions) if gap is None else gap


_LAZY: dict[str, Any] = {
    **{"and": functools.partial(_connective, True), "or": functools.partial(_connective, False)},
    **{"where": _where, "whole": _whole, "every": _every},
}
