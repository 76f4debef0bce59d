"""Turns matrices into sums over eigenvalues: one symmetric matrix by the spectral theorem, or two by congruence."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

from lemmacheck.prove.all_sizes import words
from lemmacheck.prove.all_sizes.conditions import at_least, equal, for_all
from lemmacheck.prove.all_sizes.context import Context
from lemmacheck.prove.all_sizes.functions import absolute, inverse
from lemmacheck.prove.all_sizes.simplifying import rewritten, simplify, tidied
from lemmacheck.prove.all_sizes.sums import extreme_over, product_over, sum_over
from lemmacheck.prove.all_sizes.terms import (
    ONE,
    POSITIVE,
    ZERO,
    Atom,
    Poly,
    descendants,
    make,
    product,
    split,
    substitute,
    total,
)

_SPECTRAL_THEOREM = "By the spectral theorem, the matrices become sums over eigenvalues."
_TWO_BASES = "In the two eigenbases, it is a weighted sum over pairs of eigenvalues."
_CONGRUENCE = "One congruence makes a definite matrix the identity and another diagonal."


class _NotDiagonal(Exception):
    pass


@dataclass(frozen=True)
class Basis:
    """`matrix` is C' D C and `base` is C' C, for a diagonal D. C is orthogonal if the base is the identity.

    A matrix's grade is 1 if it transforms as these do, -1 if as their inverses do, and 0 for a product of the two.
    """

    size: Poly
    matrix: Poly
    base: Poly

    @property
    def is_orthogonal(self) -> bool:
        return self.base == words.identity(self.size)

    def eigenvalue(self, i: Poly) -> Poly:
        if self.is_orthogonal:
            return words.eigenvalue(self.size, self.matrix, i)
        return make("component", self.matrix, i, self.base, data="eigenvalue", sign=self.matrix.sign).term

    def coordinate(self, vector: Atom, grade: int, i: Poly) -> Poly:
        name = "coordinate" if self.is_orthogonal or grade > 0 else "dual coordinate"
        return make("component", self.matrix, i, self.base, words.word([vector]), data=name).term

    def diagonal(self, matrix: Poly, i: Poly) -> Poly:
        """Entry i of the diagonal form of a function of the matrices, whose grade is 1."""
        known = dict(words.combination(self.matrix))
        key = next(atom for atom in known if atom not in self.base.atoms)
        scale = dict(words.combination(matrix)).get(key, ZERO) * (1 / known[key].lead) if known[key].value else ZERO
        parts = [self.eigenvalue(i) * scale]
        for atom, c in words.combination(matrix - self.matrix * scale):
            if atom.term == self.base:
                parts.append(c)
            elif self.is_orthogonal:
                parts.append(c * self.along(words.letters(atom), i)[0])
            else:
                raise _NotDiagonal
        return total(parts)

    def along(self, chain: words.Letters, i: Poly) -> tuple[Poly, list[int]]:
        """The diagonal of a product, and the grade of each letter."""
        value, grades = ONE, []
        for letter in chain:
            if letter.op == "inv" or (letter.op in words.SPECTRAL and self.is_orthogonal):
                value *= words.on_eigenvalue(letter.op, self.diagonal(letter.args[1], i))
            elif (single := words.word([letter])) in (self.matrix, self.base):
                value *= self.eigenvalue(i) if single == self.matrix else ONE
            else:
                raise _NotDiagonal
            grades.append(-1 if letter.op == "inv" else 1)
        if not self.is_orthogonal and any(a == b for a, b in itertools.pairwise(grades)):
            raise _NotDiagonal
        return value, grades

    def value(self, context: Context, atom: Atom) -> Poly | None:
        if atom.op not in ("trace", "form", "det", "eigmin", "eigmax", "opnorm"):
            return None
        index, _ = context.within(self.size)
        i, size = index.term, self.size
        inverses = (x for x in descendants([atom.term]) if x.op == "inv")
        try:
            # A pseudo-inverse does not follow a congruence.
            if not self.is_orthogonal and any(context.definiteness(x.args[1]) < POSITIVE for x in inverses):
                return None
            if atom.op == "trace":
                value, grades = self.along(words.letters(atom), i)
                return sum_over(size, index, value) if self.is_orthogonal or not sum(grades) else None
            if atom.op == "form":
                row, *chain, column = words.letters(atom)
                value, grades = self.along(tuple(chain), i)
                left, right = (
                    self.coordinate(row.args[0].atoms[0], grades[0], i),
                    self.coordinate(column, grades[-1], i),
                )
                return sum_over(size, index, value * left * right)
            if atom.args[0] != size or atom.args[-2] != size:
                return None
            value = self.diagonal(atom.args[-1], i)
        except _NotDiagonal:
            return None
        if atom.op == "det":
            return product_over(size, index, value) * words.determinant(size, self.base)
        op = "least" if atom.op == "eigmin" else "greatest"
        return (
            extreme_over(op, size, index, absolute(value) if atom.op == "opnorm" else value)
            if self.is_orthogonal
            else None
        )

    def facts(self, context: Context, atoms: list[Atom]) -> Iterator[Poly]:
        index, _ = context.within(self.size)
        i, size = index.term, self.size
        value = self.eigenvalue(i)
        for scale, shift in ((1, 0), (1, -1), (-1, 1)):
            if sign := context.definiteness(self.matrix * scale + self.base * shift):
                yield for_all(size, index, at_least(value * scale + shift, strictly=sign == POSITIVE))
        if not self.is_orthogonal:
            return
        if self.matrix.op != "word" or len(self.matrix.args) > 3:
            yield equal(words.trace(self.matrix), sum_over(size, index, value))
        if any(atom.op == "eig" for atom in atoms):
            ends = [words.end_of_spectrum(op, size, self.matrix) for op in ("eigmin", "eigmax")]
            yield from (
                equal(self.value(context, end.atom) or end, self.eigenvalue(at))
                for end, at in zip(ends, (ZERO, size - 1), strict=True)
                if end.atom
            )
            yield for_all(size - 1, index, at_least(self.eigenvalue(i + 1), value))

    def rotations(self, context: Context, atoms: list[Atom]) -> Iterator[tuple[Poly, Poly]]:
        """Inner products, each with its value in coordinates."""
        index, _ = context.within(self.size)
        vectors = [atom for atom in atoms if words.is_column(atom) and atom.args[0] == self.size]
        for u, v in itertools.combinations_with_replacement(vectors[:4] if self.is_orthogonal else (), 2):
            rotated = sum_over(self.size, index, self.coordinate(u, 1, index.term) * self.coordinate(v, 1, index.term))
            yield words.inner(words.word([u]), words.word([v])), rotated


def _bases(context: Context, atoms: list[Atom]) -> Iterator[Basis]:
    letters = [words.word([atom]) for atom in atoms if atom.op == "matrix" and atom.data[1] in words.SYMMETRIC_KINDS]
    arguments = [atom.args[1] for atom in atoms if atom.op in ("det", "inv", "eig", *words.SPECTRAL)]
    if len(letters) == 2 and letters[0].args[0] == letters[1].args[0]:
        for matrix, base in itertools.permutations(letters):
            if context.definiteness(base) == POSITIVE:
                yield Basis(base.args[0], matrix, base)
    for matrix in dict.fromkeys([*letters[:1] * (len(letters) == 1), *arguments, *letters]):
        parts = words.combination(matrix)
        size = parts[0][0].args[0] if parts else ZERO
        rest = total(atom.term * scale for atom, scale in parts if words.letters(atom))
        if rest != ZERO and words.is_symmetric(matrix):
            for candidate in dict.fromkeys([parts[0][0].term] if len(parts) == 1 else [matrix, rest]):
                yield Basis(size, candidate, words.identity(size))


def diagonalised(context: Context, gap: Poly) -> Iterator[tuple[str, Context, Poly]]:
    """Goals that are equal to this one and hold no matrix of the basis, each with its facts."""
    atoms = list(descendants([gap]))
    if any(atom.op == "component" for atom in descendants([gap], into_binders=True)):
        return
    for basis in dict.fromkeys(_bases(context, atoms)):
        new = rewritten(context, gap, basis.value)
        left = [x for x in descendants([new]) if x.op in ("form", "eigmin", "eigmax", "opnorm")]
        if new != gap and not left:
            everything = list(descendants([gap, *context.facts]))
            rotations = list(basis.rotations(context, everything))
            values = {old.atom: rotated for old, rotated in rotations if old.atom and old.op == "sum"}
            new, *facts = (
                substitute(x, values) for x in (new, *(rewritten(context, f, basis.value) for f in context.facts))
            )
            links = [equal(simplify(context, old), rotated) for old, rotated in rotations]
            inner = context.assuming(*basis.facts(context, everything), *links)
            inner = inner.assuming(*(tidied(inner, fact) for fact in facts))
            yield _SPECTRAL_THEOREM if basis.is_orthogonal else _CONGRUENCE, inner, new


def by_two_bases(context: Context, gap: Poly) -> Iterator[tuple[str, Context, Poly]]:
    """trace(f(A) g(B)) is a sum of f(a) g(b) over pairs of eigenvalues, with weights that do not depend on f or g."""
    atoms = list(descendants([gap]))
    letters = [words.word([atom]) for atom in atoms if atom.op == "matrix" and atom.data[1] in words.SYMMETRIC_KINDS]
    if len(letters) != 2 or (size := letters[0].args[0]) != letters[1].args[0]:
        return
    i, middle = context.within(size)
    j, inner = middle.within(size)
    bases = [
        (Basis(size, letter, words.identity(size)), index.term) for letter, index in zip(letters, (i, j), strict=True)
    ]
    parts = []
    for key, scale in split(gap, lambda atom: atom.op == "trace").items():
        chain = words.letters(key.atom) if key.atom else ()
        owners = [int(letters[1].args[2].atom in letter.inside) for letter in chain]
        if (key != ONE and not chain) or sum(a != b for a, b in zip(owners, owners[1:] + owners[:1], strict=True)) > 2:
            return
        try:
            values = [bases[k][0].along((letter,), bases[k][1])[0] for k, letter in zip(owners, chain, strict=True)]
        except _NotDiagonal:
            return
        parts.append(product(values) * scale if chain else scale * inverse(size))
    yield _TWO_BASES, inner, total(parts)
