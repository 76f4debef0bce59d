"""Walks a paper's expanded tokens, and sorts them into sentences, displays and the blocks around them."""

import re
from typing import Literal

from lemmacheck.errors import TooLarge
from lemmacheck.scan import limits
from lemmacheck.scan.documents import vocabulary as words
from lemmacheck.scan.documents.atoms import environment_arguments
from lemmacheck.scan.documents.formulas import INLINE, Cut, Maker, inline_formula
from lemmacheck.scan.documents.loading import Loader
from lemmacheck.scan.documents.model import Block, Directive, Display, Document, Row, Sentence, Target
from lemmacheck.syntax.macros.tokens import DISPLAYS, Arguments, Token, Unreadable, is_blank, is_paragraph, joined

BlockKind = Literal["section", "statement", "proof", "algorithm", "environment"]

_DIRECTIVE = re.compile(r"%+\s*lemmacheck\s*:\s*(\S*)\s*(.*)", re.IGNORECASE)
_ABBREVIATIONS = frozenset("eq eqs eqn fig sec thm lem prop def alg app cf al resp vs viz ineq cor ch no pp".split())
_CLOSERS = {r"\[": r"\]", "$$": "$$"} | {
    rf"\begin{{{name}}}": rf"\end{{{name}}}" for name in DISPLAYS if not name.startswith("dgroup")
}
_SECTIONS = {rf"\{name}": name for name in words.SECTIONS}
# Sentences that may interrupt a chain.
_WORDS_BETWEEN = 3
_RUN_IN_PROOF = re.compile(r"Proof( sketch| of .{1,80})? ?[.:]?|Proof( of .{1,80}?)? ?:.*")


