"""The interpreter against torch itself, operator by operator."""

import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional

from rlexp.agents.deep.native import products
from rlexp.agents.deep.native.arrays import UnsupportedError
from rlexp.agents.deep.native.operators import OPERATORS
from rlexp.agents.deep.native.program import NativeProgram
from rlexp.agents.deep.trace import record
from rlexp.agents.deep.trace_compiler import simplify

FUNCTIONS = {
    "products": lambda x, y: torch.addmm(y[:, 0], x, y.t()).mm(x) + x.t().mm(y).sum(0),
    "arithmetic": lambda x, y: (2 - x) * y.add(x, alpha=3) / (y * y + 1).sqrt() - (-x[:1]),
    "activations": lambda x, y: x.relu() + y.tanh() + x.sigmoid() * (y.exp() + 1).log(),
    "limits": lambda x, y: x.clamp(-0.5, 0.7).maximum(y).minimum(x + 1) + y.abs(),
    "choices": lambda x, y: torch.where((x >= 0).logical_and(y <= 0.2), x, y.square()),
    "reductions": lambda x, y: x.amax(0) + y.amin(1, keepdim=True) + x.mean(1)[:, None] * y.std(),
    "gathers": lambda x, y: x.gather(1, y.argmax(1, keepdim=True)) * y + y.detach().cumsum(0),
    "softmax": lambda x, y: x.log_softmax(1) * y.t().contiguous().log_softmax(0).t(),
    "huber": lambda x, y: functional.huber_loss(x, y.detach(), delta=0.6) * y,
    "layer norm": lambda x, y: functional.layer_norm(x, x.shape[1:], y[0], y[-1]),
    "pieces": lambda x, y: torch.stack([torch.cat([x[:, 1:], y[:, :1]], 1), y], 1) * x[0, 0],
}


def with_gradients(function):
    def outputs(*inputs):
        inputs = [x.detach().requires_grad_() for x in inputs]
        value = function(*inputs)
        gradients = torch.autograd.grad(value.square().mean(), inputs)
        return {"value": value.detach(), "by x": gradients[0], "by y": gradients[1]}

    return outputs


def native(function, *inputs, threads=1):
    trace = record(function, inputs)
    return NativeProgram(simplify(trace), trace, threads)


@given(st.sampled_from(sorted(FUNCTIONS)), st.sampled_from([1, 3, 48]), st.integers(2, 37))
def test_any_shape_gives_torchs_values_and_gradients(name, rows, columns):
    torch.manual_seed(rows * columns)
    function = with_gradients(FUNCTIONS[name])
    program = native(function, *torch.randn(2, rows, columns))
    for inputs in torch.randn(2, 2, rows, columns):
        before = inputs.clone()
        torch.testing.assert_close(program(*inputs), function(*inputs), rtol=2e-3, atol=2e-4)
        assert torch.equal(inputs, before)


def test_products_in_pieces_are_the_whole_products(monkeypatch):
    monkeypatch.setattr(products, "_HAS_SMALL_KERNELS", True)
    function = with_gradients(lambda x, y: functional.linear(x, y[:96], y[0, :96]))
    inputs = torch.randn(2, 200, 137, generator=torch.Generator().manual_seed(0))
    found = native(function, *inputs)(*inputs)
    torch.testing.assert_close(found, function(*inputs), rtol=1e-4, atol=1e-4)


def test_every_operator_is_checked():
    used = set()
    for name, function in FUNCTIONS.items():
        inputs = torch.randn(2, 5, 7, generator=torch.Generator().manual_seed(0))
        function = with_gradients(function)
        torch.testing.assert_close(native(function, *inputs)(*inputs), function(*inputs), msg=name)
        calls = simplify(record(function, [*inputs]))
        used |= {call.op.__name__.partition(".")[0].removesuffix("_") for call in calls}
    assert not OPERATORS.keys() - used


@pytest.mark.parametrize("name", ["exp", "tanh", "sigmoid", "relu", "abs", "log"])
def test_a_function_is_exact_over_its_whole_range_and_keeps_nan(name):
    sizes = torch.cat([torch.logspace(-30, 1.9, 3000), torch.tensor([0, 1e3, 1e30, math.inf])])
    x = torch.cat([sizes, -sizes, torch.tensor([math.nan])])
    found = native(lambda x: {"y": getattr(x, name)()}, x)(x)["y"]
    exact = getattr(x.double(), name)().float()
    torch.testing.assert_close(found, exact, rtol=1e-6, atol=1e-37, equal_nan=True)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x.div(2, rounding_mode="floor"),
        lambda x: x.double() / 3,
        lambda x: x.pow(3),
        lambda x: (x > 0) + (x > 1),
        lambda x: x.gather(1, x.argmax(1, keepdim=True).expand(-1, 2)),
    ],
)
def test_what_it_cannot_do_is_left_to_torch(function):
    with pytest.raises(UnsupportedError):
        native(lambda x: {"y": function(x)}, torch.ones(3, 4))
