"""Proves inequalities between elementary functions of real variables. docs/proofs-analytic.md has the methods."""

from lemmacheck.budget import Budget
from lemmacheck.claims.verdict import Proof
from lemmacheck.terms.sequent import Sequent


def prove_analytically(sequent: Sequent, budget: Budget) -> Proof | None:
    """The goal is one comparison, which the caller has shown to be defined wherever the facts hold.

    Asked the same again for the same claim, it goes on from where its last budget ran out.
    """
    from lemmacheck.prove.analytic.regions import Regions
    from lemmacheck.prove.analytic.search import Search
    from lemmacheck.prove.analytic.sequents import openings, region_of
    from lemmacheck.prove.analytic.wording import proof_of

    searches, shared = budget.table("analytic searches"), budget.table("regions")
    if sequent not in searches:
        # Sequents with the same facts, such as a goal and its definedness conditions, share their regions.
        regions = shared.setdefault(sequent.facts, Regions())
        searches[sequent] = Search(regions, list(openings(sequent, region_of(sequent, regions))))
    attempt = searches[sequent].run(budget)
    return proof_of(attempt) if attempt else None
