"""The generators are ordinary Hypothesis strategies, and yield what their names promise."""

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from lemmacheck import generators as g
from lemmacheck.claims.python.choices import Choose
from lemmacheck.claims.python.runs import Rejected, Run, running
from lemmacheck.claims.python.sources import AtRandom
from lemmacheck.search.generated_draws import isolated

QUICK = settings(
    max_examples=25, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
DOMAINS = [g.convex_domains(), g.path_connected_domains(), g.disconnected_domains()]
MODELS = [g.tanh_models(), g.linear_models(), g.random_features(), g.bump_memorisers()]


@pytest.fixture(autouse=True)
def without_local_constants():
    with isolated():
        yield


def samples(strategy, count=60):
    rng, found = np.random.default_rng(0), []
    while len(found) < count:
        with running(Run(traced=False)):
            try:
                found.append(Choose(AtRandom(rng, 1)).part("", strategy))
            except Rejected:
                continue
    return found


@QUICK
@given(g.labelled_clouds(), g.arrays((1, 3), 2, low=0, high=1), g.reals(-1, 1), g.integers(-3, 3), g.finite_classes())
def test_plain_given_gets_numpy_arrays(cloud, array, real, integer, functions):
    assert type(cloud.points) is np.ndarray
    assert cloud.distances[cloud.labels[:, None] != cloud.labels].min() > 0
    assert array.shape[1] == 2
    assert 0 <= array.min() <= array.max() <= 1
    assert abs(real) <= 1
    assert integer in range(-3, 4)
    assert len(np.unique(functions.values, axis=0)) == len(functions.values)


@QUICK
@given(st.one_of(DOMAINS), st.one_of(MODELS))
def test_domains_and_models_work_with_plain_given(domain, model):
    assert domain.margins().shape == domain.labels.shape
    assert model.scores(model.w).shape == (len(model.x),)


def test_each_pattern_of_cloud_is_what_it_says():
    def gaps(cloud):
        return cloud.distances[np.triu_indices(len(cloud.labels), 1)]

    def clouds(pattern):
        return samples(g.labelled_clouds(n=8, d=2, patterns=[pattern]), 20)

    assert all(gaps(cloud).min() == 0 for cloud in clouds("duplicates"))
    assert all(len(set(gaps(cloud))) < 28 for cloud in clouds("ties"))
    assert np.median([np.linalg.cond(cloud.points) for cloud in clouds("near-collinear")]) > 1e3
    assert np.median([gaps(cloud).min() / gaps(cloud).max() for cloud in clouds("many scales")]) < 1e-6


@pytest.mark.parametrize("strategy", DOMAINS)
def test_a_margin_is_the_distance_to_a_fine_sample_of_the_other_label(strategy):
    for domain in samples(strategy, 15):
        free = domain.starts.shape[1] if domain.kind == "boxes" else 1
        grid = np.indices((21,) * free).reshape(free, -1).T / 20
        sample = domain.starts[:, None] + grid * (domain.ends - domain.starts)[:, None]
        spacing = np.linalg.norm(domain.ends - domain.starts, axis=1).max() / 20
        for point, label, margin in zip(domain.points, domain.labels, domain.margins(), strict=True):
            nearest = np.linalg.norm(sample[domain.piece_labels != label] - point, axis=2).min()
            assert nearest - spacing <= margin <= nearest + 1e-9


def test_domains_have_the_shape_of_their_name():
    for box in samples(g.convex_domains()):
        hull = np.prod(box.ends.max(axis=0) - box.starts.min(axis=0))
        assert np.prod(box.ends - box.starts, axis=1).sum() == pytest.approx(hull)
    for path in samples(g.path_connected_domains()):
        assert (path.starts[1:] == path.ends[:-1]).all()
        assert np.linalg.matrix_rank(path.ends - path.starts) == 2
    for pieces in samples(g.disconnected_domains()):
        assert (pieces.ends[:-1, 0] < pieces.starts[1:, 0]).all()
