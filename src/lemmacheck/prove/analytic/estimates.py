"""Steps that give something away: a simpler bound for one term, Jensen's inequality, or a multiple of a fact.

Bounding a function by a rational one, to leave an algebraic goal, is the method of Akbarpour and Paulson (2010).
"""

from collections.abc import Callable

from flint import fmpq

from lemmacheck.errors import Unsupported
from lemmacheck.functions import PRIMITIVE
from lemmacheck.prove.analytic import terms
from lemmacheck.prove.analytic.algebra import Algebra
from lemmacheck.prove.analytic.goals import Goal, Step, Steps, is_function, regularity_goals
from lemmacheck.prove.analytic.substitution import range_of
from lemmacheck.prove.analytic.terms import POSITIVE, signed
from lemmacheck.terms import graph
from lemmacheck.terms.exact.numbers import fraction
from lemmacheck.terms.formulas import at
from lemmacheck.terms.graph import Node, apply
from lemmacheck.terms.quotients import Quotient, by_power, grouped, unknowns_in

_T = graph.variable("t")
# Besides those of the table of functions, bounds that hold only on some range.
_LOCAL_BOUNDS = {
    "log": ["(x - 1)/sqrt(x)", "(x - 1)*(3 - x)/2", "sqrt(x)", "2*sqrt(x) - 2"],
    "exp": ["1 + x + x^2", "1 + x/2", "1 + 2*x", "-1/x"],
    "sin": ["-x", "2*x/pi"],
    "tan": ["x", "x + x^3/3"],
    "atan": ["x/(1 + x^2)"],
    "tanh": ["x/(1 + x)"],
    "asin": ["pi*x/2"],
    "cosh": ["exp(x^2/2)"],
    "erfc": ["exp(-x^2)", "exp(-x^2)/(x*sqrt(pi))"],
    "gamma": ["x^x", "x^(x - 1)", "sqrt(2*pi/x)*x^x*exp(0 - x)", "sqrt(2*pi/x)*x^x*exp(1/(12*x) - x)"],
}


def _approximations(op: str) -> list[Node]:
    """None of these is trusted: each use proves, as a goal in one variable, that it is a bound on the range met."""
    texts = [bound.formula for bound in PRIMITIVE[op].bounds] + _LOCAL_BOUNDS.get(op, [])
    return [at(text, _T) for text in sorted(texts, key=lambda text: text.count("^") > 1)]


def simpler_bounds(goal: Goal) -> Steps:
    for node in dict.fromkeys([goal.node, goal.normal]):
        for term in terms.parts(node):
            if term.op in PRIMITIVE and term.op != "sqrt" and terms.variables(term):
                yield from _bounds_for(goal.of(node), term)
                yield None


def _as_line(goal: Goal, term: Node) -> tuple[Node, Node, int] | None:
    """The goal as slope * term + rest, with the sign that the slope seems to keep."""
    mark = goal.fresh_variable()
    try:
        algebra = goal.region.algebra(terms.substitute(goal.node, term, mark))
    except Unsupported:
        return None
    holders = [index for index, atom in algebra.atoms.items() if mark in atom.variables]
    if (
        len(holders) != 1
        or algebra.atoms[holders[0]].power(1) is not mark
        or not (line := _line(algebra.form, holders[0]))
    ):
        return None
    slope, rest = map(algebra.node, line)
    return (slope, rest, side) if (side := goal.region.samples.sign(slope)) else None


def classical_bounds(n: Node, k: Node, side: int) -> list[Node]:
    """Lower bounds of binomial(n, k) if the side is 1, and otherwise upper bounds, for whole numbers 0 <= k <= n."""
    entropy = n**n / (k**k * (n - k) ** (n - k))
    return [n**k / k**k, entropy / (n + 1)] if side > 0 else [n**k / apply("gamma", k + 1), entropy, apply("pow", 2, n)]


def binomial_bounds(goal: Goal) -> Steps:
    for term in terms.parts(goal.node):
        if term.op == "binomial" and (line := _as_line(goal, term)):
            (n, k), (slope, rest, side) = term.args, line
            conditions = tuple(Goal(node, False, goal.region) for node in (signed(side, slope), k, n - k))
            for bound in classical_bounds(n, k, side):
                text = "use the classical bound {} " + (">=" if side > 0 else "<=") + " {}"
                yield Step("bounds", text, (term, bound), (goal.of(slope * bound + rest),), conditions)


