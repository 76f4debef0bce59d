"""Sequences become arrays that count from 0, and `!=`, `root` and `inf` are spelled out."""

from dataclasses import replace

from lemmacheck.errors import ClaimError
from lemmacheck.meaning.implied import is_positive
from lemmacheck.meaning.inference import Scope, Typing, require_origin
from lemmacheck.meaning.sorts import Axis, span_axis
from lemmacheck.syntax.building import ONE, TWO, ZERO, literal, minus, plus
from lemmacheck.syntax.statement import Statement
from lemmacheck.syntax.tree import (
    Call,
    Compare,
    Constant,
    Expr,
    call,
    compare,
    conjuncts,
    free_names,
    is_infinity,
    number,
)
from lemmacheck.syntax.types import SQUARES, VECTORS, Type


def expand_notation(statement: Statement, typing: Typing) -> Statement:
    notation = _Notation(statement, typing)
    return replace(
        statement,
        variables={name: _from_zero(name, kind.mapped(notation)) for name, kind in statement.variables.items()},
        definitions=tuple(
            replace(let, body=notation(let.body, typing.parameters(let))) for let in statement.definitions
        ),
        assumptions=tuple(map(notation, statement.assumptions)),
        goal=notation(statement.goal),
        captions=tuple(side._replace(expr=notation(side.expr)) for side in statement.sides),
    )


def _from_zero(name: str, kind: Type) -> Type:
    if not kind.span:
        return kind
    length, element = span_axis(*kind.span).length, replace(kind, span=None)
    assert length
    if kind.kind == "iid":
        raise ClaimError(f"`{name}` cannot be a sequence of samples", "Write iid(X, n), which counts from 0.")
    if kind.kind not in ("real", "int", "sign", "matrix", *VECTORS, *SQUARES):
        problem = f"`{name}` cannot be a sequence of `{element}`"
        raise ClaimError(problem, "Sequences hold numbers, vectors or matrices.")
    if kind.kind in ("real", "vector"):
        return Type("vector" if kind.kind == "real" else "matrix", (length, *kind.args))
    return Type("sequence", (length,), element=element)


class _Notation:
    def __init__(self, statement: Statement, typing: Typing) -> None:
        self.statement, self.typing = statement, typing

    def __call__(self, expr: Expr, scope: Scope | None = None) -> Expr:
        return self.typing.rewritten(expr, self.spelled_out, scope or {})

    def spelled_out(self, new: Expr, old: Expr, scope: Scope) -> Expr:
        match new, old:
            case Call("..", (first, last)), _:
                return Call("range", (first, plus(last, ONE)), place=new.place)
            case Call("index", (array, *positions)), Call(_, (written, *places)):
                axes = self.typing.guess(written, scope).axes + (Axis(),) * len(positions)
                firsts = [require_origin(written, axis, place) for axis, place in zip(axes, places, strict=False)]
                return replace(new, args=(array, *map(_shifted, positions, firsts)))
            case Call("root", (x, degree)), Call(_, (written, _)):
                return self.root(x, degree, self.typing.guess(written, scope).rank > 0, scope)
            case Compare(), Compare(terms, relations):
                differ = "!=" in relations and any(self.typing.guess(term, scope).rank for term in terms)
                if differ or any(map(is_infinity, terms)):
                    links = tuple(map(_link, conjuncts(new)))
                    return links[0] if len(links) == 1 else Call("and", links, place=new.place)
        return new

    def root(self, x: Expr, degree: Expr, is_array: bool, scope: Scope) -> Expr:
        exponent, known = call("/", ONE, degree), literal(degree)
        facts = [part for fact in self.statement.hypotheses for part in conjuncts(fact)]
        is_global = not any(name.name in scope for name in free_names(x))
        if (known is not None and known % 2 == 0) or (is_global and is_positive(x, self.statement, facts, False)):
            return call("^", x, exponent)
        if is_array:
            return call("*", call("sign", x), call("^", call("abs", x), exponent))
        mirrored: Expr = call("neg", call("^", call("neg", x), exponent))
        if known is None:
            mirrored = call("if", compare(call("%", degree, TWO), "==", ONE), mirrored, call("^", x, exponent))
        return call("if", compare(x, ">=", ZERO), call("^", x, exponent), mirrored)


def _shifted(position: Expr, first: int) -> Expr:
    match position:
        case Call("slice", _):
            return position
        case Call("range", (start, stop)):
            return Call("slice", (minus(start, number(first)), minus(stop, number(first))), place=position.place)
    return minus(position, number(first))


def _link(link: Expr) -> Expr:
    """Whatever has a value in the core language is finite. The judge knows the values that are not."""
    assert isinstance(link, Compare)
    if any(map(is_infinity, link.terms)):
        ends = tuple(
            number(1 if t == Constant("inf") else -1) if is_infinity(t) else call("*", ZERO, t) for t in link.terms
        )
        link = replace(link, terms=ends)
    return call("not", replace(link, relations=("==",))) if link.relations == ("!=",) else link
