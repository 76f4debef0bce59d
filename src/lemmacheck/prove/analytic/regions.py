"""The set of points at which a goal must hold: a box, cut down by further inequalities."""

import itertools
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

from flint import fmpq

from lemmacheck.errors import Unsupported
from lemmacheck.prove.analytic import terms
from lemmacheck.prove.analytic.algebra import Algebra
from lemmacheck.prove.analytic.positivity import sign_of_form
from lemmacheck.prove.analytic.sampling import Samples
from lemmacheck.prove.analytic.solving import Bound, implied_bounds
from lemmacheck.prove.analytic.terms import NONNEGATIVE, POSITIVE, UNKNOWN_SIGN, Inequality, variables
from lemmacheck.terms import graph
from lemmacheck.terms.exact.numbers import fraction
from lemmacheck.terms.graph import Node
from lemmacheck.terms.intervals import REALS, Interval, enclose
from lemmacheck.terms.quotients import Quotient

# An end of the box with more bits than this is the rounding of some other bound.
_PLAIN_BITS = 80
_PROPAGATIONS, _LONGEST_SOLVED = 4, 45
# No normal form is begun after this many steps of one piece of work, so that the budget is soon asked again.
_LONGEST_PIECE = 150


class Regions:
    """Makes each region once, and counts the work done on all of them."""

    def __init__(self) -> None:
        # The steps not yet charged, and the shares of their regions that boxes have settled.
        self.unpaid = self.settled = 0.0
        self.made: dict[Any, Region] = {}
        self.solved: dict[Inequality, list[Bound]] = {}
        self.everywhere = Region(self, {}, ())

    def region(self, box: Mapping[Node, Interval], facts: Iterable[Inequality]) -> "Region":
        normal = tuple(dict.fromkeys(map(self.normal, facts)))
        if (key := _key(box, normal)) not in self.made:
            region = Region(self, box, normal)
            if (cores := tuple(dict.fromkeys(map(region.core, region.facts)))) != region.facts:
                region = Region(self, region.box, cores)
            reduced = None if region.is_empty else _key(region.box, region.facts)
            self.made[key] = self.made.setdefault(reduced, region)
        return self.made[key]

    def normal(self, fact: Inequality) -> Inequality:
        return fact if _is_long(fact) else Inequality(self.everywhere.normal(fact.node), fact.strict)

    def plain_bounds(self, fact: Inequality) -> list[Bound]:
        if fact not in self.solved:
            self.solved[fact] = [] if _is_long(fact) else implied_bounds(fact, variables(fact.node), self.everywhere)
        return self.solved[fact]


def _is_long(fact: Inequality) -> bool:
    """Such a fact is kept as it is: it can prune boxes, but solving it would cost more than it tells."""
    return len(terms.parts(fact.node)) > _LONGEST_SOLVED


def _key(box: Mapping[Node, Interval], facts: tuple[Inequality, ...]) -> Any:
    return frozenset([(x, str(span)) for x, span in box.items() if span != REALS]), frozenset(facts)


