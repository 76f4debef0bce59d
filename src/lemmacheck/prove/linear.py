"""Identities of rational functions, and goals that are a combination of the facts with multipliers of known sign.

The multipliers of Farkas's lemma are found by Gaussian elimination over the field of the parameters, such as a step
size. No solver starts, so an easy step of a paper takes about a millisecond.
"""

import functools
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from flint import fmpq_mpoly_ctx

from lemmacheck.budget import Budget
from lemmacheck.claims.verdict import Proof
from lemmacheck.errors import Unsupported
from lemmacheck.terms import graph
from lemmacheck.terms.exact.numbers import fraction, rational
from lemmacheck.terms.graph import Node
from lemmacheck.terms.quotients import FIELD, Quotient, grouped, unknowns_in
from lemmacheck.terms.sequent import Sequent
from lemmacheck.terms.signs import ANY, POSITIVE, ZERO, Possible, Signs, as_difference, signs_under

_MOST_FACTS, _MOST_ATOMS, _LONGEST_FACTORED, _HIGHEST_POWER = 16, 80, 40, 12
_STEPS_PER_NODE, _STEPS_PER_TERM = 0.006, 0.004
_IDENTITY = Proof("identity", "The two sides are equal as rational functions.")


class _Quotient(Quotient):
    most_terms, most_degree = 1500, 60


class _Fact(NamedTuple):
    gap: _Quotient
    signs: Possible


def prove_linearly(sequent: Sequent, budget: Budget) -> Proof | None:
    """For a comparison that has a value wherever the facts hold. Raises Unsupported."""
    return _Combination(sequent, budget).proof()


def _operands(node: Node) -> tuple[Node, ...]:
    """None for an atom."""
    if node.op == "pow" and (k := node.args[1].value) is not None and k.denominator == 1 and abs(k) <= _HIGHEST_POWER:
        return node.args[:1]
    return node.args if node.op in (*FIELD, "neg") else ()


