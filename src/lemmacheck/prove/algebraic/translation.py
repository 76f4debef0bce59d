"""Turns a sequent into a system that any counterexample would solve.

Everything here reasons at one supposed counterexample, where the facts and the goal are known to have values. So a
denominator is not 0 and a radicand is not negative. A term that is not algebraic becomes an unknown of its own.
"""

import math
import operator
from fractions import Fraction

from lemmacheck.budget import Budget
from lemmacheck.errors import Unsupported
from lemmacheck.functions import PRIMITIVE
from lemmacheck.prove.algebraic.factors import Known, factors_of
from lemmacheck.prove.algebraic.systems import (
    MOST_TERMS,
    Constraint,
    Polynomial,
    Relation,
    Root,
    System,
    degree_of,
    distinct,
    linked_to,
    reduced,
    ring_of,
)
from lemmacheck.prove.attempts import afford
from lemmacheck.prove.smt.lemmas import bounds_of
from lemmacheck.terms import graph, signs
from lemmacheck.terms.exact import rational
from lemmacheck.terms.graph import Node
from lemmacheck.terms.quotients import FIELD, Quotient, power_size, prime_powers
from lemmacheck.terms.sequent import Sequent, negated

_RELATIONS: dict[str, Relation] = {"lt": ">", "le": ">=", "eq": "=="}
_MOST_UNKNOWNS, _MOST_ROOTS, _DEEPEST_ROOT = 150, 24, 60
_ROOTS_PER_RADICAL = 8
_HIGHEST_POWER = 5000
_ARITHMETIC = (*FIELD, "neg", "whole")


class _Value(Quotient):
    """Its denominator is not 0 at the counterexample."""

    most_terms, most_degree = MOST_TERMS, 10**6


def exponent_of(node: Node) -> Fraction | None:
    """The rational exponent of a power or a square root, if it is of a size that can be worked with."""
    power = Fraction(1, 2) if node.op == "sqrt" else node.args[1].value if node.op == "pow" else None
    return power if power is not None and abs(power) <= _HIGHEST_POWER and power.denominator <= _DEEPEST_ROOT else None


def is_algebraic(node: Node) -> bool:
    return node.op in ("const", *_ARITHMETIC) or exponent_of(node) is not None


def operands(conditions: list[Node]) -> list[Node]:
    """The nodes that the comparisons are made of, down to their unknowns."""
    everything = graph.order(conditions)
    wanted = {arg for condition in conditions for arg in condition.args}
    for node in reversed(everything):
        if node in wanted and is_algebraic(node):
            wanted.update(node.args[:1] if node.op in ("pow", "whole") else node.args)
    return [node for node in everything if node in wanted]


