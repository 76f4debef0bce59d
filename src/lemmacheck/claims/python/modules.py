"""Reads the claims of a Python file, by running it."""

import contextlib
import hashlib
import linecache
import os
import sys
import traceback
import types
from collections.abc import Iterator
from pathlib import Path

from lemmacheck.claims.claim import Claim
from lemmacheck.claims.python import claims, recompiling
from lemmacheck.errors import ClaimError

# Under this name a claim file's module lists its claims, once it has run to its end.
_FOUND = "__lemmacheck_claims__"


def claims_in_module(path: Path, file: str) -> list[Claim | ClaimError]:
    """The claims that the file defines, in order. If it fails part of the way, those before the failure still run."""
    location = os.path.abspath(path)
    source = path.read_bytes()
    module = types.ModuleType(f"claims_{path.stem}_{hashlib.sha256(os.fsencode(location)).hexdigest()[:8]}")
    module.__file__, sys.modules[module.__name__] = location, module
    recompiling.claim_folders.append(os.path.dirname(location))
    linecache.checkcache(location)
    found: list[Claim | ClaimError] = []
    outer, claims.collected = claims.collected, found
    try:
        # What the file prints must not end up inside --json.
        with _beside(os.path.dirname(location)), contextlib.redirect_stdout(sys.stderr):
            exec(compile(source, location, "exec", dont_inherit=True), module.__dict__)
    except (Exception, SystemExit) as error:
        found.append(_import_error(error, location, file))
    finally:
        claims.collected = outer
    module.__dict__[_FOUND] = found
    return [entry for entry in found if entry.file == file]


def file_that_made(claim: claims.PythonClaim) -> str | None:
    """The claim file that gives this very claim when it is run, if there is one."""
    namespace = claim.function.__globals__
    return namespace["__file__"] if claim in namespace.get(_FOUND, []) else None


@contextlib.contextmanager
def _beside(folder: str) -> Iterator[None]:
    """Makes the folder's modules importable. They are forgotten afterwards, since another folder may reuse a name."""
    before, bytecode = set(sys.modules), sys.dont_write_bytecode
    sys.path.insert(0, folder)
    sys.dont_write_bytecode = True
    try:
        yield
    finally:
        sys.path.remove(folder)
        sys.dont_write_bytecode = bytecode
        for name in set(sys.modules) - before:
            if os.path.dirname(getattr(sys.modules[name], "__file__", None) or "") == folder:
                del sys.modules[name]


def _import_error(error: BaseException, location: str, file: str) -> ClaimError:
    lines = [line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == location]
    line = lines[-1] if lines else getattr(error, "lineno", None)
    if isinstance(error, ClaimError):
        return ClaimError(error.problem, error.remedy, error.place).within(file, line)
    problem = f"the file cannot be imported: {type(error).__name__}: {error}"
    return ClaimError(problem, "Mend it: a Python claim file is run when it is read.").within(file, line)
