"""Solves each event for its random variable, so that a bound on the tail of that law can be cited."""

from collections.abc import Iterator

from lemmacheck.prove.citing.terms import factors, product_of, sum_of, summands
from lemmacheck.prove.problems import Opened
from lemmacheck.prove.reducing.reduction import Reduction, affine, asking
from lemmacheck.prove.weakening import has_value
from lemmacheck.syntax.building import ONE, ZERO, minus, plus, total
from lemmacheck.syntax.tree import Call, Compare, Expr, Name, call, compare, free_names, is_call, rewrite

# Those whose tails have no formula.
_LAWS = ("binomial", "poisson", "chi2")
_FLIPPED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


def by_solving_events(opened: Opened) -> Iterator[Reduction]:
    statement, demands = opened.statement, dict[Expr, None]()
    names = {name for name, kind in statement.variables.items() if kind.kind in _LAWS and not kind.span}

    def tail(x: Name, side: Expr, relation: str, level: Expr) -> Expr | None:
        if not (line := affine(side, lambda part: part == x)):
            return None
        scale = total(scale for scale, _ in line.terms)
        level = sum_of(summands(call("-", level, line.rest)))
        # Written as one quotient, the level may have a value where it had none.
        demands.update({} if scale == ONE else dict.fromkeys([compare(scale, ">", ZERO), has_value(level)]))
        return call("P", compare(x, relation, level if scale == ONE else product_of(factors(call("/", level, scale)))))

    def solved(part: Expr, _: frozenset[str]) -> Expr:
        match part:
            case Call("P", (Compare((side, level), (relation,)) as event,)) if relation in _FLIPPED:
                chance = opened.sort(event).chance
            case _:
                return part
        is_closed = all(name.name in statement.variables for name in free_names(part))
        if len(chance) != 1 or not chance <= names or not is_closed or any(opened.sort(x).rank for x in (side, level)):
            return part
        if (x := Name(min(chance))) in free_names(level):
            side, level, relation = level, side, _FLIPPED[relation]
        if x in free_names(level):
            return part
        if not (is_call(side, "abs") and relation[0] == ">"):
            return tail(x, side, relation, level) or part
        above = tail(x, side.args[0], relation, level)
        below = tail(x, side.args[0], _FLIPPED[relation], minus(ZERO, level))
        if not (above and below):
            return part
        demands[compare(level, ">" if "=" in relation else ">=", ZERO)] = None
        return plus(above, below)

    if names and (goal := rewrite(statement.goal, solved)) != statement.goal:
        needs = (asking(statement, *demands),) if demands else ()
        yield Reduction("Each event is solved for its random variable.", (*needs, asking(statement, goal)))
