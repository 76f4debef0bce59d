"""Runs the tools a user would pick today on claim files, and scores their answers with oracle.py.

    peers.py FILE.toml... --peer NAME [--seconds 5] --out RESULTS.json

A peer sees `for`, `let`, `assume` and `claim`. Only the scoring reads `expect`.
Where the rules leave a choice, it goes to the peer:
- The clock leaves out imports and the oracle. A counterexample's time is that of the first failure, before shrinking.
- Floats fail beyond 1e-9 relative, with an absolute floor of 1e-12 (1e-9 against zero). Up to 40 points below
  the floor, or exact ties in a strict claim, go to the oracle as hints: they count if real, and are no false alarm
  if not.
- After a false alarm the peer searches on. A counterexample found after one, or only as a hint, is marked `assisted`:
  a user without the oracle would not have it.
- Floats cannot meet equality assumptions exactly. A point counts (`approximate`) if they hold to 1e-9,
  the violation exceeds 1e-7 relative, the oracle confirms the rest, and the claim is labelled "fails".
`bounded` means that every unrolled instance was proved (sizes 1..6, and six or seven values of an int used as
an index, length or exponent). `error` is a crash of this harness.
"""

import argparse
import ast
import json
import multiprocessing
import os
import resource
import signal
import sys
import tempfile
import time
import tomllib
import traceback
import warnings
from pathlib import Path

os.environ.update(
    OMP_NUM_THREADS="1",
    OPENBLAS_NUM_THREADS="1",
    RAYON_NUM_THREADS="1",
    HYPOTHESIS_STORAGE_DIRECTORY=os.path.join(tempfile.gettempdir(), "peers-hypothesis"),
)

sys.path.insert(0, str(Path(__file__).parents[2] / "tests/soundness"))

import oracle
from peer_claim import Claim, Unsupported, isolated

PEERS = ("hypothesis", "scipy", "z3", "cvc5")


def load(name):
    """Imports the peer, lazy imports included, before any clock starts."""
    if name in ("hypothesis", "scipy"):
        import peer_float as module

        module.warm_up()
    else:
        import peer_exact as module

        module.warm_up(name)
    return getattr(module, name)


class Link:
    """The peer's line to the scorer. The clock stops while the scorer works."""

    def __init__(self, pipe, seconds):
        self.pipe, self.seconds, self.end = pipe, seconds, time.monotonic() + seconds

    def left(self):
        return self.end - time.monotonic()

    def tell(self, event, data=None):
        self.pipe.send((event, data, self.seconds - self.left()))
        if event in ("report", "hint"):
            self.end += self.pipe.recv()


