"""Lays a witness's laws and functions out as small tables."""

from typing import Any

from lemmacheck.claims.certify import Certificate
from lemmacheck.claims.claim import Claim, TextClaim
from lemmacheck.claims.description import nested
from lemmacheck.claims.verdict import Table
from lemmacheck.meaning.interpolation import explicit_function, has_gradient, sample_names
from lemmacheck.syntax.types import LAW, Type


def tables_of(claim: Claim, certificate: Certificate) -> tuple[Table, ...]:
    if not isinstance(claim, TextClaim) or not certificate.evidence:
        return ()
    values = {**certificate.evidence.others, **certificate.witness}
    variables = claim.written.variables
    members = [key.removesuffix(".value1") for key in values if key.endswith(".value1")]
    kinds = {name: variables.get(name.partition("[")[0]) for name in members}
    tables = [_function(name, kind, values) if kind else _ties(values) for name, kind in kinds.items()]
    if LAW in values:
        names = (LAW, *(name for name, kind in variables.items() if kind.kind == "random"))
        rows = tuple(
            (str(i + 1), *map(nested, row)) for i, row in enumerate(zip(*(values[name] for name in names), strict=True))
        )
        tables.append(Table("The law", ("outcome", "probability", *names[1:]), rows, names))
    return tuple(tables)


def _function(name: str, kind: Type, values: dict[str, Any]) -> Table:
    rows: list[tuple[str, ...]] = []
    covered: list[str] = []
    while (names := sample_names(name, len(rows)))[1] in values:
        is_minimiser = names[2] not in values and has_gradient(kind)
        point, value, gradient = (nested(values.get(key, "0 (argmin)" if is_minimiser else "")) for key in names)
        rows.append((str(len(rows) + 1), point, value, gradient))
        covered += names
    header, title = ("i", "x_i", "f_i", "g_i")[: 3 + has_gradient(kind)], f"{name}(x) is {explicit_function(kind)}"
    if kind.kind == "convex_set":
        header, title = ("i", "x_i", "p_i"), f"{name} is the convex hull of the p_i, and p_i is the projection of x_i"
    return Table(title, header, tuple(row[: len(header)] for row in rows), tuple(covered))


def _ties(values: dict[str, Any]) -> Table:
    covered = [key for key in values if key.startswith("argmin.")]
    rows = {(nested(values[key]), values[key.replace("point", "value")]): None for key in covered if "point" in key}
    title = "Of tied minimisers, the one at the position wished for (from 0) is taken; argmax negates its costs"
    return Table(title, ("costs", "wish"), tuple(rows), tuple(covered))