class Translation:
    """The goal must be an inequality that has a value wherever the facts hold."""

    def __init__(self, sequent: Sequent, budget: Budget) -> None:
        self.budget = budget
        facts = [fact for fact in sequent.facts if fact.op in _RELATIONS and not fact.args[0].condition]
        nodes = operands([sequent.goal, *facts])
        self.unknowns = [node for node in nodes if not is_algebraic(node)]
        self.index = math.lcm(*(power.denominator for node in nodes if (power := exponent_of(node)) is not None))
        if len(self.unknowns) > _MOST_UNKNOWNS or self.index > _DEEPEST_ROOT:
            raise Unsupported("too many unknowns or roots")
        afford(budget, 0.5 + 0.04 * len(nodes) + 0.3 * len(facts))
        radicals = sum((exponent_of(node) or 0) % 1 != 0 for node in nodes)
        # The last unknown is kept for making the system homogeneous.
        self.ring = ring_of(len(self.unknowns) + min(_MOST_ROOTS, _ROOTS_PER_RADICAL * radicals) + 1)
        self.one = self.ring.constant(1)
        self.values = {node: _Value(self.ring.gen(i), self.one) for i, node in enumerate(self.unknowns)}
        self.roots: list[Root] = []
        self.known = Known(self.bounds(signs.Signs(sequent.facts)))
        # Simple facts go first, since they tell the signs of denominators.
        for fact in sorted(facts, key=lambda fact: (fact.partial, len(graph.order([fact])))):
            try:
                constraint = self.constraint(fact)
            except Unsupported:
                continue
            self.known.add(constraint)
        self.target = self.constraint(negated(sequent.goal))

    @property
    def system(self) -> System:
        roots, others = tuple(self.roots), self.known.constraints
        positions = {root.position for root in roots}
        # The sign of a root is part of being one.
        others = [c for c in others if not (len(c.polynomial) == 1 and _only(c.polynomial, positions))]
        others = [c for c in others if not (c.polynomial.is_constant() and _is_true(c))]
        return System(self.target, distinct(linked_to(self.target.polynomial, others, roots)), roots)

    def bounds(self, possible: signs.Signs) -> list[Constraint]:
        found = []
        for node in self.unknowns:
            x = self.values[node].top
            if node.op != "var" and not graph.variables_in(node) and (ends := bounds_of(node)):
                found += [Constraint(x - rational(ends[0]), ">="), Constraint(rational(ends[1]) - x, ">=")]
            elif node.op == "sign" or (node.op in PRIMITIVE and PRIMITIVE[node.op].values[1:-1] == "-1, 1"):
                found += [Constraint(1 + x, ">="), Constraint(1 - x, ">=")]
            for side in (1, -1):
                if -side not in possible(node):
                    found.append(Constraint(side * x, ">=" if 0 in possible(node) else ">"))
        return found

    def constraint(self, comparison: Node) -> Constraint:
        gap = self.value(comparison.args[1] - comparison.args[0])
        top, bottom = gap.top, gap.bottom
        relation = _RELATIONS[comparison.op]
        constant, factors = factors_of(bottom, self.budget)
        for factor, count in factors if relation != "==" else ():
            if count % 2:
                top *= self.known.sign(factor, self.budget).direction or factor
        top = reduced(top if constant > 0 else -top, self.roots)
        top = self.known.simplified(Constraint(top, relation), self.budget).polynomial
        return Constraint(self.with_fewest_roots(top, bottom), relation)

    def with_fewest_roots(self, p: Polynomial, nonzero: Polynomial) -> Polynomial:
        """Times the positive roots that leave its terms the simplest roots: clearing 1/sqrt(x) spreads it around."""
        roots = [root for root in self.roots if p.degrees()[root.position] > 0]
        patterns = dict.fromkeys(tuple(int(m[root.position]) for root in roots) for m in p.monoms()) if roots else {}
        if not 2 < len(patterns) <= _MOST_ROOTS:
            return p
        divisor = nonzero.term_content().degrees()
        is_positive = [
            divisor[r.position] > 0 or self.known.sign(self.ring.gen(r.position), self.budget).strict for r in roots
        ]
        shifts = [[-k % self.index * ok for k, ok in zip(pattern, is_positive, strict=True)] for pattern in patterns]

        def burden(shift: list[int]) -> int:
            powers = [[(k + s) % self.index for k, s in zip(pattern, shift, strict=True)] for pattern in patterns]
            weights = [degree_of(root.base) + 1 for root in roots]
            return sum(sum(map(operator.mul, row, weights)) // math.gcd(self.index, *row) for row in powers)

        best = min([[0] * len(roots), *shifts], key=burden)
        return reduced(
            math.prod((self.ring.gen(r.position) ** s for r, s in zip(roots, best, strict=True)), start=p), self.roots
        )

    def value(self, root: Node) -> _Value:
        for node in operands([graph.apply("neg", root)]) if root.op != "const" else [root]:
            if node not in self.values:
                self.values[node] = self.computed(node)
        return self.values[root]

    def computed(self, node: Node) -> _Value:
        if node.op == "const":
            return _Value(self.ring.constant(rational(node.data)), self.one)
        if node.args[0] not in self.values:
            raise Unsupported("an operand was too large")
        a = self.values[node.args[0]]
        if (power := exponent_of(node)) is not None:
            a, size = a if power.denominator == 1 else self.root_of(a, power.denominator), abs(power.numerator)
            if (terms := power_size(a.top, size) + power_size(a.bottom, size)) > MOST_TERMS:
                raise Unsupported("the polynomials are too long")
            bits = max(c.height_bits() for c in (*a.top.coeffs(), *a.bottom.coeffs())) * size
            afford(self.budget, terms * (0.001 + bits * 1e-6))
            result = a**power.numerator
        elif node.op in FIELD:
            b = self.values[node.args[1]]
            afford(self.budget, 0.015 + (len(a.top) + len(a.bottom)) * (len(b.top) + len(b.bottom)) * 2e-5)
            result = FIELD[node.op](a, b)
        else:
            return -a if node.op == "neg" else a
        if not result.bottom.is_constant():
            afford(self.budget, 0.02 + 0.002 * (len(result.top) + len(result.bottom)))
        if not self.roots:
            return result
        return _Value.of(reduced(result.top, self.roots), reduced(result.bottom, self.roots))

    def root_of(self, radicand: _Value, index: int) -> _Value:
        """Factors of known sign get roots of their own, so that sqrt(a*b) is sqrt(a)*sqrt(b)."""
        if not radicand.top:
            return radicand
        (constant, above), (divisor, below) = (factors_of(p, self.budget) for p in (radicand.top, radicand.bottom))
        constant /= divisor
        factors = [*above, *((factor, -count) for factor, count in below)]
        found = [self.known.sign(factor, self.budget) for factor, _ in factors]
        direction = math.prod([s.direction for s, (_, count) in zip(found, factors, strict=True) if count % 2])
        is_evident = direction * constant > 0
        rest = self.one * (1 if constant > 0 else -1)
        parts = [(self.one * prime, count) for prime, count in prime_powers(constant)]
        for (factor, count), sign in zip(factors, found, strict=True):
            if sign.direction and (is_evident or sign.strict or count < 0):
                parts.append((sign.direction * factor, count))
                rest *= sign.direction ** abs(count)
            elif count < 0 or is_evident:
                # An odd power of a denominator is the factor times an even power.
                parts.append((factor**2, count // 2))
                rest *= factor ** (count % 2)
            else:
                rest *= factor**count
        if not rest.is_one():
            self.known.add(Constraint(rest, ">="))
            parts.append((rest, 1))
        top = bottom = self.one
        for base, count in parts:
            whole, fraction = divmod(abs(count), index)
            power = base**whole * (self.root(base) ** (fraction * self.index // index) if fraction else 1)
            top, bottom = (top * power, bottom) if count > 0 else (top, bottom * power)
        return _Value(top, bottom)

    def root(self, base: Polynomial) -> Polynomial:
        for root in self.roots:
            if root.base == base:
                return self.ring.gen(root.position)
        if len(self.unknowns) + len(self.roots) + 1 == self.ring.nvars():
            raise Unsupported("too many roots")
        self.roots.append(root := Root(len(self.unknowns) + len(self.roots), self.index, base))
        r = self.ring.gen(root.position)
        self.known.add(Constraint(r, ">" if self.known.sign(base, self.budget) == (1, True) else ">="))
        return r


def _only(monomial: Polynomial, positions: set[int]) -> bool:
    return degree_of(monomial) == 1 and monomial.monoms()[0].index(1) in positions


def _is_true(constraint: Constraint) -> bool:
    p, relation = constraint
    return relation != ">" if not p else relation != "==" and p.leading_coefficient() > 0
