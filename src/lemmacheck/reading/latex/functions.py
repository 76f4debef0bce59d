"""Recognises a function at the head of a row of factors, and takes its argument off the row."""

from __future__ import annotations

from itertools import takewhile
from typing import TYPE_CHECKING

from lemmacheck.reading.latex import chance, factors, indices, integrals, loops, products
from lemmacheck.reading.latex.names import Symbol, index_of, symbol_of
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
from lemmacheck.reading.latex.vocabulary import AVERAGES, BIG_OPERATORS, FUNCTION_NAMES
from lemmacheck.syntax.building import ONE, minus
from lemmacheck.syntax.functions import ALIASES, ARITIES
from lemmacheck.syntax.tree import Call, Expr, Name, Number, number

if TYPE_CHECKING:
    from lemmacheck.reading.latex.formulas import Reading

# Symbols that are functions where a bracket follows them, unless the claim declares them.
_SYMBOLS = {"Phi": "Phi", "Gamma": "gamma", "lambda_max": "eigmax", "lambda_min": "eigmin", "sigma_max": "opnorm"}
_SYMBOLS |= {"D_KL": "kl", "d_KL": "kl", "d_TV": "tv", "D_TV": "tv"}
_PROJECTIONS = ("Pi", "P", "P_cal", "proj", "Proj")
_INVERTIBLE = ("sin", "cos", "tan", "sinh", "cosh", "tanh")
_ON_MATRICES = {"exp": "expm", "log": "logm"}
_BRACKETS = ("(", "[", "{", "brace")


def applied(reading: Reading, factor: Factor, row: list[Node]) -> Expr | None:
    """None if the factor is no function."""
    if special := _total(reading, factor, row) or _indicator(reading, factor, row) or _derivative(reading, factor, row):
        return special
    if (symbol := reading.symbol_in(factor)) is None:
        return None
    word = str(symbol.token) if symbol.token.type == "WORD" and symbol.base == symbol.token else ""
    typed = bool(word) and reading.text.startswith((rf"\{word}", "∑", "∏"), symbol.token.start_pos)
    if not typed and (own := _own_function(reading, symbol, row)):
        return own
    if word in (*BIG_OPERATORS, "lim") and (symbol.subscript is not None or (typed and word in ("sum", "prod", "lim"))):
        return loops.big_operator(reading, word, factor, row)
    is_bare = typed and row and not _bracket_follows(row) and word in ("max", "min", "sup", "inf")
    if is_bare and loops.implied_index(reading, row[:1]):
        return loops.big_operator(reading, word, factor, row)
    if word == "int":
        return integrals.integral(reading, factor, row)
    if word == "nabla":
        return _gradient(reading, symbol, row)
    if word == "argmin" and row and spelling(row[0]) in reading.context.functions and symbol.subscript is None:
        return reading.call(symbol.token, "argmin", Name(spelling(row.pop(0)), place=reading.place(symbol.token)))
    if special := _projection(reading, symbol, row) or _of_spectrum(reading, symbol, row):
        return special
    head = _average(reading, symbol, row)
    if head and (odd := [script for sort, script in symbol.rest if sort != "^" or not spelling(script).isdigit()]):
        raise reading.error(
            odd[0], f"cannot read this superscript on `{head}`", "Drop it, or put it after the brackets."
        )
    if head:
        return chance.average(reading, head, symbol, row)
    head = _builtin(reading, symbol, row)
    return _call(reading, head, symbol, row) if head else None


def _average(reading: Reading, symbol: Symbol, row: list[Node]) -> str | None:
    """A plain E, P, H or I is an operator only where it is applied to something random."""
    base, head = symbol.base, AVERAGES.get(symbol.base)
    if (
        not head
        or "bb" in symbol.suffixes
        or reading.text.startswith((r"\Pr", r"\Var", r"\Cov"), symbol.token.start_pos)
    ):
        return head
    if reading.knows(base) or reading.knows(symbol.name or "") or not row:
        return None
    draws = symbol.subscript is not None and any(leaf == "~" for leaf in leaves(symbol.subscript))
    if len(base) > 1 or draws or (symbol.bold and base in ("E", "P")):
        return head
    if base == "E":
        return head if reading.random else None
    if not _bracket_follows(row, ("(", "[", "{")) or symbol.subscript is not None:
        return None
    inside = set(map(str, leaves(row[0].children[0])))
    is_random = any(name.partition("_")[0] in inside for name in reading.random)
    if base == "H":
        is_law = any(getattr(reading.context.types.get(name), "kind", "") == "simplex" for name in inside)
        return head if is_random or is_law else None
    return head if is_random and (base == "P" or parts(row[0].children[0].children[1])[1]) else None


