"""Hands an inequality between elementary functions to the provers of scalar claims. Sums become plain unknowns."""

import functools
import operator
from fractions import Fraction

from lemmacheck.errors import Unsupported
from lemmacheck.prove.all_sizes.conditions import above, at_least
from lemmacheck.prove.all_sizes.context import Context
from lemmacheck.prove.all_sizes.functions import PI, in_terms
from lemmacheck.prove.all_sizes.grounding import RELATIONS
from lemmacheck.prove.all_sizes.terms import Atom, Exponent, Poly, total
from lemmacheck.terms import graph
from lemmacheck.terms.formulas import X, in_domain
from lemmacheck.terms.graph import Node, apply, relation
from lemmacheck.terms.sequent import Sequent
from lemmacheck.terms.signs import has_sign


class Scalars:
    """Every node that it makes is defined wherever the context's facts hold."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.unknowns: dict[Atom, Node] = {}
        self.facts: dict[Node, None] = {}

    def sequent(self, goal: Poly) -> Sequent:
        wanted = self.condition(goal)
        # Bounds on the goal's unknowns, and then on the few others that those bring in.
        for depth in range(2):
            for atom in list(self.unknowns):
                for gap, strictly in self.context.bounds(atom):
                    trial = Scalars(self.context)
                    trial.unknowns = dict(self.unknowns)
                    try:
                        fact = trial.condition(above(gap) if strictly else at_least(gap))
                    except Unsupported:
                        continue
                    new = [other for other in trial.unknowns if other not in self.unknowns]
                    if not new or (not depth and len(new) == 1 and len(gap.terms) == 2 and not new[0].args):
                        self.unknowns, self.facts = trial.unknowns, self.facts | trial.facts | {fact: None}
        integers = frozenset(node.data for atom, node in self.unknowns.items() if atom.integer)
        return Sequent((), wanted, integers).assuming(*self.facts)

    def condition(self, condition: Poly) -> Node:
        if condition.op in RELATIONS:
            parts = condition.args[0].parts()
            large, small = total(p for p in parts if p.lead > 0), -total(p for p in parts if p.lead < 0)
            return relation(self.term(large), RELATIONS[condition.op], self.term(small))
        if condition.op in ("and", "or"):
            return apply(condition.op, *map(self.condition, condition.args))
        if condition.value is None:
            raise Unsupported("a quantifier")
        return graph.const(bool(condition.value))

    def term(self, term: Poly) -> Node:
        parts = []
        for monomial, c in term.terms.items():
            exponent = total(atom.args[0] * e for atom, e in monomial if atom.op == "exp")
            plain = [(atom, e) for atom, e in monomial if atom.op != "exp"]
            top = [self.power(atom, e) for atom, e in plain if e > 0]
            top += [apply("exp", self.term(exponent))] if len(plain) < len(monomial) else []
            top = [graph.const(c), *top] if c != 1 or not top else top
            below = [self.power(atom, -e) for atom, e in plain if e < 0]
            for atom in (atom for atom, e in plain if e < 0):
                self.signed(atom.args[0] if atom.op in ("group", "abs") else atom.term, strictly=True)
            parts.append(functools.reduce(operator.truediv, below, functools.reduce(operator.mul, top)))
        return functools.reduce(operator.add, parts) if parts else graph.ZERO

    def power(self, atom: Atom, exponent: Exponent) -> Node:
        base = self.atom(atom)
        return base if exponent == 1 else apply("sqrt", base) if exponent == Fraction(1, 2) else base**exponent

    def signed(self, term: Poly, *, strictly: bool) -> Node:
        """|term|, which must not be 0 if `strictly`."""
        node, sign = self.term(term), self.context.sign(term)
        if strictly and abs(sign) < 2:
            raise Unsupported("a denominator or the argument of a logarithm may be 0")
        self.facts[has_sign(node, sign)] = None
        return node if sign > 0 else self.term(-term) if sign else apply("abs", node)

    def is_in_domain(self, function: Atom) -> bool:
        return self.context.decides(in_terms(in_domain(function.data, X), function.args[0]))

    def atom(self, atom: Atom) -> Node:
        match atom.op:
            case "group":
                return self.term(atom.args[0])
            case "abs":
                return self.signed(atom.args[0], strictly=False)
            case "log":
                return apply("log", self.signed(atom.args[0], strictly=True))
            case "min" | "max" | "floor" | "named" if not atom.data or self.is_in_domain(atom):
                return apply(atom.data or atom.op, *map(self.term, atom.args))
            case op if op in (*RELATIONS, "and", "or"):
                return apply("where", self.condition(atom.term), 1, 0)
        if atom is PI:
            return graph.PI
        if atom not in self.unknowns:
            node = self.unknowns[atom] = graph.variable(f"u{len(self.unknowns)}")
            self.facts |= {has_sign(node, sign): None for sign in (self.context.atom_sign(atom), atom.sign)}
        return self.unknowns[atom]
