"""`check` and pytest find the same claims, name what they pass over, and leave other people's files alone."""

import os
import re

import pytest

from lemmacheck.claims.files import resemblance, suite_for, survey
from lemmacheck.claims.load import default_path, load
from lemmacheck.errors import ClaimError

FALSE = '[{}]\nclaim = "x > 0"\n'
BODY = "\ndef {}():\n    return 1 < 0\n"


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.py", "import lemmacheck as lc\n@lc.claim()" + BODY, "certain"),
        ("a.py", "from lemmacheck import claim as law\n@law()" + BODY, "certain"),
        ("a.py", "from lemmacheck import (\n    assume,\n    claim,\n)\nc = claim()(len)", "certain"),
        ("a.py", "from lemmacheck import *\n@claim()" + BODY, "certain"),
        ("a.py", "from _common import *\n@claim()" + BODY, "likely"),
        ("a.py", "import lemmacheck\nclaim = 'x > 0'\nprint(lemmacheck.check(claim))  # not @claim", "none"),
        ("a.toml", 'a = { claim = "x > 0" }', "certain"),
        ("a.toml", "[a]\nclaim = '''\n$x \\le 1$'''", "certain"),
        ("a.toml", "[a]\nClaim = “x > 0”", "certain"),
        ("a.toml", '[a]\nsteps = [\n    "x[0]",\n    "<= 1",\n]', "certain"),
        ("a.toml", "[a]\nsteps = '$\\begin{aligned} a &\\le b \\end{aligned}$'", "certain"),
        ("a.toml", '[a]\nstatement = "x > 0"', "likely"),
        ("a.toml", '[token]\nclaim = "${user}"', "likely"),
        ("a.toml", '[train]\nsteps = 1000\n[ci]\nsteps = ["make", "make test"]\n# claim = "x > 0"', "none"),
    ],
)
def test_what_a_file_is_taken_for(tmp_path, name, text, expected):
    (tmp_path / name).write_text(text.replace("{}", "f"), encoding="utf-8")
    assert resemblance(tmp_path / name) == expected


def test_check_and_pytest_find_the_same(project):
    project.write(FALSE.format("plain"))
    project.write("import lemmacheck as lc\n@lc.claim()" + BODY.format("aliased"), "properties/alias.py")
    project.write(FALSE.format("tails"), "properties/dist/tails.toml")
    project.write(FALSE.format("linked"), "elsewhere/a.toml")
    (project.root / "properties/link").symlink_to(project.root / "elsewhere")
    project.write(FALSE.format("misnamed"), "properties/lemma.toml.txt")
    project.write(FALSE.format("draft"), "properties/_drafts/a.toml")
    project.write(FALSE.format("old"), "properties/claims.toml~")
    project.write("[plot]\nwidth = 3\n", "properties/style.toml")
    checked, tested = project.lemmacheck("check"), project.run("pytest", "-q", "properties")
    found = {"plain", "aliased", "tails", "linked"}
    assert set(re.findall(r"FAIL refuted +(\w+)", checked.stdout)) == found and checked.returncode == 2
    assert set(re.findall(r"FAILED \S+::(\S+)", tested.stdout)) == found | {"lemma.toml.txt"}
    for output in (checked.stderr, tested.stdout):
        assert "lemma.toml.txt: error: this looks like a claim file" in output
        assert all(re.search(rf"{name} .*passed over", output) for name in ("_drafts/a.toml", "toml~", "style.toml"))


def test_links_in_a_circle_end(project):
    file = project.write(FALSE.format("a"))
    (file.parent / "again").symlink_to(file.parent)
    assert survey(file.parent).files == [file]


def test_from_a_subfolder(project):
    project.write("", "pyproject.toml")
    project.write(FALSE.format("a"), "properties/part/deep/a.toml")
    project.write("def test_it():\n    assert 1 + 1 == 2\n", "tests/test_it.py")
    assert suite_for(project.root / "tests") == project.root / "properties"
    done = project.run("sh", "-c", "cd tests && pytest")
    assert re.search(r"did not collect the claims in \S+/deep/a.toml", done.stdout)
    (project.root / "pyproject.toml").unlink()
    assert "1 failed" in project.run("sh", "-c", "cd properties/part && pytest").stdout


def test_the_bundled_audit_is_announced_and_never_stands_in_for_claims(project, monkeypatch):
    monkeypatch.chdir(project.root)
    assert (default_path(notices := []) / "price_of_robustness").is_dir()
    assert "bundled audits" in notices[0]
    project.write(FALSE.format("a"), "lemma.toml")
    with pytest.raises(ClaimError, match=r"lemma\.toml holds claims"):
        load()


def test_the_plugin_takes_nothing_that_is_not_ours(project):
    project.write('[token]\nclaim = "sub"\nneeds = "numpy>=2"\n', "app/properties/settings.toml")
    project.write('[case]\nurl = "a"\n', "case.toml")
    other_plugin = """import pytest
class Case(pytest.Item):
    def runtest(self): pass
class Cases(pytest.File):
    def collect(self): yield Case.from_parent(self, name="case")
def pytest_collect_file(file_path, parent):
    return Cases.from_parent(parent, path=file_path) if file_path.name == "case.toml" else None
"""
    project.write(other_plugin, "conftest.py")
    project.write("", "vendor/lemmacheck/src/lemmacheck/plugin.py")
    project.write("def test_ours():\n    assert False\n", "vendor/lemmacheck/tests/test_ours.py")
    project.write(FALSE.format("ours"), "vendor/lemmacheck/properties/a.toml")
    for paths in ([], ["case.toml", "app"]):
        done = project.run("pytest", "-q", *paths)
        assert done.returncode == 0 and "1 passed" in done.stdout and "lemmacheck:" not in done.stdout
    assert survey(project.root).files == []


def test_a_folder_that_cannot_be_read_is_bad_input(project, monkeypatch):
    suite = project.write(FALSE.format("a")).parent
    (suite / "locked").mkdir()
    scandir = os.scandir

    def refusing(path):
        if os.path.basename(path) == "locked":
            raise PermissionError(13, "Permission denied", path)
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    error, claim = load([suite])
    assert error.file.endswith("locked") and "Permission denied" in error.problem and claim.id == "a"
