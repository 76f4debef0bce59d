"""Turns a statement about abstract spaces into nodes. Every axiom that it records holds in every model of the types."""

import functools
import itertools
from collections.abc import Mapping, Sequence

from lemmacheck.errors import Unsupported
from lemmacheck.syntax.printer import show
from lemmacheck.syntax.statement import Statement
from lemmacheck.syntax.tree import (
    Call,
    Compare,
    Constant,
    Doubted,
    Each,
    Expr,
    Loop,
    Name,
    Number,
    Use,
    free_names,
    walk,
)
from lemmacheck.syntax.types import SPACES
from lemmacheck.terms import formulas, graph
from lemmacheck.terms.graph import ONE, TRUE, Node, apply, conjunction, relation
from lemmacheck.terms.scalars import defined, is_whole_number
from lemmacheck.terms.symbols import BOOL, INT, REAL, Symbol, for_all, for_some, free_in, guarded, sort_of

Scope = Mapping[str, Node]
SLACK, FAR = Symbol("the slack", (), REAL)(), Symbol("far out", (), REAL)()
_NUMBER_SORTS = {"real": REAL, "int": INT, "sign": INT}
_CONNECTIVES = ("and", "or", "not", "implies")
_LONGEST_TERM = 50_000

implies = functools.partial(formulas.call, "implies")
# Conditions that hold if a node has a value, and only if it has.
surely, maybe = defined, functools.partial(defined, necessary=True)


