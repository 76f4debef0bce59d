"""SMT-LIB terms that know their sort and where they are defined, and arithmetic on them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from lemmacheck.errors import Unsupported

INT, REAL, BOOL = "Int", "Real", "Bool"
_LARGEST_EXPONENT = 8


@dataclass(frozen=True)
class Term:
    """`text` is the value wherever there is one. `surely` implies that there is, which in turn implies `maybe`.

    The two differ because `all` and `any` stop early, in an order that an abstract space does not have.
    """

    text: str
    sort: str
    surely: str = "true"
    maybe: str = "true"
    # These two keep the arithmetic linear: whether the value is 1 or -1, and (d, d*value) for a denominator d > 0.
    is_sign: bool = False
    cleared: "tuple[str, Term] | None" = None

    def needing(self, *parts: "Term | str") -> "Term":
        """Defined only where these terms are, and these conditions hold."""
        surely = both(self.surely, *(part if isinstance(part, str) else part.surely for part in parts))
        maybe = both(self.maybe, *(part if isinstance(part, str) else part.maybe for part in parts))
        return replace(self, surely=surely, maybe=maybe)


def applied(head: str, args: Iterable[str]) -> str:
    return f"({head} {joined})" if (joined := " ".join(args)) else head


def both(*conditions: str) -> str:
    parts = list(dict.fromkeys(part for part in conditions if part != "true"))
    return applied("and", parts) if len(parts) > 1 else parts[0] if parts else "true"


def implies(premise: str, conclusion: str) -> str:
    return conclusion if "true" in (premise, conclusion) else f"(=> {premise} {conclusion})"


def quantified(quantifier: str, variables: Sequence[Term], body: str, pattern: str = "") -> str:
    if not variables or body == "true":
        return body
    binders = " ".join(f"({variable.text} {variable.sort})" for variable in variables)
    return f"({quantifier} ({binders}) {f'(! {body} :pattern ({pattern}))' if pattern else body})"


def numeral(value: Fraction) -> Term:
    size = abs(value)
    text = str(size) if size.denominator == 1 else f"(/ {size.numerator}.0 {size.denominator}.0)"
    return Term(f"(- {text})" if value < 0 else text, INT if size.denominator == 1 else REAL)


def as_number(term: Term) -> Term:
    if term.sort == BOOL:
        return replace(term, text=f"(ite {term.text} 1 0)", sort=INT)
    if term.sort not in (INT, REAL):
        raise Unsupported("a point is no number")
    return term


def as_real(term: Term) -> Term:
    if (term := as_number(term)).sort == REAL:
        return term
    return replace(term, text=f"{term.text}.0" if term.text.isdigit() else f"(to_real {term.text})", sort=REAL)


def as_integer(term: Term) -> Term:
    if (term := as_number(term)).sort == INT:
        return term
    return replace(term, text=f"(to_int {term.text})", sort=INT).needing(f"(is_int {term.text})")


def alike(terms: Sequence[Term]) -> list[Term]:
    """The terms, in one sort."""
    if len({term.sort for term in terms}) == 1:
        return list(terms)
    numbers = [as_number(term) for term in terms]
    return numbers if all(term.sort == INT for term in numbers) else [as_real(term) for term in numbers]


def magnitude(text: str, sort: str = REAL) -> str:
    return f"(ite (< {text} {'0' if sort == INT else '0.0'}) (- {text}) {text})"


def arithmetic(head: str, args: Sequence[Term]) -> Term:
    """The operations that SMT-LIB can say exactly."""
    return replace(_plain(head, args).needing(*args), cleared=_cleared(head, args))


def _cleared(head: str, args: Sequence[Term]) -> tuple[str, Term] | None:
    fractions = [(position, arg.cleared) for position, arg in enumerate(args) if arg.cleared]
    if head == "/" and not fractions and args[1].text[0].isalpha():
        return as_real(args[1]).text, as_real(args[0])
    if not fractions:
        return None
    position, (denominator, numerator) = fractions[0]
    if head == "*" or (head == "/" and position == 0):
        return denominator, _plain(head, [*args[:position], numerator, *args[position + 1 :]])
    if head in ("+", "-", "neg", "abs", "relu", "min", "max"):
        return denominator, _plain(head, [times(denominator, arg) for arg in args])
    return None


def times(denominator: str, term: Term) -> Term:
    if term.cleared and term.cleared[0] == denominator:
        return term.cleared[1]
    return _plain("*", [Term(denominator, REAL), term])


def _plain(head: str, args: Sequence[Term]) -> Term:
    numbers = alike([as_number(arg) for arg in args])
    sort, texts = numbers[0].sort, [number.text for number in numbers]
    x, zero = texts[0], "0" if sort == INT else "0.0"
    match head:
        case "*" if len(args) == 2 and (args[0].is_sign or args[1].is_sign):
            sign, other = texts if args[0].is_sign else texts[::-1]
            result = Term(f"(ite (> {sign} {zero}) {other} (- {other}))", sort)
        case "+" | "-" | "*" | "neg":
            result = Term(applied("-" if head == "neg" else head, texts), sort)
        case "/":
            a, b = (as_real(number).text for number in numbers)
            result = Term(f"(/ {a} {b})", REAL).needing(f"(distinct {b} 0.0)")
        case "abs":
            result = Term(magnitude(x, sort), sort)
        case "relu":
            result = Term(f"(ite (< {x} {zero}) {zero} {x})", sort)
        case "sign":
            result = Term(f"(ite (< {x} {zero}) (- 1) (ite (> {x} {zero}) 1 0))", INT)
        case "floor":
            result = Term(x if sort == INT else f"(to_int {x})", INT)
        case "ceil":
            result = Term(x if sort == INT else f"(- (to_int (- {x})))", INT)
        case "min" | "max":
            for other in texts[1:]:
                x = f"(ite ({'<=' if head == 'min' else '>='} {x} {other}) {x} {other})"
            result = Term(x, sort)
        case _:
            raise Unsupported(f"`{head}` is not encoded on abstract spaces")
    return result


def power(base: Term, exponent: int) -> Term:
    if not 1 <= exponent <= _LARGEST_EXPONENT:
        raise Unsupported("only small powers are written out")
    return as_number(base) if exponent == 1 else arithmetic("*", [base] * exponent)


def chosen(test: Term, then: Term, otherwise: Term) -> Term:
    """Only the branch that is taken has to be defined."""
    a, b = alike([then, otherwise])
    opposite = f"(not {test.text})"
    surely = both(implies(test.text, a.surely), implies(opposite, b.surely))
    maybe = both(implies(test.text, a.maybe), implies(opposite, b.maybe))
    return Term(f"(ite {test.text} {a.text} {b.text})", a.sort, surely, maybe).needing(test)


def connected(head: str, first: Term, rest: Term) -> Term:
    """`and` or `or`, which reads `rest` only if `first` does not decide."""
    goes_on = first.text if head == "and" else f"(not {first.text})"
    text = f"({head} {first.text} {rest.text})"
    return Term(text, BOOL, implies(goes_on, rest.surely), implies(goes_on, rest.maybe)).needing(first)


def negation(condition: Term) -> Term:
    return replace(condition, text=f"(not {condition.text})")
