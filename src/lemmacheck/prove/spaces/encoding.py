"""Writes a statement about abstract spaces in SMT-LIB. Every axiom that it records holds in every model of the types.

No name of the user's reaches the solver: symbols are numbered.
"""

import functools
import itertools
import re
from collections.abc import Mapping, Sequence

from lemmacheck.errors import Unsupported
from lemmacheck.prove.spaces import terms
from lemmacheck.prove.spaces.terms import BOOL, INT, REAL, Term, applied, both, implies, quantified
from lemmacheck.syntax.printer import show
from lemmacheck.syntax.statement import Statement
from lemmacheck.syntax.tree import Call, Compare, Each, Expr, Loop, Name, Number, Use, free_names, walk
from lemmacheck.syntax.types import SPACES

Scope = Mapping[str, Term]
_NUMBER_SORTS = {"real": REAL, "int": INT, "sign": INT}
_BOUND_VARIABLE = re.compile(r"\bb\d+\b")
_LONGEST_TERM = 200_000
# Increasing functions, known only by their domain and by what holds of their value y there.
_UNINTERPRETED = {
    "sqrt": ("(>= {x} 0.0)", "(and (>= {y} 0.0) (= (* {y} {y}) {x}))"),
    "exp": ("true", "(and (> {y} 0.0) (>= {y} (+ 1.0 {x})) (= (< {x} 0.0) (< {y} 1.0)) (= (> {x} 0.0) (> {y} 1.0)))"),
    "log": ("(> {x} 0.0)", "(and (<= {y} (- {x} 1.0)) (= (> {x} 1.0) (> {y} 0.0)) (= (< {x} 1.0) (< {y} 0.0)))"),
    "tanh": ("true", "(and (< (- 1.0) {y} 1.0) (= (> {x} 0.0) (> {y} 0.0)) (= (< {x} 0.0) (< {y} 0.0)))"),
}


