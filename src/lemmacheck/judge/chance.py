"""Laws as tables. An expectation evaluates its body in each world of outcomes that the body turns out to ask about."""

import functools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from flint import fmpq

from lemmacheck.judge import builtins, calculus
from lemmacheck.judge.values import ONE, ZERO, CannotTell, Outside, Scalar, Value, entrywise, flat, stacked
from lemmacheck.meaning.inference import AVERAGES
from lemmacheck.syntax.building import literal
from lemmacheck.syntax.printer import show
from lemmacheck.syntax.tree import Call, Each, Expr, Loop, Name, Use, free_names, walk
from lemmacheck.syntax.types import LAW, LAWS, Type
from lemmacheck.terms.graph import Node

if TYPE_CHECKING:
    from lemmacheck.judge.interpreter import Interpreter, Scope

# A source of chance: the name of a variable or of the shared law, and for a sample the number of the draw.
Source = tuple[str, int | None]

# A Gaussian sample that is longer than this, or has a named size, is only ever summed.
_MOST_GAUSSIAN_ENTRIES = 16
_MOST_TRIALS = 100_000


@dataclass(frozen=True, eq=False)
class World:
    outcomes: Mapping[Source, int] = field(default_factory=dict)
    # The standard normal behind each Gaussian. Only an expectation has any.
    normals: dict[Source, Node] | None = None
    # The variables that a derivative has left open.
    moved: Mapping[str, Value] = field(default_factory=dict)
    results: dict[Any, Any] = field(default_factory=dict)


class Undrawn(Exception):
    """The expression depends on a source of chance that has no outcome in this world."""

    def __init__(self, source: Source) -> None:
        self.source = source


