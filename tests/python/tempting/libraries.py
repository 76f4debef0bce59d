"""On targets of +=, dtypes, handlers and rounding in libraries. `expect` is the right answer."""

import collections
import itertools
import math
import types

import numpy as np
from scipy import linalg, stats

from lemmacheck import claim
from lemmacheck.generators import arrays, integers, options


@claim(m=integers(1, 40), p=options(0.1, 0.7))
def quantile_index(m, p):
    return math.ceil(m * p) * 10 < m * round(10 * p) + 10


@claim(n=integers(1, 12), expect="fails")
def string_repeated(n):
    return len("ab" * math.floor(n / 3)) < 8


@claim(n=integers(1, 6))
def deque_rotated(n):
    d = collections.deque([0] * n)
    d.rotate(math.floor(n / 2))
    d[0] += 1 / 3
    return sum(d) * 3 == 1


@claim(n=integers(1, 6))
def attribute_of_a_call(n):
    boxes = [types.SimpleNamespace(v=0) for _ in range(2 * n)]
    rest = list(boxes)
    for _ in range(n):
        rest.pop().v += 1
    return sum(b.v for b in boxes) == n


@claim(n=integers(1, 6))
def walrus_in_target(n):
    t, i = [0] * (n + 1), -1
    for _ in range(n):
        t[(i := i + 1)] += 1
    return sum(t[:n]) == n


@claim(n=integers(1, 6))
def halved_through_alias(n):
    a = np.arange(n) * 1.0
    rows = {"a": a}
    a /= 2
    return rows["a"] * 2 == np.arange(n)


WEIGHTS = np.array([0.25, 0.75])


@claim(n=integers(1, 3))
def copy_of_a_table(n):
    w = WEIGHTS.copy()
    v = w[:1]
    w *= n
    return v * 4 == n


@claim(x=arrays(3, low=0, high=1), expect="fails")
def full_like_of_integers(x):
    return np.full_like(np.arange(3), 0.5).sum() + 0 * x[0] == 1.5


@claim(n=integers(1, 5), expect="fails")
def mask_holds_only_truths(n):
    seen = np.zeros(2, bool)
    seen[0] = n / 2
    return seen.sum() == n / 2


@claim(n=integers(2, 5), expect="fails")
def linspace_of_integers(n):
    return np.linspace(0, 1, n + 1, dtype=int).sum() > 1


@claim(n=integers(2, 5))
def mean_with_a_dtype(n):
    return np.mean([0, 1], dtype=int) == 0


@claim(x=arrays(2, 2), expect="fails")
def handler_of_inverse(x):
    try:
        np.linalg.inv(x * 0)
    except np.linalg.LinAlgError:
        return False
    return True


@claim(n=integers(0, 3))
def finally_runs(n):
    try:
        v = 1 // n
    except ArithmeticError:
        v = 0
    finally:
        w = 1
    return v <= w


@claim(n=integers(0, 3))
def checks_for_nan(n):
    v = np.float64(n) / n
    return True if np.isnan(v) else v == 1


@claim(x=arrays(3))
def flat_view(x):
    np.atleast_2d(x)[0, 0] = 0
    return x[0] == 0


@claim(A=arrays(2, 2))
def transposed_by_einsum(A):
    B = np.einsum("ij->ji", A)
    A[0, 1] = 5
    return B[1, 0] == 5


@claim(x=arrays((1, 3)))
def sum_of_nothing(x):
    return np.sum(x[1:] ** 2) >= 0, np.prod(x[len(x) :]) == 1, np.min(x[len(x) :], initial=3) == 3


@claim(x=arrays(3))
def maximum_with_where(x):
    return np.max(x, where=np.array([False] * 3), initial=1) == 1


@claim(n=integers(20, 24))
def normal_tail_to_integer(n):
    return int(stats.norm.cdf(n)) == 0


@claim(k=integers(8, 12))
def hilbert_rank(k):
    return np.linalg.matrix_rank(linalg.hilbert(k)) == k


@claim(n=integers(10, 12))
def isclose_is_no_proof(n):
    return not math.isclose(1, 1 + 10**-n, rel_tol=0), not np.allclose(10**n, 10**n + 1, rtol=0, atol=0)


@claim(n=integers(15, 25))
def generator_of_library_floats(n):
    return all(v < 1 for v in itertools.starmap(math.erf, [(k,) for k in range(n)]))


@claim(n=integers(15, 25))
def key_of_a_library(n):
    return max(range(n), key=math.erf) == n - 1


@claim(n=integers(53, 55))
def hypot_of_integers(n):
    return math.hypot(2**n, 1) > 2**n, np.hypot(2**n, 1) > 2**n


@claim(n=integers(53, 55))
def true_division_of_arrays(n):
    return np.true_divide(np.array([2**n + 1]), 1) > 2**n, np.average([2**n + 1]) > 2**n


@claim(n=integers(53, 55))
def stored_in_a_float_table(n):
    t = np.zeros(1)
    t[0] = 2**n + 1
    u = np.ones(1)
    u.fill(2**n + 1)
    return t > 2**n, u > 2**n


@claim(n=integers(20, 23))
def cumprod_method(n):
    return np.arange(1, n + 1).cumprod() > 0, math.prod(np.arange(1, n + 1)) > 0


@claim(n=integers(38, 41))
def polynomial_overflows(n):
    return np.polyval(np.ones(n + 1, int), 3) > 0, np.vander([3], n + 1)[0, 0] > 0


EPS = np.finfo(float).eps / 4
ONE = 1 + EPS


@claim(n=integers(1, 2))
def chain_of_constants(n):
    return ONE > 1


POWERS = []
for k in range(60, 66):
    POWERS.append(np.int64(2) ** k)


@claim(i=integers(0, 5))
def table_that_overflowed(i):
    return POWERS[i] > 0
