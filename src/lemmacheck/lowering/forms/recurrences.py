"""A recurrence becomes a recursive function of its index."""

from dataclasses import replace

from lemmacheck.lowering.forms.totality import only_if
from lemmacheck.syntax.building import minus, offset_from, shifted_in
from lemmacheck.syntax.statement import Definition, Statement
from lemmacheck.syntax.tree import Expr, Name, Term, Use, call, compare, number, rewrite


def expand_recurrences(statement: Statement) -> Statement:
    """It returns the statement itself if there is nothing to do."""
    if not any(let.recurrence for let in statement.definitions):
        return statement
    functions = replace(statement, definitions=tuple(map(_by_cases, statement.definitions)))
    captions = tuple(side._replace(expr=rewrite(side.expr, _as_call)) for side in statement.sides)
    return replace(functions.mapped(lambda expr: rewrite(expr, _as_call)), captions=captions)


def _as_call(expr: Expr, bound: frozenset[str]) -> Expr:
    return Use(expr.name, expr.args, place=expr.place) if isinstance(expr, Term) else expr


def _by_cases(let: Definition) -> Definition:
    if not let.recurrence:
        return let
    (position, rule, starts), t = let.recurrence, Name(let.parameters[0])
    body = shifted_in(rule, t.name, minus(t, number(offset_from(position, t.name) or 0)))
    for at, start in reversed(starts.items()):
        here = compare(t, "==", number(at))
        test, term = (compare(t, "<=", number(at)), only_if(here, start)) if at == min(starts) else (here, start)
        body = call("if", test, term, body)
    return replace(let, body=body)
