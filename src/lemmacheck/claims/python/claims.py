"""A claim that is a Python function of generated objects, and the decorator that makes one."""

import ast
import contextlib
import inspect
import json
import os
import traceback
import types
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from lemmacheck.claims.claim import Claim
from lemmacheck.claims.python import drawn, wording
from lemmacheck.claims.python.choices import Choose, recipe_of
from lemmacheck.claims.python.constants import Computed
from lemmacheck.claims.python.hooks import is_data
from lemmacheck.claims.python.operands import INFINITY, node_of, number
from lemmacheck.claims.python.recompiling import adopt
from lemmacheck.claims.python.rewriting import Exactly
from lemmacheck.claims.python.runs import Rejected, Run, Untraceable, running
from lemmacheck.claims.python.sources import BadWitness, FromWitness, Recorded
from lemmacheck.claims.store import shown
from lemmacheck.claims.tables import details
from lemmacheck.errors import ClaimError, TooLarge, suggestion
from lemmacheck.terms import graph
from lemmacheck.terms.graph import Node
from lemmacheck.terms.instance import Instance, Term, Variable, Witness

KEYS = ("source", "note", "relation", "expect", "witness", "effort", "uses", "about", "repairs")
CHECKSUM = "drawn.checksum"


class Uncertifiable(TooLarge):
    """The function cannot be traced exactly, so no point of it has a certificate."""


class NoRelation(TypeError):
    """The function returned something other than comparisons."""


@dataclass(frozen=True)
class Trace:
    instance: Instance
    figures: tuple[tuple[str, Node], ...] = ()
    # What was rounded before it reached the graph, if anything.
    rounding: str = ""
    # Whether NumPy's integers would wrap around, where the graph has exact ones.
    has_overflow: bool = False


