"""Assumed equations as rules that rewrite the goal and the other facts: for a number, an entry or a matrix word."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

from lemmacheck.prove.all_sizes import words
from lemmacheck.prove.all_sizes.conditions import TRUE, at_least, innermost
from lemmacheck.prove.all_sizes.context import Context
from lemmacheck.prove.all_sizes.facts import is_closed
from lemmacheck.prove.all_sizes.functions import PI, inverse
from lemmacheck.prove.all_sizes.recursions import Recurrence, Recursions, sequence_name
from lemmacheck.prove.all_sizes.simplifying import rewritten, simplify
from lemmacheck.prove.all_sizes.terms import POSITIVE, Atom, Poly, descendants, linear_in

_MOST_PASSES, _MOST_CHOICES = 4, 2
SUBSTITUTED = "The assumed equations are substituted."


@dataclass(frozen=True)
class Rule:
    """Solves the fact for `head`, which is written with the fact's own indices."""

    fact: Poly
    head: Atom
    # Whether the head's sequence occurs nowhere else in the fact.
    eliminates: bool

    def value(self, context: Context, atom: Atom) -> Poly | None:
        if sequence_name(atom) != sequence_name(self.head) or atom.op != self.head.op:
            return None
        facts = context.instances(atom, self.fact.atoms) if self.fact.op == "all" else [self.fact]
        for equation in (fact.args[0] for fact in facts if fact.op == "eq"):
            if atom.op == "matrix" and equation.op == "magnitude":
                equation = equation.args[0]
            line = linear_in(equation, _as_factor(atom))
            if line and atom not in line[1].inside and context.is_nonzero(line[0]):
                value = -line[1] * inverse(line[0])
                if (self.eliminates or _is_latest(atom, value)) and (value.is_integer or not atom.integer):
                    return value
        return None


@dataclass(frozen=True)
class Unfolding(Rule):
    """The rule of a recursive definition."""

    recurrence: Recurrence

    def value(self, context: Context, atom: Atom) -> Poly | None:
        cases = self.recurrence.unfolded(atom) if sequence_name(atom) == self.recurrence.name else ()
        return next((value for condition, value in cases if context.decides(condition)), None)


def _unfolded(context: Context, gap: Poly, recursions: Recursions) -> Poly:
    """With each member of a recursion in terms of an earlier one that the goal has as well."""
    heads = {sequence_name(x): x for x in descendants([gap], into_binders=True) if recursions.of(x)}
    for head in heads.values():
        if recurrence := recursions.of(head):
            rule = Unfolding(TRUE, head, False, recurrence)
            gap = _applied(context, gap, rule, _local_members(context, gap, head), [])
    return gap


def _as_factor(atom: Atom) -> Atom:
    return words.word([atom]).atoms[0] if atom.op == "matrix" else atom


def _namesakes(atom: Atom, *terms: Poly) -> list[Atom]:
    return [x for x in descendants(terms, into_binders=True) if sequence_name(x) == sequence_name(atom)]


def _lag(later: Atom, earlier: Atom) -> Fraction:
    """How many places one member of a sequence is behind another, or 0 if that is not a fixed number."""
    start = 2 * (later.op == "matrix")
    distances = [(a - b).value for a, b in zip(later.args[start:], earlier.args[start:], strict=True)]
    return max((distance or Fraction(0) for distance in distances), default=Fraction(0))


def _is_latest(atom: Atom, term: Poly) -> bool:
    return all(_lag(atom, other) > 0 for other in _namesakes(atom, term))


