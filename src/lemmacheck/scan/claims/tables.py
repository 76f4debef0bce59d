"""Writes a step as a claim. Each value of a function symbol is an unknown, and an entry of a table if it has an index.

A set is listed as 1..n, and an integral or an expectation is a weighted sum. What holds for finite sums of every
length holds for any measure, since finitely many integrals can be matched by one on finitely many points.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from lemmacheck.scan.context.facts import INDEX_LETTERS
from lemmacheck.scan.notation.forms import key, mapped, names, offset, replaced, terms
from lemmacheck.scan.notation.symbols import BOUND, HOLE, OWN, Unknown, is_bound, is_symbol, rank_of, shown
from lemmacheck.scan.notation.units import DIMENSION
from lemmacheck.scan.screen.model import World, is_weighted
from lemmacheck.syntax.building import ONE, ZERO, minus, plus, times
from lemmacheck.syntax.printer import ATOM, show
from lemmacheck.syntax.tree import (
    Call,
    Each,
    Expr,
    Loop,
    Name,
    Number,
    call,
    children,
    compare,
    number,
    unused_name,
    walk,
)

_AT = f"⁅{HOLE}⁆"
_LAW, _WEIGHT = "law of ", "weight on "
_PLAIN_NAME = re.compile("[A-Za-zα-ωΑ-Ω]")


class Inexpressible(Exception):
    """The claim language cannot say it."""


class _Listing:
    """Leaves only loops over ranges. The index of a listed domain ends in the name of its size."""

    def __init__(self, world: World) -> None:
        self.world = world
        self.sizes: dict[str, Name] = {}
        self.conditions: dict[str, Expr] = {}

    def loop(self, letter: str, domain: str, loops: tuple[Loop, ...]) -> Loop:
        size = self.sizes.setdefault(domain, Name(f"size {len(self.sizes) + 1}"))
        return Loop(f"{letter}{BOUND}{len(loops)} {size.name}", call("..", ONE, size))

    def listed(self, expr: Expr, loops: tuple[Loop, ...] = (), law: tuple[str, Name] | None = None) -> Expr:
        match expr:
            case Call("E" | "surely" as head, (body, Unknown() as inner)):
                loop = self.loop("w", "outcomes", loops)
                value = self.listed(body, (*loops, loop), (key(inner), Name(loop.name)))
                if head == "surely":
                    return call("all", Each(value, (loop,)))
                given = (law[1],) if law and law[0] != key(inner) else ()
                weight = Unknown(_LAW + inner.name + _AT * (1 + len(given)), (*inner.args, *given, Name(loop.name)))
                return call("sum", Each(call("*", weight, value), (loop,)))
            case Call(head, (Each(body, (Loop(index, Unknown() as domain, _),)),)):
                varies = any(map(is_bound, names(domain)))
                if varies and head not in ("sum", "all"):
                    raise Inexpressible
                loop = self.loop(index.partition(BOUND)[0], domain.name if varies else key(domain), loops)
                value = self.listed(replaced(body, {index: Name(loop.name)}), (*loops, loop), law)
                if head == "sum" and is_weighted(domain):
                    weight = Unknown(_WEIGHT + domain.name + _AT, (*domain.args, Name(loop.name)))
                    value = call("*", weight, value)
                return call(head, Each(value, (loop,)))
            case Each(body, (loop,)):
                return Each(
                    self.listed(body, (*loops, loop), law), (replace(loop, source=self.listed(loop.source, loops)),)
                )
            case Name(name) if is_bound(name):
                is_member = " size " in name
                return Unknown(name.partition(BOUND)[0] + _AT, (Name(name),), rank_of(expr)) if is_member else expr
            case Name(name) | Unknown(name, _) if law and expr != DIMENSION:
                if key(expr) not in self.world.constants and name not in self.world.integers:
                    return Unknown(name + _AT, (*children(expr), law[1]), rank_of(expr))
        return expr if is_symbol(expr) else mapped(expr, lambda child: self.listed(child, loops, law))


@dataclass
class _Use:
    symbol: Expr
    indices: list[Expr]
    loops: tuple[Loop, ...]


class _Tabulation:
    def __init__(self, world: World, formulas: Sequence[Expr]) -> None:
        self.world = world
        self.types: dict[str, str] = {}
        self.conditions: list[Expr] = []
        self.spelled: dict[str, str] = {}
        self.entries: dict[str, Expr] = {}
        self.uses: dict[str, list[_Use]] = defaultdict(list)
        self.patterns: dict[str, tuple[Expr, list[Expr]]] = {}
        self.taken = {name for formula in formulas for name in names(formula)}
        self.integers = set(world.integers)
        for formula in formulas:
            self.collect(formula, ())
        for uses in self.uses.values():
            self.tabulate(uses)

    def collect(self, expr: Expr, loops: tuple[Loop, ...]) -> None:
        if isinstance(expr, Unknown):
            if key(expr) not in self.patterns:
                indices: list[Expr] = []
                self.patterns[key(expr)] = self.pattern(expr, {loop.name for loop in loops}, indices), indices
            pattern, indices = self.patterns[key(expr)]
            self.uses[key(pattern)].append(_Use(expr, indices, loops))
        elif isinstance(expr, Each):
            self.collect(expr.loops[0].source, loops)
            self.collect(expr.body, (*loops, *expr.loops))
        else:
            for child in children(expr):
                self.collect(child, loops)

    def pattern(self, expr: Expr, bound: set[str], indices: list[Expr], is_place: bool = False) -> Expr:
        """With a numbered hole for each index."""
        if (is_place or names(expr)) and self.is_index(expr, bound):
            indices.append(Name(expr.name) if isinstance(expr, Name) else expr)
            return Name(f"{OWN}{len(indices) - 1} {_domain_of(expr)}")
        has_places = isinstance(expr, Unknown) or (isinstance(expr, Call) and expr.head == "..")
        return mapped(expr, lambda child: self.pattern(child, bound, indices, has_places))

    def is_index(self, expr: Expr, bound: set[str]) -> bool:
        match expr:
            case Number(value):
                return value.denominator == 1
            case Name(name):
                return name in bound or (not rank_of(expr) and (name in self.world.integers or name in INDEX_LETTERS))
            case Call("+" | "-", parts):
                return all(self.is_index(part, bound) and not _domain_of(part) for part in parts)
        return False

    def tabulate(self, uses: list[_Use]) -> None:
        places = range(len(uses[0].indices))
        axes = [at for at in places if any(map(is_bound, (name for use in uses for name in names(use.indices[at]))))]
        groups: dict[tuple[str, ...], list[_Use]] = defaultdict(list)
        tied = {
            at: first
            for at in places
            for first in axes[::-1]
            if first != at and (first < at or at not in axes) and self.are_tied(uses, first, at)
        }
        for use in uses:
            groups[tuple(key(use.indices[at]) for at in places if at not in axes and at not in tied)].append(use)
        for group in groups.values():
            if any(is_bound(name) for use in group for name in names(use.symbol)):
                self.declare_table(group, [at for at in axes if at not in tied], tied)
            else:
                for use in group:
                    if key(use.symbol) not in self.entries:
                        self.entries[key(use.symbol)] = self.declare(shown(use.symbol), use.symbol)

    @staticmethod
    def are_tied(uses: list[_Use], first: int, second: int) -> bool:
        offsets = {offset(use.indices[first], use.indices[second]) for use in uses}
        return len(offsets) == 1 and None not in offsets

    def declare_table(self, uses: list[_Use], axes: list[int], tied: dict[int, int]) -> None:
        symbol = uses[0].symbol
        assert isinstance(symbol, Unknown)
        pattern, indices = self.patterns[key(symbol)]
        fillings = {}
        for at, index in enumerate(indices):
            shift = offset(index, indices[tied[at]]) if at in tied else 0
            filling = plus(Name("·"), number(shift or 0)) if at in axes or at in tied else index
            fillings[f"{OWN}{at} {_domain_of(index)}"] = filling
        spans = [self.span(uses, at) for at in axes]
        is_law = symbol.name.startswith(_LAW)
        element = f"simplex({spans.pop()})" if is_law else None
        text = re.sub("⁅[^⁆]*⁆", "", shown(replaced(pattern, fillings)))
        short = re.fullmatch(r"(.)(_·|_\{·(, ·)*\}|\(·\))?", text)
        table = self.declare(short[1] if short and short[1] not in self.taken else text, symbol, element, spans)
        for use in uses:
            entry: Expr = table
            for at in axes:
                entry = call("index", entry, use.indices[at])
            self.entries[key(use.symbol)] = entry
        if symbol.name.startswith(_WEIGHT):
            self.conditions += [_for_all(compare(use.symbol, ">=", ZERO), use.loops) for use in uses]

    def span(self, uses: list[_Use], axis: int) -> str:
        lows, highs = ([_extreme(use.indices[axis], use.loops, side) for use in uses] for side in (0, 1))
        self.integers.update(name for end in (*lows, *highs) for name in names(end))
        first = min(int(terms(low).get((), 0)) if not names(low) else 0 for low in lows)
        may_be_zero = any(self.world.bounds.get(name, (1, 1))[0] < 1 for high in highs for name in names(high))
        first = min(first, 0) if may_be_zero else first
        if first < 0 or any(isinstance(part, Unknown) for end in (*lows, *highs) for part in walk(end)):
            raise Inexpressible
        self.conditions += [compare(low, ">=", number(first)) for low in lows if names(low)]
        last = max([high for high in highs if names(high)] or highs, key=lambda high: terms(high).get((), 0))
        is_plain = all(sign > 0 for monomial, sign in terms(last).items() if monomial)
        if not is_plain or any(offset(last, high) is None for high in highs if names(high)):
            last = Name(f"size of table {len(self.types)} {axis}")
        last = plus(last, number(max(0, -terms(last).get((), 0))))
        self.conditions += [
            compare(high, "<=", last) for high in highs if offset(last, high) is None and high not in (ZERO, ONE)
        ]
        return f"{first}..{show(self.written(last), ATOM)}"

    def declare(self, text: str, symbol: Expr, element: str | None = None, spans: Sequence[str] = ()) -> Name:
        name = text if _PLAIN_NAME.fullmatch(text) and text != "ς" else f"`{text.replace('`', '')}`"
        while name in self.types:
            name = f"`{name.strip('`')}′`"
        self.types[name] = ""
        if element is None and rank_of(symbol):
            size = show(self.written(DIMENSION))
            element = f"vector({size})" if rank_of(symbol) == 1 else f"matrix({size}, {size})"
        is_whole = isinstance(symbol, (Name, Unknown)) and symbol.name in self.world.integers
        self.types[name] = (element or ("int" if is_whole else "real")) + "".join(f"[{span}]" for span in spans)
        return Name(name)

    def written(self, expr: Expr) -> Expr:
        """In the names of the claim."""
        match expr:
            case Unknown():
                return self.written_entry(self.entries[key(expr)])
            case Name(name) if is_bound(name):
                return Name(self.index_name(name))
            case Name(name):
                if key(expr) not in self.spelled:
                    is_size = expr == DIMENSION or name.startswith("size ")
                    self.integers.update([name] * is_size)
                    letters = "dDpq" if expr == DIMENSION else "nmkNMK"
                    free = (letter for letter in letters if letter not in self.taken and letter not in self.types)
                    self.spelled[key(expr)] = self.declare(next(free, name) if is_size else name, expr).name
                if name in self.integers and not rank_of(expr):
                    self.types[self.spelled[key(expr)]] = "int"
                return Name(self.spelled[key(expr)])
            case Each(body, (loop,)):
                return Each(self.written(body), (Loop(self.index_name(loop.name), self.written(loop.source)),))
            case Call("T", (vector,)) if rank_of(vector) == 1:
                return self.written(vector)
        return mapped(expr, self.written)

    def written_entry(self, entry: Expr) -> Expr:
        if isinstance(entry, Call):
            return call("index", self.written_entry(entry.args[0]), self.written(entry.args[1]))
        return entry

    def index_name(self, name: str) -> str:
        if name not in self.spelled:
            letter = name.partition(BOUND)[0]
            taken = {*self.taken, *self.types, *self.spelled.values(), "e", "π"}
            self.spelled[name] = unused_name(letter if _PLAIN_NAME.fullmatch(letter) else "j", taken)
            self.taken.add(self.spelled[name])
        return self.spelled[name]


def _domain_of(index: Expr) -> str:
    return index.name.partition(" ")[2] if isinstance(index, Name) and is_bound(index.name) else ""


def _for_all(condition: Expr, loops: tuple[Loop, ...]) -> Expr:
    for loop in reversed(loops):
        condition = call("all", Each(condition, (loop,))) if loop.name in names(condition) else condition
    return condition


def _extreme(index: Expr, loops: tuple[Loop, ...], side: int) -> Expr:
    """Its least value over the loops, or its greatest if `side` is 1."""
    for loop in reversed(loops):
        if coefficient := terms(index).get(((key(Name(loop.name)), 1),)):
            index = replaced(index, {loop.name: children(loop.source)[side if coefficient > 0 else 1 - side]})
    found = terms(index)
    if not all(
        len(monomial) == 1 and monomial[0][0] in names(index) and monomial[0][1] == 1 for monomial in found if monomial
    ):
        return index
    total: Expr = ZERO
    for monomial, value in sorted(found.items(), key=lambda term: (not term[0], -term[1])):
        if not monomial:
            total = plus(total, number(value))
        else:
            term = times(number(max(value, -value)), Name(monomial[0][0]))
            total = plus(total, term) if value > 0 else minus(total, term)
    return total


def table_of(goal: Expr, assumptions: Sequence[Expr], world: World) -> dict[str, Any]:
    """The keys of a claim file."""
    listing = _Listing(world)
    goal, *assumptions = formulas = [listing.listed(formula) for formula in (goal, *assumptions)]
    tabulation = _Tabulation(world, formulas)
    assume = [show(tabulation.written(condition)) for condition in (*tabulation.conditions, *assumptions)]
    claim = show(tabulation.written(goal))
    return {"for": tabulation.types, "assume": list(dict.fromkeys(assume)), "claim": claim}
