"""What the assumptions of a claim ask of its unnamed constants.

An assumption that reads only constants and what they depend on, such as c < 1/d for a c that depends on d, is a
demand: the constants must be shown to meet it. Any other that reads a constant, such as T >= T0, is a threshold. It
must leave some point however large or small the constant is, or else choosing a constant would choose the domain.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from lemmacheck.claims.claim import TextClaim
from lemmacheck.syntax.statement import Statement
from lemmacheck.syntax.tree import Call, Expr, Name, Use, compare, conjuncts, free_names, number, walk


def dependencies(statement: Statement, constants: Mapping[str, Iterable[str]], names: Iterable[str]) -> set[str]:
    """The names, what the constants among them depend on, and what the types of all those mention, to any depth."""
    found = list(names)
    for name in found:
        reached = list(constants.get(name, ()))
        if kind := statement.variables.get(name):
            reached += [other for part in (*kind.args, *kind.sizes) for other in _names(part)]
        if let := statement.values.get(name) or statement.functions.get(name):
            reached += [other for other in _names(let.body) if other not in let.parameters]
        found += [other for other in dict.fromkeys(reached) if other not in found]
    return {name for name in found if name in statement.variables or name in constants}


def _names(expr: Expr) -> list[str]:
    called = [part.name for part in walk(expr) if isinstance(part, Use)]
    return called + [name.name for name in free_names(expr)]


class Demands:
    """Sorts the assumptions of a claim whose constants are written out as definitions."""

    def __init__(self, claim: TextClaim, constants: Mapping[str, tuple[str, ...]], slack: str) -> None:
        self.claim, self.statement, self.constants = claim, claim.written, constants
        self.given: list[Expr] = []
        self.demands: list[Expr] = []
        self.thresholds: list[Expr] = []
        # Types add conditions on their parameters, which only the expanded statement shows.
        numbers = {*self.statement.values, *self.scalars}
        added = [part for part in _parts(claim.statement) if set(_names(part)) <= numbers]
        for part in dict.fromkeys([*_parts(self.statement), *added]):
            read = self.reads([part])
            if not (inside := read.intersection(constants)):
                self.given.append(part)
            elif read <= {slack, *dependencies(self.statement, constants, inside)}:
                self.demands.append(part)
            else:
                self.thresholds.append(part)

    @property
    def scalars(self) -> set[str]:
        kinds = self.statement.variables.items()
        return {name for name, kind in kinds if kind.kind in ("real", "int", "sign") and not kind.span}

    def reads(self, exprs: Iterable[Expr]) -> set[str]:
        """The variables and constants that the expressions read, also through definitions and types."""
        names = [name for expr in exprs for name in _names(expr)]
        return dependencies(self.statement, dict.fromkeys(self.constants, ()), names)

    def claim_that_they_are_met(self) -> TextClaim | None:
        positive = [compare(Name(name), ">", number(0)) for name, on in self.constants.items() if on]
        goals = (*positive, *self.demands)
        return self.restated(self.given, Call("and", goals) if goals[1:] else goals[0], {}) if goals else None

    def claim_at_threshold(self, name: str, value: Expr) -> TextClaim:
        """A true claim, with the points that the thresholds leave when the constant has this value."""
        # Where the thresholds only read numbers, a size may pass them without any array being built.
        numbers = self.scalars.union(self.constants)
        on_numbers = self.reads(self.thresholds) <= numbers
        given = [part for part in self.given if not on_numbers or self.reads([part]) <= numbers]
        return self.restated([*given, *self.thresholds], compare(number(0), "==", number(0)), {name: value})

    def restated(self, assumptions: Collection[Expr], goal: Expr, values: Mapping[str, Expr]) -> TextClaim:
        """Without the variables that it does not read, since their types may assume what is to be shown."""
        read = self.reads([*assumptions, goal])
        variables = {name: kind for name, kind in self.statement.variables.items() if name in read}
        lets = [let for let in self.statement.definitions if self.reads([Name(let.name)]) <= read]
        lets = [replace(let, body=values.get(let.name, let.body)) for let in lets]
        return self.claim.restated(Statement(variables, tuple(lets), tuple(assumptions), goal))


def _parts(statement: Statement) -> list[Expr]:
    return [part for hypothesis in statement.hypotheses for part in conjuncts(hypothesis)]
