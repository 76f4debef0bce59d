"""Terms with symbolic sizes, as polynomials in atoms.

Every term has a value everywhere, so that algebra needs no side conditions: 0 to a negative power is 0, a root or a
logarithm is that of the absolute value, log 0 is 0, and an array goes on past its end. The translator shows that a
claim never reads such a value. A condition is a term that is 1 or 0.
"""

import math
import zlib
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from fractions import Fraction
from functools import cache, cached_property, lru_cache
from typing import Any, TypeAlias, TypeVar
from weakref import WeakValueDictionary

from lemmacheck.errors import Unsupported

ANY_SIGN, NONNEGATIVE, POSITIVE = range(3)
CONDITIONS = ("ge", "gt", "eq", "ne", "and", "or", "all", "any")
_MOST_PRODUCTS = 4_000

Exponent: TypeAlias = int | Fraction
Monomial: TypeAlias = tuple[tuple["Atom", Exponent], ...]
Operand: TypeAlias = "Poly | int | Fraction"
_T = TypeVar("_T")


class Atom:
    """Equal atoms are one object. A binder has the arguments (count, body), and its index runs from 0 to count - 1."""

    def __init__(
        self, op: str, args: tuple["Poly", ...], data: Any, sign: int, integer: bool, index: "Atom | None"
    ) -> None:
        self.op, self.args, self.data, self.sign, self.integer, self.index = op, args, data, sign, integer, index
        # The order of atoms depends on their structure alone, so that runs repeat.
        self.rank: int = hash((zlib.crc32(f"{op} {data} {sign}".encode()), *[arg.rank for arg in args]))
        self.height: int = max([arg.height for arg in args], default=0) + (index is not None)
        self.inside: frozenset[Atom] = frozenset([self]).union(*[arg.inside for arg in args]) - {index}
        self.term = Poly({((self, 1),): Fraction(1)})

    def __repr__(self) -> str:
        head = self.op if self.data is None else str(self.data)
        return f"{head}({', '.join(map(repr, self.args))})" if self.args else head


class Poly:
    # A clock: how many monomials have been multiplied so far. Only its differences are read, to estimate effort.
    products = 0

    def __init__(self, terms: dict[Monomial, Fraction]) -> None:
        self.terms = terms

    @cached_property
    def rank(self) -> int:
        return hash(tuple(sorted([hash((_rank(m), 3 * c.numerator, c.denominator)) for m, c in self.terms.items()])))

    def __hash__(self) -> int:
        return self.rank

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Poly) and self.terms == other.terms)

    @cached_property
    def atoms(self) -> tuple[Atom, ...]:
        """Those that are factors of a monomial."""
        return tuple(dict.fromkeys([atom for monomial in self.terms for atom, _ in monomial]))

    @cached_property
    def inside(self) -> frozenset[Atom]:
        """The atoms at any depth. Only for membership tests, since a set has no order that repeats."""
        return frozenset().union(*[atom.inside for atom in self.atoms])

    @cached_property
    def height(self) -> int:
        return max([atom.height for atom in self.atoms], default=0)

    @cached_property
    def sign(self) -> int:
        """What the form alone shows."""
        signs = [min([_factor_sign(*f) for f in m], default=POSITIVE) if c > 0 else 0 for m, c in self.terms.items()]
        return ANY_SIGN if ANY_SIGN in signs else max(signs, default=NONNEGATIVE)

    @cached_property
    def is_integer(self) -> bool:
        return all(
            c.denominator == 1 and all(atom.integer and e > 0 and e.denominator == 1 for atom, e in m)
            for m, c in self.terms.items()
        )

    @property
    def offset(self) -> Fraction:
        return self.terms.get((), Fraction(0))

    @property
    def value(self) -> Fraction | None:
        return None if self.atoms else self.offset

    @cached_property
    def atom(self) -> Atom | None:
        """The atom that this term is, if it is one."""
        return self.atoms[0] if len(self.atoms) == 1 and self.terms == self.atoms[0].term.terms else None

    @cached_property
    def op(self) -> str:
        return atom.op if (atom := self.atom) else ""

    @property
    def args(self) -> tuple["Poly", ...]:
        return atom.args if (atom := self.atom) else ()

    @cached_property
    def lead(self) -> Fraction:
        """The coefficient of a monomial that does not depend on the order of writing."""
        return self.terms[min(self.terms, key=lambda monomial: (not monomial, _rank(monomial)))]

    def parts(self) -> list["Poly"]:
        return [Poly({monomial: c}) for monomial, c in self.terms.items()]

    def __add__(self, other: Operand) -> "Poly":
        return total([self, poly(other)])

    __radd__ = __add__

    def __neg__(self) -> "Poly":
        return Poly({monomial: -c for monomial, c in self.terms.items()})

    def __sub__(self, other: Operand) -> "Poly":
        return self + -other

    def __rsub__(self, other: Operand) -> "Poly":
        return -self + other

    def __mul__(self, other: Operand) -> "Poly":
        if not isinstance(other, Poly):
            return Poly({monomial: c * other for monomial, c in self.terms.items()} if other else {})
        if len(self.terms) * len(other.terms) > _MOST_PRODUCTS:
            raise Unsupported("the terms grow too long")
        Poly.products += len(self.terms) * len(other.terms)
        if self is ONE or other is ONE:
            return other if self is ONE else self
        return total(
            _times(m, k, d if c == 1 else c if d == 1 else c * d)
            for m, c in self.terms.items()
            for k, d in other.terms.items()
        )

    __rmul__ = __mul__

    def __repr__(self) -> str:
        def spelled(monomial: Monomial, c: Fraction) -> str:
            factors = [repr(atom) if e == 1 else f"{atom!r}^{e}" for atom, e in monomial]
            return "*".join(factors if c == 1 and factors else [str(c), *factors])

        return " + ".join(spelled(*term) for term in self.terms.items()) or "0"


