"""What `scan` prints and writes."""

import json

import pytest

import lemmacheck

PAPER = r"""\documentclass{article}
\newcommand{\sq}[1]{#1^2}
\begin{document}
\begin{lemma}[Squares]
Let $t \ge 1$. Then
\[ t \le \sq{t} \]
and
\[ \sq{(t + 1)} = \sq{t} + 3t + 1. \]
% lemmacheck: expect verified
\[ \weird{<b>} \cong G \]
\end{lemma}
\input{missing}
\end{document}
"""


@pytest.fixture
def paper(project):
    return project.write(PAPER, "my paper/main.tex")


def test_slips_come_first_with_their_source_and_sarif_has_the_same(project, paper):
    done = project.lemmacheck("scan", "my paper", "-o", "a.sarif", GITHUB_ACTIONS="true")
    lines = done.stdout.splitlines()
    assert done.returncode == 1 and lines[0].startswith("my paper/main.tex:8: slip")
    assert lines[1] == r"      8 | \[ \sq{(t + 1)} = \sq{t} + 3t + 1. \]"
    wanted = ["witness   t = ", "repair    write", "main.tex:10: unread: expected verified", "main.tex:12: note:"]
    wanted += ["1 (33%) not checked", "::error file=my paper/main.tex,line=8,"]
    assert [words for words in wanted if words not in done.stdout] == []
    results = json.loads((project.root / "a.sarif").read_text())["runs"][0]["results"]
    assert [result["ruleId"] for result in results] == ["slip", "expectation"]
    assert results[0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "my%20paper/main.tex"


def test_the_page_has_every_step_in_order_and_an_edited_file_is_kept(project, paper):
    project.lemmacheck("scan", str(paper), "-o", "a.html", "--claims", "a.toml")
    record = (project.root / "a.html").read_text("utf-8").partition("<section")[2]
    assert record.index("main.tex:6") < record.index("<span>main.tex:8") < record.index("main.tex:10")
    assert "Lemma (Squares)" in record and "&lt;b&gt;" in record and "(main.tex, line 8) fails" in record
    mine = project.write((project.root / "a.toml").read_text() + "# mine\n", "a.toml")
    for option, name in (("--claims", "a.toml"), ("-o", str(paper))):
        assert project.lemmacheck("scan", str(paper), option, name).returncode == 2
    assert mine.read_text().endswith("# mine\n") and paper.read_text() == PAPER


def test_init_beside_a_paper_writes_a_workflow_that_scans_it(project, paper):
    project.lemmacheck("init")
    assert 'PAPER: "./my paper/main.tex"' in (project.root / ".github/workflows/lemmacheck-scan.yml").read_text()
    assert not (project.root / "properties").exists()


def test_from_python(paper):
    assert lemmacheck.scan_paper(paper).totals == {"verified": 1, "slip": 1, "unread": 1}
