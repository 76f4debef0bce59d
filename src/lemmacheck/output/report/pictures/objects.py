"""Pictures of what a witness is made of: a cloud with its offending points, or an orbit."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from lemmacheck.claims.claim import TextClaim
from lemmacheck.lowering import lower
from lemmacheck.output.report.document import Figure, Math, Mono, Text
from lemmacheck.output.report.pictures.drawing import SERIES, Axis, Chart
from lemmacheck.output.report.pictures.scene import Scene
from lemmacheck.reading.latex.printer import Typesetter
from lemmacheck.syntax.statement import Definition, Side, Statement
from lemmacheck.syntax.tree import Call, Expr, Name, Number, Use, free_names, number, walk
from lemmacheck.terms import graph
from lemmacheck.terms.floats import Program

_MOST_STEPS, _MOST_POINTS, _CHAOTIC_STEPS = 200, 600, 400


def generated(scene: Scene) -> Iterator[Figure]:
    """Objects are known by what they offer, so that a user's own generators get pictures too."""
    objects_at = getattr(scene.claim, "objects_at", None)
    for name, thing in (objects_at(scene.witness) if objects_at else {}).items():
        if hasattr(thing, "points") and hasattr(thing, "labels") and np.ndim(thing.points) == 2:
            yield from _cloud(scene, name, thing)
        elif hasattr(thing, "step") and (orbit := _orbit_of(thing)) is not None:
            yield from _orbit(orbit, "step", ("The orbit of ", Mono(name), "."))


def _in_plane(points: np.ndarray) -> tuple[np.ndarray, str]:
    if points.shape[1] <= 2:
        return np.pad(points, ((0, 0), (0, 2 - points.shape[1]))), ""
    centred = points - points.mean(axis=0)
    directions = np.linalg.svd(centred, full_matrices=True)[2][:2]
    return centred @ directions.T, f" Projected from {points.shape[1]} dimensions on its principal plane."


def _offenders(scene: Scene, count: int) -> tuple[int, ...]:
    """The points that the failing entry is about: its indices, or those of the distance that it picks out."""
    if scene.culprit is None:
        return ()
    shape, entry = scene.culprit.node.shape, scene.culprit.entry
    for node in graph.order([scene.culprit.node]):
        if node.op == "gather" and node.shape == shape and node.args[0].shape == (count, count) and len(shape) < 2:
            return divmod(int(np.reshape(node.data, shape)[entry]), count)
    return entry if shape in ((count,), (count, count)) else ()


def _pieces(domain: Any) -> list[tuple[np.ndarray, Any]]:
    """The outline and the label of each segment or box. Boxes of more than two dimensions are not drawn."""
    if not hasattr(domain, "piece_labels"):
        return []
    ends = zip(np.asarray(domain.starts, float), np.asarray(domain.ends, float), strict=True)
    if domain.kind == "segments" or np.shape(domain.points)[1] == 1:
        outlines = [np.array(pair) for pair in ends]
    elif np.shape(domain.points)[1] == 2:
        outlines = [np.array([a, (a[0], b[1]), b, (b[0], a[1]), a]) for a, b in ends]
    else:
        return []
    return list(zip(outlines, np.asarray(domain.piece_labels).tolist(), strict=True))


def _cloud(scene: Scene, name: str, thing: Any) -> Iterator[Figure]:
    points, labels, pieces = np.asarray(thing.points, float), np.asarray(thing.labels), _pieces(thing)
    if not (np.abs(points) < 1e150).all() or not 0 < len(points) <= _MOST_POINTS or labels.shape != points.shape[:1]:
        return
    everything, remark = _in_plane(np.concatenate([points, *(outline for outline, _ in pieces)]))
    plane, *outlines = np.split(everything, np.cumsum([len(points), *(len(outline) for outline, _ in pieces)])[:-1])
    chart = Chart.of_plane(everything, "")
    classes = list(dict.fromkeys([*labels.tolist(), *(label for _, label in pieces)]))
    for outline, (_, label) in zip(outlines, pieces, strict=True):
        chart.curve(outline, SERIES[classes.index(label) % len(SERIES)])
    offenders = list(dict.fromkeys(_offenders(scene, len(points))))
    if len(offenders) > 1:
        chart.curve(plane[offenders], "witness")
    for position, label in enumerate(classes):
        chart.dots(plane[labels == label], SERIES[position % len(SERIES)], 4.5 - position % 2)
        if len(classes) <= len(SERIES):
            chart.legend(f"label {label}"[:10], SERIES[position], dotted=True)
    chart.dots(plane[offenders], "witness", 9)
    circled = " and ".join(map(str, offenders))
    ringed = f" The claim fails at the ringed point{'s' * (len(offenders) > 1)}, {circled}." if offenders else ""
    ringed += " The thin line is the distance between them." * (len(offenders) == 2)
    yield Figure(chart.drawing, (f"The {'pieces and ' * bool(pieces)}points of ", Mono(name), f".{ringed}{remark}"))


