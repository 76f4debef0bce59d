"""Damaged copies of a claim: a relation reversed, a constant moved, an assumption dropped."""

import ast
import copy
import random
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

from lemmacheck.claims.asymptotic import AsymptoticClaim
from lemmacheck.claims.claim import Claim, TextClaim, texts_of
from lemmacheck.claims.load import load_file
from lemmacheck.engine import mutations
from lemmacheck.errors import ClaimError
from lemmacheck.syntax.tree import Compare, call, conjuncts, number

REVERSED, MOVED, DROPPED = "relation reversed", "constant moved", "assumption dropped"
MOST_PER_CLAIM = {REVERSED: 1, MOVED: 1, DROPPED: 2}
MOVE = Fraction(1, 10)
FACTORS = (1 - MOVE, 1 + MOVE)


@dataclass(frozen=True)
class Mutant:
    """A moved constant has two `versions`, down and up, since one of them usually just weakens the claim."""

    original: Claim
    kind: str
    change: str
    versions: Sequence[Claim | ClaimError]


def mutants_of(claims: Sequence[Claim], scratch: Path) -> list[Mutant]:
    """A few for each claim, in order. Python's mutants are written as files under `scratch`."""
    return [
        Mutant(claim, kind, change, versions)
        for index, claim in enumerate(claims)
        for kind, change, versions in (
            _of_text(claim) if isinstance(claim, TextClaim) else _of_function(claim, scratch / str(index))
        )
    ]


def _a_few(claim, edits):
    """Chosen by the claim's id alone, so that editing one claim leaves the others' mutants as they were."""
    for kind, options in edits.items():
        chosen = random.Random(f"{claim.id} {kind}").sample(options, min(len(options), MOST_PER_CLAIM[kind]))
        yield from ((kind, change, versions) for change, versions in chosen)


def _of_text(claim):
    statement = claim.written
    is_link = claim.is_part_of_chain and not getattr(claim, "links", ())
    # A link carries the assumptions of its whole chain, so those are dropped from the chain's ends only.
    dropped = [] if is_link else mutations.without_each_assumption(statement)
    edits = {
        REVERSED: [(edit.description, [edit.statement]) for edit in mutations.with_relations_reversed(statement)],
        MOVED: [] if isinstance(claim, AsymptoticClaim) else list(_moved_in_text(statement)),
        DROPPED: [(f"without {edit.description}", [edit.statement]) for edit in dropped],
    }
    for kind, change, statements in _a_few(claim, edits):
        yield kind, change, [_restated(claim, edited) for edited in statements]


def _restated(claim, statement):
    if isinstance(claim, AsymptoticClaim):
        return AsymptoticClaim(id=claim.id, effort=claim.effort, exists=claim.exists, **texts_of(statement))
    return claim.restated(statement)


def _moved_in_text(statement):
    """Each number of the goal. A goal with none has the unwritten factor 1 of its last term moved."""
    literals = mutations.literals(statement.goal)
    for literal in literals:
        versions = [mutations.with_literal(statement, literal, literal.value * factor) for factor in FACTORS]
        yield f"{float(literal.value):g} moved", versions
    *others, last = conjuncts(statement.goal)
    if not literals and isinstance(last, Compare) and last.terms[-1] != number(0) and not _is_abstract(statement):
        scaled = [replace(last, terms=(*last.terms[:-1], call("*", number(f), last.terms[-1]))) for f in FACTORS]
        goals = [call("and", *others, part) if others else part for part in scaled]
        yield "right side scaled", [replace(statement, goal=goal) for goal in goals]


def _is_abstract(statement):
    """Points of a bare set cannot be scaled."""
    return any(kind.kind == "set" for kind in statement.variables.values())


_OPPOSITES = {ast.Lt: ast.Gt, ast.LtE: ast.GtE, ast.Eq: ast.NotEq}
_OPPOSITES |= {opposite: op for op, opposite in _OPPOSITES.items()}


def _of_function(claim, folder):
    """Appends the damaged functions to a copy of the claim's file, in a copy of its folder, and loads that."""
    path = Path(claim.file)
    module = ast.parse(path.read_text())
    function = next(node for node in module.body if getattr(node, "name", "") == claim.function.__name__)
    chosen = list(_a_few(claim, _function_edits(function)))
    for serial, version in enumerate(version for _, _, versions in chosen for version in versions):
        version.name = f"mutant_{serial}"
        module.body.append(version)
    shutil.copytree(path.parent, folder)
    (folder / path.name).write_text(ast.unparse(module))
    loaded = load_file(folder / path.name)
    by_id = {entry.id: entry for entry in loaded if isinstance(entry, Claim)}
    for kind, change, versions in chosen:
        yield kind, change, [by_id.get(version.name.replace("_", "-"), loaded[-1]) for version in versions]


def _function_edits(function):
    results = [node.value for node in ast.walk(function) if isinstance(node, ast.Return) and node.value]
    asserted = [found for result in results for found in _asserted(result)]
    literals = [literal for relation in asserted for literal in _literals(relation)]
    sides = [relation.comparators[-1] for relation in asserted]
    scalable = [(f"{literal.value:g} moved", literal) for literal in literals] or [
        ("right side scaled", side) for side in sides if not isinstance(side, ast.Constant)
    ]
    assumptions = [node for node in ast.walk(function) if _is_call(node, "assume")]
    return {
        REVERSED: [
            (f"{ast.unparse(relation)} reversed", [_with(function, relation, _reversed(relation))])
            for relation in asserted
        ],
        MOVED: [
            (change, [_with(function, old, ast.BinOp(ast.Constant(float(f)), ast.Mult(), old)) for f in FACTORS])
            for change, old in scalable
        ],
        DROPPED: [
            (f"without {ast.unparse(node.args[0])}", [_with(function, node, ast.Constant(None))])
            for node in assumptions
        ],
    }


def _is_call(node, name):
    return isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2] == name


def _asserted(node) -> Iterator[ast.Compare]:
    """The comparisons that a returned value asserts, as against those that it merely branches on."""
    if isinstance(node, ast.Compare):
        yield from [node] if type(node.ops[-1]) in _OPPOSITES else []
    elif not isinstance(node, ast.UnaryOp | ast.comprehension):
        for child in node.args[1:] if _is_call(node, "where") else ast.iter_child_nodes(node):
            yield from _asserted(child)


def _literals(node) -> Iterator[ast.Constant]:
    """Numbers in the arithmetic of a relation: not 0, an exponent, an index, or a whole argument of a call."""
    match node:
        case ast.Constant(value) if value and type(value) in (int, float):
            yield node
        case ast.BinOp(base, ast.Pow()):
            yield from _literals(base)
        case ast.Call(_, arguments) if not (_is_call(node, "range") or _is_call(node, "arange")):
            for argument in arguments:
                yield from [] if isinstance(argument, ast.Constant) or _is_counting(argument) else _literals(argument)
        case ast.BinOp() | ast.UnaryOp() | ast.Compare():
            for child in ast.iter_child_nodes(node):
                yield from _literals(child)


def _is_counting(node):
    """An argument such as m + 1 is most often a count, which a factor would turn into bad input."""
    match node:
        case ast.BinOp(ast.Name(), ast.Add() | ast.Sub(), ast.Constant(int())):
            return True
    return False


def _reversed(relation):
    return ast.Compare(relation.left, [*relation.ops[:-1], _OPPOSITES[type(relation.ops[-1])]()], relation.comparators)


def _with(function, old, new):
    """A copy of the function with one node replaced: deepcopy takes what its memo holds for a node as its copy."""
    return copy.deepcopy(function, {id(old): new})
