"""rlexp's tasks as Gymnasium environments, configured as on the command line."""

from collections.abc import Sequence

from rlexp.config.composer import Composer
from rlexp.config.overrides import parse_single
from rlexp.core.batched import BatchedEnv
from rlexp.core.single_env import SingleEnv
from rlexp.core.task import Setup
from rlexp.experiment.config import build_config
from rlexp.experiment.saved_agent import load_players


def make_vec(env: str, num_envs: int = 1, overrides: Sequence[str] = ()) -> BatchedEnv:
    """A batch of training environments, such as `make_vec("fsracing", 512, ["+aug=mirror"])`."""
    chosen = [parse_single(text) for text in (f"env={env}", "agent=random", *overrides)]
    config = build_config(Composer().compose(chosen).tree)
    config.env.check(config.aug)
    players = load_players(config.env.players(), config.env, None)
    return config.env.make_env(Setup(num_envs, config.reward, config.aug, players=players))


def make_env(env: str, overrides: Sequence[str] = (), render_mode: str | None = None) -> SingleEnv:
    """One environment over the same kernels, which never resets itself."""
    return SingleEnv(make_vec(env, 1, overrides), render_mode)


make_env.metadata = SingleEnv.metadata  # type: ignore[attr-defined]  # gym.make reads it
