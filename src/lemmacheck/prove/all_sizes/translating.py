"""Turns a statement into terms, and proves on the way that everything it reads is defined."""

import contextlib
import functools
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence

from lemmacheck.errors import Unsupported
from lemmacheck.meaning.ranges import is_endless
from lemmacheck.prove.all_sizes import arrays, conditions, operations, words
from lemmacheck.prove.all_sizes.arrays import Array, Matrix, Value, as_array, as_number, shape
from lemmacheck.prove.all_sizes.conditions import FALSE, TRUE, at_least, both, either, for_all, in_range, negation
from lemmacheck.prove.all_sizes.context import Context
from lemmacheck.prove.all_sizes.functions import PI, exponential, extreme
from lemmacheck.prove.all_sizes.operations import Operations
from lemmacheck.prove.all_sizes.rearranging import canonical
from lemmacheck.prove.all_sizes.recursions import Recursions
from lemmacheck.prove.all_sizes.simplifying import simplify
from lemmacheck.prove.all_sizes.sums import extreme_over, product_over, sum_over
from lemmacheck.prove.all_sizes.terms import ONE, ZERO, Atom, Poly, has_local_index, make, poly, total
from lemmacheck.prove.all_sizes.unknown_functions import UnknownFunctions
from lemmacheck.syntax.printer import show
from lemmacheck.syntax.statement import Statement
from lemmacheck.syntax.tree import Call, Compare, Constant, Doubted, Each, Expr, Loop, Name, Number, Use, is_call, walk

# Tries to prove a condition: briefly if it is only a guess.
Holds = Callable[[Context, Poly, bool], bool]
Scope = Mapping[str, Value]
_STEPS_PER_EXPRESSION = 0.05
_EXTREMES = {"min": "least", "inf": "least", "max": "greatest", "sup": "greatest"}
_NEUTRAL = {"sum": ZERO, "prod": ONE, "all": TRUE, "any": FALSE}
_BINDERS = {"sum": sum_over, "prod": product_over, "all": for_all, "any": conditions.for_some}


