"""The commonest functions of mpmath, on the standard library. A script that needs no others gets a copy of this."""
# mypy: ignore-errors

import decimal
import numbers


class Real(decimal.Decimal):
    """A number of many digits that mixes with fractions."""

    def __new__(cls, x):
        is_fraction = isinstance(x, numbers.Rational)
        return super().__new__(cls, decimal.Decimal(int(x.numerator)) / int(x.denominator) if is_fraction else x)


def mixing(name):
    def method(*args):
        is_array = any(hasattr(arg, "flat") for arg in args)
        return NotImplemented if is_array else Real(getattr(decimal.Decimal, name)(*map(Real, args)))

    return method


for operation in "add radd sub rsub mul rmul truediv rtruediv pow rpow neg abs".split():
    setattr(Real, f"__{operation}__", mixing(f"__{operation}__"))


class mp:
    mpf = convert = Real
    exp, log, log10, sqrt, nint = map(mixing, ("exp", "ln", "log10", "sqrt", "to_integral_value"))
    nan = Real("NaN")

    def use_digits(digits):
        decimal.setcontext(decimal.Context(digits, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX, traps=[]))
        mp.mp, mp.dps, mp.e, mp.pi = mp, digits, mp.exp(1), Real(3)
        # Near pi, x + sin(x) has three times as many correct digits as x.
        for _ in range(digits.bit_length()):
            mp.pi += mp.sine(mp.pi)

    def sine(x):
        total, term, k = Real(0), x, 1
        while total + term != total:
            total, term, k = total + term, -term * x * x / ((k + 1) * (k + 2)), k + 2
        return total

    def power(a, b):
        return Real(a) ** b if b else Real(1)

    def floor(x):
        return x.to_integral_value(decimal.ROUND_FLOOR)

    def isfinite(x):
        return x.is_finite()
