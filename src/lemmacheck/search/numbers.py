"""Exact numbers for witnesses: simple fractions near a value, and the text of a value."""

import math
from collections.abc import Iterator
from typing import Any

from flint import arb, fmpq, fmpz

from lemmacheck.lowering import constant_node
from lemmacheck.terms import exact
from lemmacheck.terms.exact import Arithmetic, Real

_SUM, _PRODUCT, _POWER, _ATOM = range(4)
_INFIX = {"add": (" + ", _SUM), "sub": (" - ", _SUM), "mul": ("*", _PRODUCT), "div": ("/", _PRODUCT)}
_FUNCTIONS = ("exp", "log", "sin", "cos", "tan", "atan", "sinh", "cosh", "tanh", "erf", "gamma", "abs")
_LONGEST_TEXT, _PLAIN_DIGITS = 6000, 9


class Unwritable(Exception):
    """The number has no closed form of a reasonable length."""


def from_float(x: float, digits: int = 17) -> Any:
    """The decimal with this many significant digits, unless a small fraction agrees with x almost as closely."""
    if not x:
        return fmpq(0)
    if 1e-4 < abs(x) < 1e6:
        tolerance = abs(x) * max(10.0 ** (-digits - 1), 4e-15)
        for p, q in _convergents(*x.as_integer_ratio()):
            if q > 1000:
                break
            if abs(p / q - x) <= tolerance:
                return fmpq(p, q)
    mantissa, exponent = f"{x:.{digits - 1}e}".split("e")
    return fmpq(int(mantissa.replace(".", ""))) * fmpq(10) ** (int(exponent) - digits + 1)


def _convergents(top: int, bottom: int) -> Iterator[tuple[int, int]]:
    p, q, earlier_p, earlier_q = 1, 0, 0, 1
    while bottom:
        (whole, bottom), top = divmod(top, bottom), bottom
        p, q, earlier_p, earlier_q = whole * p + earlier_p, whole * q + earlier_q, p, q
        yield p, q


def convergents(x: Any) -> Iterator[Any]:
    """Ever closer fractions, each the best of its size."""
    x = x if type(x) is fmpq else rounded(x, 30, Arithmetic())
    if type(x) is fmpq:
        yield from (fmpq(p, q) for p, q in _convergents(int(x.p), int(x.q)))


def decade(x: Any) -> int | None:
    """The exponent of x in scientific notation, or one less. None if x may be zero, or is too far out to round."""
    exponent = abs(exact.ball(x)).log() / arb(10).log()
    return int(exponent.lower().floor().unique_fmpz()) if abs(exponent) < 10**9 else None


def power_of_ten(exponent: int, arithmetic: Arithmetic, times: Any = 1) -> Any:
    return arithmetic("mul", fmpq(times), arithmetic("pow", fmpq(10), fmpq(exponent)))


def rounded(x: Any, digits: int, arithmetic: Arithmetic, shift: int = 0) -> Any:
    """The nearest decimal with this many significant digits, moved by `shift` in its last place."""
    if (exponent := decade(x)) is None:
        return fmpq(0)
    exponent -= digits - 1
    mantissa = (exact.ball(x) / arb(10) ** exponent + 0.5).mid().floor().unique_fmpz()
    return power_of_ten(exponent, arithmetic, mantissa + shift)


def to_float(x: Any) -> float:
    return float(exact.ball(x)) if exact.is_number(x) else math.nan


def from_text(text: str, arithmetic: Arithmetic) -> Any:
    if text.lstrip("-").replace("/", "", 1).isdigit():
        return fmpq(*map(fmpz, text.split("/")))
    if text.lstrip("-").replace(".", "", 1).isdigit():
        return fmpq(fmpz(text.replace(".", "")), fmpz(10) ** len(text.partition(".")[2]))
    node = constant_node(text)
    return exact.evaluate([node], {}, arithmetic)[node]


def tidied(x: Any, arithmetic: Arithmetic) -> Any:
    """The same number, as a fraction or the root of one if it turns out to be that."""
    if type(x) is not Real or not 1e-6 < abs(value := to_float(x)) < 1e6:
        return x
    square = from_float(value**2, 12)
    if square.height_bits() > 24:
        return x
    root = arithmetic("mul", fmpq(1 if value > 0 else -1), arithmetic("sqrt", square))
    return root if arithmetic.order(x, root) == 0 else x


