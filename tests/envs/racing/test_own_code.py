"""A user's own reward term and car model, as docs/extending-racing.md describes them."""

import ast
import re
from pathlib import Path

import numpy as np
import pytest
import yaml

from rlexp.core.archive import load_tree, save_tree
from rlexp.core.task import Setup
from rlexp.envs.racing.driver import Driver
from rlexp.envs.racing.integrator import actuate
from rlexp.envs.racing.rewards import RewardTerm, StepOutcome
from rlexp.envs.racing.tracks.sets import load_tracks

ROOT = Path(__file__).parents[3]
PAGE = (ROOT / "docs/extending-racing.md").read_text("utf-8")
TRACKS = "env.tracks.train=circuit_01 env.tracks.validation=circuit_02 env.tracks.test=circuit_03"
EXACT = "env.randomisation.enabled=false env.training.start_anywhere=false"
PPO = "agent=ppo agent.num_envs=8 agent.rollout_steps=2048 train.steps=4096 train.validations=1"
SHORT = f"{TRACKS} suite=test episodes=1"


@pytest.fixture
def started(configure):
    def start(line, count=1):
        config = configure(f"agent=pursuit {TRACKS} {line}")
        env = config.env.make_env(Setup(count, config.reward, config.aug))
        env.reset(seed=0)
        return env

    return start


def test_the_manual_shows_the_files_that_these_tests_run():
    shown = re.findall(r"`mine/([\w/.]+)`:\s+```\w+\n(.*?)```", PAGE, re.DOTALL)
    assert len(shown) == 4
    for name, text in shown:
        tested = (ROOT / "tests/own" / name).read_text("utf-8")
        if name.endswith(".py"):
            assert ast.unparse(ast.parse(tested).body[1:]) == ast.unparse(ast.parse(text))
        else:
            assert tested == text
    assert [name for name in StepOutcome._fields if f"`{name}`" not in PAGE] == []


def test_a_term_has_a_weight_a_curve_and_a_column(cli):
    run = cli(f"{PPO} {SHORT} reward=comfortable env.extra_rewards.comfort.limit_mps2=0")
    assert run.table("progress.csv")["reward/comfort"].min() < 0
    settings = yaml.safe_load((run.folder / "config.yaml").read_text("utf-8"))
    assert (settings["reward"]["comfort"], settings["reward"]["cone"]) == (-0.1, -15)
    steps = cli("eval record=true reward.comfort=-2", run.folder).table("steps.csv")
    np.testing.assert_allclose(steps.filter(like="reward_").sum(axis=1), steps["reward"], atol=1e-4)
    assert steps["reward_comfort"].min() < 0

    cli("export out=policy.onnx", run.folder)
    assert Driver.from_onnx("policy.onnx").task.extra_rewards == {}


def test_a_term_pays_the_centripetal_acceleration_of_a_steady_circle(started):
    line = f"{EXACT} env.car.drag_kg_per_m=0"
    plain, own = started(line, 2), started(f"{line} reward=comfortable", 2)
    for env in (plain, own):
        env.cars["speed_mps"], env.cars["steering_rad"] = [7.0, 3.0], 0.4
        env.cars["slip_rad"] = np.arctan(np.tan(0.4) / 2)
    rewards = [env.step(np.tile([1.0, 0.0], (2, 1)))[1] for env in (plain, own)]
    radius_m = np.hypot(1.55 / np.tan(0.4), 0.775)
    assert rewards[1] - rewards[0] == pytest.approx([-0.1 * (7**2 / radius_m - 8), 0])


class Recorder(RewardTerm):
    def value(self, step):
        RECORDED.append(step)
        return step.finished


RECORDED = []


@pytest.mark.parametrize("mirrored", [0, 1])
def test_the_step_agrees_with_the_track_and_the_poses(configure, mirrored):
    config = configure(f"agent=pursuit {TRACKS} +aug=mirror aug.mirror.probability={mirrored}")
    task = config.env.model_copy(update={"extra_rewards": {"recorder": Recorder()}})
    env = task.make_env(Setup(1, config.reward, config.aug))
    env.autoreset, pursuit, states = False, env.baseline("pursuit"), []
    env.reset(seed=0)
    RECORDED.clear()
    while env.live[0]:
        env.step(pursuit(env.obs))
        states.append([env.snapshot()[key][0] for key in ("x", "y", "yaw")])
    step, (x, y, yaw) = StepOutcome(*np.concatenate(RECORDED, axis=1)), np.transpose(states)

    track = load_tracks("circuit_01")[0]
    line = (track.mirrored() if mirrored else track).centreline @ [1, 1j]
    nearest = abs((x + 1j * y)[:, None] - line).argmin(axis=1)
    tangents = np.sign(np.roll(line, -1) - np.roll(line, 1))[nearest]
    offsets_m = ((x + 1j * y - line[nearest]) / tangents).imag
    np.testing.assert_allclose(step.offset_m, offsets_m, atol=0.01)
    np.testing.assert_allclose(
        step.heading_error_rad, np.angle(np.exp(1j * yaw) / tangents), atol=0.15
    )
    np.testing.assert_allclose(step.gained_m.cumsum(), step.progress_m)
    assert np.ptp(step.heading_error_rad) > 0.5 and step.time_s[-1] == pytest.approx(0.04 * len(x))
    assert (step.finished.sum(), step.finished[-1], step.failed.any()) == (1, 1, False)
    assert step.cones_hit.sum() == env.cars["cones"][0]


