"""Hands conditions to Z3 as polynomial arithmetic, with one unknown for each sum, entry or other opaque atom."""

import math
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction

from lemmacheck.prove.all_sizes.conditions import FALSE, TRUE, above, either
from lemmacheck.prove.all_sizes.context import Context
from lemmacheck.prove.all_sizes.terms import Atom, Exponent, Poly
from lemmacheck.prove.smt.encoding import encode
from lemmacheck.prove.smt.solver import Value
from lemmacheck.terms import graph
from lemmacheck.terms.graph import Node, apply, relation
from lemmacheck.terms.signs import has_sign

_MOST_DEGREE, _TOLERANCE = 12, 1e-11
RELATIONS = {"ge": ">=", "gt": ">", "eq": "==", "ne": "!="}
_TRANSPARENT = ("group", "abs", "min", "max", "and", "or", *RELATIONS)


def _factors(terms: Sequence[Poly]) -> Iterator[tuple[Atom, Exponent]]:
    pending, seen = list(terms), set()
    for term in pending:
        for factor in (factor for monomial in term.terms for factor in monomial):
            if factor not in seen:
                seen.add(factor)
                yield factor
                pending += factor[0].args if factor[0].op in _TRANSPARENT else ()


class Abstraction:
    """An atom with fractional exponents is a power of one unknown, its root."""

    def __init__(self, context: Context, conditions: Sequence[Poly]) -> None:
        self.context = context
        self.facts: list[Node] = []
        self.unknowns: dict[object, Node] = {}
        exponents: dict[Atom, list[Exponent]] = {}
        for atom, exponent in _factors(conditions):
            exponents.setdefault(atom, [1] if atom.op in _TRANSPARENT or not atom.sign else []).append(exponent)
        self.units = {atom: _unit(found) for atom, found in exponents.items()}
        for condition in conditions:
            self.facts.append(self.condition(condition))
        self.query = encode(self.facts)

    def unknown(self, key: object, sign: int) -> Node:
        x = self.unknowns[key] = graph.variable(f"u{len(self.unknowns)}")
        self.facts.append(has_sign(x, sign))
        return x

    def condition(self, condition: Poly) -> Node:
        if condition in (TRUE, FALSE):
            return graph.const(condition == TRUE)
        op, args = condition.op, condition.args
        if op in ("and", "or"):
            return apply(op, *map(self.condition, args))
        if op == "ne" and args[0].is_integer:
            return self.condition(either(above(args[0]), above(-args[0])))
        if op in RELATIONS:
            return relation(self.term(self.context.cleared(args[0])), RELATIONS[op], 0)
        return relation(self.root(condition.atoms[0]), ">", 0)

    def term(self, term: Poly) -> Node:
        parts = []
        for monomial, c in term.terms.items():
            factors = [graph.const(c)] * (c != 1 or not monomial) + [self.power(*factor) for factor in monomial]
            parts.append(graph.folded("mul", factors))
        return graph.folded("add", parts or [graph.ZERO])

    def power(self, atom: Atom, exponent: Exponent) -> Node:
        degree = Fraction(exponent) / self.units.setdefault(atom, Fraction(1))
        if degree.denominator != 1 or abs(degree) > _MOST_DEGREE:
            sign = self.context.monomial_sign(((atom, exponent),), 1)
            return self.unknowns.get((atom, exponent)) or self.unknown((atom, exponent), sign)
        root = self.root(atom)
        if degree < 0 and (atom, "inverse") not in self.unknowns:
            x = self.unknown((atom, "inverse"), atom.sign or self.context.atom_sign(atom))
            is_inverse = relation(root * x, "==", 1)
            self.facts.append(apply("where", relation(root, "==", 0), relation(x, "==", 0), is_inverse))
        base = root if degree > 0 else self.unknowns[atom, "inverse"]
        return base if abs(degree) == 1 else base ** abs(degree)

    def root(self, atom: Atom) -> Node:
        if atom not in self.unknowns:
            value, sign = self.meaning(atom), self.context.atom_sign(atom)
            x = self.unknown(atom, sign)
            self.facts += [relation(x, ">=", 0)] if atom.sign and sign < 0 else []
            degree = (1 / self.units.setdefault(atom, Fraction(1))).numerator
            self.facts += [relation(x**degree, "==", value)] if value else []
        return self.unknowns[atom]

    def meaning(self, atom: Atom) -> Node | None:
        if atom.op not in ("group", "abs", "min", "max"):
            return apply("where", self.condition(atom.term), 1, 0) if atom.op in _TRANSPARENT else None
        args = [self.term(arg) for arg in atom.args]
        sign = 1 if atom.op == "group" else self.context.sign(atom.args[0]) if atom.op == "abs" else 0
        return args[0] if sign > 0 else -args[0] if sign else apply(atom.op, *args)

    def model(self, values: Mapping[str, Value]) -> "Model":
        found = {key: values.get(self.query.names.get(x, "")) for key, x in self.unknowns.items()}
        return Model({key: value.rational if value else 0 for key, value in found.items()}, self.units)


def _unit(exponents: list[Exponent]) -> Fraction:
    common = Fraction(math.gcd(*(e.numerator for e in exponents)), math.lcm(*(e.denominator for e in exponents)))
    return common if max(max(exponents), -min(exponents)) <= _MOST_DEGREE * common else Fraction(1)


class Model:
    """Floats, which only choose the lemmas to add next."""

    def __init__(self, numbers: Mapping[object, Exponent], units: Mapping[Atom, Fraction]) -> None:
        self.numbers, self.units = numbers, units

    def holds(self, condition: Poly) -> bool | None:
        """None if the model says nothing of some atom."""
        try:
            return self.truth(condition)
        except (KeyError, OverflowError, ValueError):
            return None

    def truth(self, condition: Poly) -> bool:
        op, args = condition.op, condition.args
        if op in ("and", "or"):
            results = [self.holds(arg) for arg in args]
            if (op == "or") not in results and None in results:
                raise KeyError(condition)
            return (all if op == "and" else any)(results)
        if op not in RELATIONS:
            return (self.numbers[condition.atom] if condition.atom else condition.offset) > 0
        parts = self.parts(args[0])
        value, error = math.fsum(parts), _TOLERANCE * sum(map(abs, parts))
        return {"ge": value >= -error, "gt": value > error, "eq": abs(value) <= error, "ne": abs(value) > error}[op]

    def parts(self, term: Poly) -> list[float]:
        return [math.prod([self.power(*f) for f in monomial], start=float(c)) for monomial, c in term.terms.items()]

    def power(self, atom: Atom, exponent: Exponent) -> float:
        if (atom, exponent) in self.numbers:
            return float(self.numbers[atom, exponent])
        if atom in self.numbers:
            base, exponent = float(self.numbers[atom]), exponent / self.units[atom]
        elif atom.op in ("group", "abs", "min", "max"):
            args = [math.fsum(self.parts(arg)) for arg in atom.args]
            base = abs(args[0]) if atom.op == "abs" else min(args) if atom.op == "min" else max(args)
        elif atom.op in _TRANSPARENT:
            base = float(self.truth(atom.term))
        else:
            raise KeyError(atom)
        return (abs(base) if exponent.denominator != 1 else base) ** float(exponent) if base else 0.0
