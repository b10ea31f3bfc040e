"""Reward terms and car models that rlexp must refuse."""

import math

import numpy as np

from rlexp.envs.racing.cars.car import Car
from rlexp.envs.racing.cars.grip import Grip
from rlexp.envs.racing.rewards import RewardTerm


class Nameless(RewardTerm):
    def reward(self, step):
        return step.speed_mps


class Scalar(RewardTerm):
    def value(self, step):
        return step.speed_mps.mean()


class Misspelt(RewardTerm):
    def value(self, step):
        return step.speed


class Infinite(RewardTerm):
    def value(self, step):
        return np.where(step.time_s > 1, np.inf, 0)


class Parked(Car):
    pass


class Crowded(Grip):
    states = ("speed_mps",)


class Typo(Car):
    def tick(self, car, force_n):
        car.x_m += car.speed_ms * self.tick_s


class Heir(Grip):
    def tick(self, car, force_n):
        Grip.tick(self, car, force_n)


class Forgetful(Car):
    def tick(self, car, force_n):
        car.x_m += self.gain * force_n


class Unstable(Car):
    def tick(self, car, force_n):
        car.x_m += math.sqrt(force_n)
