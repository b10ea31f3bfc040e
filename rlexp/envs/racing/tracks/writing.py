"""Tracks as PacSim YAML."""

import numpy as np

from rlexp.envs.racing.tracks.track import Track


def pacsim_yaml(track: Track) -> str:
    x, y, yaw = track.start
    lines = ["track:", "  version: 1.0", "  lanesFirstWithLastConnected: true", "  start:"]
    lines += [f"    position: [{x}, {y}, 0.0]", f"    orientation: [0.0, 0.0, {yaw:.4f}]"]
    for key, cones, kind in (("left", track.left, "blue"), ("right", track.right, "yellow")):
        lines.append(f"  {key}:")
        for x, y in np.round(cones, 3):
            lines += [f"  - position: [{x}, {y}, 0.0]", f"    class: {kind}"]
    return "\n".join(lines) + "\n"
