"""Each format says the same things, and users' text stays text in all of them."""

import base64
import re
import shutil
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import pytest

import lemmacheck
from lemmacheck.claims.load import load
from lemmacheck.errors import ClaimError
from lemmacheck.output.report import require_format, write_report
from lemmacheck.output.report.document import breakable
from lemmacheck.output.report.mathml import mathml
from lemmacheck.reading.latex.printer import Typesetter

ROOT = Path(__file__).parents[2]
AWKWARD = (
    r"<script>alert(1)</script><img src=x onerror=y> ![a](http://example.org/a.png) **b** `c` | $x$ &amp; "
    r"\input{/etc/hostname} \end{verbatim} \end{document} 50% ^^5c #1 ~ _ { [1] Şimşekli ε ≤ 变量"
    "\n\n# heading\n```\n\u202e\x1b[31m"
)
ELEMENTS = set(
    "html head meta title style body header section h1 h2 h3 p div span b a code pre dl dt dd table thead tbody tr th "
    "td ul li blockquote details summary figure figcaption wbr svg rect polyline circle text".split()
)


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def saved(self, suffix):
        links = [attributes for _, attributes in self.tags if attributes.get("download", "").endswith(suffix)]
        return [base64.b64decode(link["href"].partition(",")[2]).decode() for link in links]


@pytest.fixture(scope="module")
def checked(adam, refuted):
    names = {"变量_x": "1", "A": [["1", "0"], ["0", "sqrt(2)"]]}
    awkward = refuted("变量_x >= trace(A)", names, types={"A": "psd(2)"}, id=AWKWARD, source=AWKWARD, note=AWKWARD)
    others = [
        lemmacheck.lemma("a*b <= a^2/(2*eps) + eps*b^2/2", assume="eps > 0", id="young", method="z3"),
        lemmacheck.lemma("P(X >= 1) <= E(X)", types={"X": "random(k)"}, id="markov"),
        lemmacheck.lemma("d^2 <~ d", assume="d >= 1", id="order"),
        lemmacheck.lemma("x/x == 1", id="quotient", effort=0.01),
    ]
    return [adam, awkward, *((claim, lemmacheck.check(claim)) for claim in others)]


def written(checked, path):
    write_report(checked, str(path), full=True)
    return path.read_text("utf-8")


@pytest.fixture(scope="module")
def page(checked, tmp_path_factory):
    return Page(written(checked, tmp_path_factory.mktemp("report") / "report.html"))


@pytest.mark.parametrize("suffix", [".html", ".md", ".tex"])
def test_every_format_tells_the_whole_story(checked, tmp_path, suffix):
    text = written(checked, tmp_path / f"report{suffix}")
    wanted = [
        "4 refuted",
        "Kingma and Ba 2015",
        "This step as transcribed (Kingma and Ba 2015) fails at",
        "2.0856",
        "left side",
    ]
    wanted += ["the conclusion may still hold", "The law", "for every choice of its constants", "division by zero"]
    wanted += ["adam.py", "assert abs(g)", "(check-sat)"]
    assert [words for words in wanted if words not in text] == []
    assert text.index("What fails") < text.index("young") < text.index("Kingma and Ba 2015")


def test_html_is_self_contained_and_keeps_text_as_text(page):
    assert {tag for tag, _ in page.tags if tag not in ELEMENTS and not tag.startswith("m")} == set()
    addresses = [attributes[key] for _, attributes in page.tags for key in ("href", "src") if key in attributes]
    assert all(address.startswith(("#claim-", "#result-", "data:text/plain")) for address in addresses)
    assert page.text.count(AWKWARD.partition("\n")[0]) >= 4
    assert not re.search("url\\((?!data:font/)|@import|[\u202e\x1b]", page.text)


def test_the_scripts_that_html_offers_run(page, printed_by):
    assert [printed_by(script).splitlines()[-1] for script in page.saved(".py")] == ["The claim is false here."] * 4


def test_another_solver_confirms_the_queries(page):
    cvc5 = pytest.importorskip("cvc5")
    (queries,) = page.saved(".smt2")
    for query in queries.split("(reset)"):
        solver = cvc5.Solver(terms := cvc5.TermManager())
        solver.setOption("tlimit-per", "20000")
        parser = cvc5.InputParser(solver, symbols := cvc5.SymbolManager(terms))
        parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, query, "query")
        answers = []
        while not (command := parser.nextCommand()).isNull():
            answers += command.invoke(solver, symbols).split()
        assert answers == ["unsat"]


def test_markdown_keeps_text_as_text(checked, tmp_path):
    markdown_it = pytest.importorskip("markdown_it")
    page = Page(markdown_it.MarkdownIt().enable("table").render(written(checked, tmp_path / "report.md")))
    tags = [tag for tag, _ in page.tags]
    assert not {"script", "img", "a"} & set(tags)
    assert (tags.count("h1"), tags.count("h2")) == (1, len(checked) + 4)
    assert page.text.count(AWKWARD.partition("\n")[0]) >= 4


def corpus_formulas():
    for claim in load([str(ROOT / "benchmarks" / "corpus" / "papers.toml"), str(ROOT / "examples")]):
        yield from (formula for line in Typesetter(claim.written).lines() for formula in line.formulas)


def test_mathml_has_no_command_left_over():
    for formula in corpus_formulas():
        assert "\\" not in "".join(mathml(piece, display=True) for piece in breakable(formula)), formula


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_and_keeps_text_as_text(checked, tmp_path):
    text = written(checked, tmp_path / "report.tex")
    assert text.isascii()
    assert "%\n " not in text, "TeX drops a space that opens a line"
    assert text.count(r"\end{document}") == 1
    assert r"\c{S}im\c{s}ekli" in text
    formulas = "\n\n".join(f"${formula}$" for formula in corpus_formulas())
    (tmp_path / "report.tex").write_text(text.replace(r"\end{document}", formulas + r"\end{document}"))
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "report.tex"]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert ran.returncode == 0, ran.stdout[-1500:]
    assert "(/etc/hostname" not in ran.stdout


@pytest.mark.parametrize(
    ("name", "problem"),
    [("report.pdf", "format"), ("missing/report.md", "no folder"), ("main.tex", "did not write"), ("a.md", "write")],
)
def test_a_bad_place_is_refused_before_any_work(tmp_path, name, problem):
    (tmp_path / "main.tex").write_text(r"\documentclass{article}")
    (tmp_path / "a.md").mkdir()
    with pytest.raises(ClaimError, match=problem):
        require_format(str(tmp_path / name))


def test_the_command_writes_a_report_and_replaces_its_own(tmp_path):
    (tmp_path / "claims.toml").write_text('[root]\nclaim = "sqrt(x) <= x"\nassume = "x > 0"\nexpect = "fails"\n')
    for _ in range(2):
        command = [sys.executable, "-m", "lemmacheck", "report", "claims.toml", "-o", "report.md"]
        assert subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == 0
    assert "## root: fails" in (tmp_path / "report.md").read_text("utf-8")
