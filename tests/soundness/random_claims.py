"""Random claims over the whole language, built to be true or nearly true so that the provers get work.

Each comes as a table for lemmacheck and, where it uses a form that the oracle lacks, as one that says the same in the
core language.
"""

import re
from dataclasses import dataclass, field, replace

NUMBERS = ["0", "1", "1", "2", "3", "1/2", "1/3", "3/2", "0.1", "(-1)", "(-2)", "pi", "10"]
UNARY = (
    "sqrt exp log abs sign floor ceil sin cos tan asin acos atan sinh cosh tanh erf erfc Phi sigmoid relu gamma log2"
)
POWERS = ["2", "2", "3", "4", "(-1)", "(-2)", "(1/2)", "(1/3)", "(3/2)", "0"]
RANGES = [
    "@ > 0",
    "@ >= 0",
    "0 < @ < 1",
    "0 <= @ <= 1",
    "@ >= 1",
    "-1 < @ < 1",
    "@ > -1",
    "@ != 0",
    "1 <= @ <= 3",
    "@ <= 0",
]
# Inequalities left <= right that hold on some natural range. A and B are numbers, U and V vectors, M and N matrices.
SCALAR = """2*A*B | A^2 + B^2 ; sqrt(A*B) | (A + B)/2 ; 1 + A | exp(A) ; log(A) | A - 1 ; 1 - 1/A | log(A) ; 0 | A^2
; abs(A + B) | abs(A) + abs(B) ; sin(A) | A ; 1 - A^2/2 | cos(A) ; tanh(A) | A ; atan(A) | A ; A | tan(A)
; 2 | A + 1/A ; sqrt(A + B) | sqrt(A) + sqrt(B) ; min(A, B) | (A + B)/2 ; A/(1 + A) | log(1 + A) ; floor(A) | A
; A - 1 | floor(A) ; cosh(A) | exp(A^2/2) ; exp(A) | 1 + A + A^2 ; A*(1 - A) | 1/4 ; -1/e | A*log(A)
; erf(A) | 2*A/sqrt(pi) ; A^2 | A ; A^B | 1 + B*(A - 1) ; 1 + k*A | (1 + A)^k ; (1 - A)^k | exp(-k*A)
; A*B | exp(A - 1) + B*log(B) ; A | asin(A) ; 3*A*B | A^3 + B^3 + 1 ; 4/(A + B) | 1/A + 1/B
; sigmoid(A) | 1/2 + relu(A)/4 ; 1 - Phi(A) | exp(-A^2/2)/2 ; A % 2 | 2 ; k | k^2 ; 2*(k // 2) | k
; 2^(k - 1) | factorial(k) ; A/A | 1 ; sqrt(A^2) | A ; exp(log(A)) | A"""
VECTOR = """dot(U, V) | norm(U)*norm(V) ; mean(U)^2 | mean(U^2) ; norm(U) | norm(U, 1) ; mean(U) | max(U)
; min(U) | U[0] ; norm(U + V) | norm(U) + norm(V) ; sum(U)^2 | n*sum(U^2) ; prod(U) | mean(U)^n
; max(U) | logsumexp(U) ; U[n - 1] | sum(U) ; norm(U, inf) | norm(U) ; sum(U) | 7*max(U)
; exp(mean(U)) | mean(exp(U)) ; 0 | kl(p, q) ; entropy(p) | log(n) ; 2*tv(p, q)^2 | kl(p, q)
; dot(p, U)^2 | dot(p, U^2) ; dot(p, U) | max(U) ; dot(U, V) | dot(sort(U), sort(V))
; sum(U[i]/sqrt(sum(U[j] for j in range(i + 1))) for i in range(n)) | 2*sqrt(sum(U)) ; U[1] | max(U)
; n^2 | sum(U)*sum(1/U) ; sum(1/(i + 1) for i in range(n)) | 1 + log(n) ; sum(A^i for i in range(n)) | 1/(1 - A)
; r(n) | n*max(U) ; sum(U[i + 1] - U[i] for i in range(n - 1)) | U[n - 1] - U[0] ; 1 + sum(U) | prod(1 + U)
; max(softmax(U)) | 1 ; sum(U[i] for i in range(n) if U[i] > A) | sum(abs(U)) ; cumsum(U)[n - 1] | sum(U)
; sum(i for i in range(n)) | n^2/2"""
MATRIX = """eigmin(M) | trace(M)/n ; trace(M @ N) | fro(M)*fro(N) ; dot(U, M @ U) | eigmax(M)*dot(U, U) ; 0 | det(M)
; opnorm(M) | fro(M) ; 0 | trace(M @ N) ; eigmin(M) + eigmin(N) | eigmin(M + N) ; det(M) + det(N) | det(M + N)
; norm(M @ U) | opnorm(M)*norm(U) ; dot(U, V)^2 | dot(U, M @ U)*dot(V, inv(M) @ V)
; trace(M @ N) | trace(M)*trace(N) ; opnorm(M @ N) | opnorm(M)*opnorm(N) ; n + trace(M) | trace(expm(M))
; trace(M @ N @ M @ N) | trace(M @ M @ N @ N) ; 0 | dot(U, (M + outer(V, V)) @ U) ; M[0, 0] | eigmax(M)
; trace(logm(M)) | trace(M) - n ; sqrt(trace(M)) | trace(sqrtm(M))"""
CHANCE = """E<A>^2 | E<A^2> ; t*P<A >= t> | E<A> ; E<A*B>^2 | E<A^2>*E<B^2> ; exp(E<A>) | E<exp(A)>
; E<A> | E<abs(A)> ; P<A > 0 or B > 0> | P<A > 0> + P<B > 0> ; E<(A - E<A>)^2> | E<(A - t)^2>
; E<(A - E<A>)^2> | 1/4 ; 1 | E<A>*E<1/A>"""
# Functions with their derivatives, for `diff` and `integral`.
SLOPES = [("@^3", "3*@^2"), ("exp(2*@)", "2*exp(2*@)"), ("sin(@)", "cos(@)"), ("log(1 + @^2)", "2*@/(1 + @^2)")]
SLOPES += [("@*exp(-@)", "(1 - @)*exp(-@)"), ("atan(@)", "1/(1 + @^2)")]
METRIC = """abs(h(x) - h(y)) | dist(x, y) ; abs(dist(x, w) - dist(y, w)) | dist(x, y) ; h(x) | h(y) + dist(x, y)
; abs(f(x)*h(x) - f(y)*h(y)) | 2*dist(x, y) ; abs(f(x) - f(y))*h(x) | 2*dist(x, y) ; 0 | h(x) ; h(x) | dist(x, w)"""
CLASSES = """f(x) + dot(grad(f, x), y - x) | f(y) ; f(y) | f(x) + dot(grad(f, x), y - x) + L/2*norm(y - x)^2
; norm(grad(f, x) - grad(f, y))^2 | L^2*norm(x - y)^2 ; norm(grad(f, x))^2 | 2*L*(f(x) - f(argmin(f)))
; f(x - grad(f, x)/L) | f(x) - norm(grad(f, x))^2/(2*L) ; f((x + y)/2) | (f(x) + f(y))/2
; f(x - grad(f, x)/L) - f(argmin(f)) | L*norm(x - argmin(f))^2/6"""
GROWTHS = ["@", "@^2", "sqrt(@)", "log(1 + @)", "1/@", "1", "exp(-@)", "@/(1 + @)", "(1 + @)"]
# The functions that the oracle lacks.
PRELUDE = """erfc(z) = 1 - erf(z) ; Phi(z) = (1 + erf(z/sqrt(2)))/2 ; sigmoid(z) = 1/(1 + exp(-z))
; relu(z) = max(z, 0) ; asin(z) = 2*atan(z/(1 + sqrt(1 - z^2))) ; acos(z) = pi/2 - asin(z)
; softmax(z) = exp(z)/sum(exp(z)) ; logsumexp(z) = log(sum(exp(z))) ; tv(a, b) = sum(abs(a - b))/2
; kl(a, b) = sum(xlogy(a, a) - xlogy(a, b))"""


