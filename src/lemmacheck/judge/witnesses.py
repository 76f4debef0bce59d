"""Reads a witness from its text, and checks each value against its type."""

import functools
import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from flint import fmpq, fmpz

from lemmacheck import limits
from lemmacheck.errors import ClaimError
from lemmacheck.judge.interpreter import Interpreter
from lemmacheck.judge.values import CannotTell, NoValue, Outside, Point, Value, entrywise, packed
from lemmacheck.meaning.inference import Typing
from lemmacheck.meaning.interpolation import sample_names
from lemmacheck.meaning.memberships import membership
from lemmacheck.meaning.sequences import PERIOD, PREFIX, has_no_end
from lemmacheck.meaning.sorts import Axis, axes_of
from lemmacheck.meaning.wide_ranges import hint_name
from lemmacheck.reading.statements import read_constant
from lemmacheck.syntax.building import ZERO
from lemmacheck.syntax.printer import show
from lemmacheck.syntax.statement import Statement
from lemmacheck.syntax.tree import Expr, number
from lemmacheck.syntax.types import FUNCTION_CLASSES, LAW, LAWS, SPACES, Type
from lemmacheck.terms.entries import boxed
from lemmacheck.terms.instance import Witness

_FRACTION = re.compile(r"(-?[0-9]+)(?:/(0*[1-9][0-9]*))?")
_ROWS = (list, tuple, np.ndarray)


@functools.lru_cache(maxsize=512)
def _constant(text: str, field: str) -> Expr | None:
    """None if it is no single number."""
    expr = read_constant(text, field)
    return None if Typing(Statement({}, (), (), expr)).number(expr, {}).rank else expr


def as_text(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: as_text(item) for key, item in value.items()}
    return [as_text(item) for item in value] if isinstance(value, _ROWS) else str(value)


