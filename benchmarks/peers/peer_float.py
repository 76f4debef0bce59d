"""The float64 peers: Hypothesis and SciPy."""

import ast
import contextlib
import copy
import functools
import itertools
import math
import time
from fractions import Fraction

import hypothesis as hy
import hypothesis.extra.numpy as hnp
import hypothesis.strategies as st
import numpy as np
import oracle
from peer_claim import SQUARE, called
from scipy import optimize, special

UNDEFINED = (ArithmeticError, IndexError, NameError, RecursionError, ValueError)


def arr(x):
    return np.asarray(x if isinstance(x, (np.ndarray, int, float, list)) else list(x), dtype=float)[()]


def entries(x):
    return x if isinstance(x, np.ndarray) else list(x)


def power(a, b):
    return a**b if type(a) is type(b) is int and abs(b) < 1000 else arr(a) ** b


def pick(one, pair):
    return lambda *xs: (
        one(np.ravel(entries(xs[0])).tolist())
        if len(xs) == 1
        else (functools.reduce(pair, xs) if any(isinstance(x, np.ndarray) for x in xs) else one(xs))
    )


def spectral(f):
    def g(a):
        values, q = np.linalg.eigh(a)
        return q * f(np.where(abs(values) < 1e-14 * abs(values).max(), 0, values)) @ q.T

    return g


def elementwise(f):
    return lambda x: f(arr(x))


FUNCTIONS = {
    n: elementwise(getattr(np, n))
    for n in [
        "sqrt",
        "exp",
        "log",
        "log2",
        "sign",
        "sin",
        "cos",
        "tan",
        "atan",
        "sinh",
        "cosh",
        "tanh",
        "cumsum",
        "sort",
    ]
} | {
    "erf": elementwise(special.erf),
    "gamma": elementwise(special.gamma),
    "abs": abs,
    "len": len,
    "all": all,
    "any": any,
    "floor": lambda x: np.floor(x) if np.ndim(x) else math.floor(x),
    "ceil": lambda x: np.ceil(x) if np.ndim(x) else math.ceil(x),
    "factorial": lambda n: math.factorial(n) if type(n) is int and n < 2000 else special.gamma(arr(n) + 1),
    "binomial": lambda n, k: math.comb(n, k) if type(n) is type(k) is int and n < 10**4 else special.binom(n, k),
    "range": lambda *xs: range(*map(int, xs)),
    "min": pick(min, np.minimum),
    "max": pick(max, np.maximum),
    "sum": lambda x: x.sum(0) if isinstance(x, np.ndarray) else sum(x),
    "prod": math.prod,
    "mean": lambda x: arr(x).mean(0),
    "dot": lambda x, y: arr(x) @ arr(y),
    "norm": lambda x, p=2: np.linalg.norm(np.atleast_1d(arr(x)), p),
    "trace": np.trace,
    "det": np.linalg.det,
    "inv": np.linalg.inv,
    "eye": np.eye,
    "diag": np.diag,
    "outer": np.outer,
    "hadamard": np.multiply,
    "fro": np.linalg.norm,
    "opnorm": lambda a: np.linalg.norm(a, 2),
    "eigmin": lambda a: np.linalg.eigvalsh(a)[0],
    "eigmax": lambda a: np.linalg.eigvalsh(a)[-1],
    "expm": spectral(np.exp),
    "sqrtm": spectral(np.sqrt),
    "logm": spectral(np.log),
}

# A condition evaluates to a list of atoms (relation, a, b) that must all hold; the relation is Gt, GtE, Eq or NotEq.
NEGATION = {"Lt": "GtE", "LtE": "Gt", "Gt": "LtE", "GtE": "Lt", "Eq": "NotEq", "NotEq": "Eq"}


def gap(relation, a, b):
    return -abs(a - b) if relation == "Eq" else abs(a - b) if relation == "NotEq" else a - b


def margin(atoms):
    return min((gap(r, a, b) / max(1e-3 if a and b else 1, abs(a), abs(b)) for r, a, b in atoms), default=1.0)