def listed(text):
    return [item.strip() for item in text.split(";")]


def over_outcomes(text, count="k"):
    """Writes E and P, of the random variables X and Y, as sums over the outcomes of `law`."""
    while found := list(re.finditer(r"\b[EP]\(", text)):
        start = found[-1].start()
        end = next(i for i in range(start + 3, len(text) + 1) if text.count("(", start, i) == text.count(")", start, i))
        body = re.sub(r"\b([XY])\b(?!\[)", r"\1[w]", text[start + 1 : end])
        body = f"(1 if {body} else 0)" if text[start] == "P" else body
        text = f"{text[:start]}sum(law[w]*{body} for w in range({count})){text[end:]}"
    return text


@dataclass
class Case:
    """`core` turns a text of the table into the oracle's language, and `renamed` does so for a witness's keys."""

    kind: str
    table: dict
    core: object = str
    core_keys: dict = field(default_factory=dict)
    renamed: dict = field(default_factory=dict)
    # A whole table for the oracle, in place of `core`, and the values that some of its names should take.
    meant: dict | None = None
    pools: dict = field(default_factory=dict)
    # Whether it was built to be true, and whether the oracle knows only one instance of it, and so no witness.
    holds: bool = False
    is_instance: bool = False

    def for_oracle(self):
        given = self.meant or self.table
        table = {"claim": self.core(given["claim"]), "assume": [self.core(a) for a in given["assume"]]}
        keys = {key: given.get(key, default) for key, default in (("for", {}), ("let", []))} | self.core_keys
        text = " ".join([table["claim"], *table["assume"], *keys["let"]]).replace("acos(", "acos(asin(")
        needed = [let for let in listed(PRELUDE) if let[: let.index("(") + 1] in text]
        return table | keys | {"let": needed + keys["let"], "assume": keys.get("assume", []) + table["assume"]}


