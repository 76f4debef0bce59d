"""Markdown with $ formulas, as PDF converters write it, turned into the tokens of the LaTeX that says the same."""

import re

from lemmacheck.scan.documents import vocabulary as words
from lemmacheck.syntax.macros.tokens import DISPLAYS, Token, tokenise, written_at

_NAME = rf"(?i:{'|'.join(sorted(words.STATEMENTS))})\ [A-Z]?[0-9.]*[0-9]"
_IN_PARAGRAPH = r"(?:(?!\n[ \t]*\n).)"
_PIECE = re.compile(
    rf"""^[ ]*```math[ ]*\n(?P<fenced>.*?)^[ ]*```
    | (?P<code>^[ ]*(?P<fence>```|~~~).*?(?:^[ ]*(?P=fence)|\Z)|`[^`\n]+`)
    | <!--\s*(?P<comment>.*?)\s*(?:-->|\Z)
    | ^(?P<level>\#{{1,6}})[ ]+(?![*_]*(?:{_NAME}|Proof\b\W*$))(?P<heading>[^\n]*)
    | ^[#>*_ ]*(?P<statement>{_NAME})(?=[*_]*[.:]|[*_]+|[ ]\(|[ ]*$)[*_]*[ ]*(?:\((?P<title>[^()\n]*)\))?[*_.:]*
    | ^[#>*_ ]*(?P<proof>Proof(?:[ ]of[ ]{_NAME})?)(?=[*_.:]|[ ]*$)[*_.:]*
    | (?P<display>\$\$.{{1,20000}}?\$\$ | \\\[{_IN_PARAGRAPH}{{1,20000}}?\\\]
        | \\begin\{{(?P<environment>{"|".join(map(re.escape, DISPLAYS))})\}}.{{1,20000}}?\\end\{{(?P=environment)\}})
    | \$`(?P<quoted>[^`\n]+)`\$
    | (?P<inline>\$(?=\S)(?:\\.|(?!\n[ \t]*\n)[^$\\])+?(?<=\S)\$(?![0-9]) | \$[ ][^$\n]+[ ]\$
        | \\\({_IN_PARAGRAPH}{{1,2000}}?\\\))
    | (?P<definition>^\\(?:(?:re)?newcommand|def|DeclareMathOperator)\b[^\n]*)
    | (?P<reference>{_NAME})
    | (?P<paragraph>\n\s*\n)
    | (?P<item>^[ ]*(?:[-*+]|[0-9]+\.)[ ])
    | (?P<word>[A-Za-z]+|\\\$|.)""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_SECTIONS = (r"\section", r"\subsection", r"\subsubsection", r"\paragraph", r"\subparagraph", r"\subparagraph")
_GOES_ON = re.compile(r"[*_> ]*(?:[a-z(]|\$\$|\\\[|\\begin|```math|[-+] |[0-9]+\. )")
_ESCAPED = {"%": r"\%", "$": r"\$", "{": r"\{", "}": r"\}", "\\": "/", "#": r"\#", "*": "", "_": "", ">": ""}


def markdown_tokens(text: str, base: int) -> list[Token]:
    tokens: list[Token] = []
    # The environment that a bold "Lemma 2" or "Proof" has opened.
    opened = ""
    for found in _PIECE.finditer(text):
        place = Token(found[0], base + found.start(), base + found.end())
        ends_statement = found["paragraph"] and opened != "proof" and not _GOES_ON.match(text, found.end())
        if opened and (found["level"] or found["statement"] or found["proof"] or ends_statement or found[0] in "∎□■"):
            tokens += written_at(place, rf"\end{{{opened}}}")
            opened = ""
        if found["statement"]:
            opened, title = found["statement"].split()[0].lower(), _inline(found, "title", base)
            tokens += [*written_at(place, rf"\begin{{{opened}}}["), *title, *written_at(place, "]")]
            tokens += written_at(place, rf"\label{{{found['statement'].title()}}}")
        elif found["proof"]:
            opened, title = "proof", _inline(found, "proof", base)
            tokens += [*written_at(place, r"\begin{proof}["), *title, *written_at(place, "]")]
        elif found["level"]:
            tokens += written_at(place, _SECTIONS[len(found["level"]) - 1] + "{")
            tokens += [*_inline(found, "heading", base), *written_at(place, "}")]
        else:
            tokens += _tokens(found, place, base)
    return tokens


def _inline(found: re.Match[str], group: str, base: int) -> list[Token]:
    start = base + found.start(group) - 1
    # The mark in front keeps the text from being taken for the start of a line.
    pieces = list(_PIECE.finditer("." + (found[group] or "")))[1:]
    return [t for p in pieces for t in _tokens(p, Token(p[0], start + p.start(), start + p.end()), start)]


def _tokens(found: re.Match[str], place: Token, base: int) -> list[Token]:
    if found["word"]:
        text = _ESCAPED.get(found[0], found[0])
        return [place._replace(text=text)] if text else []
    if found["paragraph"]:
        return [place]
    if found["item"]:
        return written_at(place, r"\item ")
    if found["reference"]:
        return written_at(place, rf"\ref{{{found[0].title()}}}")
    if found["comment"]:
        return [place._replace(text="% " + found["comment"])]
    for group, opener, closer in (("fenced", r"\[", r"\]"), ("quoted", "$", "$")):
        if found[group]:
            formula = _formula(found[group], base + found.start(group))
            return [place._replace(text=opener), *formula, place._replace(text=closer)]
    return _formula(found[0], place.start) if found["display"] or found["inline"] or found["definition"] else []


def _formula(text: str, start: int) -> list[Token]:
    """As in MathJax, a formula may hold blank lines, and a definition in it holds for the rest of the page."""
    tokens: list[Token] = []
    for token in tokenise(re.sub(r"(?m)^>(?= )", " ", text) if "\n> $$" in text else text, start):
        if token.text in (r"\newcommand", r"\renewcommand", r"\def", r"\DeclareMathOperator"):
            tokens.append(token._replace(text=r"\global"))
        tokens.append(token._replace(text=" ") if token.text.isspace() else token)
    return tokens