class Encoding:
    def __init__(self, statement: Statement) -> None:
        self.statement = statement
        self.declarations: list[str] = []
        self.axioms: list[str] = []
        self.counter = itertools.count()
        self.bound: dict[str, Term] = {}
        self.sorts = dict(_NUMBER_SORTS)
        self.maps: dict[str, str] = {}
        self.metrics: dict[str, str] = {}
        self.variables: dict[str, Term] = {}
        self.extremes: dict[tuple[str, ...], Term] = {}
        # For each recursive `let` and sorts of its arguments: its symbol, where it is defined, and its sort.
        self.recursions: dict[tuple[str, tuple[str, ...]], tuple[str, str, str]] = {}
        self.increasing: dict[str, str] = {}
        # Differences between the sides of comparisons, outside all quantifiers.
        self.gaps: dict[str, None] = {}
        for name, kind in statement.variables.items():
            if kind.kind in SPACES:
                self.declare_space(name, kind.kind == "metric")
        for name, kind in statement.variables.items():
            if kind.span or kind.kind not in (*SPACES, *_NUMBER_SORTS, "point", "map"):
                raise Unsupported(f"the type `{kind}` is not encoded on abstract spaces")
            if kind.kind not in SPACES:
                self.declare_variable(name, [show(arg) for arg in kind.args] or [kind.kind])

    def symbol(self, prefix: str, inputs: Sequence[str], output: str) -> str:
        name = f"{prefix}{next(self.counter)}"
        self.declarations.append(f"(declare-fun {name} ({' '.join(inputs)}) {output})")
        return name

    def fresh(self, sort: str) -> Term:
        """A variable to quantify over."""
        variable = Term(f"b{next(self.counter)}", sort)
        self.bound[variable.text] = variable
        return variable

    def declare_space(self, name: str, is_metric: bool) -> None:
        sort = self.sorts[name] = f"Space{next(self.counter)}"
        self.declarations.append(f"(declare-sort {sort} 0)")
        if is_metric:
            d = self.metrics[sort] = self.symbol("dist", [sort, sort], REAL)
            a, b, c = points = [self.fresh(sort) for _ in range(3)]
            ab, ba, bc, ac = (f"({d} {p.text} {q.text})" for p, q in ((a, b), (b, a), (b, c), (a, c)))
            separates = f"(and (>= {ab} 0.0) (= {ab} {ba}) (= (= {ab} 0.0) (= {a.text} {b.text})))"
            self.axioms.append(quantified("forall", points[:2], separates, ab))
            self.axioms.append(quantified("forall", points, f"(<= {ac} (+ {ab} {bc}))", f"{ab} {bc}"))

    def declare_variable(self, name: str, signature: list[str]) -> None:
        *inputs, output = [self.sorts[sort] for sort in signature]
        symbol = self.symbol("v", inputs, output)
        if inputs:
            self.maps[name] = symbol
        else:
            self.variables[name] = Term(symbol, output, is_sign=signature == ["sign"])
        if signature[-1] == "sign":
            args = [self.fresh(sort) for sort in inputs]
            value = applied(symbol, [arg.text for arg in args])
            self.axioms.append(quantified("forall", args, _is_sign(value), value))

    def condition(self, expr: Expr, scope: Scope, names: Scope) -> Term:
        if (term := self.term(expr, scope, names)).sort != BOOL:
            raise Unsupported("not a condition")
        return term

    def term(self, expr: Expr, scope: Scope, names: Scope) -> Term:
        """`scope` holds parameters and loop indices, and `names` the values of the statement's variables."""
        match expr:
            case Number(value):
                return terms.numeral(value)
            case Name(name) if name in scope or name in names:
                return scope[name] if name in scope else names[name]
            case Name(name) if name in self.statement.values:
                return self.term(self.statement.values[name].body, {}, names)
            case Compare():
                return self.chain(expr, scope, names)
            case Use(name, args):
                result = self.use(name, [self.term(arg, scope, names) for arg in args], names)
            case Call("all" | "any" | "inf" | "sup" | "min" | "max" as head, (Each() as each,)):
                result = self.aggregated(head, each, scope, names)
            case Call("^", (base, Number(value))) if value.denominator == 1:
                result = terms.power(self.term(base, scope, names), int(value))
            case Call(head, args):
                result = self.call(head, [self.term(arg, scope, names) for arg in args])
            case _:
                raise Unsupported(f"`{show(expr)}` is not encoded on abstract spaces")
        if len(result.text) + len(result.surely) > _LONGEST_TERM:
            raise Unsupported("the claim is too long to write out")
        return result

    def call(self, head: str, args: list[Term]) -> Term:
        if head in ("and", "or", "not", "implies", "if"):
            if any(arg.sort != BOOL for arg in (args[:1] if head == "if" else args)):
                raise Unsupported("not a condition")
            if head == "implies":
                return terms.connected("or", terms.negation(args[0]), args[1])
            if head in ("not", "if"):
                return terms.negation(args[0]) if head == "not" else terms.chosen(*args)
            return functools.reduce(functools.partial(terms.connected, head), args)
        if head == "dist" and args[0].sort == args[1].sort and args[0].sort in self.metrics:
            return Term(applied(self.metrics[args[0].sort], [arg.text for arg in args]), REAL).needing(*args)
        if head in _UNINTERPRETED:
            return self.increasing_function(head, terms.as_real(args[0]))
        if head in ("min", "max") and len(args) == 1:
            raise Unsupported("an extreme of an array")
        return terms.arithmetic(head, args)

    def increasing_function(self, head: str, x: Term) -> Term:
        domain, fact = _UNINTERPRETED[head]
        if head not in self.increasing:
            symbol = self.increasing[head] = self.symbol("g", [REAL], REAL)
            a, b = pair = [self.fresh(REAL), self.fresh(REAL)]
            at_a, at_b, inside = f"({symbol} {a.text})", f"({symbol} {b.text})", domain.format(x=a.text)
            grows = implies(both(inside, f"(< {a.text} {b.text})"), f"(< {at_a} {at_b})")
            self.axioms.append(quantified("forall", [a], implies(inside, fact.format(x=a.text, y=at_a)), at_a))
            self.axioms.append(quantified("forall", pair, grows, f"{at_a} {at_b}"))
        return Term(f"({self.increasing[head]} {x.text})", REAL).needing(x, domain.format(x=x.text))

    def chain(self, expr: Compare, scope: Scope, names: Scope) -> Term:
        sides = [self.term(side, scope, names) for side in expr.terms]
        links = []
        for symbol, pair in zip(expr.relations, itertools.pairwise(sides), strict=True):
            if symbol not in ("==", "!=", "<", "<=", ">", ">="):
                raise Unsupported(f"`{symbol}` is no plain comparison")
            a, b = terms.alike(pair if symbol in ("==", "!=") else [terms.as_number(side) for side in pair])
            link = self.comparison(a, symbol, b)
            if fraction := a.cleared or b.cleared:
                linear = self.comparison(terms.times(fraction[0], a), symbol, terms.times(fraction[0], b))
                link = f"(ite (> {fraction[0]} 0.0) {linear} {link})"
            links.append(link)
        return Term(both(*links), BOOL).needing(*sides)

    def comparison(self, a: Term, symbol: str, b: Term) -> str:
        if a.sort == REAL and not _BOUND_VARIABLE.search(gap := f"(- {a.text} {b.text})"):
            self.gaps[gap] = None
        return applied({"==": "=", "!=": "distinct"}.get(symbol, symbol), [a.text, b.text])

    def use(self, name: str, args: list[Term], names: Scope) -> Term:
        if name in self.statement.recursive:
            return self.recursion(name, args, names)
        if let := self.statement.functions.get(name):
            return self.term(let.body, dict(zip(let.parameters, args, strict=True)), names)
        *inputs, output = [show(arg) for arg in self.statement.variables[name].args]
        if len(inputs) != len(args):
            raise Unsupported("a map with the wrong number of arguments")
        fitted = [self.fitted(arg, sort) for arg, sort in zip(args, inputs, strict=True)]
        value = applied(self.maps[name], [arg.text for arg in fitted])
        return Term(value, self.sorts[output], is_sign=output == "sign").needing(*fitted)

    def fitted(self, arg: Term, sort: str) -> Term:
        if sort in _NUMBER_SORTS:
            arg = terms.as_real(arg) if sort == "real" else terms.as_integer(arg)
        if arg.sort != self.sorts[sort]:
            raise Unsupported("an argument from another space")
        return arg.needing(_is_sign(arg.text)) if sort == "sign" else arg

    def recursion(self, name: str, args: list[Term], names: Scope) -> Term:
        """A recursive `let` is a symbol that equals its body wherever it is defined, which is where its body is."""
        key = name, tuple(arg.sort for arg in args)
        if any(names[read] != self.variables[read] for read in names_read(self.statement, name) if read in names):
            raise Unsupported("the recursion reads a variable that induction changes")
        if key not in self.recursions:
            self.define_recursion(key)
        value, has_value, sort = self.recursions[key]
        texts, given = [arg.text for arg in args], both(*(arg.surely for arg in args))
        # An argument with no value may never be read, so the call can have a value without it.
        ends = applied(has_value, texts)
        return Term(applied(value, texts), sort, both(given, ends), implies(given, ends))

    def define_recursion(self, key: tuple[str, tuple[str, ...]]) -> None:
        let = self.statement.functions[key[0]]
        parameters = [self.fresh(sort) for sort in key[1]]
        texts = [parameter.text for parameter in parameters]
        for sort in dict.fromkeys([INT, REAL, BOOL, *self.sorts.values()]):
            known, axioms, extremes = dict(self.recursions), list(self.axioms), dict(self.extremes)
            increasing = dict(self.increasing)
            symbols = self.symbol("r", key[1], sort), self.symbol("defined", key[1], BOOL)
            self.recursions[key] = (*symbols, sort)
            try:
                body = self.term(let.body, dict(zip(let.parameters, parameters, strict=True)), self.variables)
            except Unsupported:
                body = None
            if body and body.sort == sort:
                value, has_value = (applied(symbol, texts) for symbol in symbols)
                unfolds = implies(has_value, both(body.maybe, f"(= {value} {body.text})"))
                self.axioms.append(quantified("forall", parameters, unfolds, value))
                self.axioms.append(quantified("forall", parameters, implies(body.surely, has_value), has_value))
                return
            self.recursions, self.axioms, self.extremes, self.increasing = known, axioms, extremes, increasing
        raise Unsupported(f"`{key[0]}` has no single sort")

    def loops(self, loops: Sequence[Loop], scope: Scope, names: Scope) -> tuple[list[Term], Term, Scope]:
        """The indices, the condition under which a turn is taken, and the scope of the body."""
        indices, taken = [], Term("true", BOOL)
        for loop in loops:
            match loop.source:
                case Name(name) if name not in scope and name in self.sorts and name in self.statement.variables:
                    index, tests = self.fresh(self.sorts[name]), []
                case Call("range" | ".." as head, bounds) if len(bounds) < 3:
                    ends = [terms.as_integer(self.term(bound, scope, names)) for bound in bounds]
                    index, start = self.fresh(INT), ends[0].text if len(ends) > 1 else "0"
                    below = f"({'<' if head == 'range' else '<='} {index.text} {ends[-1].text})"
                    tests = [Term(both(f"(<= {start} {index.text})", below), BOOL).needing(*ends)]
                case _:
                    raise Unsupported("a loop over an array")
            indices.append(index)
            scope = {**scope, loop.name: index}
            for test in (*tests, *(self.condition(test, scope, names) for test in loop.filters)):
                taken = test if taken.text == "true" else terms.connected("and", taken, test)
        return indices, taken, scope

    def aggregated(self, head: str, each: Each, scope: Scope, names: Scope) -> Term:
        indices, taken, inner = self.loops(each.loops, scope, names)
        if head not in ("all", "any"):
            return self.extreme(head, indices, taken, terms.as_real(self.term(each.body, inner, names)))
        body = self.condition(each.body, inner, names)
        found = terms.connected("and", taken, body if head == "any" else terms.negation(body))
        some = quantified("exists", indices, found.text)
        # The search stops at the first turn that decides, so only that one is known to be defined.
        maybe = "true"
        if found.maybe != "true":
            decided = quantified("exists", indices, both(found.maybe, found.text))
            maybe = f"(ite {some} {decided} {quantified('forall', indices, found.maybe)})"
        result = Term(some, BOOL, quantified("forall", indices, found.surely), maybe)
        return result if head == "any" else terms.negation(result)

    def extreme(self, head: str, indices: list[Term], taken: Term, body: Term) -> Term:
        """An infimum or supremum, with a chosen point within `slack` of it, or past `far` if it is infinite."""
        own = [index.text for index in indices]
        text = f"{taken.text} {body.text}"
        mentioned = [self.bound[name] for name in dict.fromkeys(_BOUND_VARIABLE.findall(text)) if name not in own]
        outer = [variable for variable in mentioned if f"({variable.text} {variable.sort})" not in text]
        key = (head, *(_renamed(part, own, [f"?{i}" for i in range(len(own))]) for part in (taken.text, body.text)))
        key += tuple(index.sort for index in indices)
        if key not in self.extremes:
            self.extremes[key] = self.new_extreme(head, outer, indices, taken.text, body.text)
        turn = terms.chosen(taken, body, Term("0.0", REAL))
        surely, maybe = (quantified("forall", indices, condition) for condition in (turn.surely, turn.maybe))
        return self.extremes[key].needing(Term("", BOOL, surely, maybe))

    def new_extreme(self, head: str, outer: list[Term], indices: list[Term], taken: str, body: str) -> Term:
        def function(prefix: str, sort: str) -> str:
            return applied(self.symbol(prefix, [x.sort for x in outer], sort), [x.text for x in outer])

        value, is_finite = function("extreme", REAL), function("finite", BOOL)
        own, choice = [index.text for index in indices], [function("choice", index.sort) for index in indices]
        is_inhabited, best = _renamed(taken, own, choice), _renamed(body, own, choice)
        below, sign = ("<", "+") if head in ("inf", "min") else (">", "-")
        close = f"({below} {best} (ite {is_finite} ({sign} {value} slack) {'(- far)' if below == '<' else 'far'}))"
        attained = f"(= {best} {value})"
        bounds = both(f"({below}= {value} {body})", implies(f"(= {value} {body})", attained))
        every_turn = quantified("forall", indices, implies(taken, both(is_inhabited, implies(is_finite, bounds))))
        facts = both(every_turn, implies(is_inhabited, both(close, implies(is_finite, f"({below}= {value} {best})"))))
        self.axioms.append(quantified("forall", outer, facts, value))
        if all(index.sort == INT for index in indices):
            # Ranges are finite.
            self.axioms.append(quantified("forall", outer, both(is_finite, implies(is_inhabited, attained)), value))
        return Term(value, REAL).needing(is_inhabited, is_finite, attained if head in ("min", "max") else "true")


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


def _is_sign(text: str) -> str:
    return f"(or (= {text} 1) (= {text} (- 1)))"


def _renamed(text: str, old: Sequence[str], new: Sequence[str]) -> str:
    replacements = dict(zip(old, new, strict=True))
    return _BOUND_VARIABLE.sub(lambda found: replacements.get(found[0], found[0]), text)
