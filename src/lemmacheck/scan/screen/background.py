"""What holds of a norm that the paper does not spell out, at the points where a step takes it."""

import itertools
import re
from collections.abc import Iterator, Mapping

from lemmacheck.scan.context.facts import Fact
from lemmacheck.scan.context.scope import Scope
from lemmacheck.scan.notation.forms import key, offset
from lemmacheck.scan.notation.symbols import HOLE, Unknown, rank_of
from lemmacheck.scan.screen.premises import Premise
from lemmacheck.syntax.building import ZERO
from lemmacheck.syntax.tree import Call, Compare, Expr, call, compare

_MOST_NORMS = 6
_DUAL = re.compile(rf"‖{HOLE}‖_?\{{?[⋆*]\}}?")


def background(present: Mapping[str, Expr], scope: Scope) -> Iterator[Premise]:
    norms = [atom for atom in present.values() if isinstance(atom, Unknown) and atom.name.startswith(f"‖{HOLE}‖")]
    products = [atom for atom in present.values() if isinstance(atom, Call) and atom.head in ("dot", "@")]
    for statement in (*_axioms(norms[:_MOST_NORMS]), *_hoelder(products, norms[:_MOST_NORMS])):
        yield Premise(Fact(statement, scope.step.span, scope.display, "supposed"), statement)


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
