"""Steps that replace a goal by one that implies it: squares, logarithms, and the use of a bound on a parameter."""

from collections.abc import Iterator

from lemmacheck.prove.all_sizes.context import Context
from lemmacheck.prove.all_sizes.elementary import antilog
from lemmacheck.prove.all_sizes.functions import inverse, split_logarithm
from lemmacheck.prove.all_sizes.simplifying import simplify
from lemmacheck.prove.all_sizes.terms import ZERO, Poly, factors, split, total

Reduction = tuple[str, Context, Poly]


def reductions(context: Context, gap: Poly, strictly: bool) -> Iterator[Reduction]:
    yield from _sides(context, gap)
    yield from _logarithms(context, gap)
    yield from _parameters(context, gap)


def _sides(context: Context, gap: Poly) -> Iterator[Reduction]:
    large = total(part for part in gap.parts() if context.knows(part, depth=1))
    small = large - gap
    if ZERO in (large, small):
        return
    roots = [e for part in gap.parts() for _, e in factors(part) if e.denominator == 2]
    if roots and len(gap.terms) < 4 and any(atom.height for atom in gap.atoms):
        yield "Both sides are squared.", context, large * large - small * small
    is_product = any(atom.op == "exp" and atom.args[0].atoms for atom in gap.atoms) and min(len(large.terms), len(small.terms)) == 1
    if is_product and context.knows(large, strictly=True) and context.knows(small, strictly=True):
        yield "Logarithms are taken on both sides.", context, split_logarithm(large) - split_logarithm(small)


def _logarithms(context: Context, gap: Poly) -> Iterator[Reduction]:
    """Bounds the logarithm of sums, so that the sums themselves appear."""
    logs = [x for x in gap.atoms if x.op == "log" and x.height and context.is_nonzero(x.args[0])]
    for scale, combination in split(gap, lambda atom: atom not in logs).items() if logs else ():
        parts = [part for part in combination.parts() if (part * (1 / part.lead)).op == "log"]
        if parts and context.knows(scale) and all(abs(part.lead) == abs(parts[0].lead) for part in parts):
            unit = abs(parts[0].lead)
            together = total(parts) * (-1 / unit)
            tangent = antilog(context, together) - 1
            yield "A logarithm is bounded by its tangent at 1.", context, gap + scale * unit * (together - tangent)


def _parameters(context: Context, gap: Poly) -> Iterator[Reduction]:
    """Subtracts a multiple of a fact, so that a term that only this fact bounds is gone."""
    for part in gap.parts():
        for atom, e in factors(part):
            if atom.op not in ("symbol", "sum", "least", "greatest") or atom.integer or sum(atom in x.inside for x in gap.atoms) > 1:
                continue
            for bound, _ in context.bounds(atom):
                for fact in _powers_of(context, bound):
                    ours, theirs = (split(term, lambda x, atom=atom: x is atom) for term in (gap, fact))
                    key = next(iter(split(part, lambda x, atom=atom: x is atom)))
                    if len(ours) > 2 or set(theirs) - set(ours) or key not in theirs or not (fact - key * theirs[key]).height + atom.height + bool(atom.args):
                        continue
                    scale = simplify(context, ours[key] * inverse(theirs[key]))
                    if context.is_nonzero(theirs[key]) and context.knows(scale):
                        yield "An assumption bounds one of the terms.", context, gap - scale * fact


def _powers_of(context: Context, bound: Poly) -> Iterator[Poly]:
    yield bound
    large = total(part for part in bound.parts() if part.lead > 0)
    if context.knows(small := large - bound, depth=1) and len(bound.terms) == 2:
        yield simplify(context, large * large - small * small)
