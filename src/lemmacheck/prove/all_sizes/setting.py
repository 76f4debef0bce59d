"""The variables of a statement as terms, and its assumptions as a context."""

from collections.abc import Iterator
from dataclasses import dataclass

from lemmacheck.errors import Unsupported
from lemmacheck.prove.all_sizes import arrays, words
from lemmacheck.prove.all_sizes.arrays import Matrix, Value
from lemmacheck.prove.all_sizes.conditions import TRUE, above, at_least, both, equal, for_all
from lemmacheck.prove.all_sizes.context import Context
from lemmacheck.prove.all_sizes.functions import PI
from lemmacheck.prove.all_sizes.operations import ENTRYWISE
from lemmacheck.prove.all_sizes.simplifying import simplify
from lemmacheck.prove.all_sizes.sums import sum_over
from lemmacheck.prove.all_sizes.terms import ANY_SIGN, POSITIVE, Poly, descendants, make
from lemmacheck.prove.all_sizes.translating import Translator
from lemmacheck.syntax.building import minus, plus
from lemmacheck.syntax.statement import Statement
from lemmacheck.syntax.tree import (
    Call,
    Compare,
    Constant,
    Each,
    Expr,
    Loop,
    Name,
    Number,
    children,
    conjuncts,
    number,
    walk,
)
from lemmacheck.syntax.types import FUNCTION_CLASSES, SPACES, SQUARES, VECTORS, Type
from lemmacheck.terms.graph import Node, const, relation, variable
from lemmacheck.terms.signs import Signs, strength

_ON_TABLES = ("sum", "mean", "all", "any", "and", "or", "implies", "if", "index", "range", "norm", "dot", "slice")
_OPAQUE = (*SPACES, *FUNCTION_CLASSES, "map", "function", "convex_set")


def set_up(translator: Translator, as_words: frozenset[str]) -> None:
    """Declares the variables, and puts in the root context each assumption that can be translated.

    A general matrix that is named in `as_words` is a letter; any other is a table of entries.
    """
    statement = translator.statement
    signs = _signs(statement)
    declared = [(name, kind) for name, kind in statement.variables.items() if _innermost(kind).kind not in _OPAQUE]
    for _, kind in declared:
        # Points can only be compared for equality, so numbers may stand for them.
        if kind.span or _innermost(kind).kind not in ("real", "int", "sign", "point", "matrix", *VECTORS, *SQUARES):
            raise Unsupported(f"the type `{kind}` is not known for every size")
    for name, kind in sorted(declared, key=lambda item: bool(item[1].sizes)):
        sizes = [translator.integer(size, {}, translator.root) for size in kind.sizes]
        translator.root = translator.root.assuming(*map(above, sizes)) if sizes else translator.root
        declaration = _Declaration(f"${name}", _innermost(kind).kind, sizes, signs[name], name in as_words)
        translator.names[name] = value = declaration.value(translator.root, ())
        if (condition := declaration.condition(translator, translator.root, value)) != TRUE:
            translator.root = translator.root.assuming(condition)
    if any(part == Constant("pi") for expr in _expressions(statement) for part in walk(expr)):
        translator.root = translator.root.assuming(above(PI.term * 10**8, 314159265), above(314159266, PI.term * 10**8))
    # A short assumption often gives the domain of a longer one.
    pending = sorted((part for expr in statement.assumptions for part in conjuncts(expr)), key=_length)
    for _ in range(2):
        pending = [assumption for assumption in pending if not _assume(translator, assumption)]


def _length(expr: Expr) -> int:
    return sum(1 for _ in walk(expr))


def _assume(translator: Translator, assumption: Expr) -> bool:
    try:
        conditions = translator.assumed(assumption)
    except Unsupported:
        return False
    root = translator.root.assuming(*conditions)
    # A product that is not 0 has no factor that is.
    for atom in (x for x in descendants(conditions) if x.op == "prod" and x.sign and root.atom_sign(x) == POSITIVE):
        index, factor, _ = root.inside(atom)
        root = root.assuming(for_all(atom.args[0], index, above(factor)))
        positive = root.with_facts(fact for fact in root.facts if atom not in fact.inside)
        root = root.assuming(*(simplify(positive, condition) for condition in conditions))
    translator.root = root
    return True


def _innermost(kind: Type) -> Type:
    return _innermost(kind.element) if kind.element else kind


