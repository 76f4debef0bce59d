"""Expectations over independent centred Gaussians: closed forms where there are any, otherwise an integral."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from lemmacheck.errors import ClaimError
from lemmacheck.syntax.building import ONE, TWO, ZERO, literal, minus, over, plus, power, times, total
from lemmacheck.syntax.tree import Call, Compare, Constant, Expr, Name, call, compare, free_names, number, substitute

_MOST_POWER, _MOST_DEGREE, _MOST_TERMS = 16, 64, 400
_MINUS_ONE = number(-1)


class _NoClosedForm(Exception):
    pass


@dataclass(frozen=True)
class _Term:
    """scale * prod(W^power * exp(rate*W + curvature*W^2)), over the Gaussians W."""

    scale: Expr
    powers: Mapping[str, int] = field(default_factory=dict)
    rates: Mapping[str, Expr] = field(default_factory=dict)
    curvatures: Mapping[str, Expr] = field(default_factory=dict)

    def __mul__(self, other: "_Term") -> "_Term":
        def added(a: Mapping[str, Expr], b: Mapping[str, Expr]) -> dict[str, Expr]:
            return {w: plus(a.get(w, ZERO), b.get(w, ZERO)) for w in (*a, *b)}

        powers = {w: self.powers.get(w, 0) + other.powers.get(w, 0) for w in (*self.powers, *other.powers)}
        if sum(powers.values()) > _MOST_DEGREE:
            raise _NoClosedForm
        scale = times(self.scale, other.scale)
        return _Term(scale, powers, added(self.rates, other.rates), added(self.curvatures, other.curvatures))


class Gaussians:
    def __init__(self, spare_name: str, is_array: Callable[[Expr], bool]) -> None:
        self.variances: dict[str, Expr] = {}
        self.spare_name, self.is_array = spare_name, is_array

    def inside(self, expr: Expr) -> list[str]:
        return list(dict.fromkeys(name.name for name in free_names(expr) if name.name in self.variances))

    def mean(self, body: Expr, origin: Expr) -> Expr:
        try:
            return self.closed_form(body, origin)
        except _NoClosedForm:
            if len(names := self.inside(body)) > 1:
                remedy = (
                    "Keep to polynomials and exponentials of several Gaussians, or to events about one combination."
                )
                raise ClaimError(
                    "this expectation over several Gaussians has no closed form", remedy, origin.place
                ) from None
        u, infinity = Name(self.spare_name), Constant("inf")
        height = substitute(body, {names[0]: times(_deviation(self.variances[names[0]]), u)})
        weighted = times(height, call("exp", over(power(u, 2), number(-2))))
        area = Call("integral", (weighted, u, call("neg", infinity), infinity), place=origin.place)
        return over(area, call("sqrt", times(TWO, Constant("pi"))))

    def closed_form(self, body: Expr, origin: Expr) -> Expr:
        match body:
            case _ if not self.inside(body):
                return body
            case Call("+" | "-" | "neg" as head, args):
                return call(head, *(self.mean(arg, origin) for arg in args))
            case Call("*" | "/" as head, (a, b)) if not self.inside(b) or (head == "*" and not self.inside(a)):
                return call(head, self.mean(a, origin), self.mean(b, origin))
            case Call("if", (event, a, b)) if not self.inside(a) and not self.inside(b):
                chance = self.probability(event)
                return chance if (a, b) == (ONE, ZERO) else plus(b, times(minus(a, b), chance))
            case Call("relu", (x,)):
                return self.positive_part(x)
            case Call("max" | "min" as head, (a, b)):
                excess = self.positive_part(minus(a, b))
                return plus(self.law(b)[0], excess) if head == "max" else minus(self.law(a)[0], excess)
            case Call("abs", (x,)):
                return minus(times(TWO, self.positive_part(x)), self.law(x)[0])
        return total(self.moment(term) for term in self.terms(body))

    def terms(self, expr: Expr) -> list[_Term]:
        match expr:
            case _ if not self.inside(expr):
                return [_Term(expr)]
            case Name(name):
                return [_Term(ONE, {name: 1})]
            case Call("+", (a, b)):
                return self.terms(a) + self.terms(b)
            case Call("-" | "neg", (*a, b)):
                return [*(t for first in a for t in self.terms(first)), *(_Term(_MINUS_ONE) * t for t in self.terms(b))]
            case Call("*", (a, b)):
                return _products(self.terms(a), self.terms(b))
            case Call("/", (a, b)) if not self.inside(b):
                return _products(self.terms(a), [_Term(over(ONE, b))])
            case Call("^", (Constant("e"), x)) | Call("exp", (x,)):
                return [math.prod(map(_exponential, self.terms(x)), start=_Term(ONE))]
            case Call("^", (base, exponent)) if (count := literal(exponent)) and 0 < count <= _MOST_POWER:
                result = factor = self.terms(base)
                for _ in range(count - 1):
                    result = _products(result, factor)
                return result
        raise _NoClosedForm

    def moment(self, term: _Term) -> Expr:
        """The exponential tilts each Gaussian into another, whose moments are known. It has none where it diverges."""
        factors = [term.scale]
        for w in dict.fromkeys([*term.powers, *term.rates, *term.curvatures]):
            k, rate, variance = term.powers.get(w, 0), term.rates.get(w, ZERO), self.variances[w]
            if w in term.curvatures:
                room = minus(ONE, times(TWO, term.curvatures[w], variance))
                factors.append(over(ONE, call("sqrt", room)))
                variance = over(variance, room)
            if rate != ZERO:
                factors.append(call("exp", over(times(power(rate, 2), variance), TWO)))
            even = [j for j in range(0, k + 1, 2) if rate != ZERO or j == k]
            counts = [number(math.comb(k, j) * math.prod(range(1, j, 2))) for j in even]
            shift = times(rate, variance)
            factors.append(
                total(times(c, power(shift, k - j), power(variance, j // 2)) for c, j in zip(counts, even, strict=True))
            )
        return times(*factors)

    def law(self, expr: Expr) -> tuple[Expr, Expr, bool]:
        """The mean and deviation of an affine combination, and whether that deviation is certainly positive."""
        if self.is_array(expr):
            raise _NoClosedForm
        terms = self.terms(expr)
        if any(term.rates or term.curvatures or sum(term.powers.values()) > 1 for term in terms):
            raise _NoClosedForm
        slopes = {w: total(term.scale for term in terms if w in term.powers) for w in self.inside(expr)}
        variance = total(times(power(slope, 2), self.variances[w]) for w, slope in slopes.items())
        is_spread = any(literal(times(slope, number(10**9))) for slope in slopes.values())
        return total(term.scale for term in terms if not term.powers), _deviation(variance), is_spread

    def positive_part(self, x: Expr) -> Expr:
        mean, deviation, is_spread = self.law(x)
        peak = over(deviation, call("sqrt", times(TWO, Constant("pi"))))
        if mean == ZERO:
            return peak
        z = over(mean, deviation)
        spread = plus(times(mean, call("Phi", z)), times(peak, call("exp", over(power(z, 2), number(-2)))))
        return spread if is_spread else call("if", compare(deviation, ">", ZERO), spread, call("relu", mean))

    def probability(self, event: Expr) -> Expr:
        match event:
            case Compare(terms, _) if any(map(self.is_array, terms)):
                raise _NoClosedForm
            case Compare((a, b), ("==" | "!=" as relation,)):
                within = self.probability(Compare((b, a, b), ("<=", "<=")))
                return within if relation == "==" else minus(ONE, within)
            case Call("not", (inner,)):
                return minus(ONE, self.probability(inner))
            case Compare(terms, relations) if set(relations) <= {">", ">="}:
                flipped = tuple(relation.replace(">", "<") for relation in reversed(relations))
                return self.probability(Compare(terms[::-1], flipped))
            case Compare((low, x, high), (first, second)) if {first, second} <= {"<", "<="} and self.inside(x):
                if not self.inside(low) and not self.inside(high):
                    beyond = self.probability(compare(high, "<" if second == "<=" else "<=", x))
                    return call("relu", minus(self.probability(compare(low, first, x)), beyond))
            case Compare((a, b), ("<" | "<=" as relation,)):
                return self.below(a, relation, b)
        raise _NoClosedForm

    def below(self, a: Expr, relation: str, b: Expr) -> Expr:
        if not self.inside(b) and isinstance(a, Call) and (a.head == "abs" or (a.head, a.args[-1]) == ("^", TWO)):
            return minus(ONE, self.below(b, "<" if relation == "<=" else "<=", a))
        if not self.inside(a) and isinstance(b, Call) and (b.head == "abs" or (b.head, b.args[-1]) == ("^", TWO)):
            level = a if b.head == "abs" else call("sqrt", a)
            tails = [self.below(level, relation, x) for x in (b.args[0], call("neg", b.args[0]))]
            return call("if", compare(a, "<" if relation == "<" else "<=", ZERO), ONE, plus(*tails))
        mean, deviation, is_spread = self.law(minus(b, a))
        spread = call("Phi", over(mean, deviation))
        certain = call("if", compare(ZERO, relation, mean), ONE, ZERO)
        return spread if is_spread else call("if", compare(deviation, ">", ZERO), spread, certain)


def _products(left: list[_Term], right: list[_Term]) -> list[_Term]:
    if len(left) * len(right) > _MOST_TERMS:
        raise _NoClosedForm
    return [a * b for a in left for b in right]


def _exponential(term: _Term) -> _Term:
    if term.rates or term.curvatures or len(term.powers) > 1 or sum(term.powers.values()) > 2:
        raise _NoClosedForm
    for w, k in term.powers.items():
        return _Term(ONE, rates={w: term.scale}) if k == 1 else _Term(ONE, curvatures={w: term.scale})
    return _Term(call("exp", term.scale))


def _deviation(variance: Expr) -> Expr:
    if isinstance(variance, Call) and variance.head == "^" and variance.args[1] == TWO:
        return call("abs", variance.args[0])
    return variance if variance == ONE else call("sqrt", variance)
