"""The values of exact evaluation: an fmpq, a Real, a bool, or one of three kinds of gap."""

from enum import Enum
from fractions import Fraction
from typing import Any

from flint import arb, fmpq


class Gap(Enum):
    UNDEFINED = "certainly has no value"
    UNKNOWN = "may be anything at this precision, undefined included"
    UNDECIDED = "a condition that is defined, but too close to call"

    def __bool__(self) -> bool:
        raise TypeError(f"{self.name} is neither true nor false: compare with `is`")


UNDEFINED, UNKNOWN, UNDECIDED = Gap.UNDEFINED, Gap.UNKNOWN, Gap.UNDECIDED


class Real:
    """A real number inside a finite ball. It remembers how it was made, since balls alone cannot settle a tie."""

    __slots__ = ("args", "ball", "op")

    def __init__(self, enclosure: Any, op: str = "opaque", args: tuple[Any, ...] = ()) -> None:
        self.ball, self.op, self.args = enclosure, op, args

    def __repr__(self) -> str:
        return f"Real({self.ball})"


def real(enclosure: Any, op: str = "opaque", args: tuple[Any, ...] = ()) -> Any:
    """Arb says NaN or infinity both for undefined and for too wide, so neither is trusted."""
    return Real(enclosure, op, args) if enclosure.is_finite() else UNKNOWN


def rational(value: Fraction | int) -> Any:
    return fmpq(value.numerator, value.denominator)


def fraction(value: Any) -> Fraction:
    return Fraction(int(value.p), int(value.q))


def is_number(value: Any) -> bool:
    return type(value) is fmpq or type(value) is Real


def ball(value: Any) -> Any:
    return value.ball if type(value) is Real else arb(value)


def dyadic(point: Any) -> Any:
    """An exact ball as an fmpq, or None if that would be so long that GMP might abort."""
    mantissa, exponent = point.man_exp()
    return fmpq(mantissa) * fmpq(2) ** int(exponent) if abs(exponent) < 1 << 17 else None


def gap_in(values: Any) -> Gap | None:
    """The gap that an operation inherits from these operands, if any."""
    gaps = [value for value in values if value is UNDEFINED or value is UNKNOWN]
    return None if not gaps else UNDEFINED if any(gap is UNDEFINED for gap in gaps) else UNKNOWN
