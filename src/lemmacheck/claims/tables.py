"""Turns one TOML table into claims, and checks its keys."""

import math
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from decimal import Decimal
from typing import Any

from lemmacheck import limits
from lemmacheck.claims.asymptotic import AsymptoticClaim, has_unnamed_constants
from lemmacheck.claims.chains import Chain
from lemmacheck.claims.claim import Claim, TextClaim
from lemmacheck.claims.header import Header, Part, as_keys, rename_field
from lemmacheck.claims.origins import Origins
from lemmacheck.claims.verdict import EXPECTATIONS
from lemmacheck.errors import ClaimError, Place, TooLarge, suggestion
from lemmacheck.reading.statements import read_name, read_steps
from lemmacheck.reading.undeclared import require_numbers
from lemmacheck.syntax.tokens import spelled_out
from lemmacheck.syntax.tree import children
from lemmacheck.syntax.types import LAWS

RELATIONS = ("statement", "step", "instance", "repair", "number", "sharpness")
METHODS = ("z3", "search")
KEYS = (
    *("claim", "assume", "for", "let", "steps", "exists", "expect", "broken", "uses", "source", "note", "relation"),
    *("witness", "family", "method", "effort", "best", "typical", "about", "repairs", "macros"),
)
_CHOICES: dict[str, Sequence[str]] = {"expect": tuple(EXPECTATIONS), "relation": RELATIONS, "method": METHODS}
_SHARED_KEYS = ("for", "let", "assume", "macros", "source", "about")
# The commands of LaTeX whose start a double-quoted string turns into a control character.
_EATEN = {"\f": "f", "\b": "b", "\t": "t", "\n": "n", "\r": "r", "\a": "a", "\v": "v"}
_SHORT_COMMANDS = ("ne", "ni", "nu", "neq", "neg", "not", "to", "tr", "tau", "tan", "tag", "top", "rm", "rho")
_LONG_COMMANDS = re.compile(
    "t(heta|imes|ilde|ext|frac|binom|anh|riangle|hinspace)|n(abla|onumber|otag|otin|orm|icefrac|olimits|leq|geq)"
    "|r(ight|angle|[vV]ert|floor|ceil|brace|brack)"
)


def is_shared(key: str, value: Any) -> bool:
    """Whether a key at the top of a file is for all its claims. A claim may have such a word as its id."""
    is_claim = isinstance(value, Mapping) and (key != "for" or "claim" in value or "steps" in value)
    return key in _SHARED_KEYS and not is_claim


def header_in(table: Mapping[str, Any], lines: Mapping[str, int]) -> Header:
    """`lines` says where each of the keys stands."""
    origins = Origins().adding(_formula(table.get("macros", ""), "macros"))
    parts = [
        replace(part, field=f"the file's {part.field}", line=lines.get(part.key, 1)) for part in _parts(table, origins)
    ]
    header = Header(parts, origins, {key: _text(table[key], key) for key in ("source", "about") if key in table})
    with origins.in_authors_text(), _naming(parts):
        _ = header.uses
    return header


def _parts(table: Mapping[str, Any], origins: Origins) -> list[Part]:
    parts = [
        Part("for", _formula(kind, f"for.{name}"), f"for.{name}", origins.name(name))
        for name, kind in _table(table, "for").items()
    ]
    for key in ("let", "assume"):
        fields = {f"{key}[{i}]": text for i, text in enumerate(_formulas(table, key), 1)}
        parts += [Part(key, origins.formula(text, field), field) for field, text in fields.items()]
    return parts


@contextmanager
def _naming(parts: Sequence[Part]) -> Iterator[None]:
    try:
        yield
    except ClaimError as error:
        if any(part.is_shared for part in parts):
            rename_field(error, parts)
        raise


