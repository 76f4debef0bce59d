"""NumPy's functions on the graph. Each rule takes NumPy's arguments, and gives a node."""

import functools
import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from lemmacheck.claims.python.operands import alike, broadcast, node_of, number, truth, without_infinities
from lemmacheck.claims.python.runs import Untraceable
from lemmacheck.terms import graph, library
from lemmacheck.terms.graph import Node, apply, relation

Rule = Callable[..., Any]


def _on_numbers(function: Rule) -> Rule:
    return lambda *operands: function(*map(number, operands))


def _logical(function: Rule, strict: bool = False) -> Rule:
    def rule(*operands: Any) -> Node:
        if strict and not all([node_of(operand).condition for operand in operands]):
            raise Untraceable("&, | and ~ join comparisons; put each in brackets, as in (x > 0) & (y > 0)")
        return function(*map(truth, operands))

    return rule


def _keeping_truths(function: Rule) -> Rule:
    """NumPy's arithmetic on nothing but truth values gives truth values."""

    def rule(*operands: Any) -> Node:
        result = function(*operands)
        return truth(result) if all([node_of(operand).condition for operand in operands]) else result

    return rule


def _add(a: Any, b: Any) -> Node:
    a, b = alike([node_of(a), node_of(b)])
    if a.condition and not (a.shape or b.shape):
        raise Untraceable("True + True is 2 in Python and True in NumPy; write 1 * (x > 0) + (y > 0), or use |")
    return apply("or" if a.condition else "add", a, b)


def _compared(op: str, a: Node, b: Node) -> Node:
    """Constants are not folded, so that a witness can show both sides."""
    return graph.make(op, (a, b), np.broadcast_shapes(a.shape, b.shape), None, True)


_SAME = ("sign", "floor", "sqrt", "exp", "log", "sin", "cos", "tan", "sinh", "cosh", "tanh", "erf", "erfc", "gamma")
_PRIMITIVES = {name: name for name in _SAME} | {"subtract": "sub", "multiply": "mul", "divide": "div"}
_PRIMITIVES |= {"negative": "neg", "power": "pow", "float_power": "pow", "minimum": "min", "maximum": "max"}
_PRIMITIVES |= {"absolute": "abs", "fabs": "abs", "arcsin": "asin", "arccos": "acos", "arctan": "atan"}
_DERIVED: dict[str, Rule] = {
    **{name: functools.partial(apply, op) for name, op in _PRIMITIVES.items()},
    "less": lambda a, b: _compared("lt", a, b),
    "less_equal": lambda a, b: _compared("le", a, b),
    "greater": lambda a, b: _compared("lt", b, a),
    "greater_equal": lambda a, b: _compared("le", b, a),
    "equal": lambda a, b: _compared("eq", a, b),
    "not_equal": lambda a, b: apply("not", _compared("eq", a, b)),
    **{name: library.DERIVED_ENTRYWISE[name] for name in ("log2", "log10", "ceil")},
    "expit": library.DERIVED_ENTRYWISE["sigmoid"],
    "ndtr": library.DERIVED_ENTRYWISE["Phi"],
    "xlogy": library.xlogy,
    "floor_divide": library.floor_divide,
    "remainder": library.remainder,
    "positive": lambda x: x,
    "square": lambda x: x**2,
    "reciprocal": lambda x: 1 / x,
    "cbrt": lambda x: apply("sign", x) * apply("abs", x) ** Fraction(1, 3),
    "exp2": lambda x: apply("pow", 2, x),
    "expm1": lambda x: apply("exp", x) - 1,
    "log1p": lambda x: apply("log", 1 + x),
    "gammaln": lambda x: apply("log", apply("abs", apply("gamma", x))),
    "logaddexp": lambda a, b: apply("log", apply("exp", a) + apply("exp", b)),
    "hypot": lambda a, b: apply("sqrt", a**2 + b**2),
    "arctanh": lambda x: apply("log", (1 + x) / (1 - x)) / 2,
    "arcsinh": lambda x: apply("log", x + apply("sqrt", x**2 + 1)),
    "heaviside": lambda x, at_zero: apply("where", relation(x, "==", 0), at_zero, number(relation(x, ">", 0))),
}
_CONNECTIVES: dict[str, Rule] = {
    **{op: functools.partial(apply, op) for op in ("and", "or")},
    "xor": lambda a, b: relation(number(a), "!=", number(b)),
}


