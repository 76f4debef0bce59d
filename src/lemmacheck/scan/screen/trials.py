"""Tries a step under one set of premises after another, to find few under which it holds."""

import itertools
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lemmacheck.scan.context.facts import Fact
from lemmacheck.scan.context.scope import Scope
from lemmacheck.scan.notation.forms import atoms, heading, headings, key
from lemmacheck.scan.notation.symbols import (
    Unknown,
    is_bound,
    is_expectation,
    is_symbol,
    operands,
    rank_of,
    shown,
    symbols_in,
)
from lemmacheck.scan.screen.model import POINTS, POSITIVE, SLACK, TIGHT, Model, Unmodelled, World
from lemmacheck.scan.screen.norms import norm_axioms
from lemmacheck.scan.screen.premises import Premise, instances
from lemmacheck.syntax.tokens import spelled_out
from lemmacheck.syntax.tree import Call, Compare, Expr, Name, walk

_MOST_PREMISES, _MOST_PAIRED, _MOST_DEFINITIONS, _FEWEST_POINTS = 12, 5, 10, 5
_MOST_FACTS, _MOST_CANCELLING = 50, 2
_EVERY_POINT = np.ones(POINTS, dtype=bool)
_PARAMETERS = frozenset("αβγδηλρnmdkTKLH")


@dataclass(frozen=True)
class Outcome:
    """At each point, whether it counts, whether the relation holds, and whether the sides are equal."""

    counts: np.ndarray
    is_true: np.ndarray
    is_equal: np.ndarray

    def everywhere(self, truth: np.ndarray, stop: int, fewest: int = _FEWEST_POINTS) -> bool:
        counts = self.counts[:stop]
        return bool(counts.sum() >= fewest and truth[:stop][counts].all())

    @property
    def holds(self) -> bool:
        return self.everywhere(self.is_true, POINTS)

    @property
    def holds_if_positive(self) -> bool:
        return self.everywhere(self.is_true, POSITIVE)

    @property
    def is_tight(self) -> bool:
        return self.everywhere(self.is_equal, TIGHT, 3)

    @property
    def failing_share(self) -> float:
        counts = self.counts[:POSITIVE]
        return float((~self.is_true[:POSITIVE][counts]).mean()) if counts.sum() >= _FEWEST_POINTS else 0.0


def outcome(model: Model, statement: Compare, admissible: np.ndarray | bool = True) -> Outcome:
    left, right = map(model, statement.terms)
    gap, size = left - right, np.abs(left) + np.abs(right)
    is_equal = np.abs(gap) <= 1e-9 * size + 1e-12 * ((left == 0) | (right == 0) | (size < 1e-13))
    relation = statement.relations[0]
    beyond = gap < 0 if relation[0] == "<" else gap > 0
    is_true = (
        is_equal
        if relation == "=="
        else ~is_equal
        if relation == "!="
        else beyond | is_equal
        if "=" in relation
        else beyond & ~is_equal
    )

    def at_points(truth: np.ndarray) -> np.ndarray:
        return truth.all(axis=(-2, -1)) & _EVERY_POINT

    return Outcome(at_points(np.isfinite(gap)) & admissible, at_points(is_true), at_points(is_equal))


