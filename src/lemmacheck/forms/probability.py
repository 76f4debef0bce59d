"""Expectations and probabilities become sums over outcomes.

All `random(k)` variables share one law, whose k probabilities are positive. That loses no law, since an outcome can be
split in two, and it makes "almost surely" mean "at every outcome". Every other source of chance is independent.
"""

import functools
from dataclasses import dataclass, replace

from lemmacheck.errors import ClaimError
from lemmacheck.forms.algebra import ONE, ZERO, each, minus, plus, power, times
from lemmacheck.forms.gaussians import Gaussian, Gaussians
from lemmacheck.language.printer import show
from lemmacheck.language.statement import Definition, Statement
from lemmacheck.language.tree import (
    Call,
    Compare,
    Each,
    Expr,
    Loop,
    Name,
    Use,
    call,
    compare,
    free_names,
    rewrite,
    substitute,
    unused_name,
    walk,
)
from lemmacheck.language.types import LAWS, Type

LAW = "P.outcomes"
_OPERATORS = ("E", "P", "Var", "Cov")


@dataclass(frozen=True)
class _Source:
    """A finite source of chance: `weight` is the probability of the outcome numbered `index`, of `count`."""

    index: str
    count: Expr
    weight: Expr
    may_vanish: bool = False


def expand_probability(statement: Statement) -> Statement:
    has_operators = any(isinstance(p, Call) and p.head in _OPERATORS for e in statement.expressions for p in walk(e))
    if not has_operators and not any(kind.kind in LAWS for kind in statement.variables.values()):
        return statement
    return _Expansion(statement).result()


