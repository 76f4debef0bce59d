"""Maps, distances and functions of a class, as the tables that a witness gives for them."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from lemmacheck.judge import builtins
from lemmacheck.judge.values import (
    ZERO,
    Array,
    CannotTell,
    NoValue,
    Point,
    Scalar,
    Value,
    entrywise,
    filled,
    flat,
    shape_of,
    stacked,
)
from lemmacheck.meaning.interpolation import Sample, asked_of, member_name, pair_conditions, sample_names
from lemmacheck.syntax.printer import show
from lemmacheck.syntax.tree import Call, Each, Expr, Name, free_names
from lemmacheck.terms.graph import Node

if TYPE_CHECKING:
    from lemmacheck.judge.interpreter import Interpreter, Scope


class Functions:
    def __init__(self, interpreter: "Interpreter") -> None:
        self.interpreter, self.scalars, self.point = interpreter, interpreter.scalars, interpreter.point
        self.variables = interpreter.statement.variables
        # A subgradient is chosen for each point as written, so two rows of a table may have one point.
        self.chosen: dict[Any, tuple[str, str, str]] = {}

    def rows(self, name: str) -> Iterator[tuple[str, str, str]]:
        """The names of each row's point, value and gradient. A row whose point has no value is left out."""
        position = 0
        while (row := sample_names(name, position))[1] in self.point:
            if row[0] in self.point:
                yield row
            position += 1

    def is_minimiser(self, row: tuple[str, str, str]) -> bool:
        return self.point.get(f"{row[0]} is the minimiser", False)

    def gradient(self, row: tuple[str, str, str]) -> Value:
        return self.point[row[2]] if row[2] in self.point else entrywise(lambda _: ZERO, self.point[row[0]])

    def members(self, family: str) -> list[str]:
        """The functions of this name or family that the witness has a table for."""
        first_rows = (key.removesuffix(".value1") for key in self.point if key.endswith(".value1"))
        return [name for name in first_rows if name == family or name.startswith(f"{family}[")]

    def interpolation(self) -> Iterator[tuple[Expr, "Scope"]]:
        """The conditions under which some function of each class runs through its table."""
        for family, kind in self.variables.items():
            for name in self.members(family) if kind.is_tabled else ():
                rows = list(self.rows(name))
                scope = {key: self.point[key] for row in rows for key in row[:2]} | {
                    r[2]: self.gradient(r) for r in rows
                }
                samples = [Sample(Name(row[0]), Name(row[1]), Name(row[2]), self.is_minimiser(row)) for row in rows]
                on_numbers = not any(shape_of(scope[row[0]]) for row in rows)
                yield from ((condition, scope) for *_, condition in pair_conditions(kind, samples, on_numbers))

    def row_at(self, name: str, at: Value, written: Expr, scope: "Scope") -> tuple[str, str, str]:
        if any(type(x) is Node for x in flat(at)):
            raise CannotTell
        bound = [scope[free.name] for free in free_names(written) if free.name in scope]
        key = name, written, *(tuple(flat(value)) for value in bound), tuple(flat(at))
        if key not in self.chosen:
            rows = [row for row in self.rows(name) if self.interpreter.link(self.point[row[0]], at, "==") is True]
            if not rows:
                raise CannotTell
            # The minimiser's own row is for `argmin`, and is the last choice for a point that only equals it.
            own = [row for row in rows if self.is_minimiser(row) and at is self.point[row[0]]]
            self.chosen[key] = (
                own[0] if own else min(rows, key=lambda r: (self.is_minimiser(r), r in self.chosen.values()))
            )
        return self.chosen[key]

    def value(self, family: str, name: str, written: Sequence[Expr], scope: "Scope") -> Value:
        kind, args = self.variables[family], [self.interpreter.number(arg, scope) for arg in written]
        if kind.kind == "function" and len(args) > 1:
            # Several arguments are laid end to end.
            shapes = [tuple(self.interpreter.integer(size, {}) for size in part.args) for part in kind.signature]
            whole = [arg if shape_of(arg) else filled(arg, shape) for arg, shape in zip(args, shapes, strict=False)]
            args = [stacked([x for arg in whole for x in flat(arg)])]
        if kind.kind != "map":
            return self.point[self.row_at(name, args[0], written[0], scope)[1]]
        table = self.point[name]
        for sort, arg in zip(map(show, kind.args), args, strict=False):
            table = table.member(self.cell(name, sort, arg))
        return table

    def cell(self, name: str, sort: str, x: Scalar) -> int:
        if isinstance(x, Point):
            return x.number
        outside = f"an argument of `{name}` that is not in `{sort}`"
        if sort == "sign":
            if (sign := self.scalars.integer(x, outside)) not in (-1, 1):
                raise NoValue(outside)
            return (sign + 1) // 2
        if sort == "int":
            self.scalars.integer(x, outside)
        cuts = flat(self.point[f"{name}.cuts"]) if f"{name}.cuts" in self.point else []
        return sum(self.scalars.sign(self.scalars("sub", x, cut)) >= 0 for cut in cuts)

    def query(self, expr: Call, scope: "Scope") -> Value:
        interpreter = self.interpreter
        if expr.head == "dist":
            a, b = (interpreter.value(arg, scope) for arg in expr.args)
            return self.point[f"{a.space}.dist"].member(a.number).member(b.number)
        subject, points = asked_of(expr)
        family, indices = show(subject.family), [interpreter.integer(index, scope) for index in subject.indices]
        for index, ends in zip(indices, self.variables[family].spans, strict=True):
            if not interpreter.integer(ends[0], {}) <= index <= interpreter.integer(ends[1], {}):
                raise NoValue(f"an index out of range, in {show(expr)[:60]}")
        name = member_name(family, *indices)
        if expr.head == "apply":
            return self.value(family, name, points, scope)
        if expr.head == "argmin":
            if not (row := next(filter(self.is_minimiser, self.rows(name)), None)):
                raise CannotTell
            return self.point[row[0]]
        row = self.row_at(name, at := interpreter.number(points[0], scope), points[0], scope)
        found = self.gradient(row) if expr.head == "grad" else self.point[row[1]]
        if expr.head == "in":
            return interpreter.link(at, found, "==")
        return Array(found.entries, at.firsts) if isinstance(at, Array) and isinstance(found, Array) else found

    def choice(self, expr: Call, scope: "Scope") -> Value:
        """An argmin over a finite range. The witness may say which of several to take, for each list of costs."""
        interpreter, scalars, each = self.interpreter, self.scalars, expr.args[0]
        assert isinstance(each, Each)
        turns = list(interpreter.turns(each.loops, scope))
        if any(kept is not True for _, kept in turns):
            raise CannotTell
        costs = [interpreter.number(each.body, inner) for inner, _ in turns]
        costs = costs if expr.head == "argmin" else [scalars("neg", cost) for cost in costs]
        least = builtins.extreme(scalars, "min", costs)
        ties = [i for i, cost in enumerate(costs) if cost is least or not scalars.sign(scalars("sub", cost, least))]
        taken = ties[0]
        for point, wish, _ in self.rows("argmin") if len(ties) > 1 else ():
            listed = self.point[point]
            if shape_of(listed) == (len(costs),) and interpreter.link(listed, stacked(costs), "==") is True:
                taken = next((i for i in ties if self.point[wish] == i), taken)
                break
        return interpreter.value(Name(each.loops[0].name), turns[taken][0])
