"""The queries that prove a statement about abstract spaces: directly, or by induction on an integer."""

from collections.abc import Iterator, Sequence

from lemmacheck.budget import Budget
from lemmacheck.claims.verdict import Proof
from lemmacheck.errors import Unsupported
from lemmacheck.prove.smt.solver import solve
from lemmacheck.prove.spaces.encoding import Encoding, Scope, names_read
from lemmacheck.prove.spaces.terms import INT, REAL, Term, applied, as_real, both, implies, magnitude, quantified
from lemmacheck.syntax.statement import Statement

# How many times the slack may add up along an argument.
_ROOM = "1000.0"
_SLACK = (
    " Each infimum or supremum is the true one, and need not be attained: it bounds every term, and a chosen point"
    " comes within a slack of it. The slack is picked after the supposed counterexample, far below its violation."
)


class SpaceProver:
    def __init__(self, statement: Statement, budget: Budget) -> None:
        self.statement, self.budget = statement, budget
        self.encoding = Encoding(statement)
        self.queries: list[str] = []
        self.lemmas: list[str] = []

    def prove(self) -> Proof | None:
        names = self.encoding.variables
        assumptions = [self.encoding.condition(condition, {}, names) for condition in self.statement.hypotheses]
        goal = self.encoding.condition(self.statement.goal, {}, names)
        given = [both(assumption.maybe, assumption.text) for assumption in assumptions]
        self.show_that_recursions_end(given)
        plans = list(self.plans(both(goal.surely, goal.text)))
        for position, (method, argument, extra, wanted) in enumerate(plans):
            if self.follows([*given, *extra], wanted, self.budget.left / (len(plans) - position)):
                argument += " Induction shows first that each recursion ends." * bool(self.lemmas)
                argument += _SLACK * bool(self.encoding.extremes)
                return Proof(method, argument, self.scope(), tuple(self.queries))
        return None

    def plans(self, goal: str) -> Iterator[tuple[str, str, list[str], str]]:
        """Each has a method, an argument, what it may assume and what it must then show."""
        names = self.encoding.variables
        if self.encoding.recursions:
            for name, variable in names.items():
                if self.statement.variables[name].kind == "int":
                    yield from self.inductions(name, variable, goal)
        argument = "Z3 finds no model of the axioms and the assumptions in which the claim is undefined or false."
        yield "z3 on abstract spaces", argument, [], goal

    def inductions(self, name: str, variable: Term, goal: str) -> Iterator[tuple[str, str, list[str], str]]:
        encoding, names = self.encoding, self.encoding.variables
        fixed = {read for function, _ in encoding.recursions for read in names_read(self.statement, function)}
        fixed |= {other for other in names if self.statement.variables[other].kind == "sign"}
        free = {other: encoding.fresh(term.sort) for other, term in names.items() if other not in (*fixed, name)}
        for others in ({}, free) if free else ({},):
            try:
                before = self.claim_at({**names, **others, name: Term(f"(- {variable.text} 1)", INT)})
            except Unsupported:
                return
            argument = f"By induction on {name}: Z3 shows that {name} >= 0, and that the claim at {name} - 1"
            argument += f"{', for all values of ' + ', '.join(others) + ',' if others else ''} implies it at {name}."
            hypothesis = quantified("forall", list(others.values()), before)
            # The least counterexample must exist, so the bound may not lean on the hypothesis.
            is_natural = f"(>= {variable.text} 0)"
            yield "z3 with induction", argument, [implies(is_natural, hypothesis)], both(is_natural, goal)

    def claim_at(self, names: Scope) -> str:
        """A consequence of the whole statement at other values of its variables."""
        assumptions = [self.encoding.condition(condition, {}, names) for condition in self.statement.hypotheses]
        goal = self.encoding.condition(self.statement.goal, {}, names)
        premise = both(*(both(assumption.surely, assumption.text) for assumption in assumptions))
        return implies(premise, both(goal.maybe, goal.text))

    def show_that_recursions_end(self, given: list[str]) -> None:
        """Adds the lemma that a recursion has a value wherever one of its integer arguments is at least 0."""
        for (_, sorts), (_, has_value, _) in list(self.encoding.recursions.items()):
            bound = [self.encoding.fresh(sort) for sort in sorts]
            point = [self.encoding.symbol("a", [], sort) for sort in sorts]
            everywhere = applied(has_value, [variable.text for variable in bound])
            for position in (position for position, sort in enumerate(sorts) if sort == INT):
                depth, here = bound[position].text, point[position]
                earlier = implies(f"(and (<= 0 {depth}) (< {depth} {here}))", everywhere)
                step = [*given, f"(>= {here} 0)", quantified("forall", bound, earlier, everywhere)]
                if self.follows(step, applied(has_value, point), self.budget.left / 4):
                    self.lemmas.append(quantified("forall", bound, implies(f"(>= {depth} 0)", everywhere), everywhere))
                    break

    def follows(self, facts: Sequence[str], goal: str, steps: float) -> bool:
        scales = self.scales() if self.encoding.extremes else [""]
        for scale in scales:
            lines = ["(set-logic ALL)", *self.encoding.declarations]
            known = [*self.encoding.axioms, *self.lemmas, *facts]
            if self.encoding.extremes:
                lines += ["(declare-fun slack () Real)", "(declare-fun far () Real)"]
                known += self.extreme_choices(scale)
            lines += [f"(assert {fact})" for fact in (*known, f"(not {goal})") if fact != "true"]
            if self.is_unsatisfiable(
                "\n".join([*lines, "(check-sat)"]), steps / (len(scales) if scale != scales[0] else min(2, len(scales)))
            ):
                return True
        return False

    def is_unsatisfiable(self, script: str, steps: float) -> bool:
        with self.budget.share(steps) as part:
            if solve(script, part).status == "unsat":
                self.queries.append(script)
                return True
        return False

    def scales(self) -> list[str]:
        """Ways to turn a violation into a slack: as it is, or in the units of one of the real variables."""
        reals = [variable.text for variable in self.encoding.variables.values() if variable.sort == REAL]
        return ["{}", *(f"({operator} {{}} {real})" for real in reals[:3] for operator in "*/")]

    def extreme_choices(self, scale: str) -> list[str]:
        """Some slack is this small and some bound this far, since nothing on the other side depends on them."""
        gaps = [scale.format(gap) for gap in self.encoding.gaps]
        small = [implies(f"(distinct {gap} 0.0)", f"(< (* {_ROOM} slack) {magnitude(gap)})") for gap in gaps]
        numbers = [as_real(term).text for term in self.encoding.variables.values() if term.sort in (INT, REAL)]
        sizes = applied("+", ["1.0", "0.0", *map(magnitude, numbers)])
        return ["(> slack 0.0)", *small, f"(> far (* {_ROOM} {sizes}))"]

    def scope(self) -> str:
        kinds = {kind.kind for kind in self.statement.variables.values()}
        words = {"metric": "metric space", "set": "set", "map": "map"}
        covered = ", ".join(f"every {word}" for kind, word in words.items() if kind in kinds)
        return f"For {covered}, finite or not, and all values of the other variables."
