"""Prints a tree in the claim language, with the brackets that its reading needs."""

from decimal import Decimal
from fractions import Fraction

from lemmacheck.syntax.tree import (
    Call,
    Compare,
    Constant,
    Each,
    Expr,
    Loop,
    Name,
    Number,
    Term,
    Use,
    is_call,
    split_given,
)

IF, OR, AND, NOT, COMPARISON, SPAN, SUM, PRODUCT, SIGN, POWER, ATOM = range(11)
LEVELS = {
    "if": IF,
    "or": OR,
    "and": AND,
    "not": NOT,
    "in": COMPARISON,
    "..": SPAN,
    "+": SUM,
    "-": SUM,
    "neg": SIGN,
    "^": POWER,
}
LEVELS |= dict.fromkeys(["*", "·", "/", "//", "%", "@"], PRODUCT)


def show(expr: Expr, context: int = IF) -> str:
    text = _bare(expr)
    return f"({text})" if level(expr) < context else text


def level(expr: Expr) -> int:
    """How tightly the expression binds."""
    match expr:
        case Call(head, _):
            return LEVELS.get(head, ATOM)
        case Compare():
            return COMPARISON
        case Number(value):
            return PRODUCT if "/" in decimal(value) else SIGN if value < 0 else ATOM
    return ATOM


def decimal(value: Fraction) -> str:
    """A decimal where that is exact, otherwise a fraction."""
    if value.denominator == 1 or 10 ** value.denominator.bit_length() % value.denominator:
        return str(value)
    places = next(k for k in range(value.denominator.bit_length()) if 10**k % value.denominator == 0)
    exact = Decimal(f"{value * 10**places}e-{places}")
    return f"{exact:f}" if exact.adjusted() > -10 else f"{exact:e}"


def _listed(args: tuple[Expr, ...]) -> str:
    if len(args) == 1 and isinstance(args[0], Each):
        return _bare(args[0])[1:-1]
    args, given = split_given(args)
    return ", ".join([show(arg) for arg in args]) + (f" given {', '.join(map(show, given))}" if given else "")


def _clause(loop: Loop) -> str:
    source = f"~ {show(loop.source.args[0], SPAN)}" if is_call(loop.source, "~") else f"in {show(loop.source, SPAN)}"
    return f" for {loop.name} {source}" + "".join(f" if {show(test, OR)}" for test in loop.filters)


def _bare(expr: Expr) -> str:
    match expr:
        case Number(value):
            return decimal(value)
        case Name(name) | Constant(name):
            return name
        case Compare(terms, relations):
            rest = [f" {relation} {show(term, SPAN)}" for relation, term in zip(relations, terms[1:], strict=True)]
            return show(terms[0], SPAN) + "".join(rest)
        case Each(body, loops):
            return f"[{show(body)}{''.join(map(_clause, loops))}]"
        case Term(name, args):
            return f"{name}[{_listed(args)}]"
        case Use(name, args):
            return f"{name}({_listed(args)})"
        case Call(head, args):
            return _applied(head, args)
    raise TypeError(expr)


def _applied(head: str, args: tuple[Expr, ...]) -> str:
    match head:
        case "if":
            return f"{show(args[1], OR)} if {show(args[0], OR)} else {show(args[2])}"
        case "and" | "or":
            return f" {head} ".join([show(arg, NOT) for arg in args])
        case "not":
            return f"not {show(args[0], SPAN)}"
        case "neg":
            return f"-{show(args[0], POWER)}"
        case "^":
            return f"{show(args[0], ATOM)}^{show(args[1], ATOM)}"
        case "T":
            return f"({show(args[0])}).T" if isinstance(args[0], Number) else f"{show(args[0], ATOM)}.T"
        case "list":
            return f"[{', '.join([show(arg) for arg in args])}]"
        case "index":
            return f"{show(args[0], ATOM)}[{', '.join([show(arg) for arg in args[1:]])}]"
        case "apply":
            return f"{show(args[0], ATOM)}({_listed(args[1:])})"
        case "in":
            return f"{show(args[0], SPAN)} in {show(args[1], ATOM)}"
        case "slice":
            return f"{show(args[0])}:{'' if args[1] == Constant('inf') else show(args[1])}"
        case "real" | "int" | "rademacher" if not args:
            return head
        case "..":
            return f"{show(args[0], ATOM)}..{show(args[1], ATOM)}"
        case _ if head in LEVELS:
            operator = head if head in "*/" else f" {head} "
            return f"{show(args[0], LEVELS[head])}{operator}{show(args[1], LEVELS[head] + 1)}"
    return f"{head}({_listed(args)})"
