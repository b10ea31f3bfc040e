"""The maps that `tracks show` draws."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rlexp.core.outputs import write_output
from rlexp.envs.racing.tracks.track import Track

BLUE, YELLOW, ORANGE = "#1f5fd6", "#e0b000", "#f2620f"
_STRAY = "#c4001a"
_MAX_MAPS = 36
_ARROW: dict[str, Any] = {"units": "inches", "scale_units": "inches", "scale": 3.5, "width": 0.03}


def _draw_track(axes: Axes, track: Track, cone_size: float) -> None:
    """Cones, centreline, an arrow at the start and, on an open track, a square at the finish."""
    line = np.vstack([track.centreline, track.centreline[:1]]) if track.closed else track.centreline
    axes.plot(*line.T, color="0.55", linewidth=0.8)
    for cones, colour in ((track.left, BLUE), (track.right, YELLOW), (track.orange, ORANGE)):
        axes.scatter(cones[:, 0], cones[:, 1], s=cone_size, color=colour, linewidths=0)
    if len(track.strays):
        _draw_strays(axes, track)
    x, y, yaw = track.start
    axes.quiver(x, y, math.cos(yaw), math.sin(yaw), color="black", zorder=3, **_ARROW)
    if not track.closed:
        axes.plot(*line[-1], marker="s", color="black", markersize=5)
    axes.set_aspect("equal", adjustable="datalim")


def _draw_strays(axes: Axes, track: Track) -> None:
    """As crosses, without those so far away that the track would shrink to a dot."""
    cones = track.cones
    distances_m = np.hypot(*(track.strays - cones.mean(axis=0)).T)
    is_near = distances_m < 2 * np.ptp(cones, axis=0).max()
    label = f"set aside: {len(is_near)}"
    if not is_near.all():
        label += f" ({np.sum(~is_near)} off the map)"
    x, y = track.strays[is_near].T
    axes.scatter(x, y, s=36, marker="x", color=_STRAY, linewidths=1.3, zorder=3, label=label)
    # Under the map, where the legend's own cross is not taken for a cone.
    axes.legend(loc="upper right", bbox_to_anchor=(1, -0.07), frameon=False, fontsize="small")


def show_maps(tracks: Sequence[Track], out: Path | None) -> None:
    """One map for each track, in the file `out` or else in a window."""
    if len(tracks) > _MAX_MAPS:
        print(f"The map shows the first {_MAX_MAPS} tracks.")
        tracks = tracks[:_MAX_MAPS]
    figure = Figure() if out else pyplot.figure()
    columns = math.ceil(math.sqrt(len(tracks)))
    rows = math.ceil(len(tracks) / columns)
    panel_inches = max(9.0 / columns, 3.6)
    figure.set_size_inches(panel_inches * columns, 0.8 * panel_inches * rows)
    figure.set_layout_engine("constrained")
    for index, track in enumerate(tracks):
        axes = figure.add_subplot(rows, columns, index + 1)
        _draw_track(axes, track, cone_size=2 * panel_inches * min(1, 400 / track.length_m))
        axes.set_title(f"{track.name}, {track.length_m:.0f} m", parse_math=False)
    figure.supxlabel("x (m)")
    figure.supylabel("y (m)")
    if out:
        with write_output(out) as file:
            figure.savefig(file, format=out.suffix[1:].lower(), dpi=120)
        print(f"Wrote {out}")
    elif figure.canvas.required_interactive_framework:
        pyplot.show()
    else:
        print("No window can open here. To save the map, add out=map.png")
