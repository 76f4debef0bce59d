"""The loop that expands tokens. It follows TeX's groups and modes, on which definitions and conditionals depend."""

from collections import Counter
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, field

from lemmacheck import limits
from lemmacheck.errors import TooLarge
from lemmacheck.syntax.macros.meanings import BuiltIn, Macro, Meaning, Unknown
from lemmacheck.syntax.macros.tokens import Arguments, Token, Unreadable, is_paragraph

Command = Callable[["Expander", Token, Arguments], list[Token] | None]
"""Reads its arguments, and gives the tokens to read in their place. It raises `Unreadable` to stay as it is."""

ENDLESS = f"it does not end within the limit of {limits.MACRO_TOKENS:,} tokens"
_LACKS_ARGUMENT = "an argument is missing, or its braces do not balance"
_COST_OF_A_CALL = 20
_CLOSERS = {"$": "$", "$$": "$$", r"\(": r"\)", r"\[": r"\]"}
_TEXT = frozenset(
    "\\" + name
    for name in "text textrm textnormal textup textit textbf textsf texttt textsc emph mbox hbox intertext "
    "shortintertext tag condition footnote".split()
)


@dataclass
class _Group:
    closer: str
    outer_math: bool
    outer_meanings: dict[str, Meaning | None] = field(default_factory=dict)


class _Endless(Exception):
    pass


