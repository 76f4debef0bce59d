"""The algebraic methods for one inequality, and the order in which they are tried on each form of it."""

import functools
import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple, TypeAlias

from lemmacheck.budget import Budget
from lemmacheck.claims.verdict import Proof
from lemmacheck.errors import Unsupported
from lemmacheck.prove.algebraic.elimination import (
    at_extremes,
    with_assumption_added,
    without_any_roots,
    without_target_roots,
)
from lemmacheck.prove.algebraic.holder import without_sums_of_roots
from lemmacheck.prove.algebraic.squares import by_multipliers, by_squares
from lemmacheck.prove.algebraic.subdivision import DEEPEST, Combiner, subdivide
from lemmacheck.prove.algebraic.symmetry import in_symmetric_functions, rescaled
from lemmacheck.prove.algebraic.systems import System, as_node, degree_of
from lemmacheck.prove.algebraic.versions import Version, versions_of
from lemmacheck.prove.attempts import Attempt, afford, by_cases, first_proof
from lemmacheck.prove.smt.encoding import encode
from lemmacheck.prove.smt.proofs import Satisfiable
from lemmacheck.prove.smt.solver import solve
from lemmacheck.terms import graph
from lemmacheck.terms.sequent import Sequent, negated

Method: TypeAlias = Callable[[System, Budget], Proof | None]
_HELPS = {
    "multipliers": "once multiples of the assumptions are added",
    "means": "once the inequality of the means has absorbed the others",
}
_BY_FACTORS = (
    "Cleared of denominators, the difference of the two sides is a product of factors whose signs follow from the "
    "assumptions, or from their coefficients after difference substitution."
)
_POWERING = "Each root is isolated and removed by raising both sides to a power, by cases on their signs."
_HOLDER = "Hölder's inequality bounds each sum of roots by a single root."
_EAGER, _SHALLOW = 4, 8
_MOST_Z3_TERMS, _MOST_SUBSETS = 1500, 16


def by_subdivision(
    system: System, budget: Budget, *, deepest: int = DEEPEST, combine: Combiner | None = None
) -> Proof | None:
    if not (tally := subdivide(system, budget, deepest=deepest, combine=combine)):
        return None
    if system.target.polynomial.is_constant():
        return Proof("factoring", _BY_FACTORS)
    cones = "one cone" if tally.cones <= 1 else f"{tally.cones} cones"
    sentences = ["The difference of the two sides is cleared of denominators."]
    if "bounds" in tally.used:
        sentences.append("Each root is replaced by a rational bound from the inequality of the means.")
    helps = " and ".join(words for name, words in _HELPS.items() if name in tally.used)
    sentences.append(
        f"Up to symmetry the domain is covered by {cones}, where its coefficients all have the right sign"
        + (f", {helps}." if helps else ".")
    )
    return Proof("difference substitution", " ".join(sentences))


def _conditions(system: System) -> list[graph.Node]:
    unknowns = [graph.variable(f"x{i}") for i in range(system.ring.nvars())]
    return [graph.relation(as_node(p, unknowns), symbol, 0) for p, symbol in system.constraints]


def by_z3(system: System, budget: Budget) -> Proof | None:
    scripts = []
    for case in rescaled(system.without_roots()):
        if (terms := sum(len(c.polynomial) for c in case.constraints)) > _MOST_Z3_TERMS:
            raise Unsupported("the polynomials are too long for the solver")
        afford(budget, 0.08 * terms)
        scripts.append(encode(_conditions(case)).script)
        if solve(scripts[-1], budget).status != "unsat":
            return None
    return Proof(
        "z3", "Z3 finds no real solution of the polynomial conditions for a counterexample.", queries=tuple(scripts)
    )


def by_symmetric_functions(system: System, budget: Budget) -> Proof | None:
    sentence = "The claim is symmetric in three variables, and is written in their elementary symmetric functions."
    return _each(by_z3, [in_symmetric_functions(system.without_roots(), budget)], sentence, budget)


