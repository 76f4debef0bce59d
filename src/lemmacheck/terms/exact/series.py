"""Asymptotic expansions as t grows, with a rigorous bound on what they leave out.

A scale is exp(a sum of multiples of growing scales) t^a log(t)^b log(log(t))^c, as in Hardy's "Orders of Infinity".
Exponents and coefficients are exact constant nodes. A `Frame` says what is known of those, and from which t on.
"""

import functools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeAlias

from flint import arb

from lemmacheck.errors import Unsupported
from lemmacheck.terms import graph
from lemmacheck.terms.exact.constants import Constants, Undefined, known, within
from lemmacheck.terms.exact.evaluate import sign_of
from lemmacheck.terms.graph import ONE, ZERO, Node

Terms: TypeAlias = tuple[tuple["Scale", Node], ...]


class Scale(NamedTuple):
    a: Node = ZERO
    b: Node = ZERO
    c: Node = ZERO
    # If negative, it turns the order O(...) of a remainder into o(...).
    little: Node = ZERO
    # Fastest first. Each outgrows log(t).
    exponent: Terms = ()


LEVEL, T, LOG, LOG_LOG = Scale(), Scale(ONE), Scale(b=ONE), Scale(c=ONE)


class TooEarly(Unsupported):
    """The expansion may be right from a later start."""


@functools.lru_cache(maxsize=1 << 14)
def sign_if_positive(node: Node) -> int | None:
    """The sign that the node has for all positive values of its variables, if that is plain."""
    if not graph.variables_in(node):
        return sign_of(node)
    signs = [sign_if_positive(arg) for arg in node.args]
    if node.op in ("var", "exp") or (node.op == "pow" and signs[0] == 1):
        return 1
    sure = [s for s in signs if s is not None]
    if len(sure) < len(signs):
        return None
    if node.op in ("add", "sub"):
        a, b = sure[0], sure[1] if node.op == "add" else -sure[1]
        return a or b if a * b >= 0 else 0 if node.op == "sub" and node.args[0] is node.args[1] else None
    return sure[0] * sure[1] if node.op in ("mul", "div") else -sure[0] if node.op == "neg" else None


def plus(a: Node, b: Node) -> Node:
    return b if a is ZERO else a if b is ZERO else a + b


def times(a: Node, b: Node) -> Node:
    return ZERO if a is ZERO or b is ZERO else b if a is ONE else a if b is ONE else a * b


@dataclass(frozen=True, eq=False)
class Frame:
    """With a `start`, of at least 16, every statement holds for all t from there on, and remainders have constants.

    Without one it holds for all large t. Without `constants`, a variable stands for any positive number.
    """

    constants: Constants | None = None
    start: int | None = None
    # Whether t takes only whole values.
    is_discrete: bool = False
    most_terms: int = 6

    def sign(self, node: Node) -> int | None:
        if node.value is not None:
            return (node.value > 0) - (node.value < 0)
        return self.constants.sign(node) if self.constants else sign_if_positive(node)

    def ball(self, node: Node) -> Any:
        return self.constants.ball(node) if self.constants and self.start else arb(0)

    def folded(self, node: Node) -> Node:
        if not self.constants or node.op == "const":
            return ZERO if self.sign(node) == 0 else node
        return ZERO if self.constants.is_zero(node) else self.constants.folded(node)

    def order(self, x: Scale, y: Scale) -> int:
        """1 if x outgrows y, -1 if y outgrows x."""
        if x.exponent != y.exponent and (excess := self.quotient(x, y).exponent):
            return known(self.sign(excess[0][1]))
        return next((s for p, q in zip(x[:4], y[:4], strict=True) if p is not q and (s := known(self.sign(p - q)))), 0)

    def product(self, x: Scale, y: Scale) -> Scale:
        exponent = self.merged(x.exponent + y.exponent) if x.exponent and y.exponent else x.exponent or y.exponent
        a, b, c, little = (self.folded(plus(p, q)) for p, q in zip(x[:4], y[:4], strict=True))
        return Scale(a, b, c, little, exponent)

    def raised(self, x: Scale, power: Node) -> Scale:
        a, b, c, little = (self.folded(times(p, power)) for p in x[:4])
        return Scale(a, b, c, little, self.merged((scale, times(k, power)) for scale, k in x.exponent))

    def quotient(self, x: Scale, y: Scale) -> Scale:
        return self.product(x, self.raised(y, -ONE))

    def merged(self, terms: Iterable[tuple[Scale, Node]]) -> Terms:
        by_growth = functools.cmp_to_key(self.order)
        merged: list[tuple[Scale, Node]] = []
        for scale, coefficient in sorted(terms, key=lambda term: by_growth(term[0]), reverse=True):
            if merged and self.order(merged[-1][0], scale) == 0:
                merged[-1] = scale, merged[-1][1] + coefficient
            else:
                merged.append((scale, coefficient))
        return tuple((scale, folded) for scale, k in merged if (folded := self.folded(k)) is not ZERO)

    def peak(self, scale: Scale, unit: Scale = LEVEL) -> Any:
        """An upper bound on scale/unit from the start on. The scale must not outgrow the unit."""
        if not self.start or (scale := self.quotient(scale, unit)) == LEVEL:
            return arb(1)
        powers, logarithm = [self.ball(power) for power in scale[:3]], arb(self.start).log()
        if scale.exponent:
            # Its logarithm is at most `rate` times the leading scale of the exponent.
            (leading, rate), *rest = [(part, self.ball(k)) for part, k in scale.exponent]
            rest.append((LOG, sum(power.max(0) for power in powers)))
            rate += sum(k.max(0) * self.peak(part, leading) for part, k in rest if not k <= 0)
            self.require(rate < 0)
            return (rate / self.peak(LEVEL, leading)).exp().upper()
        # It falls wherever a + b/log(t) + c/(log(t) log(log(t))) <= 0.
        first = next(i for i, power in enumerate(scale[:3]) if power is not ZERO)
        weights = [arb(1), 1 / logarithm, 1 / (logarithm * logarithm.log())]
        self.require(sum((p if i == first else p.max(0)) * weights[i] for i, p in enumerate(powers) if i >= first) < 0)
        return (arb(self.start) ** powers[0] * logarithm ** powers[1] * logarithm.log() ** powers[2]).upper()

    def require(self, is_certain: bool) -> None:
        if self.start and not is_certain:
            raise TooEarly("the leading term does not lead yet")

    def series(self, terms: Iterable[tuple[Scale, Node]], errors: Iterable[tuple[Scale | None, Any]] = ()) -> "Series":
        """An error is a scale, and the constant that goes with it."""
        if self.constants:
            self.constants.spend()
        kept, lost = self.merged(terms), [(scale, size) for scale, size in errors if scale]
        if not (scales := [scale for scale, _ in (*lost, *kept[self.most_terms :][:1])]):
            return Series(self, kept)
        remainder = max(scales, key=functools.cmp_to_key(self.order))
        count = sum(self.order(scale, remainder) > 0 for scale, _ in kept[: self.most_terms])
        lost += [(scale, abs(self.ball(k))) for scale, k in kept[count:]]
        return Series(self, kept[:count], remainder, sum(size * self.peak(scale, remainder) for scale, size in lost))

    def constant(self, value: Node | int) -> "Series":
        return self.series([(LEVEL, graph.const(value))])

    def error(self, scale: Scale | None, size: Any) -> "Series":
        return self.series((), [(scale, size)])

    @property
    def parameter(self) -> "Series":
        return Series(self, ((T, ONE),))


