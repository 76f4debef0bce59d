"""Reads one factor of a paper's formula: a symbol with its scripts and arguments, a known function, or a norm."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from lark import Token, Tree

from lemmacheck.errors import ClaimError, TooLarge
from lemmacheck.reading.latex import factors, functions, products
from lemmacheck.reading.latex.names import Symbol, symbol_of
from lemmacheck.reading.latex.syntax import Factor, Node, bracket, kind, leaves, parts, row_of_factors, spelling
from lemmacheck.scan.notation.forms import heading
from lemmacheck.scan.notation.spelling import sign
from lemmacheck.scan.notation.symbols import HOLE, Unknown, is_symbol, rank_of
from lemmacheck.scan.notation.tokens import decorated, letter
from lemmacheck.syntax.building import ONE, ZERO
from lemmacheck.syntax.tree import Call, Constant, Expr, Name, Number, call

if TYPE_CHECKING:
    from lemmacheck.scan.notation.reading import PaperReading

_BUILT_IN = (
    "log",
    "ln",
    "exp",
    "sin",
    "cos",
    "tan",
    "sinh",
    "cosh",
    "tanh",
    "arctan",
    "arcsin",
    "arccos",
    "max",
    "min",
)
_OF_MATRICES = ("tr", "Tr", "trace", "det")
KNOWN_FUNCTIONS = (*_BUILT_IN, *_OF_MATRICES)
_NONNEGATIVE = ("KL", "kl", "Var", "var", "TV", "D_{KL}", "D_{kl}", "d_{TV}", "𝐕𝐚𝐫", "𝕍", "dist")
_HIDES_A_CONSTANT = ("O", "o", "Ω", "Θ", "𝒪", "Õ", "O\u0303", "𝒪\u0303", "Ω\u0303", "Θ\u0303")
_USUAL_MATRICES, _USUAL_VECTORS = "ABHMPQUVWXSΣΛ", "xyzuvwbegpqθψϕφ"
DIMENSION = Name("dimension")


class Unreadable(TooLarge):
    """Not even a function symbol would be true to it."""


def name_of(symbol: Symbol) -> str:
    text = sign(symbol.token)
    for decoration in ("",) * symbol.bold + tuple(symbol.suffixes):
        text = decorated(text, decoration)
    return text + "′" * symbol.primes


def group_after(row: list[Node], among: str = "([") -> Node | None:
    atom = row[0].children[0] if row and kind(row[0]) == "factor" else None
    while atom is not None and bracket(atom) == "brace" and len(inner := row_of_factors(atom) or []) == 1:
        atom = inner[0].children[0] if len(inner[0].children) == 1 else None
    return atom if atom is not None and bracket(atom) in tuple(among) else None


def unit(reading: PaperReading, factor: Factor, row: list[Node]) -> Expr:
    atom = factor.atom
    if symbol := symbol_of(factor):
        value = _symbol(reading, symbol, factor, row)
    elif bracket(atom) == "brace" and (inner := _one_product(atom)) and (factor.scripts or row):
        # Braces do not show in print, so a script after them stands on their last factor.
        scripts = [token for sort, script in factor.scripts for token in script_tokens(sort, script)]
        row[:0] = [*inner[:-1], Tree("factor", [*inner[-1].children, *scripts])]
        return products.unit(reading, row)
    elif bracket(atom) in ("‖", "|", "<"):
        value = scripted(reading, _measured(reading, factor), factor.scripts, row)
    elif kind(atom) == "DOTS":
        raise Unreadable("dots leave a pattern to the reader", "")
    elif kind(atom) == "decorated" and spelling(atom) == "0":
        value = ZERO
    elif (
        kind(atom) == "decorated" and spelling(atom) in ("1", "bb1") and factor.scripts and group_after(row) is not None
    ):
        # The indicator of a set, at a point.
        tokens = [token for sort, script in factor.scripts for token in script_tokens(sort, script)]
        after = Factor.of(row.pop(0))
        value = scripted(reading, reading.nonnegative(reading.unread([atom, *tokens, after.atom])), after.scripts, row)
    elif kind(atom) == "decorated" and spelling(atom) in ("1", "bb1"):
        value = scripted(reading, reading.symbol("𝟏", usual=1), factor.scripts, row)
    elif kind(atom) == "decorated" or bracket(atom) == "matrix" or is_list(atom):
        usual = (bracket(atom) == "matrix") + any(leaf == "&" for leaf in leaves(atom))
        value = scripted(reading, reading.unread([atom], usual), factor.scripts, row)
    else:
        is_scripted = bool(factor.scripts) and bracket(atom) != "brace"
        value = factors.plain(reading, Factor(atom) if is_scripted else factor, row)
        value = scripted(reading, value, factor.scripts, row) if is_scripted else value
    is_bracket = bracket(atom) in ("(", "[") and not factor.scripts and not isinstance(value, Number)
    while (is_bracket or isinstance(value, Unknown)) and (group := group_after(row)) is not None:
        if not is_list(group) and not holds_one_symbol(group, True):
            break
        # As in Q(s)[j] and (K g)(x).
        text, args = listed(reading, contents(group))
        value = value if isinstance(value, Unknown) else Unknown(f"({HOLE})", (value,))
        template = f"{value.name}{sign(group.children[0])}{text}{sign(group.children[2])}"
        value = scripted(
            reading, reading.symbol(template, (*value.args, *args), template + "("), Factor.of(row.pop(0)).scripts, row
        )
    _notice_neighbours(reading, value, row)
    return value


def script_tokens(sort: str, script: Node) -> list[Node]:
    return [script] if kind(script) == "MARK" else [Token("SCRIPT", sort), script]


def _one_product(braces: Node) -> list[Node] | None:
    """Not if it holds an operator, whose reach the author's braces show."""
    row = row_of_factors(braces) or []
    return None if any(node.children[0] in ("sum", "prod", "int", "max", "min", "sup", "inf") for node in row) else row


