"""Means under laws with a density: integrands are compared point by point, and rounded uniform noise is a step."""

from collections.abc import Iterator
from dataclasses import replace

from lemmacheck.lowering.forms.densities import density, is_tame
from lemmacheck.meaning.implied import law_conditions, type_conditions
from lemmacheck.meaning.laws import AVERAGES, drawn_from, draws_in, parameter_conditions
from lemmacheck.prove.problems import Opened
from lemmacheck.prove.reducing.reduction import Reduction, affine, asking, assumed, fresh, gaps
from lemmacheck.syntax.building import ONE, ZERO, minus, plus, times, total
from lemmacheck.syntax.tree import (
    Compare,
    Each,
    Expr,
    Name,
    call,
    compare,
    free_names,
    is_call,
    is_infinity,
    rewrite,
    substitute,
    walk,
)
from lemmacheck.syntax.types import LAWS, Type

_WITH_A_DENSITY = ("uniform", "exponential", "laplace", "normal", "chi2")


def by_integrands(opened: Opened) -> Iterator[Reduction]:
    """For a goal that is affine in means, each over one such law, of what grows no faster than a polynomial."""
    statement = opened.statement
    (point,) = map(Name, fresh(statement, "point"))
    means = {part: _integrand(part, point, opened) for part in walk(statement.goal) if _is_average(part)}
    found = {part: mean for part, mean in means.items() if mean}
    if not found or len(found) < len(means) or statement.definitions or opened.sort(statement.goal).chance:
        return
    laws = list(dict.fromkeys(law for _, law in found.values()))
    # With one law, its density is a common factor.
    weights = {law: density(point, law)[0] if laws[1:] else ONE for law in laws}
    goals = [condition for law in laws for condition in parameter_conditions(law)]
    for gap, relation in gaps(statement.goal):
        if relation not in (">=", "==") or not (line := affine(gap, _is_average)):
            return
        terms = [(scale, *found[part]) for scale, part in line.terms] + [(line.rest, ONE, laws[0])] * (
            line.rest != ZERO
        )
        parts = (times(scale, _supported(point, law, times(body, weights[law]))) for scale, body, law in terms)
        goals.append(compare(total(parts), relation, ZERO))
    random = {name for name, kind in statement.variables.items() if kind.kind in LAWS}
    known = [part for part in assumed(statement) if not any(map(_is_average, walk(part)))]
    known += [
        *law_conditions(statement),
        *(x for name in sorted(random) for x in type_conditions(statement.variables[name])),
    ]
    pointwise = replace(
        asking(statement, *goals),
        variables={name: kind for name, kind in statement.variables.items() if name not in random}
        | {point.name: Type("real")},
        assumptions=tuple(part for part in known if not statement.depends_on(part, random)),
    )
    yield Reduction(
        "The means are integrals, and it holds between their integrands at every point.",
        (pointwise,),
        part=0.7 if laws[1:] else 0.2,
    )


def _is_average(expr: Expr) -> bool:
    return is_call(expr, *AVERAGES)


def _integrand(mean: Expr, point: Name, opened: Opened) -> tuple[Expr, Type] | None:
    """The body at the point, and the law."""
    if not is_call(mean, "E", "P") or len(mean.args) > 1 or any(map(_is_average, walk(mean.args[0]))):
        return None
    if each := draws_in(mean):
        body, laws = each.body, [(loop.name, drawn_from(loop)) for loop in each.loops]
    else:
        body = mean.args[0]
        laws = [(name, opened.statement.variables[name]) for name in opened.sort(body).chance]
    match laws:
        case [(name, Type() as law)] if law.kind in _WITH_A_DENSITY and not law.span:
            if not any(opened.sort(arg).rank for arg in law.args) and (mean.head == "P" or is_tame(body, {name})):
                body = substitute(body, {name: point})
                return call("if", body, ONE, ZERO) if mean.head == "P" else body, law
    return None


def _supported(point: Name, law: Type, value: Expr) -> Expr:
    _, low, high = density(point, law)
    if is_infinity(low):
        return value
    return call(
        "if", compare(low, "<", point) if is_infinity(high) else Compare((low, point, high), ("<", "<")), value, ZERO
    )


def by_one_step(opened: Opened) -> Iterator[Reduction]:
    """Where uniform noise moves the argument of `floor` or `ceil` by at most 1, that has two values."""
    statement = opened.statement
    loops = [loop for part in walk(statement.goal) if isinstance(part, Each) for loop in part.loops]
    laws = {loop.name: drawn_from(loop) for loop in loops} | dict(statement.variables)
    uniform = {name: law for name, law in laws.items() if law and law.kind == "uniform" and not law.span}
    uniform = {name: law for name, law in uniform.items() if all(drawn_from(x) == law for x in loops if x.name == name)}
    demands: dict[Expr, None] = {}

    def stepped(part: Expr, _: frozenset[str]) -> Expr:
        if not is_call(part, "floor", "ceil") or opened.sort(part).rank:
            return part
        inner = part.args[0] if part.head == "floor" else call("neg", part.args[0])
        moving = {x.name for x in free_names(inner)} - {name for name in statement.variables if name not in uniform}
        if (
            len(moving) != 1
            or (name := min(moving)) not in uniform
            or not (line := affine(inner, lambda x: x == Name(name)))
        ):
            return part
        low, high = uniform[name].args
        reach = times(call("abs", total(scale for scale, _ in line.terms)), minus(high, low))
        if opened.sort(reach).chance or any(x.name not in statement.variables for x in free_names(reach)):
            return part
        demands[compare(reach, "<=", ONE)] = None
        least = call("floor", call("min", *(substitute(inner, {name: end}) for end in (low, high))))
        value = plus(least, call("if", compare(inner, ">=", plus(least, ONE)), ONE, ZERO))
        return value if part.head == "floor" else call("neg", value)

    if uniform and not any(is_call(part, "integral", "limit") for part in walk(statement.goal)):
        goal = rewrite(statement.goal, stepped)
        if demands:
            yield Reduction("Each rounding takes two values.", (asking(statement, *demands), asking(statement, goal)))
