"""Searches a Python claim: draw a structure, trace the function on it, and explore its reals in batches."""

import functools
import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from lemmacheck.budget import Budget
from lemmacheck.claims.claim import Claim
from lemmacheck.claims.description import nested
from lemmacheck.claims.python import drawn, plain
from lemmacheck.claims.python.claims import CHECKSUM, PythonClaim, Trace
from lemmacheck.claims.python.evidence import ruling_on_trace
from lemmacheck.claims.python.runs import Rejected, Run, Untraceable
from lemmacheck.claims.python.sources import AtRandom, FromWitness, InOrder, Recorded
from lemmacheck.claims.python.statistics import FALSE_ALARM_RATE, SAMPLED
from lemmacheck.claims.trials import Trial, try_point
from lemmacheck.claims.verdict import Proof
from lemmacheck.judge.ruling import Outcome, Ruling
from lemmacheck.search.explore import explore
from lemmacheck.search.findings import Findings
from lemmacheck.search.generated_draws import hunt
from lemmacheck.search.generated_shrinking import simplify_choices
from lemmacheck.search.generated_sweeps import note_figure, sweep, tracing_cost
from lemmacheck.search.rota import Rota
from lemmacheck.terms import graph
from lemmacheck.terms.exact import PRECISIONS
from lemmacheck.terms.floats import Program
from lemmacheck.terms.instance import Witness

# No prover serves a Python claim, so its steps count several times and it ends sooner.
_HASTE = 2.5
# Steps until the largest structures come into play, and for one run that is not traced.
_FULL_REACH, _PLAIN_RUN, _SAMPLING_RUN = 200, 1, 15
# As multiples of what it cost to trace a structure: sampling it, and setting up its local searches.
_SWEEP, _SET_UP = 4, 6
# Steps for each entry of the graph, when the local searches settle ties exactly.
_TIE_COST = 0.04
# How many structures with reals are compared with plain runs, and what share of the later ones.
_ALWAYS_COMPARED, _THEN_COMPARED = 12, 0.2
_AGAINST = ("violated", "undefined")
_MOST_CASES, _FEW_REALS = 10**8, 16
# A violation smaller than this, relative to the sides, may be due to a rounded constant.
_ROUNDING = 1e-9
_ONLY_TRACED = "Its trace fails there in exact arithmetic, but the function, run in plain floats, does not."
_ONLY_PLAIN = "so says the function, run in plain floats, but not its trace in exact arithmetic"


def search_generated(claim: Claim, findings: Findings, seed: int) -> Iterator[float]:
    assert isinstance(claim, PythonClaim)
    search = _Search(claim, findings, seed)
    for cost in search.by_hypothesis() if claim.drawn else search.by_structure():
        search.spent += cost
        findings.detail = search.detail()
        yield cost * _HASTE


def shrink_generated(claim: Claim, trial: Trial, budget: Budget) -> Trial:
    assert isinstance(claim, PythonClaim)
    return simplify_choices(claim, trial, budget)


