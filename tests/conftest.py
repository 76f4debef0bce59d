import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from lemmacheck.engine import workers
from lemmacheck.limits import deep_recursion
from lemmacheck.processes import CAN_FORK


@pytest.fixture(autouse=True)
def _room_to_recurse():
    with deep_recursion():
        yield


@pytest.fixture(autouse=True)
def _workers_see_patches(monkeypatch):
    """Threads that an earlier test left behind would send claims to a new interpreter, where nothing is patched."""
    monkeypatch.setattr(workers, "is_safe_to_fork", lambda: CAN_FORK)


class Project:
    """A user's folder, in which commands run as they would from a shell."""

    def __init__(self, root):
        self.root = root
        self.environment = {k: v for k, v in os.environ.items() if not k.startswith(("PYTEST_", "GITHUB_"))}
        self.environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    def write(self, text, name="properties/claims.toml"):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    def run(self, *words, **variables):
        environment = self.environment | variables
        return subprocess.run(words, cwd=self.root, env=environment, capture_output=True, text=True, timeout=300)

    def lemmacheck(self, *words, **variables):
        done = self.run("lemmacheck", *words, **variables)
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def verdicts(self, *words):
        document = json.loads(self.lemmacheck(*words, "--json").stdout)
        return {claim["id"]: claim for claim in document["claims"]}

    def witnesses(self):
        files = sorted((self.root / "counterexamples").rglob("*.json"))
        return {str(file.relative_to(self.root)): file.read_text() for file in files}


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)
