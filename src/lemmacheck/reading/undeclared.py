"""A name with no type is a real number, but only if it is used as one everywhere. This refuses the other uses."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import zip_longest
from typing import TypeAlias, TypeGuard

from lemmacheck.errors import ClaimError, Place
from lemmacheck.reading.latex.context import Scope
from lemmacheck.reading.latex.vocabulary import GREEK
from lemmacheck.reading.meant import is_latex, ranks_in
from lemmacheck.syntax.glyphs import face
from lemmacheck.syntax.printer import show
from lemmacheck.syntax.statement import Statement
from lemmacheck.syntax.tokens import spelled_out
from lemmacheck.syntax.tree import Call, Compare, Constant, Each, Expr, Name, children, free_names, is_call
from lemmacheck.syntax.types import LAWS

# Gives the refusal, if a name in this position would be something else than a number to a paper's reader.
Doubt: TypeAlias = Callable[[Name], ClaimError | None]

_ON_VECTORS = ("norm", "dot", "outer", "sum", "prod", "mean", "len", "sort", "cumsum", "softmax", "logsumexp", "T", "@")
_ON_ARRAYS = (*_ON_VECTORS, "entropy", "kl", "tv", "fro", "opnorm", "trace", "det")
_ONLY_FUNCTIONS = ("log", "ln", "exp", "sin", "cos", "tan", "sqrt", "tanh", "sinh", "cosh", "log2", "log10")
_MATRICES = "ABHMPQSUVWXYZ"
_STEP = re.compile("[ijknt]( [-+] [12])?")
_SHORT = {"eps": "epsilon", "lam": "lambda", "varepsilon": "epsilon", "varphi": "phi", "vartheta": "theta", "ell": "l"}


def require_numbers(statements: Sequence[Statement], were_latex: bool = False) -> None:
    """The statements are one claim, or the links of one chain. `were_latex` if their plain text was made from LaTeX."""
    uses = _Uses(were_latex)
    for statement in statements:
        uses.read(statement)
    for name, refusal in uses.doubts.items():
        if name not in uses.numbers:
            raise refusal
    for name, arguments in uses.called.items():
        if name not in uses.numbers and (len(arguments) > 1 or name in uses.only_called):
            remedy = f'Define `{name}` under `let` or `for` if it is a function, or declare it "real" for a product.'
            raise ClaimError(f"`{name}` is only ever used like a function", remedy, next(iter(arguments.values())))
    for name, exponents in uses.raised.items():
        if name not in uses.numbers and len(exponents) > 1:
            remedy = f'Declare it under `for`: {name} = "real[0..T]" with subscripts, or {name} = "real" for powers.'
            problem = f"the superscripts on `{name}` may be powers, or the numbers of iterates"
            raise ClaimError(problem, remedy, next(iter(exponents.values())))
    mentions = [name for statement in statements for name in statement.mentions()]
    _refuse_lookalikes(mentions)
    _refuse_misspellings(statements, {name.name: name for name in reversed(mentions)})


class _Uses:
    def __init__(self, were_latex: bool) -> None:
        self.were_latex = were_latex
        self.numbers: set[str] = set()
        self.doubts: dict[str, ClaimError] = {}
        # The places that show nothing, since a function or a sequence could stand there too.
        self.suspect: set[Place | None] = set()
        # For each name, the brackets that follow it.
        self.called: dict[str, dict[Expr, Place | None]] = defaultdict(dict)
        # The names for which one such bracket is enough, and the capitals that stand side by side.
        self.only_called: set[str] = set()
        self.pairs: set[tuple[str, str]] = set()
        # For each name, the exponents such as t and t + 1 that it is raised to.
        self.raised: dict[str, dict[Expr, Place | None]] = defaultdict(dict)

    def read(self, statement: Statement) -> None:
        self.statement, self.ranks = statement, ranks_in(statement)
        in_types = [name for kind in statement.variables.values() for at in kind.parameters for name in free_names(at)]
        reals = {name for name, kind in statement.variables.items() if kind.kind == "real"}
        self.untyped = reals - statement.declared - {name.name for name in in_types}
        for let in statement.definitions:
            self.visit(let.body, dict.fromkeys(map(spelled_out, let.parameters)))
        for condition in (*statement.assumptions, statement.goal):
            self.visit(condition, {})

    def visit(self, expr: Expr, scope: Scope, doubt: Doubt | None = None, in_norm: bool = False) -> None:
        _refuse_two_readings(expr)
        if self.is_untyped(expr, scope):
            self.note(expr, doubt)
        elif isinstance(expr, Each):
            for loop in expr.loops:
                self.visit(loop.source, scope)
                scope = {**scope, spelled_out(loop.name): self.ranks.of_member(loop.source, scope)}
                for test in loop.filters:
                    self.visit(test, scope)
            self.visit(expr.body, scope, doubt)
        else:
            if is_call(expr, "integral", "limit"):
                scope = {**scope, spelled_out(show(expr.args[1])): 0}
            in_norm = is_call(expr, "norm", "dot") or (in_norm and is_call(expr, "+", "-", "neg", "*", "/"))
            for part, inherited in zip_longest(children(expr), self.doubts_in(expr, scope, doubt, in_norm)):
                assert part
                self.visit(part, scope, inherited, in_norm)

    def doubts_in(self, expr: Expr, scope: Scope, doubt: Doubt | None, in_norm: bool) -> list[Doubt | None]:
        """For the first of its parts. `doubt` is that about the whole."""
        ranks = [self.ranks.of(part, scope) for part in children(expr)]
        match expr:
            case Call("*", (left, _)):
                self.note_order(expr, scope)
                return [self.factor(expr, ranks, scope) or doubt, self.multiplier(expr, left, ranks[0]) or doubt]
            case Call("^", (base, exponent)) if is_latex(expr) and self.is_untyped(base, scope):
                step = _STEP.fullmatch(show(exponent))
                if step and all(show(other)[0] == step[0][0] for other in self.raised[base.name]):
                    self.raised[base.name].setdefault(exponent, base.place)
                    self.suspect.add(base.place)
                is_label = not step and isinstance(exponent, Name) and base.name[0].isupper()
                return [doubt, _like_a_label if is_label else None]
            case Call("list", entries) if any(map(is_latex, entries)):
                return [_like_a_matrix] * len(entries)
            case Call("+" | "-") | Compare(_, ("==",)) if any(ranks) and (in_norm or isinstance(expr, Compare)):
                return [_like_a_vector if isinstance(part, Name) else None for part in children(expr)]
            case Call("+" | "-" | "neg" | "^" | "/" as head):
                return [doubt] * (2 if head in ("+", "-") else 1)
            case Call(head, args) if head in _ON_ARRAYS or (head in ("min", "max") and len(args) == 1):
                self.require_arrays(expr, args[:1] if head == "norm" else args, scope)
        return []

    def note(self, name: Name, doubt: Doubt | None) -> None:
        if name.name in _ONLY_FUNCTIONS:
            remedy = f'Write {name.name}(x), or declare `{name.name}` as "real" if it is a number.'
            raise ClaimError(f"`{name.name}` is a function, and has no argument here", remedy, name.place)
        if name.place and face(name.place.text[name.place.offset]) == "BOLD":
            raise _like_a_vector(name)
        if name.name == "I" and is_latex(name) and (identity := _like_a_matrix(name)):
            raise identity
        if refusal := doubt and doubt(name):
            self.doubts.setdefault(name.name, refusal)
        elif name.place not in self.suspect:
            self.numbers.add(name.name)

    def is_untyped(self, expr: Expr, scope: Scope) -> TypeGuard[Name]:
        return isinstance(expr, Name) and expr.name in self.untyped and spelled_out(expr.name) not in scope

    def factor(self, product: Call, ranks: Sequence[int | None], scope: Scope) -> Doubt | None:
        """The doubt about the left factor."""
        left, right = product.args
        last = left.args[-1] if isinstance(left, Call) and left.head in ("*", "neg") else left
        following = product.place.text[product.place.offset :][:8] if product.place and is_latex(product) else "*"
        if self.is_untyped(last, scope) and re.match(r"(\\left|\\[bB]igg?l?)?\s*[(\[]", following) and not ranks[1]:
            self.called[last.name].setdefault(right, last.place)
            self.suspect.add(last.place)
            # Brackets around a product or a fraction do nothing for a factor.
            is_first = last is left or is_call(left, "neg")
            self.only_called |= (
                {last.name} if (is_first and is_call(right, "+", "-")) or is_call(right, "*", "/") else set()
            )
        if last == Name("Delta") and not following.startswith(("*", r"\cdot", r"\times", "(", r"\frac", r"\sqrt")):
            return _like_a_difference if isinstance(_base(right), Name) else None
        if isinstance(last, Name) and re.fullmatch("[AHQW]|Sigma", last.name) and self.is_typeset(product):
            self.suspect.add(last.place)
        is_inverse = is_call(last, "^") and is_call(last.args[1], "neg")
        if isinstance(stem := _base(last), Name) and isinstance(right, Name) and right.name[0] in "buvwxyz":
            is_usual = re.fullmatch(r"([ABHMQW]|Sigma)(_.*)?", stem.name) or (is_inverse and stem.name[0] in _MATRICES)
            return self.multiplier(product, right, bool(is_usual) or ranks[1])
        return self.multiplier(product, right, ranks[1])

    def note_order(self, product: Call, scope: Scope) -> None:
        """Only matrices are written both as AB and as BA, or as ABA."""
        left, right = (
            _base(side.args[-1] if is_call(side, "*") and i == 0 else side) for i, side in enumerate(product.args)
        )
        if isinstance(left, Name) and isinstance(right, Name) and left != right and self.is_typeset(product):
            names = {left.name, right.name}
            if names <= self.untyped - scope.keys() and (refusal := _like_a_matrix(left)) and _like_a_matrix(right):
                self.pairs.add((left.name, right.name))
                if (right.name, left.name) in self.pairs and all(name[0] in _MATRICES for name in names):
                    raise refusal

    def is_typeset(self, product: Expr) -> bool:
        return self.were_latex or is_latex(product) or not _is_written(product, "*·×")

    def multiplier(self, product: Expr, other: Expr, rank: int | None) -> Doubt | None:
        is_identity = isinstance(other, Call) and other.head == "eye"
        return _like_a_matrix if rank and self.is_typeset(product) and not is_identity else None

    def require_arrays(self, expr: Call, args: Sequence[Expr], scope: Scope) -> None:
        for arg in args:
            names = [name for name in free_names(arg) if spelled_out(name.name) not in scope]
            if self.ranks.of(arg, scope) != 0:
                continue
            if untyped := [name.name for name in names if name.name in self.untyped]:
                remedy = f'Declare it, as in for = {{ {untyped[-1]} = "vector(n)" }}, or as "real" if it is a number.'
                problem = f"`{untyped[-1]}` has no type, so it would be a number, and `{expr.head}` takes an array"
                raise ClaimError(problem, remedy, expr.place)
            kinds = [
                self.statement.variables[name.name].kind for name in names if name.name in self.statement.variables
            ]
            if expr.head == "norm" and len(expr.args) > 1 and _is_written(expr, "‖∥|") and set(kinds) & set(LAWS):
                remedy = "Write E(abs(X)^p)^(1/p) for the norm in L^p, or abs(X)."
                raise ClaimError("the norm of a random number has two readings", remedy, expr.place)


def _base(expr: Expr) -> Expr:
    return expr.args[0] if is_call(expr, "^") else expr


def _is_written(expr: Expr, characters: str) -> bool:
    return bool(expr.place and expr.place.text[expr.place.offset :][:1] in characters)


def _like_a_matrix(name: Name) -> ClaimError | None:
    if not spelled_out(name.name)[0].isupper():
        return None
    remedy = f'Declare it under `for`: {name.name} = "matrix(n, n)" or {name.name} = "real".'
    return ClaimError(f"`{name.name}` has no type, and may be a matrix or a number", remedy, name.place)


def _like_a_label(name: Name) -> ClaimError:
    remedy = f'Declare the symbol with its superscript under `for`, or {name.name} = "real" for a power.'
    return ClaimError("this superscript may be a power or part of a name", remedy, name.place)


def _like_a_vector(name: Name) -> ClaimError:
    remedy = f'Declare it under `for`: {name.name} = "vector(n)" or {name.name} = "real".'
    return ClaimError(f"`{name.name}` has no type, and may be a vector or a number", remedy, name.place)


def _like_a_difference(name: Name) -> ClaimError | None:
    remedy = r"Write \Delta_x for one name, or \Delta \cdot x for a product."
    return ClaimError(r"\Delta may be a factor or part of a name", remedy, name.place) if name.name == "Delta" else None


def _refuse_two_readings(expr: Expr) -> None:
    match expr:
        case Call("*", (_, Compare())) if not is_latex(expr) and _is_written(expr, "("):
            remedy = "Put it under `assume`, or write `*` if it is a factor of 0 or 1."
            raise ClaimError("this may be a side condition or a factor", remedy, expr.place)
        case Compare((Constant("e") as e, other, *_), ("==", *_)) if free_names(other):
            remedy = 'Declare for = { e = "real" } for a variable, or write exp(1).'
            raise ClaimError("`e` may be Euler's number or a variable", remedy, e.place)
        case Call("/", (Call("^", place=place), _)) if place and not is_latex(expr):
            if place.text.startswith("^1/", place.offset):
                raise ClaimError("this power has two readings", "Write x^(1/2), or x/2.", place)


def _refuse_lookalikes(mentions: Sequence[Name]) -> None:
    """A bold and an italic x are two names in print. A keyboard's letter in another field may mean either."""
    seen: dict[str, list[tuple[str, Place]]] = defaultdict(list)
    for name in mentions:
        if name.place and not is_latex(name) and (letter := name.place.text[name.place.offset :][:1]).isalpha():
            for other, place in seen[name.name]:
                is_either = place.field != name.place.field and (letter.isascii() or other.isascii())
                if face(other) != face(letter) and not (is_either and "BOLD" in face(other) + face(letter)):
                    remedy = "Use one of them if they are one variable, or give one of them another name."
                    raise ClaimError(f"`{other}` and `{letter}` would be the same name", remedy, name.place)
            if all(other != letter or place.field != name.place.field for other, place in seen[name.name]):
                seen[name.name].append((letter, name.place))


