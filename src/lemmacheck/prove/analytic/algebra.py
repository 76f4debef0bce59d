"""Brings an expression to a normal form: a quotient of polynomials in atoms such as x, exp(x) and log(1 + x).

The normal form is defined, and equal to the expression, at each point of a region at which the expression is defined.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Protocol

from flint import fmpq

from lemmacheck.errors import Unsupported
from lemmacheck.functions import ODD, PRIMITIVE
from lemmacheck.prove.analytic import terms
from lemmacheck.prove.analytic.terms import POSITIVE
from lemmacheck.terms import graph
from lemmacheck.terms.exact import rational, sign_of
from lemmacheck.terms.exact.numbers import fraction
from lemmacheck.terms.formulas import at
from lemmacheck.terms.graph import ONE, PI, Node, apply
from lemmacheck.terms.quotients import FIELD, Quotient, grouped, prime_powers, unknowns_in

_FINEST_ROOT, _HIGHEST_EXPANDED = 1000, 24
_MOST_FACTORED_TERMS, _HIGHEST_FACTORED = 200, 40
_HALF = Fraction(1, 2)
number, polynomial = Quotient.number, Quotient.polynomial


class Setting(Protocol):
    def sign(self, node: Node) -> int: ...

    def charge(self, steps: float) -> None: ...


@dataclass(frozen=True)
class Atom:
    """Its generator stands for base^(1/fineness). A `group` is a base that is itself a form, such as a radicand."""

    base: Node
    fineness: int
    kind: str
    argument: Quotient | None
    name: str

    @property
    def variables(self) -> tuple[Node, ...]:
        return terms.variables(self.base)

    def power(self, degree: int) -> Node:
        exponent = Fraction(degree, self.fineness)
        if self.kind == "exp":
            return apply("exp", _scaled(exponent, self.base.args[0]))
        return self.base if exponent == 1 else apply("sqrt", self.base) if exponent == _HALF else self.base**exponent


class _TooCoarse(Exception):
    """An atom needs a finer root than the one that its generator stands for."""


class Algebra:
    """`form` is the normal form of the node. Raises Unsupported if that is too long."""

    def __init__(self, node: Node, setting: Setting) -> None:
        self.setting = setting
        self.fineness: dict[Node, int] = {}
        while True:
            self.atoms: dict[int, Atom] = {}
            self.indices: dict[Node, int] = {}
            self.relations: list[Any] = []
            self.forms: dict[Node, Quotient] = {}
            self.nodes: dict[str, Node] = {}
            self.factorings: dict[str, tuple[Any, list[tuple[Any, int]]]] = {}
            try:
                self.form = self._of(node)
                break
            except _TooCoarse:
                continue

    def of(self, node: Node) -> Quotient | None:
        """The form of another node that is defined at the same points, if it fits the generators chosen so far."""
        before = dict(self.fineness)
        try:
            return self._of(node)
        except (_TooCoarse, Unsupported):
            self.fineness = before | {atom.base: atom.fineness for atom in self.atoms.values()}
            return None

    def _of(self, node: Node) -> Quotient:
        if (form := self.forms.get(node)) is None:
            form = self._build(node)
            for relation in reversed(self.relations):
                form = Quotient.of(form.top % relation, form.bottom % relation)
            self.setting.charge(0.012 + 0.0006 * len(form.top) * (1 + len(form.bottom) ** 0.5))
            self.forms[node] = form
        return form

    def _build(self, node: Node) -> Quotient:
        if node.op == "const":
            return number(rational(node.data))
        if node.op in ("var", "pi", "where", "whole", "undefined"):
            return self.raised(node, Fraction(1))
        args = [self._of(arg) for arg in node.args]
        a, b = args[0], args[-1]
        match node.op:
            case op if op in FIELD:
                return FIELD[op](a, b)
            case "neg":
                return -a
            case "sqrt":
                return self.power(a, _HALF)
            case "pow" if b.rational is not None:
                return self.power(a, fraction(b.rational))
            case "pow" if self.sign(a) == POSITIVE:
                return self.exp(b * self.log(a))
            case "pow" if a.top.is_zero() and self.sign(b) == POSITIVE:
                return a
            case "exp" | "log" | "abs":
                return getattr(self, node.op)(a)
            case "min" | "max" if sign := self.sign(a - b):
                return a if (sign > 0) == (node.op == "max") else b
            case op if op in PRIMITIVE and PRIMITIVE[op].identity:
                return self._of(at(PRIMITIVE[op].identity, node.args[0]))
            case "sin" | "cos":
                return self.sine_and_cosine(a)[node.op == "cos"]
            case "erfc" if self.leans_down(a):
                return number(2) - self.function("erfc", -a)
            case op if op in PRIMITIVE and not PRIMITIVE[op].poles:
                is_mirrored = PRIMITIVE[op].parity == ODD and self.leans_down(a)
                return -self.function(op, -a) if is_mirrored else self.function(op, a)
        rebuilt = apply(node.op, *map(self.node, args))
        return self._of(rebuilt) if rebuilt.op == "const" else self.raised(rebuilt, Fraction(1))

    def sign(self, form: Quotient) -> int:
        return self.setting.sign(self.node(form))

    def raised(self, base: Node, exponent: Fraction, argument: Quotient | None = None, kind: str = "") -> Quotient:
        """A power of an atom, which is not negative unless the exponent is an integer."""
        fineness = math.lcm(self.fineness.get(base, 1), exponent.denominator)
        if fineness > _FINEST_ROOT or abs(exponent) * fineness > 2 * _FINEST_ROOT:
            whole = Atom(base, exponent.denominator, kind or base.op, None, "").power(abs(exponent.numerator))
            inner = argument * number(rational(abs(exponent))) if argument and base.op == whole.op == "exp" else None
            return self.raised(whole, Fraction(1 if exponent > 0 else -1), inner)
        self.fineness[base] = fineness
        if (index := self.indices.get(base)) is None:
            # Later atoms come earlier in the ring's order, so that a remainder lowers the powers of a root.
            if (index := Quotient.ring.nvars() - 1 - len(self.atoms)) < 0:
                raise Unsupported("too many different terms")
            self.indices[base] = index
            self.atoms[index] = Atom(base, fineness, kind or base.op, argument, graph.describe(base, 4))
            if kind == "group" and fineness > 1 and argument and argument.bottom.is_one():
                self.relations.append(Quotient.ring.gen(index) ** fineness - argument.top)
        elif self.atoms[index].fineness != fineness:
            raise _TooCoarse
        if kind == "group" and fineness > 1 and abs(exponent) > 4 * _HIGHEST_EXPANDED:
            raise Unsupported("the relation of this root would expand too high a power")
        return polynomial(Quotient.ring.gen(index)) ** int(exponent * fineness)

    def generator_of(self, form: Quotient) -> Atom | None:
        is_single = form.bottom.is_one() and len(form.top) == 1 and form.top.total_degree() == 1
        return self.atoms[unknowns_in(form.top)[0]] if is_single and form.top.leading_coefficient() == 1 else None

    def positive_parts(self, form: Quotient, nonzero: bool) -> list[tuple[Quotient, int]]:
        """Writes a form that is not negative as a product of powers of such forms."""
        scale, factors = self.factored(form)
        signs = [self.sign(polynomial(factor)) for factor, _ in factors]
        all_told = nonzero or all(sign or power % 2 == 0 for sign, (_, power) in zip(signs, factors, strict=True))
        found, untold = [], []
        for sign, (factor, power) in zip(signs, factors, strict=True):
            # A factor that may vanish would leave the sign of the others open.
            if (sign or power % 2 == 0) and (all_told or abs(sign) == POSITIVE or power < 0):
                found.append(
                    (polynomial(factor * (1 if sign > 0 else -1)) if sign else self.abs(polynomial(factor)), power)
                )
                scale *= -1 if sign < 0 and power % 2 else 1
            else:
                untold.append((polynomial(factor), power))
        direction = number(1 if scale > 0 else -1)
        if len(untold) == 1 and untold[0][1] % 2:
            found.append((direction * untold[0][0], untold[0][1]))
        elif untold:
            found.append((math.prod([factor**power for factor, power in untold], start=direction), 1))
        elif scale <= 0:
            raise Unsupported("a root or logarithm of what is not positive")
        return found + [(number(prime), count) for prime, count in prime_powers(scale)]

    def power(self, form: Quotient, exponent: Fraction) -> Quotient:
        if exponent.denominator == 1 and (abs(exponent) <= _HIGHEST_EXPANDED or len(form.top) + len(form.bottom) <= 2):
            return form ** int(exponent)
        if exponent.denominator == 1:
            return self.raised(self.node(form), exponent, form, "group")
        if form.top.is_zero():
            return form
        result = number(1)
        for part, times in self.positive_parts(form, nonzero=exponent < 0):
            result *= self.root(part, exponent * times)
        return result

    def root(self, part: Quotient, exponent: Fraction) -> Quotient:
        if exponent.denominator == 1:
            return self.power(part, exponent)
        if atom := self.generator_of(part):
            return self.raised(atom.base, exponent / atom.fineness, atom.argument, atom.kind)
        return self.raised(self.node(part), exponent, part, "group")

    def abs(self, form: Quotient) -> Quotient:
        if sign := self.sign(form):
            return form if sign > 0 else -form
        return self.function("abs", -form if self.leans_down(form) else form)

    def log(self, form: Quotient) -> Quotient:
        total = number(0)
        for part, times in self.positive_parts(form, nonzero=True):
            atom = self.generator_of(part)
            if atom and atom.argument and atom.kind in ("exp", "group"):
                inner = atom.argument if atom.kind == "exp" else self.log(atom.argument)
            else:
                inner = self.function("log", part**atom.fineness if atom else part)
            total += inner * number(fmpq(times, atom.fineness if atom else 1))
        return total

    def exp(self, form: Quotient) -> Quotient:
        result = number(1)
        whole, rest = divmod(form.top, form.bottom)
        for top, bottom in ((whole, result.bottom), (rest, form.bottom)):
            for exponents, coefficient in top.terms():
                term = Quotient.of(Quotient.ring.from_dict({exponents: 1}), bottom)
                atom = self.generator_of(term)
                if atom and atom.kind == "log" and atom.fineness == 1 and atom.argument:
                    result *= self.root(atom.argument, fraction(coefficient))
                else:
                    result *= self.raised(apply("exp", self.node(term)), fraction(coefficient), term)
        return result

    def leans_down(self, form: Quotient) -> bool:
        """Picks one of form and -form, preferring the one that is not negative."""
        if form.top.is_zero():
            return False
        return (self.sign(form) or form.top.leading_coefficient()) < 0

    def function(self, op: str, argument: Quotient) -> Quotient:
        node = apply(op, self.node(argument))
        if op != "log" and not terms.variables(node) and math.isfinite(value := terms.approximate(node)):
            for unit, size in ((ONE, 1), (PI, math.pi)):
                guess = Fraction(value / size).limit_denominator(12)
                if abs(guess * size - value) < 1e-12 and sign_of(node - guess * unit) == 0:
                    return self._of(_scaled(guess, unit) if guess else graph.ZERO)
        return self.raised(node, Fraction(1), argument)

    def sine_and_cosine(self, angle: Quotient) -> tuple[Quotient, Quotient]:
        quarters = 0
        if PI in self.indices and angle.bottom.is_one():
            pi = self._of(PI)
            quarters = int((2 * angle.top[pi.top.monomial(0)]).floor())
            angle -= pi * number(fmpq(quarters, 2))
        side = number(-1 if self.leans_down(angle) else 1)
        sine = self.function("sin", angle * side) * side
        count = len(self.atoms)
        cosine = self.function("cos", angle * side)
        if len(self.atoms) > count and self.generator_of(cosine) and self.generator_of(sine * side):
            self.relations.append(cosine.top**2 + sine.top**2 - 1)
        for _ in range(quarters % 4):
            sine, cosine = cosine, -sine
        return sine, cosine

    def factored(self, form: Quotient) -> tuple[Any, list[tuple[Any, int]]]:
        """A rational, and polynomials with their powers, which are negative in the denominator."""
        (up, above), (down, below) = self.factors(form.top), self.factors(form.bottom)
        return up / down, above + [(factor, -power) for factor, power in below]

    def factors(self, poly: Any) -> tuple[Any, list[tuple[Any, int]]]:
        if poly.is_constant():
            return polynomial(poly).rational, []
        if (key := str(poly)) not in self.factorings:
            content = poly.term_content()
            rest, found = (
                poly / content,
                [(Quotient.ring.gen(i), int(content.degrees()[i])) for i in unknowns_in(content)],
            )
            # Without this, 1 - x would fall into 1 - sqrt(x) and 1 + sqrt(x).
            strides = [
                max(1, int(stride)) if index in self.atoms and self.atoms[index].fineness > 1 else 1
                for index, stride in enumerate(rest.deflation()[1])
            ]
            rest = rest.deflate(strides)
            is_small = len(rest) <= _MOST_FACTORED_TERMS and rest.total_degree() <= _HIGHEST_FACTORED
            self.setting.charge(0.03 + is_small * 0.004 * len(rest) * max(1, int(rest.total_degree()) - 1))
            scale, factors = rest.factor() if is_small else (fmpq(1), [(rest, 1)])
            found += [(factor.inflate(strides), int(power)) for factor, power in factors]
            self.factorings[key] = scale * content.leading_coefficient(), found
        return self.factorings[key]

    def node(self, form: Quotient) -> Node:
        if form.bottom.is_one():
            return self.expanded(form.top)
        scale, factors = self.factors(form.bottom)
        powers = [
            self.expanded(factor**power) if power == 1 or len(factor) == 1 else self.expanded(factor) ** power
            for factor, power in factors
        ]
        return self.expanded(form.top / scale) / _product(powers)

    def expanded(self, poly: Any) -> Node:
        if (key := str(poly)) not in self.nodes:
            self.setting.charge(0.01 + 0.035 * len(poly))
            atoms = sorted([(self.atoms[index].name, index) for index in unknowns_in(poly)])
            rows = [(c < 0, [-int(powers[i]) for _, i in atoms], fraction(abs(c))) for powers, c in poly.terms()]
            total = graph.ZERO
            for is_negative, powers, size in sorted(rows):
                factors = [self.atoms[i].power(-power) for (_, i), power in zip(atoms, powers, strict=True) if power]
                term = _scaled(size, _product(factors))
                total = terms.difference(total, term) if is_negative else term if total is graph.ZERO else total + term
            self.nodes[key] = total
        return self.nodes[key]

    def by_growth(self, poly: Any) -> list[Any]:
        """Polynomials whose sum it is, each with a single product of exponentials and roots."""
        atoms = [(index, self.atoms[index]) for index in unknowns_in(poly)]
        indices = [i for i, atom in atoms if atom.variables and (atom.kind in ("exp", "group") or atom.fineness > 1)]
        generators = [Quotient.ring.gen(index) for index in indices]
        return [math.prod(map(pow, generators, powers), start=rest) for powers, rest in grouped(poly, indices).items()]


def _scaled(scale: Fraction, node: Node) -> Node:
    if node is ONE:
        return graph.const(scale)
    return node if scale == 1 else -node if scale == -1 else scale * node


def _product(factors: list[Node]) -> Node:
    """With the exponentials merged, so that a large and a small one do not overflow."""
    exponents = [factor.args[0] for factor in factors if factor.op == "exp"]
    if len(exponents) > 1:
        factors = [factor for factor in factors if factor.op != "exp"]
        factors.append(apply("exp", sum(exponents[1:], start=exponents[0])))
    return math.prod(factors[1:], start=factors[0]) if factors else ONE
