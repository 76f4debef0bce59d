"""Finds claim files and reads them. A TOML file is data; a Python file is imported, and so it runs."""

import os
import re
import tomllib
from collections.abc import Iterator, Sequence
from decimal import Decimal
from importlib.util import find_spec
from pathlib import Path

from lemmacheck import limits
from lemmacheck.claims.claim import Claim
from lemmacheck.claims.files import is_claim_file
from lemmacheck.claims.store import shown
from lemmacheck.claims.tables import claims_in_table
from lemmacheck.errors import ClaimError, TooLarge, suggestion

_HEADER = re.compile(r"""\s*\[\s*(?:"([^"]*)"|'([^']*)'|([^\s\].]+))\s*\]""")
_LONG_KEY = re.compile(rf"""[\s\[]*+(?:\s*+(?:[\w-]++|"[^"]*+"|'[^']*+')\s*+\.){{{limits.NESTING}}}""")
_TOML_LINE = re.compile(r"at line (\d+), column (\d+)")


def default_paths() -> list[Path]:
    if Path("properties").is_dir():
        return [Path("properties")]
    bundled = find_spec("lemmacheck.properties")
    assert bundled and bundled.origin
    return [Path(bundled.origin).parent]


def load(paths: Sequence[Path | str] = ()) -> list[Claim | ClaimError]:
    """The claims of these files and folders, in order, with an error in place of each that cannot be read."""
    found: list[Claim | ClaimError] = []
    seen: set[Path] = set()
    for path in map(Path, paths or default_paths()):
        files = list(_claim_files(path)) if os.path.isdir(path) else [path]
        unseen = [file for file in files if file.resolve() not in seen]
        seen.update(file.resolve() for file in files)
        entries = [entry for file in unseen for entry in load_file(file)]
        if not entries and len(unseen) == len(files):
            remedy = (
                'Add a .toml file with a table such as [my-lemma] and claim = "x^2 >= 0", or run `lemmacheck init`.'
            )
            entries = [ClaimError("there are no claims here", remedy).within(shown(path))]
        found += entries
    return _with_uses_found(found)


def _with_uses_found(entries: list[Claim | ClaimError]) -> list[Claim | ClaimError]:
    """Looks each id of `uses` up: in the same file, then among these claims, then in the rest of the same suite."""
    by_id: dict[str, list[Claim]] = {}
    loaded = {entry.file for entry in entries}
    pending = [entry for entry in entries if isinstance(entry, Claim)]
    for claim in pending:
        by_id.setdefault(claim.id, []).append(claim)
    errors: dict[Claim, ClaimError] = {}
    for claim in pending:
        for name in claim.uses:
            for file in _claim_files(_suite_of(claim)) if name not in by_id else ():
                if shown(file) not in loaded:
                    loaded.add(shown(file))
                    for other in (entry for entry in load_file(file) if isinstance(entry, Claim)):
                        by_id.setdefault(other.id, []).append(other)
                        pending.append(other)
            matches = [other for other in by_id.get(name, []) if other.file == claim.file] or by_id.get(name, [])
            if len(matches) == 1:
                claim.used.append(matches[0])
            else:
                remedy = "Give those claims distinct ids." if matches else suggestion(name, by_id, "Check the id.")
                problem = f"`uses` names `{name}`, the id of {len(matches) or 'no'} readable claims"
                errors[claim] = ClaimError(problem, remedy).within(claim.file, claim.line, claim.id)
    return [errors.get(entry, entry) if isinstance(entry, Claim) else entry for entry in entries]


def _suite_of(claim: Claim) -> Path:
    file = Path(os.path.abspath(str(claim.file)))
    return next((folder for folder in file.parents if folder.name == "properties"), file)


def _claim_files(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(n for n in folders if n[0] not in "._" and not Path(parent, n, "pyvenv.cfg").exists())
        yield from (file for name in sorted(names) if is_claim_file(file := Path(parent, name)))


def load_file(path: Path) -> list[Claim | ClaimError]:
    file = shown(path)
    try:
        with path.open("rb") as stream:
            content = stream.read(limits.FILE_BYTES + 1)
        if len(content) > limits.FILE_BYTES:
            raise TooLarge(f"the file is larger than the limit of {limits.FILE_BYTES >> 20} MB", "Split it.")
        if path.suffix == ".py":
            from lemmacheck.claims.python.modules import claims_in_module

            return claims_in_module(path, file)
        return _claims_in_toml(content.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n"), file)
    except OSError as error:
        return [ClaimError(f"cannot read it: {error.strerror}", "Check the path.").within(file)]
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        return [ClaimError("the file is not UTF-8 text", "Save it with the encoding UTF-8.").within(file, line)]
    except ClaimError as error:
        return [error.within(file)]


def _claims_in_toml(text: str, file: str) -> list[Claim | ClaimError]:
    lines = text.split("\n")
    # The TOML reader needs memory that grows as the square of a dotted key's length.
    if deep := next((n for n, line in enumerate(lines, 1) if _LONG_KEY.match(line)), None):
        raise TooLarge("the TOML nests too deeply", "Flatten its tables.").within(file, deep)
    try:
        tables = tomllib.loads(text, parse_float=Decimal)
    except (ValueError, ArithmeticError, RecursionError) as error:
        raise _syntax_error(error, lines) from None
    headers = [
        (found[1] or found[2] or found[3], n + 1) for n, line in enumerate(lines) if (found := _HEADER.match(line))
    ]
    starts = dict(reversed(headers))
    found_claims: list[Claim | ClaimError] = []
    for name, table in tables.items():
        try:
            found_claims += claims_in_table(name, table, file, starts.get(name, 1))
        except ClaimError as error:
            found_claims.append(error.within(file, starts.get(name, 1), name))
    return found_claims


def _syntax_error(error: Exception, lines: list[str]) -> ClaimError:
    if isinstance(error, RecursionError):
        return TooLarge("the TOML nests too deeply", "Flatten its lists and tables.")
    position = _TOML_LINE.search(str(error))
    number = int(position[1]) if position else len(lines)
    line = lines[number - 1]
    remedy = 'Each claim is a header such as [my-lemma], then lines such as claim = "x^2 >= 0".'
    if any(quote in line for quote in "“”‘’„«»"):
        remedy = "This line has typographic quotation marks. Retype them as straight ones."
    elif "\\" in line and '"' in line:
        remedy = "In double quotes a backslash starts an escape. Put LaTeX in single quotes: '$\\frac{1}{2}$'."
    elif line.startswith("```"):
        remedy = "This line is a Markdown fence. Remove it, and its partner."
    elif "\u00a0" in line:
        remedy = "This line has a no-break space. Retype it as an ordinary one."
    elif line.lstrip().startswith("["):
        remedy = 'Give each claim an id of its own, in quotes if it has spaces or accents: ["lemme-général"].'
    header = next((found for earlier in reversed(lines[:number]) if (found := _HEADER.match(earlier))), None)
    failure = ClaimError(f"not valid TOML: {error}", remedy)
    failure.line, failure.claim = number, header and (header[1] or header[2] or header[3])
    return failure