def claims_in_table(
    name: str, table: Any, file: str | None = None, line: int | None = None, header: Header | None = None
) -> list[Claim]:
    """The table's own claim comes last, after the links of its chain."""
    header = header or Header()
    _require_keys(name, table)
    origins = header.origins.adding(_formula(table.get("macros", ""), "macros"))
    with origins.in_authors_text():
        claim = origins.formula(_formula(table["claim"], "claim"), "claim") if "claim" in table else None
        steps = [origins.formula(text, f"steps[{i}]") for i, text in enumerate(_formulas(table, "steps"), 1)]
        parts = _parts(table, origins)
        if header.parts:
            parts = header.taken(header.offered(parts), claim, steps)
        assume, types, let = as_keys(parts)
        table = {**header.texts, **table}
        for key in table.keys() & {"exists", "witness", "family", "typical"}:
            table[key] = {origins.name(written): value for written, value in _table(table, key).items()}
        fields: dict[str, Any] = details(name, table) | {"assume": assume, "let": let, "types": types}
        fields |= {"best": read_name(origins.name(_text(table.get("best", ""), "best"))), "file": file, "line": line}
        fields |= {"typical": _values(_table(table, "typical"), "typical")}
        with _naming(parts):
            claims = _claims(table, fields, claim, steps)
            require_numbers([part.written for part in claims], were_latex=any("$" in row for row in steps))
            # Later, nothing could lead an error back to the author's text.
            for checked in claims if origins.texts or header.parts else ():
                checked.validate()
    return list(claims)


def _require_keys(name: str, table: Any) -> None:
    if not isinstance(table, Mapping):
        shared = f"Only {', '.join(_SHARED_KEYS)} can stand above the first claim."
        remedy = f"Start each claim with its id in brackets, such as [my-lemma]. {shared}"
        raise ClaimError(f"`{name}` is not a table", suggestion(name, _SHARED_KEYS, remedy))
    for key, value in table.items():
        if key not in KEYS:
            nested = f'For an id with a dot, write ["{name}.{key}"].' if isinstance(value, Mapping) else ""
            remedy = suggestion(key.lower(), KEYS, nested or f"The keys are {', '.join(KEYS)}.")
            raise ClaimError(f"unknown key `{key}`", remedy)
    if "claim" not in table and "steps" not in table:
        raise ClaimError("there is no `claim`", 'Add one, such as claim = "x^2 >= 0".')


def _claims(table: Mapping[str, Any], fields: dict[str, Any], claim: str | None, steps: list[str]) -> list[TextClaim]:
    name = fields["id"]
    exists = {name: _formulas({"exists": on}, "exists") for name, on in _table(table, "exists").items()}
    family = _values(_table(table, "family"), "family") if "family" in table else None
    if "steps" not in table:
        if "broken" in table:
            raise ClaimError("`broken` lists links of a chain, and there are no `steps`", 'Write expect = "fails".')
        return [_claim(fields | {"claim": claim}, exists, family)]
    chain = Chain(read_steps(steps, fields["types"], fields["let"]))
    shared = fields | {"is_part_of_chain": True, "witness": None, "best": "", "relation": "step"}
    expectations = chain.expectations(table.get("broken", []), fields.get("expect", "holds"))
    links = [
        _claim(shared | {"id": f"{name}/{i + 1}", "claim": link, "expect": expectations[i]}, exists, None)
        for i, link in enumerate(chain.links)
    ]
    # A link may name a constant or assume a minimiser that the ends do not, and then it says too little for them.
    plain = all(
        type(link) is TextClaim and not any(t.is_function for t in link.written.variables.values()) for link in links
    )
    # Between conditions, one link may be about the whole law and the next about each outcome.
    is_random = any(kind.kind in LAWS for link in links for kind in link.written.variables.values())
    plain = (
        plain and not _may_pass_through_nothing(links) and not (is_random and chain.rows[-1][0] in ("implies", "iff"))
    )
    ends = {"claim": claim or chain.ends, "links": tuple(links), "follows_from_links": plain and not claim}
    claims = [*links, _claim(fields | ends | {"is_part_of_chain": True}, exists, family)]
    used = {spelled_out(variable) for part in claims for variable in part.written.variables}
    for written in _names_in(exists):
        if spelled_out(read_name(written)) not in used:
            raise ClaimError(f"`exists` names `{written}`, which the chain does not use", "Check its spelling.")
    return claims


def _may_pass_through_nothing(links: Sequence[TextClaim]) -> bool:
    """Two numbers are both in order with an empty array, whatever they are."""
    sides = [(link.typing, side) for link in links for side in children(link.written.goal)]
    ranks = [typing.guess(side, {}).rank for typing, side in sides]
    return any(ranks) and not (ranks[0] or ranks[-1])


def _names_in(exists: Mapping[str, tuple[str, ...]]) -> list[str]:
    return [name for constant, on in exists.items() for name in (constant, *on)]