class Expander:
    """`expandable` commands act everywhere, and `commands` only in the text itself. `kept` names ignore definitions."""

    def __init__(
        self, expandable: Mapping[str, Command], commands: Mapping[str, Command], kept: Container[str] = ()
    ) -> None:
        self.expandable, self.commands, self.kept = expandable, commands, kept
        self.meanings: dict[str, Meaning] = {}
        self.theorems: dict[str, str] = {}
        self.malformed: list[Token] = []
        # The author's macros that stay in the output, each with the reason.
        self.unexpanded: dict[Token, str] = {}
        self.math = self.globally = False
        self.stack: list[Token] = []
        self.output: list[Token] = []
        self.groups: list[_Group] = []
        # For each open conditional, whether it could be decided.
        self.conditionals: list[bool] = []
        self.depth = self.total_work = 0
        self.work: Counter[int] = Counter()
        # The call in the source that is being expanded, and how many conditionals were open at it.
        self.first_call, self.outer_conditionals = Token("", 0, 0), 0

    def run(self, tokens: list[Token]) -> list[Token]:
        outer = self.stack, self.output
        stack, output = self.stack, self.output = tokens[::-1], []
        try:
            while stack:
                token = stack.pop()
                first = token.text[0]
                if first == "\\":
                    self._guarded(token)
                elif first in "{}$" and not self.depth:
                    self.delimit(token)
                else:
                    if self.math and is_paragraph(token.text):
                        self._leave_formula()
                    output.append(token)
        finally:
            self.stack, self.output = outer
        return output

    def expanded(self, tokens: list[Token]) -> list[Token]:
        r"""Expands as `\edef` does: nothing is defined, opened or closed."""
        self.depth += 1
        try:
            return self.run(tokens)
        finally:
            self.depth -= 1

    def _guarded(self, token: Token) -> None:
        try:
            if not self.step(token):
                self.output.append(token)
                if meaning := self.meanings.get(token.text):
                    self.unexpanded[token] = meaning.reason if isinstance(meaning, Unknown) else _LACKS_ARGUMENT
        except _Endless:
            if self.depth:
                raise
            for tokens in (self.stack, self.output):
                while tokens and tokens[-1].start == token.start:
                    tokens.pop()
            del self.conditionals[self.outer_conditionals :]
            name = self.first_call
            if name.text in self.meanings:
                self.meanings[name.text] = Unknown(ENDLESS)
            self.unexpanded[name] = ENDLESS
            self.output.append(name)

    def step(self, token: Token) -> bool:
        """Expands one command once, and says whether there was anything to do."""
        meaning = self.meanings.get(token.text)
        name = meaning.name if isinstance(meaning, BuiltIn) else token.text
        command = self.expandable.get(name) or (None if self.depth else self.commands.get(name))
        if isinstance(meaning, Unknown) or not (meaning or command):
            return False
        if not self.depth and token.start not in self.work:
            self.first_call, self.outer_conditionals = token, len(self.conditionals)
        # A loop whose test cannot be decided opens one conditional after another.
        if max(self.depth, len(self.conditionals) - self.outer_conditionals) > limits.MACRO_NESTING:
            raise _Endless
        arguments, result = Arguments(self.stack, self.math), None
        try:
            if isinstance(meaning, Macro):
                result = meaning.called(token, arguments)
            elif command:
                result = command(self, token._replace(text=name), arguments)
            else:
                raise Unreadable
        except Unreadable:
            # A vain search for a closing brace is work, but no sign that this macro never ends.
            self.total_work += 4 * max(0, len(self.stack) - arguments.farthest)
            self.charge(token, 0)
            if name == token.text or (self.depth and name in self.meanings):
                return False
            self.output.append(token._replace(text=name))
            return True
        arguments.commit()
        self.stack += reversed(result or ())
        self.charge(token, len(result or ()) if meaning else 0)
        return True

    def charge(self, token: Token, size: int) -> None:
        self.work[token.start] += size + _COST_OF_A_CALL
        self.total_work += size + _COST_OF_A_CALL
        if self.total_work > limits.MACRO_TOKENS_IN_ALL:
            problem = f"the macros expand to more than the limit of {limits.MACRO_TOKENS_IN_ALL:,} tokens"
            raise TooLarge(problem, "Look for macros that call themselves, and for braces that are never closed.")
        if self.work[token.start] > limits.MACRO_TOKENS:
            raise _Endless

    def define(self, name: str, meaning: Meaning) -> None:
        globally, self.globally = self.globally, False
        if name in self.kept:
            return
        before = self.meanings.get(name)
        if not all(self.conditionals) and before not in (None, meaning):
            meaning = Unknown("its definition depends on a condition that only TeX can decide")
        if globally:
            for group in self.groups:
                group.outer_meanings.pop(name, None)
        elif self.groups:
            self.groups[-1].outer_meanings.setdefault(name, before)
        if meaning == BuiltIn(name):
            self.meanings.pop(name, None)
        else:
            self.meanings[name] = meaning

    def meaning(self, name: str) -> Meaning:
        return self.meanings.get(name) or BuiltIn(name)

    def is_defined(self, name: str) -> bool:
        return name in self.meanings and self.meanings[name] not in (BuiltIn(r"\relax"), *UNDEFINED)

    def open(self, closer: str, math: bool) -> None:
        self.groups.append(_Group(closer, self.math))
        self.math = math

    def close(self, closer: str) -> bool:
        """Closes the innermost such group, and any that were left open inside it."""
        nearest = self.groups[: -limits.NESTING - 1 : -1]
        depth = next((depth for depth, group in enumerate(nearest, 1) if group.closer == closer), 0)
        for group in nearest[:depth]:
            self.groups.pop()
            self.math = group.outer_math
            for name, meaning in group.outer_meanings.items():
                if meaning:
                    self.meanings[name] = meaning
                else:
                    self.meanings.pop(name, None)
        return depth > 0

    def delimit(self, token: Token) -> None:
        """Opens or closes a group or a formula. Two dollar signs that delimit a display become one token."""
        text = token.text
        if text == "{":
            before = [token.text for token in self.output[-2:] if not token.text.isspace() and token.text != "*"]
            self.open("}", self.math and not (before and before[-1] in _TEXT))
        elif text == "}":
            if self.groups and self.groups[-1].closer == "}":
                self.close("}")
        elif text in (r"\)", r"\]"):
            self.close(text)
        elif not (text == "$" and self.math and self.close("$")):
            if text == "$" and self.stack and self.stack[-1].text == "$":
                token = Token("$$", token.start, self.stack.pop().end)
            if not (token.text == "$$" and self.close("$$")):
                self.open(_CLOSERS[token.text], True)
        self.output.append(token)

    def _leave_formula(self) -> None:
        for closer in _CLOSERS.values():
            self.close(closer)


UNDEFINED = tuple(BuiltIn(name) for name in (r"\undefined", r"\@undefined", r"\UNDEFINED"))
