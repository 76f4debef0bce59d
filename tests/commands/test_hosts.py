"""What differs between versions of Python and of the dependencies. CI runs these on the lowest and the highest."""

from hypothesis import strategies
from hypothesis.internal.conjecture import providers

from lemmacheck import check, claim


def test_a_long_sum_is_within_the_interpreters_recursion():
    assert check(" + ".join(f"{k}*x^2" for k in range(1, 501)) + " >= 0", effort=0.2).as_expected


def test_a_hypothesis_without_the_private_names_still_draws(monkeypatch):
    @claim(n=strategies.integers(0, 9))
    def small(n):
        return n < 5

    monkeypatch.delattr(providers, "Constants")
    assert check(small).kind == "refuted"
