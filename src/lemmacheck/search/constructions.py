"""Builds structure that sampling would not meet: ties, solutions of Bellman's equation, and actual functions.

A construction writes some variables as formulas in others. That gives a smaller instance whose points meet by design
the assumptions that were hard to meet. It only steers: each point found is tried on the whole instance.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
from flint import ctx

from lemmacheck.budget import Budget
from lemmacheck.claims.trials import Trial, inputs_of, try_point
from lemmacheck.lowering.queries import Row, Tabled, has_models
from lemmacheck.search.atoms import at, atoms_of
from lemmacheck.search.models import model_of
from lemmacheck.search.numbers import Unwritable, tidied, to_text
from lemmacheck.search.simplifying import simplified
from lemmacheck.search.snapping import WORKING_BITS
from lemmacheck.syntax.types import LAW
from lemmacheck.terms import exact, graph, library
from lemmacheck.terms.exact import PRECISIONS, Arithmetic
from lemmacheck.terms.floats import Program
from lemmacheck.terms.graph import Node, relation
from lemmacheck.terms.instance import Instance, Variable

_MOST_UNKNOWNS, _STEPS_FOR_VALUES = 24, 70
_LINEAR = frozenset(["add", "sub", "neg", "sum", "cumsum", "gather", "join", "whole"])
_EXTREMES = ("amax", "amin", "max", "min")


def has_structure(instance: Instance) -> bool:
    tables = [v for v in instance.variables if v.kind == "simplex" and len(v.shape) > 1 and v.shape[-1] > 1]
    is_modelled = isinstance(instance, Tabled) and len(instance.rows) > 2 and has_models(instance.rows)
    return is_modelled or bool(tables or _tested_for_ties(instance) or _fixed_points(instance, recursive_only=True))


class Construction:
    """One choice, at random, of all that can be built into the instance."""

    def __init__(self, instance: Instance, rng: np.random.Generator, is_only: bool = False) -> None:
        """If it `is_only` one that will be tried, its functions have all their parameters."""
        self.original, self.rng, self.is_only = instance, rng, is_only
        self.inner = Instance(instance.fixed, instance.variables, instance.assumptions, instance.goal)
        # Each variable of the original, in terms of those of the inner instance.
        self.formulas = {variable.name: variable.node for variable in instance.variables}
        self.steps = 0.5
        if isinstance(instance, Tabled) and has_models(instance.rows):
            self.model(instance.rows, instance.interpolation)
        self.tie()
        self.make_deterministic()
        while (equations := _fixed_points(self.inner)) and self.solve(*equations[0]):
            pass

    def substitute(self, formulas: Mapping[Node, Node], *new: Variable) -> None:
        roots = [self.inner.goal, *self.inner.assumptions, *self.formulas.values()]
        (goal, *rest), count = graph.replace(roots, formulas), len(self.inner.assumptions)
        self.formulas = dict(zip(self.formulas, rest[count:], strict=True))
        used = set(graph.variables_in(goal, *rest))
        variables = tuple(variable for variable in (*self.inner.variables, *new) if variable.node in used)
        self.inner = replace(self.inner, variables=variables, assumptions=tuple(rest[:count]), goal=goal)
        self.steps += 0.01 * len(graph.order(roots))

    def assume(self, conditions: Iterable[Node], dropped: Iterable[Node] = ()) -> None:
        gone = set(dropped)
        kept = (assumption for assumption in self.inner.assumptions if assumption not in gone)
        self.inner = replace(self.inner, assumptions=(*kept, *conditions))

    def model(self, rows: tuple[Row, ...], interpolation: tuple[Node, ...]) -> None:
        """Fills the tables from functions with a few parameters, which need no interpolation conditions."""
        members = dict.fromkeys(row.name for row in rows)
        models = {name: model_of([row for row in rows if row.name == name], self.rng, self.is_only) for name in members}
        known, formulas = models.values(), dict[Node, Node]()
        for row in rows:
            formulas |= models[row.name].filled(row, row.point and graph.replace([row.point], formulas)[0])
        self.assume([condition for model in known for condition in model.conditions], interpolation)
        self.substitute(formulas, *(variable for model in known for variable in model.variables))

    def tie(self) -> None:
        """Groups the outcomes, so that what is conditioned on takes one value on each group.

        Half the time the groups are nested, as in a filtration, from one variable or term of a sequence to the next.
        """
        if not (variables := _tested_for_ties(self.inner)):
            return
        rng, count = self.rng, variables[0].shape[0]
        is_nested, cuts = rng.random() < 0.6, rng.permutation(np.arange(1, count))
        by_term = [len(v.shape) > 1 and rng.random() < 0.8 for v in variables]
        terms = sum(v.shape[1] - 1 if split else 1 for v, split in zip(variables, by_term, strict=True))
        depths = iter(np.sort(rng.integers(count > 2 and rng.random() < 0.7, count, terms)))
        formulas = {}
        for variable, split in zip(variables, by_term, strict=True):
            places = graph.positions(variable.node)
            for position, term in enumerate(np.moveaxis(places, 1, 0) if split else [places]):
                # The last term of a sequence tells all outcomes apart.
                depth = count if split and position == variable.shape[1] - 1 else next(depths)
                labels = np.searchsorted(np.sort(cuts[:depth]), np.arange(count), "right")
                labels = labels if is_nested else rng.integers(rng.integers(1, count) + 1, size=count)
                term[...] = term[(labels[:, None] == labels).argmax(1)]
            formulas[variable.node] = graph.gather(variable.node, places)
        self.substitute(formulas)
        self.settle_ties()

    def settle_ties(self) -> None:
        """Puts the outcome of each test for a tie in its place, so that the conditions around it can be solved."""
        tests = _tie_tests(self.inner)
        point = {v.name: self.rng.uniform(0.1, 1, (*v.shape, 1)) for v in self.inner.variables}
        values = Program(tests).run(point)
        new: dict[Node, Node] = {test: graph.const(values[test][..., 0] == 1) for test in tests}
        for node in graph.order(self.inner.assumptions, new):
            new[node] = _selected(graph.rebuild(node, [new[arg] for arg in node.args]))
        self.inner = replace(self.inner, assumptions=tuple(new[node] for node in self.inner.assumptions))

    def make_deterministic(self) -> None:
        """Turns some tables of probabilities into sure choices, in some or all of their rows."""
        formulas, greedy = {}, _averaged_to_an_extreme(self.inner)
        for variable in self.inner.variables:
            is_greedy = variable.node in greedy
            if (
                variable.kind == "simplex"
                and len(variable.shape) > 1
                and self.rng.random() < (0.95 if is_greedy else 0.4)
            ):
                *rows, width = variable.shape
                sure = np.eye(width, dtype=int)[self.rng.integers(width, size=rows)]
                kept = self.rng.random((*rows, 1)) < self.rng.choice([0, 0, 0.4 * (not is_greedy)])
                places = np.where(kept, graph.positions(variable.node) + 2, sure)
                entries = [graph.ZERO, graph.ONE, *[variable.node] * int(kept.any())]
                formulas[variable.node] = graph.gather(graph.join(entries, (sum(x.size for x in entries),)), places)
        if formulas:
            self.substitute(formulas)

    def solve(self, unknown: Variable, equations: list[Node]) -> bool:
        """Solves x == F(x), where F is affine once it is settled which term each maximum takes."""
        sides = [atom.args[at(atom.args[0]) is graph.entry(unknown.node, i)] for i, atom in enumerate(equations)]
        if not (found := self.affine(graph.stack(sides), unknown.node)):
            return False
        (image, conditions), size = found, unknown.node.size
        if unknown.node in graph.variables_in(image):
            corners = np.eye(size + 1, size, -1, dtype=int).reshape(-1, *unknown.shape)
            origin, *ends = (graph.replace([image], {unknown.node: graph.const(corner)})[0] for corner in corners)
            system = library.eye(size) - graph.stack([end - origin for end in ends]).T
            # A stationary law is only determined by adding up to 1.
            extra = int(unknown.kind == "simplex")
            image = graph.on_matrix("inv", system + extra if extra else system) @ (origin + extra if extra else origin)
            self.steps += 0.01 * size * len(graph.order([origin]))
        holders = [assumption for assumption in self.inner.assumptions if set(atoms_of([assumption])) & set(equations)]
        self.assume([*(atom for atom in atoms_of(holders) if atom not in equations), *conditions], holders)
        self.substitute({unknown.node: graph.reshape(image, unknown.shape)})
        return True

    def affine(self, root: Node, unknown: Node) -> tuple[Node, list[Node]] | None:
        """One branch of the root that is affine in the unknown, and the conditions under which it is taken."""
        new, moving, conditions = dict[Node, Node](), {unknown}, []
        for node in graph.order([root]):
            inside = [arg in moving for arg in node.args]
            new[node] = graph.rebuild(node, [new[arg] for arg in node.args])
            if not any(inside):
                continue
            moving.add(node)
            if node.op in _EXTREMES:
                args = [new[arg] for arg in node.args]
                spread = (graph.gather(arg, np.broadcast_to(graph.positions(arg), node.shape)) for arg in args)
                terms = args[0] if len(args) == 1 else graph.stack(list(spread))
                places = np.moveaxis(graph.positions(terms), node.data or 0, 0)
                taken = np.take_along_axis(places, self.rng.integers(len(places), size=(1, *node.shape)), 0)
                new[node] = graph.gather(terms, taken[0])
                others = (places != taken).nonzero()
                rivals = (graph.gather(terms, x[others]) for x in (places, np.broadcast_to(taken, places.shape)))
                conditions.append(graph.every(relation(next(rivals), "<=" if "max" in node.op else ">=", next(rivals))))
            elif not _is_linear(node.op, inside):
                return None
        return new[root], conditions

    def lifted(self, trial: Trial) -> Trial | None:
        """The trial of the original instance at the point that this one stands for. Simple parameters read best."""
        inner = trial.witness
        if trial.outcome == "violated" and self.inner.variables:
            inner = simplified(self.inner, trial, Budget(_STEPS_FOR_VALUES)).trial.witness
        try:
            with ctx.workprec(WORKING_BITS):
                arithmetic = Arithmetic()
                values = exact.evaluate(self.formulas.values(), inputs_of(self.inner, inner, arithmetic), arithmetic)
                text = np.frompyfunc(lambda x: to_text(tidied(x, arithmetic)), 1, 1)
                witness = {
                    name: np.array(text(np.array(values[x], object))).tolist() for name, x in self.formulas.items()
                }
        except Unwritable:
            return None
        found = try_point(self.original, witness, PRECISIONS[1])
        return found if found.outcome == trial.outcome else None


def _averaged_to_an_extreme(instance: Instance) -> set[Node]:
    """The variables that only one side of an equation has, where the other is an extreme, as a greedy policy's is."""
    equations = (atom for atom in atoms_of(instance.assumptions) if atom.op == "eq")
    pairs = (sides for atom in equations for sides in (atom.args, atom.args[::-1]) if at(sides[1]).op in _EXTREMES)
    return {x for mean, extreme in pairs for x in {*graph.variables_in(mean)} - {*graph.variables_in(extreme)}}


