"""Puts the strings of a claim together into a statement, and settles what each name stands for."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from lemmacheck.errors import ClaimError, Place, suggestion
from lemmacheck.language.functions import ALIASES, ARITIES, OPERATORS
from lemmacheck.language.parser import Parser, parse
from lemmacheck.language.statement import Definition, Statement
from lemmacheck.language.tokens import plain_name, spelled_out, tokenise
from lemmacheck.language.tree import Call, Constant, Each, Expr, Name, Use, conjuncts, free_names, rewrite, walk
from lemmacheck.language.types import SPACES, Type, read_type
from lemmacheck.limits import deep_recursion

CONSTANTS = ("pi", "e", "inf")
_SCALAR_TYPES = ("real", "int", "sign")


def read_statement(
    claim: str, assume: Sequence[str] = (), types: Mapping[str, str] | None = None, let: Sequence[str] = ()
) -> Statement:
    with deep_recursion():
        return _Reader(types or {}).read(claim, assume, let)


def read_constant(text: str, field: str = "value") -> Expr:
    """An expression with no variables, as witnesses use."""
    reader = _Reader({})
    expr = reader.resolve(parse(text, field))
    if names := free_names(expr):
        raise ClaimError(f"`{names[0].name}` is not a constant", "Give a value such as 3/7.", names[0].place)
    return expr


class _Reader:
    def __init__(self, types: Mapping[str, str]) -> None:
        # ε and epsilon are one name, shown as it was first written.
        self.spellings: dict[str, str] = {}
        self.types: dict[str, Type] = {}
        self.bounds: list[Expr] = []
        self.values: set[str] = set()
        self.functions: dict[str, int] = {}
        self.undefined_yet: set[tuple[str, bool]] = set()
        spaces = {plain_name(name) for name, text in types.items() if text.strip() in SPACES}
        for written, text in types.items():
            name = self.declared_name(written)
            self.types[name], bound = read_type(name, text, spaces)
            self.bounds += [bound] if bound else []
        self.functions = {name: 0 for name, kind in self.types.items() if kind.is_function}

    def spelling(self, name: str) -> str:
        return self.spellings.setdefault(spelled_out(name), name)

    def declared_name(self, written: str) -> str:
        tokens = tokenise(written, "for")
        if len(tokens) != 2 or tokens[0].kind != "name":
            raise ClaimError(f"`{written}` is not a name", "Declare one variable at a time.", Place("for", written))
        if (name := self.spelling(tokens[0].text)) in self.types:
            raise ClaimError(f"`{written}` is declared twice", "Remove one declaration.", Place("for", written))
        return name

    def read(self, claim: str, assume: Sequence[str], let: Sequence[str]) -> Statement:
        declared = frozenset(self.types)
        types = {name: self.resolve_type(kind) for name, kind in self.types.items()}
        drafts = [self.draft(text, f"let[{i + 1}]") for i, text in enumerate(let)]
        self.undefined_yet = {(draft.name, bool(draft.parameters)) for draft, _ in drafts}
        definitions = tuple(self.define(draft, place) for draft, place in drafts)
        written = [parse(text, f"assume[{i + 1}]") for i, text in enumerate(assume)]
        assumptions = tuple(self.resolve(condition) for condition in (*self.bounds, *written))
        _refuse_assumptions_about_e(assumptions)
        goal = self.resolve(parse(claim, "claim"))
        draft = Statement(types, definitions, assumptions, goal)
        return replace(draft, variables=self.all_variables(draft), declared=declared)

    def all_variables(self, draft: Statement) -> dict[str, Type]:
        """Sizes first, then what was declared, then the other names as reals."""
        variables: dict[str, Type] = {}
        for size in (n for kind in draft.variables.values() for expr in kind.sizes for n in free_names(expr)):
            if size.name in self.values or self.types.get(size.name, Type("int")) != Type("int"):
                remedy = f'Leave `{size.name}` out of `let` and `for`, or declare it "int".'
                raise ClaimError(f"`{size.name}` is used as a size, so it must be an integer", remedy, size.place)
            variables[size.name] = Type("int")
        variables |= draft.variables
        in_types = [name for kind in draft.variables.values() for arg in kind.args for name in free_names(arg)]
        for name in (*(name for name in in_types if name.name not in _SCALAR_TYPES), *draft.mentions()):
            if name.name not in self.values:
                variables.setdefault(name.name, Type("real"))
        if "eps" in variables and "ε" in variables:
            raise ClaimError("`eps` and `ε` both occur, and may or may not be one variable", "Use one spelling.")
        return variables

    def resolve_type(self, kind: Type) -> Type:
        span = kind.span and (self.resolve(kind.span[0]), self.resolve(kind.span[1]))
        return Type(kind.kind, tuple(map(self.resolve, kind.args)), span)

    def draft(self, text: str, field: str) -> tuple[Definition, Place]:
        parser = Parser(text, field)
        place, head = parser.place(), parser.atom()
        parser.take(":")
        parser.expect("==", 'Write a definition as "m = mean(x)" or "h(t) = -t*log(t)".')
        body = parser.finish(parser.expression())
        match head:
            case Name(name):
                return Definition(self.spelling(name), (), body), place
            case Call(name, args) if name not in OPERATORS and args and all(isinstance(arg, Name) for arg in args):
                parameters = tuple(self.spelling(arg.name) for arg in args if isinstance(arg, Name))
                if len(set(parameters)) == len(parameters):
                    return Definition(self.spelling(name), parameters, body), place
        raise ClaimError("cannot define this", "Put a name, or a name with distinct parameters, before `=`.", place)

    def define(self, draft: Definition, place: Place) -> Definition:
        name = draft.name
        if name in (self.functions if draft.parameters else (*self.values, *self.types)):
            raise ClaimError(f"`{name}` is already declared or defined", "Choose another name.", place)
        if draft.parameters:
            self.functions[name] = len(draft.parameters)
            self.undefined_yet.discard((name, True))
        body = self.resolve(draft.body, frozenset(draft.parameters))
        if not draft.parameters:
            self.values.add(name)
            self.undefined_yet.discard((name, False))
        return replace(draft, body=body)

    def resolve(self, expr: Expr, parameters: frozenset[str] = frozenset()) -> Expr:
        return rewrite(rewrite(expr, self.respell), self.identify, parameters)

    def respell(self, expr: Expr, bound: frozenset[str]) -> Expr:
        match expr:
            case Name(name):
                return replace(expr, name=self.spelling(name))
            case Each(_, loops):
                return replace(expr, loops=tuple(replace(loop, name=self.spelling(loop.name)) for loop in loops))
        return expr

    def identify(self, expr: Expr, bound: frozenset[str]) -> Expr:
        match expr:
            case Name(name) if name not in bound:
                self.require_defined(name, False, expr)
                if spelled_out(name) in CONSTANTS and name not in self.types and name not in self.values:
                    return Constant(spelled_out(name), place=expr.place)
            case Call(head, args) if not self.is_operator(expr):
                return self.identify_function(head, args, expr)
        return expr

    @staticmethod
    def is_operator(expr: Call) -> bool:
        """Tells the operator `A.T` from a user's function `T(A)`, by what stands in the text."""
        spelled = expr.place is not None and expr.place.text.startswith(expr.head, expr.place.offset)
        return expr.head in OPERATORS and not (spelled and expr.head in ("T", "neg", "list", "index", "slice"))

    def identify_function(self, head: str, args: tuple[Expr, ...], expr: Expr) -> Expr:
        own = self.spellings.get(spelled_out(head), head)
        self.require_defined(own, True, expr)
        if own in self.functions:
            if self.functions[own] not in (0, len(args)):
                problem = f"`{head}` takes {self.functions[own]} arguments, and has {len(args)}"
                raise ClaimError(problem, "Match its definition in `let`.", expr.place)
            return Use(own, args, place=expr.place)
        builtin = ALIASES.get(head, head)
        if builtin not in ARITIES:
            product = f'If `{head}` is a number, write {head}*(...); to define it, add let = ["{head}(t) = ..."].'
            known = [*ARITIES, *self.functions] if len(head) > 1 else []
            raise ClaimError(f"unknown function `{head}`", suggestion(head, known, product), expr.place)
        if len(args) not in (counts := ARITIES[builtin]):
            wanted = str(counts[0]) if len(counts) == 1 else f"from {counts[0]} to {counts[-1]}"
            problem = f"`{head}` takes {wanted} argument{'s' * (wanted != '1')}, and has {len(args)}"
            raise ClaimError(problem, "See docs/language.md for its use.", expr.place)
        return Call(builtin, args, place=expr.place)

    def require_defined(self, name: str, called: bool, expr: Expr) -> None:
        if (name, called) in self.undefined_yet and (called or name not in self.types):
            remedy = "Reorder `let`: each definition sees only those before it, and a function sees itself."
            raise ClaimError(f"`{name}` is used before it is defined", remedy, expr.place)


def _refuse_assumptions_about_e(assumptions: Sequence[Expr]) -> None:
    for condition in assumptions:
        for part in conjuncts(condition):
            if not free_names(condition) or (not free_names(part) and part.place is not condition.place):
                for e in (leaf for leaf in walk(part) if leaf == Constant("e")):
                    remedy = 'For a variable named e, add for = { e = "real" }. Otherwise drop this assumption.'
                    raise ClaimError("this assumption is about `e` alone, which is Euler's number", remedy, e.place)
