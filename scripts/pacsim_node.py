"""A ROS 2 node that drives PacSim's car through one event with an exported policy.

    python scripts/pacsim_node.py policy.onnx [--event trackdrive] [--speed-cap-mps 8]

`Bridge` is tested in a closed loop. The node has not been run with PacSim or ROS 2.
"""

import argparse
import math
import sys
import traceback
from functools import partial
from operator import setitem
from typing import Any, NamedTuple, get_args

import numpy as np

from rlexp.core.errors import InputError
from rlexp.envs.racing.driver import Driver, Motion
from rlexp.envs.racing.events import EventName

ROAD_WHEEL_PER_STEERING_WHEEL = (0.255625 + 0.20375) / 2  # the mean of the inner and outer wheel
WHEEL_RADIUS_M, GEAR_RATIO, MOTORS = 0.206, 12.23, 4
COLOURS = ("unknown", "unknown", "blue", "yellow", "orange", "orange", "unknown")  # by class
PERCEPTION_TOPIC = "perception/livox_front/landmarks"  # this sensor sits at the car's centre
MOTION_TOPICS = ("velocity", "imu/cog_imu", "steeringFront")
MAX_SILENCE_S = 0.15  # of one of those


class Setpoints(NamedTuple):
    steering_wheel_rad: float
    motor_torque_nm: float  # for each motor; negative brakes


class Bridge:
    """Keeps PacSim's latest messages, and turns them into setpoints."""

    def __init__(self, driver: Driver) -> None:
        self.driver = driver
        self.latest: dict[str, Any] = {}
        self.state = "waiting"  # the driver's, or `error`
        self._arrivals: dict[str, tuple[Any, float]] = {}  # each topic's message, and its time
        self._last_s: float | None = None
        self._steering_rad = 0.0

    def setpoints(self, now_s: float) -> Setpoints | None:
        """Call every `Driver.STEP_S`. None until each of the car's own sensors has reported."""
        if not set(MOTION_TOPICS) <= self.latest.keys():
            return None
        force_n = -self.driver.task.car.brake_n
        try:
            if self.state != "error":
                force_n = self._drive(now_s)
        except Exception:  # whatever went wrong, the car must stop and stay so
            self.state = "error"
            traceback.print_exc()
        return Setpoints(
            steering_wheel_rad=self._steering_rad / ROAD_WHEEL_PER_STEERING_WHEEL,
            motor_torque_nm=force_n / MOTORS * WHEEL_RADIUS_M / GEAR_RATIO,
        )

    def _drive(self, now_s: float) -> float:
        cones, age_s = None, 0.0
        if (scan := self.latest.pop(PERCEPTION_TOPIC, None)) is not None:
            cones = [_cone(detection) for detection in scan.detections]
            age_s = now_s - scan.header.stamp.sec - scan.header.stamp.nanosec * 1e-9
        dt_s = Driver.STEP_S if self._last_s is None else now_s - self._last_s
        command = self.driver.step(cones, self._motion(now_s), age_s, dt_s)
        self.state, self._steering_rad, self._last_s = command.state, command.steering_rad, now_s
        return command.force_n

    def _motion(self, now_s: float) -> Motion:
        """NaN if a sensor has fallen silent, so that the driver brakes."""
        for topic in MOTION_TOPICS:
            if self.latest[topic] is not self._arrivals.get(topic, [None])[0]:
                self._arrivals[topic] = self.latest[topic], now_s
        if any(now_s - arrived_s > MAX_SILENCE_S for _, arrived_s in self._arrivals.values()):
            return Motion(*[math.nan] * 6)
        twist = self.latest["velocity"].twist.twist
        acceleration = self.latest["imu/cog_imu"].linear_acceleration
        return Motion(
            forward_mps=twist.linear.x,
            lateral_mps=twist.linear.y,
            yaw_rate_radps=twist.angular.z,
            steering_rad=self.latest["steeringFront"].value * ROAD_WHEEL_PER_STEERING_WHEEL,
            forward_mps2=acceleration.x,
            lateral_mps2=acceleration.y,
        )


def _cone(detection: Any) -> tuple[float, float, str]:
    position = detection.pose.pose.position
    return position.x, position.y, COLOURS[int(np.argmax(detection.class_probabilities))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("policy")
    parser.add_argument("--event", choices=get_args(EventName), default="autocross")
    parser.add_argument("--speed-cap-mps", type=float)
    own = sys.argv[1 : sys.argv.index("--ros-args") if "--ros-args" in sys.argv else None]
    options = parser.parse_args(own)
    try:
        import rclpy
        from geometry_msgs.msg import TwistWithCovarianceStamped
        from pacsim.msg import PerceptionDetections, StampedScalar, Wheels
        from rclpy.parameter import Parameter
        from rclpy.signals import SignalHandlerOptions
        from sensor_msgs.msg import Imu
        from std_srvs.srv import Empty

        bridge = Bridge(Driver.from_onnx(options.policy, options.event, options.speed_cap_mps))
    except ModuleNotFoundError as error:
        sys.exit(f"{error}. Source the ROS 2 workspace in which PacSim is built.")
    except (InputError, OSError) as error:
        sys.exit(str(error))

    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)  # so that it can brake on Ctrl-C
    # PacSim stamps its scans with the simulated time.
    clock = Parameter("use_sim_time", value=True)
    node = rclpy.create_node("rlexp_driver", parameter_overrides=[clock])
    for note in bridge.driver.task.export_notes():
        node.get_logger().warning(note)
    for topic, kind in {
        "velocity": TwistWithCovarianceStamped,
        "imu/cog_imu": Imu,
        "steeringFront": StampedScalar,
        PERCEPTION_TOPIC: PerceptionDetections,
    }.items():
        node.create_subscription(
            kind, f"/pacsim/{topic}", partial(setitem, bridge.latest, topic), 1
        )
    steering = node.create_publisher(StampedScalar, "/pacsim/steering_setpoint", 1)
    torques = node.create_publisher(Wheels, "/pacsim/torques_max", 1)
    finish = node.create_client(Empty, "/pacsim/finish_signal")

    def send(setpoints: Setpoints) -> None:
        stamp, torque = node.get_clock().now().to_msg(), setpoints.motor_torque_nm
        steering.publish(StampedScalar(stamp=stamp, value=setpoints.steering_wheel_rad))
        torques.publish(Wheels(stamp=stamp, fl=torque, fr=torque, rl=torque, rr=torque))

    def drive() -> None:
        before = bridge.state
        if setpoints := bridge.setpoints(node.get_clock().now().nanoseconds * 1e-9):
            send(setpoints)
        if bridge.state != before:
            node.get_logger().info(bridge.state)
            if bridge.state == "finished":
                finish.call_async(Empty.Request())

    node.create_timer(Driver.STEP_S, drive)
    try:
        rclpy.spin(node)
    except KeyboardInterrupt:
        pass
    finally:  # PacSim holds the last setpoints
        bridge.state = "error"
        if rclpy.ok() and (setpoints := bridge.setpoints(0.0)):
            send(setpoints)


if __name__ == "__main__":
    main()
