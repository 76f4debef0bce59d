"""What an expression lowers to, and the two ways in which an integer can be missing."""

from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

from lemmacheck.terms import library
from lemmacheck.terms.graph import Node


class Point(NamedTuple):
    """A point of an abstract space, by its number."""

    space: str
    node: Node


Value: TypeAlias = Node | Point
Scope: TypeAlias = Mapping[str, Value]


class NeedsValue(Exception):
    """The graph's shape depends on this integer variable, so the caller must fix it and try again."""

    def __init__(self, name: str) -> None:
        self.name = name


class NoInteger(Exception):
    """An index or a bound is undefined, or is no integer, and so what it belongs to is undefined."""


def as_node(value: Value) -> Node:
    return value.node if isinstance(value, Point) else value


def as_number(node: Node) -> Node:
    """As in Python, a condition counts as 1 or 0."""
    return library.indicator(node) if node.condition else node


def alike(nodes: list[Node]) -> list[Node]:
    """All conditions, or else all numbers."""
    return nodes if all([node.condition for node in nodes]) else [as_number(node) for node in nodes]
