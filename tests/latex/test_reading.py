"""Formulas as papers type them: each is read as its plain spelling, or refused at the right place."""

import pytest

from lemmacheck import limits
from lemmacheck.errors import ClaimError, TooLarge
from lemmacheck.reading.latex import Context, latex_name, latex_steps, parse_latex
from lemmacheck.reading.statements import read_statement
from lemmacheck.syntax.printer import show

VECTORS = {"x": "vector(n)", "y": "vector(n)", "A": "psd(n)", "B": "psd(n)"}
SEQUENCES = {"a": "real[1..T]", "b": "real[1..T]", "g": "vector(d)[1..T]", "V": "pd(d)[1..T]"}
LAWS = {"X": "random(k)", "Y": "random(k)", "p": "simplex(n)", "q": "simplex(n)"}
SMOOTH = {"f": "smooth_convex(d, L)", "x": "vector(d)", "y": "vector(d)", "x^*": "vector(d)"}

SCALAR_READINGS = r"""
S^* \le 2S  ::  S_star <= 2*S
S^{\ast} \leq c L^* \sqrt{n/p}  ::  S_star <= c*L_star*sqrt(n/p)
\tilde\varepsilon \ge \widetilde{\epsilon}^2  ::  epsilon_tilde >= epsilon_tilde^2
a(b+c) = ab + ac  ::  a*(b + c) == a*b + a*c
dS \le dL  ::  d*S <= d*L
a' - a < a''_1  ::  a' - a < a_1''
\gamma + \lambda_{\max} > \lambda_{min}  ::  gamma + lambda_max > lambda_min
\hat{v}_t \ge \hat{v_{t}} - \beta_{1,t} x_{t+1}  ::  v_hat_t >= v_hat_t - beta_1_t*x_t_plus_1
\eta_{\text{init}} > {\cal L} + \mathcal{L}_0  ::  eta_init > L_cal + L_cal_0
\log(1+x) \ge \frac{x}{1+x}  ::  log(1 + x) >= x/(1 + x)
\frac12 + \tfrac1n \le \frac a b + \dfrac\alpha2  ::  1/2 + 1/n <= a/b + alpha/2
{a+b \over 2} \ge \sqrt{ab}.  ::  (a + b)/2 >= sqrt(a*b)
\sqrt[3]{abc} \le \sqrt a b  ::  root(a*b*c, 3) <= sqrt(a)*b
\Big(1 - \frac{1}{n}\Big)^{n} \le e^{-1}  ::  (1 - 1/n)^n <= exp(-1)
\left( \frac{en}{k} \right)^k \ge \binom{n}{k}  ::  (e*n/k)^k >= binomial(n, k)
{n \choose k} k! \le n^k  ::  binomial(n, k)*factorial(k) <= n^k
\mathrm{e}^{x} \ge 1 + x\,  ::  exp(x) >= 1 + x
2\exp\left\{-\frac{2n\epsilon^2}{(b-a)^2}\right\} \le \delta  ::  2*exp(-(2*n*epsilon^2/(b - a)^2)) <= delta
-t\log t \le \log\frac{1}{\delta}  ::  -t*log(t) <= log(1/delta)
\log n \log\log n > \log^2 n  ::  log(n)*log(log(n)) > log(n)^2
\log_2 n = \ln n / \ln 2  ::  log2(n) == log(n)/log(2)
\log_b x < \log(x)^2  ::  log(x)/log(b) < log(x)^2
\sin 2x \le 2\sin x \cos x  ::  sin(2*x) <= 2*sin(x)*cos(x)
log(x) \le exp(x)  ::  log(x) <= exp(x)
|a+b| \le |a| + 2|b|  ::  abs(a + b) <= abs(a) + 2*abs(b)
\big||a| - |b|\big| \le \left|a - b\right|  ::  abs(abs(a) - abs(b)) <= abs(a - b)
||a| - |b|| \le \lvert a \rvert |-b|  ::  abs(abs(a) - abs(b)) <= abs(a)*abs(-b)
\log|x| \le \abs{x}  ::  log(abs(x)) <= abs(x)
\lfloor x \rfloor \le \left\lceil \frac{x}{2} \right\rceil  ::  floor(x) <= ceil(x/2)
\max\{a, b\} \ge \min(a, b, 0)  ::  max(a, b) >= min(a, b, 0)
(a \wedge b) \le (a - b)_+  ::  min(a, b) <= max(a - b, 0)
a + b \lesssim \max\{a,b\}  ::  a + b <~ max(a, b)
a \gtrsim 10^{-5} \times 1{,}000  ::  a >~ 10^(-5)*1000
0 < \delta \leqslant 1/2  ::  0 < delta <= 1/2
a, b > 0  ::  a > 0 and b > 0
a \ge 0 \quad\text{and}\quad b \neq 1  ::  a >= 0 and b != 1
(1-\mu/L)^{T} \le \exp(-\mu T/L)  ::  (1 - mu/L)^T <= exp(-mu*T/L)
\epsilon \geq 2e^{-d(S^{*})^2/8}  ::  epsilon >= 2*exp(-d*S_star^2/8)
\eta L(1+\beta) \le \sigma^2(1+x)  ::  eta*L*(1 + beta) <= sigma^2*(1 + x)
x^2_1 + x_2^2 \ge 2x_1x_2  ::  x_1^2 + x_2^2 >= 2*x_1*x_2
x > 0 \text{ and } y > 0 \implies xy > 0  ::  implies(x > 0 and y > 0, x*y > 0)
\eta \in (0, 1/L]  ::  0 < eta <= 1/L
x \in [1, \infty)  ::  1 <= x
s \in \{-1, 1\}  ::  s == -1 or s == 1
\int_0^1 x^2 \, dx < \int_a^b (t + 1)\,\mathrm{d}t  ::  integral(x^2, x, 0, 1) < integral(t + 1, t, a, b)
\frac{\mathrm{d}}{\mathrm{d}x}(x^2) = 2x  ::  diff(x^2, x) == 2*x
\frac{d \log n}{d + 1} > \frac{d}{n}  ::  d*log(n)/(d + 1) > d/n
1 - \Phi(t) \le \Gamma(n+1) \operatorname{erf}(t)  ::  1 - Phi(t) <= gamma(n + 1)*erf(t)
y = \begin{cases} x, & \text{if } x > 0, \\ -x & \text{otherwise}. \end{cases}  ::  y == (x if x > 0 else -x)
\mathbb{1}\{x > 0\} \le \mathbf{1}_{x \ge 0}  ::  (1 if x > 0 else 0) <= (1 if x >= 0 else 0)
\underbrace{ab}_{\text{bias}} + c \overset{(i)}{\le} 1  ::  a*b + c <= 1
\begin{aligned} a &\le b \label{eq:1} \\ &\quad + c \\ &= d \end{aligned}  ::  a <= b + c == d
\begin{aligned} a &= b \\ -c &= d \end{aligned}  ::  a == b and -c == d
\int_0^1 x + 1 \, dx > \sin^{-1} y  ::  integral(x + 1, x, 0, 1) > asin(y)
0 < a, b < 1  ::  0 < a < 1 and 0 < b < 1
(1 + x/n)^n \le e^x \quad (n \ge 1)  ::  implies(n >= 1, (1 + x/n)^n <= exp(x))
n \bmod 2 = 0  ::  n % 2 == 0
α ≤ β_1  ::  alpha <= beta_1
"""
COUNTED_READINGS = r"""
\sum_{t=1}^T \frac{1}{\sqrt t} \le 2\sqrt{T}  ::  sum(1/sqrt(t) for t in 1..T) <= 2*sqrt(T)
\sum\limits_{k=0}^{n-1} q^k + 1 > 0  ::  sum(q^k for k in 0..(n - 1)) + 1 > 0
\prod_{i=1}^n (1 - \frac{i}{m}) \le 1  ::  prod(1 - i/m for i in 1..n) <= 1
\sum_{k=1,\dots,n} k > \sum_{j \in \{1,2,\ldots,n\}} j  ::  sum(k for k in 1..n) > sum(j for j in 1..n)
"""
VECTOR_READINGS = r"""
|\langle x, y\rangle| \le \|x\|_2 \lVert y \rVert  ::  abs(dot(x, y)) <= norm(x)*norm(y)
\|x\|_\infty \le \left\| x \right\|_{1} + ||x||_p^2  ::  norm(x, inf) <= norm(x, 1) + norm(x, p)^2
\norm{x}^2 = x \cdot x  ::  norm(x)^2 == dot(x, x)
\|A\|_{\mathrm{op}} \le \|A\|_F + \|AB\|_2  ::  opnorm(A) <= fro(A) + opnorm(A @ B)
x^\top y \le \frac12 x^T A x + x^{\mathsf{T}} A^{-1} y  ::  x @ y <= 1/2*(x @ A @ x) + x @ inv(A) @ y
x[1]^2 > A[0, 1] + A_{0,1} + A[x + y] \cdot x  ::  x[1]^2 > A[0, 1] + A[0, 1] + dot(A @ (x + y), x)
-x^\top y / 2 < \mathbf{x}_0  ::  -x @ y/2 < x[0]
xx^\top \preceq \|x\|^2 I  ::  loewner(outer(x, x), norm(x)^2*eye(n))
A x x^\top A \succeq 0  ::  loewner(0, outer(A @ x, x @ A))
A + \lambda I_n \succ 0  ::  eigmin(A + lambda*eye(n)) > 0
\operatorname{tr}(AB) \le \lambda_{\max}(A) \mathrm{Tr}\, B  ::  trace(A @ B) <= eigmax(A)*trace(B)
\log\det(I + A^2) \ge \langle A, B \rangle  ::  log(det(eye(n) + A @ A)) >= trace(A.T @ B)
\|x\|_{A^{-1}}^2 \ge \|A^{-1/2} x\|  ::  x @ inv(A) @ x >= norm(inv(sqrtm(A)) @ x)
\tr(e^{A+B}) \le \tr(\exp(A) e^B)  ::  trace(expm(A + B)) <= trace(expm(A) @ expm(B))
\sum_i x_i^2 \ge \max_i |x_i|  ::  sum(x[i]^2 for i in 0..(n - 1)) >= max(abs(x[i]) for i in 0..(n - 1))
\sum_{i,j} A_{ij} x_i x_j > 0  ::  sum(A[i, j]*x[i]*x[j] for i in 0..(n - 1) for j in 0..(n - 1)) > 0
\sum_{i \neq j} A_{i,j} > (Ax)_0  ::  sum(A[i, j] for i in 0..(n - 1) for j in 0..(n - 1) if i != j) > (A @ x)[0]
\|x \odot y\| > \det \begin{pmatrix} 1 & 2 \\ -3 & 4 \end{pmatrix}  ::  norm(x*y) > det([[1, 2], [-3, 4]])
"""
SEQUENCE_READINGS = r"""
\sum_{t=1}^T \frac{a_t}{\sqrt{\sum_{s=1}^t a_s}} > 0  ::  sum(a[t]/sqrt(sum(a[s] for s in 1..t)) for t in 1..T) > 0
\sum_{t=1}^{T} g_{t,i}^2 \le \|g_T\|_{V_T^{-1}}  ::  sum(g[t, i]^2 for t in 1..T) <= sqrt(g[T] @ inv(V[T]) @ g[T])
\sum_{1 \le i < j \le T} a_i b_j > 0  ::  sum(a[i]*b[j] for i in 1..T for j in (i + 1)..T) > 0
\sum_{\substack{s=1 \\ s \ne 2}}^T a_s > 0  ::  sum(a[s] for s in 1..T if s != 2) > 0
\max_{t \in [T]} b_t \ge \min_{1 \le t < T} b_t  ::  max(b[t] for t in 1..T) >= min(b[t] for t in 1..(T - 1))
a_t \le b_t, \quad \forall t \in [T]  ::  all(a[t] <= b[t] for t in 1..T)
\forall s, t \in [T]: a_s \le b_t  ::  all(a[s] <= b[t] for s in 1..T for t in 1..T)
\sum_t g_t g_t^T \preceq V_T  ::  loewner(sum(outer(g[t], g[t]) for t in 1..T), V[T])
\max_{t \in [T]} \sum_{s=1}^t a_s > 0  ::  max(sum(a[s] for s in 1..t) for t in 1..T) > 0
2^T > (1 - a_1)^T  ::  2^T > (1 - a[1])^T
"""
LAW_READINGS = r"""
\Pr[X \ge t] \le \frac{\mathbb{E}[X]}{t}  ::  P(X >= t) <= E(X)/t
\mathbb{P}\left(|X - \mathbb{E}X| > t, Y > 0\right) \le \mathrm{Var}(X)  ::  P(abs(X - E(X)) > t and Y > 0) <= Var(X)
\mathbb{E}[X]^2 \le \mathbb E X^2 + E[Y]  ::  E(X)^2 <= E(X^2) + E(Y)
E e^{\lambda X} \ge \mathbb{E}|Y|  ::  E(exp(lambda*X)) >= E(abs(Y))
\mathbb{E} X Y > \mathbb{E}[X \mid Y] \Pr(X > 0 | Y > 0)  ::  E(X*Y) > E(X given Y)*P(X > 0 given Y > 0)
D_{\mathrm{KL}}(p \| q) \ge \mathrm{KL}(q \,\Vert\, p)  ::  kl(p, q) >= kl(q, p)
"""
SMOOTH_READINGS = r"""
f(y) \ge f(x) + \langle \nabla f(x), y - x \rangle  ::  f(y) >= f(x) + dot(grad(f, x), y - x)
\nabla f(x)^\top (x - x^\star) \ge \frac{1}{L}\|\nabla f(x)\|^2  ::  grad(f, x) @ (x - x_star) >= 1/L*norm(grad(f, x))^2
"""
# The formula, the text at which the error points, and a word of the message.
SCALAR_REFUSALS = r"""
1/2L > 0  ::  L >  ::  two readings
x^23 > 0  ::  23  ::  first digit
\log x \cdot y > 0  ::  \cdot  ::  ends
\log n / \delta > 0  ::  /  ::  ends
\log T \sqrt{T} > 0  ::  \sqrt  ::  ends
2\frac12 > 0  ::  \frac  ::  mixed
\frac{d}{dn} n^2 > 0  ::  \frac  ::  derivative
\frac{\partial L}{\partial x} > 0  ::  \partial L  ::  derivative
x^T y > 0  ::  T y  ::  transpose
x^\top y > 0  ::  ^\top  ::  vector
\|x\| \ge 0  ::  \|x  ::  no type
\sum_{i=1}^n x_i > 0  ::  x_i  ::  real[1..n]
\sum_{i=1}^n i + i^2 > 0  ::  i^2  ::  brackets
\prod_{i=1}^n i \cdot c > 0  ::  \cdot  ::  inside
\sum_i i > 0  ::  i i  ::  range
f(x) \ge 0  ::  f(x)  ::  function
\sigma(t) \ge 0  ::  \sigma  ::  function
a \le O(n^2)  ::  O(  ::  lesssim
x^{(t)} > 0  ::  {(t)  ::  index
x > 1e-5  ::  1e-5  ::  10^{-5}
|2|x| - 1| > 0  ::  | - 1  ::  two ways
{a+b}^2 > 0  ::  {a+b  ::  two readings
\log(1+x)^n > 0  ::  n >  ::  argument
\log^{-1} x > 0  ::  {-1}  ::  inverse
xlogx > 0  ::  logx  ::  product
0 < a, b < c  ::  , b  ::  two readings
x \le a \wedge b  ::  \wedge  ::  min
a \le b \text{ for large } x  ::  \text  ::  assume
a \le b \quad \text{(if x is small)}  ::  \text  ::  assume
a \le b \quad (x + 1)  ::  (x  ::  condition
x_1 + \dots + x_n > 0  ::  \dots  ::  sum
a \pm b > 0  ::  \pm  ::  two claims
a \approx b  ::  \approx  ::  lesssim
\alpah > 0  ::  \alpah  ::  \alpha
n % 2 = 0  ::  %  ::  bmod
x \in \mathbb{R}  ::  \mathbb  ::  `for`
\int_0^1 x + 1 > 0  ::  \int  ::  dx
(a + b > 0  ::  (a  ::  never closed
a + \le b  ::  \le  ::  cannot stand
1 - x \le e^{-x}, \quad x \ge 0  ::  x \ge  ::  assume
(1 + x/n)^n \le e^x \, (n \ge 1)  ::  (n \ge  ::  assume
h(1 - p) \le 1  ::  h(  ::  function
\operatorname{foo}(x + 1) \le 1  ::  \operatorname  ::  function
\mathbb{E}[W^2] \le \mathbb{E}[W]^2  ::  E}[W^2  ::  random(k)
\log \sum_{i=1}^n i / n > 0  ::  / n  ::  inside
1 / \sum_{i=1}^n i \cdot c > 0  ::  \cdot  ::  inside
n!! > 0  ::  ! >  ::  two readings
"""
VECTOR_REFUSALS = r"""
\sum_{i=1}^n x_i > 0  ::  i >  ::  real[1..n]
\sum_{i=1}^{n-1} x_{i+1} > 0  ::  {i+1}  ::  real[1..n]
xy > 0  ::  y >  ::  odot
|x| > 0  ::  |x  ::  norm
\|A\| > 0  ::  \|A  ::  _F
\|x - z\| > 0  ::  - z  ::  no type
\|x - x^*\| > 0  ::  x^*  ::  x_star
\|x\|_* > 0  ::  _*  ::  script
A_{12} > 0  ::  12  ::  comma
\tr(A^H) > 0  ::  H)  ::  power of a matrix
"""
LAW_REFUSALS = r"""
\mathbb{E}(X - m)^2 > 0  ::  2 >  ::  argument
\mathbb{E}[X \mid \mathcal{F}] > 0  ::  \mathcal  ::  sigma-field
\mathbb{E}_X[XY] > 0  ::  X[  ::  subscript
\mathrm{Var}\, X Y > 0  ::  Y >  ::  ends
"""


