"""Random claims are printed as LaTeX and read back, and random text always ends in a tree or a placed error."""

import random
import re

import numpy as np
import pytest

from lemmacheck.errors import ClaimError
from lemmacheck.lowering import lower
from lemmacheck.lowering.forms import expand
from lemmacheck.meaning.inference import Typing
from lemmacheck.meaning.statements import typed
from lemmacheck.reading.latex import vocabulary
from lemmacheck.reading.latex.printer import Typesetter
from lemmacheck.reading.statements import read_statement
from lemmacheck.syntax.printer import show
from lemmacheck.syntax.tree import Expr
from lemmacheck.terms.floats import Program

REALS = ["a", "d", "f", "T", "beta_1", "S_star", "v_hat_t", "a'", "epsilon_tilde", "lr", "gamma", "lambda_max"]
TYPES = dict.fromkeys(REALS, "real") | {"x": "vector(n)", "y": "vector(n)", "A": "matrix(n, n)", "B": "matrix(n, n)"}
LETS = ["h(t) = t^2 + 1", "m = x + y"]
# For each sort of value, the ways to build it. N is a number, V a vector, M a matrix, C a condition, I an index.
FORMS = {
    "N": [
        *("{N} + {N}", "{N} - {N}", "{N}*{N}", "{N}*{N}", "{N}/{N}", "-{N}", "{N}^2", "{N}^{N}", "{N}^(1/3)"),
        *("sqrt({N})", "exp({N})", "log({N})", "log2({N})", "sin({N})", "atan({N})", "abs({N})", "floor({N})"),
        *("Phi({N})", "gamma({N})", "factorial({N})", "sigmoid({N})", "max({N}, {N})", "h({N})", "{N} % 3", "{N}//2"),
        *("{N} if {C} else {N}", "1 if {C} else 0", "{V}[0]", "{M}[0, 1]", "dot({V}, {V})", "{V} @ {M} @ {V}"),
        *("{V} @ {V}", "norm({V})", "norm({V}, 1)", "norm({V}, inf)", "sum({V})", "max({V})", "trace({M})"),
        *("det({M})", "fro({M})", "opnorm({M})", "sum({N}*x[{I}] for {I} in range(n))"),
        *("prod({N} + y[{I}] for {I} in range(1, n))", "max(A[{I}, 0]*{N} for {I} in range(n) if {I} != 1)"),
        "sum(A[{I}, q] + {N} for {I} in range(n) for q in range({I} + 1))",
    ],
    "V": [
        "{V} + {V}",
        "{N}*{V}",
        "{V}*{V}",
        "{V}/{N}",
        "{M} @ {V}",
        "{V} @ {M}",
        "-{V}",
        "{V}^2",
        "abs({V})",
        "{M}[1]",
    ],
    "M": ["{M} - {M}", "{M} @ {M}", "{M}.T", "{N}*{M}", "inv({M})", "outer({V}, {V})", "hadamard({M}, {M})", "eye(n)"],
    "C": [
        *("{N} <= {N}", "{N} < {N} <= {N}", "{N} != {N}", "{N} >= {N}", "{C} and {C}", "{C} or {C}", "not {C}"),
        *("implies({C}, {C})", "all(x[{I}] > {N} for {I} in range(n))", "any(y[{I}] < {N} for {I} in range(n))"),
    ],
}
LEAVES = {"N": [*REALS, "2", "10", "0.5", "pi", "e"], "V": ["x", "y", "m"], "M": ["A", "B"], "C": ["a < d", "f > 1"]}


def drawn(rng, sort, depth):
    if not depth or rng.random() < 0.15:
        return f"({rng.choice(LEAVES[sort])})"
    form = rng.choice(FORMS[sort]).replace("{I}", "ijkl"[depth % 4])
    return "(" + re.sub(r"\{(.)\}", lambda hole: drawn(rng, hole[1], depth - 1), form) + ")"


def values(statement):
    """Both sides at some points. Equal trees would be too much to ask: range(n) comes back as 0..(n - 1)."""
    instance = lower(expand(Typing(statement).check()), {"n": 3}, with_terms=True)
    sides = [term.node for term in instance.terms if term.in_goal]
    rng = np.random.default_rng(0)
    found = Program(sides).run({v.name: rng.uniform(0.2, 1.5, (*v.shape, 8)) for v in instance.variables})
    return [np.broadcast_to(found[side], 8) for side in sides]


@pytest.mark.parametrize("seed", range(8))
def test_a_printed_claim_reads_back_with_the_same_values(seed):
    rng = random.Random(seed)
    for _ in range(60):
        statement = read_statement(f"a + {drawn(rng, 'N', 4)} <= d - {drawn(rng, 'N', 3)}", types=TYPES, let=LETS)
        latex = Typesetter(statement)(statement.goal)
        again = read_statement(f"${latex}$", types=TYPES, let=LETS)
        np.testing.assert_allclose(
            values(again), values(statement), rtol=1e-6, err_msg=f"{show(statement.goal)}\n{latex}"
        )


