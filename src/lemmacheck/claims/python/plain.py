"""The judge of a Python claim: the function itself, run on plain floats.

A trace is another program than the function. Nothing is certified from it unless the function bears it out.
"""

import contextlib
import math
import operator
import sys
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from lemmacheck.claims.claim import Claim
from lemmacheck.claims.python.arithmetic import is_float
from lemmacheck.claims.python.claims import PythonClaim, Trace
from lemmacheck.claims.python.evidence import ruling_on_trace
from lemmacheck.claims.python.recompiling import Rewriter, adopt, is_users
from lemmacheck.claims.python.runs import Run, current
from lemmacheck.claims.python.sources import FromWitness, Recorded
from lemmacheck.claims.python.traced import Traced
from lemmacheck.claims.trials import try_point
from lemmacheck.errors import ClaimError
from lemmacheck.judge.ruling import Outcome, Ruling
from lemmacheck.terms import graph
from lemmacheck.terms.exact import PRECISIONS
from lemmacheck.terms.floats import Program
from lemmacheck.terms.instance import Instance, Witness

# Floats that differ by less than this, relative to their size or to 1, may be in either order in exact arithmetic.
_CLOSE = 1e-6
# A lenient run takes such floats as equal, with a leaning of 0. With 1 or -1 their comparison is true or false, and a
# float that is close to an integer lies above or below it.
_LEANINGS = (0, 1, -1)
_STEPS = (int, math.floor, math.ceil, math.trunc, np.floor, np.ceil, np.trunc)
_exactly = np.vectorize(lambda x: str(Fraction(x)), otypes=[object])
_POINTS, _NUDGE, _STEADY = 3, 1e-15, 1e-9


def ruling_on_function(claim: Claim, instance: Instance, witness: Witness, most_bits: int) -> Ruling:
    """The trace's ruling. One against the claim stands only if the function, run there, fails in the same way."""
    assert isinstance(claim, PythonClaim)
    ruling = ruling_on_trace(instance, witness, most_bits)
    if ruling.outcome not in ("violated", "undefined"):
        return ruling
    witness = ruling.witness

    def agrees(run: Run) -> bool:
        outcome = _outcome(claim, witness, run)
        return outcome == ruling.outcome or (
            ruling.outcome == "undefined" and outcome != "outside" and run.has_no_value
        )

    # An equation among the assumptions is seldom met in floats.
    if agrees(Run(traced=False)) or (
        any(outcome != "outside" for outcome in _lenient_outcomes(claim, witness))
        and agrees(Run(traced=False, heeds_assumptions=False))
    ):
        return ruling
    return Ruling("undecided", witness)


def objection(claim: PythonClaim, trace: Trace, witness: Witness, traced: Outcome) -> Outcome | None:
    """What a plain run gives where the trace is `satisfied` or `outside`, if it differs by more than rounding.

    Raises ClaimError if the function raises at an admissible input.
    """
    if trace.has_overflow:
        return None
    plain = _outcome(claim, witness, run := Run(traced=False), lets_errors_out=traced == "satisfied")
    # A point where an assumption has no value is outside, whatever floats make of it.
    if plain in (traced, "undefined", "undecided") or (traced == "outside" and run.has_no_value):
        return None
    excuses = {"satisfied", "outside"} - {plain}
    if any(outcome in excuses for outcome in _lenient_outcomes(claim, witness)):
        return None
    texts = {variable.name: _exactly(witness[variable.name]).tolist() for variable in trace.instance.variables}
    return plain if try_point(trace.instance, texts, PRECISIONS[1]).outcome == traced else None


def fails_beyond_rounding(claim: PythonClaim, choices: Witness, drawn: Mapping[str, Any]) -> bool:
    """For a function that is false in floats: whether it is so however its close comparisons are read."""
    with contextlib.suppress(ClaimError):
        return all(claim.run_as_it_is(FromWitness(choices), drawn, run) is False for run in _lenient_runs())
    return True


