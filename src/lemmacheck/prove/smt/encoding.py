"""Writes scalar conditions as SMT-LIB text.

Only polynomials reach the solver. Every other term is a fresh real, tied down by facts that hold wherever the term has
a value and say nothing elsewhere. So `unsat` carries over to the real functions, and `sat` only nominates a point.
Z3 decides real polynomial queries by the procedure of Jovanović and de Moura (2012).
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction

from lemmacheck.errors import Unsupported
from lemmacheck.prove.smt.lemmas import ALGEBRAIC, MOST_DEGREE, TRANSCENDENTAL, definition, is_exact, lemmas_about
from lemmacheck.terms import graph
from lemmacheck.terms.graph import Node
from lemmacheck.terms.symbols import BOOL, INT, REAL, Symbol, free_in, varies

_SYMBOLS = {"add": "+", "sub": "-", "neg": "-", "mul": "*", "lt": "<", "le": "<=", "eq": "=", "where": "ite"}
_SYMBOLS |= {"not": "not", "and": "and", "every": "and", "or": "or"}
_TEMPLATES = {
    "whole": "{0}",
    "guarded": "{0}",
    "abs": "(ite (< {0} 0.0) (- {0}) {0})",
    "min": "(ite (< {0} {1}) {0} {1})",
    "max": "(ite (< {0} {1}) {1} {0})",
    "sign": "(ite (< {0} 0.0) (- 1.0) (ite (= {0} 0.0) 0.0 1.0))",
}
_LONGEST_INLINE, _LONGEST_TERM = 60, 200_000


@dataclass(frozen=True)
class Query:
    logic: str
    lines: tuple[str, ...]
    # The solver's name for each variable and each term that became a fresh unknown.
    names: dict[Node, str]
    # Whether nothing was lost, so that a model is a real point.
    exact: bool

    @property
    def script(self) -> str:
        return self.in_logic(self.logic)

    def in_logic(self, logic: str) -> str:
        """QF_NRA goes to Z3's cylindrical procedure, and any other logic to its general one."""
        return "\n".join([f"(set-logic {logic})", *self.lines, "(check-sat)", ""])


def encode(conditions: Sequence[Node], integers: Iterable[str] | None = None, depth: int = 1) -> Query:
    """A script that is satisfiable if all the conditions are defined and true somewhere.

    With `integers` None, every unknown is real, floors too. `depth` 0 to 2 says how many lemmas to add.
    """
    return _Writer(None if integers is None else frozenset(integers)).query(conditions, depth)


def encode_with_quantifiers(conditions: Sequence[Node]) -> Query:
    """The same, for conditions with function symbols and quantifiers."""
    return _SortedWriter().query(conditions, 1)


def _numeral(value: Fraction) -> str:
    size = f"{abs(value.numerator)}.0"
    size = size if value.denominator == 1 else f"(/ {size} {value.denominator}.0)"
    return f"(- {size})" if value < 0 else size


class _Writer:
    def __init__(self, integers: frozenset[str] | None) -> None:
        self.integers, self.logic = integers, "QF_NRA"
        self.lines: list[str] = []
        self.pending: list[Node] = []
        self.texts: dict[Node, str] = {}
        self.degrees: dict[Node, int] = {}
        self.unknowns: dict[Node, str] = {}

    def query(self, conditions: Sequence[Node], depth: int) -> Query:
        for condition in conditions:
            self.require(condition)
        terms = [node for node in self.unknowns if node.op != "var" and not is_exact(node)]
        for lemma in lemmas_about(terms, depth):
            self.require(lemma)
        return Query(self.logic, tuple(self.lines), self.unknowns, not terms)

    def require(self, condition: Node) -> None:
        self.pending.append(condition)
        while self.pending:
            root = self.pending.pop()
            for node in graph.order([root], self.texts):
                self.texts[node] = self.spelled(node)
                if node in self.unknowns:
                    self.pending += definition(node)
            if root is not graph.TRUE:
                self.lines.append(f"(assert {self.closed(root)})")

    def closed(self, condition: Node) -> str:
        return self.texts[condition]

    def spelled(self, node: Node) -> str:
        if node.shape:
            raise Unsupported("the solver takes scalars only")
        args, degrees = [self.texts[arg] for arg in node.args], [self.degrees[arg] for arg in node.args]
        self.degrees[node] = sum(degrees) if node.op == "mul" else max(degrees, default=0)
        last = node.args[-1].value if node.args else None
        if node.op == "const":
            return str(node.data).lower() if node.condition else _numeral(node.data)
        if node.op in _SYMBOLS:
            text = f"({_SYMBOLS[node.op]} {' '.join(args)})" if len(args) > 1 or node.op in ("neg", "not") else args[0]
        elif node.op in _TEMPLATES:
            text = _TEMPLATES[node.op].format(*args)
        elif node.op == "div" and last:
            text = f"(* {_numeral(1 / last)} {args[0]})"
        elif node.op == "pow" and last is not None and last.denominator == 1 and 0 <= last <= MOST_DEGREE:
            self.degrees[node] = degrees[0] * int(last)
            text = f"(* {' '.join([args[0]] * int(last))})" if last > 1 else args[0] if last else "1.0"
        else:
            return self.unknown(node)
        if self.degrees[node] > 2 * MOST_DEGREE:
            raise Unsupported("the degree is too high for the solver")
        return self.shortened(node, text)

    def shortened(self, node: Node, text: str) -> str:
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
        self.logic = "QF_NIRA" if whole else self.logic
        self.lines.append(f"(declare-const {name} {'Bool' if node.condition else 'Int' if whole else 'Real'})")
        # Arithmetic on the solver's integers would truncate.
        return f"(to_real {name})" if whole else name


