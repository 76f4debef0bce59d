"""What differs between versions of Python and of the dependencies. CI runs these on the lowest and the highest."""

from lemmacheck import check


def test_a_long_sum_is_within_the_interpreters_recursion():
    assert check(" + ".join(f"{k}*x^2" for k in range(1, 501)) + " >= 0", effort=0.2).as_expected


def test_a_script_that_z3_simplifies_to_false_does_not_blame_the_clock():
    verdict = check("x*y == y*x + 0*z^3", assume="z > 1", method="z3")
    assert verdict.kind == "proved" and not any("clock" in note for note in verdict.notes)
