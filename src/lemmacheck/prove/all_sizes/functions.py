"""Powers, logarithms and the other functions of numbers, each in a normal form that holds everywhere."""

import functools
import math
import operator
from collections.abc import Callable
from fractions import Fraction

from flint import fmpq_mpoly_ctx
from flint.utils.flint_exceptions import DomainError

from lemmacheck.errors import Unsupported
from lemmacheck.functions import PRIMITIVE
from lemmacheck.prove.all_sizes.conditions import above, both, compared, either, negation
from lemmacheck.prove.all_sizes.terms import (
    BUILDERS,
    NONNEGATIVE,
    ONE,
    POSITIVE,
    ZERO,
    Atom,
    Exponent,
    Poly,
    factors,
    from_powers,
    make,
    memoised,
    poly,
    product,
    total,
    unwrapped,
)
from lemmacheck.terms.exact.numbers import fraction, rational
from lemmacheck.terms.formulas import X, Y, formula, interpret
from lemmacheck.terms.graph import Node
from lemmacheck.terms.quotients import prime_powers
from lemmacheck.terms.signs import BY_STRENGTH, signs_under, strength

_LARGEST_EXPONENT, _MOST_PEELED, _LONGEST_FACTORED, _LONGEST_SQUARE = 40, 8, 12, 60
HALF = Fraction(1, 2)
PI = make("symbol", data="pi", sign=POSITIVE)


def shifted(term: Poly, atom: Atom, exponent: Exponent) -> Poly:
    """The term times a power of the atom. Unless each monomial has that power, the atom must not be 0."""
    return total(from_powers({**dict(m), atom: dict(m).get(atom, 0) + exponent}, c) for m, c in term.terms.items())


def least_exponent(term: Poly, atom: Atom) -> Exponent:
    return min((dict(monomial).get(atom, 0) for monomial in term.terms), default=0)


def factored(term: Poly) -> tuple[Fraction, dict[Atom, Exponent]]:
    """A non-zero term as a number times powers of atoms, some of which may be a `group`."""
    powers: dict[Atom, Exponent] = {}
    while len(term.terms) > 1:
        exponents = ((atom, least_exponent(term, atom)) for atom in term.atoms)
        common = next(((atom, e) for atom, e in exponents if e > 0 or (e < 0 and atom.sign == POSITIVE)), None)
        if not common:
            number, pieces = _irreducible(term)
            for piece, k in pieces:
                rest, number = piece * (1 / piece.lead), number * piece.lead**k
                group = make("group", rest, sign=rest.sign, integer=rest.is_integer)
                powers[group] = powers.get(group, 0) + k
            return number, powers
        powers[common[0]] = powers.get(common[0], 0) + common[1]
        term = shifted(term, common[0], -common[1])
    if term == ZERO:
        return Fraction(0), {}
    for atom, e in factors(term):
        powers[atom] = powers.get(atom, 0) + e
    return term.lead, powers


@memoised
def _irreducible(term: Poly) -> tuple[Fraction, list[tuple[Poly, int]]]:
    """The factors of a short polynomial that has no common monomial, unless they would hide its sign."""
    atoms, exponents = term.atoms, [e for monomial in term.terms for _, e in monomial]
    is_plain = all(e.denominator == 1 and 0 < e <= _MOST_PEELED for e in exponents)
    if is_plain and 2 < len(term.terms) <= _LONGEST_FACTORED:
        ring = fmpq_mpoly_ctx.get(("x", len(atoms)))
        entries = {tuple(dict(m).get(a, 0) for a in atoms): rational(c) for m, c in term.terms.items()}
        number, found = ring.from_dict(entries).factor()
        pieces = [
            (total(from_powers(dict(zip(atoms, map(int, m), strict=True)), fraction(c)) for m, c in p.terms()), int(k))
            for p, k in found
        ]
        if all(len(piece.terms) > 1 and piece.sign >= term.sign for piece, _ in pieces):
            return fraction(number), pieces
    return Fraction(1), [(term, 1)]


