"""Reads the text of an expression into a tree. Nothing in the text is ever run."""

from collections.abc import Callable
from fractions import Fraction
from typing import TypeAlias

from lemmacheck import limits
from lemmacheck.errors import ClaimError, Place, TooLarge
from lemmacheck.syntax.printer import show
from lemmacheck.syntax.tokens import Token, tokenise
from lemmacheck.syntax.tree import (
    Call,
    Compare,
    Constant,
    Each,
    Expr,
    Loop,
    Name,
    Number,
    call,
    children,
    is_call,
    number,
)

# Reads a formula with its $ signs, in the given field. It is the caller's, since LaTeX depends on declared types.
LatexReader: TypeAlias = Callable[[str, str], Expr]
RELATIONS = ("<", "<=", ">", ">=", "==", "!=", "<~", ">~")
_CLOSERS = {"(": ")", "[": "]", "|": "|", "‖": "‖", "⌊": "⌋", "⌈": "⌉", "⟨": "⟩"}
_LEFT_OVER = {",": "Join conditions with `and`.", "in": "Write 0 < x <= 1, or give the interval as a type in `for`."}
_ENCLOSING = {"|": "abs", "‖": "norm", "⌊": "floor", "⌈": "ceil"}


def parse(text: str, field: str = "expression", latex: LatexReader | None = None) -> Expr:
    """Every function is a `Call` and every name a `Name`: only the whole statement tells which are built in."""
    parser = Parser(text, field, latex)
    return parser.finish(parser.expression())


def require_shallow(expr: Expr, place: Place) -> Expr:
    level, depth = [expr], 0
    while level := [child for part in level for child in children(part)]:
        if (depth := depth + 1) > limits.EXPRESSION_DEPTH:
            problem = f"the expression chains more than the limit of {limits.EXPRESSION_DEPTH:,} operations"
            raise TooLarge(problem, "Use sum(...) or `let`.", place)
    return expr


