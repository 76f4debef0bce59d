"""A model's distance to its decision boundary, bracketed: searches bound it above, and the co-margin below.

A model maps points of shape (m, d) to one signed score each, with sgn(0) = +1, or to one score per class.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lemmacheck.instruments.checks import Array, Floats, positive_number, real_array, whole_number
from lemmacheck.instruments.dynamical.uncertainty import Measurement
from lemmacheck.instruments.estimate import sample_mean
from lemmacheck.instruments.space import lengths
from lemmacheck.instruments.stability import co_margins

BatchFunction = Callable[[Floats], Array]

OVERSHOOT = 1.02
JACOBIAN_ROWS = 256


@dataclass(frozen=True)
class MarginSearch:
    """`upper[i]` is the distance from point i to `witnesses[i]`, which the model labels differently.

    Where the search failed, the bound is infinite and the witness is the point itself.
    """

    upper: Floats
    witnesses: Floats

    @property
    def failed(self) -> Array:
        return np.isinf(self.upper)

    @property
    def failure_rate(self) -> float:
        return float(self.failed.mean())

    @property
    def stability(self) -> Measurement | None:
        """The mean bound where the search succeeded, if it ever did. It bounds S(f) only if no search failed."""
        return None if self.failed.all() else sample_mean(self.upper[~self.failed])

    def __str__(self) -> str:
        total, failures = len(self.upper), self.failed.sum()
        if failures == total:
            return f"no bound: all {total} searches failed"
        return f"mean margin at most {self.stability} where found; {failures} of {total} searches failed"


def gradient_walk(
    model: BatchFunction,
    gradient: BatchFunction,
    points: Array,
    *,
    steps: int = 30,
    halvings: int = 40,
    project: BatchFunction | None = None,
) -> MarginSearch:
    """Take Newton steps towards the nearest linearised boundary until the label changes, then bisect the way back.

    `gradient` returns shape (m, d) for a signed score and (m, classes, d) otherwise. It only steers, so a surrogate
    will do. `project` maps points into the domain, such as a sphere or the range of pixels; the default is all of R^d.
    """
    search = _Search(model, points, halvings, project)
    walking = np.arange(len(search.points))
    places = search.points
    for _ in range(whole_number("steps", steps)):
        batches = np.array_split(np.arange(len(walking)), math.ceil(len(walking) / JACOBIAN_ROWS))
        moves = np.concatenate([_newton_moves(search, gradient, walking[b], places[b]) for b in batches])
        places = search.project(places + moves)
        crossed = search.flips(walking, places)
        search.record(walking[crossed], places[crossed])
        going_on = ~crossed & moves.any(axis=1)
        walking, places = walking[going_on], places[going_on]
        if not walking.size:
            break
    search.bisect(*search.successes())
    return MarginSearch(search.upper, search.witnesses)


def decision_search(
    model: BatchFunction,
    points: Array,
    *,
    starts: Array = None,
    steps: int = 20,
    probes: int = 200,
    halvings: int = 16,
    project: BatchFunction | None = None,
    seed: int = 0,
) -> MarginSearch:
    """Find the boundary from the model's decisions alone, so that flat or discontinuous scores do no harm.

    Each point begins at the nearest of `starts` (by default `points`) with another label, or else along random rays.
    Each step estimates the boundary's normal from `probes` decisions, moves along it and bisects back, as in
    HopSkipJump (Chen, Jordan and Wainwright 2020). A tight bound needs steps * probes to be several times d.
    The model may also return labels: integers, Booleans, strings, or floats that are always whole and never negative.
    """
    search = _Search(model, points, halvings, project)
    if _returns_whole_labels(search):
        search = _Search(lambda places: np.rint(model(places)).astype(int), points, halvings, project)
    steps, probes = whole_number("steps", steps), whole_number("probes", probes, least=2)
    rng = np.random.default_rng(seed)
    _begin(search, search.points if starts is None else search.comparable("starts", starts), rng)
    search.bisect(*search.successes())
    for step in range(1, steps + 1):
        found, boundary = search.successes()
        directions = rng.normal(size=(probes, boundary.shape[1]))
        directions /= lengths(directions)[:, None]
        moves = np.array([_normal(search, i, directions) for i in found]).reshape(boundary.shape)
        moves *= search.upper[found, None] / math.sqrt(step)
        search.bisect(*_longest_flipping_moves(search, found, boundary, moves))
    return MarginSearch(search.upper, search.witnesses)


def margin_lower_bounds(scores: Array, lipschitz: float) -> Floats:
    """Radii within which the label cannot change: |g|/L, or the co-margin over √2·L for a vector of scores.

    `lipschitz` must bound L(g) from above, in the Euclidean norms. A slope measured on samples does not.
    """
    scores = real_array("scores", scores, ndim=(1, 2))
    # The difference of two coordinates of an L-Lipschitz map is only √2·L-Lipschitz.
    return co_margins(scores) / (positive_number("lipschitz", lipschitz) * (1 if scores.ndim == 1 else math.sqrt(2)))


class _Search:
    """The model, the points under study, and the nearest point of another label seen so far for each."""

    def __init__(self, model: BatchFunction, points: Array, halvings: int, project: BatchFunction | None) -> None:
        self.model, self.projection = model, project
        self.halvings = whole_number("halvings", halvings)
        self.points = real_array("points", points, ndim=2)
        self.labels = self.decide(self.points)
        self.upper = np.full(len(self.points), np.inf)
        self.witnesses = self.points.copy()

    def comparable(self, name: str, places: Array) -> Floats:
        places = real_array(name, places, ndim=2)
        if places.shape[1] != self.points.shape[1]:
            raise ValueError(f"{name} has {places.shape[1]} columns, but points has {self.points.shape[1]}")
        return places

    def project(self, places: Floats) -> Floats:
        return places if self.projection is None else _answer("project", self.projection, places, places.shape)

    def outputs(self, places: Floats) -> Array:
        outputs, rows = np.asarray(self.model(places)), len(places)
        if outputs.shape[:1] != (rows,) or outputs.shape[1:] == (1,):
            raise ValueError(f"model(points) must have shape ({rows},) or ({rows}, classes), not {outputs.shape}")
        return outputs if _are_labels(outputs) else real_array("model(points)", outputs, ndim=(1, 2))

    def decide(self, places: Floats) -> Array:
        outputs = self.outputs(places)
        if _are_labels(outputs):
            return outputs
        return outputs >= 0 if outputs.ndim == 1 else outputs.argmax(axis=1)

    def flips(self, which: Array, places: Floats) -> Array:
        return self.decide(places) != self.labels[which]

    def successes(self) -> tuple[Array, Floats]:
        found = np.flatnonzero(np.isfinite(self.upper))
        return found, self.witnesses[found]

    def record(self, which: Array, flipped: Floats) -> None:
        distances = lengths(flipped - self.points[which])
        nearer = distances < self.upper[which]
        self.upper[which[nearer]], self.witnesses[which[nearer]] = distances[nearer], flipped[nearer]

    def bisect(self, which: Array, flipped: Floats) -> None:
        """Close in on the boundary between the points `which` and places of another label."""
        if not which.size:
            return
        near, far = self.points[which], flipped.copy()
        for _ in range(self.halvings):
            middle = self.project((near + far) / 2)
            crossed = self.flips(which, middle)
            far[crossed], near[~crossed] = middle[crossed], middle[~crossed]
        self.record(which, far)


def _are_labels(outputs: Array) -> bool:
    return outputs.ndim == 1 and outputs.dtype.kind in "biuUO"


def _returns_whole_labels(search: _Search) -> bool:
    """Whether the model's floats name classes. As signed scores, numbers that are never negative would mean nothing."""
    own = search.outputs(search.points)
    if _are_labels(own) or own.ndim > 1 or np.any(own % 1):
        return False
    # A score can be whole at round points, so look beside them, and along rays to see its whole range.
    rng, scale = np.random.default_rng(0), lengths(search.points).max() or 1.0
    radii = scale * np.append(np.full(len(own), 1e-4), np.geomspace(1e-3, 1e3, 200))
    origins = search.points[np.arange(len(radii)) % len(own)]
    rays = rng.normal(size=origins.shape)
    values = np.unique(search.outputs(search.project(origins + (radii / lengths(rays))[:, None] * rays)))
    if np.any(values % 1):
        return False
    if values[0] < 0 and len(values) > 2:
        raise ValueError(
            f"the model returns whole numbers of both signs, such as {values[:5].tolist()}, which may be labels or "
            "scores; return model(points).astype(int) for labels, or model(points) >= 0 for scores"
        )
    return bool(values[0] >= 0 and own.min() >= 0)


