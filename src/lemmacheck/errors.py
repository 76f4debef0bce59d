"""The ways in which a run can fail without reaching a verdict."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches

_EXCERPT = 70


@dataclass(frozen=True)
class Place:
    """A position in one string of a claim, such as `assume[2]`."""

    field: str
    text: str
    offset: int = 0

    def pointer(self) -> list[str]:
        """The text around the position, and a caret under it."""
        start = max(0, self.offset - _EXCERPT)
        shown = "".join(c if c.isprintable() else " " for c in self.text[start : self.offset + _EXCERPT])
        return [shown, " " * (self.offset - start) + "^"]


class ClaimError(Exception):
    """Bad input: says what is wrong, where, and what to do about it."""

    def __init__(self, problem: str, remedy: str = "", place: Place | None = None) -> None:
        super().__init__(problem, remedy)
        self.problem, self.remedy, self.place = problem, remedy, place
        self.file: str | None = None
        self.line: int | None = None
        self.claim: str | None = None

    def within(self, file: str | None, line: int | None = None, claim: str | None = None) -> "ClaimError":
        self.file, self.line, self.claim = self.file or file, self.line or line, self.claim or claim
        return self

    def in_one_line(self) -> str:
        return f"{self.file}: {self.problem}. {self.remedy}"

    def __str__(self) -> str:
        origin = f"{self.file}:{self.line}: " if self.file and self.line else f"{self.file}: " if self.file else ""
        where = [f"[{self.claim}]"] if self.claim else []
        if self.place:
            where.append(f"{self.place.field}, column {self.place.offset + 1}:")
        lines = [" ".join([f"{origin}error:", *where, self.problem])]
        lines += [f"    {line}" for line in self.place.pointer()] if self.place else []
        return "\n".join([*lines, f"  {self.remedy}"] if self.remedy else lines)


class TooLarge(ClaimError):
    """The input is past one of the limits in `lemmacheck.limits`."""


class Unsupported(Exception):
    """A method does not apply to this claim. Never an error of the user, and never evidence."""


class Fault(Exception):
    """A fault of the tool itself, such as a certified witness against one of its own proofs."""


def plain(text: str) -> str:
    """A user's text on one line, in which neither a terminal nor a CI runner finds a command."""
    return "".join(c if c.isprintable() else " " for c in text).replace("##[", "## [")


def suggestion(word: str, known: Iterable[str], otherwise: str) -> str:
    close = get_close_matches(word, sorted(known), n=1)
    return f"Did you mean `{close[0]}`?" if close else otherwise
