"""Branch and bound in several variables, for goals that hold with some room."""

from collections.abc import Generator
from itertools import chain
from typing import Any

import numpy as np

from lemmacheck.prove.analytic import terms
from lemmacheck.prove.analytic.batches import enclose_batch, float_span
from lemmacheck.prove.analytic.goals import Goal, IsFalse
from lemmacheck.prove.analytic.minima import basin
from lemmacheck.prove.analytic.models import Model, models_of
from lemmacheck.prove.analytic.recognition import closed_forms
from lemmacheck.terms import graph
from lemmacheck.terms.intervals import closed

MOST_VARIABLES = 9
_BATCH, _SMALLEST_BATCH, _MOST_SPLITS, _FIRST_CHECK, _REST = 600, 48, 44, 8, 6
# With more, the goal is false or is tight along a curve.
_MOST_TIGHT_CENTRES = 6


class Boxes:
    """Shows that on each box the node is positive wherever it has a value, or else that a fact fails."""

    def __init__(self, goal: Goal) -> None:
        node, region = goal.node, goal.region
        self.goal, self.node, self.region = goal, node, region
        # Points at which the goal is tight, each with a box of floats on which it is already shown.
        self.tight: list[dict[graph.Node, graph.Node]] = []
        self.basins: list[dict[graph.Node, tuple[float, float]]] = []
        self.next_check = _FIRST_CHECK
        self.facts = [fact.node for fact in region.facts]
        self.nodes = graph.order([node, *self.facts])
        self.variables = [part for part in self.nodes if part.op == "var"]
        self.count = self.tight_centres = self.rest = 0
        functions = sum(1 + (part.op in ("sin", "cos", "tan")) for part in self.nodes if terms.is_transcendental(part))
        smooth = functions + sum(part.op in ("div", "sqrt", "pow") for part in self.nodes if terms.variables(part))
        self.cost_of_a_batch = 0.04 * len(self.nodes) + 0.3 * smooth + 0.4 * functions
        self.cost_of_a_box = (len(self.nodes) + 4 * smooth) * (
            1 + 0.06 * len(self.variables) ** 2
        ) * 2e-5 + 0.006 * functions

    def run(self) -> Generator[None, None, bool]:
        ends = np.array([float_span(self.region.span(x)) for x in self.variables]).T[..., None]
        # A box is its lower ends, its upper ends, and how often each side has been cut.
        pending = np.stack([*ends, np.zeros_like(ends[0])])
        while pending.shape[-1]:
            with np.errstate(all="ignore"):
                while pending.shape[-1] < _SMALLEST_BATCH:
                    pending = _halves(pending, pending[2].argmin(0))
                pending, batch = pending[..., :-_BATCH], pending[..., -_BATCH:]
                self.count += batch.shape[-1]
                self.region.charge(self.cost_of_a_batch + self.cost_of_a_box * batch.shape[-1])
                before = _share(batch)
                batch, sides = self.still_open(batch)
                self.region.regions.settled += before - _share(batch)
                if batch[2].max(initial=0) > _MOST_SPLITS or self.tight_centres > _MOST_TIGHT_CENTRES:
                    return False
                if batch[2].min(0).max(initial=0) >= self.next_check and not self.find_basin(batch):
                    self.next_check *= 2
                pending = np.concatenate([pending, _halves(batch, sides)], -1)
            yield
        return True

    def find_basin(self, batch: Any) -> bool:
        """Looks for a point with a closed form, at which the goal is tight, near the smallest open box."""
        low, high, _ = batch[..., batch[2].min(0).argmax()]
        point = {}
        self.region.charge(2 * len(low))
        for x in terms.variables(self.node):
            index = self.variables.index(x)
            middle, reach = (low[index] + high[index]) / 2, 4 * (high[index] - low[index])
            ends = [end.node for side in (True, False) for end in self.region.ends(x, side)]
            near = [end for end in ends if not terms.variables(end) and abs(terms.approximate(end) - middle) <= reach]
            if not np.isfinite(reach) or not (at := next(chain(near, closed_forms(middle, reach, [self.node])), None)):
                return False
            point[x] = at
        if point in self.tight or not (box := basin(self.goal, point)):
            return False
        self.tight.append(point)
        self.basins.append(
            {x: (float_span(closed(a, a))[1], float_span(closed(b, b))[0]) for x, (a, b, *_) in box.items()}
        )
        return True

    def still_open(self, batch: Any) -> tuple[Any, Any]:
        """The boxes that are not settled, and the side of each to cut."""
        settled = np.zeros(batch.shape[-1], bool)
        # Plain intervals are skipped for a while after a batch on which they settled nothing.
        self.rest -= 1
        if self.rest <= 0:
            spans = enclose_batch(self.nodes, {x: (batch[0, i], batch[1, i]) for i, x in enumerate(self.variables)})
            settled |= spans[self.node][0] > 0
            for fact in self.facts:
                settled |= spans[fact][1] < 0
            self.rest = 0 if settled.any() else _REST
        for box in self.basins:
            sides = [(batch[:2, self.variables.index(x)], ends) for x, ends in box.items()]
            settled |= np.all([(side[0] > ends[0]) & (side[1] < ends[1]) for side, ends in sides], axis=0)
        batch = batch[..., ~settled]
        if not batch.size:
            return batch, np.zeros(0, int)
        models = models_of(self.nodes, self.variables, batch[0], batch[1])
        goal = models[self.node]
        self.rest *= bool(np.isfinite(goal.error).all())
        settled = np.zeros(batch.shape[-1], bool) | (goal.least() > 0)
        is_tight = (goal.value <= 1e-15) & (goal.error < 1)
        is_false = goal.value + goal.error < 0
        for fact in self.facts:
            is_tight = is_tight & (models[fact].value > 0)
            is_false = is_false & (models[fact].value - models[fact].error > 0)
        if is_false.any():
            raise IsFalse
        self.tight_centres += int((is_tight & ~settled).sum())
        for fact in self.facts:
            settled |= (models[fact].scaled(-1.0).least() > 0) | (_relieved(goal, models[fact]).least() > 0)
        bend = abs(goal.curve).sum(0) + abs(goal.curve).sum(1) + 0.2 * abs(goal.slope) + 0 * batch[2]
        # A side that has fallen far behind is cut anyway, since the model may not show its effect.
        is_guided = np.isfinite(goal.error) & (batch[2].max(0) - batch[2].min(0) < 4 + batch[2].min(0))
        sides = np.where(is_guided, bend.argmax(0), batch[2].argmin(0))
        return batch[..., ~settled], sides[~settled]


