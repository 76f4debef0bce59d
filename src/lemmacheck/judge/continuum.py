"""Series, limits, and extremes and quantifiers over the reals. Each body is evaluated once, with its variable open."""

import functools
from typing import TYPE_CHECKING

from flint import fmpq

from lemmacheck.judge.calculus import end_of, solved
from lemmacheck.judge.values import Scalar, Value, entrywise
from lemmacheck.meaning.ranges import REALS, endless_loop, is_endless, unnested
from lemmacheck.syntax.printer import show
from lemmacheck.syntax.tree import Call, is_call
from lemmacheck.terms import graph
from lemmacheck.terms.exact.constants import substituted
from lemmacheck.terms.exact.eventually import GROWING
from lemmacheck.terms.exact.extremes import extreme, fails_somewhere
from lemmacheck.terms.exact.limits import approaches, limit_of_sequence, limit_within_domain
from lemmacheck.terms.exact.problems import Problem, bound
from lemmacheck.terms.exact.sums import summed

if TYPE_CHECKING:
    from lemmacheck.judge.interpreter import Interpreter, Scope


def aggregate(interpreter: "Interpreter", expr: Call, scope: "Scope") -> Value:
    found, scalars, head = endless_loop(expr), interpreter.scalars, expr.head
    assert found
    body, loop = found
    if not is_endless(loop.source):
        return interpreter.aggregate(head, unnested(expr).args[0], scope)
    inner = {**scope, loop.name: (x := scalars.variable())}
    kept = interpreter.connected("and", (functools.partial(interpreter.value, test, inner) for test in loop.filters))
    is_logical = head in ("all", "any")
    evaluate = functools.partial(interpreter.value if is_logical else interpreter.number, body, inner)
    heights = interpreter.if_reached(evaluate, kept, is_logical) if kept is not True else evaluate()
    if is_call(loop.source, ".."):
        index = GROWING + interpreter.integer(loop.source.args[0], scope)

        def series(term: Scalar) -> Scalar:
            node = graph.apply("where", scalars.node(kept), scalars.node(term), 0)
            return solved(scalars, Problem(summed, ((substituted(node, x, index),),)))

        return entrywise(series, heights)
    assert loop.source == REALS
    term, test = (substituted(scalars.node(part), x, bound()) for part in (heights, kept))
    if not is_logical:
        return solved(scalars, Problem(extreme, (head, term, test, bound())))
    fails = solved(
        scalars, Problem(fails_somewhere, (term if head == "all" else graph.apply("not", term), test, bound()))
    )
    # No one comparison of two numbers decides it.
    interpreter.deciding = None
    return scalars("eq", fails, fmpq(head == "any"))


def limit(interpreter: "Interpreter", expr: Call, scope: "Scope") -> Value:
    scalars, name = interpreter.scalars, show(expr.args[1])
    point, x = end_of(scalars, interpreter.number(expr.args[2], scope)), scalars.variable()
    method = limit_of_sequence if interpreter.typing.kind(name) == "int" else limit_within_domain
    heights = interpreter.number(expr.args[0], {**scope, name: x})
    return entrywise(lambda y: solved(scalars, Problem(method, (approaches(scalars.node(y), x, point),))), heights)