class Structure:
    def __init__(self, tokens: list[Token], loader: Loader) -> None:
        self.source, self.loader, self.maker = Arguments.of(tokens), loader, Maker(loader)
        files = {file.name: file.text for file in loader.files}
        self.document = Document(loader.files[0].name, files, problems=loader.problems)
        self.block = Block("document", "document", loader.span([Token("", 0, 0)]), None, 0)
        self.document.blocks.append(self.block)
        # For each open block, the token that ends it, and the directives in force outside it.
        self.open: list[tuple[str, tuple[Directive, ...]]] = []
        self.in_force: tuple[Directive, ...] = ()
        self.for_next_display: list[Directive] = []
        self.restatable: dict[str, Block] = {}
        self.words: list[Token] = []
        self.line_labels: list[str] = []
        self.keyword, self.paragraph, self.after_display = "", 0, False

    def read(self) -> Document:
        source, broken = self.source, 0
        if any(token.text == r"\begin{document}" for token in source.stack):
            while (token := source.take()).text != r"\begin{document}":
                self._comment(token)
        while source.at and (token := source.take()).text != r"\end{document}":
            if token.text[0].isalnum():
                self.words.append(token)
                continue
            before = source.at
            try:
                self._token(token)
            except Unreadable:
                source.at, broken = before, broken + 1
                if broken > limits.BROKEN_COMMANDS:
                    problem = f"more than the limit of {limits.BROKEN_COMMANDS} commands or formulas are never closed"
                    span = self.loader.span([token])
                    raise TooLarge(problem, "Check that it compiles.").within(span.file, span.line) from None
                self.words.append(token)
        self._end_sentence()
        self._close_to(0)
        self.block.stop = len(self.document.pieces)
        return self.document

    def _token(self, token: Token) -> None:
        text, source = token.text, self.source
        if text[0] == "%":
            self._comment(token)
        elif text == r"\par" or is_paragraph(text):
            self._end_sentence()
            self.paragraph += 1
        elif text in INLINE:
            self._inline(token)
        elif text in _CLOSERS:
            self._display(token)
        elif text[0] == "\\":
            self._command(token)
        else:
            self.words.append(token)
            if text in ".?!" and self._is_full_stop() and not source.peek()[:1].islower():
                self._end_sentence()

    def _is_full_stop(self) -> bool:
        word = self.words[-2].text if len(self.words) > 1 else ""
        following = self.source.stack[self.source.at - 1].text if self.source.at else " "
        is_abbreviation = word.lower() in _ABBREVIATIONS or (len(word) == 1 and word.isalpha())
        return not is_abbreviation and (is_blank(following) or following in ("}", "\\\\"))

    def _inline(self, token: Token) -> None:
        formula = inline_formula(self.source, token.text)
        if formula is None:
            self.loader.report("this formula is never closed", token)
            raise Unreadable
        self.words += [token, *formula, self.source.stack[self.source.at]]
        last = joined(formula[-3:])
        if last in words.ENDS_PROOF:
            self._end_run_in_proof()
        elif last.endswith(".") and not last.endswith(r"\right.") and self.source.peek()[:1].isupper():
            self._end_sentence()

    def _command(self, token: Token) -> None:
        text, source = token.text, self.source
        if text.endswith("}") and text.startswith(r"\begin{") and text.count("{") == 1:
            self._begin(token, text[7:-1])
        elif text.startswith(r"\end{"):
            self._end_sentence()
            closers = [closer for closer, _ in self.open]
            if text in closers:
                self._close_to(len(closers) - 1 - closers[::-1].index(text))
        elif text in _SECTIONS:
            self._section(token)
        elif text == r"\label":
            source.optional()
            self._label(source.name())
        elif text in self.restatable:
            source.accept("*")
            original = self.restatable[text]
            self._open("statement", original.name, token, "").restates = original
            self._close_to(len(self.open) - 1)
        elif text == r"\caption" and (algorithm := self._algorithm()):
            source.optional()
            self._title(algorithm, self._without_labels(source.required()))
        elif text == r"\item" or (text[1:].lower() in words.ALGORITHM_LINES and self._algorithm()):
            self._end_sentence()
            self.keyword = text[1:].lower()
            if self.keyword.startswith("end"):
                self.words.append(token)
                self._end_sentence()
            elif self.keyword != "item" and not self.keyword.startswith("state") and source.peek() == "{":
                self.words += source.required()
                self._end_sentence()
        elif text in ("\\\\", r"\;") and self._algorithm():
            self._end_sentence()
        elif text in words.ENDS_PROOF:
            self._end_run_in_proof()
        elif not text.startswith((r"\begin", r"\verb", r"\lstinline")):
            self.words.append(token)

    def _algorithm(self) -> Block | None:
        return next((block for block in self.block.outwards() if block.kind == "algorithm"), None)

    def _comment(self, token: Token) -> None:
        if not (found := _DIRECTIVE.match(token.text)):
            return
        line = token._replace(end=min(token.end, token.start + len(found[0])))
        directive = Directive(found[1].lower(), found[2].strip(), self.loader.span([line]))
        self.document.directives.append(directive)
        if directive.verb in ("ignore", "expect"):
            self.for_next_display.append(directive)
        else:
            self.in_force += (directive,)

    def _end_sentence(self) -> None:
        tokens, self.words = self.words, []
        if all(is_blank(token.text) or token.text in "{}" for token in tokens):
            return
        text, pieces = self.maker.text(tokens), self.document.pieces
        if not text.text.strip(".,;"):
            return
        if _RUN_IN_PROOF.fullmatch(text.text):
            if self.block.kind != "proof":
                self._open("proof", "proof", next(token for token in tokens if not is_blank(token.text)), "")
            self.block.title = self.block.title or text
        sentence = Sentence(
            **vars(text),
            block=self.block,
            position=len(pieces),
            paragraph=self.paragraph,
            keyword=self.keyword,
            continues=self.after_display and not text.text[0].isupper(),
            directives=self.in_force,
        )
        pieces.append(sentence)
        for label in self.line_labels:
            self.document.labels[label] = Target(self.block, sentence)
        self.keyword, self.after_display, self.line_labels = "", False, []

    def _label(self, label: str) -> None:
        last = self.document.pieces[-1] if len(self.document.pieces) > self.block.first else None
        in_list = self.block.name == "enumerate" or (self.block.name == "algorithmic" and bool(last or self.keyword))
        if in_list and (self.keyword or not last or any(token.text.strip() for token in self.words)):
            self.line_labels.append(label)
        elif in_list:
            self.document.labels[label] = Target(self.block, last)
        else:
            named = ("figure", "table", "subequations", "dgroup")
            block = next(b for b in self.block.outwards() if b.kind != "environment" or b.name.rstrip("*") in named)
            block.labels.append(label)
            self.document.labels.setdefault(label, Target(block))

    def _without_labels(self, tokens: list[Token]) -> list[Token]:
        source, rest = Arguments.of(tokens), []
        while source.at:
            if (token := source.take()).text == r"\label":
                self._label(source.name())
            else:
                rest.append(token)
        return rest

    def _title(self, block: Block, tokens: list[Token] | None) -> None:
        if tokens and joined(tokens):
            block.title = self.maker.text(tokens)

    def _open(self, kind: BlockKind, name: str, token: Token, closer: str) -> Block:
        self._end_sentence()
        self.block = Block(kind, name, self.loader.span([token]), self.block, len(self.document.pieces))
        self.document.blocks.append(self.block)
        self.open.append((closer, self.in_force))
        return self.block

    def _close_to(self, depth: int) -> None:
        while len(self.open) > depth and self.block.parent:
            closer, outer_directives = self.open.pop()
            if closer:
                self.in_force = outer_directives
            if self.block.kind != "environment":
                self.after_display = False
            self.block.stop = len(self.document.pieces)
            self.block = self.block.parent

    def _end_run_in_proof(self) -> None:
        self._end_sentence()
        if self.block.kind == "proof" and not self.open[-1][0]:
            self._close_to(len(self.open) - 1)

    def _section(self, token: Token) -> None:
        self.source.accept("*")
        self.source.optional()
        title, name = self.source.required(), _SECTIONS[token.text]
        self._end_run_in_proof()
        while self.block.kind == "section" and words.SECTIONS.index(self.block.name) >= words.SECTIONS.index(name):
            self._close_to(len(self.open) - 1)
        self._title(self._open("section", name, token, ""), self._without_labels(title))

    def _statement_name(self, name: str) -> str:
        printed = re.sub(r"\\[A-Za-z]+|[^\w ]", "", self.loader.expander.theorems.get(name, "")).strip().lower()
        name = name.rstrip("*").lower()
        known = next((word for word in words.STATEMENTS if name.endswith(word)), "")
        return printed or known or words.SHORT_STATEMENTS.get(name, "")

    def _begin(self, token: Token, name: str) -> None:
        source, closer = self.source, rf"\end{{{name}}}"
        if name in words.PICTURES:
            source.until(closer, opener=token.text)
        elif len(self.open) >= limits.BLOCK_NESTING:
            self.loader.report(f"environments nest deeper than the limit of {limits.BLOCK_NESTING}", token)
        elif "proof" in name.lower() or name == "pf":
            self._end_run_in_proof()
            title = source.optional() or (
                source.required() if name.lower().endswith("of") and name != "proof" and source.peek() == "{" else None
            )
            if not title and source.peek().startswith(r"\begin{proof"):
                self._open("environment", name, token, closer)
            else:
                self._title(self._open("proof", "proof", token, closer), title)
        elif name.rstrip("*") == "restatable":
            title, kind, command = source.optional(), source.name(), source.name()
            self._title(self._open("statement", self._statement_name(kind) or kind, token, closer), title)
            self.restatable["\\" + command] = self.block
        elif statement := self._statement_name(name):
            self._end_run_in_proof()
            title = source.optional()
            self._title(self._open("statement", statement, token, closer), self._without_labels(title or []))
        else:
            is_algorithm = name.rstrip("*") in words.ALGORITHMS
            if is_algorithm or name.rstrip("*") in ("figure", "table", "enumerate", "itemize"):
                source.optional()
            self._open("algorithm" if is_algorithm and not self._algorithm() else "environment", name, token, closer)

    def _display_body(self, opening: Token) -> tuple[list[Token], bool]:
        """Takes the tokens of a display. One that is never closed ends with its paragraph, or at the next display."""
        source, closer = self.source, _CLOSERS[opening.text]
        first, paragraph = source.at, 0
        for at in range(first - 1, -1, -1):
            text = source.stack[at].text
            if text == closer:
                source.at = at
                return source.stack[at + 1 : first][::-1], True
            paragraph = paragraph or (at + 1 if is_paragraph(text) else 0)
            is_nested = not opening.text.startswith(r"\begin") and text.startswith(r"\begin")
            if (text in _CLOSERS and not is_nested) or text in _SECTIONS or (paragraph and closer == "$$"):
                paragraph = paragraph or at + 1
                break
        source.at = paragraph
        return source.stack[paragraph:first][::-1], False

    def _display(self, opening: Token) -> None:
        self._end_sentence()
        source, outer_directives = self.source, self.in_force
        name = opening.text[7:-1] if opening.text.startswith(r"\begin") else "displaymath"
        options = environment_arguments(name, source)
        body, closed = self._display_body(opening)
        while closed and self._next_display_goes_on():
            row_break = source.single()
            more, closed = self._display_body(row_break)
            body += [row_break._replace(text="\\\\"), *more]
        for token in body:
            self._comment(token)
        if name.endswith("numcases"):
            body = [*options, opening._replace(text=r"\begin{cases}"), *body, opening._replace(text=r"\end{cases}")]
        if latex := joined(body):
            problem = "" if closed else "the display is never closed"
            if len(body) > limits.DISPLAY_TOKENS:
                problem = f"the display is longer than the limit of {limits.DISPLAY_TOKENS:,} tokens"
            is_short = len(body) <= limits.DISPLAY_TOKENS
            cut = self.maker.cut(body, name, self._last_term()) if is_short else Cut([Row()], [], [])
            cut.rows[0].labels += re.findall(r"label ?= ?\{?([^,{}]+)", joined(options))
            span = self.loader.span([opening, *body, source.stack[source.at]] if closed else [opening, *body])
            place = self.block, len(self.document.pieces), self.paragraph, (*self.in_force, *self.for_next_display)
            self._add(Display(name, latex, span, cut.rows, cut.chains, cut.notes, *place, problem), opening)
        self.in_force = outer_directives

    def _last_term(self) -> str:
        """Where the display before ended, if it was one chain, and only a few words of this block came between."""
        for piece in reversed(self.document.pieces[-_WORDS_BETWEEN - 1 :]):
            if isinstance(piece, Display):
                is_one = piece.block is self.block and len(piece.chains) == 1 and len(piece.steps) > 0
                return piece.chains[0].terms[-1] if is_one and not piece.steps[-1].problem else ""
        return ""

    def _next_display_goes_on(self) -> bool:
        """Whether a display follows at once and begins with a relation or a sum, as the next row of this one."""
        ahead = Arguments(self.source.stack)
        ahead.at = self.source.at
        if ahead.peek() not in _CLOSERS:
            return False
        ahead.single()
        while ahead.peek() in ("&", *words.WIDE_SPACES):
            ahead.single()
        return ahead.peek() in words.RELATIONS or ahead.peek() in words.OPERATORS - {"-"}

    def _add(self, display: Display, opening: Token) -> None:
        self.document.pieces.append(display)
        self.for_next_display, self.after_display = [], True
        if display.problem:
            self.loader.report(display.problem, opening)
        for chain in display.chains:
            chain.display = display
        for step in display.steps:
            step.problem = step.problem or display.problem
        for index, row in enumerate(display.rows):
            for label in row.labels:
                self.document.labels.setdefault(label, Target(self.block, display, index))
