"""Rewrites that hold only in a context: signs resolve absolute values and branches, and logarithms split."""

import itertools
from collections.abc import Callable

from lemmacheck.prove.all_sizes import words
from lemmacheck.prove.all_sizes.conditions import (
    FALSE,
    above,
    at_least,
    both,
    either,
    equal,
    for_all,
    in_range,
    negation,
)
from lemmacheck.prove.all_sizes.context import Context
from lemmacheck.prove.all_sizes.functions import (
    absolute,
    exponential,
    least_exponent,
    named,
    power,
    raised,
    shifted,
    split_logarithm,
)
from lemmacheck.prove.all_sizes.sums import choice, extreme_over, sum_over
from lemmacheck.prove.all_sizes.terms import (
    BUILDERS,
    CONDITIONS,
    ONE,
    POSITIVE,
    ZERO,
    Atom,
    Exponent,
    Poly,
    by_dependence,
    from_powers,
    opened,
    product,
    rebuilt,
    substitute,
    total,
    unwrapped,
    with_atoms,
)

_STEPS_PER_TERM = 0.03


def simplify(context: Context, term: Poly) -> Poly:
    """A term that is equal wherever the context's facts hold."""
    if not term.atoms:
        return term
    if term not in context.simplified:
        context.simplified[term] = term
        context.meter.owed += _STEPS_PER_TERM * len(term.terms)
        changed = {f: new for m in term.terms for f in m if (new := _factor(context, *f)) is not None}
        if changed:
            parts = (
                product([Poly({tuple(f for f in m if f not in changed): c}), *(changed[f] for f in m if f in changed)])
                for m, c in term.terms.items()
            )
            context.simplified[term] = simplify(context, total(parts))
    return context.simplified[term]


def _factor(context: Context, atom: Atom, exponent: Exponent) -> Poly | None:
    if exponent != 1 or atom.op == "group":
        value = simplify(context, unwrapped(atom))
        if atom.op == "exp" and atom.args[0].op == "log" and context.is_nonzero(base := atom.args[0].args[0]):
            return absolute(base, exponent)
        if atom.op == "abs" and exponent.denominator != 1:
            inner = simplify(context, atom.args[0])
            if inner == atom.args[0]:
                return value * from_powers({atom: exponent - 1}) if exponent > 1 and value != atom.term else None
            value = inner
        return raised(value, exponent) if value != unwrapped(atom) else None
    value = _atom(context, atom)
    return value if value != atom.term else None


def _atom(context: Context, atom: Atom) -> Poly:
    if (value := context.value_of(atom)) is not None:
        return value
    if not atom.args or atom.op in ("choice", "component"):
        return atom.term
    if atom.op in CONDITIONS and (known := context.truth(atom.term)) != atom.term:
        return known
    if atom.index:
        return _binder(context, atom)
    if atom.op not in ("and", "or") and (coin := next(filter(_is_coin, atom.args[0].atoms), None)):
        heads, tails = (substitute(atom.term, {coin: value}) for value in (ONE, ZERO))
        return coin.term * heads + (1 - coin.term) * tails
    args = [simplify(context, arg) for arg in atom.args]
    if tuple(args) != atom.args:
        return rebuilt(atom, args)
    match atom.op:
        case "abs" if sign := context.side(args[0]):
            return args[0] * (1 if sign > 0 else -1)
        case "max" | "min" if sign := context.side(args[0] - args[1]):
            return args[(sign > 0) != (atom.op == "max")]
        case "log" if context.is_nonzero(args[0]):
            below = next(
                (x for x in args[0].atoms if least_exponent(args[0], x) < 0 and context.is_nonzero(x.term)), None
            )
            if below and len(args[0].terms) > 1:
                e = least_exponent(args[0], below)
                return split_logarithm(shifted(args[0], below, -e)) + split_logarithm(unwrapped(below)) * e
            return split_logarithm(args[0])
        case "exp" if args[0].op == "log" and context.is_nonzero(args[0].args[0]):
            return absolute(args[0].args[0])
        case "power" if context.knows(args[0], strictly=True) and context.knows(args[1]):
            return exponential(args[1] * split_logarithm(args[0]))
        case "power" if args[1].is_integer and args[1].offset > 0 and context.knows(args[1] - 1):
            return args[0] * power(args[0], args[1] - 1)
        case "power" if args[1].is_integer and args[1].atoms[1:] and all(map(context.knows, args[1].parts())):
            return product(power(args[0], part) for part in args[1].parts())
        case "ge" | "gt" | "eq" if len(args[0].terms) == 2 and any(x.op == "exp" for x in args[0].atoms):
            large, small = sorted(args[0].parts(), key=lambda part: -part.lead)
            if large.sign == (-small).sign == POSITIVE:
                logs = split_logarithm(large) - split_logarithm(-small)
                return BUILDERS[atom.op](context.without_common_factor(logs, True))
        case "named" if atom.data == "gamma" and 1 <= args[0].offset < 8 and context.knows(args[0] - 1, strictly=True):
            return (args[0] - 1) * named(args[0] - 1, "gamma")
        case "and":
            return _first_maximiser(context, atom)
        case "matrix" if atom.data == words.POWER and args[2] == ZERO:
            return words.identity(args[0])
        case "matrix" if atom.data == words.POWER and 0 < args[2].offset < 8 and context.knows(args[2] - 1):
            return words.multiplied(args[3], words.whole_power(args[0], args[3], args[2] - 1))
        case "det" | "inv":
            return _without_rank_one(context, atom)
    return atom.term