class _Expansion:
    def __init__(self, statement: Statement) -> None:
        self.statement, self.taken = statement, statement.taken_names()
        self.variables: dict[str, Type] = {}
        self.conditions: list[Expr] = []
        self.sources: dict[str, _Source] = {}
        self.gaussians = Gaussians(self.fresh("u"))
        # What each random name stands for, in terms of outcome indices and centred Gaussians.
        self.meanings: dict[str, Expr] = {}
        self.source_of: dict[str, _Source] = {}
        self.inlined: dict[str, Definition] = {}
        self.extra_parameters: dict[str, tuple[str, ...]] = {}
        self.gaussian_samples: dict[str, tuple[Expr, Expr]] = {}
        for name, kind in sorted(statement.variables.items(), key=lambda item: item[1].kind == "iid"):
            self.declare(name, kind)

    def fresh(self, wanted: str) -> str:
        self.taken.add(name := unused_name(wanted, self.taken))
        return name

    def add_source(self, name: str, source: _Source, meaning: Expr) -> None:
        self.sources[source.index] = self.source_of[name] = source
        self.meanings[name] = meaning

    def declare(self, name: str, kind: Type) -> None:
        for used in (used for arg in kind.args[kind.kind == "iid" :] for used in free_names(arg)):
            if self.statement.variables.get(used.name, Type("real")).kind in LAWS:
                raise ClaimError(f"the type of `{name}` depends on chance", "Give it fixed parameters.", used.place)
        match kind.kind:
            case "random":
                self.declare_random(name, kind)
            case "binomial":
                (trials, p), index = kind.args, self.fresh(f"{name}_count")
                j = Name(index)
                weight = times(call("binomial", trials, j), call("^", p, j), call("^", minus(ONE, p), minus(trials, j)))
                self.add_source(name, _Source(index, plus(trials, ONE), weight, may_vanish=True), j)
                self.conditions.append(Compare((ZERO, p, ONE), ("<=", "<=")))
            case "normal":
                self.meanings[name] = self.centred(name, *kind.args)
                self.conditions.append(compare(kind.args[1], ">", ZERO))
            case "iid":
                self.declare_sample(name, *kind.args)
            case _:
                self.variables[name] = kind

    def centred(self, name: str, mean: Expr, variance: Expr) -> Expr:
        self.gaussians.known[centred := self.fresh(f"{name}_centred")] = Gaussian(variance)
        return plus(mean, Name(centred))

    def declare_random(self, name: str, kind: Type) -> None:
        if LAW not in self.variables:
            self.variables[LAW] = Type("simplex", kind.args)
            self.conditions.append(compare(Name(LAW), ">", ZERO))
            index = self.fresh("outcome")
            self.source_of[LAW] = _Source(index, kind.args[0], call("index", Name(LAW), Name(index)))
        if self.variables[LAW].args != kind.args:
            remedy = f"All such variables share one space: write random({show(self.variables[LAW].args[0])})."
            raise ClaimError(f"`{name}` has another number of outcomes", remedy, kind.args[0].place)
        self.variables[name] = Type("vector", kind.args)
        self.add_source(name, self.source_of[LAW], call("index", Name(name), Name(self.source_of[LAW].index)))

    def declare_sample(self, name: str, of: Expr, size: Expr) -> None:
        """An outcome of n draws from k values is a number below k^n, whose digits are the draws."""
        parent = self.statement.variables.get(show(of), Type("real"))
        if parent.kind == "normal":
            self.gaussian_samples[name] = self.centred(name, *(times(size, arg) for arg in parent.args)), size
            return
        if parent.kind not in ("random", "binomial"):
            remedy = 'Declare it first, as in for = { X = "random(k)", S = "iid(X, n)" }.'
            raise ClaimError(f"`{show(of)}` is no random variable to sample from", remedy, of.place)
        one, index, draw = self.source_of[show(of)], self.fresh(f"{name}_outcome"), self.fresh("draw")
        digit = call("%", call("//", Name(index), call("^", one.count, Name(draw))), one.count)
        weight = call("prod", each(substitute(one.weight, {one.index: digit}), draw, size))
        draws = each(substitute(self.meanings[show(of)], {one.index: digit}), draw, size)
        self.add_source(name, _Source(index, call("^", one.count, size), weight, one.may_vanish), draws)

    def result(self) -> Statement:
        definitions = [kept for let in self.statement.definitions if (kept := self.define(let))]
        sizes = [compare(Name(size), ">=", ONE) for size in self.statement.sizes]
        expanded = Statement(self.variables, (), (), ZERO)
        sides = [side._replace(expr=self.expanded(side.expr)) for side in self.statement.sides]
        return replace(
            self.statement,
            variables=self.variables,
            definitions=tuple(definitions),
            assumptions=(
                *(bound for bound in sizes if show(bound.terms[0]) not in expanded.sizes),
                *self.conditions,
                *(self.almost_surely(assumption) for assumption in self.statement.assumptions),
            ),
            goal=self.almost_surely(self.statement.goal),
            captions=tuple(side for side in sides if not self.chance_in(side.expr)),
        )

    def define(self, let: Definition) -> Definition | None:
        """A definition that depends on chance is written into its uses or, if recursive, takes the outcomes too."""
        hidden = frozenset(let.parameters)
        body = self.expanded(let.body, hidden)
        takes_expectation = any(isinstance(part, Call) and part.head in _OPERATORS for part in walk(let.body))
        if let.parameters and takes_expectation and let.name not in self.statement.recursive:
            # Its arguments may be random, so the expectation can only be taken once they are in place.
            self.inlined[let.name] = let
        elif not (chance := self.chance_in(body)):
            return replace(let, body=body)
        elif not let.parameters:
            self.meanings[let.name] = body
        elif let.name not in self.statement.recursive:
            self.inlined[let.name] = let
        else:
            self.extra_parameters[let.name] = tuple(chance)
            return Definition(let.name, (*let.parameters, *chance), self.expanded(let.body, hidden))
        return None

    def chance_in(self, expr: Expr) -> list[str]:
        names = dict.fromkeys(name.name for name in free_names(expr))
        return [name for name in names if name in self.sources or name in self.gaussians.known]

    def opened(self, expr: Expr) -> Expr:
        """With the uses of inlined functions written out."""

        def inline(part: Expr, bound: frozenset[str]) -> Expr:
            if not (isinstance(part, Use) and (let := self.inlined.get(part.name))):
                return part
            if captured := bound & {name.name for name in free_names(let.body, frozenset(let.parameters))}:
                problem = f"`{min(captured)}` is an index here, and a variable inside `{let.name}`"
                raise ClaimError(problem, "Rename the index.", part.place)
            return substitute(self.opened(let.body), dict(zip(let.parameters, part.args, strict=True)))

        return rewrite(expr, inline)

    def expanded(self, expr: Expr, hidden: frozenset[str] = frozenset()) -> Expr:
        meanings = {name: meaning for name, meaning in self.meanings.items() if name not in hidden}
        summed = rewrite(self.opened(expr), self.summed_sample, hidden)
        if stray := [name for name in free_names(summed, hidden) if name.name in self.gaussian_samples]:
            remedy = "Use it in sum(...) or mean(...), or declare each Gaussian by itself."
            raise ClaimError(f"cannot use the Gaussian sample `{stray[0].name}` in this way", remedy, stray[0].place)
        return rewrite(substitute(summed, meanings), self.operator)

    def summed_sample(self, expr: Expr, bound: frozenset[str]) -> Expr:
        match expr:
            case Call("sum" | "mean" as head, (Name(name),)) if name in self.gaussian_samples and name not in bound:
                total, size = self.gaussian_samples[name]
                return total if head == "sum" else call("/", total, size)
        return expr

    def operator(self, expr: Expr, bound: frozenset[str]) -> Expr:
        match expr:
            case Use(name, args) if name in self.extra_parameters:
                return replace(expr, args=(*args, *map(Name, self.extra_parameters[name])))
            case Use(name, args) if name in self.statement.recursive and any(map(self.chance_in, args)):
                if any(isinstance(p, Call) and p.head in _OPERATORS for p in walk(self.statement.functions[name].body)):
                    remedy = "Use the random variable inside the definition, not as an argument."
                    raise ClaimError(f"`{name}` is recursive and takes an expectation", remedy, expr.place)
            case Call("E" | "P" | "Var" | "Cov" as head, args):
                if not any(map(self.chance_in, args)) and not any(
                    k.kind in LAWS for k in self.statement.variables.values()
                ):
                    remedy = 'Declare a random variable, as in for = { X = "random(k)" }.'
                    raise ClaimError(f"`{head}` has nothing random to work on", remedy, expr.place)
                if head in ("E", "P"):
                    return self.mean(args[0], expr, is_event=head == "P")
                centred = [minus(arg, self.mean(arg, expr)) for arg in args]
                return self.mean(power(centred[0], 2) if head == "Var" else times(*centred), expr)
        return expr

    def mean(self, body: Expr, expr: Expr, is_event: bool = False) -> Expr:
        if is_event:
            body = Call("if", (body, ONE, ZERO), place=expr.place)
        if any(name in self.gaussians.known for name in self.chance_in(body)):
            body = self.gaussians.mean(body, expr)
        for source in (self.sources[name] for name in self.chance_in(body)):
            body = call("sum", each(call("*", source.weight, body), source.index, source.count))
        return body

    def almost_surely(self, condition: Expr) -> Expr:
        expanded = self.expanded(condition)
        if any(name in self.gaussians.known for name in self.chance_in(expanded)):
            remedy = "Put it inside E(...) or P(...)."
            raise ClaimError("a Gaussian has no single value to compare", remedy, condition.place)
        sources = [self.sources[name] for name in self.chance_in(expanded)]
        return functools.reduce(_at_every_outcome, sources, expanded)


def _at_every_outcome(condition: Expr, source: _Source) -> Expr:
    possible = (compare(source.weight, ">", ZERO),) if source.may_vanish else ()
    return call("all", Each(condition, (Loop(source.index, call("range", source.count), possible),)))
