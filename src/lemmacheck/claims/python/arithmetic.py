"""Python's operators, with a traced constant wherever Python would round or NumPy would overflow."""

import operator
import weakref
from fractions import Fraction
from typing import Any

import numpy as np

from lemmacheck.claims.python.operands import node_of
from lemmacheck.claims.python.runs import Untraceable, current, note_rounding
from lemmacheck.claims.python.traced import Traced
from lemmacheck.terms import graph

_NUMBERS = (int, Fraction, np.number, np.bool_, np.ndarray)


def is_float(value: Any) -> bool:
    return isinstance(value, (float, np.floating)) or (type(value) is np.ndarray and value.dtype.kind == "f")


def lifted(value: Any) -> Any:
    return Traced(node_of(value)) if is_float(value) else value


def decimal(digits: str) -> Traced:
    return Traced(graph.const(Fraction(digits)))


def binary(name: str, a: Any, b: Any) -> Any:
    """`name` is a function of the module `operator`."""
    apply, plain_name, given = getattr(operator, name), name.removeprefix("i"), a
    if isinstance(a, str):
        return apply(a, b)
    a, b = lifted(a), lifted(b)
    if isinstance(a, complex) or isinstance(b, complex):
        note_rounding("a complex number")
    if isinstance(a, (list, tuple)) or isinstance(b, (list, tuple)):
        if plain_name == "mul" and any(isinstance(x, Traced) and not x.shape for x in (a, b)):
            # In Python this repeats the list.
            return apply(*[x.__index__() if isinstance(x, Traced) else x for x in (a, b)])
        if isinstance(a, (np.ndarray, np.generic)) and (a.ndim or plain_name != "mul"):
            b = _array(b)
        elif isinstance(b, (np.ndarray, np.generic)) and (b.ndim or plain_name != "mul") and name == plain_name:
            a = _array(a)
    if isinstance(a, _NUMBERS) and isinstance(b, (*_NUMBERS, Traced)) and not _stays_exact(plain_name, a, b):
        a = Traced(node_of(a))
    if name != plain_name and isinstance(given, np.ndarray) and a is not given and (run := current()):
        run.replaced.append(weakref.ref(given.base if isinstance(given.base, np.ndarray) else given))
    return apply(a, b)


def holds_traced(value: Any) -> bool:
    return isinstance(value, Traced) or (isinstance(value, (list, tuple)) and any(map(holds_traced, value)))


def _array(items: Any) -> Any:
    is_whole = not holds_traced(items) and np.array(items).dtype.kind in "bi"
    return np.array(items) if is_whole else Traced(node_of(items))


def _stays_exact(name: str, a: Any, b: Any) -> bool:
    """Whether Python's own result is a whole number that has not overflowed."""
    if name == "truediv" or isinstance(a, Fraction) or isinstance(b, (Fraction, Traced)):
        return False
    if (name in ("floordiv", "mod") and np.any(b == 0)) or (name == "pow" and np.any(b < 0)):
        return False
    if isinstance(a, int) and isinstance(b, int):
        return True
    kind = np.result_type(*[x for x in (a, b) if not isinstance(x, int)])
    if kind.kind not in "biu":
        return kind.kind not in "Of"
    x, y = np.asarray(a, float), np.asarray(b, float)
    if name != "lshift":
        return fits(getattr(operator, name)(x, y), kind)
    if not fits(x * 2**y, kind):
        raise Untraceable("<< overflows NumPy's integers; multiply by a power of 2")
    return True


def fits(in_floats: Any, kind: np.dtype) -> bool:
    """NumPy's integers wrap around in silence. If they may have, a plain run is no judge of this case."""
    limits = np.iinfo(int if kind.kind == "b" else kind)
    if np.all((limits.min / 2 <= in_floats) & (in_floats <= limits.max / 2)):
        return True
    if kind == np.int64 and (run := current()):
        run.has_overflow = True
    return False