class Trial:
    """The step in a model of some premises. Each is solved for an atom, or else sifts the points."""

    def __init__(self, screen: "Screen", premises: Sequence[Premise]) -> None:
        self.screen, self.premises = screen, tuple(premises)
        self.rules: dict[str, Expr] = {}
        self.sifting: list[Premise] = []
        present = dict(screen.present)
        pending = list(premises)
        while solvable := [(p, pivot) for p in pending if (pivot := self.pivot(p, present))][:1]:
            ((premise, pivot),) = solvable
            self.rules[pivot] = premise.solutions[pivot]
            present |= atoms(self.rules[pivot])
            pending.remove(premise)
        self.sifting = pending
        self.model = Model(screen.world, self.rules, screen.free) if self.rules else screen.free

    def pivot(self, premise: Premise, present: dict[str, Expr]) -> str | None:
        free = [name for name in premise.solutions if name in present and name not in self.rules]
        if premise.fact.is_definition and key(premise.statement.terms[0]) in free:
            free = [key(premise.statement.terms[0])]
        left, right = map(atoms, self.screen.goal.terms)
        free.sort(
            key=lambda name: (
                name in left and name in right,
                name in self.screen.world.integers,
                isinstance(present[name], Name),
            )
        )
        is_whole = lambda name: name not in self.screen.world.integers or premise.is_equation  # noqa: E731
        return next(
            (name for name in free if is_whole(name) and name not in self.reached(premise.solutions[name])), None
        )

    def reached(self, expr: Expr) -> dict[str, Expr]:
        """The atoms that its value depends on."""
        found, pending = {}, [expr]
        while pending:
            for name, atom in atoms(pending.pop()).items():
                if name not in found:
                    found[name] = atom
                    pending += [self.rules[name]] if name in self.rules else []
        return found

    @cached_property
    def imbalance(self) -> int:
        """How many symbols only one side depends on."""
        left, right = (
            {heading(atom) for name, atom in self.reached(side).items() if is_symbol(atom) and name not in self.rules}
            for side in self.screen.goal.terms
        )
        return sum(not is_bound(name) and not name.startswith(SLACK) for name in left ^ right)

    @property
    def is_tried(self) -> bool:
        return "outcome" in vars(self)

    @cached_property
    def admissible(self) -> np.ndarray:
        ruled = [sign for sign in self.screen.signs if not self.rules.keys().isdisjoint(map(key, sign.statement.terms))]
        tests = [premise.statement for premise in (*self.sifting, *ruled)]
        mask = np.ones(POINTS, dtype=bool)
        for test in tests:
            found = outcome(self.model, test)
            mask &= found.counts & found.is_true
        return mask

    def of(self, statement: Compare) -> Outcome:
        try:
            return outcome(self.model, statement, self.admissible)
        except (Unmodelled, ValueError, RecursionError):
            return Outcome(*[np.zeros(POINTS, dtype=bool)] * 3)

    def may_be_tight(self, statement: Compare) -> bool:
        """A quick first test, for the hundreds of edits of one step."""
        try:
            left, right = (self.model(side)[:TIGHT] for side in statement.terms)
        except (Unmodelled, ValueError, RecursionError):
            return False
        return bool((np.abs(left - right) <= 1e-6 * np.abs(left) + 1e-9).any())

    @cached_property
    def outcome(self) -> Outcome:
        return self.of(self.screen.goal)


