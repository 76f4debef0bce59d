"""A name that runs hides the variable of that name. Refuses where the two may have been meant as one."""

from collections.abc import Iterator
from typing import NamedTuple

from lemmacheck.errors import ClaimError
from lemmacheck.meaning.ranges import REALS, is_endless
from lemmacheck.syntax.printer import show
from lemmacheck.syntax.statement import Statement
from lemmacheck.syntax.tree import Call, Compare, Each, Expr, Name, conjuncts, free_names, is_wide, walk


class _Binder(NamedTuple):
    # A head of calculus, `range` for a loop that cannot be written out, or `index` for another loop or a parameter.
    head: str
    name: str
    body: Expr


def refuse_tied_variables(statement: Statement) -> None:
    """With X ~ bernoulli(p), limit(Var(X), p, 0) would be Var(X). So would limit(y, x, 0) be y, where y == 2*x."""
    for head, x, body in _binders(statement):
        if x not in statement.variables:
            continue
        is_idle = not statement.depends_on(body, {x})
        for y, kind in statement.variables.items():
            if y == x or not statement.depends_on(body, {y}, hidden=(x,)):
                continue
            # An index may well be named like a size, and `diff` does move the parameters of a law.
            counts = is_idle or head == "limit"
            parameters = [p for p in kind.parameters if counts or (head != "index" and p not in kind.sizes)]
            if head != "diff" and any(statement.depends_on(p, {x}) for p in parameters):
                problem = f"the type of `{y}` has a variable `{x}`, which may or may not be this `{x}`"
                remedy = "Rename one of them. For a law to vary, write it in place, as in E(z for z ~ bernoulli(p))."
                raise ClaimError(problem, remedy, body.place)
            if is_idle and head != "index" and _is_tied(y, x, statement):
                problem = f"an assumption ties `{y}` to `{x}`, but `{y}` would stay fixed here while `{x}` moves"
                raise ClaimError(problem, f'Define it instead, as in let = "{y}({x}) = ...".', body.place)


def refuse_stray_bounds(statement: Statement) -> None:
    """With eta > 0 assumed, and eta nowhere else, the bound is likely meant for min(... for eta in real)."""
    roots = [statement.goal, *(parameter for kind in statement.variables.values() for parameter in kind.parameters)]
    eaches = [part for expr in (statement.goal, *(let.body for let in statement.definitions)) for part in walk(expr)]
    for loop in (loop for each in eaches if isinstance(each, Each) for loop in each.loops):
        if loop.filters or not (loop.source == REALS or is_wide(loop.source)):
            continue
        bound = next((fact for fact in statement.assumptions if Name(loop.name) in free_names(fact)), None)
        if bound and not any(statement.depends_on(root, {loop.name}) for root in roots):
            problem = f"this assumption on `{loop.name}` does not hold inside `for {loop.name} in {show(loop.source)}`"
            remedy = f"Make it a filter, as in `for {loop.name} in real if {loop.name} > 0`, or rename one of them."
            raise ClaimError(problem, remedy, bound.place)


def _binders(statement: Statement) -> Iterator[_Binder]:
    for let in statement.definitions:
        yield from (_Binder("index", name, let.body) for name in let.parameters if not let.recurrence)
    for part in (part for expr in statement.expressions for part in walk(expr)):
        match part:
            case Call("integral" | "limit" | "diff" as head, (body, Name(x), *_)):
                yield _Binder(head, x, body)
            case Each(body, loops):
                for i, loop in enumerate(loops):
                    is_range = is_endless(loop.source) or is_wide(loop.source)
                    inside = Each(body, loops[i + 1 :], place=part.place) if loops[i + 1 :] else body
                    yield _Binder("range" if is_range else "index", loop.name, inside)


def _is_tied(y: str, x: str, statement: Statement) -> bool:
    equations = [
        part.terms
        for assumption in statement.assumptions
        for part in conjuncts(assumption)
        if isinstance(part, Compare) and part.relations == ("==",)
    ]
    return any(Name(y) in sides and any(statement.depends_on(side, {x}) for side in sides) for sides in equations)
