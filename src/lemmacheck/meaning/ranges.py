"""Loops that cannot be written out: over the reals, and over the whole numbers from some point on."""

from dataclasses import replace
from typing import TYPE_CHECKING

from lemmacheck.errors import ClaimError
from lemmacheck.meaning.sorts import CONDITION, NUMBER, Sort
from lemmacheck.syntax.printer import show
from lemmacheck.syntax.statement import Statement
from lemmacheck.syntax.tree import Call, Constant, Each, Expr, Loop, Name, Term, free_names, is_call, is_infinity, walk
from lemmacheck.syntax.types import Type

if TYPE_CHECKING:
    from lemmacheck.meaning.inference import Scope, Typing

REALS = Call("real", ())
_EXTREMES = ("sup", "inf", "min", "max", "argmin", "argmax")


def is_endless(source: Expr) -> bool:
    return source == REALS or (is_call(source, "..") and source.args[1] == Constant("inf"))


def endless_loop(expr: Expr) -> tuple[Expr, Loop] | None:
    """The body and the loop of an aggregate such as sup(e for x in real). Further loops go into the body."""
    match expr:
        case Call(head, (Each(body, (first, *rest)),)) if any(is_endless(loop.source) for loop in (first, *rest)):
            return Call(head, (Each(body, tuple(rest)),), place=expr.place) if rest else body, first
    return None


def unnested(expr: Call) -> Call:
    """With one loop."""
    found = endless_loop(expr)
    return Call(expr.head, (Each(found[0], (found[1],)),), place=expr.place) if found else expr


def is_whole_limit(statement: Statement, limit: Call) -> bool:
    """Whether its variable is declared an integer, or serves as an index."""
    body, name = limit.args[:2]
    positions = [at for part in walk(body) if is_call(part, "index") for at in part.args[1:]]
    return statement.variables.get(show(name)) == Type("int") or any(
        name in free_names(position) for position in positions
    )


def misplaced(loop: Loop) -> ClaimError:
    if loop.source == REALS:
        remedy = "Use it in sup, inf, min, max, argmin, argmax, all or any, or write integral(e, x, a, b)."
    else:
        remedy = "Use it in sum, sup, inf, min, max, all or any, and write a product as exp(sum(log(...)))."
    return ClaimError(f"cannot range over `{show(loop.source)}` here", remedy, loop.source.place)


def sort_of(typing: "Typing", expr: Call, scope: "Scope") -> Sort:
    """Of a limit, or of an aggregate with an endless loop."""
    if not (found := endless_loop(expr)):
        body, name, point = expr.args
        if not isinstance(name, Name):
            raise ClaimError("the second argument of `limit` must be a name", "Write limit(1/n, n, inf).", expr.place)
        inputs = [] if is_infinity(point) else [_one_number(typing, point, scope, expr)]
        if is_whole_limit(typing.statement, expr) and point != Constant("inf"):
            raise ClaimError(f"the integer `{name.name}` can only tend to inf", "Use a real variable.", name.place)
        return _of_formula(typing, typing.number(body, {**scope, name.name: NUMBER}), expr).varying_with(inputs)
    (body, loop), head, each = found, expr.head, expr.args[0]
    assert isinstance(each, Each)
    for other in (other for other in each.loops if is_endless(other.source)):
        if head not in (*_EXTREMES[:4], "all", "any", *(_EXTREMES[4:] if other.source == REALS else ["sum"])):
            raise misplaced(other)
    if head in _EXTREMES and len(each.loops) > 1:
        remedy = f"Nest them, as in {head}({head}(e for y in ...) for x in ...)."
        raise ClaimError(f"`{head}` over an endless range takes one loop", remedy, expr.place)
    if not is_endless(loop.source):
        return typing.called(unnested(expr), scope)
    inner = {**scope, loop.name: NUMBER}
    inputs = [typing.condition(test, inner) for test in loop.filters]
    inputs += typing.integers(loop.source.args[:1], scope) if is_call(loop.source, "..") else []
    if head in ("all", "any"):
        return _of_formula(typing, CONDITION.varying_with([*inputs, typing.condition(body, inner)]), expr)
    sort = typing.number(body, inner) if head == "sum" else _one_number(typing, body, inner, expr)
    return _of_formula(typing, sort.varying_with(inputs), expr)


def _one_number(typing: "Typing", part: Expr, scope: "Scope", whole: Call) -> Sort:
    if (sort := typing.number(part, scope)).rank:
        raise ClaimError(f"`{whole.head}` takes a number here, and has {sort}", "Take one entry at a time.", part.place)
    return sort


def _of_formula(typing: "Typing", sort: Sort, expr: Call) -> Sort:
    body, name = (found[0], found[1].name) if (found := endless_loop(expr)) else (expr.args[0], show(expr.args[1]))
    for part in walk(body):
        if (is_call(part, "range", "..") or isinstance(part, Term)) and Name(name) in free_names(part):
            problem = f"this `{expr.head}` needs a formula in `{name}`, which here counts terms or steps"
            raise ClaimError(problem, "Write that part in closed form, or state it for an int variable.", part.place)
    if sort.uses - typing.moving:
        remedy = "State it for a variable of the claim, or for the points that matter."
        raise ClaimError(f"this `{expr.head}` needs a formula, and has an unknown function", remedy, expr.place)
    return replace(sort, kind="number", is_simplex=False) if sort.kind in ("zero", "number") else sort
