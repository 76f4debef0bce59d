"""The PyTorch adapter. The `meta` device stands in for a GPU: it refuses to mix with CPU tensors, but holds no data."""

import copy
import subprocess
import sys

import numpy as np
import pytest

from lemmacheck.instruments import decision_search, gradient_walk
from lemmacheck.instruments.dynamical import lanczos_spectra, sd_exact, sd_rank_averaged

torch = pytest.importorskip("torch")
nn = torch.nn

from lemmacheck.instruments.pytorch import Classifier, hessian, hessian_matrix, hessians  # noqa: E402


def loss(model, batch):
    return nn.functional.cross_entropy(model(batch[0]), batch[1])


@pytest.fixture
def batch():
    torch.manual_seed(0)
    return torch.randn(20, 4), torch.randint(3, (20,))


@pytest.fixture
def model(batch):
    return nn.Sequential(nn.Linear(4, 8), nn.Tanh(), nn.Linear(8, 3))


def test_the_core_does_not_import_torch():
    check = "import sys, lemmacheck.instruments.dynamical; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


def test_the_hessian_matches_differences_of_gradients(model, batch):
    model, batch = model.double(), (batch[0].double(), batch[1])
    matrix, weights = hessian_matrix(model, loss, batch), nn.utils.parameters_to_vector(model.parameters()).detach()
    direction = torch.randn_like(weights)

    def gradient(shift):
        nn.utils.vector_to_parameters(weights + shift * direction, model.parameters())
        return nn.utils.parameters_to_vector(torch.autograd.grad(loss(model, batch), list(model.parameters())))

    np.testing.assert_allclose(matrix @ direction.numpy(), (gradient(1e-5) - gradient(-1e-5)) / 2e-5, atol=1e-7)


@pytest.mark.parametrize("keep_basis", [False, True])
def test_lanczos_through_the_adapter_agrees_with_the_matrix(model, batch, keep_basis):
    batches = [(batch[0][rows], batch[1][rows]) for rows in torch.arange(20).split(10)]
    matrices = [hessian_matrix(model, loss, part) for part in batches]
    with torch.no_grad():
        found = lanczos_spectra(hessians(model, loss, batches), steps=40, probes=8, keep_basis=keep_basis)
    same_probes = lanczos_spectra(matrices, steps=40, probes=8, keep_basis=True)
    assert sd_rank_averaged(found, 0.5).value == pytest.approx(sd_rank_averaged(same_probes, 0.5).value, abs=0.05)
    assert sd_rank_averaged(found, 0.5).value == pytest.approx(sd_exact(matrices, 0.5).value, abs=2)


@pytest.mark.parametrize("training", [False, True])
def test_the_model_is_left_as_found(batch, training):
    model = nn.Sequential(nn.Linear(4, 6), nn.BatchNorm1d(6), nn.Dropout(), nn.Linear(6, 3).eval())
    before = copy.deepcopy(model.state_dict())
    operator = hessian(model, loss, batch, training=training)
    vector = torch.randn(operator.size)
    torch.testing.assert_close(operator.multiply(vector), operator.multiply(vector))
    torch.testing.assert_close(model.state_dict(), before)
    assert [layer.training for layer in model] == [True, True, True, False]
    assert all(parameter.grad is None for parameter in model.parameters())


def test_frozen_unused_and_linear_parameters():
    model = nn.ParameterDict({name: nn.Parameter(torch.ones(1)) for name in "abcd"})
    model["a"].requires_grad_(False)
    matrix = hessian_matrix(model, lambda m, _: m["a"] * m["b"] ** 3 + m["c"], None)
    np.testing.assert_array_equal(matrix, np.diag([6, 0, 0]))
    assert not hessian_matrix(model, lambda m, _: 2 * m["c"], None).any()


def test_attention_can_be_differentiated_twice():
    torch.manual_seed(0)
    layer = nn.TransformerEncoderLayer(4, 2, 4, batch_first=True)
    spectra = lanczos_spectra(hessian(layer, lambda m, x: m(x).sin().sum(), torch.randn(2, 3, 4)), steps=5)
    assert spectra.top_eigenvalue().value > 0


def test_batches_probes_and_basis_go_to_the_models_device(model, batch):
    operator = hessian(model.to("meta"), lambda m, b: loss(m, b["pair"]), {"pair": batch, "name": "first"})
    product = operator.multiply(operator.load(np.ones(operator.size, np.int8)))
    for tensor in (product, operator.empty((2, operator.size))[0]):
        assert (tensor.device.type, tensor.dtype, tensor.shape) == ("meta", torch.float32, (operator.size,))


def test_points_go_to_the_models_device(model):
    devices = []
    model.to("meta").register_forward_hook(lambda _, inputs, scores: devices.append(inputs[0].device.type))
    with pytest.raises(NotImplementedError, match="meta tensor"):
        Classifier(model).gradient(np.ones((2, 4)))
    assert devices == ["meta"]


@pytest.mark.parametrize("outputs", [1, 2])
def test_margin_searches_find_a_linear_models_margin(batch, outputs):
    linear, points = nn.Linear(4, outputs), batch[0].numpy()
    classifier = Classifier(nn.Sequential(nn.Flatten(), nn.Dropout(), linear), (2, 2), batch_size=7)
    signs = torch.tensor([1.0, -1.0][:outputs])
    exact = ((linear(batch[0]) @ signs).abs() / (signs @ linear.weight).norm()).detach().numpy()
    np.testing.assert_allclose(gradient_walk(classifier, classifier.gradient, points).upper, exact, atol=1e-5)
    np.testing.assert_allclose(decision_search(classifier, points[:3], steps=10, probes=40).upper, exact[:3], rtol=0.1)


def test_a_model_with_no_gradient_gives_failed_searches(batch):
    model = nn.Linear(4, 1)
    model.register_forward_hook(lambda _, inputs, scores: (scores > 0).float() - 0.5)
    classifier = Classifier(model)
    assert gradient_walk(classifier, classifier.gradient, batch[0].numpy()).failure_rate == 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model, batch: hessian(model.half(), loss, batch), "model.float()"),
        (lambda model, batch: hessian(model.requires_grad_(False), loss, batch), "no parameter"),
        (lambda model, batch: hessian(model, lambda m, b: m(b[0]), batch), "one number"),
        (lambda model, batch: hessian_matrix(nn.Linear(200, 200), loss, batch), "use lanczos_spectra"),
        (lambda model, batch: lanczos_spectra(hessian(model, loss, (batch[0] * np.nan, batch[1]))), "not finite"),
        (lambda model, batch: Classifier(model, (3,))(batch[0].numpy()), "do not fill"),
    ],
)
def test_bad_input_is_refused(model, batch, call, message):
    with pytest.raises(ValueError, match=message):
        call(model, batch)