ZERO, ONE = Poly({}), Poly({(): Fraction(1)})
_ATOMS: "WeakValueDictionary[Hashable, Atom]" = WeakValueDictionary()
# For each operation, what builds it again from other arguments. A binder's takes (count, index, body).
BUILDERS: dict[str, Callable[..., Poly]] = {}


def _rank(monomial: Monomial) -> int:
    return hash(tuple([(atom.rank, 3 * e.numerator, e.denominator) for atom, e in monomial]))


def _factor_sign(atom: Atom, exponent: Exponent) -> int:
    return atom.sign or (NONNEGATIVE if exponent % 2 == 0 else ANY_SIGN)


def make(
    op: str, *args: Poly, data: Any = None, sign: int = ANY_SIGN, integer: bool = False, index: Atom | None = None
) -> Atom:
    key = (op, args, data, sign, integer, index)
    if (atom := _ATOMS.get(key)) is None:
        atom = _ATOMS[key] = Atom(*key)
    return atom


def memoised(function: Callable[..., _T]) -> Callable[..., _T]:
    """For a pure function. Its work is never charged, so that no count of steps depends on what is in the cache."""

    @lru_cache(maxsize=1 << 14)
    def uncharged(*args: Any) -> _T:
        before = Poly.products
        try:
            return function(*args)
        finally:
            Poly.products = before

    return uncharged


def poly(value: Operand) -> Poly:
    return value if isinstance(value, Poly) else Poly({(): Fraction(value)} if value else {})


def total(terms: Iterable[Poly]) -> Poly:
    found: dict[Monomial, Fraction] = {}
    for term in terms:
        for monomial, c in term.terms.items():
            found[monomial] = found[monomial] + c if monomial in found else c
    return Poly({monomial: c for monomial, c in found.items() if c})


def product(terms: Iterable[Poly]) -> Poly:
    return math.prod(terms, start=ONE)


def _times(a: Monomial, b: Monomial, coefficient: Fraction) -> Poly:
    if not a or not b:
        return Poly({a or b: coefficient})
    exponents = dict(a)
    for atom, e in b:
        exponents[atom] = exponents.get(atom, 0) + e
    # x/x is 1 only where x is not 0.
    guards = [BUILDERS["ne"](unwrapped(atom)) for atom, e in exponents.items() if not e and atom.sign != POSITIVE]
    return math.prod(guards, start=from_powers(exponents, coefficient))


def unwrapped(atom: Atom) -> Poly:
    """A `group` only stands for its argument, so that a sum can have a negative or fractional exponent."""
    return atom.args[0] if atom.op == "group" else atom.term


def from_powers(exponents: Mapping[Atom, Exponent], coefficient: Exponent = 1) -> Poly:
    """The product of these powers. Only an atom that is never negative may have a fractional exponent."""
    kept: list[tuple[Atom, Exponent]] = []
    expanded: list[Poly] = []
    for atom, e in exponents.items():
        if atom.op in CONDITIONS:
            e = int(e != 0)
        elif atom.op == "group" and not atom.args[0].atoms:
            coefficient, e = coefficient * atom.args[0].offset ** math.floor(e), e % 1
        elif (atom.op == "group" and e >= 1) or (atom.op == "abs" and e >= 2):
            whole = math.floor(e) if atom.op == "group" else 2 * math.floor(e / 2)
            expanded, e = expanded + [atom.args[0]] * whole, e - whole
        if e:
            kept.append((atom, int(e) if e.denominator == 1 else e))
    kept.sort(key=lambda factor: factor[0].rank)
    return math.prod(expanded, start=Poly({tuple(kept): Fraction(coefficient)}))


def split(term: Poly, belongs: Callable[[Atom], bool]) -> dict[Poly, Poly]:
    """The term as a sum of key * value, where each key is a product of the atoms that belong, and no value has any."""
    found: dict[Monomial, dict[Monomial, Fraction]] = {}
    for monomial, c in term.terms.items():
        key = tuple([factor for factor in monomial if belongs(factor[0])])
        found.setdefault(key, {})[tuple([factor for factor in monomial if factor not in key])] = c
    return {Poly({key: Fraction(1)}): Poly(rest) for key, rest in found.items()}


