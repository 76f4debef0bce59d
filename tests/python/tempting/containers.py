"""On lists, aliases and views, and constants from outside the function. `expect` is the right answer."""

import contextlib
import copy
import functools
import itertools
import math
import operator
import statistics

import numpy as np

from lemmacheck import assume, claim
from lemmacheck.generators import arrays, integers, reals


@claim(n=integers(1, 9))
def pad_with_floor(n):
    return len((0,) * int(n / 2) + (1,) * (n - int(n / 2))) == n


@claim(n=integers(1, 9), expect="fails")
def pad_with_round(n):
    return len([0] * round(n / 3)) <= 2


@claim(n=integers(1, 6))
def next_in_target(n):
    it, t = iter(range(2 * n)), dict.fromkeys(range(2 * n), 0)
    for _ in range(n):
        t[next(it)] += 1 / 2
    return sum(t[k] for k in range(n)) == n / 2


@claim(x=arrays(3, low=1, high=2))
def alias_of_counts(x):
    a = np.zeros(3, int)
    b = a
    a += x > 0
    return b.sum() == 3


@claim(n=integers(1, 9), expect="fails")
def array_with_int_dtype(n):
    return np.array([n / 2, n / 2], dtype=int).sum() == n


@claim(x=arrays(2, low=0, high=1))
def int_array_truncates(x):
    a = np.where(x > 2, 1, 0)
    a[0] = 0.5
    return a.sum() == 0


@claim(x=arrays(3))
def ones_like_mask(x):
    return (np.ones_like(x > 0) + (x > 0)).sum() == 3


@claim(n=integers(0, 5), expect="fails")
def handler_of_log(n):
    try:
        v = math.log(n)
    except ValueError:
        v = 5
    assume(v >= 0)
    return v < 4


@claim(n=integers(0, 5))
def suppressed(n):
    v = 0
    with contextlib.suppress(ZeroDivisionError):
        v = 1 / n
    return v <= 1


@claim(A=arrays(2, 2))
def diagonal_sees_writes(A):
    d = A.diagonal()
    A[0, 0] = A[1, 1] = 0
    return d == 0


@claim(A=arrays(2, 3))
def layout_of_a_product(A):
    B = A.T * 1
    B.ravel()[:] = 0
    return B == A.T


@claim(x=arrays((1, 3)))
def min_default(x):
    return min((abs(v) for v in x[1:]), default=0) >= 0


@claim(x=arrays(3))
def max_of_pairs(x):
    return max((1, 0 * x[0] + 1), (2, 0 * x[1]))[1] == 0


SATURATED = math.tanh(25)


@claim(x=reals(1, 2))
def top_level_float(x):
    return SATURATED * x < x


DIGITS = int(math.log(1000, 10))


@claim(n=integers(1, 3))
def top_level_integer(n):
    return DIGITS + n == 3 + n


class Schedule:
    def __init__(self, n):
        self.n = n

    @property
    def steps(self):
        return math.ceil(self.n * 0.1 * 10)

    def __len__(self):
        return int(self.n / 49 * 49)


@claim(n=integers(1, 9))
def by_property(n):
    return Schedule(n).steps == n, len(Schedule(n)) == n


@claim(n=integers(15, 25))
def vectorized(n):
    return np.vectorize(lambda k: int(math.tanh(k)))(np.arange(n)).sum() == 0


@claim(n=integers(3, 9))
def accumulated(n):
    return list(itertools.accumulate([0.1] * n))[-1] == n / 10


@claim(n=integers(15, 20))
def reduced(n):
    return functools.reduce(operator.add, [1.0, 1e-20] * n) > n


@claim(n=integers(53, 58))
def astype_float(n):
    return (np.array([2**n + 1]).astype(float) > 2**n), np.array([2**n + 1, 0.5])[0] > 2**n


@claim(n=integers(60, 66))
def shifted(n):
    return (np.ones(1, int) << n) > 0


@claim(n=integers(30, 34))
def kron_overflows(n):
    return np.kron([2**n], [2**n]) > 0, np.einsum("i,i->", np.array([2**n]), np.array([2**n])) > 0


@claim(n=integers(19, 24))
def reduce_overflows(n):
    return np.multiply.reduce(np.arange(1, n + 1)) == math.factorial(n)


@claim(n=integers(1, 9))
def arange_length(n):
    return len(np.arange(0.1, 0.4, 0.1)) == 3


@claim(n=integers(53, 56))
def mean_of_library(n):
    return statistics.fmean([2**n + 1]) > 2**n


def scaled(x, c=1 + 1e-17):
    return c * x


@claim(x=reals(1, 2))
def default_argument(x):
    return scaled(x) > x


@claim(n=integers(1, 5))
def unsigned(n):
    return np.diff(np.array([n, 0], dtype=np.uint8)) < 0


@claim(x=arrays(2))
def copied_view(x):
    y = copy.copy(x[:])
    y[0] = y[0] + 1
    return y[0] > x[0]


@claim(n=integers(1, 9), expect="fails")
def keys_from_ceil(n):
    return len({math.ceil(k / 2) for k in range(n)}) <= 4


@claim(n=integers(24, 27))
def single_precision(n):
    return np.ones(1, np.float32) * 2**n + 1 > 2**n, np.float32(2**n + 1) > 2**n
