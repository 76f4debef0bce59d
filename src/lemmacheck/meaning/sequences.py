"""Sequences without end. A witness gives some first terms, and then a period that repeats for ever."""

from typing import TYPE_CHECKING

from lemmacheck.errors import ClaimError
from lemmacheck.syntax.statement import Statement
from lemmacheck.syntax.tree import Call, Compare, Constant, Expr, Name, free_names, is_call, walk
from lemmacheck.syntax.types import ARRAYS, Type

if TYPE_CHECKING:
    from lemmacheck.meaning.inference import Typing

# The names, in a witness, of the two lengths. All such sequences of a claim share them, which loses none.
PREFIX, PERIOD = "sequences.prefix", "sequences.period"


def has_no_end(kind: Type) -> bool:
    return kind.span is not None and kind.span[1] == Constant("inf")


def endless_sequences(statement: Statement) -> set[str]:
    return {name for name, kind in statement.variables.items() if has_no_end(kind)}


def stored_at(position: int, prefix: int, period: int) -> int:
    return position if position < prefix else prefix + (position - prefix) % period


def require_terms_only(typing: "Typing") -> None:
    """Such a sequence may be indexed, or compared with numbers. Anything else would see only the stored terms."""
    statement = typing.statement
    for name, kind in statement.variables.items():
        if any(
            last == Constant("inf") for _, last in (*kind.inner_spans, *(kind.element.spans if kind.element else ()))
        ):
            raise ClaimError(f"only the first index of `{name}` can run to inf", "Write real[0..inf][1..n].")
        if has_no_end(kind) and kind.kind not in ("real", "int", "sign", *ARRAYS):
            raise ClaimError(f"`{name}` cannot be an endless sequence of these", "Give it a last index, such as T.")
    if not (names := endless_sequences(statement)):
        return
    roots = [(let.body, let.parameters) for let in statement.definitions]
    for root, parameters in (*roots, *((expr, ()) for expr in (*statement.assumptions, statement.goal))):
        allowed: list[Expr] = []
        for part in walk(root):
            if isinstance(part, Call) and part.head == "index" and not is_call(part.args[1], "slice", ".."):
                allowed.append(part.args[0])
            elif isinstance(part, Compare):
                arrays = [term for term in part.terms if typing.may_be_array(term, {})]
                allowed += arrays if len(arrays) == 1 else []
        for use in free_names(root, frozenset(parameters)):
            if use.name in names and not any(use is part for part in allowed):
                remedy = f"Use its terms, as in sum(g^t*{use.name}[t] for t in 0..inf)."
                raise ClaimError(f"`{use.name}` is a sequence without end", remedy, use.place)


def is_endless_sequence(expr: Expr, statement: Statement) -> bool:
    return isinstance(expr, Name) and has_no_end(statement.variables.get(expr.name, Type("real")))
