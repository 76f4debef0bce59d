"""Stored witnesses that belong to no claim, as after a claim or its file is renamed."""

import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from lemmacheck.claims.claim import Claim
from lemmacheck.claims.files import shown, suite_of
from lemmacheck.claims.store import file_name, folder_of
from lemmacheck.errors import ClaimError


def orphans(paths: Iterable[Path], entries: Iterable[Claim | ClaimError]) -> list[ClaimError]:
    """Those in the store of these files and folders. `entries` is all that was loaded from them."""
    names: dict[Path, set[str]] = {}
    unread = set()
    for entry in entries:
        file, name = Path(os.path.abspath(entry.file or "")), entry.id if isinstance(entry, Claim) else entry.claim
        names.setdefault(file, set()).add(file_name(name or ""))
        if isinstance(entry, ClaimError):
            unread.add(file)
    places = [Path(os.path.abspath(path)) for path in paths]
    stores = [_store_of(place) for place in places if os.path.isdir(place)]
    # A file with no witnesses of its own may be the new name of one that had some.
    stores += [_store_of(file.parent) for file in names if not os.path.isdir(folder_of(file))]
    stores += [(folder_of(file), file.with_suffix("")) for file in names]
    problems: dict[Path, str] = {}
    for witness, stem in (pair for store in dict.fromkeys(stores) for pair in _witnesses(*store)):
        owners = [file for suffix in (".toml", ".TOML", ".py") if os.path.exists(file := Path(f"{stem}{suffix}"))]
        if not owners:
            problems[witness] = f"there is no {shown(stem)}.toml or .py"
        elif all(file in names and file not in unread and witness.name not in names[file] for file in owners):
            problems[witness] = f"{shown(owners[0])} has no claim of that id"
    remedy = "If the claim or its file was renamed, rename the witness to match. If it is gone, delete the witness."
    return [
        ClaimError(f"this stored witness has no claim: {problem}", remedy).within(shown(witness))
        for witness, problem in problems.items()
        if _is_witness(witness)
    ]


def _store_of(folder: Path) -> tuple[Path, Path]:
    """Where the witnesses of the claim files in a folder lie, and that folder."""
    if suite := suite_of(folder):
        return suite.parent / "counterexamples" / folder.relative_to(suite), folder
    has_suite = os.path.isdir(folder / "properties")
    return folder / "counterexamples", folder / "properties" if has_suite else folder


def _witnesses(store: Path, source: Path) -> Iterator[tuple[Path, Path]]:
    """Each witness, with the path that its claim file would have, less the suffix."""
    for parent, _, files in sorted(os.walk(store)):
        stem = source / Path(parent).relative_to(store)
        # A claim file beside properties/ shares counterexamples/ with it.
        beside = store.parent / Path(parent).name
        if store.name == "counterexamples" and any(os.path.exists(f"{beside}{suffix}") for suffix in (".toml", ".py")):
            continue
        yield from ((Path(parent, name), stem) for name in sorted(files) if name.endswith(".json"))


def _is_witness(path: Path) -> bool:
    try:
        return "statement_hash" in json.loads(path.read_bytes())
    except (OSError, ValueError, TypeError, RecursionError):
        return False
