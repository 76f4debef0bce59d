import gzip
import io
import tarfile
import zipfile

import pytest

from lemmacheck.errors import ClaimError, TooLarge
from lemmacheck.scan import limits
from lemmacheck.scan.documents import read_document

FILES = {
    "paper/article.tex": r"\documentclass{house}\usepackage{amsmath,notation}\begin{document}\input parts/one "
    r"\subimport{parts/}{two}\subfile{four}\end{document}",
    "paper/house.cls": r"\renewcommand\section{\@startsection}\def\one{1}\begingroup\ifdim\a>0pt",
    "paper/notation.sty": "\\def\\two{2}\n\\endinput\n\\def\\two{0}",
    "paper/parts/one.tex": "\\section{A}\n\\[ a = \\one \\]",
    "paper/parts/two.tex": r"\input{three}",
    "paper/parts/three.tex": r"\[ b = \two \]",
    "paper/four.tex": r"\documentclass[article]{subfiles}\begin{document}\[ c = 3 \]\end{document}",
    "paper/rebuttal.tex": r"\documentclass{article}\begin{document}No.\end{document}",
}
STEPS = [("parts/one.tex", 2, "a = 1"), ("parts/three.tex", 1, "b = 2"), ("four.tex", 1, "c = 3")]


def steps(path):
    return [(step.span.file, step.span.line, step.latex) for step in read_document(path).steps]


def pack(path, files):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, text in files.items():
                archive.writestr(name, text)
        return path
    with tarfile.open(path, "w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return path


def test_a_main_file_and_its_folder(paper, tmp_path):
    paper(FILES["paper/article.tex"], "paper/article.tex", FILES)
    assert steps(tmp_path / "paper/article.tex") == steps(tmp_path) == STEPS


@pytest.mark.parametrize("name", ["source.tar.gz", "source.zip", "2401.00001v2"])
def test_archives_are_read_in_memory(tmp_path, name):
    assert steps(pack(tmp_path / name, FILES)) == STEPS
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_a_single_compressed_file(tmp_path):
    (tmp_path / "note.gz").write_bytes(gzip.compress(rb"\[ a = b \]"))
    assert steps(tmp_path / "note.gz") == [("note.tex", 1, "a = b")]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "latin-1", "utf-16"])
def test_files_as_editors_save_them(paper, encoding):
    sentence, display = paper("Hölder % so\r\ngives\r\n\\[ a = b \\]".encode(encoding)).pieces
    assert (sentence.text, display.span.line) == ("Hölder gives", 3)


def test_nothing_outside_the_folder_is_read(paper, tmp_path):
    (tmp_path / "paper").mkdir()
    (tmp_path / "paper/link.tex").symlink_to(tmp_path / "outside.tex")
    text = rf"\input{{../outside}} \input{{link}} \input{{{tmp_path}/outside}} \input{{main}} \[ a = b \]"
    document = paper(text, "paper/main.tex", {"outside.tex": r"\[ c = d \]"})
    assert [step.latex for step in document.steps] == ["a = b"]
    assert ["not in the paper's folder" in problem.message for problem in document.problems] == [True] * 3 + [False]


@pytest.mark.parametrize("archive", ["a.zip", "a.tar.gz"])
def test_archives_meet_the_limits(tmp_path, monkeypatch, archive):
    with pytest.raises(ClaimError, match="leads out of the archive"):
        read_document(pack(tmp_path / archive, {"../main.tex": "x"}))
    monkeypatch.setattr(limits, "ARCHIVE_BYTES", 1000)
    with pytest.raises(TooLarge, match="unpacks to more"):
        read_document(pack(tmp_path / archive, {"main.tex": "x", "figure.png": "x" * 1000}))


def test_includes_that_multiply_meet_the_limit(paper, monkeypatch):
    monkeypatch.setattr(limits, "FILES", 100)
    with pytest.raises(TooLarge, match="includes more than"):
        paper(r"\input{0}", others={f"{n}.tex": rf"\input{{{n + 1}}}" * 2 for n in range(20)})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "No such file"),
        (b"%PDF-1.5", "not the source"),
        (b"PK\3\4", "cannot read"),
        (b"\x1f\x8b\x08", "cannot read"),
    ],
)
def test_what_is_no_paper_is_refused(tmp_path, content, message):
    if content:
        (tmp_path / "download").write_bytes(content)
    with pytest.raises(ClaimError, match=f"download: error: .*{message}"):
        read_document(tmp_path / "download")
