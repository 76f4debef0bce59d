"""Reports for a referee or an author. `contents` decides what is said; `html`, `markdown` and `latex` set it."""

import hashlib
import os
import re
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from lemmacheck.claims.claim import Claim
from lemmacheck.claims.verdict import Verdict
from lemmacheck.errors import ClaimError
from lemmacheck.limits import deep_recursion
from lemmacheck.output.claim_findings import reviews_of
from lemmacheck.output.findings import Review
from lemmacheck.writing import write_whole

_FORMATS = {".html": "html", ".htm": "html", ".md": "markdown", ".tex": "latex"}
# Each format has a comment with these words near its top. The checksum of all the rest is put after them.
SIGNATURE = "Written by lemmacheck report"
_SEALED = re.compile(rf"{SIGNATURE}, checksum [0-9a-f]+")


def require_format(output: str) -> None:
    """Raises ClaimError now for what would otherwise fail after all the claims have been checked."""
    path = Path(output)
    if path.suffix.lower() not in _FORMATS:
        raise ClaimError(f"cannot tell a report's format from `{output}`", "End its name in .html, .md or .tex.")
    if not os.path.isdir(path.parent):
        raise ClaimError(f"there is no folder `{path.parent}` for the report", "Create it, or choose another place.")
    exists = os.path.exists(path)
    can_replace = not exists or (os.path.isfile(path) and os.access(path, os.R_OK | os.W_OK))
    if not can_replace or not os.access(path.resolve().parent, os.W_OK):
        raise ClaimError(f"cannot write to `{output}`", "Choose a file that you may write.")
    if exists:
        _require_replaceable(path)


def _require_replaceable(path: Path) -> None:
    """Reports share their suffixes with a paper's source and with a review, and people add their own text to them."""
    text, remedy = path.read_text("utf-8-sig", "replace"), "Choose another name, or move that file away first."
    if not text.strip():
        return
    if SIGNATURE not in text:
        raise ClaimError(f"`{path}` exists and is not a report", remedy)
    if not _SEALED.search(text):
        raise ClaimError(f"`{path}` is a report without a checksum, so it may have been edited", remedy)
    if text != _sealed(_SEALED.sub(SIGNATURE, text, count=1)):
        raise ClaimError(f"`{path}` has been edited since it was written", remedy)


def _sealed(text: str) -> str:
    checksum = hashlib.sha256(text.encode()).hexdigest()[:16]
    return text.replace(SIGNATURE, f"{SIGNATURE}, checksum {checksum}", 1)


def write_report(
    checked: Sequence[tuple[Claim, Verdict]], output: str, unchecked: Sequence[ClaimError] = (), *, full: bool = False
) -> None:
    write_reviews(reviews_of(checked, unchecked), output, full=full)


def write_reviews(reviews: Sequence[Review], output: str, *, full: bool = False) -> None:
    """HTML folds what is not a finding. The other formats leave it out, unless they are to be `full`."""
    from lemmacheck.output.report.contents import report_of

    form = _FORMATS.get(Path(output).suffix.lower(), "html")
    with deep_recursion():
        text = import_module(f"{__name__}.{form}").render(report_of(reviews, full=full or form == "html"))
    # The file may have been edited while the claims were checked.
    require_format(output)
    try:
        write_whole(Path(output), _sealed(text))
    except OSError as error:
        raise ClaimError(
            f"cannot write to `{output}`: {error.strerror}", "Make room, or choose another place."
        ) from None