class Maker:
    def __init__(self, rng):
        self.rng = rng

    def case(self):
        kinds = {"scalar": 36, "wild": 20, "vector": 16, "matrix": 6, "chance": 5, "sequence": 4, "calculus": 4}
        kinds |= {"metric": 2, "function": 2, "growth": 2, "gaussian": 3}
        return getattr(self, self.rng.choices(list(kinds), list(kinds.values()))[0])()

    def term(self, names, depth):
        rng = self.rng
        if depth <= 0:
            return rng.choice(names) if rng.random() < 0.75 else f"({rng.choice(NUMBERS)})"
        a, b, kind = self.term(names, depth - 1), self.term(names, rng.randrange(depth)), rng.random()
        if kind < 0.5:
            return f"({a} {rng.choice('++--**/')} {b})"
        if kind < 0.65:
            return f"({a}^{rng.choice(POWERS)})"
        if kind < 0.92:
            return f"{rng.choice(UNARY.split()[: rng.choice([4, 4, 30])])}({a})"
        return rng.choice([f"min({a}, {b})", f"max({a}, {b})", f"({a} if {b} > 0 else {rng.choice(names)})"])

    def pair(self, templates, **slots):
        chosen = self.rng.choice(listed(templates))
        return [re.sub(r"\b[ABUVMN]\b", lambda slot: slots[slot[0]], side.strip()) for side in chosen.split(" | ")]

    def compared(self, left, right):
        rng = self.rng
        if rng.random() < 0.25:
            right = f"{rng.choice(['2', '1/2', '1.001', '0.999'])}*({right})"
        relation = rng.choices(["<=", "<", "==", "!=", ">="], [16, 2, 1, 1, 1])[0]
        return f"{left} {relation} {right}"

    def ranges(self, names, chance=0.8):
        return [self.rng.choice(RANGES).replace("@", name) for name in names if self.rng.random() < chance]

    def table(self, claim, assume, types, lets=()):
        """Only the assumptions, types and definitions of what the claim uses."""
        lets = [let for let in lets if re.search(rf"\b{let[0]}\(", claim)]
        used = set(re.findall(r"\w+", " ".join([claim, *lets])))
        assume = [a for a in assume if set(re.findall(r"\b[a-zA-Z]\b", a)) <= used | {"n", "i"}]
        return {"claim": claim, "assume": assume, "for": {n: t for n, t in types.items() if n in used}, "let": lets}

    def scalar(self):
        rng, names = self.rng, self.rng.choice([["x"], ["x"], ["x", "y"], ["x", "y"], ["x", "y", "z"]])
        slots = {slot: self.term(names, rng.choice([0, 0, 0, 1, 1, 2])) for slot in "AB"}
        left, right = self.pair(SCALAR, **slots)
        if rng.random() < 0.3:
            more, weight = self.pair(SCALAR, A=rng.choice(names), B=rng.choice(names)), rng.choice(["1", "2", *names])
            left, right = f"{left} + {weight}*({more[0]})", f"{right} + {weight}*({more[1]})"
        ties = rng.choices([[], ["x <= y"], ["x + y == 1"], ["x*y == 1"], ["x^2 + y^2 <= 1"]], [12, 1, 1, 1, 1])[0]
        assume = [*self.ranges(names), *ties, f"k >= {rng.choice([-2, 0, 1, 1])}"]
        return Case("scalar", self.table(self.compared(left, right), assume, {"k": "int"}))

    def wild(self):
        rng, names = self.rng, self.rng.choice([["x"], ["x", "y"]])
        atoms = [self.compared(self.term(names, rng.randint(1, 3)), self.term(names, rng.randint(0, 1))) for _ in "ab"]
        shape = rng.choices(["{}", "{} or {}", "implies({}, {})", "not ({} and {})"], [5, 1, 1, 1])[0]
        extra = [self.compared(self.term(names, 2), rng.choice(NUMBERS))] * (rng.random() < 0.2)
        return Case(
            "wild", self.table(shape.format(*atoms), self.ranges(names) + extra, {"y": rng.choice(["real", "int"])})
        )

    def arrays(self, kind, templates):
        rng = self.rng
        vectors = ["u", "u", "u", "v", "v", "(u + v)", "(2*u)", "abs(u)", "(u - 1)", "(u*v)", "p"]
        matrices = ["G", "G", "H", "(G + H)", "(G @ G)", "(G + eye(n))"]
        slots = {"A": "x", **{slot: rng.choice(vectors) for slot in "UV"}, **{s: rng.choice(matrices) for s in "MN"}}
        types = dict.fromkeys("uv", "vector(n)") | dict.fromkeys("pq", "simplex(n)")
        types |= {name: rng.choice(["psd(n)", "pd(n)", "symmetric(n)"]) for name in "GH"}
        recurrence = f"r(t) = 0 if t <= 0 else {rng.choice(['', '1/2*', 'x*', '1.01*'])}r(t - 1) + u[t - 1]"
        assume = [*self.ranges("uvx", 0.6), *["q > 0"] * (rng.random() < 0.8), *["n >= 2"] * (rng.random() < 0.2)]
        table = self.table(self.compared(*self.pair(templates, **slots)), assume, types, [recurrence])
        return Case(kind, table | {"for": table["for"] or {"u": "vector(n)"}})

    def vector(self):
        return self.arrays("vector", VECTOR)

    def matrix(self):
        return self.arrays("matrix", MATRIX)

    def sequence(self):
        left, right = self.pair(SCALAR, A="g[t]", B=self.rng.choice(["g[1]", "g[T]", "1", "(1/t)"]))
        last = self.rng.choice(["T", "T", "(T - 1)", "(T + 1)"])
        claim = self.compared(*(f"sum({side} for t in 1..{last})" for side in (left, right)))
        table = self.table(claim, [*self.ranges("g"), "k >= 1"], {"k": "int"})

        def core(text):
            return re.sub(r"g\[(\w+)\]", r"g[\1 - 1]", text).replace(f"1..{last}", f"range(1, {last} + 1)")

        return Case(
            "sequence",
            table | {"for": table["for"] | {"g": "real[1..T]"}},
            core,
            {"for": table["for"] | {"g": "vector(T)"}},
        )

    def chance(self):
        slots = {slot: self.term(["X", "X", "Y"], self.rng.choice([0, 0, 1])) for slot in "AB"}
        sides = [re.sub(r"<(?!=)", "(", re.sub(r"(?<! )>", " )", side)) for side in self.pair(CHANCE, **slots)]
        table = {"claim": self.compared(*sides), "assume": self.ranges("XYt"), "for": dict.fromkeys("XY", "random(k)")}

        keys = {"for": {"X": "vector(k)", "Y": "vector(k)", "law": "simplex(k)"}, "assume": ["law > 0"]}
        return Case("chance", table, over_outcomes, keys, {"P.outcomes": "law"})

    def rewritten(self, kind, meanings, types, assume, core_assume=()):
        """A scalar inequality about terms whose values are known in closed form."""
        first, second = self.rng.choice(list(meanings)), self.rng.choice([*meanings, "x", "1"])
        claim = self.compared(*self.pair(SCALAR, A=f"({first})", B=f"({second})"))

        def core(text):
            for written, meaning in meanings.items():
                text = text.replace(written, meaning)
            return text

        table = {"claim": claim, "assume": [*assume, "k >= 1"], "for": types | {"k": "int"}}
        return Case(kind, table, core, {"for": {"k": "int"}, "assume": list(core_assume)})

    def calculus(self):
        function, slope = self.rng.choice(SLOPES)
        meanings = {f"diff({function.replace('@', 'x')}, x)": slope.replace("@", "x")}
        meanings[f"integral({slope.replace('@', 's')}, s, 0, x)"] = (
            f"{function.replace('@', 'x')} - {function.replace('@', '0')}"
        )
        return self.rewritten("calculus", meanings, {}, self.ranges("x"))

    def gaussian(self):
        meanings = {"E(Z^2)": "x^2 + y", "E(exp(Z))": "exp(x + y/2)", "P(Z >= 1)": "Phi((x - 1)/sqrt(y))"}
        meanings |= {"Var(2*Z)": "4*y", "E(W^2)": "3*y*(1 - y) + 9*y^2", "P(W == 0)": "(1 - y)^3"}
        types = {"Z": "normal(x, y)", "W": "binomial(3, y)"}
        return self.rewritten("gaussian", meanings, types, self.ranges("xy"), ["0 < y <= 1"])

    def metric(self):
        assume = ["any(f(z) != f(x) for z in X)"] * (self.rng.random() < 0.8) + ["f(w) != f(x)"] * (
            self.rng.random() < 0.4
        )
        table = {"claim": self.compared(*self.pair(METRIC)), "assume": assume}
        table["for"] = {"X": "metric", "x": "X", "y": "X", "w": "X", "f": "map(X, sign)"}
        table["let"] = ["h(a) = inf(dist(a, z) for z in X if f(z) != f(a))"]
        lets = ["dist(a, b) = D[a, b]", "f(a) = F[a]", "h(a) = min(dist(a, z) for z in range(X) if f(z) != f(a))"]
        points = [f"any({name} == a for a in range(X))" for name in "xyw"]
        axioms = "all(D[a, b] == D[b, a] and (D[a, b] > 0 if a != b else D[a, b] == 0) and D[a, b] <= D[a, c] + D[c, b]"
        axioms += " for a in range(X) for b in range(X) for c in range(X))"
        keys = {"for": {"D": "matrix(X, X)", "F": "vector(X)"}, "let": lets, "assume": [axioms, "abs(F) == 1", *points]}
        return Case("metric", table, lambda text: text.replace("in X", "in range(X)"), keys, {"X.dist": "D", "f": "F"})

    def function(self):
        """The oracle knows one member of each class, a quadratic, so it can only attack proofs."""
        kind = self.rng.choice(["smooth_convex(d, L)", "smooth_convex(d, L)", "smooth(d, L)", "convex(d)"])
        table = {"claim": self.compared(*self.pair(CLASSES)), "assume": ["L > 0"]}
        table["for"] = {"f": kind, "x": "vector(d)", "y": "vector(d)"}
        lets = ["f(z) = a*L*dot(z, z)/2", "slope(z) = a*L*z"]
        keys = {"for": dict.fromkeys("xy", "vector(d)"), "let": lets, "assume": ["0 <= a <= 1", "L > 0"]}

        def core(text):
            return text.replace("grad(f, ", "slope(").replace("argmin(f)", "(0*x)")

        return Case("function", table, core, keys, is_instance=True)

    def growth(self):
        def side():
            factors = [self.rng.choice(GROWTHS).replace("@", self.rng.choice("xxy")) for _ in range(3)]
            return "{}*({}) + {}".format(*factors)

        assume = [self.rng.choice(["@ >= 1", "@ > 0", "0 < @ < 1"]).replace("@", name) for name in "xy"]
        return Case("growth", {"claim": f"{side()} <~ {side()}", "assume": assume, "for": {}})

    def near_miss(self, case):
        """The claim moved a hair towards being false."""
        rng, table = self.rng, dict(case.table)
        claim, tiny = table["claim"], f"10^-{rng.choice([2, 3, 6, 9, 12, 20])}"
        left, relation, right = [*re.split(r" (<=|>=|<|>) (?=[^<>=]*$)", claim), "", ""][:3]
        choice, sign = rng.random(), "-" if "<" in relation else "+"
        if table["assume"] and (choice < 0.35 or not right or right.count("(") != right.count(")")):
            assume = list(table["assume"])
            gone = assume.pop(rng.randrange(len(assume)))
            loosened = [re.sub(r"([<>]) ", r"\1= ", gone), re.sub(r"\b0\b(?!\.)", f"(-{tiny})", gone, count=1)]
            table["assume"] = assume + rng.choice([[], loosened[:1], loosened[1:]])
        elif right and right.count("(") == right.count(")"):
            moved = [
                f"{relation} ({right}) {sign} {tiny}",
                f"{relation} ({right})*(1 {sign} {tiny})",
                f"{relation[0]} {right}",
            ]
            table["claim"] = f"{left} {rng.choice(moved)}"
        return replace(case, table=table)
