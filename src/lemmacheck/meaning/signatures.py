"""What each built-in takes and gives, and what is refused because a paper's reader and a NumPy user would differ.

The rules hold for symbolic lengths and for numbers alike. Two lengths are only known to differ once both are numbers,
so lowering asks again at its own sizes.
"""

from collections.abc import Sequence
from dataclasses import replace

from lemmacheck.errors import ClaimError
from lemmacheck.meaning.sorts import CONDITION, NUMBER, Axis, Sort, array, common_axes
from lemmacheck.syntax.building import ONE, literal, times, total
from lemmacheck.syntax.functions import ENTRYWISE
from lemmacheck.syntax.printer import show
from lemmacheck.syntax.tokens import is_dot_or_cross
from lemmacheck.syntax.tree import Call, Each, Expr, is_call

ENTRYWISE_HEADS = frozenset([*ENTRYWISE, *"+-*/^%", "//", "neg", "binomial", "xlogy", "root", "min", "max"])
AGGREGATES = frozenset(["sum", "prod", "mean", "min", "max", "inf", "sup", "all", "any"])
# They are defined through the eigenvalues of a symmetric matrix.
SPECTRAL = frozenset(["eig", "eigmin", "eigmax", "expm", "sqrtm", "logm", "loewner"])

_VECTOR_TO_VECTOR, _VECTOR_TO_NUMBER = ("cumsum", "sort", "softmax"), ("logsumexp", "entropy", "dot", "kl", "tv")
_SINGLE = Axis(0, ONE)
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
_USAGE = {
    "@": "The inner sizes must agree; multiply by a number with `*`.",
    "T": "Only a matrix or a vector has a transpose; declare its type in `for`.",
    "outer": "It takes two vectors.",
    "hadamard": "It takes two arrays of one shape.",
    "powm": "It takes a square matrix and a number.",
    "kron": "It takes two matrices, or two vectors.",
    "indices": "Write argmin(x) for a vector x, or argmin(e for i in 1..n).",
    "norm": "Write norm(x, p) with a number p.",
}


def mismatch(what: str, args: Sequence[Sort], remedy: str, expr: Expr) -> ClaimError:
    return ClaimError(f"{what} cannot take {' and '.join(map(str, args))}", remedy, expr.place)


def have_one_length(*axes: Axis) -> bool:
    return len({literal(axis.length) for axis in axes if axis.length} - {None}) <= 1


def have_one_shape(args: Sequence[Sort]) -> bool:
    same_rank = len({arg.rank for arg in args}) <= 1
    return same_rank and all(have_one_length(*column) for column in zip(*(arg.axes for arg in args), strict=True))


def require_broadcast(what: str, args: Sequence[Sort], expr: Expr) -> None:
    if not have_one_shape([arg for arg in args if arg.rank]):
        raise mismatch(what, args, "Give them the same size in `for`: only a number broadcasts.", expr)


def require_comparable(left: Sort, relation: str, right: Sort, expr: Expr) -> None:
    require_broadcast(f"`{relation}`", (left, right), expr)
    if max(left.rank, right.rank) > 1 and relation not in ("==", "!="):
        remedy = "Write loewner(A, B) for the semidefinite order, or all(A[i, j] ... for i in ... for j in ...)."
        raise ClaimError(f"`{relation}` is ambiguous on a matrix", remedy, expr.place)


def result_of(expr: Call, args: Sequence[Sort]) -> Sort:
    """For a built-in on numbers and arrays."""
    if expr.head in AGGREGATES and len(args) == 1:
        return _aggregate(expr, args[0])
    if expr.head in ENTRYWISE_HEADS:
        return _entrywise(expr, args)
    if expr.head in SPECTRAL or expr.head in ("det", "inv", "trace", "spectral_radius"):
        return _on_square_matrices(expr, args)
    if expr.head in (*_VECTOR_TO_VECTOR, *_VECTOR_TO_NUMBER):
        if args[0].rank != 1 or not have_one_shape(args):
            raise mismatch(f"`{expr.head}`", args, "It takes vectors, of one length.", expr)
        result = Sort("number", args[0].axes, is_simplex=expr.head == "softmax")
        return result if expr.head in _VECTOR_TO_VECTOR else NUMBER
    return _on_arrays(expr, args)


