"""Shows that a Real is exactly zero, where its ball can only say that it is small.

The number becomes a quotient of polynomials in atoms: roots, exponentials, logarithms of primes, pi. If the numerator
vanishes under the atoms' known relations, the number is zero. Failing that, nothing follows.
"""

from typing import Any, NamedTuple

from flint import fmpq, fmpq_mpoly_ctx

from lemmacheck.terms.exact.numbers import Real, ball

_RING = fmpq_mpoly_ctx.get(("a", 48), "lex")
_ONE = _RING.constant(1)
# Roots of primes and exponentials are written as powers of their 60th roots, so that 2^(1/2) and 2^(1/3) relate.
_FINEST_ROOT = 60
_MOST_TERMS, _MOST_DEGREE, _MOST_STEPS, _MOST_SETBACKS = 3000, 20_000, 3000, 3
# sin(pi k/12)^2, for the k from 0 to 6 at which it is rational.
_SINE_SQUARES = {0: fmpq(0), 2: fmpq(1, 4), 3: fmpq(1, 2), 4: fmpq(3, 4), 6: fmpq(1)}
_INVERSE_ANGLES = {"atan": {fmpq(1): 3, fmpq(1, 3): 2, fmpq(3): 4}, "asin": {v: k for k, v in _SINE_SQUARES.items()}}


class _TooHard(Exception):
    pass


class Form(NamedTuple):
    """A quotient whose denominator is not zero at the atoms' values."""

    top: Any
    bottom: Any = _ONE

    def plus(self, other: "Form") -> "Form":
        return _cancelled(self.top * other.bottom + other.top * self.bottom, self.bottom * other.bottom)

    def minus(self, other: "Form") -> "Form":
        return self.plus(Form(-other.top, other.bottom))

    def times(self, other: "Form") -> "Form":
        return _cancelled(self.top * other.top, self.bottom * other.bottom)

    def over(self, other: "Form") -> "Form":
        return self.times(Form(other.bottom, other.top))

    def to(self, exponent: int) -> "Form":
        top, bottom = self if exponent >= 0 else self[::-1]
        bits = max(c.height_bits() for c in (*top.coeffs(), *bottom.coeffs()))
        too_long = max(len(top), len(bottom)) ** min(abs(exponent), 64) > 10**9 or bits * abs(exponent) > 1 << 19
        if too_long or abs(exponent) > _MOST_DEGREE:
            raise _TooHard
        return _cancelled(top ** abs(exponent), bottom ** abs(exponent))

    def degrees(self) -> Any:
        return self.top.degrees() if self.bottom.is_one() else list(map(max, self.top.degrees(), self.bottom.degrees()))

    @property
    def rational(self) -> Any:
        if not (self.top.is_constant() and self.bottom.is_one()):
            return None
        return self.top.leading_coefficient() if len(self.top) else fmpq(0)


def _number(value: Any) -> Form:
    return Form(_RING.constant(value))


def _cancelled(top: Any, bottom: Any) -> Form:
    if len(top) + len(bottom) > _MOST_TERMS or bottom.is_zero():
        raise _TooHard
    if not bottom.is_constant():
        common = top.gcd(bottom)
        top, bottom = top / common, bottom / common
    scale = bottom.leading_coefficient()
    return Form(top / scale, bottom / scale)


class _Atom(NamedTuple):
    op: str
    argument: Any
    # If not 0, the atom to this power is `power`.
    degree: int = 0
    power: Form | None = None


class ZeroTest:
    """Keeps the forms that it has built, since the ties of one evaluation share most of their parts."""

    def __init__(self) -> None:
        self.forms = _Forms()
        self.setbacks = 0

    def __call__(self, x: Real) -> bool:
        while self.setbacks < _MOST_SETBACKS:
            was_fresh = not self.forms.known
            try:
                return self.forms.of(x).top.is_zero()
            except (_TooHard, RecursionError):
                # Earlier tests may have used up the atoms.
                self.forms, self.setbacks = _Forms(), self.setbacks + was_fresh
            if was_fresh:
                break
        return False


