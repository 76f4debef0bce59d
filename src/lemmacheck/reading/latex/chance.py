"""Reads expectations, probabilities and information: what they act on, what is given, and the laws of their indices."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from lemmacheck.reading.latex import factors, products, reach
from lemmacheck.reading.latex.names import Symbol, index_of, symbol_of
from lemmacheck.reading.latex.syntax import (
    Factor,
    Node,
    Tree,
    bracket,
    is_dots,
    kind,
    leaves,
    parts,
    row_of_factors,
    spelling,
)
from lemmacheck.reading.latex.vocabulary import AVERAGES, LAW_NAMES
from lemmacheck.syntax.tokens import spelled_out
from lemmacheck.syntax.tree import Call, Each, Expr, Loop, Name, Number, Use, is_call, split_given, walk

if TYPE_CHECKING:
    from lemmacheck.reading.latex.formulas import Reading

_BRACKETS = ("(", "[", "{", "brace")
_INSIDE_OR_AFTER = (
    "this factor may stand inside the expectation or after it",
    r"Write \mathbb{E}[X Y] or \mathbb{E}[X] Y.",
)
_DECLARE = 'Declare its random variables, as in for = { X = "random(k)" }, or name a law: \\mathbb{E}_{i \\sim p}.'


def average(reading: Reading, head: str, symbol: Symbol, row: list[Node]) -> Expr:
    """E, P, Var, Cov, H or I, with its argument."""
    token = symbol.token
    with _drawn(reading, symbol.subscript) as (drawn, listed):
        args, scripts = _arguments(reading, head, token, row)
        values, given = split_given(tuple(args))
        if head == "H" and len(args) == 1 and reading.rank(args[0]) == 1 and not reading.chance(args[0]):
            head = "entropy"
        elif not drawn:
            _require_chance(reading, token, args)
        if listed and (missing := set().union(*map(reading.chance, args)) - listed):
            remedy = rf"Drop the subscript for all of them, or condition on the rest: [\ldots \mid {min(missing)}]."
            raise reading.error(symbol.subscript, f"this subscript leaves out `{min(missing)}`", remedy)
        if drawn and (given or head not in ("E", "P", "Var")):
            remedy = "Declare the variable with its law under `for`, and drop the subscript."
            raise reading.error(symbol.subscript, f"a law cannot be named on this `{head}`", remedy)
    if drawn:
        reading.ended |= {loop.name for loop in drawn}
        args = [Each(values[0], tuple(drawn), place=reading.place(token)), *values[1:]]
    return factors.scripted(reading, reading.call(token, head, *args), Factor(token, symbol.rest + scripts))


@contextmanager
def _drawn(reading: Reading, subscript: Node | None) -> Iterator[tuple[list[Loop], set[str]]]:
    """The indices that a subscript draws from laws, and the declared random variables that it lists."""
    drawn: list[Loop] = []
    waiting: list[str] = []
    outer = reading.random, reading.averages
    with ExitStack() as scopes:
        for clause in reach.clauses_of(subscript) if subscript is not None else ():
            is_draw = kind(clause) == "chain" and clause.children[1::2] == ["~"]
            if not (name := index_of(clause.children[0] if is_draw else clause)):
                raise reading.error(clause, "cannot read this subscript", r"Write \mathbb{E}_{i \sim p}, or drop it.")
            waiting.append(name)
            if is_draw:
                source = reading.call(clause, "~", _law(reading, clause.children[2]))
                rank = reading.ranks.of_member(source, reading.scope)
                is_index = not is_call(source.args[0], *LAW_NAMES.values()) or is_call(source.args[0], "categorical")
                scopes.enter_context(reading.binding(dict.fromkeys(waiting, rank), are_indices=is_index))
                drawn += [Loop(index, source) for index in waiting]
                reading.random, waiting = reading.random | {index: {index} for index in waiting}, []
        if strangers := [name for name in waiting if name not in reading.random or drawn]:
            remedy = rf"Write {strangers[0]} \sim p to name its law, or drop the subscript to average over all chance."
            raise reading.error(subscript, f"the subscript `{strangers[0]}` is no random variable", remedy)
        reading.averages += 1
        yield drawn, set(waiting)
    reading.random, reading.averages = outer


def _law(reading: Reading, node: Node) -> Expr:
    """A probability vector, or a law by its name."""
    row = row_of_factors(node) or []
    symbol = symbol_of(Factor.of(row[0])) if row else None
    law = LAW_NAMES.get(symbol.stem.lower()) if symbol and not reading.knows(symbol.stem) else None
    if symbol and law and len(row) <= 2:
        args = [factors.argument(reading, symbol.subscript)] if symbol.subscript is not None else []
        args += products.arguments(reading, row[1].children[0]) if row[1:] and bracket(row[1].children[0]) else []
        is_whole = len(row) == 1 or (len(row[1].children) == 1 and bracket(row[1].children[0]) in ("(", "["))
        if is_whole and [spelling(script) for _, script in symbol.rest] == ["2"] * (law == "chi2"):
            return reading.call(node, law, *args)
    if reading.rank(value := reading.value(node)) == 0:
        remedy = r'Declare it as "simplex(n)", or write one such as \mathcal{N}(0, 1). '
        raise reading.error(node, "this is no law", remedy + "A declared random variable needs no subscript.")
    return value


def _arguments(reading: Reading, head: str, token: Node, row: list[Node]) -> tuple[list[Expr], list[tuple[str, Node]]]:
    """Also the scripts that act on the result."""
    if not row or kind(row[0]) != "factor":
        raise reading.error(token, f"`{head}` has no argument", "Put its argument after it, in brackets.")
    first = Factor.of(row[0])
    if bracket(first.atom) not in _BRACKETS or symbol_of(first):
        return [_unbracketed(reading, head, token, row)], []
    inner = row_of_factors(first.atom.children[1])
    # Brackets that a product or a power would need anyway say nothing of where the argument ends.
    is_needed = inner is None or len(inner) > 1 or kind(inner[0].children[0]) == "pair"
    is_product = inner is not None and not any(node.children[0] in ("sum", "int") for node in inner)
    is_whole = bool(parts(first.atom.children[1])[1]) or (bracket(first.atom) != "(" and is_product)
    if head == "E" and not is_whole and first.scripts and is_needed:
        remedy = r"Write \mathbb{E}[(...)^2] or (\mathbb{E}[...])^2."
        raise reading.error(first.scripts[0][1], "this may act on the argument of `E` or on its value", remedy)
    is_open = head == "E" and not is_whole and bracket(first.atom) == "("
    if is_open and _reach(reading, row[: None if inner is None else 2]) > 1:
        is_bracket = kind(row[1]) == "factor" and bracket(row[1].children[0]) == "("
        if inner is None and is_bracket:
            return [_unbracketed(reading, head, token, row)], []
        if inner is None or is_bracket:
            raise reading.error(row[1], *_INSIDE_OR_AFTER)
    row.pop(0)
    return _bracketed(reading, head, first.atom), first.scripts


def _reach(reading: Reading, row: list[Node]) -> int:
    """How many nodes there are up to the last random one. A fixed factor, like a later E, can stand in or out."""
    count = 1
    for position, node in enumerate(row[1:], 1):
        symbol = symbol_of(Factor.of(node)) if kind(node) == "factor" else None
        if symbol and symbol.base in AVERAGES and symbol.base not in reading.declared:
            if any(
                leaf.type == "SEPARATOR" and leaf == "|" for after in row[position + 1 :][:1] for leaf in leaves(after)
            ):
                raise reading.error(node, *_INSIDE_OR_AFTER)
            break
        letters = {str(leaf) for leaf in leaves(node)} if kind(node) == "factor" else set()
        if any(name.partition("_")[0].rstrip("'") in letters for name in reading.random):
            if row[position - 1] == "/":
                raise reading.error(node, *_INSIDE_OR_AFTER)
            count = position + 1
    return count


def _unbracketed(reading: Reading, head: str, token: Node, row: list[Node]) -> Expr:
    """An expectation takes all the random factors that follow it, as in E X log X."""
    left = len(row) - _reach(reading, row)
    taken = products.product(reading, row, until=left if head == "E" else len(row) - 1)
    if head != "E" and row and len(row) > left:
        raise reading.error(row[0], f"cannot tell where the argument of `{token}` ends", "Put it in brackets.")
    return taken


def _bracketed(reading: Reading, head: str, group: Node) -> list[Expr]:
    items = group.children[1].children
    bars = [at for at, item in enumerate(items) if kind(item) == "SEPARATOR" and item == "|"]
    before, after = (items[: bars[0]], items[bars[0] + 1 :]) if bars else (items, [])
    if head == "P":
        args = [reading.listed(Tree("items", before), joined=True)]
    elif head == "I":
        args = _sides_of_information(reading, before)
    else:
        args = products.arguments(reading, Tree("group", [group.children[0], Tree("items", before), group.children[2]]))
    return [*args, reading.call(items[bars[0]], "given", *_given(reading, after))] if bars else args


def _sides_of_information(reading: Reading, items: list[Node]) -> list[Expr]:
    """In I(X; Y, Z) the semicolon parts the two sides, and the comma joins."""
    is_parted = any(reading.text.startswith(";", item.start_pos) for item in items[1::2])
    sides: list[list[Expr]] = [[reading.value(items[0])]]
    for separator, clause in zip(items[1::2], items[2::2], strict=True):
        sides += [[]] if not is_parted or reading.text.startswith(";", separator.start_pos) else []
        sides[-1].append(reading.value(clause))
    return [side[0] if len(side) == 1 else reading.call(items[0], "list", *side) for side in sides]


def _given(reading: Reading, items: list[Node]) -> list[Expr]:
    clauses, separators = parts(Tree("items", items))
    if odd := [separator for separator in separators if separator != ","]:
        raise reading.error(odd[0], "this separator cannot stand here", "List what is given with commas.")
    found: list[Expr] = []
    for position, clause in enumerate(clauses):
        if (word := spelling(clause)).startswith(("cal", "scr")) and f"{word[3:4]}_{word[:3]}" not in reading.random:
            remedy = r"List the variables that it holds, as in \mid X_{1:t-1}."
            raise reading.error(clause, "cannot condition on a sigma-field by its name", remedy)
        if is_dots(clause) and 0 < position < len(clauses) - 1:
            continue
        value = reading.value(clause)
        if position > 1 and is_dots(clauses[position - 1]):
            value = _run(reading, clause, found.pop(), value)
        _require_chance(reading, clause, [value])
        found.append(value)
    return found


def _run(reading: Reading, node: Node, first: Expr, last: Expr) -> Expr:
    """X_1, ..., X_t as a part of the sequence."""
    match first, last:
        case Call("index", (array, start)), Call("index", (other, stop)) if array == other:
            ends = (stop, start) if isinstance(stop, Number) and not isinstance(start, Number) else (start, stop)
            return reading.call(node, "index", array, reading.call(node, "..", *ends))
    raise reading.error(node, "dots leave the pattern to the reader", "Write X_{1:t}.")


def _require_chance(reading: Reading, token: Node, args: list[Expr]) -> None:
    """Taken as a constant, an undeclared X would make false claims about its law come out true."""
    pieces = [part for arg in args for part in walk(arg)]
    names = {spelled_out(part.name) for part in pieces if isinstance(part, (Name, Use))}
    names |= {part.head for part in pieces if isinstance(part, Call)}
    may_be_random = {*reading.random, *(name for name, rank in reading.scope.items() if rank is None)}
    if not names & may_be_random and not any(is_call(part, "~") for part in pieces):
        raise reading.error(token, "nothing in this is random", _DECLARE)
    if capitals := [name for arg in args for name in reading.untyped(arg) if re.match("[WXYZ]|xi|zeta", name)]:
        remedy = f'Declare it under `for`: {capitals[0]} = "random(k)" or {capitals[0]} = "real".'
        raise reading.error(token, f"`{capitals[0]}` has no type, and may be random or fixed", remedy)