def _projection(reading: Reading, symbol: Symbol, row: list[Node]) -> Expr | None:
    inner = lone_factor(symbol.subscript) if symbol.subscript is not None else None
    onto = index_of(inner if inner is not None else symbol.subscript) if symbol.subscript is not None else None
    is_set = getattr(reading.context.types.get(onto or ""), "kind", "") == "convex_set"
    if not (is_set and symbol.base in _PROJECTIONS and _bracket_follows(row) and not symbol.rest):
        return None
    after, where = Factor.of(row.pop(0)), Name(str(onto), place=reading.place(symbol.subscript))
    projected = reading.call(symbol.token, "project", *products.arguments(reading, after.atom), where)
    return factors.scripted(reading, projected, after)


def _of_spectrum(reading: Reading, symbol: Symbol, row: list[Node]) -> Expr | None:
    r"""\rho(A), \sigma_{\min}(A), and \sigma_i(A), which papers count from 1 and downwards."""
    is_singular = symbol.base == "sigma" and symbol.subscript is not None and symbol.name != "sigma_max"
    if not ((symbol.name == "rho" or is_singular) and _bracket_follows(row, ("(",))):
        return None
    if reading.knows(symbol.base) or reading.knows(symbol.name or ""):
        return None
    after = Factor.of(row[0])
    if not _names_a_matrix(reading, after.atom) or reading.rank(matrix := factors.grouped(reading, after.atom)) != 2:
        return None
    value = reading.call(row.pop(0), "singular" if is_singular else "spectral_radius", matrix)
    if symbol.name == "sigma_min":
        value = reading.call(symbol.token, "min", value)
    elif is_singular:
        value = reading.call(symbol.token, "index", value, minus(factors.argument(reading, symbol.subscript), ONE))
    return factors.scripted(reading, value, Factor(after.atom, symbol.rest + after.scripts))


def _bracket_follows(row: list[Node], among: tuple[str, ...] = _BRACKETS) -> bool:
    return bool(row) and kind(row[0]) == "factor" and bracket(row[0].children[0]) in among


def _builtin(reading: Reading, symbol: Symbol, row: list[Node]) -> str | None:
    name, base = symbol.name or "", symbol.base
    command = reading.text.startswith(rf"\{base}", symbol.token.start_pos) and symbol.token.type == "WORD"
    if not command and (reading.knows(name) or (reading.knows(base) and name not in _SYMBOLS)):
        return None
    if name in _SYMBOLS and _bracket_follows(row, ("(",)):
        symbol.subscript = None
        return _SYMBOLS[name]
    head = FUNCTION_NAMES.get(base, ALIASES.get(base, base))
    return head if symbol.token.type == "WORD" and len(head) > 1 and head in ARITIES and (command or row) else None


def _call(reading: Reading, head: str, symbol: Symbol, row: list[Node]) -> Expr:
    token = symbol.token
    if symbol.subscript is not None and head != "log":
        raise reading.error(symbol.subscript, f"cannot read a subscript on `{head}`", "Drop it, or use `let`.")
    if head in _INVERTIBLE and [spelling(script) for _, script in symbol.rest] == ["-1"]:
        head, symbol.rest = f"a{head}", []
    for sort, script in symbol.rest:
        if sort != "^" or spelling(script).startswith(("-", "(")):
            remedy = r"Put a power after the brackets, as in (\log x)^{-1}, and define an inverse under `let`."
            raise reading.error(script, "this superscript on a function has two readings", remedy)
    after = Factor(token)
    if _bracket_follows(row) and not _is_symbol(row[0]):
        after = Factor.of(row.pop(0))
        args = products.arguments(reading, after.atom, (",", "‖") if head == "kl" else (",",))
        _refuse_open_argument(reading, head, after, row)
    else:
        args = [_bare_argument(reading, head, token, row)]
    if head in ("eigmin", "eigmax", "opnorm", "trace", "det") and reading.rank(args[0]) == 0:
        raise reading.error(token, "this takes a matrix", 'Declare one, as in for = { A = "symmetric(n)" }.')
    result: Expr = reading.call(token, _ON_MATRICES.get(head, head) if reading.rank(args[0]) == 2 else head, *args)
    if symbol.subscript is not None:
        base = factors.argument(reading, symbol.subscript)
        if isinstance(base, Number) and base.value in (2, 10):
            result = reading.call(token, f"log{base.value}", *args)
        else:
            result = reading.call(token, "/", result, reading.call(token, "log", base))
    return factors.scripted(reading, result, Factor(after.atom, symbol.rest + after.scripts))