def is_list(atom: Node) -> bool:
    """A set, a tuple or an interval."""
    if bracket(atom) not in ("(", "[", "{"):
        return False
    clauses, separators = parts(contents(atom))
    is_fraction = separators in (["/"], ["binomial"])
    return (bool(separators) and not is_fraction) or kind(clauses[0]) != "sum"


def _notice_neighbours(reading: PaperReading, value: Expr, row: list[Node]) -> None:
    """What stands beside an array, as A and x do in A x, is often one too."""
    if not row or kind(row[0]) != "factor":
        return
    following = symbol_of(Factor.of(row[0]))
    is_row = isinstance(value, Call) and value.head == "T" and rank_of(value) == 1
    if following is None or following.token.type != "LETTER":
        if is_row and group_after(row) is not None:
            reading.demand(products.unit(reading, list(row)), 1)
        elif not rank_of(value) and _holds_a_usual_matrix(value) and (group := group_after(row)) is not None:
            first = next((leaf for leaf in leaves(group) if leaf.type == "LETTER"), "")
            if reading.usage.rank(letter(first), 0) or reading.usage.rank(letter(first) + "_", 0):
                reading.demand(value, 2)
        return
    name, is_called = name_of(following), group_after(row[1:], "(") is not None
    stem = name + "_" * (following.subscript is not None)
    stem += "(" * (is_called and reading.usage.is_function(stem))
    if is_row or rank_of(value) == 2:
        if name[0].isupper() and not following.bold:
            reading.usage.demand(stem, 2) if is_row or name[0] in _USUAL_MATRICES else None
        elif (is_row or name[0] in _USUAL_VECTORS) and not following.bold:
            reading.usage.demand(stem, 1)
    elif _holds_a_usual_matrix(value) and reading.usage.rank(stem, _usual_rank(following)):
        reading.demand(value, 2)


def _holds_a_usual_matrix(value: Expr) -> bool:
    if isinstance(value, Call) and value.head in ("+", "-", "*"):
        return _holds_a_usual_matrix(value.args[1])
    return is_symbol(value) and heading(value)[0] in _USUAL_MATRICES and "(" not in heading(value)


def _usual_rank(symbol: Symbol) -> int:
    return (1 + letter(symbol.token)[0].isupper()) * (symbol.bold and symbol.token.type == "LETTER")


