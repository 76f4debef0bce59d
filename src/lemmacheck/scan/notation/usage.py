"""Which of a paper's symbols are functions, vectors or matrices, by how it uses them and by what it says."""

import bisect
import contextlib
import math
import re
import traceback
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from lemmacheck.errors import ClaimError
from lemmacheck.limits import deep_recursion
from lemmacheck.reading.latex.names import symbol_of
from lemmacheck.reading.latex.syntax import Factor, Node, bracket, kind, leaves, lone_factor, parts, spelling
from lemmacheck.scan.documents.model import Display, Document, Formula, Piece, Sentence
from lemmacheck.scan.notation import rows
from lemmacheck.scan.notation.declarations import declaration
from lemmacheck.scan.notation.forms import heading
from lemmacheck.scan.notation.reading import PaperReading
from lemmacheck.scan.notation.symbols import Unknown, rank_of, symbols_in
from lemmacheck.scan.notation.tokens import Parsed, parse
from lemmacheck.syntax.tree import Call, Expr, Name

OWN_FAULT = "lemmacheck met a fault of its own"
_GREEK = "αβγδεζηκλμνρστ"
_CIRCLE = re.compile(r"(\\sqrt\s*\{?\s*|2\s*)\\pi\s*(?![\s_(^])|\\pi\^\{?2\}?\s*[/}]|\\Gamma.*\\pi(?![_(^])")
_ATTEMPTS = 4
_SHOWS_RANKS = re.compile(r"\\\||Vert|\\top|\\langle|\^\{?T|\\nabla|\\det|\{[tT]r\}")
_SPACE = re.compile(r"bbR(?P<shape>.*)")
_NOUNS = {"vector": 1, "vectors": 1, "matrix": 2, "matrices": 2, "scalar": 0, "scalars": 0, "real": 0, "number": 0}
_NOUNS |= {"constant": 0, "constants": 0, "integer": 0}
_LIST = re.compile(r"(\$[^$]*\$,? (and )?)+$")
_SAID_TO_BE = r"(?:,? (?:and )?\$[^$]*\$)* (?:be|is|are|denotes?) (?:(?!of |in |with |for |that |and \$)\S+ ){0,4}?"
_PREDICATE = re.compile(_SAID_TO_BE + r"(?P<noun>matri(?:x|ces)|vectors?)\b")
_GENERAL_NORM = re.compile(r"(?i)\b(arbitrary|general|dual|any|some) norm(?! of an? \w+ norm)")
_USUAL_FUNCTIONS = ("f", "g", "h", "F", "ℓ", "ψ", "ϕ", "φ", "Φ", "Ψ", "f_", "F_", "ℓ_")
# How many sentences and displays away the paper may show a rank.
_REACH = 400


@dataclass
class Usage:
    """The paper's notation at one place, with what the formulas being read there add to it."""

    paper: "Notation"
    position: int
    trusts_paper: bool = True
    demanded: dict[str, int] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)
    values: set[str] = field(default_factory=set)
    differentiated: set[str] = field(default_factory=set)

    def rank(self, stem: str, usual: int) -> int:
        if (declared := self.paper.declared[self.position].get(stem)) is not None:
            return declared
        if stem in self.demanded:
            return self.demanded[stem]
        shown = self.paper.nearest_rank(stem, self.position) if self.trusts_paper else None
        return usual if shown is None else shown

    def demand(self, stem: str, rank: int) -> None:
        self.demanded.setdefault(stem, rank)

    def is_function(self, stem: str) -> bool:
        called, computed = (
            _distance(uses.get(stem, ()), self.position) for uses in (self.paper.functions, self.paper.values)
        )
        if called == 0 or stem in self.differentiated:
            return True
        return stem not in self.values and (stem in _USUAL_FUNCTIONS or called < 4 * computed + 4)

    def note_function(self, stem: str) -> None:
        self.differentiated.add(stem)

    def is_value(self, stem: str) -> bool:
        return stem in self.paper.left_sides and stem not in self.paper.functions

    def is_labelled(self, stem: str) -> bool:
        return stem in self.paper.labelled

    def is_euler(self, is_raised: bool) -> bool:
        return (is_raised and not self.rank("e", 0)) or not (self.paper.e_is_a_variable or "e" in self.paper.functions)

    def is_expectation(self, group: Node) -> bool:
        """Whether a plain E before these round brackets is one."""
        return self.paper.averages_with_e and "E" not in self.paper.left_sides and not rows.is_list(group)

    @property
    def is_euclidean(self) -> bool:
        """Whether a norm with no subscript is."""
        return not any(-10 <= self.position - said <= _REACH / 2 for said in self.paper.general_norms)

    def is_pi(self, latex: str) -> bool:
        return self.paper.pi_is_a_number or bool(_CIRCLE.search(latex))

    @property
    def has_spectral_norm(self) -> bool:
        return self.paper.has_spectral_norm

    @property
    def has_gamma_function(self) -> bool:
        return self.paper.has_gamma_function

    def transposes_with_t(self, base: Expr) -> bool:
        while isinstance(base, Call) and base.head in ("+", "-", "*", "neg"):
            base = base.args[0 if base.head != "*" else 1]
        is_rate = not isinstance(base, (Name, Unknown)) or base.name[0] in "γρκηαδe"
        return not is_rate and not self.paper.uses_top


