"""Ways to say a thing, each with a paraphrase that uses none of them: `written => meaning`, under the name of its kind.

Slots, filled at random: #a and #b are terms, #v and #w variables, #c a positive number, #I and #J indices of the
sequences, #N a small size. #MEAN, #VARIANCE, #TRIALS, #CHANCE and #SLOPE are the parameters in the types of Z, B and f.
A name has the same type everywhere, which is in `TYPES`.
"""

# Each name's type as a user writes it. Sequences run from #FIRST to #LAST.
TYPES = {
    **dict.fromkeys(["mu", "g"], "real[#FIRST..#LAST]"),
    **dict.fromkeys(["u", "v"], "vector(2)"),
    **dict.fromkeys(["X", "Y"], "random(2)"),
    **dict.fromkeys(["k", "m"], "int"),
    "q": "(0, 1)[#FIRST..#LAST]",
    "L": "(0, inf)[#FIRST..#LAST]",
    "V": "vector(2)[1..2]",
    "Q": "real[1..2][1..2]",
    "M": "matrix(2, 2)",
    "p": "simplex(2)",
    "r": "[0, 1]",
    "Z": "normal(#MEAN, #VARIANCE)",
    "W": "normal(0, 1)",
    "U": "iid(W, ceil(1/z))",
    "N": "iid(W, ceil(1/z^2))",
    "O": "convex_set(2)",
    "b": "lipschitz(1, #SLOPE)[1..2]",
    "w": "real",
    "B": "binomial(#TRIALS, #CHANCE)",
    "K": "binomial(1, r)",
    "f": "lipschitz(1, #SLOPE)",
    "h": "smooth_convex(1, #SLOPE)",
}
LETS = {
    "D": "D(s) = diff(s, x)",
    "G": "G(s) = s*x",
    "F": "F(s) = diff(G(s), x)",
    "S": "S(s) = diff(s^3, s)",
    "A": "A(s) = integral(j*s, j, 0, x)",
    "w": "w[0] = x; w[1] = y; w[i + 2] = #c*w[i + 1] + g[#FIRST + i]*w[i]",
    "R": "R(i, j, s) = s[#I] if i == 0 else R(i - 1, g, j)",
}

