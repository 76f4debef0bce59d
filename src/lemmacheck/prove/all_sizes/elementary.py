"""Lemmas about the exponentials, logarithms and powers in a query: tangents, order, and the values of constants."""

import itertools
from collections.abc import Iterator

from lemmacheck.functions import PRIMITIVE
from lemmacheck.prove.all_sizes.conditions import above, at_least, both, compared, either, equal, implies, unequal
from lemmacheck.prove.all_sizes.context import Context
from lemmacheck.prove.all_sizes.functions import absolute, exponential, in_terms, power
from lemmacheck.prove.all_sizes.ground_terms import GroundTerms, Lemma
from lemmacheck.prove.all_sizes.simplifying import simplify
from lemmacheck.prove.all_sizes.terms import ONE, ZERO, Poly, factors, product, split, total
from lemmacheck.prove.smt.lemmas import bounds_of
from lemmacheck.terms.formulas import excess, formula
from lemmacheck.terms.graph import apply

_LOG, _EXP, _POWER = "tangent bounds on log", "tangent bounds on exp", "bounds on powers"
_LARGEST_EXPONENT, _MOST_PAIRED, _MOST_BOUNDS = 4, 6, 2


def exponent_of(monomial: Poly) -> Poly:
    """The logarithm of a product of exponentials."""
    return total(atom.args[0] * e for atom, e in factors(monomial))


def log_parts(term: Poly) -> list[Poly]:
    """The monomials that are constant multiples of a logarithm."""
    return [part for part in term.parts() if (part * (1 / part.lead)).op == "log"]


def antilog(context: Context, logs: Poly) -> Poly:
    """exp of a combination of logarithms of non-zero terms."""
    return simplify(context, product(absolute(part.atoms[0].args[0], part.lead) for part in logs.parts()))


def _log_groups(ground: GroundTerms) -> list[Poly]:
    """Combinations of logarithms that are likely to be close to 0 together."""
    logs = ground.of("log")
    groups = [atom.term for atom in logs]
    for term in (*ground.terms, *ground.exponents):
        for combination in split(term, lambda atom: atom not in logs).values():
            parts = log_parts(combination)
            for subset in (parts, *itertools.combinations(parts, len(parts) - 1)) if len(parts) > 1 else ():
                unit = min(abs(part.lead) for part in subset)
                if all(abs(c := part.lead / unit) <= _LARGEST_EXPONENT and c.denominator <= 2 for part in subset):
                    groups.append(total(subset) * (1 / unit))
    groups += [a.term - b.term for a, b in itertools.combinations(logs[:_MOST_PAIRED], 2)]
    return list(dict.fromkeys(group * (1 if group.lead > 0 else -1) for group in groups))


def _exponentials(ground: GroundTerms) -> list[Poly]:
    found = (key for term in (*ground.terms, *ground.exponents) for key in split(term, lambda atom: atom.op == "exp"))
    return [key for key in dict.fromkeys(found) if key != ONE]


def _regular(context: Context, logs: Poly) -> Poly:
    return both(*(context.truth(unequal(atom.args[0])) for atom in logs.atoms))


def tangents(ground: GroundTerms) -> Iterator[Lemma]:
    context = ground.context
    for logs in _log_groups(ground):
        yield Lemma(_LOG, implies(_regular(context, logs), *_bounds("log", 1, antilog(context, logs), logs)))
    for value in (exponentials := _exponentials(ground)):
        yield Lemma(_EXP, both(*_bounds("exp", 1, exponent_of(value), value)))
    for a, b in itertools.permutations(exponentials[:_MOST_PAIRED], 2):
        yield Lemma("the growth of exp", implies(at_least(exponent_of(a), exponent_of(b)), at_least(a, b)))
    for atom in ground.of("exp", "log"):
        if (constant := atom.args[0].value) is not None and (ends := bounds_of(apply(atom.op, constant))):
            yield Lemma("", both(at_least(atom.term, ends[0]), at_least(ends[1], atom.term)))


