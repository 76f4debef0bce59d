"""Builds the wheel and checks, away from the checkout, that it holds the same claims and witnesses."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LIST_IDS = "from lemmacheck.claims.load import load; print([getattr(entry, 'id', entry) for entry in load()])"
WHERE = "import lemmacheck.generators as g; print(g.__file__)"


def python(*arguments, folder, path=None):
    environment = os.environ | ({"PYTHONPATH": str(path)} if path else {})
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, cwd=folder, env=environment, check=True, stdout=subprocess.PIPE, text=True).stdout


def replayed(**where):
    document = json.loads(python("-m", "lemmacheck", "replay", "--json", **where))
    return [(claim["id"], claim["witness"]) for claim in document["claims"]]


with tempfile.TemporaryDirectory() as name:
    scratch, site = Path(name), Path(name, "site")
    source = shutil.copytree(ROOT, scratch / "source", ignore=shutil.ignore_patterns(".*", "build", "*.egg-info"))
    python("-m", "pip", "install", "--quiet", "--no-deps", "--target", site, source, folder=scratch)
    installed = {"folder": scratch, "path": site}
    assert python("-c", WHERE, **installed).startswith(str(site)), "the wheel is not what gets imported"
    assert python("-c", LIST_IDS, **installed) == python("-c", LIST_IDS, folder=ROOT), "the claims differ"
    assert replayed(**installed) == replayed(folder=ROOT), "the witnesses differ"
    python("-m", "lemmacheck", "init", "starter", **installed)
    python("-m", "lemmacheck", "report", "starter", "-o", "report.html", **installed)
    python("-m", "lemmacheck", "try", r"$\frac{x^2}{2} \ge 0$", **installed)
print("The wheel holds the whole suite.")
