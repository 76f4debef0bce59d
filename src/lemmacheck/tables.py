"""Turns one TOML table into claims, and checks its keys."""

import unicodedata
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

from lemmacheck.claims import Claim, TextClaim
from lemmacheck.errors import ClaimError, Place, suggestion
from lemmacheck.verdict import EXPECTATIONS

RELATIONS = ("statement", "step", "instance", "repair", "number")
METHODS = ("z3", "search")
KEYS = ("claim", "assume", "for", "let", "expect", "source", "note", "relation", "witness", "method", "effort")
KEYS += ("best", "typical")  # type: ignore[assignment]
_CHOICES: dict[str, Sequence[str]] = {"expect": tuple(EXPECTATIONS), "relation": RELATIONS, "method": METHODS}


def claims_in_table(name: str, table: Any, file: str | None = None, line: int | None = None) -> list[Claim]:
    if not isinstance(table, Mapping):
        raise ClaimError(f"`{name}` is not a table", "Start each claim with its id in brackets, such as [my-lemma].")
    for key, value in table.items():
        if key not in KEYS:
            nested = f'For an id with a dot, write ["{name}.{key}"].' if isinstance(value, Mapping) else ""
            remedy = suggestion(key, KEYS, nested or f"The keys are {', '.join(KEYS)}.")
            raise ClaimError(f"unknown key `{key}`", remedy)
    if "claim" not in table:
        raise ClaimError("there is no `claim`", 'Add one, such as claim = "x^2 >= 0".')
    claim = TextClaim(
        claim=_formula(table["claim"], "claim"),
        assume=_formulas(table, "assume"),
        let=_formulas(table, "let"),
        types={name: _formula(kind, f"for.{name}") for name, kind in _table(table, "for").items()},
        best=_text(table.get("best", ""), "best"),
        typical=_values(_table(table, "typical"), "typical"),
        **details(name, table),
        file=file,
        line=line,
    )
    _ = claim.statement
    return [claim]


def details(name: str, table: Mapping[str, Any]) -> dict[str, Any]:
    """The keys that claim files and Python claims share."""
    found: dict[str, Any] = {key: _text(table[key], key) for key in ("source", "note", *_CHOICES) if key in table}
    for key, choices in _CHOICES.items():
        if found.get(key, choices[0]) not in choices:
            remedy = suggestion(found[key], choices, f"Choose from {', '.join(choices)}.")
            raise ClaimError(f"`{key}` cannot be `{found[key]}`", remedy)
    effort = table.get("effort", 1)
    if not isinstance(effort, (int, float, Decimal)) or not 0 < float(effort) <= 10_000:
        raise ClaimError("`effort` must be a number above 0, and at most 10000", "Write effort = 4, for instance.")
    witness = _values(_table(table, "witness"), "witness") if "witness" in table else None
    return found | {"id": name, "effort": float(effort), "witness": witness}


def _text(value: Any, key: str) -> str:
    if not isinstance(value, str):
        raise ClaimError(f"`{key}` must be a string", "Put its value in quotes.")
    return value


def _formula(value: Any, key: str) -> str:
    text = unicodedata.normalize("NFC", _text(value, key))
    for offset, character in enumerate(text):
        # A tab or a line break is spacing, unless it sits in LaTeX where \tau, \nu or \rho would have.
        eaten = character in "\t\n\r" and "$" in text[:offset] and text[offset + 1 :].startswith(_AFTER[character])
        if eaten or character in "\f\b":
            problem = f"in a double-quoted string, {repr(character)[1:-1].replace('x0c', 'f').replace('x08', 'b')} became a control character"
            raise ClaimError(problem, "Put LaTeX in single quotes: '$\\frac{1}{2}$'.", Place(key, text, offset))
    return text


_AFTER = {
    "\t": ("au", "heta", "imes", "ilde", "ext", "op", "frac", "anh", "an", "o "),
    "\n": ("u", "abla", "eq", "e ", "ot", "orm"),
    "\r": ("ho", "ight", "angle", "Vert", "vert", "floor", "ceil"),
}


def _formulas(table: Mapping[str, Any], key: str) -> tuple[str, ...]:
    value = table.get(key, [])
    items = value if isinstance(value, (list, tuple)) else [value]
    return tuple(_formula(item, f"{key}[{i + 1}]") for i, item in enumerate(items))


def _table(table: Mapping[str, Any], key: str) -> Mapping[str, Any]:
    if not isinstance(value := table.get(key, {}), Mapping):
        example = '"vector(n)"' if key == "for" else '"1/2"'
        raise ClaimError(f"`{key}` must be a table", f"Write {key} = {{ x = {example} }}.")
    return value


def _values(table: Mapping[str, Any], key: str) -> dict[str, Any]:
    """As text. TOML reads `X.dist = ...` as a nested table, which stands for the name with the dot."""

    def written(value: Any) -> Any:
        return [written(item) for item in value] if isinstance(value, (list, tuple)) else str(value)

    found = {}
    for name, value in table.items():
        nested = _values(value, key) if isinstance(value, Mapping) else None
        found |= {name: written(value)} if nested is None else {f"{name}.{inner}": v for inner, v in nested.items()}
    return found