def _matmul(a: Node, b: Node) -> Node:
    if not (a.shape and b.shape) or a.shape[-1] != b.shape[-min(2, len(b.shape))]:
        raise ValueError(f"cannot multiply matrices of shapes {a.shape} and {b.shape}")
    if len(b.shape) == 1 or len(a.shape) + len(b.shape) <= 4 and len(b.shape) == 2:  # noqa: RUF021
        return graph.matmul(a, b)
    if len(a.shape) == 1:
        return graph.reduce("sum", a[:, None] * b, -2)
    return graph.reduce("sum", a[..., None] * b[..., None, :, :], -2)


# By name, so that SciPy's ufuncs are served without importing SciPy.
UFUNCS: dict[str, Rule] = {
    **{name: _on_numbers(function) for name, function in _DERIVED.items()},
    **{f"logical_{name}": _logical(function) for name, function in _CONNECTIVES.items()},
    **{f"bitwise_{name}": _logical(function, strict=True) for name, function in _CONNECTIVES.items()},
    "logical_not": _logical(functools.partial(apply, "not")),
    "invert": _logical(functools.partial(apply, "not"), strict=True),
    "add": _add,
    "matmul": _on_numbers(_matmul),
}
UFUNCS |= {name: _keeping_truths(UFUNCS[name]) for name in ("multiply", "minimum", "maximum", "absolute", "matmul")}


def _along(function: Callable[[Node, int], Node], convert: Rule = number) -> Rule:
    """A reduction with NumPy's `axis` and `keepdims`, from one along a single axis."""

    def rule(a: Any, axis: Any = None, *, keepdims: bool = False) -> Node:
        node = convert(a)
        rank = len(node.shape)
        axes = np.lib.array_utils.normalize_axis_tuple(range(rank) if axis is None else axis, rank)
        kept = tuple(1 if i in axes else size for i, size in enumerate(node.shape) if keepdims or i not in axes)
        if len(axes) == 1:
            return graph.reshape(function(node, axes[0]), kept)
        lines = np.moveaxis(graph.positions(node), axes, range(len(axes)))
        lines = lines.reshape(math.prod(lines.shape[: len(axes)]), *lines.shape[len(axes) :])
        return graph.reshape(function(graph.gather(node, lines), 0), kept)

    return rule


def _extreme(op: str, harmless: int) -> Rule:
    plain = _along(lambda node, axis: graph.reduce(f"a{op}", without_infinities(node, axis, harmless), axis))

    def rule(a: Any, axis: Any = None, *, keepdims: bool = False, initial: Any = None, where: Any = True) -> Node:
        if initial is None:
            return plain(a, axis, keepdims=keepdims)
        if not node_of(a).size:
            return broadcast(number(initial), np.sum(np.zeros(node_of(a).shape), axis, keepdims=keepdims).shape)
        found = plain(_where(where, a, initial), axis, keepdims=keepdims)
        return found if node_of(initial) is node_of(harmless * math.inf) else apply(op, found, number(initial))

    return rule


def _where(condition: Any, a: Any, b: Any) -> Node:
    return apply("where", truth(condition), *alike([node_of(a), node_of(b)]))


