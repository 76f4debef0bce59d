"""Small changes that would make a false claim hold. Each is checked in full before it is shown."""

import functools
import itertools
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from lemmacheck.claims.trials import approximate
from lemmacheck.claims.verdict import Insight, Verdict
from lemmacheck.engine.explain.probes import Prober, holds, outcome, outwards, rounded
from lemmacheck.engine.mutations import literals, with_literal
from lemmacheck.syntax.printer import decimal, show
from lemmacheck.syntax.statement import Statement
from lemmacheck.syntax.tree import Call, Compare, Expr, Name, Number, call, compare, number

_EACH_KIND, _MOST_TRIED, _DIGITS = 2, 4, 2
# No new attempt at a kind of repair starts after this many times the claim's own steps.
_EFFORT_EACH = 1
_ORDERS = {"<", "<=", ">", ">="}


def proposals(prober: Prober, verdict: Verdict) -> Iterator[Insight]:
    constants = itertools.chain(_constants(prober), _factor(prober))
    kinds = (_equality_allowed(prober), _signs(prober), constants, _ranges(prober, verdict))
    shown = False
    for insight in itertools.chain.from_iterable(itertools.islice(kind, _EACH_KIND) for kind in kinds):
        shown = True
        yield insight
    if not shown:
        yield Insight("repair", "none was found among sign conditions, constants and ranges")


def _repair(kind: str, change: str, verdict: Verdict) -> Insight:
    return Insight("repair", f"{change}: {outcome(verdict)}", {"kind": kind, "change": change, **verdict.in_brief()})


def _checked(prober: Prober, statement: Statement) -> Verdict | None:
    survives = holds(prober.check(statement, quick=True))
    return verdict if survives and holds(verdict := prober.check(statement)) else None


def _leaves_room(prober: Prober, conditions: list[Compare]) -> bool:
    """A condition that pins a variable to the edge of its range repairs nothing."""
    strict = [replace(condition, relations=(condition.relations[0][0],)) for condition in conditions]
    return prober.check(prober.assuming(*strict), quick=True).kind != "untested"


def _equality_allowed(prober: Prober) -> Iterator[Insight]:
    goal = prober.statement.goal
    if isinstance(goal, Compare) and {"<", ">"} & set(goal.relations):
        weak = replace(goal, relations=tuple(f"{r}=" if r in ("<", ">") else r for r in goal.relations))
        if verdict := _checked(prober, replace(prober.statement, goal=weak)):
            yield _repair("relation", f"claim {show(weak)}", verdict)


def _signs(prober: Prober) -> Iterator[Insight]:
    variables, sizes = prober.statement.variables, prober.statement.sizes
    names = [n for n, kind in variables.items() if kind.kind in ("real", "int", "vector", "random") and n not in sizes]
    groups = [[name] for name in names] + [list(pair) for pair in itertools.combinations(names[:5], 2)] + [names]
    repaired: set[str] = set()
    affordable = prober.allowance(_EFFORT_EACH)
    for group in (group for group in groups if group and affordable()):
        for relation in (">=", ">", "!=") if not repaired & set(group) else ():
            conditions = [compare(Name(name), relation, number(0)) for name in group]
            verdict = _checked(prober, prober.assuming(*conditions))
            if verdict and (relation != ">=" or _leaves_room(prober, conditions)):
                repaired.update(group)
                yield _repair("sign", f"assume {' and '.join(map(show, conditions))}", verdict)
                break


def _constants(prober: Prober) -> Iterator[Insight]:
    statement, goal = prober.statement, prober.statement.goal
    # A 1 is more often part of the formula than a constant, so those come last.
    numbers = sorted((n for expr in (goal, *statement.assumptions) for n in literals(expr)), key=lambda n: n.value == 1)
    affordable = prober.allowance(_EFFORT_EACH)
    for literal in (literal for literal in numbers[:_MOST_TRIED] if affordable()):
        variant = functools.partial(with_literal, statement, literal)
        found = prober.bracket(variant, outwards(literal.value)[:5], max(_DIGITS, len(decimal(literal.value)) - 2))
        if found:
            changed = variant(found[2])
            after = next(new for old, new in zip(statement.expressions, changed.expressions, strict=True) if old != new)
            yield _repair("constant", f"{show(literal)} becomes {decimal(found[2])}, as in {show(after)}", found[3])


def _factor(prober: Prober) -> Iterator[Insight]:
    goal = prober.statement.goal
    if not isinstance(goal, Compare) or len(goal.terms) != 2 or goal.relations[0] not in _ORDERS:
        return

    def scaled(factor: Fraction) -> Statement:
        return replace(prober.statement, goal=replace(goal, terms=(goal.terms[0], _times(factor, goal.terms[1]))))

    has_own_constant = any(isinstance(term, Number) for term in goal.terms)
    if not has_own_constant and (found := prober.bracket(scaled, outwards(Fraction(1))[:5], _DIGITS)):
        yield _repair("constant", f"claim {show(scaled(found[2]).goal)}", found[3])


def _times(factor: Fraction, expr: Expr) -> Expr:
    if isinstance(expr, Call) and expr.head in ("*", "/"):
        return call(expr.head, _times(factor, expr.args[0]), expr.args[1])
    return number(factor * expr.value) if isinstance(expr, Number) else call("*", number(factor), expr)


def _ranges(prober: Prober, verdict: Verdict) -> Iterator[Insight]:
    variables = prober.statement.variables
    names = [name for name, kind in variables.items() if kind.kind in ("real", "int") and not kind.span]
    affordable = prober.allowance(_EFFORT_EACH)
    for name, relation in (pair for pair in itertools.product(names, ("<=", ">=")) if affordable()):
        at, whole = approximate((verdict.witness or {}).get(name, "1")), variables[name].kind == "int"
        # Small sizes are covered by the least size that fails, and search cannot speak for the large ones.
        if not abs(at) < 1e300 or name in prober.claim.structure:
            continue

        def limited(bound: Fraction, name: str = name, relation: str = relation) -> Statement:
            return prober.assuming(compare(Name(name), relation, number(bound)))

        start = Fraction(at) if whole else rounded(Fraction(at), 12)
        beyond = [x for x in (*outwards(start), Fraction(1), Fraction(0)) if (x < start) == (relation == "<=")]
        trials = dict.fromkeys([start, *(Fraction(round(x)) if whole else x for x in beyond)])
        if found := prober.bracket(limited, trials, _DIGITS, whole):
            condition = compare(Name(name), relation, number(found[2]))
            if _leaves_room(prober, [condition]):
                yield _repair("range", f"assume {show(condition)}", found[3])


def bounded_variables(prober: Prober, verdict: Verdict) -> Iterator[Insight]:
    """For unnamed constants: the constant may serve once a variable that runs away in the family is held."""
    for name in (name for name, value in (verdict.family or {}).items() if "t" in value and "[" not in value):
        limits = Compare((number(1), Name(name), number(2)), ("<=", "<="))
        if holds(found := prober.check(prober.assuming(limits))):
            yield _repair("range", f"let the constant depend on {name}, for with {show(limits)} the claim holds", found)
