"""Proves inequalities between elementary functions of real variables. docs/proofs-analytic.md has the methods."""

import functools
from typing import TYPE_CHECKING

from lemmacheck.budget import Budget
from lemmacheck.claims.verdict import Proof
from lemmacheck.terms.sequent import Sequent

if TYPE_CHECKING:
    from lemmacheck.prove.analytic.regions import Atlas
    from lemmacheck.prove.analytic.search import Search


def prove_analytically(sequent: Sequent, budget: Budget) -> Proof | None:
    """The goal is one comparison, which the caller has shown to be defined wherever the facts hold.

    Asked the same again, it goes on from where its last budget ran out.
    """
    from lemmacheck.prove.analytic.wording import proof_of

    attempt = _search(sequent).run(budget)
    return proof_of(attempt) if attempt else None


@functools.lru_cache(maxsize=64)
def _search(sequent: Sequent) -> "Search":
    from lemmacheck.prove.analytic.search import Search
    from lemmacheck.prove.analytic.sequents import openings, region_of

    atlas = _atlas(sequent.facts)
    return Search(atlas, list(openings(sequent, region_of(sequent, atlas))))


@functools.lru_cache(maxsize=16)
def _atlas(facts: object) -> "Atlas":
    """Sequents with the same facts, such as a goal and its definedness conditions, share their regions."""
    from lemmacheck.prove.analytic.regions import Atlas

    return Atlas()