def _median(node: Node, axis: int) -> Node:
    ranked, n = graph.scan("sort", node, axis), node.shape[axis]
    low, high = (graph.gather(ranked, graph.positions(ranked).take(i, axis)) for i in ((n - 1) // 2, n // 2))
    return (low + high) / 2


_sum = _along(functools.partial(graph.reduce, "sum"))
_prod = _along(functools.partial(graph.reduce, "prod"))
_mean, _min, _max = _along(library.mean), _extreme("min", 1), _extreme("max", -1)
_all, _any = (_along(functools.partial(graph.reduce, op), truth) for op in ("all", "any"))


def _variance(a: Any, axis: Any = None, *, ddof: int = 0, keepdims: bool = False) -> Node:
    node = number(a)
    squares = _sum((node - _mean(node, axis, keepdims=True)) ** 2, axis, keepdims=keepdims)
    return squares / (node.size // squares.size - ddof)


def _scan(op: str, a: Any, axis: int | None) -> Node:
    node = number(a)
    return graph.scan(op, graph.reshape(node, (node.size,))) if axis is None else graph.scan(op, node, axis)


def _accumulate(op: str, a: Any, axis: int = 0) -> Node:
    node = number(a)
    slices = [graph.gather(node, where) for where in np.moveaxis(graph.positions(node), axis, 0)]
    for i in range(1, len(slices)):
        slices[i] = apply(op, slices[i - 1], slices[i])
    return _rearranging(np.moveaxis)(graph.stack(slices), 0, axis)


def _diff(a: Any, n: int = 1, axis: int = -1) -> Node:
    node = number(a)
    for _ in range(n):
        where = graph.positions(node)
        node = graph.gather(node, np.delete(where, 0, axis)) - graph.gather(node, np.delete(where, -1, axis))
        node = apply("abs", node) if node_of(a).condition else node
    return node


def _clip(a: Any, a_min: Any = None, a_max: Any = None) -> Node:
    node = number(a) if a_min is None else apply("max", number(a), number(a_min))
    return node if a_max is None else apply("min", node, number(a_max))


def _rearranging(function: Rule, many: bool = False) -> Rule:
    """Runs NumPy's own function on the entries' positions. Position 0 holds the zero that some functions fill in."""

    def rule(a: Any, *args: Any, **options: Any) -> Node:
        nodes = alike([node_of(item) for item in a] if many else [node_of(a)])
        starts = np.cumsum([1] + [node.size for node in nodes])
        places = [graph.positions(node) + start for node, start in zip(nodes, starts, strict=False)]
        where = np.asarray(function(places if many else places[0], *args, **options))
        if where.all():
            return graph.gather(graph.join(nodes, (int(starts[-1]) - 1,)), where - 1)
        zero = graph.FALSE if nodes[0].condition else graph.ZERO
        return graph.gather(graph.join([zero, *nodes], (int(starts[-1]),)), where)

    return rule


def _each_matrix(function: Callable[[Node], Node], square: bool = True) -> Rule:
    def rule(a: Any) -> Node:
        node = number(a)
        if len(node.shape) < 2 or (square and node.shape[-1] != node.shape[-2]):
            raise ValueError(f"expected {'square ' * square}matrices, but the shape is {node.shape}")
        results = [function(node[at]) for at in np.ndindex(node.shape[:-2])]
        return graph.join(results, node.shape[:-2] + results[0].shape)

    return rule


def _eigenvalues(a: Node) -> Node:
    """NumPy reads only the lower triangle."""
    where = graph.positions(a)
    return graph.on_matrix("eig", graph.gather(a, np.maximum(where, where.T)))


_singular_values = _each_matrix(lambda a: library.singular_values(a)[::-1], square=False)
_inverse = _each_matrix(functools.partial(graph.on_matrix, "inv"))


def _svd(a: Any, full_matrices: bool = True, compute_uv: bool = True) -> Node:
    if compute_uv:
        raise Untraceable("singular vectors cannot be traced; pass compute_uv=False")
    return _singular_values(a)


def _norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Node:
    node = number(x)
    of_matrices = np.size(axis) == 2 if axis is not None else len(node.shape) == 2
    if ord is None or isinstance(ord, str) and ord == "fro":  # noqa: RUF021
        return apply("sqrt", _sum(node**2, axis, keepdims=keepdims))
    if of_matrices:
        if keepdims or axis is not None or ord not in (1, 2, -2, math.inf, "nuc"):
            raise Untraceable("this matrix norm cannot be traced; use ord 1, 2, -2, inf, 'fro' or 'nuc' on one matrix")
        if ord in (1, math.inf):
            return _max(_sum(apply("abs", node), int(ord != 1)))
        return _sum(_singular_values(node)) if ord == "nuc" else _singular_values(node)[0 if ord == 2 else -1]
    if isinstance(ord, float) and math.isinf(ord):
        return (_max if ord > 0 else _min)(apply("abs", node), axis, keepdims=keepdims)
    if (p := number(ord)).value == 0:
        return _sum(truth(node), axis, keepdims=keepdims)
    return _along(lambda line, along: library.norm(line, p, along))(node, axis, keepdims=keepdims)


def _matrix_power(a: Any, n: int) -> Node:
    node = number(a) if n >= 0 else _inverse(a)
    return functools.reduce(_matmul, [node] * abs(n)) if n else broadcast(library.eye(node.shape[-1]), node.shape)


def _dot(a: Any, b: Any) -> Node:
    a, b = number(a), number(b)
    if len(b.shape) > 2:
        raise Untraceable("np.dot is traced up to matrices; use @ or np.einsum")
    return _matmul(a, b) if a.shape and b.shape else a * b


def _einsum(subscripts: str, *operands: Any, optimize: Any = False) -> Node:
    inputs, arrow, output = subscripts.replace(" ", "").partition("->")
    if not arrow or "." in inputs:
        raise Untraceable("np.einsum is traced with an explicit output and no ellipsis, as in 'ij,j->i'")
    letters = "".join(dict.fromkeys(output + inputs.replace(",", "")))
    factors = []
    for own, node in zip(inputs.split(","), map(number, operands), strict=True):
        where = np.einsum(f"{own}->{''.join(c for c in letters if c in own)}", graph.positions(node))
        factors.append(graph.gather(node, np.expand_dims(where, [i for i, c in enumerate(letters) if c not in own])))
    return _sum(functools.reduce(Node.__mul__, factors), tuple(range(len(output), len(letters))))


def sums_nothing(subscripts: str) -> bool:
    """Then np.einsum of one array is a view of it."""
    inputs, arrow, output = subscripts.replace(" ", "").partition("->")
    return bool(arrow) and set(inputs) == set(output)


def _flat(a: Any) -> Node:
    node = number(a)
    return graph.reshape(node, (node.size,))


def _linspace(start: Any, stop: Any, num: int = 50, endpoint: bool = True) -> Node:
    first, last = number(start), number(stop)
    steps = graph.const(np.arange(num).reshape((num,) + (1,) * len((last - first).shape)))
    return first + (last - first) * steps / max(1, num - endpoint)


def _filled(a: Any, fill_value: Any) -> Node:
    node = node_of(a)
    return broadcast((truth if node.condition else number)(fill_value), node.shape)


# These return views in NumPy, so the traced array serves them itself.
VIEWS = (np.reshape, np.ravel, np.transpose, np.swapaxes, np.moveaxis, np.squeeze, np.expand_dims, np.flip)
VIEWS += (np.diag, np.diagonal, np.broadcast_to, np.atleast_1d, np.atleast_2d)  # type: ignore[assignment]
_COPIES = (np.roll, np.repeat, np.tile, np.take, np.take_along_axis, np.delete, np.broadcast_to, np.diagonal)
_COPIES += (np.diag, np.triu, np.tril, np.atleast_1d, np.atleast_2d, np.copy)  # type: ignore[assignment]

FUNCTIONS: dict[Any, Rule] = {
    **{function: _rearranging(function) for function in _COPIES},
    **{f: _rearranging(f, many=True) for f in (np.concatenate, np.stack, np.vstack, np.hstack, np.column_stack)},
    **{np.sum: _sum, np.prod: _prod, np.mean: _mean, np.all: _all, np.any: _any, np.var: _variance},
    **{np.min: _min, np.amin: _min, np.max: _max, np.amax: _max, np.median: _along(_median)},
    **{np.where: _where, np.clip: _clip, np.diff: _diff, np.einsum: _einsum, np.linspace: _linspace},
    np.dot: _keeping_truths(_dot),
    **{np.linalg.norm: _norm, np.linalg.svd: _svd, np.linalg.svdvals: _singular_values, np.linalg.inv: _inverse},
    np.linalg.det: _each_matrix(functools.partial(graph.on_matrix, "det")),
    np.linalg.eigvalsh: _each_matrix(_eigenvalues),
    np.linalg.solve: lambda a, b: _matmul(_inverse(a), number(b)),
    np.linalg.matrix_power: _matrix_power,
    np.std: lambda *args, **options: apply("sqrt", _variance(*args, **options)),
    np.ptp: lambda a, axis=None: _max(a, axis) - _min(a, axis),
    np.count_nonzero: lambda a, axis=None: _sum(truth(a), axis),
    np.cumsum: lambda a, axis=None: _scan("cumsum", a, axis),
    np.cumprod: lambda a, axis=None: _accumulate("mul", _flat(a) if axis is None else a, axis or 0),
    np.sort: lambda a, axis=-1: _scan("sort", a, axis),
    np.trace: lambda a, *args, **options: _sum(_rearranging(np.diagonal)(a, *args, **options), -1),
    np.outer: _keeping_truths(lambda a, b: _flat(a)[:, None] * _flat(b)),
    np.append: lambda arr, values: _rearranging(np.concatenate, many=True)([_flat(arr), _flat(values)]),
    np.zeros_like: lambda a: _filled(a, 0),
    np.ones_like: lambda a: _filled(a, 1),
    np.full_like: _filled,
}

_REDUCTIONS = {"add": _sum, "multiply": _prod, "minimum": _min, "maximum": _max}
_REDUCTIONS |= {"logical_and": _all, "logical_or": _any}


def ufunc_rule(name: str, method: str) -> Rule | None:
    if method == "reduce" and name in _REDUCTIONS:
        return lambda a, axis=0, **options: _REDUCTIONS[name](a, axis, **options)
    if method == "accumulate" and name in ("add", "multiply", "minimum", "maximum"):
        return functools.partial(_accumulate, _PRIMITIVES.get(name, name))
    if method == "outer" and name in UFUNCS:
        return lambda a, b: UFUNCS[name](node_of(a)[(..., *[None] * len(node_of(b).shape))], b)
    return UFUNCS.get(name) if method == "__call__" else None