def _share(batch: Any) -> float:
    return float((0.5 ** batch[2].sum(0)).sum())


def _relieved(goal: Model, fact: Model) -> Model:
    """The goal less a multiple of the fact, chosen as Lagrange would to cancel the slope."""
    weight = (goal.slope * fact.slope).sum(0) / (fact.slope * fact.slope).sum(0)
    return goal - fact.scaled(np.maximum(weight, 0))


def _halves(batch: Any, sides: Any) -> Any:
    columns = np.arange(batch.shape[-1])
    low, high = batch[0, sides, columns], batch[1, sides, columns]
    unbounded = np.where(low > -np.inf, low + 3 * np.maximum(abs(low), 0.5), high - 3 * np.maximum(abs(high), 0.5))
    cut = np.where(np.isfinite(low) & np.isfinite(high), low / 2 + high / 2, np.where(low == -high, 0, unbounded))
    is_wide = (low * high > 0) & np.isfinite(low * high) & (abs(np.log(low / high)) > 3)
    cut = np.where(is_wide, np.sign(low) * np.sqrt(low * high), cut)
    halves = np.repeat(batch, 2, axis=-1)
    halves[1, sides, 2 * columns] = halves[0, sides, 2 * columns + 1] = np.clip(cut, low, high)
    halves[2, np.repeat(sides, 2), np.arange(halves.shape[-1])] += 1
    return halves
