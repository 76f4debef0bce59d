"""The primitive operations of the graph. Everything else is built from these.

Each entry of a tensor has a value or is undefined. An operation is undefined wherever an entry that it reads is,
except that `where`, `and`, `or`, `all` and `any` do not read what they do not need, from left to right.
"""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal

from lemmacheck.functions import PRIMITIVE

Family = Literal["leaf", "entrywise", "reduction", "scan", "structure", "matrix", "integral", "symbolic"]
_FOLDED_BITS = 4096


@dataclass(frozen=True)
class Operation:
    family: Family
    meaning: str
    # Whether it can be undefined although its operands are not.
    partial: bool = False
    condition: bool = False
    # The exact result on rational constants, or None where that is undefined, irrational or huge.
    fold: Callable[..., Any] | None = None


def _power(base: Fraction, exponent: Fraction) -> Fraction | None:
    height = max(abs(base.numerator), base.denominator).bit_length() - 1
    small = exponent.denominator == 1 and abs(exponent) * (height or Fraction(1, _FOLDED_BITS)) <= _FOLDED_BITS
    return base**exponent.numerator if small and (base or exponent >= 0) else None


def _product(a: Fraction, b: Fraction) -> Fraction | None:
    product = a * b
    return product if product.numerator.bit_length() + product.denominator.bit_length() < 8 * _FOLDED_BITS else None


def _binomial(n: Fraction, k: Fraction) -> int | None:
    if n.denominator == k.denominator == 1 and 0 <= n <= _FOLDED_BITS:
        return math.comb(int(n), int(k)) if k >= 0 else 0
    return None


def _gamma(x: Fraction) -> int | None:
    return math.factorial(int(x) - 1) if x.denominator == 1 and 1 <= x <= _FOLDED_BITS // 2 else None


OPERATIONS: dict[str, Operation] = {
    "const": Operation("leaf", "`data`: a Fraction or a bool, or a flat tuple of either"),
    "var": Operation("leaf", "the variable named `data`"),
    "pi": Operation("leaf", "pi"),
    "undefined": Operation("leaf", "no value, as for an index out of range", partial=True),
    # Entrywise operations broadcast as in NumPy.
    "add": Operation("entrywise", "a + b", fold=operator.add),
    "sub": Operation("entrywise", "a - b", fold=operator.sub),
    "mul": Operation("entrywise", "a * b", fold=_product),
    "div": Operation("entrywise", "a / b, for b != 0", True, fold=lambda a, b: _product(a, 1 / b) if b else None),
    "neg": Operation("entrywise", "-a", fold=operator.neg),
    "pow": Operation(
        "entrywise", "a^b, for a > 0, a == 0 <= b (0^0 is 1), or a < 0 and b an integer", True, fold=_power
    ),
    "min": Operation("entrywise", "the smaller of a and b", fold=min),
    "max": Operation("entrywise", "the larger of a and b", fold=max),
    "abs": Operation("entrywise", "|a|", fold=abs),
    "sign": Operation("entrywise", "-1, 0 or 1", fold=lambda a: (a > 0) - (a < 0)),
    "floor": Operation("entrywise", "the largest integer <= a", fold=math.floor),
    **{name: Operation("entrywise", name, function.is_partial) for name, function in PRIMITIVE.items()},
    "gamma": Operation("entrywise", "except at 0, -1, -2, ...", True, fold=_gamma),
    "binomial": Operation("entrywise", "for integers a >= 0 and b; 0 unless 0 <= b <= a", True, fold=_binomial),
    "lt": Operation("entrywise", "a < b", condition=True, fold=operator.lt),
    "le": Operation("entrywise", "a <= b", condition=True, fold=operator.le),
    "eq": Operation("entrywise", "a == b", condition=True, fold=operator.eq),
    "not": Operation("entrywise", "not a", condition=True, fold=operator.not_),
    "and": Operation("entrywise", "the first operand that is not true, or true", condition=True),
    "or": Operation("entrywise", "the first operand that is not false, or false", condition=True),
    "where": Operation("entrywise", "b if a else c"),
    # These work along the axis `data`.
    "sum": Operation("reduction", "add"),
    "prod": Operation("reduction", "mul"),
    "amin": Operation("reduction", "min"),
    "amax": Operation("reduction", "max"),
    "all": Operation("reduction", "and", condition=True),
    "any": Operation("reduction", "or", condition=True),
    "cumsum": Operation("scan", "running sums"),
    "sort": Operation("scan", "ascending"),
    "gather": Operation("structure", "the entries at the flat positions `data`"),
    "join": Operation("structure", "the entries of all operands, one after another"),
    "whole": Operation("structure", "the first operand, undefined throughout if any entry of any operand is"),
    "every": Operation("structure", "whether all entries of all operands hold; undefined if any is", condition=True),
    "matmul": Operation("matrix", "the product of two matrices"),
    "distances": Operation("matrix", "the Euclidean distances between the rows"),
    "det": Operation("matrix", "the determinant"),
    "inv": Operation("matrix", "the inverse, for det != 0", True),
    "eig": Operation("matrix", "the ascending eigenvalues of a symmetric matrix", True),
    "expm": Operation("matrix", "exp of a symmetric matrix", True),
    "sqrtm": Operation("matrix", "the root of a positive semidefinite matrix", True),
    "logm": Operation("matrix", "log of a positive definite matrix", True),
    # Only provers read these. symbols.py builds them.
    "call": Operation("symbolic", "the Symbol `data` at the operands"),
    "forall": Operation("symbolic", "a, for all values of the next `data` operands", condition=True),
    "guarded": Operation("symbolic", "a, which has a value if b holds, and only if c does", True),
    "integral": Operation(
        "integral", "of the Integrand `data` from a to b; the other operands are its parameters", True
    ),
    "estimate": Operation(
        "integral", "what only floats can estimate: `data.rule` on the operands, at `data.nanoseconds` a point", True
    ),
}
