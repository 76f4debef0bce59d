"""The ways in which papers state things, each rewritten into the core language."""

from dataclasses import replace

from lemmacheck.limits import deep_recursion
from lemmacheck.lowering.forms.doubts import with_doubted_calculus, with_doubts
from lemmacheck.lowering.forms.function_classes import expand_function_classes
from lemmacheck.lowering.forms.laws import expand_named_laws
from lemmacheck.lowering.forms.notation import expand_notation
from lemmacheck.lowering.forms.probability import expand_probability
from lemmacheck.lowering.forms.recurrences import expand_recurrences
from lemmacheck.lowering.forms.roundings import expand_roundings
from lemmacheck.lowering.forms.universals import expand_universals
from lemmacheck.meaning.implied import law_conditions
from lemmacheck.meaning.inference import Typing
from lemmacheck.syntax.building import ONE
from lemmacheck.syntax.statement import Statement
from lemmacheck.syntax.tree import Name, compare


def expand(typing: Typing) -> Statement:
    """Each step carries the user's sides along in `captions`, so that a witness is shown in the user's terms."""
    written = typing.statement
    with deep_recursion():
        statement = with_doubts(replace(written, captions=written.sides))
        statement = replace(statement, assumptions=(*law_conditions(written), *statement.assumptions))
        if (rounded := expand_universals(expand_recurrences(expand_roundings(statement, typing)))) is not statement:
            typing = Typing(rounded).check()
        statement = _keeping_sizes(rounded, expand_notation(rounded, typing))
        for step in (expand_named_laws, expand_probability, expand_function_classes):
            statement = _keeping_sizes(rounded, step(statement))
        return with_doubted_calculus(statement)


def _keeping_sizes(written: Statement, rewritten: Statement) -> Statement:
    """A size that is no longer bare in a type, as T is not once real[0..T] is a vector(T + 1), keeps its bound."""
    bounds = [compare(Name(size), ">=", ONE) for size in written.sizes if size not in rewritten.sizes]
    missing = [bound for bound in bounds if bound not in rewritten.assumptions]
    return replace(rewritten, assumptions=(*missing, *rewritten.assumptions)) if missing else rewritten
