"""Finds claim files and reads them. A TOML file is data; a Python file is imported, and so it runs."""

import os
import re
import tomllib
from collections.abc import Sequence
from decimal import Decimal
from importlib.util import find_spec
from pathlib import Path

from lemmacheck import limits
from lemmacheck.claims.claim import Claim
from lemmacheck.claims.files import Survey, resemblance, shown, suite_for, suite_of, survey
from lemmacheck.claims.suites import describes_suite, suite_in
from lemmacheck.claims.tables import claims_in_table, header_in, is_shared
from lemmacheck.errors import ClaimError, TooLarge, suggestion

_HEADER = re.compile(r"""\s*\[\s*(?:"([^"]*)"|'([^']*)'|([^\s\].]+))\s*\]""")
_LONG_KEY = re.compile(rf"""[\s\[]*+(?:\s*+(?:[\w-]++|"[^"]*+"|'[^']*+')\s*+\.){{{limits.NESTING}}}""")
_TOML_LINE = re.compile(r"at line (\d+), column (\d+)")


def default_path(notices: list[str]) -> Path:
    """The suite of the working folder. With no claims in sight, the bundled audits."""
    if suite := suite_for(Path.cwd()):
        if not suite.is_relative_to(Path.cwd()):
            notices.append(f"Checking {suite}, the suite of the project around this folder.")
        return suite
    if loose := [file.name for file in sorted(Path().glob("*.toml")) if resemblance(file) == "certain"]:
        problem = f"there is no properties/ here, and no path was given, though {loose[0]} holds claims"
        raise ClaimError(problem, "Name the files after the command, or move them into properties/.")
    bundled = find_spec("lemmacheck.properties")
    assert bundled and bundled.origin
    notices.append("There is no properties/ here, so these are the bundled audits of two papers, and not your claims.")
    return Path(bundled.origin).parent


def load(paths: Sequence[Path | str] = (), notices: list[str] | None = None) -> list[Claim | ClaimError]:
    """The claims of these files and folders, in order, with an error in place of each that cannot be read.

    What is passed over is named in `notices`.
    """
    notices = [] if notices is None else notices
    found: list[Claim | ClaimError] = []
    seen: set[str] = set()
    for path in map(Path, paths or [default_path(notices)]):
        inside = survey(path, is_ours=True) if os.path.isdir(path) else Survey([path])
        notices += inside.notices
        unseen = [file for file in inside.files if os.path.realpath(file) not in seen]
        seen.update(map(os.path.realpath, unseen))
        entries = [*inside.errors, *(entry for file in unseen for entry in load_file(file))]
        if not entries and len(unseen) == len(inside.files) and path.name != "suite.toml":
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
            suite = suite_of(str(claim.file)) if name not in by_id else None
            for file in survey(suite, is_ours=True).files if suite else ():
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


def load_file(path: Path) -> list[Claim | ClaimError]:
    """Claims with one id would share a stored witness. So would those of a.py and a.toml, which share a folder."""
    entries = _entries_in(path)
    beside = path.with_suffix(".toml") if path.suffix == ".py" else None
    taken = {name: f"in {shown(beside)}" for name in _table_names(beside)} if beside else {}
    for position, entry in enumerate(entries):
        if isinstance(entry, Claim) and entry.id not in taken:
            taken[entry.id] = f"at line {entry.line}"
        elif isinstance(entry, Claim):
            problem = f"a claim {taken[entry.id]} has the same id"
            remedy = "Rename one of them. The links of a chain `a` take the ids `a/1`, `a/2` and so on."
            entries[position] = ClaimError(problem, remedy).within(entry.file, entry.line, entry.id)
    return entries


def _table_names(path: Path) -> list[str]:
    lines = path.read_text("utf-8-sig", "replace").splitlines() if os.access(path, os.R_OK) else []
    return [found[1] or found[2] or found[3] for line in lines if (found := _HEADER.match(line))]


def _entries_in(path: Path) -> list[Claim | ClaimError]:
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
    shared = {key: tables.pop(key) for key in list(tables) if is_shared(key, tables[key])}
    key_lines = {key: next((n for n, line in enumerate(lines, 1) if _opens(key, line)), 1) for key in shared}
    try:
        header = header_in(shared, key_lines) if shared else None
    except ClaimError as error:
        key = re.split(r"\W", error.place.field)[0] if error.place else ""
        raise error.within(file, key_lines.get(key, 1)) from None
    for name, table in tables.items():
        try:
            if describes_suite(name, table):
                suite_in(table)
            else:
                found_claims += claims_in_table(name, table, file, starts.get(name, 1), header)
        except ClaimError as error:
            found_claims.append(error.within(file, starts.get(name, 1), name))
    return found_claims


def _opens(key: str, line: str) -> bool:
    return bool(re.match(rf"""[\s\["']*{key}["']?\s*[=.\]]""", line))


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
