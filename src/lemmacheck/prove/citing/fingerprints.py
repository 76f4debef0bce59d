"""A number for each term, the same for terms that are equal by the laws of arithmetic (Martin 1971).

Variables get fixed values in a prime field, and any other function is a hash of its arguments. It only guides matching.
"""

import zlib
from collections.abc import Callable, Mapping
from typing import TypeAlias

from lemmacheck.prove.problems import ends_of
from lemmacheck.syntax.building import literal
from lemmacheck.syntax.tree import Call, Compare, Constant, Each, Expr, Name, Number, Use

# For a name its number, and for `name[]` the number of its entry at a position.
Values: TypeAlias = Mapping[str, int | Callable[[int], int]]

_PRIME = (1 << 61) - 1
_SYMMETRIC = ("min", "max", "dot", "dist", "tv", "and", "or", "Cov", "H")


def _hashed(name: str, *numbers: int) -> int:
    return pow(hash((zlib.crc32(name.encode()), *numbers)), 5, _PRIME)


def fingerprint(expr: Expr, values: Values, depth: int = 0) -> int:
    def of(part: Expr) -> int:
        return fingerprint(part, values, depth)

    match expr:
        case Name(name):
            return value if isinstance(value := values.get(name), int) else _hashed(name)
        case Number(number):
            return number.numerator * pow(number.denominator, -1, _PRIME) % _PRIME
        case Call("+", (a, b)):
            return (of(a) + of(b)) % _PRIME
        case Call("-", (a, b)):
            return (of(a) - of(b)) % _PRIME
        case Call("neg", (a,)):
            return -of(a) % _PRIME
        case Call("*", (a, b)):
            return of(a) * of(b) % _PRIME
        case Call("/", (a, b)):
            return of(a) * pow(of(b) or 1, -1, _PRIME) % _PRIME
        case Call("^", (Constant("e"), x)):
            return _hashed("exp", of(x))
        case Call("^", (base, exponent)) if (k := literal(exponent)) is not None:
            return pow(of(base) or 1, k, _PRIME)
        case Call("index", (Name(name), at)) if callable(entry := values.get(f"{name}[]")):
            return entry(of(at))
        case Call("P", (Compare(terms, ("<" | ">" as relation,)),)):
            return of(Call("P", (Compare(terms, (f"{relation}=",)),)))
        case Call("abs" | "norm" as head, (x,)):
            return _hashed(head, of(x) ** 2 % _PRIME)
        case Call(head, args):
            return _hashed(head, *(sorted(map(of, args)) if head in _SYMMETRIC else map(of, args)))
        case Use(name, args):
            return _hashed("()", of(Name(name)), *map(of, args))
        case Compare((a, b), (relation,)):
            gap = (of(a) - of(b)) * (-1 if ">" in relation else 1) % _PRIME
            return _hashed(relation.replace(">", "<"), gap if relation not in ("==", "!=") else gap**2 % _PRIME)
        case Compare(terms, relations):
            return _hashed("".join(relations), *map(of, terms))
        case Each(body, loops):
            inner, found = dict(values), []
            for level, loop in enumerate(loops, depth + 1):
                # An index counts from the start of its range, so that a shifted range changes nothing.
                first, last = (fingerprint(end, inner, level) for end in ends_of(loop.source) or (loop.source,) * 2)
                found.append((last - first) % _PRIME if ends_of(loop.source) else first)
                inner[loop.name] = (_hashed("`", level) + first) % _PRIME
                found += [fingerprint(test, inner, level) for test in loop.filters]
            return _hashed("[]", fingerprint(body, inner, depth + len(loops)), *found)
    return _hashed(repr(expr))