class Translator:
    """Variables of other types are left out, so that whatever reads one is Unsupported."""

    def __init__(self, statement: Statement) -> None:
        self.statement, self.counter = statement, itertools.count()
        self.axioms: list[Node] = []
        self.lengths: dict[Node, int] = {}
        self.sorts = dict(_NUMBER_SORTS)
        self.maps: dict[str, Symbol] = {}
        self.metrics: dict[str, Symbol] = {}
        self.variables: dict[str, Node] = {}
        self.extremes: dict[tuple[object, ...], Node] = {}
        # For each recursive `let` and sorts of its arguments: its value, and whether it has one.
        self.recursions: dict[tuple[str, tuple[str, ...]], tuple[Symbol, Symbol]] = {}
        # Differences between the sides of comparisons, outside all quantifiers.
        self.gaps: dict[Node, None] = {}
        for name, kind in statement.variables.items():
            if kind.kind in SPACES:
                self.declare_space(name, kind.kind == "metric")
        for name, kind in statement.variables.items():
            if not kind.span and kind.kind in (*_NUMBER_SORTS, "point", "map"):
                *inputs, output = [show(arg) for arg in kind.args] or [kind.kind]
                # A sign is a truth value in disguise, which keeps products with it linear.
                sort = BOOL if output == "sign" else self.sorts[output]
                self.maps[name] = Symbol(name, tuple(self.sorts[space] for space in inputs), sort)
                self.variables |= {} if inputs else {name: _number(self.maps[name](), -1)}

    def symbol(self, role: str, inputs: Sequence[str], output: str) -> Symbol:
        """With its space, the name cannot be a user's."""
        return Symbol(f"{role} {next(self.counter)}", tuple(inputs), output)

    def fresh(self, sort: str) -> Node:
        """A variable to quantify over."""
        return self.symbol("bound", (), sort)._replace(is_bound=True)()

    def declare_space(self, name: str, is_metric: bool) -> None:
        if name in self.sorts:
            raise Unsupported("a space is named like a type of numbers")
        sort = self.sorts[name] = f"Space{next(self.counter)}"
        if is_metric:
            d = self.metrics[sort] = self.symbol("dist", [sort, sort], REAL)
            a, b, c = (self.fresh(sort) for _ in range(3))
            separates = apply("eq", relation(d(a, b), "==", 0), relation(a, "==", b))
            pair = conjunction([relation(d(a, b), ">=", 0), relation(d(a, b), "==", d(b, a)), separates])
            triangle = relation(d(a, c), "<=", d(a, b) + d(b, c))
            self.axioms += [for_all([a, b], pair, d(a, b)), for_all([a, b, c], triangle, d(a, b), d(b, c))]

    def condition(self, expr: Expr, scope: Scope, names: Scope) -> Node:
        if not (node := self.term(expr, scope, names)).condition:
            raise Unsupported("not a condition")
        return node

    def term(self, expr: Expr, scope: Scope, names: Scope) -> Node:
        """`scope` holds parameters and loop indices, and `names` the values of the statement's variables."""
        for node in graph.order([root := self.translated(expr, scope, names)], self.lengths):
            self.lengths[node] = 1 + sum(self.lengths[arg] for arg in node.args)
        if self.lengths[root] > _LONGEST_TERM:
            raise Unsupported("the claim is too long to write out")
        return root

    def translated(self, expr: Expr, scope: Scope, names: Scope) -> Node:
        match expr:
            case Number(value):
                return graph.const(value)
            case Constant("pi" | "e" as name):
                return formulas.CONSTANTS[name]
            case Name(name) if name in scope or name in names:
                return scope[name] if name in scope else names[name]
            case Name(name) if name in self.statement.values:
                return self.term(self.statement.values[name].body, {}, names)
            case Compare(terms, relations):
                sides = itertools.pairwise(self.term(side, scope, names) for side in terms)
                return graph.every(*(self.comparison(a, r, b) for (a, b), r in zip(sides, relations, strict=True)))
            case Use(name, args):
                return self.use(name, [self.term(arg, scope, names) for arg in args], names)
            case Call("all" | "any" | "inf" | "sup" | "min" | "max" as head, (Each() as each,)):
                return self.aggregated(head, each, scope, names)
            case Doubted(_, (inner,)):
                return implies(surely(node := self.condition(inner, scope, names)), node)
            case Call(head, args) if head in _CONNECTIVES:
                return formulas.call(head, *(self.condition(arg, scope, names) for arg in args))
            case Call("if", (test, *branches)):
                values = _alike(*(self.term(branch, scope, names) for branch in branches))
                return apply("where", self.condition(test, scope, names), *values)
            case Call(head, args) if args[1:] or (args and head not in ("min", "max")):
                return self.call(head, [self.term(arg, scope, names) for arg in args])
        raise Unsupported(f"`{show(expr)}` is not encoded on abstract spaces")

    def call(self, head: str, args: list[Node]) -> Node:
        if head == "dist" and (sort := sort_of(args[0])) == sort_of(args[1]) and sort in self.metrics:
            return self.metrics[sort](*args)
        numbers = [_number(arg) for arg in args]
        for sign, other in (numbers, numbers[::-1]) if head == "*" else ():
            if sign.op == "where" and sign.args[1:] == (ONE, -ONE):
                return apply("where", sign.args[0], other, -other)
        return formulas.call(head, *numbers)

    def comparison(self, a: Node, symbol: str, b: Node) -> Node:
        if symbol not in ("==", "!=", "<", "<=", ">", ">="):
            raise Unsupported(f"`{symbol}` is no plain comparison")
        pairs = [_alike(a, b) if symbol in ("==", "!=") else (_number(a), _number(b))]
        if denominator := _denominator(a) or _denominator(b):
            pairs.append((_times(denominator, a), _times(denominator, b)))
        self.gaps |= {x - y: None for x, y in pairs if REAL in (sort_of(x), sort_of(y)) and not free_in(x, y)}
        plain, *cleared = (relation(x, symbol, y) for x, y in pairs)
        if not denominator:
            return plain
        # Without the denominator the arithmetic is often linear.
        return guarded(apply("where", relation(denominator, ">", 0), *cleared, plain), surely(plain), maybe(plain))

    def use(self, name: str, args: list[Node], names: Scope) -> Node:
        if name in self.statement.recursive:
            return self.recursion(name, args, names)
        if let := self.statement.functions.get(name):
            return self.term(let.body, dict(zip(let.parameters, args, strict=True)), names)
        if name not in self.maps or len(args) != len(self.maps[name].inputs):
            raise Unsupported(f"`{name}` is no map with that many arguments")
        spaces = map(show, self.statement.variables[name].args)
        return _number(self.maps[name](*map(self.fitted, args, spaces)), -1)

    def fitted(self, arg: Node, space: str) -> Node:
        if space in _NUMBER_SORTS:
            arg = _number(arg) if space == "real" else _integer(arg)
        elif sort_of(arg) != self.sorts[space]:
            raise Unsupported("an argument from another space")
        return _provided(arg, relation(apply("abs", arg), "==", 1)) if space == "sign" else arg

    def recursion(self, name: str, args: list[Node], names: Scope) -> Node:
        """A recursive `let` is a symbol that equals its body wherever it is defined, which is where its body is."""
        if any(names[read] != self.variables[read] for read in names_read(self.statement, name) if read in names):
            raise Unsupported("the recursion reads a variable that induction changes")
        if (key := (name, tuple(map(sort_of, args)))) not in self.recursions:
            self.define_recursion(key)
        (value, ends), given = self.recursions[key], conjunction(map(surely, args))
        # An argument with no value may never be read, so the call can have a value without it.
        return guarded(value(*args), conjunction([given, ends(*args)]), implies(given, ends(*args)))

    def define_recursion(self, key: tuple[str, tuple[str, ...]]) -> None:
        let, xs = self.statement.functions[key[0]], [self.fresh(sort) for sort in key[1]]
        for sort in dict.fromkeys([INT, REAL, BOOL, *self.sorts.values()]):
            before = dict(self.recursions), list(self.axioms), dict(self.extremes), dict(self.gaps)
            value, ends = self.recursions[key] = self.symbol("value", key[1], sort), self.symbol("ends", key[1], BOOL)
            try:
                body = self.term(let.body, dict(zip(let.parameters, xs, strict=True)), self.variables)
            except Unsupported:
                body = None
            if body and sort_of(body) == sort:
                unfolds = implies(ends(*xs), conjunction([maybe(body), apply("eq", value(*xs), body)]))
                self.axioms.append(for_all(xs, unfolds, value(*xs)))
                self.axioms.append(for_all(xs, implies(surely(body), ends(*xs)), ends(*xs)))
                return
            self.recursions, self.axioms, self.extremes, self.gaps = before
        raise Unsupported(f"`{key[0]}` has no single sort")

    def loops(self, loops: Sequence[Loop], scope: Scope, names: Scope) -> tuple[list[Node], Node, Scope]:
        """The indices, the condition under which a turn is taken, and the scope of the body."""
        indices, tests = [], []
        for loop in loops:
            match loop.source:
                case Name(name) if name not in scope and name in self.sorts and name in self.statement.variables:
                    index = self.fresh(self.sorts[name])
                case Call("range" | ".." as head, bounds) if len(bounds) < 3:
                    *start, stop = [_integer(self.term(bound, scope, names)) for bound in bounds]
                    below = relation(index := self.fresh(INT), "<" if head == "range" else "<=", stop)
                    tests.append(graph.every(relation(start[0] if start else 0, "<=", index), below))
                case _:
                    raise Unsupported("a loop over an array")
            indices.append(index)
            scope = {**scope, loop.name: index}
            tests += [self.condition(test, scope, names) for test in loop.filters]
        return indices, conjunction(tests), scope

    def aggregated(self, head: str, each: Each, scope: Scope, names: Scope) -> Node:
        indices, taken, inner = self.loops(each.loops, scope, names)
        if head not in ("all", "any"):
            return self.extreme(head, indices, taken, _number(self.term(each.body, inner, names)))
        body = self.condition(each.body, inner, names)
        found = conjunction([taken, body if head == "any" else apply("not", body)])
        some, necessary = for_some(indices, found), maybe(found)
        if necessary is not TRUE:
            # The search stops at the first turn that decides, so only that one is known to be defined.
            decided = for_some(indices, conjunction([necessary, found]))
            necessary = apply("where", some, decided, for_all(indices, necessary))
        return guarded(some if head == "any" else apply("not", some), for_all(indices, surely(found)), necessary)

    def extreme(self, head: str, indices: list[Node], taken: Node, body: Node) -> Node:
        # Two extremes that differ only in the names of their indices are one.
        renamed = {index: index.data._replace(name=f"index {k}")() for k, index in enumerate(indices)}
        if (key := (head, *renamed.values(), *graph.replace([taken, body], renamed))) not in self.extremes:
            self.extremes[key] = self.new_extreme(head, indices, taken, body)
        extreme, turn = self.extremes[key], apply("where", taken, body, 0)
        needs = (conjunction([need(extreme), for_all(indices, need(turn))]) for need in (surely, maybe))
        return guarded(extreme.args[0], *needs)

    def new_extreme(self, head: str, indices: list[Node], taken: Node, body: Node) -> Node:
        """An infimum or supremum, with a Skolem point within SLACK of it, or past FAR if it is infinite."""
        outer = [x for x in free_in(taken, body) if x not in indices]

        def skolem(role: str, sort: str) -> Node:
            return self.symbol(role, [x.data.output for x in outer], sort)(*outer)

        value, is_finite = skolem("extreme", REAL), skolem("finite", BOOL)
        is_inhabited, best = graph.replace([taken, body], {x: skolem("choice", x.data.output) for x in indices})
        below, near, far = ("<", value + SLACK, -FAR) if head in ("inf", "min") else (">", value - SLACK, FAR)
        attained = relation(best, "==", value)
        bounds = conjunction([relation(value, f"{below}=", body), implies(relation(value, "==", body), attained)])
        every_turn = for_all(indices, implies(taken, conjunction([is_inhabited, implies(is_finite, bounds)])))
        close = relation(best, below, apply("where", is_finite, near, far))
        chosen = implies(is_inhabited, conjunction([close, implies(is_finite, relation(value, f"{below}=", best))]))
        self.axioms.append(for_all(outer, conjunction([every_turn, chosen]), value))
        if all(index.data.output == INT for index in indices):
            # Ranges are finite.
            self.axioms.append(for_all(outer, conjunction([is_finite, implies(is_inhabited, attained)]), value))
        return _provided(value, conjunction([is_inhabited, is_finite, attained if head in ("min", "max") else TRUE]))


