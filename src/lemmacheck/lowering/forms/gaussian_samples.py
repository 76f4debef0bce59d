"""An i.i.d. Gaussian sample: entry by entry where its size is a small number, and otherwise through its sum alone."""

from collections.abc import Callable, Sequence

from lemmacheck.errors import ClaimError
from lemmacheck.syntax.building import ZERO, literal, minus, power, times, total
from lemmacheck.syntax.tree import Call, Each, Expr, Loop, Name, Number, call, free_names, rewrite

_MOST_ENTRIES = 16


class GaussianSamples:
    def __init__(self, new_gaussian: Callable[[str, Expr, Expr], Expr]) -> None:
        """`new_gaussian` takes a name, a mean and a variance."""
        self.new_gaussian = new_gaussian
        self.sizes: dict[str, Expr] = {}
        self.sums: dict[str, Expr] = {}
        self.entries: dict[str, Sequence[Expr]] = {}

    def declare(self, name: str, size: Expr, mean: Expr, variance: Expr) -> None:
        self.sizes[name], count = size, literal(size) or 0
        if 0 < count <= _MOST_ENTRIES:
            self.entries[name] = [self.new_gaussian(f"{name}{i}", mean, variance) for i in range(count)]
            self.sums[name] = total(self.entries[name])
        else:
            self.sums[name] = self.new_gaussian(name, times(size, mean), times(size, variance))

    def written_out(self, expr: Expr) -> Expr:
        result = rewrite(expr, self.replaced) if self.sizes else expr
        if stray := [name for name in free_names(result) if name.name in self.sizes]:
            remedy = f"Take its sum or mean. With a size of at most {_MOST_ENTRIES}, S[0] and norm(S)^2 work too."
            raise ClaimError(f"cannot use the Gaussian sample `{stray[0].name}` in this way", remedy, stray[0].place)
        return result

    def replaced(self, expr: Expr, bound: frozenset[str]) -> Expr:
        match expr:
            case Call("sum" | "mean" as head, (terms,)) if name := self.sample_in(terms):
                return self.sums[name] if head == "sum" else call("/", self.sums[name], self.sizes[name])
            case Call("index", (Name(name), position)) if (i := literal(position)) is not None:
                return self.entries[name][i] if 0 <= i < len(self.entries.get(name, ())) else expr
            case Call("^", (Call("norm", (Name(name),)), Number(2))) | Call(
                "sum", (Call("^", (Name(name), Number(2))),)
            ):
                return total(power(entry, 2) for entry in self.entries[name]) if name in self.entries else expr
        return expr

    def sample_in(self, terms: Expr) -> str | None:
        """The sample whose entries these are: S itself, or S[i] for i in range(n)."""
        match terms:
            case Name(name) if name in self.sizes:
                return name
            case Each(Call("index", (Name(name), position)), (Loop(index, Call("range", (*start, stop)), ()),)):
                first = start[0] if start else ZERO
                is_whole = len(start) < 2 and self.sizes.get(name) == minus(stop, first)
                return name if is_whole and position == minus(Name(index), first) else None
        return None
