"""Finds and checks families: values in a whole number t that, once t is large, defeat every choice of constants."""

import functools
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from lemmacheck.budget import Budget
from lemmacheck.claims.asymptotic import AsymptoticClaim
from lemmacheck.claims.certify import Certificate, certify
from lemmacheck.claims.trials import approximate
from lemmacheck.engine.unnamed.collapse import Collapse, Sum
from lemmacheck.engine.unnamed.demands import dependencies
from lemmacheck.errors import ClaimError, Unsupported
from lemmacheck.lowering import lower
from lemmacheck.meaning.sorts import axes_of
from lemmacheck.reading.statements import read_statement
from lemmacheck.syntax.building import ZERO
from lemmacheck.syntax.printer import show
from lemmacheck.syntax.statement import Statement
from lemmacheck.syntax.tree import Call, Compare, Each, Expr, Number, compare, free_names, number, substitute, walk
from lemmacheck.syntax.types import Type
from lemmacheck.terms import graph
from lemmacheck.terms.exact.eventually import Eventually, is_whole
from lemmacheck.terms.exact.series import Frame, Series
from lemmacheck.terms.graph import Node
from lemmacheck.terms.instance import Witness
from lemmacheck.terms.scalars import defined
from lemmacheck.terms.sequent import Sequent

_MOVES = ("t", "1/t", "t^2", "1/t^2", "-t", "1/sqrt(t)", "sqrt(t)", "log(t)", "exp(t)", "0", "-1/t", "t^3", "2*t")
_FRAME = Frame(is_discrete=True)
_SLACKS = (1, 2, 8, 1000)
# A member of the family is certified too, with the largest of these constants that it defeats.
_EXAMPLES = [(c, t) for c in (1000, 10, 2, 1) for t in (4, 16, 100, 400, 10**4, 10**8, 10**20, 10**100, 10**1000)]
_LARGEST_EXAMPLE_SIZE, _FAR_APART = 400, ("1", "1/10^9", "10^9")


@dataclass(frozen=True)
class Family:
    values: Witness
    member: Certificate
    argument: str


@functools.cache
def _parsed(text: str) -> tuple[Expr, Series]:
    statement = read_statement(f"({text}) == 0")
    if set(statement.variables) - {"t"} or not isinstance(statement.goal, Compare):
        raise ClaimError(f"`{text}` is no expression in t", 'Write a family as { d = "t", x = "1/t" }.')
    value = statement.goal.terms[0]
    return value, Eventually(_FRAME, {"t": _FRAME.parameter})(_lowered(value, statement))


def _power_of_t(exponent: int) -> str:
    return "1/" * (exponent < 0) + ("t" if abs(exponent) == 1 else f"t^{abs(exponent)}")


def _lowered(expr: Expr, statement: Statement) -> Node:
    """The graph of one number, among the statement's variables."""
    single = Statement(statement.variables, (), (), compare(expr, "<", Call("exp", (ZERO,))))
    return lower(single, {}).goal.args[0]


def _entry(text: str) -> str:
    """The number that a constant vector or a multiple of the identity was written from."""
    match read_statement(f"({text}) == 0").goal:
        case Compare((Each(body, _), _), _) | Compare((Call("*", (body, Call("eye", _))), _), _):
            return show(body)
    return text


