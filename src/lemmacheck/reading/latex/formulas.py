"""The state of one reading, and its outer levels: lists of conditions, connectives, chains and sums."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import islice

from lemmacheck import limits
from lemmacheck.errors import ClaimError, Place, TooLarge
from lemmacheck.reading.latex import factors, functions, loops, products
from lemmacheck.reading.latex.context import Context, Rank, Ranks, Scope
from lemmacheck.reading.latex.names import symbol_of
from lemmacheck.reading.latex.syntax import Factor, Node, bracket, kind, leaves, lone_factor, parts, structure
from lemmacheck.reading.latex.vocabulary import FUNCTION_NAMES, GREEK
from lemmacheck.syntax.functions import ALIASES, ARITIES
from lemmacheck.syntax.parser import RELATIONS, require_shallow
from lemmacheck.syntax.tokens import spelled_out
from lemmacheck.syntax.tree import Call, Compare, Each, Expr, Name, call, compare, number, walk

_MOST_COPIED = 5_000
_CONDITIONS = ("and", "or", "not", "implies", "all", "any", "loewner")
_BUILT_IN = {name for name in (*ARITIES, *ALIASES, *FUNCTION_NAMES, *GREEK) if len(name) > 2} | {"ln"}


class Reading:
    def __init__(self, text: str, field: str, context: Context, items: Node | None = None) -> None:
        self.text, self.field, self.context = text, field, context
        self.ranks = Ranks(context)
        in_types = (part for type_ in context.types.values() for size in type_.sizes for part in walk(size))
        self.sizes = {spelled_out(part.name) for part in in_types if isinstance(part, Name)}
        self.declared = {*context.types, *context.values, *self.sizes}
        self.items = items or structure(text, field, {*self.declared, *context.functions, *_BUILT_IN})
        self.scope: Scope = {}
        # For each index whose range is left out, the axes that it has been seen to run along.
        self.unranged: dict[str, list[tuple[Expr, Expr]]] = {}
        self.ranges: dict[str, Expr] = {}
        # The indices of sums that ended earlier in the present row of terms.
        self.ended: set[str] = set()
        self.boldness: dict[str, bool] = {}
        self.nesting = 0

    def place(self, node: Node) -> Place:
        return Place(self.field, self.text, next(leaves(node)).start_pos or 0)

    def error(self, node: Node, problem: str, remedy: str) -> ClaimError:
        return ClaimError(problem, remedy, self.place(node))

    def call(self, node: Node, head: str, *args: Expr) -> Call:
        return Call(head, args, place=self.place(node))

    def rank(self, expr: Expr) -> Rank:
        return self.ranks.of(expr, self.scope)

    def unit(self, factor: Factor, row: list[Node]) -> Expr:
        """One factor, with what it takes off the row after it. A paper's symbols are read otherwise."""
        return functions.applied(self, factor, row) or factors.plain(self, factor, row)

    def knows(self, name: str) -> bool:
        return name in self.scope or name in self.declared

    def untyped(self, expr: Expr) -> list[str]:
        """The names in a tree that are real only by default."""
        pieces = list(walk(expr))
        bound = {loop.name for piece in pieces if isinstance(piece, Each) for loop in piece.loops} | {"pi", "e"}
        return [p.name for p in pieces if isinstance(p, Name) and not self.knows(p.name) and p.name not in bound]

    @contextmanager
    def binding(self, names: Mapping[str, Rank]) -> Iterator[None]:
        outer, ranges, unranged = self.scope, self.ranges, self.unranged
        self.scope = {**outer, **names}
        self.ranges = {name: span for name, span in ranges.items() if name not in names}
        self.unranged = {name: seen for name, seen in unranged.items() if name not in names}
        yield
        self.scope, self.ranges, self.unranged = outer, ranges, unranged

    @contextmanager
    def deeper(self, node: Node) -> Iterator[None]:
        self.nesting += 1
        # A bracket is two levels here: its row of factors, and the factor that it is.
        if self.nesting > 2 * limits.NESTING + 2:
            problem = f"the formula nests deeper than the limit of {limits.NESTING}"
            raise TooLarge(problem, "Name its parts with `let`.", self.place(node))
        yield
        self.nesting -= 1

    def require_short(self, node: Node) -> None:
        if len(node.children) > 2 * limits.EXPRESSION_DEPTH:
            problem = f"the formula chains more than the limit of {limits.EXPRESSION_DEPTH:,} operations"
            raise TooLarge(problem, r"Use \sum or `let`.", self.place(node))

    def require_copyable(self, node: Node, expr: Expr, times: int) -> None:
        """Some notation repeats its operand, and nesting that must not blow up."""
        if times * sum(1 for _ in islice(walk(expr), _MOST_COPIED)) >= _MOST_COPIED:
            raise TooLarge("written out, this is too long", "Name its parts with `let`.", self.place(node))

    def formula(self) -> Expr:
        with self.binding(self.parameters()):
            return require_shallow(self.listed(self.items), Place(self.field, self.text))

    def parameters(self) -> dict[str, Rank]:
        """The parameters, if the formula defines a function that has no definition yet."""
        clause = self.items.children[0]
        if kind(clause) != "chain" or kind(clause.children[0]) != "sum" or clause.children[1] != "==":
            return {}
        new = [f for f in self.context.functions if (f, True) not in self.ranks.lets and f not in self.context.types]
        if not new:
            return {}
        head = self.value(clause.children[0])
        args = head.args if isinstance(head, Call) and head.head in new else ()
        return {arg.name: None for arg in args if isinstance(arg, Name)}

    def steps(self) -> list[tuple[str, Expr]]:
        first, *others = self.items.children
        if others or kind(first) not in ("chain", "sum"):
            remedy = "Start each row after the first with its relation, and state other facts as claims of their own."
            raise self.error(others[0] if others else first, "this is not one chain of steps", remedy)
        pieces = first.children if kind(first) == "chain" else [first]
        pieces = ["", *pieces] if kind(pieces[0]) == "sum" else pieces
        for relation in pieces[::2]:
            if relation and relation not in RELATIONS:
                raise self.error(relation, "this relation cannot link steps", r"Use =, \le, <, \ge, > or \lesssim.")
        terms = [require_shallow(self.value(term), self.place(term)) for term in pieces[1::2]]
        return list(zip(map(str, pieces[::2]), terms, strict=True))

    def name(self) -> str:
        factor = lone_factor(self.items)
        symbol = factor and symbol_of(Factor.of(factor))
        if not symbol or symbol.rest or not symbol.name:
            raise self.error(self.items, f"`{self.text}` is not a name", r"Give one symbol, such as \tilde x_1 or S^*.")
        return symbol.name

    def listed(self, items: Node) -> Expr:
        """One value, or conditions with commas and quantifiers between them."""
        clauses, separators = parts(items)
        if any(separator.type == "QUANTIFIER" for separator in separators):
            return loops.quantified(self, items)
        if separators in (["/"], ["binomial"]):
            return self.call(separators[0], str(separators[0]), *map(self.value, clauses))
        return self.conditions(clauses, separators) if separators else self.value(clauses[0])

    def conditions(self, clauses: list[Node], separators: list[Node]) -> Expr:
        """All of the clauses. In `a, b > 0` the comparison is about each name."""
        for separator in separators:
            if separator not in (",", "row"):
                remedy = "Conditioning and sets are not read. Write a conditional probability as a ratio."
                raise self.error(separator, "this separator cannot stand here", remedy)
        found: list[Expr] = []
        waiting: list[Node] = []
        for position, clause in enumerate(clauses):
            if kind(clause) == "sum" and lone_factor(clause) and not is_condition(self.value(clause)):
                waiting.append(clause)
                continue
            if position and separators[position - 1] == "," and not waiting:
                self.refuse_shared_bounds(clauses[position - 1], separators[position - 1], clause)
            if found and not waiting:
                self.refuse_side_condition(separators[position - 1], clause)
            if waiting and (kind(clause) != "chain" or len(clause.children) != 3 or found):
                break
            found += [self.chain([subject, *clause.children[1:]]) for subject in waiting]
            found.append(self.condition(clause))
            waiting = []
        if waiting:
            remedy = r"Give each name its own condition, and join them with \land. Write a product without \quad."
            raise self.error(waiting[0], "this is not a condition", remedy)
        return found[0] if len(found) == 1 else self.call(clauses[0], "and", *found)

    def refuse_side_condition(self, separator: Node, clause: Node) -> None:
        """After a displayed claim, `, \\quad x > 0` says where it holds. Only rows of their own are further claims."""
        start = max(0, separator.start_pos - 8)
        if not self.field.startswith("assume") and "\\\\" not in self.text[start : self.place(clause).offset]:
            remedy = r"Move it to `assume`, or join it with \land if it is claimed as well."
            raise self.error(clause, "this may be an assumption or a second claim", remedy)

    def refuse_shared_bounds(self, before: Node, comma: Node, after: Node) -> None:
        if kind(before) == kind(after) == "chain" and not self.text.startswith(",\\q", comma.start_pos):
            ends = [lone_factor(before.children[-1]), lone_factor(after.children[0])]
            symbols = [end and symbol_of(Factor.of(end)) for end in ends]
            spaced = self.text[comma.start_pos + 1 : self.place(after).offset].strip()
            if symbols[0] and symbols[1] and symbols[0].name != symbols[1].name and not spaced:
                remedy = r"Write 0 < a < 1 \land 0 < b < 1 if both names share the bounds, or else \land for the comma."
                raise self.error(comma, "this comma has two readings", remedy)

    def condition(self, node: Node) -> Expr:
        if not is_condition(expr := self.value(node)):
            raise self.error(node, "this is not a condition", r"Compare it with something, or bracket (a \wedge b).")
        return expr

    def value(self, node: Node) -> Expr:
        """The tree of a clause."""
        self.require_short(node)
        pieces = node.children
        match kind(node):
            case "sum":
                return self.sum(pieces)
            case "chain":
                return self.chain(pieces)
            case "negation":
                with self.deeper(node):
                    return self.call(node, "not", self.condition(pieces[1]))
            case "implication":
                a, b = self.condition(pieces[0]), self.condition(pieces[2])
                forward = self.call(pieces[1], "implies", a, b)
                if pieces[1] == "implies":
                    return forward
                self.require_copyable(node, forward, 2)
                return self.call(pieces[1], "and", forward, self.call(pieces[1], "implies", b, a))
        operands = [self.value(piece) for piece in pieces[::2]]
        if all(map(is_condition, operands)):
            return self.call(node, str(pieces[1]), *operands)
        if any(kind(piece) != "sum" or len(piece.children) > 1 for piece in pieces[::2]) or any(
            map(is_condition, operands)
        ):
            remedy = r"Write \min(a, b) or \max(a, b) for numbers, and a full comparison on each side for conditions."
            raise self.error(pieces[1], "this joins neither conditions nor single terms", remedy)
        return self.call(pieces[1], "min" if pieces[1] == "and" else "max", *operands)

    def chain(self, pieces: list[Node]) -> Expr:
        if kind(pieces[0]) == "RELATION":
            raise self.error(pieces[0], "this relation has no left side", "Add it, or put the rows under `steps`.")
        relations = pieces[1::2]
        if relations == [r"\in"]:
            return self.membership(self.value(pieces[0]), pieces[2])
        terms = [self.value(term) for term in pieces[::2]]
        if all(relation in RELATIONS for relation in relations):
            return Compare(tuple(terms), tuple(map(str, relations)), place=self.place(pieces[0]))
        self.require_copyable(pieces[0], call("list", *terms), 2)
        links = [self.link(terms[i], relation, terms[i + 1]) for i, relation in enumerate(relations)]
        return links[0] if len(links) == 1 else self.call(pieces[0], "and", *links)

    def link(self, left: Expr, relation: Node, right: Expr) -> Expr:
        if relation in RELATIONS:
            return Compare((left, right), (str(relation),), place=self.place(relation))
        if relation == r"\in":
            raise self.error(relation, r"\in cannot be part of a chain", r"State it apart, joined with \land.")
        low, high = (left, right) if relation.startswith(r"\prec") else (right, left)
        if not {self.rank(left), self.rank(right)} & {2, None}:
            remedy = r'Declare them, as in for = { A = "psd(n)" }, or compare entries with \le.'
            raise self.error(relation, "the semidefinite order needs matrices", remedy)
        if relation.endswith("eq"):
            return self.call(relation, "loewner", low, high)
        gap = high if low == number(0) else self.call(relation, "-", high, low)
        return Compare((self.call(relation, "eigmin", gap), number(0)), (">",), place=self.place(relation))

    def membership(self, member: Expr, node: Node) -> Expr:
        factor = lone_factor(node)
        group = factor.children[0] if factor and len(factor.children) == 1 else node
        clauses = parts(group.children[1])[0] if bracket(group) else []
        if bracket(group) == "{":
            self.require_copyable(node, member, len(clauses))
            options = [compare(member, "==", option) for option in products.arguments(self, group)]
            return options[0] if len(options) == 1 else self.call(node, "or", *options)
        if bracket(group) not in ("(", "[") or len(clauses) != 2:
            remedy = (
                'Give types under `for`, such as "int" or "vector(n)". After \\in, write an interval or \\{a, b\\}.'
            )
            raise self.error(node, "cannot read this set", remedy)
        low, high = map(self.value, clauses)
        below, above = ("<" if end == "(" else "<=" for end in group.children[::2])
        first = int(low == call("neg", Name("inf")))
        last = 2 - int(high == Name("inf"))
        if first == last:
            raise self.error(node, "this interval says nothing", "Remove the condition.")
        return Compare((low, member, high)[first : last + 1], (below, above)[first:last], place=self.place(node))

    def sum(self, pieces: list[Node]) -> Expr:
        result: Expr | None = None
        signs: list[Node] = []
        outer, self.ended = self.ended, set(self.ended)
        for piece in pieces:
            if kind(piece) == "SIGN":
                signs.append(piece)
                continue
            self.require_short(piece)
            operator = signs.pop(0) if result is not None else None
            term = products.product(self, list(piece.children), signs.pop() if signs else None)
            if result is not None:
                self.refuse_broadcast(result, term, operator)
                self.refuse_regret(result, term, operator)
            result = term if result is None else self.call(operator, str(operator), result, term)
        self.ended = outer
        assert result is not None
        return result

    def refuse_regret(self, left: Expr, right: Expr, operator: Node) -> None:
        """In a sum of f(x_t) - f(x), many papers mean the second term to be inside."""
        match left, right:
            case Call("sum", (Each(Call(summed)),)), Call(other) if summed == other in self.context.functions:
                remedy = "Put brackets around the terms of the sum, or around all of it."
                raise self.error(operator, "the next term may stand inside the sum or after it", remedy)

    def refuse_broadcast(self, left: Expr, right: Expr, operator: Node) -> None:
        for array, other in ((left, right), (right, left)):
            if self.rank(array) and self.rank(other) == 0 and (untyped := self.untyped(other)):
                problem = f"`{untyped[-1]}` has no type, so it is a number, and here it is added to an array"
                raise self.error(operator, problem, 'Declare it under `for`, as "vector(n)" or as "real".')


def is_condition(expr: Expr) -> bool:
    return isinstance(expr, Compare) or (isinstance(expr, Call) and expr.head in _CONDITIONS)
