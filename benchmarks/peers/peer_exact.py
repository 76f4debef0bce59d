"""The symbolic peers: z3 and cvc5."""

import functools
import importlib
import itertools
import math

import numpy as np
from peer_claim import isolated
from peer_terms import And, Instance, Not, Term, Unroll, known, subterms

TRANSCENDENTAL = {"exp", "log", "sin", "cos", "tan", "atan", "sinh", "cosh", "tanh", "pi"}
CONNECTIVES = ("and", "or", "not", "<", "<=", "=")


def unrolled(decide, claim, link, names=None):
    """Decides every instance, small ones first, in passes that each give the open ones more time."""
    names = names or claim.sizes
    ranges = []
    for name in names:
        lo, hi = claim.bounds[name]
        lo = min(0, hi) if math.isinf(lo) else lo
        ranges.append(range(lo, min(hi, max(6, lo + 5)) + 1))
    todo = [dict(zip(names, ns, strict=False)) for ns in sorted(itertools.product(*ranges), key=sum)]
    complete = all([r.start, r.stop - 1] == claim.bounds[n] for n, r in zip(names, ranges, strict=False))
    stuck = False
    for share in (1 / 8, 1 / 2, 1):
        for fixed in list(todo):
            seconds = link.left() if len(todo) == 1 else link.seconds * share
            try:
                answer, witness = isolated(lambda: decide(Instance(claim, fixed), seconds), seconds) or (
                    "timeout",
                    None,
                )
            except Unroll as more:
                return unrolled(decide, claim, link, names + sorted(more.args[0]))
            if answer == "unsat":
                link.tell("instance", fixed)
            elif witness:
                link.tell("failure" if answer == "sat" else "hint", functools.partial(list, [witness]))
                link.tell("report")
            if answer != "timeout":
                todo.remove(fixed)
                stuck |= answer != "unsat"
    if not todo and not stuck:
        link.tell("proved" if complete else "bounded")


def smtlib(instance, dialect, relax):
    """(script, the name of each variable's term, the operators used). `relax` declares the ints as reals."""
    query, lines, names, truths = And(instance.facts, Not(instance.goal)), [], {}, set()

    def text(x, truth=False):
        if isinstance(x, Term):
            return names[x] if truth or x not in truths else f"(ite {names[x]} 1.0 0.0)"
        if truth:
            return "true" if x else "false"
        return (
            f"(- {text(-x)})"
            if x < 0
            else f"{int(x)}.0"
            if x.denominator == 1
            else f"(/ {x.numerator}.0 {x.denominator}.0)"
        )

    def auxiliary(name, definition):
        lines.extend([f"(declare-const {name} Real)", f"(assert {definition})"])

    terms = subterms(query, *(x for value in instance.values.values() for x in np.ravel(value)))
    for i, t in enumerate(terms):
        name = names[t] = f"t{i}"
        if t.op in ("real", "int"):
            lines.append(f"(declare-const {name} {'Real' if relax else t.op.title()})")
            names[t] = name if relax or t.op == "real" else f"(to_real {name})"
            continue
        if t.op in CONNECTIVES or (t.op == "ite" and truths.issuperset(t.args[1:])):
            truths.add(t)
        xs = [
            text(x, t.op in ("and", "or", "not") or (t.op == "ite" and (k == 0 or t in truths)))
            for k, x in enumerate(t.args)
        ]
        if t.op == "root":
            auxiliary(
                name, f"(and (>= {name} 0.0) (=> (>= {xs[0]} 0.0) (= {xs[0]} (* {' '.join([name] * t.args[1])}))))"
            )
        elif t.op == "log" and "log" not in dialect:
            auxiliary(name, f"(=> (> {xs[0]} 0.0) (= {xs[0]} (exp {name})))")
        else:
            body = dialect[t.op].format(*xs) if t.op in dialect else f"({t.op} {' '.join(xs)})"
            lines.append(f"(define-fun {name} () {'Bool' if t in truths else 'Real'} {body})")
    return (
        "\n".join([*lines, f"(assert {text(query, True)})"]),
        names,
        {t.op for t in terms} - ({"int"} if relax else set()),
    )


