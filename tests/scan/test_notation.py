import pytest

from lemmacheck.scan.context.gathering import Gathering
from lemmacheck.scan.notation.symbols import shown
from lemmacheck.scan.notation.usage import Notation


@pytest.fixture
def reading(paper):
    def read(formula, before=""):
        document = paper(rf"\documentclass{{article}}\begin{{document}}{before} \[ {formula} \]\end{{document}}")
        notation = Notation(document)
        found = Gathering(document, notation).readings[document.steps[-1]]
        assert notation.faults == []
        return found if isinstance(found, str) else shown(found)

    return read


@pytest.mark.parametrize(
    ("formula", "before", "meant"),
    [
        (r"a(b + c) = n(n - 1)", "", "a*(b + c) == n*(n - 1)"),
        (r"a(b + c) = 1", "Let $a(u) = u$.", "a(b + c) == 1"),
        (r"\|x\|_{\mathbf{F}} = \|A\|_F", "", "‖x‖_𝐅 == fro(A)"),
        (r"E_k(x) = \mathbb{E}[X]", "We take an expectation.", "E_k(x) == E[X]"),
        (r"\mathrm{Wealth}_t + g = \mathrm{Wealth}_t (1 + g)", "", "Wealth_t + g == Wealth_t*(1 + g)"),
        (r"T.2 \sqrt{x} = 1", "", "this dot may multiply, or begin a decimal"),
        (r"e(t + 1) = e(t)", "", "e(t + 1) == e(t)"),
        (r"\psi''(\xi(t)) = (Kg)(x)", "", "ψ′′(ξ(t)) == (K*g)(x)"),
        (r"Wealth_t = r_{1k} + p_{int}", "", "Wealth_t == r_{1, k} + p_{int.}"),
        (r"x^{(k)} = \gamma^k V^\pi(s)", "", "x^{(k)} == γ^k*V^π(s)"),
        (r"x^{k+1} = x^k", "Start from $x^0 = 0$.", "x^{k + 1} == x^k"),
        (r"\|x - \eta g\|^2 = x^\top A x", "", "norm(x - η*g)^2 == x @ (A @ x)"),
        (r"A x = b", r"Let $x \in \mathbb{R}^d$.", "A @ x == b"),
        (r"\|x\|_* \le \|x\|_{\mathcal H}", "", "‖x‖_{⋆} <= ‖x‖_ℋ"),
        (r"\sum_{t=1}^T a_t - b_t + c = 0", "", "sum(a_t - b_t for t in 1..T) + c == 0"),
        (r"\sum_{i=1}^n -a_i = \prod_{i=1}^n a_i c", "", "sum(-a_i for i in 1..n) == prod(a_i for i in 1..n)*c"),
        (r"\sum_{i \in S} a_i \le \int_0^1 f(u) + 1 \, du", "", "sum(a_i for i ∈ S) <= ∫_0^1(f(u) + 1) du"),
        (r"\Pr[X > t] \le \mathbb{E}_t[X \mid Y]/t", "", "P[X > t] <= E_t[X | Y]/t"),
        (r"\operatorname{Var} X = Tr(A B)", "", "E[(X - E[X])^2] == trace(A @ B)"),
        (r"y = 1/2x", "", "y == ⟦1/2x⟧"),
        (r"a = O(n)", "", "O(...) hides a constant"),
        (r"a = a_1 + \dots + a_n", "", "dots leave a pattern to the reader"),
        (r"a = \unheard{b}", "", r"cannot read `\unheard`"),
    ],
)
def test_a_formula_is_read_as_its_paper_means_it(reading, formula, before, meant):
    assert reading(formula, before) == meant
