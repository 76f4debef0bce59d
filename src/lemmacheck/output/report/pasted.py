"""A paper's own LaTeX. It is typeset only if it is made of harmless commands, and is otherwise shown as text."""

import re
from xml.etree import ElementTree

from lemmacheck.output.report.document import Math, Mono, breakable
from lemmacheck.output.report.mathml import mathml
from lemmacheck.reading.latex.vocabulary import GREEK

_COMMANDS = {
    *GREEK,
    *"""varepsilon frac tfrac dfrac binom sqrt sum prod int left right big Big bigg Bigg bigl bigr Bigl Bigr biggl biggr
    le leq ge geq ne neq ll gg lesssim gtrsim preceq succeq prec succ approx equiv sim propto in notin subset subseteq
    to mapsto Rightarrow implies iff forall exists land lor cap cup setminus cdot times pm circ odot otimes star ast
    top perp infty nabla partial prime dots ldots cdots mid vert Vert lvert rvert lVert rVert langle rangle lceil rceil
    lfloor rfloor lbrace rbrace log ln exp sin cos tan sinh cosh tanh arcsin arccos arctan det max min sup inf lim Pr
    hat widehat bar overline tilde widetilde dot mathbb mathbf mathcal mathrm mathit mathsf boldsymbol operatorname text
    limsup liminf rightarrow leftarrow gets downarrow uparrow nearrow searrow wedge vee oplus bigoplus bigotimes
    bigcup bigcap emptyset dagger sharp bullet check vec mathfrak mathop underset overset stackrel underbrace overbrace
    Biggl Biggr leqslant geqslant simeq cong triangleq supset supseteq quad qquad ,""".split(),
}
_RESPELLED = {r"\{": r"\lbrace ", r"\}": r"\rbrace ", r"\|": r"\Vert ", "|": r"\vert ", "*": r"\ast ", r"\!": ""}
_RESPELLED |= dict.fromkeys(r"\\ \middle \scriptstyle \scriptscriptstyle \textstyle \upshape \nolimits".split(), " ")
_RESPELLED |= dict.fromkeys(r"\textrm \textbf \textit \texttt \textsf \mbox".split(), r"\text") | {
    r"\mathds": r"\mathbb"
}
_RESPELLED |= {"<": " < ", ">": " > ", "~": " ", "&": "", r"\limits": "", r"\displaystyle": "", r"\nonumber": ""}
_RESPELLED |= dict.fromkeys((r"\;", r"\:", "\\ "), r"\,") | {
    r"\bm": r"\boldsymbol",
    r"\coloneqq": " := ",
    r"\arg": r"\mathrm{arg}",
}
_TOKEN = re.compile(r"\\[A-Za-z]+|\\?.", re.DOTALL)
_CHARACTER = re.compile(r"[A-Za-z0-9 {}()\[\]^_+=/,.:;!'<>-]")
_NOT_WORDS = re.compile(r"\\text\s*(?!\s*\{[A-Za-z0-9 ,.()-]*\})|\^\^")
_LONGEST = 2000


def as_printed(latex: str) -> Math | Mono:
    source = " ".join(latex.split())
    text = "".join(_RESPELLED.get(token, token) for token in _TOKEN.findall(source.replace("operatorname*", "mathrm")))
    text = " ".join(text.split())
    tokens = _TOKEN.findall(text)
    is_harmless = all(token[1:] in _COMMANDS if token[0] == "\\" else _CHARACTER.fullmatch(token) for token in tokens)
    if not is_harmless or not 0 < len(text) <= _LONGEST or _NOT_WORDS.search(text) or not _is_balanced(tokens):
        return Mono(source)
    try:
        for piece in {text, *breakable(text)}:
            if "\\" in "".join(ElementTree.fromstring(mathml(piece, display=True)).itertext()):
                return Mono(source)
    except Exception:  # The converter's errors have no class in common.
        return Mono(source)
    return Math(text, source)


def _is_balanced(tokens: list[str]) -> bool:
    closers, wanted = {"{": "}", r"\left": r"\right"}, []
    for token in tokens:
        if token in closers:
            wanted.append(closers[token])
        elif token in closers.values() and (not wanted or wanted.pop() != token):
            return False
    return not wanted
