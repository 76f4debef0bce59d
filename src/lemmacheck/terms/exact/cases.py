"""Runs a method of calculus on open parameters: each sign that it asks for splits the answer into cases."""

import contextlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from lemmacheck.errors import Unsupported
from lemmacheck.functions import ODD, PRIMITIVE
from lemmacheck.terms import graph
from lemmacheck.terms.exact.algebra import Algebra, Form
from lemmacheck.terms.exact.constants import INFINITE, Constants, End, Undefined
from lemmacheck.terms.exact.numbers import UNDEFINED
from lemmacheck.terms.graph import Node, apply, relation
from lemmacheck.terms.quotients import by_power
from lemmacheck.terms.scalars import defined
from lemmacheck.terms.signs import NONNEGATIVE, POSITIVE, Possible, Signs, signs_under

# In an answer: what could not be computed, and the same in a case that needs two terms to be equal.
UNSOLVED, UNSOLVED_TIE = graph.variable("#unsolved"), graph.variable("#unsolved tie")
_MOST_RUNS = 160
_STATED = {"lt": POSITIVE, "le": NONNEGATIVE, "eq": frozenset({0})}


class _Fork(Exception):
    def __init__(self, polynomial: Any, possible: Possible) -> None:
        self.polynomial, self.possible = polynomial, possible


class _Known(NamedTuple):
    polynomial: Any
    possible: Possible


