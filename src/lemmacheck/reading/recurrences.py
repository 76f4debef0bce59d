"""Gathers the `let`s that give terms of a sequence, such as w[t + 1] = ..., into one definition each."""

import graphlib
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from lemmacheck.errors import ClaimError, Place
from lemmacheck.meaning.sorts import axes_of
from lemmacheck.syntax.building import ZERO, each, offset_from
from lemmacheck.syntax.printer import show
from lemmacheck.syntax.statement import Definition, Statement
from lemmacheck.syntax.tree import Call, Each, Expr, Loop, Name, Term, call, free_names, is_call, number, walk
from lemmacheck.syntax.types import ARRAYS, Type

_PLAIN_HEAD = re.compile(r"\s*(`[^`]+`|[^\W\d][\w'′’]*)\s*\[")
_LATEX_HEAD = re.compile(
    r"\s*\$+\s*(?P<base>[^$=]+?)\s*(?:_\s*(?P<low>\{[^{}]*\}|\w)|\^\s*(?P<high>\{[^{}]*\}))\s*(?::?=|\\coloneqq|\\gets)"
)
_POSITION = re.compile(r"(?P<index>[a-zA-Z]|\\[a-z]+)(?P<shift>[-+]\d+)?|-?\d+")
_USAGE = 'Write "w[t + 1] = w[t] - 1" for the rule, and "w[1] = x" for a first term.'


class Equation(NamedTuple):
    position: Expr
    body: Expr
    place: Place


def sequences_defined(lets: Sequence[str], types: Mapping[str, Type], name_of: Callable[[str], str]) -> dict[int, str]:
    """For each `let` that gives terms of a sequence, its name.

    In LaTeX, x_{t+1} is also an ordinary name. It is a term if x is declared or has a first term, and so then is any
    other head with that index.
    """
    found = {i: name_of(head[1]) for i, text in enumerate(lets) if (head := _PLAIN_HEAD.match(text))}
    heads = {}
    for i, text in enumerate(lets):
        head = _LATEX_HEAD.match(text)
        if head and (at := _POSITION.fullmatch(re.sub(r"[{}()\s]", "", head["low"] or head["high"]))):
            looks_back = re.search(rf"{re.escape(at['index'] or '#')}\s*-\s*\d", text[head.end() :])
            heads[i] = name_of(f"${head['base']}$"), at["index"], bool(at["shift"] or looks_back)
    known = {*found.values(), *(name for name, kind in types.items() if not kind.is_function)}
    known |= {name for name, index, _ in heads.values() if not index}
    indices = {index for name, index, is_step in heads.values() if is_step and name in known}
    indices |= {at[1] for i in found if (at := re.search(r"\[\s*([^\W\d]\w*)", lets[i]))}
    names = {*found.values(), *(name for name, index, _ in heads.values() if index and index in indices)}
    return found | {
        i: name for i, (name, index, _) in heads.items() if name in names and (not index or index in indices)
    }


def as_term(expr: Call, name: str, spare_index: str) -> Expr:
    """w[t], w[t, j] or w[1..t], where w is defined term by term."""
    _, position, *rest = expr.args
    if is_call(position, "slice") or (is_call(position, "..") and rest):
        raise ClaimError(f"cannot take this part of `{name}`", f"Write {name}[i..j], with both ends.", expr.place)
    if is_call(position, ".."):
        return Each(
            Term(name, (Name(spare_index),), place=expr.place), (Loop(spare_index, position),), place=expr.place
        )
    term = Term(name, (position,), place=expr.place)
    return replace(expr, args=(term, *rest)) if rest else term


def assembled(name: str, equations: Sequence[Equation], kind: Type | None) -> Definition:
    """The term at 0 is free, and stands as the variable of that name, unless first terms are given without it."""
    if kind and kind.kind not in ("real", "int", "sign", "random", *ARRAYS):
        raise ClaimError(f"`{name}` is a {kind}, and has no terms", "Choose another name.", equations[0].place)
    rules = [equation for equation in equations if free_names(equation.position)]
    if len(rules) != 1:
        problem = f"`{name}` has {'two rules' if rules else 'no rule'} for its terms"
        raise ClaimError(problem, _USAGE, (rules or equations)[-1].place)
    (position, rule, place), index = rules[0], free_names(rules[0].position)[0].name
    if (shift := offset_from(position, index)) is None:
        raise ClaimError(f"cannot define the term at `{show(position)}`", _USAGE, place)
    lags = [shift - at for term in _terms(rule, name) if (at := offset_from(term.args[0], index)) is not None]
    if min(lags, default=1) < 1:
        remedy = f'Put the latest term on the left. To count down, define a function "{name}({index}) = ...".'
        raise ClaimError(f"a term of `{name}` may only use earlier terms", remedy, place)
    starts = _starts(name, index, [equation for equation in equations if equation is not rules[0]], kind)
    if not (starts or shift or _terms(rule, name)):
        return Definition(name, (index,), call("recurrence", position, rule, ZERO))
    is_wanted = not starts or max(starts) == -1 or any(Term(name, (ZERO,)) in walk(start) for start in starts.values())
    starts = {0: Name(name, place=place)} | starts if is_wanted else starts
    first, last = min(starts), max(starts)
    is_guarded = any(is_call(part, "if") for part in walk(rule))
    if len(starts) <= last - first or (max(lags, default=0) > len(starts) and not is_guarded):
        missing = next(at for at in range(first, last + 2) if at not in starts)
        remedy = f'Give it, as in "{name}[{missing}] = {name}[{missing - 1}]".'
        raise ClaimError(f"nothing defines {name}[{missing}]", remedy, place)
    terms = (starts[at] for at in range(first, last + 1))
    return Definition(name, (index,), Call("recurrence", (position, rule, number(first), *terms), place=place))


def _terms(expr: Expr, name: str) -> list[Term]:
    return [part for part in walk(expr) if isinstance(part, Term) and part.name == name]


def _starts(name: str, index: str, equations: Sequence[Equation], kind: Type | None) -> dict[int, Expr]:
    starts: dict[int, Expr] = {}
    for position, body, place in equations:
        if (at := offset_from(position, None)) is None or at in starts:
            raise ClaimError(f"cannot define {name}[{show(position)}]{' twice' * (at in starts)}", _USAGE, place)
        if Name(index) in free_names(body):
            raise ClaimError(f"a first term cannot use the index `{index}`", "Rename one of the two.", place)
        if kind and body == ZERO and not any(axis.first for axis in axes_of(kind)):
            for axis in reversed(axes_of(kind)):
                body = each(body, "_", axis.length or ZERO)
        starts[at] = body
    return starts


def in_order_of_use(definitions: Sequence[Definition]) -> tuple[Definition, ...]:
    """Each after those that it uses, but for recurrences that use each other."""
    reach = Statement({}, tuple(definitions), (), ZERO).reach
    for let in definitions:
        if not let.parameters and let.key in reach[let.key]:
            remedy = "A recurrence cannot use a value that is made from its own terms."
            raise ClaimError(f"`{let.name}` is defined by itself", remedy, let.body.place)
    earlier = {
        key: [other for other in reach if other in used and key not in reach[other]] for key, used in reach.items()
    }
    lets = {let.key: let for let in definitions}
    return tuple(lets[key] for key in graphlib.TopologicalSorter(earlier).static_order())
