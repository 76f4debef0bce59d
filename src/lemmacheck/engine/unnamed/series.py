"""Asymptotic expansions as t grows, with a rigorous order for what they leave out.

A scale is exp(q t^2 + k t) t^a log(t)^b log(log(t))^c. Its exponents and all coefficients are exact constant nodes,
which may contain unnamed constants: those are variables that stand for any positive number.
"""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from lemmacheck.errors import Unsupported
from lemmacheck.terms import exact, graph
from lemmacheck.terms.graph import ONE, ZERO, Node

# (q, k, a, b, c, little), where little < 0 turns the order O(...) of a remainder into o(...).
Scale: TypeAlias = tuple[Node, ...]
_MOST_TERMS = 5


def _unit(position: int, value: int = 1) -> Scale:
    return tuple(graph.const(value if i == position else 0) for i in range(6))


LEVEL, LITTLE = _unit(0, 0), _unit(5, -1)
T, LOG, LOG_LOG = _unit(2), _unit(3), _unit(4)
# The logarithm of each of the first four units.
_LOGARITHMS = (_unit(2, 2), T, LOG, LOG_LOG)


@functools.lru_cache(maxsize=1 << 14)
def sign(node: Node) -> int | None:
    """The sign that the node has for all positive values of its variables, if that is plain."""
    if node.value is not None:
        return (node.value > 0) - (node.value < 0)
    if not graph.variables_in(node):
        return exact.sign_of(node)
    signs = [sign(arg) for arg in node.args]
    if node.op in ("var", "exp") or (node.op == "pow" and signs[0] == 1):
        return 1
    known = [s for s in signs if s is not None]
    if len(known) < len(signs):
        return None
    if node.op in ("add", "sub"):
        a, b = known[0], known[1] if node.op == "add" else -known[1]
        return a or b if a * b >= 0 else 0 if node.op == "sub" and node.args[0] is node.args[1] else None
    return known[0] * known[1] if node.op in ("mul", "div") else -known[0] if node.op == "neg" else None


def _known(found: int | None) -> int:
    if found is None:
        raise Unsupported("a sign cannot be told")
    return found


def _plus(a: Node, b: Node) -> Node:
    return b if a is ZERO else a if b is ZERO else a + b


def _times(a: Node, b: Node) -> Node:
    return ZERO if a is ZERO or b is ZERO else b if a is ONE else a if b is ONE else a * b


def order(a: Scale, b: Scale) -> int:
    """1 if a outgrows b, -1 if b outgrows a."""
    return next((s for x, y in zip(a, b, strict=True) if x is not y and (s := _known(sign(x - y)))), 0)


def _product(a: Scale, b: Scale) -> Scale:
    return tuple(map(_plus, a, b))


_BY_GROWTH = functools.cmp_to_key(order)


