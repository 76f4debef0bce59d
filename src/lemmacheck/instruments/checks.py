"""Input validation shared by the instruments: bad input is refused with its name and its place."""

from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.float64]
# A NumPy array, or a traced one that stands in for it inside a claim.
Array: TypeAlias = Any


def is_traced(value: object) -> bool:
    """Whether `value` overrides NumPy's functions without being an array, as the entries of a claim do."""
    return hasattr(value, "__array_function__") and not isinstance(value, np.ndarray | np.generic)


def real_array(name: str, value: Array, *, ndim: int | tuple[int, ...] | None = None) -> Array:
    """`value` as a non-empty, finite float64 array. A traced array has only its shape checked."""
    array = value if is_traced(value) else _finite_floats(name, value)
    allowed = (ndim,) if isinstance(ndim, int) else ndim
    if allowed is not None and array.ndim not in allowed:
        wanted = " or ".join(map(str, allowed))
        raise ValueError(f"{name} must have {wanted} dimension(s), but its shape is {tuple(array.shape)}")
    if 0 in array.shape:
        raise ValueError(f"{name} is empty (shape {tuple(array.shape)}); give at least one value")
    return array


def _finite_floats(name: str, value: ArrayLike) -> Floats:
    try:
        given = np.asarray(value)
        if given.dtype.kind not in "biufO":
            raise TypeError(f"its entries have type {given.dtype}")
        array = given.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a rectangular array of real numbers: {error}") from error
    finite = np.isfinite(array)
    if not finite.all():
        place = np.unravel_index(np.argmin(finite), array.shape)
        index = f"[{', '.join(map(str, place))}]" if place else ""
        raise ValueError(f"{name}{index} is {array[place]}; every entry must be finite, so remove or replace it")
    return array


def epsilon_of(value: ArrayLike) -> float:
    """The rounding that concrete numbers have been through: that of float32 if they have that type."""
    kind = np.asarray(value).dtype
    return float(np.finfo(kind if kind == np.float32 else np.float64).eps)


def same_length(**arrays: Array) -> None:
    """Refuse arrays, given by name, whose first axes differ in length."""
    if len({len(array) for array in arrays.values()}) > 1:
        lengths = ", ".join(f"{name} has {len(array)}" for name, array in arrays.items())
        raise ValueError(f"lengths must match, but {lengths}")


def positive_number(name: str, value: float) -> float:
    """`value` as a finite float above 0."""
    if not isinstance(value, Real) or not 0 < float(value) < np.inf:
        raise ValueError(f"{name} must be a finite number above 0, not {value!r}")
    return float(value)


def whole_number(name: str, value: int, *, least: int = 1) -> int:
    """`value` as an int of at least `least`."""
    if not isinstance(value, Integral) or value < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}")
    return int(value)
