"""Searches a Python claim: draw a structure, trace the function on it, and explore its reals in batches."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from lemmacheck.backends.floats import Program
from lemmacheck.budget import Budget
from lemmacheck.certify import Certificate, certify
from lemmacheck.claims import Claim
from lemmacheck.findings import Findings
from lemmacheck.language import graph
from lemmacheck.language.instance import Witness
from lemmacheck.python import drawn
from lemmacheck.python.claims import CHECKSUM, PythonClaim, Trace
from lemmacheck.python.runs import Rejected, Run, Untraceable
from lemmacheck.python.sources import AtRandom, FromWitness, InOrder, Recorded
from lemmacheck.python.statistics import FALSE_ALARM_RATE, SAMPLED
from lemmacheck.search.explore import explore
from lemmacheck.search.generated_draws import hunt
from lemmacheck.search.generated_shrinking import simplify_choices, tracing_cost
from lemmacheck.terminal import nested
from lemmacheck.verdict import Proof

# No prover serves a Python claim, so its steps count several times and it ends sooner.
_HASTE = 2.5
# Steps for one structure, until larger ones come into play, and for one run that is not traced.
_VISIT, _FULL_REACH, _PLAIN_RUN, _SAMPLING_RUN = 6, 200, 1, 15
_MOST_CASES, _FIGURE_BATCH = 10**8, 48
# A violation smaller than this, relative to the sides, may be due to a rounded constant.
_ROUNDING = 1e-9


def search_generated(claim: Claim, findings: Findings, seed: int) -> Iterator[float]:
    assert isinstance(claim, PythonClaim)
    search = _Search(claim, findings, seed)
    for cost in search.by_hypothesis() if claim.drawn else search.by_structure():
        search.spent += cost
        findings.detail = search.detail()
        yield cost * _HASTE


def shrink_generated(claim: Claim, certificate: Certificate, budget: Budget) -> Certificate:
    assert isinstance(claim, PythonClaim)
    return simplify_choices(claim, certificate, budget)


class _Search:
    def __init__(self, claim: PythonClaim, findings: Findings, seed: int) -> None:
        self.claim, self.findings, self.rng = claim, findings, np.random.default_rng(seed)
        self.spent = 0.0
        self.explorations: dict[str, tuple[Iterator[float], Findings]] = {}
        self.figures: dict[str, float] = {}
        # Why no certificate can be had, where that is so.
        self.obstacle = ""
        self.intervals = 0

    def detail(self) -> str:
        sentences = [f"Largest {name} seen: {value:.4g}." for name, value in self.figures.items()]
        return " ".join([*sentences, self.caveat()]).strip()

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
        source = self.at_random()
        yield from self.visit(source, {}, self.findings)
        cases = self.enumeration()
        while True:
            enumerated = 0.0
            while enumerated < 4 * _VISIT and (cost := next(cases, None)) is not None:
                enumerated += cost
                yield cost
            if self.findings.enumeration:
                return
            yield from self.visit(self.at_random(), {}, self.findings)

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
            certificate = certify(self.claim, {}, instance=trace.instance)
            self.findings.record(certificate, "enumeration")
            if certificate.outcome not in ("satisfied", "outside"):
                yield tracing_cost(trace)
                return
            if certificate.outcome == "satisfied":
                cases += 1
                self.findings.admissible = max(self.findings.admissible, cases)
                self.measure(trace, source)
            source = source.following()
            yield tracing_cost(trace)
        if cases:
            scope = f"All {cases:,} cases that the generators yield." if cases > 1 else "The one case that it states."
            self.findings.enumeration = Proof("enumeration", "Each case holds in exact or ball arithmetic.", scope)
            self.findings.admissible = cases
        yield 0

    def by_hypothesis(self) -> Iterator[float]:
        """Hypothesis draws the plain strategies' values, and shrinks them while they still refute the claim."""
        strategies = {name: self.claim.strategies[name] for name in self.claim.drawn}
        while True:
            yield self.hunt_once(strategies, self.at_random())

    def hunt_once(self, strategies: Mapping[str, Any], source: Callable[[], Recorded]) -> float:
        costs: list[float] = []

        def fails(values: Mapping[str, Any]) -> bool:
            seen = Findings(example=self.findings.example)
            costs.append(1 + sum(self.visit(source, values, seen)))
            self.adopt(seen)
            return bool(seen.refutation or seen.suspicion)

        hunt(
            strategies,
            fails,
            int(self.rng.integers(2**63)),
            100 if len(strategies) == len(self.claim.strategies) else 8,
        )
        return max(_VISIT, sum(costs))

    def adopt(self, seen: Findings) -> None:
        """A later failure replaces an earlier one, since Hypothesis goes on to simpler values only."""
        findings = self.findings
        findings.admissible += seen.admissible
        findings.example = findings.example or seen.example
        findings.refutation = seen.refutation or findings.refutation
        findings.undefined = findings.undefined or seen.undefined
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
        if not trace.instance.is_empty:
            yield from self.examine(trace, source, values, findings, max(_VISIT, 3 * cost) + self.spent / 50)
        yield cost + self.measure(trace, source)

    def examine(
        self, trace: Trace, source: Recorded, values: Mapping[str, Any], findings: Findings, steps: float
    ) -> Iterator[float]:
        key = repr(trace.instance.fixed)
        if values or key not in self.explorations:
            # What is found with a rounded constant must not count as certified.
            own = Findings() if trace.rounding else findings
            self.explorations[key] = self.exploration(trace, source, values, own), own
        turns, own = self.explorations.pop(key) if values else self.explorations[key]
        before = own.admissible
        while steps > 0 and not own.refutation and (cost := next(turns, None)) is not None:
            steps -= cost
            yield cost
        if own is not findings:
            findings.admissible += own.admissible - before
            if own.refutation and _is_beyond_rounding(own.refutation):
                self.suspect(findings, own.refutation.witness, "plain floats", _failure(own.refutation))
            elif own.refutation:
                self.explorations.pop(key, None)

    def exploration(
        self, trace: Trace, source: Recorded, values: Mapping[str, Any], findings: Findings
    ) -> Iterator[float]:
        if trace.instance.variables:
            starts = [{name: x[..., i] for name, x in self.batch(source).items()} for i in range(2)]
            yield from explore(self.claim, trace.instance, findings, self.rng, starts)
            return
        certificate = certify(self.claim, {}, instance=trace.instance, most_bits=2048)
        # The float nearest to a strategy's bound, such as 1/3, can lie outside the range that was meant.
        doubtful = certificate.outcome in ("violated", "undefined") and drawn.has_long_real(trace.instance.fixed)
        if doubtful and self.claim.run_as_it_is(FromWitness(source.fixed), values, Run(traced=False)) is not False:
            return
        findings.admissible += certificate.outcome in ("violated", "satisfied", "undefined")
        findings.record(certificate, "Hypothesis" if values else "sampling")
        yield tracing_cost(trace)

    def batch(self, source: Recorded) -> dict[str, np.ndarray]:
        return {name: choice.sample(self.rng, _FIGURE_BATCH) for name, choice in source.continuous.items()}

    def measure(self, trace: Trace, source: Recorded) -> float:
        if not trace.figures:
            return 0
        assumed = graph.conjunction(trace.instance.assumptions)
        values = Program([assumed, *(node for _, node in trace.figures)]).run(self.batch(source))
        for name, node in trace.figures:
            self.note_figure(name, np.where(values[assumed] == 1, values[node], np.nan))
        return tracing_cost(trace)

    def note_figure(self, name: str, values: Any) -> None:
        values = np.asarray(values, float)
        if (finite := values[np.isfinite(values)]).size:
            self.figures[name] = max(self.figures.get(name, -math.inf), finite.max())

    def run_as_it_is(self, source: Recorded, values: Mapping[str, Any], findings: Findings) -> float:
        run = Run(traced=False, intervals=self.intervals)
        holds = self.claim.run_as_it_is(source, values, run)
        sampled, self.intervals = run.intervals > self.intervals, run.intervals
        if holds is None:
            return _PLAIN_RUN
        findings.admissible += 1
        findings.method = "statistical test" if self.intervals else "plain floats"
        for name, value in run.figures:
            self.note_figure(name, value)
        if not holds:
            why = run.last_interval or self.failure_without_rounding(source, values)
            if why:
                point = {name: repr(value) for name, value in values.items()} | source.fixed
                point |= {name: np.vectorize("{:.6g}".format)(x).tolist() for name, x in source.floats.items()}
                self.suspect(findings, point, findings.method, why)
        return _SAMPLING_RUN if sampled or self.obstacle == SAMPLED else _PLAIN_RUN * (1 if holds else 3)

    def failure_without_rounding(self, source: Recorded, values: Mapping[str, Any]) -> str:
        """Runs the function again on exact constants, which it may branch on. Empty if the failure was rounding."""
        pinned = FromWitness(source.fixed | source.floats)
        pinned.pinned = True
        try:
            texts = {name: drawn.written(value, self.claim.function.__globals__) for name, value in values.items()}
            trace = self.claim.trace(pinned, texts)
        except Untraceable:
            return "the relation is false in floats"
        certificate = certify(self.claim, {}, instance=trace.instance, most_bits=512)
        is_real = certificate.outcome == "violated" and (not trace.rounding or _is_beyond_rounding(certificate))
        return _failure(certificate) if is_real or certificate.outcome == "undefined" else ""

    def suspect(self, findings: Findings, point: Witness, method: str, why: str) -> None:
        where = ", ".join(f"{name} = {nested(value)[:200]}" for name, value in point.items() if name != CHECKSUM)
        findings.suspicion = f"It fails{f' at {where}' if where else ''}: {why}. {self.caveat()}".strip()
        findings.method = method


def _failure(certificate: Certificate) -> str:
    evidence = certificate.evidence
    return str((evidence and (evidence.failure or evidence.cause)) or "the relation is false")


def _is_beyond_rounding(certificate: Certificate) -> bool:
    if not (failure := certificate.evidence and certificate.evidence.failure):
        return True
    gap, *sides = (abs(_size(text)) for text in (failure.gap, failure.left, failure.right))
    # Against a side of zero, nothing tells the scale of what cancelled, so it is taken to be 1.
    return gap > _ROUNDING * max(*sides, min(sides) < _ROUNDING)


def _size(text: str) -> float:
    numerator, _, denominator = text.removeprefix("~").partition("/")
    return float(numerator) / float(denominator or 1)
