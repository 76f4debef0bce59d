"""Random vectors as vectors of a larger space, in which E(dot(X, Y)) is the inner product.

There X -> E(f(X)) is a function of the class of f, the random points of a convex set are a convex set, and a fixed
vector keeps its length. A family of functions with a random index is one such function too. So a claim that only takes
means of inner products and of values follows from the same claim without the means, in every dimension.
"""

import contextlib
from collections.abc import Iterator
from dataclasses import replace

from lemmacheck.errors import Unsupported
from lemmacheck.meaning.laws import is_average
from lemmacheck.meaning.sorts import axes_of
from lemmacheck.prove.problems import Opened, canonical, ends_of
from lemmacheck.prove.reducing.reduction import Reduction, assumed, fresh
from lemmacheck.prove.weakening import is_total
from lemmacheck.syntax.building import ONE, TWO, ZERO, minus, plus, times
from lemmacheck.syntax.statement import Definition
from lemmacheck.syntax.tree import (
    Call,
    Compare,
    Each,
    Expr,
    Loop,
    Name,
    Term,
    Use,
    call,
    children,
    compare,
    conjuncts,
    free_names,
    is_call,
    walk,
)
from lemmacheck.syntax.types import LAWS, Type

_CLASSES = ("smooth_convex", "smooth", "lipschitz", "convex_set")
_MOST_CONSTANTS = 5
_ARGUMENT = "Random vectors are taken for vectors of a larger space, whose inner product is the mean of theirs."


def by_lifting(opened: Opened) -> Iterator[Reduction]:
    kinds = opened.statement.variables.values()
    # The rules for conditional means come first, and leave plain ones.
    if any(is_call(part, "given") for expr in opened.statement.expressions for part in walk(expr)):
        return
    laws = {kind.kind for kind in kinds if kind.kind in LAWS}
    families = [kind for kind in kinds if kind.kind in _CLASSES and kind.span]
    vectors = [
        kind.element for kind in kinds if kind.kind == "random" and kind.element and kind.element.kind == "vector"
    ]
    is_stepwise = any(kind.kind in _CLASSES or kind.span for kind in kinds)
    if (len(families) == 1 and not laws) or (laws == {"random"} and vectors and is_stepwise and not families):
        with contextlib.suppress(Unsupported):
            yield _Lifting(opened, (families or vectors)[0].args[0], families[0] if families else None).reduction()


def _require(condition: object) -> None:
    if not condition:
        raise Unsupported("this is no mean of inner products and values")


