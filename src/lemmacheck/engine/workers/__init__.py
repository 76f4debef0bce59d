"""Runs each task in a process of its own, so that a hang, a crash or a memory blow-up costs one task."""

import time
from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass
from multiprocessing.connection import wait
from typing import Any

from lemmacheck.budget import seconds_until
from lemmacheck.engine.workers.forking import Forked, is_safe_to_fork
from lemmacheck.engine.workers.spawning import Spawned, Unsendable
from lemmacheck.engine.workers.work import Task
from lemmacheck.errors import ClaimError
from lemmacheck.processes import CAN_FORK, fate

__all__ = ["OUT_OF_TIME", "Outcome", "Task", "is_safe_to_fork", "run_isolated"]

OUT_OF_TIME = "was stopped at its time limit"
# For a new interpreter's imports and the top of a claim file, which are not charged to the task.
_SECONDS_TO_START = 300


@dataclass
class Outcome:
    """`value` is the result or, if the task was `stopped`, its last provisional one."""

    index: int
    value: Any = None
    error: ClaimError | None = None
    fault: str = ""
    stopped: str = ""
    seconds: float = 0.0


def run_isolated(
    tasks: Iterable[tuple[Task, float]],
    jobs: int,
    imports: Sequence[str] = (),
    *,
    timed: bool = True,
    may_fork: bool = True,
) -> Generator[Outcome, None, None]:
    """Yields outcomes as they come. Each task comes with the seconds after which it is killed.

    `imports` names modules that a new interpreter should load once for all its tasks. Unless `timed`, the seconds
    leave out a worker's wait for a core.
    """
    pending, running = enumerate(tasks), list[_Job]()
    try:
        while True:
            while len(running) < jobs and (upcoming := next(pending, None)):
                running.append(_Job(upcoming[0], *upcoming[1], timed))
                running[-1].start(imports, may_fork)
            if not running:
                return
            soonest = min(job.seconds_left for job in running)
            wait([job.worker.pipe for job in running if job.worker], min(3600, max(0, soonest)))
            for job in list(running):
                job.poll()
                if not job.worker:
                    running.remove(job)
                    yield job.outcome
    finally:
        for job in running:
            job.stop()


class _Job:
    """One task. It has a worker until it is over."""

    def __init__(self, index: int, task: Task, seconds: float, timed: bool) -> None:
        self.task, self.seconds, self.timed, self.outcome = task, seconds, timed, Outcome(index)
        self.worker: Forked | Spawned | None = None
        self.started = self.deadline = time.monotonic()
        self.pid = 0

    @property
    def seconds_left(self) -> float:
        return seconds_until(self.deadline, timed=self.timed, pid=self.pid)

    def start(self, imports: Sequence[str], may_fork: bool) -> None:
        if may_fork and is_safe_to_fork():
            self.fork()
            return
        try:
            self.worker = Spawned.given(self.task, self.seconds, imports)
            self.deadline = time.monotonic() + _SECONDS_TO_START
        except Unsendable as error:
            self.do_without_sending(str(error))

    def fork(self) -> None:
        self.start_clock()
        self.worker = Forked(self.task, self.seconds)
        self.pid = self.worker.pid

    def start_clock(self) -> None:
        self.started = time.monotonic()
        self.deadline = self.started + self.seconds

    def do_without_sending(self, reason: str) -> None:
        """A fork among threads may hang, which the time limit catches. A refusal would help nobody."""
        if CAN_FORK:
            self.fork()
        else:
            problem = f"the claim cannot be sent to a new process: {reason}"
            self.outcome.error = ClaimError(problem, "Put it in a claim file, or make that object inside the claim.")

    def poll(self) -> None:
        try:
            while self.worker and self.worker.pipe.poll():
                self.receive(*self.worker.pipe.recv())
        except (EOFError, OSError):
            self.outcome.stopped = fate(self.stop(is_dying=True))
        if self.worker and self.seconds_left <= 0:
            self.stop()
            self.outcome.stopped = OUT_OF_TIME

    def receive(self, kind: str, value: Any, seconds: float) -> None:
        assert self.worker
        if kind == "started":
            self.pid = value
            self.start_clock()
        elif kind == "provisional":
            self.outcome.value = value
        else:
            worker, self.worker = self.worker, None
            worker.release()
            if kind == "unsendable":
                self.do_without_sending(value)
            else:
                setattr(self.outcome, kind, value)
                self.outcome.seconds = seconds

    def stop(self, is_dying: bool = False) -> int:
        """Kills the worker, and returns its exit code."""
        worker, self.worker = self.worker, None
        self.outcome.seconds = time.monotonic() - self.started
        return worker.kill(is_dying) if worker else 0