def _symbol(reading: PaperReading, symbol: Symbol, factor: Factor, row: list[Node]) -> Expr:
    name = name_of(symbol)
    if name in reading.usage.paper.complex:
        raise Unreadable(f"{name} is a complex number", "")
    if name == "∞":
        raise Unreadable("it compares with infinity", "")
    if name in _HIDES_A_CONSTANT and symbol.subscript is None and group_after(row) is not None:
        raise Unreadable(f"{name}(...) hides a constant", "")
    if (symbol.token.type, symbol.token) == ("WORD", ""):
        return reading.unread([symbol.token])
    if known := _known(reading, name, symbol, factor, row):
        return known
    is_gradient = name == "∇" and bool(row)
    if is_gradient:
        return _gradient(reading, symbol, row)
    template, args, stem, scripts = applied(reading, symbol, row)
    if template == HOLE:
        value = args[0]
        value = reading.bound_as(value, stem, _usual_rank(symbol))
    else:
        value = reading.symbol(
            template, args, stem, 0 if stem.endswith("(") and not symbol.bold else _usual_rank(symbol)
        )
    if re.split(r"[(\[]", template)[0] in _NONNEGATIVE and stem.endswith("("):
        value = reading.nonnegative(value)
    return scripted(reading, value, scripts, row)


def _known(reading: PaperReading, name: str, symbol: Symbol, factor: Factor, row: list[Node]) -> Expr | None:
    is_word, is_bare = symbol.token.type == "WORD", symbol.subscript is None and name not in reading.bound
    group = group_after(row, "([{")
    if is_word and name in _OF_MATRICES and group is not None:
        reading.demand(reading.listed(group.children[1]), 2)
    is_gamma = name == "Γ" and reading.usage.has_gamma_function and group is not None
    if (is_word and name in KNOWN_FUNCTIONS) or (is_gamma and is_bare):
        if is_gamma:
            after = Factor.of(row.pop(0))
            value = reading.call(symbol.token, "gamma", reading.listed(group.children[1]))  # type: ignore[union-attr]
            return scripted(reading, value, symbol.rest + after.scripts, row)
        return functions.applied(reading, factor, row)
    if name == "e" and is_bare and reading.usage.is_euler(bool(symbol.rest)):
        if [sort for sort, _ in symbol.rest] != ["^"]:
            return scripted(reading, Constant("e"), symbol.rest, row)
        exponent = factors.argument(reading, symbol.rest[0][1])
        return reading.call(symbol.token, "expm" if rank_of(exponent) == 2 else "exp", exponent)
    if name == "π" and is_bare and reading.usage.is_pi(reading.text) and group is None:
        return scripted(reading, Constant("pi"), symbol.rest, row)
    if (
        name in ("I", "𝐈")
        and not symbol.rest
        and group is None
        and (symbol.bold or reading.usage.rank("I" if is_bare else "I_", 0) == 2)
    ):
        return call("eye", DIMENSION)
    return None


def applied(
    reading: PaperReading, symbol: Symbol, row: list[Node]
) -> tuple[str, list[Expr], str, list[tuple[str, Node]]]:
    """A symbol with its subscript, labels and arguments, as a template. Then its stem, and the scripts on its value."""
    stem = template = name_of(symbol)
    args: list[Expr] = []
    if (whole := reading.bound_name(symbol)) in reading.bound:
        template, args = HOLE, [reading.bound[whole]]
        stem += "_" * (symbol.subscript is not None)
    elif template in reading.bound:
        template, args = HOLE, [reading.bound[template]]
    if symbol.subscript is not None and whole not in reading.bound:
        text, more = _script(reading, symbol.subscript)
        template, args, stem = f"{template}_{{{text}}}", args + more, stem + "_"
    scripts: list[tuple[str, Node]] = []
    is_called = _is_called(reading, stem, symbol, row)
    for sort, script in symbol.rest:
        if sort == "^" and not scripts and _is_label(reading, stem, symbol, script, is_called):
            text, more = _script(reading, script)
            template, args = f"{template}^{{{text}}}", args + more
        else:
            scripts.append((sort, script))
    if is_called:
        group = group_after(row, "([{")
        assert group is not None
        text, more = listed(reading, contents(group))
        scripts += Factor.of(row.pop(0)).scripts
        template, args, stem = (
            f"{template}{sign(group.children[0])}{text}{sign(group.children[2])}",
            args + more,
            stem + "(",
        )
    elif _is_word(symbol) and not (symbol.subscript or symbol.rest or reading.usage.is_value(stem)) and starts_row(row):
        # An operator without brackets, as in Var X, whose reach is not known.
        text, more = reading.spell(row)
        template, args, stem, row[:] = f"{template} {text}", args + more, stem + "(", []
    return template, args, stem, scripts


