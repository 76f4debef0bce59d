"""Fair shares of effort among tasks that work in turns."""

import heapq
import itertools
from collections.abc import Callable, Iterator
from typing import TypeAlias

Weight: TypeAlias = float | Callable[[], float]


class Rota:
    """Runs the task that has had the least for its weight. A task yields the cost of each turn, and may end."""

    def __init__(self) -> None:
        self.queue: list[tuple[float, int, Iterator[float], Weight]] = []
        self.tickets = itertools.count()
        self.now = 0.0

    def add(self, task: Iterator[float], weight: Weight, delay: float = 0) -> None:
        heapq.heappush(self.queue, (self.now + delay, next(self.tickets), task, weight))

    def turns(self) -> Iterator[float]:
        while self.queue:
            self.now, _, task, weight = heapq.heappop(self.queue)
            if (cost := next(task, None)) is not None:
                self.add(task, weight, cost / (weight() if callable(weight) else weight))
                yield cost
