"""The commands that define macros, environments and kinds of theorem."""

import re
from collections.abc import Iterator

from lemmacheck.syntax.macros.expander import Command, Expander
from lemmacheck.syntax.macros.meanings import REQUIRED, Macro, Meaning, Parameter, Unknown, template, texts
from lemmacheck.syntax.macros.tokens import Arguments, Token, Unreadable, joined

_SIZED = (Parameter("flag", ("*",)), Parameter("optional", ("[", "]")))


def _command_name(expander: Expander, arguments: Arguments) -> str:
    tokens = arguments.required()
    name = joined(expander.expanded(tokens) if tokens and tokens[0].text == r"\csname" else tokens)
    if not re.fullmatch(r"\\[^\s\\{}]+|\\\\|\\[{}]", name):
        raise Unreadable
    return name


def _counted(arguments: Arguments) -> tuple[Parameter, ...]:
    """LaTeX's `[2][default]`."""
    count = joined(arguments.optional() or []) or "0"
    if not re.fullmatch("[0-9]", count):
        raise Unreadable
    default = arguments.optional()
    if default is None:
        return (REQUIRED,) * int(count)
    return (Parameter("optional", ("[", "]"), texts(default)), *(REQUIRED,) * (int(count) - 1))


def _specified(specification: Arguments) -> Iterator[Parameter]:
    """The letters of xparse, such as `s O{default} m`."""
    while specification.peek():
        letter = specification.single().text
        if letter == "m":
            yield REQUIRED
        elif letter in ("s", "t"):
            yield Parameter("flag", ("*" if letter == "s" else specification.name(),))
        elif letter == "e":
            yield from (Parameter("script", (mark,)) for mark in texts(specification.required()) if mark != " ")
        elif letter in "oOgGdDrR":
            brackets = {"o": "[]", "g": "{}"}.get(letter.lower()) or (specification.name(), specification.name())
            default = [texts(specification.required())] if letter.isupper() else []
            yield Parameter("bracketed", tuple(brackets), *default)
        elif letter not in "+!":
            raise Unreadable


def _document_macro(specification: list[Token], body: list[Token]) -> Meaning:
    try:
        return Macro(texts(body), tuple(_specified(Arguments.of(specification))))
    except Unreadable:
        return Unknown(f"its arguments are of a kind that is not read: {joined(specification)}")


def _declare(expander: Expander, command: str, name: str, meaning: Meaning) -> None:
    """As in LaTeX, a command that is new or provided leaves an earlier definition standing."""
    if not (command.lower().startswith((r"\new", r"\provide")) and expander.is_defined(name)):
        expander.define(name, meaning)


def _new_command(expander: Expander, token: Token, arguments: Arguments) -> None:
    arguments.accept("*")
    name, parameters = _command_name(expander, arguments), _counted(arguments)
    _declare(expander, token.text, name, Macro(texts(arguments.required()), parameters))


def _document_command(expander: Expander, token: Token, arguments: Arguments) -> None:
    name = _command_name(expander, arguments)
    _declare(expander, token.text, name, _document_macro(arguments.required(), arguments.required()))


def _def(expander: Expander, token: Token, arguments: Arguments) -> None:
    if token.text.startswith((r"\cs", r"\@name")):
        name = "\\" + joined(expander.expanded(arguments.required())).replace(" ", "")
    else:
        name = arguments.single().text
    pattern = list(texts(arguments.until("{")))
    body = arguments.until("}")
    if token.text.endswith(("edef", "xdef")) and token.text != r"\@namedef":
        body = expander.expanded(body)
    marks: list[list[str]] = [[]]
    for text in pattern[1:] if pattern[:1] == [" "] else pattern:
        if text[0] == "#":
            marks.append([])
        else:
            marks[-1].append(text)
    parameters = tuple(Parameter("delimited", tuple(mark)) if mark else REQUIRED for mark in marks[1:])
    expander.globally |= token.text.endswith(("gdef", "xdef"))
    prefix = tuple(text for text in marks[0] if text != " ")
    unread = Unknown("its last argument ends at a brace")
    expander.define(name, unread if "#" in pattern else Macro(texts(body), parameters, prefix))


def _let(expander: Expander, token: Token, arguments: Arguments) -> None:
    name = _command_name(expander, arguments)
    arguments.accept("=")
    target = arguments.single().text if token.text == r"\let" else arguments.name()
    expander.define(name, expander.meaning(target) if target.startswith("\\") else Macro((target,)))


def _operator(expander: Expander, token: Token, arguments: Arguments) -> None:
    star = ("*",) if arguments.accept("*") else ()
    name = _command_name(expander, arguments)
    expander.define(name, Macro((r"\operatorname", *star, "{", *texts(arguments.required()), "}")))


