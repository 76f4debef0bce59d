"""Shows that a Real is exactly zero, where its ball can only say that it is small.

The number becomes a quotient of polynomials in atoms: roots, exponentials, logarithms of primes, pi. If the numerator
vanishes under the atoms' known relations, the number is zero. Failing that, nothing follows.
"""

from typing import Any, NamedTuple

from flint import fmpq, fmpq_mpoly_ctx

from lemmacheck.errors import Unsupported
from lemmacheck.functions import PRIMITIVE
from lemmacheck.terms.exact.numbers import Real, ball, rational
from lemmacheck.terms.formulas import X, formula, interpret
from lemmacheck.terms.quotients import FIELD, Quotient, prime_powers

# Roots of primes and exponentials are written as powers of their 60th roots, so that 2^(1/2) and 2^(1/3) relate.
_FINEST_ROOT, _DEEPEST_ROOT = 60, 20_000
_MOST_STEPS, _MOST_SETBACKS = 3000, 3
# sin(pi k/12)^2, for the k from 0 to 6 at which it is rational.
_SINE_SQUARES = {0: fmpq(0), 2: fmpq(1, 4), 3: fmpq(1, 2), 4: fmpq(3, 4), 6: fmpq(1)}
_INVERSE_ANGLES = {"atan": {fmpq(1): 3, fmpq(1, 3): 2, fmpq(3): 4}, "asin": {v: k for k, v in _SINE_SQUARES.items()}}


class Form(Quotient):
    """Its denominator is not zero at the atoms' values."""

    ring = fmpq_mpoly_ctx.get(("a", 48), "lex")
    most_terms, most_degree = 3000, 1 << 16


