"""The command `scan`."""

import json
import posixpath
import re
import sys
from argparse import Namespace
from pathlib import Path

from lemmacheck.claims.files import shown
from lemmacheck.cli.console import Console
from lemmacheck.errors import ClaimError, plain, suggestion
from lemmacheck.output.papers import linting
from lemmacheck.output.papers.reviewing import review_of
from lemmacheck.output.papers.sarif import sarif
from lemmacheck.output.report import FORMATS, write_reviews
from lemmacheck.output.sealing import SIGNATURE, require_writable, write_sealed
from lemmacheck.scan.claims.files import claim_file
from lemmacheck.scan.documents import read_document
from lemmacheck.scan.documents.model import Document
from lemmacheck.scan.documents.sources import open_sources
from lemmacheck.scan.scanning import Lines, scan


def run_scan(options: Namespace, console: Console) -> int:
    for output, suffixes in ((options.output, [*FORMATS, ".sarif"]), (options.claims, [".toml"])):
        if output:
            require_writable(output, suffixes)
    document = read_document(paper := Path(options.paper))
    only = [_lines(text, document) for text in options.only]
    try:
        result = scan(document, console.settings, only, lambda done, of: console.status(f"[{done}/{of}] steps"))
    finally:
        console.status("")
    folder = _folder(paper, document)
    if options.json:
        print(json.dumps(result.as_json(), indent=1))
    else:
        print(*linting.lines(result, folder, verbose=options.verbose, colour=console.colour), sep="\n")
    for line in linting.annotations(result, folder) if console.annotate else ():
        print(line)
    for fault in result.faults:
        print(f"lemmacheck has a fault, which cost one step; please report it.\n{fault}", file=sys.stderr)
    if options.claims:
        write_sealed(options.claims, f"# {SIGNATURE}.\n\n{claim_file(result)}")
    if options.output and options.output.lower().endswith(".sarif"):
        write_sealed(options.output, sarif(result, folder))
    elif options.output:
        write_reviews([review_of(result, paper.resolve().name, bool(only))], options.output, full=options.verbose)
    for output in filter(None, (options.claims, options.output)):
        print(f"Wrote {plain(output)}.", file=sys.stderr)
    return result.exit_status


def _folder(paper: Path, document: Document) -> str:
    """The way to the main file's folder, so that an editor can follow `file:line`. An archive has none."""
    if paper.is_dir():
        return Path(shown((paper / open_sources(paper).main).parent)).as_posix()
    main = paper.resolve() if paper.is_symlink() else paper
    return Path(shown(main.parent)).as_posix() if main.name in document.files else ""


def _lines(text: str, document: Document) -> Lines:
    found = re.fullmatch(r"(.+?)(?::([0-9]+)(?:-([0-9]+))?)?", text, re.DOTALL)
    file = posixpath.normpath(found[1].replace("\\", "/")) if found else ""
    if not found or file not in document.files:
        remedy = suggestion(file, document.files, f"Name a file that {document.main} includes, from its folder.")
        raise ClaimError(f"--only names `{file}`, which is no part of the paper", remedy)
    if found[2] and int(found[2]) > int(found[3] or found[2]):
        raise ClaimError(f"--only {text} ends before it starts", "Write FILE:FIRST-LAST.")
    return Lines(file, int(found[2]), int(found[3] or found[2])) if found[2] else Lines(file)