class Screen:
    def __init__(self, goal: Compare, scope: Scope) -> None:
        self.goal, self.scope, self.present = goal, scope, atoms(goal)
        self.unfolded: dict[Premise | None, list[Premise]] = {}
        self.definitions = self.unfolding(None)
        self.others = self.fitted()
        involved = [goal, *(premise.statement for premise in (*self.others, *self.definitions))]
        self.signs, bounds = self.signs_of(involved)
        self.world = World(bounds, _integers(involved), _constants(involved, self.random_symbols()))
        self.free = Model(self.world, {})
        self.trials: dict[frozenset[Premise], Trial] = {}

    def random_symbols(self) -> set[str]:
        """The headings of what is called random, is named like it, or is defined from what is averaged."""
        called = self.scope.scopes.notation.random
        expectations = [part.args for part in walk(self.goal) if isinstance(part, Call) and is_expectation(part)]
        if not any(heading(law) == "E" for _, law in expectations):
            return set()
        inside = {heading(s) for body, _ in expectations for s in symbols_in(body)}
        found = {name for name in inside if name.partition("{")[0] in called or name[0] in "XYZ"}
        drawn = inside - {heading(s) for s in _outside(self.goal)} - _PARAMETERS
        return found | {
            heading(p.statement.terms[0]) for p in self.definitions if headings(p.statement.terms[1]) & (found | drawn)
        }

    def fitted(self) -> list[Premise]:
        """The premises that best cover what only one side has, and bring in least that is new."""
        left, right = (atoms(side).keys() for side in self.goal.terms)
        meant = [p.statement.terms[1] for p in self.definitions if key(p.statement.terms[0]) in left ^ right][:4]
        present = {name: atom for expr in meant for name, atom in atoms(expr).items()} | self.present
        facts = self.scope.facts_about({name for expr in (self.goal, *meant) for name in headings(expr)})
        has_chance = any(map(is_expectation, walk(self.goal)))
        found: dict[str, tuple[float, Premise]] = {}
        for distance, fact in enumerate(
            [fact for fact in facts if not fact.bound and not (fact.is_likely and has_chance)][:_MOST_FACTS]
        ):
            for premise in instances(fact, present):
                if _says_something(premise, present):
                    own = [
                        name
                        for name, atom in atoms(premise.statement).items()
                        if not isinstance(atom, Name) or name in left ^ right or name not in present
                    ]
                    score = sum(2 if name in left ^ right else 0.7 if name in present else -1 for name in own) / (
                        1 + len(own)
                    )
                    found.setdefault(key(premise.statement), (score - distance / _MOST_FACTS, premise))
        axioms = list(norm_axioms(self.present, self.scope.step))
        return axioms + [premise for _, premise in sorted(found.values(), key=lambda pair: -pair[0])[:_MOST_PREMISES]]

    def unfolding(self, premise: Premise | None) -> list[Premise]:
        """The nearest definition of each symbol in the step and the premise, and of those that these bring in."""
        if premise not in self.unfolded:
            found = {key(p.statement.terms[0]): p for p in self.unfolded.get(None, [])}
            new = (
                {name: atom for name, atom in atoms(premise.statement).items() if name not in self.present}
                if premise
                else self.present
            )
            unfolded: set[str] = set()
            for _ in range(3):
                symbols = {atom.name for atom in new.values() if isinstance(atom, (Name, Unknown))} - unfolded
                added = []
                for fact in self.scope.facts_about(symbols):
                    left = fact.statement.terms[0]
                    if fact.is_definition and is_symbol(left) and heading(left) in symbols:
                        for instance in instances(fact, new):
                            defined = key(instance.statement.terms[0])
                            if defined in new and defined not in found and len(found) < _MOST_DEFINITIONS:
                                added.append(found.setdefault(defined, instance))
                unfolded |= {heading(p.statement.terms[0]) for p in added}
                new = {name: atom for p in added for name, atom in atoms(p.statement.terms[1]).items()}
            self.unfolded[premise] = list(found.values())
        return self.unfolded[premise]

    def signs_of(self, statements: Sequence[Expr]) -> tuple[list[Premise], dict[str, tuple[float, float]]]:
        """The bounds on single symbols. Where two disagree, the nearer stands."""
        present = {name: atom for statement in statements for name, atom in atoms(statement).items()}
        symbols = sorted({name for statement in statements for name in headings(statement)})
        facts = [fact for fact in self.scope.facts_about(symbols) if fact.bound and heading(fact.bound[0]) in symbols]
        if any(map(is_expectation, walk(self.goal))):
            facts = [fact for fact in facts if not fact.is_likely or fact.mood != "asserted"]
        signs: list[Premise] = []
        strict: set[str] = set()
        bounds: dict[str, tuple[float, float]] = {}
        for fact in [*facts, *filter(None, map(self.scope.sign_of, symbols))]:
            assert fact.bound
            symbol, relation, value = fact.bound
            old = low, high = bounds.get(heading(symbol), (-math.inf, math.inf))
            low, high = (max(low, value), high) if relation[0] == ">" else (low, min(high, value))
            is_new = (low, high) != old or (len(relation) == 1 and heading(symbol) not in strict and value in old)
            if low < high and is_new and (found := _everywhere(fact, present)):
                bounds[heading(symbol)] = low, high
                strict.update([heading(symbol)] * (len(relation) == 1))
                signs += found
        return signs, bounds

    def trial(self, premises: Sequence[Premise]) -> Trial:
        if (chosen := frozenset(premises)) not in self.trials:
            distinct = {key(premise.statement): premise for premise in reversed(premises)}
            self.trials[chosen] = Trial(self, list(distinct.values())[::-1])
        return self.trials[chosen]

    def candidates(self) -> Iterator[Sequence[Premise]]:
        yield ()
        yield from ([premise] for premise in self.others)
        yield self.definitions
        for premise in self.others:
            siblings = [other for other in self.others if other.fact is premise.fact]
            yield siblings
            yield [*siblings, *self.unfolding(premise)]
            yield [premise, *self.unfolding(premise)]
        yield from itertools.combinations(self.others[:_MOST_PAIRED], 2)
        yield from ([*self.others[:_MOST_PAIRED], extra] for extra in self.others[_MOST_PAIRED : 2 * _MOST_PAIRED])
        yield self.others
        yield [*self.others, *self.definitions]

    def consistent(self, premises: Sequence[Premise]) -> list[Premise]:
        """As many as leave the model some points, nearest first."""
        chosen: list[Premise] = []
        for premise in premises:
            if self.trial([*chosen, premise]).outcome.counts[:POSITIVE].sum() >= 2 * _FEWEST_POINTS:
                chosen.append(premise)
        return chosen

    def support(self) -> Trial | None:
        """Premises under which the step holds. Best are those of which it is an exact consequence."""
        best: tuple[tuple[bool, bool], Trial] | None = None
        for premises in self.candidates():
            trial = self.trial(premises)
            if premises and self.goal.relations == ("==",) and trial.imbalance > _MOST_CANCELLING:
                continue
            found = trial.outcome
            if found.holds_if_positive and (not best or (found.is_tight, found.holds) > best[0]):
                best = (found.is_tight, found.holds), trial
                if found.is_tight or (found.holds and not premises):
                    break
        return best and self.trimmed(best[1], self.goal)

    def binding(self, premises: Sequence[Premise]) -> list[Premise]:
        """Without those that any point can meet, by the choice of a symbol that nothing else has."""
        kept = list(premises)
        for premise in 2 * kept[::-1]:
            others = {
                name
                for other in (self.goal, *(p.statement for p in kept if p is not premise))
                for name in headings(other)
            }
            own = atoms(premise.statement)
            is_free = any(
                is_symbol(own[name]) and heading(own[name]) not in (*others, *self.world.bounds)
                for name in premise.solutions
                if name in own
            )
            if is_free and premise in kept:
                kept.remove(premise)
        return kept

    def holds_within(self, interval: tuple[float, float]) -> bool:
        """Whether it holds with no premise, if all parameters that the facts let lie in the interval do."""
        bounds = dict(self.world.bounds)
        for name in (heading(s) for s in symbols_in(self.goal) if isinstance(s, Name) and not is_bound(s.name)):
            low, high = bounds.get(name, (-math.inf, math.inf))
            if max(low, interval[0]) < min(high, interval[1]) and name not in self.world.integers:
                bounds[name] = max(low, interval[0]), min(high, interval[1])
        try:
            return outcome(Model(replace(self.world, bounds=bounds), {}), self.goal).holds_if_positive
        except Unmodelled:
            return False

    def signs_needed(self, trial: Trial) -> str:
        """A comment that gives the step the signs that it holds with."""
        unsigned = {heading(s): s for s in symbols_in(self.goal) if not rank_of(s) and not is_bound(heading(s))}
        unsigned = {name: s for name, s in unsigned.items() if self.world.bounds.get(name, (-1, 0))[0] < 0}
        for name in list(unsigned)[::-1]:
            bounds = {**self.world.bounds, **{other: (0.0, math.inf) for other in unsigned if other != name}}
            if outcome(Model(replace(self.world, bounds=bounds), trial.rules), self.goal, trial.admissible).holds:
                del unsigned[name]
        spelled = [spelled_out(shown(symbol)) for symbol in unsigned.values()]
        can_be_typed = spelled and all(
            re.fullmatch(r"[A-Za-z]+(_[A-Za-z0-9]+|\([A-Za-z]+\))?", name) for name in spelled
        )
        return "% lemmacheck: assume " + " and ".join(f"{name} > 0" for name in spelled) if can_be_typed else ""

    def trimmed(self, trial: Trial, statement: Compare) -> Trial:
        for premise in trial.premises[::-1]:
            fewer = self.trial([other for other in trial.premises if other is not premise])
            before, after = trial.of(statement), fewer.of(statement)
            if after.holds_if_positive and after.holds >= before.holds and after.is_tight >= before.is_tight:
                trial = fewer
        return trial


