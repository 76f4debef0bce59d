"""The names that a proof gives to terms under a brace, such as (I) and T_1. A later use is read as the term itself."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from lemmacheck.reading.latex.tokens import GROUP
from lemmacheck.scan.documents.model import Display
from lemmacheck.scan.notation.forms import key, mapped
from lemmacheck.scan.notation.symbols import Unknown, rank_of
from lemmacheck.scan.notation.tokens import TAG
from lemmacheck.syntax.tree import Each, Expr, Name

_BRACE = re.compile(r"\\(?:under|over)brace\s*\{")
_LABEL = re.compile(rf"\s*[_^]\s*({GROUP}|\w)")
_DEFINES = r"(?:=\s*:|:\s*=|\\(?:triangleq|eqqcolon|coloneqq|equiv)\b|\\(?:overset|stackrel)\{[^=]*\}\{=\})\s*"
_UPRIGHT = r"\\(?:text(?:rm|bf|sf)?|mathrm)\s*"
_NUMBERED = rf"(?:[A-Z]|\\mathcal\s*\{{[A-Z]\}}|{_UPRIGHT}\{{[A-Za-z]+\}})_(?:[0-9]|\{{[0-9]+\}})"
_NAME = re.compile(
    rf"(?:{_DEFINES})?(?P<tag>{TAG}|{_UPRIGHT}\{{\s*{TAG}\s*\}}|{_NUMBERED}|{_UPRIGHT}\{{(?:[IV]+|[Tt]erm ?\w+)\}})"
    rf"|{_DEFINES}(?P<symbol>[^=<>]+)|(?P<capital>[A-E])"
)
# In sentences and displays.
_REACH, _SHORT_REACH = 120, 25


@dataclass(frozen=True)
class Abbreviation:
    """It holds after the display at `position`, and before `stop`. One that `may_be_old` may only remark on a value."""

    name: str
    term: str
    position: int
    stop: int
    may_be_old: bool


def abbreviations_in(display: Display) -> Iterator[Abbreviation]:
    latex = display.latex
    for brace in _BRACE.finditer(latex):
        end = _end_of_group(latex, brace.end())
        if (label := _LABEL.match(latex, end + 1)) is None:
            continue
        if found := _NAME.fullmatch((label[1][1:-1] or label[1]).strip()):
            block = next(block for block in display.block.outwards() if block.kind != "environment")
            stop = min(block.stop, display.position + (_SHORT_REACH if found["capital"] else _REACH))
            name = found["tag"] or found["symbol"] or found["capital"]
            yield Abbreviation(name, latex[brace.end() : end], display.position, stop, bool(found["capital"]))


def _end_of_group(latex: str, start: int) -> int:
    depth = 1
    for found in re.compile(r"\\.|[{}]").finditer(latex, start):
        depth += (found[0] == "{") - (found[0] == "}")
        if not depth:
            return found.start()
    return len(latex)


def written_out(expr: Expr, named: dict[str, Expr]) -> Expr:
    """Under a sum, the term may mean what depends on its index."""
    if isinstance(expr, Each):
        return expr
    term = named.get(key(expr)) if isinstance(expr, (Name, Unknown)) else None
    is_fit = term is not None and rank_of(term) == rank_of(expr)
    return term if term is not None and is_fit else mapped(expr, lambda child: written_out(child, named))