def _is_word(symbol: Symbol) -> bool:
    return symbol.token.type == "WORD" and len(symbol.token) > 1


def starts_row(row: list[Node]) -> bool:
    """Whether a factor follows, and no operator."""
    return bool(row) and kind(row[0]) == "factor"


def _is_called(reading: PaperReading, stem: str, symbol: Symbol, row: list[Node]) -> bool:
    is_word = _is_word(symbol)
    if (group := group_after(row, "([{" if is_word else "([")) is None:
        return False
    # A subscripted word, such as Wealth_t, that the formula also computes with is a factor.
    is_named_value = symbol.subscript is not None and stem in reading.usage.values
    if (
        (is_word and not is_named_value)
        or is_list(group)
        or holds_one_symbol(group, has_power=len(row[0].children) > 1)
    ):
        return True
    return reading.usage.is_function(stem) or (symbol.primes > 0 and reading.usage.is_function(stem.replace("′", "")))


def holds_one_symbol(group: Node, has_power: bool) -> bool:
    """Nobody brackets a lone symbol in order to multiply by it, unless to raise one that has a superscript."""
    inner = row_of_factors(contents(group)) or []
    is_call = (
        len(inner) == 2
        and len(inner[1].children) == 1
        and (args := group_after(inner[1:], "(")) is not None
        and (is_list(args) or holds_one_symbol(args, False))
    )
    if len(inner) != 1 + (is_call and not has_power):
        return False
    held = Factor.of(inner[0])
    sorts = {sort for sort, _ in held.scripts}
    is_one = kind(held.atom) == "NUMBER" or symbol_of(held) is not None
    return is_one and not (has_power and sorts - {"_"}) and not sorts & {"top", "!"}


def _is_label(reading: PaperReading, stem: str, symbol: Symbol, script: Node, is_called: bool) -> bool:
    """Whether a superscript is part of the name, as in x^{(k)} and V^π, and so no power."""
    text, tokens = spelling(script), list(leaves(script))
    row = row_of_factors(script) or []
    is_bracketed = len(row) == 1 and bracket(row[0].children[0]) in ("(", "[") and len(row[0].children) == 1
    if text == "T":
        return False
    if is_bracketed or bracket(script) in ("(", "["):
        inner = row[0].children[0] if is_bracketed else script
        return not any(token.type in ("PAIR", "TIMES") or token == "alpha" for token in leaves(inner))
    if any(
        token.type in ("SEPARATOR", "RELATION") or (token.type == "WORD" and token not in _BUILT_IN) for token in tokens
    ):
        return True
    if text.isdigit() and text not in ("0", "1"):
        return False
    if is_called or text in ("0", "pi") or (text == "1" and not symbol.bold):
        return True
    is_arithmetic = any(token.type in ("PAIR", "TIMES", "ROOT") for token in tokens) or text.startswith("-")
    names_a_parameter = text.startswith("pi") or (text.startswith("theta") and not symbol.token.islower())
    rank = reading.usage.rank(stem, _usual_rank(symbol))
    return not is_arithmetic and (rank == 1 or reading.usage.is_labelled(stem) or names_a_parameter)


