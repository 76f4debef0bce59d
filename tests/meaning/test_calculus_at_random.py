"""Random integrals, series, limits and extremes: the judge, the lowered closed form and mpmath must agree.

The judge and lowering share their methods here, so mpmath is the independent side.
"""

import math
import random
from fractions import Fraction

import mpmath as mp
import pytest
from flint import ctx, fmpq

from lemmacheck.claims.tables import claims_in_table
from lemmacheck.judge.interpreter import Interpreter
from lemmacheck.judge.scalars import Scalars
from lemmacheck.judge.values import CannotTell, NoValue
from lemmacheck.lowering import lower
from lemmacheck.terms import exact

FACTORS = [
    *("u", "u^2", "(u - a)", "(a*u + b)", "abs(u - a)", "min(u, b)", "max(a*u, 1)", "(1 if u > a else b)"),
    *("exp(-u)", "exp(a*u)", "exp(-u^2)", "exp(-b*abs(u))", "1/(1 + u^2)", "1/(u + a)", "1/u^2", "u^a", "sqrt(u)"),
    *("log(u)", "log(1 + u^2)", "atan(u)", "erfc(u)", "a^u", "tanh(b*u)", "(1 + a/u)^u", "sqrt(abs(u - b))", "a", "2"),
]
VALUES = [Fraction(n, 2) for n in (-4, -2, -1, 0, 1, 2, 2, 3, 4)]
NAMES = {name: getattr(mp, name) for name in ("exp", "sqrt", "log", "atan", "erfc", "tanh", "inf")}
KINKS = sorted({mp.mpf(x.numerator) / x.denominator for v in VALUES for x in (v, -v, 1 / (v or Fraction(1)))})


def random_problem(rng):
    terms = ["*".join(rng.sample(FACTORS, rng.choice([1, 2, 2]))) for _ in range(rng.choice([1, 1, 2]))]
    body, kind = rng.choice([" + ", " - "]).join(terms), rng.choice(["integral", "sum", "limit", "sup", "max"])
    low, high = rng.choice([("0", "1"), ("0", "inf"), ("1", "inf"), ("-inf", "inf"), ("a", "3"), ("1/2", "b + 3")])
    text = {
        "integral": f"integral({body}, u, {low}, {high})",
        "sum": f"sum({body} for u in 1..inf)",
        "limit": f"limit({body}, u, {low if high != 'inf' else high})",
    }.get(kind, f"{kind}({body} for u in real if u > {low} if u <= {high})".replace(" if u <= inf", ""))
    return text.replace(" if u > -inf", ""), kind, body, low, high


def in_mpmath(text, point):
    code, names = (
        compile(text.replace("^", "**"), "", "eval"),
        {k: mp.mpf(v.numerator) / v.denominator for k, v in point.items()},
    )

    def at(u=0):
        try:
            value = mp.mpmathify(eval(code, NAMES | names | {"u": mp.mpf(u)}))
        except (ZeroDivisionError, OverflowError):
            return mp.nan
        return mp.nan if isinstance(value, mp.mpc) else value

    return at


def is_plausible(kind, value, f, low, high):
    """Whether numerical evidence fits the judge's value."""
    if kind == "limit":
        with mp.workdps(120):
            near = [f(10**30)] if high == mp.inf else [f(low + side * mp.mpf(10) ** -30) for side in (1, -1)]
        near = [y for y in near if not mp.isnan(y)]
        return near and all(y * value > 0 and abs(y) > 10 if math.isinf(value) else abs(y - value) < 1e-6 for y in near)
    if kind in ("sup", "max"):
        steps = [mp.mpf(2) ** (k / 2) for k in range(-200, 60, 3)] + [mp.mpf(k) / 64 for k in range(700)]
        points = [centre + side * step for step in steps for centre in (0, max(low, -9)) for side in (1, -1)]
        points += [x + side * mp.mpf(10) ** -13 for x in (*KINKS, min(high, 9)) for side in (1, 0, -1)]
        best = max(y for u in points if low < u <= high and not mp.isnan(y := f(u)))
        return best > 9 if math.isinf(value) else -1e-5 <= (value - best) / (1 + abs(value)) < 1e-2
    if math.isinf(value):
        far = [(10**12, 10**12), (-(10**12), 10**12)] + [(x + s * 1e-12, 1e-12) for x in KINKS for s in (1, -1)]
        far = [(10**12, 10**12)] if kind == "sum" else [(u, width) for u, width in far if low < u < high]
        return any(f(u) * value > 0 and abs(f(u)) * width > 1e-3 for u, width in far)
    if kind == "sum":
        found = mp.fsum(map(f, range(1, 400)))
        found += (
            mp.quad(f, [399.5, 10**4, 10**8, 10**16, 10**30]) if abs(f(400)) > 1e-12 and not mp.isnan(f(400.5)) else 0
        )
        return abs(found - value) < 1e-2 * (1 + abs(value))
    ends = [
        max(low, -(10**30)),
        *(x for x in (-(10**9), -1000, -9, *KINKS, 9, 1000, 10**9) if low < x < high),
        min(high, 10**30),
    ]
    return abs(mp.quad(lambda u: 0 if mp.isnan(y := f(u)) else y, ends, maxdegree=4) - value) < 1e-3 * (1 + abs(value))


def as_float(value):
    return value if type(value) is float else float(exact.ball(value)) if exact.is_number(value) else None


def findings(seed):
    """What each side says, at two points."""
    rng = random.Random(seed)
    text, kind, body, low, high = random_problem(rng)
    (claim,) = claims_in_table("random", {"claim": f"{text} < a + b"})
    side = lower(claim.statement, {}).goal.args[0]
    for _ in range(2):
        point = {name: rng.choice(VALUES) for name in "ab"}
        inputs = {name: fmpq(x.numerator, x.denominator) for name, x in point.items()}
        with ctx.workprec(128):
            lowered = as_float(exact.evaluate([side], inputs, exact.Arithmetic())[side])
            try:
                judged = as_float(
                    Interpreter(claim.typing, Scalars(True), inputs).value(claim.written.goal.terms[0], {})
                )
            except (NoValue, CannotTell) as reason:
                judged = reason
        ends = [in_mpmath(end, point)() for end in (low, high)]
        yield f"{text} at {point}", kind, judged, lowered, in_mpmath(body, point), ends


@pytest.mark.parametrize("seed", range(25))
def test_all_sides_agree(seed):
    for where, kind, judged, lowered, f, ends in findings(seed):
        if lowered is not None and not isinstance(judged, CannotTell):
            assert lowered == pytest.approx(judged, rel=1e-4), where
        if (value := judged if isinstance(judged, float) else lowered) is not None:
            assert is_plausible(kind, value, f, *ends), where
