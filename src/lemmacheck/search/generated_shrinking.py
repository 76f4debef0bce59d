"""Shrinks a Python claim's witness: first the generator's discrete choices, then its reals."""

import contextlib
from collections.abc import Iterator

import numpy as np

from lemmacheck.budget import Budget, OutOfBudget
from lemmacheck.claims.python.choices import Discrete
from lemmacheck.claims.python.claims import PythonClaim
from lemmacheck.claims.python.runs import Untraceable
from lemmacheck.claims.python.sources import FromWitness, Near
from lemmacheck.claims.trials import Trial, approximate, try_point
from lemmacheck.search.explore import explore
from lemmacheck.search.findings import Findings
from lemmacheck.search.generated_sweeps import tracing_cost
from lemmacheck.search.shrinking import simplify_values
from lemmacheck.terms.instance import Witness

_STEPS_FOR_A_CANDIDATE, _MOST_ROWS = 8, 8


def simplify_choices(claim: PythonClaim, trial: Trial, budget: Budget) -> Trial:
    with contextlib.suppress(OutOfBudget):
        with budget.share(budget.left * 0.6) as part:
            while simpler := _simpler(claim, trial, part):
                trial = simpler
        if (instance := claim.instance_at(trial.witness)).variables:
            trial = simplify_values(instance, trial, budget)
    return trial


def _simpler(claim: PythonClaim, trial: Trial, budget: Budget) -> Trial | None:
    """The same outcome with one simpler choice: at the witness's own reals if possible, and else at others."""
    source = FromWitness(trial.witness)
    claim.trace(source, trial.witness)
    edits = [edit for choice, positions in source.discrete.values() for edit in _edits(choice, positions)]
    searchable = []
    for edit, rows in edits:
        for dropped in range(rows):
            near = Near(trial.witness | edit, dropped)
            try:
                trace = claim.trace(near, trial.witness)
            except Untraceable:
                break
            budget.spend(2 * tracing_cost(trace))
            if trace.rounding or trace.instance.is_empty:
                continue
            kept = {name: text for name, choice in near.continuous.items() if (text := near.texts(choice)) is not None}
            starts = []
            if len(kept) == len(near.continuous):
                if (found := try_point(trace.instance, kept)).outcome == trial.outcome:
                    return found
                starts = [{name: np.asarray(approximate(text)) for name, text in kept.items()}]
            if trace.instance.variables and not dropped:
                searchable.append((trace, starts))
    for trace, starts in searchable:
        findings = Findings(example=trial)
        with budget.share(_STEPS_FOR_A_CANDIDATE) as part:
            for cost in explore(trace.instance, findings, np.random.default_rng(0), starts):
                if findings.refutation:
                    break
                part.spend(cost)
        if same := findings.refutation if trial.outcome == "violated" else findings.undefined:
            return same
    return None


def _edits(choice: Discrete, positions: list[int]) -> Iterator[tuple[Witness, int]]:
    """Simpler values of one choice, each with the number of ways to drop a row if that makes something shorter."""
    for i, position in enumerate(positions):
        if not (distance := position - choice.simplest):
            continue
        step = 1 if distance > 0 else -1
        is_size = isinstance(choice.values, range)
        targets = [choice.simplest, position - int(distance / 2), position - step] if is_size else range(position)[:3]
        for target in dict.fromkeys(targets):
            if target != position:
                edit = {choice.name: choice.written([*positions[:i], target, *positions[i + 1 :]])}
                one_less = is_size and target == position - 1 and choice.values[position] > 0
                yield edit, min(choice.values[position], _MOST_ROWS) if one_less else 1
