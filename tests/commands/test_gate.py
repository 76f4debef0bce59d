import os
import pty
import shlex
import shutil
import signal
import socket
import subprocess
import sys
from xml.etree import ElementTree

import pytest

FALSE_CLAIMS = "".join(
    f'[c{i}]\nassume = "x > 0"\nclaim = "x^2 + y^2 > {i}*x*y"\nexpect = "fails"\n' for i in range(2, 8)
)
SLOW = '[slow]\nclaim = "sin(x)^2 <= 1"\nmethod = "search"\n'
FAILURES = {
    "The proof is lost": 'claim = "x^2 >= 0"\nmethod = "search"\neffort = 0.02\nexpect = "proved"',
    "no counterexample: the claim is true there": 'claim = "x > 0"\nwitness = { x = "1" }\nexpect = "fails"',
    "no admissible point: the assumptions contradict": 'assume = ["x > 1", "x < 0"]\nclaim = "x > 0"',
}


def test_init_passes_at_once_and_overwrites_nothing(project):
    assert project.lemmacheck("init").returncode == 0
    assert "4 passed" in project.run("pytest").stdout
    workflow = project.root / ".github/workflows/lemmacheck.yml"
    assert "pytest properties" in workflow.read_text()
    mine = project.write("# mine", "properties/starter.toml")
    workflow.unlink()
    assert "Kept" in project.lemmacheck("init").stdout
    assert mine.read_text() == "# mine" and workflow.exists()


def test_each_failure_has_its_message_its_annotation_and_its_command(project):
    project.write("".join(f"[c{i}]\n{table}\n" for i, table in enumerate(FAILURES.values())))
    done = project.run("pytest", "--junitxml=out.xml", GITHUB_ACTIONS="true")
    annotations = [line for line in done.stdout.splitlines() if line.startswith("::error")]
    cases = ElementTree.parse(project.root / "out.xml").findall(".//failure")
    for message, line, annotation, case in zip(FAILURES, (1, 6, 10), annotations, cases, strict=True):
        assert annotation.startswith(f"::error file=properties/claims.toml,line={line},") and message in annotation
        again = project.run(*shlex.split(case.text.rpartition("reproduce ")[2]))
        assert again.returncode == 1 and message in again.stdout and "1 claim " in again.stdout


def test_bad_input_fails_one_test(project):
    project.write('[good]\nclaim = "x^2 >= 0"\n[bad]\nclaim = "x >"\n')
    assert "1 failed, 1 passed" in project.run("pytest").stdout


def test_a_profile_from_conftest_sets_the_effort(project):
    project.write(FALSE_CLAIMS)
    project.write('def pytest_lemmacheck_profiles():\n    return {"keep": {"save": True}}\n', "conftest.py")
    assert project.run("pytest", "--lemma-profile", "keep", "-k", "c2").returncode == 0
    assert len(project.witnesses()) == 1


def test_parallel_runs_match_a_serial_one(project):
    project.write(FALSE_CLAIMS)
    project.lemmacheck("check", "--save", "--jobs", "1")
    serial = project.witnesses()
    with socket.socket() as one, socket.socket() as other:
        ports = [s.bind(("127.0.0.1", 0)) or s.getsockname()[1] for s in (one, other)]
    serve = [sys.executable, "-um", "execnet.script.socketserver"]
    options = {"cwd": project.root, "env": project.environment, "stdout": subprocess.PIPE}
    servers = [subprocess.Popen([*serve, f"127.0.0.1:{port}"], **options) for port in ports]
    try:
        assert all(b"Entering Accept loop" in server.stdout.readline() for server in servers)
        workers = [f"--tx=socket=127.0.0.1:{port}//chdir={project.root}" for port in ports]
        for command in (["lemmacheck", "check", "--save", "--jobs", "2"], ["pytest", "-d", *workers, "--lemma-save"]):
            shutil.rmtree(project.root / "counterexamples")
            done = project.run(*command)
            assert done.returncode == 0, done.stdout + done.stderr
            assert project.witnesses() == serial and len(serial) == 6
    finally:
        for server in servers:
            server.kill()
            server.communicate()


def test_ctrl_c_keeps_what_was_found_and_leaves_no_process(project):
    project.write(SLOW + FALSE_CLAIMS)
    screen, terminal = pty.openpty()
    command = ["lemmacheck", "check", "--save", "--jobs", "2", "--seconds", "200"]
    options = {"stdout": subprocess.PIPE, "stderr": terminal, "start_new_session": True, "text": True}
    # A shell starts background jobs with SIGINT ignored, and their children inherit that.
    options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, cwd=project.root, env=project.environment, **options) as run:
        progress = b""
        while b"[6/7] checking slow" not in progress:
            progress += os.read(screen, 1024)
        run.send_signal(signal.SIGINT)
        output = run.communicate()[0]
    os.close(screen)
    os.close(terminal)
    assert run.returncode == 130 and output.count("refuted   c") == 6 and len(project.witnesses()) == 6
    assert not [pid for pid in os.listdir("/proc") if pid.isdigit() and _session(int(pid)) == run.pid]


def _session(pid):
    try:
        return os.getsid(pid)
    except ProcessLookupError:
        return None


def test_junit_keeps_to_its_schema_and_annotations_start_at_the_checkout(project):
    project.write('[wrong]\nclaim = "x > 0"\n', "paper/properties/a.toml")
    variables = {"GITHUB_ACTIONS": "true", "GITHUB_WORKSPACE": str(project.root)}
    for command in ("pytest -n 1 --junitxml=out.xml", "lemmacheck check"):
        done = project.run("sh", "-c", f"cd paper && {command}", **variables)
        assert "::error file=paper/properties/a.toml,line=1," in done.stdout
    assert ElementTree.parse(project.root / "paper/out.xml").find(".//testcase/properties") is None


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_output_that_cannot_be_written_is_no_success(project):
    for option in ("", "--json"):
        done = project.run("sh", "-c", f"lemmacheck try 'x < 1' {option} > /dev/full")
        assert done.returncode == 2
        assert done.stderr == "error: the system refused to take the output: No space left on device\n"