def _orbit_of(system: Any) -> np.ndarray | None:
    """From the system's own start under its own noise, or else from a point of its basin."""
    if hasattr(system, "w") and hasattr(system, "noise"):
        states, draws = [np.asarray(system.w, float)[None]], list(system.noise[:_MOST_STEPS])
    elif hasattr(system, "particles"):
        states, draws = [system.particles(1)], [None] * _CHAOTIC_STEPS
    else:
        return None
    for draw in draws:
        states.append(system.step(states[-1], draw))
    return np.concatenate(states).astype(float)


def _orbit(states: np.ndarray, counter: str, caption: Text, first: int = 0) -> Iterator[Figure]:
    if len(states) < 3 or not (np.abs(states) < 1e150).all():
        return
    if states.shape[1] == 2:
        chart = Chart.of_plane(states, "")
        if len(states) <= _MOST_STEPS:
            chart.curve(states, "first")
        chart.dots(states, "first", 2.5 if len(states) <= _MOST_STEPS else 1.3)
        chart.dots(states[:1], "witness", 7)
        caption += (" It starts in the ring.",)
    else:
        steps = first + np.arange(min(len(states), _MOST_STEPS + 1.0))
        shown = states[: len(steps), : len(SERIES)]
        chart = Chart(Axis.around(steps, 0.03, log=False), Axis.around(shown), counter)
        for position, style in enumerate(SERIES[: shown.shape[1]]):
            chart.curve(np.column_stack([steps, shown[:, position]]), style)
            chart.dots(np.column_stack([steps, shown[:, position]]), style, 2.5 if len(steps) < 50 else 1)
            if shown.shape[1] > 1:
                chart.legend(f"entry {position}", style)
    yield Figure(chart.drawing, caption)


def recursions(scene: Scene, typeset: Typesetter) -> Iterator[Figure]:
    """The values of the first `let` that counts down to its base case."""
    if not isinstance(scene.claim, TextClaim):
        return
    statement = scene.claim.statement
    for let in (let for let in statement.definitions if let.name in statement.recursive):
        if found := _states(scene, statement, let):
            states, first, counter = found
            head = Math(typeset(Use(let.name, tuple(map(Name, let.parameters)))))
            yield from _orbit(states, counter, ("The orbit ", head, " at the witness."), first)
            return


def _states(scene: Scene, statement: Statement, let: Definition) -> tuple[np.ndarray, int, str] | None:
    def calls(expr: Expr) -> list[Use]:
        return [part for part in walk(expr) if isinstance(part, Use) and part.name == let.name]

    def counts_down(position: int) -> bool:
        step = Call("-", (Name(let.parameters[position]), number(1)))
        return any(use.args[position] == step for use in calls(let.body))

    counters = list(filter(counts_down, range(len(let.parameters))))
    outer = [use for expr in statement.expressions if expr is not let.body for use in calls(expr)]
    if len(counters) != 1 or any(kind.kind in ("metric", "set") for kind in statement.variables.values()):
        return None
    at, known = counters[0], {*statement.variables, *statement.values}
    closed = [u for u in outer if all(n.name in known for a in u.args[:at] + u.args[at + 1 :] for n in free_names(a))]
    if not closed:
        return None
    ends = [part for use in closed for part in walk(use.args[at])]
    counts = [int(part.value) for part in ends if isinstance(part, Number)]
    counts += [scene.instance.fixed[p.name] for p in ends if isinstance(p, Name) and p.name in scene.instance.fixed]
    last = max(counts if max(counts, default=0) > 1 else [*scene.instance.fixed.values(), 0])
    first = int(any(number(1) in getattr(part, "terms", ()) for part in walk(let.body)))
    args = list(closed[0].args)
    steps = range(first, min(last, _MOST_STEPS) + 1)
    sides = tuple(Side(str(t), Use(let.name, (*args[:at], number(t), *args[at + 1 :])), False) for t in steps)
    instance = lower(replace(statement, captions=sides), scene.instance.fixed, with_terms=True)
    nodes = [term.node for term in instance.terms[: len(sides)]]
    inputs = {node.data for node in graph.variables_in(*nodes)}
    if [t.text for t in instance.terms[: len(sides)]] != [s.text for s in sides] or not inputs <= scene.point.keys():
        return None
    values = Program(nodes).run(scene.point)
    states = [values[node][..., 0].ravel() for node in nodes if len(node.shape) < 2]
    states = [state for state in states if np.isfinite(state).all()]
    return (np.array(states), first, let.parameters[at]) if len({len(state) for state in states}) == 1 else None
