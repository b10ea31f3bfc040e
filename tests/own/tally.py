"""A user's own agent: it acts at random, and then repeats the action that paid best."""

import numpy as np
from gymnasium.spaces import Discrete

from rlexp.core.agent import Agent, Learner


class Tally(Agent):
    action_spaces = (Discrete,)

    def learner(self, env, seed, total_steps, device):
        return TallyLearner(env, seed)

    def policy(self, weights, interface):
        return lambda obs: np.full(len(obs), weights["paid"].argmax())


class TallyLearner(Learner):
    def __init__(self, env, seed):
        self.env, self.rng = env, np.random.default_rng(seed)
        self.paid = np.zeros(env.interface.actions.n)

    def advance(self):
        actions = self.rng.integers(len(self.paid), size=self.env.num_envs)
        np.add.at(self.paid, actions, self.env.step(actions)[1])

    def weights(self):
        return {"paid": self.paid.copy()}

    def load_weights(self, weights):
        self.paid = weights["paid"]

    def state(self):
        return {"rng": self.rng.bit_generator.state}

    def load_state(self, state):
        self.rng.bit_generator.state = state["rng"]
