"""Settles a claim with unnamed constants: looks for a family, and tries constants from the simplest up."""

import contextlib
import itertools
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from lemmacheck.budget import Budget, OutOfBudget, seconds_until
from lemmacheck.claims.asymptotic import AsymptoticClaim
from lemmacheck.claims.certify import certify
from lemmacheck.claims.claim import TextClaim
from lemmacheck.claims.trials import approximate
from lemmacheck.claims.verdict import Proof, Verdict
from lemmacheck.engine.schedule import Schedule, unsettled, with_certificate
from lemmacheck.engine.settings import Settings
from lemmacheck.engine.unnamed.demands import Demands
from lemmacheck.engine.unnamed.families import Families, Family
from lemmacheck.engine.unnamed.orders import prove_by_orders
from lemmacheck.errors import ClaimError, Fault, Unsupported
from lemmacheck.lowering import NeedsValue, lower
from lemmacheck.meaning.sorts import axes_of
from lemmacheck.syntax.parser import parse
from lemmacheck.syntax.printer import show
from lemmacheck.syntax.tree import Call, Expr, Name, substitute
from lemmacheck.syntax.types import SQUARES, VECTORS
from lemmacheck.terms.instance import Witness
from lemmacheck.terms.sequent import sequent_of

_LARGE = ("1", "2", "4", "10", "100", "10^4", "10^8")
_EITHER = ("1", "2", "1/2", "4", "1/4", "10", "1/10", "100", "1/100", "10^4", "10^-4", "10^8", "10^-8")
_GROWN = ("K", "2*K^2", "4*K^3", "10*K^4", "100*K^4", "10^4*K^6", "10^8*K^8", "exp(K)", "exp(10*K^2)")
_DEPENDENT = ("c", "c*s", "c*s^2", "c/s", "c*exp(s)")
_STEPS_EACH, _MOST_SURVIVORS, _MOST_CANDIDATES = 400, 3, 600
_METHOD, _FAR = "family", "10^9"


def refuted_by(claim: AsymptoticClaim, written: Witness) -> Verdict | None:
    """The verdict from a family that was stored or given, if it holds up."""
    try:
        family = Families(claim, Budget(2000)).confirm_written(written)
    except (Unsupported, NeedsValue, OutOfBudget):
        return None
    return _refuted(claim, family) if family else None


def _refuted(claim: AsymptoticClaim, family: Family) -> Verdict:
    verdict = with_certificate(unsettled(claim), family.member, _METHOD)
    return replace(verdict, family=family.values, detail=f"{family.argument} The witness is one member.")


def _constant(factor: str, shape: str, size: Expr, is_integer: bool) -> Expr:
    text = shape.removeprefix("c*") if factor == "1" else shape
    return substitute(parse(f"ceil({text})" if is_integer and "s" in text else text), {"c": parse(factor), "s": size})


def _narrowing(name: str, direction: str, sorted_out: Demands) -> ClaimError:
    parts = [part for part in sorted_out.thresholds if name in sorted_out.reads([part])]
    others = sorted(sorted_out.reads(parts) - set(sorted_out.constants))
    problem = (
        f"with `{show(parts[0])}`, a {'large' if direction == '*' else 'small'} `{name}` leaves no point, "
        "so the choice of that constant would decide what the claim covers"
    )
    listed = ", ".join(f'"{other}"' for other in others)
    return ClaimError(problem, f"Let it depend on them, as in exists = {{ {name} = [{listed}] }}, or give its value.")


