"""Reads what runs over indices: sums, products, extremes, quantifiers and integrals."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING

from lemmacheck.reading.latex import factors, products
from lemmacheck.reading.latex.names import symbol_of
from lemmacheck.reading.latex.syntax import Factor, Node, bracket, kind, leaves, lone_factor, parts, spelling
from lemmacheck.reading.latex.vocabulary import BIG_OPERATORS
from lemmacheck.syntax.tree import Call, Each, Expr, Loop, Name, call, number

if TYPE_CHECKING:
    from lemmacheck.reading.latex.formulas import Reading

_HOW = r"Write the range as in \sum_{i=1}^{n}, \sum_{1 \le i < j \le n} or \sum_{i \in [n]}."


def big_operator(reading: Reading, head: str, factor: Factor, row: list[Node]) -> Expr:
    """Its body is the rest of the product."""
    below, above = factor.take("_"), factor.take("^")
    if below is None or factor.scripts:
        raise reading.error(factor.atom, "this needs an index below it", _HOW)
    if not row or kind(row[0]) != "factor":
        raise reading.error(factor.atom, "this has nothing to act on", "Put its terms after it, in brackets.")
    clauses = _clauses(below)
    if head != "sum":
        _refuse_trailing_factor(reading, factor, clauses, row)
    each = over(reading, clauses, above, lambda: products.product(reading, row))
    reading.ended |= {loop.name for loop in each.loops if not reading.knows(loop.name)}
    return reading.call(factor.atom, head, each)


def _clauses(below: Node) -> list[Node]:
    while bracket(below) == "brace":
        clauses = parts(below.children[1])[0]
        inner = lone_factor(below)
        if inner is None or len(inner.children) > 1 or bracket(inner.children[0]) != "brace":
            return clauses
        below = inner.children[0]
    return [below]


def _refuse_trailing_factor(reading: Reading, factor: Factor, clauses: list[Node], row: list[Node]) -> None:
    """A constant factor can leave a sum, but it matters whether it stands inside a product or a maximum."""
    letters = {str(leaf) for clause in clauses for leaf in leaves(clause) if leaf.type == "LETTER"}
    indices = {letter for letter in letters if not reading.knows(letter)} or letters
    uses = [position for position, node in enumerate(row) if indices & set(map(str, leaves(node)))]
    heads = [node.children[0] if kind(node) == "factor" and len(node.children) > 1 else "" for node in row]
    operators = [position for position, head in enumerate(heads) if head in BIG_OPERATORS]
    later = [position for position in operators if uses and position > uses[0]]
    if later or (uses and uses[-1] < len(row) - 1 and uses[-1] not in operators):
        node = row[later[0] if later else uses[-1] + 1]
        remedy = f"Put brackets around the terms of the \\{factor.atom}, or around all of it."
        raise reading.error(node, f"this factor may stand inside the \\{factor.atom} or after it", remedy)


def quantified(reading: Reading, items: Node) -> Expr:
    """`\\forall i \\in [n]: condition`, or `condition, \\forall i \\in [n]`."""
    clauses, separators = parts(items)
    at = next(position for position, separator in enumerate(separators) if separator.type == "QUANTIFIER")
    word = separators[at]
    if items.children[0] is word:
        cut = separators.index(":") if ":" in separators else len(clauses) - 1
        header, body, between = clauses[:cut], clauses[cut:], separators[cut + 1 :]
    else:
        header, body, between = clauses[at + 1 :], clauses[: at + 1], separators[:at]
    if not header or any(other.type == "QUANTIFIER" and other != word for other in separators):
        raise reading.error(word, "cannot read this quantifier", r"Write \forall i \in [n]: (condition).")
    each = over(reading, header, None, lambda: reading.conditions(body, between))
    return reading.call(word, str(word), each)


def _index(node: Node) -> str | None:
    factor = node if kind(node) == "factor" else lone_factor(node) if kind(node) == "sum" else None
    symbol = symbol_of(Factor.of(factor) if factor else Factor(node))
    return symbol.name if symbol and not symbol.rest else None


def over(reading: Reading, clauses: list[Node], above: Node | None, body: Callable[[], Expr]) -> Each:
    """The comprehension. The first clauses give the indices their ranges, and the others filter."""
    loops: list[Loop] = []
    waiting: list[str] = []
    last = factors.argument(reading, above) if above is not None else None
    with ExitStack() as scopes:

        def bind(name: str, source: Expr | None) -> None:
            rank = 0 if source is None else reading.ranks.of_member(source, reading.scope)
            scopes.enter_context(reading.binding({name: rank}))
            if source is None:
                reading.unranged[name] = []
            elif isinstance(source, Call) and source.head == "..":
                reading.ranges[name] = source.args[1]
            loops.append(Loop(name, source or Name(name)))

        for position, clause in enumerate(_joined(clauses)):
            if (name := _index(clause)) and not loops:
                waiting.append(name)
                continue
            ranges, is_filter = _ranges(reading, clause, waiting, last, {loop.name for loop in loops}, position)
            for name, source in ranges:
                bind(name, source)
            waiting = []
            if is_filter and loops:
                loops[-1] = replace(loops[-1], filters=(*loops[-1].filters, reading.condition(clause)))
            elif is_filter:
                raise reading.error(clause, "cannot find the index here", _HOW)
        for name in waiting:
            bind(name, None)
        if last is not None and not any(isinstance(lp.source, Call) and lp.source.args[-1] is last for lp in loops):
            raise reading.error(above, "this upper limit has no lower one", _HOW)
        term = body()
        return Each(term, tuple(_ranged(reading, clauses[0], loop) for loop in loops), place=reading.place(clauses[0]))


def _joined(clauses: list[Node]) -> list[Node]:
    """Puts `i = 1, \\dots, n` back together as the chain `i = 1 ... n`."""
    joined: list[Node] = []
    for position, clause in enumerate(clauses):
        dotted = position > 1 and _is_dots(clauses[position - 1]) and kind(clauses[position - 2]) == "chain"
        if dotted:
            dots = next(leaves(joined.pop()))
            joined[-1] = type(clause)("chain", [*joined[-1].children, dots, clause])
        else:
            joined.append(clause)
    return joined


def _is_dots(node: Node) -> bool:
    return [leaf.type for leaf in leaves(node)] == ["DOTS"]


def _ranges(
    reading: Reading, clause: Node, waiting: list[str], last: Expr | None, bound: set[str], position: int
) -> tuple[list[tuple[str, Expr | None]], bool]:
    """The indices that a clause brings in, each with its range if that is given, and whether the clause filters."""
    terms, relations = (clause.children[::2], clause.children[1::2]) if kind(clause) == "chain" else ([clause], [])
    names = [_index(term) for term in terms]
    if names[0] and relations and (not bound or names[0] not in reading.scope):
        source = None
        if relations == [r"\in"]:
            source = _set(reading, terms[1])
        elif relations == ["=="] and last is not None:
            source = reading.call(clause, "..", reading.value(terms[1]), last)
        elif relations == ["==", ""]:
            source = reading.call(clause, "..", *map(reading.value, terms[1:]))
        if source is not None:
            return [(name, source) for name in (*waiting, names[0])], False
    if "" in relations:
        raise reading.error(clause, "cannot read this range", _HOW)
    inner = [name for name in names[1:-1] if name and not (bound and reading.knows(name))]
    if inner and len(inner) == len(names) - 2 and set(relations) <= {"<", "<="} and not waiting:
        ends = [reading.value(terms[0]), *map(Name, inner)]
        top = reading.value(terms[-1])
        top = call("-", top, number(1)) if relations[-1] == "<" else top
        starts = [call("+", end, number(1)) if rel == "<" else end for end, rel in zip(ends, relations, strict=False)]
        return [
            (name, reading.call(clause, "..", start, top)) for name, start in zip(inner, starts, strict=False)
        ], False
    if position and not waiting:
        return [], True
    fresh = waiting or [name for name in dict.fromkeys(names) if name and not reading.knows(name)]
    return [(name, None) for name in fresh], True


def _set(reading: Reading, node: Node) -> Expr:
    """[n], {1, ..., n}, a list of values, a space or an array."""
    factor = lone_factor(node)
    group = factor.children[0] if factor and len(factor.children) == 1 else node
    clauses = parts(group.children[1])[0] if bracket(group) else []
    if bracket(group) == "[" and len(clauses) == 1:
        return reading.call(node, "..", number(1), reading.value(clauses[0]))
    if bracket(group) == "{" and len(clauses) in (3, 4) and _is_dots(clauses[-2]):
        first, *second = map(reading.value, clauses[:-2])
        if second and [spelling(clause) for clause in clauses[:2]] not in (["0", "1"], ["1", "2"]):
            raise reading.error(clauses[1], "cannot tell the step of this range", _HOW)
        return reading.call(node, "..", first, reading.value(clauses[-1]))
    if bracket(group) == "{":
        return reading.call(node, "list", *products.arguments(reading, group))
    if bracket(group) in ("(", "[") or (reading.untyped(source := reading.value(node)) and reading.rank(source) == 0):
        remedy = "Indices run over integers or a declared space. All variables are quantified already: use `assume`."
        raise reading.error(node, "cannot run over this set", remedy)
    return source


def _ranged(reading: Reading, node: Node, loop: Loop) -> Loop:
    """An index with no limits runs along the arrays that it indexes."""
    if loop.name not in reading.unranged or loop.source != Name(loop.name):
        return loop
    if len(spans := set(reading.unranged[loop.name])) != 1:
        remedy = f"{_HOW} A condition on a real variable belongs under `assume`."
        raise reading.error(node, f"cannot tell the range of `{loop.name}`", remedy)
    return replace(loop, source=reading.call(node, "..", *spans.pop()))


def integral(reading: Reading, factor: Factor, row: list[Node]) -> Expr:
    below, above, end = factor.take("_"), factor.take("^"), _differential(row)
    if below is None or above is None or end is None or factor.scripts:
        remedy = r"Write \int_a^b (...) \, dx, with both limits, brackets around a sum, and dx at the end."
        raise reading.error(factor.atom, "cannot read this integral", remedy)
    integrand, d, name, row[:] = row[:end], row[end], str(_index(row[end + 1])), row[end + 2 :]
    if _differential(row) is not None:
        raise reading.error(d, "this d may be a number or a differential", r"Put \cdot after a number d.")
    with reading.binding({name: 0}):
        body = products.product(reading, integrand) if integrand else number(1)
    ends = factors.argument(reading, below), factors.argument(reading, above)
    return reading.call(factor.atom, "integral", body, Name(name, place=reading.place(d)), *ends)


def _differential(row: list[Node]) -> int | None:
    """Where the first dx stands that no integral sign in the row takes for itself."""
    depth = 0
    for position, (node, following) in enumerate(pairwise(row)):
        if kind(node) == "factor":
            depth += (node.children[0] == "int") - (node.children == ["d"] and _index(following) is not None)
            if depth < 0:
                return position
    return None
