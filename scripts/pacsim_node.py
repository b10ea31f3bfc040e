"""A ROS 2 node that drives PacSim's car with an exported policy.

    python -m rlexp export RUN format=onnx out=policy.onnx
    python scripts/pacsim_node.py policy.onnx --ros-args -p use_sim_time:=true

`Bridge` is tested against rlexp's dynamic car. The node has not been run with PacSim or ROS 2.
"""

import sys
from functools import partial
from operator import setitem
from typing import Any, NamedTuple

import numpy as np

from rlexp.envs.racing.driver import Driver, Motion

ROAD_WHEEL_PER_STEERING_WHEEL = (0.255625 + 0.20375) / 2  # the mean of the inner and outer wheel
WHEEL_RADIUS_M, GEAR_RATIO, MOTORS = 0.206, 12.23, 4
COLOURS = ("unknown", "unknown", "blue", "yellow", "orange", "orange", "unknown")  # by class
PERCEPTION_TOPIC = "perception/livox_front/landmarks"  # this sensor sits at the car's centre


class Setpoints(NamedTuple):
    steering_wheel_rad: float
    motor_torque_nm: float  # for each motor; negative brakes


class Bridge:
    """Keeps PacSim's latest messages, and turns them into setpoints."""

    def __init__(self, driver: Driver) -> None:
        self.driver = driver
        self.latest: dict[str, Any] = {}

    def setpoints(self, now_s: float) -> Setpoints | None:
        """Call every `Driver.STEP_S`. None until each of the car's own sensors has reported."""
        if not {"velocity", "imu/cog_imu", "steeringFront"} <= self.latest.keys():
            return None
        twist = self.latest["velocity"].twist.twist
        acceleration = self.latest["imu/cog_imu"].linear_acceleration
        motion = Motion(
            forward_mps=twist.linear.x,
            lateral_mps=twist.linear.y,
            yaw_rate_radps=twist.angular.z,
            steering_rad=self.latest["steeringFront"].value * ROAD_WHEEL_PER_STEERING_WHEEL,
            forward_mps2=acceleration.x,
            lateral_mps2=acceleration.y,
        )
        cones, age_s = None, 0.0
        if (scan := self.latest.pop(PERCEPTION_TOPIC, None)) is not None:
            cones = [_cone(detection) for detection in scan.detections]
            age_s = now_s - scan.header.stamp.sec - scan.header.stamp.nanosec * 1e-9
        command = self.driver.step(cones, motion, age_s)
        return Setpoints(
            steering_wheel_rad=command.steering_rad / ROAD_WHEEL_PER_STEERING_WHEEL,
            motor_torque_nm=command.force_n / MOTORS * WHEEL_RADIUS_M / GEAR_RATIO,
        )


def _cone(detection: Any) -> tuple[float, float, str]:
    position = detection.pose.pose.position
    return position.x, position.y, COLOURS[int(np.argmax(detection.class_probabilities))]


def main() -> None:
    try:
        import rclpy
        from geometry_msgs.msg import TwistWithCovarianceStamped
        from pacsim.msg import PerceptionDetections, StampedScalar, Wheels
        from sensor_msgs.msg import Imu
    except ModuleNotFoundError as error:
        sys.exit(f"{error}. Source the ROS 2 workspace in which PacSim is built.")
    if len(sys.argv) < 2:
        sys.exit(__doc__)

    bridge = Bridge(Driver.from_onnx(sys.argv[1]))
    rclpy.init()
    node = rclpy.create_node("rlexp_driver")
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

    def drive() -> None:
        now = node.get_clock().now()
        if setpoints := bridge.setpoints(now.nanoseconds * 1e-9):
            stamp, torque = now.to_msg(), setpoints.motor_torque_nm
            steering.publish(StampedScalar(stamp=stamp, value=setpoints.steering_wheel_rad))
            torques.publish(Wheels(stamp=stamp, fl=torque, fr=torque, rl=torque, rr=torque))

    node.create_timer(Driver.STEP_S, drive)
    rclpy.spin(node)


if __name__ == "__main__":
    main()
