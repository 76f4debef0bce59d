"""Sets a report as Markdown with $ formulas, as review sites take it. They show no pictures, so there are none."""

import re

from lemmacheck.output.report.document import (
    Badge,
    Block,
    Bullets,
    Facts,
    Grid,
    Inline,
    Link,
    Listing,
    Math,
    Mono,
    Panel,
    Paragraph,
    Report,
    Section,
    Text,
    attachments,
    printable,
)
from lemmacheck.output.sealing import SIGNATURE

# Markdown takes a backslash before punctuation for its own, so the formula gets commands that are words.
_WORDS = {r"\,": r"\thinspace ", r"\\": r"\cr ", r"\_": r"\rule{.4em}{.04em}"}


def render(report: Report) -> str:
    parts = [f"<!-- {SIGNATURE}. -->", f"# {_escaped(report.title)}", *(_block(block, 2) for block in report.blocks)]
    if listings := attachments(report):
        parts += ["## Attachments", *(f"### `{item.file}`\n\n{_fenced(item)}" for item in listings)]
    return "\n\n".join(filter(None, parts)) + "\n"


def _escaped(text: str) -> str:
    """Character references for what a site might read as HTML or as a formula, and backslashes for the rest."""
    text = re.sub(r"[\\`*_\[\]|~#]|(?<=\w):(?=//)|(?<=www)\.|@", r"\\\g<0>", printable(text).replace("&", "&amp;"))
    return text.replace("<", "&lt;").replace(">", "&gt;").replace("$", r"\$")


def _inline(item: Inline) -> str:
    match item:
        case Math(latex):
            spelled = re.sub(r"\\[,\\_]", lambda found: _WORDS[found[0]], latex)
            # After a bracket, an underscore could open an emphasis.
            return "$" + re.sub(r"(?<=[})\]])_", " _ ", spelled).replace("](", "] (").strip() + "$"
        case Mono(text):
            ticks = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
            padding = " " * ("`" in text)
            return f"{ticks}{padding}{printable(text)}{padding}{ticks}" if text.strip() else ""
        case Badge(text):
            return f"**{_escaped(text)}**"
        case Link(text):
            return _escaped(text)
    return _escaped(item)


def _text(text: Text) -> str:
    return "".join(map(_inline, text))


def _cell(text: Text) -> str:
    return "".join(_inline(item).replace("|", r"\|") if isinstance(item, Mono) else _inline(item) for item in text)


def _fenced(listing: Listing) -> str:
    fence = "`" * max(3, max(map(len, re.findall("`+", listing.text)), default=0) + 1)
    return f"{fence}{listing.language}\n{printable(listing.text.rstrip(), keep=chr(10) + chr(9))}\n{fence}"


def _block(block: Block, level: int) -> str:
    match block:
        case Section() | Panel():
            badge = f": {block.badge.text}" if isinstance(block, Section) and block.badge else ""
            heading = f"{'#' * level} {_escaped(block.title + badge)}" if block.title else ""
            return "\n\n".join(filter(None, [heading, *(_block(inner, level + 1) for inner in block.blocks)]))
        case Bullets(items):
            return "\n".join(f"- {_text(item)}" for item in items)
        case Paragraph(text, quoted):
            # A user's words may open the line, where these would start a list or a rule.
            return "> " * quoted + re.sub(r"^(\d*)([-+=.)])", r"\1\\\2", _text(text).strip())
        case Facts(rows, True):
            return "  \n".join(f"*{_escaped(label)}* {_text(text)}" for label, text in rows)
        case Facts(rows):
            return "\n".join(f"- **{_escaped(label)}:** {_text(text)}" for label, text in rows)
        case Grid(title, header, rows):
            lines = [list(map(_escaped, header)), ["---"] * len(header), *(list(map(_cell, row)) for row in rows)]
            table = "\n".join(f"| {' | '.join(line)} |" for line in lines)
            return f"**{_escaped(title)}**\n\n{table}"
        case Listing(title, _, _, file):
            return f"{_escaped(title)}: `{file}`, under Attachments." if file else _fenced(block)
    return ""
