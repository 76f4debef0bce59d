"""A canonical form for sums, in which neither the order of summation nor the place where an index starts matters."""

import itertools
from collections.abc import Iterator
from fractions import Fraction
from functools import partial

from flint import fmpq_poly

from lemmacheck.prove.all_sizes.conditions import innermost, members, negation
from lemmacheck.prove.all_sizes.context import Context
from lemmacheck.prove.all_sizes.facts import is_closed
from lemmacheck.prove.all_sizes.functions import exponential, extreme, power, raised, shifted, split_logarithm
from lemmacheck.prove.all_sizes.simplifying import rewritten, simplify
from lemmacheck.prove.all_sizes.sums import extreme_over, peeled, product_over, sum_over
from lemmacheck.prove.all_sizes.terms import (
    BUILDERS,
    CONDITIONS,
    ONE,
    ZERO,
    Atom,
    Poly,
    by_dependence,
    descendants,
    factors,
    from_powers,
    linear_in,
    product,
    rebuilt,
    substitute,
    total,
    with_atoms,
)
from lemmacheck.terms.exact.numbers import fraction

_MOST_PEELED, _STEPS_PER_SUM = 3, 0.1


def views(context: Context, binder: Atom) -> Iterator[tuple[Poly, Poly]]:
    """Each (count, body) that the sum is, with any of its nested indices outermost, at the index of `within(count)`."""
    index, body, inner = context.inside(binder)
    count = binder.args[0]
    yield count, body
    for nested, e in factors(body) if len(body.terms) == 1 else ():
        if nested.op == "sum" and e >= 1 and e.denominator == 1:
            for other, term in views(inner, nested):
                if index not in other.inside:
                    exchanged = sum_over(count, index, shifted(body, nested, -1) * term)
                    yield other, substitute(exchanged, {inner.within(other)[0]: index.term})


def summands_along(context: Context, term: Poly, count: Poly) -> tuple[Poly, Poly]:
    """(body, rest), where the term is the rest plus a sum of the body. A nested index may be taken outside."""
    body, rest = [], []
    for part in term.parts():
        sums = [atom for atom, e in factors(part) if atom.op == "sum" and e == 1]
        found = [(x, each) for x in sums for other, each in views(context, x) if other == count]
        if found:
            atom, each = min(found, key=lambda pair: pair[0].args[0] != count)
            body.append(shifted(part, atom, -1) * each)
        else:
            rest.append(part)
    return total(body), total(rest)


def canonical(context: Context, term: Poly) -> Poly:
    """A term that is equal wherever the context's facts hold."""
    return simplify(context, with_atoms(term, partial(_canonical_atom, context))) if term.height else term


def merged(context: Context, term: Poly) -> Poly:
    """An equal term, in which the sums that are related have their canonical forms. The others stay as they are."""
    sums = [atom for atom in descendants([term]) if atom.op in ("sum", "prod", "least", "greatest")]
    forms = {atom: _canonical_atom(context, atom) for atom in sums}
    cores = {atom: {x for x in descendants([form]) if x.index} for atom, form in forms.items()}
    changed = {
        atom: form
        for atom, form in forms.items()
        if form.height < atom.height or any(not cores[atom].isdisjoint(cores[x]) for x in sums if x is not atom)
    }
    return simplify(context, substitute(term, changed))


def _canonical_atom(context: Context, atom: Atom) -> Poly:
    if not atom.height or atom.op in ("choice", "component"):
        return atom.term
    if atom not in context.canonical:
        context.meter.owed += _STEPS_PER_SUM * atom.height**2
        context.canonical[atom] = atom.term
        if atom.op == "sum":
            value = _canonical_sum(context, atom)
        elif atom.op == "prod":
            value = _canonical_product(context, atom)
        elif atom.op in ("least", "greatest"):
            value = _canonical_extreme(context, atom) if context.knows(atom.args[0] - 1) else atom.term
        elif atom.index:
            index, body, inner = context.inside(atom)
            value = (
                BUILDERS[atom.op](atom.args[0], index, new) if (new := canonical(inner, body)) != body else atom.term
            )
        elif not atom.index and (args := [canonical(context, arg) for arg in atom.args]) != list(atom.args):
            value = rebuilt(atom, args)
        else:
            value = atom.term
        context.canonical[atom] = value
    return context.canonical[atom]


def _canonical_extreme(context: Context, binder: Atom) -> Poly:
    """The extreme of exponentials is the exponential of an extreme, and a minimum is a maximum of negatives."""
    (index, body, inner), count = context.inside(binder), binder.args[0]
    body, side = canonical(inner, body), 1 if binder.op == "greatest" else -1
    is_exponential = len(body.terms) == 1 and any(atom.op == "exp" for atom in body.atoms)
    if is_exponential := is_exponential and inner.knows(body, strictly=True):
        body = simplify(inner, split_logarithm(body))
    value = extreme_over("greatest", count, index, body * side) * side
    return exponential(value) if is_exponential else value


