"""Independent judge of witnesses: exact rationals, else Arb balls at rising precision. Shares no code with the product.

Two balls that still overlap at the highest precision count as equal in an assumption; where a violation rests
on such a tie, the answer is 'undecided'. Eigen-decompositions come from mpmath with a padded radius.
The claim is taken to be well formed, and to use only the types and functions of the benchmark.
"""

import ast
import functools
import itertools
import math
import operator
import re
import sys
from fractions import Fraction

import mpmath as mp
import numpy as np
from flint import arb, arb_mat, ctx, fmpq, fmpq_mat

PRECISIONS = (512, 4096, 16384)
sys.set_int_max_str_digits(0)
sys.setrecursionlimit(100_000)
ties, failed_ties = [], []


class Undefined(Exception):
    pass


def exact(x):
    return isinstance(x, (int, Fraction))


def real(x):
    return arb(fmpq(x.numerator, x.denominator)) if exact(x) else x


def tidy(x):
    if isinstance(x, fmpq):
        x = Fraction(int(x.p), int(x.q))
    if isinstance(x, Fraction) and x.denominator == 1:
        return x.numerator
    if isinstance(x, arb) and not x.is_finite():
        ties.append(x)
        raise Undefined(x)
    return x


def arr(x):
    return x if isinstance(x, (np.ndarray, arb)) or exact(x) else np.array(list(x), dtype=object)


def lift(f):
    def g(*xs):
        xs = [arr(x) for x in xs]
        if any(isinstance(x, np.ndarray) for x in xs):
            return np.frompyfunc(g, len(xs), 1)(*xs)
        try:
            return tidy(f(*xs))
        except (ZeroDivisionError, ValueError) as error:
            raise Undefined(error) from error

    return g


def arithmetic(op):
    return lift(lambda a, b: op(Fraction(a), Fraction(b)) if exact(a) and exact(b) else op(real(a), real(b)))


add, sub, mul, div, mod = map(arithmetic, (operator.add, operator.sub, operator.mul, operator.truediv, operator.mod))


def sqrt(x):
    if order(x, 0) == 0:
        return 0
    if exact(x) and (root := Fraction(math.isqrt(x.numerator), math.isqrt(x.denominator))) ** 2 == x:
        return root
    return real(x).sqrt()


@lift
def power(a, b):
    if exact(a) and isinstance(b, int) and abs(b) < 5000:
        return Fraction(a) ** b
    if order(a, 0) == 0:
        return 0 ** order(b, 0)
    return sqrt(a) if exact(b) and 2 * b == 1 else real(a) ** real(b)


def order(a, b):
    if not (exact(a) and exact(b)):
        a, b = real(a), real(b)
        if not (a < b or a > b or a == b):
            ties.append(a)
    return (a > b) - (a < b)


def compare(names, *terms):
    for name, a, b in zip(names, terms, terms[1:], strict=False):
        before = len(ties)
        signs = np.asarray(lift(order)(a, b), dtype=int)
        test = {
            "Lt": signs < 0,
            "LtE": signs <= 0,
            "Gt": signs > 0,
            "GtE": signs >= 0,
            "Eq": signs == 0,
            "NotEq": signs != 0,
        }[name]
        if not (test.any() if name == "NotEq" else test.all()):
            if len(ties) > before and not signs[~test].any():
                failed_ties.append(a)
            return False
    return True


def floor(x):
    if exact(x):
        return math.floor(x)
    near = int((x + 0.5).mid().floor().unique_fmpz())
    return near - (order(x, near) < 0)


def total(x):
    return functools.reduce(add, arr(x), 0)


def matmul(a, b):
    a, b = arr(a), arr(b)
    if a.ndim == 2:
        return arr([matmul(row, b) for row in a])
    return total(mul(a, b)) if b.ndim == 1 else arr([matmul(a, column) for column in b.T])


by_value = functools.cmp_to_key(order)


def pick(f):
    def g(*xs):
        if len(xs) == 1:
            return f(arr(xs[0]).flat, key=by_value)
        return lift(lambda *ys: f(ys, key=by_value))(*xs)

    return g


def smooth(name):
    return lift(lambda x: getattr(real(x), name)())


