"""Lays a witness's laws and functions out as small tables."""

from typing import Any

from lemmacheck.claims.certify import Certificate
from lemmacheck.claims.claim import Claim, TextClaim
from lemmacheck.claims.description import nested
from lemmacheck.claims.verdict import Table
from lemmacheck.meaning.interpolation import explicit_function, sample_names
from lemmacheck.syntax.types import FUNCTION_CLASSES, LAW, Type


def tables_of(claim: Claim, certificate: Certificate) -> tuple[Table, ...]:
    if not isinstance(claim, TextClaim) or not certificate.evidence:
        return ()
    values = {**certificate.evidence.others, **certificate.witness}
    variables = claim.written.variables
    tables = [_function(name, kind, values) for name, kind in variables.items() if kind.kind in FUNCTION_CLASSES]
    if LAW in values:
        names = (LAW, *(name for name, kind in variables.items() if kind.kind == "random"))
        rows = tuple(
            (str(i + 1), *map(nested, row)) for i, row in enumerate(zip(*(values[name] for name in names), strict=True))
        )
        tables.append(Table("The law", ("outcome", "probability", *names[1:]), rows, names))
    return tuple(table for table in tables if table.rows)


def _function(name: str, kind: Type, values: dict[str, Any]) -> Table:
    rows: list[tuple[str, ...]] = []
    covered: list[str] = []
    while (names := sample_names(name, len(rows)))[1] in values:
        is_minimiser = names[2] not in values and kind.kind != "lipschitz"
        point, value, gradient = (nested(values.get(key, "0 (argmin)" if is_minimiser else "")) for key in names)
        rows.append((str(len(rows) + 1), point, value, gradient))
        covered += names
    title = f"{name}(x) is {explicit_function(kind)}"
    return Table(title, ("i", "x_i", "f_i", "g_i"), tuple(rows), tuple(covered))