def _bounds_for(goal: Goal, term: Node) -> Steps:
    region, samples = goal.region, goal.region.samples
    if not (line := _as_line(goal, term)):
        return
    slope, rest, side = line
    inner, function = term.args[0], apply(term.op, _T)
    extreme = region.enclose(term).low if side > 0 else region.enclose(term).high
    constants = [graph.const(fraction(extreme))] if type(extreme) is fmpq and extreme.height_bits() < 20 else []
    found = 0
    for template in constants + _approximations(term.op):
        bound = terms.substitute(template, _T, inner)
        if found == 2 or samples.sign(signed(side, term - bound)) != 1 or samples.sign(slope * bound + rest) != 1:
            continue
        found += 1
        lemma = Goal(signed(side, function - template), False, region.regions.region({_T: range_of(inner, goal)}, ()))
        domain = [(terms.substitute(node, _T, inner), symbol) for node, symbol in _domain(template)]
        conditions = (Goal(signed(side, slope), False, region), *regularity_goals(domain, region))
        text = "use {} " + (">=" if side > 0 else "<=") + " {}"
        yield Step("bounds", text, (term, bound), (lemma, goal.of(slope * bound + rest)), conditions, cost=0.5 * found)


def _domain(template: Node) -> list[tuple[Node, str]]:
    return terms.regularity(template) if terms.is_smooth(template) else [(_T, ">")]


def _line(form: Quotient, index: int) -> tuple[Quotient, Quotient] | None:
    """The slope and the rest, if the form is linear in this generator."""
    if form.top.degrees()[index] != 1 or index in unknowns_in(form.bottom):
        return None
    parts = by_power(form.top, index)
    return Quotient.of(parts[1], form.bottom), Quotient.of(parts.get(0, 0 * form.top), form.bottom)


def multiples_of_facts(goal: Goal) -> Steps:
    algebra, region = goal.algebra, goal.region
    for fact in region.facts:
        form = algebra.of(fact.node)
        for index in unknowns_in(form.top) if form else ():
            atom = algebra.atoms[index]
            if (
                not form
                or not atom.variables
                or (atom.kind == "var" and not any(map(terms.is_transcendental, terms.parts(fact.node))))
            ):
                continue
            mine, theirs = _line(algebra.form, index), _line(form, index)
            if mine and theirs and abs(algebra.sign(theirs[0])) == POSITIVE:
                times = algebra.node(mine[0] / theirs[0])
                condition = Goal(times, goal.strict and fact.strict, region)
                need = Goal(goal.node - times * fact.node, goal.strict and not fact.strict, region)
                yield Step("", "subtract {} times {}, which is not negative", (times, fact.node), (need,), (condition,))


def jensen(goal: Goal) -> Steps:
    """Merges logarithms with weights of one sign, by the weighted inequality of the means."""
    algebra, top = goal.algebra, goal.algebra.form.top
    logs = [i for i in unknowns_in(top) if algebra.atoms[i].kind == "log" and is_function(algebra.atoms[i])]
    groups = grouped(top, logs)
    if len(logs) < 2 or not algebra.form.bottom.is_one() or any(sum(powers) > 1 for powers in groups):
        return
    if any(algebra.atoms[i].fineness > 1 for i in logs):
        return
    weights = {logs[powers.index(1)]: weight for powers, weight in groups.items() if sum(powers)}
    for side in (-1, 1):
        chosen = [i for i in weights if goal.region.samples.sign(algebra.expanded(weights[i])) == side]
        for indices in dict.fromkeys([tuple(i for i in chosen if not weights[i].is_constant()), tuple(chosen)]):
            if len(indices) > 1:
                yield _merged(
                    goal, algebra, side, {i: algebra.node(Quotient.polynomial(side * weights[i])) for i in indices}
                )


def _merged(goal: Goal, algebra: Algebra, side: int, weights: dict[int, Node]) -> Step:
    def weighted(value: Callable[[Node], Node]) -> Node:
        first, *others = (weight * value(algebra.atoms[index].base) for index, weight in weights.items())
        return sum(others, start=first)

    total, region = goal.region.normal(weighted(lambda _: graph.ONE)), goal.region
    # With w >= 0 and W their sum, the sum of w log v is at most W log(the sum of w v / W). Here v is u or 1/u.
    mean = weighted(lambda log: log.args[0] if side < 0 else 1 / log.args[0]) / total
    old, new = side * weighted(lambda log: log), -total * apply("log", mean)
    conditions = (Goal(total, True, region), *(Goal(weight, False, region) for weight in weights.values()))
    text = "use {} >= {}, by Jensen's inequality"
    return Step(
        "Jensen",
        text,
        (region.normal(old), region.normal(new)),
        (goal.of(region.normal(goal.normal - old + new)),),
        conditions,
    )