def matrix(a):
    if all(map(exact, a.flat)):
        return fmpq_mat([[fmpq(x.numerator, x.denominator) for x in row] for row in a])
    return arb_mat([[real(x) for x in row] for row in a])


def eigh(a):
    a = arr(a)
    with mp.workprec(ctx.prec):
        values, q = mp.eigsy(mp.matrix([[mp.mpf(tuple(map(int, real(x).mid().man_exp()))) for x in row] for row in a]))
    pad = arb(0, 1) * arb(2) ** (100 - ctx.prec)
    slack = sum(abs(real(x)) * pad + arb(0, real(x).rad()) for x in a.flat)
    return [arb(v) + slack for v in values], arr([[arb(x) + pad for x in row] for row in q.tolist()])


def spectral(f):
    def g(a):
        values, q = eigh(a)
        return matmul(mul(q, f(values)), q.T)

    return g


def eigs(a):
    return eigh(a)[0]


def norm(x, p=2):
    x = lift(abs)(x)
    return pick(max)(x) if p == math.inf else power(total(power(x, p)), div(1, p))


def inv(a):
    try:
        return arr([[tidy(x) for x in row] for row in matrix(a).inv().tolist()])
    except ZeroDivisionError as error:
        raise Undefined(error) from error


NAMES = {n: smooth(n) for n in ["exp", "log", "sin", "cos", "tan", "atan", "sinh", "cosh", "tanh", "erf", "gamma"]} | {
    "sqrt": lift(sqrt),
    "log2": lift(lambda x: real(x).log() / arb(2).log()),
    "abs": lift(abs),
    "sign": lift(lambda x: order(x, 0)),
    "floor": lift(floor),
    "ceil": lift(lambda x: -floor(-x)),
    "factorial": lift(lambda n: math.factorial(n) if isinstance(n, int) and n < 10**4 else real(n + 1).gamma()),
    "binomial": lift(lambda n, k: math.comb(n, k) if k >= 0 else 0),
    "min": pick(min),
    "max": pick(max),
    "sum": total,
    "prod": lambda x: functools.reduce(mul, arr(x), 1),
    "mean": lambda x: (lambda y: div(total(y), len(y)))(arr(x)),
    "len": len,
    "range": range,
    "all": all,
    "any": any,
    "dot": matmul,
    "norm": norm,
    "cumsum": lambda x: arr(itertools.accumulate(arr(x), add)),
    "sort": lambda x: arr(sorted(x, key=by_value)),
    "trace": lambda a: total(a.diagonal()),
    "det": lambda a: tidy(matrix(a).det()),
    "inv": inv,
    "eye": lambda n: arr(np.eye(n, dtype=int).tolist()),
    "diag": np.diag,
    "outer": lambda x, y: mul(x[:, None], y[None, :]),
    "hadamard": mul,
    "fro": lambda a: norm(a.ravel()),
    "opnorm": lambda a: sqrt(eigs(matmul(a.T, a))[-1]),
    "eigmin": lambda a: eigs(a)[0],
    "eigmax": lambda a: eigs(a)[-1],
    "expm": spectral(smooth("exp")),
    "sqrtm": spectral(lift(sqrt)),
    "logm": spectral(smooth("log")),
}
NAMES["xlogy"] = lift(lambda x, y: 0 if order(x, 0) == 0 else mul(x, NAMES["log"](y)))
NAMES["entropy"] = lambda p: -total(NAMES["xlogy"](p, p))
OPS = {
    "Add": add,
    "Sub": sub,
    "Mult": mul,
    "Div": div,
    "Mod": mod,
    "Pow": power,
    "MatMult": matmul,
    "FloorDiv": lambda a, b: NAMES["floor"](div(a, b)),
}