def in_partial_fractions(context: Context, term: Poly) -> Poly:
    """An equal term, in which no monomial has a power of x beside a denominator a x + b."""
    for group in (atom for atom in term.atoms if atom.op == "group" and len(atom.args[0].terms) == 2):
        b, x = group.args[0].offset, (group.args[0] - group.args[0].offset)
        if not b or not (variable := (x * (1 / x.lead)).atom) or variable.op in CONDITIONS:
            continue
        for part in term.parts():
            e, k = (dict(factors(part)).get(atom, 0) for atom in (group, variable))
            is_reducible = e <= -1 and not -1 < k < 1 and context.is_nonzero(group.args[0])
            if is_reducible and (k > 0 or context.is_nonzero(x)):
                lowered, cancelled = shifted(part, variable, -1), shifted(part, group, 1)
                new = (shifted(lowered, group, 1) - lowered * b) * (1 / x.lead)
                if k < 0:
                    new = (cancelled - shifted(part, variable, 1) * x.lead) * (1 / b)
                context.meter.owed += _STEPS_PER_SUM
                return in_partial_fractions(context, term - part + new)
    return term


def _canonical_product(context: Context, binder: Atom) -> Poly:
    (index, body, inner), count = context.inside(binder), binder.args[0]
    body = canonical(inner, body)
    if not context.knows(count):
        return binder.term
    if 0 < count.offset <= _MOST_PEELED and context.knows(count - 1):
        return canonical(context, peeled(binder))
    if len(body.terms) != 1:
        return product_over(count, index, body)
    [(varying, constant)] = by_dependence(body, index).items()
    each = (product_over(count, index, from_powers({atom: e})) for atom, e in factors(varying))
    return product(each) * (power(constant, count) if constant != ONE else ONE)


def _canonical_sum(context: Context, binder: Atom) -> Poly:
    """The least, in a fixed order, of the forms that exchanging its indices gives."""
    if (tidy := _tidied(context, binder)) != binder.term:
        return canonical(context, tidy)
    best = binder.term
    for other in _exchanges(context, binder):
        # An exchange can give the sum back with another sign, which is an equation for it.
        if (line := linear_in(other, binder)) and line[0].value not in (None, 1):
            other = line[1] * (1 / (1 - line[0].offset))
        best = min(best, other, key=_order)
    return canonical(context, best) if best != binder.term else best


def _order(term: Poly) -> tuple[int, int]:
    return max(((atom.height, atom.rank) for atom in term.atoms), default=(0, 0))


def _exchanges(context: Context, binder: Atom) -> Iterator[Poly]:
    (index, body, inner), count = context.inside(binder), binder.args[0]
    others = [sum_over(other, index, each) for other, each in itertools.islice(views(context, binder), 1, None)]
    for nested, e in factors(body) if len(body.terms) == 1 else ():
        if nested.op == "sum" and e == 1 and nested.args[0] == index.term:
            # Over j < i < n is over j < n, and over all i < n but those up to j.
            j, term, _ = inner.inside(nested)
            term = shifted(body, nested, -1) * term
            others.append(sum_over(count, j, sum_over(count, index, term) - sum_over(j.term + 1, index, term)))
    for other in dict.fromkeys(others):
        for _ in range(_MOST_PEELED + 1):
            before = other
            other = simplify(context, with_atoms(other, partial(_tidied, context)))
            if other == before:
                break
        yield other


def _tidied(context: Context, binder: Atom) -> Poly:
    """One step towards a canonical body and range, which leaves the outermost index outermost."""
    if binder.op != "sum":
        return binder.term
    (index, body, inner), count = context.inside(binder), binder.args[0]
    if (new := in_partial_fractions(inner, canonical(inner, body))) != body or len(body.terms) != 1:
        return sum_over(count, index, new)
    for rule in (_without_filter, _along_equation, _from_zero, _to_plain_count, _sum_of_powers):
        if (value := rule(context, count, index, body)) is not None:
            return value
    return binder.term


def _without_filter(context: Context, count: Poly, index: Atom, body: Poly) -> Poly | None:
    """Of a condition and its negation only one is kept, and a bound on the index becomes the range."""
    for atom in (atom for atom in body.atoms if atom.op in CONDITIONS):
        rest, args = shifted(body, atom, -1), atom.args
        line = linear_in(args[0], index) if atom.op == "ge" and args[0].is_integer else None
        if line and line[0].value == -1:
            return sum_over(simplify(context, extreme("min", count, line[1] + 1)), index, rest)
        is_rising = line and line[0].value == 1
        if atom.op in ("ne", "gt", "or") or is_rising or (line is None and _is_falling(atom)):
            return sum_over(count, index, rest - rest * negation(atom.term))
        if atom.op == "and":
            return sum_over(count, index, rest * product(args))
    return None


