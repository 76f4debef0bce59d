"""Equations between matrix words, assumed or given by an inverse, as rules that shorten the words of a goal."""

import itertools
from collections.abc import Iterator
from functools import partial

from lemmacheck.prove.all_sizes import words
from lemmacheck.prove.all_sizes.conditions import equal
from lemmacheck.prove.all_sizes.context import Context
from lemmacheck.prove.all_sizes.facts import is_closed
from lemmacheck.prove.all_sizes.functions import inverse
from lemmacheck.prove.all_sizes.rearranging import canonical
from lemmacheck.prove.all_sizes.simplifying import rewritten, simplify
from lemmacheck.prove.all_sizes.terms import ZERO, Atom, Poly, descendants, total

_MOST_PASSES = 8
Rules = dict[words.Letters, Poly]


def _rules(context: Context, term: Poly) -> Rules:
    """For each matrix that is known to be 0, its longest word and what that equals."""
    zeros = [fact.args[0].args[0] for fact in context.facts if fact.op == "eq" and fact.args[0].op == "magnitude"]
    for letter in (x for x in descendants([term], into_binders=True) if x.op == "inv" and is_closed(x.term)):
        if context.decides(words.invertibility(*letter.args)):
            for pair in itertools.permutations((letter.args[1], words.word([letter]))):
                zeros.append(words.multiplied(*pair) - words.identity(letter.args[0]))
    rules: Rules = {}
    for zero in (side for matrix in zeros if matrix != ZERO for side in (matrix, words.transposed(matrix))):
        longest, scale = max(words.combination(zero), key=lambda part: (len(part[0].args), part[0].rank))
        if len(words.letters(longest)) > 1 and context.is_nonzero(scale):
            rules.setdefault(words.letters(longest), (longest.term * scale - zero) * inverse(scale))
    return rules


def _shortened(rules: Rules, _: Context, atom: Atom) -> Poly | None:
    chain = words.letters(atom) if atom.op in ("word", "form", "trace") else ()
    turns = [chain[i:] + chain[:i] for i in range(len(chain))] if atom.op == "trace" else [chain]
    for turn, (pattern, value) in itertools.product(turns, rules.items()):
        for i in (i for i in range(len(turn)) if turn[i : i + len(pattern)] == pattern):
            rows, columns = words.shape(pattern[0])[0], words.shape(pattern[-1])[1]
            whole = words.multiplied(words.word(turn[:i], rows), value, words.word(turn[i + len(pattern) :], columns))
            return whole if atom.op == "word" else words.trace(whole)
    return None


def reduced_words(context: Context, term: Poly) -> Poly:
    """A term that is equal wherever the context's facts hold."""
    rules = _rules(context, term)
    for _ in range(_MOST_PASSES if rules else 0):
        before, term = term, simplify(context, rewritten(context, term, partial(_shortened, rules)))
        if term == before:
            break
    return term


def is_zero_matrix(context: Context, matrix: Poly, passes: int = 3) -> bool:
    """A matrix is 0 if its product with an invertible one is, which clears inverses as it would denominators."""
    parts = words.combination(matrix := reduced_words(context, matrix))
    if all(context.decides(equal(canonical(context, scale))) for _, scale in parts):
        return True
    for side in (matrix, words.transposed(matrix)) if passes else ():
        for first in dict.fromkeys(x for word, _ in words.combination(side) for x in words.letters(word)[:1]):
            flipped = first.op == "flip"
            letter = first.args[0].atoms[0] if flipped else first
            if letter.op == "inv" and context.decides(words.invertibility(*letter.args)):
                factor = words.transposed(letter.args[1]) if flipped else letter.args[1]
                return is_zero_matrix(context, total(_cleared(side, first, factor)), passes - 1)
    return False


def _cleared(matrix: Poly, inverse: Atom, factor: Poly) -> Iterator[Poly]:
    for word, scale in words.combination(matrix):
        chain = words.letters(word)
        yield scale * (
            words.word(chain[1:], word.args[1]) if chain[:1] == (inverse,) else words.multiplied(factor, word.term)
        )
