"""Reasons to look twice at a step that rests on a fact that was not found, from the way that its chain is written."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from lemmacheck.scan.context.gathering import Gathering
from lemmacheck.scan.documents.model import Display, Step
from lemmacheck.scan.notation.forms import kept, key, mapped, offset
from lemmacheck.scan.notation.symbols import Unknown, shown
from lemmacheck.syntax.building import TWO
from lemmacheck.syntax.edits import Kind, with_child
from lemmacheck.syntax.tree import Call, Compare, Each, Expr, Name, Number, call, children

# How many parts must agree around a changed one before the change looks like an error in copying.
_BETWEEN_TWO, _IN_A_REPAIR = 2, 3
# In sentences and displays.
_NEARBY = 6
_IN_AN_EQUATION = {"sign": 4, "constant": 4, "exponent": 4, "index": 4}
_IN_A_BOUND = {"sign": 4, "constant": 5, "exponent": 5, "index": 7}


@dataclass(frozen=True)
class Doubt:
    reason: str
    repair: str


def turned_round(relations: Sequence[str], at: int) -> Doubt | None:
    """A chain that rises and falls says nothing of its ends."""
    rising, falling = (sum(relation[0] == sign for relation in relations) for sign in "<>")
    own = relations[at]
    if own[0] not in "<>" or not rising or not falling or (rising if own[0] == "<" else falling) > min(rising, falling):
        return None
    other = own.translate(str.maketrans("<>", "><"))
    return Doubt("it points the other way than the rest of its chain, which then bounds nothing", f"{other} for {own}")


def miscopied(goal: Compare, before: Expr | None, after: Expr | None) -> Doubt | None:
    """`before` and `after` are the terms of the chain beyond its two sides."""
    left, right = goal.terms
    for side, other, beyond in ((right, left, after), (left, right, before)):
        outer = _parts(beyond) if beyond else {}
        for old, new, _ in _near_copies(side, other):
            if key(new) in outer and key(old) not in outer and _size(old) >= _BETWEEN_TWO:
                return Doubt("the terms before and after it agree on a part that this one changes", _words(old, new))
    least = _IN_AN_EQUATION if goal.relations == ("==",) else _IN_A_BOUND
    for old, new, change in _near_copies(right, left):
        # A recurrence means to shift its index, and a term that changes sides means to change its sign.
        is_meant = (change == "index" and (old is right or new is left or not (before or after))) or key(
            call("neg", old)
        ) == key(new)
        if _size(old) >= least[change] and not is_meant and _differ_elsewhere(right, left, old, new):
            return Doubt("besides its own change, it alters one symbol of a part that it copies", _words(old, new))
    return None


class Census:
    """In how many terms of the paper each part stands."""

    def __init__(self, gathered: Gathering) -> None:
        self.gathered = gathered
        self.terms = {
            (step.chain, at + side): term
            for step, reading in gathered.readings.items()
            if isinstance(reading, Compare)
            for at in [step.chain.steps.index(step)]
            for side, term in enumerate(reading.terms)
        }
        inline = [fact.statement for fact in gathered.facts if not fact.steps or not fact.steps[0].chain.display]
        self.counts = Counter(name for term in (*self.terms.values(), *inline) for name in _parts(term))

    def unique(self, step: Step, goal: Compare) -> Doubt | None:
        """A part that the paper has only here, and that is one symbol away from one that it repeats nearby."""
        assert step.chain.display is not None
        position = step.chain.display.position
        pieces = self.gathered.document.pieces[max(0, position - _NEARBY) : position + _NEARBY]
        chains = [chain for piece in pieces if isinstance(piece, Display) for chain in piece.chains]
        places = [(chain, at) for chain in chains for at in range(len(chain.terms))]
        near = [self.terms[place] for place in places if place in self.terms]
        repeated = {n: part for term in near for n, part in _parts(term).items() if self.counts[n] > 1}
        for side in goal.terms if len(step.chain.steps) > 1 else ():
            rare = [p for n, p in _parts(side).items() if self.counts[n] == 1 and _size(p) > 2 and p is not side]
            for old, new, change in _alike(rare, repeated.values()):
                # A power that changes is mostly the work of the step.
                if change != "exponent" and key(new) not in _parts(side):
                    return Doubt("the paper has this part only here, and repeats one like it nearby", _words(old, new))
        return None


@kept
def recopied(goal: Expr) -> set[str]:
    """The key of the step with one part made as the other side has it, where it changes something else too."""
    return {
        key(with_child(goal, at, _with_part(side, old, new)))
        for at, (side, other) in enumerate(itertools.permutations(children(goal)))
        for old, new, change in _near_copies(side, other)
        if _size(old) >= _IN_A_REPAIR and change != "index" and _differ_elsewhere(side, other, old, new)
    }


def _with_part(expr: Expr, old: Expr, new: Expr) -> Expr:
    return new if expr is old else mapped(expr, lambda child: _with_part(child, old, new))


def _words(old: Expr, new: Expr) -> str:
    while len(differing := _differing(old, new) or []) == 1 and _size(differing[0][0]) > 2:
        # A bare index does not tell the reader where to look.
        if isinstance(old, Unknown) and offset(*differing[0]) is not None:
            break
        old, new = differing[0]
    return f"{shown(new)} for {shown(old)}"


def _differ_elsewhere(side: Expr, other: Expr, old: Expr, new: Expr) -> bool:
    """A step that changes one symbol and nothing else means to."""
    return _change(side, other) is None and _size(side) + _size(other) > _size(old) + _size(new) + 1


@kept
def _size(expr: Expr) -> int:
    return 1 + sum(map(_size, children(expr)))


@kept
def _parts(expr: Expr) -> dict[str, Expr]:
    found = {} if isinstance(expr, Each) else {key(expr): expr}
    for child in children(expr):
        found |= _parts(child)
    return found


def _near_copies(side: Expr, other: Expr) -> Iterator[tuple[Expr, Expr, Kind]]:
    """Parts that only one side has each, and that differ by one symbol. Then its kind."""
    own, others = _parts(side), _parts(other)
    return _alike([p for n, p in own.items() if n not in others], [p for n, p in others.items() if n not in own])


def _alike(olds: Iterable[Expr], news: Iterable[Expr]) -> Iterator[tuple[Expr, Expr, Kind]]:
    for old, new in itertools.product(*([part for part in parts if _size(part) > 1] for parts in (olds, news))):
        if abs(_size(old) - _size(new)) <= 2 and (change := _change(old, new)):
            yield old, new, change


def _differing(old: Expr, new: Expr) -> list[tuple[Expr, Expr]] | None:
    """The children that differ, if the two are alike on top."""
    is_alike = type(old) is type(new) and isinstance(old, (Call, Unknown, Each, Compare))
    is_alike = is_alike and all(
        getattr(old, name, "") == getattr(new, name, "") for name in ("head", "name", "relations")
    )
    if not is_alike or len(children(old)) != len(children(new)):
        return None
    return [(a, b) for a, b in zip(children(old), children(new), strict=True) if key(a) != key(b)]


def _change(old: Expr, new: Expr, is_index: bool = False) -> Kind | None:
    if is_index and offset(old, new) in (1, -1) and (isinstance(old, (Name, Number)) or isinstance(new, Name)):
        return "index"
    if isinstance(old, Number) and isinstance(new, Number):
        return "index" if is_index else "constant"
    for a, b in ((old, new), (new, old)):
        if isinstance(a, Call) and a.head in ("^", "neg") and a.args[1:] in ((), (TWO,)) and key(a.args[0]) == key(b):
            return "exponent" if a.head == "^" else "sign"
    if isinstance(old, Call) and isinstance(new, Call) and {old.head, new.head} == {"+", "-"}:
        return "sign" if list(map(key, old.args)) == list(map(key, new.args)) else None
    differing = _differing(old, new) or []
    in_index = (
        is_index or (isinstance(old, Unknown) and "_{" in old.name) or (isinstance(old, Call) and old.head == "..")
    )
    return _change(*differing[0], in_index) if len(differing) == 1 else None
