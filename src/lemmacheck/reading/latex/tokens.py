"""Cuts LaTeX into the grammar's tokens: drops what is only layout, and settles which bars open and which close."""

import re
from collections.abc import Container
from dataclasses import dataclass

from lark import Token

from lemmacheck import limits
from lemmacheck.errors import ClaimError, Place, TooLarge, suggestion
from lemmacheck.reading.latex import vocabulary as words
from lemmacheck.syntax.tokens import plain_name, spelled_out

_WRAPPED = re.compile(r"\s*(\$\$?)(?P<body>.*)\1\s*", re.DOTALL)
_MARKS = {
    "star": r"\*|\\(?:ast|star)\b",
    "top": r"\\(?:top|intercal)\b|\\(?:mathsf|mathrm|text|textsf)\s*(?:\{T\}|T)|\\(?:rm|sf)\s+T",
    "'": r"\\prime\b",
    "plus": r"\+",
}
_ANY_MARK = "|".join(_MARKS.values())
_UPRIGHT = "|".join(map(re.escape, words.UPRIGHT))
_PIECE = re.compile(
    rf"""(?P<space>\s+|\\\s|%[^\n]*\n|\\(?:label|tag\*?|[hv]space\*?|[hv]?phantom|color|textcolor)\s*\{{
        (?:[^{{}}]|\{{[^{{}}]*\}})*\}})
    | (?P<row>\\\\(?:\[\s*-?[0-9.]+\s*(?:pt|mm|cm|ex|em)\s*\])?)
    | (?P<environment>\\(?P<end>begin|end)\s*\{{(?P<name>[A-Za-z]+)\*?\}})
    | (?P<mark>[\^_]\s*(?:\{{\s*(?:\\!\s*)?(?:{_ANY_MARK})\s*\}}|(?:{_ANY_MARK})))
    | (?P<entrywise>\^\s*\{{\s*\\(?:odot|circ)(?![A-Za-z]))
    | (?P<annotated>\\(?:overset|underset|stackrel)\s*\{{(?:[^{{}}]|\{{(?:[^{{}}]|\{{[^{{}}]*\}})*\}})*\}}\s*
        (?:\{{\s*(?P<braced>\\[A-Za-z]+|[<=>])\s*\}}|(?P<bare>\\[A-Za-z]+|[<=>])))
    | (?P<upright>(?:{_UPRIGHT})\*?\s*\{{(?P<words>(?:[^{{}}]|\{{[^{{}}]*\}})*)\}}
        |\{{\s*\\(?:rm|sf)\s(?P<old>[^{{}}]*)\}}|\\mathrm\s+(?P<single>[A-Za-z]))
    | (?P<font>\{{\s*\\(?P<face>bf|cal)(?![A-Za-z]))
    | (?P<sized>\\(?P<size>left|right|middle|[bB]igg?[lrm]?)(?![A-Za-z])\s*(?P<bracket>\\[A-Za-z]+|\\?.))
    | (?P<number>[0-9]{{1,3}}(?:(?:\{{,\}}|\\,)[0-9]{{3}})+(?![0-9])|[0-9]+(?:\.[0-9]+)?|\.[0-9]+)
    | (?P<letters>[A-Za-z]+)
    | (?P<command>\\arg\s*\\min\b|\\not\s*=|\\[A-Za-z]+|\\.|[<>:=]=|.)
    """,
    re.VERBOSE | re.DOTALL,
)
_SCIENTIFIC = re.compile("[eE][-+]?[0-9]")
_REMARK = re.compile(r"\(.*\)[.,]?|\[.*\]|(by|since|because|using)\b.*", re.IGNORECASE | re.DOTALL)
_ENDS_OPERAND = ("NUMBER", "LETTER", "WORD", "DOTS", "CLOSE", "MARK")
_STARTS_OPERAND = ("NUMBER", "LETTER", "WORD", "DECORATION", "PAIR", "ROOT", "INDEXED_ROOT", "OPEN")


@dataclass
class _Bracket:
    """An open bracket. `size` is None unless it is a bar that could as well have been a closing one."""

    kind: str
    position: int
    closer: str
    size: str | None = None
    labelled: bool = False


