"""`lemmacheck read`: shows how each claim is read. It starts no search and no prover."""

import json
import sys
from argparse import Namespace
from typing import Any

from lemmacheck.claims.claim import Claim
from lemmacheck.claims.description import labelled
from lemmacheck.claims.load import load
from lemmacheck.errors import ClaimError, plain
from lemmacheck.limits import deep_recursion
from lemmacheck.output.terminal import error_text


def run(options: Namespace) -> int:
    notices: list[str] = []
    with deep_recursion():
        try:
            loaded = load(options.paths, notices)
        except ClaimError as error:
            loaded = [error]
        entries = [_validated(entry) for entry in loaded if _is_chosen(entry, options.filter)]
        entries = entries or [ClaimError(f"no claim's id contains `{options.filter}`", "Leave out -k to see all.")]
        claims = [_record(entry) for entry in entries if isinstance(entry, Claim)]
    errors = [entry for entry in entries if isinstance(entry, ClaimError)]
    for message in (*(f"note: {plain(notice)}" for notice in notices), *map(error_text, errors)):
        print(message, file=sys.stderr)
    if options.json:
        print(
            json.dumps({"schema": 1, "claims": claims} | ({"errors": [*map(str, errors)]} if errors else {}), indent=1)
        )
    else:
        for claim in claims:
            print(plain(f"read {claim['id']}  ({claim['file']}:{claim['line']})"))
            print(labelled("read as", claim["reading"]))
            for remark in claim["remarks"]:
                print(labelled("remark", remark))
        unread = f", {len(errors)} not" if errors else ""
        print(f"\n{len(claims)} claim{'s' * (len(claims) != 1)} read{unread}. Nothing was checked.")
    return 2 if errors else 0


def _is_chosen(entry: Claim | ClaimError, text: str) -> bool:
    name = entry.id if isinstance(entry, Claim) else entry.claim
    return name is None or text in name


def _validated(entry: Claim | ClaimError) -> Claim | ClaimError:
    if isinstance(entry, Claim):
        try:
            entry.validate()
        except ClaimError as error:
            return error.within(entry.file, entry.line, entry.id)
    return entry


def _record(claim: Claim) -> dict[str, Any]:
    return {"id": claim.id, "file": claim.file, "line": claim.line, "reading": claim.reading, "remarks": claim.remarks}
