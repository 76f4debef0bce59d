"""Pickles a task for a process that shares no memory with this one."""

import copyreg
import dataclasses
import functools
import io
import linecache
import marshal
import pkgutil
import sys
import types
from pathlib import Path
from typing import Any

import cloudpickle

from lemmacheck.claims.claim import Claim
from lemmacheck.claims.files import shown
from lemmacheck.claims.python.claims import PythonClaim
from lemmacheck.claims.python.modules import claims_in_module, file_that_made
from lemmacheck.engine.workers.work import Task


def pickled(task: Task) -> bytes:
    with io.BytesIO() as stream:
        pickler = _Pickler(stream)
        try:
            pickler.dump(task)
        finally:
            for module in pickler.by_value:
                cloudpickle.unregister_pickle_by_value(module)
        return stream.getvalue()


class _Pickler(cloudpickle.Pickler):
    def __init__(self, stream: io.BytesIO) -> None:
        super().__init__(stream)
        self.by_value: set[types.ModuleType] = set()

    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, Claim):
            return self.reduced_claim(thing)
        if isinstance(thing, types.CodeType):
            # The tracer reads a function's source. cloudpickle drops the file's name, and a notebook's cell has none.
            return _with_source, (marshal.dumps(thing), linecache.getlines(thing.co_filename))
        if isinstance(thing, types.BuiltinFunctionType) and thing.__module__ not in (None, *sys.modules):
            # Hypothesis's compiled functions give only the last part of their module's name.
            modules = sys.modules.copy().items()
            if home := next(
                (name for name, m in modules if getattr(m, "__dict__", {}).get(thing.__name__) is thing), ""
            ):
                return pkgutil.resolve_name, (f"{home}:{thing.__name__}",)
        if isinstance(thing, _WithClasses):
            return _with_classes, (thing.function, thing.classes)
        return super().reducer_override(thing)

    def reduced_claim(self, claim: Claim) -> Any:
        """Its fields, without what has been worked out from them."""
        fields = {field.name: getattr(claim, field.name) for field in dataclasses.fields(claim)}
        if isinstance(claim, PythonClaim):
            if file := file_that_made(claim):
                return _claim_from_file, (file, claim.id), {"used": claim.used, "file": claim.file}
            # Importing the claim's own module would run a script, or a test, a second time.
            if module := sys.modules.get(claim.function.__module__):
                cloudpickle.register_pickle_by_value(module)
                self.by_value.add(module)
            # These need more of the module than the function names, which is all that cloudpickle takes.
            fields |= {"wording": claim.wording, "function": _WithClasses(claim.function)}
        return copyreg.__newobj__, (type(claim),), fields  # type: ignore[attr-defined]


def _with_source(marshalled: bytes, lines: list[str]) -> types.CodeType:
    code = marshal.loads(marshalled)
    linecache.cache[code.co_filename] = sum(map(len, lines)), None, lines, code.co_filename
    return code


class _WithClasses:
    """A witness names a drawn dataclass or named tuple as the claim's module does."""

    def __init__(self, function: Any) -> None:
        self.function = function
        classes = {name: kind for name, kind in function.__globals__.items() if isinstance(kind, type)}
        self.classes = {n: k for n, k in classes.items() if dataclasses.is_dataclass(k) or issubclass(k, tuple)}


def _with_classes(function: Any, classes: dict[str, type]) -> Any:
    function.__globals__.update(classes)
    return function


@functools.cache
def _claims_of(file: str) -> list[Any]:
    return claims_in_module(Path(file), shown(file))


def _claim_from_file(file: str, name: str) -> Claim:
    """Running the file again also makes what cannot be pickled, such as a model on a device or an open file."""
    entries = _claims_of(file)
    if claim := next((entry for entry in entries if isinstance(entry, Claim) and entry.id == name), None):
        return claim
    raise LookupError(f"run again, {shown(file)} no longer gives it. {entries[-1] if entries else ''}")
