"""Experiments 4 to 7 at their quick size. They run in this process, so that PyTorch is imported once."""

import re
import runpy
from pathlib import Path

import pytest

EXPERIMENTS = Path(__file__).parents[2] / "experiments"
NUMBER = r"([-+]?[\d,]+\.?\d*)"


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    monkeypatch.syspath_prepend(EXPERIMENTS)

    def printed(name, *options):
        monkeypatch.setattr("sys.argv", [name, "--size", "quick", "--out", str(tmp_path), *options])
        runpy.run_path(str(EXPERIMENTS / f"{name}.py"), run_name="__main__")
        assert (tmp_path / f"{name}.png").stat().st_size > 0
        return capsys.readouterr().out

    return printed


def numbers(pattern, text):
    return [float(found.replace(",", "")) for found in re.findall(pattern.replace("#", NUMBER), text)]


def test_the_toy_attractor_fills_the_plane_at_the_papers_rate(run):
    text = run("pullback_toy")
    assert numbers(r"0\.15 +# ± \S+ +2\.00 ± 0\.00 +2\.00 ± 0\.00", text) == pytest.approx([1.8, 1.8], abs=0.2)
    assert numbers(r"0\.03 +# ±", text) == [0, 0]


def test_the_grid_compares_estimators_with_exact_sd(run):
    pytest.importorskip("torch")
    pytest.importorskip("sklearn")
    text = run("sharpness_grid")
    (parameters,), (pooling,), (error,) = (
        numbers(pattern, text) for pattern in ("N = #", "exact spectra, pooled +#", "SD by rank +# ± \\S+ +\\S+\n")
    )
    assert pooling >= 0
    assert abs(error) < 0.03 * parameters
    assert "Against the loss gap" in text
    assert "Against the accuracy gap" in text


def test_grokking_tracks_sd_while_the_network_memorises(run):
    pytest.importorskip("torch")
    text = run("grokking")
    assert numbers(r"end, step \d+: accuracy #", text) == [1, 1]
    assert all(0 < dimension <= numbers("N = #", text)[0] for dimension in numbers("first checkpoint.*SD #", text))
    assert len(numbers("SD changes by #", text)) == 2


def test_the_language_model_reports_sd_time_and_memory(run):
    pytest.importorskip("transformers")
    text = run("language_model", __file__, "--learning-rate", "0.5", "--runs", "3", "--steps", "20", "--context", "16")
    assert 0 < numbers("SD by rank is #", text)[0] <= numbers("N = #", text)[0]
    assert numbers("Sharpness #", text)[0] > 0
    assert numbers("Peak memory.*: # GB", text)[0] > 0


def test_the_language_model_explains_bad_input(run, capsys, tmp_path):
    pytest.importorskip("transformers")
    with pytest.raises(SystemExit):
        run("language_model", __file__, "--learning-rate", "-1")
    assert "--learning-rate must be a finite number above 0" in capsys.readouterr().err
    (tmp_path / "short.txt").write_text("Too short.")
    with pytest.raises(SystemExit, match="passages of 10 tokens"):
        run("language_model", str(tmp_path / "short.txt"), "--learning-rate", "0.1")
