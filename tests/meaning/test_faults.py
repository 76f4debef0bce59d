import tomllib
from pathlib import Path

import pytest

from lemmacheck import ClaimError
from lemmacheck.claims.tables import claims_in_table
from lemmacheck.engine.running import preload, run_claim
from lemmacheck.engine.settings import Settings

TABLES = tomllib.loads(Path(__file__).with_name("faults.toml").read_text("utf-8"))


@pytest.mark.parametrize("name", TABLES)
def test_the_verdict_is_what_a_reader_would_say(name):
    table = TABLES[name]
    if (note := table.get("note", "")).startswith("refused: "):
        with pytest.raises(ClaimError, match=note.removeprefix("refused: ")):
            claim = claims_in_table(name, table)[-1]
            claim.validate()
            raise run_claim(claim, Settings(effort=0.15)).error or AssertionError("it was not refused")
    else:
        preload()
        result = run_claim(claims_in_table(name, table)[-1], Settings(effort=0.15))
        assert result.status == 0, result
