"""TeX's tokens, each with its place in the source, and the ways in which a command takes arguments from them."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

DISPLAYS = frozenset(
    name + star
    for name in (
        *("equation", "align", "alignat", "flalign", "xalignat", "xxalignat", "gather", "multline", "eqnarray"),
        *("displaymath", "IEEEeqnarray", "dmath", "dgroup", "dseries", "empheq", "numcases", "subnumcases"),
    )
    for star in ("", "*")
)
_ENDS_DISPLAY = {f"{{{name}}}" for name in DISPLAYS}

# A run of letters is one token, which is split when a command takes a single letter. So is verbatim text.
_TOKEN = re.compile(
    r"""[A-Za-z]+ | \s+
    | %[^\n]*(?:\n[ \t]*+(?!\n))?
    | \\begin\s*\{(verbatim\*?|[BL]?Verbatim|lstlisting|minted|comment|filecontents\*?)\}.*?(?:\\end\s*\{\1\}|\Z)
    | \\(?:verb\*?|lstinline)([^A-Za-z\s{\[@*])[^\n]{0,500}?\2
    | \\(?:url|href)\{[^{}\n\#]*\}
    | \\[A-Za-z@]+ | \\. | \#[1-9\#] | .""",
    re.VERBOSE | re.DOTALL,
)


class Token(NamedTuple):
    """`start` and `end` are offsets in the source. What a macro's body gives has those of the whole call."""

    text: str
    start: int
    end: int


class Unreadable(Exception):
    """A command is not followed by what it needs, so it stays as it is."""


def tokenise(text: str, base: int = 0) -> list[Token]:
    return [Token(found[0], base + found.start(), base + found.end()) for found in _TOKEN.finditer(text)]


def written_at(place: Token, text: str) -> list[Token]:
    return [Token(found[0], place.start, place.end) for found in _TOKEN.finditer(text)]


def is_blank(text: str) -> bool:
    return text[0] == "%" or text.isspace()


def is_paragraph(text: str) -> bool:
    return text.isspace() and text.count("\n") > 1


def is_control_word(text: str) -> bool:
    return text[0] == "\\" and text[1:].replace("@", "a").isalpha()


def spelled(tokens: Iterable[Token]) -> list[str]:
    """The text of each token, with a space where a letter would otherwise run into the command before it."""
    texts, last = [], " "
    for text, _, _ in tokens:
        texts.append(" " + text if last[0] == "\\" and text[0].isalpha() and is_control_word(last) else text)
        last = text
    return texts


def joined(tokens: Iterable[Token]) -> str:
    """The tokens as LaTeX on one line, without comments."""
    return " ".join("".join(spelled(token for token in tokens if token.text[0] != "%")).split())


class Arguments:
    """Reads ahead in a stack of tokens, whose top is its end. Nothing leaves the stack before `commit`."""

    def __init__(self, stack: list[Token], math: bool = False) -> None:
        self.stack, self.math = stack, math
        self.at = self.farthest = len(stack)

    @classmethod
    def of(cls, tokens: Sequence[Token]) -> "Arguments":
        return cls(list(reversed(tokens)))

    def commit(self) -> None:
        del self.stack[self.at :]

    def rest(self) -> list[Token]:
        return self.stack[: self.at][::-1]

    def take(self) -> Token:
        if not self.at:
            raise Unreadable
        self.at -= 1
        return self.stack[self.at]

    def _after_blanks(self) -> int:
        at = self.at
        while at and is_blank(self.stack[at - 1].text):
            at -= 1
        return at

    def peek(self) -> str:
        """The next token that is not blank, or nothing at the end."""
        at = self._after_blanks()
        return self.stack[at - 1].text if at else ""

    def accept(self, text: str) -> bool:
        if self.peek() != text:
            return False
        self.at = self._after_blanks() - 1
        return True

    def single(self) -> Token:
        """The next token that is not blank, as TeX counts tokens."""
        self.at = self._after_blanks()
        text, start, end = token = self.take()
        if len(text) == 1 or not text.isalpha():
            return token
        verbatim = end - start == len(text)
        first = Token(text[0], start, start + 1 if verbatim else end)
        self.stack[self.at : self.at + 1] = [Token(text[1:], start + verbatim, end), first]
        self.at += 1
        return first

    def required(self) -> list[Token]:
        token = self.single()
        if token.text == "}" or (self.math and token.text == "$"):
            raise Unreadable
        return self.until("}") if token.text == "{" else [token]

    def name(self) -> str:
        return joined(self.required())

    def optional(self, opener: str = "[", closer: str = "]") -> list[Token] | None:
        return self.until(closer) if self.accept(opener) else None

    def until(self, *delimiter: str, opener: str = "") -> list[Token]:
        """What stands before the delimiter, outside braces. In a formula, it may not run past the formula's end."""
        stack, first, depth, nested = self.stack, self.at, 0, 0
        for at in range(first - 1, -1, -1):
            text = stack[at].text
            if not depth and text == delimiter[0] and self._stands_at(at, delimiter):
                if not nested:
                    self.at = at + 1 - len(delimiter)
                    return stack[at + 1 : first][::-1]
                nested -= 1
            elif not depth and text == opener:
                nested += 1
            elif text == "{":
                depth += 1
            elif text == "}":
                depth -= 1
            if depth < 0 or (self.math and self._ends_formula(at)):
                self.farthest = at
                raise Unreadable
        self.farthest = 0
        raise Unreadable

    def _stands_at(self, at: int, texts: Sequence[str]) -> bool:
        return at + 1 >= len(texts) and all(self.stack[at - i].text == text for i, text in enumerate(texts))

    def _ends_formula(self, at: int) -> bool:
        text = self.stack[at].text
        if text != r"\end":
            return text == r"\]" or is_paragraph(text)
        following = "".join(token.text for token in reversed(self.stack[max(0, at - 4) : at]))
        return following[: following.find("}") + 1] in _ENDS_DISPLAY
