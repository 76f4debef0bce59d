"""Means under laws with a density, and under Poisson's, as integrals and series."""

from collections.abc import Callable, Mapping

from lemmacheck.errors import ClaimError
from lemmacheck.lowering.forms.gaussians import Gaussians
from lemmacheck.meaning.laws import with_indices_over
from lemmacheck.syntax.building import ONE, TWO, ZERO, literal, minus, over, plus, power, times
from lemmacheck.syntax.tree import Call, Compare, Constant, Each, Expr, Loop, Name, call, free_names, is_call, walk
from lemmacheck.syntax.types import Type

_INFINITY, _MOST_DRAWS = Constant("inf"), 4
# What keeps all moments finite.
_TAME = frozenset(
    ["+", "-", "*", "neg", "abs", "min", "max", "relu", "floor", "sign", "if", "and", "or", "not", "list"]
)
_TAME |= {"index", "sum", "mean", "dot", "@", "T", "outer", "trace", "sqrt", "sin", "cos", "tanh", "sigmoid"}


def sample_size(name: str, size: Expr) -> int:
    if not 0 < (count := literal(size) or 0) <= _MOST_DRAWS:
        remedy = f"Give it a size of at most {_MOST_DRAWS}, or use a normal law or a finite one."
        raise ClaimError(f"the sample `{name}` would need one integral for each of its draws", remedy, size.place)
    return count


def mean_under(laws: Mapping[str, Type], body: Expr, origin: Expr) -> Expr:
    """Over those of these independent variables that the body has, one at a time."""
    for name in dict.fromkeys(name.name for name in free_names(body) if name.name in laws):
        body = _mean(Name(name), laws[name], body, origin)
    return body


def joint_mean(laws: Mapping[str, Type], gaussians: Gaussians, body: Expr, names: set[str], origin: Expr) -> Expr:
    """`names` are the variables of the body that have one of these laws, or are Gaussians."""

    def mean(part: Expr) -> Expr:
        return mean_under(laws, gaussians.mean(part, origin), origin)

    return mean(body) if names.isdisjoint(laws) else by_fubini(mean, body, names)


def by_fubini(mean: Callable[[Expr], Expr], body: Expr, names: set[str], have_all_moments: bool = True) -> Expr:
    """`mean` takes the variables one at a time. The result has no value unless that gives their joint mean."""
    if len(names) < 2 or is_call(body, "exp", "abs", "sqrt", "relu") or (have_all_moments and is_tame(body, names)):
        return mean(body)
    return call("+", mean(body), call("*", ZERO, mean(call("abs", body))))


def is_tame(body: Expr, names: set[str]) -> bool:
    names = with_indices_over(names, body)

    def keeps_moments(part: Expr) -> bool:
        match part:
            case Call("/", (_, divisor)):
                return not any(name.name in names for name in free_names(divisor))
            case Call("^", (_, exponent)) if (literal(exponent) or 0) > 0:
                return True
            case Call("norm", (_,)):
                return True
        is_random = any(name.name in names for name in free_names(part))
        return isinstance(part, (Name, Compare, Each)) or is_call(part, *_TAME) or not is_random

    return all(map(keeps_moments, walk(body)))


def density(x: Name, law: Type) -> tuple[Expr, Expr, Expr]:
    """For a law on the line that has one, with the ends of the interval on which that is the formula."""
    a, b, bottom = law.args[0], law.args[-1], call("neg", _INFINITY)
    match law.kind:
        case "uniform":
            return over(ONE, minus(b, a)), a, b
        case "exponential":
            return times(a, call("exp", call("neg", times(a, x)))), ZERO, _INFINITY
        case "laplace":
            return over(call("exp", call("neg", over(call("abs", minus(x, a)), b))), times(TWO, b)), bottom, _INFINITY
        case "normal":
            bell = call("exp", call("neg", over(power(minus(x, a), 2), times(TWO, b))))
            return over(bell, call("sqrt", times(TWO, Constant("pi"), b))), bottom, _INFINITY
    half = over(a, TWO)
    shape = times(call("^", x, minus(half, ONE)), call("exp", call("neg", over(x, TWO))))
    return over(shape, times(call("^", TWO, half), call("gamma", half))), ZERO, _INFINITY


def _mean(x: Name, law: Type, body: Expr, origin: Expr) -> Expr:
    a, b = law.args[0], law.args[-1]
    match law.kind:
        case "multinormal":
            return Call("E", (Each(body, (Loop(x.name, call("~", Call(law.kind, law.args))),)),), place=origin.place)
        case "uniform":
            return over(Call("integral", (body, x, a, b), place=origin.place), minus(b, a))
        case "poisson":
            term = call("/", times(body, call("exp", call("neg", a)), call("^", a, x)), call("gamma", plus(x, ONE)))
            return Call("sum", (Each(term, (Loop(x.name, call("..", ZERO, _INFINITY)),)),), place=origin.place)
    height, low, high = density(x, law)
    return Call("integral", (times(body, height), x, low, high), place=origin.place)
