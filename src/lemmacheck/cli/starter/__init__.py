"""`lemmacheck init`: a small suite with its GitHub Actions workflow or, beside a paper, a workflow that scans it."""

import json
import os
import re
import shlex
from collections.abc import Iterator
from importlib import metadata, resources
from pathlib import Path
from urllib.parse import urlsplit

from lemmacheck.errors import ClaimError
from lemmacheck.output.sealing import SIGNATURE
from lemmacheck.writing import write_whole

_CLAIMS = {"claims.toml": "properties/starter.toml", "workflow.yml": ".github/workflows/lemmacheck.yml"}
_PAPER = {"scanning.yml": ".github/workflows/lemmacheck-scan.yml"}
_DOCUMENT = re.compile(rb"^[ \t]*\\documentclass(?!.*\{(?:standalone|subfiles|beamer)\})", re.MULTILINE)
_UNKNOWN_SOURCE = "./vendor/lemmacheck"


def create(folder: Path) -> Iterator[str]:
    """Writes the files that are not there yet, and says what it did."""
    source, paper = _public_source(), _main_file(folder)
    files = _CLAIMS if not paper else _PAPER | (_CLAIMS if (folder / "properties").is_dir() else {})
    for template, name in files.items():
        path = folder / name
        text = resources.files(__name__).joinpath(template).read_text(encoding="utf-8")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if os.path.lexists(path):
                yield f"Kept {path}, which is already there."
                continue
            text = text.replace("SOURCE_OF_THIS_INSTALL", (source or _UNKNOWN_SOURCE).replace("'", "''"))
            write_whole(path, text.replace("MAIN_FILE", json.dumps(f"./{paper}")))
        except OSError as error:
            raise ClaimError(
                f"cannot write {path}: {error.strerror}", "Choose a folder that you can write to."
            ) from None
        yield f"Wrote {path}."
    if not source:
        yield f"The workflow installs lemmacheck from {_UNKNOWN_SOURCE}. Put a copy or a git submodule there,"
        yield "or set the repository variable LEMMACHECK to another source, such as git+https://HOST/lemmacheck.git."
    if paper:
        yield f"Next: run `lemmacheck scan {shlex.quote(paper)}` there. For another paper, set PAPER in the workflow."
    else:
        yield "Next: run `lemmacheck check` or `pytest` there, then put your own lemmas under properties/."


def _main_file(folder: Path) -> str:
    """Of a LaTeX paper in the folder or just below it: main.tex if there is one, and else the longest."""
    files = [file for pattern in ("*.tex", "*/*.tex") for file in folder.glob(pattern) if file.is_file()]
    texts = {file.relative_to(folder): file.read_bytes() for file in files if os.access(file, os.R_OK)}
    papers = [file for file, text in texts.items() if _DOCUMENT.search(text) and SIGNATURE.encode() not in text[:200]]
    papers.sort(key=lambda file: (len(file.parts), file.stem != "main", -len(texts[file]), file))
    return papers[0].as_posix() if papers else ""


def _public_source() -> str:
    """The git commit that this copy was installed from, if a CI runner could fetch it without our credentials."""
    origin = json.loads(metadata.distribution("lemmacheck").read_text("direct_url.json") or "{}")
    url = urlsplit(origin.get("url", ""))
    if "vcs_info" not in origin or url.scheme != "https" or url.username:
        return ""
    return f"git+{origin['url']}@{origin['vcs_info']['commit_id']}"
