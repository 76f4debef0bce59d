"""The one rule of citation: a lemma holds at any terms of its types that meet its assumptions.

A proof trusts this file. Whatever proposes the terms may be wrong, and then the rule refuses or a demand fails.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from lemmacheck.errors import ClaimError, Unsupported
from lemmacheck.meaning.inference import Scope, Typing
from lemmacheck.meaning.laws import AVERAGES
from lemmacheck.meaning.sorts import Sort, axes_of
from lemmacheck.prove.problems import Opened, Problem, canonical, ends_of
from lemmacheck.prove.weakening import has_value, is_finite_law, is_total
from lemmacheck.syntax.building import ONE, ZERO, literal, minus, plus
from lemmacheck.syntax.parser import parse
from lemmacheck.syntax.statement import Statement
from lemmacheck.syntax.tree import (
    Call,
    Compare,
    Each,
    Expr,
    Loop,
    Name,
    Number,
    Use,
    call,
    compare,
    conjuncts,
    free_names,
    is_call,
    rewrite,
    substitute,
    walk,
)
from lemmacheck.syntax.types import LAWS, Type
from lemmacheck.terms import graph

# What each type asks of a term x. A variable of any other type can only stand for a variable of that same type.
MEMBERSHIPS = {
    **dict.fromkeys(("real", "vector", "matrix"), "0 == 0"),
    "int": "floor(x) == x",
    "sign": "abs(x) == 1",
    "simplex": "x >= 0 and sum(x) == 1",
    "sphere": "sum(x^2) == 1",
    "ball": "sum(x^2) <= 1",
    "symmetric": "x == x.T",
    "psd": "x == x.T and loewner(0, x)",
    "pd": "x == x.T and eigmin(x) > 0",
}
_STRONGER = {"int": ("sign",), "ball": ("sphere", "simplex"), "symmetric": ("psd", "pd"), "psd": ("pd",)}


@dataclass(frozen=True)
class Instance:
    """Wherever the claim's assumptions and the demands hold, so does the conclusion."""

    demands: tuple[Expr, ...]
    conclusion: Expr


def cite(lemma: Opened, terms: Mapping[str, Expr], loops: tuple[Loop, ...], problem: Problem) -> Instance:
    """The lemma with a term for each variable and recursive function, at each turn of the loops. Raises Unsupported."""
    try:
        return _Citation(lemma.statement, terms, loops, problem).instance()
    except ClaimError as error:
        raise Unsupported(error.problem) from error


def _require(condition: object, reason: str) -> None:
    if not condition:
        raise Unsupported(reason)