Z3 = {
    "abs": "(ite (< {0} 0.0) (- {0}) {0})",
    "min": "(ite (< {0} {1}) {0} {1})",
    "max": "(ite (< {0} {1}) {1} {0})",
    "floor": "(to_real (to_int {0}))",
    "pi": "pi",
}
Z3_LOG = Z3 | {"log": "(log {0})"}
CVC5 = Z3 | {
    "pi": "real.pi",
    "atan": "(arctan {0})",
    "sinh": "(/ (- (exp {0}) (exp (- {0}))) 2.0)",
    "cosh": "(/ (+ (exp {0}) (exp (- {0}))) 2.0)",
    "tanh": "(- 1.0 (/ 2.0 (+ (exp (* 2.0 {0})) 1.0)))",
}


def smt(check, dialects, instance, seconds):
    if known(query := And(instance.facts, Not(instance.goal))) and not query:
        return "unsat", None

    def ask(relax):
        for dialect in dialects:  # if z3 gives up on its own log, it gets log through exp
            script, names, ops = smtlib(instance, dialect, relax)
            answer, value = check(script, ops)
            if answer != "unknown" or "log" not in ops:
                break
        if answer != "sat" or relax:
            return answer, None
        show = np.vectorize(
            lambda x: str(x) if known(x) else value(names[x].removeprefix("(to_real ").rstrip(")"), x.op), otypes="O"
        )
        return "maybe" if instance.loose else "sat", {
            n: show(np.array(x, dtype=object)).tolist() for n, x in instance.values.items()
        }

    # Non-linear integer arithmetic is the solvers' weak side, and a proof over the reals covers the ints.
    if any(t.op == "int" for t in subterms(query)) and isolated(lambda: ask(True), seconds / 3) == ("unsat", None):
        return "unsat", None
    return ask(False)


def z3_check(script, ops):
    import z3

    solver = z3.Solver()
    solver.from_string(script)

    def value(name, kind):
        x = solver.model().eval((z3.Int if kind == "int" else z3.Real)(name), model_completion=True)
        return (
            x.approx(290).as_string()
            if z3.is_algebraic_value(x)
            else x.as_string()
            if z3.is_rational_value(x)
            else str(x)
        )

    return str(solver.check()), value


def cvc5_check(script, ops):
    import cvc5

    manager = cvc5.TermManager()
    solver = cvc5.Solver(manager)
    solver.setOption("produce-models", "true")
    logic = "QF_N" + ("IRA" if ops & {"int", "floor"} else "RA") + ("T" if ops & TRANSCENDENTAL else "")
    parser = cvc5.InputParser(solver)
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, f"(set-logic {logic})\n{script}", "claim")
    while not (command := parser.nextCommand()).isNull():
        if error := command.invoke(solver, parser.getSymbolManager()).strip():
            raise RuntimeError(error)

    def value(name, kind):
        x = solver.getValue(next(t for t in parser.getSymbolManager().getDeclaredTerms() if str(t) == name))
        if not x.isRealAlgebraicNumber():
            return str(x.getRealValue()) if x.isRealValue() else str(x)
        y = manager.mkVar(manager.getRealSort(), "y")
        polynomial = x.getRealAlgebraicNumberDefiningPolynomial(y)
        lo, hi = (
            x.getRealAlgebraicNumberLowerBound().getRealValue(),
            x.getRealAlgebraicNumberUpperBound().getRealValue(),
        )

        def at(t, v):
            parts = [at(c, v) for c in t]
            return (
                v
                if t == y
                else t.getRealValue()
                if not parts
                else sum(parts)
                if t.getKind() == cvc5.Kind.ADD
                else math.prod(parts)
            )

        rising = at(polynomial, hi) > 0
        for _ in range(960):
            lo, hi = (lo, mid) if (at(polynomial, mid := (lo + hi) / 2) > 0) == rising else (mid, hi)
        return str(lo)

    result = solver.checkSat()
    return "sat" if result.isSat() else "unsat" if result.isUnsat() else "unknown", value


def warm_up(name):
    module = importlib.import_module(name)
    if name == "z3":
        module.main_ctx()


z3 = functools.partial(unrolled, functools.partial(smt, z3_check, [Z3_LOG, Z3]))
cvc5 = functools.partial(unrolled, functools.partial(smt, cvc5_check, [CVC5]))
