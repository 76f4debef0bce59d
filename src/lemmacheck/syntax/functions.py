"""The names of the built-in functions, and how many arguments each takes."""

from lemmacheck.functions import DERIVED, PRIMITIVE

ENTRYWISE = ("abs", "sign", "floor", *PRIMITIVE, *DERIVED)
ON_ONE_ARRAY = (
    *("sum", "prod", "mean", "len", "cumsum", "sort", "softmax", "logsumexp", "entropy", "all", "any", "inf", "sup"),
    *("trace", "det", "inv", "eye", "diag", "fro", "opnorm", "eig", "eigmin", "eigmax", "expm", "sqrtm", "logm"),
    *("indices", "spectral_radius", "singular", "pinv", "rank", "block"),
)
ON_TWO: tuple[str, ...] = (
    "binomial",
    "root",
    "xlogy",
    "dot",
    "kl",
    "tv",
    "outer",
    "hadamard",
    "loewner",
    "implies",
    "dist",
)
ON_TWO += ("powm", "kron")
_MANY = range(1, 10_000)

ARITIES: dict[str, range] = {
    **dict.fromkeys((*ENTRYWISE, *ON_ONE_ARRAY), range(1, 2)),
    **dict.fromkeys(ON_TWO, range(2, 3)),
    "min": _MANY,
    "max": _MANY,
    "norm": range(1, 3),
    "range": range(1, 4),
    # These are rewritten into the functions above before a claim is lowered.
    **dict.fromkeys(("E", "Var", "P", "surely", "argmin", "argmax"), range(1, 2)),
    **dict.fromkeys(("Cov", "grad", "diff", "project"), range(2, 3)),
    "H": _MANY,
    "I": range(2, 3),
    "integral": range(4, 5),
    "limit": range(3, 4),
}
ALIASES = {"ln": "log", "sgn": "sign", "tr": "trace", "arcsin": "asin", "arccos": "acos", "arctan": "atan"}
ALIASES |= {"Φ": "Phi", "Γ": "gamma", "Pr": "P"}
ALIASES |= {f"{prefix}{name}": f"a{name}" for prefix in ("arc", "ar") for name in ("sinh", "cosh", "tanh")}
OPERATORS = frozenset(["+", "-", "*", "/", "^", "%", "//", "@", "..", "neg", "T", "and", "or", "not", "if"])
OPERATORS |= {"list", "index", "slice", "given", "~", "apply", "in"}