@memoised
def as_square(term: Poly) -> tuple[Poly, Poly] | None:
    """(w, v) with term = w v^2, where w is a monomial."""
    if not 0 < len(term.terms) <= _LONGEST_SQUARE:
        return None
    common = {atom: least_exponent(term, atom) for atom in term.atoms}
    atoms = term.atoms
    units = [math.lcm(*(dict(m).get(atom, 0).denominator for m in term.terms)) for atom in atoms]
    degrees = {
        tuple(int((dict(m).get(atom, 0) - common[atom]) * unit) for atom, unit in zip(atoms, units, strict=True)): c
        for m, c in term.terms.items()
    }
    scale = degrees[max(degrees)]
    ring = fmpq_mpoly_ctx.get(("x", len(atoms)))
    try:
        root = ring.from_dict({key: rational(c / scale) for key, c in degrees.items()}).sqrt()
    except DomainError:
        return None
    halves = {x: Fraction(e, 2) if x.op == "exp" else Fraction(int(e / 2)) for x, e in common.items()}
    vector = total(
        from_powers({x: Fraction(int(e), k) + halves[x] for x, e, k in zip(atoms, m, units, strict=True)}, fraction(c))
        for m, c in root.terms()
    )
    weight = from_powers({atom: e - 2 * halves[atom] for atom, e in common.items()}, scale)
    return (weight, vector) if weight * vector * vector == term else None


def _primes(number: Fraction) -> list[tuple[Poly, int]]:
    return [(poly(int(prime)), count) for prime, count in prime_powers(rational(number))]


def _size(atom: Atom) -> Atom:
    return atom if atom.sign else make("abs", unwrapped(atom), sign=NONNEGATIVE, integer=atom.integer)


def absolute(term: Poly, exponent: Exponent = 1) -> Poly:
    """|term| to a power other than 0."""
    if term.sign and exponent == 1:
        return term
    number, powers = factored(term)
    if not number:
        return ZERO
    parts = [from_powers({make("group", p, sign=POSITIVE, integer=True): k * exponent}) for p, k in _primes(number)]
    for atom, e in powers.items():
        parts.append(from_powers({atom if e * exponent % 2 == 0 else _size(atom): e * exponent}))
    return product(parts)


def raised(term: Poly, exponent: Exponent) -> Poly:
    if exponent == 1:
        return term
    if max(exponent, -exponent) > _LARGEST_EXPONENT and (term.atom is None or term.op in ("abs", "group")):
        raise Unsupported("the power is too high")
    if exponent.denominator != 1:
        return absolute(term, exponent)
    if exponent == 0 or (exponent > 0 and len(term.terms) != 1):
        return product([term] * int(exponent))
    number, powers = factored(term)
    return from_powers({a: e * exponent for a, e in powers.items()}, number ** int(exponent)) if number else ZERO


def inverse(term: Poly) -> Poly:
    return raised(term, -1)


def logarithm(term: Poly) -> Poly:
    if term.sign == POSITIVE or term.value is not None:
        return split_logarithm(term)
    return make("log", term if term.lead > 0 else -term).term


def split_logarithm(term: Poly) -> Poly:
    """log |term| as a sum over its factors, which is right where the term is not 0."""
    number, powers = factored(term)
    parts = [make("log", prime, sign=POSITIVE).term * k for prime, k in _primes(number)] if number else []
    for atom, e in powers.items():
        if atom.op in ("group", "abs") and (atom.args[0].value is not None or atom.args[0].atom):
            parts.append(split_logarithm(atom.args[0]) * e)
        else:
            inner = atom.args[0] if atom.op in ("exp", "abs", "group") else atom.term
            parts.append((inner if atom.op == "exp" else make("log", inner).term) * e)
    return total(parts)


def exponential(term: Poly) -> Poly:
    parts = []
    for monomial, c in term.terms.items():
        unit = Poly({monomial: Fraction(1)})
        if unit.op == "log" and unit.args[0].sign == POSITIVE and abs(c) <= _LARGEST_EXPONENT:
            parts.append(raised(unit.args[0], c))
        else:
            parts.append(from_powers({make("exp", unit, sign=POSITIVE): c}))
    return product(parts)


def power(base: Poly, exponent: Poly) -> Poly:
    """base^exponent with 0^0 = 1, for an integer exponent >= 0, or a base and an exponent >= 0. Elsewhere it is 0."""
    if exponent.value is not None and exponent.sign and (exponent.is_integer or base.sign):
        return raised(base, exponent.value)
    rest = exponent - exponent.offset
    if exponent.is_integer and rest.sign and 0 < exponent.offset <= _MOST_PEELED:
        return raised(base, exponent.offset) * power(base, rest)
    if base.sign == POSITIVE and exponent.sign:
        return exponential(exponent * logarithm(base))
    return make("power", base, exponent, sign=min(base.sign, NONNEGATIVE)).term


def extreme(op: str, a: Poly, b: Poly) -> Poly:
    """`min` or `max`."""
    if (a - b).sign or (b - a).sign:
        return a if bool((a - b).sign) == (op == "max") else b
    a, b = sorted((a, b), key=lambda term: term.rank)
    sign = (max if op == "max" else min)(a.sign, b.sign)
    return make(op, a, b, sign=sign, integer=a.is_integer and b.is_integer).term


