"""Statements that imply a claim and need fewer methods, so that no prover is stopped by a part that it cannot read."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

from lemmacheck.errors import Unsupported
from lemmacheck.meaning.laws import drawn_from
from lemmacheck.prove import information
from lemmacheck.prove.problems import CONNECTIVES, NUMBERS, ON_NUMBERS, Opened, canonical, ends_of, has_subgradients
from lemmacheck.prove.smt.sizes import reads
from lemmacheck.syntax.building import ZERO, literal
from lemmacheck.syntax.printer import show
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
    call,
    children,
    compare,
    conjuncts,
    free_names,
    is_call,
    rewrite,
    unused_name,
    walk,
)
from lemmacheck.syntax.types import FINITE_LAWS, FUNCTION_CLASSES, LAWS, Type

RATIONAL = frozenset([*CONNECTIVES, "+", "-", "*", "/", "neg", "abs", "min", "max"])
ARITHMETIC = RATIONAL | {"sqrt"}
_AVERAGES = ("E", "Var", "Cov", "H", "I", "given")
# Each has a finite value wherever its operands do.
_TOTAL = {
    *("+", "-", "*", "neg", "abs", "exp", "relu", "tanh", "sigmoid", "sin", "cos", "floor", "ceil", "sign"),
    *("dot", "fro", "opnorm", "dist", "grad", "T", "trace", "P", *_AVERAGES),
}
# Each has a finite value or none. An extreme over a continuum, a series, an integral or `kl` may be infinite.
_NEVER_INFINITE = {
    *(*ON_NUMBERS, *_TOTAL, "index", "slice", "list", "range", "..", "surely", "all", "any"),
    *("sum", "prod", "mean", "len", "cumsum", "sort", "softmax", "logsumexp", "entropy", "dot", "tv", "norm", "@"),
    *("det", "inv", "eye", "diag", "eig", "eigmin", "eigmax", "expm", "sqrtm", "logm", "outer", "hadamard", "argmin"),
    *("apply", "recurrence", "project", "spectral_radius", "singular", "powm", "pinv", "rank", "kron", "block"),
}


def has_value(term: Expr) -> Expr:
    """A condition that holds just where the term is defined and finite."""
    return compare(call("-", term, term), "==", ZERO)


def is_finite_law(kind: Type, statement: Statement) -> bool:
    if kind.kind == "iid":
        kind = kind.element or statement.variables.get(show(kind.args[0]), kind)
    return kind.kind in ("random", *FINITE_LAWS)


def has_finite_laws(statement: Statement) -> bool:
    return all(is_finite_law(kind, statement) for kind in statement.variables.values() if kind.kind in LAWS)


def is_total(term: Expr, statement: Statement) -> bool:
    """Whether it plainly has a finite value at every point. Names are taken for variables."""
    match term:
        case Call("^", (base, exponent)) if (literal(exponent) or 0) > 0:
            return is_total(base, statement)
        case Call("/", (top, bottom)) if literal(bottom):
            return is_total(top, statement)
        case Call("argmin", (Name(),)):
            return True
        case Call("norm" | "sum" | "mean", (x,)) if not any(isinstance(part, Each) for part in walk(x)):
            return is_total(x, statement)
        case Call(head, args) if head not in _TOTAL or (head in _AVERAGES and not has_finite_laws(statement)):
            return False
        case Call("given", args) if not all(isinstance(arg, Name) for arg in args):
            return False
        case Use(name):
            kind = statement.variables.get(name, Type(""))
            is_map = kind.kind == "map" and all(_is_whole_space(space, statement) for space in kind.args[:-1])
            if kind.span or not (is_map or kind.kind in FUNCTION_CLASSES):
                return False
        case Each() | Constant("inf"):
            return False
    return all(is_total(child, statement) for child in children(term))


def never_infinite(term: Expr, statement: Statement) -> bool:
    bodies = [let.body for let in statement.definitions]
    is_recursive = any(isinstance(part, Use) and part.name in statement.functions for part in walk(term))
    for part in (part for root in (term, *(bodies if is_recursive else ())) for part in walk(root)):
        match part:
            case Call("sup" | "inf", (Each(_, loops),)) if all(is_call(loop.source, "range", "..") for loop in loops):
                pass
            case Call("~", _) if (law := drawn_from(Loop("", part))) and law.kind in FINITE_LAWS:
                pass
            case Call(head, _) if head not in _NEVER_INFINITE:
                return False
            case Call(head, _) if head in _AVERAGES and not has_finite_laws(statement):
                return False
            case Constant("inf"):
                return False
    return True


def _is_whole_space(space: Expr, statement: Statement) -> bool:
    return space == Name("real") or is_call(space, "vector") or show(space) in statement.variables


class Abstraction:
    """Takes each term but those of the `functions` for an unknown number. Raises Unsupported.

    This is the purification of Nelson and Oppen (1979). The result implies the claim if the `needs` hold too.
    """

    def __init__(self, opened: Opened, functions: frozenset[str]) -> None:
        self.opened, self.functions, source = opened, functions, opened.statement
        if opened.lets and has_subgradients(source):
            raise Unsupported("subgradients depend on the spelling")
        self.variables = {name: kind for name, kind in source.variables.items() if kind in NUMBERS}
        if functions == RATIONAL:
            # Z3 decides what is left over the reals, and one integer would take that away.
            self.variables |= {name: Type("real") for name, kind in self.variables.items() if kind.kind == "int"}
        self.unknowns: dict[Expr, Name] = {}
        self.terms: dict[Name, Expr] = {}
        assumptions, evaluated = [], set[Name]()
        for part in (part for hypothesis in source.hypotheses for part in conjuncts(hypothesis)):
            try:
                assumptions.append(self.abstracted(part))
            except Unsupported:
                continue
            evaluated.update(_always_read(assumptions[-1]))
        goal = self.abstracted(source.goal)
        shannon = list(information.shannon_conditions(self.terms, opened, self.fresh))
        self.theorems = (information.THEOREM,) if shannon else ()
        self.statement = Statement(
            self.variables, (), (*assumptions, *shannon, *self.nested_events(), *self.metric_axioms()), goal
        )
        unsure = (self.terms[x] for x in dict.fromkeys(free_names(goal)) if x in self.terms and x not in evaluated)
        self.needs = [has_value(term) for term in unsure if not is_total(term, source)]

    def nested_events(self) -> Iterator[Expr]:
        """A strict inequality is no likelier than the weak one."""
        for key, strict in self.unknowns.items():
            if (weak := self.unknowns.get(likelier(key), strict)) != strict:
                yield compare(strict, "<=", weak)

    def metric_axioms(self) -> Iterator[Expr]:
        sides = {frozenset(key.args): x for key, x in self.unknowns.items() if is_call(key, "dist")}
        for ends, side in sides.items():
            yield compare(side, ">=" if len(ends) > 1 else "==", ZERO)
            for (first, a), (second, b) in itertools.combinations(sides.items(), 2):
                if first ^ second == ends and len(first) == len(second) == len(ends):
                    yield compare(side, "<=", call("+", a, b))

    def abstracted(self, expr: Expr) -> Expr:
        if not _is_single(self.opened, expr):
            raise Unsupported("this is not one fixed number")
        match expr:
            case Call(head, args) if (head in self.functions or _is_power(expr)) and self.are_single(args):
                return Call(head, tuple(map(self.abstracted, args)), place=expr.place)
            case Compare(terms, _):
                return replace(expr, terms=tuple(map(self.abstracted, terms)))
            case Name(name) if name in self.variables:
                return expr
            case Call() | Use() | Name():
                return self.unknown(expr)
        return expr

    def are_single(self, args: tuple[Expr, ...]) -> bool:
        return all(_is_single(self.opened, arg) for arg in args)

    def unknown(self, term: Expr) -> Name:
        if self.opened.sort(term).kind == "condition" or not never_infinite(term, self.opened.statement):
            raise Unsupported("this may be no real number")
        if (key := spelling(term)) not in self.unknowns:
            self.unknowns[key] = self.fresh(show(self.opened.as_written(term)))
            self.terms[self.unknowns[key]] = term
        return self.unknowns[key]

    def fresh(self, text: str) -> Name:
        name = unused_name(text, set(self.variables))
        self.variables[name] = Type("real")
        return Name(name)


def spelling(term: Expr) -> Expr:
    """For a term with no infinite part. A sum's range is given by its ends, and an event has its larger side first."""
    return canonical(rewrite(term, _in_one_spelling))


