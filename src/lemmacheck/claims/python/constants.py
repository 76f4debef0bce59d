"""Finds the values that a file computes when it is imported, where nothing keeps their arithmetic exact."""

import ast
import contextlib
import linecache
import math
import operator
import os
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from lemmacheck.claims.python.operands import as_typed

# Calls that only hold what they are given, or that count. They are known by name, since the file is not run again.
_HARMLESS = """array asarray list tuple dict set frozenset range enumerate zip sorted reversed len min max Fraction
zeros ones eye arange diag product permutations combinations comb factorial append extend update items keys values
split field namedtuple defaultdict partial""".split()
_RATIONAL = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv}
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)


class Computed:
    """`names` are the file's own, and `attributes` belong to its classes and to the modules beside it."""

    def __init__(self, source: str, file: str, importers: tuple[str, ...] = ()) -> None:
        self.lines, self.file, self.importers = source.split("\n"), file, importers
        self.names: set[str] = set()
        self.attributes: set[str] = set()
        # Names whose values may hold floats, and classes whose constructors compute nothing.
        self.floats, self.records = {"pi", "e"}, set[str]()
        self.tree = ast.parse(source)
        self.read(self.tree.body, self.names)

    def digits_of(self, numeral: ast.Constant) -> str:
        """A float as it was typed. Python 3.11 misplaces some of those inside f-strings."""
        digits = self.lines[numeral.lineno - 1].encode()[numeral.col_offset : numeral.end_col_offset].decode("latin-1")
        with contextlib.suppress(ValueError):
            if float(digits) == numeral.value:
                return digits
        return repr(numeral.value)

    def given_to(self, claim: ast.FunctionDef, closure: tuple[str, ...]) -> str:
        """What a claim gets that was computed: among its options, or from a function that makes the claim."""
        if any(self.may_round(arg) for node in claim.decorator_list for arg in _arguments(node, "options")):
            return "a computed option"
        for maker in ast.walk(self.tree) if closure else ():
            if isinstance(maker, ast.FunctionDef) and maker.lineno < claim.lineno <= (maker.end_lineno or 0):
                if any(map(self.may_round, _arguments(self.tree, maker.name))):
                    self.names |= {part.arg for part in ast.walk(maker.args) if isinstance(part, ast.arg)}
                self.read(maker.body, self.names)
        return next((f"`{name}`" for name in closure if name in self.names), "")

    def defaults_of(self, function: ast.FunctionDef) -> list[str]:
        """The parameters whose default values are computed."""
        given = function.args
        pairs: list[Any] = [*zip((given.posonlyargs + given.args)[::-1], given.defaults[::-1], strict=False)]
        pairs += zip(given.kwonlyargs, given.kw_defaults, strict=True)
        return [parameter.arg for parameter, value in pairs if value and self.may_round(value)]

    def read(self, statements: list[ast.stmt], found: set[str]) -> None:
        for statement in statements:
            match statement:
                case ast.ClassDef(name=name, body=body):
                    self.read(body, self.attributes)
                    if not any(getattr(x, "name", "") in ("__new__", "__init__", "__post_init__") for x in body):
                        self.records.add(name)
                case ast.Import() | ast.ImportFrom():
                    self.follow(statement)
                case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if len(targets) == len(values):
                    self.read([ast.Assign([target], x) for target, x in zip(targets, values, strict=True)], found)
                case ast.FunctionDef() | ast.AsyncFunctionDef():
                    pass
                case _:
                    if self.has_floats(statement):
                        self.floats |= set(_changed_by(statement))
                    if self.may_round(statement):
                        found |= set(_changed_by(statement))

    def follow(self, statement: ast.Import | ast.ImportFrom) -> None:
        names = {alias.name: alias.asname or alias.name for alias in statement.names}
        for module in names if isinstance(statement, ast.Import) else [statement.module or ""]:
            file = os.path.join(os.path.dirname(self.file), f"{module}.py")
            if file not in self.importers and os.path.isfile(file):
                other = Computed("".join(linecache.getlines(file)), file, (*self.importers, self.file))
                self.floats |= other.floats
                self.attributes |= other.attributes | (other.names if module in names else set())
                self.names |= other.names if "*" in names else {names[name] for name in other.names & names.keys()}

    def has_floats(self, node: ast.AST) -> bool:
        return any(
            isinstance(part, ast.Div)
            or isinstance(getattr(part, "value", None), (float, complex))
            or _name(part) in self.floats | {"float", "zeros", "ones", "eye"}
            or (isinstance(part, ast.BinOp) and isinstance(part.op, ast.Pow) and isinstance(part.right, ast.UnaryOp))
            for part in ast.walk(node)
        )

    def may_round(self, node: ast.AST) -> bool:
        if isinstance(node, _DEFINITIONS) or (isinstance(node, ast.Call) and _name(node.func) == "exact"):
            return False
        if (values := self.rational(node)) and isinstance(values[1], float):
            return not math.isfinite(values[1]) or as_typed(float(values[1])) != values[0]
        if isinstance(node, (ast.BinOp, ast.AugAssign, ast.Compare)) and self.has_floats(node):
            return not any(isinstance(part, ast.Call) and _name(part.func) == "Fraction" for part in ast.walk(node))
        if isinstance(node, ast.Call) and (name := _name(node.func)) not in (*_HARMLESS, *self.records):
            return True
        if isinstance(node, ast.Call) and name == "arange" and self.has_floats(node):
            return True
        if _name(node) in (self.attributes if isinstance(node, ast.Attribute) else self.names):
            return True
        return any(map(self.may_round, ast.iter_child_nodes(node)))

    def rational(self, node: ast.AST) -> tuple[Fraction, Any] | None:
        """The exact value and Python's, for arithmetic on numerals."""
        match node:
            case ast.Constant(float(value)):
                return Fraction(self.digits_of(node)), value
            case ast.Constant(int(value)):
                return Fraction(value), value
            case ast.UnaryOp(ast.USub(), operand) if values := self.rational(operand):
                return -values[0], -values[1]
            case ast.BinOp(left, op, right) if (a := self.rational(left)) and (b := self.rational(right)) and all(b):
                apply = operator.pow if isinstance(op, ast.Pow) and isinstance(b[1], int) else _RATIONAL.get(type(op))
                return (apply(a[0], b[0]), apply(a[1], b[1])) if apply else None
        return None


def _name(node: ast.AST) -> str:
    return getattr(node, "id", None) or getattr(node, "attr", "")


def _arguments(tree: ast.AST, function: str) -> list[ast.AST]:
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call) and _name(node.func) == function]
    return [arg for call in calls for arg in (*call.args, *call.keywords)]


def _changed_by(statement: ast.stmt) -> Iterator[str]:
    """The names that it assigns, assigns into, or calls a method of for its effect."""
    for part in ast.walk(statement):
        if isinstance(part, ast.Expr) and isinstance(part.value, ast.Call):
            target: Any = part.value.func
        elif isinstance(getattr(part, "ctx", None), ast.Store):
            target = part
        else:
            continue
        while isinstance(target, (ast.Attribute, ast.Subscript)):
            target = target.value
        if isinstance(target, ast.Name):
            yield target.id
