"""The examples in docs/latex.md do what the page says."""

import re
import tomllib
from pathlib import Path

import pytest

import lemmacheck
from lemmacheck.claims.load import load
from lemmacheck.claims.tables import claims_in_table
from lemmacheck.errors import ClaimError
from lemmacheck.reading.statements import read_statement
from lemmacheck.syntax.printer import show

PAGE = (Path(__file__).parents[2] / "docs" / "latex.md").read_text("utf-8")
SUITE, TYPES = re.findall(r"```toml\n(.*?)```", PAGE, re.DOTALL)
DECLARATIONS = tomllib.loads(TYPES)
READ = re.findall(r"^\| `([^`]+)` \| `([^`]+)` \|$", PAGE, re.MULTILINE)
REFUSED = re.findall(r"^\| `([^`]+)` \| [^|]+ \| `([^`]+)` \|$", PAGE, re.MULTILINE)


def reading(latex):
    return show(read_statement(f"${latex}$", types=DECLARATIONS["for"]).goal)


def test_every_row_is_an_example():
    assert len(READ) + len(REFUSED) == PAGE.count("\n| `")


def test_the_opening_suite_holds(project):
    total, step = load([project.write(SUITE)])
    assert step.reading == "for all eta in R, if 0 < eta <= 1: eta*(1 - eta) <= 1/4"
    assert lemmacheck.check(total, effort=0.05).as_expected


@pytest.mark.parametrize(
    "example", re.findall("`([^`]+)`", PAGE[PAGE.index("| A vector") : PAGE.index("| A misspelling")])
)
def test_a_name_with_no_type_is_not_made_a_number(example):
    claim = example if "norm(" in example else f"${example}$"
    with pytest.raises(ClaimError, match=r"(?i)declare|define|for a product"):
        claims_in_table("row", {"for": DECLARATIONS["for"], "claim": claim if "=" in claim else f"{claim} >= 0"})


@pytest.mark.parametrize(("latex", "plain"), READ)
def test_what_is_read(latex, plain):
    assert reading(latex) == plain


@pytest.mark.parametrize(("latex", "remedy"), REFUSED)
def test_what_is_refused(latex, remedy):
    with pytest.raises(ClaimError):
        reading(latex)
    assert reading(remedy)
