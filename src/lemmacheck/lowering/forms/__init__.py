"""The ways in which papers state things, each rewritten into the core language."""

from dataclasses import replace

from lemmacheck.limits import deep_recursion
from lemmacheck.lowering.forms.function_classes import expand_function_classes
from lemmacheck.lowering.forms.probability import expand_probability
from lemmacheck.lowering.forms.sequences import expand_sequences
from lemmacheck.syntax.statement import Statement


def expand(written: Statement) -> Statement:
    """Each step carries the user's sides along in `captions`, so that a witness is shown in the user's terms."""
    statement = replace(written, captions=written.sides)
    with deep_recursion():
        for step in (expand_sequences, expand_probability, expand_function_classes):
            statement = step(statement)
    return statement
