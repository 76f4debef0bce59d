"""Keeps a claim's own arithmetic exact where no traced value is in sight, as in 1/n, np.sqrt(2) or 0.1 + 0.2.

Python would round these before the tracer saw them. So the user's functions are compiled again from their source,
with each operator and each call going through the hooks below.
"""

import ast
import copy
import functools
import linecache
import math
import operator
import os
import sys
import sysconfig
import types
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any

import numpy as np

from lemmacheck.claims.python import rules
from lemmacheck.claims.python.operands import as_typed, node_of
from lemmacheck.claims.python.runs import Run, Untraceable, assume, current, note_rounding
from lemmacheck.claims.python.traced import Traced, exact, filled
from lemmacheck.terms import graph

_HOOKS = "__lemmacheck__"
_OPERATORS: dict[type, str] = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.Pow: "pow"}
_OPERATORS |= {ast.FloorDiv: "floordiv", ast.Mod: "mod", ast.MatMult: "matmul"}
_LIBRARIES = tuple(sysconfig.get_paths()[key] for key in ("stdlib", "purelib", "platlib"))
# Folders that hold claims count as the user's even inside an installed package.
claim_folders: list[str] = []


def is_beside_a_claim(file: str) -> bool:
    return os.path.dirname(file) in claim_folders


def is_users(function: Any) -> bool:
    """Whether a function is part of what a claim says, and not of a library that it calls."""
    if not isinstance(function, types.FunctionType):
        return False
    module, file = function.__globals__.get("__name__", ""), function.__code__.co_filename
    if module.startswith("lemmacheck."):
        return module.startswith("lemmacheck.generators")
    return is_beside_a_claim(file) or not (file.startswith(_LIBRARIES) or "-packages/" in file)


def _hook(name: str, *args: ast.expr) -> ast.Call:
    return ast.Call(ast.Attribute(ast.Name(_HOOKS, ast.Load()), name, ast.Load()), list(args), [])


class _Rewriter(ast.NodeTransformer):
    def __init__(self, lines: list[str]) -> None:
        self.lines = lines

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        if not isinstance(node.value, float):
            return node
        digits = self.lines[node.lineno - 1].encode()[node.col_offset : node.end_col_offset].decode()
        is_plain = math.isfinite(node.value) and as_typed(node.value) == Fraction(digits)
        return node if is_plain else _hook("decimal", ast.Constant(digits))

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        self.generic_visit(node)
        name = _OPERATORS.get(type(node.op))
        return _hook("binary", ast.Constant(name), node.left, node.right) if name else node

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.stmt:
        self.generic_visit(node)
        if not (name := _OPERATORS.get(type(node.op))):
            return node
        read = copy.copy(node.target)
        read.ctx = ast.Load()
        return ast.Assign([node.target], _hook("binary", ast.Constant(f"i{name}"), read, node.value))

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        self.generic_visit(node)
        if any(isinstance(op, (ast.Is, ast.IsNot, ast.In, ast.NotIn)) for op in node.ops):
            return node
        return ast.Compare(_hook("side", node.left), node.ops, [_hook("side", x) for x in node.comparators])

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        # These look at the frame that calls them.
        if not (isinstance(node.func, ast.Name) and node.func.id in ("super", "locals", "globals", "vars", "eval")):
            node.func = _hook("callee", node.func)
        return node

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> ast.AST:
        self.generic_visit(node)
        node.body.insert(0, ast.Expr(_hook("caught")))
        return node

    def visit_MatchValue(self, node: ast.MatchValue) -> ast.AST:
        return node

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.AST:
        return node


