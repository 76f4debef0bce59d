"""A claim at fixed sizes as symbolic terms, with the side conditions under which it is defined."""

import ast
import functools
import itertools
import math
import operator
from fractions import Fraction

import numpy as np
from peer_claim import SQUARE, Unsupported, called


class Unroll(Exception):
    """These int variables need concrete values."""


class Undefined(Exception):
    pass


class Term:
    def __init__(self, op, *args):
        self.op, self.args = op, args


term = functools.cache(Term)  # equal terms are one object


def known(*xs):
    return not any(isinstance(x, Term) for x in xs)


def subterms(*roots):
    """Each term once, after its arguments."""
    seen, stack = {}, [(x, False) for x in roots]
    while stack:
        x, ready = stack.pop()
        if ready:
            seen[x] = None
        elif isinstance(x, Term) and x not in seen:
            stack += [(x, True), *((a, False) for a in x.args)]
    return list(seen)


def whole(x):
    if known(x) and x == int(x):
        return int(x)
    if names := {t.args[0] for t in subterms(x) if t.op == "int"}:
        raise Unroll(names)
    raise Undefined if known(x) else Unsupported("index, range or factorial of a real")


def arr(x):
    return x if isinstance(x, (np.ndarray, Term, int, Fraction)) else np.array(list(x), dtype=object)


def lift(f):
    def g(*xs):
        xs = [arr(x) for x in xs]
        return np.frompyfunc(f, len(xs), 1)(*xs) if any(isinstance(x, np.ndarray) for x in xs) else f(*xs)

    return g


def folding(op, f):
    return lambda *xs: f(*xs) if known(*xs) else term(op, *xs)


def junction(op, absorbing):
    def f(*xs):
        rest = [y for x in xs if isinstance(x, Term) for y in (x.args if x.op == op else [x])]
        if any(known(x) and bool(x) == absorbing for x in xs):
            return absorbing
        return term(op, *rest) if rest[1:] else rest[0] if rest else not absorbing

    return f


And, Or, Not = junction("and", False), junction("or", True), folding("not", operator.not_)
lt, le, eq = folding("<", operator.lt), folding("<=", operator.le), folding("=", operator.eq)
add = lift(lambda a, b: b if a == 0 else a if b == 0 else folding("+", operator.add)(a, b))
sub = lift(lambda a, b: a if b == 0 else 0 if a is b else folding("-", operator.sub)(a, b))
mul = lift(lambda a, b: 0 if 0 in (a, b) else b if a == 1 else a if b == 1 else folding("*", operator.mul)(a, b))
ite = lift(lambda c, a, b: (a if c else b) if known(c) else term("ite", c, a, b))
absolute, floor, least, greatest = (
    lift(folding(op, f)) for op, f in {"abs": abs, "floor": math.floor, "min": min, "max": max}.items()
)
RELATIONS = {"Lt": lt, "LtE": le, "Gt": lambda a, b: lt(b, a), "GtE": lambda a, b: le(b, a), "Eq": eq, "NotEq": eq}


def relate(name, a, b):
    result = And(*np.ravel(lift(RELATIONS[name])(a, b)))
    return Not(result) if name == "NotEq" else result


def total(x):
    return functools.reduce(add, arr(x), 0)


def matmul(a, b):
    a, b = arr(a), arr(b)
    if a.ndim == 2:
        return arr(matmul(row, b) for row in a)
    return total(mul(a, b)) if b.ndim == 1 else arr(matmul(a, column) for column in b.T)


def det(a):
    @functools.cache
    def minor(columns):
        parts = [
            mul(mul((-1) ** k, a[-len(columns), j]), minor(columns[:k] + columns[k + 1 :]))
            for k, j in enumerate(columns)
        ]
        return total(parts) if parts else 1

    return minor(tuple(range(len(a))))


def psd(a):
    return And(
        *(le(0, det(a[np.ix_(s, s)])) for k in range(len(a)) for s in itertools.combinations(range(len(a)), k + 1))
    )


