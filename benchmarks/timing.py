"""Times rival implementations side by side, in turns, so that a change of load hits all of them alike."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from statistics import median
from typing import Any

# A call that is quicker than this is repeated, since one reading would be mostly noise.
SHORTEST_READING = 0.05


@dataclass(frozen=True)
class Timing:
    """Median seconds of one call, and what the call returned."""

    cpu: float
    wall: float
    result: Any


def side_by_side(rivals: Mapping[str, Callable[[], Any]], *, rounds: int = 3) -> dict[str, Timing]:
    """Run every rival once a round. With three rounds or more, the median drops the cost of a first call."""
    readings: dict[str, list[Timing]] = {name: [] for name in rivals}
    for _ in range(rounds):
        for name, call in rivals.items():
            readings[name].append(_reading(call))
    return {
        name: Timing(median(t.cpu for t in timings), median(t.wall for t in timings), timings[-1].result)
        for name, timings in readings.items()
    }


def _reading(call: Callable[[], Any]) -> Timing:
    cpu, wall, calls = time.process_time(), time.perf_counter(), 0
    while True:
        result = call()
        calls += 1
        elapsed = time.perf_counter() - wall
        if elapsed >= SHORTEST_READING:
            return Timing((time.process_time() - cpu) / calls, elapsed / calls, result)
