"""Functions on vectors that are only known by their class, and projections. Each value is an opaque atom.

What the class says is added as facts, for the pairs of points that a goal mentions.
"""

import itertools
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from lemmacheck.errors import Unsupported
from lemmacheck.meaning import interpolation
from lemmacheck.prove.all_sizes import arrays, words
from lemmacheck.prove.all_sizes.arrays import Array, Value, as_vector, leaf, shape
from lemmacheck.prove.all_sizes.conditions import at_least, both, equal, for_all, members
from lemmacheck.prove.all_sizes.context import Context
from lemmacheck.prove.all_sizes.facts import is_closed
from lemmacheck.prove.all_sizes.norms import Length
from lemmacheck.prove.all_sizes.simplifying import simplify
from lemmacheck.prove.all_sizes.sums import sum_over
from lemmacheck.prove.all_sizes.terms import ONE, ZERO, Atom, Poly, body_at, descendants, make, split, substitute, total
from lemmacheck.syntax import tree
from lemmacheck.syntax.parser import parse
from lemmacheck.syntax.tree import Call, Expr, Name, Use
from lemmacheck.syntax.types import FUNCTION_CLASSES, Type

if TYPE_CHECKING:
    from lemmacheck.prove.all_sizes.translating import Scope, Translator

_MOST_POINTS = 6
# Consequences of the interpolation conditions, with which no square is left to complete.
_CONSEQUENCES = ("fi <= fj + gj*(xi - xj) + L/2*(xi - xj)^2", "abs(gi - gj) <= L*abs(xi - xj)")
_SAMPLES = [interpolation.Sample(Name(f"#x{i}"), Name(f"#f{i}"), Name(f"#g{i}"), False) for i in "ij"]


class Point(NamedTuple):
    """Where a function, or a member of a family, is asked. `spelling` tells apart the choices of a subgradient."""

    name: str
    member: Poly
    vector: Poly
    spelling: tuple[str, tuple[Poly, ...]] | None = None

    def atom(self, what: str, *position: Poly) -> Poly:
        text, places = self.spelling or ("", ())
        return make("value", self.member, self.vector, *places, *position, data=(self.name, what, text)).term


def _placeholder(name: Expr) -> Atom:
    assert isinstance(name, Name)
    return make("symbol", data=f"sample {name.name}")


def _point_of(atom: Atom) -> Point:
    name, what, text = atom.data
    places = atom.args[2:] if what in ("value", "outside") else atom.args[2:-1]
    return Point(name, atom.args[0], atom.args[1], (text, places) if text else None)