class WitnessReader:
    """Fills `point`, which is the interpreter's, and lists the `conditions` that the types put on it.

    Raises ClaimError if the witness is malformed, and Outside if it has a size or a point that cannot be.
    """

    def __init__(self, interpreter: Interpreter, point: dict[str, Value], witness: Witness) -> None:
        self.interpreter, self.point, self.witness = interpreter, point, witness
        self.variables = interpreter.statement.variables
        self.texts: Witness = {}
        self.counts: set[str] = set()
        self.conditions: list[tuple[Expr, Mapping[str, Value]]] = []

    def read(self) -> None:
        """Numbers come first, since sizes are made of them."""
        for name, kind in self.variables.items():
            if kind.kind in SPACES or (kind.kind == "int" and not kind.span):
                self.count(name, is_size=kind.kind in SPACES or name in self.interpreter.statement.sizes)
        for name, kind in sorted(self.variables.items(), key=lambda item: item[1] != Type("real")):
            if name not in self.point or kind.kind == "metric":
                self.variable(name, kind)
        for key in self.witness if self.interpreter.statement.has_wide_loops else ():
            if key.rstrip("_").endswith(hint_name("")):
                self.table(key, np.shape(np.array(self.witness[key], object)))
        if self.interpreter.statement.has_tables:
            self.samples("argmin", lambda key: ())
        order = [name for name in self.texts if name in self.counts]
        order += [name for name in self.variables if name in self.texts]
        self.texts = {name: self.texts[name] for name in (*order, *self.texts)}

    def count(self, name: str, is_size: bool) -> int:
        value = self.table(name, ())
        self.counts.add(name)
        try:
            whole = self.interpreter.scalars.integer(value)
        except NoValue:
            if is_size:
                raise ClaimError(
                    f"the witness gives `{name}` a value that is no integer", "Give a whole number."
                ) from None
            raise Outside from None
        except CannotTell:
            # An integer such as 10^10^6 is only known as a ball.
            self.require("int", value, 0)
            return 1
        if is_size and whole < 1:
            raise Outside
        self.point[name] = fmpq(whole)
        # An integer such as 10^1000 reads better as it was given.
        self.texts[name] = str(whole) if abs(whole) <= 10**20 else self.texts[name]
        return whole

    def length(self, size: Expr | None, least: int = 1) -> int:
        assert size
        try:
            length = self.interpreter.integer(size, {})
        except NoValue:
            raise Outside from None
        if length < least:
            raise Outside
        return length

    def variable(self, name: str, kind: Type) -> None:
        if kind.is_tabled:
            self.tables(name, kind)
        elif kind.kind == "map":
            self.map(name, [show(arg) for arg in kind.args])
        elif kind.kind == "metric":
            self.require("metric", self.table(f"{name}.dist", (int(self.point[name]),) * 2), 0)
        elif kind.kind == "point":
            self.point[name] = self.point_of(show(kind.args[0]), self.table(name, ()))
        elif kind.kind == "random":
            if LAW not in self.point:
                self.require("law", self.table(LAW, (self.length(kind.args[0]),)), 0)
            self.array(name, kind.of_values, Axis(0, kind.args[0]))
        elif kind.kind in LAWS:
            for axis in axes_of(kind):
                self.length(axis.length)
            if kind.law.kind == "binomial":
                self.length(kind.law.args[0], least=0)
        elif kind.kind != "set":
            self.array(name, kind)

    def array(self, name: str, kind: Type, *outer: Axis) -> None:
        axes = (*outer, *axes_of(kind))
        if has_no_end(kind):
            stored = sum(self.count(length, is_size=True) for length in (PREFIX, PERIOD))
            axes = (axes[0]._replace(length=number(stored)), *axes[1:])
        value = self.table(name, tuple(self.length(a.length) for a in axes), tuple(a.first or 0 for a in axes))
        self.require(kind.kind, value, len(outer) + len(kind.spans))

    def require(self, kind: str, value: Value, depth: int) -> None:
        """Of each member, so many axes down."""
        if depth:
            for member in value.members():
                self.require(kind, member, depth - 1)
        elif condition := membership(kind):
            self.conditions.append((condition, {"x": value}))

    def point_of(self, space: str, value: Value) -> Point:
        try:
            number = self.interpreter.scalars.integer(value)
        except NoValue:
            raise Outside from None
        if not 0 <= number < self.point[space]:
            raise Outside
        return Point(space, number)

    def map(self, name: str, sorts: list[str]) -> None:
        *inputs, output = sorts
        cells = self.count(f"{name}.cells", is_size=True) if {"real", "int"} & set(inputs) else 1
        shape = tuple(cells if s in ("real", "int") else 2 if s == "sign" else int(self.point[s]) for s in inputs)
        table = self.table(name, shape)
        if output in self.variables:
            self.point[name] = entrywise(functools.partial(self.point_of, output), table)
        else:
            self.require(output, table, len(shape))
        if cells > 1:
            self.table(f"{name}.cuts", (cells - 1,))

    def tables(self, family: str, kind: Type) -> None:
        """Those of a function or a set, or of the members of a family."""
        for axis in axes_of(kind):
            self.length(axis.length)
        sizes = tuple(map(self.length, kind.own_sizes))

        def shape(key: str) -> tuple[int, ...]:
            if kind.kind == "function":
                return tuple(map(self.length, kind.signature[-1].args))
            is_number = ".value" in key and kind.kind != "convex_set"
            return () if is_number or (sizes == (1,) and not isinstance(self.witness[key], _ROWS)) else sizes

        pattern = re.escape(family) + r"\[-?[0-9]+\]" * len(kind.spans)
        for found in filter(None, (re.fullmatch(rf"({pattern})\.value1", key) for key in self.witness)):
            self.samples(found[1], shape, has_minimiser=kind.kind in FUNCTION_CLASSES)

    def samples(self, name: str, shape: Callable[[str], tuple[int, ...]], has_minimiser: bool = False) -> None:
        """The witness has each row's value and gradient, and the point of the minimiser alone."""
        position = 0
        while (row := sample_names(name, position))[1] in self.witness:
            for key in (key for key in (row[1], row[0], row[2])[: 3 if has_minimiser else 1] if key in self.witness):
                self.table(key, shape(key))
            self.point[f"{row[0]} is the minimiser"] = row[0] in self.texts and row[2] not in self.texts
            position += 1

    def number(self, constant: Expr) -> Value:
        """By an interpreter of its own, since the claim may have given `e` or `log` another meaning."""
        try:
            value = self.constants.number(constant, {})
        except NoValue:
            raise Outside from None
        if type(value) is float:
            raise Outside
        return value

    @functools.cached_property
    def constants(self) -> Interpreter:
        return Interpreter(Typing(Statement({}, (), (), ZERO)), self.interpreter.scalars, {})

    def table(self, name: str, shape: tuple[int, ...], firsts: tuple[int, ...] | None = None) -> Value:
        if name not in self.witness:
            raise ClaimError(f"the witness has no value for `{name}`", "Give every variable, sizes too.")
        wanted = f"nested lists of shape {list(shape)}" if shape else "a single number"
        misshapen = ClaimError(f"the witness gives `{name}` the wrong shape", f"Give {wanted}.")
        if max(shape, default=0) > limits.SIZE:
            raise CannotTell
        texts = [self.witness[name]]
        for length in shape:
            if any(not isinstance(row, _ROWS) or len(row) != length for row in texts):
                raise misshapen
            texts = [text for row in texts for text in row]
        entries = []
        for text in texts:
            if plain := _FRACTION.fullmatch(str(text)):
                entries.append(fmpq(fmpz(plain[1]), fmpz(plain[2] or 1)))
            elif isinstance(text, (*_ROWS, dict)) or not (constant := _constant(str(text), f"witness.{name}")):
                raise misshapen
            else:
                entries.append(self.number(constant))
        self.texts[name] = as_text(self.witness[name])
        self.point[name] = packed(boxed(entries, shape), firsts or (0,) * len(shape))
        return self.point[name]
