"""A claim: a statement, with its name, its source and what is expected of it."""

import contextlib
import hashlib
import json
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from lemmacheck.errors import ClaimError
from lemmacheck.judge.ruling import integer_at
from lemmacheck.lowering import NeedsValue, constant_node, lower, shape_names, validate
from lemmacheck.lowering.forms import expand
from lemmacheck.meaning.inference import Typing
from lemmacheck.meaning.statements import typed
from lemmacheck.reading.statements import read_statement
from lemmacheck.syntax.printer import show
from lemmacheck.syntax.statement import Statement
from lemmacheck.syntax.tokens import spelled_out
from lemmacheck.syntax.tree import Name
from lemmacheck.terms.instance import Instance, Witness


@dataclass(frozen=True, kw_only=True, eq=False)
class Claim(ABC):
    id: str = "claim"
    file: str | None = None
    line: int | None = None
    source: str = ""
    note: str = ""
    relation: str = ""
    # For reports: the result of the paper that it is about, and the ids of the claims that it mends.
    about: str = ""
    repairs: tuple[str, ...] = ()
    expect: str = "holds"
    witness: Witness | None = None
    method: str = ""
    # Multiplies the default count of steps.
    effort: float = 1
    # The ids of the claims that this one relies on, and those claims once they are found.
    uses: tuple[str, ...] = ()
    used: list["Claim"] = field(default_factory=list, repr=False)
    # For the two ends of a chain: its links, and whether proofs of them all prove this claim.
    links: tuple["Claim", ...] = field(default=(), repr=False)
    follows_from_links: bool = False

    @property
    @abstractmethod
    def reading(self) -> str:
        """The claim as it was read, with all variables and their types."""

    @property
    @abstractmethod
    def wording(self) -> Any:
        """What the user wrote of the mathematics, as JSON. It must not depend on this program's version."""

    @abstractmethod
    def instance_at(self, witness: Witness) -> Instance:
        """The instance that the witness's discrete choices select. Raises ClaimError if they are missing or invalid."""

    @abstractmethod
    def validate(self) -> None:
        """Raises ClaimError for bad input that reading alone does not show."""

    @property
    def remarks(self) -> list[str]:
        return []

    @property
    def fingerprint(self) -> str:
        """Tells a stored witness that its statement has changed. Spacing does not count."""
        text = json.dumps(self.wording, sort_keys=True, ensure_ascii=False)
        return "sha256:" + hashlib.sha256("".join(text.split()).encode()).hexdigest()


@dataclass(frozen=True, kw_only=True, eq=False)
class TextClaim(Claim):
    """A claim in the claim language."""

    claim: str
    assume: tuple[str, ...] = ()
    types: Mapping[str, str] = field(default_factory=dict)
    let: tuple[str, ...] = ()
    # For `explain`: the constant whose sharp value is wanted, and the values that matter in practice.
    best: str = ""
    typical: Witness = field(default_factory=dict)
    is_part_of_chain: bool = False

    @cached_property
    def typing(self) -> Typing:
        """Of the statement that the judge reads, and that search and the provers start from."""
        return typed(read_statement(self.claim, self.assume, self.types, self.let))

    @cached_property
    def written(self) -> Statement:
        """The statement in the user's own terms."""
        return self.typing.statement

    @cached_property
    def statement(self) -> Statement:
        """The statement in the core language, which is what search and the provers see."""
        return expand(self.typing)

    @property
    def reading(self) -> str:
        return str(self.written)

    @property
    def wording(self) -> Any:
        def squeezed(texts: Any) -> list[str]:
            return ["".join(text.split()) for text in texts]

        types = dict(zip(self.types, squeezed(self.types.values()), strict=True))
        return {
            "for": types,
            "let": squeezed(self.let),
            "assume": squeezed(self.assume),
            "claim": squeezed([self.claim]),
        }

    @property
    def remarks(self) -> list[str]:
        if self.is_part_of_chain:
            return []
        return [f"`{name}` is used once and constrained nowhere: is it a typo?" for name in self.written.likely_typos()]

    def restated(self, statement: Statement) -> "TextClaim":
        """Another statement under this claim's name, with no file of its own and no witness."""
        return TextClaim(id=self.id, method=self.method, effort=self.effort, **texts_of(statement))

    @cached_property
    def structure(self) -> list[str]:
        """The integers that shape the graph."""
        return validate(self.statement)

    def validate(self) -> None:
        _ = self.structure

    def completed(self, proposal: Witness) -> Witness:
        """A user's witness in the claim's own spelling of names, with the sizes that its arrays show."""
        variables = self.statement.variables
        names = {spelled_out(name): name for name in variables}
        witness = {names.get(spelled_out(name), name): value for name, value in proposal.items()}
        for name, kind in variables.items():
            value = witness.get(name)
            for size in kind.sizes:
                if isinstance(value, list) and value:
                    if isinstance(size, Name):
                        witness.setdefault(size.name, str(len(value)))
                    value = value[0]
        if self.written.has_tables or self.written.has_wide_loops:
            with contextlib.suppress(ClaimError, NeedsValue):
                # With no wish given a tie goes to the first, and with no hint a "for all" is tried at 0.
                optional = [v for v in self.instance_at(witness).variables if re.match(r"argmin\.|.*\.at_*$", v.name)]
                return {v.name: np.full(v.shape, "0").tolist() for v in optional} | witness
        return witness

    def with_auxiliaries(self, witness: Witness) -> Witness:
        """With the integers that only the rewritten statement has."""
        missing = {name: part for name, part in self.statement.auxiliary.items() if name not in witness}
        return witness | {name: str(integer_at(self.typing, witness, part) or 0) for name, part in missing.items()}

    def instance_at(self, witness: Witness) -> Instance:
        witness = self.with_auxiliaries(witness)
        integers = [name for name, kind in self.statement.variables.items() if kind.kind == "int" and not kind.span]
        fixed = {}
        for name in dict.fromkeys([*shape_names(self.statement), *integers]):
            if name not in witness:
                raise ClaimError(f"the witness has no value for `{name}`", "Give every variable, sizes too.")
            value = (
                None if isinstance(witness[name], list) else constant_node(str(witness[name]), f"witness.{name}").value
            )
            if value is not None and value.denominator == 1:
                fixed[name] = int(value)
            elif name in self.structure:
                raise ClaimError(f"the witness gives `{name}` a value that is no integer", "Give a whole number.")
        instance = lower(self.statement, fixed, with_terms=True)
        # Search leaves some integers open, and a function then has values for the branches of both.
        extra = {name for name in witness if ".value" in name} - {variable.name for variable in instance.variables}
        if extra and not instance.is_empty:
            with contextlib.suppress(NeedsValue):
                return lower(self.statement, {name: fixed[name] for name in self.structure}, with_terms=True)
        return instance


def texts_of(statement: Statement) -> dict[str, Any]:
    """The fields of a TextClaim that read back as this statement."""
    return {
        "claim": show(statement.goal),
        "assume": tuple(map(show, statement.assumptions)),
        "types": {name: str(kind) for name, kind in statement.variables.items()},
        "let": tuple(text for let in statement.definitions for text in let.texts),
    }
