"""The built-in functions on values that have been computed."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from flint import fmpq

from lemmacheck.errors import Unsupported
from lemmacheck.functions import DERIVED
from lemmacheck.judge.matrices import independent_rows, kron
from lemmacheck.judge.scalars import CAUSES, Scalars
from lemmacheck.judge.values import (
    INFINITY,
    ONE,
    ZERO,
    Array,
    CannotTell,
    NoValue,
    Scalar,
    Value,
    entrywise,
    flat,
    packed,
)
from lemmacheck.syntax.parser import parse
from lemmacheck.syntax.tree import Constant, Expr, Name, rewrite
from lemmacheck.terms import graph
from lemmacheck.terms.entries import boxed, product
from lemmacheck.terms.exact import UNDEFINED, is_number, matrices
from lemmacheck.terms.exact.radius import spectral_radius
from lemmacheck.terms.graph import Node
from lemmacheck.terms.scalars import scalarise

OPERATORS = {"+": "add", "-": "sub", "*": "mul", "/": "div", "^": "pow"}

# Definitions in the claim language, of x and y. The first table is applied entry by entry.
ON_NUMBERS = {
    **DERIVED,
    "xlogy": "0 if x == 0 else x*log(y)",
    "//": "floor(x/y)",
    "%": "x - y*floor(x/y)",
    "root": "-((-x)^(1/y)) if x < 0 and y % 2 == 1 else x^(1/y)",
}
ON_ARRAYS = {
    "dot": "x @ y",
    "softmax": "exp(x)/sum(exp(x))",
    "logsumexp": "log(sum(exp(x)))",
    "entropy": "-sum(xlogy(x, x))",
    "tv": "sum(abs(x - y))/2",
    "hadamard": "x*y",
    "trace": "sum(diag(x))",
    "eigmin": "eig(x)[0]",
    "eigmax": "eig(x)[len(x) - 1]",
    "loewner": "eigmin(y - x) >= 0",
    "fro": "norm(x)",
    "singular": "-sort(-sqrt(max(eig(x.T @ x if len(x) >= len(x.T) else x @ x.T), 0)))",
    "rank": "len(row_basis(x))",
    "pinv": "0*x.T if rank(x) == 0 else "
    "sum(r.T @ inv(c @ x @ r.T) @ c for r in [row_basis(x)] for c in [row_basis(x.T)])",
    "powm": "(powm(inv(x), -y) if y < 0 else whole_power(x, y)) if floor(y) == y else expm(y*logm(x)) if det(x) != 0 "
    "else sum(expm(y*logm(x + null)) - null for null in [eye(len(x)) - x @ pinv(x)]) + 0*x*0^y",
    "whole_power": "0*x + eye(len(x)) if y == 0 else x if y == 1 else "
    "whole_power(x @ x, y // 2) @ whole_power(x, y % 2)",
    "opnorm": "sqrt(max(eigmax(x.T @ x if len(x) >= len(x.T) else x @ x.T), 0))",
}


@functools.cache
def definition(head: str) -> Expr:
    tree = parse(ON_NUMBERS.get(head) or ON_ARRAYS[head])
    return rewrite(tree, lambda part, bound: Constant("pi") if part == Name("pi") else part)


def total(scalars: Scalars, op: str, terms: Sequence[Value]) -> Value:
    """Folds an entrywise operation over at least one term."""
    return functools.reduce(functools.partial(entrywise, functools.partial(scalars, op)), terms)


def extreme(scalars: Scalars, op: str, entries: Sequence[Scalar]) -> Scalar:
    if not entries:
        raise NoValue(CAUSES["undefined"])
    return total(scalars, op, entries)


def norm(scalars: Scalars, x: Value, p: Scalar = fmpq(2)) -> Scalar:  # noqa: B008
    if type(p) is float:
        return extreme(scalars, "max", [scalars("abs", entry) for entry in flat(x)])
    if p == 2:
        return scalars("sqrt", total(scalars, "add", [ZERO, *(scalars("pow", entry, p) for entry in flat(x))]))
    powers = [scalars("pow", scalars("abs", entry), p) for entry in flat(x)]
    return scalars("pow", total(scalars, "add", [ZERO, *powers]), scalars("div", ONE, p))


def relative_entropy(scalars: Scalars, p: Array, q: Array) -> Scalar:
    def term(a: Scalar, b: Scalar) -> Scalar:
        if type(a) is Node or type(b) is Node:
            usual = scalars("mul", a, scalars("log", scalars.node(a) / scalars.node(b)))
            if type(b) is Node or not scalars.sign(b):
                is_infinite = graph.conjunction(
                    [graph.relation(scalars.node(b), "==", 0), graph.relation(scalars.node(a), ">", 0)]
                )
                usual = graph.apply("where", is_infinite, scalars.open_infinity(), usual)
            return scalars("where", scalars("eq", scalars.node(a), ZERO), ZERO, usual)
        if not scalars.sign(a):
            return ZERO
        if not scalars.sign(b) and scalars.sign(a) > 0:
            return INFINITY
        return scalars("mul", a, scalars("log", scalars("div", a, b)))

    return total(scalars, "add", [ZERO, *flat(entrywise(term, p, q))])


def matmul(scalars: Scalars, a: Array, b: Array) -> Value:
    if a.shape[-1] != b.shape[0]:
        raise CannotTell
    shape, firsts = a.shape[:-1] + b.shape[1:], a.firsts[:-1] + b.firsts[1:]
    if not a.shape[-1]:
        return packed(np.full(shape, ZERO, object), firsts)
    left, right = a.entries.reshape(-1, a.shape[-1]), b.entries.reshape(b.shape[0], -1)
    if len(shape) == 2 and left.size and right.size and all(map(is_number, (*left.flat, *right.flat))):
        return _checked(scalars, matrices.matmul(left, right, scalars.arithmetic), "matmul", firsts)
    return packed(product(left, right, scalars).reshape(shape), firsts)


def on_array(scalars: Scalars, head: str, x: Array, y: Any = None) -> Value:
    match head:
        case "@":
            return matmul(scalars, x, y)
        case "kl":
            return relative_entropy(scalars, x, y)
        case "T":
            return Array(x.entries.T, x.firsts[::-1])
        case "kron":
            return kron(scalars, x, y)
        case "row_basis":
            return independent_rows(scalars, x)
        case "spectral_radius":
            return scalars.checked(spectral_radius(x.entries, scalars.arithmetic), head)
        case "indices":
            return Array(boxed([fmpq(x.firsts[0] + i) for i in range(x.shape[0])], x.shape), x.firsts)
        case "len":
            return fmpq(x.shape[0])
        case "outer":
            entries = [scalars("mul", a, b) for a in flat(x) for b in flat(y)]
            return Array(boxed(entries, x.shape + y.shape), x.firsts + y.firsts)
        case "diag" if len(x.shape) == 2:
            return Array(x.entries.diagonal(), x.firsts[:1])
        case "diag":
            square = np.full(x.shape * 2, ZERO, object)
            np.fill_diagonal(square, x.entries)
            return Array(square, x.firsts * 2)
        case "cumsum":
            sums = np.frompyfunc(functools.partial(scalars, "add"), 2, 1).accumulate(x.entries)
            return Array(sums, x.firsts)
    return _spectral_or_sorted(scalars, head, x)


def _spectral_or_sorted(scalars: Scalars, head: str, x: Array) -> Value:
    firsts = (0,) if head == "eig" else x.firsts
    if not x.entries.size and head != "sort":
        raise NoValue(CAUSES["undefined"])
    if not all(map(is_number, x.entries.flat)):
        return _by_formula(scalars, head, x, firsts)
    if head == "sort":
        return _checked(scalars, matrices.sort(flat(x), scalars.arithmetic), head, firsts)
    if head in ("det", "inv"):
        return _checked(scalars, getattr(matrices, head)(x.entries, scalars.arithmetic), head, firsts)
    # A matrix that is not symmetric has eigenvalues all the same.
    if any(
        scalars.sign(scalars("sub", x.entries[i, j], x.entries[j, i])) for i in range(len(x.entries)) for j in range(i)
    ):
        raise CannotTell
    if head == "eig":
        return _checked(scalars, matrices.eig(x.entries, scalars.arithmetic), head, firsts)
    return _checked(scalars, matrices.spectral(head[:-1], x.entries, scalars.arithmetic), head, firsts)


def _checked(scalars: Scalars, result: Any, op: str, firsts: tuple[int, ...]) -> Value:
    entries = result.flat if isinstance(result, np.ndarray) else [result]
    for entry in sorted(entries, key=lambda entry: entry is not UNDEFINED):
        scalars.checked(entry, op)
    return packed(result, firsts)


def _by_formula(scalars: Scalars, head: str, x: Array, firsts: tuple[int, ...]) -> Value:
    """Under a derivative or an integral, where the entries are open terms."""
    tensor = graph.join([scalars.node(entry) for entry in flat(x)], x.shape)
    try:
        (entries,) = scalarise([graph.scan(head, tensor) if head == "sort" else graph.on_matrix(head, tensor)], [])
    except Unsupported:
        raise CannotTell from None
    return packed(entries, firsts)
