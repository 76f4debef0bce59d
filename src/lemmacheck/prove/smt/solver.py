"""Runs Z3 in a child process that can be killed, since neither of Z3's own limits is a hard one.

Only scripts that this program wrote, with mangled names, may be sent: Z3's parser can be made to write files.
"""

import contextlib
import os
import resource
import signal
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from multiprocessing.connection import Connection, Pipe
from typing import Any, Literal, NamedTuple

from lemmacheck.budget import Budget

_UNITS_PER_STEP, _STEPS_PER_QUERY, _CHARACTERS_PER_STEP = 1000, 2, 4000
_MOST_STEPS = 600_000
_MEGABYTES = 1000
# The processor time after which a query is killed: a grace, and then so much for each step.
_TIMED_BACKSTOP, _COUNTED_BACKSTOP = (0.03, 0.001), (0.15, 0.003)
_STOPPED = "The clock had to stop Z3, so another run may get further."


class Value(NamedTuple):
    """A number in a model. An irrational one is near `rational`, and a root of `polynomial` (constant term first)."""

    rational: Fraction
    polynomial: tuple[Fraction, ...] = ()


@dataclass(frozen=True)
class Answer:
    status: Literal["sat", "unsat", "unknown"]
    model: Mapping[str, Value] = field(default_factory=dict)
    # What it cost, and whether more effort might change `unknown`.
    steps: float = 0
    exhausted: bool = False
    killed: bool = False


_answers: dict[str, Answer] = {}


def solve(script: str, budget: Budget) -> Answer:
    """Whether the script's assertions can all hold. It may use all that is left of the budget, so pass a share."""
    overhead = _STEPS_PER_QUERY + len(script) / _CHARACTERS_PER_STEP
    steps = min(budget.left - overhead, _MOST_STEPS)
    answer = _answers.get(script)
    # A query that ran out is only worth repeating with much more effort.
    if steps >= 1 and (answer is None or (answer.exhausted and steps > 2 * answer.steps)):
        grace, rate = _TIMED_BACKSTOP if budget.timed else _COUNTED_BACKSTOP
        answer = _answers[script] = _CHILD.ask(script, steps, grace + rate * steps, budget.seconds_left)
        if answer.killed and not budget.timed:
            budget.notes.append(_STOPPED)
        budget.spend(max(0.0, min(overhead + answer.steps, budget.left - 1e-6)))
    answer = answer or Answer("unknown", exhausted=True)
    if answer.exhausted:
        budget.give_up()
    return answer


def warm_up() -> None:
    """Lets the child import Z3 while this process does something else."""
    if "z3" not in sys.modules and _CHILD.owner != os.getpid():
        _CHILD.start()


class _Child:
    """Started on first use, and again after a kill. A process that was forked from its owner starts its own."""

    def __init__(self) -> None:
        self.owner = self.pid = 0
        self.pipe: Connection

    def ask(self, script: str, steps: float, processor_seconds: float, seconds_left: float) -> Answer:
        if self.owner != os.getpid():
            self.start()
        answer = None
        try:
            self.pipe.send((script, steps, processor_seconds))
            if self.pipe.poll(max(0.0, min(seconds_left, 10 + 20 * processor_seconds))):
                answer = self.pipe.recv()
        except (EOFError, OSError):
            pass
        finally:
            if answer is None:
                self.stop()
        if isinstance(answer, str):
            raise ValueError(f"Z3 could not read a query: {answer}")
        return answer or Answer("unknown", steps=steps, exhausted=True, killed=True)

    def start(self) -> None:
        self.pipe, there = Pipe()
        self.owner, self.pid = os.getpid(), os.fork()
        if self.pid == 0:
            try:
                _serve(there)
            finally:
                os._exit(0)
        there.close()

    def stop(self) -> None:
        self.owner = 0
        self.pipe.close()
        with contextlib.suppress(ProcessLookupError, ChildProcessError):
            os.kill(self.pid, signal.SIGKILL)
            os.waitpid(self.pid, 0)


_CHILD = _Child()


def _serve(pipe: Connection) -> None:
    # An inherited pipe that stayed open here would hide its owner's death from whoever reads it.
    os.closerange(0, pipe.fileno())
    os.closerange(pipe.fileno() + 1, min(resource.getrlimit(resource.RLIMIT_NOFILE)[0], 1 << 16))
    for number in (signal.SIGPROF, signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)
    import z3

    z3.set_param("memory_max_size", _MEGABYTES)
    while True:
        script, steps, processor_seconds = pipe.recv()
        signal.setitimer(signal.ITIMER_PROF, processor_seconds)
        answer = _check(z3, script, steps)
        signal.setitimer(signal.ITIMER_PROF, 0)
        pipe.send(answer)


def _check(z3: Any, script: str, steps: float) -> Answer | str:
    # A fresh context makes the answer independent of earlier queries.
    context = z3.Context()
    try:
        assertions = z3.parse_smt2_string(script, ctx=context)
    except z3.Z3Exception as error:
        return str(error)
    # The default strategy switches between tactics by the clock, so its answers would not repeat.
    tactic = "qfnra-nlsat" if "(set-logic QF_NRA)" in script else "smt"
    solver = z3.Tactic(tactic, context).solver()
    solver.set("rlimit", int(steps * _UNITS_PER_STEP))
    solver.add(assertions)
    status = solver.check()
    statistics = solver.statistics()
    used = statistics.get_key_value("rlimit count") / _UNITS_PER_STEP
    if status == z3.unknown:
        return Answer("unknown", steps=min(used, steps), exhausted=used >= 0.99 * steps)
    if status == z3.unsat:
        return Answer("unsat", steps=used)
    model = solver.model()
    values = {name.name(): _value(z3, model[name]) for name in model.decls() if not name.arity()}
    return Answer("sat", {name: value for name, value in values.items() if value}, used)


def _value(z3: Any, term: Any) -> Value | None:
    if z3.is_int_value(term) or z3.is_rational_value(term):
        return Value(Fraction(term.as_string()))
    if z3.is_algebraic_value(term):
        return Value(term.approx(40).as_fraction(), tuple(Fraction(c.as_string()) for c in term.poly()))
    return None
