"""The pictures show the right variable, in the right place."""

import numpy as np
import pytest

import lemmacheck
from lemmacheck.generators import descents, labelled_clouds, path_connected_domains
from lemmacheck.output.claim_findings import reviews_of
from lemmacheck.output.report.contents import report_of
from lemmacheck.output.report.document import Figure, Math, all_within
from lemmacheck.output.report.pictures.drawing import HEIGHT, WIDTH, Axis, Dot, Label, Line, Shade


def figures(claim, verdict=None):
    report = report_of(reviews_of([(claim, verdict or lemmacheck.check(claim))]))
    found = [block for block in all_within(report.blocks) if isinstance(block, Figure)]
    for line in (line for figure in found for line in shapes(figure, Line)):
        assert np.all((np.array(line.points) >= 0) & (np.array(line.points) <= (WIDTH, HEIGHT)))
    return found


def shapes(figure, kind, style=None):
    return [shape for shape in figure.drawing if isinstance(shape, kind) and style in (None, shape[-1])]


def test_the_red_band_is_where_the_left_side_is_above_the_right(adam):
    (figure,) = figures(*adam)
    (left, _), (right, _) = (shapes(figure, Line, style) for style in ("first", "second"))
    bands, (marker,) = shapes(figure, Shade, "fails"), shapes(figure, Line, "witness")
    assert Math("g") in figure.caption
    assert any(band.left <= marker.points[0][0] <= band.right for band in bands)
    for (x, left_y), (_, right_y) in zip(left.points, right.points, strict=True):
        assert any(band.left <= x <= band.right for band in bands) == (left_y < right_y - 1e-6)


def test_a_threshold_is_drawn_against_the_variable_that_lowers_it(refuted):
    assume = ["0 < scale", "0 < S <= 1", "1 <= J <= 2", "S >= 3*sqrt(log(1 + J/scale))"]
    goal, threshold = figures(*refuted("J*scale/S <= 1/3", {"scale": "900", "S": "1", "J": "1"}, assume=assume))
    assert Math(r"\mathrm{scale}") in goal.caption
    assert Math(r"\mathrm{scale}") in threshold.caption
    assert shapes(threshold, Shade, "outside")
    assert {"1", "100", "1e6"} <= {label.text for label in shapes(threshold, Label, "middle")}


def test_sides_too_close_to_draw_are_shown_as_their_difference(refuted):
    (figure,) = figures(*refuted("(1 + x)*log(1 + x) - x >= x^2/(2 + 0.666*x)", {"x": "1/200"}, assume="x >= 0"))
    assert "difference" in figure.caption[0]


def test_sides_that_are_well_apart_are_both_drawn(refuted):
    (figure,) = figures(*refuted("exp(x^2) + 1/4 <= 1 + 9*x^4", {"x": "1/2"}))
    assert figure.caption[0].startswith("Both sides")


@pytest.mark.parametrize("text", ["x >= x^2", "x^2 <= x", "x == x^2", "x^2 == x"])
def test_the_sides_keep_their_names_whichever_way_the_claim_runs(refuted, text):
    (figure,) = figures(*refuted(text, {"x": "3"}, assume="x >= 2"))
    (left, _), (right, _) = (shapes(figure, Line, style) for style in ("first", "second"))
    assert (left.points[-1][1] < right.points[-1][1]) == text.startswith("x^2")


@pytest.mark.parametrize("text", ["x <= 1", "all(x[i] <= 1 for i in 1..2)", "1 >= x"])
def test_the_entry_that_is_varied_is_the_one_that_fails(refuted, text):
    (figure,) = figures(*refuted(text, {"x": ["0", "1/2", "3"]}, types={"x": "real[0..2]"}))
    assert "x[2]" in [label.text for label in shapes(figure, Label)]


def test_a_constant_is_not_varied(refuted):
    assume = ["K >= 1", "0 < s <= 1"]
    (figure,) = figures(*refuted("1 <= K*max(s, 1/4)", {"K": "1", "s": "1/10"}, assume=assume))
    assert Math("s") in figure.caption
    assert not any(Math("C") in each.caption for each in figures(lemmacheck.lemma("d^2 <~ d", assume="d >= 1")))


def test_a_path_is_drawn_with_its_bend():
    @lemmacheck.claim(X=path_connected_domains(segments=(2, 2)))
    def signed_distance_is_lipschitz(X):
        return abs(X.signed_distance()[0] - X.signed_distance()[1]) <= X.distances[0, 1]

    (figure,) = figures(signed_distance_is_lipschitz)
    (a, b), (c, d) = (np.array(shapes(figure, Line, style)[0].points) for style in ("first", "second"))
    assert abs(np.linalg.det([b - a, d - c])) > 1 and len(shapes(figure, Dot, "witness")) == 2


def test_an_integer_is_varied_too(refuted):
    (figure,) = figures(*refuted("2^n >= n^3", {"n": "5"}, types={"n": "int"}, assume="n >= 1"))
    assert len(shapes(figure, Dot, "first")) >= 10


def test_a_recursion_is_drawn_as_an_orbit(refuted):
    let = "x(t) = a if t <= 0 else -x(t - 1)*11/10"
    *_, orbit = figures(*refuted("abs(x(12)) <= abs(a)", {"a": "1"}, let=let))
    heights = np.array([dot.y for dot in shapes(orbit, Dot)])
    assert np.diff(heights)[1:] / np.diff(heights)[:-1] == pytest.approx([-1.1] * 11)


def test_a_cloud_is_drawn_with_its_offending_pair():
    @lemmacheck.claim(cloud=labelled_clouds(n=(4, 4), d=(2, 2), patterns=["generic"]))
    def labels_are_lipschitz(cloud):
        return np.abs(cloud.labels[:, None] - cloud.labels) <= cloud.distances

    (figure,) = figures(labels_are_lipschitz)
    rings = {(ring.x, ring.y) for ring in shapes(figure, Dot, "witness")}
    assert len(rings) == 2
    assert all(rings & {(dot.x, dot.y) for dot in shapes(figure, Dot, style)} for style in ("first", "second"))


def test_a_generated_system_is_drawn_as_an_orbit():
    @lemmacheck.claim(run=descents(d=(1, 1), steps=(4, 4)))
    def descent_stays_put(run):
        return run.phi(4, run.w) <= run.w

    (figure,) = figures(descent_stays_put)
    assert len(shapes(figure, Dot)) == 5


@pytest.mark.parametrize("ends", [(0, 1), (1e-300, 1e300), (-1e250, 3), (5, 5), (0, 0), (1, 1 + 1e-9), (1, 300)])
def test_an_axis_has_a_few_distinct_ticks(ends):
    shares, texts = zip(*Axis.around(np.array(ends, float)).ticks(), strict=True)
    assert 1 <= len(set(texts)) == len(texts) <= 7
    assert min(shares) >= 0 and max(shares) <= 1