def cases(*tables):
    rows = [(types, line.split("  ::  ")) for types, text in tables for line in text.strip().splitlines()]
    return [pytest.param(types, *cells, id=cells[0]) for types, cells in rows]


READINGS = cases(
    ({}, SCALAR_READINGS),
    ({"n": "int", "T": "int"}, COUNTED_READINGS),
    (VECTORS, VECTOR_READINGS),
    (SEQUENCES, SEQUENCE_READINGS),
    (LAWS, LAW_READINGS),
    (SMOOTH, SMOOTH_READINGS),
)


@pytest.mark.parametrize(("types", "latex", "plain"), READINGS)
def test_a_formula_is_read_as_its_plain_spelling(types, latex, plain):
    read, wanted = read_statement(f"${latex}$", types=types), read_statement(plain, types=types)
    assert show(read.goal) == show(wanted.goal)
    assert read == wanted


@pytest.mark.parametrize(
    ("types", "latex", "at", "word"), cases(({}, SCALAR_REFUSALS), (VECTORS, VECTOR_REFUSALS), (LAWS, LAW_REFUSALS))
)
def test_a_doubtful_formula_is_refused_at_its_place(types, latex, at, word):
    with pytest.raises(ClaimError) as raised:
        read_statement(f"${latex}$", types=types)
    error = raised.value
    assert error.place.text[error.place.offset :].startswith(at)
    assert word in error.problem + error.remedy