_number = Form.number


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
            except (Unsupported, RecursionError):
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
                return Form.polynomial(Form.ring.gen(index))
        if len(self.atoms) == Form.ring.nvars():
            raise Unsupported("the form is too long")
        self.atoms.append(_Atom(op, argument, degree, power))
        return Form.polynomial(Form.ring.gen(len(self.atoms) - 1))

    def same(self, a: Any, b: Any) -> bool:
        if isinstance(a, Form) and isinstance(b, Form):
            is_plain = a.rational is not None and b.rational is not None
            return a == b or (not is_plain and self.reduced(a - b).top.is_zero())
        return a is b

    def reduced(self, form: Form) -> Form:
        """Lowers each root's powers below its degree. Later atoms go first, since their relations use earlier ones."""
        degrees = _degrees(form)
        for index in reversed(range(len(self.atoms))):
            atom = self.atoms[index]
            if atom.power and degrees[index] >= atom.degree:
                top, bottom = (_lowered(part, index, atom.degree, atom.power) for part in (form.top, form.bottom))
                degrees = _degrees(form := top / bottom)
        return form

    def of(self, x: Any) -> Form:
        if type(x) is fmpq:
            return _number(x)
        if x not in self.known:
            if len(self.known) > _MOST_STEPS:
                raise Unsupported("the form is too long")
            self.known[x] = self.reduced(self.build(x))
        return self.known[x]

    def build(self, x: Real) -> Form:
        if x.op == "opaque":
            return self.atom(x.op, x)
        args = [self.of(arg) for arg in x.args]
        match x.op:
            case "pow" if args[1].rational is None:
                return self.exp(args[1] * self.log(args[0])) if ball(x.args[0]) > 0 else self.atom("opaque", x)
            case "erfc":
                return _number(1) - self.odd("erf", args[0], x.args[0])
            case "atan" | "asin" | "erf":
                return self.odd(x.op, args[0], x.args[0])
            case "acos":
                return self.pi() / _number(2) - self.odd("asin", args[0], x.args[0])
        return self.operate(x.op, *args)

    def operate(self, op: str, *args: Form) -> Form:
        match op:
            case "long":
                return args[0]
            case "neg":
                return -args[0]
            case "pi" | "exp" | "log":
                return getattr(self, op)(*args)
            case "pow" | "sqrt":
                return self.power(args[0], args[1].rational if op == "pow" else fmpq(1, 2))
            case "sin" | "cos":
                return self.sine_and_cosine(args[0])[op == "cos"]
            case "gamma" if args[0].rational in (1, fmpq(1, 2)):
                return self.power(self.pi(), 1 - args[0].rational)
            case "gamma" if (x := args[0].rational) is not None and 1 < x < 200:
                return _number(x - 1) * self.operate(op, _number(x - 1))
        if op in PRIMITIVE and (identity := PRIMITIVE[op].identity):
            return interpret(formula(identity), {X: args[0]}, lambda c: _number(rational(c)), self.operate)
        return FIELD[op](*args) if op in FIELD else self.atom(op, args[0])

    def pi(self) -> Form:
        return self.atom("pi", None)

    def odd(self, op: str, argument: Form, value: Any) -> Form:
        if argument.top.is_zero():
            return argument
        if not (ball(value) > 0 or ball(value) < 0):
            return self.atom(op, argument)
        sign = _number(1 if ball(value) > 0 else -1)
        square = self.reduced(argument**2).rational
        if square is not None and (twelfths := _INVERSE_ANGLES.get(op, {}).get(square)) is not None:
            return self.pi() * _number(fmpq(twelfths, 12)) * sign
        return self.atom(op, argument * sign) * sign

    def power(self, base: Form, exponent: Any) -> Form:
        """The base is not negative, unless the exponent is an integer."""
        if exponent.q == 1 or base.top.is_zero():
            return base ** int(exponent.p)
        if exponent.q > _DEEPEST_ROOT:
            raise Unsupported("the form is too long")
        if self.is_positive_product(base):
            return self.exp(_number(exponent) * self.log(base))
        if len(base.top) == 1 and (scale := abs(base.top.leading_coefficient())) != 1:
            return self.power(_number(scale), exponent) * self.power(base / _number(scale), exponent)
        return self.atom("root", base, int(exponent.q), base) ** int(exponent.p)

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
        for factor, count in prime_powers(coefficient):
            total += self.atom("log", _number(factor)) * _number(count)
        for atom, up, down in zip(list(self.atoms), argument.top.degrees(), argument.bottom.degrees(), strict=False):
            if up != down:
                inner = atom.argument if atom.op == "exp" else self.atom("log", atom.argument) / _number(atom.degree)
                total = total + inner * _number(up - down)
        return total

    def exp(self, argument: Form) -> Form:
        result = _number(1)
        for exponents, coefficient in argument.top.terms():
            term = Form.of(Form.ring.from_dict({exponents: 1}), argument.bottom)
            root = _FINEST_ROOT if _FINEST_ROOT % coefficient.q == 0 else int(coefficient.q)
            logarithm = self.atoms[exponents.index(1)] if sum(exponents) == 1 and argument.bottom.is_one() else None
            if abs(coefficient) * root > _DEEPEST_ROOT or root > _DEEPEST_ROOT:
                factor = self.atom("exp", term * _number(abs(coefficient))) ** (1 if coefficient > 0 else -1)
            elif logarithm is None or logarithm.op != "log":
                factor = self.atom("exp", term / _number(root)) ** int(coefficient * root)
            elif logarithm.argument.rational is not None:
                factor = self.atom("prime", logarithm.argument, root, logarithm.argument) ** int(coefficient * root)
            else:
                factor = self.power(logarithm.argument, coefficient)
            result = result * factor
        return result

    def sine_and_cosine(self, angle: Form) -> tuple[Form, Form]:
        twelfths = (angle * _number(12) / self.pi()).rational
        if twelfths is not None and twelfths.q == 1 and min(twelfths.p % 12, -twelfths.p % 12) in _SINE_SQUARES:
            return self.table_sine(int(twelfths.p)), self.table_sine(int(twelfths.p) + 6)
        sign = _number(-1 if angle.top.leading_coefficient() < 0 else 1)
        sine = self.atom("sin", angle * sign)
        return (sine * sign, self.atom("cos", angle * sign, 2, _number(1) - sine**2))

    def table_sine(self, twelfths: int) -> Form:
        size = self.power(_number(_SINE_SQUARES[min(twelfths % 12, -twelfths % 12)]), fmpq(1, 2))
        return size * _number(1 if twelfths % 24 < 12 else -1)


def _degrees(form: Form) -> Any:
    top = form.top.degrees()
    return top if form.bottom.is_one() else list(map(max, top, form.bottom.degrees()))


def _lowered(polynomial: Any, index: int, degree: int, power: Form) -> Form:
    """With `power` put for each `degree` factors of the generator."""
    total, count, step = _number(0), 0, Form.ring.gen(index) ** degree
    while polynomial:
        skipped = int(polynomial.term_content().degrees()[index]) // degree
        polynomial, part = divmod(polynomial / step**skipped, step)
        total += Form.polynomial(part) * power ** (count + skipped)
        count += skipped + 1
    return total
