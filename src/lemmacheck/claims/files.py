"""Which files hold claims: the one rule that the commands and pytest share. It imports nothing heavy."""

import ast
import os
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal, TypeAlias

from lemmacheck import limits
from lemmacheck.errors import ClaimError

# A `likely` file counts in a folder that is known to hold claims, where its mistakes should be reported.
Resemblance: TypeAlias = Literal["certain", "likely", "none"]

# By this file a copy of lemmacheck is known, such as the starter workflow installs from.
OWN_SOURCE = "src/lemmacheck/plugin.py"
_OTHER_TOOLS = ("pyproject.toml", "ruff.toml", "conftest.py", "setup.py")
# What editors and browsers put after a name, or in place of its suffix.
_MISNAMED = re.compile(r"^[^.]*$|\.(toml|py)\W|\.(txt|text|rtf|tml|tom|tmol|ini|cfg|ya?ml)$", re.IGNORECASE)
_COMMENT = re.compile(r"^[ \t]*#.*", re.MULTILINE)
_KEY = r"""\b(?:{})["']?[ \t]*[=:][\s\[]*+"""
_FORMULA = r"""["'“‘]+\s*+[^"\n]{0,2000}?(?:[<>=≤≥≠≲≳]|\$[^$]*\$|\w\()"""
_CHAIN = r"""["']+\s*+\$[^$]*\\|["'][^=]{0,2000}?["'],\s*+["']\s*+(?:[<>=≤≥≲≳]|\$\s*+[\\<>=]|iff\b|implies\b)"""
# The value matters too, since other tools have the `claim` of a token and the `steps` of a pipeline.
_CLAIM = re.compile(f"{_KEY.format('claim')}{_FORMULA}|{_KEY.format('steps')}(?:{_CHAIN})", re.IGNORECASE)
_CLAIM_LIKE = re.compile(rf"{_KEY.format('claim|assume|expect')}|=[\s\[]*+{_FORMULA}", re.IGNORECASE)
_DECORATOR = re.compile(r"^[ \t]*@[\w.]*claim", re.MULTILINE)
_IMPORT = re.compile(r"^[ \t]*(?:from|import)\b.*\blemmacheck\b", re.MULTILINE)


@dataclass
class Survey:
    """The claim files under a folder, what could not be looked at or is misnamed, and what was passed over."""

    files: list[Path] = field(default_factory=list)
    errors: list[ClaimError] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    @cached_property
    def paths(self) -> set[Path]:
        """Of the files and of the errors."""
        return {Path(os.path.abspath(str(path))) for path in (*self.files, *(error.file for error in self.errors))}


def survey(folder: Path, *, is_ours: bool = False) -> Survey:
    """Unless the folder `is_ours`, it is some other tool's if nothing in it is certain to be a claim."""
    found = Survey()
    kinds = {file: resemblance(file) for file in _files_under(folder, found.errors)}
    if not is_ours and "certain" not in kinds.values():
        return Survey()
    for file, kind in kinds.items():
        if is_set_aside(file.relative_to(folder)):
            if kind == "certain" and not file.name.startswith("."):
                found.notices.append(f"{shown(file)} looks like claims, and is passed over for the `_` in its path.")
        elif file.suffix.lower() == ".toml" or file.suffix == ".py":
            if kind != "none" or file.name == "suite.toml":
                found.files.append(file)
            elif file.suffix != ".py":
                found.notices.append(f"{shown(file)} holds no claim, and is passed over.")
            elif "lemma" in _names_from_lemmacheck(_text(file)) and not file.match("test_*.py"):
                found.notices.append(f"{shown(file)} is passed over: it uses `lemma`, and only `@claim` is collected.")
        elif kind == "certain" and _is_backup(file):
            found.notices.append(f"{shown(file)} is taken for a backup, and is passed over.")
        elif kind == "certain":
            remedy = "End its name in .toml or .py to have it checked, or start it with `_` to set it aside."
            found.errors.append(
                ClaimError("this looks like a claim file, but for its name", remedy).within(shown(file))
            )
    return found


