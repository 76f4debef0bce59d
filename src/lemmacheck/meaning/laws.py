"""What is said of chance: the laws that have names, what they ask of their parameters, and what is conditioned on."""

from collections.abc import Iterator

from lemmacheck.syntax.building import ONE, ZERO
from lemmacheck.syntax.statement import Statement
from lemmacheck.syntax.tree import (
    Call,
    Compare,
    Each,
    Expr,
    Loop,
    Name,
    Use,
    call,
    compare,
    conjuncts,
    free_names,
    is_call,
    walk,
)
from lemmacheck.syntax.types import NAMED_LAWS, SPREAD_LAWS, Type

INFORMATION = ("H", "I")
AVERAGES = ("E", "P", "Var", "Cov", "surely", *INFORMATION)
_CONDITIONS = ("and", "or", "not", "implies", "all", "any", "in", "loewner", "surely")


def drawn_from(loop: Loop) -> Type | None:
    """The law after `~`. A simplex stands for the law of an index."""
    match loop.source:
        case Call("~", (Call(kind, args),)) if kind in NAMED_LAWS:
            return Type(kind, args)
        case Call("~", weights):
            return Type("categorical", weights)
    return None


def draws_in(expr: Expr) -> Each | None:
    """The argument of an average over named laws, as in E(f[i] for i ~ p). Nothing else is averaged over."""
    match expr:
        case Call(head, (Each(_, loops) as each,)) if head in AVERAGES and any(map(drawn_from, loops)):
            return each
    return None


def is_average(expr: Expr) -> bool:
    """Whether it averages over the random variables."""
    return isinstance(expr, Call) and expr.head in AVERAGES and not draws_in(expr)


def with_indices_over(names: set[str], expr: Expr) -> set[str]:
    """These random variables, and the index of each loop that runs through something made of them."""
    loops = [loop for part in walk(expr) if isinstance(part, Each) for loop in part.loops]
    while more := {x.name for x in loops if any(name.name in names for name in free_names(x.source))} - names:
        names = names | more
    return names


def is_event(expr: Expr, statement: Statement) -> bool:
    """Whether what follows `given` is a condition, as against a random variable."""
    match expr:
        case Name(name) if name in statement.values:
            return is_event(statement.values[name].body, statement)
        case Use(name) if name in statement.functions and name not in statement.recursive:
            return is_event(statement.functions[name].body, statement)
    return isinstance(expr, Compare) or (isinstance(expr, Call) and expr.head in _CONDITIONS)


def pins_a_density(event: Expr, statement: Statement) -> bool:
    """Such as X + Y == 1 for Gaussians. It has probability 0, and yet a reader would give a mean on it a value."""

    def is_spread(expr: Expr) -> bool:
        match expr:
            case Name(name) if name in statement.values:
                return is_spread(statement.values[name].body)
            case Name(name) if name in statement.variables:
                return statement.variables[name].law.kind in {"normal", *SPREAD_LAWS} - {"poisson"}
        return is_call(expr, "+", "-", "/", "*", "neg", "index", "sum", "mean") and any(map(is_spread, expr.args))

    links = [part for part in conjuncts(event) if isinstance(part, Compare) and part.relations == ("==",)]
    return any(is_spread(term) for link in links for term in link.terms)


def parameter_conditions(law: Type) -> Iterator[Expr]:
    match law.kind, law.args:
        case "binomial" | "bernoulli", (*_, p):
            yield Compare((ZERO, p, ONE), ("<=", "<="))
        case "categorical", (p, *_):
            yield call("and", compare(p, ">=", ZERO), compare(call("sum", p), "==", ONE))
        case "normal" | "laplace" | "exponential" | "poisson" | "chi2", (*_, spread):
            yield compare(spread, ">", ZERO)
        case "multinormal", (_, covariance):
            yield compare(call("eigmin", covariance), ">", ZERO)
        case "uniform", (low, high):
            yield compare(low, "<", high)
