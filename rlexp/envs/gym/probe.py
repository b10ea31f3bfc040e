"""Tries a Gymnasium task before training, and finds what would spoil the run."""

import itertools
import time
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import closing
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from numpy.random import default_rng

from rlexp.core.actions import random_actions
from rlexp.core.errors import InputError, suggest
from rlexp.core.plugins import describe
from rlexp.core.sources import code_digest
from rlexp.core.undo import files_restored
from rlexp.envs.gym import contract, pace
from rlexp.envs.gym.env_group import info_number
from rlexp.envs.gym.settings import GymSettings
from rlexp.envs.gym.spaces import SpaceAdapter, find_mask

_MIN_MOVES, _MAX_MOVES, _PLAY_S = 8, 48, 0.25  # of each play that is compared with another
_MAX_SEARCH_STEPS, _SEARCH_S = 100_000, 5.0  # for an episode's end, or for a key of `info`
_LONG_EPISODES = 3  # that must all outlast `give_up_steps` before it is raised
_ROUNDING = 1e-6
_MAX_LEFTOVER = 0.05  # a physics engine such as Box2D keeps traces of earlier episodes
_ONLY_ONE = "If the task can exist only once, as a robot or a simulator, give env.copies=1."

Findings = Iterator[dict[str, Any]]  # defaults for the config; an empty one only shows progress


class Move(NamedTuple):
    """The outcome of a reset or of a step."""

    frame: np.ndarray
    reward: float
    endings: tuple[bool, bool]  # terminated, truncated
    info: Mapping[str, Any]
    steps: int  # into the episode, so 0 after a reset
    seconds: float


def random_play(
    env: gymnasium.Env, adapter: SpaceAdapter, first_seed: int = 0, *, checks: bool = False
) -> Iterator[Move]:
    """Seeded episodes of random, allowed actions, without end."""
    rng = default_rng(first_seed)
    for seed in itertools.count(first_seed):
        began = time.perf_counter()
        (observation, info), reward, endings = env.reset(seed=seed), 0.0, [False, False]
        for steps in itertools.count():
            seconds = time.perf_counter() - began
            if checks:
                contract.check_observation(adapter, observation)
            frame = adapter.frame(env, observation, info, any(endings)).astype(np.float32)
            ends = bool(endings[0]), bool(endings[1])
            yield Move(frame, np.asarray(reward).item(), ends, info, steps, seconds)
            if any(ends):
                break
            action, began = _random_action(adapter, frame, rng), time.perf_counter()
            observation, reward, *endings, info = env.step(action)  # type: ignore[assignment]


def probe(task: GymSettings) -> Findings:
    """Other exceptions than InputError are the task's own, and are left for its job to report."""
    one_copy = {"agent": {"num_envs": 1}} if task.exists_once else {}
    moves: list[Move] = []
    with files_restored(), closing(_make_copy(task)) as env:
        contract.check_resets(task.id, env)
        observation, info = env.reset(seed=0)
        masks = task.action_masks
        if "action_masks" not in task.model_fields_set:
            masks = find_mask(env, observation, info) is not None
        yield {"env": {"action_masks": masks}} | one_copy
        if not task.checks:
            return
        spaces = env.observation_space, env.action_space
        adapter = SpaceAdapter(task.id, *spaces, masks=masks)
        first = next(random_play(env, adapter, checks=True))
        contract.check_steps(task.id, env, _random_action(adapter, first.frame, default_rng(0)))
        for move in itertools.islice(random_play(env, adapter, checks=True), _MAX_MOVES):
            moves.append(move)
            yield {}
            if len(moves) >= _MIN_MOVES and sum(each.seconds for each in moves) > _PLAY_S:
                break
        if not masks and "action_masks" not in task.model_fields_set:
            _refuse_late_mask(task, env, moves)
        if not task.exists_once:
            yield from _check_repeats(task, env, adapter, len(moves))
        yield from _check_info(task, random_play(env, adapter))
        if not task.step_limit:
            yield from _raise_limit(task, env, adapter)
    version = repr([task.id, task.kwargs, task.wrappers, code_digest(*task.modules())])
    yield pace.limits(version, _pace(task, moves)) | one_copy


def _make_copy(task: GymSettings) -> gymnasium.Env:
    """Without a time limit, its episodes may outlast `give_up_steps`."""
    return task.make_one(**({} if task.step_limit else {"max_episode_steps": _MAX_SEARCH_STEPS}))


def _random_action(adapter: SpaceAdapter, frame: np.ndarray, rng: np.random.Generator) -> Any:
    actions = random_actions(adapter.actions.plain, 1, rng, adapter.interface.masks(frame[None]))
    return adapter.actions.each_native(actions)[0]


