"""Tells when two trees are the same but for the order of their terms and factors, and the names of their indices."""

import functools
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import TypeAlias, TypeVar

from lemmacheck.scan.notation.symbols import BOUND, Unknown, is_symbol, rank_of
from lemmacheck.syntax.building import ZERO
from lemmacheck.syntax.tree import Call, Compare, Constant, Each, Expr, Name, Number, children, substitute, walk

Monomial: TypeAlias = tuple[tuple[str, int], ...]
Terms: TypeAlias = dict[Monomial, Fraction]
Found = TypeVar("Found")
ARITHMETIC = ("+", "-", "*", "/", "neg")
_MIRRORED = {">": "<", ">=": "<="}


def kept(function: Callable[[Expr], Found]) -> Callable[[Expr], Found]:
    """Keeps the answer with the tree, since hashing a tree costs as much as walking it."""
    slot = f"_{function.__name__}"

    @functools.wraps(function)
    def remembered(expr: Expr) -> Found:
        if slot not in (known := vars(expr)):
            known[slot] = function(expr)
        return known[slot]

    return remembered


def is_atom(expr: Expr) -> bool:
    """Whether a fact can give it a value of its own."""
    if isinstance(expr, Call):
        return expr.head not in (*ARITHMETIC, "..", "and", "or", "not", "T") and _whole_exponent(expr) is None
    return isinstance(expr, (Name, Unknown))


def _whole_exponent(expr: Call) -> int | None:
    if expr.head != "^":
        return None
    found = terms(expr.args[1])
    value = found.get((), Fraction(0))
    return int(value) if found.keys() <= {()} and value.denominator == 1 and abs(value) < 50 else None


@kept
def terms(expr: Expr) -> Terms:
    """As a sum of monomials. Brackets are multiplied out only by numbers."""
    match expr:
        case Number(value):
            return {(): value} if value else {}
        case Call("+" | "-" as head, (left, right)):
            return _added(terms(left), terms(right), 1 if head == "+" else -1)
        case Call("neg", (inner,)):
            return _added({}, terms(inner), -1)
        case Call("*" | "/" as head, (left, right)):
            return _times(terms(left), _raised(terms(right), 1 if head == "*" else -1))
        case Call("^", (base, _)) if (exponent := _whole_exponent(expr)) is not None:
            return _raised(terms(base), exponent)
    return {((_atom(expr), 1),): Fraction(1)}


def _added(left: Terms, right: Terms, sign: int) -> Terms:
    total = dict(left)
    for monomial, coefficient in right.items():
        if value := total.pop(monomial, 0) + sign * coefficient:
            total[monomial] = value
    return total


def _single(found: Terms) -> tuple[Monomial, Fraction]:
    return next(iter(found.items())) if len(found) == 1 else (((f"({_text(found)})", 1),), Fraction(1))


def _raised(base: Terms, exponent: int) -> Terms:
    monomial, coefficient = _single(base)
    if exponent == 1 or coefficient.numerator.bit_length() + coefficient.denominator.bit_length() > 2000:
        return base if exponent == 1 else {((f"({_text(base)})", exponent),): Fraction(1)}
    return {tuple((atom, power * exponent) for atom, power in monomial if exponent): coefficient**exponent}


def _times(left: Terms, right: Terms) -> Terms:
    for scale, other in ((left, right), (right, left)):
        if scale.keys() <= {()}:
            return {monomial: value * scale[()] for monomial, value in other.items()} if scale else {}
    (first, a), (second, b) = _single(left), _single(right)
    powers = dict(first)
    for atom, power in second:
        powers[atom] = powers.get(atom, 0) + power
    return {tuple(sorted(pair for pair in powers.items() if pair[1])): a * b}


def _text(found: Terms) -> str:
    def written(monomial: Monomial, coefficient: Fraction) -> str:
        product = "·".join(atom if power == 1 else f"{atom}^{power}" for atom, power in monomial)
        return product if coefficient == 1 and product else f"{coefficient}·{product}"

    return "+".join(sorted(written(*term) for term in found.items()))


@kept
def key(expr: Expr) -> str:
    return _text(terms(expr))


def _atom(expr: Expr) -> str:
    match expr:
        case Name(name) | Constant(name):
            return name + "→" * rank_of(expr)
        case Unknown(template, args):
            return f"{template}{'→' * expr.rank}⟪{','.join(map(key, args))}⟫"
        case Compare((left, right), (relation,)):
            left, right = (right, left) if relation in _MIRRORED else (left, right)
            return f"⟪{_text(_added(terms(left), terms(right), -1))}{_MIRRORED.get(relation, relation)}⟫"
        case Each(body, (loop,)):
            # The number of loops inside gives a name that none of them has.
            index = f"{sum(isinstance(part, Each) for part in walk(body))}{BOUND}"
            return f"⟪{_renamed(body, loop.name, index)}:{key(loop.source)}⟫"
        case Call("abs" | "norm" | "fro", (inner, *rest)):
            return f"{expr.head}⟪{min(key(inner), _text(_added({}, terms(inner), -1)))},{','.join(map(key, rest))}⟫"
        case Call("dot" | "@", args) if rank_of(args[0]) == rank_of(args[1]) == 1:
            return f"dot⟪{','.join(sorted(map(key, args)))}⟫"
    head = expr.head if isinstance(expr, Call) else str(getattr(expr, "relations", ""))
    return f"{head}⟪{','.join(map(key, children(expr)))}⟫"


def _renamed(body: Expr, old: str, new: str) -> str:
    return key(substitute(body, {old: Name(new)}) if old in names(body) else body)


@kept
def names(expr: Expr) -> frozenset[str]:
    """The free names."""
    if isinstance(expr, Name):
        return frozenset([expr.name])
    found = frozenset().union(*map(names, children(expr)))
    return found - {loop.name for loop in expr.loops} if isinstance(expr, Each) else found


@kept
def atoms(expr: Expr) -> dict[str, Expr]:
    """All that it holds at any depth, by key."""
    found = {key(expr): expr} if is_atom(expr) else {}
    for child in children(expr):
        found |= atoms(child)
    return found


def offset(left: Expr, right: Expr) -> Fraction | None:
    """Their difference, if that is a number."""
    difference = _added(terms(left), terms(right), -1)
    return difference.get((), Fraction(0)) if difference.keys() <= {()} else None


def bound_in(statement: Expr) -> tuple[Expr, str, float] | None:
    """If it compares a symbol with a number: the symbol, the relation as seen from it, and the number."""
    assert isinstance(statement, Compare)
    (left, right), (relation,) = statement.terms, statement.relations
    if terms(left).keys() <= {()}:
        left, right, relation = right, left, relation.translate(str.maketrans("<>", "><"))
    value = offset(right, ZERO)
    if not is_symbol(left) or rank_of(left) or relation[0] not in "<>" or value is None or abs(value) > 1e300:
        return None
    return left, relation, float(value)


def heading(symbol: Expr) -> str:
    """What all uses of one symbol share: x_□ for x_t and x_{t+1}."""
    assert isinstance(symbol, (Name, Unknown))
    return symbol.name


def unknowns(expr: Expr) -> Iterator[Unknown]:
    return (atom for atom in atoms(expr).values() if isinstance(atom, Unknown))


@kept
def headings(expr: Expr) -> frozenset[str]:
    return frozenset(
        atom.name for atom in atoms(expr).values() if isinstance(atom, (Name, Unknown)) and BOUND not in atom.name
    )
