"""The types that `for` can give to a variable."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeAlias

from lemmacheck.errors import ClaimError, suggestion
from lemmacheck.syntax.parser import Parser
from lemmacheck.syntax.printer import ATOM, show
from lemmacheck.syntax.tree import (
    Call,
    Compare,
    Each,
    Expr,
    Loop,
    Name,
    Number,
    call,
    children,
    is_call,
    names_in,
    unused_name,
    walk,
)

Span: TypeAlias = tuple[Expr, Expr]

VECTORS = ("vector", "simplex", "sphere", "ball")
SQUARES = ("symmetric", "psd", "pd", "orthogonal")
ARRAYS = (*VECTORS, *SQUARES, "matrix")
SPACES = ("metric", "set")
FUNCTION_CLASSES = ("smooth_convex", "smooth", "convex", "lipschitz")
# A witness gives these only at the points that the claim names. A `function` is a `map` that no finite table covers.
TABLED = (*FUNCTION_CLASSES, "convex_set", "function")
FINITE_LAWS = ("binomial", "bernoulli", "rademacher", "categorical")
# Like the normal law, they have infinitely many values.
SPREAD_LAWS = ("uniform", "exponential", "laplace", "chi2", "poisson", "multinormal")
# Each is independent of all else, and may follow `~`.
NAMED_LAWS = (*FINITE_LAWS, "normal", *SPREAD_LAWS)
LAWS = ("random", "iid", *NAMED_LAWS)

# The name, in a witness, of the probabilities that all `random(k)` variables share.
LAW = "P.outcomes"

# For each kind: how it is written, the numbers of arguments that it takes, and the positions of those that are sizes.
KINDS: dict[str, tuple[str, tuple[int, ...], tuple[int, ...]]] = {
    **{kind: (kind, (0,), ()) for kind in ("real", "int", "sign", "rademacher", *SPACES)},
    **{kind: (f"{kind}(n)", (1,), (0,)) for kind in (*VECTORS, *SQUARES)},
    **{kind: (f"{kind}(p)", (1,), ()) for kind in ("bernoulli", "categorical")},
    "matrix": ("matrix(m, n)", (2,), (0, 1)),
    "map": ("map(A, B)", (2, 3, 4, 5), ()),
    "random": ("random(k) or random(k, TYPE)", (1,), (0,)),
    "iid": ("iid(X, n)", (2,), (1,)),
    "binomial": ("binomial(m, p)", (2,), (0,)),
    "normal": ("normal(mean, variance)", (2,), ()),
    "multinormal": ("normal(mean_vector, covariance)", (2,), ()),
    "uniform": ("uniform(a, b)", (2,), ()),
    "laplace": ("laplace(mean, scale)", (2,), ()),
    "chi2": ("chi2(d)", (1,), ()),
    **{kind: (f"{kind}(rate)", (1,), ()) for kind in ("exponential", "poisson")},
    "smooth_convex": ("smooth_convex(d, L)", (2, 3), (0,)),
    "smooth": ("smooth(d, L)", (2,), (0,)),
    "convex": ("convex(d)", (1, 2), (0,)),
    "convex_set": ("convex_set(d)", (1,), (0,)),
    "lipschitz": ("lipschitz(d, L)", (2,), (0,)),
}
_NUMBER_SETS = re.compile(r"^\s*(?P<set>[RℝZℤ])(?:\^(?P<size>\w+|\([^()]*\)|\{[^{}]*\}))?(?=\s*(?:\[|$))")
_USUAL = {
    "float": "Write real.",
    **dict.fromkeys(["N", "nat", "natural"], "Write int, and put a bound such as n >= 1 in `assume`."),
}


@dataclass(frozen=True)
class Type:
    """One of KINDS, or `point`, whose argument names its space.

    `span` makes it a sequence, by its first and last index, and `inner_spans` a sequence of sequences. A size may be a
    range, as in simplex(1..S). `element` is the type of a `random` variable's values, or the law of an `iid` sample.
    The core language has no spans: there a `sequence` has its length as argument, counts from 0, and holds `element`s.
    """

    kind: str
    args: tuple[Expr, ...] = ()
    span: Span | None = None
    element: "Type | None" = None
    inner_spans: tuple[Span, ...] = ()

    @property
    def spans(self) -> tuple[Span, ...]:
        return (self.span, *self.inner_spans) if self.span else ()

    def over(self, *spans: Span) -> "Type":
        """With these spans in place of its own."""
        return replace(self, span=spans[0] if spans else None, inner_spans=spans[1:])

    @property
    def own_sizes(self) -> tuple[Expr, ...]:
        """The arguments that are sizes, as written."""
        if self.kind in ("sequence", "point"):
            return self.args if self.element else ()
        if self.kind == "function":
            return tuple(size for part in self.signature for size in part.args)
        return tuple(self.args[i] for i in KINDS[self.kind][2])

    @property
    def sizes(self) -> tuple[Expr, ...]:
        own = [_ends(size)[-1] for size in self.own_sizes]
        if self.kind in ("normal", "multinormal"):
            own += [part.args[0] for part in walk(self.args[1]) if is_call(part, "eye")]
        return (*own, *(self.element.sizes if self.element else ()), *(last for _, last in self.spans))

    @property
    def parameters(self) -> tuple[Expr, ...]:
        """The arguments that are expressions, as against the names of spaces and laws."""
        found: list[Expr] = []

        def note(parameter: Expr) -> Expr:
            found.append(parameter)
            return parameter

        self.mapped(note)
        return tuple(found)

    def mapped(self, change: Callable[[Expr], Expr]) -> "Type":
        """With `change` applied to each parameter."""

        def inside(arg: Expr) -> Expr:
            return replace(arg, args=tuple(map(change, arg.args))) if isinstance(arg, Call) else arg

        named = len(self.args) if self.kind in ("map", "function", "point") else self.kind == "iid"
        args = [inside(arg) if i < named or len(_ends(arg)) > 1 else change(arg) for i, arg in enumerate(self.args)]
        spans = [(change(first), change(last)) for first, last in self.spans]
        return Type(self.kind, tuple(args), element=self.element and self.element.mapped(change)).over(*spans)

    @property
    def is_function(self) -> bool:
        return self.kind in ("map", "function", *FUNCTION_CLASSES)

    @property
    def is_tabled(self) -> bool:
        return self.kind in TABLED

    @property
    def signature(self) -> list["Type"]:
        """For a `function`, the types of its arguments, and then of its value."""
        return list(map(type_of, self.args))

    @property
    def of_values(self) -> "Type":
        """For a `random` variable, the type of its value at one outcome."""
        element = self.element or Type("real")
        return element.over(*self.spans, *element.spans)

    @property
    def law(self) -> "Type":
        """For a sample, the law of one draw."""
        return self.element if self.kind == "iid" and self.element else self.over()

    def __str__(self) -> str:
        if self.kind == "sequence":
            return f"{self.element}[0..({show(self.args[0])} - 1)]"
        args = [*map(show, self.args), *([str(self.element)] if self.element and self.kind == "random" else [])]
        word = "map" if self.kind == "function" else self.kind
        text = args[0] if word == "point" else f"{word}({', '.join(args)})" if args else word
        return text + "".join(f"[{show(first, ATOM)}..{show(last, ATOM)}]" for first, last in self.spans)


def _ends(size: Expr) -> tuple[Expr, ...]:
    return size.args if isinstance(size, Call) and size.head == ".." else (size,)


def read_type(name: str, text: str, spaces: set[str]) -> tuple[Type, Expr | None]:
    """The type, and for an interval the condition that it puts on the variable."""
    parser = Parser(_NUMBER_SETS.sub(_named_set, text) if not spaces & {"R", "Z"} else text, f"for.{name}")
    kind, interval = _type(name, parser, spaces)
    parser.finish(call("list", *kind.parameters))
    spans = kind.of_values.spans if kind.kind == "random" else kind.spans
    return kind, interval and (_for_each_entry(name, interval, spans) if len(spans) > 1 else interval)


def _named_set(found: re.Match[str]) -> str:
    """R, Z, R^n or R^(m x n) as a type."""
    if not (size := found["size"]):
        return "real" if found["set"] in "Rℝ" else "int"
    sizes = re.split(r"×|\sx\s|\\times", size[1:-1] if size[0] in "({" else size)
    return f"{'vector' if len(sizes) == 1 else 'matrix'}({', '.join(sizes)})" if found["set"] in "Rℝ" else found[0]


def _type(name: str, parser: Parser, spaces: set[str]) -> tuple[Type, Compare | None]:
    if parser.at("(", "["):
        interval = _interval(name, parser)
        return Type("real").over(*_spans(parser)), interval
    if [token.text for token in parser.tokens[parser.position : parser.position + 2]] == ["random", "("]:
        return _random(name, parser, spaces)
    kind = type_of(parser.atom(), spaces).over(*_spans(parser))
    return (tabled(kind) if kind.span else kind), None


def tabled(kind: Type) -> Type:
    """A map on the reals as a `function`."""
    return replace(kind, kind="function") if kind.kind == "map" and set(kind.args) == {Name("real")} else kind


def _random(name: str, parser: Parser, spaces: set[str]) -> tuple[Type, Compare | None]:
    parser.position += 2
    outcomes, element, interval = parser.sum(), None, None
    if parser.take(","):
        place = parser.place()
        element, interval = _type(name, parser, spaces)
        if element.kind not in ("real", "int", "sign", *ARRAYS):
            raise ClaimError(f"a random variable cannot take values in `{element}`", "Use numbers or arrays.", place)
    parser.expect(")", f"Write {KINDS['random'][0]}.")
    return Type("random", (outcomes,), element=element).over(*_spans(parser)), interval


def type_of(written: Expr, spaces: frozenset[str] | set[str] = frozenset()) -> Type:
    """The type that a name or a call spells."""
    if isinstance(written, Name) and written.name in spaces:
        return Type("point", (written,))
    kind = written.name if isinstance(written, Name) else written.head if isinstance(written, Call) else show(written)
    if kind not in KINDS:
        remedy = suggestion(kind, [*KINDS, *spaces], f"The types are {', '.join(KINDS)}, and intervals such as (0, 1].")
        raise ClaimError(f"unknown type `{kind}`", _USUAL.get(kind, remedy), written.place)
    args = written.args if isinstance(written, Call) else ()
    usage, counts, _ = KINDS[kind]
    if len(args) not in counts:
        raise ClaimError(f"`{kind}` does not take {len(args)} arguments", f"Write {usage}.", written.place)
    for arg in args:
        if len(_ends(arg)) > 1:
            if kind not in ARRAYS:
                raise ClaimError(f"`{kind}` takes no range", f"Write {usage}.", arg.place)
            _first_index(_ends(arg)[0])
    if kind == "map" and not all(
        isinstance(arg, Name) and arg.name in (*spaces, "real", "int", "sign") for arg in args
    ):
        for arg in args:
            if type_of(arg, spaces).kind not in ("real", "vector", "matrix") or type_of(arg).sizes != children(arg):
                remedy = 'Use real, vector(d) and matrix(m, n), or else real, int, sign and spaces such as X = "set".'
                raise ClaimError(f"this map cannot take or give `{show(arg)}`", remedy, arg.place)
        return Type("function", args)
    return Type(kind, args)


def _first_index(first: Expr) -> Expr:
    if not isinstance(first, Number) or first.value.denominator != 1:
        raise ClaimError("a sequence must start at a whole number", "Write real[1..T].", first.place)
    return first


def _spans(parser: Parser) -> list[Span]:
    spans: list[Span] = []
    while parser.take("[") or (spans and parser.tokens[parser.position - 1].text == ","):
        first = _first_index(parser.sum())
        parser.expect("..", "Write a sequence as real[1..T].")
        spans.append((first, parser.sum()))
        if not parser.take(","):
            parser.expect("]")
    return spans


def _interval(name: str, parser: Parser) -> Compare | None:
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


def _for_each_entry(name: str, interval: Compare, spans: tuple[Span, ...]) -> Expr:
    """An order between tables could be the semidefinite one, so the bounds are put on the entries."""
    taken = names_in(call("list", interval, *(last for _, last in spans)))
    indices = [unused_name("ijkl"[depth] if depth < 4 else f"i{depth}", taken) for depth in range(len(spans))]
    entry = Call("index", (Name(name, place=interval.place), *map(Name, indices)))
    body = replace(interval, terms=tuple(entry if term == Name(name) else term for term in interval.terms))
    loops = tuple(Loop(index, call("..", *span)) for index, span in zip(indices, spans, strict=True))
    return Call("all", (Each(body, loops),), place=interval.place)
