"""Small tasks that need sight or memory, as a user might write them."""

import gymnasium
import numpy as np
from gymnasium import spaces


class HideVelocities(gymnasium.ObservationWrapper):
    """Leaves CartPole's position and angle."""

    def __init__(self, env):
        super().__init__(env)
        space = env.observation_space
        self.observation_space = spaces.Box(space.low[::2], space.high[::2])

    def observation(self, observation):
        return observation[::2]


class Spot(gymnasium.Env):
    """Pays 1 for naming the half of the picture that holds a spot of `value`.

    With `mixed`, a flag beside the picture says whether to name the other half.
    """

    def __init__(self, shape=(12, 12, 1), value=255, high=255, mixed=False, continuous=False):
        self.picture = spaces.Box(0, high, tuple(shape), np.uint8)
        self.value, self.mixed = value, mixed
        parts = {"flag": spaces.Box(0, 1, (1,)), "image": self.picture}
        self.observation_space = spaces.Dict(parts) if mixed else self.picture
        self.action_space = spaces.Box(-1, 3, (1,)) if continuous else spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        height, width = self.picture.shape[:2]
        side, flag = self.np_random.integers(2), self.np_random.integers(1 + self.mixed)
        row, column = self.np_random.integers([height - 2, width // 2 - 2])
        image = np.zeros(self.picture.shape, np.uint8)
        image[row : row + 3, side * width // 2 + column :][:, :3] = self.value
        self.answer = side ^ flag
        self.obs = {"flag": np.float32([flag]), "image": image} if self.mixed else image
        return self.obs, {}

    def step(self, action):
        return self.obs, float((np.ravel(action)[0] >= 1) == self.answer), True, False, {}


class Recall(gymnasium.Env):
    """Shows a cue of ±1, and pays 1 for naming it `delay` steps later."""

    observation_space = spaces.Box(-1, 1, (1,))
    action_space = spaces.Discrete(2)

    def __init__(self, delay=3):
        self.delay = delay

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cue, self.steps = self.np_random.integers(2), 0
        return np.float32([2 * self.cue - 1]), {}

    def step(self, action):
        self.steps += 1
        is_over = self.steps > self.delay
        return np.float32([0]), float(is_over and action == self.cue), is_over, False, {}


gymnasium.register("Spot-v0", Spot)
gymnasium.register("Recall-v0", Recall)