def _entrywise(expr: Call, args: Sequence[Sort]) -> Sort:
    arrays = [arg for arg in args if arg.rank]
    if not arrays:
        return NUMBER
    require_broadcast(f"`{expr.head}`", args, expr)
    if arrays[0].rank > 1 and not _is_linear_algebra(expr.head, args):
        spelling = _MATRIX_SPELLINGS.get(expr.head, "it entry by entry,")
        raise ClaimError(f"`{show(expr)}` is ambiguous on a matrix", f"Write {spelling} {_ENTRY_BY_ENTRY}.", expr.place)
    if expr.head == "*" and len(arrays) == 2 and (is_dot_or_cross(expr.place) or args[0].is_row != args[1].is_row):
        remedy = "Write dot(x, y) for the inner product, outer(x, y) for the outer, or x*y for the entrywise one."
        raise ClaimError("this product of two vectors has two readings", remedy, expr.place)
    if expr.head == "root" and (args[1].rank or literal(expr.args[1]) is None):
        raise mismatch("`root`", args, "Give a vector's root a whole number as its degree, or write x^(1/n).", expr)
    return Sort("number", common_axes(arrays), is_row=all(arg.is_row for arg in arrays))


def _is_linear_algebra(head: str, args: Sequence[Sort]) -> bool:
    if head in ("+", "-", "neg"):
        return all(arg.rank or arg.kind == "zero" for arg in args)
    return (head == "*" and not args[0].rank) or (head in ("*", "/") and not args[1].rank)


def _aggregate(expr: Call, terms: Sort) -> Sort:
    if expr.head in ("all", "any"):
        if terms.kind != "condition" or terms.rank > 1 or (expr.head == "any" and not terms.rank):
            remedy = f"Write {expr.head}(x[i] > 0 for i in range(n)); a comparison of vectors means every entry."
            raise ClaimError(f"`{expr.head}` takes a list of conditions", remedy, expr.place)
        return CONDITION
    if not terms.rank or (expr.head == "prod" and terms.rank > 2):
        remedy = 'Give it a comprehension or a vector, as in for = { x = "vector(n)" }; multiply matrices with @.'
        raise mismatch(f"`{expr.head}`", [terms], remedy, expr)
    if expr.head in ("sum", "prod", "mean"):
        return array(*terms.axes[1:])
    if terms.rank > 1 and _is_collection_of_arrays(expr.args[0], terms):
        entrywise = f"[{expr.head}(v[s][j] for s in ...) for j in ...]"
        remedy = f"Write {entrywise} to go entry by entry, or {expr.head}({expr.head}(v[s]) for s in ...) for a number."
        raise ClaimError(f"`{expr.head}` of a collection of vectors has two readings", remedy, expr.place)
    return NUMBER


def _is_collection_of_arrays(expr: Expr, sort: Sort) -> bool:
    """As against a matrix, which may be written entry by entry."""
    match expr:
        case Each(body, _):
            return not _is_listed(body)
        case Call("list", members):
            return not all(map(_is_listed, members))
    return sort.axes[0].first != 0


def _is_listed(expr: Expr) -> bool:
    return isinstance(expr, Each) or (isinstance(expr, Call) and expr.head == "list")


def _on_square_matrices(expr: Call, args: Sequence[Sort]) -> Sort:
    matrices = [arg for arg in args if arg.kind != "zero" or expr.head != "loewner"]
    axes = [axis for arg in matrices for axis in arg.axes]
    if {arg.rank for arg in matrices} != {2} or not have_one_length(*axes):
        raise mismatch(f"`{expr.head}`", args, "It takes square matrices, of one size.", expr)
    if expr.head in ("inv", "expm", "sqrtm", "logm"):
        return array(*common_axes(map(array, axes)) * 2)
    return array(Axis(0, axes[0].length)) if expr.head == "eig" else CONDITION if expr.head == "loewner" else NUMBER


