"""Stock algorithms from the command line: presets, observations, exports and bad input."""

import sys
import zipfile
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
import yaml

import rlexp
from rlexp.agents.stock.space_layout import SpaceLayout
from rlexp.agents.stock.zoo import zoo_settings
from rlexp.core.archive import load_tree
from rlexp.core.errors import InputError
from rlexp.core.onnx_policy import OnnxPolicy
from rlexp.experiment.saved_agent import SavedAgent

TINY = "train.steps=64 train.validations=1 episodes=2 jobs=1"
QUICK = f"{TINY} agent.kwargs.learning_starts=48 agent.kwargs.batch_size=8"
SHOWING = "env=gym env.id=stock_ideas:Showing-v0 env.validation_episodes=2"
MASKED = f"env=gym env.id=stock_ideas:Masked-v0 agent=maskable_ppo agent.kwargs.n_steps=16 {TINY}"
WRAPPER = "env.wrappers=[rlexp.agents.stock.masks.ObserveActionMask]"


@pytest.mark.parametrize(
    ("agents", "envs"),
    [
        ("td3 tqc crossq a2c recurrent_ppo", "pendulum fsracing"),
        ("qrdqn a2c recurrent_ppo maskable_ppo", "cartpole pong maze minigrid"),
    ],
)
def test_each_preset_fits_its_tasks_with_no_further_keys(configure, agents, envs):
    for agent in agents.split():
        for env in envs.split():
            config = configure(f"env={env} agent={agent}")
            config.agent.check(config.env)
            assert config.agent.num_envs > 1
            assert "tuned" not in config.dump()["agent"]


def test_a_users_algorithm_has_its_own_option_and_curve(cli):
    line = f"env=lopsided agent=stock_shrinking {QUICK}"
    kept, shrunk = cli(line, "agent.kwargs.shrink=0"), cli(line, "agent.kwargs.shrink=0.5")
    norms = [run.table("progress.csv")["agent/actor_norm"].iloc[-1] for run in (kept, shrunk)]
    assert norms[1] == pytest.approx(norms[0] * 0.5**4, rel=0.2)
    assert kept.table("progress.csv")["agent/critic_loss"].notna().any()
    for path in kept.folder.glob("checkpoints/*"):
        assert all(name.endswith(".npy") for name in zipfile.ZipFile(path).namelist())
    assert cli("eval", kept.folder).summary["suites"] == kept.summary["suites"]


def test_init_from_starts_with_the_saved_networks_and_statistics(cli):
    first = cli(f"env=lopsided agent=tqc {QUICK}").folder
    second = cli(f"env=lopsided agent=tqc {TINY} seed=1 init_from={first}")  # makes no update
    start, end = SavedAgent.open(first).weights, SavedAgent.open(second.folder).weights
    np.testing.assert_equal(end["tensors"], start["tensors"])
    normaliser = SavedAgent.open(second.folder, "last").policy().model.get_vec_normalize_env()
    assert round(normaliser.obs_rms.count) == 2 * (64 + 4)
    wider = cli(f"env=lopsided agent=tqc init_from={first} agent.kwargs.policy_kwargs.net_arch=[9]")
    assert "Make them the same" in wider.err


@pytest.mark.parametrize(
    ("kind", "more", "first_layer"),
    [
        ("photo", "agent=qrdqn", (32, 3, 8, 8)),
        ("planes", "agent=qrdqn env.frame_stack=3", (16, 12, 3, 3)),
        ("mixed", "agent=qrdqn", (16, 1, 3, 3)),
        ("planes", "agent=crossq env.kwargs.continuous=true", (16, 4, 3, 3)),
        ("tiles", "agent=qrdqn", (128, 147)),
        ("tiles", "agent=qrdqn agent.kwargs.policy=CnnPolicy", (16, 3, 3, 3)),
    ],
)
def test_observations_get_a_fitting_network_that_exports(cli, kind, more, first_layer):
    run = cli(f"{SHOWING} env.kwargs.kind={kind} {more} agent.kwargs.buffer_size=64 {QUICK}").folder
    tensors = load_tree(run / "checkpoints/last.npz")["weights"]["tensors"]
    assert next(t.shape for name, t in tensors.items() if name.startswith("policy")) == first_layer
    assert cli("export", run).code == 0


