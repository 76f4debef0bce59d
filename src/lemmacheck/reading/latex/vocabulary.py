"""The LaTeX commands that are known, by what they mean."""

GREEK = (
    *("alpha", "beta", "gamma", "delta", "epsilon", "zeta", "eta", "theta", "iota", "kappa", "lambda", "mu", "nu"),
    *("xi", "pi", "rho", "sigma", "tau", "upsilon", "phi", "chi", "psi", "omega"),
    *("Gamma", "Delta", "Theta", "Lambda", "Xi", "Pi", "Sigma", "Upsilon", "Phi", "Psi", "Omega"),
    *("vartheta", "varkappa", "varpi", "varrho", "varsigma", "varphi", "ell"),
)
LETTERS = {**{rf"\{name}": name for name in GREEK}, r"\varepsilon": "epsilon", r"\infty": "inf", "∞": "inf"}
LETTERS |= {"ℓ": "ell"}

# What each decoration adds to a name. Bold type and arrows add nothing: x_i is an entry of the bold x.
ACCENTS = {rf"\{name}": name for name in ("hat", "tilde", "bar", "dot", "ddot", "check", "breve", "underline")}
ACCENTS |= {r"\widehat": "hat", r"\widetilde": "tilde", r"\overline": "bar", r"\Tilde": "tilde", r"\Hat": "hat"}
FONTS = {r"\mathcal": "cal", r"\mathscr": "scr", r"\mathfrak": "frak", r"\mathbb": "bb", r"\mathbbm": "bb"}
FONTS |= {r"\mathds": "bb", **dict.fromkeys((r"\mathbf", r"\bm", r"\boldsymbol", r"\pmb", r"\vec", r"\textbf"), "")}
UPRIGHT = (
    *(r"\mathrm", r"\operatorname", r"\text", r"\textrm", r"\textnormal", r"\textup", r"\textit", r"\mathit"),
    *(r"\mathsf", r"\mathtt", r"\texttt", r"\textsf", r"\textsc", r"\mbox"),
)

RELATIONS = {
    **dict.fromkeys((r"\le", r"\leq", r"\leqslant", r"\leqq", "<=", "≤", "⩽"), "<="),
    **dict.fromkeys((r"\ge", r"\geq", r"\geqslant", r"\geqq", ">=", "≥", "⩾"), ">="),
    **dict.fromkeys(
        ("=", "==", ":=", "=:", r"\coloneqq", r"\eqqcolon", r"\triangleq", r"\doteq", r"\equiv"),
        "==",
    ),
    **dict.fromkeys((r"\ne", r"\neq", "≠"), "!="),
    **{"<": "<", r"\lt": "<", ">": ">", r"\gt": ">", r"\lesssim": "<~", "≲": "<~", r"\gtrsim": ">~", "≳": ">~"},
    **{relation: relation for relation in (r"\preceq", r"\succeq", r"\prec", r"\succ", r"\in")},
    **{r"\preccurlyeq": r"\preceq", r"\succcurlyeq": r"\succeq", "∈": r"\in"},
    **{r"\nleq": "not <=", r"\ngeq": "not >=", r"\nless": "not <", r"\ngtr": "not >", r"\notin": r"not \in"},
    **{r"\nleqslant": "not <=", r"\ngeqslant": "not >=", r"\npreceq": r"not \preceq", r"\nsucceq": r"not \succeq"},
    **{r"\sim": "~", "∼": "~", **dict.fromkeys((r"\to", r"\rightarrow", r"\longrightarrow", "→"), "->")},
}
PRODUCTS = {
    **dict.fromkeys((r"\cdot", "·", "⋅"), "."),
    **dict.fromkeys((r"\times", "*", "×", r"\ast"), "*"),
    **dict.fromkeys((r"\odot", r"\circ", "⊙"), "o"),
    **{"/": "/", r"\div": "/", r"\slash": "/", r"\bmod": "%", r"\otimes": "kron", "⊗": "kron"},
}
# Commands that name a function, and the function's name where the claim language has another.
FUNCTIONS = (
    *("log", "ln", "exp", "sin", "cos", "tan", "arcsin", "arccos", "arctan", "sinh", "cosh", "tanh", "det"),
    *("sec", "csc", "cot"),
    *("max", "min", "sup", "inf", "Pr", "tr", "Tr", "Var", "Cov", "diag", "sgn", "sign", "KL", "argmin", "argmax"),
    *("lim", "rank"),
)
BIG_OPERATORS = ("sum", "prod", "max", "min", "sup", "inf", "argmin", "argmax")
AVERAGES = {"E_bb": "E", "P_bb": "P", "V_bb": "Var", "H_bb": "H", "Pr": "P", "Prob": "P", "var": "Var", "cov": "Cov"}
AVERAGES |= {name: name for name in ("E", "P", "Var", "Cov", "H", "I")}
# In lower case.
LAW_NAMES = {
    name: law
    for law, names in {
        "normal": "n n_cal gaussian",
        "bernoulli": "ber bern",
        "binomial": "bin binom",
        "rademacher": "rad",
        "categorical": "cat",
        "uniform": "u u_cal unif",
        "exponential": "exp",
        "poisson": "po poi pois",
        "laplace": "lap",
        "chi2": "chi",
    }.items()
    for name in (law, *names.split())
}
FUNCTION_NAMES = {"Pr": "P", "Tr": "trace", "KL": "kl", "TV": "tv", "var": "Var", "cov": "Cov", "ReLU": "relu"}
FUNCTION_NAMES |= {"LSE": "logsumexp", "lse": "logsumexp", "Diag": "diag", "Rank": "rank", "arsinh": "asinh"}

