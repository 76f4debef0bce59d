"""Looks for one small edit that makes a failing step an identity, or an exact consequence of its premises.

An inequality can always be weakened until it holds, so holding is no evidence. That it becomes tight is.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from lemmacheck.scan.notation.forms import heading, key
from lemmacheck.scan.notation.symbols import is_bound, is_symbol, rank_of, symbols_in
from lemmacheck.scan.screen.model import SLACK
from lemmacheck.scan.screen.trials import Screen, Trial
from lemmacheck.syntax.building import ZERO
from lemmacheck.syntax.edits import Edit, edits
from lemmacheck.syntax.tree import Compare, Expr

_MOST_TRIALS, _MOST_SYMBOLS, _MOST_EDITS = 5, 8, 400


@dataclass(frozen=True)
class Repair:
    edit: Edit
    trial: Trial
    # Why it is only a reason for doubt.
    weakness: str
    needs_proof: bool = False

    @property
    def statement(self) -> Compare:
        assert isinstance(self.edit.tree, Compare)
        return self.edit.tree


def imbalance(trial: Trial) -> int:
    """How many symbols only one side depends on."""

    def symbols(side: Expr) -> set[str]:
        reached = trial.reached(side)
        return {
            heading(atom)
            for name, atom in reached.items()
            if is_symbol(atom)
            and name not in trial.rules
            and not is_bound(heading(atom))
            and not heading(atom).startswith(SLACK)
        }

    left, right = map(symbols, trial.screen.goal.terms)
    return len(left ^ right)


def best_repair(screen: Screen) -> Repair | None:
    if screen.trial(screen.everything).outcome.holds_if_positive:
        return None
    found = []
    for repair in _repairs(screen):
        if not repair.weakness:
            return repair
        found.append(repair)
    return found[0] if found else None


def _repairs(screen: Screen) -> Iterator[Repair]:
    goal = screen.goal
    failing = [trial for trial in screen.trials.values() if trial.outcome.failing_share > 0 and not trial.sifting]
    failing.sort(key=lambda trial: (imbalance(trial), len(trial.premises)))
    chosen = [trial for trial in failing if imbalance(trial) <= 1][:_MOST_TRIALS]
    chosen.sort(key=lambda trial: len(trial.premises))
    symbols = list({key(s): s for s in symbols_in(goal) if not is_bound(heading(s))}.values())
    found = edits(goal, symbols if len(symbols) <= _MOST_SYMBOLS else ()) if chosen else []
    for edit in [edit for edit in found if edit.old is not goal and _keeps_ranks(edit)][:_MOST_EDITS]:
        assert isinstance(edit.tree, Compare)
        for trial in chosen if edit.tree.terms[0] != edit.tree.terms[1] else ():
            if trial.may_be_tight(edit.tree) and (after := trial.of(edit.tree)).is_tight and after.holds_if_positive:
                yield from _judged(edit, trial)
                break
    for edit in edits_of_relation(goal):
        assert isinstance(edit.tree, Compare)
        for trial in sorted(failing, key=lambda trial: len(trial.premises)):
            if (after := trial.of(edit.tree)).holds and (after.is_tight or not trial.premises):
                yield from _judged(edit, trial)
                break


def edits_of_relation(goal: Compare) -> list[Edit]:
    bare = edits(Compare((ZERO, ZERO), goal.relations))
    trees = [Compare(goal.terms, edit.tree.relations) for edit in bare if edit.kind == "relation"]  # type: ignore[attr-defined]
    return [Edit("relation", goal, tree, tree) for tree in trees]


def _judged(edit: Edit, trial: Trial) -> Iterator[Repair]:
    goal, tree = trial.screen.goal, edit.tree
    assert isinstance(tree, Compare)
    is_equation = goal.relations == ("==",)
    trial = trial.screen.trimmed(trial, tree)
    is_rewording = key(tree.terms[0]) == key(tree.terms[1])
    if edit.old is goal:
        if not is_equation and trial.outcome.failing_share > 0.9:
            yield Repair(edit, trial, "", needs_proof=True)
        elif is_equation and not imbalance(trial) and not trial.premises:
            yield Repair(edit, trial, "the sides are in order, and were not found to be equal", needs_proof=True)
    elif (edit.kind in ("symbol", "factor") and (is_rewording or not is_equation)) or (
        is_rewording and not is_equation
    ):
        return
    elif edit.kind == "symbol":
        yield Repair(edit, trial, "it also holds if the two symbols are equal")
    else:
        yield Repair(edit, trial, "")


def _keeps_ranks(edit: Edit) -> bool:
    if edit.kind == "exponent" and any(rank_of(part) for part in (edit.old, edit.new)):
        return False
    if edit.kind in ("symbol", "factor", "exponent"):
        arrays = [
            sorted(rank_of(symbol) for symbol in symbols_in(part) if rank_of(symbol)) for part in (edit.old, edit.new)
        ]
        return arrays[0] == arrays[1]
    return True
