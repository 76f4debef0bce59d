"""Laws with names, as weighted sums and integrals; and averages over an index that is drawn from one."""

import functools
from dataclasses import dataclass, replace

from lemmacheck.lowering.forms.densities import by_fubini, is_tame, mean_under
from lemmacheck.lowering.forms.gaussians import Gaussians
from lemmacheck.lowering.forms.totality import only_if, varies_in_domain
from lemmacheck.meaning.implied import is_plain
from lemmacheck.meaning.inference import Scope, Typing
from lemmacheck.meaning.laws import drawn_from, draws_in, parameter_conditions
from lemmacheck.syntax.building import ONE, TWO, ZERO, minus, over, plus, power, shifted_in, times
from lemmacheck.syntax.statement import Statement
from lemmacheck.syntax.tree import (
    Call,
    Each,
    Expr,
    Loop,
    Name,
    call,
    compare,
    free_names,
    require_small,
    substitute,
    unused_name,
    walk,
)
from lemmacheck.syntax.types import FINITE_LAWS, SPREAD_LAWS, Type


@dataclass(frozen=True)
class Source:
    """A finite source of chance: `weight` is the probability of the outcome numbered `index`, of `count`."""

    index: str
    count: Expr
    weight: Expr
    may_vanish: bool = False

    def loop(self, only_possible: bool) -> Loop:
        filters = (compare(self.weight, ">", ZERO),) if self.may_vanish and only_possible else ()
        return Loop(self.index, call("range", self.count), filters)

    def renamed(self, index: str) -> "Source":
        return replace(self, index=index, weight=substitute(self.weight, {self.index: Name(index)}))

    def summed(self, body: Expr, typing: Typing, scope: Scope, *filters: Expr) -> Expr:
        """An outcome that cannot happen must not rob the mean of its value. Provers do better with no filter."""
        risky = self.may_vanish and varies_in_domain(
            call("list", body, *filters), self.index, self.count, typing, scope
        )
        loop = self.loop(only_possible=risky)
        term = self.weight if body == ONE else call("*", self.weight, body)
        return call("sum", Each(term, (replace(loop, filters=(*loop.filters, *filters)),)))


def finite_source(law: Type, index: str) -> tuple[Source, Expr]:
    """With the value at each outcome. By now a categorical law has its first index and its length as arguments too."""
    j = Name(index)
    match law.kind, law.args:
        case "binomial", (trials, p):
            weight = times(call("binomial", trials, j), call("^", p, j), call("^", minus(ONE, p), minus(trials, j)))
            return Source(index, plus(trials, ONE), weight, may_vanish=True), j
        case "bernoulli", (p,):
            return Source(index, TWO, plus(times(j, p), times(minus(ONE, j), minus(ONE, p))), may_vanish=True), j
        case "categorical", (p, first, length):
            return Source(index, length, call("index", p, j), may_vanish=True), plus(j, first)
    return Source(index, TWO, over(ONE, TWO)), minus(times(TWO, j), ONE)


def open_conditions(law: Type, typing: Typing, scope: Scope) -> list[Expr]:
    """What the law asks of its parameters, but for what their types give."""
    is_given = law.kind == "categorical" and typing.guess(law.args[0], scope).is_simplex
    return [] if is_given else list(parameter_conditions(law))


def expand_named_laws(statement: Statement) -> Statement:
    if not any(draws_in(part) for expr in statement.expressions for part in walk(expr)):
        return statement
    typing = Typing(statement.without_shadowing()).check()
    return typing.mapped(functools.partial(_averaged, typing))


def _averaged(typing: Typing, expr: Expr, written: Expr, scope: Scope) -> Expr:
    if not (each := draws_in(expr)) or not isinstance(expr, Call):
        return expr
    body = Call("if", (each.body, ONE, ZERO), place=expr.place) if expr.head == "P" else each.body
    inner = functools.reduce(typing.looped, each.loops, scope)

    names, laws = {loop.name for loop in each.loops}, list(filter(None, map(drawn_from, each.loops)))

    def iterated(body: Expr) -> Expr:
        for loop in reversed(each.loops):
            body = require_small(_mean_over(loop, body, typing, inner, expr), expr.place)
        return body

    def mean(body: Expr) -> Expr:
        if all(law.kind in FINITE_LAWS for law in laws[:-1]):
            return iterated(body)
        # A law's parameters may depend on earlier draws.
        scales = [over(ONE, arg) if law.kind == "exponential" else arg for law in laws for arg in law.args]
        return by_fubini(iterated, body, names, is_tame(call("list", *scales), names))

    return minus(mean(power(body, 2)), power(mean(body), 2)) if expr.head == "Var" else mean(body)


def _mean_over(loop: Loop, body: Expr, typing: Typing, scope: Scope, origin: Expr) -> Expr:
    law, statement = drawn_from(loop), typing.statement
    assert law
    taken = {name.name for part in (body, loop.source) for name in free_names(part)} | statement.taken_names()
    name = unused_name(loop.name, taken)
    if law.kind in FINITE_LAWS:
        source, value = finite_source(law, name)
        result = source.summed(shifted_in(body, loop.name, value), typing, scope)
    elif law.kind in SPREAD_LAWS:
        result = mean_under({name: law}, substitute(body, {loop.name: Name(name)}), origin)
    else:
        gaussians = Gaussians(unused_name("u", taken | {name}), lambda part: typing.may_be_array(part, scope))
        gaussians.variances[name] = law.args[1]
        result = gaussians.mean(substitute(body, {loop.name: plus(law.args[0], Name(name))}), origin)
    for condition in open_conditions(law, typing, scope):
        if condition not in statement.assumptions and not is_plain(condition, statement, statement.hypotheses):
            result = only_if(condition, result)
    return result