def _is_linear(op: str, moving: list[bool]) -> bool:
    """Whether the operation is linear in those of its operands that move."""
    if op in ("mul", "matmul"):
        return not all(moving)
    return op in _LINEAR or (op == "div" and not moving[1]) or (op == "where" and not moving[0])


def _selected(node: Node) -> Node:
    """A `where` whose test is constant, as a choice of entries."""
    if node.op == "where" and not graph.variables_in(node.args[0]):
        test = np.broadcast_to(Program(node.args[:1]).constants[node.args[0]][..., 0] == 1, node.shape)
        then, otherwise = (np.broadcast_to(graph.positions(arg), node.shape) for arg in node.args[1:])
        both = graph.join(node.args[1:], (node.args[1].size + node.args[2].size,))
        return graph.gather(both, np.where(test, then, otherwise + node.args[1].size))
    return node


def _tie_tests(instance: Instance) -> list[Node]:
    tests = [node.args[0] for node in graph.order([*instance.assumptions, instance.goal]) if node.op == "where"]
    return [node for node in graph.order(tests) if node.op == "eq" and all(map(graph.variables_in, node.args))]


def _tested_for_ties(instance: Instance) -> list[Variable]:
    """The random variables whose values at different outcomes are compared."""
    law = next((variable for variable in instance.variables if variable.name == LAW), None)
    if not law or law.shape[0] < 2:
        return []
    tested = set(graph.variables_in(*_tie_tests(instance)))
    return [v for v in instance.variables if v.node in tested and v.shape[:1] == law.shape and v is not law]


def _fixed_points(instance: Instance, recursive_only: bool = False) -> list[tuple[Variable, list[Node]]]:
    """The variables that have, for each entry, an equation with it alone on one side. Explicit ones come first."""
    equations = [atom for atom in atoms_of(instance.assumptions) if atom.op == "eq"]
    by_side = {at(side): atom for atom in equations for side in atom.args}
    found = []
    for variable in instance.variables:
        if variable.kind in ("real", "simplex") and variable.shape and variable.node.size <= _MOST_UNKNOWNS:
            own = [by_side.get(graph.entry(variable.node, i)) for i in range(variable.node.size)]
            if len(atoms := list(dict.fromkeys(filter(None, own)))) == len(own):
                sides = [side for atom in atoms for side in atom.args if variable.node in graph.variables_in(side)]
                found.append((len(sides) > len(atoms), variable, atoms))
    if recursive_only and len(found) < 2 and not any(is_recursive for is_recursive, *_ in found):
        return []
    return [(variable, atoms) for _, variable, atoms in sorted(found, key=lambda item: item[0])]
