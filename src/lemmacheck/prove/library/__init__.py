"""The theorems that proofs may cite, as claim files. A table's name is its theorem's, up to the first comma."""

import functools
import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from lemmacheck.claims.claim import TextClaim
from lemmacheck.claims.tables import claims_in_table
from lemmacheck.prove import Lemma

# Matching sees all of these as sums.
_SUMS = dict.fromkeys(("dot", "mean"), "sum")
_FUNCTIONS = re.compile(r"\b(?!range|all|implies)[A-Za-z]\w*(?=\()|\^(?!\d)")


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
    return name.partition(",")[0]


def lemma(name: str) -> Lemma:
    return Lemma(entry(name), (theorem_of(name),))


def relevant(functions: Iterable[str]) -> list[str]:
    """The entries that are about these functions, and at most one other. It parses none of them."""
    present = set(functions)
    return [name for name, own in _functions().items() if own & present and len(own - present) <= 1]


@functools.cache
def _functions() -> dict[str, set[str]]:
    found = {}
    for name, table in tables().items():
        lets = table.get("let", [])
        own = {let.partition("(")[0] for let in lets} | set(table.get("for", ()))
        found[name] = {_SUMS.get(head, head) for head in _FUNCTIONS.findall(" ".join([table["claim"], *lets]))} - own
    return found
