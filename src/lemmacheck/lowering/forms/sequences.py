"""Sequences with inclusive ranges become arrays that count from 0."""

from dataclasses import replace

from lemmacheck.errors import ClaimError
from lemmacheck.lowering.forms.axes import Axes, AxisReader, Scope, merged
from lemmacheck.syntax.building import ONE, minus, plus
from lemmacheck.syntax.printer import show
from lemmacheck.syntax.statement import Statement
from lemmacheck.syntax.tree import Call, Compare, Each, Expr, Loop, Use, number, walk
from lemmacheck.syntax.types import SQUARES, VECTORS, Type


def expand_sequences(statement: Statement) -> Statement:
    has_ranges = any(isinstance(part, Call) and part.head == ".." for e in statement.expressions for part in walk(e))
    if not has_ranges and not any(kind.span for kind in statement.variables.values()):
        return statement
    shifter = _Shifter(statement)
    goal = shifter.shifted(statement.goal, {})
    assumptions = tuple(shifter.shifted(assumption, {}) for assumption in statement.assumptions)
    # Last to first, since how a parameter counts is known only once its callers have been read.
    definitions = []
    for let in reversed(statement.definitions):
        for _ in range(1 + (let.name in statement.recursive)):
            passed = zip(let.parameters, zip(*shifter.calls.get(let.name, []), strict=True), strict=False)
            body = shifter.shifted(let.body, {name: merged(options) for name, options in passed})
        definitions.append(replace(let, body=body))
    return replace(
        statement,
        variables={name: _from_zero(name, kind) for name, kind in statement.variables.items()},
        definitions=tuple(reversed(definitions)),
        assumptions=assumptions,
        goal=goal,
        captions=tuple(side._replace(expr=shifter.shifted(side.expr, {})) for side in statement.sides),
    )


def _from_zero(name: str, kind: Type) -> Type:
    if not kind.span:
        return kind
    length, element = plus(minus(kind.span[1], kind.span[0]), ONE), replace(kind, span=None)
    if kind.kind == "iid":
        raise ClaimError(f"`{name}` cannot be a sequence of samples", "Write iid(X, n), which counts from 0.")
    if kind.kind not in ("real", "int", "sign", "matrix", *VECTORS, *SQUARES):
        raise ClaimError(
            f"`{name}` cannot be a sequence of `{element}`", "Sequences hold numbers, vectors or matrices."
        )
    if kind.kind in ("real", "vector"):
        return Type("vector" if kind.kind == "real" else "matrix", (length, *kind.args))
    return Type("sequence", (length,), element=element)


class _Shifter(AxisReader):
    def __init__(self, statement: Statement) -> None:
        super().__init__(statement)
        self.calls: dict[str, list[list[Axes]]] = {}

    def shifted(self, expr: Expr, scope: Scope) -> Expr:
        match expr:
            case Call("index", (array, *positions)):
                firsts = self.axes(array, scope) + (0,) * len(positions)
                moved = [self.position(*pair, array, scope) for pair in zip(positions, firsts, strict=False)]
                return replace(expr, args=(self.shifted(array, scope), *moved))
            case Call("..", (first, last)):
                return Call(
                    "range", (self.shifted(first, scope), plus(self.shifted(last, scope), ONE)), place=expr.place
                )
            case Call(_, args) | Use(_, args):
                if isinstance(expr, Use):
                    self.calls.setdefault(expr.name, []).append([self.axes(arg, scope) for arg in args])
                return replace(expr, args=tuple([self.shifted(arg, scope) for arg in args]))
            case Compare(terms, _):
                return replace(expr, terms=tuple([self.shifted(term, scope) for term in terms]))
            case Each(body, loops):
                rebuilt = []
                for loop in loops:
                    source, scope = self.shifted(loop.source, scope), self.looped(scope, loop)
                    rebuilt.append(Loop(loop.name, source, tuple(self.shifted(f, scope) for f in loop.filters)))
                return replace(expr, body=self.shifted(body, scope), loops=tuple(rebuilt))
        return expr

    def position(self, written: Expr, first: int | None, array: Expr, scope: Scope) -> Expr:
        if first is None:
            remedy = "Index the sequences that it is made of, or define it as a function of the index."
            raise ClaimError(f"`{show(array)}` could count from 0 or from 1", remedy, written.place)
        match written:
            case Call("slice", _) if first:
                remedy = f"Write {show(array)}[i..j], which includes both ends."
                raise ClaimError(f"a slice is ambiguous on a sequence that counts from {first}", remedy, written.place)
            case Call("slice", _):
                return self.shifted(written, scope)
            case Call("..", (start, last)):
                ends = (
                    minus(self.shifted(start, scope), number(first)),
                    plus(self.shifted(last, scope), number(1 - first)),
                )
                return Call("slice", ends, place=written.place)
        return minus(self.shifted(written, scope), number(first))