def _is_falling(condition: Atom) -> bool:
    """Between integers, the negation of `ge` is `ge` again."""
    return condition.op == "ge" and condition.args[0].is_integer and condition.args[0].lead < 0


def equations_in(body: Poly) -> list[Atom]:
    """The factors that are equations between numbers or arrays."""
    factors = [part for atom in body.atoms for part in members("and", [atom.term])]
    return [x.atoms[0] for x in factors if x.op == "eq" or (x.op == "all" and innermost(x.atoms[0]).op == "eq")]


def _along_equation(context: Context, count: Poly, index: Atom, body: Poly) -> Poly | None:
    """Where a filter says that y[index] is y[j], the other factors may read y[j]. This gives the tower rule."""
    inner, found = context.within(count)[1], []
    for atom in equations_in(body):
        rest = shifted(body, atom, -1)
        moved = rewritten(inner.assuming(atom.term), rest, partial(_equal_entry, atom, index))
        if len(moved.terms) == 1 and _varying(moved, index) < _varying(rest, index):
            found.append((_varying(moved, index), atom.term * moved))
    return sum_over(count, index, min(found, key=lambda pair: pair[0])[1]) if found else None


def _varying(monomial: Poly, index: Atom) -> int:
    return sum(index in atom.inside for atom in monomial.atoms)


def _equal_entry(equation: Atom, index: Atom, context: Context, atom: Atom) -> Poly | None:
    if index not in atom.inside or (atom.op == "symbol" and not atom.args):
        return atom.term
    facts = [equation.term] if equation.op == "eq" else context.instances(atom, [equation])
    for fact in (fact for fact in facts if fact.op == "eq"):
        if (line := linear_in(fact.args[0], atom)) and line[0].value and index not in line[1].inside:
            return line[1] * (-1 / line[0].offset)
    return None


def _lines(body: Poly, index: Atom) -> list[tuple[str, Fraction, Poly]]:
    """(name, slope, start) for each position that moves with the index: in sequences, or else in other functions."""
    atoms = [atom for atom in descendants([body], into_binders=True) if index in atom.inside]
    places = [(str(atom.data), arg) for atom in atoms if atom.op in ("symbol", "matrix") for arg in atom.args]
    places += [("~", atom.args[0]) for atom in atoms if atom.op == "sum"] if not places else []
    places = places or [(x.op, x.args[-1]) for x in atoms if x.op in ("power", "group", "abs", "log", "call")]
    lines = ((name, linear_in(place, index)) for name, place in places if place.is_integer)
    return [(name, x[0].offset, x[1]) for name, x in lines if x and x[0].value in (1, -1) and is_closed(x[1])]


def _from_zero(context: Context, count: Poly, index: Atom, body: Poly) -> Poly | None:
    """The body reads its first sequence forwards, and the earliest position that it reads is the index."""
    lines = _lines(body, index)
    rates = [e for atom, e in factors(body) if atom.op == "exp" and not lines]
    slopes = [slope for name, slope, _ in lines if name == min(name for name, *_ in lines)]
    if not (slopes or rates) or not context.knows(count):
        return None
    if max(slopes or rates) < 0:
        return sum_over(count, index, substitute(body, {index: count - 1 - index.term}))
    starts = list(dict.fromkeys(start for _, slope, start in lines if slope > 0))
    start = next((x for x in starts if all(context.knows(other - x, depth=1) for other in starts)), ZERO)
    if start == ZERO or not context.knows(start):
        return None
    earlier = substitute(body, {index: index.term - start})
    return sum_over(count + start, index, earlier) - sum_over(start, index, earlier)


def _to_plain_count(context: Context, count: Poly, index: Atom, body: Poly) -> Poly | None:
    """Terms are split off or added until the count has no constant part."""
    extra = count.offset
    if not count.atoms or not 0 < abs(extra) <= _MOST_PEELED or not context.knows(count - max(extra, Fraction(0))):
        return None
    ends = [substitute(body, {index: count - max(extra, Fraction(0)) + k}) for k in range(abs(int(extra)))]
    return sum_over(count - extra, index, body) + total(ends) * (1 if extra > 0 else -1)


def _sum_of_powers(context: Context, count: Poly, index: Atom, body: Poly) -> Poly | None:
    """Faulhaber's formula."""
    [(atom, e), *others] = factors(body)
    if atom is not index or others or e.denominator != 1 or not 0 < e <= _MOST_PEELED + 1 or not context.knows(count):
        return None
    coefficients = fmpq_poly.bernoulli_poly(int(e) + 1).coeffs()
    return total(raised(count, k) * fraction(c) for k, c in enumerate(coefficients) if k) * (body.lead / (e + 1))
