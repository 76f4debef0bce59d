"""Text as it is pasted from papers and PDFs: each row gets its one reading, or a refusal that names the cause.

In pasted.txt a line with `@` gives the keys of the rows below it. A row is `key text  ::  reading`, where the reading
is the end of what `read as` shows, or after `!` words of the refusal. The rows are model-written and model-labelled.
"""

import tomllib
from pathlib import Path

import pytest

from lemmacheck.claims.tables import claims_in_table
from lemmacheck.errors import ClaimError


def rows():
    keys = {}
    for line in Path(__file__).with_name("pasted.txt").read_text("utf-8").splitlines():
        if line.startswith("@"):
            keys = tomllib.loads(line[1:].replace(" ;; ", "\n"))
        elif line and not line.startswith("#"):
            written, wanted = line.split("  ::  ")
            key, _, text = written.replace("⏎", "\n").replace("⇥", "\t").partition(" ")
            yield pytest.param(keys | {"claim": "0 == 0"} if key == "assume" else keys, key, text, wanted, id=written)


@pytest.mark.parametrize(("keys", "key", "text", "wanted"), list(rows()))
def test_pasted_text_is_read_rightly_or_refused(keys, key, text, wanted):
    table = keys | {key: text}
    if wanted.startswith("!"):
        with pytest.raises(ClaimError) as raised:
            claims_in_table("row", table)
        assert wanted[1:] in str(raised.value) and raised.value.remedy and raised.value.place
    else:
        assert claims_in_table("row", table)[-1].reading.removesuffix(": 0 == 0").endswith(wanted)
