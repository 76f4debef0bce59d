"""Tactics that settle a goal outright."""

from collections.abc import Generator
from dataclasses import dataclass

from lemmacheck.budget import Budget
from lemmacheck.prove.analytic import terms
from lemmacheck.prove.analytic.boxes import MOST_VARIABLES, Boxes
from lemmacheck.prove.analytic.goals import Goal, Step, Steps
from lemmacheck.prove.analytic.line import Line
from lemmacheck.terms.exact import sign_of
from lemmacheck.terms.scalars import defined
from lemmacheck.terms.sequent import Sequent


def evident(goal: Goal) -> Step | None:
    region = goal.region
    if region.is_empty:
        return Step("intervals", "no point meets these conditions")
    if region.rough_sign(goal.node) > goal.strict:
        return Step("intervals", "interval arithmetic shows it")
    return None


def plain(goal: Goal) -> Step | None:
    """Costs a normal form, but no search."""
    if not terms.variables(goal.node):
        goal.region.charge(0.05 * len(terms.parts(goal.node)))
        if (sign := sign_of(goal.node)) is not None and sign >= goal.strict:
            return Step("intervals", "exact evaluation shows it")
    if goal.region.sign(goal.node) > goal.strict:
        return Step("intervals", "it simplifies to terms whose signs are known")
    return None


def along_line(goal: Goal) -> Steps:
    line = Line(goal.inequality, goal.region, terms.variables(goal.node)[0])
    if (yield from line.run()):
        places = ["{}"] * len(line.special) + ["infinity"] * (not line.span.is_bounded)
        expansions = [f"an expansion with a bounded remainder shows it near {' and '.join(places)}"] * bool(places)
        cells = [f"Taylor forms in ball arithmetic cover {'the rest' if places else 'the range'}"] * bool(line.cells)
        yield Step("Taylor forms", ", and ".join(expansions + cells), tuple(map(goal.region.normal, line.special)))


def on_boxes(goal: Goal) -> Steps:
    boxes = Boxes(goal)
    if len(boxes.variables) <= MOST_VARIABLES and (yield from boxes.run()):
        text = f"intervals and quadratic Taylor models show it, in {boxes.count:,} boxes"
        for point in boxes.tight:
            text += ", and by its first and second derivatives it is least nearby at " + ", ".join(
                ["{} = {}"] * len(point)
            )
        yield Step(
            "branch and bound", text, tuple(node for point in boxes.tight for pair in point.items() for node in pair)
        )


@dataclass
class Algebraically:
    """Hands the goal to the algebraic provers, with a fixed effort. `budget` is that of the current turn."""

    budget: Budget

    def __call__(self, goal: Goal, effort: float) -> Generator[Step | None, None, bool]:
        """Returns whether more effort could help."""
        from lemmacheck.prove.algebraic import prove_algebraically

        region, proof = goal.region, None
        xs = dict.fromkeys([*terms.variables(goal.node), *region.variables])
        edges = [edge.inequality for x in xs for edge in region.edges(x)]
        sequent = Sequent((), goal.inequality.condition).assuming(*(fact.condition for fact in (*edges, *region.facts)))
        with self.budget.apart(effort) as part:
            proof = prove_algebraically(sequent.assuming(defined(goal.node)), part)
        region.charge(part.spent)
        if proof:
            text = (
                proof.argument[0].lower() + proof.argument[1:]
                if not proof.argument.startswith("Z3")
                else proof.argument
            )
            yield Step(proof.method, text.rstrip(".").replace("{", "{{").replace("}", "}}"), queries=proof.queries)
        return part.cut_short
