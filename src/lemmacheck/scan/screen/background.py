"""Textbook facts that a paper uses without stating them, at the terms that a step has."""

import itertools
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from lemmacheck.scan.context.facts import Fact
from lemmacheck.scan.context.scope import Scope
from lemmacheck.scan.context.words import says_convex
from lemmacheck.scan.notation.forms import heading, key, names, offset, replaced
from lemmacheck.scan.notation.symbols import GIVEN, HOLE, INTEGRAL, OWN, Unknown, rank_of
from lemmacheck.scan.screen.premises import Premise, instances
from lemmacheck.syntax.building import ONE, TWO, ZERO, plus
from lemmacheck.syntax.tree import Call, Compare, Each, Expr, Loop, Name, Number, call, children, compare, number, walk

_MOST_NORMS = 6
_DUAL = re.compile(rf"‖{HOLE}‖_?\{{?[⋆*]\}}?")
_INDEPENDENT = re.compile(r"(?i)(?<!not )\bindependen(ce|t\b(?! of))")
_PROJECTION = re.compile(rf"(Π|[Pp]roj)(_[^^()]*)?\({HOLE}\)")


def background(present: Mapping[str, Expr], scope: Scope) -> Iterator[Premise]:
    atoms = list(present.values())
    norms = [atom for atom in atoms if isinstance(atom, Unknown) and atom.name.startswith(f"‖{HOLE}‖")][:_MOST_NORMS]
    products = [atom for atom in atoms if isinstance(atom, Call) and atom.head in ("dot", "@")]
    statements = [*_axioms(norms), *(s for s in _hoelder(products, norms) if scope.claims("dual|h.{1,4}lder"))]
    statements += [statement for norm in norms for statement in _weighted(norm, scope)]
    for atom in atoms:
        statements += [
            *_jensen(atom, scope),
            *_expectation_rules(atom, scope),
            *_projection(atom, scope),
            *_simpson(atom),
        ]
    for statement in statements:
        yield Premise(Fact(statement, scope.step.span, scope.display, "supposed"), statement)


def _weighted(norm: Unknown, scope: Scope) -> Iterator[Compare]:
    """The usual meaning of a matrix below a norm, unless the paper gives one."""
    is_defined = any(f.is_definition and heading(f.statement.terms[0]) == norm.name for f in scope.facts_on(norm.name))
    if norm.name == f"‖{HOLE}‖_{{{HOLE}}}" and [*map(rank_of, norm.args)] == [1, 2] and not is_defined:
        vector, matrix = norm.args
        yield compare(call("^", norm, TWO), "==", call("@", vector, call("@", matrix, vector)))


def _jensen(atom: Expr, scope: Scope) -> Iterator[Compare]:
    """At a plain average, for a function that is said to be convex."""
    if not isinstance(atom, Unknown) or len(atom.args) != 1:
        return
    for part in walk(atom.args[0]):
        match part:
            case Call("sum", (Each(point, (Loop(source=Call("..", (first, last))) as loop,)),)):
                count = plus(call("-", last, first), ONE)
                is_average = key(atom.args[0]) == key(call("/", part, count))
                if is_average and any(map(says_convex, scope.facts_on(atom.name))):
                    values = call("sum", Each(replace(atom, args=(point,)), (loop,)))
                    yield compare(atom, "<=", call("/", values, last if first == ONE else count))


def _expectation_rules(atom: Expr, scope: Scope) -> Iterator[Compare]:
    match atom:
        case Call("E", (Call("E", (inner, Unknown() as given)), Unknown("E", ()) as law)):
            if given.name.startswith(f"E{GIVEN}"):
                yield compare(atom, "==", call("E", inner, law))
        case Call("E", (Call("prod", (Each(factor, (Loop(source=Call()),) as loops),)), law)):
            if _INDEPENDENT.search(scope.words):
                yield compare(atom, "==", call("prod", Each(call("E", factor, law), loops)))


