"""Starts processes, by a fork or as a new interpreter, and says how one ended."""

import multiprocessing.connection
import os
import signal
import subprocess
import sys
import warnings
from collections.abc import Callable, Sequence
from multiprocessing.connection import Connection
from typing import Any

# On macOS the system's own libraries start threads, and crash in a forked child.
CAN_FORK = hasattr(os, "fork") and sys.platform != "darwin"

# `multiprocessing` would run the user's script again in the child. Ctrl-C is the parent's to act on.
_BOOTSTRAP = """
import signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
from multiprocessing import connection
pipe = getattr(connection, "PipeConnection", connection.Connection)(int(sys.argv[1]))
try:
    sys.path[:] = pipe.recv()
    serve = pipe.recv()
    serve(pipe)
except (EOFError, ConnectionError):
    pass
"""


def spawn(
    serve: Callable[[Connection], None], *, inherited: Sequence[int] = (), own_group: bool = False
) -> tuple[subprocess.Popen[bytes], Connection]:
    """Runs an importable function in a new interpreter. `inherited` descriptors and `own_group` are for POSIX."""
    here, there = multiprocessing.connection.Pipe()
    options: dict[str, Any] = {"pass_fds": [there.fileno(), *inherited], "process_group": 0 if own_group else None}
    if sys.platform == "win32":
        os.set_handle_inheritable(there.fileno(), True)
        options = {"startupinfo": subprocess.STARTUPINFO(lpAttributeList={"handle_list": [there.fileno()]})}
    with there:
        here.send(sys.path)
        here.send(serve)
        command = [sys.executable, "-P", "-c", _BOOTSTRAP, str(there.fileno())]
        return subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, **options), here


def fork() -> int:
    # Python warns of any thread, even the one on which pytest-xdist only listens.
    with warnings.catch_warnings(action="ignore"):
        return os.fork()


def exit_code(pid: int) -> int:
    try:
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    except ChildProcessError:
        # The host program ignores SIGCHLD, or collects all children itself.
        return 0


def fate(code: int) -> str:
    """Completes "The process ...", for one that ended too soon. A negative exit code is a signal."""
    name = next((known.name for known in signal.Signals if known == -code), "")
    if name == "SIGKILL":
        return "was killed from outside (SIGKILL), as happens when the system runs short of memory"
    if name in ("SIGSEGV", "SIGBUS", "SIGABRT", "SIGILL", "SIGFPE"):
        return f"crashed ({name})"
    return f"was ended by {name}" if name else f"ended early, with exit status {code}"
