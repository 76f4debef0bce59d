"""Experiment 11: does SD rank the generalisation gap of a small transformer over learning rates and batch sizes?

A one-layer causal transformer learns to predict the next character of a short text, by plain SGD.
"""

from itertools import product
from pathlib import Path
from pydoc_data.topics import topics

import numpy as np
import torch
from common import command_line, mean_and_error, new_figure, progress, save_figure
from sharpness_grid import ESTIMATORS, coefficients
from torch import nn
from torch_mlp import minibatch, sgd_step

from lemmacheck.instruments import lanczos_spectra
from lemmacheck.instruments.pytorch import hessians

SIZES = {
    "quick": {"seeds": 2, "grid": 2, "width": 4, "steps": 5, "runs": 2, "lanczos": 6},
    "full": {"seeds": 3, "grid": 4, "width": 16, "steps": 600, "runs": 4, "lanczos": 60},
}
CONTEXT = 16
TRAINING_PASSAGES = 128
TEST_PASSAGES = 512
# The rarer characters share the last token.
VOCABULARY = 32
MEASURES = [*ESTIMATORS, "sharpness", "trace"]


class Transformer(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.tokens, self.places = nn.Embedding(VOCABULARY, width), nn.Parameter(torch.randn(CONTEXT, width) / 4)
        self.block = nn.TransformerEncoderLayer(width, 2, 4 * width, 0, "gelu", batch_first=True, norm_first=True)
        self.head = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, VOCABULARY))
        self.mask = nn.Transformer.generate_square_subsequent_mask(CONTEXT)

    def forward(self, tokens):
        return self.head(self.block(self.tokens(tokens) + self.places, self.mask, is_causal=True))


def next_token_loss(model, batch):
    return nn.functional.cross_entropy(model(batch[0]).flatten(0, 1), batch[1].flatten())


def passages_of(text):
    """Passages that do not overlap, and the same moved on by one character."""
    _, characters, counts = np.unique(list(text), return_inverse=True, return_counts=True)
    ranks = np.argsort(np.argsort(-counts, kind="stable"))
    passages = torch.tensor(np.minimum(ranks[characters], VOCABULARY - 1)).unfold(0, CONTEXT + 1, CONTEXT + 1)
    return passages[:, :-1], passages[:, 1:]


def measure(data, seed, rate, batch_size, size):
    torch.manual_seed(seed)
    drawn = minibatch(data, TRAINING_PASSAGES + TEST_PASSAGES)
    train, test = zip(*(part.tensor_split([TRAINING_PASSAGES]) for part in drawn), strict=True)
    model = Transformer(size["width"])
    for _ in range(size["steps"]):
        sgd_step(model, minibatch(train, batch_size), rate, next_token_loss)
    batches = [minibatch(train, batch_size) for _ in range(size["runs"])]
    spectra = lanczos_spectra(hessians(model, next_token_loss, batches), steps=size["lanczos"], seed=seed)
    found = {name: estimator(spectra, rate) for name, estimator in ESTIMATORS.items()}
    training_loss, test_loss = (next_token_loss(model, part).item() for part in (train, test))
    return {name: each.value for name, each in found.items()} | {
        "N": spectra.size,
        "error of SD": found["SD by rank"].error,
        "sharpness": spectra.top_eigenvalue().value,
        "η·sharpness": rate * spectra.top_eigenvalue().value,
        "trace": spectra.trace().value,
        "training loss": training_loss,
        "gap": test_loss - training_loss,
    }


def state_findings(results, table):
    gaps = results["gap"]
    print(f"{gaps.size} networks of N = {results['N'].max():,} parameters; ± is over {len(gaps)} seeds.")
    for name in ("training loss", "gap", "η·sharpness", "SD by rank", "error of SD"):
        print(f"{name} runs from {results[name].min():.4g} to {results[name].max():.4g}")
    print(f"\n{'Against the loss gap':<22}" + "".join(f"{title:>15}" for title in ("τ", "ψ, rate", "ψ, batch", "Ψ")))
    for name, (means, errors) in table.items():
        print(f"{name:<22}" + "".join(f"{m:>+8.2f} ± {e:.2f}" for m, e in zip(means, errors, strict=True)))


def draw(results, table, rates):
    figure, (scatter, ranks) = new_figure(columns=2)
    (dimensions, dimension_errors), (gaps, gap_errors) = (mean_and_error(results[key]) for key in ("SD by rank", "gap"))
    for row, rate in enumerate(rates):
        scatter.errorbar(
            dimensions[row], gaps[row], gap_errors[row], dimension_errors[row], ".-", label=f"η = {rate:.2g}"
        )
    scatter.set(xlabel="SD by rank", ylabel="loss gap", title="One point per batch size")
    scatter.legend(frameon=False)
    means, errors = np.array(list(table.values()))[:, :, 0].T
    ranks.barh(MEASURES, means, xerr=errors)
    ranks.set(xlabel="Kendall's τ against the gap", xlim=(-1, 1))
    ranks.invert_yaxis()
    return figure


def main():
    parser = command_line(__doc__)
    parser.add_argument("--text", type=Path, help="a UTF-8 text file (default: Python's help pages)")
    options = parser.parse_args()
    try:
        words = (options.text.read_text("utf-8") if options.text else " ".join(topics.values())).lower().split()
    except (OSError, ValueError) as error:
        parser.error(f"--text: {error}")
    text, least = " ".join(words), (TRAINING_PASSAGES + TEST_PASSAGES) * (CONTEXT + 1)
    if len(text) < least:
        parser.error(f"--text needs at least {least:,} characters, but it has {len(text):,}")
    size, data = SIZES[options.size], passages_of(text)
    rates = np.geomspace(0.1, 0.8, size["grid"]).tolist()
    axes = range(size["seeds"]), rates, np.geomspace(4, 32, size["grid"]).round().astype(int).tolist()
    runs = [measure(data, *case, size) for case in progress(list(product(*axes)), "networks")]
    results = {name: np.reshape([run[name] for run in runs], [len(axis) for axis in axes]) for name in runs[0]}
    table = {name: mean_and_error(list(map(coefficients, results[name], results["gap"]))) for name in MEASURES}
    state_findings(results, table)
    save_figure(draw(results, table, rates), options.out, "transformer_grid")


if __name__ == "__main__":
    main()
