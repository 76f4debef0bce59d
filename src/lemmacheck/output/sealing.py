"""Output files carry a checksum, so that one which a person has written or edited is never replaced."""

import hashlib
import os
import re
from collections.abc import Sequence
from pathlib import Path

from lemmacheck.errors import ClaimError
from lemmacheck.writing import write_whole

# Each file has a comment with these words near its top. The checksum of all the rest is put after them.
SIGNATURE = "Written by lemmacheck"
_SEALED = re.compile(rf"{SIGNATURE}, checksum [0-9a-f]+")


def require_writable(output: str, suffixes: Sequence[str] = ()) -> None:
    """Raises ClaimError now for what would otherwise fail after all the work."""
    path = Path(output)
    if suffixes and path.suffix.lower() not in suffixes:
        raise ClaimError(f"cannot tell the format from `{output}`", f"End its name in {' or '.join(suffixes)}.")
    if not os.path.isdir(path.parent):
        raise ClaimError(f"there is no folder `{path.parent}`", "Create it, or choose another place.")
    exists = os.path.exists(path)
    can_replace = not exists or (os.path.isfile(path) and os.access(path, os.R_OK | os.W_OK))
    if not can_replace or not os.access(path.resolve().parent, os.W_OK):
        raise ClaimError(f"cannot write to `{output}`", "Choose a file that you may write.")
    if exists:
        _require_replaceable(path)


def _require_replaceable(path: Path) -> None:
    text, remedy = path.read_text("utf-8-sig", "replace"), "Choose another name, or move that file away first."
    if not text.strip():
        return
    if SIGNATURE not in text:
        raise ClaimError(f"`{path}` exists, and lemmacheck did not write it", remedy)
    if not _SEALED.search(text):
        raise ClaimError(f"`{path}` has no checksum, so it may have been edited", remedy)
    if text != _sealed(_SEALED.sub(SIGNATURE, text, count=1)):
        raise ClaimError(f"`{path}` has been edited since it was written", remedy)


def _sealed(text: str) -> str:
    checksum = hashlib.sha256(text.encode()).hexdigest()[:16]
    return text.replace(SIGNATURE, f"{SIGNATURE}, checksum {checksum}", 1)


def write_sealed(output: str, text: str) -> None:
    # The file may have been edited during the work.
    require_writable(output)
    try:
        write_whole(Path(output), _sealed(text))
    except OSError as error:
        remedy = "Make room, or choose another place."
        raise ClaimError(f"cannot write to `{output}`: {error.strerror}", remedy) from None
