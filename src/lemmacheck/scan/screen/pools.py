"""The facts in scope, at the terms that a step has or that its premises bring in, likeliest first."""

from collections.abc import Collection, Mapping

from lemmacheck.scan.context.facts import Fact
from lemmacheck.scan.context.scope import Scope
from lemmacheck.scan.notation.forms import atoms, heading, headings, key
from lemmacheck.scan.notation.symbols import Unknown, is_symbol
from lemmacheck.scan.screen.background import background
from lemmacheck.scan.screen.premises import Premise, instances
from lemmacheck.scan.screen.worlds import has_chance
from lemmacheck.syntax.tree import Compare, Expr, Name

_MOST_FACTS, _MOST_DEFINITIONS, _DEEPEST_UNFOLDING = 60, 10, 3


class Pool:
    def __init__(self, goal: Compare, scope: Scope) -> None:
        self.goal, self.scope = goal, scope
        self.known: dict[tuple[Fact, tuple[str, ...]], list[Premise]] = {}
        self.axioms: dict[str, Premise] = {}

    def instances(self, fact: Fact, present: Mapping[str, Expr]) -> list[Premise]:
        own = headings(fact.statement)
        terms = {name: atom for name, atom in present.items() if isinstance(atom, Unknown) and atom.name in own}
        if (asked := (fact, tuple(terms))) not in self.known:
            self.known[asked] = instances(fact, terms)
        return self.known[asked]

    def fitted(self, present: Mapping[str, Expr], wanted: Collection[str]) -> list[Premise]:
        """Those that can give a wanted atom a value: first those that cover most of them, and bring in least."""
        symbols = {symbol for name, atom in present.items() if name in wanted for symbol in headings(atom)}
        facts = [
            fact
            for fact in self.scope.facts_about(symbols)
            if not fact.bound and not (fact.is_likely and has_chance(self.goal))
        ]
        found: dict[str, tuple[float, Premise]] = {}
        for distance, fact in enumerate(facts[:_MOST_FACTS]):
            for premise in self.instances(fact, present):
                if _says_something(premise, present, wanted):
                    score = _coverage(premise, present, wanted) - distance / _MOST_FACTS
                    found.setdefault(key(premise.statement), (score + (fact in self.scope.cited) / 2, premise))
        axioms = [self.axioms.setdefault(key(p.statement), p) for p in background(present, self.scope)]
        ranked = [premise for _, premise in sorted(found.values(), key=lambda pair: -pair[0])]
        return [axiom for axiom in axioms if not atoms(axiom.statement).keys().isdisjoint(wanted)] + ranked

    def unfolding(self, wanted: Mapping[str, Expr]) -> list[Premise]:
        """The nearest definition of each of these symbols, and of those that these bring in."""
        found: dict[str, Premise] = {}
        unfolded: set[str] = set()
        for _ in range(_DEEPEST_UNFOLDING):
            symbols = {heading(atom) for atom in wanted.values() if is_symbol(atom)} - unfolded
            added = []
            for fact in self.scope.facts_about(symbols):
                if fact.is_definition and is_symbol(left := fact.statement.terms[0]) and heading(left) in symbols:
                    for instance in filter(_unfolds, self.instances(fact, wanted)):
                        defined = key(instance.statement.terms[0])
                        if defined in wanted and defined not in found and len(found) < _MOST_DEFINITIONS:
                            added.append(found.setdefault(defined, instance))
            unfolded |= {heading(p.statement.terms[0]) for p in added}
            wanted = {name: atom for p in added for name, atom in atoms(p.statement.terms[1]).items()}
        return list(found.values())


def _unfolds(definition: Premise) -> bool:
    """Not if it only gives a name to a piece that was not read, such as a set."""
    value = definition.statement.terms[1]
    return not (isinstance(value, Unknown) and value.name.startswith("⟦"))


def _coverage(premise: Premise, present: Mapping[str, Expr], wanted: Collection[str]) -> float:
    own = atoms(premise.statement)
    gains = [
        (1 if isinstance(atom, Name) else 2) if name in wanted else 0.5 if name in present else -is_symbol(atom)
        for name, atom in own.items()
    ]
    return sum(gains) / (2 + len(own))


def _says_something(premise: Premise, present: Mapping[str, Expr], wanted: Collection[str]) -> bool:
    """A definition bears on a step that has its name. Another fact must share more than letters, or all it has."""
    own = atoms(premise.statement)
    if own.keys().isdisjoint(wanted):
        return False
    if premise.fact.is_definition:
        name, value = map(key, premise.statement.terms)
        return name in present and (_unfolds(premise) or value in present)
    has_all = all(name in present for name, atom in own.items() if is_symbol(atom))
    is_side = any(key(side) in present for side in premise.statement.terms)
    return has_all or is_side or any(name in present and not isinstance(atom, Name) for name, atom in own.items())
