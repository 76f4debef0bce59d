r"""Reads a paper into prose, displays and steps. It runs no TeX and no code, and reads nothing outside its folder.

    document = read_document(Path("paper.tar.gz"))
    for step in document.steps:
        print(step.span.file, step.span.line, step.left, step.relation, step.right)

`model` describes all that a `Document` holds. The way there is `sources` (files), `loading` or `markdown` (tokens with
macros expanded), `structure` (blocks), `prose` (sentences), `atoms` and `chains` (steps), and `proofs`.
"""

from pathlib import Path

from lemmacheck.scan.documents.loading import Loader
from lemmacheck.scan.documents.model import Document
from lemmacheck.scan.documents.proofs import link_proofs
from lemmacheck.scan.documents.sources import open_sources
from lemmacheck.scan.documents.structure import Structure


def read_document(path: Path) -> Document:
    """`path` is a main .tex file, Markdown, a folder or an archive. Raises `ClaimError` if it holds no paper."""
    loader = Loader(open_sources(path))
    document = Structure(loader.load(), loader).read()
    link_proofs(document)
    return document
