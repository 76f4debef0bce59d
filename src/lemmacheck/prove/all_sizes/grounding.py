"""Hands conditions to Z3 as polynomial arithmetic, with one unknown for each sum, entry or other opaque atom."""

import math
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction

from lemmacheck.prove.all_sizes.conditions import FALSE, TRUE, above, either
from lemmacheck.prove.all_sizes.context import Context
from lemmacheck.prove.all_sizes.terms import Atom, Exponent, Poly
from lemmacheck.prove.smt.encoding import numeral
from lemmacheck.prove.smt.solver import Value

_MOST_DEGREE, _TOLERANCE = 12, 1e-11
_RELATIONS = {"ge": ">=", "gt": ">", "eq": "=", "ne": "distinct"}
_TRANSPARENT = ("group", "abs", "min", "max", "and", "or", *_RELATIONS)
_SIGNS = {2: ">", 1: ">=", -1: "<=", -2: "<"}


def _factors(terms: Sequence[Poly]) -> Iterator[tuple[Atom, Exponent]]:
    pending, seen = list(terms), set()
    for term in pending:
        for factor in (factor for monomial in term.terms for factor in monomial):
            if factor not in seen:
                seen.add(factor)
                yield factor
                pending += factor[0].args if factor[0].op in _TRANSPARENT else ()


class Query:
    """An atom with fractional exponents is a power of one unknown, its root."""

    def __init__(self, context: Context, conditions: Sequence[Poly]) -> None:
        self.context = context
        self.lines: list[str] = []
        self.names: dict[object, str] = {}
        exponents: dict[Atom, list[Exponent]] = {}
        for atom, exponent in _factors(conditions):
            exponents.setdefault(atom, [1] if atom.op in _TRANSPARENT or not atom.sign else []).append(exponent)
        self.units = {atom: _unit(found) for atom, found in exponents.items()}
        for condition in conditions:
            self.lines.append(f"(assert {self.condition(condition)})")

    def script(self, logic: str) -> str:
        return "\n".join([f"(set-logic {logic})", *self.lines, "(check-sat)"])

    def unknown(self, key: object, sign: int, sort: str = "Real") -> str:
        name = self.names[key] = f"v{len(self.names)}"
        self.lines.append(f"(declare-const {name} {sort})")
        self.lines += [f"(assert ({_SIGNS[sign]} {name} 0.0))"] if sign else []
        return name

    def condition(self, condition: Poly) -> str:
        if condition in (TRUE, FALSE):
            return str(condition == TRUE).lower()
        op, args = condition.op, condition.args
        if op in ("and", "or"):
            return f"({op} {' '.join(map(self.condition, args))})"
        if op == "ne" and args[0].is_integer:
            return self.condition(either(above(args[0]), above(-args[0])))
        if op in _RELATIONS:
            return f"({_RELATIONS[op]} {self.term(self.context.cleared(args[0]))} 0.0)"
        return f"(> {self.root(condition.atoms[0])} 0.0)"

    def term(self, term: Poly) -> str:
        parts = []
        for monomial, c in term.terms.items():
            factors = [numeral(c)] * (c != 1 or not monomial) + [x for f in monomial for x in self.power(*f)]
            parts.append(f"(* {' '.join(factors)})" if len(factors) > 1 else factors[0])
        return f"(+ {' '.join(parts)})" if len(parts) > 1 else parts[0] if parts else "0.0"

    def power(self, atom: Atom, exponent: Exponent) -> list[str]:
        degree = Fraction(exponent) / self.units.setdefault(atom, Fraction(1))
        if degree.denominator != 1 or abs(degree) > _MOST_DEGREE:
            sign = self.context.monomial_sign(((atom, exponent),), 1)
            return [self.names.get((atom, exponent)) or self.unknown((atom, exponent), sign)]
        root = self.root(atom)
        if degree < 0 and (atom, "inverse") not in self.names:
            name = self.unknown((atom, "inverse"), self.context.atom_sign(atom) if not atom.sign else atom.sign)
            self.lines.append(f"(assert (ite (= {root} 0.0) (= {name} 0.0) (= (* {root} {name}) 1.0)))")
        return [root if degree > 0 else self.names[atom, "inverse"]] * abs(int(degree))

    def root(self, atom: Atom) -> str:
        if atom not in self.names:
            value, sign = self.meaning(atom), self.context.atom_sign(atom)
            name = self.unknown(atom, sign)
            self.lines += [f"(assert (>= {name} 0.0))"] if atom.sign and sign < 0 else []
            degree = (1 / self.units.setdefault(atom, Fraction(1))).numerator
            if value:
                self.lines.append(f"(assert (= (* 1.0 {' '.join([name] * degree)}) {value}))")
        return self.names[atom]

    def meaning(self, atom: Atom) -> str:
        if atom.op not in _TRANSPARENT:
            return ""
        if atom.op not in ("group", "abs", "min", "max"):
            return f"(ite {self.condition(atom.term)} 1.0 0.0)"
        x, y = self.term(atom.args[0]), self.term(atom.args[-1])
        if atom.op == "abs":
            sign = self.context.sign(atom.args[0])
            return x if sign > 0 else f"(- {x})" if sign else f"(ite (< {x} 0.0) (- {x}) {x})"
        return x if atom.op == "group" else f"(ite ({'<' if atom.op == 'min' else '>'} {x} {y}) {x} {y})"

    def model(self, values: Mapping[str, Value]) -> "Model":
        numbers = {key: values[name].rational if name in values else 0 for key, name in self.names.items()}
        return Model(numbers, self.units)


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
        if op not in _RELATIONS:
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
