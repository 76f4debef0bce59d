"""Runs Z3 in a child process that can be killed, since neither of Z3's own limits is a hard one.

Only scripts that this program wrote, with mangled names, may be sent: Z3's parser can be made to write files.
"""

import contextlib
import os
import signal
import subprocess
import sys
from multiprocessing.connection import Connection, Pipe

from lemmacheck import processes, z3_process
from lemmacheck.budget import Budget
from lemmacheck.z3_process import Answer, Value

__all__ = ["Answer", "Value", "solve", "warm_up"]

_STEPS_PER_QUERY, _CHARACTERS_PER_STEP = 2, 4000
_MOST_STEPS = 600_000
# The processor time after which a query is killed: a grace, and then so much for each step. Where steps are counted,
# that is ten times what any benchmark query takes, so that a slow or busy machine gives the same answers.
_TIMED_BACKSTOP, _COUNTED_BACKSTOP = (0.03, 0.001), (5.0, 0.02)
_STOPPED = "The clock had to stop Z3, so another run may get further."

_answers: dict[str, Answer] = {}


def solve(script: str, budget: Budget) -> Answer:
    """Whether the script's assertions can all hold. It may use all that is left of the budget, so pass a share."""
    overhead = _STEPS_PER_QUERY + len(script) / _CHARACTERS_PER_STEP
    steps = min(budget.left - overhead, _MOST_STEPS)
    answer = _answers.get(script)
    # A query that ran out is only worth repeating with much more effort.
    if steps >= 1 and (answer is None or (answer.exhausted and steps > 2 * answer.steps)):
        answer = _answers[script] = _ask(script, steps, budget)
        budget.spend(max(0.0, min(overhead + answer.steps, budget.left - 1e-6)))
    answer = answer or Answer("unknown", exhausted=True)
    if answer.exhausted:
        budget.give_up()
    return answer


def _ask(script: str, steps: float, budget: Budget) -> Answer:
    grace, rate = _TIMED_BACKSTOP if budget.timed else _COUNTED_BACKSTOP
    limits_met = (z3_process.OUT_OF_ALLOCATIONS, z3_process.OUT_OF_TIME)
    reply = _CHILD.ask(script, steps, grace + rate * steps, budget.seconds_left)
    # After a kill from outside, a second try gives the answer that the first would have.
    if isinstance(reply, int) and reply not in limits_met:
        reply = _CHILD.ask(script, steps, grace + rate * steps, budget.seconds_left)
    if isinstance(reply, Answer):
        return reply
    if reply not in limits_met:
        budget.mishaps.append(f"Z3 {processes.fate(reply)}, twice on one query.")
    elif reply == z3_process.OUT_OF_TIME and not budget.timed and budget.seconds_left > 0:
        budget.notes.append(_STOPPED)
    return Answer("unknown", steps=steps, exhausted=True)


def warm_up() -> None:
    """Lets the child import Z3 while this process does something else."""
    if not (processes.CAN_FORK and "z3" in sys.modules) and _CHILD.owner != os.getpid():
        _CHILD.start()


class _Child:
    """Started on first use, and again after a kill. A process that was forked from its owner starts its own."""

    def __init__(self) -> None:
        self.owner = self.pid = 0
        self.pipe: Connection
        self.spawned: subprocess.Popen[bytes] | None = None

    def ask(self, script: str, steps: float, processor_seconds: float, seconds_left: float) -> Answer | int:
        """The answer, or the exit code of a child that gave none."""
        if self.owner != os.getpid():
            self.start()
        try:
            self.pipe.send((script, steps, processor_seconds))
            reply = self.pipe.recv() if self.pipe.poll(max(0.0, min(seconds_left, 86_400))) else None
        except (EOFError, OSError):
            return self.wait()
        except BaseException:
            self.kill()
            raise
        if reply is None:
            self.kill()
            return z3_process.OUT_OF_TIME
        if isinstance(reply, str):
            raise ValueError(f"Z3 failed on a query: {reply}")
        return reply

    def start(self) -> None:
        if processes.CAN_FORK:
            self.pipe, there = Pipe()
            if (pid := processes.fork()) == 0:
                _serve_in_fork(there)
            there.close()
            self.pid = pid
        else:
            self.spawned, self.pipe = processes.spawn(z3_process.serve)
            self.pid = self.spawned.pid
        self.owner = os.getpid()

    def kill(self) -> None:
        if self.spawned:
            self.spawned.kill()
        else:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)
        self.wait()

    def wait(self) -> int:
        self.owner = 0
        self.pipe.close()
        return self.spawned.wait() if self.spawned else processes.exit_code(self.pid)


_CHILD = _Child()


def _serve_in_fork(pipe: Connection) -> None:
    try:
        # An inherited pipe that stayed open here would hide its owner's death from whoever reads it.
        os.closerange(0, pipe.fileno())
        os.closerange(pipe.fileno() + 1, min(os.sysconf("SC_OPEN_MAX"), 1 << 16))
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_DFL)
        z3_process.serve(pipe)
    finally:
        os._exit(1)
