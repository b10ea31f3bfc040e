import math
import struct

import numpy as np
import pytest

from rlexp.core.errors import InputError
from rlexp.envs.racing.tracks.sets import load_tracks

CODES = {"blue": 0, "yellow": 1, "orange": 2, "big_orange": 3, "post": 4, "unknown": 6}
RGB = {"blue": 0x1040FF, "yellow": 0xFFD700, "orange": 0xFFA500, "unknown": 0xC8C8C8}


def header(count, storage="ascii", **changes):
    entries = {
        "VERSION": "0.7",
        "FIELDS": "x y z color score",
        "SIZE": "4 4 4 4 4",
        "TYPE": "F F F I F",
        "COUNT": "1 1 1 1 1",
        "WIDTH": count,
        "HEIGHT": 1,
        "VIEWPOINT": "0 0 0 1 0 0 0",
        "POINTS": count,
    } | changes
    lines = [f"{key} {value}\n" for key, value in entries.items() if value is not None]
    return "".join(["# a map\n", *lines, f"DATA {storage}\n"])


def text(rows, colours=CODES, **changes):
    lines = (f"{x} {y} 0 {colours[c]} 1\n" for c, x, y in rows)
    return header(len(rows), **changes) + "".join(lines)


def binary(rows, colours=CODES, **changes):
    points = (struct.pack("<fffIf", x, y, 0, colours[c], 1) for c, x, y in rows)
    return header(len(rows), "binary", **changes).encode() + b"".join(points)


def padded(rows):
    fields = {"FIELDS": "color _ y x", "SIZE": "1 1 8 8", "TYPE": "U U F F", "COUNT": "1 7 1 1"}
    points = (struct.pack("<B7xdd", CODES[c], y, x) for c, x, y in rows)
    return header(len(rows), "binary", **fields).encode() + b"".join(points) + bytes(900)


PACKED = {"FIELDS": "x y z rgb score", "TYPE": "F F F F F"}
OPAQUE = {name: 0xFF000000 | rgb for name, rgb in RGB.items()}  # as a float, yellow is NaN
AS_FLOAT = {name: f"{struct.unpack('f', struct.pack('I', RGB[name]))[0]:.9g}" for name in RGB}
SPELLINGS = {
    "ascii": text,
    "notepad": lambda rows: "\ufeff" + text(rows).replace(" ", "\t").replace("\n", " \r\n\r\n"),
    "old": lambda rows: text(rows, COUNT=None, VIEWPOINT=None, POINTS=None).replace("\n", "\r"),
    "binary": binary,
    "padded": padded,
    "rgb_integers": lambda rows: text(rows, OPAQUE, **PACKED),
    "rgb_floats": lambda rows: text(rows, AS_FLOAT, **PACKED),
    "rgb_binary": lambda rows: binary(rows, OPAQUE, **PACKED),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_every_spelling_gives_the_same_cones(read, ring, name):
    rows = [*ring, ("orange", 1.5, -2.5), ("unknown", 3, 0)]
    track = read(SPELLINGS[name](rows), "map.PCD")
    for colour, cones in (("blue", track.left), ("yellow", track.right), ("orange", track.orange)):
        expected = sorted([x, y] for c, x, y in rows if c == colour)
        assert sorted(cones.round(3).tolist()) == expected
    assert (track.closed, track.notes) == (True, ())


def test_a_folder_gives_its_maps(shared):
    (track,) = load_tracks(str(shared / "cases"))
    assert (track.name, track.closed) == ("ring", True)
    assert track.length_m == pytest.approx(math.tau * 20, rel=0.005)


def test_the_viewpoint_is_the_start_and_posts_are_the_gate(read, ring):
    facing_y = f"20 20 0 {math.cos(math.pi / 4)} 0 0 {math.sin(math.pi / 4)}"
    marks = [("post", 0, 35), ("post", 0, 45), ("big_orange", 1.5, -2.5)]
    track = read(text(ring + marks, VIEWPOINT=facing_y), "map.pcd")
    assert track.start == pytest.approx((20, 20, math.pi / 2), abs=0.01)
    assert track.gate_m == pytest.approx(math.tau * 20 / 4, abs=0.2)
    assert np.array_equal(track.orange_by_size()[0], [[1.5, -2.5]])


REFUSALS = {
    "it is empty": lambda rows: "",
    "has no PCD header": lambda rows: "x,y,colour\n1,2,blue\n",
    "binary_compressed, .* Convert it": lambda rows: header(1, "binary_compressed"),
    "fields are x y z intensity s": lambda rows: text(rows, FIELDS="x y z intensity s"),
    "not a lidar scan": lambda rows: header(120_000, "binary"),
    "COUNT has 2 values": lambda rows: text(rows, COUNT="1 1"),
    "POINTS is '-1'": lambda rows: text(rows, POINTS=-1),
    "no SIZE line": lambda rows: binary(rows, SIZE=None),
    "do not describe numbers": lambda rows: binary(rows, SIZE="3 4 4 4 5"),
    "gives 70 points, but 72 follow": lambda rows: text(rows, POINTS=70),
    "1,440 bytes, but 1,430": lambda rows: binary(rows)[:-10],
    "1,400 bytes, but 1,440": lambda rows: binary(rows, POINTS=70),
    "line 12 has 4 values": lambda rows: header(1) + "1 2 0 1",
    "line 12 holds '1,5'": lambda rows: header(1) + "1,5 2 0 1 1",
    "point 1 holds 'nan'": lambda rows: binary([("blue", math.nan, 0)]),
    "line 12 has the colour 9. .* 0 blue": lambda rows: header(1) + "1 2 0 9 1",
    "colour #00ff00": lambda rows: text(rows, RGB | {"blue": 0x00FF00}, **PACKED),
    # Other teams' codes must not pass for a track that runs the other way.
    "blue on the car's right.* 0 blue": lambda rows: text(rows, {"yellow": 0, "blue": 1}),
    "0 blue and 36 yellow.* 2 orange": lambda rows: text(rows, {"yellow": 1, "blue": 2}),
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_a_faulty_map_is_refused_by_cause(read, ring, cause):
    with pytest.raises(InputError, match=cause):
        read(REFUSALS[cause](ring), "map.pcd")
