"""Turns a decorated symbol into an identifier that the plain language can spell as well."""

from collections.abc import Container
from dataclasses import dataclass, field, replace

from lemmacheck.reading.latex.syntax import Factor, Node, bracket, kind, leaves, lone_factor, spelling

_IN_NAMES = {"+": "plus", "-": "minus", "star": "star"}


@dataclass
class Symbol:
    """A letter or a word with all that belongs to its name. `rest` holds the scripts that act on its value."""

    token: Node
    suffixes: list[str] = field(default_factory=list)
    bold: bool = False
    primes: int = 0
    subscript: Node | None = None
    rest: list[tuple[str, Node]] = field(default_factory=list)

    @property
    def stem(self) -> str:
        return "_".join([self.token, *self.suffixes])

    @property
    def base(self) -> str:
        """The name without the subscript."""
        return self.stem + "'" * self.primes

    @property
    def name(self) -> str | None:
        """The name with the subscript in it, if that can be spelled."""
        if self.subscript is None:
            return self.base
        words = _words(self.subscript)
        return None if words is None else "_".join([self.stem, *words]) + "'" * self.primes


def symbol_of(factor: Factor) -> Symbol | None:
    """The symbol, if the factor is one. Braces and accents are looked through: \\hat{v_t} is \\hat{v}_t."""
    atom, scripts = factor.atom, factor.scripts
    suffixes: list[str] = []
    while kind(atom) not in ("LETTER", "WORD"):
        if kind(atom) == "decorated":
            suffixes.insert(0, str(atom.children[0]))
            atom = atom.children[1]
        elif bracket(atom) == "brace" and (inner := lone_factor(atom)):
            held = Factor.of(inner)
            if any(sort in ("^", "entrywise", "top", "!", "dagger") for sort, _ in held.scripts):
                return None
            atom, scripts = held.atom, held.scripts + scripts
        else:
            return None
    symbol = Symbol(atom, [suffix for suffix in suffixes if suffix], bold="" in suffixes)
    for sort, script in scripts:
        if sort == "_" and symbol.subscript is None:
            symbol.subscript = script
        elif sort == "'":
            symbol.primes += 1
        elif sort in ("star", "plus", "minus"):
            symbol.suffixes.append(sort)
        else:
            symbol.rest.append((sort, script))
    return symbol


def with_label(symbol: Symbol, names: Container[str] | None) -> Symbol:
    r"""Takes a superscript into the name, as in V^\pi: if it is a word, or gives one of `names`. None allows any."""
    for position, (sort, script) in enumerate(symbol.rest):
        words = _words(script, ignored=("(",)) if sort == "^" else None
        if not words or (names is None and spelling(script).isdigit() and spelling(script) not in ("0", "1")):
            continue
        rest = symbol.rest[:position] + symbol.rest[position + 1 :]
        labelled = replace(symbol, suffixes=[*symbol.suffixes, "sup", *words], rest=rest)
        held = [leaf for leaf in leaves(script) if leaf != "brace"]
        is_word = len(held) == 1 and held[0].type == "WORD" and len(held[0]) > 1
        is_word = is_word or (
            len(held) == 2 and held[0] in ("cal", "scr") and "_".join(words[::-1]) not in (names or ())
        )
        is_word = is_word and symbol.token != "e"
        if names is None or labelled.name in names or labelled.base in names or (is_word and held[0] not in names):
            return labelled if symbol.token.type == "LETTER" or names is None or not is_word else symbol
    return symbol


def _words(subscript: Node, ignored: tuple[str, ...] = ()) -> list[str] | None:
    """`t+1` gives t, plus, 1. Latin letters and digits that touch stay one word."""
    words: list[str] = []
    joinable = False
    for leaf in leaves(subscript):
        short = leaf.type in ("LETTER", "NUMBER") and (len(leaf) == 1 or leaf.isdigit())
        if short and joinable:
            words[-1] += leaf
        elif short or leaf.type in ("LETTER", "WORD") or (leaf.type == "DECORATION" and leaf):
            words.append(str(leaf))
        elif leaf.type in ("SIGN", "MARK") and leaf in _IN_NAMES:
            words.append(_IN_NAMES[leaf])
        elif leaf not in ("brace", ",", "_", "", *ignored) or leaf.type == "DOTS":
            return None
        joinable = short
    return words


def index_of(node: Node) -> str | None:
    """The name, if the node is one bare symbol."""
    factor = node if kind(node) == "factor" else lone_factor(node) if kind(node) == "sum" else None
    symbol = symbol_of(Factor.of(factor) if factor else Factor(node))
    return symbol.name if symbol and not symbol.rest and symbol.name != "inf" else None
