"""Plain reals, integers and arrays. Unlike Hypothesis's own, these are searched in batches."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from lemmacheck.claims.python.choices import Choose, generator

# A fixed size, or the least and the most.
Size: TypeAlias = int | tuple[int, int]


def size(choose: Choose, name: str, given: Size, least: int = 1) -> int:
    low, high = (given, given) if isinstance(given, int) else given
    if low < least:
        raise ValueError(f"`{name}` must be at least {least}, not {low}")
    return choose.integer(name, low, high)


@generator
def reals(choose: Choose, low: Any = None, high: Any = None) -> Any:
    """A real number, between bounds that are included."""
    return choose.reals("", (), low, high)


@generator
def integers(choose: Choose, low: int, high: int) -> int:
    """A concrete integer, which can serve as a size. Both bounds are included."""
    return choose.integer("", low, high)


@generator
def options(choose: Choose, *values: Any) -> Any:
    """One of some strings or numbers, simplest first."""
    return choose.option("", values)


@generator
def arrays(choose: Choose, *shape: Size, low: Any = None, high: Any = None) -> Any:
    """A real array: arrays(3) is a vector, and arrays((1, 8), 2) has from 1 to 8 rows of 2."""
    names: Sequence[str] = {1: ["n"], 2: ["rows", "columns"]}.get(len(shape)) or [f"n{i}" for i in range(len(shape))]
    sizes = [
        given if isinstance(given, int) else size(choose, name, given) for name, given in zip(names, shape, strict=True)
    ]
    return choose.reals("", tuple(sizes), low, high)


@generator
def random_sources(choose: Choose) -> np.random.Generator:
    """NumPy's random generator, freshly seeded for each run of a statistical claim."""
    return choose.random("")
