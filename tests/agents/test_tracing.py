"""Replayed traces against plain autograd."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from rlexp.agents.deep import trace_compiler
from rlexp.agents.deep.traced_function import TracedFunction

LAYERS = [
    lambda: nn.Linear(6, 6),
    lambda: nn.Linear(6, 6, bias=False),
    lambda: nn.LayerNorm(6),
    lambda: nn.BatchNorm1d(6),
    lambda: nn.Dropout(0.3),
    lambda: nn.Sequential(nn.Linear(6, 6), nn.ReLU(inplace=True)),
    lambda: nn.Sequential(nn.Unflatten(1, (2, 3)), nn.Conv1d(2, 2, 3, padding=1), nn.Flatten()),
    *(nn.Tanh, nn.GELU, nn.Sigmoid, nn.Identity),
]


def written_in_place(x):
    y = torch.zeros_like(x)
    y[:, 1:] += x[:, :-1]
    offset = torch.tensor(1.0)
    offset += 1
    return y + offset


STEPS = [
    lambda x: x * x,
    lambda x: x + x.t().t(),
    lambda x: 2 - x / 3,
    lambda x: x - x.mean(0).expand_as(x),
    lambda x: x.flip(1).minimum(x.detach() + 0.1),
    lambda x: torch.cat([x[:, 4:], x[:, :4].relu()], 1),
    lambda x: x + torch.randn_like(x),
    lambda x: x * (x @ x[0]).tanh()[:, None],
    lambda x: x[:, [1, 0, 2, 3, 5, 5]],
    lambda x: x * (x > 0),
    written_in_place,
]


@given(st.lists(st.tuples(st.sampled_from(LAYERS), st.sampled_from(STEPS)), max_size=5))
def test_any_network_gives_autograds_gradients_buffers_and_draws(stages):
    histories = []
    for is_traced in (False, True):
        torch.manual_seed(0)
        layers = nn.ModuleList([*(make() for make, _ in stages), nn.Linear(6, 1)])

        def gradients(x, layers=layers):
            for layer, (_, step) in zip(layers, stages, strict=False):
                x = step(layer(x))
            loss = layers[-1](x).tanh().square().mean()
            found = torch.autograd.grad(loss, list(layers.parameters()))
            return {"loss": loss.detach()} | {f"gradient {k}": g for k, g in enumerate(found)}

        run = TracedFunction(gradients, layers, rechecks=True) if is_traced else gradients
        history = []
        for rows in (5, 5, 3, 5):
            outputs = run(torch.randn(rows, 6))
            history += [*outputs.values(), *(buffer.clone() for buffer in layers.buffers())]
            for k, parameter in enumerate(layers.parameters()):
                parameter.data.sub_(0.1 * outputs[f"gradient {k}"])
        histories.append([*history, torch.rand(1)])
    torch.testing.assert_close(*histories, rtol=1e-3, atol=1e-5)


@pytest.mark.parametrize(
    "line",
    [
        "env=pendulum agent=sac agent.layer_norm=true agent.learning_starts=20",
        "env=pendulum agent=dropout_sac agent.dropout=0.2 agent.learning_starts=20",
        "env=cartpole agent=ppo agent.memory=lstm agent.rollout_steps=128 agent.epochs=1",
        "env=gym env.id=senses:Spot-v0 env.kwargs.mixed=true agent=dqn agent.learning_starts=20",
    ],
)
def test_training_with_a_trace_is_training_with_autograd(learner_for, monkeypatch, line):
    monkeypatch.setattr(trace_compiler, "_HAS_ONEDNN", torch.backends.mkldnn.is_available())
    monkeypatch.setattr(trace_compiler, "_MIN_ONEDNN_MULTIPLIES", 100_000)
    line += " agent.adam_eps=1e-3"  # or Adam would blow up the rounding of a tiny gradient
    traced, plain = (learner_for(f"{line} agent.traced={flag}", 10) for flag in ("true", "false"))
    assert traced.optimiser.updates > 3
    for name, array in plain.weights()["parameters"].items():
        np.testing.assert_allclose(traced.weights()["parameters"][name], array, atol=1e-4)
    assert traced.statistics() == pytest.approx(plain.statistics(), abs=1e-3)


@pytest.mark.parametrize(
    ("options", "is_traced"),
    [
        ("agent=sac agent.layer_norm=true", True),
        ("agent=gentle", False),
        ("agent=sac agent.encoder=ideas.Residual", False),
        ("agent=gentle agent.traced=true", True),
    ],
)
def test_a_users_code_is_traced_only_if_it_asks(learner_for, options, is_traced):
    programs = learner_for(f"env=pendulum {options}").optimiser._programs.values()
    assert {isinstance(program, TracedFunction) for program in programs} == {is_traced}
