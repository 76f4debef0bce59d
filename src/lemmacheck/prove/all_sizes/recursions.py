"""Recursive `let`s. One that only adds a term at each step is a sum; any other is a sequence with a recurrence."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from lemmacheck.errors import Unsupported
from lemmacheck.prove.all_sizes import arrays, words
from lemmacheck.prove.all_sizes.arrays import Array, Matrix, Value, leaf, replaced, shape, with_leaf
from lemmacheck.prove.all_sizes.conditions import TRUE, at_least, both, for_all, in_range
from lemmacheck.prove.all_sizes.context import Context
from lemmacheck.prove.all_sizes.simplifying import simplify
from lemmacheck.prove.all_sizes.sums import sum_over
from lemmacheck.prove.all_sizes.terms import (
    ANY_SIGN,
    NONNEGATIVE,
    POSITIVE,
    Atom,
    Poly,
    descendants,
    has_local_index,
    index_variable,
    linear_in,
    make,
    poly,
    substitute,
    unused_index,
)
from lemmacheck.syntax.tree import Call, Name, Number, Use, walk

if TYPE_CHECKING:
    from lemmacheck.prove.all_sizes.translating import Translator

_STARTS, _MOST_UNROLLED = range(3, -3, -1), 24
STEP = index_variable("step")
_KINDS = {POSITIVE: "pd", NONNEGATIVE: "psd", ANY_SIGN: "symmetric"}


class _Recurses(Exception):
    """The body called itself where it was expected not to."""


@dataclass(frozen=True)
class _Every:
    """For an argument that runs through a range, as an outcome does. The sequence is then one of arrays along it."""

    count: Poly


Arguments = Sequence[Value | _Every]


@dataclass
class Recurrence:
    """`step` is the value at start + 1 + STEP, for every STEP >= 0 that keeps this position at most `last`."""

    name: str
    bases: dict[int, Value]
    # The arguments that are its first axes.
    axes: tuple[int, ...] = ()
    sign: int | None = None
    last: Poly | None = None
    step: Value | None = None
    increment: Poly | None = None

    @property
    def start(self) -> int:
        return max(self.bases)

    def covers(self, position: Poly, first: int) -> Poly:
        return both(at_least(position, first), TRUE if self.last is None else at_least(self.last, position))

    def at(self, position: Poly) -> Value:
        base = self.bases[self.start]
        if position.value in self.bases:
            return self.bases[int(position.offset)]
        if self.increment is not None:
            index = unused_index(position, self.increment)
            added = sum_over(position - self.start, index, substitute(self.increment, {STEP: index.term}))
            return with_leaf(base, leaf(base) + added)
        if isinstance(base, Matrix):
            kind = "matrix" if self.sign is None else _KINDS[self.sign]
            return with_leaf(base, words.symbol(self.name, kind, base.rows, base.columns, position))
        axes = [index_variable(f"axis{k}").term for k in range(arrays.rank(base), 0, -1)]
        return with_leaf(base, make("symbol", position, *axes, data=self.name, sign=self.sign or ANY_SIGN).term)

    def unfolded(self, atom: Atom) -> Iterator[tuple[Poly, Poly]]:
        """Conditions under which the atom, a member of this sequence, equals something else."""
        assert self.step is not None
        position, *axes = atom.args[2:] if atom.op == "matrix" else atom.args
        inside = both(*map(in_range, axes, shape(self.step)))
        stepped = replaced(self.step, {STEP: position - self.start - 1})
        cases = [(self.covers(position, self.start + 1), stepped)]
        cases += [(both(at_least(position, k), at_least(k, position)), base) for k, base in self.bases.items()]
        for condition, value in cases:
            yield both(inside, condition), leaf(functools.reduce(Array.at, axes, value))  # type: ignore[arg-type]


def sequence_name(atom: Atom) -> str | None:
    return atom.data if atom.op == "symbol" else atom.data[0] if atom.op == "matrix" else None


class Recursions:
    def __init__(self, translator: "Translator") -> None:
        self.translator = translator
        self.known: dict[tuple[str, tuple[Value | _Every, ...]], Recurrence] = {}
        self.defining: dict[str, Recurrence | None] = {}
        self.unrolling = 0

    @property
    def is_defining(self) -> bool:
        return bool(self.defining)

    def call(self, name: str, args: list[Value], context: Context) -> Value:
        if set(self.translator.statement.cycle_of(name)) - {name}:
            raise Unsupported("recursions that call each other")
        if name in self.defining:
            if not (recurrence := self.defining[name]):
                raise _Recurses
            position = arrays.as_number(args[self.counter(name)])
        elif self.is_short(name, args):
            return self.unrolled(name, args, context)
        else:
            at = self.counter(name)
            counts = {index.term: _Every(count) for index, count in context.indices}
            general = [counts.get(arg, arg) if isinstance(arg, Poly) and i != at else arg for i, arg in enumerate(args)]
            position, recurrence = arrays.as_number(args[at]), self.recurrence(name, general, at)
        if not position.is_integer:
            raise Unsupported("a recursion on a number that may be no integer")
        self.translator.require(context, recurrence.covers(position, min(recurrence.bases)))
        value = recurrence.at(position)
        for i in recurrence.axes:
            value = arrays.as_array(context, value).at(arrays.as_number(args[i]))
        return value if isinstance(value, Array) else with_leaf(value, simplify(context, leaf(value)))

    def is_short(self, name: str, args: list[Value]) -> bool:
        short = [isinstance(arg, Poly) and arg.value is not None and arg.value < _MOST_UNROLLED for arg in args]
        return all(short) or short[self.counter(name)]

    def unrolled(self, name: str, args: list[Value], context: Context) -> Value:
        if self.unrolling > _MOST_UNROLLED:
            raise Unsupported("the recursion is too deep to write out")
        self.unrolling += 1
        try:
            return self.translator.body_of(name, args, context)
        finally:
            self.unrolling -= 1

    def counter(self, name: str) -> int:
        """The one parameter that each inner call lowers by a whole number. All others must be passed on as they are."""
        let = self.translator.statement.functions[name]
        changed = set()
        for part in walk(let.body):
            if any(loop.name in let.parameters for loop in getattr(part, "loops", ())):
                raise Unsupported("a loop hides a parameter")
            for at, arg in enumerate(part.args if isinstance(part, Use) and part.name == name else ()):
                match arg:
                    case Name(parameter) if parameter == let.parameters[at]:
                        pass
                    case Call("-", (Name(parameter), Number(lag))) if parameter == let.parameters[at] and lag >= 1:
                        changed.add(at)
                    case _:
                        raise Unsupported("not a recurrence")
            if isinstance(part, Use) and part.name == name and part.args == tuple(map(Name, let.parameters)):
                raise Unsupported("the recursion does not end")
        if len(changed) != 1:
            raise Unsupported("not a recurrence in one integer")
        return changed.pop()

    def recurrence(self, name: str, args: Arguments, at: int) -> Recurrence:
        others = (*args[:at], *args[at + 1 :])
        parts = [part for x in others for part in ((x.count,) if isinstance(x, _Every) else (leaf(x), *shape(x)))]
        if any(map(has_local_index, parts)):
            raise Unsupported("a recursion whose other arguments vary")
        if (name, others) not in self.known:
            postponed, self.translator.postponed = self.translator.postponed, None
            try:
                self.known[name, others] = self.define(name, args, at)
            finally:
                self.translator.postponed = postponed
                self.defining.pop(name, None)
        return self.known[name, others]

    def body(self, name: str, args: Arguments, at: int, position: Poly, context: Context) -> Value:
        if not (axes := _axes(args)):
            values = [arg for arg in (*args[:at], position, *args[at + 1 :]) if not isinstance(arg, _Every)]
            return self.translator.body_of(name, values, context)
        i, count = axes[0]

        def entry(index: Poly, inner: Context) -> Value:
            return self.body(name, [*args[:i], index, *args[i + 1 :]], at, position, inner)

        return arrays.tabulated(context, count, entry)

    def define(self, name: str, args: Arguments, at: int) -> Recurrence:
        root, self.defining[name] = self.translator.root, None
        bases: dict[int, Value] = {}
        for start in _STARTS:
            try:
                bases[start] = self.body(name, args, at, poly(start), root)
            except (_Recurses, Unsupported):
                if bases:
                    break
        if not bases or len({(type(base), shape(base)) for base in bases.values()}) > 1:
            raise Unsupported("the recursion has no plain start")
        if any(isinstance(base, Array) and any(x.op == "word" for x in leaf(base).atoms) for base in bases.values()):
            raise Unsupported("a recursion on sequences of matrices")
        recurrence = self.defining[name] = Recurrence(
            f"let {len(self.known)} {name}", bases, tuple(i for i, _ in _axes(args))
        )
        recurrence.last = self.last_position(name, args, at, recurrence)
        index = index_variable(f"i{root.depth}")
        position = index.term + recurrence.start + 1
        context = root.assuming(recurrence.covers(position, recurrence.start + 1), depth=root.depth + 1)
        for sign in (POSITIVE, NONNEGATIVE, ANY_SIGN, None):
            # The guess is the hypothesis of an induction, since the body only reads earlier positions.
            if all(self.has_sign(root, base, sign, quickly=True) for base in bases.values()):
                recurrence.sign = sign
                try:
                    step = self.body(name, args, at, position, context)
                except Unsupported:
                    continue
                base = bases[recurrence.start]
                step = arrays.as_matrix(context, step) if isinstance(base, Matrix) else step
                if (type(step), shape(step)) == (type(base), shape(base)) and self.has_sign(context, step, sign):
                    return _completed(recurrence, replaced(step, {index: STEP.term}))
        raise Unsupported("the recursion may be undefined")

    def last_position(self, name: str, args: Arguments, at: int, recurrence: Recurrence) -> Poly | None:
        """A guess at how far the recursion stays within its arrays."""
        root, translator = self.translator.root, self.translator
        index = index_variable(f"i{root.depth}")
        requirements = translator.postponed = []
        try:
            self.body(name, args, at, index.term + recurrence.start + 1, root.assuming(depth=root.depth + 1))
        finally:
            translator.postponed = None
        lines = [linear_in(part.args[0], index) for part in requirements if part.op == "ge" and part.args[0].is_integer]
        ends = [line[1] + recurrence.start + 1 for line in lines if line and line[0].value == -1]
        ends = [end for end in ends if not has_local_index(end)]
        return next((end for end in ends if all(root.knows(other - end) for other in ends)), None)

    def has_sign(self, context: Context, value: Value, sign: int | None, *, quickly: bool = False) -> bool:
        if isinstance(value, Matrix):
            is_square = value.rows == value.columns
            return sign is None or (
                is_square and words.is_symmetric(value.term) and context.definiteness(value.term) >= sign
            )
        if not sign:
            return sign is not None
        signed = with_leaf(value, at_least(leaf(value), strictly=sign == POSITIVE))
        condition = arrays.folded(context, signed, for_all)
        return context.decides(condition) or (not quickly and self.translator.holds(context, condition, True))

    def of(self, atom: Atom) -> Recurrence | None:
        name = sequence_name(atom)
        return next((known for known in self.known.values() if known.name == name and known.step is not None), None)


def _axes(args: Arguments) -> list[tuple[int, Poly]]:
    return [(i, arg.count) for i, arg in enumerate(args) if isinstance(arg, _Every)]


def _completed(recurrence: Recurrence, step: Value) -> Recurrence:
    recurrence.step = step
    increment = leaf(step) - leaf(recurrence.at(STEP.term + recurrence.start))
    if not any(sequence_name(atom) == recurrence.name for atom in descendants([increment], into_binders=True)):
        # Below its start a sum is empty, which is only right if the earlier values are the same.
        if len(set(recurrence.bases.values())) > 1:
            recurrence.bases = {recurrence.start: recurrence.bases[recurrence.start]}
        recurrence.increment = increment
    return recurrence
