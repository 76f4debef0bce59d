"""The rest of TeX that macros lean on: the order of expansion, loops, groups, environments and modes."""

from lemmacheck.syntax.macros.expander import Command, Expander
from lemmacheck.syntax.macros.meanings import Macro
from lemmacheck.syntax.macros.tokens import DISPLAYS, Arguments, Token, Unreadable, is_blank, joined, written_at

# Built-ins that take a macro without braces as one whole argument, by their number of arguments.
_TAKES_WHOLE = {
    **dict.fromkeys("frac dfrac tfrac cfrac nicefrac sfrac binom dbinom tbinom overset underset stackrel".split(), 2),
    **dict.fromkeys("hat tilde bar vec dot ddot check breve widehat widetilde overline underline sqrt".split(), 1),
    **dict.fromkeys("mathbf mathrm mathcal mathbb mathsf mathit mathscr mathfrak bm boldsymbol pmb".split(), 1),
}


def _expand_after(expander: Expander, token: Token, arguments: Arguments) -> list[Token]:
    first, second = arguments.single(), arguments.single()
    arguments.commit()
    expander.depth += 1
    try:
        if not expander.step(second):
            expander.stack.append(second)
    finally:
        expander.depth -= 1
    arguments.at = len(expander.stack)
    return [first]


def _no_expand(expander: Expander, token: Token, arguments: Arguments) -> None:
    if expander.depth:
        expander.output += arguments.required() if token.text == r"\unexpanded" else [arguments.single()]


def _named(expander: Expander, token: Token, arguments: Arguments) -> list[Token]:
    tokens = arguments.until(r"\endcsname", opener=r"\csname") if token.text == r"\csname" else arguments.required()
    name = joined(expander.expanded(tokens)).replace(" ", "")
    if not name or "\\" in name:
        raise Unreadable
    return [Token("\\" + name, token.start, max(token.end, arguments.stack[arguments.at].end))]


def _items(tokens: list[Token]) -> list[list[Token]]:
    """A list with commas, in which `A,...,Z` is a range of characters."""
    listed, items = Arguments.of([*tokens, Token(",", 0, 0)]), []
    while listed.at:
        items.append([token for token in listed.until(",") if not is_blank(token.text)])
    spelled = [joined(item) for item in items]
    if "..." not in spelled:
        return [item for item in items if item]
    if len(spelled) != 3 or len(spelled[0]) != 1 or len(spelled[2]) != 1 or not (spelled[0] + spelled[2]).isascii():
        raise Unreadable
    return [[items[0][0]._replace(text=chr(code))] for code in range(ord(spelled[0]), ord(spelled[2]) + 1)]


def _loop(expander: Expander, token: Token, arguments: Arguments) -> list[Token]:
    variable = arguments.single()
    if token.text == r"\foreach":
        if not arguments.accept("in"):
            raise Unreadable
        items = _items(expander.expanded(arguments.required()))
    elif not (arguments.accept(":") and arguments.accept("=")):
        raise Unreadable
    elif token.text == r"\@for":
        items = _items(expander.expanded(arguments.until(r"\do")))
    else:
        listed, items = Arguments.of(arguments.until(r"\do")), []
        while listed.peek():
            items.append(listed.required())
    body = arguments.required()
    expander.charge(token, len(items) * len(body))
    define, opening, closing = written_at(token, r"\def{}")
    turns = [[define, variable, opening, *item, closing, *body] for item in items]
    if token.text == r"\foreach":
        turns = [[opening, *turn, closing] for turn in turns]
    return [token for turn in turns for token in turn]


def _for_list(expander: Expander, token: Token, arguments: Arguments) -> list[Token]:
    handler = arguments.required() if token.text == r"\forcsvlist" else written_at(token, r"\do")
    items, (opening, closing) = _items(arguments.required()), written_at(token, "{}")
    expander.charge(token, len(items) * len(handler))
    return [token for item in items for token in (*handler, opening, *item, closing)]


def _ensure_math(expander: Expander, token: Token, arguments: Arguments) -> list[Token]:
    formula = arguments.required()
    closing = arguments.stack[arguments.at]._replace(text=r"\)")
    return formula if expander.math else [token._replace(text=r"\("), *formula, closing]


