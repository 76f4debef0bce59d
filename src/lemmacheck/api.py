"""Checking claims and papers from Python."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lemmacheck.claims.claim import Claim
from lemmacheck.claims.tables import claims_in_table
from lemmacheck.claims.verdict import Verdict
from lemmacheck.engine.running import preload, run_claim
from lemmacheck.engine.settings import Settings
from lemmacheck.errors import Fault
from lemmacheck.limits import deep_recursion

if TYPE_CHECKING:
    from lemmacheck.scan.findings import Scan


def lemma(
    claim: str | None = None,
    *,
    assume: str | Sequence[str] = (),
    types: Mapping[str, str] | None = None,
    let: str | Sequence[str] = (),
    id: str = "claim",
    **keys: Any,
) -> Claim:
    """A claim in the claim language. The keys are those of a claim file, with `types` for `for`."""
    table = {"assume": assume, "for": types or {}, "let": let, **keys} | ({} if claim is None else {"claim": claim})
    with deep_recursion():
        return claims_in_table(id, table)[-1]


def check(
    claim: Claim | str,
    *,
    seconds: float | None = None,
    effort: float = 1,
    seed: int = 0,
    fresh: bool = False,
    **keys: Any,
) -> Verdict:
    """The verdict on a claim, or on `lemma(claim, **keys)`. Raises ClaimError for bad input."""
    if isinstance(claim, str):
        claim = lemma(claim, **keys)
    elif keys or not isinstance(claim, Claim):
        raise TypeError("check takes a string with the keys of `lemma`, or a claim made by `lemma` or `@claim`")
    preload()
    result = run_claim(claim, Settings(seconds=seconds, effort=effort, seed=seed, fresh=fresh))
    if result.error:
        raise result.error
    if not result.verdict:
        raise Fault(result.fault)
    return result.verdict


def scan_paper(path: str | os.PathLike[str], *, effort: float = 1, seed: int = 0, jobs: int = 1) -> "Scan":
    """What `lemmacheck scan` finds, as `findings`, `totals` and `as_json()`. Raises ClaimError for bad input."""
    from lemmacheck.scan.documents import read_document
    from lemmacheck.scan.scanning import scan

    with deep_recursion():
        return scan(read_document(Path(path)), Settings(effort=effort, seed=seed, jobs=jobs))
