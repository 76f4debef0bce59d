"""Works out, from the tree alone, how many axes an expression has and where each starts counting."""

from collections.abc import Iterable, Mapping
from itertools import zip_longest
from typing import TypeAlias

from lemmacheck.syntax.functions import ENTRYWISE
from lemmacheck.syntax.statement import Statement
from lemmacheck.syntax.tree import Call, Each, Expr, Loop, Name, Number, Use
from lemmacheck.syntax.types import SQUARES, VECTORS, Type

# The first index of each axis, or None where it could be read in two ways.
Axes: TypeAlias = tuple[int | None, ...]
Scope: TypeAlias = Mapping[str, Axes]

_SAME_SHAPE = frozenset([*ENTRYWISE, "+", "-", "*", "/", "^", "%", "//", "neg", "binomial", "xlogy", "hadamard"])
_SAME_SHAPE |= {"cumsum", "sort", "softmax", "inv", "expm", "sqrtm", "logm", "E", "Var"}


def of_type(kind: Type) -> Axes:
    if kind.element:
        return (0, *of_type(kind.element))
    own: Axes = (0,) if kind.kind in (*VECTORS, "iid") else (0, 0) if kind.kind in ("matrix", *SQUARES) else ()
    return (literal(kind.span[0]), *own) if kind.span else own


def literal(expr: Expr) -> int | None:
    return int(expr.value) if isinstance(expr, Number) and expr.value.denominator == 1 else None


def merged(options: Iterable[Axes]) -> Axes:
    columns = (set(column) - {"absent"} for column in zip_longest(*options, fillvalue="absent"))
    return tuple(first if isinstance(first := firsts.pop(), int) and not firsts else None for firsts in columns)


class AxisReader:
    def __init__(self, statement: Statement) -> None:
        self.statement = statement
        self.results: dict[tuple[str, tuple[Axes, ...]], Axes] = {}

    def looped(self, scope: Scope, loop: Loop) -> Scope:
        return {**scope, loop.name: self.axes(loop.source, scope)[1:]}

    def axes(self, expr: Expr, scope: Scope) -> Axes:
        match expr:
            case Name(name) if name in scope:
                return scope[name]
            case Name(name) if name in self.statement.variables:
                return of_type(self.statement.variables[name])
            case Name(name) if name in self.statement.values:
                return self.defined(name, ())
            case Use(name, args) if name in self.statement.functions:
                return self.defined(name, tuple(self.axes(arg, scope) for arg in args))
            case Each(body, loops):
                first = self.axes(loops[0].source, scope)[:1]
                for loop in loops:
                    scope = self.looped(scope, loop)
                # As a list it counts from 0, and as a sequence it would count as its range does.
                return (0 if first == (0,) else None, *self.axes(body, scope))
            case Call(head, args):
                return self.applied(head, args, [self.axes(arg, scope) for arg in args])
        return ()

    def defined(self, name: str, args: tuple[Axes, ...]) -> Axes:
        if (name, args) not in self.results and sum(map(len, args)) < 40:
            let = (self.statement.functions if args else self.statement.values)[name]
            # A recursive call counts as a number at first, and then as what the base case gave.
            self.results[name, args] = ()
            for _ in range(1 + (name in self.statement.recursive)):
                self.results[name, args] = self.axes(let.body, dict(zip(let.parameters, args, strict=True)))
        return self.results.get((name, args), ())

    def applied(self, head: str, args: tuple[Expr, ...], axes: list[Axes]) -> Axes:
        if head in _SAME_SHAPE or (head in ("min", "max") and len(args) > 1):
            return merged(axes)
        match head:
            case "if":
                return merged(axes[1:])
            case "index":
                ranges = [p for p in args[1:] if isinstance(p, Call) and p.head in ("slice", "..")]
                return (*(0 if p.head == "slice" else None for p in ranges), *axes[0][len(args) - 1 :])
            case "list":
                return (0, *merged(axes))
            case "range" | "eig":
                return (0,)
            case "..":
                return (literal(args[0]),)
            case "sum" | "prod" | "mean":
                return axes[0][1:]
            case "@":
                return axes[0][:-1] + axes[1][1:]
            case "T":
                return axes[0][::-1]
            case "outer" | "diff":
                return axes[0] + axes[1]
            case "eye":
                return (0, 0)
            case "diag":
                return axes[0] * 2 if len(axes[0]) == 1 else axes[0][:1]
            case "grad":
                return axes[1]
            case "argmin":
                return (0,)
        return ()
