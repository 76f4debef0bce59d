"""Shannon's inequalities between the entropies that a claim names, as linear conditions on unknown numbers.

Every inequality of Shannon type follows from the elemental ones (Yeung 1997), so a linear solver does the rest.
"""

import itertools
from collections.abc import Callable, Iterator, Mapping

from lemmacheck.meaning.laws import INFORMATION, is_event
from lemmacheck.prove.problems import Opened, canonical
from lemmacheck.syntax.building import ZERO, minus, plus
from lemmacheck.syntax.tree import Expr, Name, compare, is_call, split_given

THEOREM = "Shannon's inequalities"
_MOST_VARIABLES = 6


def _members(*variables: Expr) -> Iterator[Expr]:
    """A list tells as much as its entries together."""
    for variable in variables:
        yield from _members(*variable.args) if is_call(variable, "list") else [variable]


def shannon_conditions(terms: Mapping[Name, Expr], opened: Opened, fresh: Callable[[str], Name]) -> Iterator[Expr]:
    """`terms` says what each unknown stands for. All laws are finite."""
    measures = {}
    for unknown, term in terms.items():
        if is_call(term, *INFORMATION):
            args, given = split_given(term.args)
            if not any(is_event(condition, opened.statement) for condition in given):
                measures[unknown] = term.head, args, given
    written = {canonical(x): x for _, args, given in measures.values() for x in _members(*args, *given)}
    if not 0 < len(written) <= _MOST_VARIABLES:
        return
    variables, joint = list(written.values()), dict[frozenset[Expr], Expr]({frozenset(): ZERO})

    def entropy(*group: Expr) -> Expr:
        if (key := frozenset(map(canonical, _members(*group)))) not in joint:
            joint[key] = fresh(f"entropy {len(joint)}")
        return joint[key]

    def conditional(group: tuple[Expr, ...], given: tuple[Expr, ...]) -> Expr:
        return minus(entropy(*group, *given), entropy(*given))

    def information(x: Expr, y: Expr, given: tuple[Expr, ...]) -> Expr:
        return minus(plus(conditional((x,), given), conditional((y,), given)), conditional((x, y), given))

    def sources(x: Expr) -> set[str]:
        """All `random` variables share one. Each other law is independent of all else."""
        return {"" if opened.statement.variables[name].kind == "random" else name for name in opened.sort(x).chance}

    for unknown, (head, args, given) in measures.items():
        yield compare(unknown, "==", conditional(args, given) if head == "H" else information(args[0], args[1], given))
    for x in variables:
        yield compare(conditional((x,), tuple(y for y in variables if y != x)), ">=", ZERO)
        # A function of some variables tells nothing beyond them.
        if set(inputs := tuple(map(Name, sorted(opened.sort(x).chance)))) <= set(variables):
            yield compare(conditional((x,), inputs), "==", ZERO)
    for x, y in itertools.combinations(variables, 2):
        others = [z for z in variables if z not in (x, y)]
        for given in (group for count in range(len(others) + 1) for group in itertools.combinations(others, count)):
            is_independent = sources(x).isdisjoint(set().union(*map(sources, (y, *given))))
            is_independent |= sources(y).isdisjoint(set().union(*map(sources, (x, *given))))
            yield compare(information(x, y, given), "==" if is_independent else ">=", ZERO)