def _functions_in(code: types.CodeType) -> Iterator[types.CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield constant
            yield from _functions_in(constant)


def _identity(code: types.CodeType) -> tuple[Any, ...]:
    """Tells functions apart, and notices a file that was edited after it was imported."""
    constants = [repr(x) for x in code.co_consts if not isinstance(x, (types.CodeType, frozenset))]
    return code.co_firstlineno, code.co_name, code.co_names, code.co_freevars, *constants


@functools.cache
def _counterparts(source: str, file: str) -> dict[tuple[Any, ...], types.CodeType | None]:
    try:
        tree = ast.parse(source)
    except SyntaxError:
        return {}
    plain = compile(tree, file, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    tree = ast.fix_missing_locations(_Rewriter(source.split("\n")).visit(tree))
    hooked: dict[tuple[int, str], list[types.CodeType]] = {}
    for code in _functions_in(compile(tree, file, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)):
        hooked.setdefault((code.co_firstlineno, code.co_name), []).append(code)
    found = {code: hooked.get((code.co_firstlineno, code.co_name), []) for code in _functions_in(plain)}
    return {_identity(code): matches[0] if len(matches) == 1 else None for code, matches in found.items()}


@functools.cache
def _hooked(code: types.CodeType, file: str) -> types.CodeType | None:
    if _HOOKS in code.co_names:
        return code
    return _counterparts("".join(linecache.getlines(file)), file).get(_identity(code))


def rewritten(function: Any) -> Any:
    """The function with exact arithmetic, or None if it is no Python function whose source can be found."""
    if not isinstance(function, types.FunctionType):
        return None
    if (code := _hooked(function.__code__, function.__code__.co_filename)) is None:
        return None
    function.__globals__[_HOOKS] = sys.modules[__name__]
    twin = types.FunctionType(code, function.__globals__, None, function.__defaults__, function.__closure__)
    twin.__kwdefaults__ = function.__kwdefaults__
    return twin


def _is_float(value: Any) -> bool:
    return isinstance(value, (float, np.floating)) or (type(value) is np.ndarray and value.dtype.kind == "f")


def _holds_traced(value: Any) -> bool:
    return isinstance(value, Traced) or (isinstance(value, (list, tuple)) and any(map(_holds_traced, value)))


def decimal(digits: str) -> Traced:
    return Traced(graph.const(Fraction(digits)))


def caught() -> None:
    """These errors may only be due to a stand-in, so their handler may be one that numbers never reach."""
    if isinstance(error := sys.exception(), (TypeError, AttributeError)):
        raise Untraceable(f"it catches {type(error).__name__}: {error}")


def lifted(value: Any) -> Any:
    return Traced(node_of(value)) if _is_float(value) else value


def side(value: Any) -> Any:
    return Traced(node_of(value)) if isinstance(value, Fraction) else lifted(value)


def binary(name: str, a: Any, b: Any) -> Any:
    apply = getattr(operator, name)
    if isinstance(a, str):
        return apply(a, b)
    a, b = lifted(a), lifted(b)
    numbers = (int, Fraction, np.number, np.bool_, np.ndarray)
    if isinstance(a, numbers) and isinstance(b, (*numbers, Traced)) and not _stays_exact(name.removeprefix("i"), a, b):
        a = Traced(node_of(a))
    return apply(a, b)


def _stays_exact(name: str, a: Any, b: Any) -> bool:
    """Whether Python's own result is a whole number that has not overflowed."""
    if name == "truediv" or isinstance(a, Fraction) or isinstance(b, (Fraction, Traced)):
        return False
    if name in ("floordiv", "mod"):
        return bool(np.all(b != 0))
    if name == "pow" and np.any(b < 0):
        return False
    if isinstance(a, int) and isinstance(b, int):
        return True
    kind = np.result_type(*[x for x in (a, b) if not isinstance(x, int)])
    if kind.kind not in "biu":
        return kind.kind != "O"
    in_floats = getattr(operator, name)(np.asarray(a, float), np.asarray(b, float))
    return _fits(in_floats, kind)


def _fits(in_floats: Any, kind: np.dtype) -> bool:
    limits = np.iinfo(int if kind.kind == "b" else kind)
    return bool(np.all((limits.min / 2 <= in_floats) & (in_floats <= limits.max / 2)))


def _extreme(builtin: Any, ufunc: np.ufunc) -> Callable[..., Any]:
    def extreme(*args: Any, **options: Any) -> Any:
        items = list(args[0]) if len(args) == 1 else args
        return functools.reduce(ufunc, items) if _holds_traced(items) and not options else builtin(items, **options)

    return extreme


def _array(make: Any) -> Callable[..., Any]:
    def array(*args: Any, **options: Any) -> Any:
        if not _holds_traced(args):
            return lifted(make(*args, **options))
        if make is np.full:
            return filled(*args, **options)
        if "ndmin" in options:
            raise Untraceable("ndmin cannot be traced; use np.atleast_2d or reshape")
        found = args[0] if make is np.asarray and isinstance(args[0], Traced) else Traced(node_of(args[0]))
        kind = args[1] if len(args) > 1 else options.get("dtype")
        return found if kind is None or found.dtype == kind else found.astype(kind)

    return array


def _of_math(ufunc: Any) -> Callable[..., Any]:
    return lambda *args: ufunc(Traced(node_of(args[0])), *args[1:])


def _about_the_type(ask: Any) -> Callable[..., Any]:
    def answer(value: Any, *kinds: Any) -> Any:
        return ask(np.zeros(value.shape, value.dtype)[()] if isinstance(value, Traced) else value, *kinds)

    return answer


def _logarithm(x: Any, base: Any = math.e) -> Any:
    return _of_math(np.log)(x) if base is math.e else _logarithm(x) / _logarithm(base)


_MATH = ("sqrt", "exp", "log2", "log10", "log1p", "expm1", "sin", "cos", "tan", "sinh", "cosh", "tanh", "fabs")
_REPLACED: dict[Any, Any] = {
    **{getattr(math, name): _of_math(getattr(np, name)) for name in (*_MATH, "asin", "acos", "atan", "pow")},
    **{make: _array(make) for make in (np.array, np.asarray, np.full)},
    **{ask: _about_the_type(ask) for ask in (isinstance, np.isscalar, type, hasattr)},
    math.log: _logarithm,
    min: _extreme(min, np.minimum),
    max: _extreme(max, np.maximum),
    sum: lambda items, start=0: functools.reduce(functools.partial(binary, "add"), items, start),
    np.empty: lambda *args, **options: lifted(np.zeros(*args, **options)),
}
_GROWING = ("prod", "cumprod", "power", "square", "multiply", "outer", "dot", "matmul", "matrix_power", "sum", "cumsum")
# These make floats, and round nothing.
_EXACT = {"zeros", "ones", "eye", "identity", "tri", "astype", "float", "abs", "copy", "get", "pop", "item", "reshape"}
_EXACT |= {"reals", "option"}


def callee(function: Any) -> Any:
    """What to call in the function's place."""
    if isinstance(function, types.MethodType) and is_users(function.__func__):
        return functools.partial(callee(function.__func__), function.__self__)
    if isinstance(function, functools.partial):
        return functools.partial(callee(function.func), *function.args, **function.keywords)
    if is_users(function) and (exact_version := rewritten(function)):
        return exact_version
    if getattr(function, "__module__", "") == "hypothesis.control" and function.__name__ == "assume":
        return assume
    if function is exact and (run := current()):
        return functools.partial(_vouched, run, run.rounding)
    if isinstance(function, (types.BuiltinFunctionType, types.FunctionType)) and function in _REPLACED:
        return _REPLACED[function]
    return functools.partial(_library_call, function)


def _vouched(run: Run, rounding_before: str, value: Any) -> Any:
    """Whatever was rounded while the argument of `exact` was computed is meant as it came out."""
    run.rounding = rounding_before
    return exact(value)


def _library_call(function: Any, /, *args: Any, **options: Any) -> Any:
    name, owner = getattr(function, "__name__", type(function).__name__), getattr(function, "__self__", None)
    has_rule = name in rules.UFUNCS if isinstance(function, np.ufunc) else _numpy_rule(function) is not None
    if has_rule and args and isinstance(args[0], (list, tuple)) and _holds_traced(args[0]):
        return _by_rule(function, args, options)
    # A library may call back, as `map` does.
    args = tuple([callee(arg) if is_users(arg) else arg for arg in args])
    options = {key: callee(arg) if is_users(arg) else arg for key, arg in options.items()}
    result, given = function(*args, **options), [*args, *options.values()]
    is_ours = str(getattr(function, "__module__", "")).startswith("lemmacheck.")
    is_inexact = any(map(_is_float, result if isinstance(result, tuple) else [result]))
    if not (is_inexact or _has_overflowed(name, owner, args, options, result)):
        if not is_ours and _may_have_compared_floats(function, given, result):
            note_rounding(f"the result of `{name}`")
        return result
    if has_rule:
        return _by_rule(function, args, options)
    if isinstance(owner, np.ndarray) and _numpy_rule(getattr(np, name, None)):
        return getattr(Traced(node_of(owner)), name)(*args, **options)
    if name not in _EXACT and not (is_ours and _holds_traced(given)):
        note_rounding(f"the result of `{name}`")
    return lifted(result)


def _has_overflowed(name: str, owner: Any, args: Any, options: dict[str, Any], result: Any) -> bool:
    """NumPy's integers wrap around in silence."""
    if name not in _GROWING or not isinstance(result, (np.ndarray, np.integer)) or result.dtype.kind not in "iu":
        return False
    first, *rest = (owner, *args) if isinstance(owner, np.ndarray) else args
    in_floats = getattr(np.linalg if name == "matrix_power" else np, name)(np.asarray(first, float), *rest, **options)
    return not _fits(in_floats, result.dtype)


def _may_have_compared_floats(function: Any, given: list[Any], result: Any) -> bool:
    if not isinstance(result, (int, np.integer, np.bool_, np.ndarray)) or function is len:
        return False
    floats = [x for value in given if _is_float(value) for x in np.ravel(value).tolist() if math.isfinite(x)]
    is_unseen = isinstance(function, types.FunctionType) or is_users(getattr(function, "__wrapped__", None))
    is_unseen_test = is_unseen and np.asarray(result).dtype == bool
    return is_unseen_test or any(as_typed(x) is None for x in floats)


def _numpy_rule(function: Any) -> Any:
    return rules.FUNCTIONS.get(function) if type(function) is type(np.sum) else None


def _by_rule(function: Any, args: Any, options: dict[str, Any]) -> Traced:
    rule = rules.UFUNCS[function.__name__] if isinstance(function, np.ufunc) else rules.FUNCTIONS[function]
    return Traced(rule(*args, **options))
