"""Effort, counted in steps so that a verdict does not depend on the machine.

A step is a nominal millisecond. Callers estimate it from counts (nodes, boxes, terms), never from a clock.
"""

import math
import time


class OutOfBudget(Exception):
    """The steps or the time of `budget` are used up."""

    def __init__(self, budget: "Budget") -> None:
        self.budget = budget


class Budget:
    def __init__(self, steps: float = math.inf, deadline: float = math.inf, parent: "Budget | None" = None) -> None:
        self.steps, self.deadline, self.parent = steps, deadline, parent
        self.spent = 0.0
        # Set when something gave up for want of effort, so that a larger budget could still succeed.
        self.cut_short = False
        self.notes: list[str] = parent.notes if parent else []
        # Whether the user asked for a time rather than a count, so that nothing needs to repeat exactly.
        self.timed: bool = parent.timed if parent else False

    @property
    def left(self) -> float:
        return max(0.0, min(self.steps - self.spent, self.parent.left if self.parent else math.inf))

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    def spend(self, steps: float) -> None:
        """Counts work done, and raises OutOfBudget for the outermost budget that it exhausts."""
        self.spent += steps
        if self.parent:
            self.parent.spend(steps)
        if self.spent > self.steps or time.monotonic() > self.deadline:
            self.give_up()
            raise OutOfBudget(self)

    def give_up(self) -> None:
        self.cut_short = True
        if self.parent:
            self.parent.give_up()

    def share(self, steps: float) -> "Budget":
        """A part of this budget. `with budget.share(n) as part:` ends quietly when only that part runs out."""
        return Budget(steps, self.deadline, self)

    def __enter__(self) -> "Budget":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        return isinstance(error, OutOfBudget) and error.budget is self
