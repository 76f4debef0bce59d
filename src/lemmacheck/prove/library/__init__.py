"""The theorems that proofs may cite, as claim files. A table is named "THEOREM" or "THEOREM, in some form"."""

import functools
import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from lemmacheck.claims.claim import TextClaim
from lemmacheck.claims.tables import claims_in_table
from lemmacheck.prove import Lemma
from lemmacheck.syntax.types import NAMED_LAWS

# Matching sees all of these as sums.
_SUMS = dict.fromkeys(("dot", "mean"), "sum")
_FUNCTIONS = re.compile(r"\b(?!range|all|implies|min\()[A-Za-z]\w*(?=\()|\^(?!\d)")


@functools.cache
def tables() -> Mapping[str, Mapping[str, Any]]:
    files = sorted(Path(__file__).parent.glob("*.toml"))
    return {name: table for file in files for name, table in tomllib.loads(file.read_text("utf-8")).items()}


@functools.cache
def entry(name: str) -> TextClaim:
    (claim,) = claims_in_table(name, tables()[name])
    assert isinstance(claim, TextClaim)
    return claim


def theorem_of(name: str) -> str:
    return re.split(r", (?=[a-z]{3})", name)[0]


def lemma(name: str) -> Lemma:
    return Lemma(entry(name), (theorem_of(name),))


def relevant(functions: Iterable[str]) -> list[str]:
    """The entries that are about these functions or laws, and at most one other, the closest first. It parses none."""
    present, own = set(functions), _functions()
    found = [name for name in own if own[name] & present and len(own[name] - present) <= 1]
    return sorted(found, key=lambda name: (len(own[name] - present), -len(own[name])))


@functools.cache
def _functions() -> dict[str, set[str]]:
    found = {}
    for name, table in tables().items():
        lets = table.get("let", [])
        own = {let.partition("(")[0] for let in lets} | set(table.get("for", ()))
        laws = {kind.partition("(")[0] for kind in table.get("for", {}).values()} & {*NAMED_LAWS}
        found[name] = (
            laws or {_SUMS.get(head, head) for head in _FUNCTIONS.findall(" ".join([table["claim"], *lets]))} - own
        )
    return found
