"""What a claim's verdict gains from the links of its chain and from the claims that it uses."""

from collections.abc import Mapping
from dataclasses import replace

from lemmacheck.claims.claim import Claim
from lemmacheck.claims.verdict import Proof, Verdict
from lemmacheck.engine.checking import Result


def prerequisites(claim: Claim) -> list[Claim]:
    """Everything that it rests on, directly or not. Cycles are harmless."""
    found = dict.fromkeys([*claim.links, *claim.used])
    pending = list(found)
    for other in pending:
        for further in (*other.links, *other.used):
            if further not in found:
                found[further] = None
                pending.append(further)
    return [other for other in found if other is not claim]


def in_context(claim: Claim, results: Mapping[Claim, Result]) -> Result:
    result = results[claim]
    if not (verdict := result.verdict):
        return result
    kinds = {other: found.kind for other in prerequisites(claim) if (found := results[other].verdict)}
    used = {lemma: None for direct in claim.used for lemma in (direct, *prerequisites(direct)) if lemma is not claim}
    verdict = replace(verdict, rests_on_refuted=tuple(lemma.id for lemma in used if kinds.get(lemma) == "refuted"))
    if broken := [link.id for link in claim.links if kinds.get(link) == "refuted"]:
        verdict = replace(verdict, notes=(*verdict.notes, f"The chain breaks at {', '.join(broken)}. {_fate(verdict)}"))
    elif claim.follows_from_links and all(kinds.get(link) == "proved" for link in claim.links):
        if verdict.certificate:
            return Result(fault=f"[{claim.id}] every link is proved, and yet the ends fail at {verdict.witness}")
        if verdict.kind != "proved":
            proof = Proof("chain", "Every link is proved, and the relations compose.")
            verdict = replace(verdict, kind="proved", method=proof.method, proof=proof)
    return replace(result, verdict=verdict)


def _fate(ends: Verdict) -> str:
    if ends.kind == "proved":
        return "The conclusion survives: it is proved without that step."
    if ends.kind in ("bounded", "unrefuted"):
        return "The conclusion survives the search, but this chain does not prove it."
    return "The conclusion fails too." if ends.kind == "refuted" else "The conclusion is not established."
