from lemmacheck.scan.documents.model import Sentence

PAPER = r"""\documentclass{article}
\newtheorem{lem}{Lemma}
\newenvironment{proofof}[1]{\begin{proof}[Proof of #1]}{\end{proof}}
\newcommand{\step}{\ensuremath{\eta}\xspace}
% lemmacheck: for x = vector(d)
\begin{document}
\section{Results}\label{results}
Let \step be small, e.g. $\eta \le 0.5$, as in Eq. \eqref{bound}. It is \emph{fixed}~\citep[p. 2]{a, b}.
\begin{restatable}[Main]{theorem}{main}\label{main}
\[ a \le b \label{bound} \] where $b = 2$.
\end{restatable}
\begin{lem}\label{helper} True. \end{lem}
\begin{proof}
% lemmacheck: assume x > 0
% lemmacheck: expect verified
\[ c = d \] and \[ e = f \]
\end{proof}
\begin{lem}\label{late} Also true. \end{lem}
\[ g = h \]
\begin{algorithm}\caption{Descent}\label{descent}\begin{algorithmic}[1]
\For{$t = 1, \dots, T$}
\State $w_{t+1} \gets w_t - \step g_t$ \label{update}
\EndFor
\end{algorithmic}\end{algorithm}
\appendix
\section{Proof of Theorem~\ref{main}}
\main*
\begin{lem}\label{inner} So. \end{lem}
\begin{proof} Clear. \end{proof}
\begin{proof} Now the theorem. \end{proof}
\section{More}
\begin{proofof}{Lemma~\ref{late} from Lemma~\ref{helper}} Easy. \end{proofof}
\begin{proof}[Proof of Lemma 7] Which? \end{proof}
\end{document}
\[ y = z \]
"""


def test_sentences(paper):
    first, second, where = [piece for piece in paper(PAPER).pieces if isinstance(piece, Sentence)][:3]
    assert first.text == r"Let $\eta$ be small, e.g. $\eta \le 0.5$, as in Eq. \ref{bound}."
    assert (first.references, first.formulas[1].chains[0].terms) == (["bound"], [r"\eta", "0.5"])
    assert (second.text, second.citations, second.span.line) == (r"It is fixed \cite{a,b}.", ["a", "b"], 8)
    assert (where.text, where.continues, where.block.title.text) == ("where $b = 2$.", True, "Main")


def test_each_proof_finds_its_statement_or_none(paper):
    document = paper(PAPER)
    proofs = [block for block in document.blocks if block.kind == "proof"]
    proved = [[label for statement in proof.proves for label in statement.labels] for proof in proofs]
    assert proved == [["helper"], ["inner"], ["main"], ["late"], []]
    assert [document.labels[key].block.name for key in ("results", "main", "late")] == ["section", "theorem", "lemma"]


def test_a_proof_in_running_text_ends_at_its_square(paper):
    text = (
        r"\begin{lemma}\label{l} So. \end{lemma} \noindent\textbf{Proof.} See \[ a = b \] \hfill$\square$ \[ c = d \]"
    )
    inside, outside = paper(text).displays
    assert (inside.block.proves[0].labels, outside.block.kind) == (["l"], "document")


def test_comments_hold_to_the_end_of_their_environment(paper):
    verbs = [[directive.verb for directive in display.directives] for display in paper(PAPER).displays]
    assert verbs == [["for"], ["for", "assume", "expect"], ["for", "assume"], ["for"]]


def test_algorithms(paper):
    document = paper(PAPER)
    algorithm = document.labels["descent"].block
    assert [step.latex for step in document.assignments(algorithm)] == [r"w_{t+1} \gets w_t - \eta g_t"]
    assert [line.keyword for line in document.within(algorithm)] == ["for", "state", "endfor"]
    assert document.labels["update"].piece.keyword == "state"


def test_what_is_not_printed_is_not_read(paper):
    hidden = r"""% \[ a = 1 \]
    \iffalse \[ a = 2 \iff b = 2 \] \else \[ shown = 1 \] \fi
    \begin{verbatim} \[ a = 3 \] \end{verbatim} \verb|$$ a = 4 $$| \begin{comment} \[ a = 5 \] \end{comment}
    \newcommand{\hide}[1]{} \hide{\[ a = 6 \]} 5\% of \url{http://a.example/%20} \[ shown = 2 \]"""
    assert [step.latex for step in paper(hidden).steps] == ["shown = 1", "shown = 2"]


def test_markdown(paper):
    text = r"""# Bounds
$$\newcommand{\R}{\mathbb{R}}$$
It costs $5, or 10% of $20. `$$ a = 0 $$`

**Lemma 2** (Descent). Let $x_1 \in \R$. Then

$$
f(x) \le 1
$$

Some words.

## Details
<!-- lemmacheck: ignore -->
*Proof of Lemma 2.* We have
```math
\begin{aligned} f(x) &= a \\ &\le 1 \end{aligned}
```
∎

```python
"$$ a = 1 $$"
```
"""
    document = paper(text, "paper.md")
    assert [(step.latex, step.span.line) for step in document.steps] == [
        (r"f(x) \le 1", 8),
        ("f(x) = a", 17),
        (r"a \le 1", 17),
    ]
    statement, proof = (display.block for display in document.displays)
    assert (statement.name, statement.title.text, proof.proves) == ("lemma", "Descent", [statement])
    assert [piece.text for piece in document.within(statement)[:-1]] == [r"Let $x_1 \in \mathbb{R}$.", "Then"]
    assert document.displays[1].directives[0].verb == "ignore"
