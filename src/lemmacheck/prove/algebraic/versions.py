"""The forms in which one inequality is put to the methods: as it stands, and after changes of variables."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

from lemmacheck.budget import Budget
from lemmacheck.errors import Unsupported
from lemmacheck.prove.algebraic.substitutions import (
    Change,
    homogenise,
    homogenise_bound,
    name_radicand,
    name_ratios,
    name_slack,
    solve_equation,
)
from lemmacheck.prove.algebraic.symmetry import in_natural_units
from lemmacheck.prove.algebraic.systems import System
from lemmacheck.prove.algebraic.translation import Translation
from lemmacheck.terms.sequent import Sequent

Route: TypeAlias = tuple[Callable[[Sequent, Translation, Budget], Change | None], ...]
_ROUTES: tuple[Route, ...] = (
    (homogenise,),
    (),
    (solve_equation,),
    (name_ratios,),
    (name_radicand,),
    (homogenise, name_radicand),
    (name_slack,),
    (homogenise_bound,),
    (name_radicand, name_slack),
)
_MOST_CHANGES = 8


class Version(NamedTuple):
    """A system that any counterexample solves, with the sentences that lead to it."""

    label: str
    system: System
    sentences: tuple[str, ...]


@dataclass(frozen=True)
class _Stage:
    sequent: Sequent
    translation: Translation
    sentences: tuple[str, ...] = ()

    @cached_property
    def version(self) -> tuple[System, tuple[str, ...]]:
        system = in_natural_units(whole := self.translation.system)
        scaling = ("By scaling, some variables may be taken to be 1.",) * (system is not whole)
        return system, (*dict.fromkeys(self.sentences), *scaling)


def versions_of(sequent: Sequent, budget: Budget) -> Iterator[Version]:
    stages = budget.table("stages", sequent)
    for number, route in enumerate(_ROUTES):
        stage = None
        with budget.share(budget.left / 2) as part:
            try:
                stage = _stage(sequent, route, part)
            except Unsupported:
                stages[route] = None
        if stage:
            yield Version(str(number), *stage.version)
        elif not stages.get(()):
            return


def _stage(sequent: Sequent, route: Route, budget: Budget) -> _Stage | None:
    """After each substitution of the route has been made as often as it applies. None if one never does."""
    if route in (stages := budget.table("stages", sequent)):
        return stages[route]
    if not route:
        return stages.setdefault(route, _Stage(sequent, Translation(sequent, budget)))
    start = stage = _stage(sequent, route[:-1], budget)
    for _ in range(_MOST_CHANGES):
        if not stage or not (change := route[-1](stage.sequent, stage.translation, budget)):
            break
        stage = _Stage(change.sequent, Translation(change.sequent, budget), (*stage.sentences, change.sentence))
    return stages.setdefault(route, None if stage is start else stage)
