"""Carries a Gymnasium task's `action_masks()` to the agent, as a part of the observation."""

from functools import reduce
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from rlexp.agents.stock.space_layout import MASK


class AllowedActions(spaces.Discrete):
    """Samples only allowed actions, since rlexp takes random steps to time and identify a task."""

    mask: np.ndarray | None = None

    def sample(self, *_: Any, **__: Any) -> Any:
        return super().sample(self.mask)


class ObserveActionMask(gymnasium.ObservationWrapper):
    """Adds the mask to the observation, so that validation, `watch` and `load_agent` see it too.

    Actions with several dimensions become one choice among all of their combinations.
    """

    def __init__(self, env: gymnasium.Env) -> None:
        super().__init__(env)
        self._action_masks = env.get_wrapper_attr("action_masks")
        actions: Any = env.action_space
        choices = actions.n if isinstance(actions, spaces.Discrete) else getattr(actions, "nvec", 2)
        self._choices = np.broadcast_to(choices, actions.shape).ravel()
        self.action_space = self._allowed = AllowedActions(self._choices.prod())
        mask = spaces.MultiBinary(int(self._allowed.n))
        self.observation_space = spaces.Dict(self._with_mask(env.observation_space, mask))

    def step(self, action: Any) -> Any:
        space: Any = self.env.action_space
        digits = np.reshape(np.unravel_index(action, self._choices), space.shape)
        native = (digits + getattr(space, "start", 0)).astype(space.dtype)
        return super().step(native if space.shape else int(native))

    def observation(self, observation: Any) -> dict[str, Any]:
        # sb3-contrib's masks list the choices of each dimension in turn.
        allowed = np.asarray(self._action_masks(), bool).ravel()
        joint = reduce(np.logical_and.outer, np.split(allowed, self._choices.cumsum()[:-1]))
        self._allowed.mask = joint.ravel().astype(np.int8)
        return self._with_mask(observation, self._allowed.mask)

    def _with_mask(self, observed: Any, mask: Any) -> dict[str, Any]:
        has_parts = isinstance(self.env.observation_space, spaces.Dict)
        return {**(observed if has_parts else {"obs": observed}), MASK: mask}
