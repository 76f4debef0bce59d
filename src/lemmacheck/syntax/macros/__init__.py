r"""Expands an author's macros, for claim files and for papers. It runs no TeX.

    macros = Macros.read(r"\newcommand{\norm}[1]{\lVert #1 \rVert}")
    expansion = macros.expand(r"\norm{x} \le 1")
    expansion.text                # \lVert x \rVert \le 1
    expansion.source_offset(7)    # 6, where the x stood

Nothing is guessed: a command that is not the author's, or that cannot be expanded, stays as it is.
"""

from bisect import bisect_right
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass
from itertools import accumulate

from lemmacheck.errors import ClaimError, Place, TooLarge
from lemmacheck.syntax.macros import conditionals, control, definitions
from lemmacheck.syntax.macros.expander import ENDLESS, Command, Expander
from lemmacheck.syntax.macros.meanings import Meaning
from lemmacheck.syntax.macros.tokens import Token, spelled, tokenise

_EXPANDABLE = control.EXPANDABLE | conditionals.EXPANDABLE
_COMMANDS = control.COMMANDS | conditionals.COMMANDS | definitions.COMMANDS


def new_expander(commands: Iterable[tuple[str, Command]] = (), kept: Container[str] = ()) -> Expander:
    """An expander of tokens that also obeys `commands`, and ignores definitions of the names in `kept`."""
    return Expander(_EXPANDABLE, _COMMANDS | dict(commands), kept)


@dataclass(frozen=True)
class Expansion:
    tokens: tuple[Token, ...]

    @property
    def text(self) -> str:
        return "".join(spelled(self.tokens))

    def source_offset(self, offset: int) -> int:
        """Where the character at `offset` of `text` came from: its own place, or that of the macro that gave it."""
        ends = list(accumulate(map(len, spelled(self.tokens))))
        index = bisect_right(ends, offset)
        if index == len(ends):
            return self.tokens[-1].end if ends else 0
        text, start, end = self.tokens[index]
        return max(start, end - (ends[index] - offset)) if end - start == len(text) else start


@dataclass(frozen=True)
class Macros:
    meanings: Mapping[str, Meaning]

    @classmethod
    def read(cls, text: str, field: str = "macros") -> "Macros":
        """The definitions in a preamble. All else in it is passed over."""
        expander = new_expander()
        output = expander.run(tokenise(text))
        for token in expander.malformed:
            remedy = r"Check its braces. A definition looks like \newcommand{\name}[1]{... #1 ...}."
            raise ClaimError(f"cannot read this `{token.text}`", remedy, Place(field, text, token.start))
        _refuse_unexpanded(expander, [t for t in output if expander.unexpanded.get(t) == ENDLESS], field, text)
        return cls(expander.meanings)

    def expand(self, text: str, field: str = "claim") -> Expansion:
        """Expands a formula. An author's macro that stays would be misread as a built-in, so it is refused."""
        expander = new_expander()
        expander.meanings, expander.math = dict(self.meanings), True
        output = expander.run(tokenise(text))
        _refuse_unexpanded(expander, output, field, text)
        return Expansion(tuple(output))


def _refuse_unexpanded(expander: Expander, tokens: list[Token], field: str, text: str) -> None:
    for token in tokens:
        if reason := expander.unexpanded.get(token):
            error = TooLarge if reason == ENDLESS else ClaimError
            place = Place(field, text, token.start)
            raise error(f"cannot expand `{token.text}`: {reason}", "Write out what it stands for.", place)