def _answer(name: str, function: BatchFunction, places: Floats, shape: tuple[int, ...]) -> Floats:
    answer = real_array(f"{name}(points)", function(places))
    if answer.shape != shape:
        raise ValueError(f"{name}(points) must have shape {shape}, not {answer.shape}")
    return answer


def _newton_moves(search: _Search, gradient: BatchFunction, which: Array, places: Floats) -> Floats:
    """The step to each place's nearest linearised boundary, or zero where the gradient gives no direction."""
    scores = search.outputs(places)
    if _are_labels(scores):
        raise ValueError("the model returns labels, but a gradient walk needs real scores; use decision_search")
    slopes = _answer("gradient", gradient, places, scores.shape + places.shape[1:])
    rows, labels = np.arange(len(places)), search.labels[which]
    if scores.ndim == 1:
        gaps, normals = np.abs(scores)[:, None], np.where(labels[:, None], -slopes, slopes)[:, None]
    else:
        gaps, normals = scores[rows, labels, None] - scores, slopes - slopes[rows, labels, None]
    steepness = lengths(normals)
    reach = np.divide(gaps, steepness, out=np.full_like(gaps, np.inf), where=steepness > 0)
    nearest = rows, reach.argmin(axis=1)
    # Without a least step, a point on the boundary never leaves it, and a projected walk never quite arrives.
    least = 1e-6 * lengths(places) + 1e-12
    if search.projection is not None:
        least += 1e-3 * lengths(places - search.points[which])
    length = np.maximum(OVERSHOOT * reach[nearest], least)
    factor = np.divide(length, steepness[nearest], out=np.zeros_like(length), where=np.isfinite(length))
    return factor[:, None] * normals[nearest]