def _is_symbol(node: Node) -> bool:
    return symbol_of(Factor.of(node)) is not None


def _refuse_open_argument(reading: Reading, head: str, bracketed: Factor, row: list[Node]) -> None:
    """log(1 + x)^n mostly means the logarithm of the power, and tr(A + B)^2 the trace of the square, but not always."""
    items = bracketed.atom.children[1]
    inner = row_of_factors(items)
    if head not in ("log", "trace") or (inner is not None and len(inner) == 1 and _is_symbol(inner[0])):
        return
    remedy = "Put it inside a further pair of brackets, or bracket the whole function."
    if bracketed.scripts and not (head == "trace" and bracket(bracketed.atom) == "[" and inner is not None):
        raise reading.error(
            bracketed.scripts[0][1], f"this may act on the argument of `{head}` or on its value", remedy
        )
    is_open = head == "trace" and inner is None and bracket(bracketed.atom) == "(" and _bracket_follows(row, ("(",))
    if is_open and _names_a_matrix(reading, row[0]):
        raise reading.error(row[0], "this factor may stand inside the trace or after it", remedy)


def _names_a_matrix(reading: Reading, node: Node) -> bool:
    return any(reading.rank(Name(str(leaf))) in (2, 3) for leaf in leaves(node) if leaf.type == "LETTER")


def _bare_argument(reading: Reading, head: str, token: Node, row: list[Node]) -> Expr:
    """One factor, as in log x and sin 2x. What follows must be another function, as in log n log m."""
    if not row or kind(row[0]) != "factor":
        raise reading.error(token, f"`{token}` has no argument", "Put its argument after it, in brackets.")
    first = row[0]
    products.refuse_open_end(reading, row)
    matrices = [*takewhile(lambda node: _is_matrix(reading, node), row)] if head in ("trace", "det") else []
    value = products.product(reading, row, until=len(row) - len(matrices)) if matrices else products.unit(reading, row)
    if isinstance(value, Number) and row and kind(row[0]) == "factor" and _is_symbol(row[0]):
        touching = not reading.text[reading.place(row[0]).offset - 1].isspace()
        if touching and kind(row[0].children[0]) == "LETTER" and "\\," not in _between(reading, first, row[0]):
            value = reading.call(row[0], "*", value, products.unit(reading, row))
    following = [node for node in row[:2] if kind(node) == "factor"][:1]
    if row and not (following and _ends_argument(head, following[0])):
        remedy = f"Put the argument of `{token}` in brackets."
        raise reading.error(row[0], f"cannot tell where the argument of `{token}` ends", remedy)
    return value


def _is_matrix(reading: Reading, node: Node) -> bool:
    symbol = symbol_of(Factor.of(node)) if kind(node) == "factor" else None
    return symbol is not None and symbol.subscript is None and reading.rank(Name(symbol.base)) == 2


def _between(reading: Reading, first: Node, second: Node) -> str:
    return reading.text[reading.place(first).offset : reading.place(second).offset]


def _ends_argument(head: str, node: Node) -> bool:
    """Another function does, but the logarithm of a number and a sum or an exponential may be that of their product."""
    if (symbol := symbol_of(Factor.of(node))) is None:
        return False
    word = FUNCTION_NAMES.get(symbol.base, ALIASES.get(symbol.base, symbol.base))
    is_operator = word in ("sum", "prod", "int") or (word in BIG_OPERATORS and symbol.subscript is not None)
    is_average = symbol.base in AVERAGES and len(symbol.base) > 1
    if head == "log" and (is_average or word in ("exp", "det", "trace")):
        return False
    return not is_operator and (is_average or (symbol.token.type == "WORD" and word in ARITIES))