class _SortedWriter(_Writer):
    """A term under a quantifier cannot be one unknown, so here each function that is no polynomial is a symbol."""

    def __init__(self) -> None:
        super().__init__(None)
        self.logic = "ALL"
        self.symbols: dict[Symbol | str, str] = {}
        # The spelling in the solver's integers, of the terms that have one.
        self.wholes: dict[Node, str] = {}

    def symbol(self, symbol: Symbol) -> str:
        for sort in (*symbol.inputs, symbol.output):
            if sort not in (INT, REAL, BOOL, *self.symbols):
                self.symbols[sort] = sort
                self.lines.append(f"(declare-sort {sort} 0)")
        if symbol not in self.symbols:
            name = self.symbols[symbol] = f"s{len(self.symbols)}"
            self.lines += [f"(declare-fun {name} ({' '.join(symbol.inputs)}) {symbol.output})"] * (not symbol.is_bound)
        return self.symbols[symbol]

    def applied(self, symbol: Symbol, args: Sequence[Node]) -> str:
        pairs = zip(args, symbol.inputs, strict=True)
        texts = [self.wholes.get(x, f"(to_int {self.texts[x]})") if sort == INT else self.texts[x] for x, sort in pairs]
        return f"({self.symbol(symbol)} {' '.join(texts)})" if args else self.symbol(symbol)

    def quantified(self, variables: Sequence[Node], body: Node, pattern: Sequence[Node]) -> str:
        binders = " ".join(f"({self.symbol(x.data)} {x.data.output})" for x in variables)
        triggers = " ".join(self.wholes.get(term, self.texts[term]) for term in pattern)
        text = f"(! {self.texts[body]} :pattern ({triggers}))" if pattern else self.texts[body]
        return f"(forall ({binders}) {text})" if variables else text

    def closed(self, condition: Node) -> str:
        """A lemma about a function at bound symbols holds at all their values."""
        variables = free_in(condition)
        pattern = [node for node in graph.order([condition]) if node in self.unknowns and free_in(node)]
        return self.quantified(variables, condition, pattern if variables else ())

    def spelled(self, node: Node) -> str:
        self.degrees[node] = 1
        operands = {"where": node.args[1:], "guarded": node.args[:1]}.get(node.op, node.args)
        if node.op == "forall":
            return self.quantified(node.args[1 : 1 + node.data], node.args[0], node.args[1 + node.data :])
        if node.op in ("call", "floor"):
            text = self.applied(node.data, node.args) if node.op == "call" else f"(to_int {self.texts[node.args[0]]})"
            if node.op == "call" and node.data.output != INT:
                return text
            self.wholes[node] = text
            return f"(to_real {text})"
        if node.op == "const" and not node.condition and node.data.denominator == 1:
            self.wholes[node] = _numeral(node.data).replace(".0", "")
        elif node.op in (*_SYMBOLS, "guarded") and all(operand in self.wholes for operand in operands):
            args = [self.wholes.get(arg, self.texts[arg]) for arg in node.args]
            text = args[0] if node.op == "guarded" else f"({_SYMBOLS[node.op]} {' '.join(args)})"
            if node.condition:
                return text
            self.wholes[node] = text
        return super().spelled(node)

    def shortened(self, node: Node, text: str) -> str:
        if len(text) > _LONGEST_TERM:
            raise Unsupported("the claim is too long to write out")
        return text

    def unknown(self, node: Node) -> str:
        if not node.args or node.op not in (*ALGEBRAIC, *TRANSCENDENTAL):
            return super().unknown(node)
        if node.op == "div":
            # The solver's quotient by 0 is some number, as an undefined term may be.
            return f"(/ {' '.join(self.texts[arg] for arg in node.args)})"
        # Under a quantifier, lemmas are stated for the function at two bound symbols, and so at all arguments.
        for copy in "ab" if free_in(node) else ():
            args = [Symbol(f"any {copy}{k}", (), REAL, True)() if varies(x) else x for k, x in enumerate(node.args)]
            self.pending.append(graph.apply("eq", *[graph.rebuild(node, args)] * 2))
        text = self.applied(Symbol(f"built-in {node.op}", (REAL,) * len(node.args), REAL), node.args)
        if all(x.op == "call" and x.data.name.startswith("any ") for x in node.args if free_in(x)):
            self.unknowns[node] = text
        return text
