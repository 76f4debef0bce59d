"""Gives a sum that only names its index the range that the sums near it have."""

import bisect
import re
from collections import defaultdict

from lemmacheck.reading.latex.tokens import GROUP

_OPERATOR = r"(?P<operator>\\(?:sum|prod|max|min|sup|inf)\s*(?:\\limits\s*)?)"
_BARE_INDEX = re.compile(_OPERATOR + r"_\s*(?:\{\s*(?P<index>[a-z])\s*\}|(?P<alone>[a-z]))(?!\s*\^)")
_RANGE = re.compile(
    rf"{_OPERATOR}(?P<below>_(?=\{{\s*(?P<index>[a-z])\s*(?:[=<>]|\\(?:in|[lgn]eq?)\b)){GROUP}(?:\s*\^\s*(?:{GROUP}|\w))?)"
)
_WHOLE_RANGE = re.compile(r"_[a-z](=1\^[ndKNTH]|\\in(\[[ndKNTH]\]|\\mathcal[ASXY]))")
# In sentences and displays.
_REACH = 30


class Ranges:
    def __init__(self) -> None:
        # For each index, where an operator gives it a range, and the scripts that do.
        self.ranges: dict[str, list[tuple[int, str]]] = defaultdict(list)

    def note(self, latex: str, position: int) -> None:
        for found in _RANGE.finditer(latex):
            self.ranges[found["index"]].append((position, found[0][found.start("below") - found.start() :]))

    def completed(self, latex: str, position: int) -> str:
        r"""`\sum_i` runs over all that there is, if the sums near it agree on what that is."""

        def whole(found: re.Match[str]) -> str:
            ranges = self.ranges.get(found["index"] or found["alone"], [])
            first, last = (bisect.bisect(ranges, (position + end * _REACH, "")) for end in (-1, 1))
            near = [text for _, text in ranges[first:last]]
            spellings = {re.sub(r"[\s{}]", "", text) for text in near}
            is_agreed = len(near) > 1 and len(spellings) == 1 and _WHOLE_RANGE.fullmatch(spellings.pop())
            return f"{found['operator']}{near[0]} " if is_agreed else found[0]

        return _BARE_INDEX.sub(whole, latex)