def _own_function(reading: Reading, symbol: Symbol, row: list[Node]) -> Expr | None:
    """A `let` or a declared function. Its first arguments may stand in a subscript, as in s_t or f_t(x)."""
    functions, token, args = reading.context.functions, symbol.token, []
    called = _bracket_follows(row, ("(", "["))
    name = symbol.name if symbol.name and symbol.name in functions and called else symbol.base
    if symbol.primes == 1 and symbol.stem in functions and name not in functions and called:
        return _slope(reading, symbol, row)
    if name not in functions or (symbol.name != name and reading.knows(symbol.name or "")):
        return None
    after, declared = Factor(token), reading.context.types.get(name)
    if declared and declared.span and declared.is_function:
        return _member(reading, symbol, row)
    if name != symbol.name:
        args = indices.positions(reading, symbol.subscript, 1 if called else functions[name] or None)
    elif len(symbol.rest) == 1 and spelling(symbol.rest[0][1]).startswith("(") and not called:
        args = [factors.argument(reading, symbol.rest.pop()[1])]
    arity = len(declared.args) - 1 if declared and declared.kind in ("map", "function") else functions[name]
    if called and (not args or len(args) < arity):
        after = Factor.of(row.pop(0))
        args += products.arguments(reading, after.atom, (",", "‖"))
        for _, script in symbol.rest:
            if not spelling(script).isdigit():
                raise reading.error(script, "this superscript on a function has two readings", "Write f(x)^p.")
    if not args:
        if reading.knows(name) and name not in reading.context.types:
            return None
        return factors.scripted(reading, Name(name, place=reading.place(token)), Factor(token, symbol.rest))
    value = reading.call(token, name, *args)
    for position, arg in enumerate(args):
        if isinstance(arg, Name) and arg.name in reading.unranged:
            reading.unranged[arg.name] += reading.ranks.along(name, position)
    if after.atom is token:
        if not symbol.rest and (entry := indices.called(reading, value, row)):
            return entry
        factors.refuse_undeclared_call(reading, symbol, value, row)
    return factors.scripted(reading, value, Factor(token, symbol.rest + after.scripts))


def _of_family(reading: Reading, symbol: Symbol, row: list[Node]) -> Expr:
    if symbol.subscript is None or not _bracket_follows(row, ("(", "[")):
        remedy = rf"Write {symbol.base}_i(x) or \nabla {symbol.base}_i(x)."
        raise reading.error(symbol.token, f"`{symbol.base}` is a family, so it needs an index and an argument", remedy)
    family, spans = Name(symbol.base, place=reading.place(symbol.token)), reading.context.types[symbol.base].spans
    return indices.indexed(reading, family, indices.positions(reading, symbol.subscript, len(spans)), symbol.subscript)


def _member(reading: Reading, symbol: Symbol, row: list[Node]) -> Expr:
    """f_i(x), of a family of functions."""
    function, after = _of_family(reading, symbol, row), Factor.of(row.pop(0))
    if odd := [script for _, script in symbol.rest if not spelling(script).isdigit()]:
        raise reading.error(odd[0], "this superscript on a function has two readings", "Write f_i(x)^p.")
    value = reading.call(symbol.token, "apply", function, *products.arguments(reading, after.atom))
    return factors.scripted(reading, value, Factor(after.atom, symbol.rest + after.scripts))


def _slope(reading: Reading, symbol: Symbol, row: list[Node]) -> Expr:
    after = Factor.of(row.pop(0))
    args = products.arguments(reading, after.atom)
    if len(args) != 1 or not isinstance(args[0], Name) or reading.rank(args[0]) or symbol.subscript is not None:
        remedy = "Write f'(x) with a real variable x, define the derivative under `let`, or use \\nabla f."
        raise reading.error(symbol.token, "cannot read this derivative", remedy)
    slope = reading.call(symbol.token, "diff", reading.call(symbol.token, symbol.stem, *args), args[0])
    return factors.scripted(reading, slope, Factor(after.atom, symbol.rest + after.scripts))


