"""`argmin` and `argmax` over a finite range. Where several members tie, a variable says which is taken."""

from typing import TYPE_CHECKING

from lemmacheck.lowering import loops
from lemmacheck.lowering.aggregates import aggregate
from lemmacheck.lowering.entrywise import needs_of
from lemmacheck.lowering.values import NoInteger, Scope, as_number
from lemmacheck.meaning.interpolation import sample_names
from lemmacheck.syntax.tree import Call, Each, Name
from lemmacheck.terms import graph, library
from lemmacheck.terms.graph import Node, apply, relation

if TYPE_CHECKING:
    from lemmacheck.lowering.expressions import Lowering


def chosen(lowering: "Lowering", expr: Call, scope: Scope) -> Node:
    each = expr.args[0]
    assert isinstance(each, Each)
    try:
        costs, kept = loops.terms_of(lowering, each, scope)
        members, _ = loops.terms_of(lowering, Each(Name(each.loops[0].name), each.loops), scope)
    except NoInteger:
        return graph.undefined()
    if not costs.size:
        return graph.undefined(members.shape[1:])
    costs = as_number(costs) if expr.head == "argmin" else -as_number(costs)
    least = aggregate("min", costs, kept)
    # A member that the filters drop never ties with the least.
    costs = graph.whole(apply("where", kept, costs, least + 1) if kept else costs, least)
    position = _position(lowering, costs, relation(costs, "==", least))
    return library.pick(members, position)


def _position(lowering: "Lowering", costs: Node, is_least: Node) -> Node:
    """The one that is wished for if it is a minimiser, and otherwise the first. Equal costs have one wish."""
    if costs not in lowering.choices:
        lowering.choices.append(costs)
    rows = lowering.choices[: lowering.choices.index(costs) + 1]
    wish = graph.variable(sample_names("argmin", len(rows) - 1)[1])
    for row, earlier in reversed(list(enumerate(rows[:-1]))):
        if earlier.shape == costs.shape:
            is_same = graph.every(relation(earlier, "==", costs))
            if earlier.partial:
                is_same = graph.apply("and", *needs_of(earlier, Name("argmin")), is_same)
            wish = apply("where", is_same, graph.variable(sample_names("argmin", row)[1]), wish)
    places = graph.const(list(range(costs.size)))
    first = graph.reduce("amin", apply("where", is_least, places, costs.size))
    return apply("where", graph.reduce("any", apply("and", is_least, relation(places, "==", wish))), wish, first)
