"""Sorts the words in a formula: those that only comment on it, and those that say where it holds."""

import re

_LONGEST = 300
_RELATION = r"[<>=≤≥≠∈]|\\(?:leq?|geq?|neq?|in|[lg]eqslant|prec|succ|preceq|succeq)(?![A-Za-z])"
_RESTRICTS = re.compile(
    rf"""{_RELATION}|\b(?:if|for|when|whenever|where|provided|assum(?:e|ing)|suppose|given|unless|only|except
    |let|up\ to|positive|negative|non-?(?:negative|zero)|large|small|integers?|even|odd|constants?
    |probability|w\.?h\.?p|w\.p
    |distribution|law|in\ expectation|asymptotically|approximately|roughly|eventually)\b""",
    re.IGNORECASE | re.VERBOSE,
)
# A reason, a reference, a label such as (ii), or the name of a result or of a property.
_COMMENTS = re.compile(
    r"""(?i:by|from|using|use|via|see|cf|since|because|as|due|apply(?:ing)?|eq|def|a\.s|almost\ surely)\b.*
    | [A-Z][A-Za-z]\S*(?:\s+(?:[-–A-Z0-9(\\$&+]\S*|and|of))*
    | [a-z] | [ivx]+ | [A-Z]?\.?[0-9][0-9.]*[a-z]?'* | [A-Z]
    | [*⋆†]+ | \\(?:star|ast|dagger|(?:eq)?ref\b.*)
    | .*\b(?:inequality|identity|definition|lemma|theorem|property|rule|bound|hypothesis|step|[a-z]+(?:ity|ness|ence))
    | (?:(?:entry|component|coordinate|element|point)-?wise
    |rearrang|telescop|expand|simplify|complet|cancel|substitut).*""",
    re.VERBOSE | re.DOTALL,
)
_CONDITION = re.compile(
    r"""(?:\s|\\[ ,;]|~)*+(?P<open>\(?)\s*+
    (?P<word>(?:for\ (?:all|any|every|each)|for|if|whenever|when|provided(?:\ that)?|assuming|assume|given|where)\b)?
    (?:\s|\\[ ,;]|~)*+(?P<formula>\$[^$]+\$|(?:\\[A-Za-z]++|[^A-Za-z$]|[A-Za-z](?![A-Za-z]))*?)
    \s*+(?P<close>\)?)[.,]?\s*+""",
    re.VERBOSE,
)


def is_comment(words: str) -> bool:
    """Whether the words can be dropped and leave the same claim."""
    inside = words.strip().rstrip(".,").strip("()[]$ ")
    return not inside or (
        len(inside) <= _LONGEST and bool(_COMMENTS.fullmatch(inside)) and not _RESTRICTS.search(inside)
    )


def changes_relation(label: str) -> bool:
    """Whether a label makes it another relation, such as equality in distribution, or puts a condition on it."""
    return bool(_RESTRICTS.search(label) or re.fullmatch(r"(\\[a-z]+|[{}\s])*(?<![A-Za-z])[dDpPL][{}\s]*", label))


def side_condition(words: str) -> tuple[str, int, int] | None:
    """For `if` or `(for $x > 0$)`: the word, and where the condition starts and ends if it is among the words."""
    found = _CONDITION.fullmatch(words) if len(words) <= _LONGEST else None
    if not found or (found["formula"] and not re.search(_RELATION, found["formula"])):
        return None
    start, stop = found.span("formula")
    if found["close"] and not found["open"]:
        stop = found.end("close")
    if (found["open"] and not found["close"]) or not (found["word"] or (found["open"] and found["formula"])):
        return None
    fence = words.startswith("$", start)
    return (found["word"] or "given").split()[0], start + fence, stop - fence