def guide(atoms, ratio):
    """What the search minimises: the difference of the two sides, or (scale-free) their ratio."""
    return min((gap(r, a, b) / (abs(a) + abs(b) if ratio and a and b else 1) for r, a, b in atoms), default=1.0)


def holds(atoms):
    return all(
        a > b
        if r == "Gt"
        else a >= b
        if r == "GtE"
        else a != b
        if r == "NotEq"
        else abs(a - b) <= 1e-12 * max(1, abs(a), abs(b))
        for r, a, b in atoms
    )


def compare(relation, a, b, negate):
    some = (relation == "NotEq") != negate
    relation = NEGATION[relation] if negate else relation
    if relation in ("Lt", "LtE"):
        relation, a, b = "G" + relation[1:], b, a
    vector = isinstance(a, np.ndarray) or isinstance(b, np.ndarray)
    atoms = [(relation, float(x), float(y)) for x, y in (np.broadcast(a, b) if vector else [(a, b)])]
    if not all(math.isfinite(x - y) for _, x, y in atoms):
        raise FloatingPointError
    return either(lambda t=t: [t] for t in atoms) if some and vector else atoms


def both(parts):
    atoms = []
    try:
        for part in parts:
            atoms += part()
    except UNDEFINED:
        if holds(atoms):
            raise
    return atoms


def either(parts):
    failed = []
    for part in parts:
        atoms = part()
        worst = sorted(atoms, key=lambda t: (holds([t]), margin([t])))[:1]
        if holds(atoms):
            return worst
        failed.append(worst)
    return max(failed, key=lambda w: margin(w) or -math.inf, default=[("Gt", 0.0, 1.0)])


class Source(ast.NodeTransformer):
    """Python source for a value or for a condition."""

    def __init__(self, lets):
        self.lets = lets

    def value(self, node):
        return ast.unparse(self.visit(copy.deepcopy(node)))

    def condition(self, node, negate=False):
        def join(conjunction, parts):
            return f"{'_both' if conjunction != negate else '_either'}([{', '.join('lambda: ' + p for p in parts)}])"

        if isinstance(node, ast.Compare):
            terms = [self.value(t) for t in [node.left, *node.comparators]]
            parts = [
                f"_compare({type(op).__name__!r}, {a}, {b}, {negate})"
                for op, a, b in zip(node.ops, terms, terms[1:], strict=False)
            ]
            return join(True, parts) if parts[1:] else parts[0]
        if isinstance(node, ast.BoolOp):
            return join(isinstance(node.op, ast.And), [self.condition(v, negate) for v in node.values])
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            return self.condition(node.operand, not negate)
        if isinstance(node, ast.IfExp):
            then, otherwise = self.condition(node.body, negate), self.condition(node.orelse, negate)
            return f"({then} if {self.value(node.test)} else {otherwise})"
        if called(node) == "implies":
            return join(False, [self.condition(node.args[0], not negate), self.condition(node.args[1], negate)])
        if called(node) in ("all", "any") and hasattr(inner := node.args[0], "generators"):
            loops = "".join(map(self.value, inner.generators))
            quantifier = "_both" if (called(node) == "all") != negate else "_either"
            return f"{quantifier}((lambda: {self.condition(inner.elt, negate)}){loops})"
        return f"[('Gt', 1.0 if bool({self.value(node)}) != {negate} else -1.0, 0.0)]"

    def call(self, name, *args):
        return ast.Call(ast.Name(name), list(args), [])

    def visit_Compare(self, node):
        return ast.parse(f"_holds({self.condition(node)})", mode="eval").body

    def visit_BinOp(self, node):
        node = self.generic_visit(node)
        return self.call("_power", node.left, node.right) if isinstance(node.op, ast.Pow) else node

    def visit_List(self, node):
        return self.call("_arr", self.generic_visit(node))

    visit_ListComp = visit_List

    def visit_Call(self, node):
        name, args = called(node), [self.visit(a) for a in node.args]
        if name == "implies":
            return ast.BoolOp(ast.Or(), [ast.UnaryOp(ast.Not(), args[0]), args[1]])
        return self.call(name if name in self.lets else "_f_" + name, *args)


