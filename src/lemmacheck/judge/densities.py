"""Laws with infinitely many values. A draw is a term in an open variable, which a mean integrates or sums out."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from lemmacheck.judge import calculus
from lemmacheck.judge.scalars import Scalars
from lemmacheck.judge.values import INFINITY, ONE, ZERO, CannotTell, Scalar, Value, entrywise, flat
from lemmacheck.terms import graph
from lemmacheck.terms.exact.constants import moving_parts, substituted
from lemmacheck.terms.exact.eventually import GROWING
from lemmacheck.terms.exact.problems import Problem
from lemmacheck.terms.exact.sums import summed_in_any_order
from lemmacheck.terms.graph import Node, apply
from lemmacheck.terms.signs import Signs

# What keeps all moments finite.
_TAME = frozenset(["var", "add", "sub", "mul", "neg", "abs", "min", "max", "sign", "floor", "where", "sin", "cos"])
_TAME |= {"sqrt", "tanh"}


class Standard(NamedTuple):
    """The law of an open variable. Only chi2 and poisson have a parameter that is no shift or scale."""

    kind: str
    parameter: Scalar = None


def draw(scalars: Scalars, kind: str, parameters: Sequence[Scalar], u: Node) -> tuple[Scalar, Standard]:
    """The value drawn, in terms of u, and the law of u."""
    a, b = parameters[0], parameters[-1]
    if kind in ("chi2", "poisson"):
        return u, Standard(kind, a)
    if kind == "exponential":
        return scalars("div", u, a), Standard(kind)
    scale = scalars("sqrt", b) if kind == "normal" else scalars("sub", b, a) if kind == "uniform" else b
    return scalars("add", a, scalars("mul", scale, u)), Standard(kind)


def mean(scalars: Scalars, body: Scalar, laws: Mapping[Node, Standard]) -> Scalar:
    """Over independent variables, one law at a time. By Fubini, that needs one sign or a finite absolute mean."""
    if type(body) is not Node:
        return body
    laws = {u: law for u, law in laws.items() if u in graph.variables_in(body)}
    normals = [u for u, law in laws.items() if law.kind == "normal"]
    if len(normals) == len(laws):
        try:
            return calculus.gaussian_mean(scalars, body, normals)
        except CannotTell:
            if len(normals) < 2:
                raise

    def iterated(term: Scalar) -> Scalar:
        return functools.reduce(lambda inner, u: _mean_over(scalars, inner, u, laws[u]), laws, term)

    if len(laws) == 1 or _keeps_its_sign([body]) or _is_tame(body, list(laws)):
        return iterated(body)
    nothing = _zero_if_finite(scalars, iterated(apply("abs", body)))
    return scalars("add", iterated(body), nothing)


def joint_mean(scalars: Scalars, iterated: Callable[[Callable[[Value], Value]], Value]) -> Value:
    """`iterated` takes means, one law after another, of a function of the body. The same proviso holds."""
    bodies: list[Node] = []

    def noted(value: Value) -> Value:
        bodies.extend(scalars.node(x) for x in flat(value) if type(x) is not float)
        return value

    result = iterated(noted)
    if _keeps_its_sign(bodies) or all(_is_tame(body, scalars.open_in(body)) for body in bodies):
        return result
    sizes = iterated(functools.partial(entrywise, functools.partial(scalars, "abs")))
    return entrywise(lambda x, size: scalars("add", x, _zero_if_finite(scalars, size)), result, sizes)


def _zero_if_finite(scalars: Scalars, size: Scalar) -> Scalar:
    if type(size) is float:
        raise CannotTell
    return scalars("mul", ZERO, size)


def _keeps_its_sign(bodies: Sequence[Node]) -> bool:
    return not frozenset().union(*map(Signs([]), bodies)) >= {-1, 1}


def _is_tame(body: Node, variables: list[Node]) -> bool:
    moving = moving_parts(body, *variables)
    return all(
        node.op in _TAME
        or node.condition
        or (node.op == "div" and node.args[1] not in moving)
        or (node.op == "pow" and (node.args[1].value or 0) > 0)
        for node in moving
    )


def _mean_over(scalars: Scalars, body: Scalar, u: Node, law: Standard) -> Scalar:
    if type(body) is not Node:
        return body
    match law.kind:
        case "normal":
            return calculus.gaussian_mean(scalars, body, [u])
        case "uniform":
            return calculus.integral(scalars, body, u, ZERO, ONE)
        case "exponential":
            return calculus.integral(scalars, body * apply("exp", -u), u, ZERO, INFINITY)
        case "laplace":
            return calculus.integral(scalars, body * apply("exp", -apply("abs", u)) / 2, u, -INFINITY, INFINITY)
        case "chi2":
            half = scalars.node(law.parameter) / 2
            density = u ** (half - 1) * apply("exp", u / -2) / (graph.const(2) ** half * apply("gamma", half))
            return calculus.integral(scalars, body * density, u, ZERO, INFINITY)
    rate = scalars.node(law.parameter)
    term = body * apply("exp", -rate) * rate**u / apply("gamma", u + 1)
    return calculus.solved(scalars, Problem(summed_in_any_order, (substituted(term, u, GROWING),)))
