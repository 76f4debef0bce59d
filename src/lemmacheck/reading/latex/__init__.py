"""Reads LaTeX as papers type it. A formula is read rightly or refused, with its place and a remedy.

`tokens` and `grammar.lark` find the structure that TeX would show. What it means depends on the declared types, and is
settled by `formulas` and the modules that it calls. Those are imported on first use, since lark is slow to load.
"""

from lemmacheck.limits import deep_recursion
from lemmacheck.reading.latex.context import Context
from lemmacheck.syntax.tree import Expr

__all__ = ["Context", "latex_name", "latex_steps", "parse_latex"]


def parse_latex(text: str, field: str, context: Context) -> Expr:
    """The tree of one formula between `$` signs, unresolved like that of `parser.parse`."""
    from lemmacheck.reading.latex.formulas import Reading

    with deep_recursion():
        return Reading(text, field, context).formula()


def latex_steps(text: str, field: str, context: Context) -> list[tuple[str, Expr]]:
    """The links of a chain as (relation, term). The first relation is "" unless the text opens with one."""
    from lemmacheck.reading.latex.formulas import Reading

    with deep_recursion():
        return Reading(text, field, context).steps()


def latex_name(text: str, field: str = "for") -> str:
    """The identifier of a decorated symbol, with or without `$` signs."""
    from lemmacheck.reading.latex.formulas import Reading

    with deep_recursion():
        return Reading(text, field, Context()).name()