def shaped(kind, x, ridge=1e-6):
    """A variable from the raw numbers that the search moves."""
    if kind == "simplex":
        return x / x.sum()
    if kind in SQUARE:
        return (
            (x + x.T) / 2
            if kind == "symmetric"
            else x @ x.T + np.eye(len(x), dtype=int).astype(x.dtype) * ridge * (kind == "pd")
        )
    return x


def witnesses(types, raw):
    """The point in exact numbers: as printed, and as stored."""
    for read in (lambda v: Fraction(repr(v)), Fraction):
        exact = {n: np.frompyfunc(read, 1, 1)(np.asarray(x).astype(object)) for n, x in raw.items()}
        yield {
            n: np.vectorize(str, otypes="O")(shaped(types[n][0], x, Fraction(1, 10**6))).tolist()
            for n, x in exact.items()
        }


class Model:
    """The claim as NumPy code. A raw point maps each variable to an int, a float or an array."""

    def __init__(self, claim):
        source = Source(claim.lets)
        code = functools.partial(compile, filename="<claim>", mode="eval")
        self.claim, self.next_hint, self.tolerance = claim, 0, 1e-7 if claim.equalities else 1e-9
        self.lets = [
            (n, ps, code(f"lambda {', '.join(ps)}: ({source.value(body)})")) for n, (ps, body) in claim.lets.items()
        ]
        self.assume = code(f"_both([{', '.join('lambda: ' + source.condition(a) for a in claim.assume)}])")
        self.goal = code(source.condition(claim.goal))
        self.reals = [n for n in claim.types if n not in claim.ints]
        trees = [claim.goal, *claim.assume, *(body for _, body in claim.lets.values())]
        self.loops = any(called(n) == "range" for t in trees for n in ast.walk(t)) or any(
            called(n) == name for name, (_, body) in claim.lets.items() for n in ast.walk(body)
        )
        self.base = {"_f_" + k: v for k, v in FUNCTIONS.items()} | {
            "_both": both,
            "_either": either,
            "_compare": compare,
            "_holds": holds,
            "_power": power,
            "_arr": arr,
            "pi": math.pi,
            "e": math.e,
            "inf": math.inf,
        }

    def atoms(self, raw, *conditions):
        """The atoms of each condition; None for one that is undefined or overflows."""
        results = []
        with np.errstate(all="raise", under="ignore"), contextlib.suppress(*UNDEFINED):
            scope = self.base | {n: shaped(self.claim.types[n][0], x) for n, x in raw.items()}
            for name, params, code in self.lets:
                with contextlib.suppress(*UNDEFINED):
                    scope[name] = oracle.remember(eval(code, scope)) if params else eval(code, scope)()
            for condition in conditions:
                results.append(eval(condition, scope))
        return results + [None] * (len(conditions) - len(results))

    def box(self, name, width, size):
        kind = self.claim.types[name][0]
        if name in self.claim.sizes:
            lo, hi = self.claim.bounds[name]
            return lo, min(hi, lo + size - 1)
        if kind == "int":
            return self.claim.window(name, int(max(size, min(width, 200) if self.loops else width)))
        if kind == "simplex":
            return 0.0, 1.0
        return (-(width**0.5), width**0.5) if kind in ("psd", "pd") else self.claim.window(name, width)

    def pack(self, raw):
        return np.concatenate([np.ravel(raw[n]) for n in self.reals] + [[]])

    def unpack(self, z, like):
        raw, at = dict(like), 0
        for name in self.reals:
            old = like[name]
            raw[name], at = z[at : at + old.size].reshape(old.shape)[()], at + old.size
        return raw

    def project(self, raw):
        """Meets equality assumptions by Newton steps in proportion to each entry, which normalises a sum."""

        def residual(z):
            return np.array([a - b for r, a, b in self.atoms(self.unpack(z, raw), self.assume)[0] or [] if r == "Eq"])

        z = self.pack(raw)
        with contextlib.suppress(ValueError):
            for _ in range(30 if self.claim.equalities and len(z) else 0):
                if not len(r := residual(z)) or not 1e-14 < abs(r).max() < math.inf:
                    break
                h, w = 1e-7 * (abs(z) + 1e-3), np.sqrt(abs(z)) + 1e-9
                jacobian = np.array([residual(z + step) - r for step in np.diag(h)]).T / h
                if not np.isfinite(jacobian).all() or not jacobian.any():
                    break
                z = z - w * np.linalg.lstsq(jacobian * w, r)[0]
        return self.unpack(z, raw) if self.claim.equalities else raw

    def fails(self, raw, goal, link):
        if margin(goal) < -self.tolerance:
            return True
        tie = any(r in ("Gt", "NotEq") and a == b for r, a, b in goal)
        if (tie or guide(goal, ratio=True) < -self.tolerance) and (
            now := 1 - link.left() / link.seconds
        ) >= self.next_hint:
            # At extreme points a true strict claim can agree to more digits than the oracle keeps.
            moderate = all(x == 0 or 1e-6 < abs(x) < 20 for x in self.pack(raw))
            if moderate or not any(r in ("Gt", "NotEq") for r, _, _ in goal):
                self.next_hint = now + 1 / 40
                link.tell("hint", self.point(raw))
        return False

    def point(self, raw):
        return functools.partial(witnesses, self.claim.types, raw)


