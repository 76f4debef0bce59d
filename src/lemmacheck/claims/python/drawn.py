"""Values drawn from any Hypothesis strategy, written as the text of a witness and read back as exact constants."""

import ast
import dataclasses
import math
import re
from collections.abc import Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from lemmacheck.claims.python.operands import as_typed, node_of
from lemmacheck.claims.python.runs import Rejected, Untraceable
from lemmacheck.claims.python.traced import Traced
from lemmacheck.terms import graph
from lemmacheck.terms.floats import to_float

_INTEGER = re.compile(r"-?[0-9]+")
_REAL = re.compile(r"(-?[0-9]+(?:\.0|/[0-9]+)?)(?:\*2\^(-?[0-9]{1,4}))?")
_SEQUENCES = {"tuple": tuple, "set": set, "frozenset": frozenset}


def _real(x: Any) -> str:
    """A whole real is written 3.0, so that it is not read back as an int."""
    if not math.isfinite(x):
        raise Rejected
    # The strategy floats(0, 0.1) can yield the float 0.1, which a claim reads as 1/10.
    value = (isinstance(x, float) and as_typed(x)) or Fraction(x)
    twos = (value.numerator & -value.numerator).bit_length() - (value.denominator & -value.denominator).bit_length()
    if value and abs(twos) > 64 and value.denominator % 5:
        return f"{value / Fraction(2) ** twos}*2^{twos}"
    return f"{value}.0" if value.denominator == 1 else str(value)


def written(value: Any, classes: Mapping[str, Any]) -> Any:
    """Raises Rejected for NaN and infinity, which are no reals, and Untraceable for what has no written form."""
    kind = type(value)
    if isinstance(value, np.generic):
        return written(value.item(), classes)
    if value is None or kind in (bool, int, str, bytes):
        return repr(value)
    if kind in (float, Fraction, Decimal):
        return _real(value)
    if kind is list:
        return [written(item, classes) for item in value]
    if kind is np.ndarray and value.dtype.kind in "biuf":
        empty = {} if value.size else {"shape": written(list(value.shape), classes)}
        return {"array": written(value.tolist(), classes), **empty}
    if kind in _SEQUENCES.values():
        items = [written(item, classes) for item in value]
        return {kind.__name__: items if kind is tuple else sorted(items, key=str)}
    if kind is dict:
        return {"dict": [written(list(pair), classes) for pair in value.items()]}
    if classes.get(kind.__name__) is kind and _is_record(kind):
        names = getattr(kind, "_fields", None) or [field.name for field in dataclasses.fields(value) if field.init]
        return {kind.__name__: {name: written(getattr(value, name), classes) for name in names}}
    raise Untraceable(f"a drawn {kind.__name__} cannot be written in a witness; build it in a @generator")


def _is_record(kind: Any) -> bool:
    return isinstance(kind, type) and (dataclasses.is_dataclass(kind) or hasattr(kind, "_fields"))


def read(text: Any, classes: Mapping[str, Any], traced: bool) -> Any:
    """The value again, its reals as exact traced constants or as floats. Raises ValueError for malformed text."""
    match text:
        case str() if _INTEGER.fullmatch(text):
            return int(text)
        case str() if real := _REAL.fullmatch(text):
            value = Fraction(real[1]) * Fraction(2) ** int(real[2] or 0)
            return Traced(graph.const(value)) if traced else np.float64(to_float(value))
        case str():
            return ast.literal_eval(text)
        case list():
            return [read(item, classes, traced) for item in text]
        case {"array": _, "shape": shape}:
            return np.zeros(read(shape, classes, False))
        case {"array": entries}:
            plain = np.array(read(entries, classes, False))
            return Traced(node_of(read(entries, classes, True))) if traced and plain.dtype == float else plain
        case {"dict": list(pairs)}:
            return {read(key, classes, False): read(value, classes, traced) for key, value in pairs}
    ((name, content),) = text.items()
    if name in _SEQUENCES:
        return _SEQUENCES[name](read(content, classes, traced))
    if not _is_record(classes.get(name)):
        raise ValueError(f"`{name}` is no dataclass or named tuple in the claim's file")
    return classes[name](**{field: read(value, classes, traced) for field, value in content.items()})


def has_long_real(texts: Any) -> bool:
    """Whether some value is a float with all its digits in use."""
    return bool(re.search(r"[0-9]{13}[/*]", str(texts)))
