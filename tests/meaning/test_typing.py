import re

import pytest

from lemmacheck import ClaimError, lemma

TYPES = {"x": "vector(n)", "y": "vector(n)", "g": "real[1..n]", "M": "matrix(n, n)", "S": "psd(n)", "R": "psd(n)"}
TYPES |= {"v": "vector(n)[1..T]", "w": "real[1..T]", "X": "random(k)"}


def read(claim, **keys):
    used = set(re.findall(r"\w+", str([claim, keys])))
    found = lemma(claim, types={name: kind for name, kind in TYPES.items() if name in used}, **keys)
    found.validate()
    return found


@pytest.mark.parametrize(
    ("claim", "keys", "cause"),
    [
        ("trace(M) >= x @ (2*y.T)", {}, "transposed vector"),
        ("x @ (y.T @ M) >= 0", {}, "transposed vector"),
        ("sum(x.T * y) >= 0", {}, "two readings"),
        ("min([x, y]) <= 0", {}, "collection of vectors"),
        ("max(v) >= 0", {}, "collection of vectors"),
        ("(M @ g)[1] >= 0", {}, "count from 0 or from 1"),
        ("first(x) == first(g)", {"let": "first(u) = u[1]"}, "count from 0 or from 1"),
        ("eigmax(S @ R) >= 0", {}, "symmetric"),
        ("loewner(M, S)", {}, "symmetric"),
        ("trace(expm(M)) > 0", {"assume": "trace(M) == 0"}, "symmetric"),
        ("eig([[1, 2], [3, 4]]) > 0", {}, "symmetric"),
        ("sum(x) >= 0", {"assume": "n >= 0"}, "no entries"),
        ("sum(w) >= 0", {"assume": "T > -1"}, "no entries"),
        ("sum(Var(X*x)) >= 0", {}, "matrix, a vector or a number"),
        ("surely(X > 0 given X > 0)", {}, "takes no `given`"),
        ("ok(X)", {"let": "ok(Y) = implies(Y >= 0, E(Y) >= 0)"}, "two readings"),
        ("a > 0 or sum(a) > 0", {"assume": "a > 0"}, "cannot take a number"),
    ],
)
def test_what_has_two_readings_or_would_narrow_a_type_is_refused(claim, keys, cause):
    with pytest.raises(ClaimError, match=cause):
        read(claim, **keys)


@pytest.mark.parametrize(
    ("claim", "keys"),
    [
        ("x.T @ M @ y == x.T @ (M @ y)", {}),
        ("(v.T @ w)[0] >= 0", {}),
        ("max([[abs(M[i, j]) for j in range(n)] for i in range(n)]) >= max(M)", {}),
        ("eigmin(M.T @ S @ M + inv(R + eye(n)) + outer(x, y) + outer(y, x)) >= 0", {}),
        ("eigmin(sqrtm(S) @ R @ sqrtm(S)) >= 0", {}),
        ("eigmin(M) <= M[0, 0]", {"assume": "M == M.T"}),
        ("eigmin(M) <= M[0, 0]", {"assume": "all(M[i, j] == M[j, i] for i in range(n) for j in range(n))"}),
        ("implies(M == M.T, eigmin(M) <= M[0, 0])", {}),
        ("eigmin(S @ R) >= 0", {"assume": "S @ R == R @ S"}),
        ("norm(run(T)) >= 0", {"let": "run(t) = 0 if t == 0 else run(t - 1) + v[t]"}),
    ],
)
def test_what_has_one_reading_is_read(claim, keys):
    assert read(claim, **keys).structure


@pytest.mark.parametrize(
    ("keys", "implied"),
    [
        ({"assume": "log(a) > 0"}, ["a > 0"]),
        ({"assume": ["a > 0", "log(a) > 1/a"]}, []),
        ({"assume": "h(a - 1) <= 1", "let": "h(t) = sqrt(t)"}, ["a - 1 >= 0"]),
        ({"assume": "implies(a > 1, 1/b > 0)"}, ["implies(a > 1, b != 0)"]),
        ({"assume": "sum(1/(a - t) for t in 1..3) > 0"}, ["all(a - t != 0 for t in 1..3)"]),
        ({"types": {"B": "binomial(m, a)"}}, ["0 <= a <= 1"]),
        ({"types": {"Z": "normal(0, a)"}}, ["a > 0"]),
        ({"types": {"x": "vector(n - k)"}}, ["n - k >= 1"]),
    ],
)
def test_the_reading_shows_what_is_implied(keys, implied):
    reading = lemma("a^2 >= 0", **keys).reading
    assert re.findall(r"(?:if|;) ([^;]*?) \(implied\)", reading) == implied


def test_only_a_bare_name_is_made_a_size():
    statement = lemma(
        "eps > 0", types={"Z": "normal(0, 1)", "S": "iid(Z, ceil(1/eps))", "x": "matrix(m + 1, d)"}
    ).written
    assert statement.sizes == ("d",)
    assert [statement.variables[name].kind for name in ("eps", "m")] == ["real", "int"]
