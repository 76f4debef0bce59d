"""Python claim files through the command line: bad input, stored witnesses, and a gate that does not drift."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from lemmacheck.claims.load import load

HEAD = """import numpy as np
from hypothesis import strategies as st
from lemmacheck import claim
from lemmacheck.generators import *
"""
FALSE_CLAIMS = """
import _unrelated
from _helper import half

@claim(x=st.floats(0, 1000), n=st.integers(), expect="fails")
def drawn(x, n):
    return (np.sin(x * 1000) < 0.9) | (n % 7 != 3)

@claim(x=arrays((1, 6)), expect="fails")
def generated(x):
    return np.linalg.norm(x, 1) <= 3 * half(np.linalg.norm(x))

@claim(x=st.floats(0, 1000))
def needle(x):
    return x != 2 * 61.728125
"""


def run(folder, *words, **environment):
    env = {key: value for key, value in os.environ.items() if key not in ("CI", "GITHUB_ACTIONS")} | environment
    command = [sys.executable, "-m", "lemmacheck", *words, "--json", "--jobs", "1"]
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    assert "Traceback" not in done.stderr
    return done.returncode, {entry["id"]: entry for entry in json.loads(done.stdout)["claims"]}, done.stderr


@pytest.fixture
def suite(tmp_path):
    (folder := tmp_path / "properties").mkdir()
    (folder / "claims.py").write_text(HEAD + FALSE_CLAIMS)
    (folder / "_helper.py").write_text("def half(x):\n    return x / 2\n")
    (folder / "_unrelated.py").write_text("")
    return tmp_path


def test_neither_unrelated_constants_nor_ci_change_a_verdict_or_a_witness(suite):
    def outcomes(**environment):
        _, claims, _ = run(suite, "check", **environment)
        return {name: (c["verdict"], c.get("witness"), c.get("admissible")) for name, c in claims.items()}

    before = outcomes()
    assert [verdict for verdict, *_ in before.values()] == ["refuted", "refuted", "unrefuted"]
    (suite / "properties/_unrelated.py").write_text(f"CONSTANTS = {[123.45625, 0.731, 40_001, 913.25]}\n")
    assert outcomes(CI="true", PYTHONHASHSEED="7") == before
    assert [path.name for path in suite.iterdir()] == ["properties"]
    assert not list(suite.rglob("__pycache__"))


def test_witnesses_replay_until_the_mathematics_changes(suite):
    assert run(suite, "check", "--save")[0] == 0
    file = suite / "properties/claims.py"
    file.write_text(file.read_text().replace('expect="fails")', 'expect="refuted",\n  note="new")  # a comment'))
    status, claims, _ = run(suite, "replay")
    assert status == 0
    assert [claim["method"].endswith("replayed") for claim in claims.values()] == [True, True]
    (suite / "properties/_helper.py").write_text("def half(x):\n    return x / 3\n")
    status, claims, _ = run(suite, "replay")
    assert status == 1
    assert "stale" in claims["generated"]["problems"][0]


def test_the_fingerprint_is_the_same_in_every_release(tmp_path):
    (file := tmp_path / "a.py").write_text(HEAD + "@claim(x=reals(0, 1))\ndef a(x):\n    return x**2 <= x\n")
    assert load([file])[0].fingerprint == "sha256:e313cad2ba189e2a91aeae1aa589fe8f75e2e2e977bb007590dcf57165e3181b"


def test_bad_claims_are_reported_with_their_lines_and_the_others_still_run(tmp_path):
    (tmp_path / "claims.py").write_text(
        HEAD
        + """print("noise")
@claim(x=reals())
def raises(x):
    return x <= missing
@claim(x=reals())
def asserts(x):
    assert x * x >= 0
@claim(x=reals(), expcet="fails")
def typo(x):
    return x <= x
@claim(x=reals)
def not_called(x):
    return x <= x
@claim(x=reals(2, 1))
def empty_range(x):
    return x <= x
@claim(x=st.integers(2, 1))
def empty_strategy(x):
    return x <= x
@claim(n=integers(1, 3))
def fine(n):
    return n <= 3
import absent
"""
    )
    (tmp_path / "syntax.py").write_text(HEAD + "@claim(\n")
    status, claims, errors = run(tmp_path, "check", ".")
    assert status == 2
    assert claims["fine"]["verdict"] == "bounded"
    for expected in (
        "claims.py:8: error: [raises] the claim raised NameError",
        "claims.py:9: error: [asserts] the claim returned None",
        "Did you mean `expect`?",
        "Call it: x=reals().",
        "[empty-range] the claim raised ValueError: the range from 2 to 1 is empty",
        "[empty-strategy] a strategy raised InvalidArgument",
        "claims.py:27: error: the file cannot be imported: ModuleNotFoundError",
        "syntax.py:5: error: the file cannot be imported: SyntaxError",
    ):
        assert expected in errors


def test_the_examples_in_the_manual_come_out_as_they_expect(tmp_path):
    manual = (Path(__file__).parents[2] / "docs/python-claims.md").read_text()
    code = "\n".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL))
    (tmp_path / "examples.py").write_text(code)
    status, claims, errors = run(tmp_path, "check", "examples.py")
    assert status == 0, errors
    assert len(claims) == code.count("@claim(")
