"""Reads what only the whole statement can settle: x_i as an entry, x^T as a transpose, an outer "for all"."""

import re
from collections.abc import Iterator
from dataclasses import replace

from lemmacheck.errors import ClaimError
from lemmacheck.reading.latex.context import Context, Ranks, axes
from lemmacheck.syntax.printer import show
from lemmacheck.syntax.statement import Statement
from lemmacheck.syntax.tokens import spelled_out
from lemmacheck.syntax.tree import (
    Call,
    Compare,
    Constant,
    Each,
    Expr,
    Loop,
    Name,
    Number,
    Term,
    call,
    compare,
    conjuncts,
    free_names,
    is_infinity,
    number,
    rewrite,
    walk,
)
from lemmacheck.syntax.types import KINDS, Type


def as_meant(draft: Statement) -> Statement:
    """The draft's variables are those that were declared."""
    plain = _Plain(draft)
    definitions = tuple(
        replace(let, body=rewrite(let.body, plain.change, frozenset(let.parameters))) for let in draft.definitions
    )
    assumptions = tuple(rewrite(assumption, plain.change) for assumption in draft.assumptions)
    goal = rewrite(draft.goal, plain.change)
    draft = _without_outer_quantifier(replace(draft, definitions=definitions, assumptions=assumptions, goal=goal))
    return _with_counts(draft, plain.integers)


def ranks_in(statement: Statement) -> Ranks:
    types = {spelled_out(name): kind for name, kind in statement.variables.items()}
    return Ranks(Context(types, definitions=statement.definitions))


def is_latex(expr: Expr) -> bool:
    return expr.place is not None and expr.place.text.startswith("$") and expr.place.text.endswith("$")


class _Plain:
    def __init__(self, draft: Statement) -> None:
        self.ranks, self.bounds = ranks_in(draft), draft.assumptions
        self.declared = {spelled_out(name): name for name in (*draft.variables, *draft.values)}
        sizes = [name.name for kind in draft.variables.values() for size in kind.sizes for name in free_names(size)]
        self.sequences = {let.name for let in draft.definitions if let.recurrence}
        self.integers = {*sizes, *(name for name, kind in draft.variables.items() if kind == Type("int"))}

    def change(self, expr: Expr, bound: frozenset[str]) -> Expr:
        match expr:
            case Name(name) if "_" in name[1:] and name not in bound and name[0] != "`" and not is_latex(expr):
                return expr if spelled_out(name) in self.declared else self.subscripted(expr, bound)
            case Call("^", (base, Name("T"))) if not is_latex(expr) and "T" not in {*bound, *self.declared}:
                if "T" not in self.integers and self.ranks.of(base, dict.fromkeys(bound)):
                    return Call("T", (base,), place=expr.place)
            case Call("@", (Call("^", (base, Name("T"))) as power, right)) if not is_latex(power):
                if self.ranks.of(base, dict.fromkeys(bound)) == 1:
                    return replace(expr, args=(Call("T", (base,), place=power.place), right))
                remedy = "Write x.T @ y for a transpose, with x declared under `for`, or powm(A, T) for a power."
                raise ClaimError("^T may be a transpose or a power", remedy, power.place)
            case Each(_, loops) if is_latex(expr):
                return replace(expr, loops=tuple(map(self.within_type, loops)))
        return expr

    def within_type(self, loop: Loop) -> Loop:
        """A variable that is declared in an interval runs over that interval."""
        bounds = [b for b in self.bounds if b.place and b.place.field == f"for.{loop.name}"]
        return replace(loop, filters=(*bounds, *loop.filters)) if loop.source == call("real") else loop

    def subscripted(self, expr: Name, bound: frozenset[str]) -> Expr:
        stem, *parts = re.split("_(?!plus_|minus_)(?<!_plus_)(?<!_minus_)", expr.name)
        array, kind = self.declared.get(spelled_out(stem), stem), self.ranks.types.get(spelled_out(stem))
        rank = self.ranks.of(Name(array), {}) if stem not in bound else 0
        if rank == 2 and len(parts) == 1 and len(parts[0]) == 2 and set(parts[0]) <= bound:
            parts = list(parts[0])
        words = [word for part in parts for word in re.split("_plus_|_minus_", part)]
        running = [word for word in words if word in bound]
        are_indices = all(word.isdigit() or word in bound or word in self.integers for word in words)
        if array in self.sequences:
            if are_indices and len(parts) == 1:
                return Term(array, (_position(parts[0]),), place=expr.place)
            rank, are_indices = 1, False
        is_counted = kind is not None and all(first != number(0) or kind.span for first, _ in axes(kind)[: len(parts)])
        if rank and are_indices and len(parts) <= rank and (is_counted or len(running) == len(parts)):
            return Call("index", (Name(array, place=expr.place), *map(_position, parts)), place=expr.place)
        if running or (rank and all(word.isdigit() or len(word) == 1 for word in words)):
            entry = f"Write {array}[{', '.join(words)}] for an entry" + ("" if rank else f", with `{array}` declared")
            problem = f"`{expr.name}` may be an entry of `{array}`, or a real number that has nothing to do with it"
            raise ClaimError(problem, f"{entry}, or declare `{expr.name}` under `for`.", expr.place)
        return expr


