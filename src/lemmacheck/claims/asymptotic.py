"""The ordinary claims that stand behind one with unnamed constants."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from lemmacheck.claims.claim import TextClaim
from lemmacheck.errors import ClaimError
from lemmacheck.meaning.inference import Typing
from lemmacheck.meaning.statements import typed
from lemmacheck.reading.statements import read_statement
from lemmacheck.syntax.building import ONE, ZERO
from lemmacheck.syntax.statement import Definition, Statement
from lemmacheck.syntax.tree import Call, Compare, Each, Expr, Name, call, compare, conjuncts, unused_name, walk
from lemmacheck.syntax.types import Type
from lemmacheck.terms.instance import Witness

_UP_TO_A_CONSTANT = ("<~", ">~")
# The constants are written with these, and read back.
_BUILT_INS = frozenset(["abs", "ceil", "exp", "fro", "max", "norm"])


def has_unnamed_constants(statement: Statement) -> bool:
    parts = (part for expr in statement.expressions for part in walk(expr))
    return bool(statement.exists) or any(_is_asymptotic(part) for part in parts)


def _is_asymptotic(expr: Expr) -> bool:
    return isinstance(expr, Compare) and any(relation in _UP_TO_A_CONSTANT for relation in expr.relations)


@dataclass(frozen=True, kw_only=True, eq=False)
class AsymptoticClaim(TextClaim):
    """Its `statement` takes the constants as variables, so a certificate there refutes only one choice of them."""

    exists: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    family: Witness | None = None

    @cached_property
    def written(self) -> Statement:
        return typed(read_statement(self.claim, self.assume, self.types, self.let, self.exists)).statement

    @cached_property
    def explicit(self) -> "Explicit":
        return Explicit(self.written)

    @cached_property
    def typing(self) -> Typing:
        return typed(self.explicit.statement)

    @property
    def wording(self) -> Any:
        return super().wording | {"exists": self.exists}

    def with_constants(self, values: Mapping[str, Expr]) -> TextClaim:
        """The ordinary claim with these constants, whose proof settles this one."""
        explicit = Explicit(self.written, clamp=True)
        bounds = (compare(Name(explicit.slack), ">=", ONE),) if explicit.slack else ()
        statement = replace(explicit.statement, assumptions=(*bounds, *explicit.statement.assumptions))
        return self.restated(with_values(statement, values))


def with_values(statement: Statement, values: Mapping[str, Expr]) -> Statement:
    """These variables become definitions, ahead of anything that may use them."""
    lets = tuple(Definition(name, (), value) for name, value in values.items())
    variables = {name: kind for name, kind in statement.variables.items() if name not in values}
    return Statement(variables, (*lets, *statement.definitions), statement.assumptions, statement.goal)


class Explicit:
    """The statement with each `a <~ b` spelled out: a <= C*b in the claim, and a <= K*b in an assumption.

    One K stands for the constants of all assumptions. With `clamp` they read a <= K*max(b, 0), which then follows
    from the assumptions whatever their own constants are, for K at least as large.
    """

    def __init__(self, written: Statement, clamp: bool = False) -> None:
        self.taken, self.clamp = written.taken_names(), clamp
        own = {*written.functions, *(name for name, kind in written.variables.items() if kind.is_function)}
        if hidden := own & _BUILT_INS:
            raise ClaimError(f"`{min(hidden)}` cannot be replaced beside unnamed constants", "Give it another name.")
        self.slack = ""
        self.implicit: list[str] = []
        for name in written.exists:
            if written.variables[name] not in (Type("real"), Type("int")) or name in written.sizes:
                raise ClaimError(f"the constant `{name}` must be a number", "Leave it out of `for`.")
        assumptions = tuple(self.spelled(assumption, in_goal=False) for assumption in written.assumptions)
        goal = self.spelled(written.goal, in_goal=True)
        new = {name: Type("real") for name in (*self.implicit, self.slack) if name}
        self.statement = Statement({**written.variables, **new}, written.definitions, assumptions, goal)
        self.constants = {**written.exists, **dict.fromkeys(self.implicit, ())}

    def fresh(self, wanted: str) -> str:
        self.taken.add(name := unused_name(wanted, self.taken))
        return name

    def spelled(self, expr: Expr, in_goal: bool) -> Expr:
        """Only where a larger constant makes the condition easier. Lowering refuses a `<~` that is left."""
        match expr:
            case Compare(_, relations) if _is_asymptotic(expr) and len(relations) > 1:
                return Call("and", tuple(self.spelled(part, in_goal) for part in conjuncts(expr)), place=expr.place)
            case Compare(terms, (relation,)) if relation in _UP_TO_A_CONSTANT:
                small, big = terms if relation == "<~" else terms[::-1]
                if in_goal:
                    self.implicit.append(constant := self.fresh("C"))
                else:
                    constant = self.slack = self.slack or self.fresh("K")
                    big = call("max", big, ZERO) if self.clamp else big
                return Compare((small, call("*", Name(constant), big)), ("<=",), place=expr.place)
            case Call("and" | "all", args):
                return replace(expr, args=tuple(self.spelled(arg, in_goal) for arg in args))
            case Call("implies", (premise, conclusion)):
                return replace(expr, args=(premise, self.spelled(conclusion, in_goal)))
            case Each(body, _):
                return replace(expr, body=self.spelled(body, in_goal))
        return expr
