"""Reads what runs over indices: sums, products, extremes, quantifiers, limits and integrals."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from itertools import pairwise, takewhile
from typing import TYPE_CHECKING

from lark import Token, Tree

from lemmacheck.reading.latex import factors, products, sets
from lemmacheck.reading.latex.context import COUNTERS, axes, counts_with
from lemmacheck.reading.latex.names import symbol_of
from lemmacheck.reading.latex.syntax import (
    Factor,
    Node,
    bracket,
    kind,
    leaves,
    lone_factor,
    parts,
    row_of_factors,
    spelling,
)
from lemmacheck.reading.latex.vocabulary import BIG_OPERATORS
from lemmacheck.syntax.building import ONE, ZERO, literal, plus
from lemmacheck.syntax.tokens import spelled_out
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
    compare,
    free_names,
    is_call,
    walk,
)
from lemmacheck.syntax.types import ARRAYS, FUNCTION_CLASSES, Type

if TYPE_CHECKING:
    from lemmacheck.reading.latex.formulas import Reading

_HOW = r"Write the range as in \sum_{i=1}^{n}, \sum_{1 \le i < j \le n}, \sum_{i \in [n]} or \sup_{x \in [0, 1]}."
# An operator or a quantifier is not looked for beyond so many terms or clauses.
_FARTHEST = 40
_BINDERS = (*BIG_OPERATORS, "lim")
# Letters that papers give to steps and to real numbers alike.
_EITHER = ("t", "s", "r", "d", "h", "tau", "T", "N", "K", "M")


def big_operator(reading: Reading, head: str, factor: Factor, row: list[Node]) -> Expr:
    """Its body is the rest of the product."""
    symbol = symbol_of(factor)
    assert symbol
    scripts = Factor(symbol.token, symbol.rest)
    below, above = symbol.subscript, scripts.take("^")
    below = implied_index(reading, row) if below is None and above is None and head != "lim" else below
    if below is None or scripts.scripts:
        raise reading.error(factor.atom, "this needs an index below it", _HOW)
    if not row or kind(row[0]) != "factor":
        raise reading.error(factor.atom, "this has nothing to act on", "Put its terms after it, in brackets.")
    clauses = clauses_of(below)
    if head not in ("sum", "lim", "argmin", "argmax"):
        _refuse_trailing_factor(reading, head, clauses, row)
    if head == "lim":
        return _limit(reading, factor, clauses, row)
    each = over(reading, clauses, above, lambda: products.product(reading, row), counts=head in ("sum", "prod"))
    reading.ended |= {loop.name for loop in each.loops}
    match head, each:
        case "argmin", Each(Call(f, (Name(x),)), (Loop(index, Call("vector"), ()),)) if x == index:
            if f in reading.context.types and reading.context.types[f].kind in FUNCTION_CLASSES:
                return reading.call(factor.atom, head, Name(f, place=each.place))
    return reading.call(factor.atom, head, each)


def implied_index(reading: Reading, row: list[Node]) -> Node | None:
    r"""The i of \sum a_i: the one subscript in the row that stands for nothing yet."""
    term = Tree(
        "term", list(takewhile(lambda node: not (kind(node) == "factor" and node.children[0] in _BINDERS), row))
    )
    found = {str(leaf): leaf for leaf in leaves(term) if leaf.type == "LETTER" and leaf in (*COUNTERS, "t")}
    loose = [leaf for name, leaf in found.items() if not reading.knows(name) and any(_free_uses(term, {name}))]
    return loose[0] if len(loose) == 1 else None


def _limit(reading: Reading, factor: Factor, clauses: list[Node], row: list[Node]) -> Expr:
    clause = clauses[0]
    is_arrow = len(clauses) == 1 and kind(clause) == "chain" and clause.children[1::2] == ["->"]
    if not is_arrow or not (name := index_of(clause.children[0])):
        raise reading.error(clause, "cannot read this limit", r"Write \lim_{n \to \infty} or \lim_{x \to 0}.")
    if any(leaf.type == "MARK" and leaf in ("plus", "positive") for leaf in leaves(clause)):
        remedy = r"Write \lim_{x \to 0}, which keeps to where the expression has a value, and |x| for x if need be."
        raise reading.error(clause.children[2], "cannot read a one-sided limit", remedy)
    point = reading.value(clause.children[2])
    with reading.binding({name: 0}):
        body = products.product(reading, row)
    reading.ended.add(name)
    return reading.call(factor.atom, "limit", body, Name(name, place=reading.place(clause)), point)


def clauses_of(below: Node) -> list[Node]:
    while bracket(below) == "brace":
        clauses = parts(below.children[1])[0]
        inner = lone_factor(below)
        if inner is None or len(inner.children) > 1 or bracket(inner.children[0]) != "brace":
            return clauses
        below = inner.children[0]
    return [below]


def _letters(node: Node) -> list[str]:
    return [str(leaf) for leaf in leaves(node) if leaf.type == "LETTER"]


def _binder(node: Node) -> tuple[str, set[str]] | None:
    """If the node is a big operator with a subscript: its word, and the letters that it binds."""
    symbol = symbol_of(Factor.of(node)) if kind(node) == "factor" else None
    if not symbol or symbol.subscript is None or symbol.base not in (*_BINDERS, "E_bb"):
        return None
    letters: set[str] = set()
    for clause in clauses_of(symbol.subscript):
        terms = clause.children[::2] if kind(clause) == "chain" else [clause]
        letters.update(*(_letters(term)[:1] for term in terms[1:-1] or terms[:1]))
        if kind(clause) == "chain":
            break
    return symbol.base, letters


def _free_uses(node: Node, letters: set[str], in_subscript: bool = False) -> Iterator[bool]:
    """For each use of the letters that no operator binds, whether it is in a subscript."""
    if not isinstance(node, Tree):
        yield from [in_subscript] * (node.type == "LETTER" and node in letters)
        return
    for before, child in pairwise([None, *node.children]):
        if kind(node) == "term" and (binder := _binder(child)):
            letters = letters - binder[1]
        yield from _free_uses(child, letters, in_subscript or (isinstance(before, Token) and before == "_"))


def with_reach(reading: Reading, pieces: list[Node]) -> list[Node]:
    """Brackets the later terms of a sum into an operator, where they have no other reading."""
    terms = [at for at, piece in enumerate(pieces) if kind(piece) == "term"]
    for position, at in enumerate(terms[:-1], 1):
        row, later = pieces[at].children, terms[position : position + _FARTHEST]
        for start, node in enumerate(row):
            last, after, rest = None, list[Node](), row[start + 1 :]
            if kind(node) == "factor" and node.children[0] == "int" and _differential(rest) is None:
                last = next((i for i in later if _differential(pieces[i].children) is not None), None)
                after = pieces[last].children[_differential(pieces[last].children) :] if last else []
            elif (binder := _binder(node)) and not (at and pieces[at - 1] == "-" and rest):
                # With nothing before the sign, the operator's first term begins with it.
                last = _last_reached(reading, binder, {i: pieces[i] for i in later}) or (None if rest else later[0])
            if last and (final := pieces[last].children[: -len(after) or None]):
                inside: list[Node] = [*[Tree("term", rest)] * bool(rest), *pieces[at + 1 : last], Tree("term", final)]
                opener, closer = (Token(end, "(", reading.place(inside[0]).offset) for end in ("OPEN", "CLOSE"))
                body: Node = Tree("factor", [Tree("group", [opener, Tree("items", [Tree("sum", inside)]), closer])])
                joined = Tree("term", [*row[: start + 1], body, *after])
                return [*pieces[:at], joined, *with_reach(reading, pieces[last + 1 :])]
    return pieces


def _last_reached(reading: Reading, binder: tuple[str, set[str]], later: dict[int, Node]) -> int | None:
    """A sum takes the next terms while its index is their subscript, and an extreme all that use its variable."""
    word, letters = binder
    letters = {letter for letter in letters if not reading.knows(letter)}
    uses = {at: list(_free_uses(term, letters)) for at, term in later.items()}
    if word not in ("sum", "prod", "E_bb"):
        return max((at for at in later if uses[at]), default=None)
    gap = min((at for at in later if not any(uses[at]) or word != "sum"), default=max(later) + 1)
    return max((at for at in later if at < gap), default=None)


def _refuse_trailing_factor(reading: Reading, head: str, clauses: list[Node], row: list[Node]) -> None:
    """A constant factor can leave a sum, but it matters whether it stands inside a product or a maximum."""
    letters = {letter for clause in clauses for letter in _letters(clause)}
    indices = {letter for letter in letters if not reading.knows(letter)} or letters
    indices |= set(_letters(clauses[0])[:1])
    uses = [position for position, node in enumerate(row) if indices & set(map(str, leaves(node)))]
    operators = [position for position, node in enumerate(row) if _binder(node)]
    later = [position for position in operators if uses and position > uses[0]]
    later = [position for position in later if not any(list(_free_uses(Tree("term", row[position:]), indices)))]
    # Nobody takes the extreme of a bare variable in order to multiply it afterwards.
    is_bare = head != "prod" and len(uses) == 1 and index_of(row[uses[0]]) in indices
    if later or (uses and uses[-1] < len(row) - 1 and uses[-1] not in operators and not is_bare):
        node = row[later[0] if later else uses[-1] + 1]
        remedy = f"Put brackets around the terms of the \\{head}, or around all of it."
        raise reading.error(node, f"this factor may stand inside the \\{head} or after it", remedy)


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
    each = over(reading, header, None, lambda: reading.conditions(body, between), counts=False)
    if word == "any" and items is reading.items and any(is_call(loop.source, "real", "int") for loop in each.loops):
        name = each.loops[0].name
        remedy = f"Write exists = {{ {name} = [] }} for a constant, or any(... for {name} in real) in plain text."
        raise reading.error(word, f"`{name}` may or may not depend on the other variables", remedy)
    return reading.call(word, str(word), each)


def with_quantifier(reading: Reading, items: Node) -> Node:
    r"""In `a_i > 0, \quad i = 1, \dots, n` the "for all" goes without saying."""
    pieces = list(items.children)
    for at in range(2, min(len(pieces), _FARTHEST), 2) if kind(pieces[0]) == "chain" else ():
        inner = lone_factor(pieces[at]) if at == len(pieces) - 1 else None
        is_aside = inner is not None and len(inner.children) == 1 and bracket(inner.children[0]) == "("
        header = inner.children[0].children[1].children if is_aside and inner is not None else pieces[at:]
        terms = header[0].children[::2] if kind(header[0]) == "chain" else []
        name = index_of(terms[len(terms) > 2]) if terms else None
        if name and not reading.knows(name) and pieces[at - 1] in (",", "row"):
            is_range = len(terms) > 2 or header[0].children[1] == r"\in" or any(map(is_dots, header[2::2]))
            is_counted = any(map(is_dots, header[2::2])) or re.fullmatch(r"\[[^,]+\[", spelling(terms[-1]))
            uses = [use for clause in pieces[:at:2] for use in _free_uses(clause, {name})]
            if (is_range and any(uses)) or (is_counted and uses):
                return Tree("items", [*pieces[: at - 1], Token("QUANTIFIER", "all", pieces[at - 1].start_pos), *header])
    return items


def index_of(node: Node) -> str | None:
    factor = node if kind(node) == "factor" else lone_factor(node) if kind(node) == "sum" else None
    symbol = symbol_of(Factor.of(factor) if factor else Factor(node))
    return symbol.name if symbol and not symbol.rest and symbol.name != "inf" else None


def is_dots(node: Node) -> bool:
    return [leaf.type for leaf in leaves(node)] == ["DOTS"]


def is_whole(reading: Reading, expr: Expr) -> bool:
    """Whether it is an integer by its form and its types."""
    if isinstance(expr, Name):
        if expr.name in reading.scope:
            return expr.name in reading.indices
        return expr.name in reading.sizes or reading.context.types.get(expr.name) == Type("int")
    if is_call(expr, "+", "-", "*", "neg"):
        return all(is_whole(reading, arg) for arg in expr.args)
    return literal(expr) is not None or is_call(expr, "floor", "ceil", "len")


def over(
    reading: Reading, clauses: list[Node], above: Node | None, body: Callable[[], Expr], counts: bool = True
) -> Each:
    """The comprehension. Unless it `counts`, as a sum does, a variable may run over the reals or over its type."""
    last = factors.argument(reading, above) if above is not None else None
    with ExitStack() as scopes:
        header = _Header(reading, clauses[0], scopes, counts)
        for clause in _joined(clauses):
            header.read(clause, last)
        header.bind_waiting()
        if last is not None and not any(is_call(p.source, "..") and p.source.args[-1] is last for p in header.loops):
            raise reading.error(above, "this upper limit has no lower one", _HOW)
        each = Each(body(), tuple(header.loops), place=reading.place(clauses[0]))
        return replace(each, loops=tuple(header.settled(loop, each) for loop in each.loops))


def _joined(clauses: list[Node]) -> list[Node]:
    """Puts `i = 1, \\dots, n` and `i = 1, 2, \\dots, n` back together as the chain `i = 1 ... n`."""
    joined: list[Node] = []
    for clause in [*clauses, _symbol(clauses[-1], "inf")] if is_dots(clauses[-1]) else clauses:
        is_dotted = len(joined) > 2 and is_dots(joined[-1]) and kind(joined[-3]) == "chain"
        if is_dotted and spelling(joined[-3].children[-1]) + spelling(joined[-2]) in ("01", "12"):
            del joined[-2]
        if len(joined) > 1 and is_dots(joined[-1]) and kind(joined[-2]) == "chain":
            dots = next(leaves(joined.pop()))
            joined[-1] = Tree("chain", [*joined[-1].children, dots, clause])
        else:
            joined.append(clause)
    return joined


class _Header:
    """The clauses under an operator. The first give the variables their ranges, and the others filter."""

    def __init__(self, reading: Reading, node: Node, scopes: ExitStack, counts: bool) -> None:
        self.reading, self.node, self.scopes, self.counts = reading, node, scopes, counts
        self.loops: list[Loop] = []
        self.waiting: list[str] = []
        # The variables between two bounds, which are integers or reals as their use will show.
        self.bounds: dict[str, Compare] = {}
        self.in_interval: set[str] = set()

    def bind(self, name: str, source: Expr | None, *filters: Expr) -> None:
        reading, declared = self.reading, self.reading.context.types.get(name)
        if source is None and declared and not self.counts and not declared.span:
            source = (
                reading.ranks.as_range(declared, reading.place(self.node))
                if declared.kind in (*ARRAYS, "point")
                else None
            )
        rank = 0 if source is None else reading.ranks.of_member(source, reading.scope)
        is_index = is_call(source, "int") or (is_call(source, "..") and name not in self.bounds) if source else False
        is_index = is_index or self.counts or name in COUNTERS
        self.scopes.enter_context(reading.binding({name: rank}, are_indices=is_index))
        if source is None:
            reading.unranged[name] = []
        elif is_call(source, ".."):
            reading.ranges[name] = source
        self.loops.append(Loop(name, source or Name(name), filters))

    def bind_waiting(self) -> None:
        waiting, self.waiting = self.waiting, []
        for name in waiting:
            self.bind(name, None)

    def bind_between(self, test: Compare) -> None:
        low, name, high = test.terms
        assert isinstance(name, Name)
        first = call("+", low, ONE) if test.relations[0] == "<" else low
        last = call("-", high, ONE) if test.relations[1] == "<" and high != Name("inf") else high
        self.bounds[name.name] = test
        self.bind(name.name, Call("..", (first, last), place=test.place))

    def read(self, clause: Node, last: Expr | None) -> None:
        reading = self.reading
        if (name := index_of(clause)) and not (self.loops and name in reading.scope):
            self.waiting.append(name)
            return
        terms, relations = (clause.children[::2], clause.children[1::2]) if kind(clause) == "chain" else ([clause], [])
        names = [index_of(term) for term in terms]
        is_new = bool(names[0]) and (not self.loops or names[0] not in reading.scope)
        inner = [name for name in names[1:-1] if name and not (self.loops and reading.knows(name))]
        if is_new and (relations in ([r"\in"], ["==", ""]) or (relations == ["=="] and last is not None)):
            subjects, self.waiting = [*self.waiting, str(names[0])], []
            for subject in subjects:
                self.bind_member(subject, clause, last)
        elif "" in relations:
            raise reading.error(clause, "cannot read this range", _HOW)
        elif inner and len(inner) == len(names) - 2 and set(relations) <= {"<", "<="} and not self.waiting:
            ends, high = [reading.value(terms[0]), *map(Name, inner)], reading.value(terms[-1])
            for position, (low, middle) in enumerate(pairwise(ends)):
                signs = str(relations[position]), str(relations[-1])
                self.bind_between(Compare((low, middle, high), signs, place=reading.place(clause)))
        else:
            self.filter(clause, terms, names)

    def bind_member(self, name: str, clause: Node, last: Expr | None) -> None:
        reading = self.reading
        if clause.children[1] == "==":
            ends = [*map(reading.value, clause.children[2::2]), last][:2]
            if not self.counts and ends[1] == Name("inf"):
                self.bind(
                    name, reading.call(clause, "int"), compare(Name(name), ">=", reading.value(clause.children[2]))
                )
            else:
                self.bind(name, reading.call(clause, "..", *filter(None, ends)))
            return
        source, test = sets.domain(reading, Name(name, place=reading.place(clause)), clause.children[2])
        if is_call(source, "real") and isinstance(test, Compare) and len(test.terms) == 3:
            self.in_interval.add(name)
            self.bind_between(test)
        else:
            self.bind(name, source, *filter(None, [test]))

    def filter(self, clause: Node, terms: list[Node], names: list[str | None]) -> None:
        """A condition, which also brings in the variables that it is about."""
        subjects = self.waiting[:]
        own = {loop.name for loop in self.loops}
        if self.counts:
            subjects = subjects or ([] if own else [n for n in dict.fromkeys(names) if n and not self.reading.knows(n)])
        elif not own & set(_letters(clause)) and not set(subjects) & set(_letters(clause)):
            subjects += self.subjects(clause, terms, names)
        elif names[0] and not self.reading.knows(names[0]) and names[0] not in subjects:
            subjects.append(names[0])
        self.waiting = subjects
        self.bind_waiting()
        if not self.loops:
            raise self.reading.error(clause, "cannot find the index here", _HOW)
        tests = [self.reading.condition(clause)]
        if len(subjects) > 1 and names[0] == subjects[-1] and not set(subjects[:-1]) & set(_letters(clause)):
            # In a, b > 0 the bound is on each.
            tests = [self.reading.chain([_symbol(clause, name), *clause.children[1:]]) for name in subjects]
        self.loops[-1] = replace(self.loops[-1], filters=(*self.loops[-1].filters, *tests))

    def subjects(self, clause: Node, terms: list[Node], names: list[str | None]) -> list[str]:
        reading = self.reading
        side = len(terms) // 2 if len(terms) > 2 or not _letters(terms[0]) else 0
        found = [names[side]] if names[side] else list(dict.fromkeys(_letters(terms[side])))
        other = names[1] if len(terms) == 2 and not side and names[0] else None
        if other and other not in reading.scope and (other in reading.declared) == (names[0] in reading.declared):
            pair = "".join(sorted([str(names[0]), other]))
            if clause.children[1] == "!=" or set(pair) <= set("ijkl"):
                return [str(names[0]), other]
            if pair in ("xy", "st", "uv", "xx'"):
                found.append(other)
        if len(found) != 1:
            remedy = r"Name them first, as in \sup_{x : x \le y} or \sup_{x, y : x \le y}."
            raise reading.error(clause, "cannot tell which variables this ranges over", remedy)
        return [str(found[0])]

    def settled(self, loop: Loop, each: Each) -> Loop:
        """Gives its range to a variable that had to wait for the body."""
        reading, name, node = self.reading, loop.name, self.node
        if name in self.bounds:
            if self.counts and name in self.in_interval and not counts_with(name, each):
                raise reading.error(node, "cannot sum over an interval", _HOW)
            if self.counts or self.is_integer(loop, each, node):
                return loop
            return Loop(name, reading.call(node, "real"), (self.bounds[name], *loop.filters))
        if name not in reading.unranged or loop.source != Name(name):
            return loop
        spans = set(reading.unranged[name])
        if len(spans) == 1:
            return self.along(loop, spans.pop(), each, node)
        match loop.filters:
            case (Compare((Name(index), low), (">=" | ">" as sign,)), *rest) if index == name and self.counts:
                if not spans:
                    first = plus(low, ONE) if sign == ">" else low
                    return Loop(name, reading.call(node, "..", first, Name("inf")), tuple(rest))
        if spans or self.counts:
            raise reading.error(node, f"cannot tell the range of `{name}`", _HOW)
        return replace(loop, source=reading.call(node, "int" if self.is_integer(loop, each, node) else "real"))

    def along(self, loop: Loop, span: tuple[Expr, Expr], each: Each, node: Node) -> Loop:
        """An index with no limits runs along the arrays that it indexes."""
        types = self.reading.context.types.values()
        is_chosen = span[0] != ZERO or any(span in axes(kind)[:1] for kind in types if kind.span)
        tests = [test for other in each.loops for test in other.filters]
        if not is_chosen and any(
            _shows_origin(loop.name, part, frozenset(self.reading.scope)) for part in (each.body, *tests)
        ):
            remedy = rf"Write \sum_{{{loop.name}=0}}^{{n-1}}, or declare a sequence such as real[1..n]."
            raise self.reading.error(node, f"`{loop.name}` may count from 0, as the array does, or from 1", remedy)
        return replace(loop, source=self.reading.call(node, "..", *span))

    def is_integer(self, loop: Loop, each: Each, node: Node) -> bool:
        reading, name = self.reading, loop.name
        letter, declared = name.partition("_")[0].rstrip("'"), reading.context.types.get(name)
        if counts_with(name, each) or (declared and declared.kind == "int"):
            return True
        if not declared:
            self.refuse_as_vector(name, each, node)
        if declared or name in self.in_interval:
            return False
        tests = [self.bounds[name]] if name in self.bounds else loop.filters
        ends = [end for test in tests if isinstance(test, Compare) for end in test.terms if end != Name(name)]
        named = [end for end in ends if set(free_names(end)) - {Name("inf")}]
        are_whole = bool(named) and all(is_whole(reading, end) for end in ends)
        is_fine = any(is_call(end, "/") or (isinstance(end, Number) and literal(end) is None) for end in ends)
        is_counter = letter in COUNTERS and not is_fine and ends != [ZERO, ONE]
        if is_counter or (are_whole and (letter in _EITHER or ends[0] == ONE)):
            return True
        is_open = not any(map(reading.untyped, named)) and ONE not in ends[:1]
        if not are_whole and (is_fine or (letter not in COUNTERS and (letter not in _EITHER or is_open))):
            return False
        remedy = rf"Write {name} \in [a, b] or {name} \in \{{a, \dots, b\}}, or declare `{name}` as real or int."
        raise reading.error(node, f"`{name}` may run over the reals or over the integers", remedy)

    def refuse_as_vector(self, name: str, each: Each, node: Node) -> None:
        for part in walk(each):
            for arg in part.args[: 1 if part.head == "norm" else 2] if is_call(part, "norm", "dot") else ():
                if Name(name) in walk(arg) and self.reading.rank(arg) == 0:
                    remedy = rf"Write {name} \in \mathbb{{R}}^d, or declare `{name}` under `for`."
                    raise self.reading.error(node, f"`{name}` has no type, so it is not a vector", remedy)


def _symbol(at: Node, name: str) -> Node:
    return Tree("sum", [Tree("term", [Tree("factor", [Token("LETTER", name, next(leaves(at)).start_pos)])])])


def _shows_origin(name: str, expr: Expr, indices: frozenset[str]) -> bool:
    """Whether the value depends on the number that the index starts from."""
    match expr:
        case Name(found):
            return spelled_out(found) == name
        case Call("index", (array, *_)):
            return _shows_origin(name, array, indices)
        case Compare(terms, relations) if all(isinstance(term, Name) for term in terms):
            are_indices = all(isinstance(term, Name) and term.name in indices for term in terms)
            return Name(name) in terms and not (are_indices or set(relations) <= {"==", "!="})
        case Call("..", (first, _)) if first == ZERO or literal(first) is None:
            return False
    return any(_shows_origin(name, part, indices) for part in children(expr))


def integral(reading: Reading, factor: Factor, row: list[Node]) -> Expr:
    if _differential(row) is None:
        _lower_differential(row)
    below, above, end = factor.take("_"), factor.take("^"), _differential(row)
    if below is None or above is None or end is None or factor.scripts:
        remedy = r"Write \int_a^b (...) \, dx, with both limits, brackets around a sum, and dx at the end."
        raise reading.error(factor.atom, "cannot read this integral", remedy)
    integrand, d, name, row[:] = row[:end], row[end], str(index_of(row[end + 1])), row[end + 2 :]
    if _differential(row) is not None:
        raise reading.error(d, "this d may be a number or a differential", r"Put \cdot after a number d.")
    with reading.binding({name: 0}):
        body = products.product(reading, integrand) if integrand else ONE
    if moving := [other for other in reading.untyped(body) if re.search("_d?dot", other)]:
        remedy = f'Define it under `let` as a function of {name}, or declare it "real" if it is a constant.'
        raise reading.error(factor.atom, f"`{moving[0]}` would be a constant in this integral", remedy)
    ends = factors.argument(reading, below), factors.argument(reading, above)
    return reading.call(factor.atom, "integral", body, Name(name, place=reading.place(d)), *ends)


def _lower_differential(row: list[Node]) -> None:
    r"""Rewrites \frac{dx}{x} as \frac{1}{x} dx."""
    for position, node in enumerate(row):
        if kind(node) == "factor" and len(node.children) == 1 and kind(pair := node.children[0]) == "pair":
            top = row_of_factors(pair.children[1]) or []
            if _differential(top) == len(top) - 2:
                one = Tree("factor", [Token("NUMBER", "1", next(leaves(top[0])).start_pos)])
                opener, _, closer = pair.children[1].children
                rest: Node = Tree("items", [Tree("sum", [Tree("term", top[:-2] or [one])])])
                fraction: Node = Tree(
                    "pair", [pair.children[0], Tree("group", [opener, rest, closer]), pair.children[2]]
                )
                row[position : position + 1] = [Tree("factor", [fraction]), *top[-2:]]
                return


def _differential(row: list[Node]) -> int | None:
    """Where the first dx stands that no integral sign in the row takes for itself."""
    depth = 0
    for position, (node, following) in enumerate(pairwise(row)):
        if kind(node) == "factor":
            depth += (node.children[0] == "int") - (node.children == ["d"] and index_of(following) is not None)
            if depth < 0:
                return position
    return None
