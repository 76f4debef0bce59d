"""Reduces a sequent to single comparisons: first that the goal has a value, then its parts, then its cases."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from lemmacheck.budget import Budget
from lemmacheck.claims.verdict import Proof
from lemmacheck.prove.attempts import Attempt, by_cases, first_proof, joined
from lemmacheck.prove.linear import prove_linearly
from lemmacheck.prove.smt.proofs import prove_defined_by_z3
from lemmacheck.terms import exact, graph
from lemmacheck.terms.graph import Node, apply, relation
from lemmacheck.terms.scalars import always_read, defined, pieces
from lemmacheck.terms.sequent import Sequent, conjuncts, negated
from lemmacheck.terms.signs import Signs

_LINEAR_STEPS, _QUICK_Z3_STEPS, _MOST_PIECEWISE, _MANY_VARIABLES = 8, 14, 12, 5
_PIECEWISE = ("abs", "min", "max", "where", "sign")
_BY_SIGNS = Proof("signs", "It follows from the signs of the terms and from the assumptions as they stand.")
_BY_EVALUATION = Proof("evaluation", "It has no variables, and was evaluated in exact or ball arithmetic.")


@dataclass(frozen=True)
class Splitter:
    """`methods` gives the attempts on one comparison that has a value wherever the facts hold."""

    methods: Callable[[Sequent], Iterable[Attempt]]

    def prove(self, sequent: Sequent, budget: Budget) -> Proof | None:
        sequent = _tidied(sequent)
        needs = self.all_of(map(sequent.asking, _parts(defined(sequent.goal))), budget)
        if needs is None or not (proof := self.prove_defined(sequent, budget)):
            return None
        if not sequent.goal.partial:
            return proof
        means = joined(needs, "").method.replace(" + ", ", ") or "evaluation"
        argument = f"{proof.argument} Every term has a value under the assumptions (by {means})."
        return replace(proof, argument=argument, queries=joined([*needs, proof], "").queries)

    def all_of(self, sequents: Iterable[Sequent], budget: Budget) -> list[Proof] | None:
        proofs = []
        for sequent in sequents:
            if not (proof := self.prove_defined(sequent, budget)):
                return None
            proofs.append(proof)
        return proofs

    def each(self, sequents: Iterable[Sequent], opening: str, budget: Budget) -> Proof | None:
        proofs = self.all_of(sequents, budget)
        return None if proofs is None else by_cases(proofs or [_BY_SIGNS], opening)

    def prove_defined(self, sequent: Sequent, budget: Budget) -> Proof | None:
        if len(parts := _parts(sequent.goal)) == 1:
            sequent = sequent.asking(parts[0])
        goal = sequent.goal
        if goal is graph.TRUE or (not graph.variables_in(goal) and _is_true(goal)):
            return _BY_EVALUATION
        if (
            goal in sequent.facts
            or graph.FALSE in sequent.facts
            or (signs := budget.kept(Signs, sequent.facts)).show(goal)
        ):
            return _BY_SIGNS
        return first_proof((self, sequent), self.attempts(sequent, signs), budget)

    def attempts(self, sequent: Sequent, signs: Signs) -> Iterator[Attempt]:
        goal, z3 = sequent.goal, partial(prove_defined_by_z3, sequent)
        yield Attempt("linear", partial(prove_linearly, sequent), 1, _LINEAR_STEPS)
        yield Attempt("z3", z3, 0.7, _QUICK_Z3_STEPS)
        if (parts := _parts(goal)) != [goal]:
            yield Attempt(
                "parts", partial(self.each, [*map(sequent.asking, parts)], "Each part is proved in turn."), 0.9
            )
        elif goal.op == "or":
            for count, part in enumerate(reversed(goal.args)):
                case = _tidied(sequent.assuming(*(negated(a) for a in goal.args if a is not part)).asking(part))
                opening = "Where the other alternatives fail, the remaining one holds."
                yield Attempt(f"or {count}", partial(self.each, [case], opening), 0.6)
        else:
            yield from self.attempts_on_comparison(sequent, signs)
        if choice := next((f for f in sequent.facts if f.op == "or" and not _is_idle(f, sequent, signs)), None):
            yield Attempt("choice", partial(self.each, _choices(sequent, choice), "By cases on an assumption."), 0.6)
        yield Attempt("z3", z3)

    def attempts_on_comparison(self, sequent: Sequent, signs: Signs) -> Iterator[Attempt]:
        goal = sequent.goal
        kinks = [node for node in always_read(*sequent.facts, goal) if node.op in _PIECEWISE]
        # On a box in many variables a branch is mostly decided, and as a case it would become an awkward constraint.
        if kinks and len(sequent.variables) >= _MANY_VARIABLES and kinks[0].op == "where":
            yield from (a._replace(part=a.part / 2) for a in self.methods(sequent) if a.name == "analysis")
        if 0 < len(kinks) <= _MOST_PIECEWISE:
            cases = _branches(sequent, kinks[0], signs)
            yield Attempt(
                "cases", partial(self.each, cases, "By cases on absolute values, extremes and branches."), 0.7
            )
        yield from self.methods(sequent)
        if goal.op == "eq":
            sides = [sequent.asking(apply("le", *args)) for args in (goal.args, goal.args[::-1])]
            yield Attempt("sides", partial(self.each, sides, "Each side is at most the other."), 0.8)
        elif goal.op == "not" and goal.args[0].op == "eq":
            for order in (1, -1):
                side = sequent.asking(apply("lt", *goal.args[0].args[::order]))
                yield Attempt(f"side {order}", partial(self.prove_defined, side), 0.5)
        elif goal is graph.FALSE:
            for count, fact in enumerate(reversed(sequent.facts)):
                if fact.op in ("lt", "le") and fact.args[0].args + fact.args[1].args:
                    rest = Sequent(tuple(f for f in sequent.facts if f is not fact), negated(fact), sequent.integers)
                    yield Attempt(f"against {count}", partial(self.prove, rest), 0.4)


class QuickSplitter(Splitter):
    """It starts no solver."""

    def attempts(self, sequent: Sequent, signs: Signs) -> Iterator[Attempt]:
        return (attempt for attempt in super().attempts(sequent, signs) if attempt.name in ("linear", "parts"))


def _is_true(constant: Node) -> bool:
    return exact.sign_of(apply("where", constant, 1, 0)) == 1


def _parts(condition: Node) -> list[Node]:
    """Conditions that all hold exactly where this one does, given that it has a value."""
    found: list[Node] = []
    for part in conjuncts([condition]):
        if part.op == "where":
            test, then, otherwise = part.args
            found += [apply("or", negated(test), then), apply("or", test, otherwise)]
        elif part.op in ("lt", "le") and part.args[0].op in ("abs", "max"):
            terms = part.args[0].args if part.args[0].op == "max" else (x := part.args[0].args[0], -x)
            found += [piece for term in terms for piece in _parts(apply(part.op, term, part.args[1]))]
        elif part.op in ("lt", "le") and part.args[1].op == "min":
            found += [piece for term in part.args[1].args for piece in _parts(apply(part.op, part.args[0], term))]
        else:
            found.append(part)
    return found


def _tidied(sequent: Sequent) -> Sequent:
    """The same question with plain facts: x == value is put in, and between integers a < b becomes a + 1 <= b."""
    facts = [part for fact in sequent.facts for part in _parts(fact)]
    for k, fact in enumerate(facts if sequent.integers else ()):
        if fact.op == "lt" and all(_is_integer(side, sequent.integers) for side in fact.args):
            facts[k] = relation(fact.args[0] + 1, "<=", fact.args[1])
    for fact in (fact for fact in facts if fact.op == "eq"):
        for x, value in (fact.args, fact.args[::-1]):
            if x.op == "var" and x.data not in sequent.integers and x not in graph.variables_in(value):
                goal, *rest = graph.replace([sequent.goal, *(f for f in facts if f is not fact)], {x: value})
                return _tidied(Sequent(tuple(rest), goal, sequent.integers).assuming(defined(value)))
    facts += [relation(x, ">=", 0) for x in _unsigned([sequent.goal, *facts])]
    return replace(sequent, facts=tuple(dict.fromkeys(facts)))


def _unsigned(conditions: Sequence[Node]) -> list[Node]:
    """The variables under `abs` whose sign changes nothing."""
    nodes = graph.order(conditions)
    if not (found := [node.args[0] for node in nodes if node.op == "abs" and node.args[0].op == "var"]):
        return []
    signed: set[Node] = set()
    for node in nodes:
        is_square = node.op == "mul" and node.args[0] is node.args[1]
        is_even = node.op == "pow" and node.args[1].value is not None and node.args[1].value % 2 == 0
        signed.update(() if node.op == "abs" or is_square or is_even else node.args)
    return [x for x in found if x not in signed]


def _is_integer(node: Node, integers: frozenset[str]) -> bool:
    if node.op in ("add", "sub", "mul", "neg"):
        return all(_is_integer(arg, integers) for arg in node.args)
    return (
        node.op == "floor"
        or (node.op == "var" and node.data in integers)
        or (node.op == "const" and node.data % 1 == 0)
    )


def _branches(sequent: Sequent, piece: Node, signs: Signs) -> Iterator[Sequent]:
    x, y = piece.args[0], piece.args[-1]
    match piece.op:
        case "sign":
            cases = [(relation(x, symbol, 0), graph.const(s)) for symbol, s in ((">", 1), ("==", 0), ("<", -1))]
        case "where":
            cases = [(x, piece.args[1]), (negated(x), y)]
        case _:
            a, b, above, below = pieces(piece)
            cases = [(relation(a, ">=", b), above), (relation(a, "<=", b), below)][:: -1 if piece.op == "min" else 1]
    certain = [case for case in cases if signs.show(case[0])]
    for condition, value in certain[:1] or cases:
        goal, *facts = graph.replace([sequent.goal, *sequent.facts], {piece: value})
        yield _tidied(Sequent(tuple(facts), goal, sequent.integers).assuming(condition))


def _is_idle(choice: Node, sequent: Sequent, signs: Signs) -> bool:
    """Whether the fact only says what the others do."""
    return choice.args[0] in sequent.facts or signs.show(choice)


def _choices(sequent: Sequent, choice: Node) -> Iterator[Sequent]:
    rest = replace(sequent, facts=tuple(fact for fact in sequent.facts if fact is not choice))
    return (_tidied(rest.assuming(*map(negated, choice.args[:k]), option)) for k, option in enumerate(choice.args))