def _begin(search: _Search, starts: Floats, rng: np.random.Generator) -> None:
    starts = search.project(starts)
    start_labels = search.decide(starts)
    for label in np.unique(search.labels):
        others = starts[start_labels != label]
        for i in np.flatnonzero(search.labels == label) if len(others) else ():
            search.record(np.array([i]), others[None, lengths(others - search.points[i]).argmin()])
    scale = lengths(search.points).max() or 1.0
    for radius in scale * np.geomspace(1e-3, 1e3, 200):
        lost = np.flatnonzero(np.isinf(search.upper))
        if not lost.size:
            return
        rays = rng.normal(size=(len(lost), starts.shape[1]))
        places = search.project(search.points[lost] + radius * rays / lengths(rays)[:, None])
        crossed = search.flips(lost, places)
        search.record(lost[crossed], places[crossed])


def _normal(search: _Search, i: int, directions: Floats) -> Floats:
    """The unit direction from witness i in which the label differs most often, or zero if the probes show none."""
    centre = search.witnesses[i]
    places = search.project(centre + 0.1 * search.upper[i] * directions)
    votes = 2.0 * search.flips(i, places) - 1
    normal = (votes - votes.mean()) @ places if abs(votes.mean()) < 1 else votes @ (places - centre)
    return normal / (np.linalg.norm(normal) or 1.0)


def _longest_flipping_moves(search: _Search, which: Array, origins: Floats, moves: Floats) -> tuple[Array, Floats]:
    """Halve each move until it ends on another label. Returns the points for which one did, and the ends."""
    ends, pending = origins.copy(), np.ones(len(which), bool)
    for halving in range(10):
        if not pending.any():
            break
        ends[pending] = search.project(origins[pending] + moves[pending] / 2**halving)
        pending[pending] = ~search.flips(which[pending], ends[pending])
    return which[~pending], ends[~pending]
