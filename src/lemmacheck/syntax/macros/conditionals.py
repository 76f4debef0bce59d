"""TeX's conditionals, and those of common packages. One that cannot be decided stays, with both its branches."""

import operator
import re
from collections.abc import Callable

from lemmacheck.syntax.macros.expander import UNDEFINED, Command, Expander
from lemmacheck.syntax.macros.meanings import NO_VALUE, TRUE, BuiltIn, Macro, Unknown
from lemmacheck.syntax.macros.tokens import Arguments, Token, Unreadable, is_blank, joined

Test = Callable[[Expander, Arguments], bool]

_COMPARISONS = {"<": operator.lt, "=": operator.eq, ">": operator.gt}
_UNDECIDED = "ifdim ifodd ifcase ifcat ifvmode ifhmode ifinner ifvoid ifhbox ifvbox ifeof ifpdf ifxetex ifluatex"


def _text(expander: Expander, arguments: Arguments) -> str:
    return joined(expander.expanded(arguments.required()))


def _same_meaning(expander: Expander, arguments: Arguments) -> bool:
    meanings = [expander.meaning(arguments.single().text) for _ in range(2)]
    empty = (BuiltIn(r"\empty"), BuiltIn(r"\@empty"))
    first, second = (Macro(()) if meaning in empty else meaning for meaning in meanings)
    if isinstance(first, Unknown) or isinstance(second, Unknown):
        raise Unreadable
    if first in UNDEFINED or second in UNDEFINED:
        return all(isinstance(meaning, BuiltIn) and meaning.name[0] == "\\" for meaning in meanings)
    return first == second


def _same_character(expander: Expander, arguments: Arguments) -> bool:
    r"""Also the tests for an empty argument, such as `\if\relax\detokenize{#1}\relax`."""
    found: list[str] = []
    while len(found) < 2:
        token = arguments.single()
        if token.text == r"\detokenize":
            found += ["text"] if arguments.required() else []
        elif token.text[0] != "\\" or token.text == r"\relax":
            found.append(token.text)
        elif isinstance(meaning := expander.meaning(token.text), Macro) and len(meaning.body) == 1:
            found.append(meaning.body[0])
        elif found and found[0][0] != "\\" and isinstance(meaning, BuiltIn):
            return False
        else:
            raise Unreadable
    return found[0] == found[1]


def _number(expander: Expander, arguments: Arguments) -> int:
    tokens = [arguments.single()]
    while arguments.at and arguments.stack[arguments.at - 1].text.isdigit():
        tokens.append(arguments.take())
    if not re.fullmatch("-?[0-9]{1,10}", digits := joined(expander.expanded(tokens))):
        raise Unreadable
    return int(digits)


def _compares(expander: Expander, arguments: Arguments) -> bool:
    left, compare = _number(expander, arguments), _COMPARISONS.get(arguments.single().text)
    if not compare:
        raise Unreadable
    return compare(left, _number(expander, arguments))


def _is_named(expander: Expander, arguments: Arguments) -> bool:
    return expander.is_defined("\\" + joined(expander.expanded(arguments.until(r"\endcsname"))))


def _cannot_tell(expander: Expander, arguments: Arguments) -> bool:
    raise Unreadable


_TESTS: dict[str, Test] = {
    r"\iftrue": lambda expander, arguments: True,
    r"\iffalse": lambda expander, arguments: False,
    r"\ifmmode": lambda expander, arguments: expander.math,
    r"\ifdefined": lambda expander, arguments: expander.is_defined(arguments.single().text),
    r"\ifcsname": _is_named,
    r"\ifx": _same_meaning,
    r"\if": _same_character,
    r"\ifnum": _compares,
    **{rf"\{name}": _cannot_tell for name in _UNDECIDED.split()},
}


def _opens_conditional(expander: Expander, name: str, arguments: Arguments) -> bool:
    meaning = expander.meaning(name)
    if not isinstance(meaning, BuiltIn):
        return False
    # A package's own switch is known by its name, and by having no arguments.
    foreign = name.startswith(r"\if") and name not in (r"\iff", *_CHOICES) and arguments.peek() != "{"
    return meaning.name in _TESTS or foreign


def _skip_branch(expander: Expander, arguments: Arguments) -> str:
    depth, arguments.farthest = 0, 0
    while True:
        text = arguments.take().text
        if text in (r"\else", r"\fi") and not depth:
            return text
        if text == r"\newif":
            arguments.single()
        elif text == r"\fi":
            depth -= 1
        elif text[0] == "\\":
            depth += _opens_conditional(expander, text, arguments)


def _conditional(expander: Expander, token: Token, arguments: Arguments) -> None:
    try:
        holds = _TESTS[token.text](expander, arguments)
    except Unreadable:
        expander.conditionals.append(False)
        raise
    if holds or _skip_branch(expander, arguments) == r"\else":
        expander.conditionals.append(True)


def _end_of_branch(expander: Expander, token: Token, arguments: Arguments) -> None:
    decided = bool(expander.conditionals) and expander.conditionals[-1]
    if token.text == r"\else" and decided:
        _skip_branch(expander, arguments)
    if expander.conditionals and (decided or token.text == r"\fi"):
        expander.conditionals.pop()
    if not decided:
        raise Unreadable