@dataclass(frozen=True, kw_only=True, eq=False)
class PythonClaim(Claim):
    function: Callable[..., Any]
    strategies: Mapping[str, Any] = field(default_factory=dict)
    definition: wording.Definition | None = None

    @property
    def reading(self) -> str:
        def given(name: str) -> str:
            written = self.definition and self.definition.keyword(name)
            return f"{name} in {ast.unparse(written) if written else self.strategies[name]}"

        body = wording.reading_of(self.definition) if self.definition else f"{self.function.__name__}(...)"
        return f"for all {', '.join(map(given, self.strategies))}: {body}" if self.strategies else body

    @cached_property
    def wording(self) -> Any:
        if not self.definition:
            return self.id
        return wording.wording_of(self.function, self.definition, list(self.strategies))

    @cached_property
    def fingerprint(self) -> str:
        return super().fingerprint

    @property
    def source_text(self) -> str:
        """The function as it was typed, with its decorator."""
        return self.definition.text if self.definition else self.reading

    @property
    def drawn(self) -> list[str]:
        """The inputs that come from plain Hypothesis strategies, not from generators."""
        return [name for name, strategy in self.strategies.items() if recipe_of(strategy) is None]

    def validate(self) -> None:
        """The decorator has checked all that can be known without running the function."""

    def __call__(self, *args: Any, **inputs: Any) -> Any:
        return self.function(*args, **inputs)

    def objects_at(self, witness: Witness) -> dict[str, Any]:
        """The function's inputs at a witness, in plain floats."""
        with running(Run(traced=False)):
            return self._inputs(FromWitness(witness), self._read(witness, traced=False))

    def instance_at(self, witness: Witness) -> Instance:
        if any(witness.get(key) != value for key, value in self._sealed(witness).items()):
            raise BadWitness("its values are not the ones that the strategies drew", "Delete the witness.")
        try:
            trace = self.trace(FromWitness(witness), witness)
        except Untraceable as error:
            raise Uncertifiable(str(error)) from None
        if trace.rounding:
            raise Uncertifiable(f"{trace.rounding} may be rounded")
        return trace.instance

    def _sealed(self, texts: Witness) -> Witness:
        """The drawn values with a checksum, since a strategy cannot tell whether an edited value is in its range."""
        values = {name: FromWitness(texts).given(name) for name in self.drawn}
        checksum = zlib.crc32(json.dumps([self.fingerprint, values], sort_keys=True).encode())
        return values | {CHECKSUM: str(checksum)} if values else {}

    def _read(self, witness: Witness, traced: bool) -> dict[str, Any]:
        texts = {name: FromWitness(witness).given(name) for name in self.drawn}
        try:
            return {name: drawn.read(text, self.function.__globals__, traced) for name, text in texts.items()}
        except (ValueError, SyntaxError, TypeError, AttributeError, ArithmeticError) as error:
            raise BadWitness(f"a drawn value cannot be read: {error}", "Delete the witness.") from None

    def _inputs(self, source: Recorded, values: Mapping[str, Any]) -> dict[str, Any]:
        choose = Choose(source)
        return {name: values[name] if name in values else choose.part(name, s) for name, s in self.strategies.items()}

    @cached_property
    def _rounded_before(self) -> str:
        code = self.function.__code__
        cells = zip(code.co_freevars, self.function.__closure__ or (), strict=True)
        closure = tuple(name for name, cell in cells if is_data(_contents(cell)))
        if not (self.definition and (closure or "options" in self.definition.text)):
            return ""
        return Computed("".join(self.definition.lines), code.co_filename).given_to(self.definition.tree, closure)

    def trace(self, source: Recorded, texts: Witness) -> Trace:
        """The graph for the source's choices and the drawn values in `texts`. Raises Untraceable, with the reason."""
        from hypothesis.errors import UnsatisfiedAssumption

        with running(Run(traced=True, rewriter=Exactly)) as run:
            run.rounding = self._rounded_before
            if not adopt(self.function):
                run.rounding = "a number in a function whose source cannot be read"
            values = self._read(texts, traced=True)
            try:
                result = self.function(**self._inputs(source, values))
                if run.failure:
                    raise run.failure
                relations = [node_of(relation) for relation in _relations(result)]
                if not any(relation.size for relation in relations):
                    raise Rejected
                figures = tuple((name, number(value)) for name, value in run.figures)
            except (Rejected, UnsatisfiedAssumption):
                run.assumptions, relations, figures = [graph.FALSE], [], ()
            except BadWitness:
                raise
            except Exception as error:
                reason = str(error) if isinstance(error, Untraceable) else f"{type(error).__name__}: {error}"
                raise Untraceable(reason, self._place(error)[1]) from None
        if run.has_infinity and INFINITY in graph.variables_in(*relations, *run.assumptions, *dict(figures).values()):
            raise Untraceable("it computes with infinity; use np.inf only to mask entries from a minimum or maximum")
        fixed = self._sealed(texts) | source.fixed
        reals = [] if source.pinned else list(source.continuous.values())
        variables = tuple(Variable(choice.name, "real", choice.shape) for choice in reals)
        bounds = [
            graph.relation(variable.node, symbol, bound)
            for variable, choice in zip(variables, reals, strict=True)
            for symbol, bound in ((">=", choice.low), ("<=", choice.high))
            if bound is not None
        ]
        assumptions = tuple(graph.every(condition) for condition in (*bounds, *run.assumptions))
        terms = tuple(Term(name, node, True) for name, node in figures)
        instance = Instance(fixed, variables, assumptions, graph.every(*relations), terms)
        return Trace(instance, figures, run.rounding, run.has_overflow)

    def run_at(self, witness: Witness, run: Run) -> bool | None:
        return self.run_as_it_is(FromWitness(witness), self._read(witness, traced=False), run)

    def run_as_it_is(self, source: Recorded, values: Mapping[str, Any], run: Run) -> bool | None:
        """Whether it holds in floats, or None if it has no entry or an assumption fails. May raise ClaimError."""
        from hypothesis.errors import UnsatisfiedAssumption

        with running(run):
            adopt(self.function)
            try:
                relations = _relations(self.function(**self._inputs(source, values)))
                return all(bool(np.all(x)) for x in relations) if any(map(np.size, relations)) else None
            except (Rejected, UnsatisfiedAssumption):
                return None
            except NoRelation as error:
                raise ClaimError(str(error), "Return a comparison, such as lhs <= rhs; assert nothing.") from None
            except (Exception, SystemExit) as error:
                problem = f"the claim raised {type(error).__name__}: {error}".removesuffix(": ")
                remedy = "Mend the function, or rule such inputs out with assume(...)."
                if isinstance(error, AssertionError):
                    remedy = "Return the comparison; assert nothing."
                raise ClaimError(problem, remedy).within(*self._place(error)) from None

    def _place(self, error: BaseException) -> tuple[str | None, int | None]:
        """The innermost line of the claim's own file that the error passed through."""
        own = self.function.__code__.co_filename
        lines = [line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == own]
        return self.file, lines[-1] if lines else self.line


