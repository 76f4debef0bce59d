"""The files of a paper, from a folder or an archive. An archive is read in memory, and nothing is extracted."""

import codecs
import gzip
import os
import posixpath
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from lemmacheck.errors import ClaimError, TooLarge
from lemmacheck.scan import limits

MARKDOWN = (".md", ".markdown", ".mmd", ".qmd", ".rmd")
_TEX = (".tex", ".ltx", ".latex")
_NOT_TEXT = (".pdf", ".png", ".jpg", ".jpeg", ".eps", ".ps", ".gif", ".svg", ".bib", ".zip", ".gz", ".npy", ".csv")
_SMALLER = "Scan a folder that holds only the paper's LaTeX."
_COMMENT = re.compile(r"(?<!\\)%.*")
_INCLUDED = re.compile(r"\\(?:input|include|subfile)\b\s*\{?\s*([^\s{}]+)")

Reader = Callable[[str], str | None]


@dataclass(frozen=True)
class Sources:
    """`read` takes a path from the top of the folder, with slashes, and gives None for what is absent or outside."""

    main: str
    read: Reader


def open_sources(path: Path) -> Sources:
    try:
        if path.is_dir():
            read = _folder(path)
            return Sources(_main_file(list(_listing(path)), read), read)
        if path.suffix.lower() in (*_TEX, *MARKDOWN):
            path.stat()
            path = path.resolve()
            return Sources(path.name, _folder(path.parent))
        files = _unpacked(path)
        read = lambda name: _decoded(files[name], name) if name in files else None  # noqa: E731
        return Sources(_main_file(list(files), read), read)
    except (OSError, EOFError, RuntimeError, zlib.error, tarfile.TarError, zipfile.BadZipFile) as error:
        reason = getattr(error, "strerror", None) or error
        raise ClaimError(f"cannot read it: {reason}", "Check the path, or download it again.").within(
            str(path)
        ) from error
    except ClaimError as error:
        raise error.within(str(path)) from None


def _decoded(data: bytes, name: str) -> str:
    if len(data) > limits.FILE_BYTES:
        raise TooLarge(f"`{name}` is larger than the limit of {limits.FILE_BYTES >> 20} MB", "Split it.")
    try:
        text = data.decode("utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig")
    except UnicodeDecodeError:
        # Older papers are in Latin-1, and some mix it with UTF-8.
        escaped = data.decode("utf-8-sig", "surrogateescape")
        text = escaped.translate({0xDC00 + byte: byte for byte in range(128, 256)})
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _folder(folder: Path) -> Reader:
    root = folder.resolve()

    def read(name: str) -> str | None:
        path = Path(os.path.realpath(root / name.replace("\0", "")))
        if not (path.is_relative_to(root) and os.path.isfile(path)):
            return None
        try:
            with path.open("rb") as file:
                return _decoded(file.read(limits.FILE_BYTES + 1), name)
        except OSError as error:
            raise ClaimError(f"cannot read it: {error.strerror}", "Check its permissions.").within(name) from error

    return read


def _listing(root: Path) -> Iterator[str]:
    count = 0
    for folder, folders, files in os.walk(root):
        folders[:] = [name for name in folders if not name.startswith(".")]
        count = _counted(count + len(files) + 1)
        yield from (Path(folder, name).relative_to(root).as_posix() for name in files)


def _counted(files: int) -> int:
    if files > limits.FILES:
        raise TooLarge(f"it holds more than the limit of {limits.FILES:,} files", _SMALLER)
    return files


