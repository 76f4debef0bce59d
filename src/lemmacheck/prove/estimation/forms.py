"""Reads a statement as linear forms in inner products and numbers. All that it reads has a value everywhere."""

import contextlib
import functools
import itertools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, NamedTuple

from flint import fmpq_mat

from lemmacheck.errors import Unsupported
from lemmacheck.prove.estimation import surds
from lemmacheck.prove.estimation.surds import Surd, Surds
from lemmacheck.syntax.building import ZERO, literal
from lemmacheck.syntax.statement import Statement
from lemmacheck.syntax.tree import Call, Compare, Expr, Name, Number, compare, conjuncts
from lemmacheck.syntax.types import Type
from lemmacheck.terms.exact import rational

_MOST_TERMS, _HIGHEST_POWER = 2000, 64


class Monomial(NamedTuple):
    """One vector, or two for their inner product, times numbers, times a power of the unit."""

    vectors: tuple[str, ...] = ()
    numbers: tuple[str, ...] = ()
    power: int = 0


@dataclass(frozen=True)
class Value:
    """A `root` is the square root of its terms, which are not negative."""

    kind: Literal["number", "vector", "root"]
    terms: Mapping[Monomial, Surd]


Form = Mapping[Monomial, Surd]


def _summed(terms: Iterable[tuple[Monomial, Surd]]) -> Form:
    found: dict[Monomial, Surd] = {}
    for monomial, coefficient in terms:
        found[monomial] = found.get(monomial, surds.ZERO) + coefficient
    return {monomial: coefficient for monomial, coefficient in found.items() if coefficient}


def _constant(value: Surd, power: int = 0) -> Value:
    return Value("number", {Monomial(power=power): value} if value else {})


