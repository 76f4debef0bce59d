r"""A paper as a reader meets it. All LaTeX here has the author's macros expanded, except `Span.source`.

A `Document` is a list of pieces (`Sentence`, `Display`) in reading order, each inside a tree of `Block`s. A display is
cut into `Chain`s such as a <= b = c, each relation of which is a `Step`. All else in it is a `Note`.
Where `problem` is not empty, it says why the LaTeX cannot be trusted to mean what it seems to.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Span:
    """`file` is relative to the main file's folder. `source` is the text as written, from `column` of `line` on."""

    file: str
    line: int
    end_line: int
    column: int
    source: str = field(repr=False)


@dataclass(frozen=True)
class Problem:
    """Something that was passed over, such as a file that is missing."""

    message: str
    span: Span


@dataclass(frozen=True)
class Directive:
    """`% lemmacheck: assume x > 0` has the verb `assume` and the text `x > 0`."""

    verb: str
    text: str
    span: Span


@dataclass(eq=False)
class Formula:
    """Mathematics in prose or in a note. It has `chains` only if it holds a relation."""

    latex: str
    span: Span
    problem: str = ""
    chains: list["Chain"] = field(default_factory=list, repr=False)


@dataclass(eq=False)
class Text:
    """Words, with each of `formulas` between dollar signs. `references` are keys of `Document.labels`."""

    text: str
    span: Span
    formulas: list[Formula] = field(repr=False)
    references: list[str]
    citations: list[str]


@dataclass(eq=False)
class Note(Text):
    r"""What a display says beside its chains.

    A `condition` may restrict a claim: `\forall t`, `\text{for } x > 0`, `\text{a.s.}`. A `label` stands on a relation,
    a `remark` gives a reason, and `intertext` stands before its row.
    """

    kind: Literal["condition", "label", "remark", "intertext"]
    row: int


@dataclass(eq=False)
class Step:
    r"""One relation. `span` covers both sides, and `rows` are their indices in `Display.rows`.

    `relation` has one spelling for each meaning, such as `\le`, `:=` and `\gets`. `notes` are the label on the
    relation, and the remarks and intertext from its row to the end of its right side.
    """

    left: str
    relation: str
    right: str
    span: Span
    row: int
    rows: range
    chain: "Chain" = field(repr=False)
    notes: list[Note] = field(default_factory=list)
    problem: str = ""

    @property
    def latex(self) -> str:
        return f"{self.left} {self.relation} {self.right}"


@dataclass(eq=False)
class Chain:
    """Terms joined by relations, or one term alone.

    `connective` joins it to the chain before: `implies`, `implied by`, `iff`, `and`, `or`, `so`, `where`, or nothing.
    `followed_by` is the next chain's. So a chain that is followed by `implies`, `iff` or `or` may not be asserted.
    `conditions` are those on its own rows, and on rows that hold no chain. `Display.notes` has the others too.
    """

    terms: list[str]
    connective: str = ""
    followed_by: str = ""
    steps: list[Step] = field(default_factory=list)
    conditions: list[Note] = field(default_factory=list)
    display: "Display | None" = field(default=None, repr=False)


@dataclass(eq=False)
class Row:
    labels: list[str] = field(default_factory=list)
    tag: str = ""


@dataclass(eq=False)
class Sentence(Text):
    """A display cuts its sentence in two. The part after it, such as a "where" clause, has `continues` set.

    `keyword` is what opens a line of a list or an algorithm, in lower case: `item`, `state`, `for`, `endfor`.
    `directives` are the `for` and `assume` comments in force.
    """

    block: "Block" = field(repr=False)
    position: int
    paragraph: int
    keyword: str
    continues: bool
    directives: tuple[Directive, ...]


@dataclass(eq=False)
class Display:
    """`directives` are the `for` and `assume` comments in force, and any `ignore` or `expect` for this display."""

    environment: str
    latex: str
    span: Span
    rows: list[Row]
    chains: list[Chain]
    notes: list[Note]
    block: "Block" = field(repr=False)
    position: int
    paragraph: int
    directives: tuple[Directive, ...]
    problem: str = ""

    @property
    def steps(self) -> list[Step]:
        return [step for chain in self.chains for step in chain.steps]


Piece = Sentence | Display


@dataclass(eq=False)
class Block:
    """A section or an environment, which holds `Document.pieces[first:stop]`. `span` is that of its opening.

    `name` is `subsection`, `itemize` and so on. For a statement it is the printed word in lower case, such as `lemma`
    or `assumption`, whatever the environment is called. `proves` is set on a proof, and on a section headed "Proof of
    ...". It is empty where the source does not tell. `restates` is the original of a statement that is repeated.
    """

    kind: Literal["document", "section", "statement", "proof", "algorithm", "environment"]
    name: str
    span: Span
    parent: "Block | None" = field(repr=False)
    first: int
    stop: int = 0
    title: Text | None = None
    labels: list[str] = field(default_factory=list)
    proves: list["Block"] = field(default_factory=list, repr=False)
    proofs: list["Block"] = field(default_factory=list, repr=False)
    restates: "Block | None" = field(default=None, repr=False)

    def outwards(self) -> Iterator["Block"]:
        """This block, and then each that encloses it."""
        block: Block | None = self
        while block:
            yield block
            block = block.parent


@dataclass(frozen=True)
class Target:
    """What a label names: a row of a display, a sentence (an item, a line of an algorithm), or else the block."""

    block: Block
    piece: Piece | None = None
    row: int | None = None


@dataclass(eq=False)
class Document:
    """`files` has the text of each file that was read. `blocks` are in order of opening, with the whole paper first."""

    main: str
    files: dict[str, str] = field(repr=False)
    pieces: list[Piece] = field(default_factory=list, repr=False)
    blocks: list[Block] = field(default_factory=list, repr=False)
    labels: dict[str, Target] = field(default_factory=dict, repr=False)
    directives: list[Directive] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    @property
    def displays(self) -> list[Display]:
        return [piece for piece in self.pieces if isinstance(piece, Display)]

    @property
    def steps(self) -> list[Step]:
        return [step for display in self.displays for step in display.steps]

    def within(self, block: Block) -> list[Piece]:
        return self.pieces[block.first : block.stop]

    def assignments(self, algorithm: Block) -> list[Step]:
        """The updates of an algorithm in order, inline or displayed, without the heads of its loops and branches."""
        chains: list[Chain] = []
        for piece in self.within(algorithm):
            if isinstance(piece, Display):
                chains += piece.chains
            elif not piece.keyword.endswith(("for", "forall", "foreach", "while", "if", "until")):
                chains += [chain for formula in piece.formulas for chain in formula.chains]
        return [step for chain in chains for step in chain.steps[:1] if step.relation in ("=", ":=", r"\gets")]
