"""What the paper says of each symbol by itself: its bounds, whether it is whole, and whether it is random."""

import math
from collections.abc import Iterator, Mapping, Sequence

from lemmacheck.scan.context.facts import Fact
from lemmacheck.scan.context.scope import Scope
from lemmacheck.scan.notation.forms import atoms, heading, headings, kept, key
from lemmacheck.scan.notation.symbols import is_bound, is_expectation, is_symbol, operands, symbols_in
from lemmacheck.scan.screen.model import World
from lemmacheck.scan.screen.premises import Premise, instances
from lemmacheck.syntax.tree import Call, Compare, Expr, Name, walk

_PARAMETERS = frozenset("αβγδηλρnmdkTKLH")


class Setting:
    """It grows as premises bring in symbols. What it once says of a symbol stands."""

    def __init__(self, goal: Compare, scope: Scope, definitions: Sequence[Premise], others: Sequence[Premise]) -> None:
        self.scope, self.has_chance = scope, has_chance(goal)
        statements = [goal, *(premise.statement for premise in (*others, *definitions))]
        self.world = World({}, set(), _constants(statements, _random(goal, scope, definitions)))
        # The bounds, at each use of their symbols.
        self.signs: list[Premise] = []
        self.bounding: dict[str, list[Fact]] = {}
        self.admitted: set[str] = set()
        self.admit(*statements)

    def admit(self, *statements: Expr) -> None:
        present = {name: atom for statement in statements for name, atom in atoms(statement).items()}
        new = {name: atom for name, atom in present.items() if name not in self.admitted and is_symbol(atom)}
        if not new:
            return
        self.admitted.update(new)
        symbols = sorted({heading(atom) for atom in new.values()} - self.bounding.keys())
        self.world.integers.update(name for statement in statements for name in _integers(statement) if name in symbols)
        for name in symbols:
            self.bounding[name] = [] if is_bound(name) else self.bounds_of(name, new)
        for name, atom in new.items():
            self.signs += [sign for fact in self.bounding[heading(atom)] for sign in _uses(fact, {name: atom})]

    def bounds_of(self, name: str, present: Mapping[str, Expr]) -> list[Fact]:
        """Where two disagree, the nearer stands."""
        facts = [fact for fact in self.scope.facts_about([name]) if fact.bound and heading(fact.bound[0]) == name]
        if self.has_chance:
            facts = [fact for fact in facts if not fact.is_likely or fact.mood != "asserted"]
        found: list[Fact] = []
        is_strict = False
        for fact in [*facts, *filter(None, [self.scope.sign_of(name)])]:
            assert fact.bound
            _, relation, value = fact.bound
            old = low, high = self.world.bounds.get(name, (-math.inf, math.inf))
            low, high = (max(low, value), high) if relation[0] == ">" else (low, min(high, value))
            is_new = (low, high) != old or (len(relation) == 1 and not is_strict and value in old)
            if low < high and is_new and _uses(fact, present):
                self.world.bounds[name] = low, high
                is_strict |= len(relation) == 1
                found.append(fact)
        return found


@kept
def has_chance(expr: Expr) -> bool:
    return any(map(is_expectation, walk(expr)))


def _uses(fact: Fact, present: Mapping[str, Expr]) -> list[Premise]:
    """A bound at each use of its symbol."""
    assert fact.bound
    uses = [{name: atom} for name, atom in present.items() if heading(atom) == heading(fact.bound[0])]
    return [p for use in uses for p in instances(fact, use) if use.keys() & map(key, p.statement.terms)]


@kept
def _integers(statement: Expr) -> frozenset[str]:
    ends = [end for part in walk(statement) if isinstance(part, Call) and part.head == ".." for end in part.args]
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


def _random(goal: Compare, scope: Scope, definitions: Sequence[Premise]) -> set[str]:
    """The headings of what is called random, is named like it, or is defined from what is averaged."""
    called = scope.scopes.notation.random
    expectations = [part.args for part in walk(goal) if isinstance(part, Call) and is_expectation(part)]
    if not any(heading(law) == "E" for _, law in expectations):
        return set()
    inside = {heading(s) for body, _ in expectations for s in symbols_in(body)}
    found = {name for name in inside if name.partition("{")[0] in called or name[0] in "XYZ"}
    drawn = inside - {heading(s) for s in _outside(goal)} - _PARAMETERS
    return found | {
        heading(p.statement.terms[0]) for p in definitions if headings(p.statement.terms[1]) & (found | drawn)
    }


def _constants(statements: Sequence[Expr], random: set[str]) -> frozenset[str]:
    """Parameters, and what stands beside an expectation, are not random, unless that leaves one nothing random."""
    averaging = [statement for statement in statements if has_chance(statement)]
    bodies = [part.args[0] for s in averaging for part in walk(s) if isinstance(part, Call) and is_expectation(part)]
    beside = [symbol for s in averaging for symbol in _outside(s)]
    parameters = [s for body in bodies for s in symbols_in(body) if isinstance(s, Name) and s.name in _PARAMETERS]
    found = {key(symbol) for symbol in (*beside, *parameters) if heading(symbol) not in random}
    for body in bodies:
        if (inside := {key(symbol) for symbol in symbols_in(body)}) <= found:
            found -= inside - _PARAMETERS or inside
    return frozenset(found)