def _script(reading: PaperReading, script: Node) -> tuple[str, list[Expr]]:
    row = row_of_factors(script) if bracket(script) == "brace" else None
    # Nobody multiplies by 0 or 1, so r_{1k} has two indices.
    if (
        row
        and len(row) > 1
        and all(
            (
                kind(f.children[0]) == "LETTER"
                or f.children[0] in ("0", "1")
                or (f is not row[0] and kind(f.children[0]) == "NUMBER")
            )
            and len(f.children) <= 2
            for f in row
        )
    ):
        pieces = [_argument(reading, factor, [factor]) for factor in row]
        return ", ".join(text for text, _ in pieces), [arg for _, args in pieces for arg in args]
    if row and len(row) == 1 and bracket(row[0].children[0]) in ("(", "[") and len(row[0].children) == 1:
        script = row[0].children[0]
    if bracket(script):
        text, args = listed(reading, contents(script))
        return (
            text if bracket(script) == "brace" else sign(script.children[0]) + text + sign(script.children[2])
        ), args
    return _argument(reading, script, None)


def listed(reading: PaperReading, items: Node) -> tuple[str, list[Expr]]:
    """Arguments. Each that can be read is a hole, and so is each side of a relation."""
    text, args = "", list[Expr]()
    for item in items.children:
        for piece in item.children if kind(item) == "chain" else [item]:
            part, more = _argument(reading, piece, None) if hasattr(piece, "children") else (sign(piece), [])
            text, args = text + part, args + more
    return text, args


def contents(group: Node) -> Node:
    """What stands between the brackets, without any braces around all of it."""
    items = group.children[1]
    while (inner := _in_braces(items)) is not None:
        items = inner
    return items


def _in_braces(items: Node) -> Node | None:
    for _ in ("items", "sum", "term", "factor"):
        if isinstance(items, Token) or len(items.children) != 1:
            return None
        items = items.children[0]
    return items.children[1] if bracket(items) == "brace" else None


def _argument(reading: PaperReading, node: Node, row: list[Node] | None) -> tuple[str, list[Expr]]:
    tokens = [token for token in leaves(node) if token != "brace"]
    if all(token.type in ("WORD", "DOTS") or token == "inf" for token in tokens):
        return reading.spell([node])
    nesting = reading.nesting
    try:
        if row is not None:
            value = products.product(reading, row)
        else:
            value = reading.value(node) if kind(node) == "sum" else reading.unit(Factor(node), [])
    except ClaimError:
        reading.nesting = nesting
        return reading.spell([node])
    if isinstance(value, Unknown) and value.name.startswith("⟦"):
        return value.name[1:-1], list(value.args)
    return HOLE, [value]


def _gradient(reading: PaperReading, nabla: Symbol, row: list[Node]) -> Expr:
    """∇f is a function symbol of its own. The gradient of a formula is no function of that formula's value."""
    order = "".join(spelling(script) for _, script in nabla.rest)
    below, extra = reading.spell([nabla.subscript]) if nabla.subscript is not None else ("", [])
    operator = "∇" + (below and f"_{below}") + (order and f"^{order}")
    function = symbol_of(Factor.of(row[0])) if kind(row[0]) == "factor" else None
    rank = 2 if order == "2" else 1
    if function is None or (function.token.type == "WORD" and function.token in (*_BUILT_IN, "sum", "E_bb")):
        text, args = reading.spell(row)
        row.clear()
        return Unknown(f"{operator} {text}", (*extra, *args), rank)
    row.pop(0)
    reading.usage.note_function(name_of(function) + "_" * (function.subscript is not None))
    template, args, stem, scripts = applied(reading, function, row)
    return scripted(reading, reading.symbol(operator + template, extra + args, f"∇{order}{stem}", rank), scripts, row)


