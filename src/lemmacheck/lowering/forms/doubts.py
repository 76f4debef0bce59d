"""Marks the assumptions that can be true at a point where their rewritten form has no value.

The core language has no infinity, and its formulas for derivatives and integrals fail at singular points. A prover that
took such an assumption's domain for granted would leave those points out.
"""

from collections.abc import Iterator
from dataclasses import replace

from lemmacheck.meaning.implied import is_positive
from lemmacheck.meaning.ranges import endless_loop
from lemmacheck.meaning.wide_ranges import wide_each
from lemmacheck.syntax.statement import Statement
from lemmacheck.syntax.tree import Call, Compare, Constant, Doubted, Expr, Name, Use, conjuncts, is_call, walk

_NESTED = ("kl", "diff", "integral", "limit", "E", "Var", "Cov")


def with_doubts(statement: Statement) -> Statement:
    if not any(
        _parts_in_doubt(assumption, statement) or _has_wide_loop(assumption) for assumption in statement.assumptions
    ):
        return statement
    parts = [part for assumption in statement.assumptions for part in conjuncts(assumption)]
    marked = (Doubted("and", (part,), place=part.place) if _is_doubted(part, statement) else part for part in parts)
    return replace(statement, assumptions=tuple(marked))


def _has_wide_loop(assumption: Expr) -> bool:
    """Such a part must stand alone, since it is lowered last."""
    return any(map(wide_each, walk(assumption)))


def with_doubted_calculus(statement: Statement) -> Statement:
    """For the integrals, series, limits and extremes that the other rewrites leave, which include means."""

    def is_new(assumption: Expr) -> bool:
        parts = _reached(assumption, statement)
        return not isinstance(assumption, Doubted) and any(
            is_call(p, "integral", "limit", "multinormal")
            or endless_loop(p)
            or (wide_each(p) and not is_call(p, "all", "any"))
            for p in parts
        )

    if not any(map(is_new, statement.assumptions)):
        return statement
    parts = [part for whole in statement.assumptions for part in (conjuncts(whole) if is_new(whole) else [whole])]
    return replace(statement, assumptions=tuple(Doubted("and", (p,), place=p.place) if is_new(p) else p for p in parts))


def _reached(expr: Expr, statement: Statement) -> Iterator[Expr]:
    """Its parts, and those of the definitions that it uses."""
    pending, seen = [expr], set()
    while pending:
        for part in walk(pending.pop()):
            yield part
            lets = statement.functions if isinstance(part, Use) else statement.values
            if isinstance(part, (Name, Use)) and (let := lets.get(part.name)) and id(let) not in seen:
                seen.add(id(let))
                pending.append(let.body)


def _parts_in_doubt(expr: Expr, statement: Statement) -> bool:
    parts = list(_reached(expr, statement))
    heads = {part.head for part in parts if isinstance(part, Call)}
    has_gaussians = "normal" in heads or any(kind.law.kind == "normal" for kind in statement.variables.values())
    may_diverge = has_gaussians and heads & {"E", "Var", "Cov"} and ("exp" in heads or Constant("e") in parts)
    return bool(may_diverge or heads & {"powm", "kl", "diff", "integral"})


def _is_doubted(condition: Expr, statement: Statement) -> bool:
    """An upper bound on what can only be infinite upwards is false there, so nothing is left out."""
    match condition:
        case Compare((small, big), ("<" | "<=",)) | Compare((big, small), (">" | ">=",)):
            if Constant("inf") != big or "=" not in condition.relations[0]:
                return _parts_in_doubt(big, statement) or not _only_grows(small, statement)
    return _parts_in_doubt(condition, statement)


def _only_grows(expr: Expr, statement: Statement) -> bool:
    """Whether it is +inf, or has no value at all, wherever its rewritten form has none."""
    if not _parts_in_doubt(expr, statement):
        return True
    facts = [part for fact in statement.hypotheses for part in conjuncts(fact)]
    match expr:
        case Name(name):
            return _only_grows(statement.values[name].body, statement)
        case Call("kl", args):
            return not any(_parts_in_doubt(arg, statement) for arg in args)
        case Call("E", (Call("exp", (x,)) | Call("^", (Constant("e"), x)),)):
            return not any(isinstance(part, Call) and part.head in _NESTED for part in _reached(x, statement))
        case Call("+" | "sqrt" | "log" | "exp" | "max", args):
            return all(_only_grows(arg, statement) for arg in args)
        case Call("-", (a, b)) if not _parts_in_doubt(b, statement):
            return _only_grows(a, statement)
        case Call("*" | "/", (a, b)) if not _parts_in_doubt(b, statement):
            return is_positive(b, statement, facts) and _only_grows(a, statement)
        case Call("*", (b, a)) if not _parts_in_doubt(b, statement):
            return is_positive(b, statement, facts) and _only_grows(a, statement)
    return False
