"""Turns the dual solution into exact multipliers, and checks them.

A tight rate forces a singular sum of squares, which rounding would spoil. So the worst case is refined by Newton's
method and recognised exactly, and the squares are made to vanish on it: this is facial reduction, in the manner of
Dostert, de Laat and Moustrou (2021).
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from flint import arb, ctx, fmpq

from lemmacheck.budget import Budget
from lemmacheck.claims.verdict import Proof
from lemmacheck.errors import Unsupported
from lemmacheck.prove.attempts import afford
from lemmacheck.prove.estimation import surds
from lemmacheck.prove.estimation.forms import Forms
from lemmacheck.prove.estimation.program import Program, Solution
from lemmacheck.prove.estimation.surds import Surd, Surds
from lemmacheck.syntax.statement import Statement

_TIGHT, _GRID, _MOST_ITERATIONS = 1e-7, 1 << 40, 60
_ARGUMENT = (
    "The goal is a sum of squared norms plus multiples of {} assumptions and interpolation conditions. A semidefinite"
    " program suggested the multiples, and the identity, their signs and the squares were checked in exact arithmetic."
)


def prove_by_estimation(statement: Statement, budget: Budget) -> Proof | None:
    """Raises Unsupported."""
    afford(budget, 2 + 0.3 * len(statement.assumptions))
    program = Program(Forms(statement, {}))
    solution = program.solved(budget)
    if solution.least < -_TIGHT:
        return None
    for support, rank in _faces(program, solution):
        afford(budget, 5 + len(support) * len(program.vectors) * 0.1 * 2 ** len(program.field.radicands))
        try:
            with ctx.workprec(surds.BITS):
                weights = _exact_weights(program, solution, support, rank)
            if is_certificate(program, weights):
                scope = "Every point that meets the assumptions, in every dimension."
                return Proof("performance estimation", _ARGUMENT.format(sum(map(bool, weights[1:]))), scope)
        except Unsupported:
            continue
    return None


def is_certificate(program: Program, weights: Sequence[Surd]) -> bool:
    """Whether the goal, less multiples of the assumptions, is a sum of squares. The proof rests on this alone."""
    field = program.field
    if weights[0] != surds.ONE or any(field.sign(weight) > 0 for weight in weights[1 : 1 + program.fact_count]):
        return False
    if any(_combined(field, weights, column) for column in program.exact_lines.T):
        return False
    rest = [[_combined(field, weights, column) for column in row] for row in program.exact_squares.transpose(1, 2, 0)]
    # Lagrange's reduction, one square at a time.
    while rest:
        (pivot, *first), *rest = rest
        if field.sign(pivot) < 0 or (not pivot and any(first)):
            return False
        ratios = [field.times(x, field.inverse(pivot)) for x in first] if pivot else first
        rest = [[x - field.times(row[0], ratio) for x, ratio in zip(row[1:], ratios, strict=True)] for row in rest]
    return True


def _combined(field: Surds, weights: Sequence[Surd], values: Any) -> Surd:
    return sum((field.times(w, x) for w, x in zip(weights, values, strict=True) if w and x), surds.ZERO)


def _faces(program: Program, solution: Solution) -> Iterator[tuple[list[int], int]]:
    """Guesses at which forms take part, and at the rank of the worst case."""
    values = np.einsum("kij,ij->k", program.squares, solution.gram) + program.lines @ solution.numbers
    spectrum, seen = np.linalg.eigvalsh(solution.gram), []
    for least in (1e-5, 1e-3, 1e-7):
        is_used = [k > program.fact_count or abs(w) > max(least, values[k]) for k, w in enumerate(solution.weights)]
        face = np.flatnonzero(is_used).tolist(), int(sum(spectrum > least)) if solution.least < _TIGHT else 0
        yield from [face] * (face not in seen)
        seen.append(face)


def _exact_weights(program: Program, solution: Solution, support: list[int], rank: int) -> list[Surd]:
    field, guess = program.field, solution.weights[support]
    squares, lines = (x[support] for x in program.kept(program.exact_squares, program.exact_lines))
    rows = [list(column) for column in lines.T]
    if rank:
        guess, factor, bits = _refined(program, solution, support, rank)
        for vector in _echelon(factor):
            exact = [field.recognised(x, bits) for x in vector]
            rows += [[_combined(field, exact, entries) for entries in row] for row in squares.transpose(1, 0, 2)]
    found = _solution_near(field, rows, [surds.number(fmpq(round(x * _GRID), _GRID)) for x in guess.tolist()], guess)
    return [found[support.index(k)] if k in support else surds.ZERO for k in range(len(solution.weights))]


def _refined(program: Program, solution: Solution, support: list[int], rank: int) -> tuple[Any, Any, int]:
    """Gauss-Newton on the optimality conditions, with precise residuals and a Jacobian in floats.

    Returns the weights, the vectors of the worst case as rows, and how many of their bits can be trusted.
    """
    squares, lines = program.squares[support], program.lines[support]
    balls = np.vectorize(program.field.ball, [object])
    fine = [balls(x[support]) for x in program.kept(program.exact_squares, program.exact_lines)]
    spectrum, basis = np.linalg.eigh(solution.gram)
    factor, count = basis[:, -rank:] * np.sqrt(spectrum[-rank:]), len(support)
    start = np.r_[solution.weights[support], factor.ravel(), solution.numbers]
    unknowns, wanted = np.array([arb(x) for x in start.tolist()]), 40 + 40 * 2 ** len(program.field.radicands)
    for _ in range(_MOST_ITERATIONS):
        weights, factor, numbers = np.split(unknowns, [count, count + factor.size])
        factor = factor.reshape(-1, rank)
        slack, gram = np.tensordot(weights, fine[0], 1), factor @ factor.T
        values = np.tensordot(fine[0], gram) + fine[1] @ numbers
        residual = [weights[0] - 1, gram.trace() - 1, *(weights @ fine[1]), *(slack @ factor).flat, *values]
        errors = np.array([float(x) for x in residual])
        if (error := abs(errors).max()) < 2.0 ** -min(surds.BITS - 40, 2 * wanted):
            break
        near = factor.astype(float)
        moved = (squares @ near).reshape(count, -1)
        jacobian, blocks = np.zeros((len(errors), len(unknowns))), np.cumsum([2, len(numbers), near.size])
        on_factor = slice(count, count + near.size)
        jacobian[0, 0], jacobian[1, on_factor] = 1, 2 * near.ravel()
        jacobian[2 : blocks[2], :count] = np.vstack([lines.T, moved.T])
        jacobian[blocks[1] : blocks[2], on_factor] = np.kron(slack.astype(float), np.eye(rank))
        jacobian[blocks[2] :, count:] = np.hstack([2 * moved, lines])
        step = np.linalg.lstsq(jacobian, errors / error, rcond=min(1e-6, max(1e-10, 30 * error)))[0] * error
        unknowns = np.array([(x - change).mid() for x, change in zip(unknowns, step.tolist(), strict=True)])
    if not error < 2.0**-60:
        raise Unsupported("the worst case could not be refined")
    return weights.astype(float), factor.T, int(-np.log2(max(error, 2.0**-surds.BITS)) * 0.8)


def _echelon(rows: Any) -> Any:
    """Rows with the same span, in the one form that depends on the span alone."""
    rows = rows.copy()
    for k in range(len(rows)):
        pivot = abs(rows[k].astype(float)).argmax()
        rows[k] = rows[k] / rows[k, pivot]
        for other in (other for other in range(len(rows)) if other != k):
            rows[other] = rows[other] - rows[k] * rows[other, pivot]
    return rows


def _solution_near(field: Surds, rows: list[list[Surd]], guess: list[Surd], sizes: Any) -> list[Surd]:
    """Weights on which the rows vanish. The first is 1, and each row changes one that has room for it."""
    solved: list[tuple[int, list[Surd]]] = []
    for row in rows:
        for column, pivot in solved:
            row = [x - field.times(row[column], y) for x, y in zip(row, pivot, strict=True)] if row[column] else row
        room = {k: abs(float(field.ball(x))) * (abs(sizes[k]) + 1e-6) for k, x in enumerate(row) if k and x}
        if room:
            inverse = field.inverse(row[column := max(room, key=room.__getitem__)])
            solved.append((column, [field.times(x, inverse) for x in row]))
    weights = [surds.ONE, *guess[1:]]
    for column, row in reversed(solved):
        weights[column] -= _combined(field, weights, row)
    return weights
