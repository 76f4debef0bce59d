"""A report apart from its format. A plain `str` is always text, and only `Math` holds markup, made by our printer."""

import re
from dataclasses import dataclass
from typing import TypeAlias

from lemmacheck.output.report.pictures.drawing import Drawing


@dataclass(frozen=True)
class Math:
    latex: str


@dataclass(frozen=True)
class Mono:
    text: str


@dataclass(frozen=True)
class Kind:
    """A verdict's name."""

    text: str


@dataclass(frozen=True)
class Link:
    """A claim's id, leading to the section with this number."""

    text: str
    section: int


Inline: TypeAlias = str | Math | Mono | Kind | Link
Text: TypeAlias = tuple[Inline, ...]


@dataclass(frozen=True)
class Paragraph:
    text: Text
    # Set off from the rest, as a passage that could be quoted to the authors.
    quoted: bool = False


@dataclass(frozen=True)
class Facts:
    rows: tuple[tuple[str, Text], ...]
    is_statement: bool = False


@dataclass(frozen=True)
class Grid:
    title: str
    header: tuple[str, ...]
    rows: tuple[tuple[Text, ...], ...]


@dataclass(frozen=True)
class Figure:
    drawing: Drawing
    caption: Text


@dataclass(frozen=True)
class Listing:
    """Code. With a file name it is an attachment, which stays out of the reader's way."""

    title: str
    language: str
    text: str
    file: str = ""


Block: TypeAlias = Paragraph | Facts | Grid | Figure | Listing


@dataclass(frozen=True)
class Section:
    title: str
    kind: str
    blocks: tuple[Block, ...]


@dataclass(frozen=True)
class Report:
    title: str
    opening: tuple[Block, ...]
    sections: tuple[Section, ...]


def printable(text: str, keep: str = "") -> str:
    """Control characters, and those that turn the direction of writing, become spaces."""
    return "".join(c if c.isprintable() or c in keep else " " for c in text)


def attachments(report: Report) -> list[Listing]:
    return [b for section in report.sections for b in section.blocks if isinstance(b, Listing) and b.file]


_STRUCTURE = re.compile(
    r"(?P<open>\\left(?![a-z])(?:\\[A-Za-z]+|.)|\\begin|\\l(?:[vV]ert|floor|ceil|angle|brace)|[{(\[])"
    r"|(?P<close>\\right(?![a-z])(?:\\[A-Za-z]+|.)|\\end|\\r(?:[vV]ert|floor|ceil|angle|brace)|[})\]])"
    r"|(?P<cut> (?:[-+<=>]|\\(?:le|ge|ne|lesssim|gtrsim|preceq|land|lor|Rightarrow)) )"
)


def breakable(latex: str) -> list[str]:
    """The formula, cut before each relation and sign that stands outside all brackets."""
    cuts, depth = [0], 0
    for found in _STRUCTURE.finditer(latex):
        depth += (found.lastgroup == "open") - (found.lastgroup == "close")
        cuts += [found.start()] if found.lastgroup == "cut" and not depth else []
    return [latex[start:stop] for start, stop in zip(cuts, [*cuts[1:], len(latex)], strict=True)]
