"""Keeps a claim's own arithmetic exact where no traced value is in sight, as in 1/n, np.sqrt(2) or 0.1 + 0.2.

Python would round these before the tracer saw them. So each operator and each call goes through a hook.
"""

import ast
from fractions import Fraction
from typing import Any

from lemmacheck.claims.python import hooks
from lemmacheck.claims.python.constants import Computed
from lemmacheck.claims.python.operands import as_typed
from lemmacheck.claims.python.recompiling import Rewriter

_OPERATORS: dict[type, str] = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.Pow: "pow"}
_OPERATORS |= {ast.FloorDiv: "floordiv", ast.Mod: "mod", ast.MatMult: "matmul", ast.LShift: "lshift"}


class Exactly(Rewriter):
    hooks = hooks

    def __init__(self, source: str, file: str) -> None:
        super().__init__(source, file)
        self.computed = Computed(source, file)
        self.locals: set[str] = set()

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        outer, defaults = self.locals, self.computed.defaults_of(node)
        self.locals = outer | {part.arg for part in ast.walk(node) if isinstance(part, ast.arg)}
        self.locals |= {x.id for x in ast.walk(node) if isinstance(x, ast.Name) and isinstance(x.ctx, ast.Store)}
        self.generic_visit(node)
        self.locals = outer
        # A nested function's defaults are computed inside the trace.
        if not outer:
            node.body[:0] = [ast.Expr(self.hook("computed", name, ast.Name(name, ast.Load()))) for name in defaults]
        return node

    def visit_Name(self, node: ast.Name) -> ast.expr:
        is_computed = isinstance(node.ctx, ast.Load) and node.id in self.computed.names and node.id not in self.locals
        return self.hook("computed", node.id, node) if is_computed else node

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        self.generic_visit(node)
        is_computed = isinstance(node.ctx, ast.Load) and node.attr in self.computed.attributes
        return self.hook("computed", node.attr, node) if is_computed else node

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        if not isinstance(node.value, float):
            return node
        digits = self.computed.digits_of(node)
        # A float as large as 1e23 is not the integer that was typed, and Python compares the two exactly.
        is_plain = abs(node.value) < 2**53 and as_typed(node.value) == Fraction(digits)
        return node if is_plain else self.hook("decimal", digits)

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        self.generic_visit(node)
        name = _OPERATORS.get(type(node.op))
        return self.hook("binary", name, node.left, node.right) if name else node

    def visit_AugAssign(self, node: ast.AugAssign) -> Any:
        """As in Python, the parts of the target are evaluated once."""
        self.generic_visit(node)
        if not (name := _OPERATORS.get(type(node.op))):
            return node
        parts: dict[str, Any] = {key: value for key, value in ast.iter_fields(node.target) if key != "ctx"}
        held = {key: value for key, value in parts.items() if isinstance(value, ast.expr)}

        def target(context: ast.expr_context) -> Any:
            names: dict[str, Any] = {key: ast.Name(f"<{key}>", ast.Load()) for key in held}
            return type(node.target)(**(parts | names), ctx=context)

        statements: list[ast.stmt] = [ast.Assign([ast.Name(f"<{key}>", ast.Store())], x) for key, x in held.items()]
        updated = self.hook("binary", f"i{name}", target(ast.Load()), node.value)
        statements += [ast.Assign([target(ast.Store())], updated), ast.Expr(self.hook("updated"))]
        statements += [ast.Delete([ast.Name(f"<{key}>", ast.Del())]) for key in held]
        return [ast.copy_location(statement, node) for statement in statements]

    def visit_Try(self, node: ast.Try) -> ast.AST:
        self.generic_visit(node)
        if node.handlers:
            node.body = [ast.With([ast.withitem(self.hook("trying"))], node.body)]
        for handler in node.handlers:
            handler.body.insert(0, ast.Expr(self.hook("caught")))
        return node
