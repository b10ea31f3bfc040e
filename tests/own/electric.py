"""A car model, as docs/extending-racing.md walks through it."""

from rlexp.envs.racing.cars.grip import Grip

grip_tick = Grip.tick


class Electric(Grip):
    states = ("motor_force_n",)

    power_w: float = 20_000.0
    """Largest power of the motors."""
    motor_lag_s: float = 0.1
    """Time constant with which the force follows the pedal."""

    def tick(self, car, force_n):
        wanted_n = min(force_n, self.power_w / max(car.speed_mps, 1.0))
        car.motor_force_n += (wanted_n - car.motor_force_n) * self.tick_s / self.motor_lag_s
        grip_tick(self, car, car.motor_force_n)
