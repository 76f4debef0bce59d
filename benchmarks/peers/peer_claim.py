"""What every peer shares: the parsed claim, and a way to run a function under a hard time limit."""

import ast
import math
import multiprocessing
import os
import re
import signal
from fractions import Fraction

import oracle

SQUARE = ("symmetric", "psd", "pd")


class Unsupported(Exception):
    pass


def parse(text):
    """Decimals become quotients of integers, so that they stay exact."""
    if "~" in text:
        raise Unsupported("asymptotic claim")
    text = text.replace("^", "**").replace("\n", " ").strip()

    class Decimals(ast.NodeTransformer):
        def visit_Constant(self, node):
            if not isinstance(node.value, float):
                return node
            x = Fraction(ast.get_source_segment(text, node))
            return ast.BinOp(ast.Constant(x.numerator), ast.Div(), ast.Constant(x.denominator))

    return Decimals().visit(ast.parse(text, mode="eval").body)


def called(node):
    return node.func.id if isinstance(node, ast.Call) else None


def free(node):
    if isinstance(node, ast.Name):
        return {node.id}
    if isinstance(node, (ast.GeneratorExp, ast.ListComp)):
        names = free(node.elt)
        for loop in reversed(node.generators):
            names = names.union(*map(free, loop.ifs)) - free(loop.target) | free(loop.iter)
        return names
    return set().union(*map(free, node.args if called(node) else ast.iter_child_nodes(node)))


def conjuncts(node):
    if isinstance(node, ast.BoolOp) and isinstance(node.op, ast.And):
        return [c for part in node.values for c in conjuncts(part)]
    return [node]


class Claim:
    """Reads `for`, `let`, `assume` and `claim`, and nothing else."""

    def __init__(self, table):
        self.lets = {}
        for line in table.get("let", []):
            head, body = line.split("=", 1)
            name, *params = re.findall(r"\w+", head)
            self.lets[name] = params, parse(body)
        self.assume = [c for text in table.get("assume", []) for c in conjuncts(parse(text))]
        self.goal = parse(table["claim"])
        while called(self.goal) == "implies":
            self.assume += conjuncts(self.goal.args[0])
            self.goal = self.goal.args[1]
        self.types = {}
        for name, text in table.get("for", {}).items():
            kind, *dims = re.findall(r"\w+", text)
            self.types[name] = kind, dims * (2 if kind in SQUARE else 1)
        self.sizes = sorted({d for _, dims in self.types.values() for d in dims if not d.isdigit()})
        self.types |= {n: ("int", []) for n in self.sizes}
        names = free(self.goal).union(
            *map(free, self.assume), *(free(body) - set(ps) for ps, body in self.lets.values())
        )
        self.types |= {n: ("real", []) for n in sorted(names - {*self.types, *self.lets, "pi", "e", "inf"})}
        self.ints = [n for n, (kind, _) in self.types.items() if kind == "int"]
        self.equalities = any(isinstance(n, ast.Eq) for a in self.assume for n in ast.walk(a))
        self.bounds = {n: [1 if n in self.sizes else -math.inf, math.inf] for n in self.types}
        for node in self.assume * 2:
            self.read_bounds(node)

    def shape(self, name, ints):
        return tuple(int(d) if d.isdigit() else ints[d] for d in self.types[name][1])

    def read_bounds(self, node):
        """Closed float bounds from chains such as 0 < mu <= L, abs(x) <= 1 or all(x[i] > 0 for i in range(n))."""
        entry = None
        if called(node) == "all" and len(loops := getattr(node.args[0], "generators", [])) == 1 and not loops[0].ifs:
            entry, node = (ast.unparse(loops[0].target), ast.unparse(loops[0].iter)), node.args[0].elt
        if not isinstance(node, ast.Compare):
            return

        def variable(x):
            if isinstance(x, ast.Subscript) and entry and (name := ast.unparse(x.value)) in self.types:
                whole = [(ast.unparse(x.slice), f"range({d})") for d in self.types[name][1][:1]]
                return name if entry in whole else None
            return x.id if isinstance(x, ast.Name) and x.id in self.types and not entry else None

        def limit(x, side):
            if name := variable(x):
                return self.bounds[name][side]
            if free(x) <= {"pi", "e"} - {*self.types, *self.lets} and not any(
                called(n) in self.lets for n in ast.walk(x)
            ):
                return float(oracle.value(ast.unparse(x)))
            return (-math.inf, math.inf)[side]

        terms = [node.left, *node.comparators]
        for op, a, b in zip(node.ops, terms, terms[1:], strict=False):
            if isinstance(op, (ast.Eq, ast.NotEq)):
                continue
            small, big = (a, b) if isinstance(op, (ast.Lt, ast.LtE)) else (b, a)
            strict, lo, hi = isinstance(op, (ast.Lt, ast.Gt)), limit(small, 0), limit(big, 1)
            self.narrow(variable(big), lo, math.inf, strict)
            self.narrow(variable(small), -math.inf, hi, strict)
            if called(small) in ("abs", "norm"):
                self.narrow(variable(small.args[0]), -hi, hi, strict)

    def narrow(self, name, lo, hi, strict):
        if name is None:
            return
        if name in self.ints:
            lo = lo if math.isinf(lo) else math.floor(lo) + 1 if strict else math.ceil(lo)
            hi = hi if math.isinf(hi) else math.ceil(hi) - 1 if strict else math.floor(hi)
        self.bounds[name] = [max(self.bounds[name][0], lo), min(self.bounds[name][1], hi)]

    def window(self, name, width):
        """The variable's bounds, each infinite side cut off `width` away from the other side or from zero."""
        lo, hi = self.bounds[name]
        return (min(hi, 0) - width if math.isinf(lo) else lo), (max(lo, 0) + width if math.isinf(hi) else hi)


def isolated(function, seconds):
    """function() in a forked process; None if it dies or runs out of time."""
    here, there = multiprocessing.Pipe()
    if (pid := os.fork()) == 0:
        try:
            there.send((function(), None))
        except Exception as error:
            there.send((None, error))
        finally:
            os._exit(0)
    there.close()
    try:
        result, error = here.recv() if here.poll(max(seconds, 0)) else (None, None)
    except EOFError:
        return None
    finally:
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)
    if error:
        raise error
    return result
