"""Cuts an expression into tokens, and reads typographic mathematics as its plain spelling."""

import re
import unicodedata
from typing import NamedTuple

from lemmacheck import limits
from lemmacheck.errors import ClaimError, Place, TooLarge
from lemmacheck.syntax.glyphs import (
    DOTS,
    FRACTIONS,
    LOWERED,
    LOWERED_DIGITS,
    LOWERED_LETTERS,
    RAISED_DIGITS,
    RAISED_LETTERS,
    SPELLINGS,
    TYPESET_LETTERS,
    ordinary,
    plain_name,
)

__all__ = ["FORMULA", "KEYWORDS", "Token", "is_dot_or_cross", "plain_name", "spelled_out", "tokenise"]

KEYWORDS = frozenset(["and", "or", "not", "if", "else", "for", "in"])

# Text within a formula may hold formulas of its own.
_IN_FORMULA = r"(?:\\(?:text[a-z]*|mbox|tag)\s*\{(?:[^{}]|\{[^{}]*+\})*+\}|[^$])++"
FORMULA = rf"\$\${_IN_FORMULA}\$\$|\${_IN_FORMULA}\$"
_NOT_IN_NAMES = f"{RAISED_DIGITS}{RAISED_LETTERS}{LOWERED}{FRACTIONS}ᵀ\u02b0-\u02ff"
_RAISED = f"{RAISED_DIGITS}{RAISED_LETTERS}⁺⁻⁽⁾"
_LETTER = rf"[^\W\d{_NOT_IN_NAMES}]"
_ACCENT = "[\u0300-\u0337\u0339-\u036f]"
_NAME_END = rf"""(?:[{LOWERED_DIGITS}{LOWERED_LETTERS}][{LOWERED}]*(?:_\w+)?|[₊₋](?!\w))?['′’″]*"""
# A star is part of a name where no factor follows it, or a sign that is set off like a binary one.
_STAR = r"\^[*∗]|\^?[⋆★]|[*∗](?!\*)(?=\s+[-+−–]\s|\s*(?:[)\],<>=≤≥≠/^²⟩]|!=|\Z)|[|‖∥](?:[\s²^]|\Z))"
_TOKEN = re.compile(
    rf"""(?P<space>[\s\u200b\ufeff\u2061]+)
    | (?P<latex>{FORMULA})
    | (?P<quoted>`[^`\n]+`)
    | (?P<number>(?:[0-9]+(?:_[0-9]+)*(?:\.(?!\.)[0-9]*)?|\.[0-9]+)(?:[eE][-+−]?[0-9]+)?)
    | (?P<raised>⁻?[{RAISED_DIGITS}]++(?![{_RAISED}]))
    | (?P<exponent>[{_RAISED}]+)
    | (?P<lowered>[{LOWERED_DIGITS}]+)
    | (?P<fraction>[{FRACTIONS}])
    | (?P<name>(?P<stem>(?:{_LETTER}(?:[^\W{_NOT_IN_NAMES}]|{_ACCENT})*|(?<=[|‖∥])(?=[{LOWERED_LETTERS}])){_NAME_END})
        (?P<star>{_STAR})?|∞)
    | (?P<symbol>\*\*|//|<=|>=|==|!=|<~|>~|\.\.|\.T\b|{"|".join(map(re.escape, sorted(SPELLINGS, key=len)[::-1]))}
        | [-+*/^%@<>=()\[\],:~|‖√ᵀ⟨⟩⌊⌋⌈⌉])
    """,
    re.VERBOSE,
)
_SYNONYMS = dict.fromkeys(("∞", "infty", "infinity", "Infinity", "Inf"), "inf") | {"log_2": "log2", "log_10": "log10"}
_SQUARED = ("log", "ln", "log2", "log10", "sin", "cos", "tan", "sinh", "cosh", "tanh", "sech", "sec", "csc", "cot", "Φ")
_SPELLED_IN_ITALICS = (*_SQUARED, *KEYWORDS, "exp", "max", "min", "sqrt", "abs", "det")
_LONGEST_LINE = 1_000
_RELATIONS = ("<", "<=", ">", ">=", "==", "!=", "<~", ">~")
_OPENERS, _CLOSERS = ("(", "[", "⟨", "⌊", "⌈"), (")", "]", "⟩", "⌋", "⌉")
# A full stop, or the number that a display has in its margin.
_ENDING = re.compile(r"(?:\s*+[.,;])?(?:(?:\s{2,}+|\t|(?<=[.,;])\s)\((?:[A-Z]\.?)?[0-9]+(?:\.[0-9]+)*[a-z]?\))?\s*+\Z")
_ADVICE = {
    "{": "Group with round brackets, or put LaTeX between $ signs.",
    "\\": "Put LaTeX between $ signs, in a single-quoted string.",
    "`": "Close the name with a second backtick.",
    "$": "Close the formula with a second $.",
    "!": "Write factorial(n), or `not` for negation.",
    "&": "Write `and`.",
    "∇": "Write grad(f, x) for a function of a class, or diff(formula, x).",
    "∀": "All variables are quantified already: put their conditions in `assume`, or write all(... for i in 1..n).",
    **dict.fromkeys("ˆ˜¯ˉ", "Write x^2 if it is a power, or a name such as x_hat or x_bar if it is an accent."),
    **dict.fromkeys("⇒⟹→", "Write implies(a, b), or put the premise in `assume`."),
    **dict.fromkeys("∑∏∫", "Write sum(a[i] for i in range(n)), prod(...) or integral(f, x, a, b)."),
    ".": "The only attribute is `.T`; call functions by their bare names, as in log(x).",
    **dict.fromkeys("\"'“”‘’", "Remove the quotation mark: an expression holds no text."),
}


