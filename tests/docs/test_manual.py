"""The manual's examples are run as they are printed."""

import re
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)


def test_the_language_reference(project):
    project.write("\n".join(blocks("docs/language.md", "toml")))
    done = project.lemmacheck("check", "--effort", "0.3")
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_python_interface(project):
    (example,) = blocks("docs/commands.md", "python")
    done = project.run(sys.executable, "-c", example)
    assert done.returncode == 0, done.stderr


@pytest.mark.slow
def test_the_tutorial(project):
    """A `$` line is a command. The lines under it must appear in its output, apart from what `...` leaves out."""
    page = (ROOT / "docs/tutorial.md").read_text()
    for language, name, text in re.findall(r"^```(toml|console) ?(.*?)\n(.*?)^```", page, re.MULTILINE | re.DOTALL):
        if language == "toml":
            project.write(text, name)
            continue
        for command, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", text, re.MULTILINE):
            done = project.run("sh", "-c", command)
            assert done.returncode == ("FAIL" in shown or "failed" in shown), done.stdout + done.stderr
            for piece in re.split(r"\n|\.\.\.", shown):
                assert piece.strip() in done.stdout + done.stderr, done.stdout
    assert "counterexample" in (project.root / "report.html").read_text()


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", prose):
        assert (page.parent / target).exists(), target
