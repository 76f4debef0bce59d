"""Reports for a referee or an author. `contents` decides what is said; `html`, `markdown` and `latex` set it."""

import os
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from lemmacheck.claims.claim import Claim
from lemmacheck.claims.verdict import Verdict
from lemmacheck.errors import ClaimError
from lemmacheck.limits import deep_recursion

_FORMATS = {".html": "html", ".htm": "html", ".md": "markdown", ".tex": "latex"}


def require_format(output: str) -> None:
    """Raises ClaimError now for what would otherwise fail after all the claims have been checked."""
    path = Path(output)
    if path.suffix.lower() not in _FORMATS:
        raise ClaimError(f"cannot tell a report's format from `{output}`", "End its name in .html, .md or .tex.")
    if not path.parent.is_dir():
        raise ClaimError(f"there is no folder `{path.parent}` for the report", "Create it, or choose another place.")
    if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise ClaimError(f"cannot write to `{output}`", "Choose a file that you may write.")
    if path.exists() and not _is_replaceable(path):
        raise ClaimError(f"`{output}` exists and is not a report", "Choose another name, or delete that file first.")


def _is_replaceable(path: Path) -> bool:
    """Reports share their suffixes with a paper's source and with a review, which a slip must not overwrite."""
    from lemmacheck.output.report.document import SIGNATURE

    with path.open("rb") as file:
        opening = file.read(400)
    return not opening.strip() or SIGNATURE.encode() in opening


def write_report(checked: Sequence[tuple[Claim, Verdict]], output: str) -> None:
    from lemmacheck.output.report.contents import report_of

    require_format(output)
    setter = import_module(f"lemmacheck.output.report.{_FORMATS[Path(output).suffix.lower()]}")
    with deep_recursion():
        text = setter.render(report_of(checked))
    try:
        Path(output).write_text(text, encoding="utf-8")
    except OSError as error:
        raise ClaimError(f"cannot write to `{output}`: {error.strerror}", "Choose another place.") from None
