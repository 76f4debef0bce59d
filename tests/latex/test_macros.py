import pytest

from lemmacheck.errors import ClaimError, TooLarge
from lemmacheck.syntax.macros import Macros

LOOP = r"""\def\each#1{\ifx\each#1\else\one{#1}\expandafter\each\fi}
\def\one#1{\expandafter\def\csname b#1\endcsname{\ensuremath{\mathbf{#1}}}}
\each ABC\each"""
SWAPPED_STAR = r"""\DeclarePairedDelimiter\abs{\lvert}{\rvert} \makeatletter \let\oldabs\abs
\def\abs{\@ifstar{\oldabs}{\oldabs*}} \makeatother"""
EXPANSIONS = [
    (r"\newcommand{\R}{\mathbb{R}}", r"x \in \R^d", r"x \in \mathbb{R}^d"),
    (r"\newcommand*\ip[2]{\langle#1,#2\rangle}", r"\ip xy z", r"\langle x,y\rangle z"),
    (r"\newcommand{\s}[2][t]{\sum_{#1}^{#2}}", r"\s{T} \s[i] n", r"\sum_{t}^{T} \sum_{i}^{n}"),
    (r"\newcommand{\a}{1}\renewcommand{\a}{2}\providecommand{\a}{3}", r"\a", "2"),
    (r"\newcommand{\a}{1}\newcommand{\a}{2}", r"\a", "1"),
    ("\\newcommand{\\a}{% one\n  x} % \\def\\a{y}", r"\a", "x"),
    (r"\def\l{\lambda}", r"\l x \left(", r"\lambda x \left("),
    (r"\def\pair(#1,#2){#2-#1}", r"\pair(a,{b,c})", "b,c-a"),
    (r"\def\a{1}\let\b=\a\def\a{2}", r"\a\b", "21"),
    (r"\let\old\sqrt\renewcommand{\sqrt}[1]{\old{#1+1}}", r"\sqrt{x}", r"\sqrt{x+1}"),
    (r"\let\t\phi\let\phi\varphi\let\varphi\t", r"\phi\varphi", r"\varphi\phi"),
    (r"\DeclareMathOperator*{\am}{arg\,min}", r"\am_x", r"\operatorname*{arg\,min}_x"),
    (r"\DeclarePairedDelimiter{\p}{(}{)}", r"\p*{a}\p[\big]{b}", r"\left( a \right)\left( b \right)"),
    (r"\DeclarePairedDelimiterX{\k}[2]{[}{]}{#1\delimsize\|#2}", r"\k{p}{q}", r"\left[ p\middle\|q \right]"),
    (SWAPPED_STAR, r"\abs{x}", r"\left\lvert x \right\rvert"),
    (r"\newcommand{\e}{\ensuremath{\epsilon}\xspace}", r"\e \text{\e}", r"\epsilon \text{\(\epsilon\)}"),
    (r"\NewDocumentCommand\n{s o m}{|#3|\IfValueT{#2}{_#2}\IfBooleanTF#1{!}{}}", r"\n{x}\n*[1]y", "|x||y|_1!"),
    (r"\newif\iflong\longtrue\iflong\def\a{1}\else\def\a{2}\fi", r"\a", "1"),
    (r"\newif\iflong\iflong\iftrue\def\a{1}\fi\else\def\a{2}\fi", r"\a", "2"),
    (r"\def\v{1}\ifnum\v=0 \def\a{1}\else\def\a{2}\fi", r"\a", "2"),
    (r"\newtoggle{x}\toggletrue{x}\iftoggle{x}{\def\a{1}}{\def\a{2}}", r"\a", "1"),
    (r"\newcommand{\E}[1][]{E\ifthenelse{\equal{#1}{}}{}{_#1}}", r"\E x\E[p]", "E xE_p"),
    (r"\def\E#1{E\if\relax\detokenize{#1}\relax\else_#1\fi}", r"\E{}\E{p}", "EE_p"),
    (LOOP, r"\bA\bC\bD", r"\mathbf{A}\mathbf{C}\bD"),
    (r"\foreach\x in {A,...,Z}{\expandafter\xdef\csname c\x\endcsname{\noexpand\cal{\x}}}", r"\cQ", r"\cal{Q}"),
    (r"\def\mk#1{\csdef{v#1}{\vec #1}}\forcsvlist\mk{x, y}", r"\vy", r"\vec y"),
    (r"\def\mk#1{\newcommand#1[1]{f(##1)}}\mk\f", r"\f x", "f(x)"),
    (r"\newenvironment{v}{\begin{bmatrix}}{\end{bmatrix}}", r"\begin{v}1\end{v}", r"\begin{bmatrix}1\end{bmatrix}"),
    (r"\def\a{1}{\def\a{2}\gdef\b{3}}", r"\a\b", "13"),
    (r"\def\n{n+1}", r"\frac\n2 \frac1\n \frac{\n}2", r"\frac{n+1}2 \frac1{n+1} \frac{n+1}2"),
    (r"\def\n{n+1}", r"\frac ab\n \frac a\n", r"\frac abn+1 \frac a{n+1}"),
    (r"\usepackage{bm}", r"$\unknown{x} \le 7 % 2$", r"$\unknown{x} \le 7 % 2$"),
    ("", r"\ifdim\a>1pt x\else y\fi", r"\ifdim\a>1pt x\else y\fi"),
]


@pytest.mark.parametrize(("preamble", "formula", "expanded"), EXPANSIONS)
def test_expansion(preamble, formula, expanded):
    assert Macros.read(preamble).expand(formula).text == expanded


def test_output_points_back_to_the_source():
    formula = r"a + \norm{xyz} \le b"
    expansion = Macros.read(r"\def\norm#1{\lVert#1\rVert}").expand(formula)
    origins = [expansion.source_offset(expansion.text.index(piece)) for piece in ("+", r"\rVert", "y", "b")]
    assert origins == [formula.index(piece) for piece in ("+", r"\norm", "y", "b")]


@pytest.mark.parametrize(
    "preamble", [r"\def\a{\a}", r"\def\a{x\a\a}", r"\def\a{\b x}\def\b#1{\b{#1#1}}", r"\def\a{\csname\a\endcsname}"]
)
def test_a_macro_that_never_ends_meets_the_limit(preamble):
    with pytest.raises(TooLarge, match=r"`\\a`.*limit") as raised:
        Macros.read(preamble).expand(r"1 + \a")
    assert raised.value.place.offset == 4


@pytest.mark.parametrize(
    ("preamble", "formula", "reason"),
    [
        (r"\def\norm#1{|#1|}", r"\norm{x", "argument is missing"),
        (r"\ifdim\x>1pt \def\norm{1}\else\def\norm{2}\fi", r"\norm", "only TeX can decide"),
        (r"\NewDocumentCommand\norm{v}{#1}", r"\norm|x|", "not read"),
        (r"\newcommand{\norm}[1]{|#1|", "x", "cannot read this"),
    ],
)
def test_an_authors_macro_is_never_guessed_at(preamble, formula, reason):
    with pytest.raises(ClaimError, match=reason):
        Macros.read(preamble).expand(formula)
