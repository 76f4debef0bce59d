"""The Hessian of a language model on a few tokens, with shorter vectors and cheaper products, and the same spectrum.

The gradient in a weight matrix is a sum of products a·bᵀ, one for each token, of the layer's input and the gradient at
its output. A Hessian-vector product is then a sum of terms a·ḃᵀ + ȧ·bᵀ. With U and V orthonormal bases of all the a
and all the b, it has the form U·Aᵀ·(I - V·Vᵀ) + B·Vᵀ, and the Hessian is 0 on all that is orthogonal to such
matrices. So A and B can stand for the weights.
"""

from collections import defaultdict
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

import torch
from torch import nn
from transformers.pytorch_utils import Conv1D

from lemmacheck.instruments.pytorch import hessian

LAYERS = (nn.Linear, nn.Embedding, Conv1D)


class Change(nn.Module):
    """What A and B add to one weight matrix, which several layers may share."""

    def __init__(self, u, v):
        super().__init__()
        self.u, self.v = u, v
        self.a, self.b = nn.Parameter(u.new_zeros(len(v), u.shape[1])), nn.Parameter(u.new_zeros(len(u), v.shape[1]))

    def added(self, layer, inputs, output):
        left, right = torch.cat([self.u, self.b], 1), torch.cat([self.a - self.v @ (self.v.T @ self.a), self.v], 1)
        if isinstance(layer, nn.Embedding):
            return output + left[inputs[0]] @ right.T
        first, second = (right, left) if isinstance(layer, nn.Linear) else (left, right)
        return output + inputs[0] @ first @ second.T


def changes_of(model, loss, batch, layers):
    """A `Change` for each weight that it shortens."""
    calls, seen = [], defaultdict(lambda: ([], []))
    with ExitStack() as hooks:
        for layer in layers:
            hooks.enter_context(layer.register_forward_hook(lambda *call: calls.append(call)))
        value = loss(model, batch)
    slopes = torch.autograd.grad(value, [output for _, _, output in calls], materialize_grads=True)
    for (layer, (given, *_), _), slope in zip(calls, slopes, strict=True):
        if isinstance(layer, nn.Embedding):
            # Tokens do not move with the weights, so there is no term ȧ·bᵀ.
            sides = nn.functional.one_hot(given, layer.num_embeddings).to(slope), slope[:0]
        else:
            sides = (slope, given) if isinstance(layer, nn.Linear) else (given, slope)
        for vectors, side in zip(seen[layer.weight], sides, strict=True):
            vectors.append(side.detach().flatten(0, -2))
    changes = {}
    for weight, sides in seen.items():
        rows, columns = map(torch.cat, sides)
        if len(rows) / weight.shape[0] + len(columns) / weight.shape[1] < 1 / 2:
            changes[weight] = Change(torch.linalg.qr(rows.T).Q, torch.linalg.qr(columns.T).Q)
    return changes


def gradient_norms(value, groups):
    slopes = iter(torch.autograd.grad(value, [part for group in groups for part in group], materialize_grads=True))
    return torch.tensor([sum(next(slopes).square().sum().item() for _ in group) for group in groups]).sqrt()


def compressed_hessian(model, loss, batch):
    """An operator for `lanczos_spectra(..., steps=)`. The model must be in evaluation mode, on the batch's device."""
    size = sum(parameter.numel() for parameter in model.parameters() if parameter.requires_grad)
    layers = [layer for layer in model.modules() if type(layer) in LAYERS and layer.weight.requires_grad]
    if not (changes := changes_of(model, loss, batch, layers)):
        return hessian(model, loss, batch)
    whole = gradient_norms(loss(model, batch), [[weight] for weight in changes])
    with ExitStack() as undo:
        for layer in (layer for layer in layers if layer.weight in changes):
            undo.enter_context(layer.register_forward_hook(changes[layer.weight].added))
            undo.callback(layer.weight.requires_grad_)
            layer.weight.requires_grad_(False)
        kept = gradient_norms(loss(model, batch), [[change.a, change.b] for change in changes.values()])
        # They differ if the model also uses a weight outside its layer.
        if torch.allclose(kept, whole, rtol=1e-3, atol=0):
            short = hessian(nn.ModuleList([model, *changes.values()]), lambda _, batch: loss(model, batch), batch)
            return replace(short, size=size, multiply=partial(_product, short), load=partial(_probe, short))
    return hessian(model, loss, batch)


def _probe(short, signs):
    """One last entry carries the probe's length in all the directions that were left out."""
    return torch.cat([short.load(signs[: short.size]), short.load([(len(signs) - short.size) ** 0.5])])


def _product(short, vector):
    return nn.functional.pad(short.multiply(vector[:-1]), (0, 1))