def _projection(atom: Expr, scope: Scope) -> Iterator[Compare]:
    """A projection onto a convex set comes no further from the optimum, which lies in the set."""
    match atom:
        case Call("norm", (Call("-", (Unknown() as point, Name() | Unknown() as optimum)),)) if "⋆" in optimum.name:
            facts = [fact for fact in scope.facts_on(point.name) if fact.statement.relations == ("==",)]
            equations = [p.statement.terms for fact in facts for p in instances(fact, {key(point): point})]
            for value in (point, *(right for left, right in equations if key(left) == key(point))):
                if isinstance(value, Unknown) and _PROJECTION.fullmatch(value.name) and scope.claims("convex"):
                    yield compare(atom, "<=", call("norm", call("-", value.args[-1], optimum)))


def _simpson(atom: Expr) -> Iterator[Compare]:
    """Simpson's rule, which is exact up to degree 3."""
    match atom:
        case Call("sum", (Each(body, (Loop(name, Unknown() as measure, (above, below)),)),)):
            if measure.name.startswith(INTEGRAL) and measure.name.endswith(f" d{OWN}") and _degree(body, name) <= 3:
                low, high = children(above)[1], children(below)[1]
                ends, middle = (replaced(body, {name: end}) for end in (low, high)), call("+", low, high)
                inner = call("*", number(4), replaced(body, {name: call("/", middle, TWO)}))
                width = call("/", call("-", high, low), number(6))
                yield compare(atom, "==", call("*", width, call("+", call("+", *ends), inner)))


def _degree(expr: Expr, name: str) -> float:
    """Infinite if it is no polynomial in the name."""
    match expr:
        case _ if isinstance(expr, Name) or name not in names(expr):
            return name in names(expr)
        case Call("+" | "-" | "neg", parts):
            return max(_degree(part, name) for part in parts)
        case Call("*" | "@" | "dot", parts):
            return sum(_degree(part, name) for part in parts)
        case Call("/", (top, bottom)) if name not in names(bottom):
            return _degree(top, name)
        case Call("^", (base, Number(power))) if power in (2, 3):
            return int(power) * _degree(base, name)
    return math.inf


def _axioms(norms: list[Unknown]) -> Iterator[Compare]:
    for whole, part in itertools.permutations(norms, 2):
        if not _is_one_norm(whole, part):
            continue
        x, y = whole.args[0], part.args[0]
        if key(x) == key(call("neg", y)) and key(x) < key(y):
            yield compare(whole, "==", part)
        if isinstance(x, Call) and x.head in ("*", "/") and key(x.args[x.head == "*"]) == key(y):
            scale = x.args[x.head == "/"]
            if not rank_of(scale) and rank_of(y):
                yield compare(whole, "==", call(x.head, part, call("abs", scale)))
    for whole in norms:
        for first, second in itertools.combinations([n for n in norms if n is not whole and _is_one_norm(n, whole)], 2):
            sums = [call(sign, first.args[0], second.args[0]) for sign in "+-"]
            if key(whole.args[0]) in {key(each) for total in sums for each in (total, call("neg", total))}:
                yield compare(whole, "<=", call("+", first, second))


def _hoelder(products: list[Call], norms: list[Unknown]) -> Iterator[Compare]:
    for dual, primal in itertools.permutations(norms, 2):
        if _DUAL.fullmatch(dual.name) and primal.name == f"‖{HOLE}‖":
            pair = {key(call("norm", dual.args[0])), key(call("norm", primal.args[0]))}
            for product in (p for p in products if {key(call("norm", factor)) for factor in p.args} == pair):
                yield compare(call("abs", product), "<=", call("*", dual, primal))


def _is_one_norm(first: Unknown, second: Unknown) -> bool:
    """With a subscript below 1 it is no norm."""
    is_alike = first.name == second.name and list(map(key, first.args[1:])) == list(map(key, second.args[1:]))
    return is_alike and all(bound is None or bound >= 1 for bound in (offset(arg, ZERO) for arg in first.args[1:]))
