"""Expectations and probabilities become sums over outcomes.

All `random(k)` variables share one law, whose k probabilities are positive. That loses no law, since an outcome can be
split in two, and it makes "almost surely" mean "at every outcome". Every other source of chance is independent.
"""

import functools
from collections.abc import Sequence
from dataclasses import replace

from lemmacheck.errors import ClaimError
from lemmacheck.lowering.forms import densities
from lemmacheck.lowering.forms.gaussian_samples import GaussianSamples
from lemmacheck.lowering.forms.gaussians import Gaussians
from lemmacheck.lowering.forms.laws import Source, finite_source, open_conditions
from lemmacheck.lowering.forms.notation import sequence_of
from lemmacheck.meaning.inference import Scope, Typing
from lemmacheck.meaning.laws import is_average, is_event
from lemmacheck.syntax.building import ONE, ZERO, each, literal, minus, plus, power, times
from lemmacheck.syntax.printer import show
from lemmacheck.syntax.statement import Definition, Statement
from lemmacheck.syntax.tree import (
    Call,
    Doubted,
    Each,
    Expr,
    Name,
    Use,
    call,
    compare,
    free_names,
    require_small,
    rewrite,
    split_given,
    substitute,
    unused_name,
    walk,
)
from lemmacheck.syntax.types import FINITE_LAWS, LAW, LAWS, SPREAD_LAWS, Type


def expand_probability(statement: Statement) -> Statement:
    has_laws = any(kind.kind in LAWS for kind in statement.variables.values())
    return _Expansion(statement.without_shadowing()).result() if has_laws else statement


