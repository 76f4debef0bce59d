"""Times each interface from a cold start, on small and large suites, and how a run scales with claims and jobs."""

import compileall
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BIN = Path(sys.executable).parent
HYPOTHESIS_TEST = """
from math import log
from hypothesis import given, strategies as st

@given(st.floats(min_value=0, exclude_min=True, allow_infinity=False))
def test_it(x):
    assert {}
"""
API_SCRIPT = """
import lemmacheck
for i in range({}):
    lemmacheck.check(f"log({{i + 1}} + x) >= x/2", assume="x > 0")
"""
# Half are false. They vary with their number, so that no two are the same claim.
TEMPLATES = (
    'assume = "x > 0"\nclaim = "log({k} + x) >= x/2"\nexpect = "fails"',
    'claim = "2*{k}*a*b <= a^2 + {k}^2*b^2"',
    'for = {{ x = "vector(n)" }}\nclaim = "norm(x, 1) <= norm(x)*(1 + 1/({k} + 3))"\nexpect = "fails"',
    'assume = "x >= 0"\nclaim = "exp({k}*x) >= 1 + {k}*x"',
)


def suite(folder, count):
    (folder / "properties").mkdir(parents=True)
    tables = (f"[c{k}]\n{TEMPLATES[k % len(TEMPLATES)].format(k=k + 1)}\n" for k in range(count))
    (folder / "properties/claims.toml").write_text("\n".join(tables))
    return folder


def measure(folder, program, *arguments, rounds=1):
    """The median wall time in seconds, and the largest resident size of any one process in megabytes."""
    times, peak = [], 0
    for _ in range(rounds):
        start = time.perf_counter()
        child = subprocess.Popen(
            [BIN / program, *arguments], cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(child.pid, 0)
        times.append(time.perf_counter() - start)
        if os.waitstatus_to_exitcode(status) > 1:
            sys.exit(f"{program} {' '.join(arguments)} did not run")
        peak = max(peak, usage.ru_maxrss >> 10)
    return statistics.median(times), peak


def cold_starts(folder):
    print("| From a cold start | `lemmacheck try` | Hypothesis with pytest |\n|---|---|---|")
    for claim in ("log(1 + x) >= x/2", "x + 1/x >= 1", "log(1 + x) <= 2*x"):
        (folder / "test_it.py").write_text(HYPOTHESIS_TEST.format(claim))
        ours, _ = measure(folder, "lemmacheck", "try", claim, "--assume", "x > 0", rounds=7)
        only_hypothesis = ("--disable-plugin-autoload", "-p", "hypothesispytest", "-p", "no:cacheprovider")
        theirs, _ = measure(folder, "pytest", "test_it.py", *only_hypothesis, rounds=7)
        print(f"| `{claim}` for x > 0 | {ours:.2f} s | {theirs:.2f} s |")
    print(f"| `--help` | {measure(folder, 'lemmacheck', '--help', rounds=7)[0]:.2f} s | |\n")


def interfaces(folder):
    sizes = (4, 100, 1000)
    suites = [suite(folder / str(count), count) for count in sizes]
    commands = {
        "`check --jobs 1`": ("lemmacheck", "check", "--jobs", "1"),
        "`pytest -n 2`": ("pytest", "properties", "-n", "2"),
        "`check --save --jobs 2`": ("lemmacheck", "check", "--save", "--jobs", "2"),
        "`replay --jobs 2`": ("lemmacheck", "replay", "--jobs", "2"),
        "`report --jobs 2`, with witnesses stored": ("lemmacheck", "report", "-o", "report.html", "--jobs", "2"),
    }
    print(f"| Interface | {' | '.join(f'{count} claims' for count in sizes)} |\n|---|---|---|---|")
    for label, command in commands.items():
        cells = ("{:.2f} s, {} MB".format(*measure(path, *command)) for path in suites)
        print(f"| {label} | {' | '.join(cells)} |", flush=True)
    print(f"| `explain --jobs 2` | {measure(suites[0], 'lemmacheck', 'explain', '--jobs', '2')[0]:.2f} s | | |")
    called = (f"{measure(folder, 'python', '-c', API_SCRIPT.format(count))[0]:.2f} s" for count in sizes)
    print(f"| `lemmacheck.check` in a loop, on false claims | {' | '.join(called)} |")


if __name__ == "__main__":
    # pip compiles an installed package, and the peer is one, but it does not compile a checkout.
    compileall.compile_dir(Path(__file__).parents[1] / "src", quiet=1)
    with tempfile.TemporaryDirectory() as scratch:
        cold_starts(Path(scratch))
        interfaces(Path(scratch))
