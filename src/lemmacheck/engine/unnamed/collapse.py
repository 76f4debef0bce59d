"""Restricts a statement to constant vectors and multiples of the identity, where it becomes a statement on numbers."""

from dataclasses import dataclass, replace

from lemmacheck.errors import TooLarge, Unsupported
from lemmacheck.meaning.inference import Typing
from lemmacheck.meaning.signatures import ENTRYWISE_HEADS
from lemmacheck.meaning.sorts import NUMBER, axes_of
from lemmacheck.syntax.building import literal, minus
from lemmacheck.syntax.parser import parse
from lemmacheck.syntax.printer import ATOM, show
from lemmacheck.syntax.statement import Statement
from lemmacheck.syntax.tree import (
    Call,
    Compare,
    Constant,
    Each,
    Expr,
    Loop,
    Name,
    Use,
    free_names,
    number,
    require_small,
    rewrite,
    substitute,
)
from lemmacheck.syntax.types import Type

_KINDS = {"vector": "", "simplex": "n*a == 1", "sphere": "n*a^2 == 1", "ball": "n*a^2 <= 1", "matrix": ""}
_KINDS |= {"symmetric": "", "psd": "a >= 0", "pd": "a > 0", "orthogonal": "a^2 == 1"}
_SAME = dict.fromkeys(["mean", "min", "max", "all", "any", "sort", "T"], "a")
# By the ranks of the arguments.
_FORMULAS: dict[tuple[int, ...], dict[str, str]] = {
    (0,): {"eye": "1"},
    (1,): {**_SAME, "sum": "n*a", "prod": "a^n", "len": "n", "norm": "sqrt(n)*abs(a)", "logsumexp": "log(n) + a"}
    | {"entropy": "-n*xlogy(a, a)", "softmax": "1/n + 0*a", "diag": "a"},
    (1, 0): {"norm": "n^(1/b)*abs(a)"},
    (1, 1): {"dot": "n*a*b", "@": "n*a*b", "tv": "n*abs(a - b)/2"},
    (2,): dict.fromkeys(["T", "eigmin", "eigmax", "eig", "diag"], "a")
    | {"trace": "n*a", "det": "a^n", "inv": "1/a", "fro": "sqrt(n)*abs(a)", "opnorm": "abs(a)"},
    (2, 2): {"@": "a*b", "loewner": "a <= b"},
    **{ranks: {"@": "a*b"} for ranks in ((1, 2), (2, 1))},
}
_MOST_STEPS = 20_000


@dataclass(frozen=True)
class Sum:
    """A sum whose terms vary, from a fixed first index to below `end`. It is the variable `name` of the collapse."""

    name: str
    index: str
    first: int
    end: Expr
    body: Expr


def _as_number(expr: Expr, bound: frozenset[str]) -> Expr:
    return number(1) if isinstance(expr, Call) and expr.head == "at" else expr