class Families:
    """Raises Unsupported if the claim has no families of the kind that can be checked."""

    def __init__(self, claim: AsymptoticClaim, budget: Budget) -> None:
        self.claim, self.budget, explicit = claim, budget, claim.explicit
        self.collapse = Collapse(claim.statement)
        self.constants, self.slack, scalars = explicit.constants, explicit.slack, self.collapse.scalars
        self.names = [n for n in claim.statement.variables if n not in self.constants and n != self.slack]
        instance = lower(scalars, {})
        # Demands say which constants may be chosen, and whichever are chosen meet them.
        own = [a for a in instance.assumptions if self.is_demand(a)]
        self.assumptions, self.goal = [a for a in instance.assumptions if a not in own], instance.goal
        self.read = {x.data for x in graph.variables_in(*self.assumptions, self.goal)}
        self.read |= {name.name for total in self.collapse.sums for name in free_names(total.body)}
        # What a constant depends on may not move, and an array does not stay the same while its size grows.
        self.pinned = self.allowed(self.read) - set(self.constants)
        if not self.pinned <= set(self.names):
            raise Unsupported("a constant depends on a function or a law")
        self.choices = [self.signs(name, own) for name in self.constants]
        self.cost = 0.02 * len(graph.order([*self.assumptions, self.goal])) + 0.1

    def allowed(self, names: set[str]) -> set[str]:
        """The constants among the names, and all that they may depend on."""
        return dependencies(self.claim.written, self.constants, names.intersection(self.constants))

    def is_demand(self, assumption: Node) -> bool:
        read = {x.data for x in graph.variables_in(assumption)}
        return not read.isdisjoint(self.constants) and read <= {self.slack, *self.allowed(read)}

    def signs(self, name: str, conditions: Sequence[Node]) -> list[Series]:
        """The constant as any positive number and, unless that is ruled out, as zero and as any negative one."""
        x = graph.variable(name)
        parts = [
            part for condition in conditions for part in (condition.args if condition.op == "and" else [condition])
        ]
        floors = [(p.args[0].value, p.op == "lt") for p in parts if p.op in ("lt", "le") and p.args[1] is x]
        is_positive = any(low is not None and (low, strict) > (0, False) for low, strict in floors)
        positive = _FRAME.constant(x)
        return (
            [positive] if is_positive or name in self.claim.explicit.implicit else [positive, Series(_FRAME), -positive]
        )

    def find(self, hints: Sequence[Witness] = ()) -> Family | None:
        for values in self.candidates(hints):
            self.budget.spend(self.cost)
            if family := self.confirm(values):
                return family
        return None

    def candidates(self, hints: Sequence[Witness]) -> Iterator[dict[str, str]]:
        """What counterexamples to large constants suggest, and then more and more variables moving from 1."""
        yield from (guess for hint in hints for guess in self.guesses(hint))
        numbers = [p for a in self.claim.statement.assumptions for p in walk(a) if isinstance(p, Number) and p.value]
        marks = list(dict.fromkeys(show(mark) for mark in (number(1), *numbers)))[:3]
        moves = [*_MOVES, *(f"{mark} {sign} 1/t" for mark in marks for sign in "+-")]
        free = [name for name in self.names if name not in self.pinned]
        starts = [dict.fromkeys(self.names, "1"), dict.fromkeys(self.names, "2")]
        starts += [{n: str(hint[n]) if isinstance(hint.get(n), str) else "1" for n in self.names} for hint in hints[:1]]
        for count in range(min(len(free), 4) + 1):
            if count == 2:
                yield from ({**starts[0], **dict.fromkeys(free, move)} for move in moves[:4])
            for start, moving in itertools.product(starts, itertools.combinations(free, count)):
                for chosen in itertools.product(moves if count < 3 else moves[:4], repeat=count):
                    yield start | dict(zip(moving, chosen, strict=True))

    def guesses(self, hint: Witness) -> Iterator[dict[str, str]]:
        """Reads each value as a power of the most extreme one."""
        values = {name: approximate(hint[name]) for name in self.names if isinstance(hint.get(name), str)}
        logs = {name: math.log(abs(x)) for name, x in values.items() if 0 < abs(x) < math.inf}
        for top in (1, 2, 3, 4) if any(logs.values()) else ():
            powers = {name: round(top * log / max(map(abs, logs.values()))) for name, log in logs.items()}
            moved = {n: "-" * (values[n] < 0) + _power_of_t(k) for n, k in powers.items() if k and n not in self.pinned}
            yield {name: moved.get(name, str(hint[name]) if name in values else "1") for name in self.names}

    def confirm_written(self, family: Witness) -> Family | None:
        if missing := [name for name in self.names if not isinstance(family.get(name), str)]:
            raise ClaimError(
                f"the family has no value for `{missing[0]}`", 'Give each variable one, such as "t" or "1".'
            )
        return self.confirm({name: _entry(family[name]) for name in self.names})

    def confirm(self, values: Mapping[str, str]) -> Family | None:
        try:
            inputs = {name: _parsed(text)[1] for name, text in values.items()}
            integers = [name for name in self.names if self.claim.statement.variables[name].kind == "int"]
            if not all(is_whole(inputs[name]) for name in integers) or any(not inputs[n].value for n in self.pinned):
                return None
            for total in self.collapse.sums:
                inputs[total.name] = self.summed(total, inputs)
            slack = next((k for k in (_SLACKS if self.slack else (1,)) if self.defeats(inputs, k)), None)
            if slack is None or not all(self.is_defined(total, values) for total in self.collapse.sums):
                return None
        except Unsupported:
            return None
        trees = {name: _parsed(text)[0] for name, text in values.items()}
        written = {name: self.collapse.written(name, show(tree), trees) for name, tree in trees.items()}
        member = self.member(trees, slack)
        within = f" (each `<~` among them with the constant {slack})" if self.slack else ""
        argument = f"For all large whole t the assumptions hold{within} and, by its leading terms, the claim fails"
        return Family(written, member, f"{argument} whatever the constants are.") if member else None

    def defeats(self, inputs: Mapping[str, Series], slack: int) -> bool:
        for signs in itertools.product(*self.choices):
            at = Eventually(
                _FRAME, {**inputs, **dict(zip(self.constants, signs, strict=True)), self.slack: _FRAME.constant(slack)}
            )
            if not all(map(at, self.assumptions)) or at(self.goal):
                return False
        return True

    def summed(self, total: Sum, inputs: Mapping[str, Series]) -> Series:
        if any(name.name not in inputs for name in free_names(total.end)):
            raise Unsupported("a sum ends at a constant")
        end = Eventually(_FRAME, inputs)(_lowered(total.end, self.collapse.scalars))
        others = [name.name for name in free_names(total.body) if name.name != total.index]
        if not (is_whole(end) and end.sign == 1 and end.growth > 0):
            raise Unsupported("a sum does not grow")
        if not all(name in inputs and inputs[name].value for name in others):
            raise Unsupported("the terms of a sum move with t")
        return Eventually(_FRAME, {**inputs, total.index: _FRAME.parameter})(self.term(total, total.body)).summed_up_to(
            end
        )

    def term(self, total: Sum, body: Expr) -> Node:
        scalars = self.collapse.scalars
        variables = {**scalars.variables, total.index: Type("real")}
        return _lowered(body, Statement(variables, (), (), scalars.goal))

    def is_defined(self, total: Sum, values: Mapping[str, str]) -> bool:
        """The leading term says nothing of the first terms of a sum, so a prover must show that they have values."""
        from lemmacheck.prove.portfolio import settle

        body = self.term(total, substitute(total.body, {name: _parsed(text)[0] for name, text in values.items()}))
        started = graph.relation(graph.variable(total.index), ">=", total.first)
        return not body.partial or settle(Sequent((started,), defined(body)), self.budget) is not None

    def member(self, trees: Mapping[str, Expr], slack: int) -> Certificate | None:
        for size, t in _EXAMPLES:
            witness: Witness = {name: self.at(tree, t) for name, tree in trees.items()}
            shapes = [approximate(witness[name]) for name in self.claim.structure if name in witness]
            if max(shapes, default=0) > _LARGEST_EXAMPLE_SIZE:
                continue
            arrays = {name: self.array(name, witness) for name in witness}
            # A constant that only demands read has to meet them at this member.
            options = [(str(size), f"1/{size}") if c in self.read else _FAR_APART for c in self.constants]
            for constants in itertools.product(*options):
                chosen = dict(zip(self.constants, constants, strict=True))
                if any("/" in chosen[name] for name in self.claim.explicit.implicit):
                    continue
                certificate = certify(self.claim, {**arrays, **chosen, self.slack: str(slack)}, most_bits=2048)
                if certificate.outcome == "violated":
                    return certificate
        return None

    @staticmethod
    def at(tree: Expr, t: int) -> str:
        value = number(t) if t < 10**6 else Call("^", (number(10), number(round(math.log10(t)))))
        return show(substitute(tree, {"t": value}))

    def array(self, name: str, witness: Witness) -> object:
        kind = self.claim.statement.variables[name]
        if not kind.sizes:
            return witness[name]
        sizes = {size.name: _parsed(witness[size.name])[0] for size in free_names(kind.sizes[0])}
        size = round(approximate(show(substitute(kind.sizes[0], sizes))))
        if len(axes_of(kind)) == 1:
            return [witness[name]] * size
        return [[witness[name] if i == j else "0" for j in range(size)] for i in range(size)]
