"""Evaluates the graph at one point, rigorously: in rationals where it can, and otherwise in Arb's balls."""

from lemmacheck.terms.exact.arithmetic import Arithmetic
from lemmacheck.terms.exact.evaluate import PRECISIONS, constant, evaluate, sign_of
from lemmacheck.terms.exact.numbers import UNDECIDED, UNDEFINED, UNKNOWN, Real, ball, is_number, rational

__all__ = [
    "PRECISIONS",
    "UNDECIDED",
    "UNDEFINED",
    "UNKNOWN",
    "Arithmetic",
    "Real",
    "ball",
    "constant",
    "evaluate",
    "is_number",
    "rational",
    "sign_of",
]
