"""Tries one claim for a wrong verdict. The provers run whatever search finds, and the oracle judges both."""

import contextlib
import itertools
import re

import oracle

from lemmacheck.budget import Budget
from lemmacheck.claims.tables import claims_in_table
from lemmacheck.engine.settings import Settings
from lemmacheck.engine.unnamed.settling import Settling
from lemmacheck.errors import ClaimError, Unsupported
from lemmacheck.prove import prove, prove_small_sizes
from lemmacheck.search import search, shrink
from lemmacheck.search.findings import Findings

VALUES = ["0", "0", "1", "1", "-1", "2", "1/2", "-1/2", "3", "1/3", "-2", "1/1000", "999/1000", "7/5", "20", "-7/3"]
SHORT_SEARCH, PROOF_STEPS, ORACLE_POINTS = 12, 90, 25


class WrongVerdict(AssertionError):
    pass


def judged(table, witness):
    """The oracle's word, or `unknown` where it has none."""
    try:
        outcome = oracle.judge(table, witness)
    except (ArithmeticError, AttributeError, KeyError, TypeError, ValueError):
        return "unknown"
    # It treats what its balls cannot tell apart as equal, and a ball that is not finite as undefined.
    return "unknown" if oracle.ties and outcome != "violated" else outcome


def run_search(turns, findings, steps):
    while steps > 0 and not findings.refutation and (cost := next(turns, None)) is not None:
        steps -= cost


def trial(case, rng, attack_steps, proof_steps=PROOF_STEPS):
    """The verdict's name, with ` (judged)` if the oracle confirmed its witness. Raises WrongVerdict."""
    try:
        (claim,) = claims_in_table("random", case.table)
        claim.validate()
    except ClaimError:
        return "refused"
    if "<~" in case.table["claim"]:
        return trial_of_growth(case, claim, rng)
    findings, conclusion = Findings(claim), None
    turns = search(claim, findings, rng.randrange(1 << 30))
    run_search(turns, findings, SHORT_SEARCH)
    for prover in (prove, prove_small_sizes):
        with Budget(proof_steps) as budget, contextlib.suppress(Unsupported):
            conclusion = conclusion or prover(claim, Findings(example=findings.example), budget)
    if conclusion:
        run_search(turns, findings, attack_steps)
        attack(case, conclusion, findings, rng)
    if not (found := findings.refutation or findings.undefined):
        return conclusion.kind if conclusion else "unrefuted" if findings.admissible else "untested"
    witness = shrink(claim, found, Budget(10)).witness
    renamed = {case.renamed.get(name, name): value for name, value in witness.items()}
    outcome = "unknown" if case.kind == "function" else judged(case.for_oracle(), renamed)
    # The oracle counts a negative index from the end, where the language has no value.
    if outcome not in (found.outcome, "unknown", "undecided", "unsupported") and "index" not in found.evidence.cause:
        raise WrongVerdict(f"{found.outcome} at {witness}, where the oracle says {outcome}")
    return ("refuted" if findings.refutation else "undefined") + " (judged)" * (outcome == found.outcome)


def attack(case, conclusion, findings, rng):
    def is_covered(witness):
        cases = conclusion.covered if conclusion.kind == "bounded" else [{}]
        return any(all(witness.get(name) == str(size) for name, size in sizes.items()) for sizes in cases)

    against = [findings.refutation, findings.undefined, conclusion.kind == "vacuous" and findings.example]
    for certificate in filter(None, against):
        if is_covered(certificate.witness):
            raise WrongVerdict(f"{conclusion.kind} by {conclusion.proof.method}, against {certificate.witness}")
    table, fatal = case.for_oracle(), ("violated", "undefined", *["satisfied"] * (conclusion.kind == "vacuous"))
    for point in filter(is_covered, (random_point(table, rng) for _ in range(ORACLE_POINTS))):
        if (outcome := judged(table, point)) in fatal:
            raise WrongVerdict(f"{conclusion.kind} by {conclusion.proof.method}; the oracle says {outcome} at {point}")


def random_point(table, rng):
    """Small and edge values for every name that could be a variable."""
    texts = [table["claim"], *table["assume"], *table["let"], *table["for"].values(), *table["for"]]
    names = sorted(set(re.findall(r"\b[A-Za-z]\w*\b(?!\()", " ".join(texts))) - {"e", "pi", "inf"})
    values = VALUES if rng.random() < 0.5 else [value for value in VALUES if value[0] != "-"]
    point = {name: rng.choice(values) for name in names}
    kinds = {name: re.findall(r"\w+", kind) for name, kind in table["for"].items()}
    point |= {size: str(rng.randint(1, 3)) for _, *sizes in kinds.values() for size in sizes if not size.isdigit()}
    for name, (kind, *sizes) in kinds.items():
        shape = [int(point.get(size, size)) for size in sizes]
        if kind == "int" and "/" in point[name]:
            point[name] = str(rng.randint(-2, 6))
        elif kind == "simplex":
            weights = [rng.randint(0, 3) for _ in range(shape[0] - 1)] + [1]
            point[name] = [f"{weight}/{sum(weights)}" for weight in weights]
        elif kind == "vector":
            point[name] = rng.choices(values, k=shape[0])
        elif shape:
            rows = [[rng.randint(-2, 2) for _ in range(shape[-1])] for _ in range(shape[0])]
            gram = [[sum(x * y for x, y in zip(a, b, strict=True)) for a in rows] for b in rows]
            for i in range(shape[0]):
                gram[i][i] += {"pd": 1, "symmetric": -3}.get(kind, 0)
            point[name] = rows if kind == "matrix" else gram
    return point


def trial_of_growth(case, claim, rng):
    verdict = Settling(claim, Settings(effort=0.06), lambda verdict: None).run()
    left, right = case.table["claim"].split(" <~ ")
    table = case.for_oracle()
    if verdict.constants:
        table["claim"] = f"{left} <= {verdict.constants['C']}*({right})"
        for x, y in itertools.product(["10^-9", "1/2", "1", "3", "10^9"], repeat=2):
            if judged(table, {"x": x, "y": y}) == "violated":
                raise WrongVerdict(f"proved with {verdict.constants}, and the oracle refutes that at {x}, {y}")
    if verdict.family:
        # Even a ratio of log t or log log t has passed 3 at one of these.
        table["claim"] = f"{left} <= 3*({right})"
        members = [{n: re.sub(r"\bt\b", f"(10^{k})", v) for n, v in verdict.family.items()} for k in (2, 8, 60, 900)]
        outcomes = [judged(table, member) for member in members]
        if "violated" not in outcomes and "unknown" not in outcomes:
            raise WrongVerdict(f"refuted along {verdict.family}, where the oracle says {outcomes}")
        return "refuted" + " (judged)" * ("violated" in outcomes)
    return verdict.kind


def trials(maker, case, attack_steps, report=lambda case: None, **options):
    """The verdicts on a claim and, if it is proved, on near misses of it. A wrong one comes back as its exception."""
    queue = [(case, False)]
    for current, is_near_miss in queue:
        report(current)
        try:
            outcome = trial(current, maker.rng, attack_steps, **options)
        except WrongVerdict as wrong:
            outcome = wrong
        yield current, is_near_miss, outcome
        if outcome in ("proved", "bounded") and not is_near_miss and current.kind != "growth":
            misses = [maker.near_miss(current) for _ in range(2)]
            queue += [(miss, True) for miss in misses if miss.table != current.table]
