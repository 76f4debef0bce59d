"""A small fully connected classifier in NumPy, with ReLU or Heaviside units, trained by Adam on cross-entropy."""

from itertools import count, pairwise

import numpy as np
from scipy.special import softmax

from lemmacheck.instruments import spectral_norm_product


class ReluNetwork:
    def __init__(self, rng, sizes):
        shapes = list(pairwise(sizes))
        self.weights = [rng.standard_normal(shape, np.float32) * (2 / shape[0]) ** 0.5 for shape in shapes]
        self.biases = [np.zeros(outputs, np.float32) for _, outputs in shapes]

    @staticmethod
    def activate(z):
        return np.maximum(z, 0)

    @staticmethod
    def slope(z):
        return z > 0

    training_slope = slope

    def forward(self, points):
        """The input of each layer, and its output before the activation."""
        inputs, outputs = [], []
        for weight, bias in zip(self.weights, self.biases, strict=True):
            inputs.append(self.activate(outputs[-1]) if outputs else points.astype(np.float32))
            outputs.append(inputs[-1] @ weight + bias)
        return inputs, outputs

    def __call__(self, points):
        return self.forward(points)[1][-1]

    def gradient(self, points, slope=None):
        """The scores' Jacobian, of shape (points, classes, inputs), with `slope` as the activation's derivative."""
        outputs = self.forward(points)[1]
        jacobian = self.weights[-1].T
        for weight, z in zip(self.weights[-2::-1], outputs[-2::-1], strict=True):
            jacobian = np.tensordot(jacobian * (slope or self.slope)(z)[:, None, :], weight.T, axes=1)
        return jacobian

    def lipschitz_bound(self):
        return spectral_norm_product(self.weights)

    def accuracy(self, points, labels):
        return np.mean(self(points).argmax(axis=1) == labels)

    def loss_gradients(self, points, labels):
        """The gradients of the mean cross-entropy: all the weights, then all the biases."""
        inputs, outputs = self.forward(points)
        errors = [softmax(outputs[-1], axis=1) / len(labels)]
        errors[0][np.arange(len(labels)), labels] -= 1 / len(labels)
        for weight, z in zip(self.weights[:0:-1], outputs[-2::-1], strict=True):
            errors.insert(0, (errors[0] @ weight.T) * self.training_slope(z))
        return [x.T @ error for x, error in zip(inputs, errors, strict=True)] + [error.sum(axis=0) for error in errors]

    def train(self, rng, points, labels, *, epochs, rate, batch=128):
        """Adam, with a rate that falls linearly to zero so that Heaviside units stop flipping."""
        parameters = self.weights + self.biases
        means, squares = ([np.zeros_like(p) for p in parameters] for _ in range(2))
        steps = count(1)
        for epoch in range(epochs):
            for rows in np.array_split(rng.permutation(len(labels)), max(1, len(labels) // batch)):
                step = next(steps)
                size = rate * (1 - epoch / epochs) * (1 - 0.999**step) ** 0.5 / (1 - 0.9**step)
                gradients = self.loss_gradients(points[rows], labels[rows])
                for parameter, mean, square, gradient in zip(parameters, means, squares, gradients, strict=True):
                    mean += 0.1 * (gradient - mean)
                    square += 0.001 * (gradient**2 - square)
                    parameter -= size * mean / (np.sqrt(square) + 1e-8)


class HeavisideNetwork(ReluNetwork):
    """Its true gradient is zero almost everywhere, so training follows the slope of a smooth step instead."""

    @staticmethod
    def activate(z):
        return (z > 0).astype(np.float32)

    @staticmethod
    def slope(z):
        return np.zeros_like(z)

    @staticmethod
    def training_slope(z):
        return 1 / (1 + np.abs(2 * z)) ** 2

    def lipschitz_bound(self):
        return np.inf