def _paired_delimiter(expander: Expander, token: Token, arguments: Arguments) -> None:
    r"""Every size becomes `\left` and `\right`, which leave no doubt about which bar closes which."""
    name, with_body, with_ends = _command_name(expander, arguments), "X" in token.text, token.text.endswith("PP")
    parameters = _counted(arguments) if with_body else (REQUIRED,)
    before = texts(arguments.required()) if with_ends else ()
    left, right = template(arguments.name() or "."), template(arguments.name() or ".")
    after = texts(arguments.required()) if with_ends else ()
    inner = texts(arguments.required()) if with_body else ("#1",)
    body = (*before, r"\left", *left, " ", *inner, " ", r"\right", *right, *after)
    renamed = {f"#{number}": f"#{number + len(_SIZED)}" for number in range(1, 8)} | {r"\delimsize": r"\middle"}
    expander.define(name, Macro(tuple(renamed.get(text, text) for text in body), _SIZED + parameters))


def _environment(expander: Expander, token: Token, arguments: Arguments) -> None:
    r"""As in LaTeX, the environment `name` is the macros `\name` and `\endname`."""
    arguments.accept("*")
    name = arguments.name()
    if "Document" in token.text:
        opening = _document_macro(arguments.required(), arguments.required())
    else:
        parameters = _counted(arguments)
        opening = Macro(texts(arguments.required()), parameters)
    closing = tuple(text for text in texts(arguments.required()) if text[0] != "#")
    if rf"\{name}" not in expander.kept:
        expander.define(rf"\{name}", opening)
        expander.define(rf"\end{name}", Macro(closing))


def _collecting_environment(expander: Expander, token: Token, arguments: Arguments) -> None:
    r"""One whose body is `\BODY`. `\excludecomment` makes one that drops its body."""
    name = arguments.name()
    parameters = () if token.text == r"\excludecomment" else _counted(arguments)
    code = () if token.text == r"\excludecomment" else texts(arguments.required())
    end = template(rf"\end{{{name}}}")
    body = tuple(f"#{len(parameters) + 1}" if text == r"\BODY" else text for text in code)
    expander.define(rf"\{name}", Macro(body + end, (*parameters, Parameter("delimited", end))))
    expander.define(rf"\end{name}", Macro(()))


def _theorem(expander: Expander, token: Token, arguments: Arguments) -> None:
    arguments.accept("*")
    options = joined(arguments.optional() or [])
    name = joined(expander.expanded(arguments.required()))
    options += "," + joined(arguments.optional() or [])
    if token.text == r"\declaretheorem":
        titled = re.search(r"\b(?:name|title|heading)\s*=\s*\{?([^,}]+)", options)
        expander.theorems[name] = titled[1].strip() if titled else name
    else:
        expander.theorems[name] = joined(expander.expanded(arguments.required()))


def _symbol(expander: Expander, token: Token, arguments: Arguments) -> None:
    """A symbol taken from a font replaces an earlier macro of that name."""
    name = _command_name(expander, arguments)
    if expander.is_defined(name):
        expander.define(name, Unknown("it is a symbol of a font"))


def _global(expander: Expander, token: Token, arguments: Arguments) -> None:
    expander.globally = arguments.peek() in (*_DEFINERS, r"\long", r"\expandafter")


def _checked(command: Command) -> Command:
    def define(expander: Expander, token: Token, arguments: Arguments) -> None:
        arguments.math = False
        try:
            command(expander, token, arguments)
        except Unreadable:
            expander.malformed.append(token)
            raise

    return define


_BY_NAMES: dict[str, Command] = {
    "newcommand renewcommand providecommand DeclareRobustCommand newrobustcmd renewrobustcmd": _new_command,
    "NewDocumentCommand RenewDocumentCommand ProvideDocumentCommand DeclareDocumentCommand": _document_command,
    "NewExpandableDocumentCommand DeclareExpandableDocumentCommand": _document_command,
    "def gdef edef xdef protected@edef csdef csgdef csedef csxdef @namedef": _def,
    "let LetLtxMacro NewCommandCopy RenewCommandCopy DeclareCommandCopy": _let,
    "DeclareMathOperator": _operator,
    "DeclarePairedDelimiter DeclarePairedDelimiterX DeclarePairedDelimiterXPP": _paired_delimiter,
    "newenvironment renewenvironment NewDocumentEnvironment RenewDocumentEnvironment": _environment,
    "NewEnviron RenewEnviron excludecomment": _collecting_environment,
    "newtheorem spnewtheorem declaretheorem newmdtheoremenv newtcbtheorem newshadetheorem": _theorem,
    "DeclareMathSymbol": _symbol,
}
_DEFINERS = {rf"\{name}": _checked(command) for names, command in _BY_NAMES.items() for name in names.split()}
COMMANDS: dict[str, Command] = _DEFINERS | {r"\global": _global}
