"""What holds of one atom whatever the assumptions, and the instances of quantified facts that concern it.

Instances are found by E-matching (Detlefs, Nelson and Saxe 2005), with a sequence's entries as the triggers.
"""

from lemmacheck.functions import PRIMITIVE
from lemmacheck.prove.all_sizes import words
from lemmacheck.prove.all_sizes.conditions import above, at_least, both, either, equal, implies, in_range, negation
from lemmacheck.prove.all_sizes.functions import in_terms
from lemmacheck.prove.all_sizes.sums import choice
from lemmacheck.prove.all_sizes.terms import (
    CONDITIONS,
    POSITIVE,
    Atom,
    Poly,
    body_at,
    descendants,
    linear_in,
    memoised,
)
from lemmacheck.prove.all_sizes.words import end_of_spectrum
from lemmacheck.terms.formulas import X, within
from lemmacheck.terms.graph import PI, order

# For each operation, the arguments that are positions in a sequence.
_POSITIONS = {"unit": slice(1, 2), "eig": slice(2, 3), "matrix": slice(2, None), "component": slice(1, 2)}
_POSITIONS |= dict.fromkeys(("symbol", "call", "value"), slice(0, None))
_POSITIONS |= dict.fromkeys(("sum", "prod", "stack", "least", "greatest"), slice(0, 1))
_NAMED = ("symbol", "call", "value", "matrix")


@memoised
def facts_about(atom: Atom) -> tuple[Poly, ...]:
    x, args = atom.term, atom.args
    found = [at_least(x, 1)] if atom.integer and atom.sign == POSITIVE else []
    match atom.op:
        case "max" | "min":
            found += [at_least(x, arg) if atom.op == "max" else at_least(arg, x) for arg in args]
        case "abs":
            found += [at_least(x, args[0]), at_least(x, -args[0])]
        case "floor":
            found += [at_least(args[0], x), above(x + 1, args[0])]
        case "named":
            limits = (limit for limit in within(PRIMITIVE[atom.data].values, X) if PI not in order([limit]))
            found += [in_terms(limit, x) for limit in limits]
        case "eigmin" | "eigmax":
            found += [at_least(end_of_spectrum("eigmax", *args), end_of_spectrum("eigmin", *args))]
        case "magnitude":
            found += [equal(x, words.inner(args[0], args[0]))]
        case "choice" if (binder := args[0].atom) and binder.index:
            found += [_chosen(binder)]
        case op if op in CONDITIONS:
            found += [at_least(1, x)] + (
                [either(equal(x), equal(x, 1)), equal(x + negation(x), 1)] if atom.index else []
            )
    return tuple(found)


def _chosen(binder: Atom) -> Poly:
    count, position = binder.args[0], choice(binder)
    if binder.op == "any":
        return implies(binder.term, in_range(position, count), body_at(binder, position))
    return implies(above(count), both(in_range(position, count), equal(binder.term, body_at(binder, position))))


def _places(atom: Atom) -> list[tuple[object, Poly]]:
    """The positions that the atom reads, each with a key that is the same for other positions of that sequence."""
    key = (atom.op, atom.data, atom.args[1] if atom.index else None)
    return [((key, i), arg) for i, arg in enumerate(atom.args[_POSITIONS.get(atom.op, slice(0))])]


@memoised
def _patterns(binder: Atom) -> list[tuple[object, Poly, Poly]]:
    assert binder.index
    found = []
    for atom in descendants([binder.args[1]], into_binders=True):
        for key, position in _places(atom):
            line = linear_in(position, binder.index)
            if line and line[0].value in (1, -1) and is_closed(line[1]):
                found.append((key, *line))
    return found


def is_closed(term: Poly) -> bool:
    """Whether it mentions no index of a binder around it."""
    return not any(atom.op == "symbol" and atom.data[0] == "#" for atom in term.inside)


@memoised
def outline(atom: Atom) -> tuple[object, ...]:
    """What stays the same when the positions that it reads are changed."""
    return atom.op, atom.data, _sequences(atom)


def _sequences(atom: Atom) -> frozenset[object]:
    if atom.op in _NAMED or atom.op == "choice":
        return frozenset([atom.data] if atom.args and atom.data else [])
    return frozenset().union(*(_sequences(x) for arg in atom.args for x in arg.atoms))


@memoised
def _outlines(binder: Atom) -> frozenset[tuple[object, ...]]:
    return frozenset(map(outline, descendants([binder.args[1]], into_binders=True)))


@memoised
def matches(binder: Atom, atom: Atom) -> tuple[Poly, ...]:
    """The values of the binder's index at which its body reads what the atom does."""
    is_alike = atom.args and atom.op not in ("symbol", *CONDITIONS) and outline(atom) in _outlines(binder)
    reads = descendants([atom.term], into_binders=True) if is_alike else [atom]
    places = ((key, position) for read in reads for key, position in _places(read) if is_closed(position))
    found = (slope * (at - rest) for key, at in places for other, slope, rest in _patterns(binder) if other == key)
    return tuple(dict.fromkeys(found))