@dataclass(frozen=True)
class _Declaration:
    """A variable, or nested sequences of variables, of one kind."""

    name: str
    kind: str
    sizes: list[Poly]
    sign: int
    is_word: bool

    def value(self, context: Context, positions: tuple[Poly, ...]) -> Value:
        left = self.sizes[len(positions) :]
        if (self.kind in SQUARES and len(left) == 1) or (self.kind == "matrix" and self.is_word and len(left) == 2):
            return Matrix(left[0], left[-1], words.symbol(self.name, self.kind, left[0], left[-1], *positions))
        if left:
            return arrays.tabulated(context, left[0], lambda i, inner: self.value(inner, (*positions, i)))
        if self.kind == "sign" and positions:
            return 2 * above(make("symbol", *positions, data=f"sign {self.name}").term) - 1
        return make("symbol", *positions, data=self.name, sign=self.sign, integer=self.kind in ("int", "sign")).term

    def condition(self, translator: Translator, context: Context, value: Value) -> Poly:
        """What the kind says of the value."""
        if self.kind == "sign" and isinstance(value, Poly):
            return equal(value * value, 1)
        if self.kind not in ("simplex", "sphere", "ball"):
            return TRUE
        array = arrays.as_array(context, value)
        index, inner = context.within(array.length)
        entry = array.at(index.term)
        if not isinstance(entry, Poly):
            return for_all(array.length, index, self.condition(translator, inner, entry))
        part = entry if self.kind == "simplex" else entry * entry
        mass, each = sum_over(array.length, index, part), for_all(array.length, index, at_least(1, part))
        return both(at_least(1, mass) if self.kind == "ball" else equal(mass, 1), each)


def _expressions(statement: Statement) -> list[Expr]:
    return [*(let.body for let in statement.definitions), *statement.assumptions, statement.goal]


def _signs(statement: Statement) -> dict[str, int]:
    """The signs that the assumptions give to whole variables. One node stands for every entry of an array."""
    facts = [fact for expr in statement.hypotheses for fact in _comparisons(statement, expr)]
    weights = [name for name, kind in statement.variables.items() if _innermost(kind).kind == "simplex"]
    facts += [relation(variable(name), ">=", 0) for name in weights]
    signs = Signs(facts)
    return {name: max(strength(signs(variable(name))), ANY_SIGN) for name in statement.variables}


def _comparisons(statement: Statement, assumption: Expr, outer: tuple[Loop, ...] = ()) -> Iterator[Node]:
    """Those between whole variables and numbers."""
    for part in conjuncts(assumption):
        match part:
            case Call("all", (Each(body, loops),)) if not any(loop.filters for loop in loops):
                yield from _comparisons(statement, body, (*outer, *loops))
            case Compare(terms, ("<" | "<=" | "==" | ">=" | ">" as symbol,)):
                a, b = (_whole_variable(statement, term, outer) for term in terms)
                # Loops that no variable runs through may be empty.
                if a and b and not (outer and all(isinstance(term, Number) for term in terms)):
                    yield relation(a, symbol, b)


def _unindexed(expr: Expr) -> tuple[Expr, tuple[Expr, ...]]:
    """The array, and the positions at which the expression reads it."""
    if isinstance(expr, Call) and expr.head == "index":
        array, positions = _unindexed(expr.args[0])
        return array, (*positions, *expr.args[1:])
    return expr, ()


def _whole_variable(statement: Statement, expr: Expr, loops: tuple[Loop, ...]) -> Node | None:
    """The number that the expression is, or the variable that it runs through in full as the loops do."""
    if isinstance(expr, Number):
        return const(expr.value)
    expr, positions = _unindexed(expr)
    names = {loop.name for loop in loops}
    if not isinstance(expr, Name) or expr.name not in statement.variables or len(positions) != len(loops):
        return None
    sizes = statement.variables[expr.name].sizes
    if len(names) < len(loops) or names & statement.variables.keys() or len(sizes) < len(loops):
        return None
    for loop, position, size in zip(loops, positions, sizes, strict=False):
        index, one = Name(loop.name), number(1)
        sweeps = [((size,), index), ((number(0), size), index), ((one, plus(size, one)), minus(index, one))]
        if (loop.source, position) not in [(Call("range", ends), place) for ends, place in sweeps]:
            return None
    return variable(expr.name)


def matrix_readings(statement: Statement) -> list[frozenset[str]]:
    """The values of `as_words` that are worth a try."""
    general = {name for name, kind in statement.variables.items() if _innermost(kind).kind == "matrix"}
    heads = {part.head for expr in _expressions(statement) for part in walk(expr) if isinstance(part, Call)}
    if heads <= {*ENTRYWISE, *_ON_TABLES}:
        return [frozenset()]
    tables, letters = set[str](), set[str]()
    for parent in (part for expr in _expressions(statement) for part in walk(expr)):
        head = parent.head if isinstance(parent, Call) else ""
        for child in children(parent):
            array, positions = _unindexed(child)
            if isinstance(array, Name) and array.name in general:
                is_whole = len(positions) == len(statement.variables[array.name].sizes) - 2
                is_entrywise = head in ("index", "sum", "mean", "len") or isinstance(parent, Each)
                (letters if is_whole and not is_entrywise else tables if is_whole else set()).add(array.name)
    return list(dict.fromkeys(map(frozenset, (letters - tables, letters, ()))))
