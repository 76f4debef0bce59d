"""`lemmacheck init`: a small suite that passes at once, with its GitHub Actions workflow."""

import json
import os
from collections.abc import Iterator
from importlib import metadata, resources
from pathlib import Path
from urllib.parse import urlsplit

from lemmacheck.errors import ClaimError
from lemmacheck.writing import write_whole

_FILES = {"claims.toml": "properties/starter.toml", "workflow.yml": ".github/workflows/lemmacheck.yml"}
_UNKNOWN_SOURCE = "./vendor/lemmacheck"


def create(folder: Path) -> Iterator[str]:
    """Writes the files that are not there yet, and says what it did."""
    source = _public_source()
    for template, name in _FILES.items():
        path = folder / name
        text = resources.files(__name__).joinpath(template).read_text(encoding="utf-8")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if os.path.lexists(path):
                yield f"Kept {path}, which is already there."
                continue
            write_whole(path, text.replace("SOURCE_OF_THIS_INSTALL", (source or _UNKNOWN_SOURCE).replace("'", "''")))
        except OSError as error:
            raise ClaimError(
                f"cannot write {path}: {error.strerror}", "Choose a folder that you can write to."
            ) from None
        yield f"Wrote {path}."
    if not source:
        yield f"The workflow installs lemmacheck from {_UNKNOWN_SOURCE}. Put a copy or a git submodule there,"
        yield "or set the repository variable LEMMACHECK to another source, such as git+https://HOST/lemmacheck.git."
    yield "Next: run `lemmacheck check` or `pytest` there, then put your own lemmas under properties/."


def _public_source() -> str:
    """The git commit that this copy was installed from, if a CI runner could fetch it without our credentials."""
    origin = json.loads(metadata.distribution("lemmacheck").read_text("direct_url.json") or "{}")
    url = urlsplit(origin.get("url", ""))
    if "vcs_info" not in origin or url.scheme != "https" or url.username:
        return ""
    return f"git+{origin['url']}@{origin['vcs_info']['commit_id']}"