class _Lifting:
    """Each method takes the `index` of the family, where one is in scope. They raise Unsupported."""

    def __init__(self, opened: Opened, size: Expr, family: Type | None) -> None:
        self.opened, self.statement, self.family = opened, opened.statement, family
        self.size = Name(fresh(self.statement, "dimension")[0])
        self.random = {name for name, kind in self.statement.variables.items() if kind.kind == "random"}
        self.lifted: dict[str, Type] = {}
        for name, kind in self.statement.variables.items():
            value = kind.of_values if name in self.random else kind.over() if kind is family else kind
            if value.kind in ("vector", *_CLASSES) and value.args[0] == size:
                self.lifted[name] = replace(value, args=(self.size, *value.args[1:]))
        # The law of the index: a simplex, or 1 for the uniform one. The goal settles it.
        self.law: Expr | None = None
        self.constants: dict[Expr, None] = {}
        # For the mean of each vector, a variable.
        self.means: dict[Expr, Name] = {}

    def reduction(self) -> Reduction:
        goal = self.scalar(self.statement.goal, None)
        _require(self.law or not self.family)
        definitions = tuple(map(self.definition, self.statement.definitions))
        # The first pass finds the fixed vectors.
        for _ in range(2):
            assumptions = []
            for part in assumed(self.statement):
                with contextlib.suppress(Unsupported):
                    assumptions.append(self.assumption(part, None))
        assumptions += [self.same_mean(mean, vector) for vector, mean in self.means.items()]
        variables = {name: kind for name, kind in self.statement.variables.items() if name not in self.random}
        variables |= self.lifted | {mean.name: Type("vector", (self.size,)) for mean in self.means.values()}
        lifted = replace(self.statement, variables={self.size.name: Type("int"), **variables}, goal=goal)
        return Reduction(
            _ARGUMENT, (replace(lifted, definitions=definitions, assumptions=tuple(assumptions)),), part=0.7
        )

    def definition(self, let: Definition) -> Definition:
        if not let.recurrence or not isinstance(let.body, Call):
            raise Unsupported("a recursion that is no recurrence")
        position, rule, first, *starts = let.body.args
        change = self.vector if self.opened.sort(Term(let.name, (first,))).rank else self.scalar
        return replace(
            let, body=replace(let.body, args=(position, change(rule, None), first, *(change(x, None) for x in starts)))
        )

    def averaged(self, expr: Expr, index: str | None) -> tuple[Expr, Expr, str | None] | None:
        """(c, body, its index), where the term is c times the mean of the body."""
        match expr:
            case Call("E", (body,)) if is_average(expr):
                return ONE, body, None
            case Call(head, (Each(body, (Loop(own, source, ()),)),)) if self.family and self.reads_family(body, own):
                first, last = self.family.spans[0]
            case _:
                return None
        weights = source.args[0] if is_call(source, "~") else None
        scale: Expr = ONE
        law: Expr = ONE
        match head, body:
            case "sum", Call("*", (Call("index", (weights, Name(at))), rest)) if at == own and self.is_law(weights):
                law, body = weights, rest
            case "E", _ if weights and self.is_law(weights):
                law = weights
            case _:
                _require(head in ("sum", "mean"))
                scale = plus(minus(last, first), ONE) if head == "sum" else ONE
        self.law = self.law or law
        _require(law == self.law and (head == "E" or ends_of(source) == (first, last)))
        _require(index is None or Name(index) not in free_names(expr))
        return scale, body, own

    def reads_family(self, body: Expr, index: str) -> bool:
        return any(self.member(part, index) for part in walk(body))

    def member(self, function: Expr, index: str | None) -> Name | None:
        match function:
            case Call("index", (Name(name), Name(at))) if (
                at == index and self.statement.variables.get(name) is self.family
            ):
                return Name(name) if self.family else None
        return None

    def is_law(self, weights: Expr) -> bool:
        kind = self.statement.variables.get(weights.name) if isinstance(weights, Name) else None
        return bool(kind and self.family and kind.kind == "simplex" and axes_of(kind) == axes_of(self.family))

    def function(self, function: Expr, index: str | None) -> Name:
        if (
            isinstance(function, Name)
            and function.name in self.lifted
            and not self.statement.variables[function.name].span
        ):
            return function
        if not (member := self.member(function, index)):
            raise Unsupported("no function of a class")
        return member

    def varies(self, expr: Expr, index: str | None) -> bool:
        return bool(self.opened.sort(expr).chance) or (index is not None and Name(index) in free_names(expr))

    def is_untouched(self, expr: Expr, index: str | None) -> bool:
        parts = list(walk(expr))
        is_asked = any(
            isinstance(part, Use) and (part.name in self.lifted or self.calls_lifted(part)) for part in parts
        )
        names = {name.name for name in free_names(expr)}
        return (
            not is_asked and names.isdisjoint({*self.lifted, *self.random, index}) and not any(map(is_average, parts))
        )

    def calls_lifted(self, use: Use) -> bool:
        return use.name in self.statement.functions and bool(self.opened.sort(use).rank or self.opened.sort(use).chance)

    def loops(self, each: Each, index: str | None) -> None:
        for loop in each.loops:
            _require(ends_of(loop.source) and loop.name != index)
            _require(all(self.is_untouched(part, index) for part in (loop.source, *loop.filters)))

    def vector(self, expr: Expr, index: str | None) -> Expr:
        if found := self.averaged(expr, index):
            inner = self.vector(found[1], found[2])
            _require(self.is_closed(inner) and is_total(inner, replace(self.statement, variables=self.lifted)))
            name = Name(fresh(self.statement, f"mean{len(self.means)}")[0])
            self.constants[mean := self.means.setdefault(canonical(inner), name)] = None
            return times(found[0], mean)
        match expr:
            case Call("+" | "-" | "neg", args):
                return replace(expr, args=tuple(self.vector(arg, index) for arg in args))
            case Call("*" | "/", (a, b)) if not self.opened.sort(b).rank:
                return replace(expr, args=(self.vector(a, index), self.scalar(b, index)))
            case Call("*", (a, b)) if not self.opened.sort(a).rank:
                return replace(expr, args=(self.scalar(a, index), self.vector(b, index)))
            case Call("sum" | "mean", (Each(body, _) as each,)):
                self.loops(each, index)
                return replace(expr, args=(replace(each, body=self.vector(body, index)),))
            case _ if expr == ZERO:
                return expr
        atom = self.atom(expr, index)
        if not self.varies(expr, index) and self.is_closed(atom):
            self.constants[atom] = None
        return atom

    def atom(self, expr: Expr, index: str | None) -> Expr:
        match expr:
            case Call("grad", (function, point)):
                return call("grad", self.function(function, index), self.vector(point, index))
            case Call("project", (point, region)):
                return call("project", self.vector(point, index), self.function(region, None))
            case Call("argmin", (Name() as function,)):
                return call("argmin", self.function(function, None))
            case Name(name) | Call("sum" | "mean", (Name(name),)) | Call("index", (Name(name), _)):
                _require(name in self.lifted and all(self.is_untouched(x, index) for x in children(expr)[1:]))
                _require(len(self.lifted[name].spans) == isinstance(expr, Call))
            case _:
                _require(isinstance(expr, Term) and self.is_untouched(expr.args[0], index))
        _require(self.opened.sort(expr).rank == 1)
        return expr

    def is_closed(self, expr: Expr) -> bool:
        """Whether it is the same at every turn, and plainly has a value."""
        known = {*self.statement.variables, *(mean.name for mean in self.means.values())}
        return all(x.name in known for x in free_names(expr)) and is_total(expr, self.statement)

    def scalar(self, expr: Expr, index: str | None, *, is_averaged: bool = False) -> Expr:
        """For a fixed number or condition. With `is_averaged`, the mean of a number that may be random."""
        if self.is_untouched(expr, index):
            return expr
        if found := self.averaged(expr, index):
            return times(found[0], self.scalar(found[1], found[2], is_averaged=True))
        varies = self.varies(expr, index)
        _require((is_averaged or not varies) and not self.opened.sort(expr).rank and not is_average(expr))
        match expr:
            case Call("dot" | "@", (a, b)):
                return call("dot", self.vector(a, index), self.vector(b, index))
            case Call("^", (Call("norm", (x,) | (x, _)) as norm, power)) if power == TWO and norm.args[1:] in (
                (),
                (TWO,),
            ):
                return call("^", call("norm", self.vector(x, index)), TWO)
            case Call("norm", (x,)) if not varies:
                return call("norm", self.vector(x, index))
            case Call("in", (x, region)) if not varies:
                return call("in", self.vector(x, index), self.function(region, None))
            case Call("apply", (function, x)):
                return Use(self.function(function, index).name, (self.vector(x, index),))
            case Use(name, (x,)) if not isinstance(expr, Term):
                return Use(self.function(Name(name), index).name, (self.vector(x, index),))
            case Call("sum" | "mean" | "min" | "max" | "all" as head, (Each(body, _) as each,)):
                self.loops(each, index)
                body = self.scalar(body, index, is_averaged=is_averaged and head in ("sum", "mean"))
                return replace(expr, args=(replace(each, body=body),))
            case Call(head, args) if not any(self.opened.sort(arg).rank for arg in args):
                random = [self.varies(arg, index) for arg in args]
                is_linear = (
                    head in ("+", "-", "neg") or (head == "*" and not all(random)) or (head == "/" and not random[1])
                )
                return replace(
                    expr, args=tuple(self.scalar(x, index, is_averaged=is_averaged and is_linear) for x in args)
                )
            case Compare(terms, _) if not any(self.opened.sort(term).rank for term in terms):
                return replace(expr, terms=tuple(self.scalar(term, index) for term in terms))
        raise Unsupported("this is no mean of inner products and values")

    def assumption(self, condition: Expr, index: str | None) -> Expr:
        """A consequence of it."""
        match condition:
            case _ if self.is_untouched(condition, index):
                return condition
            case Call("all", (Each(body, (Loop(own, source, ()),)),)) if self.reads_family(body, own):
                _require(index is None and self.family and ends_of(source) == self.family.spans[0])
                return call("and", *(self.assumption(part, own) for part in conjuncts(body)))
            case Call("all", (Each(body, _) as each,)):
                self.loops(each, index)
                parts = (self.assumption(part, index) for part in conjuncts(body))
                return call("and", *(call("all", replace(each, body=x)) for part in parts for x in conjuncts(part)))
            case Call("in", (x, region)):
                return call("in", self.vector(x, index), self.function(region, None))
            case Compare((a, b), ("==",)) if self.opened.sort(a).rank or self.opened.sort(b).rank:
                means = [self.averaged(side, index) for side in (a, b)]
                sides = (
                    times(mean[0], self.vector(mean[1], mean[2])) if mean else self.vector(side, index)
                    for side, mean in zip((a, b), means, strict=True)
                )
                return self.same_mean(*sides) if any(means) else replace(condition, terms=tuple(sides))
            case Compare((Call("norm", (x,)), bound), ("<=",)):
                return compare(call("norm", self.vector(x, index)), "<=", self.scalar(bound, index))
            case Compare(terms, (relation,)) if relation != "!=":
                _require(not any(self.opened.sort(term).rank for term in terms))
                return replace(condition, terms=tuple(self.scalar(term, index, is_averaged=True) for term in terms))
        return self.scalar(condition, index)

    def same_mean(self, a: Expr, b: Expr) -> Expr:
        """Their difference is orthogonal to every fixed vector."""
        gap = minus(a, b)
        facts = [compare(call("dot", gap, x), "==", ZERO) for x in list(self.constants)[:_MOST_CONSTANTS]]
        return call("and", *facts) if facts else compare(ZERO, "==", ZERO)
