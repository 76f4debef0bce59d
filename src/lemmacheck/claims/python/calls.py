"""What a traced function calls. A result is trusted only if its call is known to be exact; any other may be rounded."""

import collections
import functools
import itertools
import math
import operator
import types
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from lemmacheck.claims.python import rules
from lemmacheck.claims.python.arithmetic import binary, decimal, fits, holds_traced, is_float, lifted
from lemmacheck.claims.python.operands import as_typed, node_of, number
from lemmacheck.claims.python.recompiling import adopt, is_users
from lemmacheck.claims.python.runs import Run, Untraceable, assume, current, note_rounding
from lemmacheck.claims.python.traced import Traced, exact, filled

# These compute nothing, or compute with Python's own integers: by module, and then by name.
_PLAIN_MODULES = ("itertools", "collections", "_collections", "copy", "dataclasses", "heapq", "_heapq", "_bisect")
_PLAIN = {
    "builtins": "abs all any bin bool callable chr dict enumerate filter frozenset getattr issubclass iter len list map"
    " next object ord print range repr reversed set setattr slice sorted str tuple zip",
    "math": "comb factorial gcd isqrt lcm perm",
    "_operator": "and_ or_ xor not_ neg abs eq ne lt le gt ge index getitem contains",
    "operator": "itemgetter attrgetter",
    "functools": "cache lru_cache partial wraps reduce",
    "_functools": "reduce",
    "fractions": "Fraction",
}
_PLAIN_NAMES = {(module, name) for module, names in _PLAIN.items() for name in names.split()}
_CONTAINERS = (list, tuple, dict, set, frozenset, range, str, int, Fraction, types.GeneratorType)
_NUMBERS = (Traced, int, float, Fraction, np.generic)
# These call the functions that they are given.
_CALLING_BACK = {"map", "filter", "reduce", "sorted", "sort", "starmap", "groupby", "takewhile", "dropwhile"}
_CALLING_BACK |= {"filterfalse", "nsmallest", "nlargest", "defaultdict"}

# NumPy's functions and methods whose integers and truth values come from moving, comparing and counting entries.
_MOVING = """all any append arange argmax argmin argpartition argsort argwhere array_equal array_split amax amin
atleast_1d atleast_2d bincount bitwise_and bitwise_count bitwise_or bitwise_xor block broadcast_arrays
broadcast_shapes broadcast_to ceil clip column_stack compress concatenate copy count_nonzero delete diag diag_indices
diagonal equal expand_dims fill fill_diagonal flatnonzero flatten flip fliplr flipud floor full_like gcd greater
greater_equal hstack indices insert intersect1d invert isfinite isin isinf isnan item ix_ less less_equal lexsort
logical_and logical_not logical_or logical_xor max maximum meshgrid min minimum moveaxis ndenumerate ndim ndindex
nonzero not_equal ravel repeat reshape right_shift roll rot90 searchsorted select setdiff1d shape sign size sort
split squeeze stack swapaxes take take_along_axis tile tolist transpose tril tril_indices triu triu_indices union1d
unique unravel_index vstack where errstate int64 bool absolute integers permutation shuffle default_rng""".split()
# Those whose floats are 0 and 1, or are entries that they were given.
_FILLING = {"zeros", "ones", "eye", "identity", "tri", "zeros_like", "ones_like", "copy", "item", "reshape"}
# Those that add and multiply, so that their integers are exact unless they overflow.
_GROWING = """add subtract multiply negative power square floor_divide remainder sum prod cumsum cumprod diff ptp dot
matmul outer inner vdot kron tensordot einsum trace convolve polyval matrix_power""".split()


def callee(function: Any) -> Any:
    """What to call in the function's place."""
    run = current()
    if not (run and run.traced):
        return function
    if isinstance(function, (types.BuiltinFunctionType, types.FunctionType, type)) and function in _REPLACED:
        return _REPLACED[function]
    if isinstance(function, functools.partial):
        return functools.partial(callee(function.func), *function.args, **function.keywords)
    if hasattr(function, "cache_info") and is_users(getattr(function, "__wrapped__", None)):
        # The function's own cache holds what was computed in floats.
        return run.caches.setdefault(function, functools.cache(callee(function.__wrapped__)))
    code = function.__func__ if isinstance(function, types.MethodType) else function
    if (is_users(code) and adopt(code)) or (is_users(type(function)) and adopt(type(function))):
        return function
    if getattr(function, "__module__", "") == "hypothesis.control" and function.__name__ == "assume":
        return assume
    if function is exact:
        return functools.partial(_vouched, run, run.rounding)
    return functools.partial(_library_call, function)


def _vouched(run: Run, rounding_before: str, value: Any) -> Any:
    """Whatever was rounded while the argument of `exact` was computed is meant as it came out."""
    run.rounding = rounding_before
    return exact(value)


