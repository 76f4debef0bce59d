"""A scan's alarms in SARIF 2.1.0, which code scanning and editors read."""

import json
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from lemmacheck.output.papers import messages
from lemmacheck.output.papers.linting import message
from lemmacheck.output.sealing import SIGNATURE
from lemmacheck.scan.documents.model import Span
from lemmacheck.scan.findings import Finding, Scan

_RULES = {
    "slip": "A step is refuted with a certificate, and a small edit makes it hold.",
    "doubt": "A step is worth a look, on weaker evidence.",
    "expectation": "A step is not as its `% lemmacheck: expect` comment asks.",
}


def sarif(scan: Scan, folder: str) -> str:
    def location(span: Span) -> dict[str, Any]:
        path = messages.path_of(span, folder)
        uri = Path(path).as_uri() if Path(path).is_absolute() else quote(path)
        region = {"startLine": span.line, "endLine": span.end_line, "snippet": {"text": span.source}}
        return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}

    def result(finding: Finding) -> dict[str, Any]:
        facts = [location(f.span) | {"id": i, "message": _text(f.reading)} for i, f in enumerate(finding.facts)]
        return {
            "ruleId": finding.status if finding.status in _RULES else "expectation",
            "level": messages.level(finding),
            "message": _text(message(finding, folder)),
            "locations": [location(finding.step.span)],
            "relatedLocations": facts,
        }

    notes = [{"message": _text(p.message), "locations": [location(p.span)]} for p in scan.document.problems]
    rules = [{"id": name, "shortDescription": {"text": text}} for name, text in _RULES.items()]
    run = {
        "properties": {"origin": SIGNATURE, "totals": dict(scan.totals)},
        "tool": {"driver": {"name": "lemmacheck", "version": version("lemmacheck"), "rules": rules}},
        "invocations": [{"executionSuccessful": not scan.faults, "toolExecutionNotifications": notes}],
        "results": list(map(result, messages.alarms(scan))),
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=1) + "\n"


def _text(text: str) -> dict[str, str]:
    """In a message, braces hold arguments, and brackets before a parenthesis make a link."""
    return {"text": text.replace("{", "{{").replace("}", "}}").replace("](", "] (")}