def _contents(cell: types.CellType) -> Any:
    with contextlib.suppress(ValueError):
        return cell.cell_contents


def _relations(result: Any) -> list[Any]:
    if isinstance(result, (list, tuple)):
        return [relation for item in result for relation in _relations(item)]
    if not (isinstance(result, bool) or getattr(result, "dtype", None) == np.dtype(bool)):
        what = "None" if result is None else "numbers" if hasattr(result, "dtype") else f"a {type(result).__name__}"
        raise NoRelation(f"the claim returned {what}, not a relation")
    return [result]


def claim(function: Any = None, /, **keys: Any) -> Any:
    """Makes a claim of a function that returns a relation, or several, which hold in every entry.

    Give a generator or a Hypothesis strategy for each parameter, and any of the keys source, note, relation, expect,
    witness, effort and uses. The id is the function's name with hyphens.
    """
    if function is None:
        return lambda decorated: claim(decorated, **keys)
    if not inspect.isfunction(function):
        raise ClaimError("@claim takes its arguments by name", "Write @claim(x=reals()) above a function of x.")
    code, name = function.__code__, function.__name__.replace("_", "-")
    file = shown(code.co_filename) if os.path.isfile(code.co_filename) else None
    try:
        strategies = _strategies(function, keys)
        shared = details(name, {key: value for key, value in keys.items() if key not in strategies})
        definition = wording.definition_of(function)
        made = PythonClaim(
            function=function,
            strategies=strategies,
            definition=definition,
            file=file,
            line=code.co_firstlineno,
            **shared,
        )
        if made.witness is not None and made.drawn:
            problem = f"a proposed witness cannot be checked against the strategy for `{made.drawn[0]}`"
            raise ClaimError(problem, "Take that input from lemmacheck.generators, or leave the witness to search.")
    except ClaimError as error:
        if collected is None:
            raise error.within(file, code.co_firstlineno, name) from None
        collected.append(error.within(file, code.co_firstlineno, name))
        return function
    if collected is not None:
        collected.append(made)
    return made


# While a claim file is being imported, its claims and their errors, so that one bad claim does not hide the others.
collected: list[Claim | ClaimError] | None = None


def _strategies(function: Any, keys: Mapping[str, Any]) -> dict[str, Any]:
    from hypothesis.strategies import SearchStrategy

    parameters = inspect.signature(function).parameters
    for key, value in keys.items():
        if key not in parameters and key not in KEYS:
            remedy = suggestion(key, [*parameters, *KEYS], f"Name a parameter, or one of {', '.join(KEYS)}.")
            raise ClaimError(f"unknown key `{key}`", remedy)
        if key in parameters and not isinstance(value, SearchStrategy):
            remedy = f"Call it: {key}={getattr(value, '__name__', 'it')}()." if callable(value) else "Give one."
            raise ClaimError(f"`{key}` is not a generator or a Hypothesis strategy", remedy)
    for name, parameter in parameters.items():
        if name not in keys and parameter.default is parameter.empty:
            raise ClaimError(f"the parameter `{name}` has no generator", f"Write @claim({name}=reals()), for instance.")
    return {name: keys[name] for name in parameters if name in keys}
