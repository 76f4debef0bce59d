"""Recognises a function at the head of a row of factors, and takes its argument off the row."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lemmacheck.reading.latex import factors, indices, loops, products
from lemmacheck.reading.latex.names import Symbol, symbol_of
from lemmacheck.reading.latex.syntax import Factor, Node, bracket, kind, leaves, row_of_factors, spelling
from lemmacheck.reading.latex.vocabulary import BIG_OPERATORS, FUNCTION_NAMES
from lemmacheck.syntax.functions import ALIASES, ARITIES
from lemmacheck.syntax.tree import Call, Expr, Name, Number, number, walk
from lemmacheck.syntax.types import LAWS

if TYPE_CHECKING:
    from lemmacheck.reading.latex.formulas import Reading

# Symbols that are functions where a bracket follows them, unless the claim declares them.
_SYMBOLS = {"Phi": "Phi", "Gamma": "gamma", "lambda_max": "eigmax", "lambda_min": "eigmin", "sigma_max": "opnorm"}
_SYMBOLS |= {"D_KL": "kl", "d_TV": "tv", "D_TV": "tv"}
_BLACKBOARD = {"E_bb": "E", "P_bb": "P", "V_bb": "Var"}
_ON_MATRICES = {"exp": "expm", "log": "logm"}
_BRACKETS = ("(", "[", "{", "brace")


def applied(reading: Reading, factor: Factor, row: list[Node]) -> Expr | None:
    """None if the factor is no function."""
    if special := _indicator(reading, factor, row) or _derivative(reading, factor, row):
        return special
    if (symbol := symbol_of(factor)) is None:
        return None
    word = str(symbol.token) if symbol.token.type == "WORD" and symbol.base == symbol.token else ""
    typed = bool(word) and reading.text.startswith((rf"\{word}", "∑", "∏"), symbol.token.start_pos)
    if not typed and (own := _own_function(reading, symbol, row)):
        return own
    if word in BIG_OPERATORS and (symbol.subscript is not None or (typed and word in ("sum", "prod"))):
        return loops.big_operator(reading, word, factor, row)
    if word == "int":
        return loops.integral(reading, factor, row)
    if word == "nabla":
        return _gradient(reading, symbol, row)
    if word == "argmin" and row and spelling(row[0]) in reading.context.functions and symbol.subscript is None:
        return reading.call(symbol.token, "argmin", Name(spelling(row.pop(0)), place=reading.place(symbol.token)))
    head = _builtin(reading, symbol, row)
    return _call(reading, head, symbol, row) if head else None


def _bracket_follows(row: list[Node], among: tuple[str, ...] = _BRACKETS) -> bool:
    return bool(row) and kind(row[0]) == "factor" and bracket(row[0].children[0]) in among


def _builtin(reading: Reading, symbol: Symbol, row: list[Node]) -> str | None:
    name, base = symbol.name or "", symbol.base
    if base in _BLACKBOARD or (symbol.bold and base in ("E", "P") and not reading.knows(base)):
        return _BLACKBOARD.get(base, base)
    command = reading.text.startswith(rf"\{base}", symbol.token.start_pos) and symbol.token.type == "WORD"
    if not command and (reading.knows(name) or (reading.knows(base) and name not in _SYMBOLS)):
        return None
    if name in _SYMBOLS and _bracket_follows(row, ("(",)):
        symbol.subscript = None
        return _SYMBOLS[name]
    if (name == "E" and row) or (name == "P" and _bracket_follows(row)):
        laws = {name for name, type_ in reading.context.types.items() if type_.kind in LAWS}
        return name if laws else None
    head = FUNCTION_NAMES.get(base, ALIASES.get(base, base))
    return head if symbol.token.type == "WORD" and head in ARITIES and (command or row) else None


def _call(reading: Reading, head: str, symbol: Symbol, row: list[Node]) -> Expr:
    token = symbol.token
    if symbol.subscript is not None and head != "log":
        remedy = "Drop it. Expectations and probabilities are over all the random variables under `for`."
        raise reading.error(symbol.subscript, f"cannot read a subscript on `{head}`", remedy)
    for sort, script in symbol.rest:
        if sort != "^" or spelling(script).startswith(("-", "(")):
            remedy = r"Write \arcsin for an inverse, and put any other power after the brackets: (\log x)^{-1}."
            raise reading.error(script, "this superscript on a function has two readings", remedy)
    after = Factor(token)
    if _bracket_follows(row) and not _is_symbol(row[0]):
        after = Factor.of(row.pop(0))
        args = products.arguments(reading, after.atom, (",", "‖") if head == "kl" else (",",))
        _refuse_inner_power(reading, head, after)
        if head == "P" and len(args) > 1:
            args = [reading.call(token, "and", *args)]
    else:
        args = [_bare_argument(reading, head, token, row)]
    if head in ("E", "P", "Var", "Cov"):
        _require_chance(reading, token, args)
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


def _require_chance(reading: Reading, token: Node, args: list[Expr]) -> None:
    """Taken as a constant, an undeclared X would make false claims about its law come out true."""
    context = reading.context
    names = {getattr(part, "name", getattr(part, "head", "")) for arg in args for part in walk(arg)}
    laws = {name for name, type_ in context.types.items() if type_.kind in LAWS}
    if not laws or not names & {*laws, *context.values, *context.functions, *reading.scope}:
        remedy = 'Declare its random variables, as in for = { X = "random(k)" }.'
        raise reading.error(token, "nothing in this is random", remedy)


def _is_symbol(node: Node) -> bool:
    return symbol_of(Factor.of(node)) is not None


def _refuse_inner_power(reading: Reading, head: str, bracketed: Factor) -> None:
    """E(X - m)^2 mostly means the mean of the square, and log(1 + x)^n the logarithm of the power, but not always."""
    if head not in ("E", "log") or not bracketed.scripts:
        return
    items = bracketed.atom.children[1]
    inner = row_of_factors(items)
    lone = inner is not None and len(inner) == 1 and (_is_symbol(inner[0]) or head == "E")
    if not lone and not (head == "E" and bracket(bracketed.atom) == "[" and inner is not None):
        remedy = "Put the power inside a further pair of brackets, or bracket the whole function."
        raise reading.error(
            bracketed.scripts[0][1], f"this may act on the argument of `{head}` or on its value", remedy
        )


def _bare_argument(reading: Reading, head: str, token: Node, row: list[Node]) -> Expr:
    """One factor, as in log x and sin 2x. What follows must be another function, as in log n log m."""
    if not row or kind(row[0]) != "factor":
        raise reading.error(token, f"`{token}` has no argument", "Put its argument after it, in brackets.")
    first = row[0]
    products.refuse_open_end(reading, row)
    value = products.unit(reading, row)
    if isinstance(value, Number) and row and kind(row[0]) == "factor" and _is_symbol(row[0]):
        touching = not reading.text[reading.place(row[0]).offset - 1].isspace()
        if touching and kind(row[0].children[0]) == "LETTER" and "\\," not in _between(reading, first, row[0]):
            value = reading.call(row[0], "*", value, products.unit(reading, row))
    following = [node for node in row[:2] if kind(node) == "factor"][:1]
    if row and not (following and _starts_function(following[0]) and (row[0] != "/" or _starts_function(following[0]))):
        remedy = f"Put the argument of `{token}` in brackets."
        raise reading.error(row[0], f"cannot tell where the argument of `{token}` ends", remedy)
    return value


def _between(reading: Reading, first: Node, second: Node) -> str:
    return reading.text[reading.place(first).offset : reading.place(second).offset]


def _starts_function(node: Node) -> bool:
    symbol = symbol_of(Factor.of(node))
    if symbol is None:
        return False
    word = FUNCTION_NAMES.get(symbol.base, ALIASES.get(symbol.base, symbol.base))
    return symbol.base in _BLACKBOARD or (symbol.token.type == "WORD" and (word in ARITIES or word == "int"))


def _own_function(reading: Reading, symbol: Symbol, row: list[Node]) -> Expr | None:
    """A `let` or a declared function. Its first arguments may stand in a subscript, as in s_t or f_t(x)."""
    functions, token, args = reading.context.functions, symbol.token, []
    called = _bracket_follows(row, ("(", "["))
    name = symbol.name if symbol.name and symbol.name in functions and called else symbol.base
    if symbol.primes == 1 and symbol.stem in functions and name not in functions and called:
        return _slope(reading, symbol, row)
    if name not in functions or (symbol.name != name and reading.knows(symbol.name or "")):
        return None
    after = Factor(token)
    if name != symbol.name:
        args = indices.positions(reading, symbol.subscript, 1 if called else functions[name] or None)
    elif len(symbol.rest) == 1 and spelling(symbol.rest[0][1]).startswith("(") and not called:
        args = [factors.argument(reading, symbol.rest.pop()[1])]
    if called and (not args or len(args) < functions[name]):
        after = Factor.of(row.pop(0))
        args += products.arguments(reading, after.atom, (",", "‖"))
        for _, script in symbol.rest:
            if not spelling(script).isdigit():
                raise reading.error(script, "this superscript on a function has two readings", "Write f(x)^p.")
    if not args:
        if reading.knows(name) and name not in reading.context.types:
            return None
        return factors.scripted(reading, Name(name, place=reading.place(token)), Factor(token, symbol.rest))
    return factors.scripted(reading, reading.call(token, name, *args), Factor(token, symbol.rest + after.scripts))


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
    plain = symbol and not (symbol.rest or nabla.rest or nabla.subscript is not None)
    if not (symbol and plain and symbol.name in reading.context.functions and _bracket_follows(row[1:], ("(",))):
        remedy = r'Write \nabla f(x), and declare f, as in for = { f = "smooth_convex(d, L)" }.'
        raise reading.error(nabla.token, "cannot read this gradient", remedy)
    function, after = Name(str(symbol.name), place=reading.place(row.pop(0))), Factor.of(row.pop(0))
    gradient = reading.call(nabla.token, "grad", function, *products.arguments(reading, after.atom))
    return factors.scripted(reading, gradient, after)


def _indicator(reading: Reading, factor: Factor, row: list[Node]) -> Expr | None:
    if kind(factor.atom) != "decorated" or spelling(factor.atom) not in ("1", "bb1", "bbI"):
        return None
    if (event := factor.take("_")) is None:
        if not _bracket_follows(row):
            return None
        factor = Factor.of(row.pop(0))
        event = factor.atom
    test = factors.grouped(reading, event) if bracket(event) else None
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
