"""Witnesses on disk: one readable JSON file for each refuted claim, under counterexamples/."""

import hashlib
import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from lemmacheck import limits
from lemmacheck.claims.claim import Claim
from lemmacheck.claims.files import shown, suite_of
from lemmacheck.claims.verdict import Verdict
from lemmacheck.errors import ClaimError
from lemmacheck.writing import write_whole

FORMAT = 1
_LONGEST_NAME = 120
_INNERMOST_LIST = re.compile(r'\[\n\s+((?:"[^"\n]*",\n\s+)*"[^"\n]*")\n\s*\]')


@dataclass(frozen=True)
class Stored:
    path: Path
    # For a claim with unnamed constants, the family.
    witness: dict[str, Any]
    method: str
    # The statement has changed since this witness was written.
    stale: bool


def folder_of(file: Path | str) -> Path:
    """properties/A/B.toml keeps its witnesses in counterexamples/A/B/. Any other file keeps them beside itself."""
    file = Path(os.path.abspath(file))
    suite = suite_of(file.parent)
    root, inside = (suite.parent, file.relative_to(suite)) if suite else (file.parent, Path(file.name))
    return root / "counterexamples" / inside.with_suffix("")


def file_name(claim_id: str) -> str:
    name = quote(claim_id, safe="")
    if len(name) > _LONGEST_NAME:
        name = f"{name[:_LONGEST_NAME]}-{hashlib.sha256(name.encode()).hexdigest()[:12]}"
    return f"{name}.json"


def path_of(claim: Claim) -> Path | None:
    return None if claim.file is None else folder_of(claim.file) / file_name(claim.id)


def unreadable(path: Path, reason: str, remedy: str = "Restore it from version control, or delete it.") -> ClaimError:
    return ClaimError(f"the stored witness {reason}", f"It is left as it is. {remedy}").within(shown(path))


def read(claim: Claim) -> Stored | None:
    """Raises ClaimError for a file that is corrupt or of a newer format."""
    path = path_of(claim)
    if path is None or not os.path.exists(path):
        return None
    try:
        if path.stat().st_size > 8 * limits.FILE_BYTES:
            raise unreadable(path, "is too large to read")
        document = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise unreadable(path, f"is corrupt ({error})") from None
    match document:
        case {"format": int(version)} if version > FORMAT:
            raise unreadable(path, f"has format {version}, newer than this release's {FORMAT}", "Upgrade lemmacheck.")
        case {"claim": str(other)} if _is_twin(other, claim, path):
            problem = f"is that of `{other}`, since this file system ignores case"
            raise unreadable(path, problem, "Give the two claims ids that differ in more than case.")
        case {"format": 1, "statement_hash": str(fingerprint), "witness": dict(witness), "method": str(method)}:
            stale = fingerprint != claim.fingerprint
            return Stored(
                path, family if isinstance(family := document.get("family"), dict) else witness, method, stale
            )
    raise unreadable(path, "is corrupt (it lacks one of format, statement_hash, method and witness)")


def _is_twin(other: str, claim: Claim, path: Path) -> bool:
    return other != claim.id and other.lower() == claim.id.lower() and path.name not in os.listdir(path.parent)


def write(claim: Claim, verdict: Verdict) -> Path:
    path = path_of(claim)
    assert path and verdict.certificate and verdict.certificate.evidence
    if path.resolve().is_relative_to(Path(__file__).resolve().parents[1]):
        raise ClaimError("cannot save into the installed package", "Copy the claims into your own properties/.")
    evidence = verdict.certificate.evidence
    document = {
        "format": FORMAT,
        "claim": claim.id,
        "statement": verdict.reading,
        "statement_hash": claim.fingerprint,
        "method": verdict.method,
        **({"family": verdict.family} if verdict.family is not None else {}),
        "witness": verdict.witness,
        "shows": str(evidence.failure or evidence.cause or "the claim is false"),
    }
    text = json.dumps(document, indent=2, ensure_ascii=False)
    text = _INNERMOST_LIST.sub(lambda row: "[" + re.sub(r",\n\s+", ", ", row[1]) + "]", text)
    # A claim that was checked at the same time may have taken the name.
    read(claim)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, text + "\n")
    except OSError as error:
        problem, remedy = f"cannot save the witness: {error.strerror}", "Make room or allow writing, and run again."
        raise ClaimError(problem, remedy).within(shown(path)) from None
    return path