class Collapse:
    def __init__(self, statement: Statement) -> None:
        self.statement, self.typing = statement, Typing(statement)
        arrays = {name: kind for name, kind in statement.variables.items() if kind.kind not in ("real", "int")}
        sizes = {size for kind in arrays.values() for size in kind.sizes}
        if len(sizes) > 1 or any(kind.kind not in _KINDS for kind in arrays.values()):
            raise Unsupported("these types have no constant members of one size")
        self.size, self.steps = sizes.pop() if sizes else None, 0
        self.sums: list[Sum] = []
        kinds = [self.formula(_KINDS[kind.kind], [Name(name)]) for name, kind in arrays.items() if _KINDS[kind.kind]]
        if self.size is not None and not isinstance(self.size, Name):
            kinds.append(self.formula("1 <= n == floor(n)", []))
        try:
            assumptions, goal = (*kinds, *map(self.scalar, statement.hypotheses)), self.scalar(statement.goal)
        except TooLarge as error:
            raise Unsupported(error.problem) from None
        variables = {name: Type("real") for name in (*statement.variables, *(total.name for total in self.sums))}
        self.scalars = Statement(variables, (), assumptions, goal)

    def rank(self, expr: Expr, index: str = "") -> int:
        if (sort := self.typing.guess(rewrite(expr, _as_number), {index: NUMBER})).kind == "unknown":
            raise Unsupported(f"`{show(expr)[:40]}` has no shape of its own")
        return sort.rank

    def written(self, name: str, value: str, values: dict[str, Expr]) -> str:
        """The array that a number stands for, in the claim language."""
        rank = len(axes_of(self.statement.variables[name]))
        if not rank or self.size is None:
            return value
        size = show(substitute(self.size, values))
        return f"[{value} for i in range({size})]" if rank == 1 else f"{show(parse(value), ATOM)}*eye({size})"

    def formula(self, text: str, args: list[Expr]) -> Expr:
        if self.size is None:
            raise Unsupported("an array of its own size")
        return require_small(substitute(parse(text), {"n": self.size, **dict(zip("ab", args, strict=False))}), None)

    def scalar(self, expr: Expr) -> Expr:
        self.steps += 1
        if self.steps > _MOST_STEPS:
            raise Unsupported("too long when written out")
        match expr:
            case Name(name) if name in self.statement.values:
                return self.scalar(self.statement.values[name].body)
            case Use(name, args):
                if name not in self.statement.functions or name in self.statement.recursive:
                    raise Unsupported("a recursive or unknown function")
                let = self.statement.functions[name]
                body = substitute(let.body, dict(zip(let.parameters, args, strict=True)))
                return self.scalar(require_small(body, expr.place))
            case Compare(terms, _) if all(self.rank(term) < 2 for term in terms):
                return replace(expr, terms=tuple(map(self.scalar, terms)))
            case Call("sum", (Each(body, (loop,)),)) if not self.rank(body, loop.name):
                return self.summed(body, loop)
            case Each(body, (loop,)) if self.covers(loop) and not self.rank(body, loop.name):
                term, index = self.term(body, loop)
                if not index:
                    return term
            case Call("norm", (x, Constant("inf"))):
                return Call("abs", (self.scalar(x),))
            case Call("at", (x,)):
                return self.scalar(x)
            case Call(head, args):
                ranks = tuple(map(self.rank, args))
                if head in _FORMULAS.get(ranks, {}) and (head != "eye" or args == (self.size,)):
                    return self.formula(_FORMULAS[ranks][head], [self.scalar(arg) for arg in args])
                is_entrywise = head in ENTRYWISE_HEADS and (len(args) > 1 or head not in ("min", "max"))
                if is_entrywise or head in ("and", "or", "not", "implies", "if") or (head == "norm" and not any(ranks)):
                    return replace(expr, args=tuple(map(self.scalar, args)))
            case _ if not isinstance(expr, (Compare, Each)):
                return expr
        raise Unsupported(f"`{show(expr)[:40]}` is not constant along such arrays")

    @staticmethod
    def bounds(loop: Loop) -> tuple[int, Expr]:
        match loop:
            case Loop(_, Call("range", (end,)), ()):
                return 0, end
            case Loop(_, Call("range", (start, end)), ()) if (first := literal(start)) is not None:
                return first, end
        raise Unsupported("a loop that is no plain range")

    def covers(self, loop: Loop) -> bool:
        """Whether the loop has one turn for each entry of the vectors."""
        first, end = self.bounds(loop)
        return self.size is not None and minus(end, number(first)) == self.size

    def term(self, body: Expr, loop: Loop) -> tuple[Expr, str]:
        """The body with x[i] read as x, and the name that its index now has, if it still has one."""
        index, (first, _) = f"#{self.steps}", self.bounds(loop)
        position = minus(Name(index), number(first))

        def entry(expr: Expr, bound: frozenset[str]) -> Expr:
            is_entry = isinstance(expr, Call) and expr.head == "index" and expr.args[1:] == (position,)
            if is_entry and isinstance(expr, Call) and self.covers(loop) and self.rank(expr.args[0]) == 1:
                return Call("at", expr.args[:1])
            return expr

        term = self.scalar(rewrite(substitute(body, {loop.name: Name(index)}), entry))
        return term, index if Name(index) in free_names(term) else ""

    def summed(self, body: Expr, loop: Loop) -> Expr:
        (first, end), (term, index) = self.bounds(loop), self.term(body, loop)
        if not index and self.covers(loop):
            return self.formula("n*a", [term])
        self.sums.append(Sum(f"#sum{len(self.sums)}", index or "#index", first, self.scalar(end), term))
        return Name(self.sums[-1].name)
