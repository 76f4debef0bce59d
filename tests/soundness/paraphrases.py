"""Random claims around one phrase, for the way from text to meaning. The oracle gets only its paraphrase."""

import re

from phrases import CONDITIONS, IDIOMS, LETS, ORDINARY, TERMS, TRAILERS, TYPES, rows
from random_claims import SCALAR, Case, Maker, over_outcomes

SEQUENCES = ("mu", "g", "q", "L")
# The oracle's types, with what they must add. It has no sequences, laws or classes of functions.
CORE = {
    **dict.fromkeys(SEQUENCES, ("vector(3)", [])),
    **dict.fromkeys("XY", ("vector(2)", ["law > 0"])),
    **dict.fromkeys("VQ", ("matrix(2, 2)", [])),
    **{name: (TYPES[name], []) for name in ("u", "v", "k", "m", "M", "p")},
    "q": ("vector(3)", ["0 < q < 1"]),
    "L": ("vector(3)", ["L > 0"]),
    "r": ("real", ["0 <= r <= 1"]),
    "a": ("real", ["0 <= a <= 1"]),
}
POOLS = {
    "q": ["1/2", "1/3", "9/10"],
    "L": ["1", "2", "1/2", "7"],
    "r": ["0", "1", "1", "1/2", "1/3"],
    "a": ["1", "1/2"],
}
# Claims that fail only on an edge, which an assumption must not lose.
ON_NUMBERS = ["@ != 0", "@ != 1", "@ > 0", "@ < 1/2", "@ >= 1", "@ == 7", "@^2 >= @"]
ON_ARRAYS = {"u": ["u[0]^2 > 0", "norm(u) > 0", "min(abs(u - v)) > 0"], "M": ["M[0, 1] == 0", "M[0, 1] == M[1, 0]"]}


def names_in(*texts):
    text = re.sub(r"\\(?!mu)[A-Za-z]+|\{[A-Za-z]\w+\}", " ", " ".join(texts))
    return set(re.findall(r"[A-Za-z]+", text))


