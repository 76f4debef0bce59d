"""Sets a report as one HTML file, with no script and nothing to fetch."""

import base64
from collections.abc import Iterator
from html import escape
from pathlib import Path

from lemmacheck.output.report import SIGNATURE
from lemmacheck.output.report.document import (
    Block,
    Facts,
    Figure,
    Grid,
    Inline,
    Kind,
    Link,
    Listing,
    Math,
    Mono,
    Paragraph,
    Report,
    Text,
    breakable,
    printable,
)
from lemmacheck.output.report.mathml import mathml
from lemmacheck.output.report.pictures.drawing import HEIGHT, WIDTH, Dot, Drawing, Label, Line, Shade

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_SHORT_FORMULA = 40


def render(report: Report) -> str:
    parts = [
        f"<!doctype html>\n<!-- {SIGNATURE}. -->",
        '<html lang="en"><head><meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{_escaped(report.title)}</title>",
        f"<style>\n{Path(__file__).with_name('report.css').read_text('utf-8')}</style></head><body>",
        f"<header><h1>{_escaped(report.title)}</h1>",
        *map(_block, report.opening),
        "</header>",
    ]
    for number, section in enumerate(report.sections, 1):
        heading = f"<span>{number}. {_escaped(section.title)}</span> {_inline(Kind(section.kind))}"
        parts += [f'<section id="claim-{number}"><h2>{heading}</h2>', *map(_block, section.blocks), "</section>"]
    return "\n".join([*parts, "</body></html>\n"])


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
        case Kind(text):
            return f'<b class="kind {text}">{text}</b>'
        case Link(text, section):
            return f'<a href="#claim-{section}">{_escaped(text)}</a>'
    return _escaped(item)


def _block(block: Block) -> str:
    match block:
        case Paragraph(text, quoted):
            return f"<blockquote>{_text(text)}</blockquote>" if quoted else f"<p>{_text(text)}</p>"
        case Facts(rows, is_statement):
            items = "".join(f"<dt>{_escaped(label)}</dt><dd>{_text(text, is_statement)}</dd>" for label, text in rows)
            return f'<dl class="{"statement" if is_statement else "facts"}">{items}</dl>'
        case Grid(title, header, rows):
            head = "".join(f"<th>{_escaped(cell)}</th>" for cell in header)
            body = "\n".join(
                "<tr>" + "".join(f"<td>{_text(cell, display=True)}</td>" for cell in row) + "</tr>" for row in rows
            )
            table = f'<div class="grid"><table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>'
            return (
                f'<div class="values"><h3>{_escaped(title)}</h3>{table}</div>'
                if title
                else table.replace("grid", "grid summary", 1)
            )
        case Figure(drawing, caption):
            return f"<figure>{''.join(_svg(drawing))}<figcaption>{_text(caption)}</figcaption></figure>"
        case Listing(title, _, text, file):
            code = f"<pre><code>{escape(printable(text, keep=chr(10) + chr(9)))}</code></pre>"
            address = f"data:text/plain;charset=utf-8;base64,{base64.b64encode(text.encode()).decode()}" if file else ""
            link = f'<a download="{file}" href="{address}">Save as {file}</a>' if file else ""
            return f"<details{'' if file else ' open'}><summary>{_escaped(title)}</summary>{link}{code}</details>"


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
