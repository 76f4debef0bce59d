"""What all the contexts of one proof share: its effort, and the theorems that it has drawn on."""

from lemmacheck.budget import Budget
from lemmacheck.prove.all_sizes.terms import Poly

_STEPS_PER_PRODUCT = 0.005


class Meter:
    """Counts work, and charges it to the current budget only where an interruption leaves no cache half filled."""

    def __init__(self, budget: Budget) -> None:
        self.budget, self.owed, self.products = budget, 0.0, Poly.products
        # How deep the tests of sign are nested, and the debt at which the outermost one gives up.
        self.nesting, self.limit = 0, 0.0
        # The binders whose signs are being sought. A fact that ties each entry to a sum of all would lead on for ever.
        self.binders: list[object] = []
        # The theorems that the normal form has drawn on, for the proof's argument.
        self.cited: dict[str, None] = {}

    def charge(self, steps: float = 0) -> None:
        owed, self.owed = self.owed + steps + _STEPS_PER_PRODUCT * (Poly.products - self.products), 0.0
        self.products = Poly.products
        self.budget.spend(owed)
