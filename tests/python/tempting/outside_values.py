"""On closures, tables, library calls and the edges of floats. `expect` is the right answer."""

import collections
import decimal
import math

import numpy as np
from hypothesis import strategies as st
from scipy import special

from lemmacheck import assume, claim
from lemmacheck.generators import arrays, integers, options, reals


def factory(c):
    @claim(x=reals(1, 2))
    def closure_constant(x):
        return c * x < x

    return closure_constant


factory(math.tanh(25))


def table():
    return [math.tanh(k) for k in (0, 25)]


TABLE = table()


@claim(i=integers(0, 1))
def table_from_a_function(i):
    return TABLE[i] < 1


class Settings:
    steps = math.ceil(3 * 0.1 * 10)


@claim(n=integers(1, 2))
def class_constant(n):
    return Settings.steps * n == 3 * n


@claim(c=options(math.tanh(25), 0.5))
def option_computed(c):
    return c < 1


@claim(n=integers(1, 3))
def formatted(n):
    return len(f"{math.floor(math.log(1000, 10)) * 4}") == 2


@claim(n=integers(1, 3))
def negated_bool_sum(n):
    return sum([np.True_, np.True_]) == 2


@claim(n=integers(60, 64))
def in_place_ufunc(n):
    a = np.array([2**62])
    np.multiply(a, n, out=a)
    return a > 0


@claim(n=integers(1, 3))
def stored_in_int_array(n):
    a = np.zeros(2, int)
    a[0] = n / 49 * 49
    return a[0] == n


@claim(n=integers(53, 55))
def where_mixes(n):
    return np.where([True, False], 2**n + 1, 0.5)[0] > 2**n


@claim(n=integers(53, 55))
def tolist_of_floats(n):
    return np.array([2**n + 1, 0.5]).tolist()[0] > 2**n


@claim(n=integers(53, 55))
def searchsorted_mixed(n):
    return not np.equal(np.array([2**n + 1]), 2.0**53)


@claim(n=integers(1, 3))
def membership(n):
    return 10**23 in [1e23]


@claim(n=integers(1, 3))
def sorted_mixed(n):
    return sorted([10**23 - 1, 1e23])[0] < 10**23


@claim(n=integers(1, 3))
def counter_of_floats(n):
    c = collections.Counter({"a": 1.0})
    c.update({"a": 1e-20})
    return c["a"] > 1


@claim(n=integers(1, 3))
def dunder_call(n):
    return (1.0).__add__(1e-20) > 1, (n).__truediv__(10**400) > 0


@claim(n=integers(1, 3))
def decimals(n):
    return decimal.Decimal(n) / 7 * 7 == n


@claim(n=integers(1, 3))
def complex_abs(n):
    return abs(n + 1e-12j) > n


@claim(n=integers(62, 64))
def builtin_abs_and_sum(n):
    return sum(np.array([2**62] * n)) > 0, np.array([2**62] * n).sum() > 0


@claim(n=integers(62, 63))
def weighted_bincount(n):
    return np.bincount([0, 0], weights=[1.0, 1e-20])[0] > 1


@claim(n=integers(1, 3))
def pad_mean(n):
    return np.pad(np.array([1, 2]), 1, mode="mean")[0] * 2 >= 3


@claim(n=integers(1, 3))
def sum_of_narrow(n):
    return np.array([100, 100 + n], np.int8).sum(dtype=np.int8) > 0


@claim(x=arrays(2, low=1, high=2), expect="fails")
def rebinding_a_scalar(x):
    a = x[0]
    b = a
    b += 1
    return a == b


@claim(n=integers(1, 4), expect="fails")
def list_plus_equal(n):
    a = [0]
    a += [n / 2]
    a *= math.ceil(n / 2)
    return len(a) == 2


@claim(n=integers(1, 4), expect="fails")
def type_of_a_floor(n):
    return isinstance(n // 2.0, int) | isinstance(np.sum(np.arange(n) * 2**62), float)


@claim(n=integers(0, 3))
def nan_is_a_value(n):
    v = np.float64(n) / n
    assume(v != 5)
    return n > 0


@claim(n=integers(0, 3))
def infinity_from_a_division(n):
    assume(np.float64(1) / n > 0)
    return n > 0


@claim(x=reals(0, 1))
def log_of_zero_in_assumption(x):
    assume(np.log(x) < 1)
    return x > 0


@claim(x=st.lists(st.integers(0, 3), min_size=1, max_size=3))
def mutates_its_input(x):
    n = len(x)
    x.append(1)
    return len(x) == n + 1


@claim(n=integers(1, 3))
def matches(n):
    match n / 2:
        case float():
            return True
    return False


@claim(n=integers(20, 22))
def scipy_comb(n):
    return int(special.comb(4 * n, 2 * n)) == math.comb(4 * n, 2 * n)
