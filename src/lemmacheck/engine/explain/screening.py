"""Ranks the small edits of a false claim in floats. It only nominates: each repair is then checked as a claim.

Any inequality can be weakened until it holds. What an author meant is usually tight, so the tightest edit leads.
"""

import contextlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from lemmacheck.claims.claim import TextClaim
from lemmacheck.claims.trials import Trial, approximate
from lemmacheck.engine.mutations import Slip
from lemmacheck.errors import ClaimError
from lemmacheck.lowering import NeedsValue, lower
from lemmacheck.search.explorer import Explorer, Style
from lemmacheck.search.findings import Findings
from lemmacheck.search.landscape import NO_VALUE, OUTSIDE, TIE, Gauge, Log
from lemmacheck.search.sampling import Sampler
from lemmacheck.search.sizes import structural_integers
from lemmacheck.syntax.tree import Compare, conjuncts, walk
from lemmacheck.terms.instance import Instance

_STYLES: tuple[Style, ...] = ("moderate", "special", "wide", "patterned")
_SIGNATURE_POINTS = 24
_LOWERING_STEPS, _MOST_KEPT, _ROOMY = 20_000, 60, 3
# Reading and lowering a statement, in steps for each part of its tree.
_READING = 0.06
# Added to the mean margin, which is at most 1.
_HANDICAPS = {"relation": -0.15, "factor": 0.15, "assumption": 0.1, "identity": 0.9, "typo": -0.3, "doubtful": 0.15}
_HANDICAPS["trivial"] = 0.4
_CLEAR, _PER_PART, _PLAUSIBLE = 1e-6, 0.02, 0.6
# What a claim loses for each of these margins that it stays above.
_MARGINS, _LOOSENESS = (1e-4, 0.02), 0.15


class Nominee(NamedTuple):
    handicap: float
    least_margin: float
    slip: Slip
    signature: str

    @property
    def rank(self) -> float:
        return self.handicap + _LOOSENESS * sum(self.least_margin > margin for margin in _MARGINS)

    @property
    def is_tight(self) -> bool:
        return self.least_margin <= _MARGINS[-1] and self.handicap < _PLAUSIBLE


class Screen:
    def __init__(self, claim: TextClaim, counterexample: Trial, seed: int) -> None:
        self.claim, self.seed, self.log = claim, seed, Log()
        self.typos = set(claim.written.likely_typos())
        self.small = structural_integers(claim, counterexample)
        # At the least sizes that fail, many different formulas coincide.
        self.roomy = {name: max(size, _ROOMY) if size > 0 else size for name, size in self.small.items()}
        self.instance = instance = lower(claim.statement, self.small)
        explorer = Explorer(instance, Findings(), np.random.default_rng(seed))
        known = explorer.layout.joined(
            {v.name: approximate(counterexample.witness[v.name]) for v in instance.variables}
        )
        batches = [explorer.sampled(explorer.home, "moderate", 2)] if explorer.layout.size else []
        failing = [batch.points[:, batch.scores < -_CLEAR][:, :_MOST_KEPT] for batch in batches]
        points = np.column_stack([known, *failing])
        self.failing, self.count = explorer.layout.split(points), points.shape[1]

    def nominees(self, slips: Sequence[Slip], steps: float) -> list[Nominee]:
        found: list[Nominee] = []
        for slip in sorted(slips, key=self.removes_a_typo, reverse=True):
            if self.log.spent > steps:
                break
            with contextlib.suppress(ClaimError, NeedsValue, RecursionError), np.errstate(all="ignore"):
                found += self.rated(slip)
        # Edits with the same values everywhere are one repair, of which the shortest spelling is kept.
        distinct: dict[str, Nominee] = {}
        for nominee in sorted(found, key=lambda nominee: nominee.rank):
            distinct.setdefault(nominee.signature, nominee)
        return list(distinct.values())

    def removes_a_typo(self, slip: Slip) -> bool:
        """Whether it swaps a name that is used once, and declared nowhere, for another."""
        return slip.edit.kind == "symbol" and bool(self.typos - {name.name for name in slip.statement.mentions()})

    def rated(self, slip: Slip) -> Iterator[Nominee]:
        self.log.spent += _READING * sum(1 for expr in slip.statement.expressions for _ in walk(expr))
        statement = self.claim.restated(slip.statement).statement
        instance = self.lowered(lower(statement, self.small, most_steps=_LOWERING_STEPS))
        if instance.variables == self.instance.variables and not instance.is_empty:
            scores = Gauge(instance, instance.goal).scores(self.failing, self.count, "sides", self.log, careful=True)
            if scores[0] < 0 or scores[0] == NO_VALUE or (scores < -_CLEAR).any():
                return
        instances = [instance]
        if self.roomy != self.small:
            instances.append(self.lowered(lower(statement, self.roomy, most_steps=_LOWERING_STEPS)))
        margins, is_doubtful = [], False
        for style, scores in (found for each in instances[::-1] if not each.is_empty for found in self.sampled(each)):
            # At extreme points a violation may be rounding, as in a determinant.
            if style == "moderate" and (scores < -_CLEAR).any():
                return
            is_doubtful |= bool((scores < 0).any())
            margins.append(np.where(scores == TIE, 0, scores)[(scores >= 0) & (scores <= TIE)])
        if not (seen := np.concatenate([[], *margins])).size:
            return
        ordinary = next(each for each in margins if each.size)
        is_equation = all(isinstance(p, Compare) and p.relations == ("==",) for p in conjuncts(slip.statement.goal))
        traits = [slip.edit.kind, slip.place, "typo" * self.removes_a_typo(slip), "doubtful" * is_doubtful]
        traits += ["identity"] if seen.max() < 1e-9 and not is_equation else []
        # Sides of opposite signs make a claim that nobody would state.
        traits += ["trivial"] if seen.min() > 1 - _CLEAR and not is_equation else []
        rank = ordinary.mean() + sum(_HANDICAPS.get(trait, 0) for trait in traits)
        rank += _PER_PART * max(0, len([*walk(slip.edit.new)]) - len([*walk(slip.edit.old)]))
        yield Nominee(float(rank), float(seen.min()), slip, self.signature(instances[-1]) or str(slip.statement))

    def signature(self, instance: Instance) -> str:
        """The margins at a few fixed points. Empty if they tell nothing, as all identities have the same."""
        if instance.is_empty or not instance.variables:
            return ""
        explorer = Explorer(instance, Findings(), rng := np.random.default_rng(self.seed))
        scores = explorer.home(Sampler(explorer.home.placer, rng).moderate(_SIGNATURE_POINTS))
        self.log.spent += explorer.log.spent
        return str(scores.round(6).tolist()) if ((scores > _CLEAR) & (scores < 1 - _CLEAR)).any() else ""

    def lowered(self, instance: Instance) -> Instance:
        self.log.spent += instance.effort
        return instance

    def sampled(self, instance: Instance) -> Iterator[tuple[Style, np.ndarray]]:
        explorer = Explorer(instance, Findings(), np.random.default_rng(self.seed))
        for style in _STYLES:
            before = explorer.log.spent
            batch = explorer.sampled(explorer.home, style, 0.3) if explorer.layout.size else None
            scores = batch.scores if batch else explorer.home(np.zeros((0, 1)))
            self.log.spent += 0.5 + explorer.log.spent - before
            yield style, scores[scores < OUTSIDE]
