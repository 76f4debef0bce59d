"""Tries methods in turn within one budget, and remembers how they fared, since provers are restarted every round."""

import math
import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple

from lemmacheck.budget import Budget, OutOfBudget
from lemmacheck.claims.verdict import Proof
from lemmacheck.errors import Unsupported
from lemmacheck.prove.smt.proofs import Satisfiable

EVERYWHERE = "Every point that meets the assumptions."
_WORTH_REPEATING = 1.5


class Attempt(NamedTuple):
    """A method with its name, the part of the remaining budget that it may use, and a cap on that.

    A method may come more than once under one name, with a larger cap each time.
    """

    name: str
    run: Callable[[Budget], Proof | None]
    part: float = 1
    most: float = math.inf


def first_proof(question: Hashable, attempts: Iterable[Attempt], budget: Budget) -> Proof | None:
    """An attempt that raises Satisfiable ends the matter."""
    # An outcome is the steps with which an attempt ran out: infinite if no more would help.
    answers, outcomes = budget.table("answers"), budget.table("outcomes")
    if question in answers:
        return answers[question]
    for attempt in attempts:
        steps, before = min(budget.left * attempt.part, attempt.most), outcomes.get((question, attempt.name), 0.0)
        if before * _WORTH_REPEATING >= attempt.most:
            continue
        if steps <= before * _WORTH_REPEATING:
            budget.give_up()
            continue
        with budget.share(steps) as part:
            try:
                if proof := attempt.run(part):
                    answers[question] = proof
                    return proof
            except Unsupported:
                pass
            except Satisfiable:
                answers[question] = None
                return None
        outcomes[question, attempt.name] = steps if part.cut_short else math.inf
    return None


def headway(budget: Budget) -> float:
    """It grows by 1 with each subgoal that is proved, and by its share of a region with each box that is."""
    return sum(map(bool, budget.table("answers").values())) + sum(budget.table("settled shares").values())


def afford(budget: Budget, steps: float) -> None:
    """Pays for work in advance. Work that costs more than is left ends the budget, and is not charged."""
    if steps > budget.left:
        budget.give_up()
        raise OutOfBudget(budget)
    budget.spend(steps)


def joined(proofs: Sequence[Proof], argument: str) -> Proof:
    """One proof that rests on several."""
    methods = dict.fromkeys(method for proof in proofs for method in proof.method.split(" + "))
    return Proof(
        " + ".join(methods),
        argument,
        queries=tuple(dict.fromkeys(query for proof in proofs for query in proof.queries)),
        rests_on=tuple(dict.fromkeys(name for proof in proofs for name in proof.rests_on)),
        unproved=tuple(dict.fromkeys(name for proof in proofs for name in proof.unproved)),
    )


def by_cases(proofs: Sequence[Proof], opening: str) -> Proof:
    """The opening sentence, and then each different sentence of the proofs once."""
    sentences = [sentence for proof in proofs for sentence in re.split(r"(?<=\.) (?=[A-Z])", proof.argument)]
    return joined(proofs, " ".join(dict.fromkeys([opening, *sentences])))