OPENERS = {"(": "(", "[": "[", r"\lbrack": "[", r"\{": "{", r"\lbrace": "{", r"\langle": "<", "⟨": "<"}
OPENERS |= {r"\lfloor": "floor", r"\lceil": "ceil", r"\lvert": "|", r"\lVert": "‖"}
CLOSERS = {")": "(", "]": "[", r"\rbrack": "[", r"\}": "{", r"\rbrace": "{", r"\rangle": "<", "⟩": "<"}
CLOSERS |= {r"\rfloor": "floor", r"\rceil": "ceil", r"\rvert": "|", r"\rVert": "‖"}
BARS = {"|": "|", r"\vert": "|", r"\|": "‖", r"\Vert": "‖", "‖": "‖"}
# Common macros whose argument stands between a pair of brackets.
FENCES = {r"\norm": "‖", r"\abs": "|", r"\floor": "floor", r"\ceil": "ceil"}

CHAINS = (
    *("align", "aligned", "equation", "eqnarray", "split", "gather", "gathered", "multline", "flalign"),
    *("displaymath", "alignat", "alignedat", "subequations", "multlined"),
)
TABLES = {"cases": "cases", "dcases": "cases", **dict.fromkeys(("pmatrix", "bmatrix", "matrix", "array"), "matrix")}

