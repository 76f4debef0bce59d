"""A report apart from its format. A plain `str` is always text, and only `Math` holds markup, which is vetted."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from lemmacheck.output.report.pictures.drawing import Drawing


@dataclass(frozen=True)
class Math:
    latex: str
    # For a passage that is to be copied from a page, where MathML would lose its fraction bars.
    plain: str = field(default="", compare=False)


@dataclass(frozen=True)
class Mono:
    text: str


@dataclass(frozen=True)
class Badge:
    """A word such as a verdict, coloured by a standing."""

    text: str
    standing: str


@dataclass(frozen=True)
class Link:
    text: str
    anchor: str


Inline: TypeAlias = str | Math | Mono | Badge | Link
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
    is_folded: bool = False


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


@dataclass(frozen=True)
class Bullets:
    items: tuple[Text, ...]


@dataclass(frozen=True)
class Panel:
    """A part of the opening. A page lays panels side by side, and styles each by its `kind`."""

    title: str
    kind: str
    blocks: tuple["Block", ...]


@dataclass(frozen=True)
class Section:
    title: str
    badge: Badge | None
    blocks: tuple["Block", ...]
    anchor: str = ""
    # A page shows only the title and the glimpse of a folded section, until it is opened.
    is_folded: bool = False
    glimpse: Text = ()


Block: TypeAlias = Paragraph | Facts | Grid | Figure | Listing | Bullets | Panel | Section


@dataclass(frozen=True)
class Report:
    title: str
    blocks: tuple[Block, ...]


def joined(items: Sequence[Text], between: str = ", ") -> Text:
    return tuple(part for item in items for part in (*item, between))[:-1]


def all_within(blocks: Sequence[Block]) -> Iterator[Block]:
    for block in blocks:
        yield block
        yield from all_within(block.blocks) if isinstance(block, (Panel, Section)) else ()


def printable(text: str, keep: str = "") -> str:
    """Control characters, and those that turn the direction of writing, become spaces."""
    return "".join(c if c.isprintable() or c in keep else " " for c in text)


def attachments(report: Report) -> list[Listing]:
    return [block for block in all_within(report.blocks) if isinstance(block, Listing) and block.file]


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
