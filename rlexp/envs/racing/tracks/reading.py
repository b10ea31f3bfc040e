"""From a file to a track."""

from pathlib import Path

import numpy as np
import yaml

from rlexp.core.errors import InputError
from rlexp.envs.racing.tracks import curves
from rlexp.envs.racing.tracks.centreline import Lane
from rlexp.envs.racing.tracks.track import SPACING_M, Track


def read_track(path: Path) -> Track:
    try:
        body = yaml.load(path.read_bytes(), yaml.CSafeLoader)["track"]
        cones = {
            side: [(complex(*cone["position"][:2]), cone["class"]) for cone in body[side]]
            for side in ("left", "right")
        }
        spawn = complex(*body["start"]["position"][:2])
    except (yaml.YAMLError, KeyError, TypeError) as error:
        raise InputError(f"{path} is not a PacSim track: {error}") from error
    lane = Lane(*(np.array([at for at, _ in edge]) for edge in cones.values()), closed=True)
    line = lane.middle()
    line = np.roll(line, -np.abs(line - spawn).argmin())
    tangent = curves.tangents(line, True)[0]
    line[0] += tangent * ((spawn - line[0]) / tangent).real
    line = curves.resampled(line, SPACING_M, True)

    def pick(sides: list[str], orange: bool) -> curves.Floats:
        found = [at for s in sides for at, kind in cones[s] if ("orange" in kind) == orange]
        return curves.to_xy(np.array(found, dtype=complex))

    return Track(
        name=path.stem,
        left=pick(["left"], False),
        right=pick(["right"], False),
        orange=pick(["left", "right"], True),
        closed=True,
        centreline=curves.to_xy(line),
        widths_m=np.add(*lane.distances_m(line)),
        start=(spawn.real, spawn.imag, float(np.angle(line[1] - line[-1]))),
    )
