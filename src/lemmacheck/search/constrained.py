"""Descends by SciPy's SLSQP along assumptions that no chart builds in, such as those that describe a function class."""

import itertools
import warnings
from collections.abc import Iterator

import numpy as np

from lemmacheck.search.atoms import COMPARISONS, Dependence, atoms_of
from lemmacheck.search.charts import Range, plan
from lemmacheck.search.explorer import Explorer
from lemmacheck.search.landscape import OUTSIDE, Gauge
from lemmacheck.search.local import snap
from lemmacheck.search.margins import View, oriented, relative_gap
from lemmacheck.search.placing import Placer
from lemmacheck.terms import graph
from lemmacheck.terms.floats import Program
from lemmacheck.terms.graph import Node

_MOST_CONSTRAINTS, _ITERATIONS, _STEP, _REACH = 400, 60, 1e-6, 12
# How far inside the inequalities to aim, so that rounding does not put the result outside.
_ROOM = (1e-9, 1e-6, 1e-9, 1e-12)


def along_constraints(explorer: Explorer) -> Iterator[None]:
    """Ends at once if the home chart leaves nothing to do."""
    if np.mean(explorer.sampled(explorer.home, "moderate", 0.05).scores < OUTSIDE) > 0.9 and _most_limits(explorer) < 3:
        return
    instance, dependence = explorer.instance, Dependence(explorer.instance.variables)
    atoms = [atom for atom in atoms_of(instance.assumptions) if atom.op in COMPARISONS and dependence.of(atom)]
    shared = [atom for atom in atoms if dependence.of(atom).bit_count() > 1]
    if not 0 < len(shared) <= _MOST_CONSTRAINTS:
        return
    problem = _Problem(explorer.gauge, Placer(plan(instance.variables, [a for a in atoms if a not in shared])), shared)
    for turn in itertools.count():
        wishes = explorer.sampled(explorer.home, "moderate", 0.05).points[:, :1] if turn % 2 else None
        end = problem.solve(explorer.rng, wishes, ("sides", "terms", "right")[turn % 3], _ROOM[turn % len(_ROOM)])
        explorer.log.spent, problem.spent = explorer.log.spent + problem.spent, 0
        snap(explorer, explorer.home, explorer.home.batch(np.zeros_like(end), end))
        yield


def _most_limits(explorer: Explorer) -> int:
    return max((len(step.limits) for step in explorer.snapper.chart.steps if isinstance(step, Range)), default=0)


class _Problem:
    """The margin and the constraints, as functions of the latents of a chart that has only plain bounds."""

    def __init__(self, gauge: Gauge, placer: Placer, constraints: list[Node]) -> None:
        self.gauge, self.placer, self.spent = gauge, placer, 0.0
        self.slacks = graph.stack([atom.args[1] - atom.args[0] for atom in constraints])
        self.is_equation = np.array([atom.op == "eq" for atom in constraints])
        self.program = Program([gauge.goal, self.slacks])

    def rows(self, latents: np.ndarray, view: View) -> np.ndarray:
        """The margin, and under it the slacks."""
        size, program, placer = latents.shape[1], self.program, self.placer
        self.spent += 0.2 + program.overhead + placer.overhead + size * (program.per_point + placer.per_point)
        values = program.run(placer.layout.split(placer.place(latents)))
        margin = self.gauge.logic.margin(lambda node, wanted: oriented(node, wanted, relative_gap(node, values, view)))
        return np.vstack([np.broadcast_to(margin, size), values[self.slacks]])

    def solve(self, rng: np.random.Generator, wishes: np.ndarray | None, view: View, room: float) -> np.ndarray:
        """A point, as a batch of one."""
        from scipy.optimize import minimize

        size, seen = self.placer.layout.size, dict[bytes, tuple[np.ndarray, np.ndarray]]()
        offsets = _STEP * np.hstack([np.zeros((size, 1)), np.eye(size), -np.eye(size)])

        def local(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            if x.tobytes() not in seen:
                rows = self.rows(x[:, None] + offsets, view)
                slopes = (rows[:, 1 : size + 1] - rows[:, size + 1 :]) / (2 * _STEP)
                seen[x.tobytes()] = np.nan_to_num(rows[:, 0], nan=-1), np.nan_to_num(slopes)
                # The bounds are rows of the quadratic program too.
                self.spent += 2e-6 * size**2 * (len(rows) + 1.5 * size)
            return seen[x.tobytes()]

        def constraint(kind: str, rows: np.ndarray, least: float) -> dict[str, object]:
            return {"type": kind, "fun": lambda x: local(x)[0][rows] - least, "jac": lambda x: local(x)[1][rows]}

        equations, others = 1 + np.flatnonzero(self.is_equation), 1 + np.flatnonzero(~self.is_equation)
        constraints = [constraint("eq", equations, 0)] * bool(equations.size)
        constraints += [constraint("ineq", others, room)] * bool(others.size)
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            self.placer.place(start := rng.standard_normal((size, 1)), wishes)
            result = minimize(
                lambda x: (local(x)[0][0], local(x)[1][0].copy()),
                np.clip(start[:, 0], -_REACH, _REACH),
                jac=True,
                method="SLSQP",
                bounds=[(-_REACH, _REACH)] * size,
                constraints=constraints,
                options={"maxiter": _ITERATIONS, "ftol": 1e-13},
            )
            return self.placer.place(result.x[:, None])