def _is_backup(file: Path) -> bool:
    """Such as a.toml~, a.toml.orig or #a.toml# beside a.toml. A later a.toml.txt is more likely a slip in saving."""
    original = re.match(r"#?(.*\.(?:toml|py))\W(?!txt$)", file.name)
    return original is not None and os.path.exists(file.with_name(original[1]))


def is_set_aside(inside: Path) -> bool:
    return any(part.startswith((".", "_")) for part in inside.parts)


def is_foreign(folder: Path) -> bool:
    return any(os.path.exists(folder / mark) for mark in ("pyvenv.cfg", "conda-meta", OWN_SOURCE))


def _files_under(folder: Path, errors: list[ClaimError]) -> Iterator[Path]:
    def unreadable(error: OSError) -> None:
        remedy = "Allow reading it, or start its name with `_` to set it aside."
        if not is_set_aside(Path(error.filename).relative_to(folder)):
            errors.append(ClaimError(f"cannot look into it: {error.strerror}", remedy).within(shown(error.filename)))

    seen = set()
    for parent, folders, names in os.walk(folder, onerror=unreadable, followlinks=True):
        # Links may lead to a folder twice, or in a circle.
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(n for n in folders if not n.startswith((".", "__")) and not is_foreign(Path(parent, n)))
        for file in (Path(parent, name) for name in sorted(names) if name not in _OTHER_TOOLS):
            if file.suffix.lower() in (".toml", ".py") or _MISNAMED.search(file.name):
                yield file


def resemblance(file: Path) -> Resemblance:
    """Judged from the text alone, since reading a Python file's claims runs it."""
    try:
        text = _COMMENT.sub("", _text(file))
    except OSError:
        return "likely"
    if file.suffix.lower() != ".toml":
        if "claim" in _names_from_lemmacheck(text):
            return "certain"
        if file.suffix == ".py":
            return "likely" if _DECORATOR.search(text) else "none"
    if _CLAIM.search(text):
        return "certain"
    return "likely" if _CLAIM_LIKE.search(text) or len(text) > limits.FILE_BYTES else "none"


def _text(file: Path) -> str:
    """Enough to recognise a file in any encoding. Whether it can be read is for the loader to say."""
    if os.path.exists(file) and not os.path.isfile(file):
        return ""
    with file.open("rb") as stream:
        return stream.read(limits.FILE_BYTES + 1).replace(b"\0", b"").decode("utf-8-sig", "replace")


def _names_from_lemmacheck(source: str) -> set[str]:
    """The names that a module takes from lemmacheck, under whatever alias."""
    if "lemmacheck" not in source or not _IMPORT.search(source):
        return set()
    try:
        with warnings.catch_warnings(action="ignore"):
            nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return set(re.findall(r"\w+", source))
    packages = {
        alias.asname or "lemmacheck"
        for node in nodes
        if isinstance(node, ast.Import)
        for alias in node.names
        if alias.name.partition(".")[0] == "lemmacheck"
    }
    names = set()
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and (node.module or "").partition(".")[0] == "lemmacheck":
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and node.value.id in packages:
            names.add(node.attr)
    if "*" in names:
        names |= {node.id for node in nodes if isinstance(node, ast.Name)}
    return names


def suite_of(path: Path | str) -> Path | None:
    """The nearest folder named `properties` that holds the path, or is it."""
    absolute = Path(os.path.abspath(path))
    return next((folder for folder in (absolute, *absolute.parents) if folder.name == "properties"), None)


def suite_for(working: Path) -> Path | None:
    """What a command with no path means: the properties/ here, or this part of one, or that of the project around."""
    if os.path.isdir(working / "properties"):
        return working / "properties"
    if suite_of(working):
        return working
    for folder in (working, *working.parents):
        if os.path.exists(folder / ".git") or os.path.exists(folder / "pyproject.toml"):
            return folder / "properties" if os.path.isdir(folder / "properties") else None
    return None


def shown(path: Path | str) -> str:
    """Relative to the working folder, if it lies inside."""
    absolute = Path(os.path.abspath(path))
    return str(absolute.relative_to(Path.cwd()) if absolute.is_relative_to(Path.cwd()) else absolute)