def test_a_picture_reaches_the_network_channels_first_and_tile_codes_unscaled(configure):
    def seen(kind, array):
        interface = configure(f"{SHOWING} env.kwargs.kind={kind} agent=a2c").env.interface()
        return SpaceLayout(interface).observations(array.reshape(1, -1).astype(np.float32))[0]

    photo = np.random.default_rng(0).integers(256, size=(36, 40, 3), dtype=np.uint8)
    np.testing.assert_array_equal(seen("photo", photo), photo.transpose(2, 0, 1), strict=True)
    tiles = photo[:7, :7]
    np.testing.assert_array_equal(seen("tiles", tiles), np.float32(tiles).ravel(), strict=True)


@pytest.mark.parametrize("choices", ["[5]", "[2,3]"])
def test_masks_hold_in_training_and_evaluation(cli, choices):
    run = cli(MASKED, WRAPPER, f"env.kwargs.choices={choices}")  # a forbidden action raises
    assert run.summary["suites"]["test"]["return"] == 6
    assert "action masks" in cli("export", run.folder).err


@pytest.mark.parametrize(
    ("agent", "kind"),
    [("td3", "onnx"), ("a2c", "onnx"), ("tqc agent.normalise_observations=false", "sb3")],
)
def test_an_export_acts_as_the_agent(cli, agent, kind):
    run = cli(f"env=lopsided agent={agent} {TINY}").folder
    assert cli("export", run, f"format={kind}").code == 0  # it compares the two
    if kind == "onnx":
        obs = np.random.default_rng(0).uniform(0, 300, (50, 5)).astype(np.float32)
        exported = OnnxPolicy(run / "policy.onnx")
        np.testing.assert_allclose(exported(obs), rlexp.load_agent(run)(obs), atol=1e-4)
        assert "Use format=onnx" in cli("export", run, "format=sb3").err


def test_a_recurrent_run_scores_the_same_again_and_refuses_export(cli):
    run = cli(f"env=lopsided agent=recurrent_ppo agent.kwargs.n_steps=4 {TINY}")
    assert cli("eval", run.folder).summary["suites"] == run.summary["suites"]
    assert "acts with memory" in cli("export", run.folder).err


def test_zoo_fills_in_what_the_user_left_out_and_is_not_needed_later(cli, configure, monkeypatch):
    files = Path(find_spec("rl_zoo3").origin).parent / "hyperparams"
    theirs = yaml.safe_load((files / "a2c.yml").read_text("utf-8"))["Pendulum-v1"]
    line = "env=pendulum agent=a2c agent.zoo=true"
    config = configure(line)
    assert (config.train.steps, config.agent.num_envs) == (theirs["n_timesteps"], theirs["n_envs"])
    assert config.agent.normalise_observations is theirs["normalize"]

    run = cli(
        f"{line} {TINY} agent.kwargs.n_steps=4 agent.kwargs.policy_kwargs.log_std_init=0"
    ).folder
    stored = yaml.safe_load((run / "config.yaml").read_text("utf-8"))["agent"]["kwargs"]
    assert (stored["n_steps"], stored["gamma"]) == (4, theirs["gamma"])
    assert stored["policy_kwargs"] == {"log_std_init": 0, "ortho_init": False}
    assert "rl_zoo3" not in sys.modules

    monkeypatch.setitem(sys.modules, "rl_zoo3", None)
    assert cli("eval", run).code == 0
    assert 'pip install ".[zoo]"' in cli(line).err