def by_sum_of_squares(system: System, budget: Budget, *, extra_degree: int = 0) -> Proof | None:
    if not by_squares(system.without_roots(), budget, extra_degree):
        return None
    argument = (
        "The difference of the two sides, times something positive, is a sum of squares times products of the "
        "assumptions. The identity was checked in exact arithmetic."
    )
    return Proof("sum of squares", argument)


def _each(method: Method, cases: Iterable[System], sentence: str, budget: Budget) -> Proof | None:
    proofs = []
    for case in cases:
        if not (proof := method(case, budget)):
            return None
        proofs.append(proof)
    return by_cases(proofs, sentence)


def _after_powering(method: Method, *, optional: bool = False) -> Method:
    """With `optional`, the method gets the system as it is if its roots cannot be isolated."""

    def run(system: System, budget: Budget) -> Proof | None:
        if not system.roots_in(system.target.polynomial):
            return method(system, budget)
        try:
            cases = without_target_roots(system, budget)
        except Unsupported:
            return method(system, budget) if optional else None
        return _each(method, cases, _POWERING, budget)

    return run


def _ignoring_roots(method: Method, otherwise: Method) -> Method:
    """The conditions on signs that powering leaves behind are costly, and seldom needed."""

    def run(system: System, budget: Budget) -> Proof | None:
        others = tuple(c for c in system.others if not system.roots_in(c.polynomial))
        if len(others) == len(system.others) or system.roots_in(system.target.polynomial):
            return method(system, budget)
        with budget.share(budget.left * 0.6) as part:
            if proof := method(replace(system, others=others), part):
                return proof
        return otherwise(system, budget)

    return run


def _by_z3_without_roots(system: System, budget: Budget) -> Proof | None:
    with budget.share(budget.left * 0.8) as part, suppress(Unsupported):
        return _each(by_z3, without_any_roots(system, part), _POWERING, part)
    return by_z3(system, budget)


def _by_z3_on_fewer(system: System, budget: Budget) -> Proof | None:
    """Each curved constraint multiplies Z3's work, and a proof seldom needs more than one or two."""
    straight = [c for c in system.others if degree_of(c.polynomial) <= 1]
    curved = [c for c in system.others if degree_of(c.polynomial) > 1]
    subsets = [chosen for size in range(min(3, len(curved))) for chosen in itertools.combinations(curved, size)]
    for chosen in subsets[:_MOST_SUBSETS]:
        with budget.share(budget.left / 3) as part:
            if proof := by_z3(replace(system, others=(*straight, *chosen)), part):
                return proof
    return None


def _subdividing_any(consequences: Iterable[System], sentence: str, budget: Budget) -> Proof | None:
    for consequence in consequences:
        with budget.share(budget.left * 0.6) as part, suppress(Satisfiable):
            if proof := by_subdivision(consequence, part, deepest=2 * _SHALLOW):
                return by_cases([proof], sentence)
    return None


def _by_holder(system: System, budget: Budget) -> Proof | None:
    return _subdividing_any(without_sums_of_roots(system, budget), _HOLDER, budget)


def _by_holder_on_a_surface(system: System, budget: Budget) -> Proof | None:
    """Using the equation first would put roots under roots, so here the bounds come first."""
    for bounded in without_sums_of_roots(system, budget):
        target, *facts = _conditions(bounded.without_roots())
        with budget.share(budget.left * 0.45) as part:
            if target.op in ("lt", "le") and (proof := prove_inequality(Sequent(tuple(facts), negated(target)), part)):
                return by_cases([proof], _HOLDER)
    return None


def _by_subtraction(system: System, budget: Budget) -> Proof | None:
    sentence = "A multiple of an assumption is subtracted from the claim."
    return _subdividing_any(with_assumption_added(system), sentence, budget)