def to_text(x: Any) -> str:
    """A constant expression of the claim language. Raises Unwritable."""
    return _written(x)[0]


def _bracketed(x: Any, least: int) -> str:
    text, strength = _written(x)
    return text if strength >= least else f"({text})"


def _written(x: Any) -> tuple[str, int]:
    if type(x) is fmpq:
        text, strength = _fraction(x)
        return text, _SUM if x < 0 else strength
    if type(x) is not Real:
        raise Unwritable
    if x.op == "long":
        return _written(x.args[0])
    if x.op == "pi":
        return "pi", _ATOM
    if x.op in ("asin", "atan") and abs(x.ball) > 0.1 and (twelfths := (12 * x.ball / arb.pi()).unique_fmpz()):
        return _written(Real(x.ball, "mul", (fmpq(twelfths, 12), exact.arithmetic.pi())))
    text, strength = _compound(x)
    if len(text) > _LONGEST_TEXT:
        raise Unwritable
    return text, strength


def _is(x: Any, value: Any) -> bool:
    return type(x) is fmpq and x == value


def _compound(x: Real) -> tuple[str, int]:
    if x.op in _FUNCTIONS:
        return f"{x.op}({to_text(x.args[0])})", _ATOM
    if x.op not in (*_INFIX, "pow"):
        raise Unwritable
    a, b = x.args
    if x.op == "pow":
        if _is(b, fmpq(1, 2)):
            return f"sqrt({to_text(a)})", _ATOM
        return f"{_bracketed(a, _ATOM)}^{_bracketed(b, _ATOM)}", _POWER
    if x.op == "div" and type(b) is fmpq and type(a) is Real and a.op == "mul" and type(a.args[0]) is fmpq:
        return _compound(Real(x.ball, "mul", (a.args[0] / b, a.args[1])))
    if x.op == "mul" and type(b) is fmpq:
        a, b = b, a
    if (x.op == "sub" and _is(a, 0)) or (x.op == "mul" and _is(a, -1)):
        return f"-{_bracketed(b, _PRODUCT)}", _SUM
    if (x.op == "mul" and _is(a, 1)) or (x.op == "div" and _is(b, 1)):
        return _written(b if x.op == "mul" else a)
    if x.op == "mul" and type(a) is fmpq and a.height_bits() < 30:
        top = f"{abs(a.p)}*" * (abs(a.p) != 1) + _bracketed(b, _PRODUCT) + f"/{a.q}" * (a.q != 1)
        return ("-" + top, _SUM) if a < 0 else (top, _PRODUCT)
    symbol, strength = _INFIX[x.op]
    return _bracketed(a, strength) + symbol + _bracketed(b, strength + 1), strength


def _fraction(x: Any) -> tuple[str, int]:
    """p/q, or with a power of ten where that is much shorter: 3*10^-40, or 1 + 10^-40."""
    plain = str(x)
    if len(plain) > _PLAIN_DIGITS:
        near = fmpq((x * 60).round(), 60)
        if (short := _scientific(x)) and len(short) < len(plain) - 3:
            return short, _PRODUCT
        if near and x != near and (short := _scientific(abs(x - near))) and len(short) < len(plain) / 2 - 6:
            return f"{near} {'+' if x > near else '-'} {short}", _SUM
        if len(plain) < 60 and x.q > 1 and 10**30 % x.q == 0:
            whole, part = divmod(abs(int(x.p)) * 10**30 // int(x.q), 10**30)
            return min(plain, f"{'-' * (x < 0)}{whole}.{part:030}".rstrip("0"), key=len), _PRODUCT
    return plain, _ATOM if x.q == 1 else _PRODUCT


def _scientific(x: Any) -> str:
    places = 0 if x.q == 1 else x.q.bit_length()
    scaled = x * fmpz(10) ** places
    if scaled.q != 1:
        return ""
    digits = str(scaled.p)
    mantissa = digits.rstrip("0")
    exponent = len(digits) - len(mantissa) - places
    is_worth_it = abs(exponent + len(mantissa)) >= _PLAIN_DIGITS - 3 and len(mantissa) < 40 and exponent
    return {"1": "", "-1": "-"}.get(mantissa, f"{mantissa}*") + f"10^{exponent}" if is_worth_it else ""