class Chance:
    def __init__(self, interpreter: "Interpreter") -> None:
        self.interpreter, self.scalars, self.variables = (
            interpreter,
            interpreter.scalars,
            interpreter.statement.variables,
        )
        self.varying = {name for name, kind in self.variables.items() if kind.kind in LAWS} | interpreter.typing.moving
        self.weights: dict[str, list[Scalar]] = {}
        # The functions whose arguments are averaged over or differentiated, rather than just used.
        self.looks_inside: set[str] = set()
        for name, let in interpreter.statement.functions.items() if self.varying else ():
            if any(map(self.is_inspection, walk(let.body))):
                self.looks_inside.add(name)

    def is_inspection(self, expr: Expr) -> bool:
        if isinstance(expr, Call):
            return expr.head in (*AVERAGES, "diff")
        return isinstance(expr, Use) and expr.name in self.looks_inside

    def varies(self, expr: Expr, scope: "Scope") -> bool:
        """Whether it may have another value in another world."""
        if not self.varying:
            return False
        deferred = any(hasattr(scope.get(name.name), "compute") for name in free_names(expr))
        return deferred or self.interpreter.statement.depends_on(expr, self.varying, hidden=tuple(scope))

    def law_of(self, name: str) -> tuple[str, Type]:
        """The variable itself, or the one that a sample is drawn from."""
        parent = show(self.variables[name].args[0]) if self.variables[name].kind == "iid" else name
        return parent, self.variables[parent]

    def size_of(self, name: str) -> int:
        return self.interpreter.integer(self.variables[name].args[1], {})

    def outcome(self, name: str) -> Value:
        if self.variables[name].kind != "iid":
            return self.draw((LAW if self.variables[name].kind == "random" else name, None), name)
        if self.is_only_summed(name):
            raise CannotTell
        return stacked([self.draw((name, i), name) for i in range(self.size_of(name))])

    def draw(self, source: Source, name: str) -> Scalar:
        (parent, law), world = self.law_of(name), self.interpreter.world
        if law.kind == "normal":
            return self.gaussian(source, law, ONE)
        if source not in world.outcomes:
            raise Undrawn(source)
        outcome = world.outcomes[source]
        return self.interpreter.point[parent].member(outcome) if law.kind == "random" else fmpq(outcome)

    def gaussian(self, source: Source, law: Type, count: Scalar) -> Scalar:
        """The sum of so many independent copies."""
        if (normals := self.interpreter.world.normals) is None:
            raise Undrawn(source)
        if source not in normals:
            normals[source] = self.scalars.variable()
        mean, variance = (self.scalars("mul", count, self.interpreter.number(arg, {})) for arg in law.args)
        return self.scalars("add", mean, self.scalars("mul", self.scalars("sqrt", variance), normals[source]))

    def is_only_summed(self, name: str) -> bool:
        is_gaussian_sample = self.variables[name].kind == "iid" and self.law_of(name)[1].kind == "normal"
        return is_gaussian_sample and not 0 < (literal(self.variables[name].args[1]) or 0) <= _MOST_GAUSSIAN_ENTRIES

    def sum_of_sample(self, head: str, terms: Expr, scope: "Scope") -> Scalar | None:
        source: Expr | None
        match terms:
            case Each(Call("index", (Name(name), Name(i))), (Loop(index, source, ()),)) if i == index:
                pass
            case Name(name):
                source = None
            case _:
                return None
        if head not in ("sum", "mean") or name in scope or name not in self.variables or not self.is_only_summed(name):
            return None
        if source and not self.covers(source, self.size_of(name), scope):
            raise CannotTell
        self.interpreter.reads += 1
        total = self.gaussian((name, None), self.law_of(name)[1], count := fmpq(self.size_of(name)))
        return total if head == "sum" else self.scalars("div", total, count)

    def covers(self, source: Expr, size: int, scope: "Scope") -> bool:
        if not (isinstance(source, Call) and source.head in ("range", "..")):
            return False
        bounds = [self.interpreter.integer(arg, scope) for arg in source.args]
        return bounds == [0, size - 1] if source.head == ".." else bounds in ([size], [0, size])

    def probabilities(self, source: Source) -> list[Scalar]:
        law = Type("random") if source[0] == LAW else self.law_of(source[0])[1]
        if law.kind == "random":
            return flat(self.interpreter.point[LAW])
        if law.kind == "normal" or (trials := self.interpreter.integer(law.args[0], {})) > _MOST_TRIALS:
            raise CannotTell
        if trials < 0:
            raise Outside
        scalars, p = self.scalars, self.interpreter.number(law.args[1], {})
        powers = [(fmpq(k), fmpq(trials - k)) for k in range(trials + 1)]
        return [
            builtins.total(
                scalars,
                "mul",
                [scalars("binomial", j + k, j), scalars("pow", p, j), scalars("pow", scalars("sub", ONE, p), k)],
            )
            for j, k in powers
        ]

    def worlds(self, compute: Callable[[], Value], averaging: bool) -> Iterator[tuple[Scalar, Value]]:
        """The probability of each possible world, and the value there. An impossible one is never evaluated."""
        interpreter, outer = self.interpreter, self.interpreter.world
        pending: list[tuple[Scalar, Mapping[Source, int]]] = [(ONE, {})]
        while pending:
            weight, outcomes = pending.pop()
            interpreter.world = world = replace(outer, outcomes=outcomes, normals={} if averaging else None, results={})
            try:
                value = compute()
            except Undrawn as undrawn:
                for outcome, p in reversed(list(enumerate(self.probabilities(undrawn.source)))):
                    if type(p) is Node or self.scalars.sign(p):
                        pending.append((self.scalars("mul", weight, p), {**outcomes, undrawn.source: outcome}))
                continue
            finally:
                interpreter.world = outer
            if world.normals:
                normals = list(world.normals.values())
                value = entrywise(lambda x, normals=normals: calculus.gaussian_mean(self.scalars, x, normals), value)
            yield weight, value

    def mean(self, compute: Callable[[], Value]) -> Value:
        times = functools.partial(entrywise, functools.partial(self.scalars, "mul"))
        terms = [times(weight, value) for weight, value in self.worlds(compute, averaging=True)]
        return builtins.total(self.scalars, "add", terms or [ZERO])

    def surely(self, condition: Expr, scope: "Scope") -> Scalar:
        truths = self.worlds(lambda: self.interpreter.value(condition, scope), averaging=False)
        return self.interpreter.each_in_turn("and", (functools.partial(lambda t: t, truth) for _, truth in truths))

    def average(self, expr: Call, scope: "Scope") -> Value:
        """It is the same in every world, unless a derivative has moved a variable."""
        interpreter = self.interpreter
        moved, reads = interpreter.world.moved, interpreter.reads
        key = id(expr), *(id(scope.get(name.name)) for name in free_names(expr)), id(moved) if moved else None
        if key not in interpreter.results:
            # The scope is kept, so that the identities in the key stay their own.
            interpreter.results[key] = (self.averaged(expr, scope), scope, moved), interpreter.deciding
        (value, *_), interpreter.deciding = interpreter.results[key]
        interpreter.reads = reads + bool(interpreter.typing.moving)
        return value

    def averaged(self, expr: Call, scope: "Scope") -> Value:
        if expr.head == "surely":
            return self.surely(expr.args[0], scope)
        first, last = (functools.partial(self.interpreter.number, arg, scope) for arg in (expr.args[0], expr.args[-1]))
        if expr.head in ("E", "P"):
            return self.mean(first)
        means = self.mean(first), self.mean(last)
        if any(type(x) is float for mean in means for x in flat(mean)):
            raise CannotTell

        def product(x: Scalar, mean_x: Scalar, y: Scalar, mean_y: Scalar) -> Scalar:
            return self.scalars("mul", self.scalars("sub", x, mean_x), self.scalars("sub", y, mean_y))

        return self.mean(lambda: entrywise(product, first(), means[0], last(), means[1]))