def child(peer, table, pipe, seconds, megabytes):
    os.setpgid(0, 0)
    resource.setrlimit(resource.RLIMIT_AS, (megabytes << 20,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (int(seconds) + 5,) * 2)  # in case the scorer is interrupted
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    link = Link(pipe, seconds)
    try:
        peer(Claim(table), link)
        link.tell("unknown")
    except Unsupported as error:
        link.tell("unsupported", str(error))
    except MemoryError:
        link.tell("unknown", "out of memory")
    except Exception:
        link.tell("error", traceback.format_exc(-3))
    finally:
        os._exit(0)


class Loosen(ast.NodeTransformer):
    def visit_Compare(self, node):
        terms = [ast.unparse(t) for t in (node.left, *node.comparators)]
        parts = [
            f"abs(({a}) - ({b})) <= 1e-9 * max(1, abs({a}), abs({b}))"
            if isinstance(op, ast.Eq)
            else ast.unparse(ast.Compare(ast.Name(f"({a})"), [op], [ast.Name(f"({b})")]))
            for op, a, b in zip(node.ops, terms, terms[1:], strict=False)
        ]
        return ast.parse(" and ".join(parts), mode="eval").body


def confirm(table, point, approximate, seconds):
    """The oracle's verdict on a point, which is a function that gives one or more spellings of a witness."""

    def judge(table, witness):
        try:
            return oracle.judge(table, witness)
        except Exception as error:
            return "undefined" if isinstance(error, (NameError, IndexError)) else f"oracle raised {error!r}"

    def work():
        for witness in point():
            if (verdict := judge(table, witness)) == "violated":
                return {"verdict": verdict, "witness": witness}
        if approximate and (claim := Claim(table)).equalities:
            loose = {"assume": [ast.unparse(Loosen().visit(a)) for a in claim.assume], "claim": ast.unparse(claim.goal)}
            if judge(table | loose, witness) == "violated":
                return {"verdict": "violated", "witness": witness, "approximate": True}
        return {"verdict": verdict, "witness": witness}

    return isolated(work, seconds) or {"verdict": "oracle timed out"}


def run(peer, entry, seconds, megabytes):
    table = {key: entry[key] for key in ("for", "let", "assume", "claim") if key in entry}
    false = entry.get("expect") == "fails"
    here, there = multiprocessing.Pipe()
    if (pid := os.fork()) == 0:
        child(peer, table, there, seconds, megabytes)
    os.setpgid(pid, pid)
    there.close()
    result = {"outcome": "unknown", "seconds": seconds, "false_alarms": 0}
    end, failures, instances, hint = time.monotonic() + seconds, [], [], None

    def settle():
        """Judges the reported (last, most shrunk) failure and, if that is not real, the first."""
        for point, _ in failures[-1:] + failures[:-1][:1]:
            found = confirm(table, point, approximate=false, seconds=60)
            real, judged = found["verdict"] == "violated", not found["verdict"].startswith("oracle")
            result.setdefault("first_failure", failures[0][1])
            result.update(
                found, **{"outcome": "refuted" if real else "false-alarm", "seconds": failures[0][1]} if judged else {}
            )
            if real:
                break
            result["false_alarms"] += judged
        failures.clear()

    try:
        while result["outcome"] != "refuted" and here.poll(max(0, end - time.monotonic())):
            event, data, at = here.recv()
            if at > seconds:
                break
            if event == "failure":
                failures.append((data, at))
            elif event == "instance":
                instances.append(data)
            elif event in ("report", "hint"):
                start = time.monotonic()
                if event == "report":
                    settle()
                elif (
                    not hint and (found := confirm(table, data, approximate=False, seconds=1))["verdict"] == "violated"
                ):
                    hint = found | {"outcome": "refuted", "seconds": at, "assisted": True}
                end += (pause := time.monotonic() - start)
                here.send(pause)
            else:
                if result["outcome"] == "unknown" or event == "error":
                    result.update(outcome=event, seconds=at, **{"note": data} if data else {})
                break
    except (EOFError, ConnectionError):
        result["note"] = "the peer died"
    finally:
        os.killpg(pid, signal.SIGKILL)
        os.waitpid(pid, 0)
    if result["outcome"] != "refuted":
        settle()
    if result["outcome"] == "refuted":
        result["assisted"] = result["false_alarms"] > 0
    elif hint:
        result |= hint
    if false and result["outcome"] == "proved":
        result["outcome"] = "wrong-proof"
    return result | {"instances_proved": len(instances), "seconds": round(result["seconds"], 4)}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--peer", choices=PEERS, required=True)
    parser.add_argument("--seconds", type=float, default=5)
    parser.add_argument("--megabytes", type=int, default=4096)
    parser.add_argument("--only", nargs="+", metavar="ID")
    parser.add_argument("--out", type=Path, required=True)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    sys.setrecursionlimit(5000)
    peer, rows = load(args.peer), []
    for path in args.files:
        for name, entry in tomllib.loads(path.read_text()).items():
            if not args.only or name in args.only:
                result = run(peer, entry, args.seconds, args.megabytes)
                rows.append(
                    {
                        "file": path.name,
                        "claim": name,
                        "peer": args.peer,
                        "expect": entry.get("expect"),
                        "budget": args.seconds,
                    }
                    | result
                )
                print(
                    f"{name:45} {result['outcome']:12} {result['seconds']:7.3f}  {result.get('note', '')}",
                    flush=True,
                )
                args.out.write_text(json.dumps(rows, indent=1))


if __name__ == "__main__":
    main()