def test_each_entry_of_zoo_becomes_valid_options_or_is_refused():
    import sb3_contrib
    import stable_baselines3

    from rlexp.agents.stock.builder import arguments_for

    files, honoured = Path(find_spec("rl_zoo3").origin).parent / "hyperparams", 0
    for name in [
        "A2C",
        "DDPG",
        "DQN",
        "PPO",
        "SAC",
        "TD3",
        "ARS",
        "CrossQ",
        "QRDQN",
        "TQC",
        "TRPO",
    ]:
        algorithm = getattr(stable_baselines3, name, None) or getattr(sb3_contrib, name)
        entries = yaml.safe_load((files / f"{name.lower()}.yml").read_text("utf-8"))
        for task in entries.keys() - {"default", "atari"}:
            try:
                kwargs = zoo_settings(f"sb3_contrib.{name}", {"id": task})["agent"]["kwargs"]
            except InputError as error:
                assert "has env_wrapper" in str(error) or "has replay_buffer_class" in str(error)
                continue
            kwargs.pop("action_noise", None)
            policy = algorithm.policy_aliases[kwargs.pop("policy")]
            arguments_for(policy, kwargs.pop("policy_kwargs", {}), task)
            arguments_for(algorithm, kwargs, task)
            honoured += 1
    assert honoured > 150


TD3 = "env=pendulum agent=td3 agent.kwargs."


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("env=pendulum agent=sb3", "needs a value for agent.algorithm"),
        ("env=pendulum agent=sb3 agent.algorithm=torch.nn.Linear", "must be a subclass"),
        ("env=cartpole agent=td3", "needs continuous actions"),
        ("env=pendulum agent=qrdqn", "needs discrete actions"),
        ("env=pendulum agent=maskable_ppo", "needs discrete actions"),
        (f"{TD3}lerning_rate=1", "Did you mean learning_rate?"),
        (f"{TD3}policy_kwargs.n_critic=1", "Did you mean n_critics?"),
        (f"{TD3}policy=MlpLstmPolicy", "has no policy"),
        (f"{TD3}seed=1", "Use seed=."),
        (f"{TD3}tensorboard_log=x", "is set by rlexp"),
        (f"{TD3}gamma=1.5", "agent.kwargs.gamma=1.5"),
        (f"{TD3}target_policy_noise=much", "should be a valid number"),
        (f"{TD3}learning_rate=lin_fast", "lin_0.001"),
        (f"{TD3}buffer_size=1e13", "GB"),
        (f"{TD3}train_freq=[1,episode]", "agent.num_envs=1"),
        (f"{TD3}policy_kwargs.net_arch={{pi:[4],vf:[4]}}", "are pi and qf"),
        (f"{TD3}policy_kwargs.activation_fn=subprocess.Popen", "must be a subclass"),
        (f"{TD3}policy_kwargs='dict(net_arch=[4])'", "valid dictionary"),
        (f"{TD3}action_noise._target_=os.system", "must be a subclass"),
        (f"{TD3}action_noise=0.1", "needs its class"),
        (f"{TD3}replay_buffer_class=stable_baselines3.HerReplayBuffer", "compute_reward"),
        (
            "env=pendulum agent=a2c agent.kwargs.policy_kwargs.optimizer_kwargs.eps=1",
            "would replace",
        ),
        (f"{TD3}policy=CnnPolicy", "cannot be built"),
        ("env=fsracing agent=td3 agent.zoo=true", "no settings for TD3 on env=fsracing"),
        ("env=gym env.id=Taxi-v3 agent=a2c agent.zoo=true", "no settings for A2C on Taxi-v3"),
        ("env=gym env.id=ALE/Pong-v5 agent=a2c agent.zoo=true", "cannot honour"),
        (f"{SHOWING} env.kwargs={{kind:mixed,continuous:true}} agent=crossq", "several parts"),
    ],
)
def test_bad_input_gets_one_message_before_training(cli, workdir, line, message):
    result = cli(line)
    assert result.code != 0
    assert message in result.err
    assert "Traceback" not in result.err
    assert not (workdir / "runs").exists()


def test_a_missing_package_names_its_extra(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "sb3_contrib", None)
    assert 'pip install ".[contrib]"' in cli("env=pendulum agent=tqc").err
