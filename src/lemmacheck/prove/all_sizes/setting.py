"""The variables of a statement as terms, and its assumptions as a context."""

from collections.abc import Iterator

from lemmacheck.errors import Unsupported
from lemmacheck.prove.all_sizes import arrays, words
from lemmacheck.prove.all_sizes.arrays import Array, Matrix, Value
from lemmacheck.prove.all_sizes.conditions import above, at_least, equal, for_all
from lemmacheck.prove.all_sizes.context import Context
from lemmacheck.prove.all_sizes.functions import PI
from lemmacheck.prove.all_sizes.terms import ANY_SIGN, Poly, make, poly
from lemmacheck.prove.all_sizes.translating import Translator
from lemmacheck.syntax.statement import Statement
from lemmacheck.syntax.tree import Call, Compare, Constant, Each, Expr, Loop, Name, Number, conjuncts, walk
from lemmacheck.syntax.types import SPACES, SQUARES, VECTORS
from lemmacheck.terms.graph import Node, const, relation, variable
from lemmacheck.terms.signs import Signs, strength


def set_up(translator: Translator, as_words: bool) -> None:
    """Declares the variables, and puts in the root context each assumption that can be shown to be defined.

    With `as_words`, a general matrix is a letter; otherwise it is a table of entries.
    """
    statement = translator.statement
    signs = _signs(statement)
    for name, kind in statement.variables.items():
        if kind.kind in (*SPACES, "map"):
            continue
        # Points can only be compared for equality, so numbers may stand for them.
        if kind.span or kind.kind not in ("real", "int", "sign", "point", "matrix", *VECTORS, *SQUARES):
            raise Unsupported(f"the type `{kind}` is not known for every size")
        if not kind.sizes:
            atom = make("symbol", data=f"${name}", sign=signs[name], integer=kind.kind in ("int", "sign"))
            translator.names[name] = atom.term
            if kind.kind == "sign":
                translator.root = translator.root.assuming(equal(atom.term * atom.term, 1))
    for name, kind in statement.variables.items():
        if sizes := [translator.integer(size, {}, translator.root) for size in kind.sizes]:
            translator.root = translator.root.assuming(*map(above, sizes))
            _declare_array(translator, name, sizes, signs[name], as_words)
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
        condition = translator.condition(assumption, {}, translator.root)
    except Unsupported:
        return False
    translator.root = translator.root.assuming(condition)
    return True


def _declare_array(translator: Translator, name: str, sizes: list[Poly], sign: int, as_words: bool) -> None:
    kind, root = translator.statement.variables[name].kind, translator.root
    if kind in SQUARES or (kind == "matrix" and as_words):
        translator.names[name] = Matrix(sizes[0], sizes[-1], words.symbol(f"${name}", kind, sizes[0], sizes[-1]))
        return

    def table(context: Context, positions: tuple[Poly, ...]) -> Value:
        if len(positions) == len(sizes):
            return make("symbol", *positions, data=f"${name}", sign=sign).term
        return arrays.tabulated(context, sizes[len(positions)], lambda i, inner: table(inner, (*positions, i)))

    array = translator.names[name] = table(root, ())
    if kind in ("simplex", "sphere", "ball"):
        entries = array if kind == "simplex" else translator.operations.entrywise(root, "^", array, poly(2))
        mass = translator.operations.total(root, entries)
        each = arrays.folded(root, Array(sizes[0], at_least(1, arrays.leaf(entries))), for_all)
        translator.root = root.assuming(at_least(1, mass) if kind == "ball" else equal(mass, 1), each)


def _expressions(statement: Statement) -> list[Expr]:
    return [*(let.body for let in statement.definitions), *statement.assumptions, statement.goal]


def _signs(statement: Statement) -> dict[str, int]:
    """The signs that the assumptions give to whole variables. One node stands for every entry of an array."""
    facts = [fact for expr in statement.hypotheses for fact in _comparisons(statement, expr)]
    facts += [relation(variable(name), ">=", 0) for name, kind in statement.variables.items() if kind.kind == "simplex"]
    signs = Signs(facts)
    return {name: max(strength(signs(variable(name))), ANY_SIGN) for name in statement.variables}


def _comparisons(statement: Statement, assumption: Expr) -> Iterator[Node]:
    """Those between whole variables and numbers."""
    loops: tuple[Loop, ...] = ()
    for part in conjuncts(assumption):
        match part:
            case Call("all", (Each(body, loops),)) if not any(loop.filters for loop in loops):
                comparisons = conjuncts(body)
            case _:
                comparisons, loops = [part], ()
        for comparison in comparisons:
            if isinstance(comparison, Compare) and comparison.relations[0] in ("<", "<=", "==", ">=", ">"):
                a, b = (_whole_variable(statement, term, loops) for term in comparison.terms)
                yield from [relation(a, comparison.relations[0], b)] if a and b else []


def _whole_variable(statement: Statement, expr: Expr, loops: tuple[Loop, ...]) -> Node | None:
    """The number that the expression is, or the variable that it runs through in full as the loops do."""
    if isinstance(expr, Number):
        return const(expr.value)
    indices = tuple(Name(loop.name) for loop in loops)
    if loops and not (isinstance(expr, Call) and expr.head == "index" and expr.args[1:] == indices):
        return None
    array = expr.args[0] if isinstance(expr, Call) and loops else expr
    if not isinstance(array, Name) or array.name not in statement.variables:
        return None
    sizes = statement.variables[array.name].sizes
    hides = len(set(indices)) < len(indices) or any(index.name in statement.variables for index in indices)
    ranges = [Call("range", (size,)) for size in sizes[: len(loops)]]
    return variable(array.name) if not hides and [loop.source for loop in loops] == ranges else None


def matrix_readings(statement: Statement) -> list[bool]:
    """The values of `as_words` that are worth a try."""
    general = [Name(name) for name, kind in statement.variables.items() if kind.kind == "matrix"]
    parts = [part for expr in _expressions(statement) for part in walk(expr)]
    indexed = sum(isinstance(part, Call) and part.head == "index" and part.args[0] in general for part in parts)
    mentions = sum(part in general for part in parts if isinstance(part, Name))
    return [False] if indexed == mentions else [False, True] if indexed else [True, False]
