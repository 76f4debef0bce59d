"""Classical theorems of matrix analysis as rules: each is applied to whatever matrices of a query it fits."""

import itertools
from collections.abc import Iterator

from lemmacheck.prove.all_sizes import words
from lemmacheck.prove.all_sizes.conditions import at_least, both, equal, implies, in_range
from lemmacheck.prove.all_sizes.facts import is_closed
from lemmacheck.prove.all_sizes.functions import inverse, power
from lemmacheck.prove.all_sizes.ground_terms import GroundTerms, Lemma
from lemmacheck.prove.all_sizes.simplifying import simplify
from lemmacheck.prove.all_sizes.sums import product_over, sum_over
from lemmacheck.prove.all_sizes.terms import Poly, descendants

_MOST_PARTS = 3
_MINKOWSKI = "Minkowski's determinant inequality"


def classical(ground: GroundTerms) -> Iterator[Lemma]:
    yield from _determinants(ground)
    yield from _eigenvalues(ground)


def _splits(matrix: Poly) -> Iterator[tuple[Poly, Poly]]:
    """The ways to write a matrix as one of its symmetric parts and a symmetric rest."""
    parts = [atom.term * scale for atom, scale in words.combination(matrix)]
    for part in parts if 1 < len(parts) <= _MOST_PARTS and words.is_symmetric(matrix) else ():
        if words.is_symmetric(part):
            yield part, matrix - part


def _determinants(ground: GroundTerms) -> Iterator[Lemma]:
    context = ground.context
    for atom in ground.of("det"):
        size, matrix = atom.args
        if context.definiteness(matrix) and ground.of("prod", "sum"):
            index, inner = context.within(size)
            unit = words.unit(size, index.term)
            diagonal = product_over(size, index, simplify(inner, words.inner(unit, matrix, unit)))
            yield Lemma("Hadamard's inequality", at_least(diagonal, atom.term))
    for a, b in itertools.permutations(ground.of("det"), 2):
        if a.args[0] == b.args[0] and context.definiteness(b.args[1]) and context.definiteness(a.args[1] - b.args[1]):
            rest = words.determinant(a.args[0], a.args[1] - b.args[1])
            yield Lemma(_MINKOWSKI, both(at_least(a.term, b.term + rest), at_least(rest)))
            roots = [simplify(context, power(x, inverse(a.args[0]))) for x in (a.term, b.term, rest)]
            if any(atom in ground.present for atom in roots[0].atoms):
                yield Lemma(_MINKOWSKI, at_least(roots[0], roots[1] + roots[2]))


def _eigenvalues(ground: GroundTerms) -> Iterator[Lemma]:
    context = ground.context
    inside = descendants((atom.term for atom in ground.atoms), into_binders=True)
    matrices = [atom.args[:2] for atom in inside if atom.op == "eig" and is_closed(atom.args[1])]
    matrices = list(dict.fromkeys(matrices))
    for size, matrix in matrices:
        index, _ = context.within(size)
        value = words.eigenvalue(size, matrix, index.term)
        for whole, function in ((matrix, value), (words.multiplied(matrix, matrix), value * value)):
            yield Lemma("the spectral theorem", equal(words.trace(whole), sum_over(size, index, function)))
    for (size, a), (other, b) in itertools.combinations(matrices, 2):
        if size == other:
            index, _ = context.within(size)
            x, y = (words.eigenvalue(size, matrix, index.term) for matrix in (a, b))
            yield Lemma("von Neumann's trace inequality", at_least(sum_over(size, index, x * y), words.inner(a, b)))
    for low, high in itertools.permutations(ground.of("eig"), 2):
        (size, a, i), (other, b, j) = low.args, high.args
        if size == other:
            largest = words.end_of_spectrum("eigmax", size, a - b)
            ordered = both(in_range(i, size), in_range(j, size), at_least(j, i))
            yield Lemma("Weyl's inequality", implies(ordered, at_least(high.term + largest, low.term)))
