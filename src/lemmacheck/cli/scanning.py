"""The command `scan`."""

import json
import posixpath
import re
from argparse import Namespace
from pathlib import Path

from lemmacheck.engine.settings import Settings
from lemmacheck.errors import ClaimError, suggestion
from lemmacheck.scan.claims.files import claim_file
from lemmacheck.scan.documents import read_document
from lemmacheck.scan.documents.model import Document
from lemmacheck.scan.scanning import Lines, scan
from lemmacheck.writing import write_whole


def run_scan(options: Namespace, settings: Settings) -> int:
    document = read_document(Path(options.paper))
    result = scan(document, settings, [_lines(text, document) for text in options.only])
    if options.claims:
        write_whole(Path(options.claims), claim_file(result))
    print(json.dumps(result.as_json(), indent=1) if options.json else dict(result.totals))
    return result.exit_status


def _lines(text: str, document: Document) -> Lines:
    found = re.fullmatch(r"(.+?)(?::([0-9]+)(?:-([0-9]+))?)?", text, re.DOTALL)
    file = posixpath.normpath(found[1].replace("\\", "/")) if found else ""
    if not found or file not in document.files:
        remedy = suggestion(file, document.files, f"Name a file that {document.main} includes, from its folder.")
        raise ClaimError(f"--only names `{file}`, which is no part of the paper", remedy)
    if found[2] and int(found[2]) > int(found[3] or found[2]):
        raise ClaimError(f"--only {text} ends before it starts", "Write FILE:FIRST-LAST.")
    return Lines(file, int(found[2]), int(found[3] or found[2])) if found[2] else Lines(file)
