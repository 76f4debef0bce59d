"""What each type asks of a value."""

import functools

from lemmacheck.syntax.parser import parse
from lemmacheck.syntax.tree import Expr

_POINTS = "range(len(x))"
_MEMBERSHIPS = {
    "int": "floor(x) == x",
    "sign": "abs(x) == 1",
    "simplex": "x >= 0 and sum(x) == 1",
    "law": "x > 0 and sum(x) == 1",
    "sphere": "sum(x^2) == 1",
    "ball": "sum(x^2) <= 1",
    "symmetric": "x == x.T",
    "psd": "x == x.T and eigmin(x) >= 0",
    "pd": "x == x.T and eigmin(x) > 0",
    "orthogonal": "x.T @ x == eye(len(x))",
    "metric": f"x == x.T and all((x[i, j] == 0 if i == j else x[i, j] > 0) and x[i] <= x[i, j] + x[j] "
    f"for i in {_POINTS} for j in {_POINTS})",
}


@functools.cache
def membership(kind: str) -> Expr | None:
    """A condition on x."""
    return parse(_MEMBERSHIPS[kind]) if kind in _MEMBERSHIPS else None
