"""Expectations and probabilities become sums over outcomes.

All `random(k)` variables share one law, whose k probabilities are positive. That loses no law, since an outcome can be
split in two, and it makes "almost surely" mean "at every outcome". Every other source of chance is independent.
"""

import functools
from dataclasses import dataclass, replace

from lemmacheck.errors import ClaimError
from lemmacheck.lowering.forms.gaussian_samples import GaussianSamples
from lemmacheck.lowering.forms.gaussians import Gaussians
from lemmacheck.meaning.implied import type_conditions
from lemmacheck.meaning.inference import AVERAGES, Scope, Typing
from lemmacheck.syntax.building import ONE, ZERO, each, literal, minus, plus, power, times
from lemmacheck.syntax.printer import show
from lemmacheck.syntax.statement import Definition, Statement
from lemmacheck.syntax.tree import (
    Call,
    Constant,
    Doubted,
    Each,
    Expr,
    Loop,
    Name,
    Number,
    Use,
    call,
    compare,
    free_names,
    require_small,
    rewrite,
    substitute,
    unused_name,
    walk,
)
from lemmacheck.syntax.types import LAW, LAWS, Type

# What has a value wherever its operands do.
_TOTAL = frozenset(["+", "-", "*", "neg", "@", "T", "if", "and", "or", "not", "implies", "list", "abs", "exp", "sum"])
_TOTAL |= {
    "prod",
    "dot",
    "sign",
    "floor",
    "ceil",
    "relu",
    "sigmoid",
    "tanh",
    "cosh",
    "sinh",
    "sin",
    "cos",
    "all",
    "any",
}


@dataclass(frozen=True)
class _Source:
    """A finite source of chance: `weight` is the probability of the outcome numbered `index`, of `count`."""

    index: str
    count: Expr
    weight: Expr
    may_vanish: bool = False

    def loop(self, only_possible: bool) -> Loop:
        filters = (compare(self.weight, ">", ZERO),) if self.may_vanish and only_possible else ()
        return Loop(self.index, call("range", self.count), filters)


def expand_probability(statement: Statement) -> Statement:
    has_laws = any(kind.kind in LAWS for kind in statement.variables.values())
    return _Expansion(statement.without_shadowing()).result() if has_laws else statement


