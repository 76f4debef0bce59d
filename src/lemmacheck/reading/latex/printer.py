"""Prints trees and statements as LaTeX that amsmath and amssymb can set, and that the reader reads back."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from typing import NamedTuple

from lemmacheck.reading.latex.context import COUNTERS, Context, Ranks, Scope, counts_with, may_count_from_one
from lemmacheck.reading.latex.printed_names import Names
from lemmacheck.reading.latex.vocabulary import BIG_OPERATORS, FUNCTIONS
from lemmacheck.syntax.printer import decimal
from lemmacheck.syntax.statement import Definition, Statement
from lemmacheck.syntax.tokens import spelled_out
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
    call,
    children,
    is_call,
    number,
    split_given,
)
from lemmacheck.syntax.types import KINDS, LAWS, NAMED_LAWS, Type

# OPEN is the level of a sum sign and its terms, which would swallow any factor that followed.
QUANTIFIED, IMPLIES, OR, AND, NOT, COMPARISON, SUM, OPEN, PRODUCT, POWER, SUBSCRIPTED, ATOM = range(12)
RELATIONS = {"<": "<", "<=": r"\le", ">": ">", ">=": r"\ge", "==": "=", "!=": r"\ne"}
RELATIONS |= {"<~": r"\lesssim", ">~": r"\gtrsim"}
_CONSTANTS = {"pi": r"\pi", "e": r"\mathrm{e}", "inf": r"\infty"}
_SIGNS = {"Phi": r"\Phi", "gamma": r"\Gamma", "log2": r"\log_2", "log10": r"\log_{10}", "trace": r"\operatorname{tr}"}
_SIGNS |= {"eigmin": r"\lambda_{\min}", "eigmax": r"\lambda_{\max}", "expm": r"\exp", "logm": r"\log"}
_SIGNS |= {name: rf"\{name}" for name in FUNCTIONS[: FUNCTIONS.index("Pr")]} | {"P": r"\Pr"}
_SIGNS |= {"spectral_radius": r"\rho"}
_SIGNS |= {name: rf"\arc{name[1:]}" for name in ("asin", "acos", "atan")}
_FENCES = {"floor": (r"\lfloor ", r"\rfloor"), "ceil": (r"\lceil ", r"\rceil"), "abs": (r"\lvert ", r"\rvert")}
_NORMS = {"norm": "", "fro": "_{F}", "opnorm": r"_{\mathrm{op}}"}
_TALL = re.compile(r"\\(frac|binom|sum|prod|int|begin|left)(?![a-z])|\\(max|min|sup|inf|lim)_")
_MOST_COLUMNS = 10  # of a matrix in amsmath
_NAMED_SETS = {"real": r"\mathbb{R}", "int": r"\mathbb{Z}", "sign": r"\lbrace -1, 1\rbrace"}


class Printed(NamedTuple):
    text: str
    level: int


class Line(NamedTuple):
    """A part of a statement: the words that open it, and its formulas."""

    words: str
    formulas: tuple[str, ...]


def fenced(text: str, opener: str = "(", closer: str = ")") -> str:
    return (
        rf"\left{opener}{text}\right{closer}" if _TALL.search(text) else f"{opener}{text} {closer}".replace(" )", ")")
    )


class Typesetter:
    """Knows a statement's types, since a product of vectors is not written like one of numbers."""

    def __init__(self, statement: Statement | None = None) -> None:
        self.statement = statement or Statement({}, (), (), number(0))
        types = {spelled_out(name): kind for name, kind in self.statement.variables.items()}
        self.ranks = Ranks(Context(types, definitions=self.statement.definitions))
        self.name = Names(self.statement, self.ranks)
        self.scope: Scope = {}

    def __call__(self, expr: Expr, level: int = QUANTIFIED) -> str:
        printed = self.printed(expr)
        return fenced(printed.text) if printed.level < level else printed.text

    def lines(self) -> list[Line]:
        statement = self.statement
        constants = [
            self.name(name) + (fenced(", ".join(map(self.name, on))) if on else "")
            for name, on in statement.exists.items()
        ]
        parts = [
            Line("for some", tuple(constants)),
            Line("for all", tuple(self.ranges())),
            Line("where", tuple(text for let in statement.definitions for text in self.equations(let))),
            Line("if", tuple(map(self, statement.assumptions))),
            Line("implied", tuple(map(self, statement.implied))),
        ]
        opening = [line for line in parts if line.formulas]
        return [
            *opening,
            Line("then" if statement.assumptions or statement.implied else "claim", (self(statement.goal),)),
        ]

    def ranges(self) -> Iterator[str]:
        variables = [item for item in self.statement.variables.items() if item[0] not in self.statement.exists]
        for words, group in groupby(variables, lambda item: self.membership(*item)):
            yield ", ".join(self.subject(name, kind) for name, kind in group) + words

    def subject(self, name: str, kind: Type) -> str:
        if self.statement.shown(name) != name:
            return self(Term(name, (number(0),)))
        ends = [self(call("index", Name(name), *corner)) for corner in zip(*kind.spans, strict=True)]
        ends = [ends[0], ""] if kind.span and kind.span[1] == Constant("inf") else ends
        return r", \dots, ".join(ends).removesuffix(", ") or self.name(name)

    def membership(self, name: str, kind: Type) -> str:
        match kind.kind:
            case "int" if name in self.statement.sizes:
                return r" \in \mathbb{Z}_{\ge 1}"
            case "metric" | "set":
                return rf"\ \text{{({'metric space' if kind.kind == 'metric' else 'set'})}}"
            case "convex_set":
                return rf" \subseteq \mathbb{{R}}^{{{self(kind.args[0])}}}\ \text{{(closed, convex)}}"
            case "map" | "function":
                *inputs, output = map(self.set_of, kind.args)
                return " : " + r" \times ".join(inputs) + rf" \to {output}"
            case "point":
                return rf" \in {self(kind.args[0])}"
        args = list(kind.args)
        if kind.element and kind.kind == "random":
            args.append(Call(kind.element.kind, kind.element.args))
        return (r" \sim " if kind.kind in LAWS else r" \in ") + self.set_of(Call(kind.kind, tuple(args)))

    def set_of(self, kind: Expr) -> str:
        """A type or a law that is spelled as a name or a call, or else the expression."""
        word = kind.name if isinstance(kind, Name) else kind.head if isinstance(kind, Call) else ""
        if word not in KINDS or (isinstance(kind, Name) and word in self.statement.variables):
            return self(kind, SUM)
        args = children(kind)
        if word in _NAMED_SETS and not args:
            return _NAMED_SETS[word]
        if word in ("vector", "matrix") and not any(is_call(arg, "..") for arg in args):
            return r"\mathbb{R}^{" + r" \times ".join(self(arg, SUM if len(args) == 1 else POWER) for arg in args) + "}"
        texts = [self.set_of(arg) if word in ("random", "iid") else self(arg) for arg in args]
        sign = r"\mathcal{N}" if word in ("normal", "multinormal") else r"\mathrm{" + word.replace("_", r"\_") + "}"
        return sign + fenced(", ".join(texts)) * bool(args)

    def equations(self, let: Definition) -> list[str]:
        with self.bound(dict.fromkeys(let.parameters)):
            return [f"{self(left)} = {self(right, SUM)}" for left, right in let.equations]

    def rank(self, expr: Expr) -> int | None:
        return self.ranks.of(expr, self.scope)

    def listed(self, args: Sequence[Expr]) -> str:
        return ", ".join([self(arg, IMPLIES if len(args) > 1 else QUANTIFIED) for arg in args])

    def printed(self, expr: Expr) -> Printed:
        match expr:
            case Number(value):
                return _number(decimal(value))
            case Constant(name):
                return Printed(_CONSTANTS[name], ATOM)
            case Name(name):
                return Printed(text := self.name(name), POWER if "^" in text or "'" in text else SUBSCRIPTED)
            case Term(name, args):
                return self.subscripted(self.name(name), args)
            case Use(name, args):
                return Printed(self.name(name) + fenced(self.listed(args)), ATOM)
            case Compare(terms, relations):
                links = [f" {RELATIONS[rel]} {self(term, SUM)}" for rel, term in zip(relations, terms[1:], strict=True)]
                return Printed(self(terms[0], SUM) + "".join(links), COMPARISON)
            case Each():
                clauses, body = self.comprehension(expr, IMPLIES)
                return Printed(fenced(f"{body} : {', '.join(clauses)}", "[", "]"), ATOM)
            case Call(head, (Each() as each,)) if found := self.big_operator(head, each):
                return found
            case Call(head, args):
                found = self.logic(head, args) or self.arithmetic(head, args) or self.chance(head, args)
                return found or self.structure(head, args) or self.function(head, args)
        raise TypeError(expr)

    def logic(self, head: str, args: tuple[Expr, ...]) -> Printed | None:
        match head:
            case "and" | "or":
                return Printed(rf" \l{head} ".join([self(arg, NOT) for arg in args]), AND if head == "and" else OR)
            case "not":
                return Printed(rf"\lnot {self(args[0], SUM)}", NOT)
            case "implies":
                return Printed(rf"{self(args[0], OR)} \Rightarrow {self(args[1], OR)}", IMPLIES)
            case "surely":
                return Printed(self(call("P", *args)) + " = 1", COMPARISON)
            case "in":
                return Printed(rf"{self(args[0], SUM)} \in {self(args[1], SUM)}", COMPARISON)
            case "loewner":
                return Printed(rf"{self(args[0], SUM)} \preceq {self(args[1], SUM)}", COMPARISON)
            case "if" if args[1:] == (number(1), number(0)):
                return Printed(r"\mathbf{1}" + fenced(self(args[0]), "[", "]"), POWER)
            case "if":
                rows, rest = [], call(head, *args)
                while rest.head == "if":
                    test, value, last = rest.args
                    rows.append(rf"{self(value, IMPLIES)} & \text{{if }} {self(test, IMPLIES)}")
                    rest = last if isinstance(last, Call) else call("")
                return _table("cases", [*rows, rf"{self(last, IMPLIES)} & \text{{otherwise}}"], OPEN)
        return None

    def arithmetic(self, head: str, args: tuple[Expr, ...]) -> Printed | None:
        match head:
            case "+" | "-":
                return Printed(f"{self(args[0], SUM)} {head} {self.unsigned(args[1], OPEN).text}", SUM)
            case "neg":
                operand = self.unsigned(args[0], OPEN if self.is_one_factor(args[0]) else POWER)
                return Printed(f"-{operand.text}", min(operand.level, PRODUCT))
            case "*" | "hadamard":
                entrywise = head == "hadamard" or all(map(self.rank, args))
                return self.product(args[0], args[1], r"\odot" if entrywise else "")
            case "@" if self.rank(args[0]) == 1:
                return self.row_times(args[0], args[1])
            case "@":
                return self.product(args[0], args[1], "")
            case "outer" if self.rank(args[0]) == self.rank(args[1]) == 1:
                return Printed(f"{self(args[0], POWER)} {self(call('T', args[1]))}", PRODUCT)
            case "/":
                return Printed(rf"\frac{{{self(args[0])}}}{{{self(args[1])}}}", POWER)
            case "//":
                return self.function("floor", (call("/", *args),))
            case "%":
                return Printed(rf"{self(args[0], POWER)} \bmod {self(args[1], POWER)}", SUM)
            case "^":
                return self.raised(args[0], self.exponent(args[0], args[1]))
            case "T" | "inv":
                return self.raised(args[0], r"\top" if head == "T" else "-1")
            case "factorial":
                return Printed(self(args[0], ATOM + 1 if isinstance(args[0], Call) else SUBSCRIPTED) + "!", POWER)
            case "index" if is_call(inner := args[0], "index") and not any(
                is_call(at, "..", "slice") for at in inner.args
            ):
                return self.printed(call("index", *inner.args, *args[1:]))
            case "index":
                array = self(args[0], SUBSCRIPTED)
                if isinstance(args[0], Name) and may_count_from_one(
                    self.statement.variables.get(args[0].name), args[1:]
                ):
                    return Printed(f"{array}[{self.listed(args[1:])}]", SUBSCRIPTED)
                return self.subscripted(array, args[1:])
        return None

    def subscripted(self, array: str, positions: Sequence[Expr]) -> Printed:
        ranges = [":".join(map(self, at.args)) if is_call(at, "..") else self(at, IMPLIES) for at in positions]
        array = fenced(array) if re.search("[_^']", array) and not array.endswith(")") else array
        return Printed(f"{array}_{{{', '.join(ranges)}}}", SUBSCRIPTED)

    def chance(self, head: str, args: tuple[Expr, ...]) -> Printed | None:
        if head not in ("E", "P", "Var", "Cov", "H", "I"):
            return None
        (values, given), outer, below = split_given(args), self.scope, ""
        if isinstance(each := values[0], Each) and is_call(each.loops[0].source, "~"):
            below, values = f"_{{{', '.join(self.clauses(each, counts=True))}}}", (each.body,)
        inside = "; ".join(self(value, IMPLIES) for value in values) if head == "I" else self.listed(values)
        inside += rf" \mid {', '.join(self(condition, IMPLIES) for condition in given)}" * bool(given)
        self.scope = outer
        if head == "E":
            return Printed(rf"\mathbb{{E}}{below}{fenced(inside, '[', ']')}", ATOM)
        sign = {"P": r"\Pr", "H": "H", "I": "I"}.get(head, rf"\operatorname{{{head}}}")
        return Printed(sign + below + fenced(inside), ATOM)

    def structure(self, head: str, args: tuple[Expr, ...]) -> Printed | None:
        """Functions of matrices and of functions that have signs of their own."""
        match head, args:
            case "powm", (matrix, power):
                return self.raised(matrix, self.exponent(number(0), power))
            case "pinv", (matrix,):
                return self.raised(matrix, r"\dagger")
            case "kron", (left, right) if self.rank(left) == self.rank(right) == 2:
                return Printed(fenced(rf"{self(left, POWER)} \otimes {self(right, POWER)}"), ATOM)
            case "block", (Call("list", rows),) if all(is_call(row, "list") for row in rows):
                return _table("pmatrix", [" & ".join(map(self, children(row))) for row in rows], ATOM)
            case "apply", (function, *points):
                return Printed(self(function) + fenced(self.listed(points)), ATOM)
            case "project", (point, onto):
                return Printed(rf"\Pi_{{{self(onto)}}}{fenced(self(point))}", ATOM)
            case "limit", (body, Name(name), point):
                with self.bound({name: 0}):
                    term = self.unsigned(body, POWER).text
                return Printed(rf"\lim_{{{self.name(name)} \to {self(point)}}} {term}", OPEN)
            case "root", (radicand, degree):
                return Printed(rf"\sqrt[{{{self(degree)}}}]{{{self(radicand)}}}".replace("[{3}]", "[3]"), POWER)
        return None

    @contextmanager
    def bound(self, ranks: Scope) -> Iterator[None]:
        outer, self.scope = self.scope, {**self.scope, **{spelled_out(name): rank for name, rank in ranks.items()}}
        yield
        self.scope = outer

    def is_one_factor(self, expr: Expr) -> bool:
        return not (isinstance(expr, Call) and expr.head in ("*", "@", "hadamard", "outer"))

    def unsigned(self, expr: Expr, level: int) -> Printed:
        printed = self.printed(expr)
        return Printed(fenced(printed.text), ATOM) if printed.level < level or printed.text[0] == "-" else printed

    def product(self, left: Expr, right: Expr, sign: str) -> Printed:
        entrywise = sign or (
            isinstance(left, Call) and left.head in ("*", "hadamard") and all(map(self.rank, left.args))
        )
        first = self(left, POWER if entrywise else PRODUCT)
        second = self.unsigned(right, OPEN if self.is_one_factor(right) else POWER)
        like_a_call = re.search(r"(^|[ -])[fghFGEPOo]$", first) and second.text.startswith(("(", r"\left("))
        like_a_call = like_a_call or (
            second.text.startswith(("(", r"\left(")) and self.is_doubtful_bracket(left, right)
        )
        like_a_number = second.text[0].isdigit() or (first[-1].isdigit() and re.match(r"\\frac\{\d", second.text))
        if not sign and (like_a_call or like_a_number or first == "d" or second.text.startswith(("[", r"\left["))):
            sign = r"\cdot"
        # Names of several letters would run together.
        sign = sign or (r"\," if r"\mathrm" in first.rpartition(" ")[2] or second.text.startswith(r"\mathrm") else "")
        return Printed(" ".join(filter(None, (first, sign, second.text))), min(second.level, PRODUCT))

    def is_doubtful_bracket(self, left: Expr, right: Expr) -> bool:
        """Whether the bracket could be taken for a side condition, an index or a list of arguments."""
        is_condition = isinstance(right, Compare) or is_call(right, "and", "or", "not", "all", "any", "list")
        return is_condition or (bool(self.rank(left)) and not self.rank(right))

    def row_times(self, row: Expr, right: Expr) -> Printed:
        """x @ y and x @ A @ y. A row vector that stays one is bracketed and turned back into a column."""
        chain = [right]
        while isinstance(row, Call) and row.head == "@" and self.rank(row.args[0]) == 1:
            chain.insert(0, row.args[1])
            row = row.args[0]
        row = row.args[0] if isinstance(row, Call) and row.head == "T" else row
        text = " ".join([self(call("T", row)), *(self(factor, POWER) for factor in chain)])
        return Printed(rf"{fenced(text)}^{{\top}}", POWER) if self.rank(right) == 2 else Printed(text, PRODUCT)

    def raised(self, base: Expr, script: str) -> Printed:
        text = self(base, SUBSCRIPTED)
        ambiguous = isinstance(base, Call) and base.head in ("log", "log2", "log10", "logm", "E")
        return Printed(f"{fenced(text) if ambiguous else text}^{{{script}}}", POWER)

    def exponent(self, base: Expr, exponent: Expr) -> str:
        text = self(exponent)
        if (
            isinstance(exponent, Call)
            and exponent.head == "/"
            and all(isinstance(a, (Name, Number)) for a in exponent.args)
        ):
            text = "/".join([self(arg, POWER) for arg in exponent.args])
        is_sequence = isinstance(base, Name) and getattr(self.statement.variables.get(base.name), "span", None)
        return rf"\odot {text}" if is_sequence or (self.rank(base) and text not in "23456789") else text

    def function(self, head: str, args: tuple[Expr, ...]) -> Printed:
        match head:
            case "sqrt" | "sqrtm":
                return Printed(rf"\sqrt{{{self(args[0])}}}", POWER)
            case "binomial":
                return Printed(rf"\binom{{{self(args[0])}}}{{{self(args[1])}}}", ATOM)
            case "floor" | "ceil" | "abs" if head != "abs" or not self.rank(args[0]):
                return Printed(fenced(self(args[0]), *_FENCES[head]), ATOM)
            case "norm" | "fro" | "opnorm":
                which = f"_{{{self(args[1])}}}" if args[1:] else _NORMS[head]
                return Printed(fenced(self(args[0]), r"\lVert ", r"\rVert") + which, SUBSCRIPTED)
            case "dot":
                return Printed(fenced(self.listed(args), r"\langle ", r"\rangle"), ATOM)
            case "eye":
                return Printed(f"I_{{{self(args[0])}}}", SUBSCRIPTED)
            case "kl":
                return Printed(r"\operatorname{KL}" + fenced(rf"{self(args[0])} \parallel {self(args[1])}"), ATOM)
            case "grad":
                return Printed(rf"\nabla {self(args[0])}{fenced(self(args[1]))}", POWER)
            case "diff":
                return Printed(rf"\frac{{\mathrm{{d}}}}{{\mathrm{{d}} {self(args[1])}}}{fenced(self(args[0]))}", SUM)
            case "integral":
                body, x, low, high = self(args[0], POWER), *map(self, args[1:])
                return Printed(rf"\int_{{{low}}}^{{{high}}} {body} \, \mathrm{{d}} {x}", OPEN)
            case "list" if args:
                rows = [arg.args if isinstance(arg, Call) and arg.head == "list" else (arg,) for arg in args]
                if (len(args) > 1 and all(len(row) == 1 for row in rows)) or max(map(len, rows)) > _MOST_COLUMNS:
                    return Printed(fenced(self.listed(args)), ATOM)
                return _table("pmatrix", [" & ".join(map(self, row)) for row in rows], ATOM)
            case "slice":
                return Printed(f"{self(args[0])} : {'' if args[1] == Constant('inf') else self(args[1])}", IMPLIES)
            case ".." | "range" if ends := _ends(call(head, *args)):
                return Printed(fenced(r", \dots, ".join(map(self, ends)), r"\lbrace ", r"\rbrace"), ATOM)
        sign = _SIGNS.get(head, rf"\operatorname{{{head}}}")
        if head in ("Phi", "gamma", "spectral_radius") and sign[1:] in self.ranks.types:
            sign = rf"\operatorname{{{head}}}"
        return Printed(sign + fenced(self.listed(args)), ATOM)

    def comprehension(self, each: Each, level: int, counts: bool = True) -> tuple[list[str], str]:
        """The ranges and filters, and the body."""
        with self.bound({}):
            return self.clauses(each, counts), self.unsigned(each.body, level).text

    def clauses(self, each: Each, counts: bool) -> list[str]:
        """Also brings the variables into scope."""
        clauses = []
        for loop in each.loops:
            name = spelled_out(loop.name)
            clauses.append(self.clause(loop, counts or name in COUNTERS or counts_with(name, each)))
            self.scope = {**self.scope, name: self.ranks.of_member(loop.source, self.scope)}
            clauses += [self(test, OR) for test in loop.filters]
        return clauses

    def clause(self, loop: Loop, is_plainly_whole: bool) -> str:
        name = self.name(loop.name)
        if is_call(loop.source, "indices"):
            return name
        if is_call(loop.source, "~"):
            law = loop.source.args[0]
            return rf"{name} \sim {self.set_of(law) if is_call(law, *NAMED_LAWS) else self(law, SUM)}"
        if (ends := _ends(loop.source)) and is_plainly_whole and ends != (number(0), number(1)):
            above = "<" if ends[1] == Constant("inf") else r"\le"
            return rf"{self(ends[0], SUM)} \le {name} {above} {self(ends[1], SUM)}"
        return rf"{name} \in {self.set_of(loop.source) if isinstance(loop.source, Call) else self(loop.source, SUM)}"

    def big_operator(self, head: str, each: Each) -> Printed | None:
        if head in ("all", "any"):
            clauses, body = self.comprehension(each, IMPLIES, counts=False)
            word = r"\forall" if head == "all" else r"\exists"
            return Printed(rf"{word}\, {', '.join(clauses)} : \ {body}", QUANTIFIED)
        if head not in BIG_OPERATORS:
            return None
        first, above = each.loops[0], ""
        if head == "sum" and len(each.loops) > 1:
            each = Each(call(head, Each(each.body, each.loops[1:])), (first,))
        clauses, body = self.comprehension(each, OPEN if head == "sum" else POWER, counts=head in ("sum", "prod"))
        if head in ("sum", "prod") and len(each.loops) == 1 and (ends := _ends(first.source)):
            clauses[0], above = f"{self.name(first.name)}={self(ends[0], SUM)}", f"^{{{self(ends[1])}}}"
        below = r"\substack{" + r" \\ ".join(clauses) + "}" if len(clauses) > 1 else clauses[0]
        sign = rf"\operatorname*{{arg\,{head[3:]}}}" if head.startswith("arg") else rf"\{head}"
        return Printed(f"{sign}_{{{below}}}{above} {body}", OPEN)


