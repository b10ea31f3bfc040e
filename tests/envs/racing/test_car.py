import math
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rlexp.envs.racing.integrator import actuate
from rlexp.envs.racing.maths import atan, atan2, cos_sin, tan
from rlexp.envs.racing.mismatch import Mismatch

G = 9.81
unit = st.floats(-1, 1)
commands = st.lists(st.tuples(unit, unit, st.integers(1, 30)), min_size=1, max_size=12)


def ready(model, speed_mps=0.0):
    """The models run as plain Python here; test_own_code.py compares that with the kernels."""
    car = SimpleNamespace(x_m=0.0, y_m=0.0, yaw_rad=0.0, speed_mps=speed_mps)
    car.mismatch = Mismatch()
    car.slip_rad = car.yaw_rate_radps = car.steering_rad = car.forward_mps2 = 0.0
    car.mass_kg, car.friction, car.drag_kg_per_m = (
        model.mass_kg,
        model.friction,
        model.drag_kg_per_m,
    )
    return car, model


def tick(car, model, steering, pedal):
    model.tick(car, actuate(model, car, steering, pedal))


def path(car, model, held):
    points = []
    for steering, pedal, ticks in held:
        for _ in range(ticks):
            tick(car, model, float(steering), float(pedal))
            points.append(complex(car.x_m, car.y_m))
    return np.array(points)


@given(st.floats(-100, 100))
def test_cos_sin(angle):
    assert cos_sin(angle) == pytest.approx((math.cos(angle), math.sin(angle)), abs=1e-12)


@given(unit, st.floats(-3, 3) | st.floats(-1e9, 1e9))
def test_tan_and_atan(angle, slope):
    assert tan(angle) == pytest.approx(math.tan(angle), abs=1e-11)
    assert atan(slope) == pytest.approx(math.atan(slope), abs=1e-12)


@given(st.integers(-50, 50), st.integers(-50, 50))
def test_atan2_in_every_quadrant(y, x):
    assert atan2(y, x) == pytest.approx(math.atan2(y, x), abs=1e-12)


@given(commands, st.floats(0, 28))
def test_the_reference_car_follows_the_studys_equations(configure, held, v):
    driven = path(*ready(configure("env/car=reference").env.car, v), held)
    place, heading, wheels, expected = 0j, 0.0, 0.0, []
    for s, u, ticks in held:
        for _ in range(ticks):
            wheels += np.clip(0.4 * s - wheels, -0.03, 0.03)
            a_y = np.clip(v**2 * math.tan(wheels) / 1.55, -1.5 * G, 1.5 * G) if v > 0.5 else 0
            spare = math.sqrt((1.5 * G) ** 2 - a_y**2)
            a_x = np.clip((12 if u >= 0 else 18) * u - 0.02 * v**2, -spare, spare)
            beta = math.atan(0.775 * math.tan(wheels) / 1.55)
            place += v * 0.02 * np.exp(1j * (heading + beta))
            heading += v * math.sin(beta) / 0.775 * 0.02
            v = np.clip(v + a_x * 0.02, 0, 28)
            expected.append(place)
    np.testing.assert_allclose(driven, expected, atol=1e-5)


@given(commands, st.floats(0, 28), st.floats(0.3, 2))
def test_the_default_car_stays_in_its_friction_circle(configure, held, speed_mps, mu):
    car, model = ready(configure().env.car, speed_mps)
    car.friction = mu
    accelerations = np.diff(path(car, model, [*held, (0, 0, 2)]), 2) / model.tick_s**2
    assert np.abs(accelerations).max() <= mu * G * (1 + 1e-6)


def test_too_fast_for_full_lock_it_runs_wide(configure):
    car, model = ready(configure("env.car.drag_kg_per_m=0").env.car, 20.0)
    path(car, model, [(1, 0, 100)])
    assert car.speed_mps / car.yaw_rate_radps == pytest.approx(20**2 / (1.5 * G), rel=0.01)


@pytest.mark.parametrize("name", ["grip", "dynamic"])
def test_coasting_follows_the_exact_drag_solution(configure, name):
    settings = configure(f"env/car={name} env.car.rolling_n=0").env.car
    car, model = ready(settings, 25.0)
    path(car, model, [(0, 0, round(4 / model.tick_s))])
    exact_mps = 1 / (1 / 25 + settings.drag_kg_per_m * 4 / settings.mass_kg)
    assert car.speed_mps == pytest.approx(exact_mps, rel=5e-3)


@pytest.mark.parametrize(("speed_mps", "steering"), [(6, 0.3), (12, 0.15), (20, 0.06)])
def test_the_dynamic_car_corners_as_steady_state_theory_says(configure, speed_mps, steering):
    """Axle loads follow the weight, so it steers neutrally: r = v δ / L, and β = l_r / R − α."""
    settings = configure("env/car=dynamic env.car.front_axle_m=0.85").env.car
    car, model = ready(settings, speed_mps)
    for _ in range(1500):
        tick(car, model, steering, float(np.clip(2 * (speed_mps - car.speed_mps), -1, 1)))
    v, radius_m = car.speed_mps, (0.85 + 0.72) / math.tan(0.4 * steering)
    grip_n = 1.6 * (178 * G + settings.downforce_kg_per_m * v**2)
    alpha = math.tan(math.tan(math.asin(178 * v**2 / radius_m / grip_n) / 1.39)) / 9.63
    assert car.yaw_rate_radps == pytest.approx(v / radius_m, rel=0.04)
    assert car.slip_rad == pytest.approx(0.72 / radius_m - alpha, abs=0.003)


@given(commands, st.floats(0, 28))
def test_the_dynamic_cars_tyres_are_limited_by_grip(configure, held, speed_mps):
    line = "env.car.downforce_kg_per_m=0 env.car.drag_kg_per_m=0 env.car.rolling_n=0"
    car, model = ready(configure(f"env/car=dynamic {line} env.car.brake_n=9000").env.car, speed_mps)
    accelerations = np.diff(path(car, model, [*held, (0, 0, 2)]), 2) / model.tick_s**2
    assert np.abs(accelerations).max() <= 1.6 * G * (1 + 1e-6)


@pytest.mark.parametrize("name", ["grip", "dynamic"])
def test_the_brakes_stop_the_car_and_never_reverse_it(configure, name):
    car, model = ready(configure(f"env/car={name}").env.car, 10.0)
    points = path(car, model, [(0, -1, round(3 / model.tick_s))])
    assert car.speed_mps < 1e-3 and (np.diff(points.real) >= -1e-12).all()


@pytest.mark.parametrize("name", ["grip", "reference", "dynamic"])
@pytest.mark.parametrize("quantity", ["mass_kg", "friction", "drag_kg_per_m"])
def test_every_randomised_quantity_has_an_effect(configure, name, quantity):
    ends = []
    for factor in (1.0, 0.9):
        car, model = ready(configure(f"env/car={name}").env.car, 5.0)
        vars(car)[quantity] *= factor
        ends.append(
            path(car, model, [(0, 1, round(1 / model.tick_s)), (0.1, -1, 20), (1, 0, 40)])[-1]
        )
    assert abs(ends[0] - ends[1]) > 1e-3
