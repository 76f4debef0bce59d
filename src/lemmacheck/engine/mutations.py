"""Small edits to a statement: they probe a true claim, and may repair a false one."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from lemmacheck.syntax import edits
from lemmacheck.syntax.building import ONE
from lemmacheck.syntax.printer import show
from lemmacheck.syntax.statement import Statement
from lemmacheck.syntax.tree import (
    Call,
    Compare,
    Each,
    Expr,
    Name,
    Number,
    Use,
    children,
    conjuncts,
    number,
    rewrite,
    walk,
)

_REVERSED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "!=", "!=": "==", "<~": ">~", ">~": "<~"}


class Edit(NamedTuple):
    description: str
    statement: Statement


class Slip(NamedTuple):
    """A statement with one small edit, in its `claim`, a `definition` or an `assumption`."""

    place: str
    edit: edits.Edit
    statement: Statement


def with_small_edits(statement: Statement) -> list[Slip]:
    """Those that put in a factor are the most numerous and the least likely, and come last."""
    names = [name for name in (*statement.variables, *statement.values) if name not in statement.exists]

    def of(expr: Expr, local: tuple[str, ...] = ()) -> Iterator[edits.Edit]:
        indices = [loop.name for part in walk(expr) if isinstance(part, Each) for loop in part.loops]
        symbols = [Name(name) for name in dict.fromkeys([*names, *local, *indices])]
        return (edit for edit in edits.edits(expr, symbols) if _oddities(edit.tree) <= _oddities(expr))

    found = [Slip("claim", edit, replace(statement, goal=edit.tree)) for edit in of(statement.goal)]
    for i, let in enumerate(lets := statement.definitions):
        for edit in of(let.body, let.parameters):
            if let.name in statement.recursive and _control(edit.tree, let.name) != _control(let.body, let.name):
                continue
            definitions = (*lets[:i], replace(let, body=edit.tree), *lets[i + 1 :])
            found.append(Slip("definition", edit, replace(statement, definitions=definitions)))
    for i, assumption in enumerate(given := statement.assumptions):
        for edit in (edit for edit in of(assumption) if edit.kind != "factor"):
            found.append(
                Slip("assumption", edit, replace(statement, assumptions=(*given[:i], edit.tree, *given[i + 1 :])))
            )
    # An edit that brings in an index outside its loop has no meaning.
    known = {*names, *statement.exists}
    distinct: dict[tuple[Expr, ...], Slip] = {}
    for slip in (slip for slip in found if {name.name for name in slip.statement.mentions()} <= known):
        distinct.setdefault(slip.statement.expressions, slip)
    return sorted(distinct.values(), key=lambda slip: (slip.edit.kind == "factor", slip.place == "assumption"))


def _control(body: Expr, name: str) -> list[Expr]:
    """What makes a recursion end."""
    return [part for part in walk(body) if isinstance(part, Compare) or (isinstance(part, Use) and part.name == name)]


def _oddities(expr: Expr) -> int:
    """How many parts are like x - x, x <= x or x^1, which nobody writes."""

    def is_odd(part: Expr) -> bool:
        head, parts = getattr(part, "head", ""), children(part)
        is_repeated = (isinstance(part, Compare) or head in ("-", "/", "min", "max")) and len(set(parts)) < len(parts)
        return is_repeated or (head in ("*", "^", "/") and ONE in parts[head == "/" :])

    return sum(map(is_odd, walk(expr)))


def without_each_assumption(statement: Statement) -> Iterator[Edit]:
    """A chain such as 0 < x < 1 counts as two assumptions. The description is the one that is dropped."""
    parts = [part for assumption in statement.assumptions for part in conjuncts(assumption)]
    for i, part in enumerate(parts):
        yield Edit(show(part), replace(statement, assumptions=(*parts[:i], *parts[i + 1 :])))


def with_relations_reversed(statement: Statement) -> Iterator[Edit]:
    """One for each comparison that the goal asserts."""
    for target in _asserted(statement.goal):
        for i, relation in enumerate(target.relations):
            relations = (*target.relations[:i], _REVERSED[relation], *target.relations[i + 1 :])
            goal = _swapped(statement.goal, target, replace(target, relations=relations))
            yield Edit(f"{relation} reversed", replace(statement, goal=goal))


def _asserted(expr: Expr) -> list[Compare]:
    match expr:
        case Compare():
            return [expr]
        case Call("implies", (_, conclusion)):
            return _asserted(conclusion)
        case Call("and" | "or" | "not" | "all" | "any", args):
            return [found for arg in args for found in _asserted(getattr(arg, "body", arg))]
    return []


def literals(expr: Expr) -> list[Number]:
    """The numbers that could be a constant of the mathematics: not 0, an exponent, an index or a loop's bound."""
    structural: set[int] = set()
    for part in walk(expr):
        if isinstance(part, Call) and part.head in ("^", "index", "norm", "range", "..", "eye"):
            fixed = part.args if part.head in ("range", "..", "eye") else part.args[1:]
            structural.update(id(inner) for arg in fixed for inner in walk(arg))
    return [part for part in walk(expr) if isinstance(part, Number) and part.value and id(part) not in structural]


def with_literal(statement: Statement, literal: Number, value: Fraction) -> Statement:
    """With this one occurrence of a number changed."""
    return statement.mapped(lambda expr: _swapped(expr, literal, number(value)))


def with_constants_moved(statement: Statement, by: Fraction) -> Iterator[Edit]:
    """Each number of the goal, times 1 + by and times 1 - by."""
    for literal in literals(statement.goal):
        for value in (literal.value * (1 + by), literal.value * (1 - by)):
            yield Edit(f"{show(literal)} moved to {show(number(value))}", with_literal(statement, literal, value))


def _swapped(expr: Expr, old: Expr, new: Expr) -> Expr:
    # Equal parts are told apart by their place in the text.
    return rewrite(expr, lambda part, bound: new if part.place is old.place and part == old else part)