def _refuse_late_mask(task: GymSettings, env: gymnasium.Env, moves: list[Move]) -> None:
    if any(find_mask(env, None, move.info) is not None for move in moves):
        raise InputError(
            f"env.id={task.id} gives an action mask after `step`, but none after `reset`. Return "
            "it in the info of `reset` too, or give env.action_masks=false to train without it."
        )


def _check_repeats(
    task: GymSettings, used: gymnasium.Env, adapter: SpaceAdapter, count: int
) -> Findings:
    """Plays the same `count` moves in fresh copies, alone and beside another, and in a used one."""

    def play(env: gymnasium.Env, beside: Iterable[Move] = ()) -> Generator[Any, None, np.ndarray]:
        rows, others = [], iter(beside)
        for move in itertools.islice(random_play(env, adapter), count):
            rows.append(np.r_[move.frame, move.reward, move.endings])
            next(others, None)
            yield {}
        return np.nan_to_num(rows)

    def play_afresh(beside: Iterable[Move] = ()) -> Generator[Any, None, np.ndarray]:
        try:
            env = _make_copy(task)
        except InputError as error:
            cause = describe(error.__cause__ or error)
            raise InputError(
                f"env.id={task.id} cannot be made twice: {cause}. {_ONLY_ONE}"
            ) from error
        with closing(env):
            return (yield from play(env, beside))

    expected = yield from play_afresh()
    if _first_difference(expected, (yield from play_afresh(random_play(used, adapter, count)))):
        if not _first_difference(expected, (yield from play_afresh())):
            raise InputError(
                f"env.id={task.id} has copies that share state: stepping one changes another's "
                f"episode. Keep the state on `self`, not in its class or a global. {_ONLY_ONE}"
            )
        advice = "Draw random numbers from self.np_random, in `reset` and `step` only."
    elif _first_difference(expected, (yield from play(used))) > _MAX_LEFTOVER:
        advice = "Let `reset` restore all the state that an earlier episode has changed."
    else:
        return
    raise InputError(
        f"env.id={task.id} gives two different episodes for the same seed and actions. {advice} "
        f"{_ONLY_ONE} To accept the task as it is, give env.checks=false."
    )


def _first_difference(expected: np.ndarray, found: np.ndarray) -> float:
    """How far two plays are apart where they first part, or 0. Chaos would soon widen any gap."""
    gaps = (abs(found - expected) / (1 + abs(expected))).max(axis=1)
    return next(iter(gaps[gaps > _ROUNDING]), 0.0)


def _check_info(task: GymSettings, moves: Iterator[Move]) -> Findings:
    """Some keys appear only as an episode ends, so it plays until it has seen them all."""
    missing = {key: f"reward.{key}" for key in task.reward_terms[1:]}
    missing |= {key: f"env.info.{key}" for key in task.info}
    seen: set[str] = set()
    for move in _search(moves) if missing else ():
        seen.update(map(str, move.info if move.steps else ()))
        for key in missing.keys() & seen:
            info_number(move.info, key, 0.0)
            del missing[key]
        if not missing:
            return
        yield from [{}] * (move.steps % 100 == 0)
    for key, typed in missing.items():
        others = suggest(key, seen) if seen else "That was always empty."
        raise InputError(
            f"{typed}: no step of env.id={task.id} had {key} in its info. {others} If the key is "
            "only rare, let the task give it at every step, or give env.checks=false."
        )


def _raise_limit(task: GymSettings, env: gymnasium.Env, adapter: SpaceAdapter) -> Findings:
    """Where episodes do end, but only after `give_up_steps`, it becomes ten times their length."""
    lengths: list[int] = []
    for move in _search(random_play(env, adapter)):
        # The limit counts the task's own steps, of which a wrapper may take several at once.
        if any(move.endings) and (steps := env.get_wrapper_attr("own_steps")) < _MAX_SEARCH_STEPS:
            lengths.append(steps)
        if lengths and (lengths[-1] < task.give_up_steps or len(lengths) == _LONG_EPISODES):
            break
        yield from [{}] * (move.steps % 100 == 0)
    if lengths and min(lengths) >= task.give_up_steps:
        yield {"env": {"give_up_steps": pace.rounded_down(10 * lengths[0])}}


def _search(moves: Iterator[Move]) -> Iterator[Move]:
    deadline = time.perf_counter() + _SEARCH_S
    in_time = itertools.takewhile(lambda _: time.perf_counter() < deadline, moves)
    return itertools.islice(in_time, _MAX_SEARCH_STEPS)


def _pace(task: GymSettings, moves: list[Move]) -> pace.Pace:
    reset_s = np.median([move.seconds for move in moves if not move.steps])
    step_s = np.median([move.seconds for move in moves if move.steps])
    ends = [move.steps for move in moves if any(move.endings)]
    length = np.mean(ends) if ends else task.step_limit or len(moves)
    return pace.Pace(float(step_s + reset_s / length), float(step_s * length + reset_s))
