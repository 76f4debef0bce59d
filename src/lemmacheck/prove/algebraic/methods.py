"""The algebraic methods for one inequality, and the order in which they are tried on each form of it."""

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeAlias

from lemmacheck.backends.solver import solve
from lemmacheck.budget import Budget
from lemmacheck.errors import Unsupported
from lemmacheck.language import graph
from lemmacheck.language.sequent import Sequent
from lemmacheck.prove.algebraic import substitutions
from lemmacheck.prove.algebraic.elimination import at_extremes, without_target_roots
from lemmacheck.prove.algebraic.squares import by_multipliers, by_squares
from lemmacheck.prove.algebraic.subdivision import subdivide
from lemmacheck.prove.algebraic.substitutions import Change
from lemmacheck.prove.algebraic.symmetry import in_symmetric_functions, rescaled
from lemmacheck.prove.algebraic.systems import System, as_node, degree_of, unknowns_in
from lemmacheck.prove.algebraic.translation import Translation
from lemmacheck.prove.attempts import Attempt, afford, by_cases, first_proof
from lemmacheck.smt.encoding import encode
from lemmacheck.verdict import Proof

Method: TypeAlias = Callable[[System, Budget], Proof | None]
Substitution: TypeAlias = Callable[[Sequent, Translation, Budget], Change | None]
_BY_FACTORS = (
    "Cleared of denominators, the difference of the two sides is a product of factors whose signs follow from the "
    "assumptions, or from their coefficients after difference substitution."
)
_MOST_CHANGES, _MULTIPLIER_DEPTH, _MOST_Z3_TERMS = 8, 8, 1500


def by_subdivision(system: System, budget: Budget, *, with_multipliers: bool = False) -> Proof | None:
    if with_multipliers:
        tally = subdivide(system, budget, deepest=_MULTIPLIER_DEPTH, combine=by_multipliers)
    else:
        tally = subdivide(system, budget)
    if not tally:
        return None
    if system.target.polynomial.is_constant():
        return Proof("factoring", _BY_FACTORS)
    where = "on one cone" if tally.cones <= 1 else f"on each of {tally.cones} cones"
    steps = ["The difference of the two sides is cleared of denominators."]
    steps += ["Each root is replaced by a rational bound from the inequality of the means."] * tally.used_bounds
    steps += [f"Up to symmetry, {where} that together cover the domain, its coefficients all have the right sign"]
    steps[-1] += ", once multiples of the assumptions are added." if tally.used_multipliers else "."
    return Proof("difference substitution", " ".join(steps))


def by_z3(system: System, budget: Budget) -> Proof | None:
    unknowns = [graph.variable(f"x{i}") for i in range(system.ring.nvars())]
    scripts = []
    for case in rescaled(system.without_roots()):
        if (terms := sum(len(c.polynomial) for c in case.constraints)) > _MOST_Z3_TERMS:
            raise Unsupported("the polynomials are too long for the solver")
        afford(budget, 0.08 * terms)
        scripts.append(encode([graph.relation(as_node(p, unknowns), s, 0) for p, s in case.constraints]).script)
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


def _after_powering(method: Method) -> Method:
    def run(system: System, budget: Budget) -> Proof | None:
        if not system.roots_in(system.target.polynomial):
            return method(system, budget)
        sentence = "Each root is isolated and removed by raising both sides to a power, by cases on their signs."
        return _each(method, without_target_roots(system, budget), sentence, budget)

    return run


def _by_extremes(system: System, budget: Budget) -> Proof | None:
    def settle_case(case: System, budget: Budget) -> Proof | None:
        attempts = (Attempt(name, functools.partial(method, case), part) for name, method, part in _methods(case))
        return first_proof(str(case), attempts, budget)

    sentence = "A variable that occurs only linearly is moved to the bound at which the claim is tightest."
    return _each(settle_case, at_extremes(system, budget), sentence, budget)


def _methods(system: System) -> Iterator[tuple[str, Method, float]]:
    """Those that may apply, each with its part of what is left."""
    has_roots = bool(system.roots_in(system.target.polynomial))
    curved = [c.relation for c in system.others if degree_of(c.polynomial) > 1]
    count = len(unknowns_in(*(c.polynomial for c in system.constraints)))
    if "==" not in curved:
        yield "subdivision", by_subdivision, 0.3
        if has_roots:
            yield "powers", _after_powering(by_subdivision), 0.3
    if count >= 3:
        yield "symmetric", _after_powering(by_symmetric_functions), 0.15
    yield "squares", by_sum_of_squares, 0.3
    yield "z3", _after_powering(by_z3), 0.25
    if curved:
        yield "multipliers", functools.partial(by_subdivision, with_multipliers=True), 0.4
    yield "more squares", functools.partial(by_sum_of_squares, extra_degree=2), 0.5


class Version(NamedTuple):
    """A form of the sequent, with the sentences that lead to it."""

    sequent: Sequent
    translation: Translation
    sentences: tuple[str, ...] = ()


_versions: dict[tuple[Sequent, tuple[Substitution, ...]], Version | None] = {}
_ROUTES: Sequence[tuple[Substitution, ...]] = (
    (substitutions.homogenise,),
    (),
    (substitutions.solve_equation,),
    (substitutions.name_slack,),
    (substitutions.homogenise, substitutions.name_radicand),
    (substitutions.name_radicand,),
    (substitutions.name_radicand, substitutions.name_slack),
)


def _version(sequent: Sequent, route: tuple[Substitution, ...], budget: Budget) -> Version | None:
    """After each substitution of the route has been made as often as it applies. None if one never does."""
    if (sequent, route) not in _versions:
        found = _version(sequent, route[:-1], budget) if route else Version(sequent, Translation(sequent, budget))
        for count in range(_MOST_CHANGES if found and route else 0):
            assert found
            if not (change := route[-1](found.sequent, found.translation, budget)):
                found = found if count else None
                break
            found = Version(change.sequent, Translation(change.sequent, budget), (*found.sentences, change.sentence))
        _versions[sequent, route] = found
    return _versions[sequent, route]


def prove_inequality(sequent: Sequent, budget: Budget) -> Proof | None:
    """The goal is `lt` or `le`, and has a value wherever the facts hold."""
    return first_proof(("algebra", sequent), _attempts(sequent, budget), budget)


def _attempts(sequent: Sequent, budget: Budget) -> Iterator[Attempt]:
    """Each method gets a turn on every version before the next method does."""
    later: list[tuple[int, Attempt]] = []
    for number, route in enumerate(_ROUTES):
        version = None
        with budget.share(budget.left / 2) as part:
            try:
                version = _version(sequent, route, part)
            except Unsupported:
                _versions[sequent, route] = None
        if not version:
            continue
        system = version.translation.system
        for name, method, share in (*_methods(system), ("extremes", _by_extremes, 0.4)):
            attempt = Attempt(f"{number} {name}", functools.partial(_run, method, system, version.sentences), share)
            if name in _ORDER[:2]:
                yield attempt
            else:
                later.append((_ORDER.index(name), attempt))
    yield from (attempt for _, attempt in sorted(later, key=lambda pair: pair[0]))


_ORDER = ("subdivision", "powers", "extremes", "symmetric", "squares", "z3", "multipliers", "more squares")


def _run(method: Method, system: System, sentences: Sequence[str], budget: Budget) -> Proof | None:
    proof = method(system, budget)
    return proof and replace(proof, argument=" ".join([*dict.fromkeys(sentences), proof.argument]))
