"""What the rest of a claim tells about the names in a formula, and the ranks that follow from it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias

from lemmacheck.errors import ClaimError, Place
from lemmacheck.meaning.sorts import axes_of
from lemmacheck.syntax.building import ONE, minus, plus
from lemmacheck.syntax.statement import Definition
from lemmacheck.syntax.tokens import spelled_out
from lemmacheck.syntax.tree import Call, Constant, Each, Expr, Name, Number, Term, Use, children, is_call, number, walk
from lemmacheck.syntax.types import ARRAYS, NAMED_LAWS, SQUARES, VECTORS, Type

# 0 for a number, 1 for a vector, 2 for a matrix. None where it depends on the arguments of a `let`.
Rank: TypeAlias = int | None
Scope: TypeAlias = Mapping[str, Rank]

_FIXED_RANKS = {
    **dict.fromkeys(("len", "logsumexp", "entropy", "all", "any", "inf", "sup", "trace", "det", "fro", "opnorm"), 0),
    **dict.fromkeys(("eigmin", "eigmax", "dot", "kl", "tv", "loewner", "implies", "dist", "norm", "P", "Var"), 0),
    **dict.fromkeys(("and", "or", "not", "Cov", "H", "I", "in", "rank", "spectral_radius", "surely"), 0),
    **dict.fromkeys(("range", "..", "eig", "grad", "argmin", "project", "singular", "indices"), 1),
    **dict.fromkeys(("eye", "outer", "inv", "expm", "sqrtm", "logm", "powm", "pinv", "block"), 2),
}
_DEEPEST_CALLS = 3
# Letters that stand for integers wherever a paper does not say otherwise.
COUNTERS = ("i", "j", "k", "l", "m", "n", "ell")


@dataclass(frozen=True)
class Context:
    """Names are spelled out. `functions` gives arities, 0 if unknown; `definitions` are the `let`s read so far."""

    types: Mapping[str, Type] = field(default_factory=dict)
    functions: Mapping[str, int] = field(default_factory=dict)
    values: Collection[str] = frozenset()
    definitions: Sequence[Definition] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "types", {name: self.shaped(kind) for name, kind in self.types.items()})

    def shaped(self, kind: Type) -> Type:
        """A Gaussian with a covariance matrix takes vectors as its values, which its type alone does not show."""
        if kind.kind not in ("normal", "multinormal") or kind.element:
            return kind
        arrays = Ranks(Context({name: other for name, other in self.types.items() if other.kind in ARRAYS}))
        for part in walk(kind.args[1]) if arrays.of(kind.args[1], {}) == 2 else ():
            named = self.types.get(spelled_out(part.name)) if isinstance(part, Name) else None
            sizes = part.args if is_call(part, "eye") else named.args if named and named.kind in SQUARES else ()
            if sizes:
                return replace(kind, element=Type("vector", sizes[:1]))
        return kind


def axes(kind: Type) -> list[tuple[Expr, Expr]]:
    """The first and the last index along each axis of a variable."""
    found = [(number(axis.first or 0), axis.length or ONE) for axis in axes_of(kind)]
    return [(first, plus(length, minus(first, ONE))) for first, length in found]


def is_endless(kind: Type) -> bool:
    return kind.span is not None and kind.span[1] == Constant("inf")


def counts_from_zero(kind: Type, axis: int) -> bool:
    """Whether it does so by default, where a paper would count from 1."""
    own = [size for size in kind.own_sizes if kind.kind in (*ARRAYS, "iid")]
    chosen = [*[True] * len(kind.spans), *(is_call(size, "..") for size in own * (1 + (kind.kind in SQUARES)))]
    if axis >= len(chosen):
        return kind.element is not None and counts_from_zero(kind.element, axis - len(chosen))
    return not chosen[axis]


def may_count_from_one(kind: Type | None, positions: Sequence[Expr], skipped: int = 0) -> bool:
    """Whether a subscript such as that of x_1 would mean one entry to a paper, and another to the declared array."""
    literals = {axis: at.value for axis, at in enumerate(positions, skipped) if isinstance(at, Number)}
    values = [value for axis, value in literals.items() if kind and counts_from_zero(kind, axis)]
    return bool(values) and min(values) > 0


def counts_with(name: str, each: Each) -> bool:
    """Whether the loop uses its variable where only an integer can stand."""

    def counts(expr: Expr, is_whole: bool) -> bool:
        if isinstance(expr, Name):
            return is_whole and spelled_out(expr.name) == name
        if is_call(expr, "index"):
            return counts(expr.args[0], False) or any(counts(position, True) for position in expr.args[1:])
        is_whole = is_call(expr, "..", "range", "factorial", "binomial") or (is_whole and is_call(expr, "+", "-", "*"))
        return any(counts(part, is_whole) for part in children(expr))

    return any(counts(part, False) for part in (each.body, *(test for loop in each.loops for test in loop.filters)))


class Ranks:
    """Tells numbers from vectors and matrices, which decides what writing two factors side by side means."""

    def __init__(self, context: Context) -> None:
        self.types = context.types
        self.lets = {(spelled_out(let.name), bool(let.parameters)): let for let in context.definitions}
        self.results: dict[tuple[str, tuple[Rank, ...]], Rank] = {}
        # By identity, since hashing a tree costs as much as walking it. The tree is kept so that its id stays its own.
        self.seen: dict[int, tuple[Expr, Scope, Rank]] = {}

    def of(self, expr: Expr, scope: Scope) -> Rank:
        known = self.seen.get(id(expr))
        if known is None or known[1] is not scope:
            known = self.seen[id(expr)] = expr, scope, self.infer(expr, scope)
        return known[2]

    def infer(self, expr: Expr, scope: Scope) -> Rank:
        match expr:
            case Name(name):
                if (name := spelled_out(name)) in scope:
                    return scope[name]
                return len(axes(self.types[name])) if name in self.types else self.of_let(name, ())
            case Each(body, loops):
                for loop in loops:
                    scope = {**scope, spelled_out(loop.name): self.of_member(loop.source, scope)}
                return _shifted(self.of(body, scope), 1)
            case Term(name) if declared := self.types.get(spelled_out(name)):
                return len(axes(declared)) - is_endless(declared)
            case Call("argmin" | "argmax", (Each(_, loops),)):
                return self.of_member(loops[0].source, scope) if len(loops) == 1 else 1
            case Call("E" | "Var", (Each(_, loops) as each, *_)) if is_call(loops[0].source, "~"):
                return _shifted(self.of(each, scope), -1)
            case Call("E" | "limit", (first, *_)) if (expr.head, True) not in self.lets:
                return self.of(first, scope)
            case Call("apply", (Call("index", (Name(name), *_)), *_)):
                return self.of_result(self.types.get(spelled_out(name)))
            case Call(head, args) | Use(head, args):
                ranks = tuple([self.of(arg, scope) for arg in args])
                if (spelled_out(head), True) in self.lets:
                    return self.of_let(spelled_out(head), ranks)
                declared = self.types.get(spelled_out(head))
                is_own = isinstance(expr, Use) or (declared is not None and declared.is_function)
                return _of_builtin(expr, ranks) if isinstance(expr, Call) and not is_own else self.of_result(declared)
        return 0

    def of_member(self, source: Expr, scope: Scope) -> Rank:
        if is_call(source, "~") and is_call(law := source.args[0], *NAMED_LAWS):
            return int(law.head in ("normal", "multinormal") and any(self.of(arg, scope) for arg in law.args))
        if is_call(source, *ARRAYS):
            return 1 if source.head in VECTORS else 2
        rank = self.of(source, scope)
        return rank and rank - 1

    def of_result(self, function: Type | None) -> Rank:
        return self.of_member(function.args[-1], {}) if function and function.kind in ("map", "function") else 0

    @staticmethod
    def as_range(kind: Type, place: Place) -> Expr:
        """What a loop over all the values of the type runs over."""
        return kind.args[0] if kind.kind == "point" else Call(kind.kind, kind.args, place=place)

    def along(self, function: str, position: int, depth: int = 0) -> set[tuple[Expr, Expr]]:
        """The axes of the declared arrays that a `let` indexes with this parameter."""
        let = self.lets.get((spelled_out(function), True))
        if not let or position >= len(let.parameters) or depth > _DEEPEST_CALLS:
            return set()
        parameter, found = Name(let.parameters[position]), set()
        for part in walk(let.body):
            positions: list[Expr] = []
            if isinstance(part, Use) and parameter in part.args and part.name != let.name:
                found |= self.along(part.name, part.args.index(parameter), depth + 1)
            while isinstance(part, Call) and part.head == "index":
                positions = [*part.args[1:], *positions]
                part = part.args[0]
            if isinstance(part, Name) and part.name not in let.parameters and spelled_out(part.name) in self.types:
                spans = zip(positions, axes(self.types[spelled_out(part.name)]), strict=False)
                found |= {span for at, span in spans if at == parameter}
        return found

    def of_let(self, name: str, ranks: tuple[Rank, ...]) -> Rank:
        if (let := self.lets.get((name, bool(ranks)))) is None:
            return 0
        if (key := (name, ranks)) not in self.results:
            self.results[key] = None
            scope = dict(zip(map(spelled_out, let.parameters), ranks, strict=False))
            self.results[key] = self.of(let.body, scope)
        return self.results[key]


def _shifted(rank: Rank, change: int) -> Rank:
    return None if rank is None else max(0, rank + change)


def _of_builtin(expr: Call, ranks: tuple[Rank, ...]) -> Rank:
    known = [rank for rank in ranks if rank is not None]
    widest = None if None in ranks and not any(known) else max(known, default=0)
    match expr.head:
        case head if head in _FIXED_RANKS:
            return _FIXED_RANKS[head]
        case "sum" | "prod" | "mean":
            return _shifted(widest, -1)
        case "min" | "max" if len(ranks) == 1:
            return 0
        case "list":
            return _shifted(widest, 1)
        case "index":
            return _shifted(ranks[0], -sum(not (isinstance(at, Call) and at.head == "slice") for at in expr.args[1:]))
        case "@":
            return max(0, sum(known) - 2) if len(known) == 2 else None
        case "diag":
            return widest and 3 - widest
        case "if":
            return max((rank for rank in ranks[1:] if rank is not None), default=None)
        case "*" if len(known) == 2 and all(known):
            _refuse_guessed_product(expr)
    return widest


def _refuse_guessed_product(product: Call) -> None:
    """The parameters of a `let` have no types, so a product of two was read as one of numbers."""
    place = product.place
    if place and "$" in place.text and not place.text.startswith(("\\odot", "\\circ", "⊙"), place.offset):
        remedy = (
            r"Write \langle u, v \rangle, u \odot v for the entrywise product, or this `let` in the plain language."
        )
        raise ClaimError("this product was read for numbers, but its function is called with arrays", remedy, place)
