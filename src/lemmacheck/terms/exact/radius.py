"""The spectral radius of a rational matrix, from the factors of its characteristic polynomial."""

import functools
from typing import Any

import numpy as np
from flint import arb, fmpq_mat

from lemmacheck.terms.exact.arithmetic import Arithmetic
from lemmacheck.terms.exact.matrices import is_rational
from lemmacheck.terms.exact.numbers import UNKNOWN, gap_in, real


def spectral_radius(a: np.ndarray, arithmetic: Arithmetic) -> Any:
    """Exact where the largest root has a factor of degree 1 or 2 to itself, so that a tie can be seen."""
    if not is_rational(a):
        return UNKNOWN if (gap := gap_in(a.flat)) is None else gap
    radii = []
    for factor, _ in fmpq_mat(a.tolist()).charpoly().factor()[1]:
        c = [x / factor.coeffs()[-1] for x in factor.coeffs()]
        if len(c) == 2:
            radii.append(abs(c[0]))
        elif len(c) == 3 and (spread := c[1] ** 2 / 4 - c[0]) > 0:
            radii.append(arithmetic("add", abs(c[1]) / 2, arithmetic("sqrt", spread)))
        elif len(c) == 3:
            radii.append(arithmetic("sqrt", c[0]))
        else:
            radii.append(real(functools.reduce(arb.max, [abs(root) for root, _ in factor.complex_roots()])))
    return functools.reduce(functools.partial(arithmetic, "max"), radii)
