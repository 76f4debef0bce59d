"""Orders of growth as t falls to 0, such as t^2, log(1/t)/t and exp(-1/t^2), with bounds that hold for t <= 2^-depth.

With L = log(1/t), a scale is the exponential of a sum of multiples of rates. The rate (k, b) is t^-k L^b, except
that the rate (0, 0) is log L. So t^2 is -2 times the rate (0, 1), and L is once the rate (0, 0).
"""

from fractions import Fraction
from typing import Any, TypeAlias

from flint import arb, fmpq

from lemmacheck.errors import Unsupported
from lemmacheck.terms.exact import Arithmetic, ball, is_number, rational

Rate: TypeAlias = tuple[Fraction, Fraction]
LOG: Rate = (Fraction(0), Fraction(1))
LOG_LOG: Rate = (Fraction(0), Fraction(0))


class Scale:
    """`multiples` are exact numbers, fastest rate first. A larger `rank` is a larger scale, as far as floats tell."""

    def __init__(self, multiples: dict[Rate, Any], rank: tuple[Any, ...]) -> None:
        self.multiples, self.rank = multiples, rank


class Scales:
    """Makes each scale once, so that `is` compares them."""

    def __init__(self, arithmetic: Arithmetic) -> None:
        self.arithmetic = arithmetic
        self.made: dict[tuple[Any, ...], Scale] = {}
        self.products: dict[tuple[Scale, Scale], Scale] = {}
        self.inverses: dict[Scale, Scale] = {}
        self.ranges: dict[tuple[Scale, Scale, int], Any] = {}
        self.one, self.t = self.scale({}), self.scale({LOG: fmpq(-1)})

    def scale(self, multiples: dict[Rate, Any]) -> Scale:
        kept, rank = {}, []
        for rate, multiple in sorted(multiples.items(), key=lambda item: item[0], reverse=True):
            if not is_number(multiple) or (sign := self.arithmetic.sign(multiple)) is None:
                raise Unsupported("an exponent is too close to 0 to tell")
            if sign:
                kept[rate] = self.simplest(multiple)
                rank.append((sign, sign * float(rate[0]), sign * float(rate[1]), float(ball(multiple))))
        key = (*rank, (0,))
        scale = self.made.setdefault(key, Scale(kept, key))
        if any(self.arithmetic.order(c, scale.multiples.get(rate, fmpq(0))) != 0 for rate, c in kept.items()):
            raise Unsupported("two exponents are too close to tell apart")
        return scale

    def simplest(self, value: Any) -> Any:
        if type(value) is fmpq or not abs(ball(value)) < 10**9:
            return value
        guess = rational(Fraction(float(ball(value))).limit_denominator(60))
        return guess if self.arithmetic.order(value, guess) == 0 else value

    def times(self, a: Scale, b: Scale) -> Scale:
        if (product := self.products.get((a, b))) is None:
            sums = dict(a.multiples)
            for rate, multiple in b.multiples.items():
                sums[rate] = self.arithmetic("add", sums.get(rate, fmpq(0)), multiple)
            product = self.products[a, b] = self.scale(sums)
        return product

    def power(self, a: Scale, exponent: Any) -> Scale:
        return self.scale({rate: self.arithmetic("mul", c, exponent) for rate, c in a.multiples.items()})

    def over(self, a: Scale, b: Scale) -> Scale:
        if b not in self.inverses:
            self.inverses[b] = self.power(b, fmpq(-1))
        return self.times(a, self.inverses[b])

    def of_rate(self, rate: Rate) -> Scale:
        return self.scale({LOG: rational(rate[0]), LOG_LOG: rational(rate[1])})

    def as_rate(self, scale: Scale) -> Rate | None:
        """The rate that equals a growing scale, if there is one."""
        k, b = (scale.multiples.get(rate, fmpq(0)) for rate in (LOG, LOG_LOG))
        if set(scale.multiples) <= {LOG, LOG_LOG} and type(k) is fmpq and type(b) is fmpq:
            return Fraction(int(k.p), int(k.q)), Fraction(int(b.p), int(b.q))
        return None

    def ratio(self, small: Scale, large: Scale, depth: int) -> Any:
        """A ball that holds small/large for all t up to 2^-depth, where depth >= 2."""
        if (key := (small, large, depth)) not in self.ranges:
            quotient = self.over(small, large)
            self.ranges[key] = (
                arb(1) if quotient is self.one else arb(0).union(_largest(quotient, depth * arb(2).log()))
            )
        return self.ranges[key]


def _largest(scale: Scale, start: Any) -> Any:
    """An upper bound of a scale that tends to 0, over L >= start > 1."""
    (lead, multiple), *others = scale.multiples.items()
    factor = ball(multiple)
    for rate, other in others:
        if not ball(other) < 0:
            # log L is below the root of L.
            k, b = (rate[0], Fraction(1, 2)) if rate == LOG_LOG else rate
            factor += ball(other) * _peak(k - lead[0], b - lead[1], start)
    if not factor < 0:
        return arb("nan")
    least = start.log() if lead == LOG_LOG else 1 / _peak(-lead[0], -lead[1], start)
    return (factor.upper() * least.lower()).exp()


def _peak(k: Fraction, b: Fraction, start: Any) -> Any:
    """An upper bound of exp(k L) L^b over L >= start."""
    if k > 0 or (k == 0 and b > 0):
        return arb("nan")
    at = start.max(arb(rational(b / -k))) if b > 0 else start
    return ((arb(rational(k)) * at).exp() * at ** arb(rational(b))).upper()
