"""Writes the claims behind a scan as a claim file, on which `check` gives the same answers."""

import json
from collections import Counter
from typing import Any

from lemmacheck.scan.findings import Scan

_EXPECTED = {"verified": "proved", "tested": "holds", "slip": "refuted"}


def claim_file(scan: Scan) -> str:
    tables, count = [], Counter[str]()
    for finding in scan.findings:
        if finding.status not in _EXPECTED or finding.claim is None:
            continue
        place = f"{finding.step.span.file}:{finding.step.span.line}"
        count[place] += 1
        name = place + f"#{count[place]}" * (count[place] > 1)
        about = {"source": place, "relation": "step", "note": finding.reading}
        tables.append(_table(name, about | finding.claim | {"expect": _EXPECTED[finding.status]}))
        if finding.repaired_claim:
            about = {"source": place, "relation": "repair", "note": finding.repair}
            tables.append(_table(f"{name} repaired", about | finding.repaired_claim))
    return "\n".join(tables)


def _table(name: str, keys: dict[str, Any]) -> str:
    return f"[{_value(name)}]\n" + "".join(f"{key} = {_value(value)}\n" for key, value in keys.items() if value)


def _value(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_value(key)} = {_value(item)}" for key, item in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False, indent=2 if isinstance(value, list) else None)
