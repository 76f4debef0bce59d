"""Plans how to build admissible points: an order for the entries, and for each its limits given the earlier ones.

Entries are eliminated from the last to the first, as in Fourier-Motzkin elimination. What cannot be solved is left to
the margins, which still measure every assumption.
"""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TypeAlias

import numpy as np

from lemmacheck.search.atoms import COMPARISONS, Dependence, at, atoms_of, degree_in
from lemmacheck.search.isolation import ABOVE, BELOW, EQUAL, Isolation, Limit
from lemmacheck.terms import graph
from lemmacheck.terms.graph import ZERO, Node, apply
from lemmacheck.terms.instance import Variable

LOOSE = ("real", "int", "index")
SYMMETRIC = ("symmetric", "psd", "pd")
_MOST_PAIRS, _MOST_DERIVED, _MOST_SCALINGS, _MOST_TRIED, _MOST_EFFORT = 6, 150, 64, 24, 30
_MOST_NODES = 10_000


@dataclass(frozen=True)
class Range:
    """Places some entries, by flat position, within limits that are scalars or have one entry for each."""

    variable: Variable
    positions: list[int]
    limits: list[Limit]


@dataclass(frozen=True)
class Shaping:
    """Places a whole variable of a constrained kind. The limits are on the eigenvalues of its excess over `base`."""

    variable: Variable
    limits: list[Limit]
    base: Node | None = None
    # Whether the assumptions ask for entries above zero, or for ones on the diagonal.
    positive: bool = False
    unit_diagonal: bool = False


@dataclass(frozen=True)
class Scaling:
    """Scales some entries until `measure`, which is homogeneous in them, is within the limits."""

    variable: Variable
    positions: list[int]
    limits: list[Limit]
    measure: Node
    degree: Fraction


Step: TypeAlias = Range | Shaping | Scaling


@dataclass(frozen=True)
class Chart:
    variables: tuple[Variable, ...]
    steps: list[Step]
    # Whether another order or other cases might build more of the conditions in.
    has_rivals: bool
    effort: float


def plan(variables: Sequence[Variable], conditions: Iterable[Node], rng: np.random.Generator | None = None) -> Chart:
    """With `rng`, the order is shuffled, and one case of each disjunction is built in."""
    planner = _Planner(variables, atoms_of(conditions, rng), rng)
    pending = sorted(variables, key=lambda v: (v.kind in LOOSE, not v.is_integer, bool(v.shape)))
    if rng is not None:
        pending = [pending[i] for i in rng.permutation(len(pending))]
    steps: list[Step] = []
    while pending:
        pending.remove(variable := planner.easiest(pending))
        steps[:0] = planner.eliminate(variable)
    return Chart(tuple(variables), steps, planner.entangled, planner.effort + 0.008 * len(planner.dependence.masks))


