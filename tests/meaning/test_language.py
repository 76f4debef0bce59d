"""The wider language, from text to verdict."""

import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from lemmacheck import ClaimError
from lemmacheck.claims.certify import certify
from lemmacheck.claims.claim import TextClaim
from lemmacheck.claims.tables import claims_in_table
from lemmacheck.engine.schedule import Schedule
from lemmacheck.engine.settings import Settings
from lemmacheck.output.report.scripts import script_for

TABLES = tomllib.loads(Path(__file__).with_name("language.toml").read_text("utf-8"))
REFUSED = [name for name, table in TABLES.items() if table.get("note", "").startswith("refused: ")]


def expecting(verdict):
    return [name for name, table in TABLES.items() if table.get("expect", "holds") == verdict and name not in REFUSED]


def claim_of(name):
    return claims_in_table(name, TABLES[name] | {"method": "search"})[-1]


@pytest.mark.parametrize("name", REFUSED)
def test_what_has_two_readings_or_none_is_refused(name):
    with pytest.raises(ClaimError, match=TABLES[name]["note"].removeprefix("refused: ")):
        claim_of(name).validate()


@pytest.mark.parametrize("name", expecting("holds"))
def test_the_judge_and_the_lowered_claim_agree_that_it_holds(name):
    claim = claim_of(name)
    schedule = Schedule(claim, Settings(effort=0.1 if claim.written.has_tables else 0.01))
    assert schedule.run().kind == "unrefuted" and schedule.findings.example
    assert claim.restated(claim.written).written.goal == claim.written.goal


@pytest.mark.parametrize("name", [*expecting("fails"), *expecting("undefined")])
def test_search_finds_a_witness_that_stands_by_itself(name):
    is_false = TABLES[name]["expect"] == "fails"
    verdict = Schedule(claim_of(name), Settings(effort=1 if is_false else 0.05)).run(shrink=False)
    assert certify(claim_of(name), verdict.witness).outcome == ("violated" if is_false else "undefined")


@pytest.mark.parametrize("name", ["martingale-cubes", "rec-momentum", "argmin-tie", "set-not-cone", "radius-sub"])
def test_the_script_shows_the_claim_false(name):
    verdict = Schedule(claim := claim_of(name), Settings()).run()
    done = subprocess.run(
        [sys.executable, "-c", script_for(claim, verdict)], capture_output=True, text=True, check=True
    )
    assert "The claim is false here." in done.stdout


@pytest.mark.parametrize(
    ("conditions", "outcome"),
    [
        (["abs(g(x) - g(y)) <= abs(x - y)"], "violated"),
        (["(g(x) - g(y))*(x - y) >= (g(x) - g(y))^2"], "violated"),
        (["abs(g(x) - g(y)) <= abs(x - y)/2"], "outside"),
        # The table meets these, and no function does.
        (["abs(g(x) - g(y)) <= (x - y)^2"], "undecided"),
        (["(g(x) - g(y))*(x - y) >= (x - y)^2", "g(x) >= 0"], "undecided"),
    ],
)
def test_a_table_is_a_witness_only_by_an_extension_theorem(conditions, outcome):
    assume = tuple(f"all({condition} for x in real for y in real)" for condition in conditions)
    claim = TextClaim(claim="g(1) == g(0)", assume=assume, types={"g": "map(real, real)"})
    assert certify(claim, {"g.value1": "1", "g.value2": "0"}).outcome == outcome


def test_the_reading_shows_a_recurrence_as_it_was_written():
    claim = TextClaim(claim="w[2] >= 0", types={"w": "[0, 1]"}, let=("w[t + 1] = w[t]^2",))
    assert claim.reading == "for all w[0] in R, where w[t + 1] = w[t]^2, if 0 <= w[0] <= 1: w[2] >= 0"


def test_a_chain_of_conditions_asserts_no_row():
    table = {"assume": "x >= 0", "steps": ["x <= 2", "iff x^2 <= 4", "implies x <= 1"]}
    kinds = [Schedule(claim, Settings()).run().kind for claim in claims_in_table("chain", table)]
    assert kinds == ["proved", "refuted", "refuted"]
