"""Of a true claim: which assumptions it needs, how sharp its constant is, and where it is tight."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from lemmacheck.claims.description import assignments
from lemmacheck.claims.trials import approximate
from lemmacheck.claims.verdict import Insight
from lemmacheck.engine.explain.probes import Prober, holds, outcome, outwards, rounded
from lemmacheck.engine.mutations import without_each_assumption
from lemmacheck.errors import ClaimError, suggestion
from lemmacheck.syntax.printer import decimal, show
from lemmacheck.syntax.statement import Definition, Statement
from lemmacheck.syntax.tree import Compare, Expr, Name, conjuncts, free_names, number


def assumptions(prober: Prober) -> Iterator[Insight]:
    for dropped, statement in without_each_assumption(prober.statement):
        verdict = prober.check(statement)
        if verdict.kind == "proved":
            topic, text = "unneeded", "the claim is proved without it"
        elif holds(verdict):
            topic, text = "unneeded?", f"without it the claim is still {outcome(verdict)}"
        elif verdict.kind == "untested":
            topic, text = "needed?", f"without it {verdict.detail or 'no point could be evaluated'}"
        else:
            topic, text = "needed" + "?" * (verdict.kind == "suspect"), f"without it the claim is {outcome(verdict)}"
        yield Insight(topic, f"{dropped}: {text}", {"assumption": dropped, **verdict.in_brief()})


def sharp_constant(prober: Prober) -> Iterator[Insight]:
    name, statement = prober.claim.best, prober.statement
    if not name:
        return
    if name not in statement.values and name not in statement.variables:
        remedy = suggestion(name, [*statement.values, *statement.variables], f'Name it, as in let = "{name} = 2".')
        raise ClaimError(f"`best` names `{name}`, which the claim does not use", remedy)
    parts = [part for assumption in statement.assumptions for part in conjuncts(assumption)]
    own = [part for part in parts if {found.name for found in free_names(part)} == {name}]

    def variant(value: Fraction) -> Statement:
        lets = (
            Definition(name, (), number(value)),
            *(let for let in statement.definitions if let != statement.values.get(name)),
        )
        variables = {other: kind for other, kind in statement.variables.items() if other != name}
        return Statement(variables, lets, tuple(part for part in parts if part not in own), statement.goal)

    stated = [statement.values[name].body] if name in statement.values else []
    stated += [term for part in own if isinstance(part, Compare) for term in part.terms if term != Name(name)]
    start = next((_rational(expr) for expr in stated if not free_names(expr)), Fraction(1))
    if not (found := prober.bracket(variant, [*outwards(start), Fraction(0), -start], digits=4)):
        yield Insight("best", f"{name}: no two values were found with different verdicts", {"name": name})
        return
    bad, refuted, good, verdict = found
    text = f"{name} lies between {decimal(bad)} ({refuted.kind}) and {decimal(good)} ({outcome(verdict)})"
    yield Insight("best", text, {"name": name, "refuted": decimal(bad), "holds": decimal(good), **verdict.in_brief()})


def _rational(constant: Expr) -> Fraction:
    return rounded(Fraction(approximate(show(constant))), 8)


def tightness(prober: Prober) -> Iterator[Insight]:
    """A counterexample to the strict inequality is a certified point of equality."""
    goal = prober.statement.goal
    if not isinstance(goal, Compare) or not set(goal.relations) <= {"<", "<=", ">", ">="}:
        return
    strict = replace(goal, relations=tuple(relation[0] for relation in goal.relations))
    verdict = prober.check(replace(prober.statement, goal=strict))
    if verdict.kind == "refuted" and verdict.witness is not None:
        yield Insight("tight", f"the sides are equal at {assignments(verdict.witness)}", {"witness": verdict.witness})
        return
    seen = prober.check(prober.statement, quick=True)
    if seen.tightest is not None and seen.tightest_at:
        never = "the sides are never equal; " * (verdict.kind == "proved")
        text = f"{never}the least relative margin seen is {seen.tightest:.2g}, near {assignments(seen.tightest_at)}"
        yield Insight("tight", text, {"margin": seen.tightest, "near": seen.tightest_at})
