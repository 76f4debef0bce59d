"""Tells which statement each proof belongs to."""

import re

from lemmacheck.scan.documents import vocabulary as words
from lemmacheck.scan.documents.model import Block, Document

_NUMBERED = re.compile(rf"\b({'|'.join(words.PROVABLE)})s? [A-Z]?\.?[0-9]", re.IGNORECASE)
_NOT_PROVED = words.STATEMENTS - set(words.PROVABLE)
# In "Proof of Theorem 1 from Lemma 2", the lemma is only used.
_MEANS = re.compile(r"\b(?:from|using|via|assuming|given|by)\b")


def link_proofs(document: Document) -> None:
    latest: list[Block] = []
    for block in document.blocks:
        title = block.title.text if block.title else ""
        if block.kind == "statement":
            named = _named(document, block)
            if len(named) == 1 and re.search(r"(?i)restate|^(\w+ )?\\ref\{[^{}]*\}$", title):
                block.restates = named[0]
            if block.name not in _NOT_PROVED:
                latest.append(block)
        elif block.kind == "proof" or (block.kind == "section" and re.search(r"(?i)\bproofs?\b", title)):
            block.proves = _named(document, block)
            is_bare = block.kind == "proof" or re.fullmatch(r"(?i)proof\W*", title)
            if is_bare and not block.proves and not _NUMBERED.search(title):
                block.proves = _implied(block, latest)
            block.proves += [statement.restates for statement in block.proves if statement.restates]
            for statement in block.proves:
                statement.proofs.append(block)


def _named(document: Document, block: Block) -> list[Block]:
    if not block.title:
        return []
    head = _MEANS.split(block.title.text)[0]
    targets = [document.labels[key] for key in block.title.references if key in document.labels and key in head]
    statements = [next((b for b in target.block.outwards() if b.kind == "statement"), None) for target in targets]
    return [statement for statement in dict.fromkeys(statements) if statement and statement is not block]


def _implied(proof: Block, statements: list[Block]) -> list[Block]:
    """The statement just before, unless it has had its proof and a heading says what else is being proved."""
    around = next((block for block in proof.outwards() if block.proves), None)
    if not statements:
        return list(around.proves) if around else []
    last = statements[-1]
    if around and (last.proofs or around not in last.outwards()):
        return list(around.proves)
    section = next((b for b in proof.outwards() if b.kind == "section" and b.name in words.SECTIONS[:4]), None)
    if section and section not in last.outwards() and last.stop < section.first:
        return []
    # A theorem is often followed by the lemmas for it, each with its proof, and only then by its own.
    unproved = [s for s in statements[-20:] if not s.proofs and s.parent is last.parent]
    is_another = bool(proof.title and re.search(r"(?i)second|alternat|another", proof.title.text))
    return [last if is_another or not unproved else unproved[-1]]
