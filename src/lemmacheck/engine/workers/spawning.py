"""A worker that shares nothing with this process: a new interpreter, to which the task is sent.

Where it can fork, the interpreter stays as a server and forks a clean worker for each task. Elsewhere it serves one
task, since a second would see what the provers remember of the first.
"""

import atexit
import contextlib
import functools
import importlib
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence
from multiprocessing.connection import Connection, wait

from lemmacheck import limits
from lemmacheck.engine.workers.forking import end_when_closed, kill_group
from lemmacheck.engine.workers.work import Task, lower_limit, print_to_stderr, work
from lemmacheck.processes import CAN_FORK, spawn

# The exit status of a worker that has sent its last message. It is not 0, with which a claim's own code may exit.
_DONE = 86


class Unsendable(Exception):
    """The task holds something that cannot be pickled."""


class Spawned:
    def __init__(self, imports: tuple[str, ...]) -> None:
        self.owner, self.imports = os.getpid(), imports
        self.lifeline = os.pipe() if CAN_FORK else ()
        serve = functools.partial(_serve, self.lifeline[0], imports) if self.lifeline else _serve_once
        self.process, self.pipe = spawn(serve, inherited=self.lifeline[:1], own_group=True)

    @staticmethod
    def given(task: Task, seconds: float, imports: Sequence[str]) -> "Spawned":
        from lemmacheck.engine.workers.sending import pickled

        try:
            with limits.deep_recursion():
                payload = pickled(task)
        except Exception as error:
            raise Unsendable(f"{type(error).__name__}: {error}") from None
        worker = _idle_server(tuple(imports)) or Spawned(tuple(imports))
        # If it has died, reading from it will say how.
        with contextlib.suppress(OSError):
            worker.pipe.send((os.getcwd(), dict(os.environ), sys.path, payload, seconds))
        return worker

    def release(self) -> None:
        if CAN_FORK:
            with _IDLE_LOCK:
                _IDLE.append(self)
        else:
            self.kill()

    def kill(self, is_dying: bool = False) -> int:
        if is_dying:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.process.wait(1)
        if os.name == "posix":
            kill_group(self.process.pid)
        self.process.kill()
        self.pipe.close()
        for end in self.lifeline:
            os.close(end)
        return self.process.wait()


_IDLE: list[Spawned] = []
_IDLE_LOCK = threading.Lock()


def _idle_server(imports: tuple[str, ...]) -> Spawned | None:
    with _IDLE_LOCK:
        for server in [s for s in _IDLE if s.owner == os.getpid() and set(imports) <= set(s.imports)]:
            _IDLE.remove(server)
            if server.process.poll() is None:
                return server
            server.kill()
    return None


@atexit.register
def _end_idle_servers() -> None:
    while server := _idle_server(()):
        server.kill()


def _serve(watched: int, imports: Sequence[str], pipe: Connection) -> None:
    end_when_closed(watched)
    _prepare()
    for name in imports:
        importlib.import_module(name)
    # A worker that has finished sends SIGTERM to the whole group.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    exit_code = _DONE
    while exit_code == _DONE:
        if (pid := os.fork()) == 0:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            try:
                _take_task(pipe)
                os._exit(_DONE)
            finally:
                os._exit(1)
        exit_code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    # The pipe may hold half a message. Ending as the worker did tells the parent what happened.
    if exit_code < 0:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        os.kill(os.getpid(), -exit_code)
    os._exit(exit_code % 256)


def _serve_once(pipe: Connection) -> None:
    _prepare()
    _take_task(pipe)


def _prepare() -> None:
    print_to_stderr()
    # Workers share the cores among themselves, and the matrices are small.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if os.name == "posix":
        lower_limit("RLIMIT_CORE", 0)


def _take_task(pipe: Connection) -> None:
    folder, environment, sys.path[:], payload, seconds = pipe.recv()
    os.chdir(folder)
    os.environ.update(environment)
    if not CAN_FORK:
        threading.Thread(target=_end_with_parent, args=(pipe,), daemon=True).start()
    try:
        with limits.deep_recursion():
            task = pickle.loads(payload)
    except Exception as error:
        pipe.send(("unsendable", f"{type(error).__name__}: {error}", 0.0))
        return
    pipe.send(("started", os.getpid(), 0.0))
    work(task, seconds, pipe)


def _end_with_parent(pipe: Connection) -> None:
    """Nothing more is sent during a task, so the pipe becomes readable only by closing."""
    wait([pipe])
    os._exit(1)
