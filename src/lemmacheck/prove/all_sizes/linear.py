"""Exact linear programming over monomials: whether inequalities add up to a contradiction (Motzkin's theorem)."""

from collections.abc import Mapping, Sequence

from flint import fmpq

from lemmacheck.prove.all_sizes.meter import Meter
from lemmacheck.prove.all_sizes.terms import Monomial

_STEPS_PER_ENTRY = 0.0004
Vector = Mapping[Monomial, fmpq]


def vanishing_combination(columns: Sequence[Vector], strict: Sequence[bool], meter: Meter) -> dict[int, fmpq] | None:
    """Positive weights, on columns of which at least one is strict, for which their sum is 0."""
    used = _usable(columns)
    if not any(strict[k] for k in used):
        return None
    by_key: dict[Monomial, dict[int, fmpq]] = {}
    for k in used:
        for key, c in columns[k].items():
            by_key.setdefault(key, {})[k] = c
    weights = _simplex(sorted(by_key.values(), key=len), {k: fmpq(1) for k in used if strict[k]}, meter)
    # The simplex method only proposes.
    if weights and min(weights.values()) > 0 and any(strict[k] for k in weights):
        keys = {key for k in weights for key in columns[k]}
        if not any(sum(w * columns[k].get(key, 0) for k, w in weights.items()) for key in keys):
            return weights
    return None


def _usable(columns: Sequence[Vector]) -> list[int]:
    """Without the columns that have an entry which nothing can cancel."""
    used = list(range(len(columns)))
    while True:
        sides = {(key, c > 0) for k in used for key, c in columns[k].items()}
        kept = [k for k in used if all((key, c < 0) in sides for key, c in columns[k].items())]
        if len(kept) == len(used):
            return used
        used = kept


def _simplex(rows: list[dict[int, fmpq]], objective: dict[int, fmpq], meter: Meter) -> dict[int, fmpq] | None:
    """A ray of the cone {x >= 0: rows x = 0} on which the objective is positive, by Bland's rule."""
    basis: dict[int, dict[int, fmpq]] = {}

    def pivot(row: dict[int, fmpq], k: int) -> None:
        lead = row[k]
        row.update({j: c / lead for j, c in row.items()})
        touched = [other for other in (*rows, objective) if other is not row and k in other]
        meter.owed += _STEPS_PER_ENTRY * (len(rows) + 2 * len(row) * len(touched))
        for other in touched:
            scale = other[k]
            for j, c in row.items():
                if value := other.get(j, 0) - scale * c:
                    other[j] = value
                else:
                    del other[j]
        basis[k] = row

    for row in rows:
        if row:
            pivot(row, max(row))
    while (entering := min((k for k, c in objective.items() if c > 0), default=None)) is not None:
        meter.charge()
        if (leaving := min((k for k, row in basis.items() if row.get(entering, 0) > 0), default=None)) is None:
            return {entering: fmpq(1)} | {k: -row[entering] for k, row in basis.items() if entering in row}
        pivot(basis.pop(leaving), entering)
    return None