class _Case(Constants):
    """One run. `stated` are the facts and the choices that lead to it, and `settled` what has followed from them."""

    is_symbolic = True

    def __init__(self, tree: "_Tree", stated: Sequence[_Known], settled: Mapping[str, Possible]) -> None:
        super().__init__({})
        self.inputs, self.values, self.arithmetic = (
            tree.constants.inputs,
            tree.constants.values,
            tree.constants.arithmetic,
        )
        self.steps = tree.constants.steps
        self.tree, self.algebra, self.stated, self.settled = tree, tree.algebra, stated, dict(settled)
        # The answer stands only where these have values.
        self.needs: dict[Node, None] = {}

    def is_fixed(self, node: Node) -> bool:
        return self.tree.kinds(node) <= {"open", "number"}

    def factors(self, node: Node) -> tuple[Any, list[tuple[Any, int]]] | None:
        """None unless the term is fixed and has an open parameter."""
        if not {"open"} <= self.tree.kinds(node) <= {"open", "number"}:
            return None
        self.needs[node] = None
        if node not in self.tree.factored:
            try:
                form = self.algebra.form(node)
                (k, top), (j, bottom) = form.top.factor(), form.bottom.factor()
                self.tree.factored[node] = k * j, [*top, *((p, -n) for p, n in bottom)]
                self.tree.premises[node] = dict.fromkeys(self.algebra.premises(node))
            except Unsupported:
                self.tree.factored[node] = None
        self.needs |= self.tree.premises.get(node, {})
        return self.tree.factored[node]

    def require_value(self, node: Node, cause: str = "") -> Node:
        if not self.is_fixed(node) or self.value(node) is UNDEFINED:
            return super().require_value(node, cause)
        self.needs[node] = None
        return node

    def is_zero(self, node: Node) -> bool:
        if not (found := self.factors(node)):
            return super().is_zero(node)
        return not found[0] or any(n > 0 and self.settled.get(str(p)) == {0} for p, n in found[1])

    def sign(self, node: Node) -> int | None:
        if not (found := self.factors(node)):
            return super().sign(node)
        total = (found[0] > 0) - (found[0] < 0)
        for polynomial, n in found[1]:
            if not total or (sign := self.sign_of_factor(polynomial)) is None or (n < 0 and not sign):
                return None if total else 0
            if not sign and self.settled.get(str(polynomial)) != {0}:
                # Such as log(b) where b is 1. This run has taken it for a term that counts, so it starts again.
                raise _Fork(polynomial, frozenset({0}))
            total *= sign ** abs(n)
        return total

    def sign_of_factor(self, polynomial: Any) -> int | None:
        node = self.algebra.written(polynomial)
        if self.settled.get(str(polynomial)) == {0}:
            return 0
        if "open" not in self.tree.kinds(node):
            return super().sign(node)
        if node.op == "log" or (
            node.op in PRIMITIVE and PRIMITIVE[node.op].is_monotone and PRIMITIVE[node.op].parity == ODD
        ):
            return self.sign(node.args[0] - 1 if node.op == "log" else node.args[0])
        if node.op in ("sqrt", "abs") or (node.op == "pow" and (node.args[1].value or 0) % 1):
            return (sign := self.sign(node.args[0])) and abs(sign)
        degrees = list(zip(self.algebra.atoms, polynomial.degrees(), strict=False))
        if roots := [i for i, (atom, degree) in enumerate(degrees) if atom.op == "sqrt" and degree == 1]:
            return self.sign_with_root(polynomial, roots[-1])
        if str(polynomial) not in self.settled:
            if len(possible := self.possible(polynomial, 2)) != 1:
                raise _Fork(polynomial, possible)
            self.settled[str(polynomial)] = possible
        return min(self.settled[str(polynomial)])

    def sign_with_root(self, polynomial: Any, i: int) -> int | None:
        """Of a + b*sqrt(u)."""
        parts, root = by_power(polynomial, i), self.algebra.atoms[i]
        a, b = (self.algebra.written(parts[n]) if n in parts else graph.ZERO for n in (0, 1))
        if None in (signs := (self.sign(a), self.sign(b * root))):
            return None
        if set(signs) != {-1, 1}:
            return signs[0] or signs[1]
        return self.sign(a * (a * a - b * b * root.args[0]))

    def possible(self, polynomial: Any, depth: int) -> Possible:
        """By the signs of its terms, and after taking away multiples of what is stated."""
        found, terms = frozenset({0}), polynomial.to_dict()
        for exponents, k in terms.items():
            term = frozenset({1 if k > 0 else -1})
            for i, n in ((i, n) for i, n in enumerate(exponents) if n):
                term = signs_under("mul", term, self.of_atom(i) if n % 2 else signs_under("abs", self.of_atom(i)))
            found = signs_under("add", found, term)
        for other, possible in self.stated if depth else ():
            shared = next(((m, k) for m, k in other.terms() if m in terms and any(m)), None)
            if shared and len(found) > 1:
                ratio = terms[shared[0]] / shared[1]
                part = possible if ratio > 0 else signs_under("neg", possible)
                found &= signs_under("add", part, self.possible(polynomial - ratio * other, depth - 1))
        return found

    def of_atom(self, i: int) -> Possible:
        if (key := f"atom {i}") not in self.settled:
            atom, gen = self.algebra.atoms[i], Form.ring.gen(i)
            sign = super().sign(atom)
            found = self.tree.shapes(atom) if sign is None else frozenset({sign})
            for other, possible in self.stated:
                rest = other - other.leading_coefficient() * gen
                if rest.is_constant():
                    # It says that k*atom + rest has one of these signs.
                    offset = frozenset({0 if rest.is_zero() else -1 if rest.leading_coefficient() > 0 else 1})
                    scaled = signs_under("add", possible, offset)
                    found &= scaled if other.leading_coefficient() > 0 else signs_under("neg", scaled)
            self.settled[key] = found
        return self.settled[key]

    def guarded(self, answer: Node, needs: Iterable[Node]) -> Node:
        """The answer where all the needs have values."""
        if answer in (UNSOLVED, UNSOLVED_TIE):
            return answer
        parts = [condition for node in list(needs) if node.partial for condition in _conjuncts(defined(node))]
        test = graph.conjunction(dict.fromkeys(map(self.remaining, dict.fromkeys(parts))))
        return apply("where", test, answer, UNSOLVED_TIE)

    def remaining(self, condition: Node) -> Node:
        """What is left of a condition in this case, provided that its terms have values."""
        if condition.op in ("and", "or", "not"):
            return apply(condition.op, *map(self.remaining, condition.args))
        if condition.op in _STATED:
            with contextlib.suppress(Unsupported):
                if any(map(self.algebra.premises, condition.args)):
                    return condition
            with contextlib.suppress(_Fork):
                if (sign := self.sign(condition.args[1] - condition.args[0])) is not None:
                    return graph.const(sign in _STATED[condition.op])
            with contextlib.suppress(Unsupported):
                return apply(condition.op, *map(self.algebra.simplified, condition.args))
        return condition

    def enclosed(self, enclosure: Any) -> Node:
        raise Unsupported("a formula is wanted")


