"""Names between backticks are the user's text: they are typeset legibly, and no command of theirs gets through."""

import random
import re
from xml.etree import ElementTree

import pytest

from lemmacheck.output.report.mathml import mathml
from lemmacheck.reading.latex.free_text import typeset


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("∇f(x_{t+1})", r"{\nabla f ( x_{t + 1} )}"),
        ("‖x̂ₜ‖²", r"{\Vert \hat{x}_{t} \Vert^{2}}"),
        ("𝔼[𝐰*]", r"{\mathbb{E} [ \mathbf{w}^{\ast} ]}"),
        ("Regret_T^2^3", r"{\mathrm{Regret}_{T}^{2}{}^{3}}"),
        ("a-b", "(a - b)"),
        (r"\input{x}%", r"{\backslash \mathrm{input} \lbrace x \rbrace \%}"),
    ],
)
def test_a_name_looks_like_its_text(text, latex):
    assert typeset(text) == latex


def test_any_text_gives_balanced_latex_with_known_commands():
    rng = random.Random(0)
    pieces = [*"{}{}_^\\$%#&~<>'*x2 é∇ᵢ²\u0302𝐱漢\n", r"\def", r"\end", r"\alpha", "^^5c", "<script>", "_{", "^{"]
    for _ in range(150):
        latex = typeset("".join(rng.choices(pieces, k=rng.randint(1, 9))))
        bare = re.sub(r"\\[#%&_,]", "", latex)
        assert not re.search(r"[$%#&]|\^\^|\\(def|end)|\\[^a-zA-Z]", bare) and latex.isascii(), latex
        while (shorter := re.sub(r"\{[^{}]*\}", "", bare)) != bare:
            bare = shorter
        assert not set("{}") & set(bare), latex
        assert not [part for part in ElementTree.fromstring(mathml(latex, False)).iter() if "script" in part.tag]