def _number(digits: str) -> Printed:
    sign, size = "-" * digits.startswith("-"), digits.lstrip("-")
    if "/" in size:
        top, bottom = size.split("/")
        return Printed(rf"{sign}\frac{{{top}}}{{{bottom}}}", PRODUCT if sign else POWER)
    if "e" in size:
        return Printed(scientific(digits), PRODUCT)
    return Printed(digits, PRODUCT if sign else ATOM)


def scientific(digits: str) -> str:
    """A decimal such as 1.5e-12."""
    mantissa, _, exponent = digits.partition("e")
    return rf"{mantissa} \times 10^{{{exponent.lstrip('+')}}}".removeprefix(r"1 \times ") if exponent else mantissa


def _table(environment: str, rows: list[str], level: int) -> Printed:
    return Printed(rf"\begin{{{environment}}} " + r" \\ ".join(rows) + rf" \end{{{environment}}}", level)


def _ends(source: Expr) -> tuple[Expr, Expr] | None:
    """The first and the last member of a range that counts by ones."""
    match source:
        case Call("..", (first, last)):
            return first, last
        case Call("range", (*start, stop)) if len(start) < 2:
            return start[0] if start else number(0), _one_less(stop)
    return None


def _one_less(expr: Expr) -> Expr:
    match expr:
        case Number(value) if value >= 1:
            return number(value - 1)
        case Call("+", (rest, Number(value))) if value >= 1:
            return rest if value == 1 else call("+", rest, number(value - 1))
        case Call("-", (rest, Number(value))):
            return call("-", rest, number(value + 1))
    return call("-", expr, number(1))
