"""Sets a report as one HTML file, with no script and nothing to fetch."""

import base64
from collections.abc import Iterator, Sequence
from html import escape
from itertools import groupby
from pathlib import Path

from lemmacheck.output.report.document import (
    Badge,
    Block,
    Bullets,
    Facts,
    Figure,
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
    breakable,
    printable,
)
from lemmacheck.output.report.mathml import mathml
from lemmacheck.output.report.pictures.drawing import HEIGHT, WIDTH, Dot, Drawing, Label, Line, Shade
from lemmacheck.output.sealing import SIGNATURE

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; font-src data:"
_SHORT_FORMULA = 40


def render(report: Report) -> str:
    styles = (Path(__file__).with_name(name).read_text("utf-8") for name in ("report.css", "math_font.css"))
    parts = [
        f"<!doctype html>\n<!-- {SIGNATURE}. -->",
        '<html lang="en"><head><meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{_escaped(report.title)}</title>",
        f"<style>\n{''.join(styles)}</style></head><body>",
        f"<h1>{_escaped(report.title)}</h1>",
        _blocks(report.blocks, 2),
    ]
    return "\n".join([*parts, "</body></html>\n"])


def _blocks(blocks: Sequence[Block], level: int) -> str:
    parts = []
    for are_panels, run in groupby(blocks, lambda block: isinstance(block, Panel) and bool(block.title)):
        text = "\n".join(_block(block, level) for block in run)
        parts.append(f'<div class="panels">{text}</div>' if are_panels else text)
    return "\n".join(parts)


def _section(section: Section, level: int) -> str:
    badge = f" {_inline(section.badge)}" if section.badge else ""
    heading = f"<h{level}><span>{_escaped(section.title)}</span>{badge}</h{level}>"
    anchor, body = f' id="{section.anchor}"' if section.anchor else "", _blocks(section.blocks, level + 1)
    standing = section.badge.standing if section.badge else "aside"
    if not section.is_folded:
        return f'<section class="{standing}"{anchor}>{heading}\n{body}</section>'
    # A link opens the fold only if its target lies inside.
    summary = f'<summary>{heading}<div class="glimpse">{_text(section.glimpse, display=True)}</div></summary>'
    return f'<details class="fold {standing}">{summary}<div{anchor}>{body}</div></details>'


def _escaped(text: str) -> str:
    return escape(printable(text))


def _text(text: Text, display: bool = False) -> str:
    return "".join(_inline(item, display) for item in text)


def _inline(item: Inline, display: bool = False) -> str:
    match item:
        case Math(latex):
            # Browsers do not break a formula, so a long one is given to them in pieces.
            pieces = breakable(latex) if len(latex) > _SHORT_FORMULA else [latex]
            return "<wbr>".join(mathml("{}" * bool(at) + piece, display) for at, piece in enumerate(pieces))
        case Mono(text):
            return f"<code>{_escaped(text)}</code>"
        case Badge(text, standing):
            return f'<b class="badge {standing}">{_escaped(text)}</b>'
        case Link(text, anchor):
            return f'<a href="#{anchor}">{_escaped(text)}</a>'
    return _escaped(item)


def _block(block: Block, level: int) -> str:
    match block:
        case Section():
            return _section(block, level)
        case Panel(title, kind, blocks):
            heading = f"<h{level}>{_escaped(title)}</h{level}>" if title else ""
            return f'<div class="panel {kind}">{heading}{_blocks(blocks, level + 1)}</div>'
        case Bullets(texts):
            return f"<ul>{''.join(f'<li>{_text(text)}</li>' for text in texts)}</ul>"
        case Paragraph(text, True):
            copyable = tuple(item.plain if isinstance(item, Math) and item.plain else item for item in text)
            return f"<blockquote>{_text(copyable)}</blockquote>"
        case Paragraph(text):
            return f"<p>{_text(text)}</p>"
        case Facts(rows, is_statement):
            items = "".join(f"<dt>{_escaped(label)}</dt><dd>{_text(text, is_statement)}</dd>" for label, text in rows)
            return f'<dl class="{"statement" if is_statement else "facts"}">{items}</dl>'
        case Grid(title, header, rows, is_folded):
            head = "".join(f"<th>{_escaped(cell)}</th>" for cell in header)
            body = "\n".join(
                "<tr>" + "".join(f"<td>{_text(cell, display=True)}</td>" for cell in row) + "</tr>" for row in rows
            )
            table = f'<div class="grid"><table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>'
            # On a narrow screen, a row of the judge's values wraps. A law or a function has to stay a table.
            style = "wrapping" * (header[-1] == "Value")
            if is_folded:
                return f'<details class="{style}"><summary>{_escaped(title)}</summary>{table}</details>'
            return f'<div class="values {style}"><b>{_escaped(title)}</b>{table}</div>'
        case Figure(drawing, caption):
            return f"<figure>{''.join(_svg(drawing))}<figcaption>{_text(caption)}</figcaption></figure>"
        case Listing(title, _, text, file):
            code = f"<pre><code>{escape(printable(text, keep=chr(10) + chr(9)))}</code></pre>"
            address = f"data:text/plain;charset=utf-8;base64,{base64.b64encode(text.encode()).decode()}" if file else ""
            link = f'<a download="{file}" href="{address}">Save as {file}</a>' if file else ""
            return f"<details><summary>{_escaped(title)}</summary>{link}{code}</details>"


def _svg(drawing: Drawing) -> Iterator[str]:
    yield f'<svg viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="A picture, described in its caption">'
    for shape in drawing:
        match shape:
            case Shade(left, top, right, bottom, style):
                size = f'width="{right - left:.1f}" height="{bottom - top:.1f}"'
                yield f'<rect class="{style}" x="{left:.1f}" y="{top:.1f}" {size}/>'
            case Line(points, style):
                yield f'<polyline class="{style}" points="{" ".join(f"{x:.1f},{y:.1f}" for x, y in points)}"/>'
            case Dot(x, y, radius, style):
                yield f'<circle class="{style}" cx="{x:.1f}" cy="{y:.1f}" r="{radius}"/>'
            case Label(x, y, text, anchor):
                yield f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{_escaped(text)}</text>'
    yield "</svg>"
