"""Operators and built-in functions on tensors: what shapes each takes, and what is refused as ambiguous."""

import functools
from collections.abc import Callable

from lemmacheck.errors import ClaimError, TooLarge
from lemmacheck.syntax.functions import ENTRYWISE
from lemmacheck.syntax.printer import show
from lemmacheck.syntax.tokens import is_dot_or_cross
from lemmacheck.syntax.tree import Call, Expr, free_names
from lemmacheck.terms import graph, library
from lemmacheck.terms.graph import Node, apply

_ARITHMETIC = {"+": "add", "-": "sub", "*": "mul", "/": "div", "^": "pow"}
_ENTRY_BY_ENTRY = "[[... A[i, j] ... for j in range(n)] for i in range(m)]"
_MATRIX_SPELLINGS = {
    "+": "A + c*eye(n), or to add to every entry",
    "-": "A - c*eye(n), or to subtract from every entry",
    "*": "A @ B for the matrix product, hadamard(A, B) for the entrywise one, or",
    "/": "A @ inv(B), or entry by entry",
    "^": "A @ A, inv(A), sqrtm(A), hadamard(A, A), or entry by entry",
    "exp": "expm(A), or entry by entry",
    "log": "logm(A), or entry by entry",
    "sqrt": "sqrtm(A), or entry by entry",
}


def described(node: Node) -> str:
    if len(node.shape) < 2:
        return f"a vector of length {node.size}" if node.shape else "a number"
    return f"a {' x '.join(map(str, node.shape))} {'matrix' if len(node.shape) == 2 else 'array'}"


def mismatch(what: str, args: tuple[Node, ...], remedy: str, expr: Expr) -> ClaimError:
    return ClaimError(f"{what} cannot take {' and '.join(map(described, args))}", remedy, expr.place)


def require_same_shape(what: str, args: tuple[Node, ...], expr: Expr) -> None:
    if len({arg.shape for arg in args} - {()}) > 1:
        raise mismatch(what, args, "Give them the same size in `for`: only a number broadcasts.", expr)


def _ambiguous_on_matrices(expr: Call) -> ClaimError:
    spelling = _MATRIX_SPELLINGS.get(expr.head, "it entry by entry,")
    return ClaimError(f"`{show(expr)}` is ambiguous on a matrix", f"Write {spelling} {_ENTRY_BY_ENTRY}.", expr.place)


def _is_unambiguous(head: str, args: tuple[Node, ...]) -> bool:
    if all(len(arg.shape) < 2 for arg in args) or head == "neg":
        return True
    if head in ("+", "-"):
        # An empty sum of matrices is the number 0.
        return all(arg.shape or arg is graph.ZERO for arg in args)
    return (head == "*" and not args[0].shape) or (head in ("*", "/") and not args[1].shape)


def _is_huge_power(node: Node) -> bool:
    """Whether it is a power of whole numbers that was too long to fold."""
    return node.op == "pow" and all(arg.value and arg.value > 1 and arg.value.denominator == 1 for arg in node.args)


def entrywise(expr: Call, args: tuple[Node, ...]) -> Node:
    head = expr.head
    if any([arg.shape for arg in args]):
        require_same_shape(f"`{head}`", args, expr)
        if not _is_unambiguous(head, args):
            raise _ambiguous_on_matrices(expr)
        if head == "*" and all(arg.shape for arg in args) and is_dot_or_cross(expr.place):
            remedy = "Write dot(x, y) for the inner product, or x*y for the entrywise one."
            raise ClaimError("this product of two vectors has two readings", remedy, expr.place)
    if head == "^" and _is_huge_power(args[1]) and not free_names(expr.args[1]):
        problem = "this exponent is past the limit of about 1,200 digits"
        raise TooLarge(problem, "Compare the logarithms of the two sides.", expr.place)
    if head in ("min", "max"):
        return functools.reduce(functools.partial(apply, head), args)
    derived = _DERIVED.get(head)
    return derived(*args) if derived else apply(_ARITHMETIC.get(head, head), *args)


def comparison(left: Node, symbol: str, right: Node, expr: Expr) -> Node:
    if left.shape or right.shape:
        require_same_shape(f"`{symbol}`", (left, right), expr)
        if max(len(left.shape), len(right.shape)) > 1 and symbol != "==":
            remedy = "Write loewner(A, B) for the semidefinite order, or all(A[i, j] ... for i in ... for j in ...)."
            raise ClaimError(f"`{symbol}` is ambiguous on a matrix", remedy, expr.place)
    return graph.relation(left, symbol, right)


def on_tensors(expr: Call, args: tuple[Node, ...]) -> Node:
    """Every function that is not entrywise, no aggregate, and needs no concrete integer."""
    head, ranks = expr.head, tuple(len(arg.shape) for arg in args)
    what, alike = f"`{'.T' if head == 'T' else head}`", len({arg.shape for arg in args}) == 1
    if head in library.ON_VECTORS:
        if set(ranks) != {1} or not alike:
            raise mismatch(what, args, "It takes vectors, of one length.", expr)
        return library.ON_VECTORS[head](*args)
    if head in library.ON_SQUARE_MATRICES:
        if head == "loewner" and graph.ZERO in args and 2 in ranks:
            args, ranks, alike = tuple(a if a.shape else 0 * args[ranks.index(2)] for a in args), (2, 2), True
        if set(ranks) != {2} or not alike or args[0].shape[0] != args[0].shape[1]:
            raise mismatch(what, args, "It takes square matrices, of one size.", expr)
        return library.ON_SQUARE_MATRICES[head](*args)
    match head, ranks:
        case "@", (1 | 2, 1 | 2) if args[0].shape[-1] == args[1].shape[0]:
            return graph.matmul(*args)
        case "T", (1 | 2,):
            return args[0].T
        case "outer", (1, 1):
            return args[0][:, None] * args[1]
        case "hadamard", _ if alike:
            return args[0] * args[1]
        case "diag", (1 | 2,):
            return library.diag(graph.whole(args[0]))
        case "fro", (1 | 2,):
            return library.norm(args[0])
        case "opnorm", (2,):
            return library.last(library.singular_values(args[0]))
        case "len", (rank,) if rank:
            return graph.whole(graph.const(args[0].shape[0]), args[0])
    raise mismatch(what, args, _USAGE.get(head, "Check the types in `for`."), expr)


def norm(expr: Call, x: Node, p: Node | None, largest: bool) -> Node:
    if len(x.shape) > 1:
        raise ClaimError("`norm` is ambiguous on a matrix", "Write opnorm(A) or fro(A).", expr.place)
    if p and p.shape:
        raise mismatch("`norm`", (x, p), "Write norm(x, p) with a number p.", expr)
    return graph.reduce("amax", apply("abs", x), None) if largest else library.norm(x, p)


_DERIVED: dict[str, Callable[..., Node]] = {
    **library.DERIVED_ENTRYWISE,
    "xlogy": library.xlogy,
    "//": library.floor_divide,
    "%": library.remainder,
}
ENTRYWISE_HEADS = frozenset([*ENTRYWISE, *_ARITHMETIC, *_DERIVED, "neg", "binomial", "min", "max"])
_USAGE = {
    "@": "The inner sizes must agree; multiply by a number with `*`.",
    "T": "Only a matrix or a vector has a transpose; declare its type in `for`.",
    "outer": "It takes two vectors.",
    "hadamard": "It takes two arrays of one shape.",
}
