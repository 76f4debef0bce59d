"""A real that is rounded into a size or an end of a range becomes an integer variable, with bounds that pin it down.

Search then fixes that integer like any size, and builds reals that round to it.
"""

from dataclasses import replace

from lemmacheck.lowering.forms.totality import is_total, total_values
from lemmacheck.meaning.inference import Scope, Typing
from lemmacheck.syntax.building import ONE, ZERO, minus, plus
from lemmacheck.syntax.printer import show
from lemmacheck.syntax.statement import Statement
from lemmacheck.syntax.tree import (
    Call,
    Compare,
    Doubted,
    Expr,
    Name,
    Use,
    call,
    compare,
    free_names,
    is_call,
    rewrite,
    walk,
)
from lemmacheck.syntax.types import Type

_COUNTING = ("range", "..", "slice", "eye")


def expand_roundings(statement: Statement, typing: Typing) -> Statement:
    """It returns the statement itself if there is nothing to do."""
    everything = (*statement.expressions, *(size for kind in statement.variables.values() for size in kind.sizes))
    if not any(is_call(part, "floor", "ceil", "//") for expr in everything for part in walk(expr)):
        return statement
    return _Roundings(statement, typing).result()


class _Roundings:
    def __init__(self, statement: Statement, typing: Typing) -> None:
        self.statement, self.typing = statement, typing
        self.reals = {name for name, kind in statement.variables.items() if kind != Type("int")}
        self.found: dict[str, Call] = {}

    def pinned(self, count: Expr, scope: Scope) -> Expr:
        """Not where it varies with an index, with chance or with an unknown function."""

        def named(part: Expr, bound: frozenset[str]) -> Expr:
            hidden = {*bound, *scope, *self.found}
            if any(name.name in hidden for name in free_names(part)):
                return part
            if isinstance(part, Name) and part.name in self.statement.values:
                body = self.statement.values[part.name].body
                opened = self.pinned(body, {})
                is_captured = any(name.name in bound or name.name in scope for name in free_names(opened))
                return part if opened == body or is_captured else opened
            if not is_call(part, "floor", "ceil", "//") or not self.statement.depends_on(part, self.reals):
                return part
            if (sort := self.typing.guess(part, {})).kind != "number" or sort.rank or sort.chance or sort.uses:
                return part
            self.found[f"`{show(part)}`"] = part
            return Name(f"`{show(part)}`", place=part.place)

        return rewrite(count, named)

    def counted(self, expr: Expr, written: Expr, scope: Scope) -> Expr:
        if is_call(expr, *_COUNTING):
            return replace(expr, args=tuple(self.pinned(arg, scope) for arg in expr.args))
        if isinstance(expr, Use) and (let := self.statement.functions.get(expr.name)):
            ranges = [part for part in walk(let.body) if is_call(part, *_COUNTING)]
            counts = {name.name for part in ranges for name in free_names(part)}
            counts |= set(let.parameters) if let.name in self.statement.recursive else set()
            pairs = zip(let.parameters, expr.args, strict=True)
            return replace(expr, args=tuple(self.pinned(arg, scope) if name in counts else arg for name, arg in pairs))
        return expr

    def sized(self, kind: Type) -> Type:
        """A Gaussian sample needs no fixed size."""
        if kind.law.kind == "normal":
            return kind
        return kind.mapped(lambda parameter: self.pinned(parameter, {}) if parameter in kind.sizes else parameter)

    def result(self) -> Statement:
        statement = self.typing.mapped(self.counted, self.statement)
        variables = {name: self.sized(kind) for name, kind in statement.variables.items()}
        if not self.found:
            return self.statement
        bounds, goal, total = [], statement.goal, total_values(statement)
        for name, rounding in self.found.items():
            x, whole = call("/", *rounding.args) if rounding.head == "//" else rounding.args[0], Name(name)
            bound: Expr = Compare((whole, x, plus(whole, ONE)), ("<=", "<"))
            if rounding.head == "ceil":
                bound = Compare((minus(whole, ONE), x, whole), ("<", "<="))
            if not is_total(x, statement, total):
                # A point where it has no value must be neither dropped nor proved.
                bound, goal = Doubted("and", (bound,)), call("and", compare(call("*", ZERO, x), "==", ZERO), goal)
            bounds.append(bound)
        variables = dict.fromkeys(self.found, Type("int")) | variables
        assumptions = (*statement.assumptions, *bounds)
        return replace(statement, variables=variables, assumptions=assumptions, goal=goal, auxiliary=self.found)