class UnknownFunctions:
    def __init__(self, translator: "Translator") -> None:
        self.translator, self.variables = translator, translator.statement.variables
        # The facts that have been handed out. The points that only they mention are of no interest.
        self.known: set[Poly] = set()
        self.plain: dict[int, Context] = {}
        self.pairs: dict[tuple[Point, Point, bool], list[Poly]] = {}
        self.translated: dict[tuple[Type, bool, bool], list[Poly]] = {}

    def kind(self, name: str) -> Type:
        kind = self.variables[name]
        return kind.element or kind

    def has_class(self, name: str) -> bool:
        return name in self.variables and self.kind(name).kind in (*FUNCTION_CLASSES, "convex_set")

    def mapped(self, name: str, args: list[Value], context: Context) -> Value:
        """Any function of numbers and vectors."""
        kinds = self.variables[name].signature
        if self.variables[name].span or any(kind.kind not in ("real", "vector") or kind.span for kind in kinds):
            raise Unsupported("an argument may be outside the map's domain")
        *inputs, output = (tuple(self.translator.integer(x, {}, context) for x in kind.sizes) for kind in kinds)
        if list(map(shape, args)) != inputs:
            raise Unsupported("an argument of another size")
        points = [arg if isinstance(arg, Poly) else as_vector(context, arg) for arg in args]
        atom = partial(make, "value", ZERO, *points, data=(name, "value", ""))
        return arrays.tabulated(context, output[0], lambda i, _: atom(i).term) if output else atom().term

    def size(self, name: str) -> Poly:
        return self.translator.integer(self.kind(name).args[0], {}, self.translator.root)

    def point(self, function: Expr, at: Expr | None, scope: "Scope", context: Context) -> Point:
        """With no place, the minimiser."""
        translator = self.translator
        match function:
            case Name(name) | Call("index", (Name(name), *_)) if not self.has_class(name) or name in scope:
                raise Unsupported("not a function of a class")
            case Name(name) if not (self.variables[name].span or self.variables[name].element):
                member = ZERO
            case Call("index", (Name(name), position)) if len(spans := self.variables[name].spans) == 1:
                member, first, last = (translator.integer(x, scope, context) for x in (position, *spans[0]))
                translator.needs(context, both(at_least(member, first), at_least(last, member)))
            case _:
                raise Unsupported("not a function")
        if at is None:
            return self.minimiser(name, member, context)
        value = translator.value(at, scope, context)
        if shape(value) != (self.size(name),):
            raise Unsupported("a point of another size")
        return Point(name, member, as_vector(context, value))

    def minimiser(self, name: str, member: Poly, context: Context) -> Point:
        index, _ = context.within(size := self.size(name))
        entry = make("symbol", member, index.term, data=f"argmin {name}").term
        return Point(name, member, words.vector(size, index, entry))

    def is_minimiser(self, point: Point, context: Context) -> bool:
        return point.vector == self.minimiser(point.name, point.member, context).vector and not point.spelling

    def spelled(self, point: Point, at: Expr, scope: "Scope", context: Context) -> Point:
        """A subgradient is chosen for each point as it is written, so equal points need not share one."""
        match at:
            case Call("argmin", _):
                return point
            case Name(name) if name not in scope:
                return point._replace(spelling=(name, ()))
            case Call("index", (Name(name), *places)) | Use(name, places) if name not in scope:
                positions = tuple(self.translator.integer(place, scope, context) for place in places)
                return point._replace(spelling=(f"{name}{type(at).__name__}", positions))
        raise Unsupported("a subgradient at a point without a name")

    def value(self, expr: Call, scope: "Scope", context: Context) -> Value:
        head, args = expr.head, expr.args
        if head == "argmin":
            point = self.point(args[0], None, scope, context)
            return arrays.from_vector(context, self.size(point.name), point.vector)
        function, at = args[::-1] if head in ("in", "project") else args
        point = self.point(function, at, scope, context)
        if head in ("apply", "in"):
            return point.atom("value") if head == "apply" else equal(point.atom("outside"))
        if self.kind(point.name).kind == "convex":
            point = self.spelled(point, at, scope, context)
        return self.image(point, head, context)

    def image(self, point: Point, what: str, context: Context) -> Array:
        is_zero = what == "grad" and self.is_minimiser(point, context)
        return arrays.tabulated(context, self.size(point.name), lambda i, _: ZERO if is_zero else point.atom(what, i))

    def facts(self, context: Context, gap: Poly, *, with_consequences: bool) -> list[Poly]:
        """Those that the context lacks."""
        if not any(atom.op == "value" for atom in gap.inside):
            return []
        stated = [fact for fact in context.facts if fact.op != "all" and fact not in self.known]
        found = self.facts_within(context, [gap], stated, [], with_consequences)
        new = [fact for fact in members("and", found) if fact not in context.facts]
        self.known.update(new)
        return new

    def facts_within(
        self,
        context: Context,
        goals: Sequence[Poly],
        stated: Sequence[Poly],
        outer: list[Point],
        with_consequences: bool,
    ) -> Iterator[Poly]:
        atoms = list(descendants([*goals, *stated], into_binders=True))
        found = (_point_of(x) for x in atoms if x.op == "value" and self.has_class(x.data[0]))
        closed = [point for point in dict.fromkeys(found) if is_closed(point.atom("value"))]
        # A subgradient's row also gives the value at its point.
        spelled = {point._replace(spelling=None) for point in closed if point.spelling}
        own = [point for point in closed if point not in outer and point not in spelled][:_MOST_POINTS]
        for a, b in itertools.product([*outer, *own], repeat=2):
            if (a in own or b in own) and a[:2] == b[:2]:
                yield from self.between(context, a, b, with_consequences)
        binders = [x for x in descendants(goals) if x.op in ("sum", "least", "greatest") and len(context.indices) < 2]
        for count in dict.fromkeys(binder.args[0] for binder in binders):
            index, inner = context.within(count)
            bodies = [body_at(binder, index.term) for binder in binders if binder.args[0] == count]
            if any(x.op == "value" for body in bodies for x in body.inside):
                for fact in self.facts_within(inner, bodies, [], [*outer, *own], with_consequences):
                    yield for_all(count, index, fact)

    def between(self, context: Context, a: Point, b: Point, with_consequences: bool) -> Iterator[Poly]:
        if self.kind(a.name).kind == "convex_set":
            yield from self.of_projection(context, a, b, with_consequences)
        elif a != b and self.is_member(a, context):
            # They rest on nothing that the context knows, so they serve again.
            plain = self.plain.setdefault(context.depth, Context(context.meter, (), context.depth))
            for is_consequence in (False, True)[: 1 + with_consequences]:
                if (key := (a, b, is_consequence)) not in self.pairs:
                    self.pairs[key] = list(self.of_class(plain, *key))
                yield from self.pairs[key]

    def of_class(self, context: Context, a: Point, b: Point, is_consequence: bool) -> Iterator[Poly]:
        kind, size = self.kind(a.name), self.size(a.name)
        index, inner = context.within(size)
        values, entries = {}, {}
        for sample, point in zip(_SAMPLES, (a, b), strict=True):
            values[_placeholder(sample.value)] = point._replace(spelling=None).atom("value")
            entries[_placeholder(sample.point)] = simplify(inner, words.entry(point.vector, index.term))
            entries[_placeholder(sample.gradient)] = leaf(self.image(point, "grad", context).at(index.term))
        for gap in self.templates(kind, self.is_minimiser(b, context), is_consequence):
            parts = split(gap, lambda atom: not atom.inside.isdisjoint(entries))
            terms = [substitute(parts.pop(ONE, ZERO), values)]
            for part, scale in parts.items():
                if part.op == "abs":
                    terms.append(scale * Length(context, size, substitute(part.args[0], entries)).value)
                else:
                    terms.append(scale * sum_over(size, index, substitute(part, entries)))
            yield at_least(simplify(context, total(terms)))

    def templates(self, kind: Type, is_minimiser: bool, is_consequence: bool) -> list[Poly]:
        """The class's inequalities on the line, where a product stands for an inner product, and |x| for a norm."""
        if (key := (kind, is_minimiser, is_consequence)) not in self.translated:
            samples = [_SAMPLES[0], _SAMPLES[1]._replace(is_minimiser=is_minimiser)]
            kinds = [Type("convex", kind.args[:1])] * (kind.kind == "smooth_convex") if is_consequence else [kind]
            found = [x for each in kinds for i, _, x in interpolation.pair_conditions(each, samples, True) if i == 0]
            names: dict[str, Expr] = {f"{x}{i}": Name(f"#{x}{i}") for x in "xfg" for i in "ij"}
            if is_consequence and kind.kind in ("smooth", "smooth_convex"):
                found += [tree.substitute(parse(text, "for"), names | {"L": kind.args[1]}) for text in _CONSEQUENCES]
            scope = {f"#{name}": _placeholder(x).term for name, x in names.items()}
            conditions = [self.translator.condition(x, scope, self.translator.root) for x in found]
            self.translated[key] = [x.args[0] for x in conditions if x.op == "ge"]
        return self.translated[key]

    def is_member(self, point: Point, context: Context) -> bool:
        ends = [[self.translator.integer(x, {}, context) for x in span] for span in self.variables[point.name].spans]
        return all(context.knows(point.member - first) and context.knows(last - point.member) for first, last in ends)

    def of_projection(self, context: Context, a: Point, b: Point, with_consequences: bool) -> Iterator[Poly]:
        """The projection of a is in the set, and makes an obtuse angle with b, if that is in it, and with its own."""
        near, other = (as_vector(context, self.image(point, "project", context)) for point in (a, b))
        inside = equal(b.atom("outside"))
        if a == b:
            yield equal(a._replace(vector=near).atom("outside"))
        for member in [other] * (a != b and not context.decides(inside)) + [b.vector] * context.decides(inside):
            yield at_least(simplify(context, words.inner(near - a.vector, member - near)))
        if with_consequences and a != b:
            image = b.vector if context.decides(inside) else other
            before, after = a.vector - b.vector, near - image
            yield at_least(simplify(context, words.inner(before, before) - words.inner(after, after)))