class Translator:
    """`root` is what is known of the variables so far."""

    def __init__(self, statement: Statement, root: Context, holds: Holds) -> None:
        self.statement, self.root, self.holds = statement, root, holds
        self.names: dict[str, Value] = {}
        # The vectors whose Euclidean length the statement takes, since expanding their squares hides them.
        self.norms: dict[Array, Poly] = {}
        self.operations = Operations(self.require, self.needs)
        self.solutions: dict[tuple[Poly, Poly], str] = {}
        self.recursions = Recursions(self)
        self.unknown_functions = UnknownFunctions(self)
        self.calls: dict[tuple[str, tuple[Value, ...], Context, bool], Value] = {}
        # While a recursion's range is being guessed, requirements are listed here and not proved.
        self.postponed: list[Poly] | None = None
        # While an assumption is being translated: the conditions without which it would have no value.
        self.granted: list[tuple[Context, Poly]] | None = None

    def assumed(self, assumption: Expr) -> list[Poly]:
        """A point where an assumption has no value is outside the domain, so that need not be ruled out."""
        if isinstance(assumption, Doubted):
            return [self.condition(assumption, {}, self.root)]
        with self.taking_values_for_granted() as granted:
            condition = self.condition(assumption, {}, self.root)
        learnt = [inner.generalised(need, self.root) for inner, need in granted if not inner.decides(need)]
        return [*(learnt if learnt and self.is_read_in_full(assumption) else ()), condition]

    @contextlib.contextmanager
    def taking_values_for_granted(self) -> Iterator[list[tuple[Context, Poly]]]:
        before, self.granted = self.granted, []
        try:
            yield self.granted
        finally:
            self.granted = before

    def is_read_in_full(self, assumption: Expr) -> bool:
        """Whether every part is evaluated wherever it holds, apart from those that a branch or a filter guards."""
        while isinstance(assumption, Call) and assumption.head == "all" and isinstance(assumption.args[0], Each):
            if any(loop.filters for loop in assumption.args[0].loops):
                return False
            assumption = assumption.args[0].body
        return not any(
            (isinstance(part, Use) and part.name in self.statement.functions)
            or (isinstance(part, Name) and part.name in self.statement.values)
            or (isinstance(part, Call) and part.head in ("all", "any", "len"))
            or (isinstance(part, Call) and part.head == "index" and not isinstance(part.args[0], (Name, Call)))
            for part in walk(assumption)
        )

    def needs(self, context: Context, condition: Poly) -> None:
        """For a condition without which there is no value, as against one that is merely enough for a value."""
        if self.granted is None or self.postponed is not None or self.recursions.is_defining:
            self.require(context, condition)
        else:
            self.granted.append((context, condition))

    def require(self, context: Context, condition: Poly) -> None:
        if self.postponed is not None:
            self.postponed += conditions.members("and", [condition])
        elif not self.holds(context, condition, False):
            raise Unsupported(f"could not show that {condition!r}")
        elif not context.decides(condition):
            self.learn(context, condition)

    def is_root(self, context: Context) -> bool:
        """Whether what holds in the context holds wherever the assumptions do."""
        return self.postponed is None and not context.depth and set(context.facts) <= set(self.root.facts)

    def learn(self, context: Context, condition: Poly) -> None:
        if self.is_root(context) and not self.recursions.is_defining:
            self.root = self.root.assuming(condition)

    def number(self, expr: Expr, scope: Scope, context: Context) -> Poly:
        return as_number(self.value(expr, scope, context))

    def condition(self, expr: Expr, scope: Scope, context: Context) -> Poly:
        return both(self.number(expr, scope, context))

    def integer(self, expr: Expr, scope: Scope, context: Context) -> Poly:
        if not (term := self.number(expr, scope, context)).is_integer:
            raise Unsupported("an index or a bound may be no integer")
        return term

    def value(self, expr: Expr, scope: Scope, context: Context) -> Value:
        context.meter.charge(_STEPS_PER_EXPRESSION)
        match expr:
            case Number(value):
                return poly(value)
            case Name(name) if name in scope or name in self.names:
                return scope[name] if name in scope else self.names[name]
            case Name(name) if name in self.statement.values:
                return self.defined_as(name, self.statement.values[name].body, {}, context)
            case Constant("pi" | "e" as name):
                return PI.term if name == "pi" else exponential(ONE)
            case Compare(terms, relations):
                sides = [self.value(term, scope, context) for term in terms]
                links = zip(itertools.pairwise(sides), relations, strict=True)
                return both(*(self.comparison(context, a, symbol, b) for (a, b), symbol in links))
            case Use(name, args) if name in self.statement.functions:
                values = [self.value(arg, scope, context) for arg in args]
                if name in self.statement.recursive:
                    return self.recursions.call(name, values, context)
                return self.body_of(name, values, context)
            case Use(name, args) if self.statement.variables[name].kind == "map":
                values = [self.value(arg, scope, context) for arg in args]
                return arrays.entrywise(context, values, functools.partial(self.mapped, name))
            case Use(name, args) if self.statement.variables[name].kind == "function":
                return self.unknown_functions.mapped(name, [self.value(arg, scope, context) for arg in args], context)
            case Use(name, (point,)):
                return self.unknown_functions.value(Call("apply", (Name(name), point)), scope, context)
            case Call("apply" | "grad" | "in" | "project", (_, _)) | Call("argmin", (Name() | Call("index", _),)):
                return self.unknown_functions.value(expr, scope, context)
            case Each(body, (Loop(name, source, ()),)):
                members = self.members(source, scope, context)
                return arrays.tabulated(
                    context, members.length, lambda i, inner: self.value(body, {**scope, name: members.at(i)}, inner)
                )
            case Call():
                return self.call(expr, scope, context)
        raise Unsupported("this expression is not known for every size")

    def mapped(self, name: str, context: Context, args: list[Poly]) -> Poly:
        """A map is a function symbol. One that gives signs gives those of such a symbol."""
        *inputs, output = map(show, self.statement.variables[name].args)
        if "sign" in inputs or any(space == "int" and not x.is_integer for space, x in zip(inputs, args, strict=True)):
            raise Unsupported("an argument may be outside the map's domain")
        value = make("call", *args, data=name, integer=output == "int").term
        return 2 * conditions.above(value) - 1 if output == "sign" else value

    def body_of(self, name: str, values: Sequence[Value], context: Context) -> Value:
        let = self.statement.functions[name]
        return self.defined_as(f"{name}()", let.body, dict(zip(let.parameters, values, strict=True)), context)

    def defined_as(self, name: str, body: Expr, scope: Scope, context: Context) -> Value:
        if self.postponed is not None or self.recursions.is_defining:
            return self.value(body, scope, context)
        if (key := (name, tuple(scope.values()), context, self.granted is None)) not in self.calls:
            self.calls[key] = self.value(body, scope, context)
        return self.calls[key]

    def comparison(self, context: Context, a: Value, symbol: str, b: Value) -> Poly:
        if symbol == "==" and (isinstance(a, Matrix) or isinstance(b, Matrix)):
            gap = arrays.leaf(a if b == ZERO else self.operations.entrywise(context, "-", a, b))
            return conditions.equal(words.magnitude(simplify(context, gap)))
        if symbol == "!=" and (shape(a) or shape(b)):
            return negation(self.comparison(context, a, "==", b))
        if not shape(a) and not shape(b):
            return conditions.compared(as_number(a), symbol, as_number(b))
        if isinstance(a, Matrix) or isinstance(b, Matrix):
            raise Unsupported("a comparison of matrices")
        gaps = self.operations.entrywise(context, "-", a, b)
        return arrays.folded(
            context, arrays.with_leaf(gaps, conditions.compared(arrays.leaf(gaps), symbol, ZERO)), for_all
        )

    def call(self, expr: Call, scope: Scope, context: Context) -> Value:
        head, args = expr.head, expr.args
        if head in (*_EXTREMES, *_NEUTRAL, "mean") and len(args) == 1:
            return self.aggregated(head, args[0], scope, context)
        match head:
            case "and" | "or" | "implies":
                parts: list[Poly] = []
                for arg in args:
                    part = self.condition(arg, scope, context)
                    parts.append(negation(part) if head == "implies" and not parts else part)
                    if parts[-1] == (FALSE if head == "and" else TRUE):
                        break
                    context = context.assuming(parts[-1] if head == "and" else negation(parts[-1]))
                return (both if head == "and" else either)(*parts)
            case "not":
                return negation(self.condition(args[0], scope, context))
            case "if":
                return self.branch(args, scope, context)
            case "index" if is_call(args[0], "singular") and args[1:] == (Number(ZERO.offset),):
                return self.call(Call("opnorm", args[0].args), scope, context)
            case "index":
                positions = args[1:]
                return self.indexed(self.value(args[0], scope, context), positions, scope, context)
            case "@" if isinstance(args[0], Call) and args[0].head == "inv":
                matrix, vector = (self.value(arg, scope, context) for arg in (args[0].args[0], args[1]))
                if (solution := self.fixed_point(matrix, vector)) is not None:
                    return solution
            case "range" | "..":
                return self.members(expr, scope, context)
            case "len" if isinstance(args[0], Each):
                return self.aggregated("sum", Each(Number(ONE.offset), args[0].loops), scope, context)
            case "norm":
                x = self.value(args[0], scope, context)
                if arrays.rank(x) > 1:
                    raise Unsupported("the norm of a matrix")
                if args[1:] == (Constant("inf"),):
                    return self.operations.extreme(context, "greatest", self.operations.entrywise(context, "abs", x))
                p = self.number(args[1], scope, context) if args[1:] else poly(2)
                length = self.operations.norm(context, x, p)
                if p == poly(2) and isinstance(x, Array) and self.is_root(context):
                    self.norms[x] = length
                    self.learn(context, at_least(as_number(self.operations.on_vectors(context, "dot", [x, x]))))
                return length
        values = [self.value(arg, scope, context) for arg in args]
        if head == "list":
            return self.listed(values, context)
        if head in operations.ENTRYWISE:
            return self.operations.entrywise(context, head, *values)
        if head == "loewner" and ZERO in values and (sizes := shape(values[0]) or shape(values[1]))[1:]:
            values = [Matrix(sizes[0], sizes[1], ZERO) if value == ZERO else value for value in values]
        return self.operations.on_tensors(context, head, values)

    def fixed_point(self, matrix: Value, vector: Value) -> Array | None:
        """inv(I - B) @ r for a table B >= 0 whose rows add up to less than 1: the one solution of v = r + B v."""
        root, terms = self.root, [arrays.leaf(matrix), arrays.leaf(vector), *shape(matrix)]
        if arrays.rank(vector) != 1 or shape(matrix) != shape(vector) * 2 or any(map(has_local_index, terms)):
            return None
        if not any(atom.op == "stack" for atom in terms[0].inside) or (terms[0].sign and isinstance(matrix, Matrix)):
            return None
        size = shape(vector)[0]
        (i, rows), whole = root.within(size), arrays.as_matrix(root, matrix).term
        (j, entries), rest = rows.within(size), words.identity(size) - whole
        weight = simplify(entries, words.inner(words.unit(size, i.term), rest, words.unit(size, j.term)))
        mass = canonical(rows, simplify(rows, sum_over(size, j, weight)))
        if not (entries.knows(weight) and rows.knows(1 - mass, strictly=True)):
            return None
        name = self.solutions.setdefault((whole, terms[1]), f"solution {len(self.solutions)}")
        solution = arrays.tabulated(root, size, lambda k, _: make("symbol", k, data=name).term)
        here, there, reward = (
            arrays.leaf(as_array(root, x).at(k.term)) for x, k in ((solution, i), (solution, j), (vector, i))
        )
        expected = canonical(rows, simplify(rows, sum_over(size, j, weight * there)))
        self.root = root.assuming(for_all(size, i, conditions.equal(here, reward + expected)))
        return solution

    def listed(self, values: list[Value], context: Context) -> Array:
        if not values or any(isinstance(v, Matrix) or shape(v) != shape(values[0]) for v in values):
            raise Unsupported("a list of unlike entries")

        def entry(i: Poly, _: Context) -> Value:
            term = total(conditions.equal(i, k) * arrays.leaf(value) for k, value in enumerate(values))
            return arrays.with_leaf(values[0], term)

        return arrays.tabulated(context, poly(len(values)), entry)

    def branch(self, args: Sequence[Expr], scope: Scope, context: Context) -> Value:
        test = context.truth(self.condition(args[0], scope, context))
        if test in (TRUE, FALSE):
            return self.value(args[1 if test == TRUE else 2], scope, context)
        then = self.value(args[1], scope, context.assuming(test))
        otherwise = self.value(args[2], scope, context.assuming(negation(test)))
        if shape(then) != shape(otherwise) or any(isinstance(value, Matrix) for value in (then, otherwise)):
            raise Unsupported("the branches may differ in shape")
        return arrays.entrywise(context, [then, otherwise], lambda _, pair: conditions.chosen(test, *pair))

    def indexed(self, value: Value, positions: Sequence[Expr], scope: Scope, context: Context) -> Value:
        if not positions:
            return value
        array = as_array(context, value)
        match positions[0]:
            case Call("slice", ends):
                start, stop = (array.length if e == Constant("inf") else self.integer(e, scope, context) for e in ends)
                self.require(context, both(at_least(start), at_least(stop, start), at_least(array.length, stop)))
                return arrays.tabulated(
                    context,
                    stop - start,
                    lambda i, inner: self.indexed(array.at(start + i), positions[1:], scope, inner),
                )
        position = self.integer(positions[0], scope, context)
        self.needs(context, in_range(position, array.length))
        found = self.indexed(array.at(position), positions[1:], scope, context)
        return simplify(context, found) if isinstance(found, Poly) else found

    def members(self, source: Expr, scope: Scope, context: Context) -> Array:
        """What a loop ranges over."""
        if is_endless(source):
            raise Unsupported("an endless range")
        match source:
            case Call("range" | ".." as head, ends) if len(ends) < 3:
                *start, stop = [self.integer(end, scope, context) for end in ends]
                count = stop - total(start) + int(head == "..")
                count = count if context.decides(at_least(count)) else simplify(context, extreme("max", count, ZERO))
                return arrays.tabulated(context, count, lambda i, _: i + total(start))
            case Call("range", _):
                raise Unsupported("a range with a step")
        return as_array(context, self.value(source, scope, context))

    def aggregated(self, head: str, source: Expr, scope: Scope, context: Context) -> Value:
        if head == "mean":
            loops = source.loops if isinstance(source, Each) else (Loop("", source),)
            count = self.looped("sum", Number(ONE.offset), loops, scope, context)
            return self.operations.entrywise(context, "/", self.aggregated("sum", source, scope, context), count)
        if isinstance(source, Each):
            return self.looped(head, source.body, source.loops, scope, context)
        value = self.value(source, scope, context)
        if head in _EXTREMES and shape(value):
            return self.operations.extreme(context, _EXTREMES[head], value)
        if head in ("all", "any") and arrays.rank(value) < 2:
            return both(arrays.folded(context, value, _BINDERS[head]))
        array = as_array(context, value)
        index, _ = context.within(array.length)
        return self.bound(head, array.length, index, array.at(index.term), context)

    def looped(self, head: str, body: Expr, loops: Sequence[Loop], scope: Scope, context: Context) -> Value:
        if not loops:
            return self.value(body, scope, context)
        members = self.members(loops[0].source, scope, context)
        index, inner = context.within(members.length)
        scope, kept = {**scope, loops[0].name: members.at(index.term)}, TRUE
        for test in loops[0].filters:
            kept = both(kept, self.condition(test, scope, inner.assuming(kept)))
        term = self.looped(head, body, loops[1:], scope, inner.assuming(kept) if kept != TRUE else inner)
        if kept != TRUE:
            if head in _EXTREMES:
                raise Unsupported("an extreme with a filter")
            leaf = arrays.leaf(term)
            term = arrays.with_leaf(
                term, kept * leaf if head == "sum" else conditions.chosen(kept, leaf, _NEUTRAL[head])
            )
        return self.bound(head, members.length, index, term, context)

    def with_positive_factors(self, context: Context, count: Poly, index: Atom, factor: Poly) -> Context:
        """A product of such factors is the exponential of a sum, which every rule for sums can use."""
        inner, positive = context.within(count)[1], conditions.above(factor)
        if len(factor.terms) < 2 or inner.decides(positive) or not self.holds(inner, positive, True):
            return context
        self.learn(context, everywhere := for_all(count, index, positive))
        return context.assuming(everywhere)

    def bound(self, head: str, count: Poly, index: Atom, term: Value, context: Context) -> Value:
        if (head != "sum" and shape(term)) or any(index in size.inside for size in shape(term)):
            raise Unsupported(f"`{head}` of arrays")
        if head in _EXTREMES:
            (self.needs if head in ("min", "max") else self.require)(context, conditions.above(count))
        if head == "prod" and not self.recursions.is_defining and self.postponed is None:
            context = self.with_positive_factors(context, count, index, arrays.leaf(term))
        binder = _BINDERS.get(head) or functools.partial(extreme_over, _EXTREMES[head])
        result = binder(count, index, arrays.leaf(term))
        is_plain = head in ("all", "any") or isinstance(term, Array)
        return arrays.with_leaf(term, result if is_plain else simplify(context, result))