def names_read(statement: Statement, function: str) -> list[str]:
    """The names that a `let` function reads, itself or through other definitions."""
    lets, read = [statement.functions[function]], []
    for let in lets:
        own = [name.name for name in free_names(let.body, frozenset(let.parameters))]
        reached = [statement.values.get(name) for name in own]
        reached += [statement.functions.get(part.name) for part in walk(let.body) if isinstance(part, Use)]
        lets += [other for other in dict.fromkeys(reached) if other and other not in lets]
        read += own
    return read


def _provided(value: Node, condition: Node) -> Node:
    return guarded(value, conjunction([surely(value), condition]), conjunction([maybe(value), condition]))


def _number(node: Node, false: int = 0) -> Node:
    """With `false`, a point stays as it is."""
    if not false and sort_of(node) not in (INT, REAL, BOOL):
        raise Unsupported("a point is no number")
    return apply("where", node, 1, false) if node.condition else node


def _integer(node: Node) -> Node:
    node = _number(node)
    return node if sort_of(node) == INT else _provided(apply("floor", node), is_whole_number(node))


def _alike(a: Node, b: Node) -> tuple[Node, Node]:
    return (a, b) if sort_of(a) == sort_of(b) else (_number(a), _number(b))


def _denominator(node: Node) -> Node | None:
    """A variable that the node divides by, where `_times` can cancel it."""
    if node.op == "div" and node.args[1].op == "call" and not node.args[1].args:
        return node.args[1]
    operands = {"div": node.args[:1], "where": node.args[1:]}.get(node.op, node.args)
    is_linear = node.op in ("add", "sub", "neg", "abs", "min", "max", "mul", "div", "where") and not node.condition
    return next(filter(None, map(_denominator, operands)), None) if is_linear else None


def _times(positive: Node, node: Node) -> Node:
    if _denominator(node) is not positive:
        return positive * _number(node)
    if node.op == "div" and node.args[1] is positive:
        return node.args[0]
    scaled: Sequence[int] = range(node.op == "where", len(node.args))
    if node.op in ("mul", "div"):
        scaled = [int(_denominator(node.args[0]) is not positive)]
    return apply(node.op, *(_times(positive, arg) if k in scaled else arg for k, arg in enumerate(node.args)))
