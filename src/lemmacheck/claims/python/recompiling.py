"""Compiles the user's functions again from their source, with hooks, and gives them that code during a run."""

import ast
import functools
import linecache
import os
import sys
import sysconfig
import types
from collections.abc import Iterator
from typing import Any

from lemmacheck.claims.python.runs import current

_LIBRARIES = tuple(sysconfig.get_paths()[key] for key in ("stdlib", "purelib", "platlib"))
_HOOKS = "__lemmacheck_"
# Folders that hold claims count as the user's even inside an installed package.
claim_folders: list[str] = []


def is_beside_a_claim(file: str) -> bool:
    return os.path.dirname(file) in claim_folders


def is_users(thing: Any) -> bool:
    """Whether a function or a class is part of what a claim says, and not of a library that it calls."""
    if isinstance(thing, types.FunctionType):
        module, file = thing.__globals__.get("__name__", ""), thing.__code__.co_filename
    elif isinstance(thing, type):
        module = str(thing.__module__)
        file = getattr(sys.modules.get(module), "__file__", None) or ""
    else:
        return False
    if module.startswith("lemmacheck."):
        return module.startswith("lemmacheck.generators")
    is_installed = file.startswith(_LIBRARIES) or "-packages/" in file
    return is_beside_a_claim(file) or not (is_installed or module.partition(".")[0] in sys.stdlib_module_names)


class Rewriter(ast.NodeTransformer):
    """Sends each side of a comparison, and each function that is called, through the module `hooks`."""

    hooks: Any

    def __init__(self, source: str, file: str) -> None:
        self.source, self.file = source, file

    @classmethod
    def name(cls) -> str:
        return f"{_HOOKS}{cls.__name__}__"

    def hook(self, name: str, *args: ast.expr | str) -> ast.Call:
        given = [ast.Constant(arg) if isinstance(arg, str) else arg for arg in args]
        return ast.Call(ast.Attribute(ast.Name(self.name(), ast.Load()), name, ast.Load()), given, [])

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        self.generic_visit(node)
        if any(isinstance(op, (ast.Is, ast.IsNot, ast.In, ast.NotIn)) for op in node.ops):
            return node
        return ast.Compare(self.hook("side", node.left), node.ops, [self.hook("side", x) for x in node.comparators])

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        # These look at the frame that calls them.
        if not (isinstance(node.func, ast.Name) and node.func.id in ("super", "locals", "globals", "vars")):
            node.func = self.hook("callee", node.func)
        return node

    def visit_MatchValue(self, node: ast.MatchValue) -> ast.AST:
        return node

    def visit_MatchClass(self, node: ast.MatchClass) -> ast.AST:
        return node


def _functions_in(code: types.CodeType) -> Iterator[types.CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield constant
            yield from _functions_in(constant)


def _identity(code: types.CodeType) -> tuple[Any, ...]:
    """Tells functions apart, and notices a file that was edited after it was imported."""
    constants = [repr(x) for x in code.co_consts if not isinstance(x, (types.CodeType, frozenset))]
    return code.co_firstlineno, code.co_name, code.co_names, code.co_freevars, *constants


@functools.cache
def _counterparts(source: str, file: str, rewriter: type[Rewriter]) -> dict[tuple[Any, ...], types.CodeType | None]:
    try:
        tree = ast.parse(source)
    except SyntaxError:
        return {}
    plain = compile(tree, file, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    tree = ast.fix_missing_locations(rewriter(source, file).visit(tree))
    hooked: dict[tuple[int, str], list[types.CodeType]] = {}
    for code in _functions_in(compile(tree, file, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)):
        hooked.setdefault((code.co_firstlineno, code.co_name), []).append(code)
    found = {code: hooked.get((code.co_firstlineno, code.co_name), []) for code in _functions_in(plain)}
    return {_identity(code): matches[0] if len(matches) == 1 else None for code, matches in found.items()}


@functools.cache
def _hooked(code: types.CodeType, file: str, rewriter: Any) -> types.CodeType | None:
    if rewriter.name() in code.co_names:
        return code
    return _counterparts("".join(linecache.getlines(file)), file, rewriter).get(_identity(code))


def adopt(thing: Any) -> bool:
    """Hooks a function of the user's, or the methods of a class, until the run ends. False if there is no source.

    Python calls constructors, properties and operator methods unseen, so the classes of a function's file go with it.
    """
    run = current()
    if not (run and run.rewriter):
        return False
    if isinstance(thing, type):
        if id(thing) not in run.adopted:
            run.adopted.add(id(thing))
            for method in _methods(thing):
                adopt(method)
        return True
    code, names = thing.__code__, thing.__globals__
    if (hooked := _hooked(code, code.co_filename, run.rewriter)) is None:
        return False
    names[run.rewriter.name()] = run.rewriter.hooks
    if hooked is not code:
        run.cleanup.callback(setattr, thing, "__code__", code)
        thing.__code__ = hooked
    if id(names) not in run.adopted:
        run.adopted.add(id(names))
        for kind in {value if isinstance(value, type) else type(value) for value in names.values()}:
            if kind.__module__ != "builtins" and is_users(kind):
                adopt(kind)
    return True


def _methods(kind: type) -> Iterator[types.FunctionType]:
    for member in [member for base in kind.__mro__ if is_users(base) for member in vars(base).values()]:
        is_wrapped = isinstance(member, (property, functools.cached_property, staticmethod, classmethod))
        inner = [getattr(member, name, None) for name in ("fget", "fset", "func", "__func__") if is_wrapped]
        yield from (x for x in (member, *inner) if isinstance(x, types.FunctionType) and is_users(x))
