"""Reads what a paper sums, integrates, averages or maximises over. A domain that is no range of integers is unknown."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from lark import Token, Tree

from lemmacheck.errors import ClaimError
from lemmacheck.reading.latex import factors
from lemmacheck.reading.latex.names import Symbol, symbol_of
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
from lemmacheck.scan.notation import units
from lemmacheck.scan.notation.spelling import spelled
from lemmacheck.scan.notation.symbols import BOUND, EVENT, GIVEN, HOLE, INTEGRAL, LIMIT, OWN, Unknown, rank_of
from lemmacheck.scan.notation.tokens import PREFIXES
from lemmacheck.syntax.building import ONE, TWO, ZERO, plus
from lemmacheck.syntax.tree import Call, Compare, Each, Expr, Loop, Name, call, compare, number

if TYPE_CHECKING:
    from lemmacheck.scan.notation.reading import PaperReading

_HEADS = {"sum": "sum", "prod": "prod", "max": "max", "sup": "max", "min": "min", "inf": "min"}
_EXPECTATIONS, _PROBABILITIES = ("𝔼", "𝐄", "Ex"), ("ℙ", "Pr", "𝐏𝐫", "Prob")
_MOMENTS = {"Var": 1, "var": 1, "𝕍": 1, "𝐕𝐚𝐫": 1, "Cov": 2, "cov": 2, "𝐂𝐨𝐯": 2}
_INDICATORS = ("1", "bb1", "bbI", "I")


def operator(reading: PaperReading, factor: Factor, row: list[Node]) -> Expr | None:
    """None if the factor is no such operator."""
    if indicator := _indicator(reading, factor, row):
        return indicator
    if _is_derivative(factor):
        return _rest_of_term(reading, factor, row, takes_rest=len(row_of_factors(factor.atom.children[1]) or []) == 1)
    if (symbol := symbol_of(factor)) is None:
        return None
    name, is_word = units.name_of(symbol), symbol.token.type == "WORD"
    if is_word and symbol.token == "lim" and symbol.subscript is not None and units.starts_row(row):
        return _limit(reading, symbol, row)
    if name in ("Π", "Σ") and symbol.subscript is not None and units.starts_row(row) and _is_big(reading, symbol, row):
        return _loop(reading, replace(symbol, token=symbol.token.update(value="prod" if name == "Π" else "sum")), row)
    if is_word and symbol.token in (*PREFIXES, "partial"):
        return _rest_of_term(reading, factor, row)
    if is_word and symbol.token == "int":
        return _integral(reading, symbol, row)
    if is_word and symbol.token in _HEADS and (symbol.subscript is not None or symbol.token in ("sum", "prod")):
        return _loop(reading, symbol, row)
    group = units.group_after(row, "([{")
    holds_event = group is not None and any(leaf.type == "RELATION" for leaf in leaves(group))
    if name in _EXPECTATIONS or (
        name == "E"
        and row
        and (is_word or (group is not None and (bracket(group) == "[" or reading.usage.is_expectation(group))))
    ):
        return _expectation(reading, symbol, row)
    if name in _MOMENTS and not symbol.rest and units.starts_row(row) and (group is not None or len(row) == 1):
        return _covariance(reading, symbol, group, row)
    if group is not None and (name in _PROBABILITIES or (name in ("P", "𝐏") and holds_event)):
        return _probability(reading, symbol, group, row)
    return None


def _is_big(reading: PaperReading, symbol: Symbol, row: list[Node]) -> bool:
    """Whether a capital pi or sigma is typed for a product or a sum."""
    relations = [leaf for leaf in leaves(symbol.subscript) if leaf.type == "RELATION"]
    names = set(bound_by(reading, symbol.subscript)) - set(reading.bound)
    is_running = symbol.token == "Pi" and names <= set("ijk") and _uses_freely(reading, Tree("term", row), names)
    return relations[:1] in (["=="], [r"\in"]) or is_running


def _limit(reading: PaperReading, symbol: Symbol, row: list[Node]) -> Expr:
    """Like a value at one point, and so like the maximum over some set, it keeps order and continuous functions."""
    first = _clauses(symbol.subscript)[0]
    if kind(first) != "chain" or not (names := _variables(reading, first.children[0])):
        raise reading.error(symbol.token, "a limit does not name its variable", "")
    scope, loop = _over(reading, names, [symbol.subscript], LIMIT)
    with reading.binds(scope):
        body = _body(reading, symbol.token, row)
    if rank_of(body):
        raise reading.error(symbol.token, "a limit of arrays is not read", "")
    return call("max", Each(body, (loop,)))


def _rest_of_term(reading: PaperReading, factor: Factor, row: list[Node], takes_rest: bool = True) -> Expr:
    scripts = [token for sort, script in factor.scripts for token in units.script_tokens(sort, script)]
    value = reading.unread([factor.atom, *scripts, *row * takes_rest])
    row[:] = [] if takes_rest else row
    return value


def _is_derivative(factor: Factor) -> bool:
    if kind(factor.atom) != "pair":
        return False
    top, bottom = ([leaf for leaf in leaves(side) if leaf != "brace"] for side in factor.atom.children[1:])
    return (
        top[:1] == bottom[:1] in (["d"], ["partial"]) and len(bottom) > 1 and bottom[1].type in ("LETTER", "DECORATION")
    )


def _clauses(script: Node) -> list[Node]:
    while bracket(script) in ("brace", "matrix"):
        inner = lone_factor(script.children[1])
        if inner is None or len(inner.children) > 1 or bracket(inner.children[0]) not in ("brace", "matrix"):
            return parts(script.children[1])[0]
        script = inner.children[0]
    return [script]


def _variables(reading: PaperReading, node: Node) -> list[str]:
    """The names in `i`, `x'`, `a_t` or `(s, a)`."""
    factor = lone_factor(node) if kind(node) in ("sum", "items") else None
    held = Factor.of(factor) if factor is not None else Factor(node)
    if bracket(held.atom) in ("(", "{"):
        return [name for clause in parts(held.atom.children[1])[0] for name in _variables(reading, clause)]
    symbol = symbol_of(held)
    return [reading.bound_name(symbol)] if symbol and not symbol.rest and symbol.token.type == "LETTER" else []


def bound_by(reading: PaperReading, script: Node) -> list[str]:
    """The variables that a subscript brings in. Where that is in doubt, taking too many only loses a proof."""
    names: list[str] = []
    for clause in _clauses(script):
        if kind(clause) != "chain":
            names += _variables(reading, clause)
            continue
        terms, relations = clause.children[::2], clause.children[1::2]
        if len(terms) > 2 and set(relations) <= {"<", "<="}:
            terms = terms[1:-1]
        elif relations[0] in (r"\in", "∼", "==", "⊆", "⊂", "∉") or names:
            terms = terms[:1] * (not names or relations[0] in (r"\in", "∼", "=="))
        found = [name for term in terms for name in _variables(reading, term)]
        names += [name for name in found if name not in reading.bound or len(terms) == 1]
    if names:
        return list(dict.fromkeys(names))
    seen: list[str] = []
    spelled(reading.parsed, [script], lambda name, is_alone: seen.append(name))
    return [name for name in dict.fromkeys(seen) if name not in reading.bound]


def with_reach(reading: PaperReading, pieces: list[Node]) -> list[Node]:
    """Brackets the later terms into an operator, as far as they use its variable or lead to its differential."""
    for at, piece in enumerate(pieces[:-1]):
        last = piece.children[-1] if kind(piece) == "term" else None
        if last is not None and last.children[0] in ("sum", "prod", "int") and at + 2 < len(pieces):
            # The sign after it belongs to its first term.
            joined = Tree("term", [*piece.children, _bracketed(pieces[at + 1 : at + 3], last)])
            return with_reach(reading, [*pieces[:at], joined, *pieces[at + 3 :]])
    for at, piece in enumerate(pieces[:-1]):
        for start, node in enumerate(piece.children[:-1] if kind(piece) == "term" else ()):
            symbol = symbol_of(Factor.of(node)) if kind(node) == "factor" else None
            if symbol is None or symbol.token.type != "WORD":
                continue
            later = range(at + 1, len(pieces))
            if symbol.token == "int" and _differential(piece.children) is None:
                reached = [
                    i for i in later if kind(pieces[i]) == "term" and _differential(pieces[i].children) is not None
                ][:1]
            elif symbol.token in (*_HEADS, *PREFIXES) and symbol.subscript is not None:
                names = set(bound_by(reading, symbol.subscript)[:1]) - set(reading.bound)
                reached = [i for i in later if kind(pieces[i]) == "term" and _uses_freely(reading, pieces[i], names)]
            else:
                continue
            if reached:
                last, after = pieces[reached[-1]], []
                if symbol.token == "int":
                    cut = _differential(last.children)
                    last, after = Tree("term", last.children[:cut]), last.children[cut:]
                terms = [Tree("term", piece.children[start + 1 :]), *pieces[at + 1 : reached[-1]], last]
                joined = Tree("term", [*piece.children[: start + 1], _bracketed(terms, node), *after])
                return [*pieces[:at], joined, *with_reach(reading, pieces[reached[-1] + 1 :])]
    return pieces


def _bracketed(terms: list[Node], place: Node) -> Node:
    ends: list[Node] = [Token(end, "(", next(leaves(place)).start_pos) for end in ("OPEN", "CLOSE")]
    return Tree("factor", [Tree("group", [ends[0], Tree("items", [Tree("sum", terms)]), ends[1]])])


def _uses_freely(reading: PaperReading, node: Node, names: set[str]) -> bool:
    if kind(node) in ("term", "sum"):
        for child in node.children:
            for part in child.children if kind(child) == "term" else [child]:
                symbol = symbol_of(Factor.of(part)) if kind(part) == "factor" else None
                if symbol and symbol.subscript is not None and symbol.token in (*_HEADS, *PREFIXES, "E", "E_bb"):
                    names = names - set(bound_by(reading, symbol.subscript))
                if _uses_freely(reading, part, names):
                    return True
        return False
    if isinstance(node, Token):
        return node.type == "LETTER" and units.letter(node) in names
    if kind(node) == "decorated":
        symbol = symbol_of(Factor(node))
        return symbol is not None and units.name_of(symbol) in names
    return any(_uses_freely(reading, child, names) for child in node.children)


def _body(reading: PaperReading, token: Node, row: list[Node]) -> Expr:
    if not row or kind(row[0]) != "factor":
        raise reading.error(token, "an operator has nothing to act on", "")
    nodes, row[:] = list(row), []
    return reading.term(Tree("term", nodes))


def _fresh(reading: PaperReading, name: str) -> str:
    taken = {value.name for value in reading.bound.values() if isinstance(value, Name)}
    name += BOUND
    while name in taken:
        name += "_"
    return name


def _loop(reading: PaperReading, symbol: Symbol, row: list[Node]) -> Expr:
    above = [script for sort, script in symbol.rest if sort == "^"]
    if symbol.subscript is None or len(above) != len(symbol.rest):
        raise reading.error(symbol.token, "a sum does not say what it runs over", "")
    head, names = _HEADS[symbol.token], bound_by(reading, symbol.subscript)
    if not names:
        raise reading.error(symbol.token, "a sum does not say what it runs over", "")
    if ranges := _ranges(reading, names, symbol.subscript, above):
        scope: dict[str, Expr] = {name: Name(_fresh(reading, name)) for name in names}
        loops = [Loop(_fresh(reading, name), source) for name, source in zip(names, ranges, strict=True)]
    else:
        scripts = [symbol.subscript, *([Token("SCRIPT", "^"), *above] if above else [])]
        scope, loop = _over(reading, names, scripts, "")
        with reading.binds(scope):
            loops = [replace(loop, filters=tuple(_limits(reading, _clauses(symbol.subscript), bool(above))))]
    # The factors after the last one with the index stand outside a product.
    uses = [at + 1 for at, node in enumerate(row) if head == "prod" and _uses_freely(reading, node, set(names))]
    outside = (
        row[uses[-1] :]
        if uses
        and kind(row[uses[-1] - 1]) == "factor"
        and (units.group_after(row[uses[-1] :]) is None or symbol_of(Factor.of(row[uses[-1] - 1])) is None)
        else []
    )
    del row[len(row) - len(outside) :]
    inside, tokens = (
        list(row),
        [t for pair in (("_", symbol.subscript), *symbol.rest) for t in units.script_tokens(*pair)],
    )
    with reading.binds(scope):
        body = _body(reading, symbol.token, row)
    row += outside
    if head == "prod" and rank_of(body) == 2:
        # The order of the factors matters, and is not written.
        text, args = reading.spell([symbol.token, *tokens, *inside])
        return Unknown(f"⟦{text}⟧", tuple(args), 2)
    if head != "sum" and rank_of(body):
        raise reading.error(symbol.token, "it takes an array for a number", "")
    for loop in reversed(loops):
        body = call(head, Each(body, (loop,)))
    return body


def _limits(reading: PaperReading, clauses: list[Node], counts_up: bool) -> Iterator[Compare]:
    """What can be read of the conditions on the members of an unknown domain."""
    nesting = reading.nesting
    for clause in (clause for clause in clauses if kind(clause) == "chain"):
        terms, relations = clause.children[::2], clause.children[1::2]
        relations = [">="] if counts_up and relations == ["=="] else relations
        try:
            if relations == [r"\in"]:
                yield from membership(reading, reading.value(terms[0]), terms[1])
            elif relations and set(relations) <= {"<", "<=", ">", ">="} and kind(terms[0]) == "sum":
                values = [reading.value(term) for term in terms]
                links = [compare(a, str(r), b) for a, r, b in zip(values, relations, values[1:], strict=False)]
                yield from () if any(map(rank_of, values)) else links
        except ClaimError:
            reading.nesting = nesting


def membership(reading: PaperReading, member: Expr, node: Node) -> Iterator[Compare]:
    """The bounds that lying in an interval, a range or a half-line gives. May raise `ClaimError`."""
    if rank_of(member) or (factor := lone_factor(node)) is None:
        return
    text, group = spelling(factor), factor.children[0]
    if re.fullmatch(r"bb[RZ]_?(positive|plus|>=0|>0|\+\+)|bbN.*", text):
        yield compare(member, ">" if re.search(r">0|\+\+|N.*(star|positive|plus)", text) else ">=", ZERO)
    elif bracket(group) and len(factor.children) == 1:
        if ends := _integers_in(reading, node):
            yield from (compare(member, ">=", ends[0]), compare(member, "<=", ends[1]))
        clauses = parts(group.children[1])[0]
        if bracket(group) in "([" and len(clauses) == 2 and all(kind(clause) == "sum" for clause in clauses):
            for clause, end, relation in zip(clauses, group.children[::2], "><", strict=True):
                if "inf" not in spelling(clause) and not rank_of(limit := reading.value(clause)):
                    yield compare(member, relation + "=" * (end == "["), limit)


def _over(reading: PaperReading, names: list[str], nodes: list[Node], prefix: str) -> tuple[dict[str, Expr], Loop]:
    """One loop over an unknown domain. Several variables are functions of the one that it binds."""
    index = Name(_fresh(reading, ",".join(names)))
    with reading.binds({name: Name(OWN if len(names) == 1 else name + OWN) for name in names}):
        text, args = reading.spell(nodes)
    pieces, kept = text.split(HOLE), []
    text = pieces[0]
    for arg, after in zip(args, pieces[1:], strict=True):
        is_own = isinstance(arg, Name) and arg.name.endswith(OWN)
        text += ((arg.name[:-1] or OWN) if is_own else HOLE) + after  # type: ignore[attr-defined]
        kept += [] if is_own else [arg]
    text = text[1:-1] if text.startswith("{") and text.endswith("}") and len(nodes) == 1 else text
    parts_: dict[str, Expr] = {name: Unknown(f"{name}⁅{HOLE}⁆", (index,), stem=name) for name in names}
    return {names[0]: index} if len(names) == 1 else parts_, Loop(index.name, Unknown(prefix + text, tuple(kept)))


def _ranges(reading: PaperReading, names: list[str], below: Node, above: list[Node]) -> list[Expr]:
    """The range of integers of each name, or nothing."""
    clauses = _clauses(below)
    dotted = len(clauses) >= 3 and spelling(clauses[-2]) == ""
    chain = clauses[-3 if dotted else -1]
    if kind(chain) != "chain" or len(clauses) != len(names) + 2 * dotted or any(len(name) > 2 for name in names):
        return []
    terms, relations = chain.children[::2], chain.children[1::2]
    try:
        if relations == ["=="] and (above or dotted):
            ends = (
                reading.value(terms[1]),
                reading.value(clauses[-1]) if dotted else factors.argument(reading, above[0]),
            )
        elif relations == [r"\in"] and not above and (found := _integers_in(reading, terms[1])):
            ends = found
        elif len(terms) == 3 and set(relations) <= {"<", "<="} and names[0][0] in "ijklmnstrℓτ" and not above:
            low, high = reading.value(terms[0]), reading.value(terms[2])
            if low not in (ZERO, ONE) or (names[0][0] in "strτ" and low == ZERO):
                return []
            ends = plus(low, number(relations[0] == "<")), plus(high, number(-(relations[1] == "<")))
        else:
            return []
    except ClaimError:
        return []
    is_whole = not any(isinstance(end, Call) and end.head not in ("+", "-", "*", "floor", "ceil") for end in ends)
    return [call("..", *ends)] * len(names) if is_whole and not any(map(rank_of, ends)) else []


def _integers_in(reading: PaperReading, node: Node) -> tuple[Expr, Expr] | None:
    """The ends of [n] or {1, ..., n}."""
    factor = lone_factor(node)
    group = factor.children[0] if factor is not None and len(factor.children) == 1 else node
    clauses = parts(group.children[1])[0] if bracket(group) else []
    if bracket(group) == "[" and len(clauses) == 1 and kind(clauses[0]) == "sum" and ":" not in spelling(group):
        return ONE, reading.value(clauses[0])
    is_dotted = len(clauses) in (3, 4) and [leaf.type for leaf in leaves(clauses[-2])] == ["DOTS"]
    if bracket(group) == "{" and is_dotted and "".join(map(spelling, clauses[:-2])) in ("0", "1", "2", "01", "12"):
        return reading.value(clauses[0]), reading.value(clauses[-1])
    return None


def _differential(row: list[Node]) -> int | None:
    """Where the last dx of the row stands."""
    found = [at for at, node in enumerate(row[:-1]) if kind(node) == "factor" and node.children == ["d"]]
    return found[-1] if found and kind(row[found[-1] + 1]) == "factor" else None


def _integral(reading: PaperReading, symbol: Symbol, row: list[Node]) -> Expr:
    at = _differential(row)
    measure = row[at + 1 :] if at is not None else []
    group = units.group_after(measure[1:], "(")
    names = (
        _variables(reading, group.children[1] if group is not None else Tree("sum", [Tree("term", measure[:1])]))
        if measure
        else []
    )
    if not names or len(measure) != 1 + (group is not None) or at is None:
        raise reading.error(symbol.token, "an integral does not end in its differential", "")
    scripts = [Token("SCRIPT", "_"), symbol.subscript] * (symbol.subscript is not None)
    scripts += [piece for sort, script in symbol.rest for piece in (Token("SCRIPT", sort), script)]
    scope, loop = _over(reading, names, [*scripts, Token("WORD", " d"), *measure], INTEGRAL + " " * (not scripts))
    integrand, row[:] = row[:at], []
    with reading.binds(scope):
        body = _body(reading, symbol.token, integrand) if integrand else ONE
    ends = [symbol.subscript, *(script for _, script in symbol.rest)]
    if len(ends) == 2 and ends[0] is not None and len(names) == 1 and "==" not in spelling(ends[0]):
        finite = [
            (end, relation) for end, relation in zip(ends, (">=", "<="), strict=True) if "inf" not in spelling(end)
        ]
        limits = [compare(scope[names[0]], relation, factors.argument(reading, end)) for end, relation in finite]
        loop = replace(loop, filters=tuple(limit for limit in limits if not rank_of(limit.terms[1])))
    return call("sum", Each(body, (loop,)))


def _law(reading: PaperReading, symbol: Symbol, given: list[Node]) -> Unknown:
    scripts = [Token("SCRIPT", "_"), symbol.subscript] * (symbol.subscript is not None)
    scripts += [piece for sort, script in symbol.rest for piece in (Token("SCRIPT", "^"), script)]
    text, args = reading.spell(scripts)
    if given:
        condition, more = units.listed(reading, Tree("items", given))
        text, args = text + GIVEN + condition, args + more
    return Unknown("E" + text, tuple(args))


def _conditioned(group: Node) -> tuple[Node, list[Node]]:
    items = units.contents(group).children
    cut = next((at for at, item in enumerate(items) if kind(item) == "SEPARATOR" and item == "|"), len(items))
    return Tree("items", items[:cut]), items[cut + 1 :]


def _expectation(reading: PaperReading, symbol: Symbol, row: list[Node]) -> Expr:
    if any(spelling(script).isdigit() for _, script in symbol.rest):
        raise reading.error(symbol.token, "a power on an expectation has two readings", "")
    group = units.group_after(row, "([{")
    scripts = Factor.of(row[0]).scripts if group is not None else []
    if group is None or (scripts and bracket(group) == "(" and not units.holds_one_symbol(group, False)):
        # Without square brackets, the expectation reaches as far as a sum would.
        later = [symbol_of(Factor.of(node)) for node in row[1:] if kind(node) == "factor"]
        if any(other and units.name_of(other) in _EXPECTATIONS for other in later):
            raise reading.error(symbol.token, "cannot tell how far an expectation reaches", "")
        return call("E", _body(reading, symbol.token, row), _law(reading, symbol, []))
    row.pop(0)
    body, given = _conditioned(group)
    if len(body.children) != 1 or kind(body.children[0]) != "sum":
        raise reading.error(symbol.token, "this is no expectation of a number", "")
    value = call("E", reading.value(body.children[0]), _law(reading, symbol, given))
    return units.scripted(reading, value, scripts, row)


def _covariance(reading: PaperReading, symbol: Symbol, group: Node | None, row: list[Node]) -> Expr | None:
    """Also a variance. That of an array has several readings, and stays unknown."""
    node = row[0]
    items, given = (
        _conditioned(group) if group is not None else (Tree("items", [Tree("sum", [Tree("term", [node])])]), [])
    )
    clauses, separators = parts(items)
    if (
        len(clauses) != _MOMENTS[units.name_of(symbol)]
        or set(separators) - {","}
        or any(kind(c) != "sum" for c in clauses)
    ):
        return None
    values, law = [reading.value(clause) for clause in clauses], _law(reading, symbol, given)
    if any(map(rank_of, values)):
        return None
    centred = [call("-", value, call("E", value, law)) for value in values]
    product = call("*", *centred) if len(centred) == 2 else call("^", centred[0], TWO)
    scripts = Factor.of(row.pop(0)).scripts
    return units.scripted(reading, call("E", product, law), scripts if group is not None else [], row)


def _probability(reading: PaperReading, symbol: Symbol, group: Node, row: list[Node]) -> Expr:
    scripts = Factor.of(row.pop(0)).scripts
    items, given = _conditioned(group)
    return units.scripted(reading, call("E", _event(reading, items), _law(reading, symbol, given)), scripts, row)


def _indicator(reading: PaperReading, factor: Factor, row: list[Node]) -> Expr | None:
    text = spelling(factor.atom)
    if text not in _INDICATORS or [sort for sort, _ in factor.scripts] not in ([], ["_"]):
        return None
    event = factor.scripts[0][1] if factor.scripts else units.group_after(row, "([{")
    is_event = event is not None and bracket(event) != "" and any(leaf.type == "RELATION" for leaf in leaves(event))
    if event is None or not (is_event or (text == "bb1" and not factor.scripts)):
        return None
    scripts = [] if factor.scripts else Factor.of(row.pop(0)).scripts
    while (inner := lone_factor(event)) is not None and len(inner.children) == 1 and bracket(inner.children[0]):
        event = inner.children[0]
    return units.scripted(reading, _event(reading, event.children[1]), scripts, row)


def _event(reading: PaperReading, items: Node) -> Expr:
    """1 where it happens, and otherwise 0. An event that is not read is one that an unknown number is positive."""
    clauses, separators = parts(items)
    nesting, tests = reading.nesting, []
    try:
        for clause in clauses if set(separators) <= {","} else ():
            relations = clause.children[1::2] if kind(clause) == "chain" else [""]
            if set(relations) <= {"<", "<=", ">", ">="} and kind(clause.children[0]) == "sum":
                terms = tuple(map(reading.value, clause.children[::2]))
                tests += [] if any(map(rank_of, terms)) else [Compare(terms, tuple(map(str, relations)))]
    except ClaimError:
        reading.nesting = nesting
    if len(tests) != len(clauses):
        text, args = units.listed(reading, items)
        tests = [Compare((Unknown(f"{EVENT}{text})", tuple(args)), ZERO), (">",))]
    return call("if", tests[0] if len(tests) == 1 else call("and", *tests), ONE, ZERO)
