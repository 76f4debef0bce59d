"""Claims with known witnesses, so that the reports' tests need no search."""

import contextlib
import decimal
import io

import pytest

import lemmacheck


@pytest.fixture(scope="session")
def refuted():
    def claim_and_verdict(text, witness, **keys):
        claim = lemmacheck.lemma(text, witness=witness, **keys)
        verdict = lemmacheck.check(claim)
        assert verdict.kind == "refuted"
        return claim, verdict

    return claim_and_verdict


@pytest.fixture(scope="session")
def adam(refuted):
    return refuted(
        r"$2G\sqrt{S - g^2} + \frac{|g|}{\sqrt T} \le 2G\sqrt{S}$",
        {"T": "2", "G": "1", "g": "1/2", "S": "1"},
        id="adam",
        types={"T": "int"},
        assume=["T >= 1", "G >= 1", "abs(g) <= G", "g^2 <= S <= g^2 + (T - 1)*G^2"],
        relation="step",
        source="Kingma and Ba 2015",
    )


@pytest.fixture(scope="session")
def printed_by():
    def run(script):
        with contextlib.redirect_stdout(output := io.StringIO()), decimal.localcontext():
            exec(compile(script.encode(), "script.py", "exec"), {})
        return output.getvalue()

    return run
