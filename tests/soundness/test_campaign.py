"""A quick slice of the soundness campaign, which benchmarks/campaign.py runs at length."""

import random
from collections import Counter

import pytest
from random_claims import Case, Maker
from trial import WrongVerdict, trial, trials

from lemmacheck.claims.verdict import Proof
from lemmacheck.prove import Conclusion


@pytest.mark.parametrize("seed", range(4))
def test_no_verdict_on_random_claims_is_wrong(seed):
    maker, counts = Maker(random.Random(seed)), Counter()
    for _ in range(40):
        for case, _, outcome in trials(maker, maker.case(), attack_steps=30):
            assert not isinstance(outcome, WrongVerdict), (case.table, outcome)
            counts[outcome] += 1
    assert counts["proved"] >= 3 and counts["refuted (judged)"] >= 10, counts


def test_the_campaign_would_notice_a_wrong_proof(monkeypatch):
    monkeypatch.setattr("trial.prove", lambda *arguments: Conclusion("proved", Proof("wishful thinking", "")))
    monkeypatch.setattr("trial.run_search", lambda *arguments: None)
    with pytest.raises(WrongVerdict, match="oracle"):
        trial(Case("scalar", {"claim": "x^2 > 0", "assume": [], "for": {}}), random.Random(0), 0)