def _claim(fields: dict[str, Any], exists: Mapping[str, tuple[str, ...]], family: Any) -> TextClaim:
    claim = TextClaim(**fields)
    if claim.is_part_of_chain:
        used = {spelled_out(variable) for variable in claim.written.variables}
        present = {name for name in _names_in(exists) if spelled_out(read_name(name)) in used}
        exists = {name: tuple(x for x in on if x in present) for name, on in exists.items() if name in present}
    if exists or has_unnamed_constants(claim.written):
        if claim.witness is not None:
            raise ClaimError("one point cannot refute unnamed constants", 'Give a family = { d = "t" } instead.')
        claim = AsymptoticClaim(**fields, exists=exists, family=family)
    elif family is not None:
        raise ClaimError("`family` needs `<~` or `exists`", "Give a `witness` instead.")
    _ = claim.statement
    return claim


def details(name: str, table: Mapping[str, Any]) -> dict[str, Any]:
    """The keys that claim files and Python claims share."""
    texts = ("source", "note", "about", *_CHOICES)
    found: dict[str, Any] = {key: _text(table[key], key) for key in texts if key in table}
    if "repairs" in table:
        found = {"relation": "repair", "repairs": _formulas(table, "repairs")} | found
    if found.get("relation") == "sharpness":
        found.setdefault("expect", "fails")
    for key, choices in _CHOICES.items():
        if found.get(key, choices[0]) not in choices:
            remedy = suggestion(found[key].lower(), choices, f"Choose from {', '.join(choices)}.")
            raise ClaimError(f"`{key}` cannot be `{found[key]}`", remedy)
    effort = table.get("effort", 1)
    if not isinstance(effort, (int, float, Decimal)) or not 0 < float(Decimal(effort)) <= 10_000:
        raise ClaimError("`effort` must be a number above 0, and at most 10000", "Write effort = 4, for instance.")
    witness = _values(_table(table, "witness"), "witness") if "witness" in table else None
    return found | {"id": name, "effort": float(effort), "witness": witness, "uses": _formulas(table, "uses")}


def _text(value: Any, key: str) -> str:
    if not isinstance(value, str):
        raise ClaimError(f"`{key}` must be a string", "Put its value in quotes.")
    return value


def _formula(value: Any, key: str) -> str:
    text = unicodedata.normalize("NFC", _text(value, key))
    first_dollar = text.find("$") if "$" in text else len(text) * (key != "macros")
    for found in re.finditer(r"([\a\b\t\n\v\f\r])([A-Za-z]*)", text):
        word = _EATEN[found[1]] + found[2]
        # A tab or a line break is spacing, unless it starts a command. Beside a surviving backslash that is rarer.
        is_command = _LONG_COMMANDS.match(word) or ("\\" not in text and (word in _SHORT_COMMANDS or len(word) > 4))
        if found[1] not in "\t\n\r" or (is_command and found.start() >= first_dollar):
            problem = f"in a double-quoted string, \\{word[0]} has turned into a control character"
            raise ClaimError(problem, "Put LaTeX in single quotes: '$\\frac{1}{2}$'.", Place(key, text, found.start()))
    return text


def _formulas(table: Mapping[str, Any], key: str) -> tuple[str, ...]:
    value = table.get(key, [])
    items = value if isinstance(value, (list, tuple)) else [value]
    return tuple(_formula(item, f"{key}[{i + 1}]") for i, item in enumerate(items))


def _table(table: Mapping[str, Any], key: str) -> Mapping[str, Any]:
    if not isinstance(value := table.get(key, {}), Mapping):
        example = {"for": 'x = "vector(n)"', "exists": 'C = [], T0 = ["d"]', "family": 'x = "t"'}.get(key, 'x = "1/2"')
        raise ClaimError(f"`{key}` must be a table", f"Write {key} = {{ {example} }}.")
    return value


def _values(table: Mapping[str, Any], key: str) -> dict[str, Any]:
    """As text. TOML reads `X.dist = ...` as a nested table, which stands for the name with the dot."""

    def written(value: Any) -> Any:
        if isinstance(value, int) and value.bit_length() * math.log10(2) > limits.LITERAL_DIGITS:
            raise TooLarge(
                f"a number in `{key}` has more than {limits.LITERAL_DIGITS:,} digits", "Write it as a power."
            )
        return [written(item) for item in value] if isinstance(value, (list, tuple)) else str(value)

    found: dict[str, Any] = {}
    for name, value in table.items():
        name = read_name(name)
        nested = _values(value, key) if isinstance(value, Mapping) else None
        found |= {name: written(value)} if nested is None else {f"{name}.{inner}": v for inner, v in nested.items()}
    return found