class _Forms:
    def __init__(self) -> None:
        self.atoms: list[_Atom] = []
        self.known: dict[Real, Form] = {}

    def atom(self, op: str, argument: Any, degree: int = 0, power: Form | None = None) -> Form:
        for index, atom in enumerate(self.atoms):
            if (atom.op, atom.degree) == (op, degree) and self.same(atom.argument, argument):
                return Form(_RING.gen(index))
        if len(self.atoms) == _RING.nvars():
            raise _TooHard
        self.atoms.append(_Atom(op, argument, degree, power))
        return Form(_RING.gen(len(self.atoms) - 1))

    def same(self, a: Any, b: Any) -> bool:
        if isinstance(a, Form) and isinstance(b, Form):
            is_plain = a.rational is not None and b.rational is not None
            return a == b or (not is_plain and self.reduced(a.minus(b)).top.is_zero())
        return a is b

    def reduced(self, form: Form) -> Form:
        """Lowers each root's powers below its degree. Later atoms go first, since their relations use earlier ones."""
        degrees = form.degrees()
        for index in reversed(range(len(self.atoms))):
            atom = self.atoms[index]
            if atom.power and degrees[index] >= atom.degree:
                top, bottom = (self.lowered(part, index, atom.degree, atom.power) for part in form)
                form = top.over(bottom)
                degrees = form.degrees()
        return form

    @staticmethod
    def lowered(polynomial: Any, index: int, degree: int, power: Form) -> Form:
        by_quotient: dict[int, dict[tuple[int, ...], Any]] = {}
        for exponents, coefficient in polynomial.terms():
            quotient, rest = divmod(int(exponents[index]), degree)
            by_quotient.setdefault(quotient, {})[(*exponents[:index], rest, *exponents[index + 1 :])] = coefficient
        total = _number(0)
        for quotient, terms in by_quotient.items():
            total = total.plus(Form(_RING.from_dict(terms)).times(power.to(quotient)))
        return total

    def of(self, x: Any) -> Form:
        if type(x) is fmpq:
            return _number(x)
        if x not in self.known:
            if len(self.known) > _MOST_STEPS:
                raise _TooHard
            self.known[x] = self.reduced(self.build(x))
        return self.known[x]

    def build(self, x: Real) -> Form:
        if x.op == "opaque":
            return self.atom(x.op, x)
        args = [self.of(arg) for arg in x.args]
        match x.op:
            case "long":
                return args[0]
            case "pi":
                return self.pi()
            case "add" | "sub" | "mul" | "div":
                return {"add": Form.plus, "sub": Form.minus, "mul": Form.times, "div": Form.over}[x.op](*args)
            case "pow":
                if (exponent := args[1].rational) is not None:
                    return self.power(args[0], exponent)
                return self.exp(args[1].times(self.log(args[0]))) if ball(x.args[0]) > 0 else self.atom("opaque", x)
            case "exp" | "log":
                return getattr(self, x.op)(args[0])
            case "sinh" | "cosh" | "tanh":
                up = self.exp(args[0])
                odd, even = up.minus(up.to(-1)), up.plus(up.to(-1))
                return odd.over(even) if x.op == "tanh" else (odd if x.op == "sinh" else even).over(_number(2))
            case "sin" | "cos" | "tan":
                sine, cosine = self.sine_and_cosine(args[0])
                return sine if x.op == "sin" else cosine if x.op == "cos" else sine.over(cosine)
            case "erfc":
                return _number(1).minus(self.odd("erf", args[0], x.args[0]))
            case "atan" | "asin" | "erf":
                return self.odd(x.op, args[0], x.args[0])
            case "gamma" if args[0].rational == fmpq(1, 2):
                return self.power(self.pi(), fmpq(1, 2))
        return self.atom(x.op, args[0])

    def pi(self) -> Form:
        return self.atom("pi", None)

    def odd(self, op: str, argument: Form, value: Any) -> Form:
        if argument.top.is_zero():
            return argument
        if not (ball(value) > 0 or ball(value) < 0):
            return self.atom(op, argument)
        sign = _number(1 if ball(value) > 0 else -1)
        square = self.reduced(argument.to(2)).rational
        if square is not None and (twelfths := _INVERSE_ANGLES.get(op, {}).get(square)) is not None:
            return self.pi().times(_number(fmpq(twelfths, 12))).times(sign)
        return self.atom(op, argument.times(sign)).times(sign)

    def power(self, base: Form, exponent: Any) -> Form:
        """The base is not negative, unless the exponent is an integer."""
        if exponent.q == 1 or base.top.is_zero():
            return base.to(int(exponent.p))
        if exponent.q > _MOST_DEGREE:
            raise _TooHard
        if self.is_positive_product(base):
            return self.exp(_number(exponent).times(self.log(base)))
        return self.atom("root", base, int(exponent.q), base).to(int(exponent.p))

    def is_positive_product(self, form: Form) -> bool:
        """Whether it is one positive term, made of atoms whose logarithms are known."""
        if len(form.top) != 1 or len(form.bottom) != 1 or form.top.leading_coefficient() <= 0:
            return False
        used = (form.top * form.bottom).degrees()
        return all(atom.op in ("exp", "prime") for atom, degree in zip(self.atoms, used, strict=False) if degree)

    def log(self, argument: Form) -> Form:
        if not self.is_positive_product(argument):
            return self.atom("log", argument)
        coefficient, total = argument.top.leading_coefficient(), _number(0)
        for integer, sign in ((coefficient.p, 1), (coefficient.q, -1)):
            if integer.bit_length() > 1 << 14:
                raise _TooHard
            for factor, times in integer.factor(trial_limit=200):
                total = total.plus(self.atom("log", _number(factor)).times(_number(sign * times)))
        for atom, up, down in zip(list(self.atoms), argument.top.degrees(), argument.bottom.degrees(), strict=False):
            if up != down:
                inner = (
                    atom.argument if atom.op == "exp" else self.atom("log", atom.argument).over(_number(atom.degree))
                )
                total = total.plus(inner.times(_number(up - down)))
        return total

    def exp(self, argument: Form) -> Form:
        result = _number(1)
        for exponents, coefficient in argument.top.terms():
            term = _cancelled(_RING.from_dict({exponents: 1}), argument.bottom)
            root = _FINEST_ROOT if _FINEST_ROOT % coefficient.q == 0 else int(coefficient.q)
            logarithm = self.atoms[exponents.index(1)] if sum(exponents) == 1 and argument.bottom.is_one() else None
            if abs(coefficient) * root > _MOST_DEGREE or root > _MOST_DEGREE:
                factor = self.atom("exp", term.times(_number(abs(coefficient)))).to(1 if coefficient > 0 else -1)
            elif logarithm is None or logarithm.op != "log":
                factor = self.atom("exp", term.over(_number(root))).to(int(coefficient * root))
            elif logarithm.argument.rational is not None:
                factor = self.atom("prime", logarithm.argument, root, logarithm.argument).to(int(coefficient * root))
            else:
                factor = self.power(logarithm.argument, coefficient)
            result = result.times(factor)
        return result

    def sine_and_cosine(self, angle: Form) -> tuple[Form, Form]:
        twelfths = angle.times(_number(12)).over(self.pi()).rational
        if twelfths is not None and twelfths.q == 1 and min(twelfths.p % 12, -twelfths.p % 12) in _SINE_SQUARES:
            return self.table_sine(int(twelfths.p)), self.table_sine(int(twelfths.p) + 6)
        sign = _number(-1 if angle.top.leading_coefficient() < 0 else 1)
        sine = self.atom("sin", angle.times(sign))
        return sine.times(sign), self.atom("cos", angle.times(sign), 2, _number(1).minus(sine.to(2)))

    def table_sine(self, twelfths: int) -> Form:
        size = self.power(_number(_SINE_SQUARES[min(twelfths % 12, -twelfths % 12)]), fmpq(1, 2))
        return size.times(_number(1 if twelfths % 24 < 12 else -1))