class _Tree:
    def __init__(self, method: Callable[[Constants], End], constants: Constants, open_: Iterable[Node]) -> None:
        self.method, self.constants, self.open = method, constants, set(open_)
        self.algebra, self.shapes, self.runs = Algebra(), Signs([]), 0
        self.factored: dict[Node, Any] = {}
        self.premises: dict[Node, dict[Node, None]] = {}
        self.found: dict[Node, frozenset[str]] = {}

    def kinds(self, root: Node) -> frozenset[str]:
        """Of the variables in it."""
        for node in graph.order([root], self.found):
            if node.op == "var":
                kind = "open" if node in self.open else "number" if self.constants.is_fixed(node) else "bound"
                self.found[node] = frozenset([kind])
            else:
                self.found[node] = frozenset().union(*(self.found[arg] for arg in node.args))
        return self.found[root]

    def answer(self, stated: Sequence[_Known], settled: Mapping[str, Possible], unsolved: Node) -> Node:
        self.runs += 1
        if self.runs > _MOST_RUNS:
            return UNSOLVED
        case = _Case(self, stated, settled)
        try:
            result = self.method(case)
        except _Fork as fork:
            return self.forked(case, fork, unsolved)
        except Undefined:
            return case.guarded(graph.undefined(), case.needs)
        except Unsupported:
            self.runs += _MOST_RUNS // 8 * (unsolved is UNSOLVED)
            return unsolved
        if not isinstance(result, Node):
            return case.guarded(INFINITE if result > 0 else -INFINITE, case.needs)
        tidy = result
        with contextlib.suppress(Unsupported):
            # What may be infinite, or is not known, must not cancel.
            tidy = result if "bound" in self.kinds(result) else self.algebra.tidy(result)
        return case.guarded(tidy, [*case.needs, result, tidy])

    def forked(self, case: _Case, fork: _Fork, unsolved: Node) -> Node:
        settled = {key: signs for key, signs in case.settled.items() if len(signs) == 1}
        test = self.algebra.written(fork.polynomial)
        answer: Node | None = None
        for sign in (s for s in (0, -1, 1) if s in fork.possible):
            choice = _Known(fork.polynomial, frozenset({sign}))
            inner = settled | {str(fork.polynomial): choice.possible}
            branch = self.answer([*case.stated, choice], inner, unsolved if sign else UNSOLVED_TIE)
            if answer and answer is not branch:
                branch = apply("where", relation(test, ">" if sign > 0 else "<", 0), branch, answer)
            answer = branch
        return case.guarded(answer or UNSOLVED_TIE, [test])


def _conjuncts(condition: Node) -> list[Node]:
    if condition.op in ("and", "every"):
        return [part for arg in condition.args for part in _conjuncts(arg)]
    return [condition]


def by_cases(
    method: Callable[[Constants], End], constants: Constants, open_: Iterable[Node], facts: Sequence[Node] = ()
) -> Node:
    """A term in the open parameters, whose leaves may be undefined, INFINITE, UNSOLVED or UNSOLVED_TIE.

    The facts save cases. Where one of them fails, the answer is unsolved.
    """
    tree, stated, used = _Tree(method, constants, open_), [], []
    for fact in (part for whole in facts for part in _conjuncts(whole)):
        if fact.op in _STATED and tree.open.issuperset(graph.variables_in(fact)):
            try:
                form = tree.algebra.form(fact.args[1] - fact.args[0])
            except Unsupported:
                continue
            if form.bottom.is_one() and not form.top.is_constant():
                stated.append(_Known(form.top, _STATED[fact.op]))
                used.append(fact)
    answer = tree.answer(stated, {}, UNSOLVED)
    return answer if answer is UNSOLVED else apply("where", graph.conjunction(used), answer, UNSOLVED_TIE)
