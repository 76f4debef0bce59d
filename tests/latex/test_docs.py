"""The examples in docs/latex.md do what the page says."""

import re
import tomllib
from pathlib import Path

import pytest

import lemmacheck
from lemmacheck.claims.tables import claims_in_table
from lemmacheck.errors import ClaimError
from lemmacheck.reading.statements import read_statement
from lemmacheck.syntax.printer import show

PAGE = (Path(__file__).parents[2] / "docs" / "latex.md").read_text("utf-8")
CLAIM, DECLARATIONS = map(tomllib.loads, re.findall(r"```toml\n(.*?)```", PAGE, re.DOTALL))
READ = re.findall(r"^\| `([^`]+)` \| `([^`]+)` \|$", PAGE, re.MULTILINE)
REFUSED = re.findall(r"^\| `([^`]+)` \| [^|]+ \| `([^`]+)` \|$", PAGE, re.MULTILINE)


def reading(latex):
    return show(read_statement(f"${latex}$", types=DECLARATIONS["for"]).goal)


def test_every_row_is_an_example():
    assert len(READ) + len(REFUSED) == PAGE.count("\n| `")


def test_the_opening_claim_holds():
    (claim,) = claims_in_table(*next(iter(CLAIM.items())))
    assert lemmacheck.check(claim, effort=0.05).as_expected


@pytest.mark.parametrize(("latex", "plain"), READ)
def test_what_is_read(latex, plain):
    assert reading(latex) == plain


@pytest.mark.parametrize(("latex", "remedy"), REFUSED)
def test_what_is_refused(latex, remedy):
    with pytest.raises(ClaimError):
        reading(latex)
    assert reading(remedy)
