"""The instruments that claims call give the same answers on arrays whose entries cannot be looked at."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from lemmacheck import instruments


def reveal(value):
    if isinstance(value, list | tuple):
        return [reveal(item) for item in value]
    return value.hidden if isinstance(value, Opaque) else value


class Opaque(np.lib.mixins.NDArrayOperatorsMixin):
    """Follows NumPy's operations, as a traced array does, but refuses to give up a value."""

    def __init__(self, hidden):
        self.hidden = np.asarray(hidden)
        self.shape, self.ndim = self.hidden.shape, self.hidden.ndim

    def __array_ufunc__(self, ufunc, method, *inputs):
        return Opaque(getattr(ufunc, method)(*reveal(inputs)))

    def __array_function__(self, function, types, args, kwargs):
        return Opaque(function(*reveal(args), **kwargs))

    def __getitem__(self, index):
        return Opaque(self.hidden[index])

    def __len__(self):
        return len(self.hidden)

    def reshape(self, shape):
        return Opaque(self.hidden.reshape(shape))

    def __bool__(self, *args, **kwargs):
        raise TypeError("a traced value was looked at")

    __float__ = __array__ = __bool__


RNG = np.random.default_rng(0)
POINTS, VALUES, WEIGHTS = RNG.normal(size=(6, 3)), RNG.normal(size=6), RNG.random(6)
LABELS = np.array([1, -1, -1, 1, -1, 1])
ON_A_SPACE = {
    "margins": {"labels": [2, 0, 1, 0, 2, 2]},
    "signed_distance": {"labels": LABELS},
    "class_stability": {"labels": LABELS, "weights": WEIGHTS},
    "lipschitz_constant": {"values": VALUES},
    "mcshane_extension": {"values": VALUES[:3], "known": LABELS > 0},
}
SPACES = [{"points": POINTS}, {"points": POINTS[:, 0]}, {"distances": cdist(POINTS, POINTS)}]
CALLS = [(name, arguments | space) for name, arguments in ON_A_SPACE.items() for space in SPACES] + [
    ("mcshane_extension", ON_A_SPACE["mcshane_extension"] | {"points": POINTS, "lipschitz": np.array(9.0)}),
    ("co_stability", {"scores": VALUES}),
    ("co_margins", {"scores": VALUES, "labels": LABELS}),
    ("co_margins", {"scores": POINTS}),
    ("co_margins", {"scores": POINTS, "labels": [2, 0, 1, 0, 2, 2]}),
    ("rademacher_complexity", {"values": POINTS.T}),
    ("rademacher_complexity", {"values": POINTS.T, "absolute": False}),
]


@pytest.mark.parametrize(("name", "arguments"), CALLS)
def test_any_real_argument_or_all_of_them_may_be_traced(name, arguments):
    instrument = getattr(instruments, name)
    reals = [key for key, value in arguments.items() if np.asarray(value).dtype == float]
    for traced in [reals, *([key] for key in reals)]:
        result = instrument(**arguments | {key: Opaque(arguments[key]) for key in traced})
        np.testing.assert_allclose(result.hidden, instrument(**arguments), rtol=1e-12)
