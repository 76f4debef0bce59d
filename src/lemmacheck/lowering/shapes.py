"""Operators and built-in functions on tensors."""

import functools
from collections.abc import Callable, Sequence

from lemmacheck.errors import TooLarge
from lemmacheck.lowering import matrices
from lemmacheck.meaning.signatures import result_of
from lemmacheck.meaning.sorts import NUMBER, Axis, Sort, array
from lemmacheck.syntax.tree import Call, free_names, number
from lemmacheck.terms import graph, library
from lemmacheck.terms.graph import Node, apply

_ARITHMETIC = {"+": "add", "-": "sub", "*": "mul", "/": "div", "^": "pow"}
_DERIVED: dict[str, Callable[..., Node]] = {
    **library.DERIVED_ENTRYWISE,
    "xlogy": library.xlogy,
    "//": library.floor_divide,
    "%": library.remainder,
}
_ON_TENSORS: dict[str, Callable[..., Node]] = {
    **library.ON_VECTORS,
    **library.ON_SQUARE_MATRICES,
    "@": graph.matmul,
    "T": lambda a: a.T,
    "outer": lambda x, y: x[:, None] * y,
    "hadamard": lambda a, b: a * b,
    "diag": lambda a: library.diag(graph.whole(a)),
    "fro": library.norm,
    "norm": library.norm,
    "opnorm": lambda a: library.last(library.singular_values(a)),
    "singular": lambda a: library.singular_values(a)[::-1],
    "kron": matrices.kron,
    "pinv": matrices.pinv,
    "rank": matrices.rank,
    "spectral_radius": matrices.spectral_radius,
    "len": lambda a: graph.whole(graph.const(a.shape[0]), a),
}


@functools.lru_cache(maxsize=256)
def sort_of_shape(shape: graph.Shape) -> Sort:
    return array(*(Axis(0, number(length)) for length in shape)) if shape else NUMBER


def sorts_of(nodes: Sequence[Node]) -> list[Sort]:
    return [Sort("zero") if node is graph.ZERO else sort_of_shape(node.shape) for node in nodes]


def _is_huge_power(node: Node) -> bool:
    """Whether it is a power of whole numbers that was too long to fold."""
    return node.op == "pow" and all(arg.value and arg.value > 1 and arg.value.denominator == 1 for arg in node.args)


def entrywise(expr: Call, args: tuple[Node, ...]) -> Node:
    head, shapes = expr.head, {arg.shape for arg in args}
    if len(shapes) > 1 and (len(shapes - {()}) > 1 or max(map(len, shapes)) > 1):
        result_of(expr, sorts_of(args))
    if head == "^" and _is_huge_power(args[1]) and not free_names(expr.args[1]):
        problem = "this exponent is past the limit of about 1,200 digits"
        raise TooLarge(problem, "Compare the logarithms of the two sides.", expr.place)
    if head in ("min", "max"):
        return functools.reduce(functools.partial(apply, head), args)
    derived = _DERIVED.get(head)
    return derived(*args) if derived else apply(_ARITHMETIC.get(head, head), *args)


def on_tensors(expr: Call, args: tuple[Node, ...]) -> Node:
    """Every function that is not entrywise, no aggregate, and needs no concrete integer."""
    result_of(expr, sorts_of(args))
    if expr.head == "loewner":
        matrix = next(arg for arg in args if arg.shape)
        args = tuple(arg if arg.shape else 0 * matrix for arg in args)
    return _ON_TENSORS[expr.head](*args)