def test_editing_a_term_or_a_car_in_the_working_folder_trains_afresh(cli):
    files = {Path(f"edited_{name}.py"): f"{name}.py" for name in ("comfort", "electric")}
    for path, name in files.items():
        path.write_bytes((ROOT / "tests/own" / name).read_bytes())
    line = f"agent=pursuit {SHORT} env.car.model=edited_electric.Electric reward.calm=-1"
    line += " env.extra_rewards.calm._target_=edited_comfort.Comfort"
    folders = [cli(line).folder, cli(line).folder]
    for path in files:
        path.write_text(path.read_text("utf-8").replace("float = ", "float = 2 * "), "utf-8")
        folders.append(cli(line).folder)
    assert folders[0] == folders[1] and len(set(folders)) == 3


def test_an_electric_car_gains_energy_at_its_power(started):
    env = started(f"{EXACT} env/car=electric env.car.drag_kg_per_m=0 env.car.motor_lag_s=0.02")
    env.cars["speed_mps"] = 10.0
    for _ in range(5):
        env.step(np.array([[0.0, 1.0]]))
    gained_j = 220 / 2 * (env.cars["speed_mps"][0] ** 2 - 10**2)
    assert gained_j == pytest.approx(15_000 * 0.2, rel=0.01)


def test_a_models_own_state_lags_is_saved_and_starts_at_zero(started, tmp_path):
    line, pedal = f"{EXACT} env/car=electric env.car.drag_kg_per_m=0", np.array([[0.0, 0.5]])
    env, resumed, forces_n = started(line), started(line), []
    for _ in range(2):
        env.reset(seed=0)
        for _ in range(4):
            env.step(pedal)
            forces_n.append(220 * env.cars["forward_mps2"][0])
    assert forces_n == pytest.approx([1500 * (1 - 0.8**ticks) for ticks in (2, 4, 6, 8)] * 2)

    save_tree(tmp_path / "state.npz", env.state())
    resumed.load_state(load_tree(tmp_path / "state.npz"))
    np.testing.assert_equal(resumed.step(pedal)[:2], env.step(pedal)[:2])


@pytest.mark.parametrize("name", ["grip", "reference", "dynamic"])
def test_a_compiled_model_does_what_its_python_does(started, name):
    env = started(f"env/car={name}")
    model, car = env.task.car, env.cars.copy().view(np.recarray)[0]
    for _ in range(20):
        env.step(np.array([[0.125, 0.5]]))
        for _ in range(model.ticks_per_step):
            model.tick(car, actuate(model, car, 0.125, 0.5))
    assert env.cars[["x_m", "y_m"]].item() == pytest.approx((car.x_m, car.y_m), abs=1e-9)


def test_an_own_car_trains_and_is_scored_watched_and_described(cli):
    run = cli(f"{PPO} {SHORT} env/car=electric env.car.power_w=9000")
    assert cli("eval env.car.motor_lag_s=0.2", run.folder).code == 0
    assert cli("watch video=lap.gif speed=100", run.folder).code == 0
    assert re.search(r"env.car.power_w=1.5e4 +Largest power", cli("env/car=electric --help").out)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("reward.comfort=1", "no reward term comfort"),
        ("reward=comfortable reward.confort=1", "Did you mean comfort"),
        ("reward=comfortable env.extra_rewards.comfort.limit=1", "Choose from limit_mps2"),
        ("env.extra_rewards.calm._target_=comfort.Comfort", "no weight for reward.calm"),
        ("env.extra_rewards.cone._target_=comfort.Comfort", "no built-in term has"),
        ("env.extra_rewards.calm=comfort.Comfort", "needs `_target_: module.Class`"),
        ("env.extra_rewards.calm._target_=electric.Electric", "subclass of rlexp's RewardTerm"),
        ("Nameless", "must define value"),
        ("Scalar", r"one number for each car, of shape \(4,\), and it returned shape \(\)"),
        ("Misspelt", r"no attribute 'speed' \(racing_mistakes.py, line \d+\).* speed_mps"),
        ("Infinite", "NaN or infinite reward comfort.* Mend racing_mistakes"),
        ("env.car.model=dinamic", "Did you mean dynamic"),
        ("env.car.model=comfort.Comfort", "subclass of rlexp's Car"),
        ("env/car=electric env.car.power=1", "Did you mean power_w"),
        ("env/car=electric env.car.power_w=much", "env.car.power_w=much"),
        ("env.car.model=racing_mistakes.Parked", "must define tick"),
        ("env.car.model=racing_mistakes.Crowded", "`states` must be"),
        ("env.car.model=racing_mistakes.Typo", "no speed_ms. Did you mean speed_mps"),
        ("env.car.model=racing_mistakes.Heir", r"'Grip'.* \(racing_mistakes.py, line \d+\)"),
        ("env.car.model=racing_mistakes.Forgetful", r"'gain' \(racing_mistakes.py, line \d+\)"),
        ("env.car.model=racing_mistakes.Unstable", "NaN or infinite.* Mend racing_mistakes"),
    ],
)
def test_a_mistake_gets_one_message_before_training(cli, line, message):
    if "=" not in line:
        line = f"reward=comfortable env.extra_rewards.comfort._target_=racing_mistakes.{line}"
    result = cli(f"agent=pursuit {SHORT} {line}")
    assert result.code == 2 and re.search(message, result.err), result.err
    assert result.err.count("\n") == 1 and not Path("runs").exists()