def by_dependence(term: Poly, variable: Atom) -> dict[Poly, Poly]:
    return split(term, lambda atom: variable in atom.inside)


def by_power(term: Poly, atom: Atom) -> dict[Exponent, Poly]:
    """The coefficient of each power of the atom."""
    return {dict(factors(key)).get(atom, 0): rest for key, rest in split(term, lambda other: other is atom).items()}


def linear_in(term: Poly, atom: Atom) -> tuple[Poly, Poly] | None:
    """(a, b) with term = a * atom + b, where the atom occurs in neither."""
    parts = by_dependence(term, atom)
    slope, rest = parts.pop(atom.term, None), parts.pop(ONE, ZERO)
    return (slope, rest) if slope and not parts else None


def factors(term: Poly) -> Monomial:
    """Those of a term that has one monomial."""
    [monomial] = term.terms
    return monomial


def descendants(terms: Iterable[Poly], *, into_binders: bool = False) -> Iterator[Atom]:
    """Each atom once, outer ones first. Those from inside a binder may mention its index."""
    seen: set[Atom] = set()
    pending = [atom for term in terms for atom in term.atoms]
    for atom in pending:
        if atom not in seen:
            seen.add(atom)
            yield atom
            args = atom.args[:1] if atom.index and not into_binders else atom.args
            pending += [inner for arg in args for inner in arg.atoms]


@cache
def index_variable(name: str) -> Atom:
    return make("symbol", data=name, sign=NONNEGATIVE, integer=True)


def has_local_index(term: Poly) -> bool:
    """Whether it mentions a variable that a context has introduced, as opposed to one of the statement."""
    return any(atom.op == "symbol" and atom.data[0] == "i" for atom in descendants([term], into_binders=True))


def unused_index(*terms: Poly) -> Atom:
    position = 0
    while any(index_variable(f"?{position}") in term.inside for term in terms):
        position += 1
    return index_variable(f"?{position}")


def bind(op: str, count: Poly, index: Atom, body: Poly, sign: int = ANY_SIGN, integer: bool = False) -> Poly:
    """A binder whose index is named by its height, so that the choice of a name does not matter."""
    canonical = index_variable(f"#{body.height}")
    if canonical in body.inside:
        raise Unsupported("an index would be captured")
    return make(op, count, substitute(body, {index: canonical.term}), sign=sign, integer=integer, index=canonical).term


@memoised
def body_at(binder: Atom, position: Poly) -> Poly:
    """Only meaningful for a position of at least 0."""
    assert binder.index
    return substitute(binder.args[1], {binder.index: position})


def opened(binder: Atom, *others: Poly) -> tuple[Atom, Poly]:
    """The body, at an index that neither the binder nor the other terms mention."""
    index = unused_index(binder.term, *others)
    return index, body_at(binder, index.term)


def substitute(term: Poly, values: Mapping[Atom, Poly]) -> Poly:
    """Each value must have the sign that its atom has, and be an integer if that is."""
    if term.inside.isdisjoint(values):
        return term

    def changed(atom: Atom) -> Poly:
        pairs = tuple([pair for pair in values.items() if pair[0] in atom.inside])
        return _substituted(atom, pairs) if pairs else atom.term

    return with_atoms(term, changed)


@memoised
def _substituted(atom: Atom, pairs: tuple[tuple[Atom, Poly], ...]) -> Poly:
    if atom in (values := dict(pairs)):
        return values[atom]
    binder = atom.args[0].atoms[0] if atom.op == "choice" else atom
    if not binder.index:
        return rebuilt(atom, [substitute(arg, values) for arg in atom.args])
    index = unused_index(binder.term, *values.values(), *(key.term for key in values))
    count, body = substitute(binder.args[0], values), substitute(binder.args[1], {**values, binder.index: index.term})
    if binder is atom:
        return BUILDERS[atom.op](count, index, body)
    # A chosen index keeps its binder as it is: written out, [a, b] and [b, a] have one maximum, at different places.
    sign = NONNEGATIVE if binder.op == "any" else body.sign
    return rebuilt(atom, [bind(binder.op, count, index, body, sign, body.is_integer)])


def rebuilt(atom: Atom, args: list[Poly]) -> Poly:
    if atom.op in BUILDERS:
        return BUILDERS[atom.op](*args) if atom.data is None else BUILDERS[atom.op](*args, data=atom.data)
    return make(atom.op, *args, data=atom.data, sign=atom.sign, integer=atom.integer).term


def with_atoms(term: Poly, change: Callable[[Atom], Poly]) -> Poly:
    """The term with each factor's atom replaced."""
    new = {atom: value for atom in term.atoms if (value := change(atom)) != atom.term and value != unwrapped(atom)}
    if not new:
        return term
    if term.atom:
        return new[term.atom]
    parts = []
    for monomial, c in term.terms.items():
        kept = Poly({tuple([factor for factor in monomial if factor[0] not in new]): c})
        parts.append(math.prod([BUILDERS["raise"](new[atom], e) for atom, e in monomial if atom in new], start=kept))
    return total(parts)
