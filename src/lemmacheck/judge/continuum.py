"""Series, limits, and extremes and quantifiers over the reals. Each body is evaluated once, with its variable open."""

import functools
from typing import TYPE_CHECKING, NamedTuple

from flint import fmpq

from lemmacheck.judge import builtins
from lemmacheck.judge.calculus import end_of, solved
from lemmacheck.judge.scalars import Scalars
from lemmacheck.judge.values import CannotTell, NoValue, Scalar, Value, entrywise
from lemmacheck.meaning.ranges import endless_loop, is_endless, is_whole_limit, unnested
from lemmacheck.meaning.sequences import PERIOD, PREFIX, stored_at
from lemmacheck.syntax.printer import show
from lemmacheck.syntax.tree import Call, free_names, is_call
from lemmacheck.terms import graph
from lemmacheck.terms.exact.constants import substituted
from lemmacheck.terms.exact.eventually import GROWING
from lemmacheck.terms.exact.extremes import extreme, fails_somewhere
from lemmacheck.terms.exact.limits import approaches, limit_if_sides_agree, limit_of_sequence, limit_within_domain
from lemmacheck.terms.exact.problems import Problem, bound
from lemmacheck.terms.exact.sums import blocks, counter, first_of_residue, late_block, summed
from lemmacheck.terms.graph import Node, apply

if TYPE_CHECKING:
    from lemmacheck.judge.interpreter import Interpreter, Scope


class _Turn(NamedTuple):
    kept: Node
    value: Value


def aggregate(interpreter: "Interpreter", expr: Call, scope: "Scope") -> Value:
    found, scalars, head = endless_loop(expr), interpreter.scalars, expr.head
    assert found
    body, loop = found
    if not is_endless(loop.source):
        return interpreter.aggregate(head, unnested(expr).args[0], scope)

    def turn(index: Node) -> _Turn:
        inner, is_logical = {**scope, loop.name: scalars.closed(index)}, head in ("all", "any")
        kept = interpreter.connected("and", (functools.partial(interpreter.value, t, inner) for t in loop.filters))
        evaluate = functools.partial(interpreter.value if is_logical else interpreter.number, body, inner)
        return _Turn(
            scalars.node(kept), evaluate() if kept is True else interpreter.if_reached(evaluate, kept, is_logical)
        )

    if not is_call(loop.source, ".."):
        return _extreme(interpreter, head, turn(x := scalars.variable()), x, bound())
    x, first = counter(scalars.variable()), graph.const(interpreter.integer(loop.source.args[0], scope))
    leading, block = ([turn(index) for index in part] for part in blocks(first, x, *_lengths(interpreter)))
    if head == "sum":
        return _series(scalars, leading, block, x)
    try:
        parts = [
            _extreme(interpreter, head, part, x, GROWING) for part in (*leading, *block) if part.kept is not graph.FALSE
        ]
    except NoValue:
        # One part may be empty, or may not attain its own extreme, although the whole does.
        if len(leading) + len(block) > 1:
            raise CannotTell from None
        raise
    if head in ("all", "any"):
        return scalars("and" if head == "all" else "or", head == "all", *parts)
    return builtins.extreme(scalars, "max" if head in ("sup", "max") else "min", parts)


def _series(scalars: Scalars, leading: list[_Turn], block: list[_Turn], x: Node) -> Value:
    def entry(*terms: Scalar) -> Scalar:
        kept = [
            apply("where", turn.kept, scalars.node(y), 0) for turn, y in zip((*leading, *block), terms, strict=True)
        ]
        rest = tuple(substituted(term, x, GROWING) for term in kept[len(leading) :])
        first = [scalars.checked(scalars.closed(term), "sum") for term in kept[: len(leading)]]
        return builtins.total(scalars, "add", [*first, solved(scalars, Problem(summed, (rest,)))])

    return entrywise(entry, *(turn.value for turn in (*leading, *block)))


def _extreme(interpreter: "Interpreter", head: str, turn: _Turn, x: Node, name: Node) -> Scalar:
    scalars = interpreter.scalars
    term, kept = (substituted(part, x, name) for part in (scalars.node(turn.value), turn.kept))
    if head not in ("all", "any"):
        return solved(scalars, Problem(extreme, (head, term, kept, name)))
    fails = solved(scalars, Problem(fails_somewhere, (term if head == "all" else apply("not", term), kept, name)))
    # No one comparison of two numbers decides it.
    interpreter.deciding = None
    return scalars("eq", fails, fmpq(head == "any"))


def limit(interpreter: "Interpreter", expr: Call, scope: "Scope") -> Value:
    scalars, x = interpreter.scalars, interpreter.scalars.variable()

    def at(point: Node) -> Value:
        return interpreter.number(expr.args[0], {**scope, show(expr.args[1]): point})

    def along(*terms: Scalar) -> Scalar:
        block = tuple(substituted(scalars.node(term), counter(x), GROWING) for term in terms)
        return solved(scalars, Problem(limit_of_sequence, (block,)))

    if is_whole_limit(interpreter.statement, expr):
        return entrywise(along, *map(at, late_block(counter(x), *_lengths(interpreter))))
    point = end_of(scalars, interpreter.number(expr.args[2], scope))
    is_bounded = any(expr.args[1] in free_names(fact) for fact in interpreter.statement.assumptions)
    method = limit_if_sides_agree if is_bounded and isinstance(point, Node) else limit_within_domain
    return entrywise(lambda y: solved(scalars, Problem(method, (approaches(scalars.node(y), x, point),))), at(x))


def _lengths(interpreter: "Interpreter") -> tuple[int, int]:
    return int(interpreter.point.get(PREFIX, 0)), int(interpreter.point.get(PERIOD, 1))


def stored_index(interpreter: "Interpreter", index: Scalar, first: int) -> int:
    """Of a term of an endless sequence."""
    (prefix, period), scalars = _lengths(interpreter), interpreter.scalars
    if not (start := first_of_residue(scalars.node(index), period)):
        raise CannotTell
    position = scalars.integer(scalars.checked(scalars.closed(start), "index")) - first
    if type(index) is Node and position < prefix:
        raise CannotTell
    return first + stored_at(position, prefix, period)
