"""Covers the solutions of homogeneous linear constraints by cones that are each spanned by independent vectors."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import TypeAlias

from flint import fmpz_mat

from lemmacheck.budget import Budget
from lemmacheck.errors import Unsupported

Vector: TypeAlias = tuple[int, ...]
Cone: TypeAlias = tuple[Vector, ...]
_MOST_CONES, _MOST_UNKNOWNS = 1500, 40


def cones_of(equalities: Sequence[Vector], inequalities: Sequence[Vector], size: int, budget: Budget) -> list[Cone]:
    """Every x with e.x == 0 for all equalities and g.x >= 0 for all inequalities is a sum of one cone's rays."""
    if size > _MOST_UNKNOWNS:
        raise Unsupported("too many unknowns")
    budget.spend(0.02 * size + 2e-4 * size**3)
    # Long rows go first: they often imply the short ones, as the triangle inequalities imply positive sides.
    ordered = sorted(inequalities, key=lambda row: -sum(map(bool, row)))
    units = [tuple(int(i == j) for j in range(size)) for i in range(size)]
    basis: list[Vector] = []
    directions: list[tuple[int, ...]] = []
    for rows, signs in ((equalities, ()), (ordered, (1,)), (units, (1, -1))):
        for row in rows:
            if len(basis) < size and fmpz_mat([*basis, row]).rank() > len(basis):
                basis.append(row)
                directions.append(signs)
    if 2 ** directions.count((1, -1)) > _MOST_CONES:
        raise Unsupported("too many unknowns of either sign")
    columns = fmpz_mat(basis).inv().numer_denom()[0].transpose().tolist() if size else []
    choices = [
        [primitive([s * int(x) for x in ray]) for s in signs] for ray, signs in zip(columns, directions, strict=True)
    ]
    cones = list(itertools.product(*filter(None, choices)))
    for row in ordered:
        cones = list(itertools.islice((part for cone in cones for part in _cut(cone, row)), _MOST_CONES + 1))
        if len(cones) > _MOST_CONES:
            raise Unsupported("the linear constraints have too many corners")
        budget.spend(0.002 * size * len(cones))
        # A convex set is the closure of its interior, so the cones of full dimension cover it.
        dimension = max(map(len, cones))
        cones = list(dict.fromkeys(cone for cone in cones if len(cone) == dimension))
    return cones


def _cut(cone: Cone, row: Vector) -> Iterator[Cone]:
    """The part of the cone where row.x >= 0."""
    heights = [sum(a * b for a, b in zip(row, ray, strict=True)) for ray in cone]
    above, below = ([i for i, height in enumerate(heights) if height * side > 0] for side in (1, -1))
    if not above or not below:
        yield tuple(ray for ray, height in zip(cone, heights, strict=True) if height >= 0)
        return
    i, j = above[0], below[0]
    crossing = primitive([heights[i] * b - heights[j] * a for a, b in zip(cone[i], cone[j], strict=True)])
    yield from _cut((*cone[:j], crossing, *cone[j + 1 :]), row)
    if len(above) > 1:
        yield from _cut((*cone[:i], crossing, *cone[i + 1 :]), row)


def primitive(entries: Sequence[int]) -> Vector:
    divisor = math.gcd(*entries) or 1
    return tuple(entry // divisor for entry in entries)
