"""An `argmin` or `argmax` over a range is an integer of that range at which no term is better."""

from collections.abc import Iterator
from dataclasses import replace

from lemmacheck.prove.citing.terms import range_over
from lemmacheck.prove.problems import Opened, canonical, ends_of
from lemmacheck.prove.reducing.reduction import Reduction, asking
from lemmacheck.prove.weakening import has_value
from lemmacheck.syntax.printer import show
from lemmacheck.syntax.tree import (
    Call,
    Compare,
    Each,
    Expr,
    Loop,
    Name,
    call,
    compare,
    free_names,
    is_call,
    rewrite,
    substitute,
    unused_name,
)
from lemmacheck.syntax.types import Type


def by_naming_choices(opened: Opened) -> Iterator[Reduction]:
    """For those that are the same at every turn and outcome."""
    statement, names = opened.statement, dict[Expr, Name]()
    taken = statement.taken_names()
    demands: list[Expr] = []
    facts: list[Expr] = []

    def named(part: Expr, _: frozenset[str]) -> Expr:
        match part:
            case Call("argmin" | "argmax" as head, (Each(cost, (Loop(index, source, ()),)) as each,)):
                axes = opened.sort(source.args[0]).axes if is_call(source, "indices") else ()
            case _:
                return part
        ends = ends_of((range_over(axes[0]) or source) if axes else source)
        if not ends or opened.sort(part).chance or any(x.name not in statement.variables for x in free_names(part)):
            return part
        if (key := canonical(part)) not in names:
            best = names[key] = Name(unused_name(show(opened.as_written(part)), taken))
            taken.add(best.name)
            is_best = compare(substitute(cost, {index: best}), "<=" if head == "argmin" else ">=", cost)
            everywhere = Each(is_best, (Loop(index, call("..", *ends)),))
            demands.append(has_value(call(head[3:], replace(each, loops=everywhere.loops))))
            demands.append(call("all", replace(everywhere, body=has_value(cost))))
            facts.extend([Compare((ends[0], best, ends[1]), ("<=", "<=")), call("all", everywhere)])
        return names[key]

    goal = rewrite(statement.goal, named)
    if names:
        variables = {**statement.variables, **{name.name: Type("int") for name in names.values()}}
        free = replace(statement, variables=variables, assumptions=(*statement.assumptions, *facts), goal=goal)
        yield Reduction(
            "Each choice is taken for any index at which no term is better.", (asking(statement, *demands), free)
        )
