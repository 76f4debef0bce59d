"""Turns a PyTorch model into what the instruments take: Hessian operators, and functions for scores and gradients.

Everything is computed on the model's device and in its precision. The model is left as it was found.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from lemmacheck.instruments.checks import Array, Floats, real_array, whole_number
from lemmacheck.instruments.dynamical import Operator

Loss: TypeAlias = Callable[[torch.nn.Module, Any], torch.Tensor]

# A dense Hessian of this many parameters takes 3.2 GB in double precision.
MOST_DENSE_PARAMETERS = 20_000
DENSE_ROWS_AT_ONCE = 64


def hessian(model: torch.nn.Module, loss: Loss, batch: Any, *, training: bool = False) -> Operator:
    """The Hessian of `loss(model, batch)` in the trainable parameters, for `lanczos_spectra`.

    The model runs in evaluation mode. With `training`, it uses the batch's statistics and one fixed dropout mask.
    """
    products = _Products(model, loss, batch, training)
    placed = {"device": products.parameters[0].device, "dtype": products.parameters[0].dtype}
    return Operator(
        products.size,
        products,
        empty=partial(torch.empty, **placed),
        load=partial(torch.as_tensor, **placed),
        epsilon=torch.finfo(placed["dtype"]).eps,
    )


def hessians(
    model: torch.nn.Module, loss: Loss, batches: Iterable[Any], *, training: bool = False
) -> Iterator[Operator]:
    """One `hessian` for each minibatch, built only when its run begins."""
    return (hessian(model, loss, batch, training=training) for batch in batches)


def hessian_matrix(model: torch.nn.Module, loss: Loss, batch: Any, *, training: bool = False) -> Array:
    """The same Hessian as a dense NumPy matrix, for `exact_spectra` and `sd_exact`."""
    size = sum(parameter.numel() for parameter in _trainable(model))
    if size > MOST_DENSE_PARAMETERS:
        raise ValueError(f"{size:,} parameters are over the limit of {MOST_DENSE_PARAMETERS:,}; use lanczos_spectra")
    operator = hessian(model, loss, batch, training=training)
    starts = range(0, size, DENSE_ROWS_AT_ONCE)
    units = (operator.load(np.eye(min(DENSE_ROWS_AT_ONCE, size - at), size, at)) for at in starts)
    return torch.cat([torch.vmap(operator.multiply)(rows).cpu() for rows in units]).numpy()


class Classifier:
    """A model as NumPy functions of flat points: `gradient_walk(c, c.gradient, points)`, `decision_search(c, points)`.

    Each point is reshaped to `input_shape`, if given. A model with one output gives a signed score.
    """

    def __init__(
        self, model: torch.nn.Module, input_shape: tuple[int, ...] | None = None, *, batch_size: int = 256
    ) -> None:
        self.model, self.input_shape, self.batch_size = model, input_shape, whole_number("batch_size", batch_size)

    def __call__(self, points: Array) -> Floats:
        """Scores, of shape (points,) or (points, classes)."""
        with torch.no_grad():
            return self._in_batches(self._scores, points)

    def gradient(self, points: Array) -> Floats:
        """The scores' gradients in the input, of shape (points, d) or (points, classes, d)."""
        with torch.enable_grad():
            return self._in_batches(self._gradients, points)

    def _in_batches(self, function: Callable[[torch.Tensor], torch.Tensor], points: Array) -> Floats:
        points = real_array("points", points, ndim=2)
        if self.input_shape is not None and points.shape[1] != np.prod(self.input_shape):
            raise ValueError(f"points has {points.shape[1]} columns, which do not fill input_shape {self.input_shape}")
        like = next(self.model.parameters(), torch.empty(0))
        batches = (points[at : at + self.batch_size].copy() for at in range(0, len(points), self.batch_size))
        with _borrowed(self.model, training=False):
            results = [function(torch.as_tensor(rows, dtype=like.dtype, device=like.device)).cpu() for rows in batches]
        return torch.cat(results).double().numpy()

    def _scores(self, rows: torch.Tensor) -> torch.Tensor:
        scores = self.model(rows.reshape(len(rows), *self.input_shape or (-1,)))
        if not isinstance(scores, torch.Tensor):
            raise TypeError(f"the model must return a tensor of scores, not a {type(scores).__name__}; wrap it")
        return scores.reshape(len(rows), -1).squeeze(1)

    def _gradients(self, rows: torch.Tensor) -> torch.Tensor:
        scores = self._scores(rows.requires_grad_())
        # In evaluation mode a point's score depends on that point alone, so one pass per class serves all points.
        totals = scores.sum(0).reshape(-1)
        if not totals.requires_grad:
            return rows.new_zeros(*scores.shape, rows.shape[1])
        slopes = [torch.autograd.grad(total, rows, retain_graph=True, materialize_grads=True)[0] for total in totals]
        return torch.stack(slopes, 1).squeeze(1)


