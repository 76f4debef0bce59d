"""Reads a_1 + a_2 + ... + a_n as a sum, where the terms around the dots leave one pattern."""

from collections.abc import Iterator

from lemmacheck.scan.notation.forms import key, mapped, offset, replaced
from lemmacheck.scan.notation.symbols import Unknown, rank_of
from lemmacheck.syntax.building import ZERO, plus
from lemmacheck.syntax.tree import Call, Each, Expr, Loop, Name, call, children, number


def summed(before: list[Expr], last: Expr, index: Name) -> Expr | None:
    """The sum from a term before the dots to the one after them. It takes the terms that it covers off `before`."""
    if not (ends := [*_differences(before[-1], last, False)]) or any(not is_index for *_, is_index in ends):
        return None
    near, far, _ = ends[0]
    rises = offset(near, ZERO) is not None and (offset(far, ZERO) is None or (offset(far, near) or 0) > 0)
    if not rises and offset(far, ZERO) is None:
        return None
    if any(offset(x, near) is None or offset(x, near) != offset(y, far) for x, y, _ in ends):
        return None
    general = _with_index(before[-1], last, near, index)
    before.pop()
    step = number(-1 if rises else 1)
    while before and key(before[-1]) == key(replaced(general, {index.name: plus(near, step)})):
        near = plus(near, step)
        before.pop()
    # As in a_1 + a_3 + ... + a_n, whose step is not 1.
    if before and all(is_index for *_, is_index in _differences(before[-1], last, False)):
        return None
    return call("sum", Each(general, (Loop(index.name, call("..", *((near, far) if rises else (far, near)))),)))


def _head(expr: Expr) -> str | None:
    return expr.name if isinstance(expr, Unknown) else expr.head if isinstance(expr, Call) else None


def _is_alike(first: Expr, second: Expr) -> bool:
    return _head(first) is not None and _head(first) == _head(second) and len(children(first)) == len(children(second))


def _differences(first: Expr, last: Expr, is_index: bool) -> Iterator[tuple[Expr, Expr, bool]]:
    """The smallest parts that differ, and whether each is an index of a symbol."""
    if key(first) == key(last):
        return
    if _is_alike(first, last) and (not is_index or isinstance(first, Unknown)):
        for pair in zip(children(first), children(last), strict=True):
            yield from _differences(*pair, isinstance(first, Unknown))
    else:
        yield first, last, is_index and not rank_of(first)


def _with_index(first: Expr, last: Expr, near: Expr, index: Name, is_index: bool = False) -> Expr:
    if key(first) == key(last):
        return first
    if is_index and not (isinstance(first, Unknown) and _is_alike(first, last)):
        return plus(index, number(offset(first, near) or 0))
    others = iter(children(last))
    return mapped(first, lambda child: _with_index(child, next(others), near, index, isinstance(first, Unknown)))
