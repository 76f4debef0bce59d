"""Tidies and factors the terms that calculus makes."""

import functools
import math
from fractions import Fraction
from typing import Any

from flint import fmpq_mpoly_ctx

from lemmacheck.errors import Unsupported
from lemmacheck.terms import graph
from lemmacheck.terms.exact.constants import Constants, literal
from lemmacheck.terms.exact.numbers import rational
from lemmacheck.terms.exact.series import plus, times
from lemmacheck.terms.graph import ONE, ZERO, Node, apply
from lemmacheck.terms.quotients import FIELD, Quotient, by_power

_UNDOING = {("log", "exp"), ("sinh", "asinh"), ("asinh", "sinh"), ("tan", "atan"), ("sin", "asin"), ("cos", "acos")}


class Form(Quotient):
    ring = fmpq_mpoly_ctx.get(("p", 64), "deglex")
    most_terms, most_degree = 200, 200


class Algebra:
    """Terms as quotients of polynomials in atoms. A form equals its term where that and its `premises` have values."""

    def __init__(self) -> None:
        self.atoms: list[Node] = []
        self.forms: dict[Node, Form] = {}
        self.shifted: set[Node] = set()

    def form(self, node: Node) -> Form:
        if node not in self.forms:
            self.forms[node] = self.reduced(self.built(node))
        return self.forms[node]

    def reduced(self, form: Form) -> Form:
        """With no square of a root."""
        for i, atom in reversed(list(enumerate(self.atoms))):
            if atom.op == "sqrt" and max(form.top.degrees()[i], form.bottom.degrees()[i]) > 1:
                square, root = self.form(atom.args[0]), self.form(atom)
                top, bottom = (
                    sum((Form.polynomial(k) * square ** (n // 2) * root ** (n % 2) for n, k in parts), Form.number(0))
                    for parts in (by_power(form.top, i).items(), by_power(form.bottom, i).items())
                )
                form = top / bottom
        return form

    def built(self, node: Node) -> Form:
        if node.op == "const":
            return Form.number(rational(node.data))
        if node.op in FIELD:
            return FIELD[node.op](*map(self.form, node.args))
        if node.op in ("neg", "whole"):
            return -self.form(node.args[0]) if node.op == "neg" else self.form(node.args[0])
        if node.op == "where" or not node.args:
            return self.atom(node)
        node = graph.rebuild(node, [self.simplified(arg) for arg in node.args])
        if (value := Constants({}).folded(node)).op == "const":
            return self.form(value)
        if node.op == "pow" and node.args[1].value == Fraction(1, 2):
            return self.form(apply("sqrt", node.args[0]))
        if node.op == "pow" and node.args[1].value in range(-40, 41):
            return self.form(node.args[0]) ** int(node.args[1].value)
        if (node.op, node.args[0].op) in _UNDOING:
            return self.form(node.args[0].args[0])
        if node.op == "pow" and (base := node.args[0].value) and base.numerator == 1 < base.denominator:
            return Form.number(1) / self.form(graph.const(base.denominator) ** node.args[1])
        can_shift = node.op == "gamma" or (node.op == "pow" and node.args[0] is not ZERO)
        if can_shift and (shift := self.whole_part(node.args[-1])) in range(1, 20):
            rest = self.simplified(node.args[-1] - shift)
            self.shifted.add(lower := graph.rebuild(node, [*node.args[:-1], rest]))
            factors = [rest + k if node.op == "gamma" else node.args[0] for k in range(shift)]
            return self.form(functools.reduce(times, factors, lower))
        return self.exponential(node) if node.op == "exp" else self.atom(node)

    def premises(self, node: Node) -> list[Node]:
        """gamma(x + 1) is x*gamma(x), and b^(p + 1) is b*b^p, only where gamma(x) and b^p have values."""
        return [part for part in graph.order([self.simplified(node)]) if part in self.shifted] if self.shifted else []

    def whole_part(self, node: Node) -> int:
        """Of a polynomial's constant term."""
        form = self.form(node)
        return math.floor(literal(form.top[(0,) * Form.ring.nvars()]).value) if form.bottom.is_one() else 0

    def exponential(self, node: Node) -> Form:
        """exp(k*log(u) + v) is u^k*exp(v)."""
        exponent = self.form(node.args[0])
        for i, atom in enumerate(self.atoms):
            if atom.op == "log" and exponent.top.degrees()[i] == 1 and exponent.bottom.degrees()[i] == 0:
                k = Form.of(exponent.top.derivative(i), exponent.bottom)
                rest = exponent - k * self.form(atom)
                return self.form(atom.args[0] ** self.node(k) * apply("exp", self.node(rest)))
        return self.atom(node)

    def atom(self, node: Node) -> Form:
        if node not in self.atoms:
            if len(self.atoms) == Form.ring.nvars():
                raise Unsupported("too many atoms")
            self.atoms.append(node)
        return Form.polynomial(Form.ring.gen(self.atoms.index(node)))

    def node(self, form: Form) -> Node:
        top, bottom = map(self.written, (form.top, form.bottom))
        return top if bottom is ONE else top / bottom

    def written(self, polynomial: Any) -> Node:
        total = ZERO
        for exponents, k in polynomial.terms():
            powers = [x if n == 1 else x ** int(n) for x, n in zip(self.atoms, exponents, strict=False) if n]
            term = functools.reduce(times, powers, literal(abs(k)))
            total = plus(total, term) if k > 0 else -term if total is ZERO else total - term
        return total

    def simplified(self, node: Node) -> Node:
        return self.node(self.form(node))

    def tidy(self, node: Node) -> Node:
        """Simplified, with one exponential in each term."""
        form = self.form(node)
        merged = [ZERO, ZERO]
        for side, polynomial in enumerate((form.top, form.bottom)):
            for exponents, k in polynomial.terms():
                pairs = [(atom, int(n)) for atom, n in zip(self.atoms, exponents, strict=False) if n]
                rate = functools.reduce(plus, [n * atom.args[0] for atom, n in pairs if atom.op == "exp"], ZERO)
                others = [atom**n for atom, n in pairs if atom.op != "exp"]
                merged[side] += functools.reduce(times, others, literal(k) * apply("exp", rate))
        return self.simplified(merged[0] / merged[1])


def factors_of(node: Node) -> list[Node]:
    """Those of its numerator and of its denominator."""
    form = (algebra := Algebra()).form(node)
    return [algebra.written(factor) for part in (form.top, form.bottom) for factor, _ in part.factor()[1]]