class _Citation:
    def __init__(self, lemma: Statement, terms: Mapping[str, Expr], loops: tuple[Loop, ...], problem: Problem) -> None:
        self.lemma, self.terms, self.loops = lemma, terms, loops
        self.claim, self.opened, self.typing = problem.written, problem.opened, Typing(problem.written)
        _require(set(terms) == {*lemma.variables, *lemma.functions} and not lemma.exists, "a term is missing")
        self.scope: Scope = {}
        for loop in loops:
            _require(loop.name not in (*self.claim.variables, *self.claim.values, *self.scope), "an index hides a name")
            self.scope = self.typing.looped(self.scope, loop)
            is_plain = ends_of(loop.source) or (
                isinstance(loop.source, Name) and loop.source.name in problem.written.variables
            )
            _require(is_plain and not self.scope[loop.name].chance, "an index may be random or infinite")
        known = {*self.claim.variables, *self.claim.values, *self.scope}
        for name in lemma.variables:
            _require(known.issuperset(x.name for x in free_names(terms[name])), "a term has an unknown name")
        heads = {part.head for expr in lemma.expressions for part in walk(expr) if isinstance(part, Call)}
        self.reads_positions = bool(heads & {"argmin", "argmax", "~"})
        self.laws = {name: kind for name, kind in lemma.variables.items() if kind.kind in LAWS}
        self.is_about_chance = bool(self.laws or heads & {*AVERAGES})
        # Under a random filter the demands would hold on some outcomes only, and an average reads them all.
        if self.is_about_chance and loops:
            _require(not self.typing.sort(call("sum", Each(ONE, loops)), {}).chance, "the turns taken may be random")
        # Any finite random term is a variable on some number of outcomes, if the lemma says no more of that number.
        self.has_any_space = all(kind.kind == "random" for kind in self.laws.values())

    def instance(self) -> Instance:
        demands = [demand for name, kind in self.lemma.variables.items() for demand in self.demands_on(name, kind)]
        demands += map(self.at_terms, self.lemma.hypotheses)
        self.require_same_recursions()
        conclusion = self.at_terms(self.lemma.goal, is_defined=True)
        # To name a minimiser is to assume that there is one.
        own = _minimisers(*self.opened.statement.assumptions, self.opened.statement.goal)
        named = _minimisers(*map(self.opened.opened, (conclusion, *demands)))
        _require(all(x in own and isinstance(x.args[0], Name) for x in named), "a minimiser may not exist")
        parts = [part for demand in demands for part in conjuncts(demand) if not _is_plain(part)]
        # The loops themselves must have a value.
        parts = parts or [compare(ZERO, "==", ZERO)] * bool(self.loops)
        return Instance(tuple(dict.fromkeys(map(self.closed, parts))), self.closed(conclusion))

    def closed(self, condition: Expr) -> Expr:
        if self.loops:
            condition = call("all", Each(condition, self.loops))
        has_premise = any(is_call(part, "implies") for part in walk(condition))
        # On its own, a random premise could be read as one about the whole law.
        return call("surely", condition) if self.typing.condition(condition, {}).chance and has_premise else condition

    def at_terms(self, expr: Expr, *, is_defined: bool = False) -> Expr:
        """A table's entry is written out where its index is known to be in range."""
        tables = {name: table for name, term in self.terms.items() if (table := _as_table(term))}

        def marked(part: Expr, _: frozenset[str]) -> Expr:
            match part:
                case Use(name, _):
                    return replace(part, name=self.name_for(name))
                case Call("index", (Name(name), at, *rest)) if name in tables and not is_call(at, "slice", ".."):
                    entry = Use(f"`{name}", (at,))
                    return call("index", entry, *rest) if rest else entry
            return part

        def written_out(part: Expr, bound: frozenset[str]) -> Expr:
            if not (isinstance(part, Use) and part.name.startswith("`")):
                return part
            (loop, body, (first, last)), (at,) = tables[part.name[1:]], part.args
            ranges = {ends_of(other.source) for other in inner_loops if Name(other.name) == at}
            if is_defined or (isinstance(at, Name) and at.name in bound and ranges == {(first, last)}):
                return substitute(body, {loop.name: at})
            listed = Each(body, (Loop(loop.name, call("range", first, plus(last, ONE))),))
            return call("index", listed, minus(at, first))

        values = {name: self.terms[name] for name in self.lemma.variables}
        placed = substitute(rewrite(expr, marked), values)
        inner_loops = [loop for part in walk(placed) if isinstance(part, Each) for loop in part.loops]
        return rewrite(placed, written_out)

    def name_for(self, name: str) -> str:
        if not isinstance(term := self.terms[name], Name):
            raise Unsupported(f"only a name can stand for `{name}`")
        return term.name

    def demands_on(self, name: str, kind: Type) -> Iterator[Expr]:
        term, axes = self.terms[name], axes_of(kind)
        if kind.kind == "point" and not axes:
            sort = self.typing.sort(term, self.scope)
            is_point = Name(sort.space) == self.at_terms(kind.args[0]) and not (sort.rank or sort.chance)
            return _require(is_point and is_total(self.opened.opened(term), self.opened.statement), "no such point")
        if kind.kind not in MEMBERSHIPS and not (kind.kind == "random" and self.has_any_space and not kind.element):
            return self.require_same_type(name, kind)
        sort = self.typing.sort(term, self.scope)
        _require(sort.kind in ("number", "zero") and sort.rank == len(axes), "a term is of another sort")
        self.require_chance(name, kind, sort)
        declared = self.claim.variables.get(term.name) if isinstance(term, Name) else None
        if not declared and not is_total(self.opened.opened(term), self.opened.statement):
            yield has_value(term)
        firsts = [axis.first for axis in sort.axes]
        # Typing lets nothing index a list that could count from 0 or from 1. `at_terms` counts as its range does.
        if (table := _as_table(term)) and not self.reads_positions:
            firsts[0] = literal(table[2][0])
        _require(firsts == [axis.first for axis in axes], "a term counts from another index")
        yield from (compare(self.at_terms(size), ">=", ONE) for size in kind.args if kind.kind == "random")
        for wanted, axis in zip(axes, sort.axes, strict=True):
            if not (axis.length and wanted.length):
                raise Unsupported("a term's length is not known")
            if not declared:
                yield compare(axis.length, ">=", ONE)
            if (length := self.at_terms(wanted.length)) != axis.length:
                yield compare(length, "==", axis.length)
        is_member = declared and declared.kind in (kind.kind, *_STRONGER.get(kind.kind, ()))
        is_member = is_member and bool(declared and declared.span) == bool(kind.span)
        if kind.kind != "random" and not is_member and not (kind.kind == "int" and self.is_integer(term)):
            _require(not kind.span or kind.kind in ("real", "vector"), "the entries may be of another type")
            yield substitute(parse(MEMBERSHIPS[kind.kind]), {"x": term})
        return None

    def is_integer(self, term: Expr) -> bool:
        match term:
            case Name(name) if name in self.scope:
                return any(loop.name == name and ends_of(loop.source) for loop in self.loops)
            case Name(name):
                return self.claim.variables.get(name) == Type("int")
            case Call("+" | "-" | "*" | "neg", args):
                return all(map(self.is_integer, args))
            case Call("floor" | "ceil", _):
                return True
        return literal(term) is not None

    def require_chance(self, name: str, kind: Type, sort: Sort) -> None:
        """A lemma that takes no average holds outcome by outcome. In any other, only random variables are random."""
        if kind.kind != "random":
            is_fixed = self.is_about_chance or kind.kind == "int"
            return _require(not (sort.chance and is_fixed), f"`{name}` cannot be random")
        laws = [self.claim.variables.get(other, Type("")) for other in sort.chance]
        _require(all(is_finite_law(law, self.claim) for law in laws), "a law may have infinitely many outcomes")
        counts = {self.at_terms(kind.args[0])} | {law.args[0] if law.kind == "random" else None for law in laws}
        if len(counts) > 1:
            others = [size for other in self.lemma.variables.values() for size in other.parameters]
            mentions = [*self.lemma.mentions(), *(x for size in others for x in free_names(size))]
            harmless = len(self.laws) + self.lemma.assumptions.count(compare(kind.args[0], ">=", ONE))
            is_free = isinstance(kind.args[0], Name) and mentions.count(kind.args[0]) == harmless
            _require(is_free and {law.args[0] for law in self.laws.values()} == {kind.args[0]}, "another sample space")
        return None

    def require_same_type(self, name: str, kind: Type) -> None:
        """The claim's own type then puts the same conditions on the parameters."""
        own = self.name_for(name)
        wanted = kind.mapped(self.at_terms)
        pairs = zip(kind.args, wanted.args, strict=True)
        wanted = replace(wanted, args=tuple(self.at_terms(old) if isinstance(old, Name) else new for old, new in pairs))
        _require(self.claim.variables.get(own) == wanted, f"`{own}` is of another type")
        # Laws are independent of each other, which one variable is not of itself.
        twins = [other for other in self.laws if self.terms[other] == Name(own)]
        _require(len(twins) <= 1, f"`{own}` stands for two laws")

    def require_same_recursions(self) -> None:
        for name, let in self.lemma.functions.items():
            own = self.opened.statement.functions.get(self.name_for(name))
            _require(own and len(own.parameters) == len(let.parameters), "no such recursion")
            assert own
            # No name starts with a backtick, so the terms cannot be confused with the parameters.
            marks = [Name(f"`parameter {i}") for i in range(len(let.parameters))]
            cited, body = (substitute(x.body, dict(zip(x.parameters, marks, strict=True))) for x in (let, own))
            _require(canonical(self.opened.opened(self.at_terms(cited))) == canonical(body), "the recursions differ")


def _is_plain(condition: Expr) -> bool:
    match condition:
        case Compare((Number(a), Number(b)), (relation,)):
            return graph.relation(a, relation, b) is graph.TRUE
    return False


def _minimisers(*exprs: Expr) -> set[Call]:
    parts = (part for expr in exprs for part in walk(expr))
    return {p for p in parts if is_call(p, "argmin") and not isinstance(p.args[0], Each)}


def _as_table(term: Expr) -> tuple[Loop, Expr, tuple[Expr, Expr]] | None:
    """For [body for k in first..last] or [body for k in range(n)], whose entry at k is the body."""
    match term:
        case Each(body, (Loop(_, Call("..", _) | Call("range", (_,)) as source, ()) as loop,)):
            return (loop, body, ends) if (ends := ends_of(source)) else None
    return None