def points_to_compare(trace: Trace, source: Recorded, rng: np.random.Generator) -> Iterator[tuple[Witness, Outcome]]:
    """A few points at which floats can evaluate the trace, with what it gives there unless it fails."""
    instance = trace.instance
    assumed = graph.every(*instance.assumptions)
    program = Program([assumed, instance.goal])
    points = {name: choice.sample(rng, 8 * _POINTS, on_a_grid=0) for name, choice in source.continuous.items()}
    values = program.run(points)
    nudged = program.run({name: x * (1 + _NUDGE * rng.normal(size=x.shape)) for name, x in points.items()})
    usable = np.ones(8 * _POINTS, bool)
    for side in {arg for node in program.nodes if node.op in ("lt", "le", "eq") for arg in node.args}:
        is_steady = np.isclose(values[side], nudged[side], _STEADY, _STEADY, equal_nan=True) & ~np.isinf(values[side])
        usable &= is_steady.all(axis=tuple(range(len(side.shape))))
    inside = values[assumed] == 1
    # Points where the trace fails in floats are kept, since a tight claim does so by rounding alone.
    kinds: dict[Outcome, Any] = {"satisfied": inside & ~np.isnan(values[instance.goal]), "outside": ~inside}
    for outcome, chosen in kinds.items():
        for i in np.flatnonzero(usable & chosen)[: _POINTS - 1 if outcome == "satisfied" else 1]:
            yield dict(instance.fixed) | {name: x[..., i] for name, x in points.items()}, outcome


def _outcome(claim: PythonClaim, witness: Witness, run: Run, *, lets_errors_out: bool = False) -> Outcome:
    try:
        holds = claim.run_at(witness, run)
    except ClaimError as error:
        if not _is_arithmetic(error.__context__):
            if lets_errors_out:
                raise
            return "undecided"
        run.has_no_value = True
        return "undefined"
    return "outside" if holds is None else "satisfied" if holds else "violated"


def _is_arithmetic(error: BaseException | None) -> bool:
    """Python and NumPy raise ValueError for most values that do not exist, and only its text tells them apart."""
    signs = ("domain", "expected a", "negative", "zero-size", "empty", "NaN", "complex")
    has_sign = isinstance(error, (ValueError, TypeError)) and any(sign in str(error) for sign in signs)
    return has_sign or isinstance(error, (ArithmeticError, np.linalg.LinAlgError))


def _lenient_outcomes(claim: PythonClaim, witness: Witness) -> Iterator[Outcome]:
    return (_outcome(claim, witness, run) for run in _lenient_runs())


def _lenient_runs() -> Iterator[Run]:
    return (Run(traced=False, rewriter=Leniently, leaning=leaning) for leaning in _LEANINGS)


class Leniently(Rewriter):
    """Changes nothing but how close floats compare, and how they round to integers."""

    hooks = sys.modules[__name__]


def callee(function: Any) -> Any:
    """The user's functions are hooked when they are called, or are given to a library that may call them."""
    prepare = _off_the_step if any(function is step for step in _STEPS) else _hooked
    return lambda *args, **options: _hooked(function)(*map(prepare, args), **options)


def _off_the_step(x: Any) -> Any:
    if not (is_float(x) and (run := current())):
        return x
    return np.where(np.isclose(x, np.round(x), _STEADY, _STEADY), np.round(x) + run.leaning / 4, x)[()]


def _hooked(function: Any) -> Any:
    if not callable(function):
        return function
    code = getattr(function, "__func__", None) or getattr(function, "__wrapped__", None) or function
    if is_users(code):
        adopt(code)
    # A cache holds what another reading gave, and must not keep what this one gives.
    return code if hasattr(function, "cache_info") and hasattr(function, "__wrapped__") else function


def _compared(test: Callable[[Any, Any], Any], a: Any, b: Any) -> Any:
    result, run = test(a, b), current()
    if type(a) in (list, tuple) and type(a) is type(b) and len(a) == len(b) and test in (operator.eq, operator.ne):
        return all(_compared(operator.eq, x, y) for x, y in zip(a, b, strict=True)) == (test is operator.eq)
    has_floats = any(isinstance(x, (float, Traced)) or getattr(x, "dtype", None) == np.float64 for x in (a, b))
    if not (run and has_floats and isinstance(result, (bool, np.bool_, np.ndarray))):
        return result
    try:
        x, y = np.asarray(a, float), np.asarray(b, float)
    except (TypeError, ValueError, OverflowError):
        return result
    is_close = np.isclose(x, y, _CLOSE, _CLOSE) | np.isnan(x) | np.isnan(y)
    read = np.where(is_close, run.leaning > 0 if run.leaning else test(0, 0), result)[()]
    return bool(read) if isinstance(result, bool) else read


def _comparison(test: Callable[[Any, Any], Any]) -> Any:
    return lambda a, b: _compared(test, a.value, b.value)


class _Side:
    def __init__(self, value: Any) -> None:
        self.value = value

    __lt__, __le__, __gt__, __ge__ = map(_comparison, (operator.lt, operator.le, operator.gt, operator.ge))
    __eq__, __ne__ = map(_comparison, (operator.eq, operator.ne))


side = _Side