def _on_arrays(expr: Call, args: Sequence[Sort]) -> Sort:
    first = args[0]
    match expr.head, [arg.rank for arg in args]:
        case "@", [1 | 2, 1 | 2] if have_one_length(first.axes[-1], args[1].axes[0]):
            return _product(expr, *args)
        case "T", [1 | 2]:
            return Sort("number", first.axes[::-1], is_row=first.rank == 1 and not first.is_row)
        case "outer", [1, 1]:
            return array(*first.axes, *args[1].axes)
        case "hadamard", _ if have_one_shape(args):
            return array(*common_axes(args))
        case "diag", [1]:
            return array(*first.axes * 2)
        case "diag", [2]:
            (axis,) = common_axes(map(array, first.axes))
            return array(axis if first.axes[0].length == first.axes[1].length else Axis(axis.first))
        case ("fro", [1 | 2]) | ("opnorm", [2]) | ("norm", [0 | 1] | [0 | 1, 0]):
            return NUMBER
        case "norm", [rank, *_] if rank > 1:
            raise ClaimError("`norm` is ambiguous on a matrix", "Write opnorm(A) or fro(A).", expr.place)
        case "powm", [2, 0] if have_one_length(*first.axes):
            return array(*common_axes(map(array, first.axes)) * 2)
        case "pinv", [2]:
            return array(*first.axes[::-1])
        case "indices", [1]:
            return array(*first.axes)
        case "singular", [2]:
            return array(Axis(0, first.axes[0].length if first.axes[0].length == first.axes[1].length else None))
        case "kron", [1, 1] | [2, 2]:
            pairs = zip(first.axes, args[1].axes, strict=True)
            return array(
                *(Axis(_origin([a, b]), a.length and b.length and times(a.length, b.length)) for a, b in pairs)
            )
        case "rank", [2]:
            return NUMBER
        case "len", [rank] if rank:
            return NUMBER
    what = f"`{'.T' if expr.head == 'T' else expr.head}`"
    raise mismatch(what, args, _USAGE.get(expr.head, "Check the types in `for`."), expr)


def _origin(axes: Sequence[Axis]) -> int | None:
    """What is put together from parts that count from 1 could count either way."""
    return 0 if all(axis.first == 0 for axis in axes) else None


def block_rows(expr: Call) -> list[tuple[Expr, ...]]:
    rows = [
        row.args if is_call(row, "list") else () for row in (expr.args[0].args if is_call(expr.args[0], "list") else ())
    ]
    if not rows or not rows[0] or len(set(map(len, rows))) > 1:
        raise ClaimError("`block` takes rows of equally many blocks", "Write block([[A, B], [C, D]]).", expr.place)
    return rows


def block_bands(rows: Sequence[Sequence[Sort]], expr: Call) -> tuple[list[Axis], list[Axis]]:
    """The heights of the rows of blocks, and the widths of the columns.

    A number is 1 x 1, but 0 fills any room. A vector is a column or a row, whichever fits beside the others.
    """
    bands: list[list[list[Axis]]] = [[[] for _ in rows], [[] for _ in rows[0]]]
    parts = [(i, j, part) for i, row in enumerate(rows) for j, part in enumerate(row) if part.kind != "zero"]
    for i, j, part in sorted(parts, key=lambda found: found[2].rank == 1):
        axes = part.axes or (_SINGLE, _SINGLE)
        if part.rank == 1:
            ways = [(part.axes[0], _SINGLE), (_SINGLE, part.axes[0])][:: -1 if part.is_row else 1]
            axes = max(ways, key=lambda way: (way[0] in bands[0][i]) + (way[1] in bands[1][j]))
        if len(axes) != 2 or not (have_one_length(axes[0], *bands[0][i]) and have_one_length(axes[1], *bands[1][j])):
            raise ClaimError("these blocks do not fit together", "Check their sizes in `for`.", expr.place)
        bands[0][i].append(axes[0])
        bands[1][j].append(axes[1])
    heights, widths = ([common_axes(map(array, band))[0] if band else _SINGLE for band in side] for side in bands)
    return heights, widths


def block_axes(rows: Sequence[Sequence[Sort]], expr: Call) -> list[Axis]:
    lengths = [(side, [axis.length for axis in side if axis.length]) for side in block_bands(rows, expr)]
    return [Axis(_origin(side), total(known) if len(known) == len(side) else None) for side, known in lengths]


def _product(expr: Call, left: Sort, right: Sort) -> Sort:
    if left.rank == 1 and right.is_row and not left.is_row:
        remedy = "Write outer(x, y) for the matrix, or dot(x, y) for the number."
        raise ClaimError("a vector times a transposed vector has two readings", remedy, expr.place)
    inner, axes = (left.axes[-1], right.axes[0]), (*left.axes[:-1], *right.axes[1:])
    if inner[0].first != inner[1].first:
        # A square matrix that counts from 0 is applied to a sequence, and the result may count as either does.
        lengths = {None, *(axis.length for axis in inner)}
        axes = tuple(axis._replace(first=None) if axis.length in lengths else axis for axis in axes)
    return replace(array(*axes), is_row=left.is_row and right.rank == 2)
