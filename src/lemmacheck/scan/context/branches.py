"""Where a fact is not available: once the argument has left its supposition, and while it is being proved."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from lemmacheck.scan.context.facts import Fact
from lemmacheck.scan.context.moods import container
from lemmacheck.scan.documents.model import Block, Piece

_SUPPOSES = re.compile(r"(?i)\b(suppose|assume)\b")
_CASE = re.compile(r"(?i)\W*case\b")
_TURNS = re.compile(
    r"(?i)\W*(otherwise|conversely|for the (converse|other direction)|(now|next|finally),? (we )?(suppose|assume)"
    r"|(suppose|assume) (now|next|instead))\b"
)
_ABSURD = re.compile(r"(?i)contradict(s|ing)|(?<!for )(?<!towards )(?<!toward )\ba contradiction|absurd|is impossible")
_JUSTIFIES = re.compile(r"(?i)\W*(indeed|to (see|prove|show|verify) (this|it|why))\b")
_ANNOUNCES = re.compile(r"(?i)\b(claim|prove|show) the (following|next)\b[^$]*$")
_EXAMPLE, _GENERAL = re.compile(r"(?i)\bfor (example|instance)\b"), re.compile(r"(?i)\bgeneral\b")


class Passage(NamedTuple):
    """A sentence with its displays."""

    pieces: Sequence[Piece]
    text: str
    facts: Sequence[Fact]


def suspend_announced(passages: Sequence[Passage]) -> None:
    """What is stated first and justified after is no fact for the rest of that paragraph."""
    ends = {piece.paragraph: piece.position for passage in passages for piece in passage.pieces}
    for before, after in pairwise(passages):
        announced = before if _JUSTIFIES.match(after.text) else after if _ANNOUNCES.search(before.text) else None
        if announced and container(before.pieces[0]) is container(after.pieces[0]):
            for fact in (fact for fact in announced.facts if fact.mood == "asserted"):
                fact.pending = range(announced.pieces[-1].position + 1, ends[after.pieces[-1].paragraph] + 1)


def separate_parts(block: Block, text: str, facts: Sequence[Fact]) -> None:
    """Of "if A, ... If B, ..." or "if A, ... otherwise" in a lemma, no condition holds throughout its proof."""
    cases = [fact for fact in facts if fact.mood == "case"]
    if len({fact.piece.position for fact in cases}) > 1 or "otherwise" in text.lower():
        for fact in cases:
            fact.ends = block.stop - 1


def close_branches(passages: Sequence[Passage]) -> None:
    # For each proof, or paragraph of running text, the passage at which the open supposition or case began.
    supposed: dict[Block | int, int] = {}
    cases: dict[Block | int, int] = {}
    examples: list[Fact] = []

    def close(start: int | None, stop: int) -> None:
        for passage in passages[start:stop] if start is not None else ():
            for fact in (fact for fact in passage.facts if not fact.is_definition):
                fact.ends = min(fact.ends, passages[stop - 1].pieces[-1].position)

    for at, ((first, *_), text, facts) in enumerate(passages):
        block = container(first)
        if examples and (_GENERAL.search(text) or examples[0].piece.paragraph != first.paragraph):
            for fact in examples:
                fact.ends = first.position - 1
            examples = []
        if block and block.kind in ("statement", "algorithm"):
            continue
        examples += facts if _EXAMPLE.search(text) else ()
        stretch = block or first.paragraph
        if _CASE.match(text):
            close(cases.get(stretch), at)
            cases[stretch] = at
            supposed.pop(stretch, None)
        elif _TURNS.match(text):
            close(supposed.pop(stretch, None), at)
        if _SUPPOSES.search(text):
            supposed[stretch] = at
        elif _ABSURD.search(text):
            close(supposed.pop(stretch, None), at + 1)