# Numbers that are written in the plain language.
TERMS = {
    "sequence in a type": """
        E(Z) => #MEAN
        Var(Z) => #VARIANCE
        E(Z^2 + #c*Z) => #MEAN^2 + #VARIANCE + #c*#MEAN
        E(exp(Z)) => exp(#MEAN + #VARIANCE/2)
        E(B) => #TRIALS*#CHANCE
        P(B == 0) => (1 - #CHANCE)^#TRIALS
        E(B*Z) => #TRIALS*#CHANCE*#MEAN
    """,
    "where a sequence counts from": """
        Cov(B*g, B)[#I] => g[#I]*#TRIALS*#CHANCE*(1 - #CHANCE)
        E(B*g)[#I] => g[#I]*#TRIALS*#CHANCE
        R(#N + 1, 0, 0) => g[#I]
        (eye(3) @ g)[#I] => g[#I]
        (g + #c*mu)[#I] => g[#I] + #c*mu[#I]
        (g if x > 0 else mu)[#J] => (g[#J] if x > 0 else mu[#J])
        cumsum(g)[#I] => sum(g[i] for i in #FIRST..#I)
    """,
    "nested loops over random things": """
        sum(Var(s) for j in [[X, Y]] for s in j) => E(X^2) - E(X)^2 + E(Y^2) - E(Y)^2
        sum(E(s)^2 for j in [[X], [#c*Y]] for s in j) => E(X)^2 + E(#c*Y)^2
        sum(E(s*j) for s in [X, Y] for j in [X, #c]) => E((X + Y)*(X + #c))
        sum(P(W <= j) for j in [[x, y]]) => Phi(min(x, y))
        sum(P(W > j) for j in M) => Phi(-max(M[0, 0], M[0, 1])) + Phi(-max(M[1, 0], M[1, 1]))
        sum(P(X > i*j) for i in 1..2 for j in [x]) => P(X > x) + P(X > 2*x)
    """,
    "calculus under let": """
        D(x^#N*y) => #N*x^(#N - 1)*y
        D(sin(#c*x)) => #c*cos(#c*x)
        D(D(x^3)) => 6*x
        F(#v) => #v
        S(#a) => 3*#a^2
        A(#v) => #v*x^2/2
        D(A(y)) => x*y
    """,
    "calculus at a singular point": """
        diff(norm(u)^2, u)[0] => 2*u[0]
        diff((norm(u)^2 - #c)^2, u)[1] => 4*u[1]*(u[0]^2 + u[1]^2 - #c)
        diff(norm(u - v)^2, u)[1] => 2*(u[1] - v[1])
        diff(x^abs(k), x) => (0 if k == 0 else abs(k)*x^(abs(k) - 1))
        diff(sqrt(x^2 + y^2)^2, x) => 2*x
    """,
    "improper integral": """
        integral(1/(#c + s^2), s, 0, inf) => pi/(2*sqrt(#c))
        integral(log(s)^2, s, 0, 1) => 2
        integral(sqrt(log(1/s)), s, 0, 1) => sqrt(pi)/2
        integral(sqrt(#c - s^2), s, -sqrt(#c), sqrt(#c)) => pi*#c/2
        integral(x/sqrt(s), s, 0, #c) => 2*x*sqrt(#c)
    """,
    "loops and slices": """
        sum(1 for i in 1..3 if log(i) > 0 for j in range(6/(i - 1))) => 9
        sum(i*j for i in 1..#N for j in range(i)) => (#N - 1)*#N*(#N + 1)*(3*#N + 2)/24
        sum(max(V[i] for i in 1..2)) => max(V[1][0], V[2][0]) + max(V[1][1], V[2][1])
        sum(u_i^2 for i in range(2)) => u[0]^2 + u[1]^2
    """,
    "nested sequences": """
        sum(Q[i, 2] for i in 1..2) => Q[1][2] + Q[2][2]
        sum(Q[1]) => Q[1][1] + Q[1][2]
        max(sum(Q[i][j]*g[#FIRST + j] for j in 1..2) for i in 1..1) => Q[1][1]*g[#FIRST + 1] + Q[1][2]*g[#LAST]
    """,
    "named laws": """
        E(u[i] for i ~ p) => p[0]*u[0] + p[1]*u[1]
        P(u[i] > #a for i ~ p) => (p[0] if u[0] > #a else 0) + (p[1] if u[1] > #a else 0)
        E(E(u[i]*v[j] for j ~ p) for i ~ p) => dot(p, u)*dot(p, v)
        E(s^2 for s ~ normal(#a, #c)) => #a^2 + #c
        E(s*#a for s ~ bernoulli(q[#I])) => q[#I]*#a
        E((s + #a)^2 for s ~ rademacher) => 1 + #a^2
        E(s^2 for s ~ uniform(0, #c)) => #c^2/3
        E(s for s ~ exponential(L[#J])) => 1/L[#J]
        E(s^2 for s ~ poisson(#c)) => #c + #c^2
    """,
    "conditioning and information": """
        E(E(X given Y)) => E(X)
        E(Y*E(X given Y)) => E(X*Y)
        E(E(X given X)^2) => E(X^2)
        E(Var(X given Y)) + Var(E(X given Y)) => E(X^2) - E(X)^2
        (E(X given Y > #a) if P(Y > #a) > 0 else 0)*P(Y > #a) => E(X if Y > #a else 0)
        H(K) => -xlogy(r, r) - xlogy(1 - r, 1 - r)
        H(K, B) - H(B) + I(K, B) => -xlogy(r, r) - xlogy(1 - r, 1 - r)
    """,
    "extremes over a continuum": """
        sup(s*#a - s^2/2 for s in real) => #a^2/2
        sup(s*x - s^2/2 for s in real if s > 0) => max(x, 0)^2/2
        min((s - x)^2 for s in real if 0 <= s <= #c) => max(-x, 0, x - #c)^2
        argmin((s - #a)^2 for s in real) => #a
        max(dot(s, u) for s in ball(2)) => norm(u)
    """,
    "recurrences": """
        w[2] => #c*y + g[#FIRST]*x
        w[3] => #c*(#c*y + g[#FIRST]*x) + g[#FIRST + 1]*y
        sum(w[i] for i in 0..2) => x + y + #c*y + g[#FIRST]*x
    """,
    "functions of matrices and numbers": """
        trace(kron(M, M)) => trace(M)^2
        prod(singular(M)) => abs(det(M))
        singular(M)[0]^2 + singular(M)[1]^2 => fro(M)^2
        rank(outer(u, v)) => (1 if norm(u)*norm(v) > 0 else 0)
        trace(M @ pinv(M) @ M) => trace(M)
        spectral_radius(outer(u, v)) => abs(dot(u, v))
        det(block([[M, 0*M], [M, #c*eye(2)]])) => #c^2*det(M)
        root(#a^3, 3) => #a
        asinh(#a) => log(#a + sqrt(1 + #a^2))
        sech(#a) => 1/cosh(#a)
    """,
    "series and limits": """
        sum(q[#I]^i for i in #N..inf) => q[#I]^#N/(1 - q[#I])
        sum(x^i/factorial(i) for i in 0..inf) => exp(x)
        limit((1 + x/s)^s, s, inf) => exp(x)
        limit(sin(#c*s)/s, s, 0) => #c
    """,
}