def _new_if(expander: Expander, token: Token, arguments: Arguments) -> None:
    name = arguments.name().removeprefix(r"\if") if token.text == r"\newif" else arguments.name()
    expander.define(rf"\if{name}", BuiltIn(r"\iffalse"))
    for value in ("true", "false"):
        expander.define(rf"\{name}{value}", Macro((r"\let", rf"\if{name}", rf"\if{value}")))


def _set_switch(expander: Expander, token: Token, arguments: Arguments) -> None:
    name = arguments.name()
    value = arguments.name().lower() if token.text.startswith(r"\set") else token.text
    expander.define(rf"\if{name}", BuiltIn(r"\iftrue" if value.endswith("true") else r"\iffalse"))


def _switch(expander: Expander, arguments: Arguments) -> bool:
    meaning = expander.meaning(rf"\if{arguments.name()}")
    if meaning not in (BuiltIn(r"\iftrue"), BuiltIn(r"\iffalse")):
        raise Unreadable
    return meaning == BuiltIn(r"\iftrue")


def _equal(expander: Expander, arguments: Arguments) -> bool:
    return _text(expander, arguments) == _text(expander, arguments)


def _empty(expander: Expander, arguments: Arguments) -> bool:
    return all(is_blank(token.text) for token in arguments.required())


def _undefined(expander: Expander, arguments: Arguments) -> bool:
    return not expander.is_defined("\\" + _text(expander, arguments).removeprefix("\\"))


def _defined(expander: Expander, arguments: Arguments) -> bool:
    return expander.is_defined(arguments.name())


def _if_then_else(expander: Expander, arguments: Arguments) -> bool:
    test = Arguments.of(arguments.required())
    negated = test.accept(r"\not") or test.accept(r"\NOT")
    known: dict[str, Test] = {r"\equal": _equal, r"\boolean": _switch, r"\isempty": _empty}
    known[r"\isundefined"] = lambda expander, test: not _defined(expander, test)
    holds = known[test.single().text](expander, test) if test.peek() in known else _compares(expander, test)
    if test.peek():
        raise Unreadable
    return holds != negated


# Commands that take their branches as arguments: the test, and which branches follow it.
_CHOICES: dict[str, tuple[Test, str]] = {
    r"\ifthenelse": (_if_then_else, "TF"),
    r"\@ifundefined": (_undefined, "TF"),
    r"\ifcsundef": (_undefined, "TF"),
    r"\ifdef": (_defined, "TF"),
    r"\ifundef": (_defined, "FT"),
    r"\notblank": (_empty, "FT"),
    **dict.fromkeys((r"\ifstrempty", r"\ifblank", r"\@ifmtarg", r"\@ifempty"), (_empty, "TF")),
    **dict.fromkeys((r"\ifstrequal", r"\IfStrEq"), (_equal, "TF")),
    **dict.fromkeys((r"\iftoggle", r"\ifbool"), (_switch, "TF")),
    **dict.fromkeys((r"\nottoggle", r"\notbool"), (_switch, "FT")),
}
for _branches in ("TF", "T", "F"):
    _CHOICES[rf"\IfBoolean{_branches}"] = (lambda expander, arguments: arguments.name() == TRUE, _branches)
    _CHOICES[rf"\IfValue{_branches}"] = (lambda expander, arguments: arguments.name() != NO_VALUE, _branches)
    _CHOICES[rf"\IfNoValue{_branches}"] = (lambda expander, arguments: arguments.name() == NO_VALUE, _branches)


def _choice(expander: Expander, token: Token, arguments: Arguments) -> list[Token]:
    test, branches = _CHOICES[token.text]
    holds = test(expander, arguments)
    return {branch: arguments.required() for branch in branches}.get("T" if holds else "F", [])


def _look_ahead(expander: Expander, token: Token, arguments: Arguments) -> list[Token]:
    wanted = "*" if token.text == r"\@ifstar" else arguments.name()
    present, absent = arguments.required(), arguments.required()
    if token.text == r"\@ifstar":
        return present if arguments.accept("*") else absent
    return present if arguments.peek() == {r"\bgroup": "{"}.get(wanted, wanted) else absent


EXPANDABLE: dict[str, Command] = {
    **dict.fromkeys(_TESTS, _conditional),
    **dict.fromkeys((r"\else", r"\fi"), _end_of_branch),
    **dict.fromkeys(_CHOICES, _choice),
}
COMMANDS: dict[str, Command] = {
    **dict.fromkeys((r"\newif", r"\newboolean", r"\provideboolean", r"\newbool", r"\newtoggle"), _new_if),
    **dict.fromkeys((r"\setboolean", r"\setbool", r"\settoggle"), _set_switch),
    **dict.fromkeys((r"\toggletrue", r"\togglefalse", r"\booltrue", r"\boolfalse"), _set_switch),
    **dict.fromkeys((r"\@ifstar", r"\@ifnextchar", r"\kernel@ifnextchar"), _look_ahead),
}