class Parser:
    """Recursive descent, one method for each level of Python's precedence."""

    def __init__(self, text: str, field: str, latex: LatexReader | None = None) -> None:
        self.text, self.field, self.latex = text, field, latex
        self.tokens = tokenise(text, field)
        self.position = self.nesting = 0
        self.open_bar = ""

    @property
    def next(self) -> Token:
        return self.tokens[self.position]

    def place(self, token: Token | None = None) -> Place:
        return Place(self.field, self.text, (token or self.next).offset)

    def at(self, *symbols: str) -> bool:
        return self.next.kind == "symbol" and self.next.text in symbols

    def advance(self) -> Token:
        self.position += 1
        return self.tokens[self.position - 1]

    def take(self, *symbols: str) -> Token | None:
        return self.advance() if self.at(*symbols) else None

    def unexpected(self, wanted: str, remedy: str) -> ClaimError:
        found = "the end" if self.next.kind == "end" else f"`{self.next.text}`"
        if self.next.kind in ("name", "number") and self.position and self.tokens[self.position - 1].text != "for":
            remedy = "Write `*` for a product, and put a function's argument in brackets."
        return ClaimError(f"expected {wanted}, found {found}", remedy, self.place())

    def expect(self, symbol: str, remedy: str = "") -> None:
        if not self.take(symbol):
            raise self.unexpected(f"`{symbol}`", remedy or f"Add the missing `{symbol}`.")

    def finish(self, expr: Expr) -> Expr:
        if self.next.kind != "end":
            remedy = _LEFT_OVER.get(self.next.text, "Check the brackets and operators before it.")
            raise self.unexpected("an operator or the end", remedy)
        return require_shallow(expr, Place(self.field, self.text))

    def descend(self) -> None:
        self.nesting += 1
        if self.nesting > limits.NESTING:
            problem = f"the expression nests deeper than the limit of {limits.NESTING}"
            raise TooLarge(problem, "Name its parts with `let`.", self.place())

    def expression(self) -> Expr:
        self.descend()
        result = self.connected("or")
        if keyword := self.take("if"):
            condition = self.connected("or")
            self.expect("else", "Write `a if condition else b`.")
            result = Call("if", (condition, result, self.expression()), place=self.place(keyword))
        self.nesting -= 1
        return result

    def connected(self, word: str) -> Expr:
        parts: list[Expr] = []
        place = self.place()
        while not parts or self.take(word):
            parts.append(self.connected("and") if word == "or" else self.negation())
        return parts[0] if len(parts) == 1 else Call(word, tuple(parts), place=place)

    def negation(self) -> Expr:
        negations = []
        while keyword := self.take("not"):
            negations.append(keyword)
        result = self.comparison()
        for keyword in reversed(negations):
            result = Call("not", (result,), place=self.place(keyword))
        return result

    def comparison(self) -> Expr:
        terms, relations, place = [self.span()], [], self.place()
        if self.at("in") and self.tokens[self.position + 1].kind == "name":
            return Call("in", (terms[0], self.advance() and self.postfixed()), place=place)
        while relation := self.take(*RELATIONS):
            relations.append(relation.text)
            terms.append(self.span())
        return Compare(tuple(terms), tuple(relations), place=place) if relations else terms[0]

    def span(self) -> Expr:
        first = self.sum()
        dots = self.take("..")
        return Call("..", (first, self.sum()), place=self.place(dots)) if dots else first

    def sum(self) -> Expr:
        result = self.product()
        while operator := self.take("+", "-"):
            result = Call(operator.text, (result, self.product()), place=self.place(operator))
        return result

    def product(self) -> Expr:
        result = last = self.signed()
        while True:
            if operator := self.take("*", "/", "//", "%", "@"):
                result = Call(operator.text, (result, last := self.signed()), place=self.place(operator))
            elif self.juxtaposed():
                place, factor = self.place(), self.power()
                self.refuse_two_readings(result, last, factor, place)
                result, last = Call("*", (result, factor), place=place), factor
            else:
                return result

    def juxtaposed(self) -> bool:
        """Whether a factor follows with no `*`, as in 2x, 2(x + 1), (a + b)c or x√y."""
        previous = self.tokens[self.position - 1]
        if self.at("√"):
            return True
        if previous.kind not in ("number", "fraction", "raised") and previous.text != ")":
            return False
        return (
            (self.next.kind == "name" and not self.at_given())
            or self.at("(", "⟨", "⌊", "⌈")
            or (self.at("|", "‖") and self.next.text != self.open_bar)
        )

    def at_given(self) -> bool:
        """It is a keyword only before an operand, so a variable may have that name."""
        if self.next[:2] != ("name", "given"):
            return False
        after = self.tokens[self.position + 1]
        return after.kind != "end" and (after.kind != "symbol" or after.text in (*_CLOSERS, "not", "-", "√"))

    def refuse_two_readings(self, so_far: Expr, last: Expr, factor: Expr, place: Place) -> None:
        while isinstance(last, Call) and last.head == "neg":
            last = last.args[0]
        if last is not so_far and isinstance(so_far, Call) and so_far.head in ("/", "//", "%"):
            last = so_far
        elif not (isinstance(last, Call) and last.place and self.text[last.place.offset] in "^*√" and last.head != "*"):
            return
        if last.place and self.closed_since(last.place, place):
            return
        inside = Call(last.head, (*last.args[:-1], call("*", last.args[-1], factor)))
        remedy = f"Write ({show(last)})*{show(factor)} or {show(inside)}."
        raise ClaimError("a product without `*` has two readings here", remedy, place)

    def closed_since(self, operator: Place, here: Place) -> bool:
        """Whether a bracket that was open at the operator has been closed, as in (1/2)x."""
        between = self.text[operator.offset : here.offset]
        return between.count(")") > between.count("(")

    def signed(self) -> Expr:
        sign = self.take("-", "+")
        if not sign:
            return self.power()
        self.descend()
        operand = self.signed()
        self.nesting -= 1
        return Call("neg", (operand,), place=self.place(sign)) if sign.text == "-" else operand

    def power(self) -> Expr:
        if root := self.take("√"):
            radicand = self.atom()
            while self.at("["):
                radicand = self.indexed(radicand)
            if self.at("^") or self.next.kind == "raised":
                remedy = f"Write sqrt({show(radicand)}^p) or sqrt({show(radicand)})^p."
                raise ClaimError("a power under √ has two readings", remedy, self.place())
            return Call("sqrt", (radicand,), place=self.place(root))
        base = self.postfixed()
        if not (operator := self.take("^")):
            return base
        self.descend()
        exponent = self.signed()
        self.nesting -= 1
        return Call("^", (base, exponent), place=self.place(operator))

    def postfixed(self) -> Expr:
        result = self.atom()
        while True:
            if transpose := self.take(".T", "ᵀ"):
                result = Call("T", (result,), place=self.place(transpose))
            elif self.at("["):
                result = self.indexed(result)
            elif is_call(result, "index") and self.tokens[self.position - 1].text == "]" and (opener := self.take("(")):
                result = Call("apply", (result, *self.items(")")), place=self.place(opener))
            elif self.next.kind == "raised":
                place, digits = self.place(), self.literal()
                exponent = digits if digits.value >= 0 else call("neg", number(-digits.value))
                if self.at("^"):
                    raise ClaimError("a power of a superscript has two readings", "Add brackets.", self.place())
                result = Call("^", (result, exponent), place=place)
            else:
                return result

    def indexed(self, array: Expr) -> Expr:
        positions: list[Expr] = []
        place = self.place(self.advance())
        while not positions or self.take(","):
            start = number(0) if self.at(":") else self.expression()
            if colon := self.take(":"):
                stop = Constant("inf") if self.at(",", "]") else self.expression()
                start = Call("slice", (start, stop), place=self.place(colon))
            positions.append(start)
        self.expect("]")
        return Call("index", (array, *positions), place=place)

    def literal(self) -> Number:
        token = self.advance()
        digits, _, exponent = token.text.lower().partition("e")
        if len(token.text) > limits.LITERAL_DIGITS or len(digits) + abs(int(exponent or 0)) > limits.LITERAL_DIGITS:
            problem = f"the number has more than the limit of {limits.LITERAL_DIGITS:,} digits"
            raise TooLarge(problem, "Write it as a power, such as 10^5000.", self.place(token))
        return Number(Fraction(digits) * Fraction(10) ** int(exponent or 0), place=self.place(token))

    def atom(self) -> Expr:
        token, place = self.next, self.place()
        if token.kind in ("number", "fraction"):
            return self.literal()
        if token.kind == "latex" and self.latex:
            return self.latex(self.advance().text, self.field)
        if token.kind == "name":
            self.advance()
            if self.take("("):
                return Call(token.text, self.items(")"), place=place)
            return Name(token.text, place=place)
        if not self.take(*_CLOSERS):
            raise self.unexpected("a number, a name or a bracket", "Complete the expression here.")
        if token.text == "[":
            entries = self.items("]")
            return entries[0] if len(entries) == 1 and self.is_bare(entries[0]) else Call("list", entries, place=place)
        if token.text == "⟨":
            return Call("dot", self.items("⟩"), place=place)
        outer, self.open_bar = self.open_bar, token.text
        doubled = token.text == "|" and self.at("|")
        inner = self.comprehension()
        self.expect(_CLOSERS[token.text])
        self.open_bar = outer
        if doubled and isinstance(inner, Call) and inner.head == "abs":
            return Call("norm", (*inner.args, *self.norm_order()), place=place)
        order = self.norm_order() if token.text == "‖" else ()
        return inner if token.text == "(" else Call(_ENCLOSING[token.text], (inner, *order), place=place)

    def norm_order(self) -> tuple[Expr, ...]:
        """The p of ‖x‖₂, ||x||_1 or ‖x‖_p."""
        if self.next.kind == "lowered":
            return (self.literal(),)
        if self.next.kind == "name" and self.next.text.startswith("_"):
            place, order = self.place(), self.advance().text[1:]
            if order.isascii() and order.isdigit() and len(order) < 10:
                return (number(int(order)),)
            if not order.isalpha() or order in ("F", "op"):
                raise ClaimError("cannot read this norm", "Write norm(x, p), norm(x, inf), fro(A) or opnorm(A).", place)
            return (Name(order, place=place),)
        return ()

    def is_bare(self, entry: Expr) -> bool:
        """Tells [f(i) for i in r], a vector, from [[f(i) for i in r]], a matrix of one row."""
        if not (isinstance(entry, Each) and entry.place):
            return False
        after = self.text[entry.place.offset : self.tokens[self.position - 1].offset]
        return after.count("]") + after.count(")") == after.count("[") + after.count("(")

    def items(self, closer: str) -> tuple[Expr, ...]:
        found: list[Expr] = []
        outer, self.open_bar = self.open_bar, ""
        while not self.at(closer):
            found.append(self.comprehension())
            if self.at_given():
                place, conditions = self.place(self.advance()), [self.comprehension()]
                while self.take(","):
                    conditions.append(self.comprehension())
                found.append(Call("given", tuple(conditions), place=place))
            if not self.take(","):
                break
        self.expect(closer)
        self.open_bar = outer
        return tuple(found)

    def comprehension(self) -> Expr:
        body, loops, place = self.expression(), [], self.place()
        while self.take("for"):
            if self.next.kind != "name":
                raise self.unexpected("the name of an index", "Write `for i in range(n)`.")
            index = self.advance().text
            if not (tilde := self.take("~")):
                self.expect("in", "Write `for i in range(n)` or `for i ~ p`, with one index for each `for`.")
            source, filters = Call("~", (self.span(),), place=self.place(tilde)) if tilde else self.span(), []
            while self.take("if"):
                filters.append(self.connected("or"))
            loops.append(Loop(index, source, tuple(filters)))
            if len(loops) > limits.NESTING:
                raise TooLarge(f"more than the limit of {limits.NESTING} loops", "Use fewer indices.", self.place())
        return Each(body, tuple(loops), place=place) if loops else body
