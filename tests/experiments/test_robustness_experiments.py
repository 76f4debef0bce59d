"""Experiments 1 to 3 at their quick size, each run as a user runs it, and the notebook without a browser."""

import gzip
import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from lemmacheck import instruments

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[2]


def launch(name, out, *options):
    command = [sys.executable, ROOT / "experiments" / f"{name}.py", "--size", "quick", "--out", out, *options]
    return subprocess.run(command, capture_output=True, encoding="utf-8")


def report(name, out, *options):
    run = launch(name, out, *options)
    assert run.returncode == 0, run.stderr
    assert (out / f"{name}.png").read_bytes().startswith(b"\x89PNG")
    return run.stdout


def write_idx_images(folder, count):
    """Noisy copies of three patterns, in MNIST's format: one file compressed, one not."""
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=count)
    images = rng.integers(156, size=(3, 6, 6))[labels] + rng.integers(100, size=(count, 6, 6))

    def idx(array):
        return bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes() + array.astype("u1").tobytes()

    (folder / "train-images-idx3-ubyte.gz").write_bytes(gzip.compress(idx(images)))
    (folder / "train-labels-idx1-ubyte").write_bytes(idx(labels))


def test_the_toy_matches_both_of_the_reviews_tables(tmp_path):
    assert "39 of 39 entries match" in report("random_features", tmp_path)


def test_only_the_spikes_gain_margin_from_parameters(tmp_path):
    exponents = dict(re.findall(r"^(.+): best in .* a = (\S+)", report("law_of_robustness", tmp_path), re.MULTILINE))
    assert float(exponents["Spikes"]) > 0.5
    assert abs(float(exponents["Trained ReLU network"])) < 0.25
    assert abs(float(exponents["Random features"])) < 0.25


@pytest.mark.parametrize("source", ["folder", "digits"])
def test_only_the_gradient_attack_fails_on_heaviside_networks(tmp_path, source):
    if source == "folder":
        write_idx_images(tmp_path, 700)
    else:
        pytest.importorskip("sklearn")
    text = report("heaviside_width", tmp_path, "--images", tmp_path if source == "folder" else source)
    assert "Heaviside, gradient walk: succeeds on 0%" in text
    assert "Heaviside, decision-based search: succeeds on 100%" in text
    assert "ReLU, gradient walk: succeeds on 100%" in text


def test_missing_or_too_few_images_are_explained(tmp_path):
    assert "has no train-images-idx3-ubyte" in launch("heaviside_width", tmp_path, "--images", tmp_path).stderr
    write_idx_images(tmp_path, 20)
    assert "but there are 20" in launch("heaviside_width", tmp_path, "--images", tmp_path).stderr


def test_the_notebook_runs_and_shows_the_known_values(monkeypatch):
    pytest.importorskip("marimo")
    monkeypatch.setattr(sys, "path", sys.path.copy())
    notebook = runpy.run_path(str(ROOT / "notebooks" / "companion.py"))
    _, shown = notebook["app"].run()
    law = shown["law"].value | {"p": 10**7}
    assert notebook["law_ceiling"](**law | {"n": law["n"] / 4}) == pytest.approx(2 * notebook["law_ceiling"](**law))
    expanding = notebook["step_exponents"](4, np.arange(1, 51) ** -0.2)
    assert notebook["log_volume"](expanding, instruments.sharpness_dimension(expanding)) == pytest.approx(
        expanding.sum()
    )
    assert shown["normalised_co_stability"] < shown["stability"]
    assert shown["spreads"]["first coordinate"] == pytest.approx(0.224, abs=0.01)
    assert shown["spreads"]["length"] == pytest.approx(0.157, abs=0.01)
    assert shown["tanh_ratio"] == pytest.approx(0.555979, abs=1e-5)
    assert shown["ceiling"] == pytest.approx(1.07, abs=0.005)
    assert shown["toy_fits"][1].training_error == 0
    assert shown["sd"] == pytest.approx(instruments.sharpness_dimension(np.log(np.abs(1 - 2.6 / np.arange(1, 51)))))
