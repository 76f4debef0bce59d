"""Z3's models as candidate witnesses: admissible examples, counterexamples, and points where a claim has no value."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction

import numpy as np
from flint import fmpq_poly

from lemmacheck.budget import Budget
from lemmacheck.claims.certify import certify
from lemmacheck.claims.claim import Claim, TextClaim
from lemmacheck.claims.trials import completed
from lemmacheck.errors import Unsupported
from lemmacheck.lowering import NeedsValue
from lemmacheck.prove.problems import problem_of
from lemmacheck.prove.smt.encoding import Query, encode
from lemmacheck.prove.smt.lemmas import bounds_of
from lemmacheck.prove.smt.safe_bounds import cuts, strengthened
from lemmacheck.prove.smt.sizes import choices
from lemmacheck.prove.smt.solver import Answer, Value, solve
from lemmacheck.search.findings import Findings
from lemmacheck.terms import graph
from lemmacheck.terms.entries import boxed
from lemmacheck.terms.exact import rational
from lemmacheck.terms.graph import Node
from lemmacheck.terms.instance import Instance
from lemmacheck.terms.scalars import defined, entries_of
from lemmacheck.terms.sequent import Sequent, conjuncts, negated

_METHOD = "z3 model"
_LEVELS, _MOST_ALTERNATIVES, _CERTIFYING_STEPS = 4, 8, 2
_REFINEMENTS = 6
_ZERO, _HUGE = Value(Fraction(0)), Fraction(10**300)


def look_for_model(claim: Claim, findings: Findings, budget: Budget) -> None:
    """Records in `findings` any point that Z3 nominates and `certify` confirms."""
    if not isinstance(claim, TextClaim):
        return
    sizes, seen = budget.kept(problem_of, claim).sizes, []
    for count in range(1, _LEVELS + 1):
        for fixed in choices(sizes.level(sizes.names, count, budget)):
            if fixed in seen:
                continue
            seen.append(fixed)
            try:
                instance, sequent = sizes.instance(fixed, budget)
            except NeedsValue:
                return look_for_model(claim, findings, budget)
            if not instance.is_empty:
                _Models(claim, instance, sequent, findings).look(budget)
            if findings.refutation:
                return None
    return None


def look_for_example(claim: TextClaim, findings: Findings, budget: Budget) -> None:
    """For a claim with no sizes."""
    instance, sequent = budget.kept(problem_of, claim).sizes.instance({}, budget)
    _Models(claim, instance, sequent, findings).try_for([], "example", budget)


class _Models:
    def __init__(self, claim: Claim, instance: Instance, sequent: Sequent, findings: Findings) -> None:
        self.claim, self.instance, self.sequent, self.findings = claim, instance, sequent, findings

    def look(self, budget: Budget) -> None:
        goal, findings = self.sequent.goal, self.findings
        if not findings.example:
            self.try_for([], "example", budget)
        for failure in _alternatives(negated(goal)):
            self.try_for([*conjuncts([defined(goal)]), failure], "refutation", budget)
        if goal.partial and not findings.refutation:
            self.try_for([graph.apply("not", defined(goal))], "undefined", budget)

    def try_for(self, conditions: list[Node], wanted: str, budget: Budget) -> None:
        """Asks until `findings` has a certificate under the name `wanted`."""
        if getattr(self.findings, wanted):
            return
        with budget.share(budget.left * 0.6) as part:
            try:
                for point in self.points([*self.sequent.facts, *conditions], part):
                    self.nominate(point)
                    if getattr(self.findings, wanted):
                        return
                    part.spend(_CERTIFYING_STEPS)
            except Unsupported:
                return

    def points(self, conditions: list[Node], budget: Budget) -> Iterator[dict[Node, Value]]:
        """Models of loose bounds, which may be spurious, alternate with those of safe bounds that are tight nearby."""
        refinements: list[Node] = []
        for turn in range(_REFINEMENTS):
            query, loose = self.ask([*conditions, *refinements], budget)
            point = _point(query, loose)
            yield from [point] if loose.status == "sat" else []
            if query.exact or loose.status == "unsat":
                return
            centres = _centres(query, point)
            for tight_at in (centres,) if turn else ({}, centres):
                safe, answer = self.ask(strengthened(conditions, tight_at), budget)
                yield from [_point(safe, answer)] if answer.status == "sat" else []
            if loose.status != "sat":
                return
            refinements += cuts(list(query.names), centres)

    def ask(self, conditions: Sequence[Node], budget: Budget) -> tuple[Query, Answer]:
        """Over the reals, and again over the integers if the model needs it."""
        answer = Answer("unknown")
        for integers in (None, self.sequent.integers):
            query = encode(conditions, integers)
            with budget.share(budget.left * (0.9 if query.exact else 0.4)) as part:
                answer = solve(query.script, part)
            whole = [v for x, v in _point(query, answer).items() if x.op == "floor" or x.data in self.sequent.integers]
            if all(value.rational.denominator == 1 for value in whole):
                break
        return query, answer

    def nominate(self, point: Mapping[Node, Value]) -> None:
        values = {v.name: [point.get(x, _ZERO) for x in entries_of(v).flat] for v in self.instance.variables}
        shapes = {variable.name: variable.shape for variable in self.instance.variables}
        witness = {name: boxed([*map(spelled, entries)], shapes[name]).tolist() for name, entries in values.items()}
        certificate = certify(self.claim, completed(self.instance, witness), most_bits=2048)
        self.findings.record(certificate, _METHOD)
        if certificate.outcome == "outside" and any(value.polynomial for value in point.values()):
            from lemmacheck.search.snapping import nominate

            floats = {n: np.array([_as_float(v.rational) for v in vs]).reshape(shapes[n]) for n, vs in values.items()}
            nominate(self.instance, floats, self.findings, _METHOD)


def _alternatives(condition: Node) -> list[Node]:
    """The ways in which the condition can hold. Z3 is far quicker on one at a time."""
    options: Sequence[Node] = []
    if condition.op == "or":
        options = condition.args
    elif condition.op in ("lt", "le") and condition.args[1].op == "max":
        options = [graph.apply(condition.op, condition.args[0], term) for term in condition.args[1].args]
    found = sorted(
        (way for option in options for way in _alternatives(option)), key=lambda way: len(graph.order([way]))
    )
    return found if 0 < len(found) <= _MOST_ALTERNATIVES else [condition]


def _point(query: Query, answer: Answer) -> dict[Node, Value]:
    return {node: answer.model[name] for node, name in query.names.items() if name in answer.model}


def _centres(query: Query, point: Mapping[Node, Value]) -> dict[Node, Fraction]:
    """The value of each operand of a transcendental term at the point."""
    operands = [arg for node in query.names if node.op not in ("div", "sqrt") for arg in node.args]
    constants = {x: graph.const(point.get(x, _ZERO).rational) for x in graph.variables_in(*operands)}
    ends = [bounds_of(value, 3) for value in graph.replace(operands, constants)]
    return {operand: pair[0] for operand, pair in zip(operands, ends, strict=True) if pair}


def _as_float(value: Fraction) -> float:
    return float(max(-_HUGE, min(value, _HUGE)))


def spelled(value: Value) -> str:
    """The number in the claim language: exactly if it is rational or a simple radical, otherwise closely."""
    factors = fmpq_poly([rational(c) for c in value.polynomial]).factor()[1] if value.polynomial else []
    if not factors:
        return str(value.rational)
    minimal = min((factor for factor, _ in factors), key=lambda factor: abs(factor(rational(value.rational))))
    monic = [Fraction(str(c / minimal.leading_coefficient())) for c in minimal.coeffs()]
    degree, side = len(monic) - 1, "-" if value.rational < 0 else ""
    if not any(monic[1:-1]):
        return f"{side}sqrt({abs(monic[0])})" if degree == 2 else f"{side}({abs(monic[0])})^(1/{degree})"
    # A quadratic in x^step.
    step = degree // 2
    if degree % 2 or any(c for k, c in enumerate(monic) if k % step):
        return str(value.rational)
    middle = -monic[step] / 2
    root = f"{middle} {'+' if value.rational**step > middle else '-'} sqrt({middle**2 - monic[0]})"
    return root if step == 1 else f"{side}abs({root})^(1/{step})"
