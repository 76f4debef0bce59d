"""Both sides of the failing comparison as one variable moves through the witness.

Many windows along many variables are tried, and the one that shows the most is drawn: a clear gap, and the place
where it opens.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from lemmacheck.claims.asymptotic import AsymptoticClaim
from lemmacheck.claims.claim import TextClaim
from lemmacheck.errors import ClaimError
from lemmacheck.lowering import NeedsValue, lower
from lemmacheck.output.report.document import Figure, Inline, Math, Mono
from lemmacheck.output.report.pictures.drawing import SERIES, Axis, Chart, runs
from lemmacheck.output.report.pictures.scene import Scene, sides
from lemmacheck.reading.latex.printer import Typesetter
from lemmacheck.syntax.printer import show
from lemmacheck.syntax.tree import Compare, Expr, Name, Number, call, conjuncts, number
from lemmacheck.terms import graph
from lemmacheck.terms.floats import Program
from lemmacheck.terms.graph import Node
from lemmacheck.terms.instance import Instance, Variable

_SAMPLES = 121
# Half-widths of windows: in units of the witness's value, and in decades.
_REACHES, _DECADES = (1, 4, 0.3, 20, 0.03, 0.001), (2, 4, 8)
_MOST_WORK, _MOST_DIRECTIONS, _INTEGER_REACH, _LOWERING_STEPS = 60_000_000, 30, 20, 20_000
_VISIBLE, _ROUNDING = 0.025, 1e-11


@dataclass
class _Slice:
    name: str
    entry: tuple[int, ...]
    at: float
    xs: np.ndarray
    log: bool
    both: np.ndarray
    admissible: np.ndarray
    fails: np.ndarray
    # For a real variable, the value of every node along the slice.
    values: dict[Node, np.ndarray] | None = None

    @property
    def axis(self) -> Axis:
        return Axis.around(self.both[:, self.admissible])

    @property
    def visible_gap(self) -> float:
        return float(np.abs(np.diff(self.axis.share(self.both[:, self.fails]), axis=0)).max())

    @property
    def merit(self) -> float:
        """Negative where there is nothing to see but rounding."""
        if self.admissible.sum() < 4 or not self.fails.any() or not np.ptp(self.both[:, self.admissible], axis=1).any():
            return -1
        gaps = np.abs(np.diff(self.both, axis=0))[0]
        if not (gaps > _ROUNDING * np.abs(self.both).max(axis=0))[self.admissible].mean() > 0.3:
            return -1
        failing, holding = self.fails.mean(), (self.admissible & ~self.fails).mean()
        balance = min(failing, 0.2) + 2 * min(failing, holding, 0.15)
        swing = np.ptp(np.diff(self.axis.share(self.both[:, self.admissible]), axis=0))
        inside = self.admissible.mean()
        shown = (
            4 * balance + 3 * min(self.visible_gap, 0.25) + min(swing, 0.5) + 0.5 * inside + 0.3 * (0.5 < inside < 0.97)
        )
        zoom = max(0, np.log10(abs(self.at) / np.ptp(self.xs) + 1e-9))
        mismatch = 0.15 * (self.log != self.axis.log)
        return float(shown - 0.3 * zoom - mismatch - 0.1 * bool(self.entry) - 0.15 * max(0, self.pieces - 3))

    @property
    def pieces(self) -> int:
        """Many bands mean that rounding, or something faster than the samples, decides the picture."""
        return len(runs(self.fails)) + len(runs(~self.admissible))


def figures(scene: Scene, typeset: Typesetter) -> Iterator[Figure]:
    # Earlier candidates win ties, so the widest plain window is preferred to a zoom.
    candidates = (each for each in _candidates(scene) if not _is_a_constant(scene, each))
    best = max(candidates, key=lambda candidate: round(candidate.merit, 1), default=None)
    if best is not None and best.merit > 0:
        yield _figure(scene, best, typeset)
        yield from islice(_assumptions(scene, best, typeset), 1)


def _is_a_constant(scene: Scene, along: _Slice) -> bool:
    """A picture along one would suggest that a larger constant mends the claim, which one witness cannot show."""
    if isinstance(scene.claim, AsymptoticClaim):
        return along.name in scene.claim.explicit.constants or along.name == scene.claim.explicit.slack
    conditions = (graph.variables_in(condition) for condition in scene.instance.assumptions)
    is_tied = any(len(nodes) > 1 and along.name in [node.data for node in nodes] for nodes in conditions)
    if is_tied or along.entry or len(scene.instance.variables) < 2 or not (kept := along.xs != 0).any():
        return False
    first, second = along.both[:, kept]

    def is_level(values: np.ndarray) -> bool:
        return bool(np.allclose(values, values[0], rtol=1e-9, atol=0))

    return any(
        is_level(fixed) and is_level(scaled / along.xs[kept]) for fixed, scaled in ((first, second), (second, first))
    )


def _candidates(scene: Scene) -> Iterator[_Slice]:
    used = {node.data for node in graph.variables_in(scene.instance.goal)}
    movable = [v for v in scene.instance.variables if v.name in used and v.kind not in ("int", "sign", "index")]
    directions = ((v, entry) for v in sorted(movable, key=lambda v: len(v.shape)) for entry in np.ndindex(v.shape))
    work = sum(node.size + 20 for node in scene.program.nodes) * _SAMPLES * 2 * (len(_REACHES) + len(_DECADES))
    for variable, entry in islice(directions, min(_MOST_DIRECTIONS, _MOST_WORK // work) if scene.culprit else 0):
        at = float(scene.point[variable.name][entry][0])
        for xs, log in _windows(at) if abs(at) < 1e200 else ():
            rough = _along(scene, variable, entry, xs, log)
            kept = np.flatnonzero(_in_range(scene, variable, rough))
            if len(kept) > 1:
                ends = min(xs[kept[0]], at), max(xs[kept[-1]], at)
                yield _along(scene, variable, entry, (np.geomspace if log else np.linspace)(*ends, _SAMPLES), log)
    if isinstance(scene.claim, TextClaim):
        yield from filter(None, (_along_integer(scene, scene.claim, name) for name in scene.instance.fixed))


def _windows(at: float) -> Iterator[tuple[np.ndarray, bool]]:
    for reach in _REACHES:
        yield at + reach * (abs(at) or 1) * np.linspace(-1, 1, _SAMPLES), False
    for decades in _DECADES if at > 1e-200 else ():
        yield at * np.logspace(-decades, decades, _SAMPLES), True


def _truth(values: dict[Node, np.ndarray], conditions: list[Node] | tuple[Node, ...], count: int) -> np.ndarray:
    return np.all([np.ones(count, bool), *(np.broadcast_to(values[node] == 1, count) for node in conditions)], axis=0)


def _in_range(scene: Scene, variable: Variable, along: _Slice) -> np.ndarray:
    """Where the sides have values and the variable keeps its own bounds."""
    assert along.values is not None
    own = [c for c in scene.instance.assumptions if graph.variables_in(c) == [variable.node]]
    inside = _truth(along.values, own, len(along.xs)) & np.isfinite(along.both).all(axis=0)
    reach = max(along.admissible.sum() // 2, 1)
    return inside & (np.convolve(along.admissible, np.ones(2 * reach + 1), "full")[reach:-reach] > 0)


def _along(scene: Scene, variable: Variable, entry: tuple[int, ...], xs: np.ndarray, log: bool) -> _Slice:
    assert scene.culprit
    instance, start = scene.instance, scene.point[variable.name]
    moved = np.repeat(start, len(xs), axis=-1)
    if variable.kind == "simplex":
        moved[entry[:-1]] *= (1 - xs) / (1 - start[entry])
    elif variable.kind in ("symmetric", "psd", "pd", "metric"):
        moved[(*entry[:-2], entry[-1], entry[-2])] = xs
    moved[entry] = xs
    values = scene.program.run({**scene.point, variable.name: moved})
    # What does not move stays as it was certified, even where floats would round it the other way.
    conditions = [c for c in instance.assumptions if variable.node in graph.variables_in(c)]
    conditions += variable.membership()[: 1 if variable.kind == "simplex" else None]
    both = np.broadcast_to(sides(scene.culprit.node, scene.culprit.entry, values), (2, len(xs)))
    admissible = _truth(values, conditions, len(xs)) & (np.abs(both) < 1e300).all(axis=0)
    fails = admissible & (values[instance.goal] == 0) & ~_holds(scene.culprit.relation, both)
    return _Slice(variable.name, entry, float(start[entry][0]), xs, log, both, admissible, fails, values)


def _holds(relation: str, both: np.ndarray) -> np.ndarray:
    slack = _ROUNDING * np.abs(both).max(axis=0)
    gap = both[1] - both[0]
    return {"<": gap > -slack, ">": gap < slack, "=": np.abs(gap) <= slack, "!": np.abs(gap) > slack}[relation[0]]


def _along_integer(scene: Scene, claim: TextClaim, name: str) -> _Slice | None:
    """The graph is built anew for each value, so this serves only where the other variables keep their shapes."""
    at, goal, found = scene.instance.fixed[name], claim.written.goal, []
    if (
        not (isinstance(goal, Compare) and len(goal.terms) == 2)
        or name not in claim.written.variables
        or abs(at) > 1e12
    ):
        return None
    stride = max(1, abs(at) // _INTEGER_REACH)
    for value in range(at - _INTEGER_REACH * stride, at + _INTEGER_REACH * stride + 1, stride):
        try:
            instance = lower(
                claim.statement, {**scene.instance.fixed, name: value}, most_steps=_LOWERING_STEPS, with_terms=True
            )
        except (ClaimError, NeedsValue):
            break
        nodes = [_node_of(term, instance) for term in goal.terms]
        if instance.variables == scene.instance.variables and all(node and not node.shape for node in nodes):
            values = Program([instance.goal, *instance.assumptions, *filter(None, nodes)]).run(scene.point)
            both = [values[node][0] for node in filter(None, nodes)]
            truths = _truth(values, instance.assumptions, 1)[0], values[instance.goal][0] == 0
            found += [(value, *both, *truths)] if (np.abs(both) < 1e300).all() else []
    if at not in (row[0] for row in found):
        return None
    xs, left, right, admissible, fails = np.array(found).T
    ordered = np.array([right, left] if goal.relations[0].startswith(">") else [left, right])
    return _Slice(name, (), at, xs, False, ordered, admissible == 1, admissible + fails == 2)


def _node_of(term: Expr, instance: Instance) -> Node | None:
    if isinstance(term, Number):
        return graph.const(term.value)
    return next((known.node for known in instance.terms if known.text == show(term)), None)


def _variable(scene: Scene, along: _Slice, typeset: Typesetter) -> tuple[str, Inline]:
    """Its name for the axis, and for the caption."""
    kind = scene.claim.written.variables.get(along.name) if isinstance(scene.claim, TextClaim) else None
    entry = list(along.entry)
    if kind and kind.span:
        entry[0] += int(getattr(kind.span[0], "value", 0))
    text = along.name + (str(entry) if entry else "")
    symbol = call("index", Name(along.name), *map(number, entry)) if entry else Name(along.name)
    return text, Math(typeset(symbol)) if kind else Mono(text)


def _side_names(scene: Scene, along: _Slice) -> list[str]:
    """In the order of the graph, which turns >= around, and may reorder an equation."""
    goal = scene.claim.written.goal if isinstance(scene.claim, TextClaim) else None
    if isinstance(goal, Compare) and len(goal.relations) == 1:
        is_turned = goal.relations[0].startswith(">")
        if goal.relations[0] in ("==", "!=") and along.values is not None and scene.culprit:
            is_turned = scene.culprit.is_turned
        return ["left side", "right side"][:: -1 if is_turned else 1]
    assert scene.culprit
    claimed = ["claimed smaller", "claimed larger"][:: -1 if scene.culprit.relation.startswith(">") else 1]
    return ["one side", "the other"] if scene.culprit.node.op == "eq" else claimed


def _chart(along: _Slice, y: Axis, name: str) -> Chart:
    chart = Chart(Axis.around(along.xs, 0.02 * (along.values is None), along.log), y, name)
    chart.shade(along.xs, along.fails, "fails")
    chart.shade(along.xs, ~along.admissible, "outside")
    chart.mark(along.at)
    return chart


def _figure(scene: Scene, along: _Slice, typeset: Typesetter) -> Figure:
    text, symbol = _variable(scene, along, typeset)
    names, curves, y, subject = _side_names(scene, along), along.both, along.axis, "Both sides"
    pair = along.both[:, np.abs(along.xs - along.at).argmin()]
    if along.visible_gap < _VISIBLE < np.ptp(pair) / np.abs(pair).max():
        # The sides are well apart, and only their growth elsewhere hides it.
        y = Axis.around(np.clip(curves[:, along.admissible], *(pair.mean() + np.ptp(pair) * np.array([-6, 6]))))
    elif along.visible_gap < _VISIBLE:
        curves, subject = along.both[:1] - along.both[1:], "The difference of the sides"
        worst = max(np.abs(curves[:, along.fails]).max(), np.quantile(np.abs(curves[:, along.admissible]), 0.2))
        y = Axis.around(np.append(np.clip(curves[:, along.admissible], -4 * worst, 4 * worst), 0), log=False)
        names = [" − ".join(names)]
    chart = _chart(along, y, text)
    if len(curves) == 1:
        chart.curve(np.column_stack([along.xs[[0, -1]], [0, 0]]), "axis")
    for (name, curve), style in zip(
        sorted(zip(names, curves, strict=True), key=lambda pair: pair[0]), SERIES, strict=False
    ):
        chart.curve(np.column_stack([along.xs, curve]), style)
        chart.legend(name, style)
        if along.values is None:
            chart.dots(np.column_stack([along.xs, curve]), style, 2)
    has_others = len(scene.instance.variables) + len(scene.instance.fixed) > 1 or bool(along.entry)
    grey = ", and an assumption in the grey" * (not along.admissible.all())
    caption = f" varies{', with the rest as at the witness' * has_others}. The red line marks the witness."
    caption += f" The claim fails in the red band{grey}."
    if has_others and (along.admissible & ~along.fails).any():
        caption += " Outside the band it may still fail, at other values of the rest."
    return Figure(chart.drawing, (f"{subject} as ", symbol, caption))


def _assumptions(scene: Scene, along: _Slice, typeset: Typesetter) -> Iterator[Figure]:
    """A threshold that the slice crosses, which shows why the assumptions let the witness through."""
    if not isinstance(scene.claim, TextClaim) or along.values is None:
        return
    parts = (part for assumption in scene.claim.written.assumptions for part in conjuncts(assumption))
    for part in (part for part in parts if isinstance(part, Compare) and part.relations != ("==",)):
        own = [node for term in part.terms if (node := _node_of(term, scene.instance)) and node in along.values]
        if len(own) < 2 or any(node.shape or node.data == along.name for node in own):
            continue
        both = np.array([np.broadcast_to(along.values[node], along.xs.shape) for node in own])
        if np.isfinite(both).all() and not _holds(part.relations[0], both).all():
            text, symbol = _variable(scene, along, typeset)
            chart = _chart(along, Axis.around(both), text)
            for name, curve, style in zip(("left side", "right side"), both, SERIES, strict=False):
                chart.curve(np.column_stack([along.xs, curve]), style)
                chart.legend(name, style)
            caption = ("Both sides of the assumption ", Math(typeset(part)), " along the same slice in ", symbol, ".")
            yield Figure(chart.drawing, caption)
