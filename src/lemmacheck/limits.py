"""The stated limits on input, set above what papers contain. docs/verdicts.md lists them."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

FILE_BYTES = 4 << 20
# Distinct points are counted up to here.
MOST_COUNTED = 100_000
EXPRESSION_CHARACTERS = 100_000
NESTING = 200
EXPRESSION_DEPTH = 2_000
LITERAL_DIGITS = 4_000
SIZE = 100_000
ENTRIES = 1_000_000
AXES = 8
WRITTEN_OUT_PARTS = 20_000
RECURSION = 2_500
LOWERING_STEPS = 600_000
MACRO_TOKENS = 300_000
MACRO_TOKENS_IN_ALL = 20_000_000
MACRO_NESTING = 50
WORKER_BYTES = 3 << 30

_PYTHON_FRAMES = 40_000


@contextmanager
def deep_recursion() -> Iterator[None]:
    """Lets Python recurse as far as the limits above allow a claim to nest."""
    before = sys.getrecursionlimit()
    sys.setrecursionlimit(max(before, _PYTHON_FRAMES))
    try:
        yield
    finally:
        sys.setrecursionlimit(before)
