"""The values of expressions: numbers, arrays given entry by entry, and matrices given as words."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from lemmacheck.errors import Unsupported
from lemmacheck.prove.all_sizes import words
from lemmacheck.prove.all_sizes.context import Context
from lemmacheck.prove.all_sizes.simplifying import simplify
from lemmacheck.prove.all_sizes.sums import sum_over
from lemmacheck.prove.all_sizes.terms import POSITIVE, Atom, Poly, index_variable, substitute


@dataclass(frozen=True)
class Array:
    """Its index is named by its rank, and is replaced whenever the body is read."""

    length: Poly
    body: "Value"

    @property
    def index(self) -> Atom:
        return index_variable(f"axis{rank(self)}")

    def at(self, position: Poly) -> "Value":
        return replaced(self.body, {self.index: position})


@dataclass(frozen=True)
class Matrix:
    rows: Poly
    columns: Poly
    term: Poly


Value: TypeAlias = Poly | Array | Matrix


def rank(value: Value) -> int:
    return 1 + rank(value.body) if isinstance(value, Array) else 2 if isinstance(value, Matrix) else 0


def shape(value: Value) -> tuple[Poly, ...]:
    if isinstance(value, Array):
        return (value.length, *shape(value.body))
    return (value.rows, value.columns) if isinstance(value, Matrix) else ()


def leaf(value: Value) -> Poly:
    return leaf(value.body) if isinstance(value, Array) else value.term if isinstance(value, Matrix) else value


def with_leaf(value: Value, term: Poly) -> Value:
    if isinstance(value, Array):
        return Array(value.length, with_leaf(value.body, term))
    return Matrix(value.rows, value.columns, term) if isinstance(value, Matrix) else term


def replaced(value: Value, values: Mapping[Atom, Poly]) -> Value:
    if any(not size.inside.isdisjoint(values) for size in shape(value)):
        raise Unsupported("the shape of an entry depends on its position")
    return with_leaf(value, substitute(leaf(value), values))


def tabulated(context: Context, length: Poly, entry: Callable[[Poly, Context], Value]) -> Array:
    """The array whose entries `entry` gives, at an index that is known to be in range."""
    index, inner = context.within(length)
    body = entry(index.term, inner)
    return Array(length, replaced(body, {index: index_variable(f"axis{rank(body) + 1}").term}))


def as_number(value: Value) -> Poly:
    if not isinstance(value, Poly):
        raise Unsupported("an array stands where a number should")
    return value


def as_array(context: Context, value: Value) -> Array:
    if isinstance(value, Matrix):
        flipped = words.transposed(value.term)

        def row(i: Poly, inner: Context) -> Array:
            return from_vector(inner, value.columns, words.multiplied(flipped, words.unit(value.rows, i)))

        return tabulated(context, value.rows, row)
    if not isinstance(value, Array):
        raise Unsupported("a number stands where an array should")
    return value


def from_vector(context: Context, length: Poly, vector: Poly) -> Array:
    return tabulated(context, length, lambda i, inner: simplify(inner, words.entry(vector, i)))


def as_vector(context: Context, value: Value) -> Poly:
    """As a combination of words."""
    array = as_array(context, value)
    index, _ = context.within(array.length)
    return words.vector(array.length, index, as_number(array.at(index.term)))


def new_matrix(rows: Poly, columns: Poly, term: Poly) -> Matrix:
    """The lemmas about a matrix hold even in a branch that is not taken, so it must never be empty."""
    if min(rows.sign, columns.sign) < POSITIVE:
        raise Unsupported("a matrix that may be empty")
    return Matrix(rows, columns, term)


def as_matrix(context: Context, value: Value) -> Matrix:
    if isinstance(value, Matrix):
        return value
    if rank(value) != 2:
        raise Unsupported("not a matrix")
    rows, columns = shape(value)
    index, inner = context.within(rows)
    row = words.transposed(as_vector(inner, as_array(context, value).at(index.term)))
    return new_matrix(rows, columns, sum_over(rows, index, words.multiplied(words.unit(rows, index.term), row)))


def entrywise(context: Context, args: Sequence[Value], apply: Callable[[Context, list[Poly]], Poly]) -> Value:
    """Only a number broadcasts."""
    shapes = list(dict.fromkeys(shape(arg) for arg in args if rank(arg)))
    if not shapes:
        return simplify(context, apply(context, [as_number(arg) for arg in args]))
    if len(shapes) > 1:
        raise Unsupported("the shapes may differ")
    arrays = [as_array(context, arg) if rank(arg) else arg for arg in args]

    def entry(i: Poly, inner: Context) -> Value:
        return entrywise(inner, [arg.at(i) if isinstance(arg, Array) else arg for arg in arrays], apply)

    return tabulated(context, shapes[0][0], entry)


def folded(context: Context, value: Value, binder: Callable[[Poly, Atom, Poly], Poly]) -> Poly:
    """The binder applied along every axis."""
    if isinstance(value, Poly):
        return value
    array = as_array(context, value)
    index, inner = context.within(array.length)
    return binder(array.length, index, folded(inner, array.at(index.term), binder))
