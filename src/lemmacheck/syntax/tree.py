"""The parsed form of an expression. Sizes stay symbolic here, for printing and for proofs at every size."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import islice
from typing import TypeGuard

from lemmacheck import limits
from lemmacheck.errors import Place, TooLarge


@dataclass(frozen=True)
class Expr:
    place: Place | None = field(default=None, compare=False, repr=False, kw_only=True)


@dataclass(frozen=True)
class Number(Expr):
    value: Fraction


@dataclass(frozen=True)
class Name(Expr):
    """A variable, a `let` without parameters, a parameter or a loop index."""

    name: str


@dataclass(frozen=True)
class Constant(Expr):
    """`pi`, `e` or `inf`, where the claim has not given that name to something else."""

    name: str


@dataclass(frozen=True)
class Call(Expr):
    """A built-in function, or an operator.

    Operators: `+ - * / ^ % // @ neg T and or not`, `if` (condition, then, otherwise), `list`, `..` (an inclusive
    range), and `index` (array, positions...), where a position may be a `slice` (start, stop or `inf`).
    `given` holds what an average is conditioned on, as its last argument. `~` holds the law of a loop's index.
    `apply` (member of a family, arguments...) is f[i](x), and `in` (point, convex set) is a condition.
    """

    head: str
    args: tuple[Expr, ...]


class Periodic(Call):
    """An `if` that gives the stored position of a term of an endless sequence. Its second operand is the position."""


class Whole(Call):
    """A type as the source of a loop. `real` is one only where an unknown function is asked about its points."""


class Doubted(Call):
    """The conjunction of one assumption, which may be true even where its rewritten form has no value."""


@dataclass(frozen=True)
class Use(Expr):
    """A call of the claim's own function: a `let`, or a variable such as a map."""

    name: str
    args: tuple[Expr, ...]


class Term(Use):
    """A term of a sequence that a recurrence defines, as in w[t]."""


@dataclass(frozen=True)
class Compare(Expr):
    """A chain such as `0 < x <= 1`. It is undefined if any of its terms is."""

    terms: tuple[Expr, ...]
    relations: tuple[str, ...]


@dataclass(frozen=True)
class Loop:
    name: str
    source: Expr
    filters: tuple[Expr, ...] = ()


@dataclass(frozen=True)
class Each(Expr):
    """A comprehension."""

    body: Expr
    loops: tuple[Loop, ...]


def number(value: int | Fraction) -> Number:
    return Number(Fraction(value))


def call(head: str, *args: Expr) -> Call:
    return Call(head, args)


def compare(left: Expr, relation: str, right: Expr) -> Compare:
    return Compare((left, right), (relation,))


def is_infinity(expr: Expr) -> bool:
    """Whether it is `inf` or `-inf`."""
    return expr in (Constant("inf"), call("neg", Constant("inf")))


def is_call(expr: Expr, *heads: str) -> TypeGuard[Call]:
    return isinstance(expr, Call) and expr.head in heads


def is_wide(source: Expr) -> bool:
    return isinstance(source, Whole)


def is_choice(expr: Expr) -> TypeGuard[Call]:
    """Whether it is an `argmin` or an `argmax` over a range, as against the minimiser of a function of a class."""
    return is_call(expr, "argmin", "argmax") and isinstance(expr.args[0], Each)


def split_given(args: tuple[Expr, ...]) -> tuple[tuple[Expr, ...], tuple[Expr, ...]]:
    """The arguments before `given`, and those after it."""
    return (args[:-1], last.args) if args and is_call(last := args[-1], "given") else (args, ())


def children(expr: Expr) -> tuple[Expr, ...]:
    match expr:
        case Call(_, args) | Use(_, args) | Compare(args, _):
            return args
        case Each(body, loops):
            return (*(part for loop in loops for part in (loop.source, *loop.filters)), body)
    return ()


def walk(expr: Expr) -> Iterator[Expr]:
    pending = [expr]
    while pending:
        yield (current := pending.pop())
        pending.extend(reversed(children(current)))


def require_small(expr: Expr, place: Place | None) -> Expr:
    """For a tree that a rewrite made: shared parts let it double at each step, long before memory would notice."""
    if next(islice(walk(expr), limits.WRITTEN_OUT_PARTS, None), None):
        problem = f"written out, this has more than the limit of {limits.WRITTEN_OUT_PARTS:,} parts"
        raise TooLarge(problem, "Nest fewer expectations and definitions.", place)
    return expr


