"""What a suite says of itself, in a `[suite]` table: words for the reader of a report, which affect no verdict."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from lemmacheck.errors import ClaimError, suggestion

FILE = "suite.toml"


@dataclass(frozen=True)
class Suite:
    title: str = ""
    summary: str = ""
    caveats: tuple[str, ...] = ()
    # In the paper's order: what was found of each result, by the name that claims give in `about`.
    results: Mapping[str, str] = field(default_factory=dict)
    symbols: Mapping[str, str] = field(default_factory=dict)
    # What no claim covers, and why.
    unchecked: Mapping[str, str] = field(default_factory=dict)


def describes_suite(name: str, table: Any) -> bool:
    """A claim may have the id `suite` too."""
    return name == "suite" and isinstance(table, Mapping) and not {"claim", "steps"} & table.keys()


def suite_in(table: Mapping[str, Any]) -> Suite:
    keys = [each.name for each in fields(Suite)]
    found: dict[str, Any] = {}
    for key, value in table.items():
        if key not in keys:
            raise ClaimError(f"unknown key `{key}`", suggestion(key, keys, f"The keys are {', '.join(keys)}."))
        if key in ("title", "summary"):
            found[key] = _text(value, key)
        elif key == "caveats":
            found[key] = tuple(_text(item, key) for item in (value if isinstance(value, list) else [value]))
        elif isinstance(value, Mapping):
            found[key] = {name: _text(text, f"{key}.{name}") for name, text in value.items()}
        else:
            raise ClaimError(f"`{key}` must be a table", f'Write [suite.{key}], and under it "NAME" = "TEXT".')
    return Suite(**found)


def _text(value: Any, key: str) -> str:
    if not isinstance(value, str):
        raise ClaimError(f"`{key}` must be a string", "Put its value in quotes, and its name too if that has a dot.")
    return " ".join(value.split())


def suite_describing(file: str) -> Suite | None:
    """The file's own table, or else that of the nearest suite.toml, in its folder or above it within properties/."""
    path = Path(os.path.abspath(file))
    names = [folder.name for folder in path.parents]
    folders = path.parents[: names.index("properties") + 1 if "properties" in names else 1]
    for candidate in (path, *(folder / FILE for folder in folders)):
        if candidate.suffix.lower() == ".toml" and os.path.isfile(candidate):
            try:
                table = tomllib.loads(candidate.read_text("utf-8-sig")).get("suite")
                if table is not None and describes_suite("suite", table):
                    return suite_in(table)
            except ClaimError as error:
                raise error.within(str(candidate), None, "suite") from None
            except (OSError, ValueError) as error:
                raise ClaimError(f"cannot read it: {error}", "Mend it, or remove it.").within(str(candidate)) from None
    return None
