"""Reads a paper's formula with the reader of claim files. What that wants declared is inferred, or left unknown."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from lemmacheck.errors import ClaimError, TooLarge
from lemmacheck.reading.latex import products
from lemmacheck.reading.latex.context import Context, Rank
from lemmacheck.reading.latex.formulas import Reading
from lemmacheck.reading.latex.names import Symbol
from lemmacheck.reading.latex.syntax import Factor, Node, kind, parts
from lemmacheck.scan.notation import binders, reach, rows, units
from lemmacheck.scan.notation.spelling import spelled
from lemmacheck.scan.notation.symbols import BOUND, HOLE, Array, PaperRanks, Unknown, rank_of
from lemmacheck.scan.notation.tokens import OPERATORS, Parsed
from lemmacheck.syntax.building import ZERO
from lemmacheck.syntax.functions import ALIASES
from lemmacheck.syntax.tree import Call, Each, Expr, Name, Number

if TYPE_CHECKING:
    from lemmacheck.scan.notation.usage import Usage

_ON_ARRAYS = ("+", "-", "*", "/", "@", "neg", "T", "sum", "E", "dot", "norm", "outer", "trace", "det", "inv", "fro")
_ON_ARRAYS += ("opnorm", "sqrtm", "expm", "logm", "eigmin", "eigmax", "loewner")  # type: ignore[assignment]
_SELDOM_ARRAYS = "αγδεηκρστϵcnmkijtTLKN"


class PaperReading(Reading):
    """One attempt at one formula. `usage` gives the ranks, and hears of those that the formula calls for."""

    def __init__(self, parsed: Parsed, usage: Usage) -> None:
        self.parsed, self.usage = parsed, usage
        super().__init__(parsed.text, "formula", Context(), parsed.items)
        self.ranks = PaperRanks()
        self.bound: dict[str, Expr] = {}

    def knows(self, name: str) -> bool:
        return name not in ("e", *rows.KNOWN_FUNCTIONS)

    def rank(self, expr: Expr) -> Rank:
        return rank_of(expr)

    def untyped(self, expr: Expr) -> list[str]:
        return []

    def unit(self, factor: Factor, row: list[Node]) -> Expr:
        return binders.operator(self, factor, row) or units.unit(self, factor, row)

    def call(self, node: Node, head: str, *args: Expr) -> Call:
        if head == "list" or any(isinstance(arg, Each) for arg in args):
            raise self.error(node, "a set is not read", "")
        if head in ("min", "max") and len(args) == 1:
            raise self.error(node, "a set is not read", "")
        if head in ("expm", "logm", "sqrtm"):
            # The claim language has these only for symmetric matrices.
            return Unknown(f"{head[:-1]}({HOLE})", args, 2)  # type: ignore[return-value]
        head, ranks = ALIASES.get(head, head), [rank_of(arg) for arg in args]
        if head in ("+", "-", "dot") and not self.level(args):
            raise self.error(node, "it mixes numbers, vectors and matrices", "")
        if (any(ranks) and head not in _ON_ARRAYS) or (head == "/" and ranks[1]) or (head == "*" and all(ranks)):
            for arg in {"/": args[1:], "*": args[:1]}.get(head, args):
                self.demand(arg, 0)
            raise self.error(node, "it takes an array for a number", "")
        return self.product(node, *args) if head == "@" else super().call(node, head, *args)

    def product(self, node: Node, left: Expr, right: Expr) -> Call:
        """Numbers come first, and matrices act from the right, so that a fact about A x is seen in c B A x."""
        match left:
            case Call("*", (scale, array)) if not rank_of(scale):
                return super().call(node, "*", scale, self.product(node, array, right))
            case Call("@", (first, second)) if rank_of(second) == 2 and rank_of(right) == 1:
                return super().call(node, "@", first, self.product(node, second, right))
        return super().call(node, "@", left, right)

    @contextmanager
    def binds(self, names: dict[str, Expr]) -> Iterator[None]:
        outer, self.bound = self.bound, self.bound | names
        try:
            yield
        finally:
            self.bound = outer

    def sum(self, pieces: list[Node]) -> Expr:
        result: Expr | None = None
        pieces = reach.with_reach(self, pieces)
        signs: list[Node] = []
        for piece in pieces:
            if kind(piece) == "SIGN":
                signs.append(piece)
                continue
            if any(sign not in ("+", "-") for sign in signs):
                raise self.error(piece, "it holds both signs at once", "")
            operator = signs.pop(0) if result is not None else None
            term = self.term(piece, signs.pop() if signs else None)
            result = term if result is None else self.call(operator, str(operator), result, term)
        assert result is not None
        return result

    def term(self, node: Node, sign: Node | None = None) -> Expr:
        """A product that cannot be read in one way only is an unknown of its own."""
        self.require_short(node)
        nesting, row = self.nesting, list(node.children)
        try:
            if not any(
                (part if kind(part) == "TIMES" else part.children[0]) in OPERATORS.values()
                for part in row
                if kind(part) != "SIGN"
            ):
                return products.product(self, row, sign)
            value = self.unread(row)
        except TooLarge:
            raise
        except ClaimError as error:
            self.nesting = nesting
            self.usage.failures.append(error.problem)
            value = self.unread([node])
        return self.call(sign, "neg", value) if sign == "-" else value

    def side(self) -> Expr:
        clauses, separators = parts(self.items)
        if kind(clauses[0]) != "sum" or separators not in ([], ["/"], ["binomial"]):
            raise self.error(self.items, "a side is a list or a condition, and no value", "")
        return self.listed(self.items)

    def bound_name(self, symbol: Symbol) -> str:
        below = spelled(self.parsed, [symbol.subscript], lambda *_: None)[0] if symbol.subscript is not None else ""
        return rows.name_of(symbol) + (below and "_" + below.strip("{}"))

    def bound_as(self, value: Expr, stem: str, usual: int) -> Expr:
        """A bound variable, with the rank that its letter has."""
        rank = self.usage.rank(stem, usual)
        if isinstance(value, Unknown):
            return replace(value, rank=rank)
        return Array(value.name, rank) if rank and isinstance(value, Name) else value

    def symbol(self, template: str, args: Iterable[Expr] = (), stem: str = "", usual: int = 0) -> Expr:
        """`usual` is its rank where the paper shows no other."""
        args, stem = tuple(args), stem or template
        rank = self.usage.rank(stem, usual)
        if args or stem != template:
            return Unknown(template, args, rank, stem)
        return Array(template, rank) if rank else Name(template)

    def spell(self, nodes: Iterable[Node]) -> tuple[str, list[Expr]]:
        def variable(name: str, is_alone: bool) -> Expr | None:
            return self.bound.get(name, Name(name) if is_alone and name != "∞" else None)

        text, args = spelled(self.parsed, nodes, variable)
        # A bound a_t is not one token, so the piece is taken to depend on it wherever its letter is seen.
        hidden = [value for name, value in self.bound.items() if "_" in name and name.partition("_")[0] in text]
        return text + f"⁅{HOLE}⁆" * len(hidden), [*args, *hidden]

    def unread(self, nodes: Iterable[Node], usual: int = 0) -> Expr:
        text, args = self.spell(nodes)
        template = f"⟦{text}⟧"
        return Unknown(template, tuple(args), self.usage.rank(template, usual), template)

    def level(self, terms: Iterable[Expr]) -> bool:
        """Whether they have one rank. If not, the others are asked to take the highest."""
        terms = [term for term in terms if term != ZERO]
        ranks = [rank_of(term) for term in terms]
        is_number = any(not rank_of(term) and not _may_be_an_array(term) for term in terms)
        for term in terms if len(set(ranks)) > 1 else ():
            self.demand(term, 0 if is_number else 1 if 1 in ranks else 2)
        return len(set(ranks)) <= 1

    def demand(self, expr: Expr, rank: int) -> None:
        """Notes which symbol must change its rank for the whole to have this one."""
        if rank_of(expr) == rank:
            return
        match expr:
            case Unknown(stem=stem) | Name(stem):
                self.usage.demand(stem.partition(BOUND)[0], rank)
            case Call("+" | "-", terms):
                for term in terms:
                    self.demand(term, rank)
            case Call("neg" | "/" | "E" | "sum", (first, *_)) | Each(first, _):
                self.demand(first, rank)
            case Call("*", (left, right)):
                is_left = rank_of(left) or (not rank_of(right) and _is_coefficient(right) and not _is_coefficient(left))
                self.demand(left if is_left else right, rank)
            case Call("@", (_, right)) if rank == 1 and rank_of(expr) == 2:
                self.demand(right, rank)

    def nonnegative(self, expr: Expr) -> Expr:
        return replace(expr, is_nonnegative=True, rank=0) if isinstance(expr, Unknown) else expr


def _may_be_an_array(expr: Expr) -> bool:
    match expr:
        case Call("+" | "-", parts):
            return all(map(_may_be_an_array, parts))
        case Call("*", parts):
            return any(map(_may_be_an_array, parts))
        case Call("neg" | "/" | "E" | "sum", (first, *_)) | Each(first, _):
            return _may_be_an_array(first)
    return isinstance(expr, Name) or (isinstance(expr, Unknown) and not expr.is_nonnegative)


def _is_coefficient(expr: Expr) -> bool:
    match expr:
        case Unknown(name) | Name(name):
            return name[0] in _SELDOM_ARRAYS
        case Call("+" | "-" | "*", parts):
            return all(map(_is_coefficient, parts))
        case Call("neg" | "/", (first, *_)):
            return _is_coefficient(first)
        case Call("sum" | "E", _):
            return False
    return isinstance(expr, (Number, Call))
