"""Every table ends in claims or in a message with a remedy, however it is damaged."""

import copy
import random
import re

import pytest

from lemmacheck import ClaimError, limits
from lemmacheck.claims.claim import Claim
from lemmacheck.claims.load import load
from lemmacheck.claims.tables import KEYS, claims_in_table
from lemmacheck.engine.checking import Check
from lemmacheck.engine.settings import Settings

SEEDS = [
    {
        "for": {"g": "(0, 1][1..T]", "A": "psd(d)[1..T]"},
        "let": ["s(t) = 0 if t == 0 else s(t - 1) + g[t]"],
        "steps": ["s(T)", "<= sum(g[t] for t in 1..T if t > 0)", "< trace(A[1] @ A[T])"],
        "witness": {"T": 1, "d": 1, "g": ["1/2"], "A": [[["1"]]]},
    },
    {
        "for": {"X": "random(2)", "S": "iid(X, 2)", "B": "binomial(2, p)", "Z": "normal(0, 1)", "W": "iid(Z, 2)"},
        "let": ["m(V) = E(V^2)"],
        "claim": "m(X) + Var(sum(S)) + P(B >= 1) <= E(abs(Z + mean(W))) + P(Z > p)",
        "witness": {"P.outcomes": ["1/2", "1/2"], "X": [0, 1], "p": "1/3"},
    },
    {
        "for": {"f": "smooth_convex(d, L)", "x": "vector(d)"},
        "let": ["y(t) = x if t == 0 else y(t - 1) - grad(f, y(t - 1))/L"],
        "claim": "f(y(1)) - f(argmin(f)) <= sum(norm(y(i), 2) for i in range(2))",
    },
    {
        "for": {"x": "vector(n)"},
        "exists": {"C": ["d"]},
        "assume": ["d <~ n", "x > 0"],
        "claim": "sum(x[i]^2 for i in range(n)) + sum(1/t for t in 1..n) <= C*max(x)*log(d)",
        "family": {"n": "t", "x": "1", "d": "2"},
    },
    {
        "for": {"X": "metric", "a": "X", "f": "map(X, real, sign)"},
        "claim": "inf(dist(a, z) for z in X if f(z, 1) != f(a, 0)) > 0",
        "witness": {"X": 2, "X.dist": [[0, 1], [1, 0]], "a": 0, "f.cells": 1, "f": [[1], [-1]]},
    },
    {
        "let": ["h(t) = diff(t^2*x, t)"],
        "claim": "integral(h(u)/u^2, u, 1, 2) + [[x, 1], [1, 2]][0:1, 1][0] > det(eye(2))",
        "witness": {"x": "-sqrt(2)"},
    },
]
WORDS = "0 1 -1 2 1/2 x n t X S Z W f g A T d C e inf [] [1] (x>0) eye(2) range(2) 1..2 int real vector metric".split()
WORDS += "E P Var Cov grad argmin diff integral sum max all len norm dist diag eig iid + - * / ^ @ < <~ == , :".split()
VALUES = [0, -1, 1.5, True, "", "x", "t", [], [[]], [1, [2]], ["x"], {}, {"x": "1"}, {"x": {"y": []}}, "argmin(1)"]


def damage(table, rng):
    holder, key = table, rng.choice(list(table))
    while isinstance(inner := holder[key], (dict, list)) and inner and rng.random() < 0.93:
        holder, key = inner, rng.choice(list(inner) if isinstance(inner, dict) else range(len(inner)))
    if rng.random() < 0.05:
        table[rng.choice(KEYS)] = copy.deepcopy(rng.choice(VALUES))
    elif isinstance(holder[key], str) and (words := re.findall(r"\w+|[<>=!~.]+|\S", holder[key])):
        movable = [i for i, word in enumerate(words) if word not in "()[]"] or [0]
        words[rng.choice(movable)] = rng.choice(WORDS)
        holder[key] = " ".join(words)
    else:
        holder[key] = copy.deepcopy(rng.choice(VALUES))


def is_read(table):
    try:
        for claim in claims_in_table("fuzz", table):
            claim.validate()
            Check(claim, Settings()).known_counterexample()
    except ClaimError as error:
        assert error.remedy, table
        return False
    return True


@pytest.mark.parametrize("seed", range(len(SEEDS)))
def test_a_damaged_table_is_read_or_refused(seed, monkeypatch):
    # Many of these recursions never end.
    monkeypatch.setattr(limits, "RECURSION", 20)
    assert is_read(SEEDS[seed])
    rng, outcomes = random.Random(seed), set()
    for _ in range(150):
        table = copy.deepcopy(SEEDS[seed])
        damage(table, rng)
        outcomes.add(is_read(table))
    assert outcomes == {True, False}


@pytest.mark.parametrize(
    "line",
    [
        "effort = 1e9999999999999999999999",
        "effort = 0x" + "f" * 400,
        "effort = nan",
        "witness = { x = 0x" + "f" * 5000 + " }",
        "a." * 100_000 + "a = 1",
        "note = " + "[" * 100_000,
    ],
    ids=range(6),
)
def test_toml_that_strains_its_reader_is_bad_input(project, line):
    entries = load([project.write(f'[a]\nclaim = "x > 0"\n{line}\n')])
    assert entries and not any(isinstance(entry, Claim) for entry in entries)