def rewrite(expr: Expr, change: Callable[[Expr, frozenset[str]], Expr], bound: frozenset[str] = frozenset()) -> Expr:
    """Rebuilds from the leaves up. `change` also gets the loop indices that are in scope."""
    match expr:
        case Call(_, args) | Use(_, args):
            expr = replace(expr, args=tuple([rewrite(arg, change, bound) for arg in args]))
        case Compare(terms, _):
            expr = replace(expr, terms=tuple([rewrite(term, change, bound) for term in terms]))
        case Each(body, loops):
            inner, rebuilt = bound, []
            for loop in loops:
                source = rewrite(loop.source, change, inner)
                inner |= {loop.name}
                rebuilt.append(Loop(loop.name, source, tuple([rewrite(f, change, inner) for f in loop.filters])))
            expr = replace(expr, body=rewrite(body, change, inner), loops=tuple(rebuilt))
    return change(expr, bound)


def free_names(expr: Expr, bound: frozenset[str] = frozenset()) -> list[Name]:
    """Every occurrence of a name that no loop, integral or limit binds."""
    match expr:
        case Name(name):
            return [] if name in bound else [expr]
        case Call("integral" | "limit", (body, Name(name), *ends)):
            return free_names(body, bound | {name}) + [found for end in ends for found in free_names(end, bound)]
        case Each(body, loops):
            found = []
            for loop in loops:
                found += free_names(loop.source, bound)
                bound |= {loop.name}
                found += [name for condition in loop.filters for name in free_names(condition, bound)]
            return found + free_names(body, bound)
    return [name for child in children(expr) for name in free_names(child, bound)]


def substitute(expr: Expr, values: Mapping[str, Expr]) -> Expr:
    """Replaces free names, renaming any index or variable of integration that would capture a name of the values."""
    match expr:
        case Name(name):
            return values.get(name, expr)
        case Call("integral" | "limit", (body, Name(name), *ends)):
            over, inner = _bind(name, values, expr)
            return replace(expr, args=(substitute(body, inner), Name(over), *(substitute(e, values) for e in ends)))
        case Call("diff", (_, Name(name))) if name in values:
            # The derivative is taken first, and then evaluated at the value.
            at, inner = _bind(name, values, expr)
            slope = replace(expr, args=(substitute(expr.args[0], inner), Name(at)))
            return call("sum", Each(slope, (Loop(at, call("list", values[name])),)))
        case Call(_, args) | Use(_, args):
            return replace(expr, args=tuple([substitute(arg, values) for arg in args]))
        case Compare(terms, _):
            return replace(expr, terms=tuple([substitute(term, values) for term in terms]))
        case Each(body, loops):
            inner, rebuilt = dict(values), []
            for loop in loops:
                source = substitute(loop.source, inner)
                index, inner = _bind(loop.name, inner, expr)
                rebuilt.append(Loop(index, source, tuple([substitute(f, inner) for f in loop.filters])))
            return replace(expr, body=substitute(body, inner), loops=tuple(rebuilt))
    return expr


def _bind(name: str, values: Mapping[str, Expr], within: Expr) -> tuple[str, dict[str, Expr]]:
    """What a bound name must be called to capture nothing, and the replacements inside its scope."""
    inner = {other: value for other, value in values.items() if other != name}
    incoming = {free.name for value in inner.values() for free in free_names(value)}
    if name not in incoming:
        return name, inner
    renamed = unused_name(name, incoming | names_in(within))
    return renamed, inner | {name: Name(renamed)}


def names_in(expr: Expr) -> set[str]:
    """All names, free or bound."""
    parts = list(walk(expr))
    indices = {loop.name for part in parts if isinstance(part, Each) for loop in part.loops}
    return indices | {part.name for part in parts if isinstance(part, Name)}


def unused_name(wanted: str, taken: set[str]) -> str:
    while wanted in taken:
        wanted += "_"
    return wanted


def conjuncts(expr: Expr) -> list[Expr]:
    """The parts of `a and b and ...`, with chains cut into single comparisons."""
    match expr:
        case Doubted():
            return [replace(expr, args=(part,)) for part in conjuncts(expr.args[0])]
        case Call("and", args):
            return [part for arg in args for part in conjuncts(arg)]
        case Compare(terms, relations) if len(relations) > 1:
            return [Compare(terms[i : i + 2], (relation,), place=expr.place) for i, relation in enumerate(relations)]
    return [expr]