def test_commas_join_assumptions():
    read = read_statement("a > 0", assume=[r"$a \ge 0, \quad b \neq 1$"])
    assert show(read.assumptions[0]) == "a >= 0 and b != 1"


def test_a_regret_without_brackets_is_refused():
    with pytest.raises(ClaimError, match="inside the sum"):
        read_statement(r"$\sum_{t=1}^T f(t x) - f(y) \le 0$", types=SMOOTH)


def test_definitions_give_functions_and_arrays_their_meaning():
    lets = [r"$h(t) = -t\log t$", r"$m := \frac{x+y}{2}$", r"$s(t) = \sum_{i=0}^t x_i$", r"$q(u) = u^\top A u$"]
    read = read_statement(r"$h(a + b) + m \cdot m + s_0 \le q(m)$", types=VECTORS, let=lets)
    assert show(read.goal) == "h(a + b) + dot(m, m) + s(0) <= q(m)"
    assert list(map(str, read.definitions))[::3] == ["h(t) = -t*log(t)", "q(u) = u.T @ A @ u"]


@pytest.mark.parametrize(
    ("claim", "let"),
    [
        (r"$k(x, y) + 1 > 0$", r"$k(u, v) = u \cdot v$"),
        ("s(1) > 0", "$s(t) = z_t$"),
        ("sum($z_i$ for i in range(n)) > 0", "c = 1"),
    ],
)
def test_what_a_definition_or_a_plain_loop_hides_is_refused(claim, let):
    with pytest.raises(ClaimError, match=r"called with arrays|running index"):
        read_statement(claim, types=VECTORS, let=[let])


