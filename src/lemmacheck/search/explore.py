"""Searches one instance: sampling, three local searches, ball arithmetic and the edges of domains take turns."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from lemmacheck.backends.exact import PRECISIONS
from lemmacheck.certify import Certificate
from lemmacheck.claims import Claim
from lemmacheck.findings import Findings
from lemmacheck.language import graph
from lemmacheck.language.graph import Node
from lemmacheck.language.instance import Instance
from lemmacheck.language.scalars import domain
from lemmacheck.search import optimisers
from lemmacheck.search.atoms import at
from lemmacheck.search.charts import plan
from lemmacheck.search.deflation import deflated, guess_distance
from lemmacheck.search.landscape import NO_VALUE, OUTSIDE, TIE, Batch, Gauge, Landscape, Lead, Log, plainest
from lemmacheck.search.margins import View
from lemmacheck.search.optimisers import Objective
from lemmacheck.search.placing import Placer, Points
from lemmacheck.search.precise import PreciseSearch
from lemmacheck.search.rota import Rota
from lemmacheck.search.sampling import Sampler, constants_of
from lemmacheck.search.snapping import FULL, Judge, rounded_point

_VIEWS: tuple[View, ...] = ("sides", "absolute", "sides", "terms", "sides")
_MOST_CHARTS, _MOST_FOR_MATRICES, _MOST_FOR_BALLS = 6, 160, 40


def explore(
    claim: Claim, instance: Instance, findings: Findings, rng: np.random.Generator, starts: Sequence[Points] = ()
) -> Iterator[float]:
    """Endless turns on one instance, each yielding its cost in steps. `starts` are points of floats to try first."""
    yield from Explorer(claim, instance, findings, rng).turns(starts)
    yield from itertools.repeat(1.0)


class Explorer:
    def __init__(self, claim: Claim, instance: Instance, findings: Findings, rng: np.random.Generator) -> None:
        self.instance, self.findings, self.rng = instance, findings, rng
        self.judge, self.log = Judge(claim, instance), Log()
        self.gauge = Gauge(instance, instance.goal)
        self.home = Landscape(self.gauge, Placer(self.judge.chart), self.log)
        self.layout, self.constants = self.home.placer.layout, constants_of(self.gauge.program)
        self.log.spent = 0.2 + 0.02 * len(self.gauge.program.nodes)
        # Charts, each with the share of its samples that were admissible.
        self.placers = {self.home.placer: 1.0}
        # The best latents seen in the home chart, with their score; and latents carried over from other sizes.
        self.best: tuple[float, np.ndarray] | None = None
        self.inherited: list[np.ndarray] = []
        self.ends_of_descents: list[np.ndarray] = []
        self.reported = 0.0

    def turns(self, starts: Sequence[Points] = ()) -> Iterator[float]:
        """Ends only if there is a single point to look at."""
        if not self.layout.size:
            self.record(self.judge.exactly(np.zeros(0, object), most_bits=PRECISIONS[-1]), "evaluation")
            yield self.judge.spent + self.log.spent
            return
        if starts:
            wishes = np.stack([self.layout.joined(start) for start in starts], 1).astype(float)
            yield from self.costed(self.beginning(wishes), "sampling")
        rota, size = Rota(), self.layout.size
        lanes = [
            (self.sampling(), "sampling", 0.2, 0),
            (self.descending(), "descent", 0.35 if size <= _MOST_FOR_MATRICES else 0, 12),
            (self.constructing(), "construction", 0.05, 14),
            (self.in_balls(), "ball search", 0.14 if size <= 8 else 0.04 if size <= _MOST_FOR_BALLS else 0, 20),
            (self.evolving(), "evolution", 0.15, 25),
            (self.adapting(), "evolution", 0.16 if size <= _MOST_FOR_MATRICES else 0, 30),
        ]
        for lane, method, weight, delay in lanes:
            if weight:
                rota.add(self.costed(lane, method), lambda weight=weight: weight, delay)  # type: ignore[misc]
        yield from rota.turns()

    def costed(self, lane: Iterator[None], method: str) -> Iterator[float]:
        """Follows up what each turn of the lane has seen, and yields the cost of both."""
        log, findings = self.log, self.findings
        for _ in lane:
            while log.alarms and not findings.refutation and self.can_certify(0.3):
                self.nominate(log.alarms.pop(), method)
            findings.admissible, log.admissible = findings.admissible + log.admissible, 0
            if log.tightest and (findings.tightest is None or log.tightest.score < findings.tightest):
                findings.tightest, findings.tightest_at = log.tightest.score, self.shown(log.tightest.point)
            before, self.reported = self.reported, log.spent + self.judge.spent
            yield max(self.reported - before, 0.01)

    def shown(self, point: np.ndarray) -> dict[str, object]:
        texts = self.layout.split(np.array([f"{x:.6g}" for x in point.tolist()]))
        sizes = {name: str(value) for name, value in self.instance.fixed.items() if isinstance(value, int)}
        return {**sizes, **{name: text.tolist() for name, text in texts.items()}}

    def can_certify(self, share: float) -> bool:
        """Exact looks get a share of the effort, so that a tight claim's false alarms cannot take it all."""
        return self.judge.spent <= self.judge.chart.effort + share * (self.log.spent + 20 * self.judge.cost)

    def record(self, certificate: Certificate | None, method: str) -> bool:
        return certificate is not None and self.findings.record(certificate, method)

    def nominate(self, lead: Lead, method: str) -> None:
        few = min(FULL - 1, 4 - math.floor(math.log10(-lead.score)))
        attempts = [(few, lead.chart), (FULL, lead.chart), (FULL, self.judge.chart)]
        for digits, chart in attempts[: 2 if lead.chart is self.judge.chart else 3]:
            if self.record(self.judge.near(lead.point, digits, chart), method):
                return

    def beginning(self, wishes: np.ndarray) -> Iterator[None]:
        batch = self.home.batch(np.zeros_like(wishes), wishes)
        self.inherited += list(batch.latents.T[np.argsort(batch.scores, kind="stable")[:8]])
        for column in np.flatnonzero((batch.scores >= TIE) & (batch.scores < OUTSIDE))[:2]:
            self.record(self.judge.near(batch.points[:, column], 13), "sampling")
        yield

    def sampled(self, landscape: Landscape, style: str, steps: float) -> Batch:
        sampler, size = Sampler(landscape.placer, self.rng), landscape.affordable(steps, 24, 4096)
        rate = {"moderate": 1.5e-5, "wide": 3.5e-5}.get(style, 1.2e-4)
        size = min(size, max(24, int(2 * steps / (rate * self.layout.size))))
        self.log.spent += rate * self.layout.size * size + 0.15 + 0.15 * len(self.layout.variables) * (rate > 1e-4)
        if style == "special":
            batch = landscape.batch(*sampler.special(size, self.constants))
        else:
            batch = landscape.batch(getattr(sampler, style)(size))
        if landscape.placer in self.placers:
            self.placers[landscape.placer] += (np.mean(batch.scores < OUTSIDE) - self.placers[landscape.placer]) / 2
        self.keep_best(landscape, batch.latents, batch.scores)
        return batch

    def keep_best(self, landscape: Landscape, latents: np.ndarray, scores: np.ndarray) -> None:
        at_home = landscape.placer is self.home.placer and landscape.view == "sides" and landscape.gauge is self.gauge
        if at_home and (self.best is None or 0 <= scores.min() < self.best[0]):
            self.best = float(scores.min()), latents[:, scores.argmin()].copy()

    def sampling(self) -> Iterator[None]:
        if self.inherited:
            self.home(np.stack(self.inherited, 1))
            yield
        has_tensors = any(variable.node.size > 1 for variable in self.layout.variables)
        styles = (
            ["patterned", "wide", "special", "patterned"] if has_tensors else ["wide", "special", "patterned", "wide"]
        )
        for turn, style in enumerate(itertools.cycle(styles)):
            landscape = self.home if turn < len(styles) else Landscape(self.gauge, self.some_placer(), self.log)
            batch = self.sampled(landscape, style, 0.4 if turn < len(styles) else 2)
            if not self.log.alarms:
                self.look_closely(landscape, batch)
            yield

    def look_closely(self, landscape: Landscape, batch: Batch) -> None:
        """Certifies an admissible point if none is known, and points that floats cannot judge."""
        scores, chart = batch.scores, landscape.placer.chart
        if not self.findings.example and (inside := np.flatnonzero(scores < OUTSIDE)).size and self.can_certify(0.5):
            column = plainest(batch, inside[scores[inside] <= max(1, scores[inside].min())])
            for digits in (2, FULL):
                if not self.findings.example:
                    self.record(self.judge.near(batch.points[:, column], digits, chart), "sampling")
        for score in (TIE,) if self.findings.undefined else (NO_VALUE, TIE):
            if (columns := np.flatnonzero(scores == score)).size and self.can_certify(0.12):
                column = plainest(batch, self.rng.choice(columns, self.rng.choice([1, 3, 100])))
                self.record(self.judge.near(batch.points[:, column], 13, chart), "sampling")

    def some_placer(self) -> Placer:
        """The home chart or a rival, with a preference for those that build admissible points."""
        is_poor = max(self.placers.values()) < 0.2
        is_wanted = len(self.placers) < _MOST_CHARTS * (1 + 4 * is_poor) and (is_poor or self.judge.chart.has_rivals)
        if is_wanted and self.log.spent > self.judge.chart.effort * len(self.placers) * (3 if is_poor else 20):
            self.placers[placer := self.planned(self.instance.assumptions)] = 0.3
            return placer
        weights = np.array(list(self.placers.values())) + 1e-3
        weights[0] *= 1 + len(weights) / 3
        return list(self.placers)[self.rng.choice(len(weights), p=weights / weights.sum())]

    def planned(self, conditions: Iterable[Node]) -> Placer:
        chart = plan(self.instance.variables, conditions, self.rng)
        self.log.spent += chart.effort
        return Placer(chart)

    def landscapes(self) -> Iterator[Landscape]:
        yield self.home
        for view in itertools.cycle(_VIEWS[1:] + _VIEWS[:1]):
            yield Landscape(self.gauge, self.some_placer(), self.log, view)

    def starts(self, landscape: Landscape, count: int, turn: int) -> np.ndarray:
        """Half are the best of a sample. The rest are merely good, since the best often lie by an equality case."""
        style = ("moderate", "wide", "patterned", "moderate", "patterned")[turn % 5]
        batch = self.sampled(landscape, style, 0.4)
        order = np.argsort(batch.scores, kind="stable")
        good = max(count, np.count_nonzero(batch.scores < TIE) // 2)
        chosen = np.concatenate([order[:count], self.rng.choice(order[:good], count)])
        chosen = chosen.reshape(2, -1)[:: 1 if turn % 2 else -1].T.ravel()[:count]
        starts = batch.latents[:, chosen]
        if landscape.placer is self.home.placer:
            known = self.inherited if turn == 0 else [self.best[1]] if self.best and turn % 3 == 2 else []
            known = [known[i] for i in np.argsort(landscape(np.stack(known, 1)))[: (count + 1) // 2]] if known else []
            for column, latent in enumerate(known):
                starts[:, column] = latent
        return starts + 1e-3 * self.rng.standard_normal(starts.shape) * np.minimum(np.abs(starts) + 0.01, 1)

    def local_searches(self, search: Callable[[Landscape, Objective, int], optimisers.Run]) -> Iterator[None]:
        for turn, landscape in enumerate(self.landscapes()):
            objective: Objective = landscape
            tight = self.log.tightest
            if tight and tight.score < 1e-6 and turn > 1 and landscape.view != "absolute" and self.rng.random() < 0.6:
                distance = guess_distance(self.layout, tight.point, self.rng)
                objective = deflated(landscape, distance, 10 ** self.rng.uniform(-13, -8)) if distance else objective
            latents, scores = yield from search(landscape, objective, turn)
            batch = landscape.batch(latents[:, np.argsort(scores, kind="stable")])
            self.keep_best(landscape, batch.latents, batch.scores)
            self.snap(landscape, batch)
            yield

    def snap(self, landscape: Landscape, batch: Batch) -> None:
        """A strict claim may fail, and an unsolved equation hold, only at the simple point that a descent nears."""
        inside = np.flatnonzero(batch.scores < OUTSIDE + 1e-4)
        self.ends_of_descents = [*self.ends_of_descents[-12:], *batch.points.T[inside[:4]]]
        for column in inside[:2]:
            for digits in (2, 4):
                is_close = not 1e-6 < batch.scores[column] <= 1
                if is_close and not self.log.alarms and self.can_certify(0.15):
                    self.record(self.judge.near(batch.points[:, column], digits, landscape.placer.chart), "descent")

    def descending(self) -> Iterator[None]:
        def search(landscape: Landscape, objective: Objective, turn: int) -> optimisers.Run:
            size = self.layout.size
            count = max(1, min(16, landscape.affordable(0.4, 1, 4096) // (2 * size + 9), 20_000 // size**2))
            starts = self.starts(landscape, count, turn)
            return optimisers.descend(self.charged(objective, 0.08 + 4e-6 * count * size**2), starts, 30 + 5 * size)

        return self.local_searches(search)

    def adapting(self) -> Iterator[None]:
        def search(landscape: Landscape, objective: Objective, turn: int) -> optimisers.Run:
            start, brood = self.starts(landscape, 1, turn + 2)[:, 0], landscape.affordable(0.1, 18, 72)
            objective = self.charged(objective, 0.08 + 4e-5 * len(start) ** 2)
            return optimisers.adapt(objective, start, self.rng.choice([0.1, 0.5, 1]), brood, self.rng)

        return self.local_searches(search)

    def evolving(self) -> Iterator[None]:
        def search(landscape: Landscape, objective: Objective, turn: int) -> optimisers.Run:
            brood = min(landscape.affordable(0.3, 24, 384), max(24, 8000 // self.layout.size))
            starts = self.starts(landscape, max(2, brood // 24), turn + 2 * (not self.inherited))
            objective = self.charged(objective, 0.2 + 7e-5 * brood * len(starts))
            return optimisers.evolve(objective, starts, landscape.placer.ends[:, None], brood, self.rng)

        return self.local_searches(search)

    def charged(self, objective: Objective, steps: float) -> Objective:
        """The objective, with the optimiser's own work counted at each call."""

        def counted(latents: np.ndarray, careful: bool = True) -> np.ndarray:
            self.log.spent += steps
            return objective(latents, careful)

        return counted

    def in_balls(self) -> Iterator[None]:
        search = PreciseSearch(self.judge, self.gauge, self.log, self.rng)
        while True:
            if self.ends_of_descents and self.rng.random() < 0.6:
                point = self.ends_of_descents[self.rng.integers(len(self.ends_of_descents))]
            else:
                batch = self.sampled(self.home, "special", 0.05)
                point = batch.points[:, np.argmin(np.maximum(batch.scores, TIE))]
            yield
            for wishes in search.around(rounded_point(np.nan_to_num(point), self.rng.choice([1, 1, 2, 6]))):
                if wishes is not None and self.can_certify(0.3):
                    self.record(self.judge.exactly(wishes, most_bits=PRECISIONS[-1]), "ball search")
                yield

    def constructing(self) -> Iterator[None]:
        """Builds the claim's failure into a chart: its negation, or an operation's leaving its domain."""
        risky = [node for node in graph.order([self.instance.goal]) if node.partial and node.args]
        risky = [node for node in risky if node.size and domain(at(node)) is not graph.TRUE]
        risky = [risky[i] for i in self.rng.permutation(len(risky))]
        for turn in itertools.count():
            gauge = self.gauge
            if turn % 4 and risky and not self.findings.undefined:
                risky.append(node := risky.pop(0))
                gauge = Gauge(self.instance, domain(at(node, int(self.rng.integers(node.size)))))
                self.log.spent += 0.01 * len(gauge.program.nodes)
            placer = self.planned([*self.instance.assumptions, graph.apply("not", gauge.goal)])
            landscape = Landscape(gauge, placer, self.log)
            batch = self.sampled(landscape, ("moderate", "special", "wide")[turn % 3], 0.1)
            columns = np.flatnonzero((batch.scores < 0) | (batch.scores == TIE))
            for digits in (2, 13):
                if columns.size and not self.log.alarms and self.can_certify(0.2):
                    point = batch.points[:, plainest(batch, columns)]
                    self.record(self.judge.near(point, digits, placer.chart), "construction")
            yield