# Conditions, as claims or as assumptions. `a` stands for one function of a class, or for an undeclared thing.
CONDITIONS = {
    "sequence in a type": """
        abs(f(x) - f(y)) <= L[#J]*abs(x - y) => abs(a*#SLOPE*(x - y)) <= L[#J]*abs(x - y)
        abs(grad(h, x) - grad(h, y)) <= L[#J]*abs(x - y) => abs(a*#SLOPE*(x - y)) <= L[#J]*abs(x - y)
    """,
    "calculus under let": """
        D(h(x)) == 0 => a*#SLOPE*x == 0
        D(h(x)) == grad(h, x) => x == x
    """,
    "nested loops over random things": """
        all(Var(s) == 0 for j in [[X, Y]] for s in j) => E(X^2) == E(X)^2 and E(Y^2) == E(Y)^2
        all(P(W <= j) + P(W > j) == 1 for j in M) => M[0, 0] == M[0, 1] and M[1, 0] == M[1, 1]
    """,
    "families and convex sets": """
        abs(b[1](x) - b[2](x)) <= #SLOPE => a*#SLOPE*abs(x) <= #SLOPE
        abs(b[1](x) - b[1](y)) <= L[#J]*abs(x - y) => abs(a*#SLOPE*(x - y)) <= L[#J]*abs(x - y)
        norm(project(u, O) - project(v, O)) <= #c*norm(u - v) => norm(u - v) <= #c*norm(u - v) + 0*a
        norm(project(u, O)) <= norm(u) => a <= norm(u)
    """,
    "a random premise": """
        implies(X >= 0, E(X) >= 0) and implies(X <= #c, E(X) <= #c) => x == x
        implies(X >= 0, x >= 1) and implies(X <= 0, x >= 1) => x >= 1 or (P(X < 0) > 0 and P(X > 0) > 0)
    """,
    "a value that is infinite": """
        E(exp(x*W^2)) >= #c => x >= 1/2 or 1/sqrt(1 - 2*x) >= #c
        E(exp(x*W^2)) <= #c => x < 1/2 and 1/sqrt(1 - 2*x) <= #c
        E(y*exp(x*W^2)) <= 1 => y <= 0 or (x < 1/2 and y/sqrt(1 - 2*x) <= 1)
        integral(x/s + 1, s, 0, 1) >= 0 => x >= 0
        integral(1/(#c + s), s, 0, inf) <= #a => x != x
        kl(p, [r, 1 - r]) >= 0 => x == x
    """,
    "an impossible outcome": """
        E(abs(x)^(K - 1)) >= 0 => r == 1 or 1/abs(x) > 0
        x == 0 and E(x^(K - 1)) >= 0 => x == 0 and (r == 1 or 1/x > 0)
        E(1/K) >= 1 => r == 1 or 1/(r - r) > 0
    """,
    "partial domains": """
        log(#a) < #c => log(#a) < #c
        1/#a != #c => 1/#a != #c
        sqrt(#a) >= 0 or #b > 0 => sqrt(#a) >= 0
        #a <= 0 or log(#a) > #b => #a <= 0 or log(#a) > #b
        x^k >= 0 => x^k >= 0
        all(1/s > 0 for s in u if s != 0) => u[0] >= 0 and u[1] >= 0
    """,
    "arrays in a condition": """
        u != 0 => u[0] != 0 or u[1] != 0
        u != v => u[0] != v[0] or u[1] != v[1]
        u @ v.T == v @ u.T => u[0]*v[1] == u[1]*v[0]
        eig(M) == 0 => trace(M) == 0 and det(M) == 0
        len(s for s in log(u)) == 2 => log(u[0]) + log(u[1]) < 10^99
    """,
    "a size from a real": """
        0 < z <= 1 and Var(mean(U)) <= z => 0 < z <= 1
        0 < z < 1 and Var(mean(N)) <= z^2 => 0 < z < 1
    """,
    "bounds over a continuum": r"""
        $s^2 \ge s \quad \text{for all } 0 \le s \le 1$ => x != x
        $\forall 0 \le s \le #N: s^2 \ge s$ => x != x
    """,
    "two conditions in one text": r"""
        x >= #N\ny >= #N => x >= #N and y >= #N
        $x \ge #N \; y \ge #N$ => x >= #N and y >= #N
        $0 \le x, y \le #N$ => 0 <= x <= #N and 0 <= y <= #N
    """,
    "letters that look alike": """
        𝐱 ≤ 𝑥 => a <= x
        ℓ ≥ l => a >= x
        ϕ = φ => a == x
        pᵢ > #N => a > #N
    """,
    "an undeclared function or matrix": r"""
        $C_n(x, y) + C_n(z, x) = C_n(x + z, y + x)$ => x*y + z*x == (x + z)*(y + x)
        $d[x; y] = d[y; x]$ => x - y == y - x
        $\langle Cu, v \rangle = \langle u, Cv \rangle$ => u[1]*v[0] == u[0]*v[1]
        norm(c, 1) <= norm(c, 2) => abs(x) + abs(y) <= sqrt(x^2 + y^2)
    """,
}