class Lower(ast.NodeTransformer):
    def __init__(self, text, own):
        self.text, self.own = text, own

    def call(self, name, *args):
        return ast.Call(ast.Name(name, ast.Load()), list(args), [])

    def visit_Constant(self, node):
        if isinstance(node.value, float):
            return self.call("_number", ast.Constant(ast.get_source_segment(self.text, node)))
        return node

    def visit_BinOp(self, node):
        return self.call("_" + type(node.op).__name__, self.visit(node.left), self.visit(node.right))

    def visit_Compare(self, node):
        names = ast.Constant(tuple(type(op).__name__ for op in node.ops))
        return self.call("_compare", names, *map(self.visit, [node.left, *node.comparators]))

    def visit_List(self, node):
        return self.call("_arr", self.generic_visit(node))

    visit_ListComp = visit_List

    def visit_Call(self, node):
        args = [self.visit(a) for a in node.args]
        if node.func.id == "implies":
            return ast.BoolOp(ast.Or(), [ast.UnaryOp(ast.Not(), args[0]), args[1]])
        return self.call(node.func.id if node.func.id in self.own else "_f_" + node.func.id, *args)


def evaluate(text, scope, own=()):
    text = text.replace("^", "**").replace("\n", " ").strip()
    tree = ast.fix_missing_locations(Lower(text, own).visit(ast.parse(text, mode="eval")))
    return eval(compile(tree, "<claim>", "eval"), scope)


def base_scope():
    return (
        {"_f_" + k: v for k, v in NAMES.items()}
        | {"_" + k: v for k, v in OPS.items()}
        | {
            "_number": lambda s: tidy(Fraction(s)),
            "_compare": compare,
            "_arr": arr,
            "pi": arb.pi(),
            "e": arb(1).exp(),
            "inf": math.inf,
        }
    )


def value(text):
    return arr([value(t) for t in text]) if isinstance(text, list) else evaluate(str(text), base_scope())


def well_typed(kind, x, scope):
    name, *sizes = re.findall(r"\w+", kind)
    if name in ("real", "int"):
        return not isinstance(x, np.ndarray) and (name == "real" or isinstance(x, int))
    shape = [int(s) if s.isdigit() else scope[s] for s in sizes] * (2 if name in ("symmetric", "psd", "pd") else 1)
    if list(np.shape(x)) != shape or min(shape) < 1:
        return False
    if name == "simplex":
        return compare(("GtE",), x, 0) and order(total(x), 1) == 0
    if name in ("symmetric", "psd", "pd"):
        return compare(("Eq",), x, x.T) and order(eigs(x)[0], 0) >= {"symmetric": -1, "psd": 0, "pd": 1}[name]
    return True


def judge(claim, witness):
    """'violated', 'satisfied', 'outside' (types or assumptions fail), 'undefined', 'undecided' or 'unsupported'."""
    if not all(
        re.match(r"(real|int)$|(vector|simplex|matrix|symmetric|psd|pd)\(.*\)$", kind)
        for kind in claim.get("for", {}).values()
    ):
        return "unsupported"
    if isinstance(claim.get("assume"), str):
        claim = claim | {"assume": [claim["assume"]]}
    for bits in PRECISIONS:
        ties.clear()
        with ctx.workprec(bits):
            outcome = judge_once(claim, witness)
        if not ties:
            break
    return outcome


def judge_once(claim, witness):
    scope = base_scope() | {name: value(text) for name, text in witness.items()}
    if not all(well_typed(kind, scope[name], scope) for name, kind in claim.get("for", {}).items()):
        return "outside"
    own = set()
    for line in claim.get("let", []):
        head, body = (part.strip() for part in line.split("=", 1))
        name, _, params = head.partition("(")
        if params:
            own.add(name)
            scope[name] = evaluate(f"lambda {params[:-1]}: ({body})", scope, own)
            scope[name] = remember(scope[name])
        else:
            try:
                scope[name] = evaluate(body, scope, own)
            except Undefined:
                scope.pop(name, None)
    try:
        if not all(evaluate(a, scope, own) for a in claim.get("assume", [])):
            return "outside"
    except (Undefined, IndexError, NameError):
        return "outside"
    failed_ties.clear()
    try:
        return "satisfied" if evaluate(claim["claim"], scope, own) else "undecided" if failed_ties else "violated"
    except (Undefined, IndexError, NameError):
        return "undefined"


def remember(f):
    cached = functools.cache(f)
    return lambda *xs: (cached if all(map(exact, xs)) else f)(*xs)