def warm_up():
    @hy.settings(
        max_examples=30,
        database=None,
        deadline=None,
        verbosity=hy.Verbosity.quiet,
        suppress_health_check=list(hy.HealthCheck),
    )
    @hy.seed(0)
    @hy.given(hnp.arrays(float, 2, elements=st.floats(0, 1)))
    def test(x):
        hy.target(x[0])
        assert x[0] < 0.5

    with contextlib.suppress(AssertionError):
        test()
    optimize.differential_evolution(sum, [(0, 1)], maxiter=1)
    optimize.minimize(sum, [0.5], method="SLSQP", bounds=[(0, 1)])


def hypothesis(claim, link):
    # Short rounds, because Hypothesis starts to follow target() only after half of max_examples.
    model = Model(claim)
    for seed, (width, size) in enumerate(itertools.cycle([(10, 4), (1e3, 4), (10, 25), (1, 8), (1e6, 25)])):
        failures = []

        @st.composite
        def points(draw):
            raw = {n: draw(st.integers(*model.box(n, width, size))) for n in claim.ints}
            for name in model.reals:
                floats, shape = st.floats(*model.box(name, width, size), allow_subnormal=False), claim.shape(name, raw)
                dense = st.nothing() if math.prod(shape) <= 25 else None
                raw[name] = (
                    draw(hnp.arrays(float, shape, elements=floats, fill=dense)) if shape else np.float64(draw(floats))
                )
            return raw

        @hy.seed(seed)
        @hy.settings(
            max_examples=400,
            database=None,
            deadline=None,
            suppress_health_check=list(hy.HealthCheck),
            verbosity=hy.Verbosity.quiet,
            report_multiple_bugs=False,
            phases=[hy.Phase.generate, hy.Phase.target, hy.Phase.shrink],
        )
        @hy.given(points())
        def test(raw):
            raw = model.project(raw)
            assumed, goal = model.atoms(raw, model.assume, model.goal)
            hy.assume(goal is not None and holds(assumed))
            hy.target(-guide(goal, ratio=seed % 2 == 0))
            if model.fails(raw, goal, link):
                failures.append(model.point(raw))
                link.tell("failure", failures[-1])
                raise AssertionError

        with contextlib.suppress(AssertionError, hy.errors.Unsatisfiable):
            test()
        if failures:
            link.tell("report")


class Stop(Exception):
    pass


def scipy(claim, link):
    model, rng = Model(claim), np.random.default_rng(0)
    matrices = any(len(dims) == 2 for _, dims in claim.types.values())
    sizes = (2, 3, 1, 4, 5, 3, 6, 2, 10) if matrices else (2, 3, 1, 4, 6, 10, 25, 16, 50, 5, 100)
    for size, width in zip(itertools.cycle(sizes), itertools.cycle((10, 1e3, 1, 100, 1e6))):
        for method, grace in ((slsqp, link.seconds / 10), (evolve, 0)):  # a local run under way may finish
            end, plain = time.monotonic() + link.seconds / 40, method is slsqp
            with contextlib.suppress(Stop):
                while time.monotonic() < end:
                    method(Search(model, link, rng, size, width, end + grace, plain))
                    plain = False