class Notation:
    def __init__(self, document: Document) -> None:
        self.parsed: dict[str, Parsed | ClaimError] = {}
        self.faults: list[str] = []
        # Where each symbol is applied to arguments, and where it is computed with as a value.
        self.functions: dict[str, list[int]] = defaultdict(list)
        self.values: dict[str, list[int]] = defaultdict(list)
        self.complex: set[str] = set()
        self.rectangular: set[str] = set()
        self.random: set[str] = set()
        self.general_norms = [
            p.position for p in document.pieces if isinstance(p, Sentence) and _GENERAL_NORM.search(p.text)
        ]
        self.labelled: set[str] = set()
        self.left_sides: set[str] = set()
        self.ranks: dict[str, list[tuple[int, int]]] = defaultdict(list)
        # By position, the ranks that the author's comments give.
        self.declared: dict[int, dict[str, int]] = defaultdict(dict)
        for piece in document.pieces:
            for comment in filter(None, map(declaration, piece.directives)):
                self.rectangular.update(comment.stems if comment.is_rectangular else ())
                self.declared[piece.position] |= dict.fromkeys(comment.stems, comment.rank)
        formulas = [(piece.position, latex) for piece in document.pieces for latex in _formulas(piece)]
        mathematics = "\n".join(latex for _, latex in formulas)
        prose = " ".join(piece.text for piece in document.pieces if not isinstance(piece, Display))
        self.uses_top = bool(re.search(r"\\top|\\intercal", mathematics))
        self.has_gamma_function = bool(re.search(r"(?i)gamma\W{1,3}function", prose))
        self.has_spectral_norm = bool(re.search(r"(?i)(spectral|operator)\W{1,3}norm", prose))
        has_its_own_sign = re.search(r"\\math(bb|ds)\s*\{?E", mathematics)
        self.averages_with_e = bool(re.search(r"(?i)expectation|expected value", prose)) and not has_its_own_sign
        self.has_binary_logarithms = bool(re.search(r"(?i)log\w* (\w+ ){0,4}base\W+(2|two)|base\W+2\W+log", prose))
        self.e_is_a_variable = bool(re.search(r"(?m)(?:^|[{(,\s])e\s*(?:\\in\b|\\notin|:?=)", mathematics))
        self.pi_is_a_number = bool(_CIRCLE.search(mathematics)) and not (
            re.search(r"(?m)\\pi\}?\s*(?:[_(:=']|\\in\b|\^\{?\\?[*s(])|[_^]\{?\\pi\b", mathematics)
        )
        for position, latex in formulas:
            if "(" in latex or "[" in latex or isinstance(document.pieces[position], Display):
                with self.surviving():
                    self.find_functions(latex, position)
        for piece in document.pieces:
            with self.surviving():
                self.listen(piece)
        for position, latex in formulas:
            if _SHOWS_RANKS.search(latex):
                usage = Usage(self, position, trusts_paper=False)
                (found,) = self.attempts([latex], usage)
                if isinstance(found, Expr) and not usage.failures:
                    coefficients = (
                        {_stem_of(s): 0 for s in symbols_in(found) if not rank_of(s) and heading(s)[0] in _GREEK}
                        if usage.demanded
                        else {}
                    )
                    for stem, rank in (coefficients | usage.demanded).items():
                        self.show_rank(stem, position, rank)

    @contextlib.contextmanager
    def surviving(self) -> Iterator[None]:
        """A fault of this tool at one formula must not cost the rest of the paper."""
        try:
            yield
        except Exception:
            self.faults.append(traceback.format_exc())

    def names_a_function(self, latex: str) -> bool:
        items = self.structure(latex)
        factor = lone_factor(items) if items is not None else None
        return factor is not None and _stem(factor) in self.functions and _stem(factor) not in self.values

    def parse(self, latex: str) -> Parsed:
        if latex not in self.parsed:
            try:
                with deep_recursion():
                    self.parsed[latex] = parse(latex)
            except ClaimError as error:
                self.parsed[latex] = error
        if isinstance(found := self.parsed[latex], ClaimError):
            raise found
        return found

    def structure(self, latex: str) -> Node | None:
        try:
            return self.parse(latex).items
        except ClaimError:
            return None

    def find_functions(self, latex: str, position: int) -> None:
        items = self.structure(latex)
        for stem in set(_numbers(items)):
            self.show_rank(stem, position, 0)
        for stem in set(_values(items)):
            self.values[stem].append(position)
        for term in items.find_data("term") if items is not None else ():
            for at, node in enumerate(term.children[:-1]):
                if kind(node) == "factor" and (group := rows.group_after(term.children[at + 1 :])) is not None:
                    has_power = len(term.children[at + 1].children) > 1
                    if (rows.is_list(group) or rows.holds_one_symbol(group, has_power)) and (stem := _stem(node)):
                        self.functions[stem].append(position)

    def listen(self, piece: Piece) -> None:
        """Takes in `x \\in R^d`, "the matrix A", `f: X \\to Y` and `x^{k+1} = ...`."""
        for chain in piece.chains if isinstance(piece, Display) else [c for f in piece.formulas for c in f.chains]:
            if chain.steps and chain.steps[0].relation in ("=", ":=", r"\gets"):
                self.note_left_side(chain.terms[0])
        formulas: Sequence[Formula] = () if isinstance(piece, Display) else piece.formulas
        for formula in formulas:
            before, _, after = piece.text.partition(f"${formula.latex}$")  # type: ignore[union-attr]
            predicate = _PREDICATE.match(after)
            noun = predicate["noun"] if predicate else "".join(_LIST.sub("", before).split()[-1:])
            rank = _NOUNS.get(noun.lower())
            if re.search(r"(?i)random( \w+)? $|stopping time $", _LIST.sub("", before)) or re.match(
                _SAID_TO_BE + r"(random|stopping)", after
            ):
                self.random.update(_subjects(self.structure(formula.latex)))
            if rank is not None or re.search(r"\\in\b|\\to\b|\\rightarrow|\\succ", formula.latex):
                self.note_declaration(formula.latex, piece.position, rank)

    def note_left_side(self, latex: str) -> None:
        items = self.structure(latex)
        if items is not None and (factor := lone_factor(items)) is not None and (stem := _stem(factor)):
            self.left_sides.add(stem)
            above = Factor.of(factor).take("^")
            if above is not None and re.fullmatch(r"[01]|[a-z][-+]1", spelling(above)):
                self.labelled.add(stem)

    def note_declaration(self, latex: str, position: int, rank: int | None) -> None:
        if (items := self.structure(latex)) is None:
            return
        clauses, separators = parts(items)
        waiting: list[str] = []
        for clause in clauses:
            subject = lone_factor(clause.children[0] if kind(clause) == "chain" else clause)
            waiting += filter(None, [_stem(subject)] if subject is not None else [])
            if separators[:1] == [":"] and "→" in spelling(items):
                for stem in waiting[:1]:
                    bisect.insort(self.functions[stem], position)
                return
            found = rank
            relation = clause.children[1] if kind(clause) == "chain" and subject is not None else ""
            if relation == r"\in":
                self.complex.update(waiting if spelling(clause.children[2]) == "bbC" else ())
                if space := _SPACE.fullmatch(spelling(clause.children[2])):
                    sizes = space["shape"].strip("^").split("*")
                    self.rectangular.update(waiting if len(set(sizes)) > 1 else ())
                    found = 2 if "*" in space["shape"] else int(space["shape"].startswith("^"))
            elif relation.startswith(r"\succ"):
                found = 2
            if kind(clause) == "chain" or clause is clauses[-1]:
                for stem in waiting if found is not None else ():
                    self.show_rank(stem, position, found)  # type: ignore[arg-type]
                waiting, rank = [], None

    def show_rank(self, stem: str, position: int, rank: int) -> None:
        bisect.insort(self.ranks[stem], (position, rank))

    def nearest_rank(self, stem: str, position: int) -> int | None:
        if not (shown := self.ranks.get(stem)):
            return None
        at = bisect.bisect(shown, (position, 3))
        distance, rank = min((abs(where - position), rank) for where, rank in shown[max(0, at - 1) : at + 1])
        return rank if distance <= _REACH else None

    def read(self, terms: Sequence[str], position: int, is_ordered: bool = False) -> list[Expr | ClaimError]:
        """The terms of a chain, which should have one rank. If the paper's ranks do not fit, its own are tried."""
        usage = Usage(self, position)
        found = self.attempts(terms, usage)
        if is_ordered and any(isinstance(term, Expr) and rank_of(term) for term in found):
            usage.failures.append("it compares arrays")
        if usage.failures:
            alone = Usage(self, position, trusts_paper=False)
            other = self.attempts(terms, alone)
            return other if len(alone.failures) < len(usage.failures) else found
        return found

    def attempts(self, terms: Sequence[str], usage: Usage) -> list[Expr | ClaimError]:
        """Reads again for as long as a reading shows new ranks."""
        found: list[Expr | ClaimError] = []
        usage.values = {stem for term in terms for stem in _values(self.structure(term))}
        for _ in range(_ATTEMPTS):
            known, found, usage.failures = len(usage.demanded), [], []
            reading = None
            for term in terms:
                try:
                    with deep_recursion():
                        reading = PaperReading(self.parse(term), usage)
                        found.append(reading.side())
                except ClaimError as error:
                    found.append(error)
                    usage.failures += [error.problem] * 3
                except Exception:
                    self.faults.append(traceback.format_exc())
                    found.append(ClaimError(OWN_FAULT, ""))
            if reading and not reading.level(term for term in found if isinstance(term, Expr)):
                usage.failures += ["its sides are not both numbers, vectors or matrices"] * 3
            if len(usage.demanded) == known:
                break
        return found