@dataclass(frozen=True)
class Series:
    """The sum of the terms, fastest first, give or take slack*remainder. With no remainder it is exact."""

    frame: Frame
    terms: Terms = ()
    remainder: Scale | None = None
    slack: Any = 0

    @property
    def size(self) -> Scale | None:
        """A scale that the series does not outgrow. None for exactly zero."""
        return self.terms[0][0] if self.terms else self.remainder

    @property
    def growth(self) -> int:
        """1 if it may be unbounded, -1 if it tends to zero."""
        return self.frame.order(self.size, LEVEL) if self.size else -1

    @property
    def value(self) -> Node | None:
        """The constant that it equals, if it does not depend on t."""
        if self.remainder or any(scale != LEVEL for scale, _ in self.terms):
            return None
        return self.terms[0][1] if self.terms else ZERO

    @property
    def rest(self) -> "Series":
        return replace(self, terms=self.terms[1:])

    @property
    def sign(self) -> int:
        if self.size is None:
            return 0
        sign = known(self.frame.sign(self.terms[0][1]) if self.terms else None)
        self.frame.require(abs(self.frame.ball(self.terms[0][1])) > self.rest.bound(self.size))
        return sign

    def bound(self, unit: Scale | None = None) -> Any:
        """On |self|/unit, for a unit that it does not outgrow: by default, its own size."""
        if not (self.frame.start and self.size):
            return arb(0)
        parts = [(scale, abs(self.frame.ball(k))) for scale, k in self.terms] + [(self.remainder, self.slack)]
        return arb(sum(size * self.frame.peak(scale, unit or self.size) for scale, size in parts if scale)).upper()

    def blurred(self) -> "Series":
        """Anything that is no larger in size."""
        return self.frame.error(self.size, self.bound())

    def __add__(self, other: "Series") -> "Series":
        return self.frame.series(self.terms + other.terms, [(x.remainder, x.slack) for x in (self, other)])

    def __neg__(self) -> "Series":
        return replace(self, terms=tuple((scale, -coefficient) for scale, coefficient in self.terms))

    def __sub__(self, other: "Series") -> "Series":
        return self + -other

    def __mul__(self, other: "Series | Node | int") -> "Series":
        frame, other = self.frame, other if isinstance(other, Series) else self.frame.constant(other)
        terms = [(frame.product(a, b), times(x, y)) for a, x in self.terms for b, y in other.terms]
        errors = [
            (frame.product(x.remainder, y.size), x.slack * y.bound())
            for x, y in ((self, other), (other, self))
            if x.remainder and y.size
        ]
        return frame.series(terms, errors)

    def split(self) -> tuple[Terms, Node, "Series"]:
        """The terms that grow, the constant term, and a rest that tends to zero."""
        order = self.frame.order
        if self.remainder and order(self.remainder, LEVEL) >= 0:
            raise Unsupported("too little is known of an argument")
        growing, level, fading = (tuple(t for t in self.terms if order(t[0], LEVEL) == s) for s in (1, 0, -1))
        return growing, level[0][1] if level else ZERO, replace(self, terms=fading)

    def into(self, taylor: Sequence[Node], next_coefficient: Callable[[Any], Any]) -> "Series":
        """A smooth function of this series, which tends to zero, from its first Taylor coefficients at 0.

        `next_coefficient` encloses the next one on a ball, for Lagrange's remainder.
        """
        if self.size is None:
            return self.frame.constant(taylor[0])
        total, power = Series(self.frame), self.frame.constant(1)
        for coefficient in taylor[: None if self.frame.start else self.frame.most_terms + 1]:
            total, power = total + power * coefficient, power * self
        size = abs(next_coefficient(within(self.bound(LEVEL)))) if self.frame.start else arb(0)
        self.frame.require(size.is_finite())
        return total + self.frame.error(power.size, size * power.bound())

    def relative(self) -> tuple[Scale, Node, "Series"]:
        """The leading scale and coefficient, and the u with self = leading*(1 + u). The sign must not be zero."""
        scale, coefficient = self.terms[0]
        return scale, coefficient, self.rest * Series(self.frame, ((self.frame.raised(scale, -ONE), 1 / coefficient),))

    def power(self, exponent: Node) -> "Series":
        frame = self.frame
        whole = exponent.value is not None and exponent.value.denominator == 1
        if whole and 0 <= exponent.value <= 8:
            return functools.reduce(Series.__mul__, [self] * int(exponent.value), frame.constant(1))
        if self.sign == 0 and known(frame.sign(exponent)) == 1:
            return self
        if self.sign == 0 or (self.sign < 0 and not whole):
            raise (Unsupported if exponent.value is None else Undefined)("a power has no value")
        scale, coefficient, rest = self.relative()
        binomials = [ONE]
        for k in range(5):
            binomials.append(binomials[-1] * (exponent - k) / (k + 1))
        leading = frame.raised(scale, exponent), coefficient if coefficient is ONE else coefficient**exponent
        return Series(frame, (leading,)) * rest.into(
            binomials[:-1], lambda u: frame.ball(binomials[-1]) * ((1 + u).log() * frame.ball(exponent - 5)).exp()
        )

    def exp(self) -> "Series":
        growing, level, rest = self.split()
        powers = dict(growing)
        a, b = powers.pop(LOG, ZERO), powers.pop(LOG_LOG, ZERO)
        if any(self.frame.order(scale, LOG) <= 0 for scale in powers):
            raise Unsupported("an exponential is beyond the scales")
        leading = Scale(a, b, exponent=tuple(powers.items())), ONE if level is ZERO else graph.apply("exp", level)
        taylor = [ONE, ONE, ONE / 2, ONE / 6, ONE / 24]
        return Series(self.frame, (leading,)) * rest.into(taylor, lambda u: u.exp() / 120)

    def log(self) -> "Series":
        if self.sign != 1:
            raise Undefined("a logarithm has no value")
        scale, coefficient, rest = self.relative()
        if scale.c is not ZERO:
            raise Unsupported("a logarithm is beyond the scales")
        main = [*scale.exponent, (LOG, scale.a), (LOG_LOG, scale.b), (LEVEL, graph.apply("log", coefficient))]
        taylor = [ZERO, ONE, -ONE / 2, ONE / 3, -ONE / 4]
        return self.frame.series(main) + rest.into(taylor, lambda u: (-5 * (1 + u).log()).exp() / 5)

    @property
    def is_summable(self) -> bool:
        """Whether it is certain that its sum and its integral converge absolutely."""
        return self.size is None or self.frame.order(self.size._replace(c=ZERO, little=ZERO), Scale(-ONE, -ONE)) < 0

    @property
    def diverges(self) -> bool:
        """Whether it is certain that its sum and its integral are infinite, with its sign."""
        return bool(self.terms) and self.frame.order(self.terms[0][0], Scale(-ONE, -ONE, -ONE)) >= 0

    def summed_up_to(self, end: "Series") -> "Series":
        """The sum of its values at t = a, a + 1, ... below `end`, which must tend to infinity. It needs no start."""
        frame = self.frame
        if self.is_summable:
            return frame.error(LEVEL, 0)
        if not self.terms or (scale := self.terms[0][0]).exponent or scale.c is not ZERO:
            raise Unsupported("a sum is beyond the scales")
        coefficient, logarithm = self.terms[0][1], end.log()
        if frame.sign(scale.a + 1) != 0:
            main = end.power(scale.a + 1) * logarithm.power(scale.b) * (coefficient / (scale.a + 1))
        elif frame.sign(scale.b + 1) == 1:
            main = logarithm.power(scale.b + 1) * (coefficient / (scale.b + 1))
        else:
            raise Unsupported("a sum is on the edge of converging")
        return Series(frame, main.terms[:1], main.terms[0][0]._replace(little=-ONE))
