import random

import pytest


def align(body):
    return rf"\begin{{align}}{body}\end{{align}}"


def tight(text):
    return "".join(text.split())


CUTS = [
    (r"\[ a \leq b = c. \]", r"a\le b | b=c"),
    (align(r"a &= b \nonumber \\[2pt] &\quad + c \\ &\le d"), r"a=b+c | b+c\le d"),
    (align(r"a &= b + \\ & c \\ &= d"), "a=b+c | b+c=d"),
    (align(r"a &= b \\ &\quad - c \le d"), r"a=b-c | b-c\le d"),
    (align(r"a &= b \\ -c &= d"), "a=b | -c=d"),
    (align(r"& a = b \\ & -c = d"), "a=b | -c=d"),
    (align(r"& f(x) \\ ={}& b \\ \le{}& c"), r"f(x)=b | b\le c"),
    (align(r"a &= b \le \\ &\le c"), r"a=b | b\le c"),
    (align(r"a &= b - \\ &- c"), "a=b-c"),
    (align(r"a &= b \displaybreak[3] \\ &= c \quad u, w \in S"), "a=b | b=c"),
    (r"\[ a = b \quad (c + d) \]", r"a=b\quad(c+d)"),
    (align(r"a &= b & c &= d \\ &= e & &= f"), "a=b | b=e | c=d | d=f"),
    (align(r"a &= \left( b \right. \\ &\left. + c \right) \\ &= d"), r"a=\left(b+c\right) | \left(b+c\right)=d"),
    (align(r"a &= P\big( X \\ &\ge t \big)"), r"a=P\big(X\ge t\big)"),
    (align(r"a &= (b \\ &\le c \\ &= (d)"), r"a=(b | (b\le c | c=(d)"),
    (r"\begin{eqnarray*} \lefteqn{a} \\ &\le& b \\ && {}+ c \end{eqnarray*}", r"a\le b+c"),
    (r"\begin{equation}\begin{split} a &= b \\ &< c \end{split}\end{equation}", "a=b | b<c"),
    (r"\begin{multline} a \\ b \le c \end{multline}", r"ab\le c"),
    (r"\begin{gather} a = b \\ c = d \end{gather}", "a=b | c=d"),
    (r"\begin{alignat}{2} a &= b \end{alignat}", "a=b"),
    (r"\begin{IEEEeqnarray}{rCl} a &=& b \end{IEEEeqnarray}", "a=b"),
    (r"\begin{dmath*}[compact] a \hiderel{=} b \condition{for $x > 0$} \end{dmath*}", "a=b"),
    (r"$$ a = b, \quad c = d; e = f $$", "a=b | c=d | e=f"),
    (r"$$ a = b $$ $$ \le c $$", r"a=b | b\le c"),
    (r"\[ a = \begin{cases} 1 & x > 0 \\ 0 & x \le 0 \end{cases} \]", r"a=\begin{cases}1&x>0\\0&x\le0\end{cases}"),
    (r"\[ \begin{cases} a = b \\ c = d \end{cases} \]", "a=b | c=d"),
    (r"\[ \left\{ \begin{array}{l} a = b, \\ c = d \end{array} \right. \]", "a=b | c=d"),
    (r"\[ \sum_{t=1}^T P(X \le t) \ge 1,000.5 x \]", r"\sum_{t=1}^TP(X\le t)\ge1,000.5x"),
    (r"\[ a = <x, y> \le \left< u, v \right> \]", r"a=\langlex,y\rangle | \langlex,y\rangle\le\left<u,v\right>"),
    (r"\[ \boxed{a \coloneqq b} \quad c \mathrel{\mathop:}= d, e \overset{\text{def}}{=} f \]", "a:=b | c:=d | e:=f"),
    (r"\[ {\color{red} a \not= b} \]", r"a\ne b"),
    (
        r"\[ \text{Regret}_T \le \text{Var}(X) + \text{small terms} \]",
        r"\text{Regret}_T\le\text{Var}(X)+\text{small terms}",
    ),
    (r"\[ \forall x \in X: \quad f(x) \le 1 \]", r"f(x)\le1"),
    (r"\[ \text{If } x > 0 \text{ then } a \le b \]", r"a\le b"),
    (r"\[ (P) \qquad a = b \qquad (1) \]", "a=b"),
    (align(r"a &= b \quad t \ge 1 \\ &\le c"), r"a=b | b\le c"),
    (align(r"\min_x \quad & f(x) \\ \text{s.t.} \quad & g(x) \le 0 \\ & h(x) = 0"), ""),
]


