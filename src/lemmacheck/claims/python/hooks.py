"""What a rewritten function calls in place of its operators, and around its statements."""

import contextlib
import sys
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np

from lemmacheck.claims.python.arithmetic import binary, decimal, lifted
from lemmacheck.claims.python.calls import callee
from lemmacheck.claims.python.operands import node_of
from lemmacheck.claims.python.runs import Untraceable, current, note_rounding
from lemmacheck.claims.python.traced import Traced

__all__ = ["binary", "callee", "caught", "computed", "decimal", "side", "trying", "updated"]


def side(value: Any) -> Any:
    return Traced(node_of(value)) if isinstance(value, Fraction) else lifted(value)


def is_data(value: Any) -> bool:
    """Code is judged as it runs, and text and exact constants hold no rounding."""
    return not (callable(value) or isinstance(value, (str, Traced, type(np), type(None))))


def computed(name: str, value: Any) -> Any:
    """A value that was computed before the run, by more than whole-number arithmetic."""
    if is_data(value):
        note_rounding(f"`{name}`" + (f" = {float(value)!r}" if isinstance(value, float) else ""))
    return value


def updated() -> None:
    """A plain array cannot take traced values in place, so its name got a new one. Nothing else may hold the old."""
    if (run := current()) and run.replaced and run.replaced.pop()() is not None:
        raise Untraceable("it adds traced values in place to an array that has other names; make it with dtype=float")


@contextlib.contextmanager
def trying() -> Iterator[None]:
    run = current()
    assert run
    run.open_tries += 1
    try:
        yield
    finally:
        run.open_tries -= 1


def caught() -> None:
    """These errors may only be due to a stand-in, so their handler may be one that numbers never reach."""
    if isinstance(error := sys.exception(), (TypeError, AttributeError)):
        raise Untraceable(f"it catches {type(error).__name__}: {error}")