def likelier(key: Expr) -> Expr:
    """For the spelling of a probability, that of the same event with a weak inequality. Any other stays as it is."""
    match key:
        case Call("P", (Compare(terms, (">",)),)):
            return call("P", Compare(terms, (">=",)))
    return key


def _in_one_spelling(part: Expr, _: frozenset[str]) -> Expr:
    match part:
        case Call("sum" | "prod", (Each(body, (loop,)),)) if ends := ends_of(loop.source):
            return call(part.head, Each(body, (replace(loop, source=call("..", *ends)),)))
        case Call("dist", points):
            return call("dist", *sorted(points, key=repr))
        case Call("P", (Compare((a, b), ("<" | "<=" as relation,)),)):
            return call("P", compare(b, relation.replace("<", ">"), a))
    return part


def _is_power(expr: Expr) -> bool:
    return is_call(expr, "^") and literal(expr.args[1]) is not None


def _is_single(opened: Opened, expr: Expr) -> bool:
    sort = opened.sort(expr)
    return sort.kind in ("number", "zero", "condition") and not sort.rank and not sort.chance


def _always_read(expr: Expr) -> Iterator[Name]:
    if isinstance(expr, Name):
        yield expr
    for child in children(expr)[: 1 if is_call(expr, *CONNECTIVES) else None]:
        yield from _always_read(child)


def narrowed(statement: Statement) -> Statement | None:
    """Without the arrays, laws and functions that the goal does not read, and the assumptions about those."""
    kept = {name for name, kind in statement.variables.items() if kind in NUMBERS}
    kept |= {name for name in statement.variables if reads(statement, statement.goal, {name})}
    for name in [*kept, *kept]:
        kind = statement.variables[name]
        kept |= {x.name for arg in (*kind.args, *kind.parameters) for x in free_names(arg)} & set(statement.variables)
    dropped = set(statement.variables) - kept
    parts = [part for hypothesis in statement.hypotheses for part in conjuncts(hypothesis)]
    assumptions = tuple(part for part in parts if not (reads(statement, part, dropped) or _has_integral(part)))
    if not dropped and len(assumptions) == len(parts):
        return None
    variables = {name: kind for name, kind in statement.variables.items() if name in kept}
    definitions = tuple(let for let in statement.definitions if not reads(statement, let.body, dropped))
    narrow = replace(statement, variables=variables, definitions=definitions, assumptions=assumptions)
    lost = {let.name for let in statement.definitions if let not in definitions}
    mentioned = {part.name for expr in narrow.expressions for part in walk(expr) if isinstance(part, (Name, Use))}
    return narrow if set(narrow.sizes) <= set(statement.sizes) and not mentioned & (lost | dropped) else None


def _has_integral(expr: Expr) -> bool:
    return any(is_call(part, "integral") for part in walk(expr))
