"""Writes scalar conditions as SMT-LIB text.

Only polynomials reach the solver. Every other term is a fresh real, tied down by facts that hold wherever the term has
a value and say nothing elsewhere. So `unsat` carries over to the real functions, and `sat` only nominates a point.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction

from lemmacheck.errors import Unsupported
from lemmacheck.prove.smt.lemmas import ALGEBRAIC, MOST_DEGREE, TRANSCENDENTAL, definition, is_exact, lemmas_about
from lemmacheck.terms import graph
from lemmacheck.terms.graph import Node

_SYMBOLS = {"add": "+", "sub": "-", "neg": "-", "mul": "*", "lt": "<", "le": "<=", "eq": "=", "where": "ite"}
_SYMBOLS |= {"not": "not", "and": "and", "every": "and", "or": "or"}
_TEMPLATES = {
    "whole": "{0}",
    "abs": "(ite (< {0} 0.0) (- {0}) {0})",
    "min": "(ite (< {0} {1}) {0} {1})",
    "max": "(ite (< {0} {1}) {1} {0})",
    "sign": "(ite (< {0} 0.0) (- 1.0) (ite (= {0} 0.0) 0.0 1.0))",
}
_LONGEST_INLINE = 60


@dataclass(frozen=True)
class Query:
    script: str
    # The solver's name for each variable and each term that became a fresh unknown.
    names: dict[Node, str]
    # Whether nothing was lost, so that a model is a real point.
    exact: bool
    degree: int


def encode(conditions: Sequence[Node], integers: Iterable[str] | None = None, depth: int = 1) -> Query:
    """A script that is satisfiable if all the conditions are defined and true somewhere.

    With `integers` None, every unknown is real, floors too. `depth` 0 to 2 says how many lemmas to add.
    """
    writer = _Writer(None if integers is None else frozenset(integers))
    for condition in conditions:
        writer.require(condition)
    terms = [node for node in writer.unknowns if node.op != "var" and not is_exact(node)]
    for lemma in lemmas_about(terms, depth):
        writer.require(lemma)
    logic = "QF_NIRA" if writer.has_integers else "QF_NRA"
    script = "\n".join([f"(set-logic {logic})", *writer.lines, "(check-sat)", ""])
    return Query(script, writer.unknowns, not terms, max(writer.degrees.values(), default=0))


def numeral(value: Fraction) -> str:
    size = f"{abs(value.numerator)}.0"
    size = size if value.denominator == 1 else f"(/ {size} {value.denominator}.0)"
    return f"(- {size})" if value < 0 else size


class _Writer:
    def __init__(self, integers: frozenset[str] | None) -> None:
        self.integers, self.has_integers = integers, False
        self.lines: list[str] = []
        self.texts: dict[Node, str] = {}
        self.degrees: dict[Node, int] = {}
        self.unknowns: dict[Node, str] = {}

    def require(self, condition: Node) -> None:
        pending = [condition]
        while pending:
            root = pending.pop()
            for node in graph.order([root], self.texts):
                self.texts[node] = self.spelled(node)
                if node in self.unknowns:
                    pending += definition(node)
            if root is not graph.TRUE:
                self.lines.append(f"(assert {self.texts[root]})")

    def spelled(self, node: Node) -> str:
        if node.shape:
            raise Unsupported("the solver takes scalars only")
        args, degrees = [self.texts[arg] for arg in node.args], [self.degrees[arg] for arg in node.args]
        self.degrees[node] = sum(degrees) if node.op == "mul" else max(degrees, default=0)
        last = node.args[-1].value if node.args else None
        if node.op == "const":
            return str(node.data).lower() if node.condition else numeral(node.data)
        if node.op in _SYMBOLS:
            text = f"({_SYMBOLS[node.op]} {' '.join(args)})" if len(args) > 1 or node.op in ("neg", "not") else args[0]
        elif node.op in _TEMPLATES:
            text = _TEMPLATES[node.op].format(*args)
        elif node.op == "div" and last:
            text = f"(* {numeral(1 / last)} {args[0]})"
        elif node.op == "pow" and last is not None and last.denominator == 1 and 0 <= last <= MOST_DEGREE:
            self.degrees[node] = degrees[0] * int(last)
            text = f"(* {' '.join([args[0]] * int(last))})" if last > 1 else args[0] if last else "1.0"
        else:
            return self.unknown(node)
        if self.degrees[node] > 2 * MOST_DEGREE:
            raise Unsupported("the degree is too high for the solver")
        if len(text) <= _LONGEST_INLINE:
            return text
        name = f"t{len(self.lines)}"
        self.lines.append(f"(define-fun {name} () {'Bool' if node.condition else 'Real'} {text})")
        return name

    def unknown(self, node: Node) -> str:
        if node.op not in ("var", "undefined", *ALGEBRAIC, *TRANSCENDENTAL):
            raise Unsupported(f"the solver does not know `{node.op}`")
        name = self.unknowns[node] = f"v{len(self.unknowns)}"
        self.degrees[node] = 1
        whole = self.integers is not None and (node.op == "floor" or (node.op == "var" and node.data in self.integers))
        self.has_integers |= whole
        self.lines.append(f"(declare-const {name} {'Bool' if node.condition else 'Int' if whole else 'Real'})")
        # Arithmetic on the solver's integers would truncate.
        return f"(to_real {name})" if whole else name