def _by_extremes(system: System, budget: Budget) -> Proof | None:
    def settle_case(case: System, budget: Budget) -> Proof | None:
        entries = (entry for entry in METHODS if entry.name != "extremes" and entry.fits(case))
        return first_proof(str(case), (_attempt(entry, Version("", case, ())) for entry in entries), budget)

    sentence = "A variable that occurs only linearly is moved to the bound at which the claim is tightest."
    return _each(settle_case, at_extremes(system, budget), sentence, budget)


def _curved(system: System) -> list[str]:
    return [c.relation for c in system.others if degree_of(c.polynomial) > 1]


def _is_solid(system: System) -> bool:
    """Cones cannot follow a curved surface."""
    return "==" not in _curved(system)


def _has_roots(system: System) -> bool:
    return _is_solid(system) and bool(system.roots_in(system.target.polynomial))


def _has_none(system: System) -> bool:
    return _is_solid(system) and not _has_roots(system)


class Entry(NamedTuple):
    """A method, where it is worth trying, its part of the remaining budget, and a cap on that."""

    name: str
    method: Method
    fits: Callable[[System], object]
    part: float
    most: float = math.inf


_BOUNDS = Entry("bounds", functools.partial(by_subdivision, deepest=_SHALLOW), _has_roots, 0.2)
_POWERS = Entry("powers", _after_powering(by_subdivision), _has_roots, 0.35)
_SYMMETRIC = Entry("symmetric", _after_powering(by_symmetric_functions), bool, 0.4)
_Z3 = Entry("z3", _after_powering(_ignoring_roots(by_z3, _by_z3_without_roots), optional=True), bool, 0.5)
_SQUARES = _after_powering(_ignoring_roots(by_sum_of_squares, by_sum_of_squares), optional=True)
# Most methods succeed at once or not at all, so they get short turns before their long ones.
METHODS = (
    Entry("subdivision", by_subdivision, _has_none, 0.4, 25),
    _POWERS._replace(most=12),
    _BOUNDS._replace(most=16),
    Entry("holder", _by_holder, _has_roots, 0.3, 20),
    _SYMMETRIC._replace(part=0.2, most=30),
    _Z3._replace(part=0.2, most=25),
    Entry("subtraction", _by_subtraction, _curved, 0.15),
    Entry("holder", _by_holder, _has_roots, 0.15),
    _BOUNDS._replace(most=60),
    Entry("holder on a surface", _by_holder_on_a_surface, _curved, 0.4),
    Entry("squares", _SQUARES, bool, 0.3),
    Entry("extremes", _by_extremes, bool, 0.3),
    Entry("fewer", _by_z3_on_fewer, _curved, 0.25),
    _POWERS,
    Entry("subdivision", by_subdivision, _is_solid, 0.45),
    Entry("multipliers", functools.partial(by_subdivision, deepest=_SHALLOW, combine=by_multipliers), _curved, 0.35),
    _SYMMETRIC,
    Entry("more squares", functools.partial(by_sum_of_squares, extra_degree=2), bool, 0.6),
    _Z3,
)


def _attempt(entry: Entry, version: Version) -> Attempt:
    def run(budget: Budget) -> Proof | None:
        proof = entry.method(version.system, budget)
        return proof and replace(proof, argument=" ".join([*version.sentences, proof.argument]))

    return Attempt(f"{version.label} {entry.name}", run, entry.part, entry.most)


def prove_inequality(sequent: Sequent, budget: Budget) -> Proof | None:
    """The goal is `lt` or `le`, and has a value wherever the facts hold."""
    return first_proof(("algebra", sequent), _attempts(sequent, budget), budget)


def _attempts(sequent: Sequent, budget: Budget) -> Iterator[Attempt]:
    """Each method gets a turn on every version before the next one does, but the first few do not wait for that."""
    versions = []
    for version in versions_of(sequent, budget):
        versions.append(version)
        yield from (_attempt(entry, version) for entry in METHODS[:_EAGER] if entry.fits(version.system))
    yield from (_attempt(entry, own) for entry in METHODS[_EAGER:] for own in versions if entry.fits(own.system))
