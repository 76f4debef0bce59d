"""The tensors that stand for a statement's variables, abstract ones included.

A space X is the points 0 to X - 1, with the table `X.dist`. A map is a table with an axis for each argument. Along an
axis for a number it is a step function: the argument picks the cell numbered by how many of `f.cuts` it has reached.
"""

import math
from collections.abc import Callable, Mapping, Sequence

from lemmacheck import limits
from lemmacheck.errors import TooLarge
from lemmacheck.lowering.values import Point
from lemmacheck.meaning.sorts import axes_of
from lemmacheck.syntax.building import ONE
from lemmacheck.syntax.printer import show
from lemmacheck.syntax.statement import Statement
from lemmacheck.syntax.tree import Expr
from lemmacheck.syntax.types import SPACES, SQUARES, Type
from lemmacheck.terms import graph, library
from lemmacheck.terms.graph import Node
from lemmacheck.terms.instance import Variable

_NUMBERS = ("real", "int")


class EmptyType(Exception):
    """A size came out below 1, so no point has these sizes."""


def _sorts(kind: Type) -> list[str]:
    return [show(arg) for arg in kind.args]


def _has_cells(kind: Type) -> bool:
    return kind.kind == "map" and any(sort in _NUMBERS for sort in _sorts(kind)[:-1])


def shape_names(statement: Statement) -> list[str]:
    """The integers, each at least 1, that every instance must fix: sizes, and the sizes of spaces and tables."""
    spaces = [name for name, kind in statement.variables.items() if kind.kind in SPACES]
    cells = [f"{name}.cells" for name, kind in statement.variables.items() if _has_cells(kind)]
    return [*statement.sizes, *spaces, *cells]


def declare(name: str, kind: Type, fixed: Mapping[str, int], integer: Callable[[Expr], int]) -> list[Variable]:
    if kind.kind == "sequence" and kind.element:
        (one,) = declare(name, kind.element, fixed, integer)
        return [Variable(name, one.kind, _checked(name, [integer(kind.args[0]), *one.shape]))]
    if kind.kind == "set" or kind.is_tabled:
        _checked(name, [integer(size) for size in (*kind.own_sizes, *(axis.length or ONE for axis in axes_of(kind)))])
        return []
    match kind.kind:
        case "metric":
            return [Variable(f"{name}.dist", "metric", _checked(name, [fixed[name]] * 2))]
        case "point":
            return [Variable(name, "index", (), fixed[_sorts(kind)[0]])]
        case "map":
            *inputs, output = _sorts(kind)
            cells = fixed.get(f"{name}.cells", 1)
            shape = _checked(name, [cells if s in _NUMBERS else 2 if s == "sign" else fixed[s] for s in inputs])
            is_number = output in (*_NUMBERS, "sign")
            table = Variable(name, output, shape) if is_number else Variable(name, "index", shape, fixed[output])
            return [table, Variable(f"{name}.cuts", "real", (cells - 1,))] if cells > 1 else [table]
    shape = _checked(name, [integer(size) for size in kind.sizes] * (2 if kind.kind in SQUARES else 1))
    return [Variable(name, "real" if kind.kind in ("vector", "matrix") else kind.kind, shape)]


def _checked(name: str, sizes: list[int]) -> graph.Shape:
    if min(sizes, default=1) < 1:
        raise EmptyType
    if max(sizes, default=1) > limits.SIZE or math.prod(sizes) > limits.ENTRIES:
        problem = f"`{name}` is past the limit of {limits.SIZE:,} along an axis or {limits.ENTRIES:,} entries"
        raise TooLarge(problem, "Give its size a name, so that the claim is about every size.")
    return tuple(sizes)


def apply_map(name: str, kind: Type, table: Node, args: Sequence[Node | Point]) -> Node | Point:
    *inputs, output = _sorts(kind)
    for sort, arg in zip(inputs, args, strict=True):
        table = library.pick(table, arg.node if isinstance(arg, Point) else _cell(name, sort, arg, table.shape[0]))
    return table if output in (*_NUMBERS, "sign") else Point(output, table)


def _cell(name: str, sort: str, x: Node, cells: int) -> Node:
    if sort == "sign":
        return graph.apply("where", graph.relation(graph.apply("abs", x), "==", 1), (x + 1) / 2, graph.undefined())
    reached = graph.relation(graph.variable(f"{name}.cuts", (cells - 1,)), "<=", x) if cells > 1 else None
    cell = graph.reduce("sum", library.indicator(reached)) if reached else graph.whole(graph.ZERO, x)
    if sort == "real":
        return cell
    return graph.apply("where", graph.relation(graph.apply("floor", x), "==", x), cell, graph.undefined())