class Tokeniser:
    def __init__(self, text: str, field: str, names: Container[str]) -> None:
        self.text, self.field, self.names = text, field, names
        self.tokens: list[Token] = []
        self.open: list[_Bracket] = []
        self.offset = self.start = 0
        # A row break or a wide space, whose meaning depends on what follows it.
        self.gap = ""
        self.remark = False

    def error(self, problem: str, remedy: str, offset: int | None = None) -> ClaimError:
        return ClaimError(problem, remedy, Place(self.field, self.text, self.start if offset is None else offset))

    def run(self) -> list[Token]:
        if len(self.text) > limits.EXPRESSION_CHARACTERS:
            problem = f"the formula is longer than the limit of {limits.EXPRESSION_CHARACTERS:,} characters"
            raise TooLarge(problem, "Name its parts with `let`.", Place(self.field, self.text))
        wrapped = _WRAPPED.fullmatch(self.text)
        self.offset, stop = wrapped.span("body") if wrapped else (0, len(self.text))
        while found := _PIECE.match(self.text, self.offset, stop):
            self.start, self.offset = found.span()
            getattr(self, f"read_{found.lastgroup}")(found)
        if self.open:
            raise self.unclosed()
        self.drop_punctuation()
        return self.tokens

    @property
    def last(self) -> str:
        return self.tokens[-1].type if self.tokens else ""

    def emit(self, kind: str, value: str) -> None:
        gap, self.gap = self.gap, ""
        if self.remark and gap != "row" and kind != "CLOSE":
            raise self.error("a remark stands in the middle of the formula", "Remove the remark.")
        self.remark = False
        if kind in ("QUANTIFIER", "AND", "OR") or (kind == "RELATION" and gap == "row"):
            self.drop_punctuation()
        elif gap and self.last in _ENDS_OPERAND and (kind in _STARTS_OPERAND or self.begins_new_row(kind, gap)):
            self.tokens.append(Token("SEPARATOR", "row", self.start))
        self.tokens.append(Token(kind, value, self.start))

    def begins_new_row(self, kind: str, gap: str) -> bool:
        """Whether a sign after a row break opens an equation of its own, as in `\\ -a &= b`."""
        if kind != "SIGN":
            return False
        row = re.sub(r"_\{[^{}]*\}", "", self.text[self.start :].partition("\\\\")[0])
        continued = "&" in self.text[: self.start].rpartition("\\\\")[2] and gap == "row"
        return not continued and any(piece[0] in words.RELATIONS for piece in _PIECE.finditer(row))

    def within(self, *kinds: str) -> bool:
        return bool(self.open) and self.open[-1].closer in kinds

    def drop_punctuation(self) -> None:
        if self.last == "SEPARATOR" and self.tokens[-1] in (",", "row"):
            self.tokens.pop()

    def read_space(self, found: re.Match[str]) -> None:
        pass

    def read_row(self, found: re.Match[str]) -> None:
        if self.within("cases", "matrix"):
            self.drop_punctuation()
            self.remark = False
            self.emit("SEPARATOR", "row")
        else:
            self.gap = "row"

    def read_environment(self, found: re.Match[str]) -> None:
        name = found["name"]
        if name in words.TABLES:
            if found["end"] == "begin":
                self.opens(words.TABLES[name])
            else:
                self.drop_punctuation()
                self.closes(words.TABLES[name])
        elif name not in words.CHAINS:
            raise self.error(f"cannot read the environment `{name}`", "Use align, cases, pmatrix or bmatrix.")

    def read_mark(self, found: re.Match[str]) -> None:
        mark = next(name for name, pattern in _MARKS.items() if re.search(pattern, found[0]))
        if found[0][0] == "_" and mark in ("top", "'"):
            raise self.error("this mark belongs in a superscript", "Write ^ for _.")
        self.emit("MARK", "positive" if (found[0][0], mark) == ("_", "plus") else mark)

    def read_entrywise(self, found: re.Match[str]) -> None:
        self.emit("SCRIPT", "entrywise")
        self.opens("brace")

    def read_annotated(self, found: re.Match[str]) -> None:
        if (relation := found["braced"] or found["bare"]) not in words.RELATIONS:
            raise self.error("only a relation can carry a label", r"Write limits as in \max_{i}.")
        self.emit("RELATION", words.RELATIONS[relation])

    def read_upright(self, found: re.Match[str]) -> None:
        phrase = " ".join(re.sub(r"\\[,;! ]|~", " ", found["words"] or found["old"] or found["single"] or "").split())
        if self.within("cases") and phrase.rstrip(".,") in ("if", "for", "when", "otherwise", "else", "o.w"):
            if phrase[0] in "oe":
                self.emit("WORD", "otherwise")
        elif phrase in words.PHRASES:
            self.emit(*words.PHRASES[phrase])
        elif re.fullmatch(r"[A-Za-z][A-Za-z0-9]*(\\?_[A-Za-z0-9]+)*", phrase) and phrase not in _PROSE:
            self.emit("WORD", phrase.replace("\\", ""))
        elif _REMARK.fullmatch(phrase) and self.last in (*_ENDS_OPERAND, "SEPARATOR") and not _is_condition(phrase):
            self.remark = True
        elif phrase.strip(".,"):
            remedy = "Put conditions under `assume`, definitions under `let`, and remarks under `note`."
            raise self.error(f"cannot read the words `{phrase[:40]}`", remedy)

    def read_font(self, found: re.Match[str]) -> None:
        self.emit("DECORATION", words.FONTS[rf"\math{found['face']}"])
        self.opens("brace")

    def read_sized(self, found: re.Match[str]) -> None:
        size, bracket = found["size"], found["bracket"]
        opening, closing = size == "left" or size[-1] == "l", size == "right" or size[-1] == "r"
        if bracket == ".":
            return
        if bracket in ("<", ">"):
            bracket = r"\langle" if bracket == "<" else r"\rangle"
        if bracket not in words.BARS:
            self.command(bracket)
        elif opening or closing:
            (self.opens if opening else self.closes)(words.BARS[bracket])
        elif size == "middle" or size[-1] == "m":
            self.emit("SEPARATOR", words.BARS[bracket])
        else:
            self.bar(words.BARS[bracket], size)

    def read_number(self, found: re.Match[str]) -> None:
        digits = re.sub(r"[^0-9.]", "", found[0])
        if len(digits) > limits.LITERAL_DIGITS:
            problem = f"the number has more than the limit of {limits.LITERAL_DIGITS:,} digits"
            raise TooLarge(problem, "Write it as a power, such as 10^{5000}.", Place(self.field, self.text, self.start))
        if _SCIENTIFIC.match(self.text, self.offset) and self.last != "SCRIPT":
            raise self.error("LaTeX has no numbers like 1e-5", r"Write 10^{-5}, or 2 \cdot e - 5 for Euler's number.")
        if re.match("0[0-9]", digits) and self.last == "SEPARATOR":
            raise self.error("a comma cannot separate thousands", "Write 1000 or 1{,}000.")
        if self.last == "PAIR" and digits[:2].isdigit() and len(digits) > 1:
            digits, self.offset = digits[0], self.start + 1
        self.emit("NUMBER", digits)

    def read_letters(self, found: re.Match[str]) -> None:
        if len(found[0]) > 1 and found[0] in self.names and self.last not in ("SCRIPT", "DECORATION", "PAIR", "ROOT"):
            self.emit("WORD", found[0])
            return
        for self.start, letter in enumerate(found[0], self.start):  # noqa: B020
            self.emit("LETTER", letter)

    def read_command(self, found: re.Match[str]) -> None:
        self.command({r"\arg\min": r"\argmin", r"\not=": r"\ne"}.get("".join(found[0].split()), found[0]))

    def command(self, word: str) -> None:
        if word in words.FENCES or (word == r"\sqrt" and self.follows("[")):
            self.fenced(word)
        elif word in words.SIMPLE:
            self.emit(*words.SIMPLE[word])
        elif word in words.BARS:
            self.bar(words.BARS[word], "")
        elif word in words.OPENERS:
            self.opens(words.OPENERS[word])
        elif word in words.CLOSERS:
            self.closes(words.CLOSERS[word])
        elif word in ("{", "}"):
            (self.opens if word == "{" else self.closes)("brace")
        elif word == "&":
            self.column()
        elif word in (r"\quad", r"\qquad"):
            self.gap = self.gap or "space"
        elif word == "." and self.last in _ENDS_OPERAND and _ends_row(self.text, self.offset):
            self.emit("SEPARATOR", ",")
        elif re.fullmatch("[Α-Ωα-ω]", plain_name(word)):
            self.emit("LETTER", spelled_out(plain_name(word)))
        elif word not in words.IGNORED:
            known = [name for name in (*words.SIMPLE, *words.OPENERS, *words.CLOSERS) if len(name) > 2]
            macro = "If it is a macro of the paper, write out what it stands for. docs/latex.md lists what is read."
            raise self.error(f"cannot read `{word}`", words.ADVICE.get(word) or suggestion(word, known, macro))

    def follows(self, *characters: str) -> bool:
        return self.text[self.offset : self.offset + 80].lstrip().startswith(characters)

    def fenced(self, word: str) -> None:
        if word == r"\sqrt":
            self.emit("INDEXED_ROOT", "root")
            return
        if not self.follows("{"):
            raise self.error(f"`{word}` takes its argument in braces", f"Write {word}{{x}}.")
        self.offset = self.text.index("{", self.offset) + 1
        self.opens(words.FENCES[word], closer="brace")

    def column(self) -> None:
        if self.within("cases", "matrix"):
            self.drop_punctuation()
            self.emit("SEPARATOR", "&")
        else:
            self.gap = self.gap or "space"

    def opens(self, kind: str, closer: str = "", size: str | None = None) -> None:
        if len(self.open) >= limits.NESTING:
            problem = f"the formula nests deeper than the limit of {limits.NESTING}"
            raise TooLarge(problem, "Name its parts with `let`.", Place(self.field, self.text, self.start))
        labelled = self.text.endswith((r"\underbrace", r"\overbrace"), 0, self.start)
        self.emit("OPEN", kind)
        self.open.append(_Bracket(kind, len(self.tokens) - 1, closer or kind, size, labelled))

    def closes(self, kind: str) -> None:
        if self.open and self.open[-1].size is not None and self.open[-1].closer != kind:
            self.lone_bar()
        if not self.open:
            raise self.error("this bracket closes nothing", "Remove it, or add its opening bracket.")
        if not self.within(kind) and {kind, self.open[-1].closer} != {"(", "["}:
            raise self.unclosed()
        bracket = self.open.pop()
        self.emit("CLOSE", bracket.kind if kind == "brace" else kind)
        if bracket.labelled and (label := _LABEL.match(self.text, self.offset)):
            self.offset = label.end()

    def unclosed(self) -> ClaimError:
        remedy = r"Add its closing bracket. Between nested bars, use \left| and \right|."
        return self.error("this bracket is never closed", remedy, self.tokens[self.open[-1].position].start_pos)

    def lone_bar(self) -> None:
        """A bar with no partner between two operands separates them, as in KL(p \\| q)."""
        at = self.open[-1].position
        if at and self.tokens[at - 1].type in _ENDS_OPERAND:
            self.tokens[at] = self.tokens[at].update("SEPARATOR", self.open.pop().kind)

    def bar(self, kind: str, size: str) -> None:
        inner = self.open[-1] if self.open else None
        after_function = self.last == "WORD" and self.tokens[-1] in words.FUNCTIONS
        if inner and (inner.kind, inner.size) == (kind, size) and self.last in _ENDS_OPERAND and not after_function:
            self.closes(kind)
            return
        adjacent = (self.last, self.tokens[-1:]) == ("CLOSE", [kind])
        if self.last in _ENDS_OPERAND and not adjacent and self.follows("+", "-") and self.bar_in_term(kind):
            raise self.error("these bars can be paired in two ways", r"Mark the outer pair with \left| and \right|.")
        self.opens(kind, size=size)

    def bar_in_term(self, kind: str) -> bool:
        """Whether such a bar was closed earlier in this product, as in |2|x| - 1|."""
        for token in reversed(self.tokens):
            if token.type in ("SIGN", "RELATION", "SEPARATOR") or (token.type, token) == ("CLOSE", kind):
                return token.type == "CLOSE"
        return False


_PROSE = ("if", "for", "when", "where", "with", "then", "otherwise", "else", "whenever", "is", "as", "in", "iff")
_LABEL = re.compile(r"\s*[_^]\s*(\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}|[A-Za-z0-9])")
_ROW_END = re.compile(r"(\s|\\[,;!]|\\q?quad|&)*(\\\\|\\end|\\label|\\tag|\\nonumber|\\notag|\\qedhere|\$|\Z)")


def _ends_row(text: str, offset: int) -> bool:
    return bool(_ROW_END.match(text, offset))


def _is_condition(remark: str) -> bool:
    """A remark such as (for x > 0) restricts the claim, so it must not be dropped."""
    return bool(re.match(r"\W*(if|for|when|whenever|where|provided|assuming|with)\b", remark, re.IGNORECASE))
