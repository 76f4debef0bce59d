"""Effort, counted in steps so that a verdict does not depend on the machine.

A step is a nominal millisecond. Callers estimate it from counts (nodes, boxes, terms), never from a clock.
"""

import math
import time
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any, TypeVar

_T = TypeVar("_T")


def seconds_until(deadline: float, *, timed: bool, pid: int | str = "self") -> float:
    """Unless the user asked for a time, a worker is not charged for waiting for a core, where Linux tells how long."""
    left = deadline - time.monotonic()
    if timed or left == math.inf:
        return left
    try:
        return left + int(Path(f"/proc/{pid}/schedstat").read_text().split()[1]) / 1e9
    except (OSError, ValueError, IndexError):
        return left


class OutOfBudget(Exception):
    """The steps or the time of `budget` are used up."""

    def __init__(self, budget: "Budget") -> None:
        self.budget = budget


class Budget:
    def __init__(
        self, steps: float = math.inf, deadline: float = math.inf, parent: "Budget | None" = None, timed: bool = False
    ) -> None:
        self.steps, self.deadline, self.parent = steps, deadline, parent
        self.spent = 0.0
        # Set when something gave up for want of effort, so that a larger budget could still succeed.
        self.cut_short = False
        self.notes: list[str] = parent.notes if parent else []
        # Crashes that cost part of the effort. They fail the gate, unless the claim is settled all the same.
        self.mishaps: list[str] = parent.mishaps if parent else []
        # Whether the user asked for a time rather than a count, so that nothing needs to repeat exactly.
        self.timed: bool = parent.timed if parent else timed
        # What the provers have found out, so that a later round goes on from there. It lasts as long as the claim's
        # outermost budget, and so no verdict depends on the claims that were checked before.
        self.progress: dict[Hashable, Any] = parent.progress if parent else {}

    @property
    def left(self) -> float:
        return max(0.0, min(self.steps - self.spent, self.parent.left if self.parent else math.inf))

    @property
    def seconds_left(self) -> float:
        return seconds_until(self.deadline, timed=self.timed)

    def spend(self, steps: float) -> None:
        """Counts work done, and raises OutOfBudget for the outermost budget that it exhausts."""
        self.spent += steps
        if self.parent:
            self.parent.spend(steps)
        if self.spent > self.steps or (time.monotonic() > self.deadline and self.seconds_left < 0):
            self.give_up()
            raise OutOfBudget(self)

    def give_up(self) -> None:
        self.cut_short = True
        if self.parent:
            self.parent.give_up()

    def share(self, steps: float) -> "Budget":
        """A part of this budget. `with budget.share(n) as part:` ends quietly when only that part runs out."""
        return Budget(steps, self.deadline, self)

    def apart(self, steps: float) -> "Budget":
        """An allowance that is the same however much is left here. The caller charges what it has spent."""
        allowance = Budget(steps, self.deadline)
        allowance.notes, allowance.timed, allowance.progress = self.notes, self.timed, self.progress
        allowance.mishaps = self.mishaps
        return allowance

    def kept(self, make: Callable[..., _T], *args: Hashable) -> _T:
        """`make(*args)`, made once for this claim."""
        if (key := (make, *args)) not in self.progress:
            self.progress[key] = make(*args)
        return self.progress[key]

    def table(self, *name: Hashable) -> dict[Any, Any]:
        """A dictionary that lasts as long as the work on this claim."""
        return self.progress.setdefault(name, {})

    def __enter__(self) -> "Budget":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        return isinstance(error, OutOfBudget) and error.budget is self