class _Search:
    def __init__(self, claim: PythonClaim, findings: Findings, seed: int) -> None:
        self.claim, self.findings, self.rng = claim, findings, np.random.default_rng(seed)
        self.spent = 0.0
        self.rota, self.explored = Rota(), 0
        self.seen: set[str] = set()
        self.figures: dict[str, float] = {}
        # Why no certificate can be had, where that is so.
        self.obstacle = ""
        self.intervals = 0
        self.comparing = np.random.default_rng(seed)

    def is_borne_out(self, trace: Trace, trial: Trial, findings: Findings) -> bool:
        """Compares a point at which the trace does not fail with a plain run."""
        if not (other := plain.objection(self.claim, trace, trial.witness, trial.outcome)):
            return True
        if other == "violated":
            self.suspect(findings, trial.witness, "plain floats", _ONLY_PLAIN)
        else:
            self.obstacle = "Its trace and a plain run differ on which inputs meet the assumptions."
        return False

    def outcome_of(self, trace: Trace, findings: Findings, method: str, most_bits: int = PRECISIONS[-1]) -> Outcome:
        """Records what holds of a trace with no variables. It is undecided unless a plain run agrees."""
        trial = try_point(trace.instance, {}, most_bits)
        if trial.outcome in ("satisfied", "outside") and not self.is_borne_out(trace, trial, findings):
            return "undecided"
        findings.record(trial, method)
        return trial.outcome

    def detail(self) -> str:
        sentences = [f"Largest {name} seen: {value:.4g}." for name, value in self.figures.items()]
        findings = self.findings
        is_in_doubt = findings.uncertified is not None and not (findings.refutation or findings.undefined)
        return " ".join(filter(None, [*sentences, _ONLY_TRACED * is_in_doubt, self.caveat()]))

    def caveat(self) -> str:
        if self.intervals:
            return f"A statistical test: the chance of a false alarm is at most {FALSE_ALARM_RATE:g}."
        return "" if self.obstacle == SAMPLED else self.obstacle

    def at_random(self) -> Callable[[], Recorded]:
        """Makes sources that all give the same choices. Structures grow as the search goes on."""
        reach = min(1, 0.25 + self.spent / _FULL_REACH) if self.spent else 0
        seed = self.rng.integers(2**63)
        return lambda: AtRandom(np.random.default_rng(seed), reach)

    def by_structure(self) -> Iterator[float]:
        yield from self.visit(self.at_random(), {}, self.findings)
        self.rota.add(self.enumeration(), lambda: 4)
        self.rota.add(self.survey(), lambda: 1)
        for cost in self.rota.turns():
            yield cost
            if self.findings.enumeration:
                return

    def survey(self) -> Iterator[float]:
        while True:
            yield sum(self.visit(self.at_random(), {}, self.findings))

    def enumeration(self) -> Iterator[float]:
        """Certifies every case in turn, for as long as the claim seems to have few cases and no reals."""
        source: InOrder | None = InOrder([])
        cases = 0
        while source:
            try:
                trace = self.claim.trace(source, {})
            except Untraceable:
                return
            if source.continuous or trace.rounding or math.prod(source.counts) > _MOST_CASES:
                return
            if (outcome := self.outcome_of(trace, self.findings, "enumeration")) not in ("satisfied", "outside"):
                yield tracing_cost(trace)
                return
            if outcome == "satisfied":
                cases += 1
                self.findings.coverage.add(trace.instance.fixed)
                self.measure(trace)
            source = source.following()
            yield tracing_cost(trace)
        if cases:
            scope = f"All {cases:,} cases that the generators yield." if cases > 1 else "The one case that it states."
            self.findings.enumeration = Proof("enumeration", "Each case holds in exact or ball arithmetic.", scope)
        yield 0

    def by_hypothesis(self) -> Iterator[float]:
        """Hypothesis draws the plain strategies' values, and shrinks them while they still refute the claim."""
        strategies = {name: self.claim.strategies[name] for name in self.claim.drawn}
        while True:
            yield self.hunt_once(strategies, self.at_random())

    def hunt_once(self, strategies: Mapping[str, Any], source: Callable[[], Recorded]) -> float:
        costs: list[float] = []

        def fails(values: Mapping[str, Any]) -> bool:
            seen = Findings(self.claim, example=self.findings.example)
            costs.append(1 + sum(self.visit(source, values, seen)))
            self.adopt(seen)
            return bool(seen.refutation or seen.suspicion)

        hunt(
            strategies,
            fails,
            int(self.rng.integers(2**63)),
            100 if len(strategies) == len(self.claim.strategies) else 8,
        )
        return 1 + sum(costs)

    def adopt(self, seen: Findings) -> None:
        """A later failure replaces an earlier one, since Hypothesis goes on to simpler values only."""
        findings = self.findings
        findings.coverage.merge(seen.coverage)
        findings.example = findings.example or seen.example
        findings.refutation = seen.refutation or findings.refutation
        findings.undefined = findings.undefined or seen.undefined
        findings.uncertified = findings.uncertified or seen.uncertified
        findings.suspicion = seen.suspicion or findings.suspicion
        if seen.refutation or not (findings.refutation or seen.method == "search"):
            findings.method = seen.method

    def visit(self, make: Callable[[], Recorded], values: Mapping[str, Any], findings: Findings) -> Iterator[float]:
        """Works for a while on one structure, with these values of the plain strategies."""
        source = make()
        try:
            texts = {name: drawn.written(value, self.claim.function.__globals__) for name, value in values.items()}
            trace = self.claim.trace(source, texts)
        except Rejected:
            return
        except Untraceable as error:
            reason, *line = error.args
            place = f" at line {line[0]}" if line and self.claim.file else ""
            self.obstacle = reason if reason == SAMPLED else f"Run in plain floats, untraced{place}: {reason}."
            yield self.run_as_it_is(make(), values, findings)
            return
        cost = tracing_cost(trace)
        if trace.rounding:
            self.obstacle = f"Nothing can be certified, since {trace.rounding} may be rounded; write it with exact()."
        key = repr(trace.instance.fixed)
        is_new = bool(values) or key not in self.seen
        self.seen.add(key)
        if not trace.instance.variables:
            if is_new:
                yield from self.guarded(trace, findings, lambda own: self.one_point(trace, source, values, own))
        elif not trace.instance.is_empty:
            if len(self.seen) <= _ALWAYS_COMPARED or self.comparing.random() < _THEN_COMPARED:
                for point, outcome in plain.points_to_compare(trace, source, self.comparing):
                    self.is_borne_out(trace, Trial(outcome, point), findings)
            yield from self.in_batches(trace, source, findings, is_new)
        yield cost

    def in_batches(self, trace: Trace, source: Recorded, findings: Findings, is_new: bool) -> Iterator[float]:
        """Every structure is sampled at once. The local searches are costly, and favour small and early ones."""
        claim, rng, cost = self.claim, self.rng, tracing_cost(trace)
        batches = self.guarded(
            trace, findings, lambda own: sweep(claim, trace, source.continuous, own, rng, self.figures)
        )
        yield from _for_steps(batches, _SWEEP * cost, findings)
        local = self.guarded(trace, findings, lambda own: explore(trace.instance, own, rng))
        if claim.drawn:
            yield from _for_steps(local, _SET_UP * cost, findings)
        elif is_new:
            self.explored += 1
            entries = sum(variable.node.size for variable in trace.instance.variables)
            weight = 1.5 / self.explored / (1 + (entries / _FEW_REALS) ** 2)
            exact_look = _TIE_COST * sum(node.size for node in graph.order([trace.instance.goal]))
            self.rota.add(local, lambda: weight, (_SET_UP * cost + exact_look) / weight)

    def guarded(self, trace: Trace, findings: Findings, task: Callable[[Findings], Iterator[float]]) -> Iterator[float]:
        """What is found with a rounded constant must not count as certified."""
        if not trace.rounding:
            yield from task(findings)
            return
        own = Findings(coverage=findings.coverage)
        for cost in task(own):
            seen = own.refutation and ruling_on_trace(trace.instance, own.refutation.witness, PRECISIONS[-1])
            if seen and _is_beyond_rounding(seen):
                self.suspect(findings, seen.witness, "plain floats", _failure(seen))
            findings.suspicion = findings.suspicion or own.suspicion
            own.refutation = None
            yield cost

    def one_point(
        self, trace: Trace, source: Recorded, values: Mapping[str, Any], findings: Findings
    ) -> Iterator[float]:
        # The float nearest to a strategy's bound, such as 1/3, can lie outside the range that was meant.
        doubtful = drawn.has_long_real(trace.instance.fixed) and try_point(trace.instance, {}, 2048).outcome in _AGAINST
        if doubtful and self.claim.run_as_it_is(FromWitness(source.fixed), values, Run(traced=False)) is not False:
            return
        if self.outcome_of(trace, findings, "Hypothesis" if values else "sampling", 2048) in ("satisfied", *_AGAINST):
            findings.coverage.add(trace.instance.fixed)
            self.measure(trace)
        yield tracing_cost(trace)

    def measure(self, trace: Trace) -> None:
        for name, node in trace.figures:
            note_figure(self.figures, name, Program([node]).run({})[node])

    def run_as_it_is(self, source: Recorded, values: Mapping[str, Any], findings: Findings) -> float:
        run = Run(traced=False, intervals=self.intervals)
        holds = self.claim.run_as_it_is(source, values, run)
        sampled, self.intervals = run.intervals > self.intervals, run.intervals
        if holds is None:
            return _PLAIN_RUN
        reals = np.concatenate([[], *map(np.ravel, source.floats.values())])
        findings.coverage.add({**source.fixed, "drawn": values}, [reals[:, None]])
        findings.method = "statistical test" if self.intervals else "plain floats"
        for name, value in run.figures:
            note_figure(self.figures, name, np.asarray(value, float))
        if not holds:
            why = run.last_interval or self.failure_without_rounding(source, values)
            if why:
                point = {name: repr(value) for name, value in values.items()} | source.fixed | source.floats
                self.suspect(findings, point, findings.method, why)
        return _SAMPLING_RUN if sampled or self.obstacle == SAMPLED else _PLAIN_RUN * (1 if holds else 3)

    def failure_without_rounding(self, source: Recorded, values: Mapping[str, Any]) -> str:
        """Runs the function again on exact constants, which it may branch on. Empty if the failure was rounding."""
        pinned = FromWitness(source.fixed | source.floats)
        pinned.pinned = True
        fails_plainly = functools.partial(plain.fails_beyond_rounding, self.claim, source.fixed | source.floats, values)
        try:
            texts = {name: drawn.written(value, self.claim.function.__globals__) for name, value in values.items()}
            trace = self.claim.trace(pinned, texts)
        except Untraceable:
            return "the relation is false in floats" * fails_plainly()
        ruling = ruling_on_trace(trace.instance, {}, 512)
        is_real = ruling.outcome == "violated" and (not trace.rounding or _is_beyond_rounding(ruling))
        if is_real or ruling.outcome == "undefined":
            return _failure(ruling)
        return _ONLY_PLAIN * (not trace.has_overflow and fails_plainly())

    def suspect(self, findings: Findings, point: Witness, method: str, why: str) -> None:
        texts = {name: _rounded(x) if isinstance(x, np.ndarray) else x for name, x in point.items() if name != CHECKSUM}
        where = ", ".join(f"{name} = {nested(text)[:200]}" for name, text in texts.items())
        findings.suspicion = f"It fails{f' at {where}' if where else ''}: {why}. {self.caveat()}".strip()
        findings.method = method


def _rounded(values: np.ndarray) -> Any:
    return np.vectorize("{:.6g}".format)(values).tolist()


def _for_steps(turns: Iterator[float], steps: float, findings: Findings) -> Iterator[float]:
    while steps > 0 and not (findings.refutation or findings.suspicion) and (cost := next(turns, None)) is not None:
        steps -= cost
        yield cost


def _failure(ruling: Ruling) -> str:
    evidence = ruling.evidence
    return str((evidence and (evidence.failure or evidence.cause)) or "the relation is false")


def _is_beyond_rounding(ruling: Ruling) -> bool:
    if not (failure := ruling.evidence and ruling.evidence.failure):
        return True
    gap, *sides = (abs(_size(text)) for text in (failure.gap, failure.left, failure.right))
    # Against a side of zero, nothing tells the scale of what cancelled, so it is taken to be 1.
    return gap > _ROUNDING * max(*sides, min(sides) < _ROUNDING)


def _size(text: str) -> float:
    numerator, _, denominator = text.removeprefix("~").partition("/")
    return float(numerator) / float(denominator or 1)