def _with_counts(draft: Statement, integers: set[str]) -> Statement:
    r"""The n of \sum_{k=0}^n is an integer, and at least 0 unless the assumptions bound it."""
    least: dict[str, int] = {}
    for name, first in (found for expr in draft.expressions for found in _counts(expr)):
        if name not in {*integers, *draft.variables, *draft.values} and re.match("[dijklmnt](?![a-z])|[A-Z]", name):
            least[name] = min(first, least.get(name, 1))
    free = {name.name for name in draft.mentions()}
    tests = [part for assumption in draft.assumptions for part in conjuncts(assumption) if isinstance(part, Compare)]
    bounded = {show(t.terms[t.relations[0][0] == "<"]) for t in tests if any(isinstance(x, Number) for x in t.terms)}
    bounds = [compare(Name(name), ">=", number(at)) for name, at in least.items() if name in free - bounded]
    counts = {name: Type("int") for name in least if name in free}
    return replace(draft, variables={**counts, **draft.variables}, assumptions=(*bounds, *draft.assumptions))


def _counts(expr: Expr) -> Iterator[tuple[str, int]]:
    """Each name at the top of a LaTeX range, with the value at which the range has one member."""
    for part in walk(expr):
        match part:
            case Call("..", (Number(first), Name(name))) if is_latex(part):
                yield name, int(first)
            case Call("..", (Number(first), Call("-", (Name(name), Number(less))))) if is_latex(part):
                yield name, int(first + less)


def _position(subscript: str) -> Expr:
    """t_plus_1 as t + 1."""
    if found := re.fullmatch("(.+)_(plus|minus)_(.+)", subscript):
        return call("+" if found[2] == "plus" else "-", _position(found[1]), _position(found[3]))
    return number(int(subscript)) if subscript.isdigit() else Name(subscript)


def _over_integers(loop: Loop) -> Loop:
    """A range with no end, as the type and a bound."""
    match loop.source:
        case Call("..", (first, Constant("inf"))):
            bound = [] if is_infinity(first) else [compare(Name(loop.name), ">=", first)]
            return Loop(loop.name, call("int"), (*bound, *loop.filters))
    return loop


def _without_outer_quantifier(draft: Statement) -> Statement:
    """A claim's "for all u > 0" is about the u of its types, definitions and assumptions, and hides none of them."""
    match draft.goal:
        case Call("all", (Each(body, loops),)) if is_latex(draft.goal):
            loops = tuple(map(_over_integers, loops))
            types = {loop.name: loop.source for loop in loops if loop.name not in draft.values}
            kinds = {n: Type(s.head, s.args) for n, s in types.items() if isinstance(s, Call) and s.head in KINDS}
            if len(kinds) == len(loops) and all(draft.variables.get(n, kind) == kind for n, kind in kinds.items()):
                tests = [test for loop in loops for test in loop.filters if test not in draft.assumptions]
                premise = tests[0] if len(tests) == 1 else call("and", *tests)
                goal = Call("implies", (premise, body), place=draft.goal.place) if tests else body
                return _without_outer_quantifier(replace(draft, variables={**draft.variables, **kinds}, goal=goal))
    return draft
