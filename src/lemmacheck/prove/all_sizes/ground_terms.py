"""What the makers of lemmas look at: the conditions that Z3 has been given, and their atoms."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from lemmacheck.prove.all_sizes.context import Context
from lemmacheck.prove.all_sizes.terms import Atom, Poly, by_power, descendants, total

_COMPARISONS = ("ge", "gt", "eq", "ne")
MATRIX_VALUED = ("word", "matrix", "column", "unit", "flip", "stack", "inv", "sqrtm", "expm", "logm")


class Lemma(NamedTuple):
    """A condition that holds in the context. The name is for the proof's argument."""

    name: str
    condition: Poly


class GroundTerms:
    """The terms outside all binders, at which lemmas are instantiated."""

    def __init__(self, context: Context, conditions: Sequence[Poly], given: Sequence[Poly]) -> None:
        self.context, self.given = context, given
        self.everything = list(descendants(conditions))
        self.atoms = [atom for atom in self.everything if atom.op not in MATRIX_VALUED]
        self.present = set(self.atoms)
        # Lemmas that a maker finds all at once, and hands out by how many new atoms they have.
        self.kept: dict[object, list[Lemma]] = {}

    def of(self, *ops: str) -> list[Atom]:
        return [atom for atom in self.everything if atom.op in ops]

    @cached_property
    def terms(self) -> list[Poly]:
        """The sides of comparisons, and the arguments of functions."""
        holders = self.of(*_COMPARISONS, "log", "abs", "group", "min", "max")
        return list(dict.fromkeys(arg for atom in holders for arg in atom.args))

    @cached_property
    def exponents(self) -> list[Poly]:
        """For each product of exponentials that occurs, its logarithm."""
        found = (total(x.args[0] * e for x, e in m if x.op == "exp") for term in self.terms for m in term.terms)
        return [exponent for exponent in dict.fromkeys(found) if exponent.terms]

    @cached_property
    def sums(self) -> dict[Poly, list[Atom]]:
        """By their count."""
        found: dict[Poly, list[Atom]] = {}
        for atom in self.of("sum"):
            found.setdefault(atom.args[0], []).append(atom)
        # Quantified facts can be summed even where the goal has no sum.
        for atom in self.of("least", "greatest") if self.context.universals else ():
            found.setdefault(atom.args[0], [])
        return found

    def needs_bound(self, atom: Atom, side: int) -> bool:
        """False if the given conditions only get harder to meet as the atom grows (side 1) or falls (side -1)."""
        for condition in (condition for condition in self.given if atom in condition.inside):
            if condition.op not in ("ge", "gt") or any(
                atom in x.inside for x in condition.args[0].atoms if x is not atom
            ):
                return True
            parts = by_power(condition.args[0], atom)
            if not all(not e or ((e == 1 or (atom.sign and e > 0)) and (-side * c).sign) for e, c in parts.items()):
                return True
        return False

    def new_atoms(self, term: Poly) -> int:
        """How many sums, forms and traces the term would add."""
        return sum(atom.op in ("sum", "form", "trace") and atom not in self.present for atom in descendants([term]))
