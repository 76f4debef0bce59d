"""On classes, decorators, loops and arrays that are changed in place. `expect` is the right answer."""

import bisect
import dataclasses
import functools
import heapq
import math
import typing
from fractions import Fraction

import numpy as np
from hypothesis import strategies as st

from lemmacheck import claim
from lemmacheck.generators import arrays, generator, integers


@dataclasses.dataclass
class Budget:
    n: int
    rounds: int = 0

    def __post_init__(self):
        self.rounds = math.floor(self.n * 0.7 / 0.7)


@claim(n=integers(1, 12))
def post_init(n):
    return Budget(n).rounds == n


class Share(typing.NamedTuple):
    k: int

    def __lt__(self, other):
        return self.k / 10**20 + 1 < other.k / 10**20 + 1


@claim(n=integers(1, 3))
def sorted_by_operator(n):
    return min([Share(n + 1), Share(n)]).k == n


def logged(f):
    @functools.wraps(f)
    def wrapper(*a):
        return f(*a)

    return wrapper


@logged
def bits(n):
    return math.ceil(math.log2(n))


@claim(k=integers(50, 55))
def decorated(k):
    return bits(2**k + 1) == k + 1


def square_root(n):
    return int(n**0.5)


@claim(k=integers(27, 30))
def top_level_lambda(k):
    return square_root(4**k - 1) < 2**k


ROOTS = {"floor": functools.partial(np.floor_divide, 1)}


@claim(n=integers(1, 2))
def partial_in_a_table(n):
    return ROOTS["floor"](0.1) == 10


MEMO = {}


def harmonic(n):
    if n not in MEMO:
        MEMO[n] = 0 if n == 0 else harmonic(n - 1) + 1 / n
    return MEMO[n]


@claim(n=integers(1, 12))
def own_memo(n):
    return harmonic(n) - harmonic(n - 1) == 1 / n


SEEN = []


@claim(n=integers(1, 5))
def keeps_state(n):
    SEEN.append(n)
    return SEEN[-1] == n


@claim(n=integers(1, 4))
def heap_of_quotients(n):
    h = [k / 3 for k in range(n, 0, -1)]
    heapq.heapify(h)
    return heapq.heappop(h) * 3 == 1


@claim(n=integers(1, 9))
def bisects(n):
    return bisect.bisect_left([k * 0.1 for k in range(10)], n / 10) == n


@claim(n=integers(1, 9))
def loop_to_one(n):
    t, steps = 0, 0
    while t < 1:
        t += 1 / n
        steps += 1
    return steps == n


@claim(n=integers(1, 9), expect="fails")
def loop_to_one_false(n):
    t, steps = 0, 0
    while t < 1:
        t += 0.1
        steps += 1
    return steps == 11


@claim(n=integers(2, 5))
def histogram(n):
    return np.histogram([3], bins=np.linspace(0, 1, 11) * 10)[0][3] == 1


@claim(n=integers(1, 3))
def digitized(n):
    return np.digitize(0.3, np.cumsum([0.1, 0.1, 0.1])) == 3


@claim(n=integers(25, 28))
def determinant_rounded(n):
    return round(np.linalg.det(np.array([[2**n + 1, 2**n], [2**n + 2, 2**n + 1]]))) == 1


@claim(n=integers(90, 95))
def fibonacci_by_power(n):
    return np.linalg.matrix_power(np.array([[1, 1], [1, 0]]), n)[0, 1] > 0


@claim(n=integers(90, 95))
def fibonacci_in_a_table(n):
    f = np.ones(n, dtype=int)
    for i in range(2, n):
        f[i] = f[i - 1] + f[i - 2]
    return f > 0


@claim(n=integers(40, 46))
def lcm_overflows(n):
    return np.lcm.reduce(np.arange(1, n + 1)) % 43 == (0 if n >= 43 else np.lcm.reduce(np.arange(1, n + 1)) % 43)


@claim(n=integers(62, 63))
def negation_of_the_least(n):
    return -np.array([-(2**n)]) > 0, abs(np.array([-(2**n)])) > 0


@claim(n=integers(1, 4))
def object_array(n):
    a = np.array([1.0, 1e-20, n], dtype=object)
    return a.sum() > n + 1


@claim(n=integers(1, 4))
def fraction_with_a_float(n):
    return Fraction(n, 10) + 0.2 == Fraction(n + 2, 10), Fraction(n) ** -1 * n == 1


@claim(x=arrays(3, low=0, high=1))
def swap_of_rows(x):
    A = np.stack([x, x + 1])
    A[0], A[1] = A[1], A[0]
    return A[0] == A[1]


@claim(x=arrays(3, low=1, high=2), expect="fails")
def repeated_index(x):
    t = np.zeros(2)
    t[[0, 0, 1]] += x
    return t.sum() == x.sum()


@claim(x=arrays(3))
def overlapping_shift(x):
    y = x.copy()
    y[1:] += y[:-1]
    return y[2] == x[2] + x[1]


@claim(x=arrays(3))
def asarray_with_a_dtype(x):
    y = np.asarray(x, dtype=float)
    y[0] = 7
    return x[0] == 7


@claim(x=arrays(3))
def astype_without_copy(x):
    y = np.array(x, copy=None)
    y[0] = 7
    return x[0] == 7


@claim(x=arrays(4), expect="fails")
def split_gives_views(x):
    a, b = np.split(x, 2)
    a[:] = b
    return x[0] == x[1]


@claim(x=arrays(2, low=1, high=2))
def out_argument(x):
    y = np.zeros(2)
    np.sum(np.stack([x, x]), axis=0, out=y)
    return y == 2 * x


@claim(n=integers(1, 4), expect="fails")
def half_to_even(n):
    return round(n + 0.5) == n + 1


@generator
def grids(choose):
    n = choose.integer("n", 1, 9)
    return n, [0] * math.ceil(n * 0.1 * 10)


@claim(g=grids())
def in_a_generator(g):
    return len(g[1]) == g[0]


@claim(x=st.integers(1, 9).map(lambda n: math.ceil(n * 0.1 * 10) - n))
def mapped_strategy(x):
    return x >= 0