class _Expansion:
    def __init__(self, statement: Statement) -> None:
        self.statement, self.taken = statement, statement.taken_names()
        self.variables: dict[str, Type] = {}
        self.conditions: list[Expr] = []
        self.sources: dict[str, _Source] = {}
        self.typing = Typing(statement).check()
        self.scope: Scope = {}
        self.gaussians = Gaussians(self.fresh("u"), self.is_array)
        # The functions that take an expectation, themselves or through others.
        self.averaging: set[str] = set()
        # What each random name stands for, in terms of outcome indices and centred Gaussians.
        self.meanings: dict[str, Expr] = {}
        self.source_of: dict[str, _Source] = {}
        self.inlined: dict[str, Definition] = {}
        self.extra_parameters: dict[str, tuple[str, ...]] = {}
        self.gaussian_samples = GaussianSamples(self.centred)
        for name, kind in sorted(statement.variables.items(), key=lambda item: item[1].kind == "iid"):
            self.declare(name, kind)

    def is_array(self, expr: Expr) -> bool:
        """For a part of the expectation that is being taken. What cannot be typed counts as an array."""
        sort = self.outcome_typing.guess(expr, self.scope)
        return sort.rank > 0 or sort.kind == "unknown"

    @functools.cached_property
    def outcome_typing(self) -> Typing:
        """Of expressions in which the random variables have become arrays over outcomes."""
        return Typing(replace(self.statement, variables={**self.statement.variables, **self.variables}))

    def fresh(self, wanted: str) -> str:
        self.taken.add(name := unused_name(wanted, self.taken))
        return name

    def add_source(self, name: str, source: _Source, meaning: Expr) -> None:
        self.sources[source.index] = self.source_of[name] = source
        self.meanings[name] = meaning

    def declare(self, name: str, kind: Type) -> None:
        for used in (used for arg in kind.parameters for used in free_names(arg)):
            if self.statement.depends_on(used, {n for n, k in self.statement.variables.items() if k.kind in LAWS}):
                raise ClaimError(f"the type of `{name}` depends on chance", "Give it fixed parameters.", used.place)
        for size in kind.sizes if kind.kind in ("binomial", "iid") else ():
            if show(size) not in self.statement.sizes and not (literal(size) or 0) > 0:
                least = ZERO if kind.kind == "binomial" else ONE
                self.conditions.append(compare(size, ">=", least))
                if not (isinstance(size, Name) or (isinstance(size, Call) and size.head in ("ceil", "floor"))):
                    self.conditions.append(compare(call("floor", size), "==", size))
        match kind.kind:
            case "random":
                self.declare_random(name, kind)
            case "binomial":
                (trials, p), index = kind.args, self.fresh(f"{name}_count")
                j = Name(index)
                weight = times(call("binomial", trials, j), call("^", p, j), call("^", minus(ONE, p), minus(trials, j)))
                self.add_source(name, _Source(index, plus(trials, ONE), weight, may_vanish=True), j)
                self.conditions += type_conditions(kind)
            case "normal":
                self.meanings[name] = self.centred(name, *kind.args)
                self.conditions += type_conditions(kind)
            case "iid":
                self.declare_sample(name, *kind.args)
            case _:
                self.variables[name] = kind

    def centred(self, name: str, mean: Expr, variance: Expr) -> Expr:
        self.gaussians.variances[centred := self.fresh(f"{name}_centred")] = variance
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
            self.gaussian_samples.declare(name, size, *parent.args)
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
        sides = [side._replace(expr=self.expanded(side.expr)) for side in self.statement.sides]
        return replace(
            self.statement,
            variables=self.variables,
            definitions=tuple(definitions),
            assumptions=(
                *self.conditions,
                *map(self.almost_surely, self.statement.assumptions),
            ),
            goal=self.almost_surely(self.statement.goal),
            captions=tuple(side for side in sides if not self.chance_in(side.expr)),
        )

    def define(self, let: Definition) -> Definition | None:
        """A definition that depends on chance is written into its uses or, if recursive, takes the outcomes too."""
        if let.parameters and self.averages(let.body):
            self.averaging.add(let.name)
        if let.name in self.averaging and let.name not in self.statement.recursive and let.parameters:
            # Its arguments may be random, so the expectation can only be taken once they are in place.
            self.inlined[let.name] = replace(let, body=self.opened(let.body))
        elif not (chance := self.chance_in(body := self.expanded(let.body, self.typing.parameters(let)))):
            return replace(let, body=body)
        elif not let.parameters:
            self.meanings[let.name] = body
        elif let.name not in self.statement.recursive:
            self.inlined[let.name] = replace(let, body=self.opened(let.body))
        else:
            self.extra_parameters[let.name] = tuple(chance)
            return Definition(
                let.name, (*let.parameters, *chance), self.expanded(let.body, self.typing.parameters(let))
            )
        return None

    def averages(self, expr: Expr) -> bool:
        return any(self.is_average(part) for part in walk(expr))

    def is_average(self, expr: Expr) -> bool:
        return (
            expr.head in AVERAGES if isinstance(expr, Call) else isinstance(expr, Use) and expr.name in self.averaging
        )

    def chance_in(self, expr: Expr) -> list[str]:
        names = dict.fromkeys(name.name for name in free_names(expr))
        return [name for name in names if name in self.sources or name in self.gaussians.variances]

    def opened(self, expr: Expr) -> Expr:
        """With the uses of inlined functions written out."""

        def inline(part: Expr, bound: frozenset[str]) -> Expr:
            if not (isinstance(part, Use) and (let := self.inlined.get(part.name))):
                return part
            return require_small(substitute(let.body, dict(zip(let.parameters, part.args, strict=True))), part.place)

        return rewrite(expr, inline)

    def expanded(self, expr: Expr, scope: Scope | None = None) -> Expr:
        summed = self.gaussian_samples.written_out(self.opened(expr))
        used = {name.name: self.meanings[name.name] for name in free_names(summed) if name.name in self.meanings}
        in_outcomes = rewrite(require_small(substitute(summed, used), expr.place), self.with_outcomes)
        return self.outcome_typing.rewritten(in_outcomes, self.operator, scope or {})

    def with_outcomes(self, expr: Expr, bound: frozenset[str]) -> Expr:
        """Hands the outcomes to recursive functions, and refuses chance that a name would hide from an expectation."""
        match expr:
            case Use(name, args) if name in self.statement.recursive:
                own = args[: len(self.statement.functions[name].parameters)]
                if name in self.averaging and any(map(self.chance_in, own)):
                    remedy = "Use the random variable inside the definition, not as an argument."
                    raise ClaimError(f"`{name}` is recursive and takes an expectation", remedy, expr.place)
                return replace(expr, args=(*own, *map(Name, self.extra_parameters.get(name, ()))))
            case Each(_, loops):
                random: set[str] = set()
                for loop in loops:
                    is_counting = isinstance(loop.source, Call) and loop.source.head == "range"
                    inherited = random & {name.name for name in free_names(loop.source)}
                    random |= {loop.name} if not is_counting and (inherited or self.chance_in(loop.source)) else set()
                for average in filter(self.is_average, walk(expr)) if random else ():
                    if random & {name.name for name in free_names(average)}:
                        remedy = "Range over positions, as in E(S[i]) for i in range(n)."
                        raise ClaimError("an expectation has a random index", remedy, average.place)
        return expr

    def operator(self, expr: Expr, written: Expr, scope: Scope) -> Expr:
        self.scope = scope
        match expr:
            case Call("surely", (condition,)):
                return self.at_every_outcome(condition, expr)
            case Call("E" | "P" as head, (body,)):
                return self.mean(body, expr, is_event=head == "P")
            case Call("Var" | "Cov" as head, args):
                centred = [minus(arg, self.mean(arg, expr)) for arg in args]
                return self.mean(power(centred[0], 2) if head == "Var" else times(*centred), expr)
        return expr

    def mean(self, body: Expr, expr: Expr, is_event: bool = False) -> Expr:
        if is_event:
            body = Call("if", (body, ONE, ZERO), place=expr.place)
        if any(name in self.gaussians.variances for name in self.chance_in(body)):
            body = require_small(self.gaussians.mean(body, expr), expr.place)
        for source in (self.sources[name] for name in self.chance_in(body)):
            # An outcome that cannot happen must not rob the mean of its value. Provers do better with no filter.
            loop = source.loop(only_possible=_may_lack_value(body, source.index))
            body = call("sum", Each(call("*", source.weight, body), (loop,)))
        return require_small(body, expr.place)

    def almost_surely(self, condition: Expr) -> Expr:
        if isinstance(condition, Doubted):
            return replace(condition, args=(self.almost_surely(condition.args[0]),))
        return self.at_every_outcome(self.expanded(condition), condition)

    def at_every_outcome(self, expanded: Expr, condition: Expr) -> Expr:
        if any(name in self.gaussians.variances for name in self.chance_in(expanded)):
            remedy = "Put it inside E(...) or P(...)."
            raise ClaimError("a Gaussian has no single value to compare", remedy, condition.place)
        sources = [self.sources[name] for name in self.chance_in(expanded)]
        return functools.reduce(_at_every_outcome, sources, expanded)


def _at_every_outcome(condition: Expr, source: _Source) -> Expr:
    return call("all", Each(condition, (source.loop(only_possible=True),)))


def _may_lack_value(body: Expr, index: str) -> bool:
    """Whether the outcome decides if the body has a value."""
    for part in walk(body):
        match part:
            case Call("/" | "//" | "%" | "index", (_, *critical)):
                pass
            case Call("^", (base, exponent)):
                critical = [] if (literal(exponent) or -1) >= 0 else [exponent, base]
                if base == Constant("e") or (isinstance(base, Number) and base.value > 0):
                    continue
            case Call("min" | "max", (_, _, *_)):
                continue
            case Call(head, args) if head not in _TOTAL:
                critical = list(args)
            case Use(_, args):
                critical = list(args)
            case _:
                continue
        if any(Name(index) in free_names(arg) for arg in critical):
            return True
    return False