def floor(term: Poly) -> Poly:
    whole = math.floor(term.offset)
    if term.value is not None or term.is_integer:
        return term - term.offset + whole
    return make("floor", term, sign=min(term.sign, NONNEGATIVE), integer=True).term


def factorial(term: Poly) -> Poly:
    """Of an integer. It is 1 below 0."""
    rest = term - term.offset
    if term.value is not None and term.value <= _LARGEST_EXPONENT:
        return poly(math.factorial(max(0, int(term.value))))
    if rest.sign and 0 < term.offset <= _MOST_PEELED:
        return term * factorial(term - 1)
    return make("factorial", term, sign=POSITIVE, integer=True).term


def binomial(n: Poly, k: Poly) -> Poly:
    """Of integers. It is 0 unless 0 <= k <= n."""
    if n.sign and k.value is not None and k.value <= _MOST_PEELED:
        return product((n - j) * Fraction(1, j + 1) for j in range(int(k.value))) if k.sign else ZERO
    return ONE if n.sign and n == k else make("binomial", n, k, sign=NONNEGATIVE, integer=True).term


def named(term: Poly, data: str) -> Poly:
    """A primitive function. Past an end of its domain it keeps its value there, and at a pole it is 0."""
    function = PRIMITIVE[data]
    if term == ZERO and "0" in function.special:
        return in_terms(formula(function.special["0"]))
    if function.parity and term.atoms and not term.sign and ((-term).sign or term.lead < 0):
        return named(-term, data) * function.parity
    return make("named", term, data=data, sign=max(0, strength(signs_under(data, BY_STRENGTH[term.sign])))).term


def operate(op: str, *args: Poly) -> Poly:
    """An entrywise operation of the graph, wherever that has a value. An exponent must be a number."""
    match op, args:
        case "pi", _:
            return PI.term
        case "div", (x, y):
            return x * inverse(y)
        case "pow" | "sqrt", (x, *exponent):
            return raised(x, exponent[0].offset if exponent else HALF)
        case "lt" | "le" | "eq", (x, y):
            return compared(x, {"lt": "<", "le": "<=", "eq": "=="}[op], y)
        case "sign", (x,):
            return above(x) - above(-x)
        case _ if op in _PLAIN:
            return _PLAIN[op](*args)
        case _, (x,) if op in PRIMITIVE:
            return named(x, op)
    raise Unsupported(f"`{op}` is not known for every size")


def in_terms(node: Node, x: Poly = ZERO, y: Poly = ZERO) -> Poly:
    """A formula in X and Y, such as one from the table of functions."""
    return interpret(node, {X: x, Y: y}, poly, operate)


def derivative(term: Poly, variable: Atom) -> Poly:
    """A formal derivative. It only proposes a tangent, which is then proved to be a bound."""
    parts = []
    for monomial, c in term.terms.items():
        for atom, e in (factor for factor in monomial if variable in factor[0].inside):
            parts.append(from_powers({**dict(monomial), atom: e - 1}, c * e) * _atom_derivative(atom, variable))
    return total(parts)


def _atom_derivative(atom: Atom, variable: Atom) -> Poly:
    if atom is variable:
        return ONE
    inner = atom.args[0]
    match atom.op:
        case "group" | "abs":
            return (ONE if atom.op == "group" else atom.term * inverse(inner)) * derivative(inner, variable)
        case "exp" | "log" | "named" if text := PRIMITIVE[atom.data or atom.op].derivative:
            return in_terms(formula(text), inner, atom.term) * derivative(inner, variable)
        case "max" | "min":
            a, b = atom.args
            return derivative(a + b + absolute(a - b) * (1 if atom.op == "max" else -1), variable) * HALF
        case "power" if variable not in atom.args[1].inside:
            return atom.args[1] * power(inner, atom.args[1] - 1) * derivative(inner, variable)
    return ZERO


_PLAIN: dict[str, Callable[..., Poly]] = {
    **{"add": operator.add, "sub": operator.sub, "mul": operator.mul, "neg": operator.neg, "floor": floor},
    **{"exp": exponential, "log": split_logarithm, "abs": absolute, "not": negation, "and": both, "or": either},
    **{op: functools.partial(extreme, op) for op in ("min", "max")},
}
BUILDERS.update({"raise": raised, "group": lambda term: term, "abs": absolute, "log": logarithm, "exp": exponential})
BUILDERS.update({"power": power, "floor": floor, "factorial": factorial, "binomial": binomial, "named": named})
BUILDERS.update({"min": lambda a, b: extreme("min", a, b), "max": lambda a, b: extreme("max", a, b)})