class _Planner:
    def __init__(self, variables: Sequence[Variable], atoms: list[Node], rng: np.random.Generator | None) -> None:
        self.dependence, self.rng = Dependence(variables), rng
        self.atoms = [atom for atom in atoms if atom.op in COMPARISONS]
        self.positive = {at(a.args[1]) for a in self.atoms if a.args[0].value is not None and a.args[0].value >= 0}
        self.solutions: dict[tuple[Node, Node], tuple[list[Limit] | None, list[Node]]] = {}
        self.entangled = any(self.dependence.of(atom).bit_count() > 1 for atom in self.atoms)
        self.derived: set[Node] = set()
        self.effort = 0.1 + 0.01 * len(self.atoms)

    def solved(self, atom: Node, cell: Node) -> tuple[list[Limit] | None, list[Node]]:
        if (atom, cell) not in self.solutions:
            isolation = Isolation(cell, self.dependence, self.positive, self.rng)
            self.solutions[atom, cell] = isolation.solve(atom), isolation.needs
            self.effort += 0.01 * isolation.steps
        return self.solutions[atom, cell]

    def involving(self, variable: Variable) -> list[Node]:
        whole = self.dependence.whole(variable)
        return [atom for atom in self.atoms if self.dependence.of(atom) & whole]

    def easiest(self, pending: list[Variable]) -> Variable:
        """The variable to place last: one that an equation determines, or else one whose conditions can be solved."""
        if not self.entangled or len(pending) == 1:
            return pending[-1]

        def difficulty(variable: Variable) -> tuple[float, int]:
            atoms = [atom for atom in self.involving(variable) if atom not in self.derived or atom.op == "eq"]
            whole = self.dependence.whole(variable)
            shared = [atom for atom in atoms if self.dependence.of(atom) & ~whole][:_MOST_TRIED]
            if variable.kind not in LOOSE:
                is_above = any(self.excess(atom, variable) for atom in shared)
                return 9, 0 if is_above else len(shared)
            cells = [graph.entry(variable.node, self.dependence.positions(atom, variable)[-1]) for atom in shared]
            limits = [self.solved(atom, cell)[0] for atom, cell in zip(shared, cells, strict=True)]
            roots = [len(found) for atom, found in zip(shared, limits, strict=True) if found and atom.op == "eq"]
            return min(roots, default=9) + 0.5 * (bool(roots) and variable.is_integer), limits.count(None)

        return min(reversed(pending), key=difficulty)

    def eliminate(self, variable: Variable) -> list[Step]:
        own, whole = self.involving(variable), self.dependence.whole(variable)
        self.atoms = [atom for atom in self.atoms if not self.dependence.of(atom) & whole]
        if variable.kind in LOOSE:
            scalings = self.scalings(variable, own) if variable.kind == "real" else {}
            return [*self.ranges(variable, [atom for atom in own if atom not in scalings]), *scalings.values()]
        shaping, own = self.shaping(variable, own)
        rigid = variable.kind not in SYMMETRIC or shaping.limits or shaping.unit_diagonal
        return [shaping, *([] if rigid else self.scalings(variable, own).values())]

    def sides(self, atom: Node, variable: Variable) -> tuple[Node, Limit] | None:
        """If the variable is on one side only: that side, and the limit that the other puts on it."""
        left, right = (bool(self.dependence.of(arg) & self.dependence.whole(variable)) for arg in atom.args)
        side = EQUAL if atom.op == "eq" else BELOW if left else ABOVE
        return None if left == right else (at(atom.args[right]), Limit(side, atom.args[left], atom.op == "lt"))

    def scalings(self, variable: Variable, atoms: list[Node]) -> dict[Node, Scaling]:
        found: dict[Node, Scaling] = {}
        for atom in atoms:
            positions = self.dependence.positions(atom, variable)
            if len(positions) < 2 or len(found) >= _MOST_SCALINGS or not (sides := self.sides(atom, variable)):
                continue
            measure, limit = sides
            if limit.node is ZERO or not (degree := degree_in(measure, variable.node)):
                continue
            overlapping = (a for a in atoms if a is not atom and self.dependence.of(a) & self.dependence.of(measure))
            harmless = atom.op != "eq" or variable.kind != "real" or all(_is_conic(a, variable) for a in overlapping)
            if harmless if self.rng is None else self.rng.random() < 0.6:
                positions = positions if variable.kind == "real" else list(range(variable.node.size))
                found[atom] = Scaling(variable, positions, [limit], measure, degree)
        return found

    def excess(self, atom: Node, variable: Variable) -> tuple[Node | None, Limit] | None:
        """If the atom limits the spectrum of the variable less some base: that base, and the limit."""
        if len(variable.shape) != 2 or not (sides := self.sides(atom, variable)) or sides[0].op != "gather":
            return None
        (entry, limit), spectrum = sides, sides[0].args[0]
        outermost = {ABOVE: 0, BELOW: spectrum.size - 1}.get(limit.side)
        if spectrum.op != "eig" or entry.data[0] != outermost:
            return None
        matrix = spectrum.args[0]
        if matrix is variable.node:
            return None, limit
        if matrix.op != "sub" or variable.node not in matrix.args:
            return None
        base = matrix.args[matrix.args[0] is variable.node]
        if self.dependence.anywhere(base) & self.dependence.whole(variable):
            return None
        if base.op == "mul" and not base.args[0].shape and _is_identity(base.args[1]):
            shift = base.args[0]
        elif _is_identity(base):
            shift = graph.ONE
        elif matrix.args[0] is variable.node:
            return base, limit
        else:
            return None
        if matrix.args[0] is variable.node:
            return None, limit._replace(node=shift + limit.node)
        return None, Limit(-limit.side, shift - limit.node, limit.strict)

    def shaping(self, variable: Variable, atoms: list[Node]) -> tuple[Shaping, list[Node]]:
        """The step, and the atoms that it leaves."""
        direct = [
            sides for atom in atoms if (sides := self.sides(atom, variable)) and sides[0].args == (variable.node,)
        ]
        entries = [limit for node, limit in direct if node.op == "gather"]
        positive = sum(e.side == ABOVE and e.node is ZERO and e.strict for e in entries) >= variable.node.size
        if variable.kind not in SYMMETRIC:
            return Shaping(variable, [], positive=positive), atoms
        ones = sum(limit.side == EQUAL and limit.node is graph.ONE for limit in entries)
        unit_diagonal = variable.kind != "symmetric" and ones == variable.shape[-1] and len(variable.shape) == 2
        spectral = {atom: found for atom in atoms if (found := self.excess(atom, variable))}
        base = next((base for base, _ in spectral.values() if base), None)
        limits = [limit for own, limit in spectral.values() if own is base]
        self.atoms += self.pairs(limits)
        return Shaping(variable, limits, base, positive, unit_diagonal), [a for a in atoms if a not in spectral]

    def ranges(self, variable: Variable, atoms: list[Node]) -> list[Range]:
        whole, first, size = self.dependence.whole(variable), self.dependence.first[variable.name], variable.node.size
        by_last: list[dict[Node, None]] = [{} for _ in range(size)]

        def file(atom: Node) -> None:
            if own := self.dependence.of(atom) & whole:
                by_last[own.bit_length() - 1 - first][atom] = None
            elif self.dependence.of(atom) and atom not in self.atoms:
                self.atoms.append(atom)

        for atom in atoms:
            file(atom)
        limits: list[list[Limit]] = [[] for _ in range(size)]
        for position in reversed(range(size)):
            if by_last[position]:
                limits[position], derived = self.limits(variable, position, list(by_last[position]))
                for atom in derived:
                    if atom.op in COMPARISONS and (len(self.derived) < _MOST_DERIVED or atom.op == "eq"):
                        self.derived.add(atom)
                        file(atom)
        if variable.kind == "index":
            ends = [Limit(ABOVE, ZERO), Limit(BELOW, graph.const(variable.choices - 1))]
            limits = [found + ends for found in limits]

        def layout(position: int) -> object:
            chained = any(self.dependence.of(limit.node) & whole for limit in limits[position])
            return position if chained else [(limit.side, limit.strict) for limit in limits[position]]

        groups = [list(group) for _, group in itertools.groupby(range(size), layout)]
        return [Range(variable, group, _stacked([limits[i] for i in group])) for group in groups]

    def limits(self, variable: Variable, position: int, atoms: list[Node]) -> tuple[list[Limit], list[Node]]:
        """The limits on one entry, and what they ask of the earlier entries."""
        cell = graph.entry(variable.node, position)
        solutions = {atom: found for atom in atoms if (found := self.solved(atom, cell))[0]}
        equation = min((a for a in solutions if a.op == "eq"), key=lambda a: len(solutions[a][0] or ()), default=None)
        used = [found for atom, found in solutions.items() if atom.op != "eq" or atom is equation]
        limits = list(dict.fromkeys(limit for found, _ in used for limit in found or ()))
        derived = [need for _, needs in used for need in needs]
        roots = [limit.node for limit in limits if limit.side == EQUAL]
        others = [atom for atom in atoms if atom is not equation]
        # Each substitution can multiply the nodes, as in solving A @ B == eye(d) entry by entry.
        is_spent = self.effort > _MOST_EFFORT or len(self.dependence.masks) > _MOST_NODES
        if len(roots) != 1 or not others or is_spent:
            return limits, derived + self.pairs(limits)
        entries = [roots[0] if i == position else graph.entry(variable.node, i) for i in range(variable.node.size)]
        self.effort += 0.005 * len(entries) + 0.03 * len(others)
        return limits, derived + graph.replace(others, {variable.node: graph.join(entries, variable.shape)})

    def pairs(self, limits: list[Limit]) -> list[Node]:
        lows, highs = ([limit for limit in limits if limit.side == side] for side in (ABOVE, BELOW))
        pairs = itertools.islice(itertools.product(lows, highs), _MOST_PAIRS)
        atoms = [apply("lt" if low.strict or high.strict else "le", low.node, high.node) for low, high in pairs]
        return [atom for atom in atoms if atom.op in COMPARISONS]


def _is_conic(atom: Node, variable: Variable) -> bool:
    return degree_in(atom.args[0] - atom.args[1], variable.node) is not None


def _is_identity(node: Node) -> bool:
    return node.op == "const" and len(node.shape) == 2 and node.data == tuple(np.eye(node.shape[0], dtype=int).flat)


def _stacked(rows: list[list[Limit]]) -> list[Limit]:
    columns = [[limit.node for limit in column] for column in zip(*rows, strict=True)]
    nodes = [column[0] if all(node is column[0] for node in column) else graph.stack(column) for column in columns]
    return [limit._replace(node=node) for limit, node in zip(rows[0], nodes, strict=True)]
