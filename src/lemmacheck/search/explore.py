"""Searches one instance."""

import numpy as np

from lemmacheck.backends.floats import Program
from lemmacheck.language import graph
from lemmacheck.search.snapping import nominate


def explore(claim, instance, findings, rng, starts=()):
    assumed = graph.conjunction(instance.assumptions)
    program = Program([assumed, instance.goal])
    while True:
        points = {v.name: _draw(v, rng) for v in instance.variables}
        values = program.run(points)
        admissible = np.broadcast_to(values[assumed] == 1, 512)
        findings.admissible += int(admissible.sum())
        for i in np.flatnonzero(admissible & ((values[instance.goal] != 1) | (findings.example is None)))[:2]:
            nominate(claim, instance, {name: x[..., i] for name, x in points.items()}, findings, "sampling")
        yield 3


def _draw(v, rng):
    x = np.rint(rng.normal(0.5, 1, (*v.shape, 512)) * 8) / 2.0 ** rng.integers(0, 6, 512)
    if v.kind == "simplex":
        return (abs(x) + 0.125) / (abs(x) + 0.125).sum(-2, keepdims=True)
    if v.kind in ("psd", "pd", "symmetric"):
        return np.einsum("...ikb,...jkb->...ijb", x, x)
    return np.floor(x) if v.is_integer else x
