"""Exact evaluation of a claim's lowered form at a point. It guides search, and certifies nothing."""

import functools
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from flint import ctx, fmpq, fmpz

from lemmacheck.errors import ClaimError
from lemmacheck.judge.ruling import Outcome
from lemmacheck.judge.witnesses import as_text
from lemmacheck.lowering import constant_node
from lemmacheck.terms import exact
from lemmacheck.terms.entries import boxed
from lemmacheck.terms.exact import PRECISIONS, UNDEFINED, Arithmetic
from lemmacheck.terms.graph import Node
from lemmacheck.terms.instance import Instance, Variable, Witness

_OUTCOMES: dict[Any, Outcome] = {True: "satisfied", False: "violated", UNDEFINED: "undefined"}
_FRACTION = re.compile(r"(-?[0-9]+)(?:/(0*[1-9][0-9]*))?")
_ROWS = (list, tuple, np.ndarray)


@dataclass(frozen=True)
class Trial:
    outcome: Outcome
    witness: Witness


def try_point(instance: Instance, witness: Witness, most_bits: int = PRECISIONS[-1]) -> Trial:
    """The witness needs only the instance's variables. Raises ClaimError if it is malformed."""
    if instance.is_empty:
        return Trial("outside", witness)
    outcome: Outcome = "undecided"
    for bits in (bits for bits in PRECISIONS if bits <= most_bits and outcome == "undecided"):
        with ctx.workprec(bits):
            arithmetic = Arithmetic(settle_ties=bits > PRECISIONS[0])
            outcome = outcome_at(instance, inputs_of(instance, witness, arithmetic), arithmetic, {})
    return Trial(outcome, completed(instance, witness))


def completed(instance: Instance, witness: Witness) -> Witness:
    complete = {name: as_text(value) for name, value in instance.fixed.items()}
    # An integer such as 10^1000 reads better as it was given.
    long = [name for name, value in instance.fixed.items() if isinstance(value, int) and abs(value) > 10**20]
    names = (*(variable.name for variable in instance.variables), *long)
    return complete | {name: as_text(witness[name]) for name in names if name in witness}


def inputs_of(instance: Instance, witness: Witness, arithmetic: Arithmetic) -> dict[str, Any]:
    constants: dict[Node, Any] = {}
    return {v.name: _evaluated(_parsed(v, witness), arithmetic, constants) for v in instance.variables}


def outcome_at(
    instance: Instance, inputs: Mapping[str, Any], arithmetic: Arithmetic, values: dict[Node, Any]
) -> Outcome:
    """The outcome at the working precision. It leaves the values of the nodes that it needed in `values`."""
    in_doubt = False
    for given in inputs.values():
        for value in given.flat if isinstance(given, np.ndarray) else [given]:
            if not exact.is_number(value):
                return "outside" if value is UNDEFINED else "undecided"
    for condition in (*instance.memberships, *instance.assumptions):
        truth = exact.evaluate([condition], inputs, arithmetic, values)[condition]
        if truth is False or truth is UNDEFINED:
            return "outside"
        in_doubt |= truth is not True
    if in_doubt:
        return "undecided"
    truth = exact.evaluate([instance.goal], inputs, arithmetic, values)[instance.goal]
    return _OUTCOMES.get(truth, "undecided")


def _parsed(variable: Variable, witness: Witness) -> np.ndarray:
    """Each entry as an fmpq or, where it is more than a fraction, as a node."""
    if variable.name not in witness:
        raise ClaimError(f"the witness has no value for `{variable.name}`", "Give every variable, sizes too.")
    wanted = f"nested lists of shape {list(variable.shape)}" if variable.shape else "a single number"
    misshapen = ClaimError(f"the witness gives `{variable.name}` the wrong shape", f"Give {wanted}.")
    texts = [witness[variable.name]]
    for length in variable.shape:
        if any(not isinstance(row, _ROWS) or len(row) != length for row in texts):
            raise misshapen
        texts = [text for row in texts for text in row]
    if any(isinstance(text, (list, tuple, dict)) for text in texts):
        raise misshapen
    entries = [_entry(str(text), f"witness.{variable.name}") for text in texts]
    if any(isinstance(entry, Node) and entry.shape for entry in entries):
        raise misshapen
    return boxed(entries, variable.shape)


@functools.lru_cache(maxsize=512)
def _entry(text: str, field: str) -> Any:
    plain = _FRACTION.fullmatch(text)
    return fmpq(fmpz(plain[1]), fmpz(plain[2] or 1)) if plain else constant_node(text, field)


def _evaluated(entries: np.ndarray, arithmetic: Arithmetic, constants: dict[Node, Any]) -> Any:
    exact.evaluate([entry for entry in entries.flat if isinstance(entry, Node)], {}, arithmetic, constants)
    return boxed([constants[x] if isinstance(x, Node) else x for x in entries.flat], entries.shape)[()]


def approximate(text: Any) -> Any:
    """The nearest floats to a witness's value, for plots and as starting points."""
    if isinstance(text, list):
        return np.array([approximate(item) for item in text], dtype=float)
    entry = _entry(str(text), "value")
    value = exact.constant(entry) if isinstance(entry, Node) else entry
    return float(exact.ball(value)) if exact.is_number(value) else math.nan
