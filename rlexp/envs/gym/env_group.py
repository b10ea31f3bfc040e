"""The Gymnasium environments that one process steps, one after another.

Gymnasium's AsyncVectorEnv takes a process and a round trip for each environment; a group takes
one for each core.
"""

import itertools
import os
import pickle
import reprlib
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing, suppress
from numbers import Real
from typing import IO, Any, cast

import gymnasium
import numpy as np
import psutil

from rlexp.core import recorder
from rlexp.core.errors import InputError
from rlexp.envs.gym.spaces import SpaceAdapter

MakeEnv = Callable[..., gymnasium.Env]
# Terminated, truncated, success, and the return and the steps that the task itself counted.
EpisodeEnd = tuple[bool, bool, bool, float, int]

_CLOSE_TIMEOUT_S = 2.0


class EnvGroup:
    """An episode succeeds if `info["is_success"]` says so, or else if its own return reaches the
    task's registered threshold."""

    def __init__(
        self, make_one: MakeEnv, adapter: SpaceAdapter, slots: Iterable[int],
        info_keys: Sequence[tuple[str, float]] = (),
    ) -> None:  # fmt: skip
        """`info_keys` has the keys to read at each step, and the value of one that is absent."""
        self.adapter, self.info_keys = adapter, info_keys
        self.envs = {slot: make_one() for slot in slots}
        self._width = adapter.interface.width
        spec = next(iter(self.envs.values())).unwrapped.spec
        threshold = spec.reward_threshold if spec else None
        self._threshold = np.inf if threshold is None else threshold

    def send(self, *message: Any) -> None:
        """As for a remote group, but the work waits for `receive`."""
        self._message = message

    def receive(self) -> Any:
        method, *arguments = self._message
        return getattr(self, method)(*arguments)

    def begin(self, slots: np.ndarray, streams: np.ndarray) -> np.ndarray:
        frames = np.empty((len(slots), self._width), np.float32)
        for k, (slot, stream) in enumerate(zip(slots.tolist(), streams.tolist(), strict=True)):
            # Some tasks pass their seed to libraries that take only 32 bits.
            observation, info = self.envs[slot].reset(seed=stream >> 32)
            frames[k] = self.adapter.frame(self.envs[slot], observation, info, False)
        return frames

    def advance(
        self, slots: np.ndarray, actions: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, dict[int, EpisodeEnd]]:
        """The frames; the rewards, and beside them the values of `info_keys`; and what ended."""
        frames = np.empty((len(slots), self._width), np.float32)
        numbers, ends = np.empty((len(slots), 1 + len(self.info_keys))), {}
        native = self.adapter.actions.each_native(actions)
        for k, slot in enumerate(slots.tolist()):
            env = self.envs[slot]
            observation, numbers[k], terminated, truncated, info = env.step(native[k])
            frames[k] = self.adapter.frame(env, observation, info, terminated or truncated)
            if self.info_keys:
                numbers[k, 1:] = [info_number(info, *each) for each in self.info_keys]
            if terminated or truncated:
                own_return, own_steps = map(env.get_wrapper_attr, ("own_return", "own_steps"))
                success = info.get("is_success", own_return >= self._threshold)
                ends[slot] = (
                    bool(terminated),
                    bool(truncated),
                    bool(success),
                    own_return,
                    own_steps,
                )
        return frames, numbers, ends

    def close(self) -> None:
        while self.envs:
            self.envs.popitem()[1].close()


def info_number(info: Mapping[str, Any], key: str, if_absent: float) -> float:
    value = info.get(key, if_absent)
    number = value.item() if isinstance(value, np.ndarray) and value.size == 1 else value
    if not isinstance(number, Real | np.bool_):
        raise InputError(
            f"The task's info[{key!r}] is {reprlib.repr(value)}, and env.info and reward need a "
            "single number. Choose another key, or add a wrapper that gives one."
        )
    return float(number)


class RemoteEnvGroup:
    """A group in a process of its own, which ends when its pipe closes or its parent dies."""

    def __init__(self, make_one: MakeEnv, adapter: SpaceAdapter, *arguments: Any) -> None:
        self._task_id = adapter.task_id
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(os.getpid())],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            # Ctrl-C must leave it running for the checkpoint: on POSIX, then on Windows.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self.send(make_one, adapter, *arguments)

    def send(self, *message: Any) -> None:
        """Send the name of one of `EnvGroup`'s methods, and its arguments."""
        with suppress(OSError):  # the process has died, which `receive` reports
            _write(cast(IO[bytes], self._process.stdin), message)

    def receive(self) -> Any:
        try:
            answer, reads = pickle.load(cast(IO[bytes], self._process.stdout))
            if reads:
                recorder.current().absorb(*reads)
        except EOFError:
            code = self._process.wait()
            answer = RuntimeError(f"A process that steps env.id={self._task_id} died ({code}).")
        if isinstance(answer, Exception):
            raise answer
        return answer

    def close(self) -> None:
        with self._process:
            try:
                self._process.communicate(timeout=_CLOSE_TIMEOUT_S)
            except subprocess.TimeoutExpired:
                self._process.kill()


def _write(pipe: IO[bytes], message: Any) -> None:
    pickle.dump(message, pipe, pickle.HIGHEST_PROTOCOL)
    pipe.flush()


def _serve(requests: IO[bytes], answers: IO[bytes]) -> None:
    recording, reported = recorder.start(), 0

    def answer(message: Any) -> None:
        """Sends the files that the task has used along, whenever there are new ones."""
        nonlocal reported
        earlier, reported = reported, len(recording.reads) + len(recording.written)
        news = dict(itertools.islice(reversed(recording.reads.items()), reported - earlier))
        _write(answers, (message, (news, recording.written) if reported > earlier else None))

    try:
        with closing(EnvGroup(*pickle.load(requests))) as group:
            while requests.peek(1):  # type: ignore[attr-defined]
                method, *arguments = pickle.load(requests)
                answer(getattr(group, method)(*arguments))
    except InputError as error:
        answer(error)
    except Exception:  # as text, since a task's own exception may not pickle
        answer(RuntimeError(traceback.format_exc().strip()))


def _exit_with(parent: int) -> None:
    """Exit when the parent does, even if the task hangs."""
    with suppress(psutil.NoSuchProcess):
        psutil.Process(parent).wait()
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_exit_with, args=(int(sys.argv[1]),), daemon=True).start()
    with suppress(BrokenPipeError), os.fdopen(os.dup(1), "wb") as to_parent:
        os.dup2(2, 1)  # what a task prints must stay out of the answers
        _serve(sys.stdin.buffer, to_parent)
