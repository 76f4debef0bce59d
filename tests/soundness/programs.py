"""Random Python claims: a chain of steps that each turn a whole number k into another, and a comparison at the end.

Each step has its value in Python's own integers. The first table's steps give that value when they are run. The second
table's do so only as mathematics, since floats round and NumPy's integers overflow.
"""

import importlib.util
import operator
import re
import warnings
from dataclasses import dataclass

import numpy as np

HEAD = """import collections, contextlib, functools, itertools, math, operator
import numpy as np
from lemmacheck import assume, claim
from lemmacheck.generators import arrays, integers

def add_into(total, more):
    total += more

def inverse_or(k, default):
    try:
        return 1 / k
    except ZeroDivisionError:
        return default

@functools.cache
def digits(n):
    return math.floor(math.log(n, 10)) + 1

class Grid:
    def __init__(self, n):
        self.steps = math.ceil(n * 0.1 * 10)
    @property
    def again(self):
        return int(self.steps / 49 * 49)

BELOW_ONE = math.tanh(30)
"""
FAITHFUL = {
    "repeated lists": [
        ("k = len([1] * math.ceil(k / 2))", lambda k: (k + 1) // 2),
        ("k = len(math.floor(k / 3) * (0, 1))", lambda k: k // 3 * 2),
        ("k = len([0] * int(k / 2) + [1])", lambda k: k // 2 + 1),
    ],
    "targets of +=": [
        ("s, t = list(range(2 * k)), [0] * (2 * k)\nwhile s: t[s.pop()] += 1\nk = sum(t)", lambda k: 2 * k),
        ("i, t = itertools.count(), [0] * 3\nt[next(i)] += k\nk = t[0] + next(i)", lambda k: k + 1),
    ],
    "arrays with two names": [
        ("t = np.zeros(3, dtype=int); add_into(t, x > 0)\nk = k + t.sum()", lambda k: k + 3),
        ("t = np.zeros(3); s = t[1:]; t += k\nk = int(s.sum())", lambda k: 2 * k),
    ],
    "dtypes": [
        ("k = int(np.full(2, k / 2, dtype=int).sum())", lambda k: k // 2 * 2),
        ("k = int(np.array([k / 3, 0.9]).astype(int).sum())", lambda k: k // 3),
        ("t = np.zeros_like(x > 0); t += x > 0; t += x > 1/2\nk = k + t.sum()", lambda k: k + 3),
    ],
    "handlers": [
        ("assume(inverse_or(k, 2) > 0)\nk = k + 5 * (k == 0)", lambda k: k or 5),
        ("k = k + int(inverse_or(k - 1, 3) > 2)", lambda k: k + (k == 1)),
    ],
    "views": [
        ("t = np.outer(x, x); np.einsum('ii->i', t)[:] = 1\nk = k + np.trace(t)", lambda k: k + 3),
        ("t = x + 0; np.atleast_2d(t)[0] = 1\nk = k + t.sum()", lambda k: k + 3),
        ("t = np.outer(x, x); s = t.diagonal(); t[:] = 0\nk = k + s.sum()", lambda k: k),
        ("t = x + 0; t[::-1][:2] = 0; t[0] = 1\nk = k + t.sum()", lambda k: k + 1),
    ],
    "empty extremes": [
        ("k = k + np.max(0 * x[k + 2 :], initial=1)", lambda k: k + 1),
        ("k = max(range(k), default=0)", lambda k: max(k - 1, 0)),
    ],
    "ordinary Python": [
        ("k = sum(i % 2 for i in range(k))", lambda k: k // 2),
        ("k = int(np.arange(k + 1).cumsum()[-1]) % 7", lambda k: k * (k + 1) // 2 % 7),
        ("k = len({math.gcd(i, 4) for i in range(1, k + 1)})", lambda k: (k > 0) + (k > 1) + (k > 3)),
        ("k = round(k / 2)", lambda k: k // 2 + (k % 4 == 3)),
        ("k = k + (np.sort(x)[0] <= x.mean()).sum()", lambda k: k + 1),
    ],
}
ONLY_AS_MATHEMATICS = {
    "integers from unseen code": [
        ("k = digits(10**k) - 1", lambda k: k),
        ("k = Grid(k).steps", lambda k: k),
        ("k = Grid(k).again", lambda k: k),
        ("k = k + int(np.linalg.matrix_rank(np.array([[1, 10**5], [10**5, 10**10 + 1]])))", lambda k: k + 2),
    ],
    "floats from unseen code": [
        ("k = k + int(max(map(math.tanh, range(25))) < 1)", lambda k: k + 1),
        ("k = k + int(float(2**60 + k + 1) > 2**60)", lambda k: k + 1),
        ("k = k + int(BELOW_ONE < 1)", lambda k: k + 1),
        ("k = k + int(functools.reduce(operator.add, [1.0, 1e-20]) > 1)", lambda k: k + 1),
    ],
    "overflow": [
        ("k = k + int(np.convolve([2**32], [2**32])[0] > 0)", lambda k: k + 1),
        ("k = k + int(np.int64(1) << 63 > 0)", lambda k: k + 1),
        ("k = k + int(np.prod(np.arange(1, 22)) > 0)", lambda k: k + 1),
    ],
}
RELATIONS = {"==": operator.eq, "<=": operator.le, ">=": operator.ge}


@dataclass
class Program:
    """`truths` says for each n whether the claim holds. That does not depend on the reals x."""

    kind: str
    source: str
    truths: dict

    def claim(self, folder):
        path = folder / f"program_{len(list(folder.iterdir()))}.py"
        path.write_text(self.source)
        spec = importlib.util.spec_from_file_location(path.stem, path)
        spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
        return module.chain


def program(rng):
    kinds = FAITHFUL | ONLY_AS_MATHEMATICS
    kind = rng.choice(list(kinds))
    steps = [*rng.choices(FAITHFUL["ordinary Python"][:-1], k=rng.randint(0, 2)), rng.choice(kinds[kind])]
    values = {n: n for n in range(rng.choice([0, 0, 1, 2]), rng.randint(3, 6))}
    for _, value in steps:
        values = {n: value(k) for n, k in values.items()}
    bounds, relation = dict(values), rng.choice(["==", "==", "<=", ">="])
    if rng.random() < 0.45:
        bounds[rng.choice([min(values), *values])] += rng.choice([-1, 1])
    body = "\n".join(["k = n", *(code for code, _ in steps), f"return k {relation} {bounds}[n]"])
    inputs = {"n": f"integers({min(values)}, {max(values)})"}
    if re.search(r"\bx\b", body):
        inputs["x"] = "arrays(3, low=1, high=2)"
    head = f"@claim({', '.join(f'{name}={given}' for name, given in inputs.items())})\ndef chain({', '.join(inputs)}):"
    source = "\n    ".join([f"{HEAD}\n{head}", *body.splitlines()]) + "\n"
    return Program(kind, source, {n: RELATIONS[relation](values[n], bounds[n]) for n in values})


def holds_plainly(claim, inputs):
    # Outside a check, `assume` is Hypothesis's, which warns that no test is running.
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        return bool(np.all(claim(**inputs)))
