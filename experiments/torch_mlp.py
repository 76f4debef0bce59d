"""The edge-of-stability paper's bias-free MLPs and their loss, in PyTorch."""

from itertools import pairwise

import torch


def mlp(sizes, activation=torch.nn.ReLU):
    layers = [layer for shape in pairwise(sizes) for layer in (torch.nn.Linear(*shape, bias=False), activation())]
    return torch.nn.Sequential(*layers[:-1])


def cross_entropy(model, batch, reduction="mean"):
    inputs, labels = batch
    return torch.nn.functional.cross_entropy(model(inputs), labels, reduction=reduction)


@torch.no_grad()
def accuracy(model, batch):
    inputs, labels = batch
    return (model(inputs).argmax(dim=1) == labels).float().mean().item()


def as_tensors(images):
    pixels, labels = images
    return torch.tensor(pixels, dtype=torch.float32), torch.tensor(labels)


def minibatch(data, size):
    """`size` different examples, drawn afresh, so that successive steps have independent noise."""
    rows = torch.randperm(len(data[1]))[:size]
    return data[0][rows], data[1][rows]


def sgd_step(model, batch, learning_rate, loss=cross_entropy):
    parameters = list(model.parameters())
    gradients = torch.autograd.grad(loss(model, batch), parameters)
    with torch.no_grad():
        for parameter, gradient in zip(parameters, gradients, strict=True):
            parameter.sub_(gradient, alpha=learning_rate)
