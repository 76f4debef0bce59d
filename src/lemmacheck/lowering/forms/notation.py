"""Sequences become arrays that count from 0, and `!=`, `root` and `inf` are spelled out."""

from dataclasses import replace

from lemmacheck.errors import ClaimError
from lemmacheck.meaning.implied import is_positive
from lemmacheck.meaning.inference import Scope, Typing, require_origin
from lemmacheck.meaning.laws import drawn_from
from lemmacheck.meaning.sequences import PERIOD, PREFIX, endless_sequences, is_endless_sequence
from lemmacheck.meaning.sorts import Axis, axes_of, size_axis, span_axis
from lemmacheck.syntax.building import ONE, TWO, ZERO, literal, minus, plus
from lemmacheck.syntax.printer import show
from lemmacheck.syntax.statement import Statement
from lemmacheck.syntax.tree import (
    Call,
    Compare,
    Constant,
    Expr,
    Loop,
    Name,
    Periodic,
    Whole,
    call,
    compare,
    conjuncts,
    free_names,
    is_call,
    is_infinity,
    number,
)
from lemmacheck.syntax.types import ARRAYS, NAMED_LAWS, Type

_STORED = call("+", Name(PREFIX), Name(PERIOD))


def expand_notation(statement: Statement, typing: Typing) -> Statement:
    notation = _Notation(statement, typing)
    variables = {name: notation.from_zero(name, kind) for name, kind in statement.variables.items()}
    lengths = dict.fromkeys((PREFIX, PERIOD) if endless_sequences(statement) else (), Type("int"))
    statement = typing.mapped(notation.spelled_out, statement)
    assumptions = (*(compare(Name(length), ">=", ONE) for length in lengths), *statement.assumptions)
    return replace(statement, variables=lengths | variables, assumptions=assumptions)


def sequence_of(length: Expr, element: Type) -> Type:
    if element.kind in ("real", "vector"):
        return Type("vector" if element.kind == "real" else "matrix", (length, *element.args))
    return Type("sequence", (length,), element=element)


class _Notation:
    def __init__(self, statement: Statement, typing: Typing) -> None:
        self.statement, self.typing = statement, typing

    def __call__(self, expr: Expr) -> Expr:
        return self.typing.rewritten(expr, self.spelled_out, {})

    def from_zero(self, name: str, written: Type) -> Type:
        if written.kind == "random":
            return Type("random", (self(written.args[0]),), element=self.from_zero(name, written.of_values))
        if written.is_tabled:
            return written.mapped(self)
        if written.kind in NAMED_LAWS and len(written.spans) == 1:
            length = axes_of(written)[0].length or ZERO
            return Type("iid", (Name(written.kind), self(length)), element=self.from_zero(name, written.law))
        if written.span and written.kind not in ("real", "int", "sign", *ARRAYS):
            problem = f"`{name}` cannot be a sequence of `{written.over(*written.inner_spans)}`"
            raise ClaimError(problem, "Sequences hold numbers, vectors, matrices, functions or random variables.")
        kind = written.mapped(self).over()
        if kind.kind == "iid":
            return replace(kind, element=self.from_zero(name, written.law))
        if kind.kind == "categorical":
            return replace(kind, args=self.counted(kind.args[0], written.args[0], {}))
        if kind.kind in ARRAYS:
            kind = replace(kind, args=tuple(size_axis(size).length or size for size in kind.args))
        for span in reversed(written.spans):
            kind = sequence_of(self(count) if (count := span_axis(*span).length) else _STORED, kind)
        return kind

    def counted(self, weights: Expr, written: Expr, scope: Scope) -> tuple[Expr, ...]:
        """A probability vector, with its first index and its length."""
        axis = (*self.typing.guess(written, scope).axes, Axis())[0]
        first = require_origin(written, axis, written)
        return weights, number(first), self(axis.length) if axis.length else call("len", weights)

    def spelled_out(self, new: Expr, old: Expr, scope: Scope) -> Expr:
        match new, old:
            case Whole(), Whole(_, sizes):
                return replace(new, args=tuple(self(size_axis(size).length or size) for size in sizes))
            case Call("..", (first, last)), _ if not is_infinity(last):
                return Call("range", (first, plus(last, ONE)), place=new.place)
            case Call("indices", (vector,)), Call(_, (written,)):
                _, first, length = self.counted(vector, written, scope)
                return Call("range", (first, plus(length, first)), place=new.place)
            case Call("~"), Call(_, (of,)) if (law := drawn_from(Loop("", new))) and law.kind == "categorical":
                counted = self.counted(law.args[0], of.args[0] if is_call(of, "categorical") else of, scope)
                return replace(new, args=(Call("categorical", counted),))
            case Call("index", (array, *positions)), Call(_, (written, *places)):
                axes = self.typing.guess(written, scope).axes + (Axis(),) * len(positions)
                firsts = [require_origin(written, axis, place) for axis, place in zip(axes, places, strict=False)]
                first, *others = map(_shifted, positions, firsts)
                is_endless = is_endless_sequence(written, self.statement) and show(written) not in scope
                return replace(new, args=(array, _stored(first) if is_endless else first, *others))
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


def _stored(position: Expr) -> Expr:
    repeated = call("+", Name(PREFIX), call("%", minus(position, Name(PREFIX)), Name(PERIOD)))
    return Periodic("if", (compare(position, "<", Name(PREFIX)), position, repeated), place=position.place)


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
