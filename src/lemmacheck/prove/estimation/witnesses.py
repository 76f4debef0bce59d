"""Takes a counterexample from the primal solution: the vectors are a factor of its Gram matrix."""

import contextlib
from fractions import Fraction

import numpy as np

from lemmacheck.budget import Budget
from lemmacheck.errors import ClaimError, Unsupported
from lemmacheck.lowering import NeedsValue, lower
from lemmacheck.prove.attempts import afford
from lemmacheck.prove.estimation.forms import Forms
from lemmacheck.prove.estimation.program import UNIT, Program
from lemmacheck.search.findings import Findings
from lemmacheck.search.snapping import Snapper
from lemmacheck.syntax.building import literal
from lemmacheck.syntax.printer import show
from lemmacheck.syntax.statement import Statement
from lemmacheck.syntax.types import Type

_METHOD = "performance estimation"


def look_for_worst_case(written: Statement, statement: Statement, findings: Findings, budget: Budget) -> None:
    """The user's own numbers, such as a step size, are fixed where search found the claim tightest."""
    afford(budget, 2 + 0.3 * len(statement.assumptions))
    names = [name for name, kind in written.variables.items() if kind == Type("real")]
    seen = (findings.tightest_at, findings.example.witness if findings.example else None) if names else ({},)
    for witness in (witness for witness in seen if witness is not None and not findings.refutation):
        with contextlib.suppress(Unsupported, ClaimError, NeedsValue):
            _try_at(statement, _fractions(witness, names), findings, budget)


def _fractions(witness: dict[str, str], names: list[str]) -> dict[str, Fraction]:
    try:
        return {name: Fraction(str(witness[name])) for name in names}
    except (KeyError, ValueError) as error:
        raise Unsupported("a parameter is no fraction") from error


def _try_at(statement: Statement, fixed: dict[str, Fraction], findings: Findings, budget: Budget) -> None:
    forms = Forms(statement, fixed)
    program = Program(forms)
    solution = program.solved(budget, with_room=True)
    if solution.least > -1e-9:
        return
    kept = [program.vectors[i] for i in program.kept_vectors]
    places = [i for i, name in enumerate(kept) if name != UNIT]
    scale = 1 / max(solution.gram[(kept.index(UNIT),) * 2], 1e-12) if UNIT in kept else 1 / solution.gram.max()
    spectrum, basis = np.linalg.eigh(scale * solution.gram[np.ix_(places, places)])
    factor = (basis * np.sqrt(spectrum.clip(0)))[:, ::-1]
    numbers = {
        " ".join(program.numbers[i]): scale * x for i, x in zip(program.kept_numbers, solution.numbers, strict=True)
    }
    numbers |= {name: float(value) for name, value in fixed.items()}
    # The leading directions alone may be enough.
    for size in [given] if (given := literal(forms.size)) else range(1, len(places) + 1):
        padded = np.pad(factor, [(0, 0), (0, size)])[:, :size]
        vectors = {kept[i]: row for i, row in zip(places, padded, strict=True)}
        snapper = Snapper(lower(statement, {} if given else {show(forms.size): size}))
        point = {v.name: np.zeros(v.shape) + numbers.get(v.name, 0) for v in snapper.instance.variables}
        for name in (name for name in point if name in forms.variables and forms.variables[name].kind == "vector"):
            for monomial, coefficient in forms.variables[name].terms.items():
                point[name] += float(forms.field.ball(coefficient)) * vectors.get(monomial.vectors[0], 0)
        for digits in (4, 10):
            if (trial := snapper.near(snapper.layout.joined(point), digits)) and findings.record(trial, _METHOD):
                return
        budget.spend(snapper.spent)
