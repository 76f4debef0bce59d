"""Compares two sides of the same shape part by part, through the functions that keep or reverse an order.

The normal form multiplies out what surrounds the one place where the sides of a step differ. The tree still shows it.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from lemmacheck.claims.verdict import Proof
from lemmacheck.functions import PRIMITIVE
from lemmacheck.prove.all_sizes.arrays import shape
from lemmacheck.prove.all_sizes.context import Context
from lemmacheck.prove.all_sizes.terms import Poly
from lemmacheck.prove.all_sizes.translating import Scope, Translator
from lemmacheck.prove.attempts import joined
from lemmacheck.syntax import tree
from lemmacheck.syntax.building import ONE as UNIT
from lemmacheck.syntax.building import ZERO as NOUGHT
from lemmacheck.syntax.tree import Call, Compare, Constant, Each, Expr, Loop, Name, Number, Use, children, free_names

_RISING = ("sigmoid", "relu", "log2", "log10", "log1p", "floor", "ceil", "Phi", "logsumexp")
_ADDING = ("sum", "mean", "cumsum")
_EXTREMES = ("min", "max", "inf", "sup")
_FOLDS = (*_ADDING, *_EXTREMES, "prod", "logsumexp", "softmax", "norm", "dot")
_ARGUMENT = "The two sides are compared where they differ, since what surrounds that keeps the relation."


@dataclass(frozen=True)
class Pair:
    """That `small` is at most `large`, or with `relation` `==` that they are equal."""

    small: Expr
    large: Expr
    relation: str
    scope: Scope
    context: Context

    def of(self, small: Expr, large: Expr, side: int = 1) -> "Pair":
        return replace(self, small=small, large=large) if side > 0 else replace(self, small=large, large=small)


class Congruence:
    """For a goal that is known to be defined. `prove` is for the parts that are not taken apart further."""

    def __init__(self, translator: Translator, prove: Callable[[Context, Poly], Proof | None]) -> None:
        self.translator, self.prove = translator, prove

    def run(self) -> Proof | None:
        """It gives up at once if the sides differ only under sums and multiples, which the normal form sees through."""
        goal, context = self.translator.statement.goal, self.translator.root
        scope: Scope = {}
        with self.translator.taking_values_for_granted():
            while isinstance(goal, Call) and goal.head == "all" and isinstance(each := goal.args[0], Each):
                goal, (scope, context) = each.body, self.inside(each.loops, scope, context)
            if not isinstance(goal, Compare) or goal.relations not in (("<=",), (">=",), ("==",)):
                return None
            small, large = reversed(goal.terms) if goal.relations == (">=",) else goal.terms
            pair = Pair(small, large, "==" if goal.relations == ("==",) else "<=", scope, context)
            proof = self.by_parts(pair) if self.is_curved(pair) else None
        return proof and replace(proof, argument=f"{_ARGUMENT} {proof.argument}")

    def is_curved(self, pair: Pair) -> bool:
        parts = self.parts(pair)
        head = pair.small.head if isinstance(pair.small, Call) else "+" if isinstance(pair.small, Each) else ""
        is_linear = head in ("+", "-", "*", "neg", "dot", "norm", *_ADDING) or self.unfolded(pair) != pair
        is_linear |= head == "/" and isinstance(pair.large, Call) and pair.large.args[1:] == children(pair.small)[1:]
        is_linear |= head == "^" and pair.relation == "==" and isinstance(children(pair.small)[1], Number)
        if head == "*" and pair.relation != "==":
            common = _cancelled(_operands(pair.small, "*", "/"), _operands(pair.large, "*", "/"))[2]
            is_linear = not any(isinstance(factor, Call) and factor.head != "index" for factor, _ in common)
        return bool(parts) and (not is_linear or any(map(self.is_curved, parts)))

    def by_parts(self, pair: Pair) -> Proof | None:
        proofs = []
        for part in self.parts(pair):
            if not (proof := self.by_parts(part) or self.prove(part.context, self.condition(part))):
                return None
            proofs.append(proof)
        return joined(proofs, " ".join(dict.fromkeys(proof.argument for proof in proofs))) if proofs else None

    def condition(self, pair: Pair) -> Poly:
        return self.translator.condition(tree.compare(pair.small, pair.relation, pair.large), pair.scope, pair.context)

    def is_known(self, pair: Pair, small: Expr, relation: str, large: Expr) -> bool:
        condition = self.condition(replace(pair, small=small, large=large, relation=relation))
        return pair.context.decides(condition)

    def side(self, pair: Pair, factor: Expr) -> int:
        if pair.relation == "==" or self.is_known(pair, NOUGHT, "<=", factor):
            return 1
        return -self.is_known(pair, factor, "<=", NOUGHT)

    def inside(self, loops: tuple[Loop, ...], scope: Scope, context: Context) -> tuple[Scope, Context]:
        for loop in loops:
            members = self.translator.members(loop.source, scope, context)
            index, context = context.within(members.length)
            scope = {**scope, loop.name: members.at(index.term)}
            for test in loop.filters:
                context = context.assuming(self.translator.condition(test, scope, context))
        return scope, context

    def unfolded(self, pair: Pair) -> Pair:
        statement = self.translator.statement
        if any(name in statement.variables or name in statement.values for name in pair.scope):
            return pair

        def written_out(expr: Expr) -> Expr:
            if isinstance(expr, Name) and expr.name in statement.values:
                return statement.values[expr.name].body
            if isinstance(expr, Use) and expr.name in statement.functions and expr.name not in statement.recursive:
                let = statement.functions[expr.name]
                return tree.substitute(let.body, dict(zip(let.parameters, expr.args, strict=True)))
            return expr

        return pair.of(written_out(pair.small), written_out(pair.large))

    def parts(self, pair: Pair) -> list[Pair]:
        """Pairs that together imply this one, or none."""
        self.translator.root.meter.charge(0.02)
        unfolded = self.unfolded(pair)
        found = self._parts(pair) if unfolded == pair else [unfolded]
        return [part for part in found if part.small != part.large]

    def _parts(self, pair: Pair) -> list[Pair]:
        a, b = pair.small, pair.large
        heads = {x.head if isinstance(x, Call) else "" for x in (a, b)}
        if heads & {"+", "-", "neg"}:
            left, right, _ = _cancelled(_operands(a, "+", "-"), _operands(b, "+", "-"))
            is_alike = [side for _, side in left] == [side for _, side in right]
            return [pair.of(x, y, side) for (x, side), (y, _) in zip(left, right, strict=True)] if is_alike else []
        if heads & {"*", "/"}:
            return self.of_factors(pair, *_cancelled(_operands(a, "*", "/"), _operands(b, "*", "/")))
        match a, b:
            case Each(body, loops), Each(other, others) if len(loops) == len(others):
                return self.of_terms(pair, body, loops, other, others)
            case Call(head, args), Call(other, others) if head == other and len(args) == len(others):
                return self.of_arguments(pair, head, args, others)
            case Use(name, args), Use(other, others) if name == other and pair.relation == "==":
                pairs = list(zip(args, others, strict=True))
                return [pair.of(*both) for both in pairs] if all(self.are_alike(pair, both) for both in pairs) else []
        return []

    def are_alike(self, pair: Pair, terms: Iterable[Expr]) -> bool:
        """Numbers broadcast, so terms of two shapes can be equal entry by entry, and yet not be the same."""
        return len({shape(self.translator.value(term, pair.scope, pair.context)) for term in terms}) == 1

    def of_terms(self, pair: Pair, a: Expr, loops: tuple[Loop, ...], b: Expr, others: tuple[Loop, ...]) -> list[Pair]:
        if (
            loops != others
            and len(loops) == 1
            and not loops[0].filters
            and replace(others[0], name=loops[0].name) == loops[0]
        ):
            if Name(loops[0].name) in free_names(b):
                return []
            b, others = tree.substitute(b, {others[0].name: Name(loops[0].name)}), loops
        return [Pair(a, b, pair.relation, *self.inside(loops, pair.scope, pair.context))] if loops == others else []

    def of_factors(self, pair: Pair, left: "Operands", right: "Operands", common: "Operands") -> list[Pair]:
        side = math.prod(self.side(pair, factor) for factor, _ in common)
        if not side or [power for _, power in left] != [power for _, power in right]:
            return []
        parts = [pair.of(x, y, side * power) for (x, power), (y, _) in zip(left, right, strict=True)]
        for part, (_, power) in zip(parts, left, strict=True) if pair.relation != "==" else ():
            if (power < 0 or len(parts) > 1) and not self.is_known(
                pair, NOUGHT, "<" if power < 0 else "<=", part.small
            ):
                return []
        return parts

    def of_arguments(self, pair: Pair, head: str, args: tuple[Expr, ...], others: tuple[Expr, ...]) -> list[Pair]:
        x, y, side = args[0], others[0], 0
        is_looped = isinstance(x, Each) and isinstance(y, Each) and head in ("sum", "mean", "prod", *_EXTREMES)
        if head in _FOLDS and not is_looped:
            whole = [z for z in (*args, *others) if head == "dot" or z is x or z is y]
            if not self.are_alike(pair, whole):
                return []
        if head in (*_RISING, *_ADDING, *_EXTREMES):
            side = 1
        elif head in PRIMITIVE and PRIMITIVE[head].is_monotone:
            side = PRIMITIVE[head].trend
        elif pair.relation == "==":
            side = head in (*PRIMITIVE, "abs", "prod", "^", "norm", "dot", "softmax")
        elif head in ("abs", "prod"):
            side = self.is_known(pair, NOUGHT, "<=", x)
        elif head == "^" and x == y:
            side = x == Constant("e") or self.is_known(pair, UNIT, "<=", x)
            side = side or -(self.is_known(pair, NOUGHT, "<", x) and self.is_known(pair, x, "<=", UNIT))
        elif head == "^" and args[1] == others[1] and (side := self.side(pair, args[1])):
            side *= self.is_known(pair, NOUGHT, "<=", x) if side > 0 else self.is_known(pair, NOUGHT, "<", y)
        elif head == "dot":
            return self.of_factors(pair, *_cancelled([(x, 1) for x in args], [(y, 1) for y in others]))
        return [pair.of(x, y, side) for x, y in zip(args, others, strict=True)] if side else []


# Terms with their signs, or factors with their exponents.
Operands = list[tuple[Expr, int]]


def _operands(expr: Expr, joining: str, inverting: str, side: int = 1) -> Operands:
    match expr:
        case Call(head, (a, b)) if head in (joining, inverting):
            second = side if head == joining else -side
            return _operands(a, joining, inverting, side) + _operands(b, joining, inverting, second)
        case Call("neg", (a,)) if joining == "+":
            return _operands(a, joining, inverting, -side)
    return [(expr, side)]


def _cancelled(left: Operands, right: Operands) -> tuple[Operands, Operands, Operands]:
    """What only the left has, what only the right has, and what they share."""
    own, others, common = [], list(right), []
    for operand in left:
        if operand in others:
            common.append(others.pop(others.index(operand)))
        else:
            own.append(operand)
    return own, others, common
