"""What a command can mean: a macro with its parameters, another name of a built-in, or something unknown."""

from dataclasses import dataclass
from typing import Literal

from lemmacheck.syntax.macros.tokens import Arguments, Token, Unreadable, is_blank, tokenise

NO_VALUE = r"\NoValue"
TRUE, FALSE = r"\BooleanTrue", r"\BooleanFalse"


@dataclass(frozen=True)
class Parameter:
    """`marks` are the brackets of an optional argument, the token of a flag or a script, or a delimiter."""

    kind: Literal["required", "optional", "bracketed", "flag", "script", "delimited"]
    marks: tuple[str, ...] = ()
    default: tuple[str, ...] = (NO_VALUE,)

    def read(self, arguments: Arguments, call: Token) -> list[Token]:
        if self.kind == "required":
            return arguments.required()
        if self.kind == "flag":
            return [call._replace(text=TRUE if arguments.accept(self.marks[0]) else FALSE)]
        if self.kind == "delimited":
            if self.marks == (" ",):
                return _word(arguments)
            return _unbraced(arguments.until(*self.marks))
        if not arguments.accept(self.marks[0]):
            return [call._replace(text=text) for text in self.default]
        if self.kind == "script":
            return arguments.required()
        nests = self.kind == "bracketed" and self.marks[0] != "{"
        return _unbraced(arguments.until(self.marks[1], opener=self.marks[0] if nests else ""))


REQUIRED = Parameter("required")


@dataclass(frozen=True)
class Macro:
    body: tuple[str, ...]
    parameters: tuple[Parameter, ...] = ()
    prefix: tuple[str, ...] = ()

    def called(self, name: Token, arguments: Arguments) -> list[Token]:
        if not all(arguments.accept(text) for text in self.prefix):
            raise Unreadable
        values = [parameter.read(arguments, name) for parameter in self.parameters]
        start, end = name.start, name.end
        if arguments.at < len(arguments.stack):
            end = max(end, arguments.stack[arguments.at].end)
        result: list[Token] = []
        for text in self.body:
            if text[0] != "#" or text == "#":
                result.append(Token(text, start, end))
            elif text == "##":
                result.append(Token("#", start, end))
            elif int(text[1]) <= len(values):
                result += values[int(text[1]) - 1]
            else:
                raise Unreadable
        return result


@dataclass(frozen=True)
class BuiltIn:
    r"""What `name` meant before the author changed it, as after `\let\oldsqrt\sqrt`."""

    name: str


@dataclass(frozen=True)
class Unknown:
    """The author defined the command, but what it stands for cannot be told without TeX."""

    reason: str


Meaning = Macro | BuiltIn | Unknown


def texts(tokens: list[Token]) -> tuple[str, ...]:
    """A body or a parameter text, in which the `##1` of an outer definition has become `#1`."""
    result: list[str] = []
    for text, _, _ in tokens:
        if result and result[-1] == "#" and text in "123456789#":
            result[-1] += text
        elif text[0] != "%":
            result.append(" " if text.isspace() else text)
    return tuple(result)


def template(text: str) -> tuple[str, ...]:
    return texts(tokenise(text))


def _word(arguments: Arguments) -> list[Token]:
    word = [arguments.single()]
    while not is_blank((token := arguments.take()).text):
        word.append(token)
    return word


def _unbraced(tokens: list[Token]) -> list[Token]:
    """TeX takes the braces off a delimited argument that is one group."""
    if len(tokens) < 2 or tokens[0].text != "{":
        return tokens
    inner = Arguments.of(tokens)
    group = inner.required()
    return tokens if inner.at else group
