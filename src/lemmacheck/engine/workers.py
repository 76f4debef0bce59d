"""Runs each task in a forked process of its own, so that a hang, a crash or a memory blow-up costs one task."""

import contextlib
import fcntl
import gc
import os
import resource
import signal
import sys
import time
import traceback
from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any, TypeAlias

from lemmacheck import limits
from lemmacheck.errors import ClaimError

# A task gets a function through which it can send provisional results.
Task: TypeAlias = Callable[[Callable[[Any], None]], Any]


@dataclass
class Outcome:
    """`value` is the result or, if the task was `stopped`, its last provisional one."""

    index: int
    value: Any = None
    error: ClaimError | None = None
    fault: str = ""
    stopped: str = ""
    seconds: float = 0.0


@dataclass
class _Worker:
    pid: int
    started: float
    deadline: float
    outcome: Outcome
    # The writing end of a pipe that carries nothing. It closes if this process dies.
    lifeline: int


def run_isolated(tasks: Iterable[tuple[Task, float]], jobs: int) -> Generator[Outcome, None, None]:
    """Yields outcomes as they come. Each task comes with the seconds after which it is killed."""
    pending, running = enumerate(tasks), dict[Connection, _Worker]()
    try:
        while True:
            while len(running) < jobs and (upcoming := next(pending, None)):
                _start(upcoming[0], *upcoming[1], running)
            if not running:
                return
            soonest = min(worker.deadline for worker in running.values())
            wait(list(running), min(3600, max(0, soonest - time.monotonic())))
            for pipe, worker in list(running.items()):
                if _is_finished(pipe, worker):
                    worker.outcome.seconds = worker.outcome.seconds or time.monotonic() - worker.started
                    _stop(pipe, running.pop(pipe))
                    yield worker.outcome
    finally:
        for pipe, worker in running.items():
            _stop(pipe, worker)


def _start(index: int, task: Task, seconds: float, running: dict[Connection, _Worker]) -> None:
    here, there = Pipe(duplex=False)
    watched, lifeline = os.pipe()
    # Ctrl-C must not fall between the fork and our noting the child.
    interrupts = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGTERM])
    started = time.monotonic()
    if (pid := os.fork()) == 0:
        try:
            os.setpgid(0, 0)
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            signal.pthread_sigmask(signal.SIG_SETMASK, interrupts)
            for pipe in (here, *running):
                pipe.close()
            _end_when_closed(watched)
            for end in (lifeline, *(worker.lifeline for worker in running.values())):
                os.close(end)
            _work(task, seconds, there)
        finally:
            os._exit(0)
    with contextlib.suppress(OSError):
        os.setpgid(pid, pid)
    there.close()
    os.close(watched)
    running[here] = _Worker(pid, started, started + seconds, Outcome(index), lifeline)
    signal.pthread_sigmask(signal.SIG_SETMASK, interrupts)


def _end_when_closed(watched: int) -> None:
    """Linux then sends SIGIO, which is fatal, to the worker and its solver, even in the middle of a library call."""
    signal.signal(signal.SIGIO, signal.SIG_DFL)
    fcntl.fcntl(watched, fcntl.F_SETOWN, -os.getpid())
    fcntl.fcntl(watched, fcntl.F_SETFL, os.O_ASYNC)


def _work(task: Task, seconds: float, pipe: Connection) -> None:
    started = time.monotonic()
    gc.freeze()
    gc.set_threshold(20_000)
    # Whatever a claim or a library prints must not end up inside --json.
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    inherited = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    _lower_limit(resource.RLIMIT_DATA, limits.WORKER_BYTES + 4 * inherited)
    # Where SIGIO is harmless, this ends the work after the parent is killed outright.
    _lower_limit(resource.RLIMIT_CPU, int(min(seconds, 1e8) * (os.cpu_count() or 1)) + 5)
    _lower_limit(resource.RLIMIT_CORE, 0)
    sys.set_int_max_str_digits(0)
    message: tuple[str, Any]
    try:
        with limits.deep_recursion():
            message = "value", task(lambda value: pipe.send(("provisional", value, 0.0)))
    except ClaimError as error:
        message = "error", error
    except (MemoryError, RecursionError):
        message = "stopped", "ran out of memory"
    except Exception:
        message = "fault", traceback.format_exc()
    seconds = time.monotonic() - started
    _end_children()
    pipe.send((*message, seconds))


def _end_children() -> None:
    """An orphaned solver would stay a zombie in a container that has no init to collect it."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    os.killpg(0, signal.SIGTERM)
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()


def _lower_limit(kind: int, value: int) -> None:
    soft, hard = resource.getrlimit(kind)
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(kind, (value if soft == resource.RLIM_INFINITY else min(soft, value), hard))


def _is_finished(pipe: Connection, worker: _Worker) -> bool:
    try:
        while pipe.poll():
            field, value, worker.outcome.seconds = pipe.recv()
            setattr(worker.outcome, "value" if field == "provisional" else field, value)
            if field != "provisional":
                return True
    except (EOFError, OSError):
        worker.outcome.stopped = "crashed or ran out of memory"
    if time.monotonic() >= worker.deadline:
        worker.outcome.stopped = "was stopped at its time limit"
    return bool(worker.outcome.stopped)


def _stop(pipe: Connection, worker: _Worker) -> None:
    """Kills the worker's whole process group, which holds its solver."""
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(worker.pid, signal.SIGKILL)
    os.waitpid(worker.pid, 0)
    os.close(worker.lifeline)
    pipe.close()