def test_the_rows_of_an_align_are_steps():
    text = r"""$\begin{align*}
        (a+b)^2 &= a^2 + 2ab + b^2 \nonumber \\[2pt]  % expand
        &\stackrel{\text{(a)}}{\leq} 2a^2 && \text{(by AM-GM)} \\
        &\qquad + 2b^2, \tag{3} \\
        &< 2(a^2 + b^2) + 1. \label{eq:last}
    \end{align*}$"""
    rows = [f"{relation} {show(term)}" for relation, term in latex_steps(text, "steps", Context())]
    assert rows == [" (a + b)^2", "== a^2 + 2*a*b + b^2", "<= 2*a^2 + 2*b^2", "< 2*(a^2 + b^2) + 1"]
    assert [(relation, show(term)) for relation, term in latex_steps(r"$\le b$", "steps", Context())] == [("<=", "b")]
    with pytest.raises(ClaimError, match="not one chain"):
        latex_steps(r"$a &= b \\ c &= d$", "steps", Context())


@pytest.mark.parametrize(
    ("written", "name"),
    [(r"\tilde\varepsilon", "epsilon_tilde"), ("$S^*$", "S_star"), (r"\beta_1", "beta_1"), (r"\mathbf{w}'", "w'")],
)
def test_decorated_symbols_have_plain_names(written, name):
    assert latex_name(written) == name


@pytest.mark.parametrize(
    "latex",
    [
        "{" * 100_000 + "x" + "}" * 100_000,
        "{" * 40_000 + "x" + "}" * 40_000,
        r"\sqrt" * 15_000 + " x",
        r"\log" * 20_000 + " x",
        r"\neg" * 20_000 + " x > 0",
        "x+" * 40_000 + "x",
        "x" * 90_000,
        "1" * 5_000,
        "(" * 12 + "A" + ")^9" * 12,
    ],
    ids=range(9),
)
def test_input_past_the_limits_is_refused(latex):
    with pytest.raises(TooLarge):
        parse_latex(f"${latex}$", "claim", Context(read_statement("1 > 0", types=VECTORS).variables))


def test_input_at_the_limit_of_nesting_is_read():
    depth = limits.NESTING
    assert show(parse_latex("$" + "(" * depth + "x" + ")" * depth + "$", "claim", Context())) == "x"