def _whole_arguments(expander: Expander, token: Token, arguments: Arguments) -> list[Token]:
    r"""Braces the macro in `\frac\a2`, whose parts would otherwise become two arguments."""
    result, braced = [], False
    for _ in range(_TAKES_WHOLE[token.text[1:]]):
        following = arguments.peek()
        meaning, first = expander.meanings.get(following), arguments.at
        if isinstance(meaning, Macro) and not meaning.parameters:
            macro, braced = arguments.single(), True
            result += [macro._replace(text="{"), macro, macro._replace(text="}")]
        elif following:
            size = len(arguments.stack)
            arguments.required()
            result += arguments.stack[arguments.at : first + len(arguments.stack) - size][::-1]
    if not braced:
        raise Unreadable
    expander.output.append(token)
    return result


def _begin(expander: Expander, token: Token, arguments: Arguments) -> list[Token]:
    r"""Makes `\begin{name}` one token. In a formula, an author's environment leaves only its code."""
    name = joined(expander.expanded(arguments.required()))
    whole = Token(rf"{token.text}{{{name}}}", token.start, max(token.end, arguments.stack[arguments.at].end))
    own = isinstance(expander.meanings.get(rf"\{name}"), Macro) and rf"\end{name}" in expander.meanings
    if token.text == r"\end":
        leaving = [whole._replace(text=text) for text in (r"\lemmacheck@leave", whole.text)]
        return [whole._replace(text=rf"\end{name}"), *leaving] if own else leaving
    if not (own and expander.math):
        expander.output.append(whole)
    expander.open(rf"\end{{{name}}}", expander.math or name in DISPLAYS or name == "math")
    return [whole._replace(text=rf"\{name}")] if own else []


def _leave(expander: Expander, token: Token, arguments: Arguments) -> None:
    end = arguments.take()
    expander.close(end.text)
    if not (expander.math and rf"\end{end.text[5:-1]}" in expander.meanings):
        expander.output.append(end)


def _bare_environment(expander: Expander, token: Token, arguments: Arguments) -> list[Token]:
    r"""`\align` and `\endalign`, as an author's environment calls them."""
    name = token.text[1:].removeprefix("end")
    return written_at(token, rf"\end{{{name}}}" if token.text.startswith(r"\end") else rf"\begin{{{name}}}")


def _group(expander: Expander, token: Token, arguments: Arguments) -> None:
    if token.text == r"\begingroup":
        expander.open(r"\endgroup", expander.math)
    else:
        expander.close(r"\endgroup")


EXPANDABLE: dict[str, Command] = {
    r"\expandafter": _expand_after,
    **dict.fromkeys((r"\noexpand", r"\unexpanded"), _no_expand),
    **dict.fromkeys((r"\csname", r"\csuse", r"\@nameuse"), _named),
    r"\@firstofone": lambda expander, token, arguments: arguments.required(),
    r"\@firstoftwo": lambda expander, token, arguments: [arguments.required(), arguments.required()][0],
    r"\@secondoftwo": lambda expander, token, arguments: [arguments.required(), arguments.required()][1],
}
_INVISIBLE = "relax protect xspace long protected makeatletter makeatother ignorespaces ignorespacesafterend unskip"
COMMANDS: dict[str, Command] = {
    **{rf"\{name}": lambda expander, token, arguments: None for name in _INVISIBLE.split()},
    **{rf"\{name}": _whole_arguments for name in _TAKES_WHOLE},
    **{rf"\{end}{name}": _bare_environment for name in DISPLAYS for end in ("", "end")},
    **dict.fromkeys((r"\(", r"\)", r"\[", r"\]"), lambda expander, token, arguments: expander.delimit(token)),
    **dict.fromkeys((r"\foreach", r"\@for", r"\@tfor"), _loop),
    **dict.fromkeys((r"\forcsvlist", r"\docsvlist"), _for_list),
    **dict.fromkeys((r"\begin", r"\end"), _begin),
    **dict.fromkeys((r"\begingroup", r"\endgroup"), _group),
    r"\lemmacheck@leave": _leave,
    r"\ensuremath": _ensure_math,
    r"\AtBeginDocument": lambda expander, token, arguments: arguments.required(),
}