def _rules(context: Context, fact: Poly) -> list[Rule]:
    """The ways to solve the fact, the most promising first."""
    body = innermost(fact.atoms[0]) if fact.op == "all" else fact
    if body.op != "eq":
        return []
    equation = body.args[0].args[0] if body.args[0].op == "magnitude" else body.args[0]
    indices = [atom for atom in equation.inside if not is_closed(atom.term) and not atom.args]
    found = []
    for factor in equation.atoms:
        head = words.letters(factor)[0] if factor.op == "word" and len(words.letters(factor)) == 1 else factor
        line = linear_in(equation, factor) if head.op in ("symbol", "matrix") and head is not PI else None
        if not line or head in line[1].inside or not all(index in head.inside for index in indices):
            continue
        if (head.integer and not line[1].is_integer) or (head.integer and line[0].value not in (1, -1)):
            continue
        eliminates = not _namesakes(head, *line)
        is_regular = len(line[0].terms) == 1 and (not is_closed(line[0]) or context.is_nonzero(line[0]))
        if is_regular and (eliminates or _is_latest(head, line[1])):
            rank = (head.integer, not eliminates, line[0].value is None, head.sign)
            found.append((rank, Rule(fact, head, eliminates)))
    return [rule for _, rule in sorted(found, key=lambda pair: pair[0])]


def _applied(context: Context, term: Poly, rule: Rule, floors: list[Atom], used: list[Poly]) -> Poly:
    """A recurrence only rewrites a member down to one that the goal has as well."""

    def value(inner: Context, atom: Atom) -> Poly | None:
        if not any(sequence_name(x) == sequence_name(rule.head) for x in atom.inside):
            return atom.term
        if (found := rule.value(inner, atom)) is None:
            return None
        if not rule.eliminates:
            if not any(_lag(atom, other) > 0 for other in floors):
                return None
            found = rewritten(inner, found, value)
        if atom.op == "symbol" and atom.sign:
            used.append(inner.generalised(at_least(found, strictly=atom.sign == POSITIVE), context))
        return found

    return rewritten(context, term, value)


def _local_members(context: Context, term: Poly, head: Atom) -> list[Atom]:
    """The members of the head's sequence, as `rewritten` meets them."""
    found: list[Atom] = []

    def note(_: Context, atom: Atom) -> Poly | None:
        found.extend([atom] if sequence_name(atom) == sequence_name(head) else [])
        return None if _namesakes(head, atom.term) else atom.term

    rewritten(context, term, note)
    return found


def _substituted(context: Context, gap: Poly, rule: Rule) -> tuple[Context, Poly] | None:
    signs: list[Poly] = []
    floors = [] if rule.eliminates else _local_members(context, gap, rule.head)
    if (new := _applied(context, gap, rule, floors, signs)) == gap:
        return None
    others = [fact for fact in context.facts if fact != rule.fact]
    facts = [_applied(context, fact, rule, floors, signs) for fact in others]
    # With the head gone, the equation has no more to say, and no random point would meet it.
    if _namesakes(rule.head, new, *facts):
        facts = [*context.facts, *facts]
    inner = context.with_facts([*facts, *signs])
    inner.solved = context.solved | {rule.fact}
    return inner, new


def substitutions(context: Context, gap: Poly, recursions: Recursions) -> Iterator[tuple[str, Context, Poly]]:
    """Equal goals. Each equation that mentions the goal is used once, solved for its first or second choice."""
    seen, unfolded = [gap], _unfolded(context, gap, recursions)
    for choice in range(_MOST_CHOICES):
        inner, new = context, unfolded
        for _ in range(_MOST_PASSES):
            options = (_rules(inner, fact) for fact in inner.facts if fact not in inner.solved)
            rules = (x for found in options for x in _preferred(found, new)[choice:] + _preferred(found, new)[:choice])
            if not (step := next(filter(None, (_substituted(inner, new, rule) for rule in rules)), None)):
                break
            inner, new = step
        if (new := simplify(inner, new)) not in seen:
            seen.append(new)
            yield SUBSTITUTED, inner, new


def without_zero_arrays(context: Context) -> Context:
    """With each array that is known to be 0 gone from the other facts, as a gradient at a minimiser is."""
    for binder in context.universals:
        body = innermost(binder)
        if body.op == "eq" and body.args[0].op == "symbol" and (rules := _rules(context, binder.term)):
            others = (_applied(context, fact, rules[0], [], []) for fact in context.facts if fact != binder.term)
            context = context.with_facts([binder.term, *others])
    return context


def _preferred(rules: list[Rule], gap: Poly) -> list[Rule]:
    return [rule for rule in rules if _namesakes(rule.head, gap)]