class Settling:
    def __init__(self, claim: AsymptoticClaim, settings: Settings, report: Callable[[Verdict], None]) -> None:
        self.claim, self.settings, self.report = claim, settings, report
        self.deadline = time.monotonic() + settings.time_limit(claim.effort)
        self.steps = settings.steps(claim.effort)
        self.explicit, self.base = claim.explicit, unsettled(claim)
        self.counterexamples: list[Witness] = []
        self.survivors: list[tuple[Mapping[str, Expr], Verdict]] = []
        self.last_refuted: Mapping[str, Expr] = {}

    def run(self) -> Verdict:
        with contextlib.suppress(OutOfBudget):
            for stage in (self.first_family, self.by_orders, self.by_trial, self.guided_family, self.by_full_effort):
                if verdict := stage():
                    return verdict
                self.report(self.open_verdict())
        return self.open_verdict()

    def budget(self, steps: float) -> Budget:
        return Budget(deadline=self.deadline, timed=self.settings.timed).share(steps)

    def first_family(self) -> Verdict | None:
        return self.family(self.steps / 20, ())

    def guided_family(self) -> Verdict | None:
        return self.family(self.steps / 2, self.counterexamples[::-1][:2]) if self.counterexamples else None

    def family(self, steps: float, hints: Sequence[Witness]) -> Verdict | None:
        with self.budget(steps) as budget, contextlib.suppress(Unsupported, NeedsValue):
            if family := Families(self.claim, budget).find(hints):
                return _refuted(self.claim, family)
        return None

    def attempt(self, claim: TextClaim, steps: float) -> Verdict:
        if seconds_until(self.deadline, timed=self.settings.timed) < 0:
            raise OutOfBudget(Budget())
        return Schedule(claim, self.settings, steps=steps, deadline=self.deadline).run()

    def by_orders(self) -> Verdict | None:
        """Assumptions with `<~` need a constant that grows with theirs, which orders of magnitude find best."""
        if not self.explicit.slack or self.claim.exists or self.claim.structure or self.claim.method == "search":
            return None
        with self.budget(self.steps) as budget, contextlib.suppress(Unsupported, NeedsValue):
            for power in (1, 2, 4, 16):
                values = dict.fromkeys(self.explicit.implicit, parse(f"(2*{self.explicit.slack})^{power}"))
                claim = self.claim.with_constants(values)
                if proof := prove_by_orders(sequent_of(lower(claim.statement, {})), budget):
                    seen = self.attempt(replace(claim, method="search"), 60)
                    if seen.certificate:
                        raise Fault(f"the proof by {proof.method} contradicts the point {seen.witness}")
                    return self.proved(values, replace(seen, proof=proof)) if seen.admissible else None
        return None

    def candidates(self) -> Iterator[dict[str, Expr]]:
        """Positive constants, the simplest first. Those of `<~` move together, since larger is safer for all."""
        columns = [[dict.fromkeys(self.explicit.implicit, parse(c)) for c in _LARGE]] if self.explicit.implicit else []
        if self.explicit.slack:
            grown = [substitute(parse(c), {"K": Name(self.explicit.slack)}) for c in _GROWN]
            columns = [[dict.fromkeys(self.explicit.implicit, c) for c in grown]]
        for name, on in self.claim.written.exists.items():
            is_integer = self.claim.written.variables[name].kind == "int"
            parts = [part for x in on if (part := self.magnitude(x))]
            sizes = [parse(f"1 + {' + '.join(parts)}"), parse(f"1/({'*'.join(parts)})")] if parts else []
            shapes = [(shape, s) for shape in _DEPENDENT[1:] for s in sizes]
            column = [
                _constant(c, shape, s, is_integer)
                for c in (_LARGE if is_integer else _EITHER)
                for shape, s in [("c", Name("s")), *shapes]
            ]
            columns.append([{name: value} for value in column])
        ranks = sorted(itertools.islice(itertools.product(*(range(len(c)) for c in columns)), 200_000), key=sum)
        for rank in ranks[:_MOST_CANDIDATES]:
            yield {name: value for column, i in zip(columns, rank, strict=True) for name, value in column[i].items()}

    def magnitude(self, name: str) -> str | None:
        """One number for a variable that a constant may depend on. The constant must not be an array, or random."""
        kind = self.claim.written.variables[name]
        if name in self.claim.written.exists or kind.kind not in ("real", "int", "matrix", *VECTORS, *SQUARES):
            return None
        measure = {0: "abs", 1: "norm", 2: "fro"}.get(len(axes_of(kind)))
        return measure and f"{measure}({name})"

    def by_trial(self) -> Verdict | None:
        attempts = 0
        for values in self.candidates():
            claim = self.claim.with_constants(values)
            if self.is_known_to_fail(claim):
                self.last_refuted = values
                continue
            verdict = self.attempt(claim, _STEPS_EACH)
            if verdict.kind == "proved" and self.are_admissible(values):
                return self.proved(values, verdict)
            if verdict.kind in ("undefined", "vacuous") and not self.claim.exists:
                return self.transferred(values, verdict)
            if verdict.witness is not None:
                self.counterexamples.append(verdict.witness)
                self.last_refuted = values
            elif verdict.admissible and verdict.kind != "proved":
                self.survivors.append((values, verdict))
                self.report(self.open_verdict())
            if len(self.survivors) == _MOST_SURVIVORS or (attempts := attempts + 1) * 60 > self.steps:
                break
        return None

    def is_known_to_fail(self, claim: TextClaim) -> bool:
        outcomes = (certify(claim, witness, most_bits=512).outcome for witness in reversed(self.counterexamples))
        with contextlib.suppress(ClaimError):
            return any(outcome in ("violated", "undefined") for outcome in outcomes)
        return False

    def are_admissible(self, values: Mapping[str, Expr]) -> bool:
        """Whether the constants meet the demands on them, and do not owe their proof to the points they exclude."""
        if not self.claim.exists:
            return True
        sorted_out = Demands(self.claim.with_constants(values), self.explicit.constants, self.explicit.slack)
        if (met := sorted_out.claim_that_they_are_met()) and self.attempt(met, _STEPS_EACH).kind != "proved":
            return False
        read = sorted_out.reads(sorted_out.thresholds)
        for name in (name for name in values if name in read):
            is_integer = self.explicit.statement.variables[name].kind == "int"
            for direction in "*" if is_integer else "*/":
                extreme = Call(direction, (values[name], parse(_FAR)))
                verdict = self.attempt(sorted_out.claim_at_threshold(name, extreme), _STEPS_EACH)
                if verdict.kind == "vacuous":
                    raise _narrowing(name, direction, sorted_out)
                if not verdict.admissible:
                    return False
        return True

    def by_full_effort(self) -> Verdict | None:
        if not self.survivors:
            return None
        values = self.survivors[0][0]
        steps = self.steps if self.settings.seconds is None else None
        claim = self.claim.with_constants(values)
        verdict = Schedule(claim, self.settings, steps=steps, deadline=self.deadline).run()
        if verdict.kind == "proved" and self.are_admissible(values):
            return self.proved(values, verdict)
        if verdict.witness is not None:
            self.counterexamples.append(verdict.witness)
            self.last_refuted = self.survivors.pop(0)[0]
        return None

    def named(self, values: Mapping[str, Expr]) -> str:
        text = ", ".join(f"{name} = {show(value)}" for name, value in values.items())
        if self.explicit.implicit:
            text += f", where a <~ b is a <= {self.explicit.implicit[0]}*b"
        slack = f" and {self.explicit.slack} >= 1 bounds the constants of the assumptions"
        return text + slack * bool(self.explicit.slack and text)

    def proved(self, values: Mapping[str, Expr], verdict: Verdict) -> Verdict:
        assert verdict.proof
        scope = f"It holds with {self.named(values)}. {verdict.proof.scope}".strip() if values else verdict.proof.scope
        proof = Proof(verdict.proof.method, verdict.proof.argument, scope, verdict.proof.queries)
        constants = {name: show(value) for name, value in values.items()}
        return replace(self.base, kind="proved", method=proof.method, proof=proof, constants=constants)

    def transferred(self, values: Mapping[str, Expr], verdict: Verdict) -> Verdict | None:
        """Neither having no value nor having no admissible point depends on the constant of a `<~` in the claim."""
        if verdict.witness is None:
            return replace(self.base, kind="vacuous", method=verdict.method, proof=verdict.proof)
        certificate = certify(self.claim, {**dict.fromkeys(values, "1"), **verdict.witness})
        return with_certificate(self.base, certificate, verdict.method) if certificate.outcome == "undefined" else None

    def open_verdict(self) -> Verdict:
        sizes = [
            max([approximate(w[n]) for n in self.claim.structure if n in w], default=0) for w in self.counterexamples
        ]
        # Search stops at some size, so a constant can survive only because the sizes that break it are out of reach.
        outgrown = len(sizes) >= 3 and all(later >= 1.9 * earlier > 0 for earlier, later in itertools.pairwise(sizes))
        if self.survivors and not outgrown:
            values, seen = self.survivors[0]
            detail = f"No counterexample with {self.named(values)}." if values else ""
            base = replace(self.base, admissible=seen.admissible, tightest=seen.tightest)
            return replace(base, kind="unrefuted", method="search", detail=detail)
        if not self.counterexamples:
            return replace(self.base, method="search")
        point = ", ".join(
            f"{name} = {value}" for name, value in self.counterexamples[-1].items() if isinstance(value, str)
        )
        detail = f"The ratio is seen to grow: positive constants up to {self.named(self.last_refuted)} fail ({point})."
        return replace(self.base, kind="suspect", method="search", detail=f"{detail} No family was found to prove it.")