def _gradient(reading: Reading, nabla: Symbol, row: list[Node]) -> Expr:
    symbol = symbol_of(Factor.of(row[0])) if row and kind(row[0]) == "factor" else None
    declared = reading.context.types.get(symbol.base) if symbol else None
    is_family = declared is not None and declared.is_function and bool(declared.span)
    is_called = bool(symbol) and _bracket_follows(row[1:], ("(",))
    # The subscript may repeat the argument, as in \nabla_x f(x).
    below = spelling(nabla.subscript) if nabla.subscript is not None else None
    is_whole = is_called and not nabla.rest and below in (None, spelling(row[1].children[0].children[1]))
    if not (symbol and is_whole and not symbol.rest and (is_family or symbol.name in reading.context.functions)):
        remedy = r'Write \nabla f(x), and declare f, as in for = { f = "smooth_convex(d, L)" }.'
        raise reading.error(nabla.token, "cannot read this gradient", remedy)
    name = Name(str(symbol.name), place=reading.place(row.pop(0)))
    function, after = _of_family(reading, symbol, row) if is_family else name, Factor.of(row.pop(0))
    args = products.arguments(reading, after.atom)
    if name.name in reading.context.types or is_family:
        gradient = reading.call(nabla.token, "grad", function, *args)
    elif len(args) == 1 and isinstance(args[0], Name):
        gradient = reading.call(nabla.token, "diff", reading.call(symbol.token, name.name, *args), args[0])
    else:
        remedy = "A definition can be differentiated only at a variable: define its gradient under `let` too."
        raise reading.error(nabla.token, "cannot read this gradient", remedy)
    return factors.scripted(reading, gradient, after)


def _total(reading: Reading, factor: Factor, row: list[Node]) -> Expr | None:
    """The vector of ones, transposed, before a last factor."""
    is_ones = kind(factor.atom) == "decorated" and spelling(factor.atom) in ("1", "bb1")
    if not (
        is_ones and [(sort, spelling(script)) for sort, script in factor.scripts] in ([("top", "top")], [("^", "T")])
    ):
        return None
    if len(row) != 1 or reading.rank(vector := products.unit(reading, row)) != 1:
        raise reading.error(factor.atom, "cannot tell the length of this vector of ones", r"Write it with \sum.")
    return reading.call(factor.atom, "sum", vector)


def _indicator(reading: Reading, factor: Factor, row: list[Node]) -> Expr | None:
    word = spelling(factor.atom) if kind(factor.atom) not in ("group", "pair", "root") else ""
    if word not in ("1", "bb1", "bbI", "I", "chi"):
        return None
    if kind(factor.atom) != "decorated" or word in ("I", "chi"):
        # A plain 1 or I is an indicator only if an event follows.
        events = [script for sort, script in factor.scripts if sort == "_"] or row[:1] * _bracket_follows(row)
        held = [leaf for event in events for leaf in leaves(event)]
        if reading.knows(word) or not any(leaf.type == "RELATION" for leaf in held):
            return None
        if any(leaf.type == "SEPARATOR" and reading.text.startswith(";", leaf.start_pos) for leaf in held):
            return None
    if (event := factor.take("_")) is None:
        if not _bracket_follows(row):
            return None
        factor = Factor.of(row.pop(0))
        event = factor.atom
    while (inner := lone_factor(event.children[1]) if bracket(event) else None) and bracket(inner.children[0]):
        event = inner.children[0]
    test = reading.listed(event.children[1], joined=True) if bracket(event) else None
    if test is None or not any(leaf.type == "RELATION" for leaf in leaves(event)):
        raise reading.error(event, "an indicator needs a condition", r"Write \mathbf{1}[x > 0].")
    return factors.scripted(reading, reading.call(event, "if", test, number(1), number(0)), factor)


def _derivative(reading: Reading, factor: Factor, row: list[Node]) -> Call | None:
    """d/dx with an upright d, or with partial signs, before one factor."""
    if kind(factor.atom) != "pair":
        return None
    top, bottom = factor.atom.children[1:]
    if [(leaf.type, leaf) for leaf in leaves(top) if leaf != "brace"] not in ([("WORD", "d")], [("WORD", "partial")]):
        return None
    below = row_of_factors(bottom) or []
    variable = symbol_of(Factor.of(below[1])) if len(below) == 2 and spelling(below[0]) == spelling(top) else None
    if variable is None or variable.rest or factor.scripts:
        raise reading.error(bottom, "cannot read this derivative", r"Write \frac{\mathrm{d}}{\mathrm{d}x}(...).")
    body = _bare_argument(reading, "diff", factor.atom.children[0].update(value="d/dx"), row)
    return reading.call(factor.atom, "diff", body, indices.named(reading, variable))
