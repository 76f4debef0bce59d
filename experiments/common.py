"""What the experiments share: the command line, progress, error bars and figures."""

import argparse
from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike, NDArray
from tqdm import tqdm

Item = TypeVar("Item")


def command_line(description: str | None) -> argparse.ArgumentParser:
    """A parser with `--size` and `--out`, to which an experiment adds its own options."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--size", choices=["quick", "full"], default="full", help="seconds or minutes (default: full)")
    parser.add_argument("--out", type=Path, default=Path("results"), help="folder for the figure (default: results)")
    return parser


def progress(items: Iterable[Item], label: str, total: int | None = None) -> Iterable[Item]:
    """`items`, with a progress bar on standard error."""
    return tqdm(items, desc=label, total=total, mininterval=1)


def mean_and_error(values: ArrayLike, axis: int = 0) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The mean over seeds, which lie along `axis`, and its standard error. It needs two seeds or more."""
    array = np.asarray(values, dtype=np.float64)
    return array.mean(axis), array.std(axis, ddof=1) / np.sqrt(array.shape[axis])


def print_row(title: str, values: ArrayLike) -> None:
    """One cell for each column of `values`, whose rows are seeds."""
    cells = ["none" if np.isnan(m) else f"{m:.3f} ± {e:.3f}" for m, e in zip(*mean_and_error(values), strict=True)]
    print(f"{title:<28}" + "".join(f"{cell:>18}" for cell in cells))


def new_figure(columns: int = 1, rows: int = 1) -> tuple[Figure, list]:
    """A figure in the experiments' common size, and its panels in reading order."""
    figure = Figure(figsize=(4.2 * columns, 3.5 * rows), layout="constrained")
    panels = list(figure.subplots(rows, columns, squeeze=False).flat)
    for panel in panels:
        panel.spines[["top", "right"]].set_visible(False)
    return figure, panels


def save_figure(figure: Figure, out: Path, name: str) -> Path:
    """Write `out/name.png` and say where it went."""
    out.mkdir(parents=True, exist_ok=True)
    path = out / f"{name}.png"
    figure.savefig(path, dpi=90)
    print(f"Figure: {path}")
    return path
