"""The array that stands in for real inputs, and records on the graph what NumPy code does with them."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any

import numpy as np
from flint import ctx

from lemmacheck.claims.python import rules
from lemmacheck.claims.python.operands import MOST_ENTRIES, broadcast, node_of, number, truth
from lemmacheck.claims.python.runs import Untraceable, current, note_rounding
from lemmacheck.lowering import constant_node
from lemmacheck.terms import exact as exactly
from lemmacheck.terms import graph
from lemmacheck.terms.floats import Program
from lemmacheck.terms.graph import Node

_NO_TRUTH = (
    "a traced value has no truth value; write np.where for `if`, and &, | and ~ for `and`, `or`, `not` and a < b < c"
)
_NO_NUMBER = "a traced value cannot become a plain number; keep to NumPy's functions, and np.stack to build arrays"
_NO_INDEX = "a traced value cannot be an index or a mask; select with np.where"
_METHODS = ("sum", "prod", "mean", "min", "max", "all", "any", "var", "std", "cumsum", "cumprod", "clip", "dot")
_METHODS += ("trace", "diagonal", "ravel", "squeeze", "swapaxes", "repeat", "take", "copy")  # type: ignore[assignment]
_METHODS += ("argmin", "argmax", "argsort", "nonzero", "round")  # type: ignore[assignment]


class Traced(np.lib.mixins.NDArrayOperatorsMixin):
    """A slice is a view, as in NumPy: it holds the array that it looks into, and its positions there."""

    __slots__ = ("_base", "_node", "_where")

    def __init__(self, node: Node, base: "Traced | None" = None, where: np.ndarray | None = None) -> None:
        if node.size > MOST_ENTRIES:
            raise Untraceable(f"an array has more than {MOST_ENTRIES:,} entries")
        if node.partial and base is None and (run := current()) and run.open_tries:
            raise Untraceable("a traced value raises no error for `except` to catch; test for the case instead")
        self._node, self._base, self._where = node, base, where

    @property
    def node(self) -> Node:
        return self._node if self._base is None else graph.gather(self._base.node, self._where)

    @property
    def shape(self) -> graph.Shape:
        return self._node.shape if self._where is None else self._where.shape

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return self._node.size if self._where is None else self._where.size

    @property
    def dtype(self) -> np.dtype:
        return np.dtype(bool if self._node.condition else float)

    @property
    def T(self) -> "Traced":
        return self._rearranged(np.transpose)

    @property
    def is_constant(self) -> bool:
        return not graph.variables_in(self._node if self._base is None else self._base.node)

    def _storage(self) -> tuple["Traced", np.ndarray]:
        return (self, graph.positions(self._node)) if self._base is None else (self._base, np.asarray(self._where))

    def _rearranged(self, function: Callable[[np.ndarray], Any]) -> "Traced":
        base, old = self._storage()
        new = function(old)
        is_view = isinstance(new, np.ndarray) and np.may_share_memory(new, old)
        return Traced(base.node, base, new) if is_view else Traced(graph.gather(base.node, new))

    def __getitem__(self, index: Any) -> "Traced":
        return self._rearranged(lambda where: where[_concrete_index(index)])

    def __setitem__(self, index: Any, value: Any) -> None:
        if isinstance(index, Traced) and index.shape == self.shape and index.dtype == bool and not np.ndim(value):
            index, value = ..., np.where(index, value, self)
        base, where = self._storage()
        old, new = base.node, truth(value) if base.node.condition else number(value)
        places = graph.positions(old)
        target = where[_concrete_index(index)]
        places.flat[np.ravel(target)] = old.size + np.broadcast_to(graph.positions(new), np.shape(target)).ravel()
        base._node = graph.gather(graph.join([old, new], (old.size + new.size,)), places)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a single number has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator["Traced"]:
        return (self[i] for i in range(len(self)))

    def reshape(self, *shape: Any) -> "Traced":
        return self._rearranged(lambda where: where.reshape(*shape))

    def transpose(self, *axes: Any) -> "Traced":
        return self._rearranged(lambda where: where.transpose(*axes))

    def flatten(self) -> "Traced":
        return self._rearranged(np.ndarray.flatten)

    def astype(self, kind: Any) -> Any:
        if np.dtype(kind) == np.float64 or np.dtype(kind) == bool:
            return Traced(number(self) if np.dtype(kind) == np.float64 else truth(self))
        if np.dtype(kind).kind != "i":
            raise Untraceable(f"{np.dtype(kind)} cannot be traced; keep to float, int and bool")
        whole = Traced(number(self)) if self.dtype == bool else self.__trunc__()
        return whole.integers().astype(kind) if self.is_constant else whole

    def __getattr__(self, name: str) -> Any:
        if name not in _METHODS:
            raise AttributeError(f"a traced array has no `{name}`")
        return lambda *args, **options: getattr(np, name)(self, *args, **options)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, out: Any = None, **options: Any) -> Any:
        if any(getattr(type(item), "__array_ufunc__", True) is None for item in inputs):
            return NotImplemented
        if not _is_tracing():
            return _on_constants(
                getattr(ufunc, method), ufunc.__name__, inputs, options | {"out": out} if out else options
            )
        if rule := rules.ufunc_rule(ufunc.__name__, method):
            result = Traced(rule(*inputs, **options))
        else:
            result = _on_constants(getattr(ufunc, method), ufunc.__name__, inputs, options)
        if out is None or not np.ndim(out[0]):
            return result
        out[0][...] = result
        return out[0]

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        if function in (np.shape, np.ndim, np.size):
            return function(np.broadcast_to(0, self.shape), *args[1:], **options)
        if not _is_tracing():
            return _on_constants(function, function.__name__, args, options)
        if function is np.einsum and len(args) == 2 and rules.sums_nothing(args[0]):
            return self._rearranged(lambda where: np.einsum(args[0], where))
        if function in rules.VIEWS and self is args[0] and (function is not np.diag or self.ndim == 2):
            return self._rearranged(lambda where: function(where, *args[1:], **options))
        if function is np.fill_diagonal and self is args[0] and self.ndim == 2:
            return self.__setitem__(np.diag_indices(min(self.shape)), args[1])
        if function in rules.FUNCTIONS and not (function is np.where and len(args) == 1):
            return Traced(rules.FUNCTIONS[function](*args, **options))
        return _on_constants(function, function.__name__, args, options)

    def entries(self, problem: str) -> np.ndarray:
        """The exact entries of a constant."""
        if not self.is_constant:
            raise Untraceable(problem)
        with ctx.workprec(exactly.PRECISIONS[1]):
            return np.array(exactly.evaluate([self.node], {}, exactly.Arithmetic())[self.node], dtype=object)

    def truths(self, problem: str = _NO_TRUTH) -> np.ndarray:
        entries = Traced(truth(self)).entries(problem)
        if not all(isinstance(entry, bool) for entry in entries.flat):
            raise Untraceable("it branches on a comparison that is undefined or too close to call")
        return entries.astype(bool)

    def integers(self, problem: str = _NO_NUMBER) -> np.ndarray:
        entries = self.entries(problem)
        if not all(getattr(entry, "q", None) == 1 for entry in entries.flat):
            raise Untraceable("a whole number is needed where the value is not one")
        return np.array([int(entry.p) for entry in entries.flat]).reshape(self.shape)

    def __bool__(self) -> bool:
        return bool(self.truths())

    def __index__(self) -> int:
        return int(self.integers(_NO_INDEX))

    def __int__(self) -> int:
        return int(self.__trunc__().integers())

    def __trunc__(self) -> "Traced":
        return abs(self).__floor__() * np.sign(self)

    def __floor__(self) -> "Traced":
        return Traced(graph.apply("floor", number(self)))

    def __ceil__(self) -> "Traced":
        return -(-self).__floor__()

    def __round__(self, digits: int | None = None) -> "Traced":
        """As in Python, a half goes to the even neighbour."""
        scale = Fraction(10) ** (digits or 0)
        up = (self * scale + Fraction(1, 2)).__floor__()
        return (up - (up - self * scale == Fraction(1, 2)) * (up % 2)) / scale

    def __copy__(self) -> "Traced":
        return Traced(self.node)

    def __deepcopy__(self, memo: Any) -> "Traced":
        return Traced(self.node)

    def __float__(self) -> float:
        return float(self.__array__())

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        if self.dtype == bool:
            return self.truths(_NO_NUMBER).astype(dtype or bool)
        if not self.is_constant:
            raise Untraceable(_NO_NUMBER)
        note_rounding("a value that was converted to a float")
        return Program([self.node]).run({})[self.node][..., 0].astype(dtype or float)

    def __format__(self, spec: str) -> str:
        return format(np.asarray(self)[()], spec) if self.is_constant else super().__format__(spec)

    def __repr__(self) -> str:
        return f"Traced({self.node!r})"


def _is_tracing() -> bool:
    """In a plain run, an exact constant from the top of a file acts as the nearest float."""
    return (run := current()) is None or run.traced


def _concrete_index(index: Any) -> Any:
    if isinstance(index, tuple):
        return tuple(map(_concrete_index, index))
    if isinstance(index, Traced):
        return index.truths(_NO_INDEX) if index.dtype == bool else index.integers(_NO_INDEX)
    return index


def _on_constants(function: Any, name: str, args: Any, options: dict[str, Any]) -> Any:
    """A function with no rule can still run on the floats nearest to constants."""

    def plain(value: Any) -> Any:
        if isinstance(value, Traced) and not value.is_constant:
            raise Untraceable(f"`{name}` has no rule for traced values; write it with simpler NumPy functions")
        if isinstance(value, (list, tuple)):
            return (tuple if isinstance(value, tuple) else list)(map(plain, value))
        return np.asarray(value)[()] if isinstance(value, Traced) else value

    return function(*map(plain, args), **{key: plain(value) for key, value in options.items()})


def exact(value: Any) -> Any:
    """A constant with no rounding in it: a formula such as "sqrt(2)/3", or floats, as the rationals that they hold."""
    if isinstance(value, (str, Traced)):
        node = constant_node(value, "exact") if isinstance(value, str) else value.node
    else:
        if (entries := np.asarray(value)).dtype.kind in "bi":
            return value
        node = graph.reshape(node_of([Fraction(x) for x in entries.ravel().tolist()]), entries.shape)
    run = current()
    return np.asarray(Traced(node))[()] if run and not run.traced else Traced(node)


def pairwise_distances(points: Any) -> Any:
    """The Euclidean distances between the rows of an array of shape (n, d)."""
    if isinstance(points, Traced):
        return Traced(graph.make("distances", (number(points),), (len(points), len(points))))
    return np.linalg.norm(points[:, None] - points, axis=2)


def filled(shape: Any, fill_value: Any) -> Traced:
    return Traced(broadcast(node_of(fill_value), np.broadcast_shapes(shape)))
