import errno
import json
import os
import subprocess

import pytest

from lemmacheck import ClaimError, check
from lemmacheck.claims import store
from lemmacheck.claims.load import load
from lemmacheck.claims.orphans import orphans

CLAIM = '[chord]\nassume = "x > 0"\nclaim = "log(1 + x) >= x/2"\nexpect = "fails"\n'
NAME = "counterexamples/claims/chord.json"
# Written by release 0.1.0. It must open in every later release.
FORMAT_1 = """{
  "format": 1,
  "claim": "chord",
  "statement": "for all x in R, if x > 0: log(1 + x) >= x/2",
  "statement_hash": "sha256:da9923ed3389d43b3e9a03877c67a943ba7459092b68606ff486a2b22f6bb5ae",
  "method": "sampling",
  "witness": {"x": "17"},
  "shows": "17/2 <= ~2.89037 is false, by ~5.61"
}"""


@pytest.fixture
def saved(project):
    project.write(CLAIM)
    project.write(FORMAT_1, NAME)
    return project


def test_nothing_is_written_without_save(project):
    project.write(CLAIM)
    assert project.lemmacheck("check").returncode == 0
    assert [path.name for path in project.root.iterdir()] == ["properties"]
    project.lemmacheck("check", "--save")
    assert json.loads(project.witnesses()[NAME])["witness"] == {"x": "3"}


def test_a_stored_witness_is_replayed_before_any_search(saved):
    assert saved.verdicts("check")["chord"]["witness"] == saved.verdicts("replay")["chord"]["witness"] == {"x": "17"}
    assert saved.verdicts("check", "--fresh", "--save")["chord"]["witness"] == {"x": "3"}
    assert saved.witnesses() == {NAME: FORMAT_1}


def test_spacing_and_notes_do_not_make_a_witness_stale(saved):
    saved.write(CLAIM.replace("1 + x", "1+x") + 'note = "new"\n')
    assert saved.lemmacheck("replay").returncode == 0


def test_a_stale_witness_is_reported_and_replaced_only_by_save(saved):
    saved.write(CLAIM.replace("x/2", "x/3"))
    verdict = saved.verdicts("check")["chord"]
    assert "stale" in verdict["notes"][0] and verdict["witness"] != {"x": "17"}
    assert saved.lemmacheck("replay").returncode == 1
    assert saved.witnesses() == {NAME: FORMAT_1}
    assert "Replaced the stale witness" in saved.lemmacheck("check", "--save").stdout
    assert saved.lemmacheck("replay").returncode == 0


def test_a_witness_that_no_longer_holds_fails_the_gate(saved):
    saved.write(FORMAT_1.replace('"17"}', '"1"}'), NAME)
    for command in ("check", "replay"):
        done = saved.lemmacheck(command)
        assert done.returncode == 1 and "no longer holds: the claim is true there" in done.stdout


@pytest.mark.parametrize(
    ("text", "words"),
    [(FORMAT_1[:40], "corrupt"), (FORMAT_1.replace('"17"}', '"1/"}'), "corrupt"), ('{"format": 2}', "newer")],
    ids=["cut short", "unreadable value", "newer"],
)
def test_a_file_that_cannot_be_read_is_reported_and_left(saved, text, words):
    saved.write(text, NAME)
    done = saved.lemmacheck("check", "--save")
    assert done.returncode == 2 and words in done.stderr and "refuted" in done.stdout
    assert saved.witnesses() == {NAME: text}


def test_a_full_disk_damages_nothing(saved, monkeypatch):
    (claim,) = load([saved.root / "properties"])
    verdict = check(claim, fresh=True)

    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(ClaimError, match="No space"):
        store.write(claim, verdict)
    assert [path.name for path in (saved.root / NAME).parent.iterdir()] == ["chord.json"]
    assert saved.witnesses() == {NAME: FORMAT_1}


def test_two_runs_at_once_leave_whole_witnesses(project):
    project.write("".join(f'[c{i}]\nclaim = "x < {i}"\nexpect = "fails"\n' for i in range(12)))
    command = ["lemmacheck", "check", "--save", "--jobs", "1"]
    runs = [
        subprocess.Popen(command, cwd=project.root, env=project.environment, stdout=subprocess.DEVNULL) for _ in "ab"
    ]
    assert [run.wait() for run in runs] == [0, 0]
    assert [verdict["verdict"] for verdict in project.verdicts("replay").values()] == ["refuted"] * 12


def test_an_id_cannot_lead_out_of_the_folder(project):
    project.write('["../../up"]\nclaim = "x > 0"\n')
    project.lemmacheck("check", "--save")
    assert list(project.witnesses()) == ["counterexamples/claims/..%2F..%2Fup.json"]


def test_a_witness_with_no_claim_is_named_and_fails_replay(saved):
    (saved.root / "properties/claims.toml").rename(saved.root / "properties/renamed.toml")
    named = f"{NAME}: this stored witness has no claim: there is no properties/claims.toml"
    done = saved.lemmacheck("check")
    assert done.returncode == 0 and named in done.stderr
    assert named in saved.run("pytest", "-n", "1").stdout
    done = saved.lemmacheck("replay", "properties/renamed.toml")
    assert done.returncode == 2 and "has no claim" in done.stderr


@pytest.mark.parametrize("file", ["properties/claims.toml", "claims.toml"])
def test_the_witness_of_a_renamed_claim_is_an_orphan(project, file):
    project.write(FORMAT_1, NAME)
    path = project.write(CLAIM, file)
    assert orphans([path.parent], load([path.parent])) == []
    project.write(CLAIM.replace("chord", "secant"), file)
    for place in (path, path.parent):
        (error,) = orphans([place], load([place]))
        assert error.file.endswith(NAME) and "no claim of that id" in error.problem


def test_replaying_nothing_is_no_success(project):
    project.write(CLAIM)
    done = project.lemmacheck("replay")
    assert done.returncode == 2 and "nothing to replay" in done.stderr


def test_two_claims_never_share_a_witness_file(project):
    project.write('[a]\nsteps = ["x", "<= x + 1", "<= x"]\n["a/1"]\nclaim = "x > 0"\n[b]\nclaim = "x > 0"\n')
    project.write("from lemmacheck import claim\n@claim()\ndef b():\n    return 1 < 0\n", "properties/claims.py")
    errors = [entry for entry in load([project.root / "properties"]) if isinstance(entry, ClaimError)]
    assert [(error.claim, "has the same id" in error.problem) for error in errors] == [("b", True), ("a/1", True)]


def test_a_family_is_stored_and_proved_again(project):
    project.write('[growth]\nassume = "x > 1"\nclaim = "x^2 <~ x"\nexpect = "fails"\n')
    project.lemmacheck("check", "--save")
    assert project.verdicts("replay")["growth"]["family"] == {"x": "t"}
    ((name, text),) = project.witnesses().items()
    project.write(text.replace('"x": "t"', '"x": "2"'), name)
    assert project.lemmacheck("replay").returncode == 1
