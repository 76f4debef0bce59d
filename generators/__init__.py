"""Hypothesis strategies for the objects that papers quantify over. Write your own with `generator`."""

from lemmacheck.claims.python.choices import Choose, generator
from lemmacheck.claims.python.traced import pairwise_distances

from .classes import FiniteClass, Model, bump_memorisers, finite_classes, linear_models, random_features, tanh_models
from .clouds import LabelledCloud, labelled_clouds
from .domains import Domain, convex_domains, disconnected_domains, path_connected_domains
from .dynamics import (
    Descent,
    FiniteAttractor,
    KnownMap,
    MinibatchLoss,
    descents,
    finite_attractors,
    jacobians,
    known_maps,
    minibatch_losses,
    minibatch_spectra,
    spectra,
    symmetric_jacobians,
)
from .numbers import arrays, integers, options, random_sources, reals

__all__ = ["Choose", "generator", "pairwise_distances"]
__all__ += ["arrays", "integers", "options", "random_sources", "reals"]
__all__ += ["LabelledCloud", "labelled_clouds"]
__all__ += ["Domain", "convex_domains", "disconnected_domains", "path_connected_domains"]
__all__ += ["FiniteClass", "Model", "bump_memorisers", "finite_classes", "linear_models", "random_features"]
__all__ += ["tanh_models"]
__all__ += ["jacobians", "minibatch_spectra", "spectra", "symmetric_jacobians"]
__all__ += ["Descent", "FiniteAttractor", "KnownMap", "MinibatchLoss"]
__all__ += ["descents", "finite_attractors", "known_maps", "minibatch_losses"]