@pytest.mark.parametrize("seed", range(3))
def test_any_text_ends_in_a_tree_or_an_error_with_its_place(seed):
    rng = random.Random(seed)
    common = [*"xyAaITdeif12^_{}()[]|+-/,=<'!&. ", "\\\\", r"\|", "{i}", r"\left(", r"\right)", r"\text{if}", "é", "h"]
    rare = [*vocabulary.SIMPLE, *vocabulary.OPENERS, *vocabulary.CLOSERS, *vocabulary.FENCES, *vocabulary.IGNORED]
    rare += [r"\begin{cases}", r"\end{cases}", r"\quad", r"\mathrm{d}", r"^\top", "^*", r"\mathbb{E}", r"\mathbf{1}"]
    read = 0
    for _ in range(40):
        statement = read_statement(drawn(rng, "C", 3), types=TYPES, let=LETS)
        pieces = re.findall(r"\\[A-Za-z]+ ?|\\?.", Typesetter(statement)(statement.goal))
        for attempt in range(20):
            changed = list(pieces) if attempt % 4 else [""] * 6
            for _ in range(rng.randint(1, 3) if attempt % 4 else 6):
                changed[rng.randrange(len(changed))] = rng.choice(rng.choice([common, common, rare, [""]])) + " "
            try:
                read += isinstance(read_statement(f"${''.join(changed)} $", types=TYPES, let=LETS).goal, Expr)
            except ClaimError as error:
                assert error.place is not None and error.remedy, "".join(changed)
                assert 0 <= error.place.offset <= len(error.place.text)
    assert read > 20


def test_a_statement_is_printed_in_the_symbols_of_a_paper():
    types = {"g": "vector(d)[1..T]", "b1": "(0, 1)"}
    claim = "sum(norm(g[t])^2/sqrt(t) for t in 1..T) <= eps/(1 - b1)"
    assert Typesetter(read_statement(claim, types=types)).lines() == [
        (
            "for all",
            (
                r"d, T \in \mathbb{Z}_{\ge 1}",
                r"g_{1}, \dots, g_{T} \in \mathbb{R}^{d}",
                r"b_{1}, \varepsilon \in \mathbb{R}",
            ),
        ),
        ("if", ("0 < b_{1} < 1",)),
        ("then", (r"\sum_{t=1}^{T} \frac{\lVert g_{t} \rVert^{2}}{\sqrt{t}} \le \frac{\varepsilon}{1 - b_{1}}",)),
    ]


def test_a_name_is_not_printed_like_an_entry_or_like_another_name():
    statement = read_statement("x[0] + x0 + b1 + b_1 > 0", types={"x": "vector(n)"})
    assert Typesetter(statement)(statement.goal) == r"x_{0} + \mathrm{x0} + \mathrm{b1} + b_{1} > 0"


WIDER = {"X": "random(k)[1..T]", "Y": "random(k)", "A": "pd(n)", "p": "simplex(1..n)", "x": "vector(n)"}
WIDER |= {"f": "smooth_convex(n, L)[1..n]", "C": "convex_set(n)", "V_sup_pi": "real[1..T][1..n]", "w": "vector(n)"}


@pytest.mark.parametrize(
    "claim",
    [
        "all(E(X[t] given X[1..(t - 1)]) == Var(Y given Y > 0) for t in 1..T)",
        "I(X[1], Y given X[T]) <= H(Y, X[1]) + P(Y > 0 given X[1] > 0)",
        "E(f[i](x) + norm(grad(f[i], x)) for i ~ p) <= E(z^2 for z ~ normal(0, 1))",
        "implies(x in C, norm(project(w[T], C)) <= V_sup_pi[1, n])",
        "spectral_radius(powm(A, q)) + rank(pinv(A)) <= fro(kron(A, A)) + det(block([[A, A], [A, A]]))",
        "sup(u*a - u^2 for u in real if u > 0) >= argmin(q^2 for q in 1..3) + root(a, 3)",
        "limit(1/m, m, inf) <= sum(a^t for t in 0..inf)",
    ],
)
def test_the_wider_language_reads_back_as_it_was(claim):
    lets = ["w[t + 1] = w[t] - x"]
    statement = read_statement(claim, types=WIDER, let=lets)
    printed = Typesetter(statement)
    assert read_statement(f"${printed(statement.goal)}$", types=WIDER, let=lets).goal == statement.goal
    assert ("where", ("w_{t + 1} = w_{t} - x",)) in printed.lines()


def test_implied_conditions_and_sure_premises_are_printed():
    statement = typed(read_statement("implies(X > 0, E(X) > a)", ["log(a) < 0"], {"X": "random(k)"})).statement
    assert Typesetter(statement).lines()[-2:] == [
        ("implied", ("a > 0",)),
        ("then", (r"\Pr(X > 0) = 1 \Rightarrow \mathbb{E}[X ] > a",)),
    ]
