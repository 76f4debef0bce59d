"""Shares the search between the sizes of a claim."""

import itertools

from lemmacheck.errors import TooLarge
from lemmacheck.lowering import NeedsValue, lower
from lemmacheck.search.explore import explore


def search_all_sizes(claim, findings, rng):
    for size in itertools.cycle([1, 2, 3, 4, 6, 10]):
        try:
            instance = lower(claim.statement, dict.fromkeys(claim.structure, size))
        except (TooLarge, NeedsValue):
            instance = None
        yield 1
        if instance and not instance.is_empty:
            yield from itertools.islice(explore(claim, instance, findings, rng), 3)