class Search:
    """One optimiser run. A plain one takes the full size, the ratio and linear coordinates; others are random."""

    def __init__(self, model, link, rng, size, width, end, plain=False):
        self.model, self.link, self.rng, self.end = model, link, rng, end
        self.ratio, self.log = (True, False) if plain else rng.random(2) < 0.5
        claim = model.claim
        self.boxes = {n: model.box(n, width, size) for n in claim.types}
        self.like = {n: int(rng.integers(lo, hi + 1)) for n in claim.ints for lo, hi in [self.boxes[n]]}
        self.like |= {n: self.boxes[n][1] for n in claim.sizes if plain or rng.random() < 0.6}
        self.like |= {n: np.zeros(claim.shape(n, self.like)) for n in model.reals}
        self.lo, self.hi = (model.pack({n: self.like[n] + self.boxes[n][side] for n in model.reals}) for side in (0, 1))
        self.unit = min(1 / width, 1e-3)
        self.bounds = list(
            zip(*(np.arcsinh(x / self.unit) if self.log else x for x in (self.lo, self.hi)), strict=False)
        )

    def raw(self, z):
        return self.model.unpack(np.clip(self.unit * np.sinh(z) if self.log else z, self.lo, self.hi), self.like)

    def look(self, raw):
        """Any point that the optimiser visits counts, not only its last."""
        assumed, goal = self.model.atoms(raw, self.model.assume, self.model.goal)
        if goal is not None and holds(assumed) and self.model.fails(raw, goal, self.link):
            self.link.tell("failure", self.model.point(raw))
            self.link.tell("report")
            raise Stop
        if time.monotonic() > self.end:
            raise Stop
        return assumed, goal


def slsqp(search):
    @functools.cache
    def look(*z):
        return search.look(search.raw(np.array(z)))

    def objective(z):
        return 1e12 if (goal := look(*z)[1]) is None else guide(goal, search.ratio)

    def slack(z, kind, count=None):
        wanted = ("Eq",) if kind == "eq" else ("Gt", "GtE")
        gaps = [a - b - 1e-9 * (kind == "ineq" and a - b != 0) for r, a, b in look(*z)[0] or [] if r in wanted]
        return gaps if count in (None, len(gaps)) else [-1e6] * count

    z = np.array([search.rng.uniform(lo, hi) for lo, hi in search.bounds])
    if look(*z)[0] is not None and len(z):
        constraints = [{"type": k, "fun": slack, "args": (k, n)} for k in ("eq", "ineq") if (n := len(slack(z, k)))]
        z = optimize.minimize(
            objective,
            z,
            method="SLSQP",
            bounds=search.bounds,
            constraints=constraints,
            options={"ftol": 1e-13, "maxiter": 60},
        ).x
        search.look(search.model.project(search.raw(z)))


def evolve(search):
    claim, count = search.model.claim, len(search.bounds)
    ints = [n for n in claim.ints if n not in claim.sizes]

    def objective(z):
        raw = search.raw(z[:count]) | {n: round(k) for n, k in zip(ints, z[count:], strict=False)}
        assumed, goal = search.look(search.model.project(raw))
        if goal is None or not holds(assumed):  # infeasible points rank last, by how far out they are
            return 1e6 if assumed is None else 1e3 + sum(np.arcsinh(max(0, -gap(*t))) for t in assumed)
        return np.arcsinh(guide(goal, search.ratio))

    if not (bounds := search.bounds + [search.boxes[n] for n in ints]):
        return objective(np.zeros(0))
    optimize.differential_evolution(
        objective,
        bounds,
        integrality=[False] * count + [True] * len(ints),
        rng=search.rng,
        popsize=min(15, max(1, 45 // len(bounds))),
        tol=0,
        polish=False,
    )