@dataclass(frozen=True)
class Series:
    """The sum of the terms, fastest first, plus O(remainder). With no remainder it is exact for all large t."""

    terms: tuple[tuple[Scale, Node], ...] = ()
    remainder: Scale | None = None

    @staticmethod
    def of(terms: Iterable[tuple[Scale, Node]], remainders: Iterable[Scale | None] = ()) -> "Series":
        remainder = max((scale for scale in remainders if scale), key=_BY_GROWTH, default=None)
        merged: list[tuple[Scale, Node]] = []
        for scale, coefficient in sorted(terms, key=lambda term: _BY_GROWTH(term[0]), reverse=True):
            if merged and order(merged[-1][0], scale) == 0:
                merged[-1] = scale, merged[-1][1] + coefficient
            elif not remainder or order(scale, remainder) > 0:
                merged.append((scale, coefficient))
        kept = [term for term in merged if sign(term[1]) != 0]
        return Series(tuple(kept[:_MOST_TERMS]), kept[_MOST_TERMS][0] if len(kept) > _MOST_TERMS else remainder)

    @staticmethod
    def constant(value: Node | int) -> "Series":
        return Series.of([(LEVEL, graph.const(value))])

    @property
    def size(self) -> Scale | None:
        """A scale that the series does not outgrow. None for exactly zero."""
        return self.terms[0][0] if self.terms else self.remainder

    @property
    def value(self) -> Node | None:
        """The constant that it equals, if it does not depend on t."""
        if self.remainder or any(order(scale, LEVEL) for scale, _ in self.terms):
            return None
        return self.terms[0][1] if self.terms else ZERO

    @property
    def sign(self) -> int:
        """The sign for all large t."""
        return 0 if self.size is None else _known(sign(self.terms[0][1]) if self.terms else None)

    def __add__(self, other: "Series") -> "Series":
        return Series.of(self.terms + other.terms, [self.remainder, other.remainder])

    def __neg__(self) -> "Series":
        return Series(tuple((scale, -coefficient) for scale, coefficient in self.terms), self.remainder)

    def __sub__(self, other: "Series") -> "Series":
        return self + -other

    def __mul__(self, other: "Series") -> "Series":
        terms = [(_product(a, b), _times(x, y)) for a, x in self.terms for b, y in other.terms]
        pairs = ((self.remainder, other.size), (other.remainder, self.size))
        return Series.of(terms, [_product(a, b) for a, b in pairs if a and b])

    def split(self) -> tuple[list[tuple[Scale, Node]], Node, "Series"]:
        """The terms that grow, the constant term, and a rest that tends to zero."""
        if self.remainder and order(self.remainder, LEVEL) >= 0:
            raise Unsupported("too little is known of an argument")
        growing, level, fading = ([term for term in self.terms if order(term[0], LEVEL) == s] for s in (1, 0, -1))
        return growing, level[0][1] if level else ZERO, Series(tuple(fading), self.remainder)

    def into(self, taylor: Sequence[Node]) -> "Series":
        """An analytic function of this series, which tends to zero, from the function's first Taylor coefficients."""
        total, power = Series(), Series.constant(1)
        for coefficient in taylor:
            total, power = total + Series.constant(coefficient) * power, power * self
        return total + Series((), power.size)

    def relative(self) -> tuple[Scale, Node, "Series"]:
        """The leading scale and coefficient, and the u with self = leading*(1 + u). The sign must not be zero."""
        (scale, coefficient), *rest = self.terms
        inverse = Series(((tuple(-x for x in scale), 1 / coefficient),))
        return scale, coefficient, Series(tuple(rest), self.remainder) * inverse

    def power(self, exponent: Node) -> "Series":
        whole = exponent.value is not None and exponent.value.denominator == 1
        if whole and 0 <= exponent.value <= 8:
            return functools.reduce(Series.__mul__, [self] * int(exponent.value), Series.constant(1))
        if self.sign == 0 and sign(exponent) == 1:
            return self
        if self.sign == 0 or (self.sign < 0 and not whole):
            raise Unsupported("a power has no value")
        scale, coefficient, rest = self.relative()
        binomials = [ONE]
        for k in range(4):
            binomials.append(binomials[-1] * (exponent - k) / (k + 1))
        leading = (
            tuple(_times(x, exponent) for x in scale),
            coefficient if coefficient is ONE else coefficient**exponent,
        )
        return Series((leading,)) * rest.into(binomials)

    def exp(self) -> "Series":
        growing, level, rest = self.split()
        exponents = list(LEVEL)
        for scale, coefficient in growing:
            position = next((i for i, unit in enumerate(_LOGARITHMS) if order(unit, scale) == 0), None)
            if position is None:
                raise Unsupported("an exponential is beyond the scales")
            exponents[position] = coefficient
        leading = tuple(exponents), ONE if level is ZERO else graph.apply("exp", level)
        return Series((leading,)) * rest.into([ONE, ONE, ONE / 2, ONE / 6, ONE / 24])

    def log(self) -> "Series":
        if self.sign != 1 or self.terms[0][0][4] is not ZERO:
            raise Unsupported("a logarithm has no value, or is beyond the scales")
        scale, coefficient, rest = self.relative()
        main = Series.of([*zip(_LOGARITHMS, scale, strict=False), (LEVEL, graph.apply("log", coefficient))])
        return main + rest.into([ZERO, ONE, -ONE / 2, ONE / 3, -ONE / 4])

    def summed_up_to(self, end: "Series") -> "Series":
        """The sum of this series' values at t = a, a + 1, ... below `end`, which must tend to infinity."""
        if self.size is None or order(self.size, _unit(2, -1)) < 0:
            converges = self.size is None or order((*self.size[:3], *LEVEL[3:]), _unit(2, -1)) < 0
            if not converges:
                raise Unsupported("a sum is on the edge of converging")
            return Series((), LEVEL)
        if not self.terms or any(self.size[i] is not ZERO for i in (0, 1, 4)):
            raise Unsupported("a sum is beyond the scales")
        (scale, coefficient), logarithm = self.terms[0], end.log()
        if sign(scale[2] + 1) == 0:
            main = logarithm.power(scale[3] + 1) * Series.constant(coefficient / (scale[3] + 1))
        else:
            main = end.power(scale[2] + 1) * logarithm.power(scale[3]) * Series.constant(coefficient / (scale[2] + 1))
        return Series(main.terms[:1], _product(main.terms[0][0], LITTLE))
