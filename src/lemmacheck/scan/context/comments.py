"""What an author asks of `scan` in `% lemmacheck:` comments."""

from dataclasses import replace

from lemmacheck.errors import ClaimError, suggestion
from lemmacheck.scan.context.facts import Fact, generic_names
from lemmacheck.scan.documents.model import Directive, Display, Document, Step
from lemmacheck.scan.notation.declarations import declaration, latex_of, reading_comment
from lemmacheck.scan.notation.reading import PaperReading
from lemmacheck.scan.notation.symbols import Unknown, is_symbol
from lemmacheck.scan.notation.usage import Notation, Usage
from lemmacheck.syntax.functions import ALIASES, ARITIES, OPERATORS
from lemmacheck.syntax.parser import parse
from lemmacheck.syntax.tree import Call, Compare, Expr, Name, conjuncts, rewrite

_VERBS = ("for", "assume", "ignore", "expect")
_EXPECTED = ("verified", "tested")


class Comments:
    def __init__(self, document: Document, notation: Notation) -> None:
        self.notation = notation
        for comment in document.directives:
            with reading_comment(comment):
                if comment.verb not in _VERBS:
                    remedy = suggestion(comment.verb, _VERBS, f"A comment starts with one of {', '.join(_VERBS)}.")
                    raise ClaimError(f"unknown comment `% lemmacheck: {comment.verb}`", remedy)
                if comment.verb == "expect" and comment.text.strip() not in _EXPECTED:
                    raise ClaimError(f"cannot expect `{comment.text}`", "Write `expect verified` or `expect tested`.")
                self.conditions(comment, 0)

    def ignores(self, step: Step) -> bool:
        return any(comment.verb == "ignore" for comment in _display(step).directives)

    def expected_of(self, step: Step) -> str:
        return next((comment.text.strip() for comment in _display(step).directives if comment.verb == "expect"), "")

    def assumed_at(self, step: Step) -> list[Fact]:
        display = _display(step)
        return [
            Fact(link, comment.span, display, "defined" if defines else "supposed", generic_names(link, (), defines))
            for comment in display.directives[::-1]
            for link in self.conditions(comment, display.position)
            for defines in [link.relations == ("==",) and is_symbol(link.terms[0])]
        ]

    def conditions(self, comment: Directive, position: int) -> list[Compare]:
        with reading_comment(comment):
            if declared := declaration(comment):
                whole = declared.condition and self.adopted(declared.condition, position)
            elif comment.verb != "assume":
                whole = None
            elif "$" in comment.text or "\\" in comment.text:
                reading = PaperReading(
                    self.notation.parse(comment.text.strip().strip("$")), Usage(self.notation, position)
                )
                whole = reading.listed(reading.items)
            else:
                whole = self.adopted(parse(comment.text, "assume"), position)
            links = conjuncts(whole) if whole else []
            if not all(
                isinstance(link, Compare) and link.relations[0] in ("<", "<=", ">", ">=", "==", "!=") for link in links
            ):
                raise ClaimError("this comment is no comparison", "Write `% lemmacheck: assume 0 < eta <= 1/L`.")
            return links  # type: ignore[return-value]

    def adopted(self, expr: Expr, position: int) -> Expr:
        """The plain language's names as the paper's symbols."""

        def symbol(latex: str) -> Expr:
            (found,) = self.notation.read([latex], position)
            if isinstance(found, ClaimError):
                raise found
            return found

        def adopt(part: Expr, bound: frozenset[str]) -> Expr:
            match part:
                case Name(name):
                    return symbol(latex_of(name))
                case Call(head, _) if head in ALIASES:
                    return replace(part, head=ALIASES[head])
                case Call(head, args) if head not in (*ARITIES, *OPERATORS) or (len(head) == 1 and head.isalpha()):
                    called = symbol(f"{latex_of(head)}({','.join('z' * len(args))})")
                    assert isinstance(called, Unknown)
                    return replace(called, args=(*called.args[: -len(args)], *args))
            return part

        return rewrite(expr, adopt)


def _display(step: Step) -> Display:
    assert step.chain.display is not None
    return step.chain.display
