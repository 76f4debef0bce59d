"""Maps, distances and functions of a class, as the tables that a witness gives for them."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from lemmacheck.judge.values import ZERO, Array, CannotTell, NoValue, Point, Scalar, Value, entrywise, flat, shape_of
from lemmacheck.meaning.interpolation import Sample, pair_conditions, sample_names
from lemmacheck.syntax.printer import show
from lemmacheck.syntax.tree import Call, Expr, Name, free_names
from lemmacheck.syntax.types import FUNCTION_CLASSES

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

    def interpolation(self) -> Iterator[tuple[Expr, "Scope"]]:
        """The conditions under which some function of each class runs through its table."""
        for name, kind in self.variables.items():
            rows = list(self.rows(name)) if kind.kind in FUNCTION_CLASSES else []
            scope = {key: self.point[key] for row in rows for key in row[:2]} | {r[2]: self.gradient(r) for r in rows}
            samples = [Sample(Name(row[0]), Name(row[1]), Name(row[2]), self.is_minimiser(row)) for row in rows]
            on_numbers = not any(shape_of(scope[row[0]]) for row in rows)
            yield from ((condition, scope) for *_, condition in pair_conditions(kind, samples, on_numbers))

    def row_at(self, name: str, at: Value, written: Expr, scope: "Scope") -> tuple[str, str, str]:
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

    def value(self, name: str, args: list[Value], written: Expr, scope: "Scope") -> Value:
        kind = self.variables[name]
        if kind.kind != "map":
            return self.point[self.row_at(name, args[0], written, scope)[1]]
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
        interpreter, name = self.interpreter, show(expr.args[0])
        if expr.head == "dist":
            a, b = (interpreter.value(arg, scope) for arg in expr.args)
            return self.point[f"{a.space}.dist"].member(a.number).member(b.number)
        if expr.head == "argmin":
            if not (row := next(filter(self.is_minimiser, self.rows(name)), None)):
                raise CannotTell
            return self.point[row[0]]
        at = interpreter.number(expr.args[1], scope)
        slope = self.gradient(self.row_at(name, at, expr.args[1], scope))
        return Array(slope.entries, at.firsts) if isinstance(at, Array) and isinstance(slope, Array) else slope
