"""Experiment 8: stability and normalised co-stability against width, for dense or convolutional ReLU networks.

Eq 7 puts the stability S(f) between the co-margin over a bound on L(g), from below, and a gradient walk, from above.
"""

import math
from itertools import pairwise, product

import numpy as np
import torch
from common import command_line, mean_and_error, new_figure, print_row, progress, save_figure
from images import IMAGE_SOURCES, image_shape, load_images
from torch import nn
from torch_mlp import accuracy, as_tensors, cross_entropy, minibatch

from lemmacheck import instruments
from lemmacheck.instruments.pytorch import Classifier

SIZES = {
    "quick": {"images": "digits", "widths": [16, 64], "seeds": 2, "training": 200, "epochs": 10, "attacked": 5},
    "full": {
        "images": "mnist",
        "widths": [32, 64, 128, 256, 512],
        "seeds": 3,
        "training": 4000,
        "epochs": 40,
        "attacked": 50,
    },
}
# An epoch of a convolutional network costs many times that of a dense one.
CONVOLUTIONAL_SIZE = {"widths": [32, 64, 128, 256], "training": 1500}
HIDDEN_LAYERS = 4
UNITS_PER_CHANNEL = 16
BATCH = 64
# The paper trains until this share of the training images is fitted.
FITTED = 0.99
MOST_TEST_IMAGES = 1000
BOUNDS = ["product of norms", "semidefinite bound"]


def dense(pixels, width, classes):
    shapes = pairwise([pixels, *[width] * HIDDEN_LAYERS, classes])
    return nn.Sequential(*(layer for shape in shapes for layer in (nn.Linear(*shape), nn.ReLU())))[:-1]


def convolutional(pixels, width, classes):
    """Two convolutions with average pooling, and one dense hidden layer. All three grow with `width`."""
    shape, channels = image_shape(pixels), width // UNITS_PER_CHANNEL
    layers = [nn.Unflatten(1, shape)]
    for inputs, outputs in pairwise([shape[0], 2 * channels, 2 * channels]):
        layers += [nn.Conv2d(inputs, outputs, 3, padding=1), nn.ReLU(), nn.AvgPool2d(2)]
    features = 2 * channels * (shape[1] // 4) ** 2
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(features, width), nn.ReLU(), nn.Linear(width, classes))


NETWORKS = {"dense": dense, "convolutional": convolutional}


@torch.no_grad()
def lipschitz_bounds(model, image):
    """By the product of norms, and with the semidefinite bound for the dense layers, which come last."""
    factor, matrices = 1.0, []
    for layer in model:
        if isinstance(layer, nn.Conv2d):
            factor *= instruments.convolution_norm(layer.weight.numpy(force=True), image.shape[-2:])
        elif isinstance(layer, nn.AvgPool2d):
            factor /= layer.kernel_size
        elif isinstance(layer, nn.Linear):
            matrices.append(layer.weight.numpy(force=True))
        image = layer(image)
    bounds = instruments.spectral_norm_product(matrices), instruments.semidefinite_lipschitz_bound(matrices, steps=30)
    return [factor * bound for bound in bounds]


def fit(model, train, most_epochs):
    optimiser = torch.optim.Adam(model.parameters(), lr=0.002)
    for _ in range(most_epochs):
        for batch in zip(*(part.split(BATCH) for part in minibatch(train, len(train[1]))), strict=True):
            optimiser.zero_grad()
            cross_entropy(model, batch).backward()
            optimiser.step()
        if accuracy(model, train) >= FITTED:
            break


def study(network, width, seed, images, size):
    torch.manual_seed(seed)
    rows = np.random.default_rng(seed).permutation(len(images[1]))[: size["training"] + MOST_TEST_IMAGES]
    train, test = (as_tensors([part[each] for part in images]) for each in np.split(rows, [size["training"]]))
    model = network(train[0].shape[1], width, int(images[1].max()) + 1)
    fit(model, train, size["epochs"])
    classifier, targets = Classifier(model), test[0][: size["attacked"]].numpy()
    walk = instruments.gradient_walk(classifier, classifier.gradient, targets, halvings=12)
    bounds, scores = lipschitz_bounds(model, test[0][:1]), classifier(targets)
    return {
        "p/(nd)": sum(parameter.numel() for parameter in model.parameters()) / train[0].numel(),
        "training accuracy": accuracy(model, train),
        "test accuracy": accuracy(model, test),
        "walks that fail": walk.failure_rate,
        "gradient walk": math.nan if walk.stability is None else walk.stability.value,
        **{name: instruments.margin_lower_bounds(scores, L).mean() for name, L in zip(BOUNDS, bounds, strict=True)},
    }


def state_findings(results, widths):
    print(f"{'Width':<28}" + "".join(f"{width:>18}" for width in widths))
    for name, values in results.items():
        print_row(name, values)
    for name in ("gradient walk", *BOUNDS):
        ratio, error = mean_and_error(results[name][:, -1] / results[name][:, 0])
        print(f"From width {widths[0]} to {widths[-1]}, S(f) by the {name} is multiplied by {ratio:.2f} ± {error:.2f}.")


def draw(results, widths, network):
    figure, (stability, fitted) = new_figure(columns=2)
    stability.errorbar(widths, *mean_and_error(results["gradient walk"]), marker=".", label="above: gradient walk")
    for name in BOUNDS[::-1]:
        stability.errorbar(widths, *mean_and_error(results[name]), marker=".", label=f"below: co-margin / {name}")
    for name in ("training accuracy", "test accuracy"):
        fitted.errorbar(widths, *mean_and_error(results[name]), marker=".", label=name)
    stability.set(ylabel="S(f)", ylim=(0, None), title=f"Bounds on stability, {network}")
    figure.legend(*stability.get_legend_handles_labels(), loc="outside lower left", ncols=2, frameon=False)
    fitted.legend(frameon=False)
    for panel in (stability, fitted):
        panel.set(xscale="log", xlabel="width")
        panel.set_xticks(widths, labels=widths)
        panel.minorticks_off()
    return figure


def main():
    parser = command_line(__doc__)
    parser.add_argument("--images", help=f"{IMAGE_SOURCES} (default: mnist, or digits at the quick size)")
    parser.add_argument("--network", choices=list(NETWORKS), default="dense", help="(default: %(default)s)")
    options = parser.parse_args()
    size = SIZES[options.size]
    if (options.network, options.size) == ("convolutional", "full"):
        size = size | CONVOLUTIONAL_SIZE
    images = load_images(options.images or size["images"])
    size = size | {"training": min(size["training"], len(images[1]) * 4 // 5)}
    if size["training"] < BATCH:
        parser.error(f"this needs at least {BATCH * 5 // 4} images, but there are {len(images[1])}")
    print(f"{size['training']:,} training images of {images[0].shape[1]:,} pixels; {size['seeds']} seeds.")
    cases = list(product(range(size["seeds"]), size["widths"]))
    runs = [study(NETWORKS[options.network], width, seed, images, size) for seed, width in progress(cases, "networks")]
    results = {name: np.reshape([run[name] for run in runs], (size["seeds"], -1)) for name in runs[0]}
    state_findings(results, size["widths"])
    save_figure(draw(results, size["widths"], options.network), options.out, f"co_stability_{options.network}")


if __name__ == "__main__":
    main()
