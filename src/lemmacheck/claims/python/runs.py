"""One run of a claim's function, and what the function can tell it: assumptions and measured figures."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lemmacheck.terms.graph import Node


class Untraceable(TypeError):
    """The code needs something that a traced value cannot give. The message says what, and the remedy."""

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        if run := current():
            run.failure = run.failure or self


class Rejected(Exception):
    """The inputs break an assumption."""


@dataclass
class Run:
    traced: bool
    # The class that puts hooks into the user's functions, what has them by now, and what takes them out again.
    rewriter: Any = None
    adopted: set[int] = field(default_factory=set)
    cleanup: ExitStack = field(default_factory=ExitStack)
    # What stands in for the caches of the user's functions.
    caches: dict[Any, Any] = field(default_factory=dict)
    assumptions: list[Node] = field(default_factory=list)
    figures: list[tuple[str, Any]] = field(default_factory=list)
    # The first value that was rounded before it reached the graph. Nothing computed from it is certain.
    rounding: str = ""
    # The first thing that could not be traced. Code that catches it goes on as it never would on numbers.
    failure: Untraceable | None = None
    has_infinity: bool = False
    has_overflow: bool = False
    open_tries: int = 0
    # Weak references to plain arrays that an operator such as += could not change in place.
    replaced: list[Callable[[], Any]] = field(default_factory=list)
    # In a plain run: how to read close floats, and whether floats met 1/0, log(-1) or the like.
    leaning: int = 0
    heeds_assumptions: bool = True
    has_no_value: bool = False
    # Counts the confidence intervals of all the claim's runs, which share one false-alarm rate.
    intervals: int = 0
    last_interval: str = ""


_CURRENT: ContextVar[Run | None] = ContextVar("run", default=None)


def current() -> Run | None:
    return _CURRENT.get()


@contextmanager
def running(run: Run) -> Iterator[Run]:
    def note_no_value(*_: Any) -> None:
        run.has_no_value = True

    token = _CURRENT.set(run)
    try:
        with np.errstate(all="ignore", divide="call", invalid="call", call=note_no_value), run.cleanup:
            yield run
    finally:
        _CURRENT.reset(token)


def note_rounding(what: str) -> None:
    if run := current():
        run.rounding = run.rounding or what


def assume(condition: Any) -> None:
    """Restricts the claim, or a generator, to inputs at which every entry of the condition holds."""
    run, node = current(), getattr(condition, "node", None)
    if not (node.condition if node else np.asarray(condition).dtype == bool):
        raise TypeError("assume takes one comparison, such as assume(x > 0); join several with &")
    if run is None:
        import hypothesis

        hypothesis.assume(bool(np.all(condition)))
    elif node and run.traced:
        run.assumptions.append(node)
    elif run.heeds_assumptions and not np.all(condition):
        raise Rejected


def largest(name: str, value: Any) -> Any:
    """Returns `value`. The verdict reports the largest that it was at any sampled input, under this name."""
    if run := current():
        run.figures.append((name, value))
    return value
