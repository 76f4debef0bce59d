"""The queries that prove a statement about abstract spaces: directly, or by induction on an integer."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import replace

from lemmacheck.budget import Budget
from lemmacheck.claims.verdict import Proof
from lemmacheck.errors import Unsupported
from lemmacheck.prove.portfolio import settle
from lemmacheck.prove.smt.encoding import encode_with_quantifiers
from lemmacheck.prove.smt.solver import solve
from lemmacheck.prove.spaces.translating import FAR, SLACK, Scope, Translator, implies, maybe, names_read, surely
from lemmacheck.syntax.building import ZERO
from lemmacheck.syntax.statement import Definition, Statement
from lemmacheck.syntax.tree import (
    Call,
    Compare,
    Doubted,
    Each,
    Expr,
    Name,
    Use,
    children,
    conjuncts,
    is_call,
    unused_name,
    walk,
)
from lemmacheck.terms import graph
from lemmacheck.terms.graph import Node, apply, conjunction, relation
from lemmacheck.terms.sequent import Sequent
from lemmacheck.terms.symbols import INT, REAL, for_all, sort_of

# How many times the slack may add up along an argument.
_ROOM = 1000
_ABOUT_SLACK = (
    " Each infimum or supremum is the true one, and need not be attained: it bounds every term, and a chosen point"
    " comes within a slack of it. The slack is picked after the supposed counterexample, far below its violation."
)


def _with_doubt(assumption: Expr, statement: Statement) -> Expr:
    """An infinite extreme has no value here, and yet `sup(...) > 1` is true of it."""
    is_doubted = any(_may_be_infinite(part, statement) for part in _unbounded_parts(assumption, statement))
    return Doubted("and", (assumption,)) if is_doubted else assumption


def _unbounded_parts(condition: Expr, statement: Statement) -> Iterator[Expr]:
    """Its parts, without a supremum that it bounds from above or an infimum that it bounds from below."""
    match condition:
        case Call("all", (Each(body, loops),)):
            yield from (*_unbounded_parts(body, statement), Each(ZERO, loops))
        case Compare((small, big), ("<" | "<=",)) | Compare((big, small), (">" | ">=",)):
            for side, head in ((small, "sup"), (big, "inf")):
                let = _definition(side, statement)
                yield from children(side) if let else ()
                term = let.body if let else side
                yield term.args[0] if is_call(term, head) else term
        case _:
            yield condition


def _definition(expr: Expr, statement: Statement) -> Definition | None:
    lets = statement.functions if isinstance(expr, Use) else statement.values
    return lets.get(expr.name) if isinstance(expr, (Name, Use)) else None


def _may_be_infinite(expr: Expr, statement: Statement) -> bool:
    named = {let.key for part in walk(expr) if (let := _definition(part, statement))}
    used = named.union(*(statement.reach[key] for key in named))
    bodies = [let.body for let in statement.definitions if let.key in used]
    for part in (part for root in (expr, *bodies) for part in walk(root)):
        match part:
            case Call("inf", (Each(Call("dist" | "abs", _), _),)):
                pass
            case Call("sup" | "inf", (Each(_, loops),)) if not all(is_call(x.source, "range", "..") for x in loops):
                return True
    return False


class SpaceProver:
    """An assumption that cannot be translated is left out."""

    def __init__(self, statement: Statement, budget: Budget) -> None:
        self.statement, self.budget = statement, budget
        self.translator = Translator(statement)
        self.names = self.translator.variables
        self.assumptions: dict[Expr, Node] = {}
        for part in (_with_doubt(x, statement) for hypothesis in statement.hypotheses for x in conjuncts(hypothesis)):
            with contextlib.suppress(Unsupported):
                self.assumptions[part] = self.translator.condition(part, {}, self.names)
        self.goal = self.translator.condition(statement.goal, {}, self.names)
        self.queries: list[str] = []
        self.lemmas: list[Node] = []

    def prove(self) -> Proof | None:
        given = [conjunction([maybe(assumption), assumption]) for assumption in self.assumptions.values()]
        self.show_that_recursions_end(given)
        plans = list(self.plans(conjunction([surely(self.goal), self.goal])))
        for position, (method, argument, extra, wanted) in enumerate(plans):
            if self.follows([*given, *extra], wanted, self.budget.left / (len(plans) - position)):
                argument += " Induction shows first that each recursion ends." * bool(self.lemmas)
                argument += _ABOUT_SLACK * bool(self.translator.extremes)
                return Proof(method, argument, self.scope(), tuple(self.queries))
        return None

    def prove_on_numbers(self) -> Proof | None:
        """Takes each value of a map for a variable of its own, and each quantified part for an open question."""
        roots = [conjunction([surely(self.goal), self.goal]), *self.assumptions.values()]
        unknowns = {node for node in graph.order(roots) if node.op in ("call", "forall")}
        new: dict[Node, Node] = {}
        names: dict[str, Node] = {}
        for node in graph.order(roots, unknowns):
            for arg in (arg for arg in node.args if arg in unknowns and arg not in new):
                name = unused_name(arg.data.name.split()[0] if arg.op == "call" else "all", set(names))
                names[name], x = arg, graph.variable(name)
                new[arg] = relation(x, ">", 0) if arg.condition else x
            args = [new[arg] for arg in node.args]
            new[node] = args[0] if node.op == "guarded" else graph.rebuild(node, args)
        distances = [new[x] for x in names.values() if x.data in self.translator.metrics.values()]
        facts = [*(relation(x, ">=", 0) for x in distances), *(new[root] for root in roots[1:] if root in new)]
        integers = frozenset(name for name, x in names.items() if sort_of(x) == INT)
        sequent = Sequent((), new.get(roots[0], graph.FALSE), integers).assuming(*facts)
        proof = settle(sequent, self.budget)
        argument = "It holds whatever numbers the maps and distances give."
        return proof and replace(proof, argument=f"{argument} {proof.argument}", scope=self.scope())

    def plans(self, goal: Node) -> Iterator[tuple[str, str, list[Node], Node]]:
        """Each has a method, an argument, what it may assume and what it must then show."""
        for name in self.names if self.translator.recursions else ():
            if self.statement.variables[name].kind == "int":
                yield from self.inductions(name, goal)
        argument = "Z3 finds no model of the axioms and the assumptions in which the claim is undefined or false."
        yield "z3 on abstract spaces", argument, [], goal

    def inductions(self, name: str, goal: Node) -> Iterator[tuple[str, str, list[Node], Node]]:
        translator, names = self.translator, self.names
        fixed = {read for function, _ in translator.recursions for read in names_read(self.statement, function)}
        fixed |= {other for other in names if self.statement.variables[other].kind == "sign"}
        free = {other: translator.fresh(sort_of(x)) for other, x in names.items() if other not in (*fixed, name)}
        for others in ({}, free) if free else ({},):
            try:
                before = self.claim_at({**names, **others, name: names[name] - 1})
            except Unsupported:
                return
            argument = f"By induction on {name}: Z3 shows that {name} >= 0, and that the claim at {name} - 1"
            argument += f"{', for all values of ' + ', '.join(others) + ',' if others else ''} implies it at {name}."
            # The least counterexample must exist, so the bound may not lean on the hypothesis.
            is_natural, hypothesis = relation(names[name], ">=", 0), for_all(list(others.values()), before)
            yield "z3 with induction", argument, [implies(is_natural, hypothesis)], conjunction([is_natural, goal])

    def claim_at(self, names: Scope) -> Node:
        """A consequence of the whole statement at other values of its variables."""
        assumptions = [self.translator.condition(part, {}, names) for part in self.assumptions]
        goal = self.translator.condition(self.statement.goal, {}, names)
        premise = conjunction(part for assumption in assumptions for part in (surely(assumption), assumption))
        return implies(premise, conjunction([maybe(goal), goal]))

    def show_that_recursions_end(self, given: list[Node]) -> None:
        """Adds the lemma that a recursion has a value wherever one of its integer arguments is at least 0."""
        for _, ends in list(self.translator.recursions.values()):
            xs = [self.translator.fresh(sort) for sort in ends.inputs]
            point = [self.translator.symbol("argument", [], sort)() for sort in ends.inputs]
            for depth, here in ((x, at) for x, at in zip(xs, point, strict=True) if x.data.output == INT):
                is_natural = relation(depth, ">=", 0)
                earlier = implies(conjunction([is_natural, relation(depth, "<", here)]), ends(*xs))
                step = [*given, relation(here, ">=", 0), for_all(xs, earlier, ends(*xs))]
                if self.follows(step, ends(*point), self.budget.left / 4):
                    self.lemmas.append(for_all(xs, implies(is_natural, ends(*xs)), ends(*xs)))
                    break

    def follows(self, facts: Sequence[Node], goal: Node, steps: float) -> bool:
        options = list(self.slacks()) if self.translator.extremes else [[]]
        for position, slack in enumerate(options):
            query = encode_with_quantifiers([*self.translator.axioms, *self.lemmas, *facts, *slack, apply("not", goal)])
            with self.budget.share(steps / (len(options) if position else min(2, len(options)))) as part:
                if solve(query.script, part).status == "unsat":
                    self.queries.append(query.script)
                    return True
        return False

    def slacks(self) -> Iterator[list[Node]]:
        """Some slack is this small and some bound this far, since nothing on the other side depends on them.

        A violation gives the size of the slack as it is, or in the units of one of the real variables.
        """
        numbers = [x for x in self.names.values() if sort_of(x) in (INT, REAL)]
        far = relation(FAR, ">", _ROOM * sum((apply("abs", x) for x in numbers), graph.ONE))
        reals, gaps = [x for x in numbers if sort_of(x) == REAL], list(self.translator.gaps)
        for scaled in (gaps, *([apply(op, gap, x) for gap in gaps] for x in reals[:3] for op in ("mul", "div"))):
            small = [implies(relation(gap, "!=", 0), relation(_ROOM * SLACK, "<", apply("abs", gap))) for gap in scaled]
            yield [relation(SLACK, ">", 0), *small, far]

    def scope(self) -> str:
        kinds = {kind.kind for kind in self.statement.variables.values()}
        words = {"metric": "metric space", "set": "set", "map": "map"}
        covered = ", ".join(f"every {word}" for kind, word in words.items() if kind in kinds)
        return f"For {covered}, finite or not, and all values of the other variables."