def _library_call(function: Any, /, *args: Any, **options: Any) -> Any:
    name, owner = getattr(function, "__name__", type(function).__name__), getattr(function, "__self__", None)
    # A wrapper takes the `__module__` of what it wraps.
    home = getattr(function, "__globals__", {}).get("__name__") or getattr(function, "__module__", None)
    module = str(home or type(function if owner is None else owner).__module__)
    if isinstance(function, types.MethodDescriptorType) and args:
        return callee(getattr(args[0], name))(*args[1:], **options)
    if module.partition(".")[0] == "numpy" or isinstance(function, np.ufunc):
        return _numpy_call(function, name, args, options)
    is_error = isinstance(function, type) and issubclass(function, BaseException)
    if (module, name) in _PLAIN_NAMES or module in _PLAIN_MODULES or isinstance(owner, _CONTAINERS) or is_error:
        if name in _CALLING_BACK:
            args = tuple([callee(arg) if callable(arg) else arg for arg in args])
            options = {key: callee(arg) if callable(arg) else arg for key, arg in options.items()}
        result = function(*args, **options)
        if any(isinstance(x, collections.Counter) and _floats_in([*x.values()]) for x in (owner, result)):
            note_rounding("a Counter of floats")
        return result
    result = function(*args, **options)
    # The instruments keep to NumPy's traced functions when they are given traced values.
    is_traced = module.startswith("lemmacheck.") and (holds_traced(result) or holds_traced([*args, *options.values()]))
    if not (is_traced or module.startswith("lemmacheck.claims") or _is_plain(owner) or _is_rational(module, result)):
        note_rounding(f"the result of `{name}`")
    return lifted(result)


def _is_plain(owner: Any) -> bool:
    """Such as a deque, or itertools.chain for its method from_iterable."""
    kind = owner if isinstance(owner, type) else type(owner)
    return kind.__module__ in _PLAIN_MODULES or kind is dict


def _is_rational(module: str, result: Any) -> bool:
    return module.startswith("lemmacheck.") and isinstance(result, Fraction)


def _numpy_call(function: Any, name: str, args: tuple[Any, ...], options: dict[str, Any]) -> Any:
    owner = getattr(function, "__self__", None)
    if isinstance(owner, np.ufunc):
        name, rule = owner.__name__, rules.ufunc_rule(owner.__name__, name)
    elif isinstance(function, np.ufunc):
        rule = rules.UFUNCS.get(name)
    else:
        is_method = isinstance(owner, (np.ndarray, np.generic))
        rule = rules.FUNCTIONS.get(getattr(np, name, None) if is_method else function)
        if is_method and name == "astype":
            return _converted(owner, *args, **options)
    given = (owner, *args) if isinstance(owner, (np.ndarray, np.generic)) else args
    # NumPy does not look for traced values inside lists, nor among the arguments of a method.
    if rule and given and holds_traced(given) and (isinstance(given[0], (list, tuple)) or given[0] is owner):
        return Traced(rule(*given, **options))
    result = function(*args, **options)
    if holds_traced(result) and holds_traced([*given, *options.values()]):
        return result
    if name in _GROWING and any(result is x for x in (*given, *options.values()) if isinstance(x, np.ndarray)):
        note_rounding(f"what `{name}` wrote in place")
        return result
    has_floats = any(map(is_float, result if isinstance(result, (tuple, list)) else [result]))
    if has_floats and name in _FILLING:
        is_exact = _is_typed(given) and _is_wide(result)
    elif has_floats or (name in _GROWING and _has_overflowed(function, given, options, result)):
        if rule and result is not None:
            return Traced(rule(*given, **options))
        is_exact = False
    else:
        is_known = name in (*_MOVING, *_FILLING, *_GROWING) or (name == "pad" and len(args) + len(options) == 2)
        has_seed = name != "default_rng" or bool(args or options)
        is_exact = is_known and has_seed and _is_typed([*given, *options.values()]) and _is_wide(result)
        is_exact &= name not in _GROWING or not _floats_in(given)
    if not is_exact:
        note_rounding(f"the result of `{name}`")
    return lifted(result)


def _floats_in(value: Any) -> list[float]:
    if isinstance(value, (list, tuple)):
        return [x for item in value for x in _floats_in(item)]
    return np.ravel(value).tolist() if is_float(value) else []


def _is_typed(values: Any) -> bool:
    return all(not math.isfinite(x) or as_typed(x) is not None for x in _floats_in(values))


def _is_wide(result: Any) -> bool:
    """Short floats round, and unsigned integers wrap around at 0."""
    kind = getattr(result, "dtype", None)
    return kind is None or kind.kind in "biUO" or kind == np.float64


def _has_overflowed(function: Any, given: tuple[Any, ...], options: dict[str, Any], result: Any) -> bool:
    if not (isinstance(result, (np.ndarray, np.integer)) and result.dtype.kind in "iu"):
        return result is None
    if isinstance(getattr(function, "__self__", None), (np.ndarray, np.generic)):
        function = getattr(np, function.__name__)
    first = 1 if isinstance(given[0], str) else 0
    in_floats = (*given[:first], np.asarray(given[first], float), *given[first + 1 :])
    others = {key: value for key, value in options.items() if key not in ("dtype", "out")}
    return not fits(function(*in_floats, **others), result.dtype)


