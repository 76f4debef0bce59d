import subprocess
import sys

import pytest

PARENT = """
import os, time
from lemmacheck.engine.workers import run_isolated

def task(report):
    os.write(2, b"started\\n")
    time.sleep(100)
    os.write(2, b"survived\\n")

list(run_isolated([(task, 200), (task, 200)], 2))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere only the limit on CPU time ends an orphan")
def test_workers_end_with_a_parent_that_is_killed():
    with subprocess.Popen([sys.executable, "-c", PARENT], stderr=subprocess.PIPE) as parent:
        assert [parent.stderr.readline() for _ in range(2)] == [b"started\n"] * 2
        parent.kill()
        assert parent.stderr.read() == b""