def scripted(reading: PaperReading, value: Expr, scripts: list[tuple[str, Node]], row: list[Node]) -> Expr:
    for sort, script in scripts:
        is_capital = isinstance(value, (Name, Unknown)) and value.name[0].isupper()
        if (
            sort == "^"
            and spelling(script) == "T"
            and (rank_of(value) or (row and reading.usage.transposes_with_t(value)))
        ):
            sort = "top"
        if sort == "top" and not rank_of(value):
            reading.demand(value, 2 if is_capital or _starts_with_capital(value) else 1)
        is_power = sort == "^" and not any(
            token.type in ("WORD", "SEPARATOR") and token not in (*_BUILT_IN, "sum") for token in leaves(script)
        )
        if is_power and rank_of(value) == 2 and spelling(script) in ("1/2", "/12", "-1/2", "-/12"):
            root = Unknown(f"({HOLE})^{{1/2}}", (value,), 2)
            value = call("inv", root) if spelling(script).startswith("-") else root
            continue
        if is_power and not rank_of(value):
            value = reading.call(script, "^", value, factors.argument(reading, script))
            continue
        if sort in ("top", "!", "positive") or (is_power and not _is_odd_power(value, script)):
            value = factors.scripted(reading, value, Factor(script, [(sort, script)]))
            continue
        text, args = _script(reading, script) if kind(script) != "MARK" else (sign(script), [])
        template = f"({HOLE}){sort}{{{text}}}" if kind(script) != "MARK" else f"({HOLE}){text}"
        if sort == "'":
            # A derivative is no function of the value.
            raise reading.error(script, "a prime on a formula may be a derivative", "")
        usual = rank_of(value) if sort != "_" else 0
        value = Unknown(
            template,
            (value, *args),
            reading.usage.rank(template + str(rank_of(value)), usual),
            template + str(rank_of(value)),
        )
    return value


def _starts_with_capital(value: Expr) -> bool:
    if isinstance(value, Call) and value.head in ("+", "-", "neg"):
        return _starts_with_capital(value.args[0])
    if isinstance(value, Call) and value.head == "*":
        return _starts_with_capital(value.args[1])
    return isinstance(value, (Name, Unknown)) and value.name[0].isupper()


def _is_odd_power(value: Expr, script: Node) -> bool:
    """A matrix to a power that is no small whole number is left unknown."""
    return rank_of(value) == 2 and spelling(script) not in ("-1", "-2", "2", "3")


def _measured(reading: PaperReading, factor: Factor) -> Expr:
    group, which = factor.atom, factor.take("_") or factor.take("star")
    label, extra = (
        ("", []) if which is None else (sign(which), []) if kind(which) == "MARK" else _script(reading, which)
    )
    suffix, which_text = label and f"_{{{label}}}", spelling(which) if which is not None else ""
    if "𝐅" in (label, *map(heading, filter(is_symbol, extra))):
        # In bold it is a matrix, such as Fisher's, and not Frobenius.
        which_text = "𝐅"
    clauses, separators = parts(contents(group))
    if bracket(group) == "<":
        if len(clauses) != 2 or any(kind(clause) != "sum" for clause in clauses):
            raise reading.error(group, "this is no inner product", "")
        x, y = map(reading.value, clauses)
        for side in (x, y):
            reading.demand(side, max(1, rank_of(x), rank_of(y)))
        if (rank_of(x), rank_of(y)) == (1, 1) and which_text in ("", "2"):
            return reading.call(group, "dot", x, y)
        if (rank_of(x), rank_of(y)) == (2, 2) and which_text in ("", "F"):
            return call("trace", call("@", call("T", x), y))
        return Unknown(f"⟨{HOLE}, {HOLE}⟩{suffix}", (x, y, *extra))
    text, args = listed(reading, contents(group))
    fence = bracket(group)
    unknown = Unknown(f"{fence}{text}{fence}{suffix}", (*args, *extra), is_nonnegative=True)
    if text != HOLE or separators:
        return unknown
    (x,) = args
    if fence == "|":
        return replace(unknown) if rank_of(x) or which is not None else reading.call(group, "abs", x)
    if rank_of(x) == 0:
        reading.demand(x, 2 if which_text in ("F", "op") or _starts_with_capital(x) else 1)
    if rank_of(x) == 1 and (which_text in ("2", "1", "inf") or (not which_text and reading.usage.is_euclidean)):
        exponents: dict[str, list[Expr]] = {"1": [ONE], "inf": [Constant("inf")]}
        return reading.call(group, "norm", x, *exponents.get(which_text, []))
    if rank_of(x) == 2 and (which_text == "op" or (which_text in ("", "2") and reading.usage.has_spectral_norm)):
        return reading.call(group, "opnorm", x)
    return reading.call(group, "fro", x) if rank_of(x) == 2 and which_text == "F" else unknown