def _is_coin(atom: Atom) -> bool:
    """Whether it is the test by which an entry of a sequence of signs is 1 or -1."""
    return atom.op == "gt" and atom.args[0].op == "symbol" and atom.args[0].atoms[0].data.startswith("sign ")


def _first_maximiser(context: Context, condition: Atom) -> Poly:
    """To exceed every earlier term, and to be no less than any, is to be at the first index of the maximum."""
    for earlier, every in itertools.permutations(condition.args, 2) if len(condition.args) == 2 else ():
        if earlier.op == every.op == "all" and earlier.args[1].op == "gt":
            (index, body), position, count = opened(earlier.atoms[0], every), earlier.args[0], every.args[0]
            term = -body.args[0] + by_dependence(body.args[0], index).get(ONE, ZERO)
            if not context.decides(in_range(position, count)):
                continue
            gap, best = substitute(term, {index: position}) - term, extreme_over("greatest", count, index, term)
            spelled = [for_all(position, index, above(gap)), for_all(count, index, at_least(gap))]
            if spelled == [earlier, every] and len(best.atoms) == 1 and best.atoms[0].index:
                return equal(position, choice(best.atoms[0]))
    return condition.term


def _without_rank_one(context: Context, atom: Atom) -> Poly:
    """The determinant or the inverse of a definite matrix plus an outer product."""
    size, matrix = atom.args
    for word, scale in words.combination(matrix):
        rest, update = matrix - word.term * scale, word.term * scale
        if any(map(words.is_column, words.letters(word))) and context.definiteness(rest) == POSITIVE:
            inverted = words.inverted(size, rest)
            growth = 1 + words.trace(words.multiplied(inverted, update))
            if atom.op == "det":
                context.meter.cited["the matrix determinant lemma"] = None
                return words.determinant(size, rest) * growth
            if context.definiteness(update):
                context.meter.cited["the Sherman-Morrison formula"] = None
                return inverted - words.multiplied(inverted, update, inverted) * raised(growth, -1)
    return atom.term


def _binder(context: Context, atom: Atom) -> Poly:
    index, body, inner = context.inside(atom)
    count, simpler = simplify(context, atom.args[0]), simplify(inner, body)
    if atom.op in ("least", "greatest") and not context.knows(count, strictly=True):
        return atom.term
    if atom.op == "prod" and inner.knows(simpler, strictly=True):
        return exponential(sum_over(count, index, split_logarithm(simpler)))
    if (count, simpler) != (atom.args[0], body):
        return BUILDERS[atom.op](count, index, simpler)
    return atom.term


def tidied(context: Context, condition: Poly) -> Poly:
    """The condition with simpler terms and without impossible cases. It is not dropped for being known."""
    match condition.op:
        case "and":
            return both(*(tidied(context, part) for part in condition.args))
        case "or":
            cases = (tidied(context, part) for part in condition.args)
            return either(*(FALSE if context.decides(negation(case)) else case for case in cases))
        case "ge" | "gt" | "eq" | "ne":
            return BUILDERS[condition.op](simplify(context, condition.args[0]))
    return condition


def rewritten(context: Context, term: Poly, rule: Callable[[Context, Atom], Poly | None]) -> Poly:
    """Replaces the outermost atoms to which the rule applies. Inside a binder the rule sees the index in range."""

    def changed(atom: Atom) -> Poly:
        if (value := rule(context, atom)) is not None:
            return value
        if (atom.index and atom.op not in ("least", "greatest")) or (atom.index and context.knows(atom.args[0] - 1)):
            index, body, inner = context.inside(atom)
            new = rewritten(inner, body, rule)
            return BUILDERS[atom.op](atom.args[0], index, new) if new != body else atom.term
        if atom.index or atom.op in ("choice", "component"):
            return atom.term
        args = [rewritten(context, arg, rule) for arg in atom.args]
        return rebuilt(atom, args) if tuple(args) != atom.args else atom.term

    context.meter.owed += _STEPS_PER_TERM * len(term.terms)
    return with_atoms(term, changed)