class _Expansion:
    def __init__(self, statement: Statement) -> None:
        self.statement, self.taken = statement, statement.taken_names()
        self.variables: dict[str, Type] = {}
        self.conditions: list[Expr] = []
        self.sources: dict[str, Source] = {}
        self.typing = Typing(statement).check()
        self.scope: Scope = {}
        self.gaussians = Gaussians(self.fresh("u"), self.is_array)
        self.spread: dict[str, Type] = {}
        # The functions that take an expectation, themselves or through others.
        self.averaging: set[str] = set()
        # What each random name stands for, in terms of outcome indices and centred Gaussians.
        self.meanings: dict[str, Expr] = {}
        self.source_of: dict[str, Source] = {}
        self.inlined: dict[str, Definition] = {}
        self.extra_parameters: dict[str, tuple[str, ...]] = {}
        self.gaussian_samples = GaussianSamples(self.centred)
        for name, kind in sorted(statement.variables.items(), key=lambda item: item[1].kind == "iid"):
            self.declare(name, kind)

    def is_array(self, expr: Expr) -> bool:
        """For a part of the expectation that is being taken. What cannot be typed counts as an array."""
        return self.outcome_typing.may_be_array(expr, self.scope)

    @functools.cached_property
    def outcome_typing(self) -> Typing:
        """Of expressions in which the random variables have become arrays over outcomes."""
        return Typing(replace(self.statement, variables={**self.statement.variables, **self.variables}))

    def fresh(self, wanted: str) -> str:
        self.taken.add(name := unused_name(wanted, self.taken))
        return name

    def add_source(self, name: str, source: Source, meaning: Expr) -> None:
        self.sources[source.index] = self.source_of[name] = source
        self.meanings[name] = meaning

    def declare(self, name: str, kind: Type) -> None:
        for used in (used for arg in kind.parameters for used in free_names(arg)):
            if self.statement.depends_on(used, {n for n, k in self.statement.variables.items() if k.kind in LAWS}):
                raise ClaimError(f"the type of `{name}` depends on chance", "Give it fixed parameters.", used.place)
        for part in (kind, kind.law) if kind.kind == "iid" and show(kind.args[0]) not in self.meanings else (kind,):
            for size in part.own_sizes if part.kind in ("binomial", "iid") else ():
                if show(size) not in self.statement.sizes and not (literal(size) or 0) > 0:
                    self.conditions.append(compare(size, ">=", ZERO if part.kind == "binomial" else ONE))
                    if not (isinstance(size, Name) or (isinstance(size, Call) and size.head in ("ceil", "floor"))):
                        self.conditions.append(compare(call("floor", size), "==", size))
        self.conditions += [c for c in open_conditions(kind.law, self.typing, {}) if c not in self.conditions]
        match kind.kind:
            case "random":
                self.declare_random(name, kind)
            case "normal":
                self.meanings[name] = self.centred(name, *kind.args)
            case "iid":
                self.declare_sample(name, kind)
            case law if law in SPREAD_LAWS:
                self.meanings[name] = self.drawn(name, kind)
            case law if law in FINITE_LAWS:
                self.add_source(name, *finite_source(kind, self.fresh(f"{name}_count")))
            case _:
                self.variables[name] = kind

    def centred(self, name: str, mean: Expr, variance: Expr) -> Expr:
        self.gaussians.variances[centred := self.fresh(f"{name}_centred")] = variance
        return plus(mean, Name(centred))

    def drawn(self, name: str, law: Type) -> Expr:
        self.spread[drawn := self.fresh(f"{name}_drawn")] = law
        return Name(drawn)

    def infinite_in(self, expr: Expr) -> list[str]:
        """The variables in it that have infinitely many values."""
        return [name for name in self.chance_in(expr) if name not in self.sources]

    def declare_random(self, name: str, kind: Type) -> None:
        if LAW not in self.variables:
            self.variables[LAW] = Type("simplex", kind.args)
            self.conditions.append(compare(Name(LAW), ">", ZERO))
            index = self.fresh("outcome")
            self.source_of[LAW] = Source(index, kind.args[0], call("index", Name(LAW), Name(index)))
        if self.variables[LAW].args != kind.args:
            remedy = f"All such variables share one space: write random({show(self.variables[LAW].args[0])})."
            raise ClaimError(f"`{name}` has another number of outcomes", remedy, kind.args[0].place)
        self.variables[name] = sequence_of(kind.args[0], kind.of_values)
        self.add_source(name, self.source_of[LAW], call("index", Name(name), Name(self.source_of[LAW].index)))

    def declare_sample(self, name: str, kind: Type) -> None:
        """An outcome of n draws from k values is a number below k^n, whose digits are the draws."""
        (of, size), law = kind.args, kind.law
        if law.kind == "normal":
            self.gaussian_samples.declare(name, size, *law.args)
            return
        if law.kind in SPREAD_LAWS:
            count = densities.sample_size(name, size)
            self.meanings[name] = call("list", *(self.drawn(f"{name}{i}", law) for i in range(count)))
            return
        index, draw = self.fresh(f"{name}_outcome"), self.fresh("draw")
        one, value = (
            (self.source_of[LAW], self.meanings[show(of)]) if law.kind == "random" else finite_source(law, index)
        )
        digit = call("%", call("//", Name(index), call("^", one.count, Name(draw))), one.count)
        weight = call("prod", each(substitute(one.weight, {one.index: digit}), draw, size))
        draws = each(substitute(value, {one.index: digit}), draw, size)
        self.add_source(name, Source(index, call("^", one.count, size), weight, one.may_vanish), draws)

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
        if let.parameters and let.name in self.statement.recursive:
            return self.define_recursive(let)
        if let.parameters and self.averages(let.body):
            self.averaging.add(let.name)
        if let.name in self.averaging and let.parameters:
            # Its arguments may be random, so the expectation can only be taken once they are in place.
            self.inlined[let.name] = replace(let, body=self.opened(let.body))
        elif not self.chance_in(body := self.expanded(let.body, self.typing.parameters(let))):
            return replace(let, body=body)
        elif not let.parameters:
            self.meanings[let.name] = body
        else:
            self.inlined[let.name] = replace(let, body=self.opened(let.body))
        return None

    def define_recursive(self, let: Definition) -> Definition:
        """All the functions of a cycle take the same outcomes."""
        if let.name not in self.extra_parameters:
            cycle = [self.statement.functions[name] for name in self.statement.cycle_of(let.name)]
            if any(self.averages(member.body) for member in cycle):
                self.averaging.update(member.name for member in cycle)
            bodies = [self.expanded(member.body, self.typing.parameters(member)) for member in cycle]
            chance = tuple(self.chance_in(call("list", *bodies)))
            self.extra_parameters |= {member.name: chance for member in cycle}
        body = self.expanded(let.body, self.typing.parameters(let))
        return Definition(let.name, (*let.parameters, *self.extra_parameters[let.name]), body)

    def averages(self, expr: Expr) -> bool:
        return any(self.is_average(part) for part in walk(expr))

    def is_average(self, expr: Expr) -> bool:
        return is_average(expr) or (isinstance(expr, Use) and expr.name in self.averaging)

    def chance_in(self, expr: Expr) -> list[str]:
        names = dict.fromkeys(name.name for name in free_names(expr))
        return [
            name for name in names if name in self.sources or name in self.gaussians.variances or name in self.spread
        ]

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
        if not isinstance(expr, Call) or not isinstance(written, Call) or not is_average(expr):
            return expr
        args, given = split_given(expr.args)
        kinds = [is_event(condition, self.statement) for condition in split_given(written.args)[1]]
        events = [condition for condition, kind in zip(given, kinds, strict=True) if kind]
        known = [condition for condition, kind in zip(given, kinds, strict=True) if not kind]
        event = call("and", *events) if len(events) > 1 else events[0] if events else None

        def mass(*variables: Expr, body: Expr = ONE) -> Expr:
            return self.summed(Call("if", (event, body, ZERO), place=expr.place) if event else body, variables, expr)

        def mean(body: Expr, variables: Sequence[Expr] = known) -> Expr:
            return _ratio(mass(*variables, body=body), mass(*variables))

        match expr.head:
            case "surely":
                return self.at_every_outcome(args[0], expr)
            case "E" | "P":
                return mean(Call("if", (args[0], ONE, ZERO), place=expr.place) if expr.head == "P" else args[0])
            case "H":
                return call("neg", mean(call("log", _ratio(mass(*args, *known), mass(*known))), ()))
            case "I":
                apart = times(*(mass(arg, *known) for arg in args))
                return mean(call("log", _ratio(times(mass(*args, *known), mass(*known)), apart)), ())
        centred = [minus(arg, mean(arg)) for arg in args]
        return mean(power(centred[0], 2) if expr.head == "Var" else times(*centred))

    def summed(self, body: Expr, known: Sequence[Expr], expr: Expr) -> Expr:
        """The body times the probability, added over the outcomes where the `known` variables are as they are now."""
        if any(map(self.infinite_in, known)):
            remedy = "Condition on an event, as in E(X given X > 0), or use a finite law."
            raise ClaimError(
                "only finite random variables can be conditioned on, or have an entropy", remedy, expr.place
            )
        if infinite := self.infinite_in(body):
            body = require_small(
                densities.joint_mean(self.spread, self.gaussians, body, set(infinite), expr), expr.place
            )
        known = [variable for variable in known if self.chance_in(variable)]
        sources = [self.sources[name] for name in self.chance_in(call("list", body, *known))]
        filters = []
        if known:
            others = {source.index: Name(self.fresh(source.index)) for source in sources}
            sources, body = [source.renamed(others[source.index].name) for source in sources], substitute(body, others)
            filters = [compare(substitute(variable, others), "==", variable) for variable in known]
        for source in sources:
            body, filters = source.summed(body, self.outcome_typing, self.scope, *filters), []
        return require_small(body, expr.place)

    def almost_surely(self, condition: Expr) -> Expr:
        if isinstance(condition, Doubted):
            return replace(condition, args=(self.almost_surely(condition.args[0]),))
        return self.at_every_outcome(self.expanded(condition), condition)

    def at_every_outcome(self, expanded: Expr, condition: Expr) -> Expr:
        if self.infinite_in(expanded):
            remedy = "Put it inside E(...) or P(...)."
            raise ClaimError(
                "a Gaussian, or any law with infinitely many values, has no single value to compare",
                remedy,
                condition.place,
            )
        sources = [self.sources[name] for name in self.chance_in(expanded)]
        return functools.reduce(_at_every_outcome, sources, expanded)


def _at_every_outcome(condition: Expr, source: Source) -> Expr:
    return call("all", Each(condition, (source.loop(only_possible=True),)))


def _ratio(top: Expr, bottom: Expr) -> Expr:
    return top if bottom == ONE else call("/", top, bottom)