class Forms:
    """The `facts` are at least 0, the `equations` are 0, and the `goal` is to be at least 0. Raises Unsupported.

    The `unit` is a positive variable, such as L, that may divide. The claim is homogeneous, so it can be set to 1.
    """

    def __init__(self, statement: Statement, fixed: Mapping[str, Fraction]) -> None:
        self.statement, self.field = statement, Surds()
        self.facts: list[Form] = []
        self.equations: list[Form] = []
        self.extremes = itertools.count()
        self.known: dict[Expr, Value] = {}
        parts = [part for assumption in statement.assumptions for part in conjuncts(assumption)]
        numbers = [name for name, kind in statement.variables.items() if kind == Type("real")]
        vectors = {name: kind for name, kind in statement.variables.items() if kind.kind == "vector"}
        if len(set(vectors.values())) != 1:
            raise Unsupported("the vectors must have one size")
        self.size = next(iter(vectors.values())).args[0]
        self.variables = {name: Value("vector", {Monomial((name,)): surds.ONE}) for name in vectors}
        self.variables |= {name: Value("number", {Monomial((), (name,)): surds.ONE}) for name in numbers}
        units = [name for name in numbers if parts[:1] == [compare(Name(name), ">", ZERO)] and name not in fixed]
        self.variables |= {name: _constant(surds.ONE, 1) for name in units}
        self.variables |= {name: _constant(surds.number(rational(value))) for name, value in fixed.items()}
        for step in (self.eliminate, self.assume):
            for part in parts:
                with contextlib.suppress(Unsupported):
                    step(part)
        self.goal, relation = self.gap(statement.goal, is_assumed=False)
        if relation != "<=":
            raise Unsupported("the goal is no weak inequality")
        self.facts = [fact for fact in self.facts if any(m.vectors or m.numbers for m in fact)]
        if units:
            self.scale()

    def eliminate(self, condition: Expr) -> None:
        """An equation between vectors defines one of them."""
        if not (isinstance(condition, Compare) and condition.relations == ("==",)):
            return
        gap = self.value(Call("-", condition.terms))
        once = [m for m in gap.terms if not m.numbers and sum(x.vectors == m.vectors for x in gap.terms) == 1]
        if gap.kind == "vector" and once:
            scaled = self.product(gap, self.inverse(_constant(-gap.terms[once[0]], once[0].power)))
            for name, value in self.variables.items():
                share = {m._replace(vectors=()): c for m, c in value.terms.items() if m.vectors == once[0].vectors}
                self.variables[name] = self.sum(value, self.product(scaled, Value("number", share))) if share else value
            self.known, self.facts = {}, []

    def assume(self, condition: Expr) -> None:
        form, relation = self.gap(condition, is_assumed=True)
        found = self.equations if relation == "==" else self.facts
        found += [form] * (bool(form) and form not in found)

    def gap(self, condition: Expr, is_assumed: bool) -> tuple[Form, str]:
        if not isinstance(condition, Compare) or len(condition.terms) != 2 or condition.relations[0] == "!=":
            raise Unsupported("this is no single comparison")
        (relation,), sides = condition.relations, [self.value(term) for term in condition.terms]
        low, high = sides[::-1] if ">" in relation else sides
        if low.kind == "root" and is_assumed and high.kind == "number":
            low, high = Value("number", low.terms), self.product(high, high)
        elif "root" in (low.kind, high.kind):
            low, high = (Value("number", self.as_root(side).terms) for side in (low, high))
        if "vector" in (low.kind, high.kind):
            raise Unsupported("a comparison of vectors")
        return self.sum(high, self.negated(low)).terms, relation.replace(">", "<")

    def value(self, expr: Expr) -> Value:
        if isinstance(expr, Name) and expr.name in self.statement.values:
            if expr not in self.known:
                self.known[expr] = self.value(self.statement.values[expr.name].body)
            return self.known[expr]
        match expr:
            case Number(value):
                return _constant(surds.number(rational(value)))
            case Name(name) if name in self.variables:
                return self.variables[name]
            case Call(head, args):
                return self.call(head, [*map(self.value, args)], expr)
        raise Unsupported("this is not linear in inner products")

    def call(self, head: str, args: list[Value], expr: Call) -> Value:
        match head, args:
            case "+" | "-", [a, b]:
                return self.sum(a, b if head == "+" else self.negated(b))
            case "neg", [a]:
                return self.negated(a)
            case "*", [a, b] if "root" in (a.kind, b.kind):
                return Value("root", self.product(self.as_root(a), self.as_root(b)).terms)
            case "*", [a, b] if "number" in (a.kind, b.kind):
                return self.product(a, b)
            case "/", [a, b]:
                return self.call("*", [a, self.inverse(b)], expr)
            case "dot" | "@", [Value("vector") as a, Value("vector") as b]:
                return Value("number", self.product(a, b).terms)
            case "norm", [Value("vector") as a, *rest] if not rest or literal(expr.args[1]) == 2:
                return Value("root", self.product(a, a).terms)
            case "^", [Value("root") as a, _] if literal(expr.args[1]) == 2:
                return Value("number", a.terms)
            case "^", [Value("number") as a, _] if 0 <= (k := literal(expr.args[1]) or -1) <= _HIGHEST_POWER:
                return functools.reduce(self.product, [a] * k)
            case "sqrt", [Value("number") as a] if list(a.terms) == [Monomial()]:
                return _constant(self.field.sqrt(a.terms[Monomial()]))
            case "min" | "max", [_, _, *_] if all(arg.kind == "number" for arg in args):
                return self.extreme(head, args, expr)
        raise Unsupported(f"`{head}` is not linear in inner products")

    def extreme(self, head: str, args: list[Value], expr: Expr) -> Value:
        if expr not in self.known:
            own = self.known[expr] = Value("number", {Monomial((), (f"`{next(self.extremes)}",)): surds.ONE})
            gaps = [self.sum(arg, self.negated(own)) for arg in args]
            self.facts += [(gap if head == "min" else self.negated(gap)).terms for gap in gaps]
        return self.known[expr]

    def sum(self, a: Value, b: Value) -> Value:
        kinds = {x.kind for x in (a, b) if x.terms or x.kind != "number"}
        if len(kinds) > 1 or "root" in kinds:
            raise Unsupported("a sum of unlike terms")
        return Value(kinds.pop() if kinds else "number", _summed([*a.terms.items(), *b.terms.items()]))

    def negated(self, a: Value) -> Value:
        if a.kind == "root":
            raise Unsupported("a norm that is not squared")
        return Value(a.kind, {monomial: -coefficient for monomial, coefficient in a.terms.items()})

    def product(self, a: Value, b: Value) -> Value:
        is_inner = a.kind == b.kind == "vector"
        has_vectors = [any(m.vectors for m in x.terms) for x in (a, b)]
        if (all(has_vectors) and not is_inner) or len(a.terms) * len(b.terms) > _MOST_TERMS:
            raise Unsupported("a product of inner products")
        pairs = ((m, n, self.field.times(x, y)) for m, x in a.terms.items() for n, y in b.terms.items())
        terms = (
            (Monomial(tuple(sorted(m.vectors + n.vectors)), tuple(sorted(m.numbers + n.numbers)), m.power + n.power), c)
            for m, n, c in pairs
        )
        return Value("vector" if "vector" in (a.kind, b.kind) else "number", _summed(terms))

    def single(self, a: Value) -> tuple[Surd, int]:
        if a.kind != "number" or len(a.terms) != 1 or any(m.vectors or m.numbers for m in a.terms):
            raise Unsupported("this is no constant")
        ((monomial, coefficient),) = a.terms.items()
        return coefficient, monomial.power

    def inverse(self, a: Value) -> Value:
        coefficient, power = self.single(a)
        return _constant(self.field.inverse(coefficient), -power)

    def as_root(self, a: Value) -> Value:
        if a.kind != "root" and self.field.sign(self.single(a)[0]) < 0:
            raise Unsupported("a negative multiple of a norm")
        return a if a.kind == "root" else Value("root", self.product(a, a).terms)

    def scale(self) -> None:
        """If some weights on the variables, with 1 on the unit, make every form homogeneous, the unit may be 1."""
        forms = [self.goal, *self.facts, *self.equations]
        names = list(dict.fromkeys(name for form in forms for m in form for name in (*m.vectors, *m.numbers)))
        degrees = [[[*map((m.vectors + m.numbers).count, names), m.power] for m in form] for form in forms]
        rows = [[a - b for a, b in zip(row, form[0], strict=True)] for form in degrees for row in form]
        if not rows or fmpq_mat([*rows, [0] * len(names) + [1]]).rank() == fmpq_mat(rows).rank():
            raise Unsupported("the claim is not homogeneous")
        self.goal, *rest = (_summed((m._replace(power=0), c) for m, c in form.items()) for form in forms)
        self.facts, self.equations = rest[: len(self.facts)], rest[len(self.facts) :]
