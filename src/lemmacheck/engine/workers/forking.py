"""A worker that is a fork of this process. It starts in a few milliseconds, but only without other threads."""

import contextlib
import os
import signal
import sys
import threading
from multiprocessing.connection import Pipe

from lemmacheck.engine.workers.work import Task, print_to_stderr, work
from lemmacheck.processes import CAN_FORK, exit_code, fork


def is_safe_to_fork() -> bool:
    """A child has only the forking thread, and would wait for ever on the others' pools and locks."""
    if not CAN_FORK or threading.active_count() > 1:
        return False
    if _has_native_threads() and "torch" not in sys.modules:
        # The pool of NumPy's OpenBLAS is harmless: it shuts down before any fork, and then no longer counts.
        if (pid := fork()) == 0:
            os._exit(0)
        exit_code(pid)
    return not _has_native_threads()


def _has_native_threads() -> bool:
    try:
        return len(os.listdir("/proc/self/task")) > len(sys._current_frames())
    except OSError:
        return True


class Forked:
    def __init__(self, task: Task, seconds: float) -> None:
        self.pipe, there = Pipe(duplex=False)
        watched, self.lifeline = os.pipe()
        # Ctrl-C must not fall between the fork and the child's leaving our process group.
        interrupts = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGTERM])
        try:
            self.pid = fork()
            if self.pid == 0:
                try:
                    os.setpgid(0, 0)
                    signal.signal(signal.SIGTERM, signal.SIG_DFL)
                    signal.pthread_sigmask(signal.SIG_SETMASK, interrupts)
                    self.pipe.close()
                    end_when_closed(watched)
                    os.close(self.lifeline)
                    print_to_stderr()
                    work(task, seconds, there)
                finally:
                    os._exit(0)
            with contextlib.suppress(OSError):
                os.setpgid(self.pid, self.pid)
        finally:
            there.close()
            os.close(watched)
            signal.pthread_sigmask(signal.SIG_SETMASK, interrupts)

    def release(self) -> None:
        self.kill()

    def kill(self, is_dying: bool = False) -> int:
        """Kills the worker's whole process group, which holds its solver. A dying process keeps its own exit code."""
        kill_group(self.pid)
        os.close(self.lifeline)
        self.pipe.close()
        return exit_code(self.pid)


def kill_group(pid: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGKILL)


def end_when_closed(watched: int) -> None:
    """`watched` reads a pipe that carries nothing, and that closes if the parent dies.

    Linux then sends SIGIO, which is fatal, to the worker and its solver, even in the middle of a library call.
    A younger worker holds the pipes of the older ones, and so they end in turn.
    """
    import fcntl

    signal.signal(signal.SIGIO, signal.SIG_DFL)
    fcntl.fcntl(watched, fcntl.F_SETOWN, -os.getpid())
    fcntl.fcntl(watched, fcntl.F_SETFL, os.O_ASYNC)
