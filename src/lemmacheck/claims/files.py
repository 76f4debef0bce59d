"""Which files hold claims. The pytest plugin asks this of every file, so it imports nothing heavy."""

from pathlib import Path

_NOT_CLAIMS = ("pyproject.toml", "ruff.toml", "conftest.py", "setup.py")


def is_claim_file(path: Path) -> bool:
    if path.name.startswith((".", "_")) or path.name in _NOT_CLAIMS:
        return False
    # Reading a Python file runs it, so only one that uses the decorator counts.
    return path.suffix.lower() == ".toml" or (path.suffix == ".py" and path.is_file() and _uses_decorator(path))


def _uses_decorator(path: Path) -> bool:
    source = path.read_bytes()
    return b"lemmacheck" in source and (b"@claim" in source or b"@lemmacheck.claim" in source)