def _members(path: Path) -> Iterator[tuple[str, int, IO[bytes] | None]]:
    """The name, the unpacked size and, for a plain file, the content of each member."""
    with path.open("rb") as file:
        magic = file.read(4)
    if magic.startswith(b"PK"):
        with zipfile.ZipFile(path) as archive:
            for info in archive.infolist():
                is_link = info.external_attr >> 28 == 0o12
                yield info.filename, info.file_size, None if info.is_dir() or is_link else archive.open(info)
        return
    with gzip.open(path) if magic.startswith(b"\x1f\x8b") else path.open("rb") as stream:
        head = stream.read(512)
        stream.seek(0)
        if head[257:262] == b"ustar":
            with tarfile.open(fileobj=stream, mode="r:", tarinfo=_BoundedHeader) as tar:
                for member in tar:
                    yield member.name, member.size, tar.extractfile(member) if member.isfile() else None
        elif head.startswith(b"%PDF") or b"\0" in head:
            raise ClaimError("this is not the source of a paper", "Give its LaTeX, or convert a PDF to Markdown.")
        else:
            # arXiv gives a paper of one file compressed, with no tar around it.
            yield path.name.removesuffix(".gz").removesuffix(".tar").removesuffix(".tex") + ".tex", 0, stream  # type: ignore[misc]


class _BoundedHeader(tarfile.TarInfo):
    """tarfile reads a long name or an extended header whole, whatever size it claims."""

    @classmethod
    def frombuf(cls, buf: bytes | bytearray, encoding: str, errors: str) -> "_BoundedHeader":
        header = super().frombuf(buf, encoding, errors)
        if header.size < 0 or (not header.isfile() and header.size > limits.FILE_BYTES):
            raise tarfile.ReadError("a header has an impossible size")
        return header


def _unpacked(path: Path) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    unpacked = kept = 0
    for count, (written, size, content) in enumerate(_members(path), 1):
        _counted(count)
        name = posixpath.normpath(written.replace("\\", "/"))
        if name.startswith(("/", "../")):
            raise ClaimError(f"the path {written!r} leads out of the archive", "Pack the paper's own folder.")
        if (unpacked := unpacked + size) > limits.ARCHIVE_BYTES:
            raise TooLarge(f"it unpacks to more than the limit of {limits.ARCHIVE_BYTES >> 20} MB", _SMALLER)
        if content is None or name.lower().endswith(_NOT_TEXT) or name.startswith("__MACOSX/"):
            continue
        data = content.read(limits.FILE_BYTES + 1)
        if name.lower().endswith(_TEX) or (len(data) <= limits.FILE_BYTES and b"\0" not in data[:512]):
            files[name] = data
            if (kept := kept + len(data)) > limits.TEXT_BYTES:
                raise TooLarge(f"it holds more than the limit of {limits.TEXT_BYTES >> 20} MB of text", _SMALLER)
    return files


def _main_file(names: list[str], read: Reader) -> str:
    """Of the files with a document class, the one nearest the top that brings in the most text."""
    texts = {name: _COMMENT.sub("", read(name) or "") for name in sorted(names) if name.lower().endswith(_TEX)}
    if not texts:
        texts = {name: read(name) or "" for name in sorted(names) if name.lower().endswith(MARKDOWN)}
    if not any(texts.values()):
        raise ClaimError("it holds no .tex or Markdown file", "Give the paper's main file, its folder or its archive.")

    def length(name: str) -> int:
        folder, found = posixpath.dirname(name), [name]
        for file in found:
            for target in _INCLUDED.findall(texts[file]):
                path = posixpath.normpath(posixpath.join(folder, target.removesuffix(".tex") + ".tex"))
                if path in texts and path not in found:
                    found.append(path)
        return sum(len(texts[file]) for file in found)

    def rank(name: str) -> tuple[bool, bool, int]:
        declared = re.search(r"\\document(?:class|style)\s*(?:\[[^\]]*\])?\s*\{\s*(\w*)", texts[name])
        is_aside = bool(declared and declared[1] in ("standalone", "subfiles", "beamer", "letter"))
        return bool(declared), not is_aside and not name.lower().endswith("readme.md"), -name.count("/")

    best = max(map(rank, texts))
    return max((name for name in texts if rank(name) == best), key=length)
