"""What a Python claim says, read from its source: for people, and as a fingerprint for stored witnesses."""

import ast
import functools
import inspect
import linecache
import types
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from lemmacheck.claims.python.choices import recipe_of
from lemmacheck.claims.python.recompiling import is_beside_a_claim, is_users

_parsed = functools.cache(ast.parse)


@dataclass(frozen=True)
class Definition:
    """A function's `def`, and the lines of its file."""

    tree: ast.FunctionDef
    module: ast.Module
    lines: list[str]

    @property
    def body(self) -> list[ast.stmt]:
        return self.tree.body[ast.get_docstring(self.tree) is not None :]

    @property
    def text(self) -> str:
        return "".join(self.lines[_first_line(self.tree) - 1 : self.tree.end_lineno])

    def keyword(self, name: str) -> ast.expr | None:
        """What a decorator was given under this name."""
        calls = [node for node in self.tree.decorator_list if isinstance(node, ast.Call)]
        return next((keyword.value for call in calls for keyword in call.keywords if keyword.arg == name), None)


def definition_of(function: Any) -> Definition | None:
    code = function.__code__
    lines = linecache.getlines(code.co_filename, function.__globals__)
    try:
        module = _parsed("".join(lines))
    except SyntaxError:
        return None
    return next((Definition(node, module, lines) for node in _functions(module) if _defines(node, code)), None)


@functools.cache
def _functions(module: ast.Module) -> list[ast.FunctionDef]:
    return [node for node in ast.walk(module) if isinstance(node, ast.FunctionDef)]


def _defines(node: ast.FunctionDef, code: types.CodeType) -> bool:
    return node.name == code.co_name and code.co_firstlineno == _first_line(node)


def _first_line(node: ast.FunctionDef) -> int:
    return node.decorator_list[0].lineno if node.decorator_list else node.lineno


def _outline(node: Any) -> Any:
    """The syntax tree as JSON. Empty fields are left out, since each release of Python adds some."""
    if isinstance(node, list):
        return [_outline(item) for item in node]
    if not isinstance(node, ast.AST):
        return repr(node)
    fields = {name: value for name, value in ast.iter_fields(node) if value not in (None, []) and name != "ctx"}
    return [type(node).__name__, {name: _outline(value) for name, value in fields.items()}]


def wording_of(function: Any, definition: Definition, inputs: list[str]) -> dict[str, Any]:
    """The body, the generators as written, and the user's own constants and functions that these name."""
    given = {name: definition.keyword(name) for name in inputs}
    uses: dict[str, Any] = {}
    _collect([*definition.body, *filter(None, given.values())], function, definition, uses)
    return {"for": {name: _outline(node) for name, node in given.items()}, "claim": _outline(definition.body), **uses}


def _collect(nodes: list[Any], function: Any, definition: Definition, uses: dict[str, Any]) -> None:
    from hypothesis.strategies import SearchStrategy

    for name in [part.id for node in nodes for part in ast.walk(node) if isinstance(part, ast.Name)]:
        value, key = function.__globals__.get(name), f"uses {name}"
        value = getattr(value, "__wrapped__", value)
        if key in uses:
            continue
        if assigned := [getattr(node, "value", None) for node in definition.module.body if _assigns(node, name)]:
            uses[key] = _outline(assigned)
            _collect(assigned, function, definition, uses)
        elif isinstance(value, (int, float, Fraction)):
            uses[key] = str(value)
        elif isinstance(value, types.ModuleType) and is_beside_a_claim(file := getattr(value, "__file__", None) or ""):
            uses[key] = _outline(_parsed("".join(linecache.getlines(file))).body)
        elif isinstance(value, SearchStrategy) and not recipe_of(value):
            uses[key] = repr(value)
        elif (
            inspect.isfunction(value)
            and is_users(value)
            and not value.__module__.startswith("lemmacheck.")
            and (inner := definition_of(value))
        ):
            parts = [*inner.tree.args.defaults, *filter(None, inner.tree.args.kw_defaults), *inner.body]
            uses[key] = _outline(parts)
            _collect(parts, value, inner, uses)


def _assigns(node: ast.stmt, name: str) -> bool:
    targets = node.targets if isinstance(node, ast.Assign) else [node.target] if isinstance(node, ast.AnnAssign) else []
    return any(isinstance(part, ast.Name) and part.id == name for target in targets for part in ast.walk(target))


def reading_of(definition: Definition) -> str:
    """The body on one line."""
    statements = [node.value if isinstance(node, ast.Return) and node.value else node for node in definition.body]
    lines = [line.strip() for node in statements for line in ast.unparse(node).split("\n") if line.strip()]
    return "; ".join(lines).replace(":; ", ": ")
