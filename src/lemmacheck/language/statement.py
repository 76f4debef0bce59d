"""A whole statement: for all of these variables, with these definitions, the assumptions imply the goal."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from lemmacheck.language.printer import ATOM, show
from lemmacheck.language.tree import Expr, Name, Use, compare, free_names, number, walk
from lemmacheck.language.types import Type


@dataclass(frozen=True)
class Definition:
    """A `let`. One without parameters is used as a `Name`, one with parameters as a `Use`."""

    name: str
    parameters: tuple[str, ...]
    body: Expr

    def __str__(self) -> str:
        head = f"{self.name}({', '.join(self.parameters)})" if self.parameters else self.name
        return f"{head} = {show(self.body)}"


@dataclass(frozen=True)
class Statement:
    variables: Mapping[str, Type]
    definitions: tuple[Definition, ...]
    assumptions: tuple[Expr, ...]
    goal: Expr
    declared: frozenset[str] = field(default=frozenset(), compare=False)

    @cached_property
    def values(self) -> dict[str, Definition]:
        return {let.name: let for let in self.definitions if not let.parameters}

    @cached_property
    def functions(self) -> dict[str, Definition]:
        return {let.name: let for let in self.definitions if let.parameters}

    @cached_property
    def recursive(self) -> frozenset[str]:
        """The functions that call themselves."""
        return frozenset(
            name
            for name, let in self.functions.items()
            if any(isinstance(part, Use) and part.name == name for part in walk(let.body))
        )

    @cached_property
    def sizes(self) -> tuple[str, ...]:
        """The variables that some type uses as a size. Each is an integer of at least 1."""
        used = {name.name for kind in self.variables.values() for size in kind.sizes for name in free_names(size)}
        return tuple(name for name in self.variables if name in used)

    @property
    def hypotheses(self) -> tuple[Expr, ...]:
        """The assumptions, after the bounds that sizes carry without saying."""
        return (*(compare(Name(size), ">=", number(1)) for size in self.sizes), *self.assumptions)

    def mentions(self) -> Iterator[Name]:
        """Each occurrence of a variable or a named value, outside the types."""
        for let in self.definitions:
            yield from free_names(let.body, frozenset(let.parameters))
        for condition in (*self.assumptions, self.goal):
            yield from free_names(condition)

    def likely_typos(self) -> list[str]:
        """Names that occur once, with no type and outside the assumptions that could have constrained them."""
        counts = Counter(name.name for name in self.mentions())
        constrained = {name.name for condition in self.assumptions for name in free_names(condition)}
        settled = self.declared | constrained | set(self.sizes)
        return [name for name in self.variables if counts[name] == 1 and name not in settled]

    def __str__(self) -> str:
        """The statement as it was read, with every variable and its type."""
        ranges = [f"{name} >= 1" if name in self.sizes else _ranging(name, t) for name, t in self.variables.items()]
        parts = [f"for all {', '.join(ranges)}"] if ranges else []
        parts += [f"where {'; '.join(map(str, self.definitions))}"] if self.definitions else []
        parts += [f"if {'; '.join(map(show, self.assumptions))}"] if self.assumptions else []
        return f"{', '.join(parts)}: {show(self.goal)}" if parts else show(self.goal)


def _ranging(name: str, kind: Type) -> str:
    if kind.span:
        return f"{name} in {kind}"
    match kind.kind:
        case "real" | "int":
            return f"{name} in {'R' if kind.kind == 'real' else 'Z'}"
        case "vector":
            return f"{name} in R^{show(kind.args[0], ATOM)}"
        case "metric" | "set":
            return f"{'metric spaces' if kind.kind == 'metric' else 'sets'} {name}"
    return f"{name} in {kind}"
