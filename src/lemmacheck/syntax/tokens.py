"""Cuts an expression into tokens, and reads typographic mathematics as its plain spelling."""

import re
import unicodedata
from typing import NamedTuple

from lemmacheck import limits
from lemmacheck.errors import ClaimError, Place, TooLarge

KEYWORDS = frozenset(["and", "or", "not", "if", "else", "for", "in"])

# Between vectors these may mean an inner or a cross product.
_DOTS = "×·⋅∙"
_SPELLINGS = {
    **dict.fromkeys("−–‐‑﹣－", "-"),
    **dict.fromkeys(f"{_DOTS}∗", "*"),
    **dict.fromkeys("÷∕⁄", "/"),
    **dict.fromkeys("≤⩽≦", "<="),
    **dict.fromkeys("≥⩾≧", ">="),
    **{"≠": "!=", "≲": "<~", "≳": ">~", "=": "==", "**": "^", "∧": "and", "∨": "or", "¬": "not", "∈": "in"},
}
_RAISED, _LOWERED = "⁰¹²³⁴⁵⁶⁷⁸⁹", "₀₁₂₃₄₅₆₇₈₉"
_FRACTIONS = "¼½¾⅓⅔⅕⅖⅗⅘⅙⅚⅛⅜⅝⅞"
_NOT_IN_NAMES = f"{_RAISED}{_FRACTIONS}ⁿᵀ"
# Text within a formula may hold formulas of its own.
_IN_FORMULA = r"(?:\\(?:text[a-z]*|mbox|tag)\s*\{(?:[^{}]|\{[^{}]*+\})*+\}|[^$])++"
FORMULA = rf"\$\${_IN_FORMULA}\$\$|\${_IN_FORMULA}\$"
_TOKEN = re.compile(
    rf"""(?P<space>[\s\u200b\ufeff]+)
    | (?P<latex>{FORMULA})
    | (?P<quoted>`[^`\n]+`)
    | (?P<number>(?:[0-9]+(?:_[0-9]+)*(?:\.(?!\.)[0-9]*)?|\.[0-9]+)(?:[eE][-+−]?[0-9]+)?)
    | (?P<raised>⁻?[{_RAISED}]+)
    | (?P<lowered>[{_LOWERED}]+)
    | (?P<fraction>[{_FRACTIONS}])
    | (?P<name>[^\W\d{_NOT_IN_NAMES}{_LOWERED}](?:[^\W{_NOT_IN_NAMES}]|[\u0300-\u036f])*['′’]*|∞)
    | (?P<symbol>\*\*|//|<=|>=|==|!=|<~|>~|\.\.|\.T\b|[-+*/^%@<>=()\[\],:~|‖√ᵀ⟨⟩⌊⌋⌈⌉]
        | {"|".join(map(re.escape, _SPELLINGS))})
    """,
    re.VERBOSE,
)
_ADVICE = {
    "{": "Group with round brackets, or put LaTeX between $ signs.",
    "\\": "Put LaTeX between $ signs, in a single-quoted string.",
    "`": "Close the name with a second backtick.",
    "$": "Close the formula with a second $.",
    "!": "Write factorial(n), or `not` for negation.",
    "&": "Write `and`.",
    "∇": "Write grad(f, x) for a function of a class, or diff(formula, x).",
    **dict.fromkeys("⇒⟹→", "Write implies(a, b), or put the premise in `assume`."),
    **dict.fromkeys("∑∏∫", "Write sum(a[i] for i in range(n)), prod(...) or integral(f, x, a, b)."),
    ".": "The only attribute is `.T`; call functions by their bare names, as in log(x).",
    **dict.fromkeys("\"'“”‘’", "Remove the quotation mark: an expression holds no text."),
}


class Token(NamedTuple):
    kind: str
    text: str
    offset: int


def plain_name(name: str) -> str:
    """One spelling for names that look alike: x₁ is x_1, and ϵ is ε."""
    name = re.sub(f"[{_LOWERED}]+", lambda digits: f"_{digits[0]}", name)
    return unicodedata.normalize("NFKC", re.sub("[′’]", "'", name))


def spelled_out(name: str) -> str:
    """The name with its Greek letters in Latin ones, so that λ_1 and lambda_1 can be told to be the same."""

    def latin(letter: re.Match[str]) -> str:
        description = unicodedata.name(letter[0], "")
        word = description.rpartition(" ")[2].lower().replace("lamda", "lambda")
        return word.title() if "CAPITAL" in description else word

    return re.sub("[Α-Ωα-ω]", latin, name)


def is_dot_or_cross(operator: Place | None) -> bool:
    return operator is not None and operator.text.startswith(tuple(_DOTS), operator.offset)


def tokenise(text: str, field: str) -> list[Token]:
    if len(text) > limits.EXPRESSION_CHARACTERS:
        problem = f"the expression is longer than the limit of {limits.EXPRESSION_CHARACTERS:,} characters"
        raise TooLarge(problem, "Name its parts with `let`.", Place(field, text))
    tokens, offset = [], 0
    while offset < len(text):
        found = _TOKEN.match(text, offset)
        if not found:
            advice = _ADVICE.get(text[offset], "Remove it, or see docs/language.md for the operators.")
            raise ClaimError(f"cannot read the character {text[offset]!r}", advice, Place(field, text, offset))
        kind, word = str(found.lastgroup), found[0]
        if kind == "name":
            word = "inf" if word == "∞" else plain_name(word)
            kind = "symbol" if word in KEYWORDS else kind
        elif kind == "quoted":
            kind = "name"
        elif kind == "symbol":
            word = _SPELLINGS.get(word, word)
        elif kind != "latex":
            word = unicodedata.normalize("NFKC", word).replace("−", "-").replace("⁄", "/")
        if kind != "space":
            tokens.append(Token(kind, word, offset))
        offset = found.end()
    return [*tokens, Token("end", "", len(text))]
