"""The types that `for` can give to a variable."""

from collections.abc import Callable
from dataclasses import dataclass

from lemmacheck.errors import ClaimError, suggestion
from lemmacheck.syntax.parser import Parser
from lemmacheck.syntax.printer import ATOM, show
from lemmacheck.syntax.tree import Call, Compare, Expr, Name, Number, call

VECTORS = ("vector", "simplex", "sphere", "ball")
SQUARES = ("symmetric", "psd", "pd", "orthogonal")
SPACES = ("metric", "set")
FUNCTION_CLASSES = ("smooth_convex", "smooth", "convex", "lipschitz")
LAWS = ("random", "iid", "binomial", "normal")

# The name, in a witness, of the probabilities that all `random(k)` variables share.
LAW = "P.outcomes"

# For each kind: how it is written, the numbers of arguments that it takes, and the positions of those that are sizes.
KINDS: dict[str, tuple[str, tuple[int, ...], tuple[int, ...]]] = {
    **{kind: (kind, (0,), ()) for kind in ("real", "int", "sign", *SPACES)},
    **{kind: (f"{kind}(n)", (1,), (0,)) for kind in (*VECTORS, *SQUARES)},
    "matrix": ("matrix(m, n)", (2,), (0, 1)),
    "map": ("map(A, B)", (2, 3, 4, 5), ()),
    "random": ("random(k)", (1,), (0,)),
    "iid": ("iid(X, n)", (2,), (1,)),
    "binomial": ("binomial(m, p)", (2,), (0,)),
    "normal": ("normal(mean, variance)", (2,), ()),
    "smooth_convex": ("smooth_convex(d, L)", (2, 3), (0,)),
    "smooth": ("smooth(d, L)", (2,), (0,)),
    "convex": ("convex(d)", (1, 2), (0,)),
    "lipschitz": ("lipschitz(d, L)", (2,), (0,)),
}
_USUAL = {
    **dict.fromkeys(["R", "float"], "Write real, or vector(n) for R^n."),
    **dict.fromkeys(["N", "Z", "nat", "natural"], "Write int, and put a bound such as n >= 1 in `assume`."),
    **dict.fromkeys(["bernoulli", "Bernoulli"], "Write binomial(1, p)."),
}


@dataclass(frozen=True)
class Type:
    """One of KINDS, or `point`, whose argument names its space.

    `span` makes it a sequence, by its first and last index. The core language has no spans: there a `sequence` has its
    length as argument, counts from 0, and holds values of the type `element`.
    """

    kind: str
    args: tuple[Expr, ...] = ()
    span: tuple[Expr, Expr] | None = None
    element: "Type | None" = None

    @property
    def sizes(self) -> tuple[Expr, ...]:
        if self.element:
            return (*self.args, *self.element.sizes)
        own = tuple(self.args[i] for i in KINDS[self.kind][2]) if self.kind != "point" else ()
        return (*own, self.span[1]) if self.span else own

    @property
    def parameters(self) -> tuple[Expr, ...]:
        """The arguments that are expressions, as against the names of spaces and laws."""
        own = () if self.kind in ("map", "point") else self.args[self.kind == "iid" :]
        return (*own, *(self.span or ()), *(self.element.parameters if self.element else ()))

    def mapped(self, change: Callable[[Expr], Expr]) -> "Type":
        """With `change` applied to each parameter."""
        named = len(self.args) if self.kind in ("map", "point") else self.kind == "iid"
        span = self.span and (change(self.span[0]), change(self.span[1]))
        args = (*self.args[:named], *map(change, self.args[named:]))
        return Type(self.kind, args, span, self.element and self.element.mapped(change))

    @property
    def is_function(self) -> bool:
        return self.kind == "map" or self.kind in FUNCTION_CLASSES

    def __str__(self) -> str:
        if self.element:
            return f"{self.element}[0..({show(self.args[0])} - 1)]"
        if self.kind == "point":
            text = show(self.args[0])
        else:
            text = show(Call(self.kind, self.args)) if self.args else self.kind
        return f"{text}[{show(self.span[0], ATOM)}..{show(self.span[1], ATOM)}]" if self.span else text


def read_type(name: str, text: str, spaces: set[str]) -> tuple[Type, Expr | None]:
    """The type, and for an interval the condition that it puts on the variable."""
    parser = Parser(text, f"for.{name}")
    if parser.at("(", "["):
        condition = _interval(name, parser)
        return Type("real", span=_span(parser)), condition
    written = parser.atom()
    span = _span(parser)
    if isinstance(written, Name) and written.name in spaces:
        return Type("point", (written,), span), None
    kind = written.name if isinstance(written, Name) else written.head if isinstance(written, Call) else show(written)
    if kind not in KINDS:
        remedy = suggestion(kind, [*KINDS, *spaces], f"The types are {', '.join(KINDS)}, and intervals such as (0, 1].")
        raise ClaimError(f"unknown type `{kind}`", _USUAL.get(kind, remedy), written.place)
    args = written.args if isinstance(written, Call) else ()
    usage, counts, _ = KINDS[kind]
    if len(args) not in counts:
        raise ClaimError(f"`{kind}` does not take {len(args)} arguments", f"Write {usage}.", written.place)
    if kind == "map":
        for arg in args:
            if not (isinstance(arg, Name) and arg.name in (*spaces, "real", "int", "sign")):
                remedy = 'Use real, int, sign, or a space declared as X = "metric" or X = "set".'
                raise ClaimError(f"a map cannot take or give `{show(arg)}`", remedy, arg.place)
    return Type(kind, args, span), None


def _span(parser: Parser) -> tuple[Expr, Expr] | None:
    span = None
    if parser.take("["):
        first = parser.sum()
        if not isinstance(first, Number) or first.value.denominator != 1:
            raise ClaimError("a sequence must start at a whole number", "Write real[1..T].", first.place)
        parser.expect("..", "Write a sequence as real[1..T].")
        span = first, parser.sum()
        parser.expect("]")
    parser.finish(call("list", *(span or ())))
    return span


def _interval(name: str, parser: Parser) -> Expr | None:
    place, opener = parser.place(), parser.advance()
    low = parser.sum()
    parser.expect(",", "Write an interval as (0, 1].")
    high = parser.sum()
    if not (closer := parser.take(")", "]")):
        raise parser.unexpected("`)` or `]`", "Write an interval as (0, 1].")
    terms: list[Expr] = [Name(name, place=place)]
    relations = []
    if low != call("neg", Name("inf")):
        terms.insert(0, low)
        relations.append("<" if opener.text == "(" else "<=")
    if high != Name("inf"):
        terms.append(high)
        relations.append("<" if closer.text == ")" else "<=")
    return Compare(tuple(terms), tuple(relations), place=place) if relations else None
