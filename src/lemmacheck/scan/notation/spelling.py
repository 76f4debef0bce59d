"""Names a piece of a formula that is not read, by its text, with a hole for each variable that stands alone in it."""

import functools
from collections.abc import Callable, Iterable

from lark import Token

from lemmacheck.reading.latex.syntax import Node, leaves
from lemmacheck.scan.notation.symbols import HOLE
from lemmacheck.scan.notation.tokens import Parsed, decorated, letter
from lemmacheck.syntax.tree import Expr

_OPEN = {"brace": "{", "<": "⟨", "floor": "⌊", "ceil": "⌈", "cases": "cases(", "matrix": "["}
_CLOSE = {"brace": "}", "(": ")", "[": "]", "{": "}", "<": "⟩", "floor": "⌋", "ceil": "⌉", "cases": ")", "matrix": "]"}
_SIGNS = {"==": "=", "<=": "≤", ">=": "≥", "!=": "≠", r"\in": "∈", r"\preceq": "⪯", r"\succeq": "⪰", r"\prec": "≺"}
_SIGNS |= {r"\succ": "≻", "and": "∧", "or": "∨", "not": "¬", "all": "∀", "any": "∃", "implies": "⇒", "iff": "⇔"}
_OTHERS = {("TIMES", "."): "·", ("TIMES", "*"): "×", ("MARK", "star"): "⋆", ("MARK", "top"): "ᵀ", ("DOTS", ""): "…"}
_OTHERS |= {("MARK", "plus"): "⁺", ("MARK", "positive"): "₊", ("SEPARATOR", "row"): "; ", ("SEPARATOR", ","): ", "}
_OTHERS |= {("WORD", "nabla"): "∇", ("WORD", "partial"): "∂", ("WORD", "sum"): "Σ", ("WORD", "prod"): "∏"}
_OTHERS |= {
    ("WORD", "minus"): "-",
    ("WORD", "plus"): "+",
    ("WORD", "int"): "∫",
    ("WORD", "E_bb"): "𝔼",
    ("PAIR", "/"): "frac",
    ("ROOT", "sqrt"): "√",
}
_OTHERS |= {("SEPARATOR", "|"): " | ", ("SEPARATOR", "&"): " ", ("SEPARATOR", "‖"): " ‖ ", ("SEPARATOR", ":"): ": "}


def sign(token: Token) -> str:
    return _sign(token.type, token.value)


@functools.lru_cache(maxsize=4096)
def _sign(kind: str, value: str) -> str:
    if kind in ("OPEN", "CLOSE"):
        return (_OPEN if kind == "OPEN" else _CLOSE).get(value, str(value))
    if kind in ("RELATION", "AND", "OR", "NOT", "QUANTIFIER", "IMPLIES"):
        return f" {_SIGNS.get(value, value)} "
    return letter(value) if kind == "LETTER" else _OTHERS.get((kind, value), str(value))


def spelled(
    parsed: Parsed, nodes: Iterable[Node], variable: Callable[[str, bool], Expr | None]
) -> tuple[str, list[Expr]]:
    """`variable` gets each letter and whether it stands alone, and answers with what fills its hole, if it gets one."""
    tokens = [
        token
        for node in nodes
        for leaf in leaves(node)
        for token in (parsed.unparsed[leaf.start_pos or 0] if (leaf.type, leaf) == ("WORD", "") else [leaf])
    ]
    tokens, text, args, at = _as_printed(tokens), "", [], 0
    while at < len(tokens):
        name, after = _symbol(tokens, at)
        following = tokens[after] if after < len(tokens) else Token("END", "")
        is_alone = following.type not in ("SCRIPT", "MARK") and (following.type, following) != ("OPEN", "(")
        if name and (value := variable(name, is_alone)) is not None:
            args.append(value)
            name = HOLE
        text += name or (f"{tokens[at] or 'bold'}" if tokens[at].type == "DECORATION" else sign(tokens[at]))
        at = after
    return " ".join(text.split()), args


def _as_printed(tokens: list[Token]) -> list[Token]:
    """Without the braces around one character or one word, and with the scripts in one order."""
    kept: list[Token] = []
    for token in tokens:
        kept.append(token)
        if token.type == "CLOSE" and token == "brace" and len(kept) > 2 and kept[-3].type == "OPEN":
            is_argument = len(kept) > 3 and kept[-4].type in ("SCRIPT", "PAIR", "ROOT", "CLOSE")
            if len(sign(kept[-2])) == 1 or not is_argument:
                kept[-3:] = kept[-2:-1]
    for at, token in enumerate(kept):
        if token.type == "SCRIPT" and token == "_" and (end := _end_of_script(kept, at)) < len(kept):
            if kept[end].type == "MARK" and kept[end] in ("'", "star"):
                kept[at : end + 1] = [kept[end], *kept[at:end]]
        elif (token.type, token) in (("SCRIPT", "^"), ("MARK", "top")):
            middle = _end_of_script(kept, at) if token == "^" else at + 1
            if middle < len(kept) and (kept[middle].type, kept[middle]) == ("SCRIPT", "_"):
                end = _end_of_script(kept, middle)
                kept[at:end] = kept[middle:end] + kept[at:middle]
    return kept


def _end_of_script(tokens: list[Token], start: int) -> int:
    depth = 0
    for at in range(start + 1, len(tokens)):
        depth += (tokens[at].type == "OPEN") - (tokens[at].type == "CLOSE")
        if depth <= 0 and tokens[at].type != "DECORATION":
            return at + 1
    return len(tokens)


def _symbol(tokens: list[Token], at: int) -> tuple[str, int]:
    """The decorated letter that starts here, and where it ends. If there is none, "" and the next token."""
    token = tokens[at]
    name, after = (letter(token) if token.type == "LETTER" else ""), at + 1
    if token.type == "DECORATION" and after < len(tokens):
        name, after = _symbol(tokens, after)
        name = name and decorated(name, token)
    elif (
        (token.type, token) == ("OPEN", "brace")
        and after < len(tokens)
        and tokens[at - 1].type not in ("SCRIPT", "PAIR")
    ):
        name, after = _symbol(tokens, after)
        is_closed = after < len(tokens) and tokens[after].type == "CLOSE"
        name, after = name if is_closed else "", after + 1
    while name and after < len(tokens) and (tokens[after].type, tokens[after]) == ("MARK", "'"):
        name, after = name + "′", after + 1
    return name, after if name else at + 1
