"""Proves the lemmas of ML theory papers, or finds a small counterexample and certifies it.

Names are imported on first use, so that the command line and the pytest plugin start without NumPy.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lemmacheck.api import check, lemma, scan_paper
    from lemmacheck.claims.python.claims import claim
    from lemmacheck.claims.python.runs import assume, largest
    from lemmacheck.claims.python.statistics import expectation, probability
    from lemmacheck.claims.python.traced import exact
    from lemmacheck.claims.verdict import Verdict
    from lemmacheck.errors import ClaimError

__all__ = ["ClaimError", "Verdict", "check", "lemma", "scan_paper"]
__all__ += ["assume", "claim", "exact", "expectation", "largest", "probability"]

_HOMES = {
    "check": "api",
    "lemma": "api",
    "scan_paper": "api",
    "ClaimError": "errors",
    "Verdict": "claims.verdict",
    "claim": "claims.python.claims",
    "assume": "claims.python.runs",
    "largest": "claims.python.runs",
    "exact": "claims.python.traced",
    "expectation": "claims.python.statistics",
    "probability": "claims.python.statistics",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'lemmacheck' has no attribute {name!r}")
    return getattr(importlib.import_module(f"lemmacheck.{_HOMES[name]}"), name)