class _Products:
    """v ↦ Hv. The gradient's graph is built once, so that each product is a single backward pass through it."""

    def __init__(self, model: torch.nn.Module, loss: Loss, batch: Any, training: bool) -> None:
        self.parameters = _trainable(model)
        self.sizes = [parameter.numel() for parameter in self.parameters]
        self.size = sum(self.sizes)
        # The fused attention kernels have no second derivative.
        with _borrowed(model, training), torch.enable_grad(), sdpa_kernel(SDPBackend.MATH):
            value = loss(model, _moved(batch, self.parameters[0].device))
            if not isinstance(value, torch.Tensor) or value.numel() != 1 or not value.requires_grad:
                raise ValueError("loss(model, batch) must return one number, as a tensor that depends on the model")
            gradients = torch.autograd.grad(value, self.parameters, create_graph=True, allow_unused=True)
        # A parameter that the loss ignores, or in which it is linear, has a row of zeros.
        self.curved = {i: slope for i, slope in enumerate(gradients) if slope is not None and slope.requires_grad}

    def __call__(self, vector: torch.Tensor) -> torch.Tensor:
        if not self.curved:
            return torch.zeros_like(vector)
        pieces = vector.split_with_sizes(self.sizes)
        directions = [pieces[i].view(slope.shape) for i, slope in self.curved.items()]
        rows = torch.autograd.grad(
            list(self.curved.values()), self.parameters, directions, retain_graph=True, materialize_grads=True
        )
        return torch.cat([row.detach().reshape(-1) for row in rows])


def _trainable(model: torch.nn.Module) -> list[torch.Tensor]:
    parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
    if not parameters:
        raise ValueError("the model has no parameter that requires a gradient")
    kinds = {(parameter.device, parameter.dtype) for parameter in parameters}
    if len(kinds) > 1 or parameters[0].dtype not in (torch.float32, torch.float64):
        found = ", ".join(sorted(f"{dtype} on {device}" for device, dtype in kinds))
        raise ValueError(f"Hessians need float32 or float64 on one device, not {found}; use model.float().to(device)")
    return parameters


def _moved(batch: Any, device: torch.device) -> Any:
    if hasattr(batch, "to"):
        return batch.to(device)
    if isinstance(batch, dict):
        return {key: _moved(part, device) for key, part in batch.items()}
    if isinstance(batch, list | tuple):
        return getattr(batch, "_make", type(batch))(_moved(part, device) for part in batch)
    return batch


@contextmanager
def _borrowed(model: torch.nn.Module, training: bool) -> Iterator[None]:
    """Set the mode for a while. In training mode, running statistics are written to copies."""
    modes = {module: module.training for module in model.modules()}
    buffers = [(module, *named) for module in modes for named in module.named_buffers(recurse=False) if training]
    try:
        model.train(training)
        for module, name, buffer in buffers:
            setattr(module, name, buffer.clone())
        yield
    finally:
        for module, name, buffer in buffers:
            setattr(module, name, buffer)
        for module, mode in modes.items():
            module.training = mode