def _bounds(op: str, depth: int, x: Poly, y: Poly) -> Iterator[Poly]:
    """Those of the table of functions, where y is the function's value at x."""
    function = PRIMITIVE[op]
    centre = in_terms(formula(next(iter(function.special))))
    for bound in [bound for bound in function.bounds if bound.depth == depth][:_MOST_BOUNDS]:
        left, right = (compared(in_terms(excess(bound), x, y), f"{side}=", ZERO) for side in bound.sides)
        yield left if left == right else both(implies(at_least(x, centre), right), implies(at_least(centre, x), left))


def curvature(ground: GroundTerms) -> Iterator[Lemma]:
    """Bounds of the second order, and the links between exponentials and logarithms."""
    context = ground.context
    groups = [logs for logs in _log_groups(ground) if _regular(context, logs) == ONE]
    for logs in groups:
        yield Lemma("Padé bounds on log", both(*_bounds("log", 2, antilog(context, logs), logs)))
    for a, b in itertools.permutations(_exponentials(ground)[:_MOST_PAIRED], 2):
        yield Lemma(_EXP, at_least(a, b * (1 + exponent_of(a) - exponent_of(b))))
    for value in _exponentials(ground):
        x = simplify(context, exponent_of(value))
        yield Lemma("Taylor and Padé bounds on exp", both(*_bounds("exp", 2, x, value)))
        yield Lemma("Taylor bounds on exp", implies(at_least(1, x), at_least(1 + x + x * x, value)))
        for logs in (side * group for group in groups[:_MOST_PAIRED] for side in (1, -1)):
            other = antilog(context, logs)
            yield Lemma(_EXP, both(at_least(value, other * (1 + x - logs)), at_least(other, value * (1 + logs - x))))


def powers(ground: GroundTerms) -> Iterator[Lemma]:
    context, atoms = ground.context, ground.of("power")
    for atom in atoms:
        (base, exponent), x = atom.args, atom.term
        unit, is_natural = both(at_least(base), at_least(exponent)), at_least(exponent)
        yield Lemma(_POWER, implies(unit, at_least(x), implies(at_least(1, base), at_least(1, x))))
        yield Lemma(_POWER, implies(unit, implies(above(base), above(x)), implies(at_least(base, 1), at_least(x, 1))))
        yield Lemma(_POWER, implies(equal(exponent), equal(x, 1)))
        yield Lemma(_POWER, implies(both(equal(base), above(exponent)), equal(x)))
        bernoulli = at_least(x, 1 + exponent * (base - 1))
        is_convex = is_natural if exponent.is_integer else at_least(exponent, 1)
        yield Lemma("Bernoulli's inequality", implies(both(at_least(base), is_convex), bernoulli))
        if exponent.is_integer and not context.knows(base):
            yield Lemma(_POWER, equal(absolute(x), power(absolute(base), exponent)))
        for value in _exponentials(ground):
            below = both(unit, at_least(exponent_of(value), exponent * (base - 1)))
            yield Lemma(_EXP, implies(below, at_least(value, x)))
    for a, b in itertools.permutations(atoms, 2):
        (base, exponent), (other_base, other) = a.args, b.args
        if base == other_base and (exponent - other).value in (1, 2) and other.is_integer:
            yield Lemma(_POWER, implies(at_least(other), equal(a.term, b.term * power(base, exponent - other))))
        is_smaller = either(both(at_least(exponent, other), at_least(base, 1)), equal(exponent, other))
        is_smaller = either(is_smaller, both(at_least(other, exponent), at_least(1, other_base)))
        ordered = both(at_least(base, other_base), at_least(other_base), at_least(exponent), at_least(other))
        yield Lemma(_POWER, implies(both(ordered, is_smaller), at_least(a.term, b.term)))
    # A positive base is written through exp and log, which hides Bernoulli's inequality.
    for value in _exponentials(ground):
        for count, logs in split(exponent_of(value), lambda atom: atom.op != "log").items():
            if total(log_parts(logs)) == logs and all(context.is_nonzero(atom.args[0]) for atom in logs.atoms):
                for side in (1, -1) if max(map(abs, logs.terms.values())) <= _LARGEST_EXPONENT else ():
                    base, raised = antilog(context, logs * side), exponential(count * logs * side)
                    is_convex = either(at_least(count, 1), at_least(0, count))
                    yield Lemma("Bernoulli's inequality", implies(is_convex, at_least(raised, 1 + count * (base - 1))))