# Each style's ordinary notation, which also fills the slots #a and #b, and then its idioms.
ORDINARY = {
    "latex": r"""
        #a + #b => #a + #b
        #a - #b => #a - #b
        #a \cdot #b => #a*#b
        #N #v #w => #N*#v*#w
        \frac{#a}{1 + #v^2} => #a/(1 + #v^2)
        \tfrac12 #v => #v/2
        #v^{#N} => #v^#N
        \sqrt{1 + #v^2} => sqrt(1 + #v^2)
        e^{-#v} => exp(-#v)
        \lvert #a \rvert => abs(#a)
        \max\{#a, #b\} => max(#a, #b)
        (#v - #a)_+ => max(#v - #a, 0)
        \lceil #a \rceil => ceil(#a)
        \log^2(1 + #v^2) => log(1 + #v^2)^2
        \mathbf{1}[#v > #N] => (1 if #v > #N else 0)
        \begin{cases} #a & \text{if } #v > 0 \\ #b & \text{otherwise} \end{cases} => (#a if #v > 0 else #b)
        \sum_{i=#FIRST}^{#LAST} g_i^2 + #v => sum(g[i]^2 for i in #FIRST..#LAST) + #v
        \max_i g_i => max(g)
        g_{#I} => g[#I]
        \|u\|_1 \langle u, v \rangle => norm(u, 1)*dot(u, v)
        u^\top M v => dot(u, M @ v)
        \mathbb{E}[X^2] + \Pr[Y \ge #v] => E(X^2) + P(Y >= #v)
        \int_0^{#v} s^2 \, ds => #v^3/3
    """,
    "pasted": """
        #a + #b => #a + #b
        #a − #b => #a - #b
        #a × #b => #a*#b
        #a·#b => #a*#b
        2#v => 2*#v
        #v² => #v^2
        ½·#v => #v/2
        √(1 + #v²) => sqrt(1 + #v^2)
        (1 + #v²)⁻¹ => 1/(1 + #v^2)
        |#v − #N| => abs(#v - #N)
        ⌊#a⌋ => floor(#a)
        ln(1 + #v²) => log(1 + #v^2)
        ‖u‖₁ + ⟨u, v⟩ => norm(u, 1) + dot(u, v)
    """,
}
IDIOMS = {
    "latex": {
        "braces that group nothing": r"""
            #v - \textcolor{red}{#a + #b} => #v - #a + #b
            #v - \underbrace{#a + #b}_{(I)} => #v - #a + #b
            2 \cdot {#a - #b} => 2*#a - #b
            \overbrace {#v}^{2} => #v
            \underbrace{#a}_\text{bias} => #a
        """,
        "odd roots": r"""
            \sqrt[3]{#v^3} => #v
            \left(\sqrt[3]{#a}\right)^3 => #a
        """,
        "bounds over a continuum": r"""
            \sup_{0 \le s \le #N} s(#N - s) => #N^2/4
            \max_{0 \le s \le 1} s(1 - s) => 1/4
            \inf_{0 \le s \le 10} (s^2 - s) => -1/4
            \min_{s \in [0, 1]} (s - \tfrac12)^2 => 0
        """,
        "the reach of an operator": r"""
            \mathbb{E}(X - \mathbb{E}X)(Y - \mathbb{E}Y) => E(X*Y) - E(X)*E(Y)
            \mathbb{E} X \sin X => E(X*sin(X))
            \mathbb{E}\left(\frac{X}{2}\right)^2 => E(X^2)/4
            \|X\|_2^2 => E(X^2)
            \ln L_{#I} \prod_{i=#FIRST}^{#LAST} L_i => log(L[#I]) + sum(log(L))
            \sum_{i=#FIRST}^{#LAST} g_i + \mu_i => sum(g + mu)
        """,
        "subscripts": r"""
            g_{(#I)} => sort(g)[#I]
            \|u\|_{\ell^2} => norm(u)
            \|u\|_{\ell_1} => norm(u, 1)
        """,
        "conditioning and information": r"""
            \mathbb{E}[\mathbb{E}[X \mid Y]] => E(X)
            \mathbb{E}_{i \sim p}[u_i] => dot(p, u)
        """,
    },
    "pasted": {
        "raised letters": """
            2ᵏ => 2^k
            (1 + #v²)ᵏ => (1 + #v^2)^k
            eˣ => exp(x)
            xˆ2 => x^2
            log²(1 + #v²) => log(1 + #v^2)^2
        """,
        "glued letters": """
            𝑥𝑦 => x*y
            2𝑥𝑦² => 2*x*y^2
            𝑥(𝑦 + 1) => x*(y + 1)
        """,
    },
}

# What may follow a relation. With `=> x >= 1`, it restricts the claim to x >= 1.
TRAILERS = {
    "latex": {
        "layout": r"""
            \tag{3} =>
            \label{eq:main} =>
            \nonumber =>
            . =>
            \quad \text{(by Jensen)} =>
        """,
        "side conditions": r"""
            \;\; (x \ge 1) => x >= 1
            \hspace{1cm} (x \ge 1) => x >= 1
            \quad (x \ge 1) => x >= 1
            \quad \text{(x > 1)} => x > 1
            \quad \text{(assume x > 1)} => x > 1
            \quad \text{(given x > 1)} => x > 1
            \quad \text{for } x \ge 1 => x >= 1
            , \quad \forall x \ge 1 => x >= 1
        """,
    },
    "pasted": {"equation numbers": "(3) =>\n(2.1) =>"},
}


def rows(text):
    pairs = (line.partition(" =>") for line in text.strip().splitlines())
    return [(written.strip().replace(r"\ny", "\ny"), meaning.strip()) for written, _, meaning in pairs]