def _formulas(piece: Piece) -> Iterator[str]:
    if isinstance(piece, Display):
        yield from (term for chain in piece.chains for term in chain.terms)
    else:
        yield from (formula.latex for formula in piece.formulas)


def _subjects(items: Node | None) -> list[str]:
    clauses = parts(items)[0] if items is not None else []
    subjects = [lone_factor(clause.children[0] if kind(clause) == "chain" else clause) for clause in clauses]
    return [_stem(subject) for subject in subjects if subject is not None]


def _distance(positions: Sequence[int], position: int) -> float:
    at = bisect.bisect(positions, position)
    return min((abs(other - position) for other in positions[max(0, at - 1) : at + 1]), default=math.inf)


def _stem_of(symbol: Expr) -> str:
    return symbol.stem if isinstance(symbol, Unknown) else heading(symbol)


def _stem(factor: Node) -> str:
    symbol = symbol_of(Factor.of(factor))
    return rows.name_of(symbol) + "_" * (symbol.subscript is not None) if symbol else ""


def _numbers(items: Node | None) -> Iterator[str]:
    """The symbols that must be numbers, since they divide, or are added to one."""
    for node in items.iter_subtrees() if items is not None else ():
        terms = [term for term in node.children if kind(term) == "term"] if kind(node) == "sum" else []
        if kind(node) == "pair" and node.children[0] == "/" and bracket(below := node.children[2]) == "brace":
            terms = [term for clause in parts(below.children[1])[0] for term in clause.children if kind(term) == "term"]
        elif not any(
            spelling(term).isdigit()
            and spelling(term) != "0"
            and len(term.children) == 1
            and kind(term.children[0].children[0]) == "NUMBER"
            for term in terms
        ):
            continue
        for term in terms:
            is_plain = all(kind(f) == "factor" and (kind(f.children[0]) == "NUMBER" or _stem(f)) for f in term.children)
            if is_plain and not any(leaf in ("top", "T", "d", "partial", "nabla") for leaf in leaves(term)):
                yield from filter(None, map(_stem, term.children))


def _values(items: Node | None) -> Iterator[str]:
    """The symbols that are used as numbers, since no bracket follows them."""
    for sum_ in items.find_data("sum") if items is not None else ():
        for term in sum_.children:
            row = term.children if kind(term) == "term" else []
            for at, node in enumerate(row):
                is_computed_with = len(row) > 1 or len(sum_.children) > 1
                if is_computed_with and kind(node) == "factor" and rows.group_after(row[at + 1 :]) is None:
                    stem = _stem(node)
                    if stem and stem not in _USUAL_FUNCTIONS and unicodedata.category(stem[0]) != "Sm":
                        yield stem
