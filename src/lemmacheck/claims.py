"""A claim: a statement, with its name, its source and what is expected of it."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from lemmacheck.errors import ClaimError
from lemmacheck.language.instance import Instance, Witness
from lemmacheck.language.reader import read_statement
from lemmacheck.language.statement import Statement
from lemmacheck.lowering import constant_node, lower, shape_names, validate


@dataclass(frozen=True, kw_only=True, eq=False)
class Claim(ABC):
    id: str = "claim"
    file: str | None = None
    line: int | None = None
    source: str = ""
    note: str = ""
    relation: str = ""
    expect: str = "holds"
    witness: Witness | None = None
    method: str = ""
    # Multiplies the default count of steps.
    effort: float = 1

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

    @cached_property
    def written(self) -> Statement:
        """The statement in the user's own terms."""
        return read_statement(self.claim, self.assume, self.types, self.let)

    @cached_property
    def statement(self) -> Statement:
        """The statement in the core language, which is what search and the provers see."""
        return self.written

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
        return [f"`{name}` is used once and constrained nowhere: is it a typo?" for name in self.written.likely_typos()]

    @cached_property
    def structure(self) -> list[str]:
        """The integers that shape the graph."""
        return validate(self.statement)

    def validate(self) -> None:
        _ = self.structure

    def instance_at(self, witness: Witness) -> Instance:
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
        return lower(self.statement, fixed, with_terms=True)