class Region:
    """The points of `box` at which all of `facts` are defined and true. `bounds` follow from the facts."""

    def __init__(self, regions: Regions, box: Mapping[Node, Interval], facts: tuple[Inequality, ...]) -> None:
        self.regions, self.box, self.is_empty = regions, dict(box), any(span.is_empty for span in box.values())
        self.facts: tuple[Inequality, ...] = ()
        self.bounds: dict[Node, list[Bound]] = {}
        self._forget()
        self.charge(0.05)
        solved = {fact: regions.plain_bounds(fact) for fact in facts}
        self._propagate(solved)
        for fact, bounds in solved.items():
            unsolved = [x for x in variables(fact.node) if all(bound.variable is not x for bound in bounds)]
            if unsolved and not _is_long(fact) and not self.is_empty and not self._is_evident(fact):
                solved[fact] = bounds + implied_bounds(fact, unsolved, self)
        self._propagate(solved)
        self.is_empty = self.is_empty or any(self._is_evident(fact.opposite) for fact in facts)
        kept = [fact for fact in facts if not self.is_empty and not self._is_evident(fact)]
        self.solved = {fact: solved[fact] for fact in kept if fact.strict or (fact.node, True) not in kept}
        self.facts = tuple(self.solved)
        for bound in dict.fromkeys(itertools.chain(*self.solved.values())):
            self.bounds.setdefault(bound.variable, []).append(bound)
        self._forget()

    def _forget(self) -> None:
        self.enclosures: dict[Node, Interval] = {}
        self.signs: dict[Node, int] = {}
        self.algebras: dict[Node, Algebra | None] = {}

    def _propagate(self, solved: Mapping[Inequality, list[Bound]]) -> None:
        for _ in range(_PROPAGATIONS):
            before = dict(self.box)
            for x, node, is_lower, strict in itertools.chain(*solved.values()):
                if self.is_empty:
                    return
                span, old = self.enclose(node), self.span(x)
                if is_lower:
                    new = old.meet(Interval(low=span.low, low_open=strict or span.low_open))
                else:
                    new = old.meet(Interval(high=span.high, high_open=strict or span.high_open))
                if new != old:
                    self.box[x], self.is_empty = new, new.is_empty
                    self._forget()
            if self.box == before:
                return

    def _is_evident(self, fact: Inequality) -> bool:
        return self.rough_sign(fact.node) > fact.strict

    def core(self, fact: Inequality) -> Inequality:
        """The fact without those factors of it whose signs the box tells."""
        if _is_long(fact):
            return fact
        try:
            algebra = self.regions.everywhere.algebra(fact.node)
        except Unsupported:
            return fact
        scale, factors = algebra.factored(algebra.form)
        core = Quotient.number(1 if scale > 0 else -1)
        for factor, power in factors:
            sign = self.rough_sign(algebra.expanded(factor))
            is_told = abs(sign) == POSITIVE or (sign and power < 0)
            core *= (Quotient.number(1 if sign > 0 else -1) if is_told else Quotient.polynomial(factor)) ** power
        return Inequality(algebra.node(core), fact.strict) if scale else fact

    def charge(self, steps: float) -> None:
        self.regions.unpaid += steps

    def span(self, x: Node) -> Interval:
        return self.box.get(x, REALS)

    def enclose(self, node: Node) -> Interval:
        if node not in self.enclosures:
            count = len(self.enclosures)
            enclose(node, self.box, self.enclosures)
            self.charge(0.012 * (1 + len(self.enclosures) - count))
        return self.enclosures[node]

    def rough_sign(self, node: Node) -> int:
        """What interval arithmetic tells of the sign, at the points where the node is defined."""
        span = self.enclose(node)
        if span.is_positive(strictly=False):
            return POSITIVE if span.is_positive() else NONNEGATIVE
        return -POSITIVE if span.is_negative() else -NONNEGATIVE if span.is_negative(strictly=False) else UNKNOWN_SIGN

    def sign(self, node: Node) -> int:
        """What can be told of the sign without a search, at the points where the node is defined."""
        if node not in self.signs:
            self.signs[node] = rough = self.rough_sign(node)
            if abs(rough) < POSITIVE:
                try:
                    self.signs[node] = max(rough, sign_of_form(self.algebra(node), self), key=abs)
                except Unsupported:
                    return rough
        return self.signs[node]

    def algebra(self, node: Node) -> Algebra:
        if node not in self.algebras and self.regions.unpaid < _LONGEST_PIECE:
            self.algebras[node] = None
            self.algebras[node] = Algebra(node, self)
        if not (algebra := self.algebras.get(node)):
            raise Unsupported("the expression has no short normal form")
        return algebra

    def normal(self, node: Node) -> Node:
        """The normal form where it is short enough, and otherwise the node."""
        try:
            algebra = self.algebra(node)
        except Unsupported:
            return node
        return algebra.node(algebra.form)

    def primitive(self, node: Node) -> Node:
        """A positive multiple of the normal form, the same for all multiples of the node."""
        try:
            algebra = self.algebra(node)
        except Unsupported:
            return node
        scale = abs(algebra.factored(algebra.form)[0])
        return algebra.node(algebra.form / Quotient.number(scale or 1))

    @cached_property
    def samples(self) -> Samples:
        return Samples(self)

    @cached_property
    def variables(self) -> list[Node]:
        """Those that the facts tie together."""
        return list(dict.fromkeys(x for fact in self.facts for x in variables(fact.node)))

    def ends(self, x: Node, is_lower: bool) -> list[Bound]:
        """The bounds of x on one side, with that of the box unless it only rounds another."""
        found = [bound for bound in self.bounds.get(x, ()) if bound.is_lower == is_lower]
        edges = [edge for edge in self.edges(x) if edge.is_lower == is_lower]
        return found + [edge for edge in edges if not found or edge.node.data.denominator.bit_length() <= _PLAIN_BITS]

    def edges(self, x: Node) -> list[Bound]:
        span = self.span(x)
        sides = ((span.low, True, span.low_open), (span.high, False, span.high_open))
        return [Bound(x, graph.const(fraction(at)), *kind) for at, *kind in sides if type(at) is fmpq]

    def changed(self, box: Mapping[Node, Interval], facts: Iterable[Inequality]) -> "Region":
        """A region derived from this one, which is empty if this one is."""
        return self if self.is_empty else self.regions.region(box, facts)

    def with_variable(self, x: Node, span: Interval) -> "Region":
        return self.changed({**self.box, x: span._replace(total=True)}, self.facts)

    def assuming(self, *facts: Inequality) -> "Region":
        return self.changed(self.box, [*self.facts, *facts])

    def forgetting(self, fact: Inequality) -> "Region":
        return self.changed(self.box, [other for other in self.facts if other != fact])

    def without(self, x: Node) -> "Region":
        """A region that holds the values of the other variables, at every point of this one."""
        facts = [fact for fact in self.facts if x not in variables(fact.node)]
        for low, high in itertools.product(self.ends(x, True), self.ends(x, False)):
            facts.append(Inequality(terms.difference(high.node, low.node), low.strict or high.strict))
        for bound in self.bounds.get(x, ()):
            # Regularity keeps gamma to positive numbers, but a bound has values below those too.
            has_gamma = any(part.op == "gamma" for part in terms.parts(bound.node))
            needs = terms.regularity(bound.node) if terms.is_smooth(bound.node) and not has_gamma else []
            facts += [Inequality(node, symbol == ">") for node, symbol in needs if symbol != "!=" and variables(node)]
        return self.changed({y: span for y, span in self.box.items() if y is not x}, facts)

    def replacing(self, old: Node, new: Node) -> "Region":
        """The same points, given that the two nodes are equal at each of them."""
        edges = [
            edge.inequality for side in (True, False) for edge in self.ends(old, side) if edge.node.value is not None
        ]
        facts = [Inequality(terms.substitute(node, old, new), strict) for node, strict in [*self.facts, *edges]]
        return self.changed({x: span for x, span in self.box.items() if x is not old}, facts)

    def about(self, node: Node) -> "Region":
        """Without the variables and facts that have no bearing on the node."""
        tied = dict.fromkeys(variables(node))
        for _ in self.facts:
            for fact in self.facts:
                if any(x in tied for x in variables(fact.node)):
                    tied |= dict.fromkeys(variables(fact.node))
        facts = [fact for fact in self.facts if all(x in tied for x in variables(fact.node))]
        if len(facts) == len(self.facts) and all(x in tied for x in self.box):
            return self
        return self.changed({x: span for x, span in self.box.items() if x in tied}, facts)
