"""A report is written whole or not at all, never over what a person wrote, and leaves no claim out unsaid."""

import errno
import os

import pytest

from lemmacheck import ClaimError, check, lemma
from lemmacheck.output.report import write_report

EDITS = [lambda text: text + "My own words.\n", lambda text: "Dear authors,\n" * 50 + text]
EDITS += [lambda text: text.replace("refuted", "wrong", 1), lambda text: text.replace(", checksum", ".", 1)]


@pytest.fixture(scope="module")
def checked():
    claim = lemma("1 < 0")
    return [(claim, check(claim))]


@pytest.mark.parametrize("suffix", [".md", ".html", ".tex"])
def test_only_an_unedited_report_is_replaced(checked, tmp_path, suffix):
    write_report(checked, str(path := tmp_path / f"review{suffix}"))
    written = path.read_text("utf-8")
    for edit in EDITS:
        path.write_text(edit(written), "utf-8")
        with pytest.raises(ClaimError, match="edited"):
            write_report(checked, str(path))
        assert path.read_text("utf-8") == edit(written)
    # As git checks it out on Windows.
    path.write_text(written, "utf-8", newline="\r\n")
    write_report(checked, str(path))
    assert path.read_bytes() == written.encode()


@pytest.mark.parametrize("mishap", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()], ids=repr)
def test_a_mishap_while_writing_leaves_the_old_report(checked, tmp_path, monkeypatch, mishap):
    write_report(checked, str(path := tmp_path / "review.md"))
    before = path.read_bytes()

    def fail(descriptor):
        raise mishap

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises((ClaimError, KeyboardInterrupt)):
        write_report([*checked, *checked], str(path))
    assert path.read_bytes() == before and os.listdir(tmp_path) == ["review.md"]


def test_an_interrupted_run_writes_no_report(project):
    project.write('[first]\nclaim = "1 < 0"\n', "properties/a.toml")
    interrupting = "import os, signal, time\nfrom lemmacheck import claim\nrun = os.getpid()\n@claim()\ndef second():\n"
    project.write(f"{interrupting}    os.kill(run, signal.SIGTERM)\n    time.sleep(60)\n", "properties/b.py")
    done = project.lemmacheck("report", "-o", "review.md", "--jobs", "1")
    assert done.returncode == 130 and "refuted   first" in done.stdout and "was not written" in done.stderr
    assert not (project.root / "review.md").exists()


def test_claims_that_could_not_be_checked_are_listed(project):
    project.write('[good]\nclaim = "1 < 0"\n[unreadable]\nclaim = "sine(x) > 0"\n')
    assert project.lemmacheck("report", "-o", "review.md").returncode == 2
    text = (project.root / "review.md").read_text("utf-8")
    assert "This report is incomplete" in text and "unreadable (unread)" in text
