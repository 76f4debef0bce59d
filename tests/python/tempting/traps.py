"""Claims that once got a wrong verdict. `expect` is the right answer."""

import functools
import math

import numpy as np

from lemmacheck import assume, claim
from lemmacheck.generators import arrays, integers

# The trace was another program than the function.


@claim(n=integers(1, 9))
def half_the_labels(n):
    k = math.ceil(n / 2)
    labels = [1] * k + [0] * (n - k)
    return len(labels) == n


@claim(n=integers(2, 9), expect="fails")
def half_the_labels_are_few(n):
    return len([1] * math.ceil(n / 2)) <= 1


@claim(n=integers(2, 6))
def balls_in_bins(n):
    balls, bins = list(range(2 * n)), [0] * (2 * n)
    while balls:
        bins[balls.pop()] += 1
    return sum(bins) == 2 * n


def count_into(counts, hits):
    counts += hits


@claim(x=arrays(3, low=1, high=2))
def counts_in_place(x):
    counts = np.zeros(3, dtype=int)
    count_into(counts, x > 0)
    return counts.sum() == 3


@claim(n=integers(1, 9), expect="fails")
def full_with_a_dtype(n):
    return np.full(2, n / 2, dtype=int).sum() == n


@claim(x=arrays(3))
def zeros_like_a_mask(x):
    seen = np.zeros_like(x > 0)
    seen += x > 0
    seen += x > 1
    return seen.sum() <= 3


def slope(n):
    try:
        return 1 / n
    except ZeroDivisionError:
        return 2


@claim(n=integers(0, 9), expect="fails")
def handler_never_runs(n):
    assume(slope(n) > 0)
    return slope(n) <= 1


@claim(A=arrays(2, 2))
def write_through_a_view(A):
    np.einsum("ii->i", A)[:] = 0
    return np.trace(A) == 0


@claim(x=arrays((1, 4)))
def maximum_with_initial(x):
    return np.max(np.abs(x[1:]), initial=0) >= 0


# True as mathematics and false in floats, so `suspect` at most.


@functools.cache
def digits(n):
    return math.floor(math.log(n, 10)) + 1


@claim(k=integers(0, 9))
def cached_integer(k):
    return digits(10**k) == k + 1


class Grid:
    def __init__(self, n):
        self.steps = math.ceil(n * 0.1 * 10)


@claim(n=integers(1, 9))
def constructor(n):
    return Grid(n).steps == n


@claim(k=integers(1, 9))
def rank(k):
    n = 10**k
    return np.linalg.matrix_rank(np.array([[1, n], [n, n * n + 1]])) == 2


@claim(n=integers(15, 25))
def floats_from_map(n):
    return max(map(math.tanh, range(n))) < 1


@claim(n=integers(50, 60))
def float_of_an_integer(n):
    return float(2**n - 1) < 2**n


@claim(n=integers(60, 70))
def pascal_overflows(n):
    row = np.array([1])
    for _ in range(n):
        row = np.convolve(row, [1, 1])
    return row > 0
