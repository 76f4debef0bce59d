"""The typing pass: gives every part of a statement its sort, or refuses it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias

from lemmacheck import limits
from lemmacheck.errors import ClaimError, TooLarge
from lemmacheck.meaning import interpolation, ranges, wide_ranges
from lemmacheck.meaning.interpolation import asked_of
from lemmacheck.meaning.laws import AVERAGES, INFORMATION, drawn_from, draws_in, is_event, pins_a_density
from lemmacheck.meaning.signatures import (
    block_axes,
    block_rows,
    have_one_shape,
    mismatch,
    require_comparable,
    result_of,
)
from lemmacheck.meaning.sorts import (
    CONDITION,
    NUMBER,
    UNKNOWN,
    Axis,
    Sort,
    array,
    axes_of,
    either,
    sort_of_variable,
    span_axis,
)
from lemmacheck.syntax.building import ONE, ZERO, minus
from lemmacheck.syntax.printer import show
from lemmacheck.syntax.statement import Definition, Statement
from lemmacheck.syntax.tree import (
    Call,
    Compare,
    Constant,
    Each,
    Expr,
    Loop,
    Name,
    Number,
    Term,
    Use,
    free_names,
    is_call,
    is_choice,
    is_infinity,
    is_wide,
    number,
    split_given,
    walk,
)
from lemmacheck.syntax.types import FUNCTION_CLASSES, LAWS, SPACES, TABLED, Type

# The sorts of the parameters and indices that are in scope.
Scope: TypeAlias = Mapping[str, Sort]

# Past so many sorts of arguments, the lengths of a recursive function's arguments are taken to vary.
_MOST_INSTANCES = 12
_OF_A_CLASS = FUNCTION_CLASSES, 'Declare it, as in for = { f = "smooth_convex(d, L)" }; for a formula use diff.'
_OF_A_SET = ("convex_set",), 'Declare for = { C = "convex_set(d)" }, or write bounds such as 0 < x <= 1.'
# For each question, the kinds that it can be asked of, and advice.
_ASKED = {
    **dict.fromkeys(("grad", "argmin"), _OF_A_CLASS),
    **dict.fromkeys(("project", "in"), _OF_A_SET),
    "argmax": ((), "Write argmax(x[i] for i in 1..n)."),
    "apply": ((*FUNCTION_CLASSES, "function"), 'Write `*` for a product, or declare f = "smooth_convex(d, L)[1..n]".'),
}


class Typing:
    """A `let` function has no sort of its own: it is typed once for each list of sorts that it is called with."""

    def __init__(self, statement: Statement) -> None:
        self.statement = statement
        self.instances: dict[tuple[str, bool], dict[tuple[Sort, ...], Sort]] = {}
        self.active: list[Definition] = []
        # By identity, since hashing a tree walks all of it. Holding the tree keeps its identity its own.
        self.known: dict[int, tuple[Expr, Scope, Sort]] = {}
        derivatives = (part for expr in statement.expressions for part in walk(expr) if is_call(part, "diff"))
        self.moving = {show(part.args[1]) for part in derivatives if isinstance(part, Call)}

    def check(self) -> "Typing":
        for kind in self.statement.variables.values():
            self.parameters_of(kind, {}, may_be_random=False)
        for condition in (*self.statement.assumptions, self.statement.goal):
            self.condition(condition, {})
        return self

    def parameters_of(self, kind: Type, scope: Scope, may_be_random: bool) -> list[Sort]:
        weights = kind.law.args[:1] if kind.law.kind == "categorical" else ()
        arrays = kind.law.args if self.coordinates(kind.law, scope) else ()
        is_last = [Constant("inf")] if kind.spans else []
        sorts = [NUMBER if parameter in is_last else self.number(parameter, scope) for parameter in kind.parameters]
        for parameter, sort in zip(kind.parameters, sorts, strict=True):
            if sort.chance and not may_be_random:
                problem = f"this parameter of `{kind.kind}` depends on chance"
                raise ClaimError(problem, "Give it a fixed value, or write E(... for z ~ law).", parameter.place)
            if parameter in weights and sort.kind != "unknown":
                if sort.rank != 1:
                    remedy = 'Declare p = "simplex(n)", or name a law, as in normal(0, 1).'
                    raise ClaimError(f"`{show(parameter)}` is no probability vector", remedy, parameter.place)
                require_origin(parameter, sort.axes[0], parameter)
            elif sort.rank and parameter not in arrays:
                remedy = "Give one number" + ", or a covariance such as eye(d)" * (kind.law.kind == "normal")
                raise ClaimError(f"this parameter of `{kind.kind}` is an array", f"{remedy}.", parameter.place)
        return sorts

    def coordinates(self, law: Type, scope: Scope) -> tuple[Axis, ...]:
        """The axis of one draw, if it is a vector."""
        if law.kind != "multinormal":
            return ()
        mean, covariance = (self.number(arg, scope) for arg in law.args)
        if covariance.rank != 2 or not (mean.kind == "zero" or have_one_shape([mean, array(covariance.axes[0])])):
            raise mismatch("`normal`", [mean, covariance], "Give a vector or 0, and a square matrix.", law.args[1])
        return mean.axes or covariance.axes[:1]

    def guess(self, expr: Expr, scope: Scope) -> Sort:
        """For a part that may be unfinished or unused, and so need not be well typed."""
        try:
            return self.sort(expr, scope)
        except ClaimError:
            return UNKNOWN

    def parameters(self, let: Definition) -> Scope:
        """What each parameter may be, over all the calls that have been typed."""
        calls = self.instances.get((let.name, True), {})
        return {name: either(args[i] for args in calls) for i, name in enumerate(let.parameters)}

    def looped(self, scope: Scope, loop: Loop) -> Scope:
        if is_wide(loop.source):
            return {**scope, loop.name: wide_ranges.sort_of_index(loop)}
        if law := drawn_from(loop):
            return {**scope, loop.name: array(*self.coordinates(law, scope))}
        if ranges.is_endless(loop.source):
            return {**scope, loop.name: NUMBER}
        if isinstance(loop.source, Name) and loop.source.name not in scope and self.kind(loop.source.name) in SPACES:
            return {**scope, loop.name: Sort("point", space=loop.source.name)}
        source = self.value(loop.source, scope)
        if not source.rank and source.kind != "unknown":
            problem = f"cannot range over the number `{show(loop.source)}`"
            raise ClaimError(problem, "Write range(n) or 1..n.", loop.source.place)
        if is_call(loop.source, "range", "..", "indices"):
            # The range may be random, but each turn has one index.
            return {**scope, loop.name: NUMBER}
        return {**scope, loop.name: replace(source, axes=source.axes[1:], is_row=False)}

    def rewritten(self, expr: Expr, change: Callable[[Expr, Expr, Scope], Expr], scope: Scope) -> Expr:
        """Rebuilds from the leaves up. `change` gets each rebuilt part, that part as it was, and its scope."""
        new = expr
        match expr:
            case Call("integral" | "limit", (body, Name(name) as x, *ends)):
                inside = self.rewritten(body, change, {**scope, name: NUMBER})
                new = replace(expr, args=(inside, x, *(self.rewritten(end, change, scope) for end in ends)))
            case Call(_, args) | Use(_, args):
                new = replace(expr, args=tuple([self.rewritten(arg, change, scope) for arg in args]))
            case Compare(terms, _):
                new = replace(expr, terms=tuple([self.rewritten(term, change, scope) for term in terms]))
            case Each(body, loops):
                inner, rebuilt = scope, []
                for loop in loops:
                    source = self.rewritten(loop.source, change, inner)
                    try:
                        inner = self.looped(inner, loop)
                    except ClaimError:
                        inner = {**inner, loop.name: UNKNOWN}
                    rebuilt.append(
                        Loop(loop.name, source, tuple(self.rewritten(f, change, inner) for f in loop.filters))
                    )
                new = replace(expr, body=self.rewritten(body, change, inner), loops=tuple(rebuilt))
        return change(new, expr, scope)

    def mapped(self, change: Callable[[Expr, Expr, Scope], Expr], statement: Statement | None = None) -> Statement:
        """The statement, or one with its variables and definitions, with each expression and caption `rewritten`."""
        statement = statement or self.statement
        lets = [
            replace(let, body=self.rewritten(let.body, change, self.parameters(let))) for let in statement.definitions
        ]
        return replace(
            statement,
            definitions=tuple(lets),
            assumptions=tuple(self.rewritten(assumption, change, {}) for assumption in statement.assumptions),
            goal=self.rewritten(statement.goal, change, {}),
            captions=tuple(side._replace(expr=self.rewritten(side.expr, change, {})) for side in statement.sides),
        )

    def may_be_array(self, expr: Expr, scope: Scope) -> bool:
        sort = self.guess(expr, scope)
        return sort.rank > 0 or sort.kind == "unknown"

    def kind(self, name: str) -> str | None:
        return self.statement.variables[name].kind if name in self.statement.variables else None

    def sort(self, expr: Expr, scope: Scope) -> Sort:
        known = self.known.get(id(expr))
        if known is None or known[1] is not scope:
            known = self.known[id(expr)] = expr, scope, self.inferred(expr, scope)
        return known[2]

    def value(self, expr: Expr, scope: Scope) -> Sort:
        """Of anything but a point."""
        if (sort := self.sort(expr, scope)).kind == "point":
            remedy = "Points can be compared with == and !=, measured with dist, and passed to maps."
            raise ClaimError(f"`{show(expr)}` is a point of {sort.space}, not a number", remedy, expr.place)
        return sort

    def number(self, expr: Expr, scope: Scope) -> Sort:
        """As in Python, a condition counts as 1 or 0."""
        sort = self.value(expr, scope)
        return replace(sort, kind="number") if sort.kind == "condition" else sort

    def condition(self, expr: Expr, scope: Scope) -> Sort:
        sort = self.value(expr, scope)
        if sort.kind != "unknown" and (sort.kind != "condition" or sort.rank):
            remedy = "Wrap it in all(...) or any(...)." if sort.kind == "condition" else "Compare it, as in `... >= 0`."
            raise ClaimError(f"`{show(expr)[:60]}` is not a single condition", remedy, expr.place)
        return sort

    def inferred(self, expr: Expr, scope: Scope) -> Sort:
        match expr:
            case Name(name):
                return scope[name] if name in scope else self.named(name, expr)
            case Number(value):
                return NUMBER if value else Sort("zero")
            case Constant("pi" | "e"):
                return NUMBER
            case Compare():
                return self.comparison(expr, scope)
            case Each():
                return self.comprehension(expr, scope)
            case Use(name, args):
                sorts = tuple([self.sort(arg, scope) for arg in args])
                if isinstance(expr, Term):
                    self.require_counter(args[0], scope)
                if name in self.statement.functions:
                    return self.defined(self.statement.functions[name], sorts)
                return self.applied(name, sorts, expr).varying_with([*sorts, Sort(uses=frozenset([name]))])
            case Call():
                return self.called(expr, scope)
        remedy = "Compare with it, or use it in norm(x, inf), in an interval, or as an end of an integral."
        raise ClaimError("`inf` is not a number", remedy, expr.place)

    def require_counter(self, position: Expr, scope: Scope) -> None:
        while is_call(position, "+", "-", "*"):
            self.require_counter(position.args[1], scope)
            position = position.args[0]
        if isinstance(position, Name) and position.name not in scope and self.kind(position.name) == "real":
            remedy = f'Declare for = {{ {position.name} = "int" }}, and assume {position.name} >= 0.'
            raise ClaimError(f"`{position.name}` counts terms, so it must be an integer", remedy, position.place)

    def named(self, name: str, expr: Expr) -> Sort:
        if name in self.statement.values:
            return self.defined(self.statement.values[name], ())
        if not (kind := self.statement.variables.get(name)):
            return NUMBER
        if kind.kind == "convex_set":
            raise ClaimError(f"`{name}` is not a value", f"Write x in {name}, or project(x, {name}).", expr.place)
        if kind.is_function or kind.kind in SPACES:
            remedy = (
                f"Call it: {name}{'[i]' * len(kind.spans)}(x)."
                if kind.is_function
                else f"Range over it: `for z in {name}`."
            )
            raise ClaimError(f"`{name}` is not a value", remedy, expr.place)
        sort = sort_of_variable(name, kind)
        sort = replace(sort, axes=(*sort.axes, *self.coordinates(kind.law, {})))
        return replace(sort, uses=frozenset([name])) if name in self.moving else sort

    def defined(self, let: Definition, args: tuple[Sort, ...]) -> Sort:
        """A recursive function's sorts are the least fixed point, from `unknown` up."""
        results = self.instances.setdefault((let.name, bool(args)), {})
        is_recursive = bool(args) and let.name in self.statement.recursive
        if is_recursive and len(results) > _MOST_INSTANCES:
            args = tuple(replace(arg, axes=tuple(Axis(axis.first) for axis in arg.axes)) for arg in args)
        if args in results:
            return results[args]
        results[args] = UNKNOWN
        if self.active and self.active[-1] is let:
            return UNKNOWN
        self.active.append(let)
        try:
            before = None
            others = (
                [self.instances.setdefault((name, True), {}) for name in self.statement.cycle_of(let.name)]
                if is_recursive
                else []
            )
            settled = [set(instances) for instances in others]
            while before != results:
                before = dict(results)
                for instances, kept in zip(others, settled, strict=True):
                    # What the rest of a cycle was given rests on an earlier guess at this function.
                    for stale in instances.keys() - kept if instances is not results else ():
                        del instances[stale]
                for sorts in before if is_recursive else [args]:
                    found = self.sort(let.body, dict(zip(let.parameters, sorts, strict=False)))
                    results[sorts] = either([results[sorts], found])
                if not is_recursive:
                    break
        except ClaimError:
            results.clear()
            raise
        finally:
            self.active.pop()
        return results[args]

    def applied(self, name: str, args: Sequence[Sort], expr: Expr) -> Sort:
        """The value of a map, or of a function of a class."""
        kind = self.statement.variables[name]
        if kind.kind == "function":
            *domains, value = (array(*axes_of(part)) for part in kind.signature)
            fitting = (
                arg.kind in ("zero", "unknown") or (not arg.space and have_one_shape([arg, domain]))
                for arg, domain in zip(args, domains, strict=False)
            )
            if len(args) != len(domains) or not all(fitting):
                raise mismatch(f"`{name}`", args, f"It is a {kind}.", expr)
            return value
        if kind.kind != "map":
            if len(args) != 1:
                raise ClaimError(f"`{name}` takes one point", f"Write {name}(x).", expr.place)
            self.require_point(name, args[0], expr)
            return NUMBER
        *inputs, output = map(show, kind.args)
        if len(args) != len(inputs):
            problem = f"`{name}` takes {len(inputs)} arguments, and has {len(args)}"
            raise ClaimError(problem, f"It is a {kind}.", expr.place)
        for wanted, arg in zip(inputs, args, strict=True):
            fits = arg.space == wanted if self.kind(wanted) in SPACES else arg.kind in ("number", "zero")
            if arg.kind != "unknown" and (arg.rank or not fits):
                raise ClaimError(f"`{name}` takes an argument in `{wanted}`", f"It is a {kind}.", expr.place)
        return Sort("point", space=output) if self.kind(output) in SPACES else NUMBER

    def domain(self, name: str) -> Sort:
        """A function on R^1 takes plain numbers, unless the claim has arrays of that size to give it."""
        size = self.statement.variables[name].args[0]
        has_arrays = any(size in kind.sizes for kind in self.statement.variables.values() if not kind.is_tabled)
        return NUMBER if size == ONE and not has_arrays else array(Axis(0, size))

    def require_point(self, name: str, point: Sort, expr: Expr) -> None:
        if point.kind not in ("zero", "unknown") and (point.space or not have_one_shape([point, self.domain(name)])):
            problem = f"`{name}` takes {self.domain(name)}, and has {point}"
            raise ClaimError(problem, 'Declare its points with the same size, as in x = "vector(d)".', expr.place)

    def comparison(self, expr: Compare, scope: Scope) -> Sort:
        sorts = [NUMBER if is_infinity(term) else self.sort(term, scope) for term in expr.terms]
        spaces = {sort.space for sort in sorts if sort.kind != "unknown"}
        if any(spaces) and (len(spaces) > 1 or not set(expr.relations) <= {"==", "!="}):
            self.value(next(term for term, sort in zip(expr.terms, sorts, strict=True) if sort.space), scope)
        for i, relation in enumerate(expr.relations):
            require_comparable(sorts[i], relation, sorts[i + 1], expr)
        return CONDITION.varying_with(sorts)

    def comprehension(self, expr: Each, scope: Scope) -> Sort:
        outer, inputs, axes = scope, [], []
        for loop in expr.loops:
            if is_wide(loop.source):
                raise wide_ranges.misplaced(loop)
            if ranges.is_endless(loop.source):
                raise ranges.misplaced(loop)
            if drawn_from(loop):
                remedy = "Write E(f[i] for i ~ p) or P(i > 2 for i ~ p), with nothing else in the brackets."
                raise ClaimError("`~` only serves inside E, P and Var", remedy, loop.source.place)
            before, scope = scope, self.looped(scope, loop)
            inputs.append(source := NUMBER if scope[loop.name].space else self.sort(loop.source, before))
            inputs += [self.condition(test, scope) for test in loop.filters]
            axes.append(source.axes[0] if source.rank else Axis())
        # As a list it counts from 0, and as a sequence it would count as its range does.
        first = 0 if axes[0].first == 0 else None
        length = axes[0].length if len(inputs) == 1 else None
        return self.stacked(Axis(first, _outside(length, outer)), [self.value(expr.body, scope)], expr).varying_with(
            inputs
        )

    @staticmethod
    def stacked(axis: Axis, members: Sequence[Sort], expr: Expr) -> Sort:
        shaped = [member for member in members if member.kind not in ("zero", "unknown")]
        if odd := next((member for member in shaped if not have_one_shape([shaped[0], member])), None):
            raise mismatch("one list", (shaped[0], odd), "Give all its entries the same shape.", expr)
        member = either(members) if members else NUMBER
        if member.rank >= limits.AXES:
            raise TooLarge(f"this array is past the limit of {limits.AXES} axes", "Use fewer lists.", expr.place)
        if member.kind == "unknown":
            return member
        return Sort("condition" if member.kind == "condition" else "number", (axis, *member.axes)).varying_with(members)

    def called(self, expr: Call, scope: Scope) -> Sort:
        head, args = expr.head, expr.args
        if wide_ranges.wide_each(expr):
            return wide_ranges.sort_of(self, expr, scope)
        if head == "limit" or ranges.endless_loop(expr):
            return ranges.sort_of(self, expr, scope)
        match head:
            case "and" | "or" | "not" | "implies":
                return self.connective(expr, [self.condition(arg, scope) for arg in args])
            case "if":
                return self.branches(expr, scope)
            case "given":
                raise ClaimError(
                    "`given` only serves inside E, P, Var, Cov, H and I", "Write E(X given Y).", expr.place
                )
            case "list":
                return self.stacked(Axis(0, number(len(args))), [self.value(arg, scope) for arg in args], expr)
            case "range" | ".." | "eye":
                return self.counted(expr, scope)
            case "index":
                return self.indexed(expr, scope)
            case "dist":
                return self.distance(expr, [self.sort(arg, scope) for arg in args])
            case "argmin" | "argmax" if is_choice(expr):
                return self.choice(expr, scope)
            case "grad" | "argmin" | "argmax" | "apply" | "project" | "in":
                return self.query(expr, scope)
            case "recurrence":
                return self.recurrence(expr, scope)
            case "block":
                rows = [[self.number(part, scope) for part in row] for row in block_rows(expr)]
                sorts = [sort for row in rows for sort in row]
                is_open = any(sort.kind == "unknown" for sort in sorts)
                return (UNKNOWN if is_open else array(*block_axes(rows, expr))).varying_with(sorts)
            case "diff" | "integral":
                return self.calculus(expr, scope)
            case "all" | "any":
                sorts = [self.value(args[0], scope)]
            case _ if head in AVERAGES:
                return self.average(expr, scope)
            case _:
                is_sup_norm = head == "norm" and args[1:] == (Constant("inf"),)
                sorts = [self.number(arg, scope) for arg in (args[:1] if is_sup_norm else args)]
        is_open = any(sort.kind == "unknown" for sort in sorts)
        return (UNKNOWN if is_open else result_of(expr, sorts)).varying_with(sorts)

    def connective(self, expr: Call, sorts: list[Sort]) -> Sort:
        if expr.head == "implies" and self.active and sorts[0].chance and not sorts[1].chance and sorts[1] != UNKNOWN:
            remedy = "Write implies(surely(a), b) for a premise about the whole law, or `not a or b` for each outcome."
            raise ClaimError(
                "in a `let`, a random premise with a fixed conclusion has two readings", remedy, expr.place
            )
        return CONDITION.varying_with(sorts)

    def branches(self, expr: Call, scope: Scope) -> Sort:
        test, both = self.condition(expr.args[0], scope), [self.sort(arg, scope) for arg in expr.args[1:]]
        if len({sort.space for sort in both if sort.kind != "unknown"}) > 1:
            self.value(expr.args[1 if both[0].space else 2], scope)
        if all(sort.rank for sort in both) and both[0].rank != both[1].rank:
            raise mismatch("`if` and `else`", both, "Give both branches the same shape.", expr)
        return either(both).varying_with([test])

    def counted(self, expr: Call, scope: Scope) -> Sort:
        bounds = self.integers(expr.args, scope)
        if expr.head == "..":
            axis = span_axis(*expr.args)
        else:
            lengths = {1: expr.args[0], 2: minus(expr.args[-1], expr.args[0])}
            axis = Axis(0, lengths.get(len(expr.args)))
        axis = axis._replace(length=_outside(axis.length, scope))
        return array(*[axis] * (2 if expr.head == "eye" else 1)).varying_with(bounds)

    def integers(self, exprs: Sequence[Expr], scope: Scope) -> list[Sort]:
        sorts = [self.number(expr, scope) for expr in exprs]
        for expr, sort in zip(exprs, sorts, strict=True):
            if sort.rank:
                raise ClaimError(f"`{show(expr)}` must be an integer, and is {sort}", "Give one number.", expr.place)
        return sorts

    def indexed(self, expr: Call, scope: Scope) -> Sort:
        whole, positions = self.value(expr.args[0], scope), expr.args[1:]
        ends = [
            end for p in positions for end in (p.args if isinstance(p, Call) and p.head in ("slice", "..") else [p])
        ]
        inputs = [whole, *self.integers([end for end in ends if end != Constant("inf")], scope)]
        # A recursion may start from 0 in a parameter that only its later calls index.
        if whole.kind == "unknown" or (whole.kind == "zero" and self.active):
            return UNKNOWN.varying_with(inputs)
        if len(positions) > whole.rank:
            raise self.unindexable(expr, whole)
        kept = []
        for position, axis in zip(positions, whole.axes, strict=False):
            require_origin(expr.args[0], axis, position)
            if isinstance(position, Call) and position.head == "..":
                kept.append(Axis(None, _outside(span_axis(*position.args).length, scope)))
            elif isinstance(position, Call) and position.head == "slice":
                kept.append(axis if position.args == (ZERO, Constant("inf")) else Axis(0))
        is_simplex = whole.is_simplex and len(positions) < whole.rank
        return Sort(whole.kind, (*kept, *whole.axes[len(positions) :]), is_simplex=is_simplex).varying_with(inputs)

    def unindexable(self, expr: Call, whole: Sort) -> ClaimError:
        name, count = show(expr.args[0])[:20], len(expr.args) - 1
        if name in AVERAGES and any(kind.kind in LAWS for kind in self.statement.variables.values()):
            return ClaimError(f"`{name}` takes round brackets", f"Write {name}(...).", expr.place)
        remedy = f'Declare its type, as in for = {{ {name} = "vector(n)" }}.'
        return mismatch(f"{count} index{'es' * (count > 1)}", [whole], remedy, expr)

    def distance(self, expr: Call, points: list[Sort]) -> Sort:
        spaces = {point.space for point in points if point.kind != "unknown"}
        if len(spaces) > 1 or any(self.kind(space) != "metric" for space in spaces):
            remedy = 'Declare for = { X = "metric", x = "X", y = "X" }; between vectors write norm(x - y).'
            raise ClaimError("`dist` takes two points of one metric space", remedy, expr.place)
        return NUMBER.varying_with(points)

    def query(self, expr: Call, scope: Scope) -> Sort:
        """What is asked of a function or a convex set, which may be a member of a family."""
        subject, points = asked_of(expr)
        name, indices = show(subject.family), self.integers(subject.indices, scope)
        kind, sorts = self.statement.variables.get(name, Type("real")), [self.number(at, scope) for at in points]
        kinds, usage = _ASKED[expr.head]
        if kind.kind not in kinds or name in scope or len(indices) != len(kind.spans):
            usage = f"Write {name}{'[i]' * len(kind.spans)}." if kind.kind in kinds and name not in scope else usage
            raise ClaimError(
                f"`{show(expr)[:60]}` needs {'a convex set' if 'convex_set' in kinds else 'a function of a class'}",
                usage,
                expr.place,
            )
        inputs = [*sorts, *indices, Sort(uses=frozenset([name]))]
        if expr.head == "apply":
            return self.applied(name, sorts, expr).varying_with(inputs)
        if expr.head == "grad":
            interpolation.require_gradient(name, kind, expr)
        for point in sorts:
            self.require_point(name, point, expr)
        result = array(*sorts[0].axes) if sorts and sorts[0].rank else self.domain(name)
        return (CONDITION if expr.head == "in" else result).varying_with(inputs)

    def choice(self, expr: Call, scope: Scope) -> Sort:
        each = expr.args[0]
        assert isinstance(each, Each)
        costs, member = self.number(each, scope), self.looped(scope, each.loops[0])[each.loops[0].name]
        if len(each.loops) > 1 or member.space or costs.rank > 1:
            remedy = f"Write {expr.head}(x[i] for i in 1..n), with one index and a number for each."
            raise ClaimError(f"cannot take `{expr.head}` of this", remedy, expr.place)
        return member.varying_with([costs, Sort(uses=frozenset(["argmin"]))])

    def recurrence(self, expr: Call, scope: Scope) -> Sort:
        index, (rule, *starts) = (
            self.integers(expr.args[:1], scope),
            [self.number(arg, scope) for arg in (expr.args[1], *expr.args[3:])],
        )
        for start, written in zip(starts, expr.args[3:], strict=True):
            if not {start.kind, rule.kind} & {"zero", "unknown"} and not have_one_shape([start, rule]):
                remedy = f'Declare the type of a term, as in for = {{ {self.active[-1].name} = "vector(d)" }}.'
                raise ClaimError(f"a first term is {start}, and the rule gives {rule}", remedy, written.place)
        return either([*starts, rule]).varying_with(index)

    def average(self, expr: Call, scope: Scope) -> Sort:
        (args, given), parameters = split_given(expr.args), []
        if given and expr.head == "surely":
            raise ClaimError("`surely` takes no `given`", "Write P(A given Y) == 1.", expr.place)
        if each := draws_in(expr):
            for loop in each.loops:
                if not (law := drawn_from(loop)) or loop.filters or expr.head not in ("E", "P", "Var"):
                    remedy = "Write E(f[i] for i ~ p), with no filter, and put any other loop in a sum of its own."
                    raise ClaimError(f"cannot take `{expr.head}` over these loops", remedy, each.place)
                parameters += self.parameters_of(law, scope, may_be_random=True)
                scope = self.looped(scope, loop)
            args = (each.body,)
        elif expr.head not in INFORMATION and not any(k.kind in LAWS for k in self.statement.variables.values()):
            remedy = 'Declare a random variable, as in for = { X = "random(k)" }, or write E(f[i] for i ~ p).'
            raise ClaimError(f"`{expr.head}` has nothing random to work on", remedy, expr.place)
        sorts = [(self.condition if expr.head in ("P", "surely") else self.number)(arg, scope) for arg in args]
        if expr.head in ("Var", "Cov") and all(sort.rank for sort in sorts):
            remedy = "Write E(outer(x - E(x), y - E(y))) for the matrix, or take one entry at a time."
            raise ClaimError(f"`{expr.head}` of vectors may be a matrix, a vector or a number", remedy, expr.place)
        for arg, sort in zip(args, sorts, strict=True):
            if expr.head in INFORMATION and not sort.chance and sort.kind != "unknown":
                remedy = f'For a probability vector write entropy(p), or define let = ["{expr.head}(t) = ..."].'
                raise ClaimError(f"`{expr.head}` takes random variables, and `{show(arg)}` is none", remedy, expr.place)
        result = CONDITION if expr.head == "surely" else NUMBER if expr.head in ("P", *INFORMATION) else None
        result = UNKNOWN if any(sort.kind == "unknown" for sort in sorts) else result or either([*sorts, Sort("zero")])
        if each:
            return result.varying_with([*sorts, *parameters])
        known = [self.known_given(condition, scope) for condition in given]
        result = replace(result.varying_with([*sorts, *known]), chance=frozenset())
        return result if expr.head in INFORMATION else result.varying_with(known)

    def known_given(self, condition: Expr, scope: Scope) -> Sort:
        """Given a variable, an average varies with it. Given an event, it does not."""
        sort = self.value(condition, scope)
        if is_event(condition, self.statement):
            if pins_a_density(condition, self.statement):
                remedy = "Put the value in its place, or condition on an interval."
                raise ClaimError("cannot condition on one value of a law with a density", remedy, condition.place)
            return replace(self.condition(condition, scope), chance=frozenset())
        if sort.kind == "condition" and not sort.rank:
            remedy = "Write the comparison out for the event, or (1 if ... else 0) for its indicator."
            raise ClaimError(f"`{show(condition)}` could be an event or a variable", remedy, condition.place)
        return sort

    def calculus(self, expr: Call, scope: Scope) -> Sort:
        body, variable, *ends = expr.args
        if not isinstance(variable, Name):
            usage = "integral(x^2, x, 0, 1)" if ends else "diff(x^2, x), or diff(norm(v), v)[0] for an entry"
            raise ClaimError(f"the second argument of `{expr.head}` must be a name", f"Write {usage}.", expr.place)
        inner = self.number(body, {**scope, variable.name: NUMBER} if ends else scope)
        if any(self.kind(name) in (None, "map", *TABLED) for name in inner.uses - self.moving):
            remedy = "For the gradient of a function of a class, write grad(f, x)."
            raise ClaimError(f"`{expr.head}` cannot be taken of an unknown function", remedy, expr.place)
        if ends:
            sorts = [inner, *(self.number(end, scope) for end in ends if not is_infinity(end))]
            if any(sort.rank for sort in sorts):
                raise mismatch("`integral`", [s for s in sorts if s.rank], "Integrate one entry at a time.", expr)
            return NUMBER.varying_with(sorts)
        at = self.number(variable, scope)
        if variable.name not in scope:
            self.require_one_reading(expr, variable.name, scope)
        if inner.rank + at.rank > 2:
            raise mismatch("`diff`", (inner, at), "Differentiate one entry at a time.", expr)
        is_open = "unknown" in (inner.kind, at.kind)
        return (UNKNOWN if is_open else array(*inner.axes, *at.axes)).varying_with([inner, at])

    def require_one_reading(self, derivative: Call, name: str, scope: Scope) -> None:
        """A parameter that stands for something in the variable may be held fixed, or may move with it."""
        body = derivative.args[0]
        if self.kind(name) not in ("real", "vector", "simplex", "sphere", "ball"):
            raise ClaimError(f"cannot differentiate by `{name}`", "Use a real or a vector variable.", derivative.place)
        for other in (found.name for found in free_names(body) if found.name in scope):
            if name in scope[other].uses and self.statement.depends_on(body, {name}, hidden=tuple(scope)):
                problem = f"`{other}` stands for something in `{name}` here, so it may or may not be held fixed"
                raise ClaimError(problem, f"Make `{name}` a parameter too, or write `{other}` out.", derivative.place)


def require_origin(whole: Expr, axis: Axis, position: Expr) -> int:
    """The first index along the axis, if the position has one reading."""
    if axis.first is None:
        remedy = "Index the sequences that it is made of, or define it as a function of the index."
        raise ClaimError(f"`{show(whole)}` could count from 0 or from 1", remedy, position.place)
    if axis.first and is_call(position, "slice"):
        remedy = f"Write {show(whole)}[i..j], which includes both ends."
        raise ClaimError(f"a slice is ambiguous on a sequence that counts from {axis.first}", remedy, position.place)
    return axis.first


def _outside(length: Expr | None, scope: Scope) -> Expr | None:
    """A length in terms of an index or a parameter would mean something else outside its scope."""
    return None if length is None or any(name.name in scope for name in free_names(length)) else length
