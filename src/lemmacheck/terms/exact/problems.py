"""A method of calculus with its terms. The judge solves it at a point, and lowering for all its parameters."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from lemmacheck.terms import graph
from lemmacheck.terms.exact.cases import UNSOLVED, UNSOLVED_TIE
from lemmacheck.terms.exact.constants import INFINITE, Constants, End
from lemmacheck.terms.exact.eventually import GROWING
from lemmacheck.terms.graph import Node

MARKS = (INFINITE, UNSOLVED, UNSOLVED_TIE)


def bound(position: int = 0) -> Node:
    """Bound variables are named by position, so that the same problem twice is seen to have one answer."""
    return graph.variable(f"#bound{position}")


@dataclass(frozen=True)
class Problem:
    method: Callable[..., End]
    # The method's arguments, but for its last, the constants.
    args: tuple[Any, ...]

    def __call__(self, constants: Constants) -> End:
        return self.method(*self.args, constants)

    @property
    def terms(self) -> list[Node]:
        return list(_terms(self.args))

    @property
    def parameters(self) -> list[Node]:
        leaves = graph.variables_in(*self.terms)
        return [x for x in leaves if x not in (GROWING, *MARKS) and not x.data.startswith("#bound")]

    def mapped(self, change: Callable[[Node], Node]) -> "Problem":
        return Problem(self.method, _mapped(self.args, change))


def _terms(args: Sequence[Any]) -> Iterable[Node]:
    for arg in args:
        yield from _terms(arg) if isinstance(arg, tuple) else [arg] if isinstance(arg, Node) else []


def _mapped(arg: Any, change: Callable[[Node], Node]) -> Any:
    if isinstance(arg, tuple):
        return tuple(_mapped(part, change) for part in arg)
    return change(arg) if isinstance(arg, Node) else arg