class Token(NamedTuple):
    kind: str
    text: str
    offset: int


def spelled_out(name: str) -> str:
    """The name with its Greek letters in Latin ones, so that λ_1 and lambda_1 can be told to be the same."""

    def latin(letter: re.Match[str]) -> str:
        description = unicodedata.name(letter[0], "")
        word = description.rpartition(" ")[2].lower().replace("lamda", "lambda")
        return word.title() if "CAPITAL" in description else word

    return name if name.isascii() else re.sub("[Α-Ωα-ω]", latin, name)


def is_dot_or_cross(operator: Place | None) -> bool:
    return operator is not None and operator.text.startswith(tuple(DOTS), operator.offset)


def tokenise(text: str, field: str) -> list[Token]:
    if len(text) > limits.EXPRESSION_CHARACTERS:
        problem = f"the expression is longer than the limit of {limits.EXPRESSION_CHARACTERS:,} characters"
        raise TooLarge(problem, "Name its parts with `let`.", Place(field, text))
    return [*_Cutter(text, field).run(), Token("end", "", len(text))]


class _Cutter:
    def __init__(self, text: str, field: str) -> None:
        self.text, self.field = text, field
        self.tokens: list[Token] = []
        # The end of the last token.
        self.end = 0
        self.has_compared = False
        # Pasted from a page, with no script left in it.
        self.is_flat = not text.isascii() and not re.search(f"[{_RAISED}^]", text)
        # For each open bracket, the power that follows its partner, as in log²(x).
        self.open: list[Token | None] = []
        # The positions of the open bars among the tokens, and that at which the last pair of bars began.
        self.bars: list[int] = []
        self.last_pair = 0

    def error(self, problem: str, remedy: str, offset: int) -> ClaimError:
        return ClaimError(problem, remedy, Place(self.field, self.text, offset))

    def run(self) -> list[Token]:
        offset = 0
        while offset < len(self.text) and not (self.tokens and _ENDING.match(self.text, offset)):
            found = _TOKEN.match(self.text, offset)
            if not found or not found[0]:
                advice = _ADVICE.get(self.text[offset], "Remove it, or see docs/language.md for the operators.")
                raise self.error(f"cannot read the character {self.text[offset]!r}", advice, offset)
            if found.lastgroup != "space":
                self.read(str(found.lastgroup), found)
                self.end = found.end()
            offset = found.end()
        return self.tokens

    def read(self, kind: str, found: re.Match[str]) -> None:
        word, start = found[0], found.start()
        if kind == "name":
            self.name(found)
        elif kind == "exponent":
            self.exponent(found)
        elif kind == "symbol":
            self.refuse_lost_script(found)
            self.add(Token(kind, SPELLINGS.get(word, word), start))
        else:
            text = word if kind in ("latex", "quoted") else ordinary(word)
            self.add(Token("name" if kind == "quoted" else kind, text, start))

    @property
    def last(self) -> Token:
        return self.tokens[-1] if self.tokens else Token("", "", 0)

    @property
    def follows_operand(self) -> bool:
        return self.last.kind not in ("", "symbol") or self.last.text in (*_CLOSERS, "ᵀ", ".T", "|", "‖")

    def add(self, token: Token) -> None:
        is_operand = token.kind != "symbol" or token.text in (*_OPENERS, "√")
        if self.follows_operand and (is_operand or token.text in ("-", "+", "|", "‖")):
            self.weigh_space(token, is_operand)
        if self.last.text == "ᵀ" and is_operand and token.offset == self.end and token.kind != "raised":
            self.tokens += [Token("symbol", "@", token.offset)] * (token.text != "[")
        if token.text in ("|", "‖"):
            self.bar(token)
        if token.text in _OPENERS:
            self.open.append(self.power_of_function() if token.text == "(" else None)
        self.tokens.append(token)
        self.has_compared |= token.text in _RELATIONS
        if token.text in _CLOSERS and self.open and (power := self.open.pop()):
            self.tokens.append(power)

    def bar(self, token: Token) -> None:
        """Supplies the `*` in L‖x‖ and in ‖x‖‖y‖."""
        is_inside = bool(self.bars) and self.bars[-1] < len(self.tokens) - 1 and self.follows_operand
        if is_inside and self.tokens[self.bars[-1]].text == token.text:
            self.last_pair = self.bars.pop()
            return
        is_after_pair = self.last.text in ("|", "‖") or self.last.kind == "lowered" or self.last.text[:1] == "_"
        if not self.bars and (is_after_pair or re.fullmatch(r"(?![EPf]$)[^\W\d](_\w+)?'*", self.last.text)):
            self.times(self.last_pair if is_after_pair else len(self.tokens) - 1, token)
        self.bars.append(len(self.tokens))

    def times(self, first: int, token: Token) -> None:
        """Puts `*` before the token. The factor before it starts at the position `first`."""
        before = next(
            (self.tokens[at] for at in reversed(range(first)) if self.tokens[at].text not in ("-", "+")), token
        )
        if before.text in ("/", "//", "%", "^", "√"):
            remedy = f"Put brackets around what `{before.text}` acts on, or write `*` here."
            raise self.error("a product without `*` has two readings here", remedy, token.offset)
        self.tokens.append(Token("symbol", "*", token.offset))

    def power_of_function(self) -> Token | None:
        if self.last.kind != "raised" or len(self.tokens) < 2:
            return None
        name = self.tokens[-2].text
        if name in _SQUARED and self.last.text[0] != "-":
            return self.tokens.pop()
        if name in (*_SQUARED, "f", "g", "h", "F"):
            remedy = (
                f"Write {name}(x)^p for a power of the value, or {name}^p*(x) for a product. Name an inverse apart."
            )
            raise self.error("this superscript on a function has two readings", remedy, self.last.offset)
        return None

    def weigh_space(self, token: Token, is_operand: bool) -> None:
        """Space may stand inside a product, between two conditions, or before the number of an equation."""
        gap = self.text[self.end : token.offset]
        if not gap or self.open:
            return
        line = self.text[token.offset : token.offset + _LONGEST_LINE].partition("\n")[0]
        both_compare = self.has_compared and re.search("[<>=≤≥≠⩽⩾]", line)
        if "\n" in gap and (both_compare or self.last.kind == token.kind == "latex"):
            if not (self.field.startswith("assume") and token.text not in ("-", "+")):
                remedy = "Put `and` between the lines if they are two conditions, or else make them one line."
                raise self.error(
                    "this line may go on from the last, or be a condition of its own", remedy, token.offset
                )
            self.tokens.append(Token("symbol", "and", token.offset))
            self.has_compared = False
        elif is_operand and token.kind != "latex" and self.last.text not in ("|", "‖", "given"):
            is_bound = self.last.text in ("0", "1") and both_compare and self.tokens[-2].text in (*_RELATIONS, "-")
            is_product = self.last.kind in ("number", "fraction", "raised") or self.last.text == ")"
            is_word = token.text == "given"
            if is_product and not is_word and (len(gap) > 1 or gap in "\t\n" or is_bound):
                remedy = "Write `*` if it is a product, or `and` if another condition begins here."
                raise self.error("this space has two readings", remedy, token.offset)
            if is_product and re.fullmatch(r"\((?:[A-Z]\.)?[0-9]+(?:\.[0-9]+)*\)\s*", line):
                raise self.error(
                    "this may be a factor or an equation's number", "Write `*`, or remove it.", token.offset
                )

    def name(self, found: re.Match[str]) -> None:
        written, start = found["stem"] or found[0], found.start()
        word = self.starred(found)
        if word == "∞" and (self.last.text, self.end) == ("‖", start):
            word = "_inf"
        if self.is_flat and word in tuple("dkmnptT") and (self.last.text, self.end) == (")", start):
            remedy = f"Write )*{word} for a product, or )^{word} for a power."
            raise self.error(f"`{word}` may be a factor, or a power that was copied flat", remedy, start)
        letters = re.match(f"[{TYPESET_LETTERS}]+(?={_LETTER}|[0-9])", written)
        is_typeset = bool(re.match(f"[{TYPESET_LETTERS}]", written)) and word not in _SPELLED_IN_ITALICS
        if letters and is_typeset and "_" not in written[: letters.end() + 1]:
            self.refuse_flattened(written, start)
            for position, letter in enumerate(letters[0]):
                self.factor(plain_name(letter), start + position, is_glued=position > 0 or self.follows_letter(start))
            rest = _TOKEN.match(self.text, start + letters.end())
            assert rest
            self.factor(self.starred(rest), rest.start(), is_glued=True)
        elif word in KEYWORDS:
            self.add(Token("symbol", word, start))
        else:
            after_subscript = self.end == start and self.text[start - 1 : start] in tuple(LOWERED)
            is_glued = self.last.kind == "name" and (after_subscript or (is_typeset and self.follows_letter(start)))
            self.factor(_SYNONYMS.get(word, word), start, is_glued)

    @staticmethod
    def starred(found: re.Match[str]) -> str:
        word = plain_name(found["stem"] or found[0])
        return re.sub("^[^_']*", r"\g<0>_star", word, count=1) if found["star"] else word

    def follows_letter(self, start: int) -> bool:
        is_typeset = re.match(f"[{TYPESET_LETTERS}]", self.text[self.last.offset :][:1])
        is_near = self.text[self.end : start] in ("", " ")
        return self.last.kind == "name" and bool(is_typeset) and is_near and self.last.text not in _SPELLED_IN_ITALICS

    def factor(self, name: str, offset: int, is_glued: bool) -> None:
        if is_glued:
            self.times(len(self.tokens) - 1, Token("name", name, offset))
        self.add(Token("name", name, offset))

    def refuse_flattened(self, written: str, start: int) -> None:
        """A PDF gives x_i and x^2 as two letters in a row, like a product."""
        word = ordinary(written)
        if script := re.search("(?<=.)(?:[0-9]|[ijkmnstT])|(?<=e).", word.partition("_")[0]):
            pair = written[script.start() - 1 : script.end()]
            alone = [re.search(rf"(?<![^\W\d{_NOT_IN_NAMES}]){letter}(?!{_LETTER})", self.text) for letter in pair]
            if script[0].isdigit() or not all(alone) or ordinary(pair)[0] == "e":
                a, b = map(ordinary, pair)
                remedy = f"Write {a}*{b} for a product, {a}_{b} for a subscript, or {a}^{b} for a power."
                raise self.error(f"`{pair}` has several readings", remedy, start + script.start() - 1)

    def refuse_lost_script(self, found: re.Match[str]) -> None:
        if found.start() != self.end or not self.tokens:
            return
        if found[0] == "−" and self.last.text in ("e", "10") and re.match(r"\S", self.text[found.end() :][:1]):
            remedy = f"Write {self.last.text}^(-...) for a power, or put spaces around the minus sign."
            raise self.error("this may be a power or a difference", remedy, found.start())
        if found[0] == "∗" and self.last.kind == "name" and re.match(r"[-+−]|\s+[^\s]", self.text[found.end() :]):
            remedy = f"Write {self.last.text}_star for a name, or `*` for a product."
            raise self.error("this star may be a superscript or a product", remedy, found.start())

    def exponent(self, found: re.Match[str]) -> None:
        """A superscript such as ⁿ⁺¹, as ^(n + 1)."""
        start = found.start()
        if found[0][0] == "⁽" or found[0][-1] in "⁺⁻" or self.text.startswith(("^", "**", "["), found.end()):
            raise self.error("this may be a power or part of a name", "Write x^(k) or a name such as x_k.", start)
        if self.last.text in _SQUARED and self.text.startswith("(", found.end()):
            raise self.error("cannot read this superscript on a function", f"Write {self.last.text}(x)^p.", start)
        self.tokens += [Token("symbol", "^", start), Token("symbol", "(", start)]
        for piece in re.finditer(f"[{RAISED_DIGITS}]+|.", found[0]):
            word, offset = ordinary(piece[0]), start + piece.start()
            kind = "number" if word.isdigit() else "name" if word.isalpha() else "symbol"
            if self.last.kind == "name" and (kind != "symbol" or word == "("):
                self.tokens.append(Token("symbol", "*", offset))
            self.tokens.append(Token(kind, word, offset))
        self.tokens.append(Token("symbol", ")", found.end() - 1))