# Each token's kind in the grammar, and its value.
SIMPLE: dict[str, tuple[str, str]] = {
    **{word: ("LETTER", name) for word, name in LETTERS.items()},
    **{word: ("DECORATION", suffix) for word, suffix in (ACCENTS | FONTS).items()},
    **{word: ("RELATION", relation) for word, relation in RELATIONS.items()},
    **{word: ("TIMES", product) for word, product in PRODUCTS.items()},
    **{rf"\{name}": ("WORD", name) for name in (*FUNCTIONS, "sum", "prod", "int", "nabla", "partial")},
    **{"∑": ("WORD", "sum"), "∏": ("WORD", "prod"), "∇": ("WORD", "nabla"), r"\E": ("WORD", "E_bb")},
    **dict.fromkeys((r"\frac", r"\dfrac", r"\tfrac", r"\cfrac", r"\nicefrac", r"\sfrac"), ("PAIR", "/")),
    **dict.fromkeys((r"\binom", r"\dbinom", r"\tbinom"), ("PAIR", "binomial")),
    **dict.fromkeys((r"\land", r"\wedge", "∧"), ("AND", "and")),
    **dict.fromkeys((r"\lor", r"\vee", "∨"), ("OR", "or")),
    **dict.fromkeys((r"\neg", r"\lnot", "¬"), ("NOT", "not")),
    **dict.fromkeys((r"\implies", r"\Rightarrow", r"\Longrightarrow", "⇒", "⟹"), ("IMPLIES", "implies")),
    **dict.fromkeys((r"\iff", r"\Leftrightarrow", r"\Longleftrightarrow", "⇔", "⟺"), ("IMPLIES", "iff")),
    **{r"\forall": ("QUANTIFIER", "all"), "∀": ("QUANTIFIER", "all"), r"\exists": ("QUANTIFIER", "any")},
    **{",": ("SEPARATOR", ","), ";": ("SEPARATOR", ","), ":": ("SEPARATOR", ":"), r"\colon": ("SEPARATOR", ":")},
    **{r"\mid": ("SEPARATOR", "|"), r"\parallel": ("SEPARATOR", "‖")},
    **{r"\over": ("SEPARATOR", "/"), r"\choose": ("SEPARATOR", "binomial")},
    **{"+": ("SIGN", "+"), "-": ("SIGN", "-"), "−": ("SIGN", "-"), "–": ("SIGN", "-")},
    **{"^": ("SCRIPT", "^"), "_": ("SCRIPT", "_"), "'": ("MARK", "'"), "′": ("MARK", "'"), "!": ("MARK", "!")},
    **dict.fromkeys((r"\ldots", r"\dots", r"\cdots", r"\dotsc", r"\dotsb", "...", "…"), ("DOTS", "")),
    r"\sqrt": ("ROOT", "sqrt"),
}
PHRASES = {
    **{"and": ("AND", "and"), "or": ("OR", "or"), "not": ("NOT", "not"), "implies": ("IMPLIES", "implies")},
    **{"iff": ("IMPLIES", "iff"), "if and only if": ("IMPLIES", "iff"), "for some": ("QUANTIFIER", "any")},
    **dict.fromkeys(("for all", "for every", "for each", "for any"), ("QUANTIFIER", "all")),
    **dict.fromkeys(("s.t.", "such that"), ("SEPARATOR", ":")),
    **{f"arg {word}": ("WORD", f"arg{word}") for word in ("min", "max")},
}
# The layout that may be dropped. The width of each space is in quarters of a quad.
SPACES = {r"\quad": 4, r"\qquad": 8, r"\hfill": 4, r"\enspace": 2, r"\enskip": 2, r"\,": 1, r"\thinspace": 1}
SPACES |= dict.fromkeys((r"\;", r"\:", r"\>", "~", "\\ ", r"\medspace", r"\thickspace"), 2)
IGNORED = (
    *(r"\!", r"\allowbreak", r"\nobreak", r"\displaybreak", r"\mathstrut", r"\strut", r"\negthinspace", r"\qedhere"),
    *(r"\displaystyle", r"\textstyle", r"\scriptstyle", r"\limits", r"\nolimits", r"\nonumber", r"\notag"),
    *(r"\substack", r"\mathop", r"\boxed", r"\underbrace", r"\overbrace"),
)
# Commands that leave no trace in print, so that their braces group nothing.
TRANSPARENT = (
    *(r"\mathrel", r"\mathbin", r"\mathopen", r"\mathclose", r"\mathpunct", r"\mathclap", r"\smash"),
    *(r"\ensuremath", r"\lefteqn", r"\textcolor"),
)

ADVICE = {
    **dict.fromkeys((r"\pm", r"\mp"), "State the two signs as two claims, or use an absolute value."),
    **dict.fromkeys((r"\approx", r"\simeq", r"\propto", r"\ll", r"\gg"), r"Use \le, or \lesssim."),
    **dict.fromkeys((r"\limsup", r"\liminf"), r"Use \lim, or state a bound for each term."),
    **dict.fromkeys((r"\mod", r"\pmod"), r"Write a \bmod m = b \bmod m."),
    r"\asymp": r"State \lesssim and \gtrsim as two claims.",
    r"\%": "Write a percentage as a fraction.",
    r"\prime": "Write x' or x^{\\prime}, with nothing else in the superscript.",
    **dict.fromkeys((r"\cup", r"\cap", r"\setminus", r"\subset", r"\subseteq"), r"Join conditions with \lor or \land."),
    **dict.fromkeys((r"\gets", r"\leftarrow"), r"Write an update under `let`, as w_{t+1} = w_t - \eta g_t."),
    r"\lg": r"Write \log_2 or \log_{10}.",
    r"\dagger": r"Write a pseudoinverse as A^\dagger, with nothing else in the superscript.",
    r"\top": r"Write a transpose as ^\top or ^{\top}, with nothing else in the superscript.",
    "%": r"In LaTeX this starts a comment. For a remainder write \bmod.",
    "$": "Put the whole expression between one pair of $ signs.",
}