def _refuse_misspellings(statements: Sequence[Statement], used: Mapping[str, Name]) -> None:
    declared = {name for statement in statements for name in (*statement.declared, *statement.values)}
    kinds = [kind for statement in statements for kind in statement.variables.values()]
    in_types = {word for kind in kinds for word in re.findall(r"[\w']+", str(kind))}
    functions = {name for statement in statements for name, kind in statement.variables.items() if kind.is_function}
    idle = {_loosely(name): name for name in declared - used.keys() - in_types - functions}
    for name in sorted(used.keys() - declared - in_types):
        if twin := idle.get(_loosely(name)):
            remedy = f"Spell them alike if they are one variable, or declare `{name}` too."
            raise ClaimError(f"`{twin}` is declared and not used, and `{name}` has no type", remedy, used[name].place)
        if not is_latex(used[name]):
            _refuse_glued(used[name], {*used, *declared, *in_types} - {name})


def _loosely(name: str) -> str:
    word = spelled_out(name).replace("_", "").lower()
    return _SHORT.get(word, word)


def _refuse_glued(written: Name, others: set[str]) -> None:
    """Text from a PDF loses the space in a product, and the height of a script."""
    name = written.name
    is_pasted = written.place is not None and not written.place.text.isascii()
    if len(name) < 2 or name[0] == "`" or name in (*GREEK, *_SHORT) or len(name) > 12:
        return
    stems = {other[0] for other in others if is_pasted and re.fullmatch(r"\D[0-9]", other)}
    known = sorted((other for other in others | stems if other and (len(other) == 1 or "_" in other)), key=len)[::-1]
    factor = "|".join(map(re.escape, known))
    if known and re.fullmatch(f"(?:{factor}){{2,}}", name):
        remedy = f"Write {'*'.join(re.findall(factor, name))} for the product, or declare {name} in `for`."
        raise ClaimError(f"`{name}` could be a product or one variable", remedy, written.place)
    if (
        is_pasted
        and (found := re.fullmatch(r"(\D{1,2})([2-4])", name))
        and not {f"{found[1]}{i}" for i in (0, 1)} & others
    ):
        remedy = f"Write {found[1]}^{found[2]} for a power, or {found[1]}_{found[2]} for a name."
        raise ClaimError(f"`{name}` could be a power or one variable", remedy, written.place)
    if (
        not name.isascii()
        and len(name) <= 3
        and all(letter.islower() or letter.isupper() for letter in name)
        and name[0] not in "Δδ"
        and name[1:] not in ("max", "min")
    ):
        remedy = f"Write {'*'.join(name)} for the product, or {name[0]}_{name[1:]} for a name."
        raise ClaimError(f"`{name}` could be a product or one variable", remedy, written.place)