@pytest.mark.parametrize(("display", "steps"), CUTS)
def test_cutting(paper, display, steps):
    found = paper(display).steps
    assert "|".join(tight(step.latex) for step in found) == tight(steps)
    assert not any(step.problem for step in found)


@pytest.mark.parametrize(
    ("beside", "kind", "text"),
    [
        (r", \quad \forall t \in [T]", "condition", r"$\forall t \in [T]$"),
        (r"\quad \text{for } t = 1, \dots, T", "condition", r"for $t = 1, \dots, T$"),
        (r", \quad t = 1, \dots, T", "condition", r"$t = 1, \dots, T$"),
        (r"\;\; x \ge 0", "condition", r"$x \ge 0$"),
        (r"\qquad (x > 0)", "condition", "$(x > 0)$"),
        (r"\text{ if } x > 0 \text{ and } y > 0", "condition", "if $x > 0$ and $y > 0$"),
        (r"\quad \text{a.s.}", "condition", "a.s."),
        (r"\quad \text{w.p. } 1 - \delta", "condition", r"w.p. $1 - \delta$"),
        (r"&& \text{(by Lemma~\ref{l})}", "remark", r"(by Lemma \ref{l})"),
        (r"\quad (\text{by convexity})", "remark", r"$(\text{by convexity})$"),
        (r"\quad \text{since } x \ge 0", "remark", r"since $x \ge 0$"),
        (r"\quad (\text{mod } 2)", "condition", r"$(\text{mod } 2)$"),
        (r"\tag{Jensen}", "remark", "Jensen"),
    ],
)
def test_what_stands_beside_a_step_is_kept(paper, beside, kind, text):
    (display,) = paper(align(rf"a &\le b {beside}")).displays
    (step,) = display.steps
    assert (step.left, step.right) == ("a", "b")
    assert [(note.kind, note.text) for note in step.notes + step.chain.conditions] == [(kind, text)]


def test_a_step_has_its_lines_source_label_and_intertext(paper):
    document = paper(
        "\\newcommand{\\n}[1]{\\|#1\\|}\\def\\lea{\\overset{(a)}{\\le}}\n"
        "\\begin{align}\n\\n{x} &= b \\label{first}\\\\\n"
        "\\intertext{and so, by \\eqref{first},}\n&\\lea c \\tag{*}\\label{second}\n\\end{align}"
    )
    first, second = document.steps
    assert (first.latex, first.span.source, first.span.line, first.span.end_line) == (r"\|x\| = b", r"\n{x} &= b", 3, 3)
    assert (second.span.line, second.span.end_line, second.row) == (3, 5, 1)
    assert [(note.kind, note.references) for note in second.notes] == [("label", []), ("intertext", ["first"])]
    assert (document.labels["second"].row, document.displays[0].rows[1].tag) == (1, "*")


def test_connectives(paper):
    (display,) = paper(align(r"& a \le b \\ \implies & c \le d \iff e = f \text{ where } g = h")).displays
    joins = [(chain.connective, chain.followed_by) for chain in display.chains]
    assert joins == [("", "implies"), ("implies", "iff"), ("iff", "where"), ("where", "")]


@pytest.mark.parametrize(
    "bad",
    [
        r"\[ a = \frac{b}{c \]",
        r"\[ a = \n{b \]",
        r"\[ a = b} \]",
        r"\[ a = \loop \]",
        r"\[ a \overset{d}{=} b \]",
        r"\[ \le b \]",
        "\\begin{align} a = b\n\n",
        "$$ a = b\n\n",
    ],
)
def test_one_bad_formula_costs_one_step(paper, bad):
    document = paper(rf"\def\n#1{{|#1|}}\def\loop{{x\loop}} {bad} and $x$ or $\frac{{1$ so \[ \n{{u}} \le v \]")
    spoiled, sound = document.steps
    assert spoiled.problem
    assert (sound.latex, sound.problem) == (r"|u| \le v", "")


def test_no_jumble_of_tokens_costs_the_paper(paper):
    chance = random.Random(0)
    pieces = r"""a b 1 = \le < > + - , . : & \\ \quad \; { } ( ) [ ] ^ _ $ \left \right \right. \left. \text \text{if}
        \text{} \forall \implies \overset \tag \label \begin{cases} \end{cases} \begin{aligned} \end{aligned} \frac \not
        \ref \intertext \begin \end \ensuremath \begin{proof} \item \section \[ \] # \fi \else""".split()
    for _ in range(30):
        jumbles = ["\\[ " + " ".join(chance.choices(pieces, k=chance.randint(1, 12))) + " \\]" for _ in range(20)]
        assert paper("\n\n".join([*jumbles, r"so \[ u \le v \]"])).steps[-1].latex == r"u \le v"
