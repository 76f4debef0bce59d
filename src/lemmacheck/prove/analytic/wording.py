"""Puts a finished search into words."""

import math

from flint import fmpq

from lemmacheck.claims.verdict import Proof
from lemmacheck.errors import Unsupported
from lemmacheck.prove.analytic import terms
from lemmacheck.prove.analytic.goals import Goal
from lemmacheck.prove.analytic.search import Attempt, State
from lemmacheck.prove.analytic.terms import Inequality
from lemmacheck.terms import graph
from lemmacheck.terms.exact.numbers import fraction
from lemmacheck.terms.graph import Node
from lemmacheck.terms.intervals import Interval

_LONGEST_FORMULA, _MOST_STATEMENTS = 240, 30
_INFIX = {"add": (" + ", 1), "sub": (" - ", 1), "mul": ("*", 2), "div": ("/", 2), "pow": ("^", 4)}
_INFIX |= {"lt": (" < ", 0), "le": (" <= ", 0), "eq": (" == ", 0)}


def proof_of(root: Attempt) -> Proof:
    """Numbers the statements that need an argument, each before those that it rests on."""
    attempt = root.needs[0].proof if not root.step.text and root.needs[0].proof else root
    attempts, numbers, sentences = [attempt], dict[State, int](), []
    for position, attempt in enumerate(attempts):
        cited = []
        for state in attempt.needs + attempt.conditions:
            is_routine = not state.proof or (state.proof.step.method == "intervals" and state in attempt.conditions)
            if state.proof and not is_routine and (state.proof.step.method != "intervals" or _is_telling(state)):
                if state not in numbers:
                    numbers[state] = len(attempts)
                    attempts.append(state.proof)
                cited.append(f"({numbers[state]})")
        if position < _MOST_STATEMENTS:
            reason = attempt.step.text.format(*map(formula, attempt.step.nodes))
            reason += f"; this leaves {', '.join(dict.fromkeys(cited))}" if cited else ""
            if position:
                sentences.append(f"({position}) {_statement(attempt.parent.goal)}: {reason}.")
            else:
                subject = "" if attempt is root or not attempt.needs else f"To show {_statement(attempt.parent.goal)}: "
                sentences.append(subject + reason + "." if subject else reason[0].upper() + reason[1:] + ".")
    if len(attempts) > _MOST_STATEMENTS:
        sentences.append(f"The other {len(attempts) - _MOST_STATEMENTS} statements are proved in the same ways.")
    methods = [method for a in attempts if (method := a.step.method) not in ("", "intervals", "cases")]
    queries = tuple(query for a in attempts for query in a.step.queries)
    return Proof(", ".join(dict.fromkeys(methods)) or "intervals", " ".join(sentences), queries=queries)


def _is_telling(state: State) -> bool:
    return not state.goal.region.is_empty and bool(terms.variables(state.goal.normal))


def _statement(goal: Goal) -> str:
    region = goal.region
    limits = [_range(x, region.span(x)) for x in dict.fromkeys([*terms.variables(goal.node), *region.variables])]
    shown = [Inequality(_shortest(goal), goal.strict), *region.facts]
    claim, *facts = (f"{formula(node)} {'>' if strict else '>='} 0" for node, strict in shown)
    conditions = ", ".join(filter(None, limits + facts))
    return f"{claim} for {conditions}" if conditions else claim


def _shortest(goal: Goal) -> Node:
    """The goal's node, or its product of factors if that is shorter."""
    try:
        scale, factors = goal.algebra.factored(goal.algebra.form)
    except Unsupported:
        return goal.node
    powers = [(goal.algebra.expanded(factor), power) for factor, power in factors]
    above, below = ([node if abs(k) == 1 else node ** abs(k) for node, k in powers if k * side > 0] for side in (1, -1))
    above = [graph.const(fraction(abs(scale)))] * (abs(scale) != 1 or not above) + above
    product = math.prod(above[1:], start=above[0])
    product = product / math.prod(below[1:], start=below[0]) if below else product
    return min(goal.node, -product if scale < 0 else product, key=lambda node: len(formula(node)))


def _range(x: Node, span: Interval) -> str:
    if span.low == span.high:
        return f"{x.data} = {_number(span.low)}"
    low = f"{_number(span.low)} {'<' if span.low_open else '<='} " if type(span.low) is fmpq else ""
    high = f" {'<' if span.high_open else '<='} {_number(span.high)}" if type(span.high) is fmpq else ""
    return f"{low}{x.data}{high}" if low or high else ""


def _number(value: fmpq) -> str:
    size = fraction(value)
    return str(size) if value.height_bits() < 40 else f"{float(size):.6g}..." if value.height_bits() < 900 else "..."


def formula(node: Node) -> str:
    text = _spelled(node, 0, 12)
    return text if len(text) <= _LONGEST_FORMULA else text[:_LONGEST_FORMULA] + "..."


def _spelled(node: Node, context: int, depth: int) -> str:
    if node.op in _INFIX and depth:
        symbol, strength = _INFIX[node.op]
        left = _spelled(node.args[0], strength + (node.op == "pow"), depth - (strength != 1))
        text = (
            left[: _LONGEST_FORMULA + 1]
            + symbol
            + _spelled(node.args[1], strength + (node.op not in ("add", "mul")), depth - 1)
        )
    elif node.op == "neg" and depth:
        text, strength = "-" + _spelled(node.args[0], 2, depth - 1), 1
    elif node.args:
        return f"{node.op}({', '.join(_spelled(arg, 0, depth - 1) for arg in node.args)})" if depth else "..."
    else:
        text = node.op if node.data is None else str(node.data)
        strength = 5 if node.op != "const" else 1 if node.data < 0 else 2 if "/" in text else 5
    return f"({text})" if strength < context else text