def eye(n):
    return arr(np.eye(whole(n), dtype=int).tolist())


def mirror(a):
    return np.where(np.tri(len(a), dtype=bool), a.T, a)


def sort(x):
    x = arr(x).copy()
    for i, j in itertools.combinations(range(len(x)), 2):
        x[i], x[j] = least(x[i], x[j]), greatest(x[i], x[j])
    return x


class Instance:
    """`facts` (types, assumptions, definedness) and `goal`, with the int variables in `fixed` given values."""

    def __init__(self, claim, fixed):
        self.claim, self.fixed, self.memo, self.needs, self.axioms, self.count = (
            claim,
            fixed,
            {},
            [],
            [],
            itertools.count(),
        )
        self.loose = False  # true if some value is left free, so that a model may be spurious
        self.values = {name: self.variable(name) for name in claim.types}
        self.functions = self.library()
        try:
            for node in claim.assume:
                self.require(self.eval(node, {}))
            self.goal = self.eval(claim.goal, {})
        except Undefined:
            self.goal = True
        self.facts = And(*self.axioms, *self.needs)

    def fresh(self, *shape):
        return arr(self.fresh(*shape[1:]) for _ in range(shape[0])) if shape else term("real", f"_{next(self.count)}")

    def variable(self, name):
        kind = self.claim.types[name][0]
        if kind in ("int", "real"):
            return self.fixed.get(name, term(kind, name))
        x = self.fresh(*self.claim.shape(name, self.fixed))
        x = mirror(x) if kind in SQUARE else x
        if kind == "simplex":
            self.axioms += [relate("GtE", x, 0), eq(total(x), 1)]
        if kind in ("psd", "pd"):
            self.axioms += [psd(x)] if kind == "psd" else [lt(0, det(x[:k, :k])) for k in range(1, len(x) + 1)]
        return x

    def require(self, condition):
        if known(condition) and not condition:
            raise Undefined
        self.needs.append(condition)

    def capture(self, thunk):
        """(value, the condition under which it is defined); (None, False) if it never is."""
        outer, self.needs = self.needs, []
        try:
            return thunk(), And(*self.needs)
        except (Undefined, IndexError):
            return None, False
        finally:
            self.needs = outer

    def under(self, guard, thunk):
        value, defined = self.capture(thunk)
        self.require(Or(Not(guard), defined))
        return value

    def chain(self, conjunction, thunks):
        """A short-circuit and / or: a part must be defined only where it is reached."""
        result = conjunction
        for thunk in thunks:
            result = (And if conjunction else Or)(result, self.under(result if conjunction else Not(result), thunk))
            if known(result) and result != conjunction:
                break
        return result

    def let(self, name, *args):
        params, body = self.claim.lets[name]
        key = name, *((x.shape, *x.flat) if isinstance(x, np.ndarray) else x for x in args)
        if key not in self.memo:
            if any(called(n) == name for n in ast.walk(body)) and (
                names := {t.args[0] for t in subterms(*args) if t.op == "int"}
            ):
                raise Unroll(names)
            self.memo[key] = self.capture(lambda: self.eval(body, dict(zip(params, args, strict=False))))
        value, defined = self.memo[key]
        self.require(defined)
        return value

    def scopes(self, loops, scope, keep=True):
        """Each step of a comprehension, with the condition under which its filters keep it."""
        if not loops:
            yield scope, keep
            return
        for item in self.eval(loops[0].iter, scope):
            inner = scope | {loops[0].target.id: item}
            kept = self.chain(True, [lambda: keep, *(functools.partial(self.eval, t, inner) for t in loops[0].ifs)])
            if kept:
                yield from self.scopes(loops[1:], inner, kept)

    def eval(self, node, scope):
        def go(x):
            return self.eval(x, scope)

        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name):
                if name in scope or name in self.values:
                    return scope[name] if name in scope else self.values[name]
                return (
                    self.let(name)
                    if name in self.claim.lets
                    else {"pi": term("pi"), "e": term("exp", 1), "inf": math.inf}[name]
                )
            case ast.BinOp(a, op, b):
                return self.functions[type(op).__name__](go(a), go(b))
            case ast.UnaryOp(op, a):
                return Not(go(a)) if isinstance(op, ast.Not) else sub(0, go(a)) if isinstance(op, ast.USub) else go(a)
            case ast.Compare(first, ops, rest):
                xs = [go(x) for x in (first, *rest)]
                return And(*(relate(type(op).__name__, a, b) for op, a, b in zip(ops, xs, xs[1:], strict=False)))
            case ast.BoolOp(op, parts):
                return self.chain(isinstance(op, ast.And), [functools.partial(go, p) for p in parts])
            case ast.IfExp(test, yes, no):
                if known(c := go(test)):
                    return go(yes if c else no)
                a, b = self.under(c, lambda: go(yes)), self.under(Not(c), lambda: go(no))
                self.require(a is not None or b is not None)
                return b if a is None else a if b is None else ite(c, a, b)
            case ast.List(items) | ast.Tuple(items):
                return arr(map(go, items))
            case ast.GeneratorExp(item, loops) | ast.ListComp(item, loops):
                return arr(self.eval(item, inner) for inner, keep in self.scopes(loops, scope) if whole(keep))
            case ast.Attribute(a, "T"):
                return go(a).T
            case ast.Subscript(a, index):

                def position(i):
                    if isinstance(i, ast.Slice):
                        return slice(*(x and whole(go(x)) for x in (i.lower, i.upper, i.step)))
                    return whole(go(i))

                try:
                    return go(a)[tuple(map(position, getattr(index, "elts", [index])))]
                except IndexError:
                    raise Undefined from None
            case ast.Call(ast.Name(name), args) if name in self.claim.lets:
                return self.let(name, *map(go, args))
            case ast.Call(ast.Name("implies"), [p, q]):
                return self.chain(False, [lambda: Not(go(p)), lambda: go(q)])
            case ast.Call(
                ast.Name("all" | "any" | "sum" | "prod" as name),
                [ast.GeneratorExp(item, loops) | ast.ListComp(item, loops)],
            ):
                neutral = {"all": True, "any": False, "sum": 0, "prod": 1}[name]

                def part(inner, keep):
                    value = self.under(keep, lambda: self.eval(item, inner))
                    if name in ("all", "any"):
                        return Or(Not(keep), value) if neutral else And(keep, value)
                    return neutral if value is None else ite(keep, value, neutral)

                parts = [functools.partial(part, *x) for x in self.scopes(loops, scope)]
                return (
                    self.chain(neutral, parts) if name in ("all", "any") else self.functions[name]([p() for p in parts])
                )
            case ast.Call(ast.Name(name), args) if name in self.functions:
                return self.functions[name](*map(go, args))
        raise Unsupported(called(node) or type(node).__name__)

    def library(self):
        anything = functools.cache(lambda *key: self.fresh())

        @lift
        def div(a, b):
            self.require(Not(eq(b, 0)))
            return mul(a, 1 / Fraction(b)) if known(b) else term("/", a, b)

        @lift
        def log(x):
            self.require(lt(0, x))
            return 0 if x == 1 else x.args[0] if not known(x) and x.op == "exp" else term("log", x)

        @lift
        def power(a, b):
            if known(b) and b.denominator == 1:
                if b < 0:
                    return div(1, power(a, -b))
                return (
                    a ** int(b)
                    if known(a)
                    else 1
                    if b == 0
                    else mul(mul(half := power(a, b // 2), half), a if b % 2 else 1)
                )
            if known(b) and b.denominator <= 12:
                self.require(le(0, a))
                return power(a if a in (0, 1) else term("root", a, b.denominator), b.numerator)
            if not known(b) and all(t.op in ("int", "+", "-", "*") for t in subterms(b)):
                whole(b)
            self.require(Or(Not(eq(a, 0)), le(0, b)))
            self.loose |= (
                a < 0 if known(a) else a.op not in ("exp", "pi")
            )  # a negative base: defined at whole exponents only
            return ite(
                lt(0, a),
                term("exp", mul(b, 1 if a is term("exp", 1) else term("log", a))),
                ite(eq(a, 0), ite(eq(b, 0), 1, 0), anything(a, b)),
            )

        def sqrt(x):
            return power(x, Fraction(1, 2))

        def pick(f):
            def g(*xs):
                self.require(len(xs := xs if xs[1:] else list(arr(xs[0]).flat)) > 0)
                return functools.reduce(f, xs)

            return g

        def norm(x, p=2):
            x = np.array(arr(x), dtype=object).ravel()
            return (
                pick(greatest)(absolute(x))
                if p == math.inf
                else power(total(power(x if p == 2 else absolute(x), p)), div(1, p))
            )

        @functools.cache
        def lowest(n, *entries):
            x = self.fresh()
            shifted = sub(mirror(arr(entries).reshape(n, n)), mul(x, eye(n)))
            self.axioms += [psd(shifted), eq(det(shifted), 0)]
            return x

        def eigmin(a):
            return lowest(len(a), *a.flat)

        def eigmax(a):
            return sub(0, eigmin(sub(0, a)))

        def sqrtm(a):
            a, s = mirror(a), mirror(self.fresh(*a.shape))
            self.require(psd(a))
            self.axioms.append(Or(Not(psd(a)), And(psd(s), relate("Eq", matmul(s, s), a))))
            return s

        def inv(a):
            n = range(len(a))
            return div([[mul((-1) ** (i + j), det(np.delete(np.delete(a, j, 0), i, 1))) for j in n] for i in n], det(a))

        def factorial(n):
            self.require(whole(n) >= 0)
            return math.factorial(whole(n))

        def binomial(n, k):
            self.require(whole(k) >= 0)
            return div(prod([sub(n, i) for i in range(whole(k))]), factorial(k))

        def prod(x):
            return functools.reduce(mul, arr(x), 1)

        return {
            f: lift(functools.partial(term, f)) for f in ["exp", "sin", "cos", "tan", "atan", "sinh", "cosh", "tanh"]
        } | {
            "Add": add,
            "Sub": sub,
            "Mult": mul,
            "Div": div,
            "Pow": power,
            "MatMult": matmul,
            "FloorDiv": lambda a, b: floor(div(a, b)),
            "Mod": lambda a, b: sub(a, mul(b, floor(div(a, b)))),
            "sqrt": sqrt,
            "log": log,
            "log2": lambda x: div(log(x), log(2)),
            "abs": absolute,
            "sign": lift(lambda x: ite(lt(0, x), 1, ite(lt(x, 0), -1, 0))),
            "floor": floor,
            "ceil": lambda x: sub(0, floor(sub(0, x))),
            "factorial": lift(factorial),
            "binomial": lift(binomial),
            "min": pick(least),
            "max": pick(greatest),
            "sum": total,
            "prod": prod,
            "mean": lambda x: div(total(x), len(x)),
            "len": len,
            "range": lambda *xs: range(*map(whole, xs)),
            "dot": matmul,
            "norm": norm,
            "cumsum": lambda x: arr(itertools.accumulate(x, add)),
            "sort": sort,
            "trace": lambda a: total(a.diagonal()),
            "det": det,
            "inv": inv,
            "eye": eye,
            "diag": np.diag,
            "outer": lambda x, y: mul(x[:, None], y[None, :]),
            "hadamard": mul,
            "fro": norm,
            "opnorm": lambda a: sqrt(eigmax(matmul(a.T, a))),
            "eigmin": eigmin,
            "eigmax": eigmax,
            "sqrtm": sqrtm,
        }
