"""Reports for a referee or an author. `contents` decides what is said; `html`, `markdown` and `latex` set it."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from lemmacheck.claims.claim import Claim
from lemmacheck.claims.verdict import Verdict
from lemmacheck.errors import ClaimError
from lemmacheck.limits import deep_recursion
from lemmacheck.output.claim_findings import reviews_of
from lemmacheck.output.findings import Review
from lemmacheck.output.sealing import require_writable, write_sealed

FORMATS = {".html": "html", ".htm": "html", ".md": "markdown", ".tex": "latex"}


def require_format(output: str) -> None:
    require_writable(output, list(FORMATS))


def write_report(
    checked: Sequence[tuple[Claim, Verdict]], output: str, unchecked: Sequence[ClaimError] = (), *, full: bool = False
) -> None:
    write_reviews(reviews_of(checked, unchecked), output, full=full)


def write_reviews(reviews: Sequence[Review], output: str, *, full: bool = False) -> None:
    """HTML folds what is not a finding. The other formats leave it out, unless they are to be `full`."""
    from lemmacheck.output.report.contents import report_of

    require_format(output)
    form = FORMATS[Path(output).suffix.lower()]
    with deep_recursion():
        text = import_module(f"{__name__}.{form}").render(report_of(reviews, full=full or form == "html"))
    write_sealed(output, text)
