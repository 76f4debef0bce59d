import json
import sys

import pytest

GOOD = '[square]\nclaim = "x^2 >= 0"\n'


def test_try_prints_a_simple_witness_with_both_sides(project):
    done = project.lemmacheck("try", "log(1+x) >= x/2", "--assume", "x > 0")
    assert done.returncode == 1
    assert all(text in done.stdout for text in ("x = 3\n", "log(1 + x) = ~1.38629", "x/2 = 3/2"))


def test_try_takes_types_definitions_and_a_leading_minus(project):
    assert project.lemmacheck("try", "-h(n)<=0", "--for", "n=int", "--let", "h(t) = t^2 - t").returncode == 0


def test_json_is_the_only_output(project):
    project.write('[norms]\nfor = { x = "vector(n)" }\nclaim = "norm(x, 1) <= norm(x)"', "norms.toml")
    document = json.loads(project.lemmacheck("check", "norms.toml", "--json").stdout)
    (claim,) = document["claims"]
    assert document["schema"] == 1
    assert claim["reading"] == "for all integers n >= 1, x in R^n: norm(x, 1) <= norm(x)"
    assert (claim["file"], claim["verdict"], claim["as_expected"]) == ("norms.toml", "refuted", False)
    assert claim["witness"] == {"n": "2", "x": ["1", "1"]}


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ('claim = "x + > 1"', "claim, column 5"),
        ('claim = "sine(x) < 2"', "Did you mean `sin`?"),
        ('claim = "x > 0"\nasume = "x > 1"', "Did you mean `assume`?"),
        ('for = { x = "vector(n)", y = "vector(m)" }\nclaim = "dot(x, y) > 0"', "of one length"),
        ('claim = "x > 0"\nuses = ["squar"]', "Did you mean `square`?"),
        ("claim = 3", "in quotes"),
    ],
)
def test_a_bad_claim_gets_one_message_and_the_others_still_run(project, table, words):
    project.write(f"{GOOD}\n[bad]\n{table}\n")
    done = project.lemmacheck("check")
    assert done.returncode == 2
    assert done.stderr.startswith("properties/claims.toml:4: error: [bad]")
    assert words in done.stderr and done.stderr.count("error:") == 1
    assert "proved    square" in done.stdout


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (None, "No such file"),
        (b"", "no claims"),
        ("[a]\nclaim = “x > 0”".encode(), "typographic"),
        (b'[a]\nclaim = "$\\sqrt{x} > 0$"', "single quotes"),
        (GOOD.encode("utf-16"), "UTF-8"),
        (b"#" * (5 << 20), "limit"),
        (b"a = " + b"[" * 100_000 + b"]" * 100_000, "too deeply"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_names_its_cause(project, content, words):
    if content is not None:
        project.write(content, "a.toml")
    done = project.lemmacheck("check", "a.toml")
    assert done.returncode == 2
    assert done.stderr.startswith("a.toml") and words in done.stderr


def test_a_folder_with_no_claims_is_bad_input(project):
    (project.root / "properties").mkdir()
    assert project.lemmacheck("check").returncode == 2


def test_a_file_as_people_save_it_gives_the_same_verdict(project):
    project.write('[lemma]\nassume = "x > 0"\nclaim = "1 - x >= -2"\n', "clean.toml")
    project.write('\ufeff["lemme-général"]\r\n\tassume = "x\t> 0"\r\nclaim = "1 − x ≥ –2"\r\n', "élève/thèse 1.toml")
    verdicts = project.verdicts("check", "clean.toml", "élève", "--save")
    assert [verdicts["lemma"][key] for key in ("reading", "witness")] == [
        verdicts["lemme-général"][key] for key in ("reading", "witness")
    ]
    assert "lemme-général" in project.verdicts("replay", "élève")


@pytest.mark.parametrize("claim", ["9^9^9 > x", "x^(10^9) >= 0", "factorial(10^12) > x", "exp(exp(exp(99))) < x"])
def test_huge_numbers_end_in_a_verdict(project, claim):
    assert project.verdicts("try", claim, "--effort", "0.1")["claim"]["verdict"] != "vacuous"


def test_expect_never_affects_a_verdict(project):
    project.write(
        "".join(f'[{kind}]\nclaim = "x^3 >= x"\nexpect = "{kind}"\n' for kind in ("holds", "fails", "proved"))
    )
    assert len({(v["verdict"], str(v["witness"])) for v in project.verdicts("check").values()}) == 1


def test_users_text_stays_text(project):
    project.write('["a\\n::warning::b\\u001b[2J; rm x"]\nclaim = "x > 0"\nnote = "c\\n::error::d"')
    lines = project.lemmacheck("check", GITHUB_ACTIONS="true").stdout.splitlines()
    (command,) = [line for line in lines if line.lstrip().startswith("::")]
    assert command.startswith("::error file=properties/claims.toml,line=1,title=a%0A%3A%3Awarning")
    assert not any("\x1b" in line for line in lines)
    assert "-k 'a ::warning::b [2J; rm x'" in "".join(lines)


HEAVY = "import sys; print([m for m in ('numpy', 'scipy', 'z3', 'flint', 'lark', 'hypothesis') if m in sys.modules])"


def test_help_imports_nothing_heavy(project):
    script = f"import atexit, lemmacheck.cli.main as cli; atexit.register(exec, {HEAVY!r}, {{}}); cli.main(['--help'])"
    assert project.run(sys.executable, "-c", script).stdout.endswith("[]\n")


def test_pytest_without_claims_imports_nothing_heavy(project):
    project.write(f"def test_it():\n    {HEAVY}\n", "test_plain.py")
    assert "[]\n" in project.run("pytest", "-s", "-p", "no:hypothesispytest").stdout
