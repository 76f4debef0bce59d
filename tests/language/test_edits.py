import pytest

from lemmacheck.syntax.edits import edits
from lemmacheck.syntax.parser import parse
from lemmacheck.syntax.printer import show
from lemmacheck.syntax.tree import Name


@pytest.mark.parametrize(
    ("slip", "meant", "words"),
    [
        ("a + b == c", "a + b <= c", "<= for =="),
        ("a + b <= c", "a - b <= c", "- for + before b"),
        ("exp(2*x) <= 1", "exp(-(2*x)) <= 1", "-(2*x) for 2*x"),
        ("3*a <= c", "2*a <= c", "2*a for 3*a"),
        ("a/(t + 2) <= c", "a/(t + 2)^2 <= c", "(t + 2)^2 for t + 2"),
        ("sum(x[t] for t in 1..T) <= c", "sum(x[t + 1] for t in 1..T) <= c", "x[t + 1] for x[t]"),
        ("sum(x[t] for t in 1..T) <= c", "sum(x[t] for t in 1..(T - 1)) <= c", "1..(T - 1) for 1..T"),
        ("log(a/b) <= c", "log(b/a) <= c", "b/a for a/b"),
        ("2*u <= v", "2*v <= v", "2*v for 2*u"),
    ],
)
def test_what_was_meant_is_one_edit_away(slip, meant, words):
    found = {show(edit.tree): edit.words() for edit in edits(parse(slip, "claim"), [Name("u"), Name("v")])[::-1]}
    assert found[meant] == words
