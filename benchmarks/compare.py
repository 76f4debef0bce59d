"""Runs lemmacheck beside Hypothesis, SciPy, Z3 and cvc5 on the benchmark claims, one after another on one core.

Prints the table of claims settled, and draws them against time. Every witness is judged by an independent oracle.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

import matplotlib.pyplot as plt

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE.parent / "tests/soundness"))

import oracle  # noqa: E402

PEERS = ("hypothesis", "scipy", "z3", "cvc5")
SETTLED = ("refuted", "proved")
TOGETHER = "all peers together"


def run_lemmacheck(files, seconds, tables):
    command = [sys.executable, "-m", "lemmacheck", "check", *files, "--seconds", str(seconds)]
    done = subprocess.run([*command, "--jobs", "1", "--fresh", "--json"], stdout=subprocess.PIPE, text=True)
    rows = {}
    for claim in json.loads(done.stdout)["claims"]:
        table, outcome = tables[claim["id"]], claim["verdict"]
        unconfirmed = outcome == "refuted" and oracle.judge(table, claim["witness"]) != "violated"
        wrong = unconfirmed or (outcome in SETTLED and (outcome == "refuted") != (table["expect"] == "fails"))
        rows[claim["id"]] = {"outcome": outcome, "seconds": claim["seconds"], "wrong": wrong}
    return rows


def run_peer(peer, files, seconds):
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "results.json")
        command = [sys.executable, HERE / "peers/peers.py", *files, "--peer", peer, "--seconds", str(seconds)]
        subprocess.run([*command, "--out", out], stdout=subprocess.DEVNULL, check=True)
        rows = json.loads(out.read_text())
    return {row["claim"]: row | {"wrong": row["outcome"] == "wrong-proof" or row["false_alarms"] > 0} for row in rows}


def best_of(results):
    def rank(row):
        return row["outcome"] not in SETTLED, row["seconds"]

    return {name: min((rows[name] for rows in results), key=rank) for name in results[0]}


def print_table(results, tables, seconds):
    false = [name for name, table in tables.items() if table["expect"] == "fails"]
    true = [name for name in tables if name not in false]
    print(f"| | refuted, of {len(false)} | seconds on those, a miss as {seconds:g} | proved, of {len(true)} | wrong |")
    print("|---|---|---|---|---|")
    for tool, rows in results.items():
        times = [rows[name]["seconds"] for name in false if rows[name]["outcome"] == "refuted"]
        total = sum(times) + seconds * (len(false) - len(times))
        proved = sum(rows[name]["outcome"] == "proved" for name in true)
        wrong = "" if tool == TOGETHER else sum(row["wrong"] for row in rows.values())
        print(f"| {tool} | {len(times)} | {total:.1f} | {proved} | {wrong} |")
    missed = [
        f"{name} ({row['outcome']})" for name, row in results["lemmacheck"].items() if row["outcome"] not in SETTLED
    ]
    print(f"\nNot settled by lemmacheck: {', '.join(missed) or 'none'}.")


def draw(results, tables, seconds, path):
    figure, panels = plt.subplots(1, 2, figsize=(9, 3.6), layout="constrained")
    for panel, outcome, label in zip(panels, SETTLED, ("false", "true"), strict=True):
        for tool, rows in results.items():
            times = sorted(max(row["seconds"], 1e-3) for row in rows.values() if row["outcome"] == outcome)
            style = {"lemmacheck": {"color": "black", "lw": 2.5}, TOGETHER: {"color": "grey", "ls": "--"}}.get(tool, {})
            panel.step([1e-3, *times, seconds], [*range(len(times) + 1), len(times)], where="post", label=tool, **style)
        count = sum((table["expect"] == "fails") == (label == "false") for table in tables.values())
        panel.set(xscale="log", xlabel="seconds for one claim", ylim=(0, count + 1), xlim=(1e-3, seconds))
        panel.set(title=f"{label} claims {outcome}, of {count}")
    panels[1].legend(frameon=False, loc="upper left")
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=110)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", default=[HERE / "corpus/papers.toml", HERE / "corpus/outside.toml"])
    parser.add_argument("--seconds", type=float, default=5)
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS)
    parser.add_argument("--figure", type=Path, default=Path("results/settled.png"))
    options = parser.parse_args()
    tables = {name: table for file in options.files for name, table in tomllib.loads(Path(file).read_text()).items()}
    results = {}
    for peer in options.peers:
        print(f"Running {peer}...", file=sys.stderr)
        results[peer] = run_peer(peer, options.files, options.seconds)
    if results:
        results[TOGETHER] = best_of(list(results.values()))
    print("Running lemmacheck...", file=sys.stderr)
    results["lemmacheck"] = run_lemmacheck(options.files, options.seconds, tables)
    print_table(results, tables, options.seconds)
    draw(results, tables, options.seconds, options.figure)
    return any(row["wrong"] for row in results["lemmacheck"].values())


if __name__ == "__main__":
    sys.exit(main())
