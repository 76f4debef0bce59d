"""A goal about every point of a type becomes a goal about one more variable."""

from dataclasses import replace

from lemmacheck.meaning.ranges import endless_loop
from lemmacheck.meaning.wide_ranges import bound_on_all, guarded, hint_name, type_of_loop, wide_each
from lemmacheck.syntax.statement import Statement
from lemmacheck.syntax.tree import (
    Call,
    Compare,
    Each,
    Expr,
    Name,
    Number,
    Use,
    conjuncts,
    free_names,
    is_call,
    is_wide,
    substitute,
    unused_name,
    walk,
)
from lemmacheck.syntax.types import FUNCTION_CLASSES, Type

_COMPACT = ("ball", "sphere", "simplex", "orthogonal")
_JUMPS = ("if", "floor", "ceil", "sign", "//", "%", "grad", "apply", "rank", "pinv", "argmin", "argmax", "sup", "inf")


def expand_universals(statement: Statement) -> Statement:
    """It returns the statement itself if there is nothing to do."""
    if not any(map(wide_each, walk(statement.goal))):
        return statement
    variables = dict(statement.variables)
    goal = _freed(statement.goal, statement, variables)
    return replace(statement, variables=variables, goal=goal) if goal != statement.goal else statement


def _freed(condition: Expr, statement: Statement, variables: dict[str, Type]) -> Expr:
    match condition:
        case Call("and") | Compare(_, (_, _, *_)):
            return Call("and", tuple(_freed(part, statement, variables) for part in conjuncts(condition)))
        case Call("implies", (premise, conclusion)):
            return replace(condition, args=(premise, _freed(conclusion, statement, variables)))
    each = wide_each(condition) if is_call(condition, "all") else _bound(condition, statement)
    if not each:
        return condition
    indices, names = {loop.name for loop in each.loops}, {}
    wide = [loop for loop in each.loops if is_wide(loop.source)]
    if len(indices) < len(each.loops) or any(n.name in indices for loop in wide for n in free_names(loop.source)):
        return condition
    if any(loop.filters for loop in wide) and len(wide) < len(each.loops):
        return condition
    others = tuple(loop for loop in each.loops if loop not in wide)
    body = Call("all", (Each(each.body, others),)) if others else guarded(each)
    if any(Name(loop.name) in free_names(Call("all", (each,))) for loop in wide):
        # Outside its loop, the name stands for something else.
        return condition
    for loop in wide:
        names[loop.name] = Name(hint := unused_name(hint_name(loop.name), set(variables)))
        variables[hint] = type_of_loop(loop)
    return _freed(substitute(body, names), statement, variables)


def _bound(condition: Expr, statement: Statement) -> Each | None:
    """A `min`, and a strict bound, need the extreme to be attained, as by a continuous function on a compact set."""
    if not (isinstance(condition, Compare) and (each := bound_on_all(condition))):
        return None
    other = (
        next(term for term in condition.terms if not wide_each(term))
        if not all(map(wide_each, condition.terms))
        else None
    )
    if not other or any(
        loop.filters or not is_wide(loop.source) or Name(loop.name) in free_names(other) for loop in each.loops
    ):
        return None
    if "=" in condition.relations[0] and not any(
        is_call(term, "min", "max") and wide_each(term) for term in condition.terms
    ):
        return each
    (extreme,) = filter(None, map(wide_each, condition.terms))
    is_compact = all(type_of_loop(loop).kind in _COMPACT for loop in each.loops)
    return each if is_compact and _is_continuous(extreme.body, statement) else None


def _is_continuous(body: Expr, statement: Statement) -> bool:
    """Wherever it has a value, which the goal demands everywhere."""
    for part in walk(body):
        match part:
            case Use(name) if name in statement.functions:
                if name in statement.recursive or not _is_continuous(statement.functions[name].body, statement):
                    return False
            case Use(name) if statement.variables[name].kind not in FUNCTION_CLASSES:
                return False
            case Call("^", (_, exponent)) if not isinstance(exponent, Number):
                return False
            case Compare() | Call("kl" | "xlogy" | "diff" | "limit" | "integral"):
                return False
            case Call(head) if head in (*_JUMPS, "in", "loewner", "H", "I", "given") or endless_loop(part):
                return False
    return True