def _says_something(premise: Premise, present: dict[str, Expr]) -> bool:
    """A definition bears on a step that has its name. Another fact must share more than letters, or all it has."""
    own = atoms(premise.statement)
    if premise.fact.is_definition:
        return key(premise.statement.terms[0]) in present
    shared = [atom for name, atom in own.items() if name in present]
    is_side = any(key(side) in present for side in premise.statement.terms)
    return (
        is_side
        or not all(isinstance(atom, Name) for atom in shared)
        or all(name in present for name, atom in own.items() if is_symbol(atom))
    )


def _everywhere(fact: Fact, present: dict[str, Expr]) -> list[Premise]:
    """A bound at each use of its symbol."""
    assert fact.bound
    uses = [
        {name: atom} for name, atom in present.items() if is_symbol(atom) and heading(atom) == heading(fact.bound[0])
    ]
    return [p for use in uses for p in instances(fact, use) if use.keys() & map(key, p.statement.terms)]


def _integers(statements: Sequence[Expr]) -> frozenset[str]:
    ends = [
        end
        for statement in statements
        for part in walk(statement)
        if isinstance(part, Call) and part.head == ".."
        for end in part.args
    ]
    return frozenset(heading(symbol) for end in ends for symbol in _counted(end) if not is_bound(heading(symbol)))


def _counted(end: Expr) -> Iterator[Expr]:
    if is_symbol(end):
        yield end
    elif isinstance(end, Call) and end.head in ("+", "-", "*"):
        yield from (symbol for arg in end.args for symbol in _counted(arg))


def _outside(expr: Expr) -> Iterator[Expr]:
    """The symbols that stand in no expectation."""
    if is_symbol(expr):
        yield expr
    elif not is_expectation(expr):
        yield from (symbol for operand in operands(expr) for symbol in _outside(operand))


def _constants(statements: Sequence[Expr], random: set[str]) -> frozenset[str]:
    """Parameters, and what stands beside an expectation, are not random, unless that leaves one nothing random."""
    bodies = [part.args[0] for s in statements for part in walk(s) if isinstance(part, Call) and is_expectation(part)]
    beside = [symbol for s in statements if any(map(is_expectation, walk(s))) for symbol in _outside(s)]
    parameters = [s for body in bodies for s in symbols_in(body) if isinstance(s, Name) and s.name in _PARAMETERS]
    found = {key(symbol) for symbol in (*beside, *parameters) if heading(symbol) not in random}
    for body in bodies:
        if (inside := {key(symbol) for symbol in symbols_in(body)}) <= found:
            found -= inside - _PARAMETERS or inside
    return frozenset(found)