class Paraphraser(Maker):
    def draw_slots(self):
        rng, first = self.rng, self.rng.choice([0, 1, 1, 1, 2])
        self.first = first
        i, j = (str(first + offset) for offset in rng.sample(range(3), 2))
        self.slots = {"I": i, "J": j, "FIRST": str(first), "LAST": str(first + 2), "N": str(rng.randint(1, 3))}
        self.slots |= {"c": rng.choice(["1", "2", "3", "(1/2)", "(3/2)"]), "TRIALS": str(rng.randint(1, 3))}
        self.slots |= {"MEAN": rng.choice([f"mu[{i}]"] * 3 + ["x", "0"]), "VARIANCE": rng.choice([f"L[{j}]", "1"])}
        self.slots |= {"CHANCE": rng.choice([f"q[{j}]"] * 2 + ["(1/3)"]), "SLOPE": rng.choice([f"L[{i}]"] * 3 + ["1"])}

    def filled(self, texts, operand=lambda: None):
        """Written text and meaning, with the same things in their slots."""
        shared = self.slots | {"v": self.rng.choice("xxy"), "w": self.rng.choice("xyz")}
        operands = {slot: operand() or [self.rng.choice(["x", "y", "(x - 1)", "(x*y)"])] * 2 for slot in "ab"}
        return [
            re.sub(r"#([A-Z]+|[a-z])", lambda slot, i=i: shared.get(slot[1]) or operands[slot[1]][i], text)
            for i, text in enumerate(texts)
        ]

    def pick(self, kinds):
        kind = self.rng.choice(list(kinds))
        return kind, self.rng.choice(rows(kinds[kind]))

    def paraphrase(self):
        self.draw_slots()
        return self.rng.choices([self.about_a_term, self.about_a_condition, self.spelled], [9, 5, 8])[0]()

    def about_a_term(self):
        rng, (kind, row) = self.rng, self.pick(TERMS)
        written, meaning = (f"({text})" for text in self.filled(row))
        use = rng.choices(["identity", "decoy", "inequality", "assumption"], [4, 3, 2, 3])[0]
        if use == "inequality":
            claim = self.compared(*self.pair(SCALAR, A="@", B=rng.choice("x1")))
        elif use == "decoy":
            swapped = re.sub(r"(?<=\[)\d(?=\])", lambda _: self.slots[rng.choice("IJ")], meaning)
            decoy = rng.choice([swapped, swapped, "0", f"{meaning} + 1", f"2*{meaning} + 10"])
            claim = f"@ {rng.choice(['==', '==', '<=', '>='])} {decoy}"
        else:
            claim = f"@ {rng.choice(['==', '==', '<=', '>='])} {meaning}"
        if use != "assumption":
            return self.case_of(
                kind, [claim.replace("@", written), claim.replace("@", meaning)], holds=use == "identity"
            )
        claim = rng.choice([claim, "@ == 0", "@ >= 0", "@ <= 1"])
        return self.assuming(kind, claim.replace("@", written), claim.replace("@", meaning))

    def about_a_condition(self):
        kind, row = self.pick(CONDITIONS)
        written, meaning = self.filled(row)
        # One function of a class says nothing about an assumption on all of them.
        is_instance = "a" in names_in(meaning) or kind == "an undeclared function or matrix"
        if is_instance or (self.rng.random() < 0.35 and "two conditions" not in kind):
            return self.case_of(kind, [written, meaning], holds=meaning == "x == x", is_instance=is_instance)
        return self.assuming(kind, written, meaning)

    def assuming(self, kind, written, meaning):
        rng, used = self.rng, sorted(names_in(written, meaning))
        edges = [[edge.replace("@", name) for edge in ON_NUMBERS] for name in used if name in ("x", "y", "z", "k", "r")]
        edges += [ON_ARRAYS[name] for name in used if name in ON_ARRAYS]
        chosen = [rng.choice(options) for options in rng.sample(edges, min(len(edges), rng.randint(1, 2)))]
        claim = " or ".join(chosen) or "x == 7"
        return self.case_of(kind, [claim, claim], [written, meaning])

    def ordinary(self, style, depth):
        """A term that can stand anywhere: a name, or something in brackets."""
        if depth <= 0:
            return [self.rng.choice("xxyyz2")] * 2
        written, meaning = self.filled(self.rng.choice(rows(ORDINARY[style])), lambda: self.ordinary(style, depth - 1))
        brackets = self.rng.choice(["({})", r"\left({}\right)", r"\bigl({}\bigr)"]) if style == "latex" else "({})"
        return brackets.format(written), f"({meaning})"

    def spelled(self):
        """The claim that a term in LaTeX, or as it is pasted from a page, equals its plain spelling."""
        rng, style = self.rng, self.rng.choice(["latex", "latex", "pasted"])
        kind, row, trailer, condition = style, rng.choice(rows(ORDINARY[style])), "", ""
        if (choice := rng.random()) < 0.5:
            kind, row = self.pick(IDIOMS[style])
        elif choice < 0.7:
            kind, (trailer, condition) = self.pick(TRAILERS[style])
        written, meaning = self.filled(row, lambda: self.ordinary(style, rng.randint(0, 1)))
        relation, spellings = rng.choice([("==", "=="), ("==", "=="), ("<=", r"\le≤"), (">=", r"\ge≥")])
        offset = "" if rng.random() < 0.75 else rng.choice([" + 1/1000", " - 1/1000"])
        symbol = spellings[:-1] if style == "latex" else spellings[-1]
        # With a side condition, `o` equals the term only where the condition holds.
        other = f"{meaning}{offset}" + " + x - max(x, 1)" * bool(condition)
        step = rng.choice([1, -1])
        claim = f" {symbol} ".join([written, "o"][::step])
        claim = f"${claim} {trailer}$" if style == "latex" else f"{claim}    {trailer}".strip()
        meant = f" {relation} ".join([meaning, other][::step])
        meant = f"implies({condition}, {meant})" if condition else meant
        return self.case_of(kind, [claim, meant], lets=[f"o = {other}"], holds=not offset)

    def case_of(self, kind, claim, assumption=(), *, lets=(), holds=False, is_instance=False):
        """`claim` and `assumption` are pairs: as written, and as meant."""
        written = [claim[0], *assumption[:1], *lets]
        used = names_in(*written) | {"k"} & names_in(claim[1])
        if "$" not in claim[0]:
            used |= {"G"} if "F" in used else set()
            lets = [*(let for name in LETS if name in used for let in self.filled([LETS[name]])[0].split("; ")), *lets]
        types = {name: self.filled([TYPES[name]])[0] for name in TYPES if name in used | names_in(*lets)}
        needed = names_in(*types.values()) - types.keys()
        types = {name: self.filled([TYPES[name]])[0] for name in TYPES if name in needed} | types
        table = {"claim": claim[0], "assume": list(assumption[:1]), "for": types, "let": list(lets)}
        core = {name: CORE[name] for name in CORE if name in {*types, *names_in(claim[1], *assumption[1:])}}
        meant = {"claim": self.in_core(claim[1]), "for": {name: kind for name, (kind, _) in core.items()}, "let": []}
        meant["assume"] = [*(x for _, more in core.values() for x in more), *map(self.in_core, assumption[1:])]
        if core.keys() & {"X", "Y"}:
            meant["for"]["law"] = "simplex(2)"
        is_instance |= bool(types.keys() & {"f", "h", "b", "O"})
        return Case(
            kind, table, meant=meant, renamed={"P.outcomes": "law"}, pools=POOLS, holds=holds, is_instance=is_instance
        )

    def in_core(self, text):
        text = re.sub(r"(\b(?:mu|g|q|L)|sort\(g\))\[([^]]+)\]", rf"\1[\2 - {self.first}]", text)
        text = re.sub(r"\bQ\[(\d)\]\[(\d)\]", r"Q[\1 - 1, \2 - 1]", text)
        text = re.sub(r"\bV\[(\d)\]\[(\d)\]", r"V[\1 - 1, \2]", text)
        return over_outcomes(re.sub(r"(\d)\.\.(\d)", r"range(\1, \2 + 1)", text), "2")