class _Combination:
    def __init__(self, sequent: Sequent, budget: Budget) -> None:
        self.budget, self.signs = budget, budget.kept(Signs, sequent.facts)
        goal, self.wanted = as_difference(sequent.goal)
        if not goal:
            raise Unsupported("the goal is no comparison")
        stated = [(comparison, signs) for comparison, signs in map(as_difference, sequent.facts) if comparison]
        nodes = dict.fromkeys(side for comparison in (goal, *(fact for fact, _ in stated)) for side in comparison.args)
        for node in (pending := list(nodes)):
            pending += [x for x in dict.fromkeys(_operands(node)) if x not in nodes]
            nodes |= dict.fromkeys(_operands(node))
        self.atoms = [node for node in nodes if not _operands(node) and node.op != "const"]
        if len(self.atoms) > _MOST_ATOMS or any(node.condition for node in nodes):
            raise Unsupported("there are too many unknowns")
        budget.spend(_STEPS_PER_NODE * len(nodes))
        self.ring = fmpq_mpoly_ctx.get(("g", len(self.atoms) or 1), "lex")
        self.values = {atom: _Quotient.polynomial(x) for atom, x in zip(self.atoms, self.ring.gens(), strict=False)}
        # Where sqrt(x) occurs, x is its square.
        for root in (atom for atom in self.atoms if atom.op == "sqrt" and atom.args[0].op == "var"):
            self.values[root.args[0]] = self.values[root] ** 2
        self.goal = self.gap(goal)
        self.stated = stated

    def gap(self, comparison: Node) -> _Quotient:
        return self.value(comparison.args[1]) - self.value(comparison.args[0])

    def value(self, root: Node) -> _Quotient:
        for node in graph.order([root], self.values):
            args = [self.values[arg] for arg in _operands(node)]
            if node.op == "const":
                self.values[node] = self.number(rational(node.data))
            elif node.op in FIELD:
                self.values[node] = FIELD[node.op](*args)
            else:
                self.values[node] = -args[0] if node.op == "neg" else args[0] ** int(node.args[1].data)
        return self.values[root]

    def number(self, value: Any) -> _Quotient:
        return _Quotient.polynomial(self.ring.constant(value))

    @functools.cached_property
    def facts(self) -> list[_Fact]:
        return [_Fact(self.gap(comparison), signs) for comparison, signs in self.stated]

    def proof(self) -> Proof | None:
        if not self.goal.top:
            return _IDENTITY if 0 in self.wanted else None
        # A bound on one unknown tells a sign. An order between two is worth adding.
        usable = [f for f in self.facts if len(unknowns_in(f.gap.top)) > 1 or f.signs == ZERO or self.is_bound(f)]
        usable = sorted((f for f in usable if f.signs != ANY - ZERO), key=lambda f: f.signs != ZERO)[:_MOST_FACTS]
        for parameters in self.parameter_sets(usable):
            multipliers = self.solved(usable, parameters)
            if self.is_enough(multipliers):
                count = len(multipliers)
                if not count:
                    return Proof("signs", "The difference of the two sides is a product of factors of known sign.")
                which = "a multiple of an assumption" if count == 1 else f"a combination of {count} assumptions"
                return Proof("linear combination", f"It is {which}, plus a rest, and all their signs are right.")
        return None

    def is_bound(self, fact: _Fact) -> bool:
        return len(fact.gap.top) > 1 and len(unknowns_in(self.goal.top)) <= 2

    def parameter_sets(self, facts: Sequence[_Fact]) -> Iterator[frozenset[int]]:
        """What the multipliers may depend on: the denominators, then factors of known sign, then any common factor."""
        gaps = [self.goal, *(fact.gap for fact in facts)]
        yield (chosen := frozenset(unknowns_in(*(gap.bottom for gap in gaps))))
        monomials = [{i for i, e in enumerate(m) if e} for gap in gaps for m in gap.top.monoms()]
        self.budget.spend(_STEPS_PER_TERM * len(monomials))
        signed = {i for i, atom in enumerate(self.atoms) if self.signs(atom) != ANY}
        for allowed in (signed, set(range(len(self.atoms)))) if facts else ():
            before = chosen
            while counts := Counter(
                i for m in monomials if len(m - chosen) > 1 for i in sorted(m - chosen) if i in allowed
            ):
                chosen |= {counts.most_common(1)[0][0]}
            yield from [chosen] * (chosen != before)

    def solved(self, facts: Sequence[_Fact], parameters: frozenset[int]) -> list[tuple[_Quotient, _Fact]]:
        """Multipliers that cancel the goal's terms: first those whose sign is not known, then as many as they can."""
        others = [i for i in range(self.ring.nvars()) if i not in parameters]
        gaps = [*(fact.gap for fact in facts), self.goal]
        rows: dict[tuple[int, ...], dict[int, _Quotient]] = {}
        for column, gap in enumerate(gaps if facts else ()):
            for powers, coefficient in grouped(gap.top, others).items():
                rows.setdefault(powers, {})[column] = _Quotient.of(coefficient, gap.bottom)

        def has_sign(powers: tuple[int, ...]) -> bool:
            return all(e % 2 == 0 or self.signs(self.atoms[i]) != ANY for i, e in zip(others, powers, strict=True))

        pivots: dict[int, dict[int, _Quotient]] = {}
        for powers in sorted(rows, key=lambda p: (has_sign(p), not any(p), len(rows[p]))):
            if len(pivots) == len(facts):
                break
            row = rows[powers]
            for column, pivot in pivots.items():
                row = self.without(row, column, pivot)
            if columns := [column for column in row if column < len(facts)]:
                pivot = {k: x / row[min(columns)] for k, x in row.items()}
                pivots = {k: self.without(other, min(columns), pivot) for k, other in pivots.items()}
                pivots[min(columns)] = pivot
        return [(row[len(facts)], facts[column]) for column, row in pivots.items() if len(facts) in row]

    def without(self, row: dict[int, _Quotient], column: int, pivot: dict[int, _Quotient]) -> dict[int, _Quotient]:
        if column not in row:
            return row
        self.budget.spend(_STEPS_PER_TERM * sum(4 + len(x.top) for x in pivot.values()))
        changed = {k: row.get(k, self.number(0)) - row[column] * x for k, x in pivot.items()}
        return {k: x for k, x in (row | changed).items() if x.top}

    def is_enough(self, multipliers: Sequence[tuple[_Quotient, _Fact]]) -> bool:
        """This check is all that the proof rests on."""
        rest, possible = self.goal, ZERO
        for multiplier, fact in multipliers:
            if 0 in self.sign(multiplier.bottom):
                return False
            rest -= multiplier * fact.gap
            term = signs_under("mul", self.sign(multiplier.top * multiplier.bottom), fact.signs)
            possible = signs_under("add", possible, term)
        # The rest has a value, as all that it is made of does.
        last = signs_under("div", self.sign(rest.top), self.sign(rest.bottom))
        return bool(last) and signs_under("add", possible, last) <= self.wanted

    def sign(self, polynomial: Any) -> Possible:
        if polynomial.is_constant():
            return frozenset({(polynomial.leading_coefficient() > 0) * 2 - 1}) if polynomial else ZERO
        if len(polynomial) > _LONGEST_FACTORED:
            return ANY
        self.budget.spend(0.05 + 4 * _STEPS_PER_TERM * len(polynomial))
        scale, factors = polynomial.factor()
        found = self.sign(self.ring.constant(scale))
        for factor, power in factors:
            own = self.sign_of_factor(factor)
            found = signs_under("mul", found, own if power % 2 else signs_under("abs", own))
        return found

    def sign_of_factor(self, factor: Any) -> Possible:
        found = self.termwise(factor)
        for gap, signs in [_Fact(self.goal, ANY), *self.facts] if found != POSITIVE else ():
            if divmod(gap.bottom, factor)[1] == 0:
                found -= ZERO
            if signs != ANY and len(gap.top) == len(factor):
                ratio = gap.top.leading_coefficient() / factor.leading_coefficient()
                if gap.top == factor * ratio:
                    found &= signs_under("mul", signs, self.termwise(gap.bottom * ratio) - ZERO)
        return found

    def termwise(self, polynomial: Any) -> Possible:
        found = ZERO
        for exponents, coefficient in polynomial.terms():
            powers = [atom ** int(e) for atom, e in zip(self.atoms, exponents, strict=False) if e]
            term = graph.folded("mul", [graph.const(fraction(coefficient)), *powers])
            found = signs_under("add", found, self.signs(term))
        return found