def _converted(value: Any, dtype: Any, **options: Any) -> Any:
    kind = np.dtype(dtype)
    if is_float(value) or kind.kind == "f":
        return Traced(node_of(value)).astype(kind)
    result = value.astype(kind, **options)
    if not (_is_wide(result) and (kind.kind != "i" or np.array_equal(result, value))):
        note_rounding(f"the conversion to {kind}")
    return result


def _extreme(builtin: Any, ufunc: np.ufunc) -> Callable[..., Any]:
    def extreme(*args: Any, key: Any = None, **options: Any) -> Any:
        items = list(args[0]) if len(args) == 1 else args
        are_numbers = all(isinstance(x, _NUMBERS) and not getattr(x, "shape", ()) for x in items)
        if are_numbers and holds_traced(items) and not key:
            return functools.reduce(ufunc, items)
        return builtin(items, key=key and callee(key), **options)

    return extreme


def _array(make: Any) -> Callable[..., Any]:
    def array(entries: Any, dtype: Any = None, **options: Any) -> Any:
        if not holds_traced(entries):
            plain = make(entries, **options)
            if plain.dtype.kind == "i" and plain.size and plain.min() == np.iinfo(plain.dtype).min:
                note_rounding("the negative of NumPy's least integer")
            if plain.dtype.kind in "biU" or (plain.dtype == object and dtype is None):
                return plain if dtype is None or plain.dtype == dtype else _converted(plain, dtype)
        if "ndmin" in options:
            raise Untraceable("ndmin cannot be traced; use np.atleast_2d or reshape")
        found = entries if make is np.asarray and isinstance(entries, Traced) else Traced(node_of(entries))
        return found if dtype is None or found.dtype == dtype else found.astype(dtype)

    return array


def _full(shape: Any, fill_value: Any, dtype: Any = None) -> Any:
    value = _REPLACED[np.array](fill_value, dtype)
    return filled(shape, value) if isinstance(value, Traced) else np.full(shape, value)


def _of_math(ufunc: Any) -> Callable[..., Any]:
    return lambda *args: ufunc(Traced(node_of(args[0])), *args[1:])


def _logarithm(x: Any, base: Any = math.e) -> Any:
    return _of_math(np.log)(x) if base is math.e else _logarithm(x) / _logarithm(base)


def _to_integer(function: Any) -> Callable[..., Any]:
    """Where it is a constant, the result is one of Python's integers, which can repeat a list or be a key."""

    def integer(x: Any = 0, *rest: Any) -> Any:
        result = function(lifted(x), *rest)
        is_whole = isinstance(result, Traced) and result.is_constant and not rest
        return result.__index__() if is_whole and _has_value(result) else result

    return integer


def _has_value(constant: Traced) -> bool:
    return all(hasattr(entry, "q") for entry in constant.entries("").flat)


def _float(x: Any = 0) -> Any:
    if isinstance(x, str):
        return decimal(x) if math.isfinite(float(x)) else float(x)
    return x if isinstance(x, float) else Traced(number(x))


def _about_the_type(ask: Any) -> Callable[..., Any]:
    def answer(value: Any, *kinds: Any) -> Any:
        return ask(np.zeros(value.shape, value.dtype)[()] if isinstance(value, Traced) else value, *kinds)

    return answer


def _operator(name: str) -> Callable[..., Any]:
    return functools.partial(binary, name)


def _accumulate(items: Any, func: Any = operator.add, **options: Any) -> Any:
    return itertools.accumulate(items, callee(func), **options)


def _power(base: Any, exponent: Any, mod: Any = None) -> Any:
    return binary("pow", base, exponent) if mod is None else pow(base, exponent, mod)


def _sum(items: Any, start: Any = 0) -> Any:
    return functools.reduce(_operator("add"), items, start)


def _count(start: Any = 0, step: Any = 1) -> Any:
    return _accumulate(itertools.repeat(step), initial=start)


_MATH = ("sqrt", "exp", "log2", "log10", "log1p", "expm1", "sin", "cos", "tan", "sinh", "cosh", "tanh", "fabs")
_OPERATORS = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "matmul", "lshift")
_REPLACED: dict[Any, Any] = {
    **{getattr(math, name): _of_math(getattr(np, name)) for name in (*_MATH, "asin", "acos", "atan", "pow")},
    **{getattr(operator, name): _operator(name) for name in _OPERATORS},
    **{function: _to_integer(function) for function in (int, round, math.floor, math.ceil, math.trunc)},
    **{make: _array(make) for make in (np.array, np.asarray)},
    **{ask: _about_the_type(ask) for ask in (isinstance, np.isscalar, type, hasattr)},
    **{float: _float, np.float64: _float, math.log: _logarithm, np.full: _full, pow: _power},
    **{sum: _sum, math.fsum: _sum, itertools.accumulate: _accumulate, itertools.count: _count},
    math.prod: lambda items, start=1: functools.reduce(_operator("mul"), items, start),
    divmod: lambda a, b: (binary("floordiv", a, b), binary("mod", a, b)),
    min: _extreme(min, np.minimum),
    max: _extreme(max, np.maximum),
    np.empty: lambda *args, **options: callee(np.zeros)(*args, **options),
}
