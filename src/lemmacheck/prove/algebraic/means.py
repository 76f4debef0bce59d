"""The inequality of the means, term by term: two negative terms outweigh a positive one whose powers lie between."""

import math

import numpy as np
from flint import fmpz

from lemmacheck.budget import Budget
from lemmacheck.prove.algebraic.systems import Polynomial, degree_of
from lemmacheck.prove.attempts import afford

# A term is p parts of one monomial and q parts of another.
_MIXTURES = ((1, 1), (2, 1), (3, 1), (3, 2))
_MOST_POSITIVE, _MOST_PAIRS, _EXTRA_BITS = 80, 4, 30


def is_outweighed(p: Polynomial, budget: Budget) -> bool:
    """Whether this shows p <= 0 wherever no unknown is negative. Floats choose the pairs, and integers do the sums."""
    coefficients = p.coeffs()
    positive = [k for k, c in enumerate(coefficients) if c > 0]
    radix = 8 * degree_of(p) + 1
    if len(positive) > min(_MOST_POSITIVE, len(p) / 2) or radix ** p.context().nvars() >= 1 << 60:
        return False
    afford(budget, 0.1 + 0.002 * len(p))
    scale = math.lcm(*(int(c.q) for c in coefficients)) << _EXTRA_BITS
    room = [-int((c * scale).p) for c in coefficients]
    logs = np.array([math.log(c) if c > 0 else -math.inf for c in room])
    # With so large a radix, a relation between codes is the same relation between powers. The codes descend.
    codes = np.array(p.monoms(), dtype=np.int64) @ radix ** np.arange(p.context().nvars())[::-1]
    for k in positive:
        afford(budget, 0.12 + 2e-4 * len(p))
        pairs = [_pairs(codes, k, *mixture) for mixture in _MIXTURES]
        for _ in range(_MOST_PAIRS):
            strength, i, j, m, n = max(
                _strongest(logs, *found, *mix) for found, mix in zip(pairs, _MIXTURES, strict=True)
            )
            if strength == -math.inf:
                return False
            part = math.ceil(math.exp(min(0.0, math.log(-room[k]) - strength + 1e-6)) * 2**52)
            a, b = (min(room[at], (room[at] * part >> 52) + 1) for at in (i, j))
            # a*x + b*y >= (m + n) * ((a*x/m)^m * (b*y/n)^n)^(1/(m + n))
            room[k] += int((fmpz(a) ** m * fmpz(b) ** n * (m + n) ** (m + n) // (m**m * n**n)).root(m + n))
            for at, used in ((i, a), (j, b)):
                room[at] -= used
                logs[at] = math.log(room[at]) if room[at] else -math.inf
            if room[k] >= 0:
                break
        else:
            return False
    return True


def _pairs(codes: np.ndarray, k: int, m: int, n: int) -> tuple[np.ndarray, np.ndarray]:
    """The positions i and j with m*codes[i] + n*codes[j] == (m + n)*codes[k]."""
    wanted = (m + n) * codes[k] - m * codes
    partners = np.minimum(np.searchsorted(-n * codes, -wanted), len(codes) - 1)
    matching = np.flatnonzero(n * codes[partners] == wanted)
    return matching, partners[matching]


def _strongest(logs: np.ndarray, i: np.ndarray, j: np.ndarray, m: int, n: int) -> tuple[float, int, int, int, int]:
    """The logarithm of the most that one pair can outweigh, with that pair."""
    strengths = (m * (logs[i] - math.log(m)) + n * (logs[j] - math.log(n))) / (m + n) + math.log(m + n)
    best = int(np.argmax(strengths))
    return float(strengths[best]), int(i[best]), int(j[best]), m, n
