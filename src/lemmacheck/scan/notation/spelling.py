"""Names a piece of a formula that is not read, by its text, with a hole for each variable that stands alone in it."""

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
_OTHERS |= {("WORD", "int"): "∫", ("WORD", "E_bb"): "𝔼", ("PAIR", "/"): "frac", ("ROOT", "sqrt"): "√"}
_OTHERS |= {("SEPARATOR", "|"): " | ", ("SEPARATOR", "&"): " ", ("SEPARATOR", "‖"): " ‖ ", ("SEPARATOR", ":"): ": "}


def sign(token: Token) -> str:
    if token.type in ("OPEN", "CLOSE"):
        return (_OPEN if token.type == "OPEN" else _CLOSE).get(token, str(token))
    if token.type in ("RELATION", "AND", "OR", "NOT", "QUANTIFIER", "IMPLIES"):
        return f" {_SIGNS.get(token, token)} "
    return letter(token) if token.type == "LETTER" else _OTHERS.get((token.type, token), str(token))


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
    text, args, at = "", [], 0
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
