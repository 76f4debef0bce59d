"""Means over independent standard normals, reduced to integrals in one variable by linearity and independence."""

import functools
import math
from collections.abc import Sequence

from lemmacheck.errors import Unsupported
from lemmacheck.terms import graph
from lemmacheck.terms.derivatives import derivative_formula
from lemmacheck.terms.exact.constants import INFINITE, Constants, End, known, moving_parts
from lemmacheck.terms.exact.integrals import integrate, total
from lemmacheck.terms.exact.series import plus, times
from lemmacheck.terms.graph import ONE, ZERO, Node, apply

_MOST_STEPS = 3000


def mean_over_normals(body: Node, normals: Sequence[Node], constants: Constants) -> End:
    return _Means(normals, constants)(body)


class _Means:
    def __init__(self, normals: Sequence[Node], constants: Constants) -> None:
        self.normals, self.constants = normals, constants
        self.known: dict[Node, End] = {}

    def __call__(self, body: Node) -> End:
        if len(self.known) > _MOST_STEPS:
            raise Unsupported("too many terms")
        if body not in self.known:
            self.known[body] = self.mean(body)
        return self.known[body]

    def read_by(self, node: Node) -> set[Node]:
        return set(graph.variables_in(node)).intersection(self.normals)

    def mean(self, body: Node) -> End:
        if not (normals := [z for z in self.normals if z in self.read_by(body)]):
            return body
        if along := (body if len(normals) == 1 else self.in_one_direction(body, normals)):
            return integrate(along, normals[0], -math.inf, math.inf, self.constants, is_gaussian=True)
        if INFINITE in graph.variables_in(body):
            raise Unsupported("an infinite factor")
        try:
            return self.of_product(_factors(body))
        except Unsupported as reason:
            # That a part has no mean says nothing of the whole.
            raise Unsupported(*reason.args) from None

    def in_one_direction(self, body: Node, normals: list[Node]) -> Node | None:
        """A body that reads only one linear combination, with the first normal standing for that."""
        moving, affine = moving_parts(body, *normals), set(normals)
        for node in moving:
            moves = [arg in moving for arg in node.args]
            is_linear = node.op in ("add", "sub", "neg") or (node.op, sum(moves)) == ("mul", 1)
            if (is_linear or (node.op, moves) == ("div", [True, False])) and affine >= moving.keys() & node.args:
                affine.add(node)
        lines: list[Node] = [body] if body in affine else []
        for node in (node for node in moving if node not in affine):
            is_gap = node.op in ("lt", "le", "eq") and affine >= moving.keys() & node.args
            lines += [node.args[0] - node.args[1]] if is_gap else [arg for arg in node.args if arg in affine]
        rows = [[derivative_formula(line, z) for z in normals] for line in dict.fromkeys(lines)]
        first = next((row for row in rows if any(map(self.constants.sign, row))), None)
        if first is None:
            return None
        pivot = next(i for i, slope in enumerate(first) if self.constants.sign(slope))
        if any(
            self.constants.sign(a * first[pivot] - b * r[pivot]) != 0
            for r in rows
            for a, b in zip(r, first, strict=True)
        ):
            return None
        length = apply("sqrt", functools.reduce(plus, [slope * slope for slope in first]))
        return graph.replace([body], {z: k / length * normals[0] for z, k in zip(normals, first, strict=True)})[0]

    def of_product(self, factors: list[Node]) -> End:
        groups: list[list[Node]] = []
        for factor in factors:
            linked = [group for group in groups if any(self.read_by(factor) & self.read_by(f) for f in group)]
            groups = [group for group in groups if group not in linked] + [[*sum(linked, []), factor]]  # noqa: RUF017
        if len(groups) > 1:
            return self.independent([functools.reduce(times, group) for group in groups])
        for factor in sorted(factors, key=lambda factor: -len(self.read_by(factor))):
            if terms := _terms(factor):
                others = list(factors)
                others.remove(factor)
                return total([self(functools.reduce(times, [*others, term])) for term in terms])
        raise Unsupported("a mean over several Gaussians")

    def independent(self, factors: list[Node]) -> End:
        means = [self(factor) for factor in factors]
        finite = functools.reduce(times, [mean for mean in means if isinstance(mean, Node)], ONE)
        if all(isinstance(mean, Node) for mean in means):
            return graph.whole(finite, *[mean for mean in means if isinstance(mean, Node)])
        if not all(part.op == "exp" or not self.read_by(part) for factor in factors for part in _factors(factor)):
            raise Unsupported("an infinite factor")
        sign = known(self.constants.sign(finite))
        return sign * math.prod(mean for mean in means if isinstance(mean, float)) if sign else ZERO


def _factors(node: Node) -> list[Node]:
    a, b = (node.args[0], node.args[-1]) if node.args else (node, node)
    match node.op:
        case "mul":
            return _factors(a) + _factors(b)
        case "div":
            return [node] if a is ONE else [*_factors(a), 1 / b]
        case "neg":
            return [-ONE, *_factors(a)]
        case "exp" if len(terms := _terms(a) or _spread(a)) > 1:
            return [factor for term in terms for factor in _factors(apply("exp", term))]
        case "pow" if a.op == "sqrt" and _is_sum_of_squares(a.args[0]) and b.value in range(2, 34, 2):
            return _factors(a.args[0]) * int(b.value / 2)
        case "pow" if a.args and b.value in range(1, 17):
            return _factors(a) * int(b.value)
        case "where" if a.op == "and" and not a.partial and node.args[1:] == (ONE, ZERO):
            return [apply("where", part, ONE, ZERO) for part in a.args]
    return [node]


def _terms(node: Node) -> list[Node]:
    a, b = (node.args[0], node.args[-1]) if node.args else (node, node)
    match node.op:
        case "add" | "sub":
            return [a, b if node.op == "add" else -b]
        case "min" | "max":
            return [(a + b) / 2, apply("abs", a - b) / (2 if node.op == "max" else -2)]
        case "where" if a.op in ("not", "or") and not a.partial and node.args[1:] == (ONE, ZERO):
            opposite = a.args[0] if a.op == "not" else graph.conjunction(apply("not", part) for part in a.args)
            return [ONE, -apply("where", opposite, ONE, ZERO)]
        case "where" if node.args[1:] != (ONE, ZERO) and not node.partial:
            return [b, apply("where", a, ONE, ZERO) * (node.args[1] - b)]
    return []


def _spread(product: Node) -> list[Node]:
    """With its first sum multiplied out."""
    factors = _factors(product)
    for i, factor in enumerate(factors):
        if factor.op in ("add", "sub"):
            return [functools.reduce(times, [*factors[:i], term, *factors[i + 1 :]]) for term in _terms(factor)]
    return []


def _is_sum_of_squares(node: Node) -> bool:
    if node.op == "add":
        return all(map(_is_sum_of_squares, node.args))
    return (node.op == "pow" and node.args[1].value == 2) or (node.value is not None and node.value >= 0)
