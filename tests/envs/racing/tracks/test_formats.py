import json
import math

import numpy as np
import pytest
import yaml

from rlexp.core.errors import InputError
from rlexp.envs.racing.tracks.formats.writers import write_track
from rlexp.envs.racing.tracks.reader import read_track


def table(header, template, end="\n"):
    return lambda rows: header + end.join(template.format(c=c, x=x, y=y) for c, x, y in rows) + end


def positions(rows, colour):
    return [[x, y] for c, x, y in rows if c == colour]


def pacsim(rows, **keys):
    left, right = (
        [{"position": [*at, 0.0], "class": colour} for at in positions(rows, colour)]
        for colour in ("blue", "yellow")
    )
    return yaml.safe_dump({"track": {"left": left, "right": right, **keys}})


def fssim(rows):
    left, right = positions(rows, "blue"), positions(rows, "yellow")
    # Dumping the same list twice makes an alias, as in files that repeat their first cone.
    return yaml.dump({"cones_left": [*left, left[0]], "cones_right": right, "cones_orange": None})


def arrays(rows, codes=None, **keys):
    colours, xs, ys = zip(*rows, strict=True)
    return json.dumps(
        {"x": xs, "y": ys, "color": [(codes or {}).get(c, c) for c in colours]} | keys
    )


plain = table("x,y,colour\n", "{x},{y},{c}")
SPELLINGS = {
    "plain.csv": plain,
    "eufs.csv": table("tag,x,y,direction,x_variance,y_variance,xy_covariance\n", "{c},{x},{y},0"),
    "fsds.csv": table("", "{c},{x},{y},0.0,0.0,0.0,0.0"),
    "epfl.csv": table("cone_type,X,Y,Z,std_X,std_Y,std_Z,right,left\n", "{c},{x},{y},0,0,0,0,0,1"),
    "no_header.csv": table("", "{x},{y},{c}"),
    "tabs.tsv": table("Colour\tX (m)\tY [m]\n", "{c}\t{x}\t{y}"),
    "spaces.txt": table("x y color\n", "{x}   {y} {c}"),
    "excel.csv": table("\ufeffMap, day 2;;\r\n;;\r\nx;y;colour\r\n", "{x};{y};{c}", "\r\n\r\n"),
    "commas.csv": lambda rows: plain(rows).replace(",", ";").replace(".", ","),
    "quoted.csv": lambda rows: table("x,y,colour\n", '"{x}","{y}",{c}')(rows).replace(".", ","),
    "CAPITALS.CSV": lambda rows: plain(rows).upper(),
    "latin1.csv": lambda rows: ("Piste d'été\n" + plain(rows)).encode("latin-1"),
    "joined.csv": lambda rows: plain(rows[:9]) + "# second half\n" + plain(rows[9:]),
    "pacsim.yaml": pacsim,
    "fssim.yml": fssim,
    "codes.json": lambda rows: arrays(rows, {"yellow": 1, "blue": 2}),
    "names.json": arrays,
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_every_spelling_gives_the_same_cones(read, ring, name):
    track = read(SPELLINGS[name](ring), name)
    assert sorted(track.left.tolist()) == sorted(positions(ring, "blue"))
    assert sorted(track.right.tolist()) == sorted(positions(ring, "yellow"))
    assert track.closed


def test_layout_json_gives_its_heading_in_degrees(read, ring):
    pose = {"start_position": [0, 40], "start_orientation": 181}
    assert read(arrays(ring, **pose), "a.json").start[:2] == (0, 40)
    with pytest.raises(InputError, match="faces 3°"):
        read(arrays(ring, **pose | {"start_orientation": 3}), "a.json")


def test_pacsim_markers_and_clutter_are_not_cones(read, ring):
    def mark(x, y, label):
        return {"position": [x, y, 0], "class": label}

    unknown = [mark(1, 0, "unknown"), mark(2, 0, "blue"), mark(1.5, -2, "big-orange")]
    track = read(pacsim(ring, unknown=unknown, time_keeping=[mark(6, 4, "unknown")]), "a.yaml")
    assert (len(track.left), len(track.right), track.orange.tolist()) == (36, 36, [[1.5, -2]])


def test_a_centreline_is_lined_with_cones_at_its_widths(read):
    points = 30 * np.exp(1j * np.linspace(0, math.tau, 90, endpoint=False))
    header = "# x_m,y_m,w_tr_right_m,w_tr_left_m\n"
    rows = [f"{point.real},{point.imag},1,3\n" for point in points]
    track = read(header + "".join(rows))
    assert track.closed
    assert np.hypot(*track.left.T) == pytest.approx(27, abs=0.05)
    assert np.hypot(*track.right.T) == pytest.approx(31, abs=0.05)
    half = read(header + "".join(rows[:46]))
    assert not half.closed
    assert half.length_m == pytest.approx(math.pi * 29, rel=0.02)


BOMB = "a0: &a0 [1, 1]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(60))
EMPTY_BOMB = "a0: &a0 []\n" + "".join(f"a{k + 1}: &a{k + 1} [*a{k}, *a{k}]\n" for k in range(25))
REFUSALS = {
    "empty.csv": (" \n", "empty"),
    "utf16.csv": ("x,y,colour".encode("utf-16"), "not UTF-8"),
    "huge.csv": ("1" * 6_000_000, "limit is 5 MB"),
    "columns.csv": ("x,y\n1,2\n", "no header with the columns needed"),
    "colour.csv": ("x,y,colour\n1,2,bleu\n", "line 2: 'bleu' .* Did you mean blue"),
    "nan.csv": ("x,y,colour\n\nnan,2,blue\n", "line 3: x is 'nan'"),
    "formula.csv": ("x,y,colour\n#DIV/0!,2,blue\n", "line 2: x is '#DIV/0!'"),
    "first.csv": ("blue,n/a,1\nblue,2,1\n", "line 1: x is 'n/a'"),
    "blank.csv": ("x,y,colour\n1,,blue\n", "line 2 has no y"),
    "split.csv": ("tag,x,y\nblue,1,5,2,5\n", "line 2 has 5 values for 3 columns"),
    "marks.csv": ("x;y;colour\n1,5;1.200;blue\n", "decimal mark"),
    "starts.csv": ("tag,x,y\ncar_start,0,0\ncar_start,1,0\n", "line 3 is a second car_start"),
    "long.csv": ("x,y,right_width,left_width\n0,0,2,2\n1e7,0,2,2\n", "limit is 30 km"),
    "syntax.yaml": ("track: [", "not valid YAML.*line 2"),
    "other.yaml": ("grip_map: 1", "not a track file: it holds grip_map"),
    "edge.yaml": ("track: {left: []}", "track.right is missing"),
    "cone.yaml": ("cones_left: [[1, a]]\ncones_right: []", r"cones_left\[0\]\[1\] is 'a'"),
    "code.yaml": ("!!python/object/apply:os.getcwd []", "not valid YAML"),
    "bomb.yaml": (BOMB, "over 500,000 values"),
    "empty_bomb.yaml": (EMPTY_BOMB, "over 500,000 values"),
    "deep.yaml": ("[" * 500, "32 levels"),
    "deep.json": ("[" * 100_000, "levels deep"),
    "uneven.json": ('{"x": [1], "y": [], "color": [1]}', "1, 0 and 1 values"),
    "code.json": ('{"x": [1], "y": [1], "color": [7]}', r"color\[0\]: '7'"),
}


@pytest.mark.parametrize("name", REFUSALS)
def test_a_faulty_file_is_refused_by_name_and_cause(read, name):
    content, cause = REFUSALS[name]
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        read(content, name)


def test_a_closed_pacsim_track_must_close(read, ring):
    with pytest.raises(InputError, match="calls the track closed"):
        read(pacsim([row for row in ring if row[1] >= 0]), "a.yaml")


@pytest.mark.parametrize("suffix", [".yaml", ".csv"])
@pytest.mark.parametrize("closed", [True, False])
def test_a_written_track_reads_back(read, ring, tmp_path, suffix, closed):
    lane = [(c, x, y) for c, y in (("blue", 2), ("yellow", -2)) for x in range(5, 51, 5)]
    run_out = [(c, x, y) for c, x in (("big_orange", 55), ("orange", 60)) for y in (2, -2)]
    track = read([*ring, ("big_orange", 1.5, -2)] if closed else lane + run_out)
    write_track(track, tmp_path / f"copy{suffix}")
    copy = read_track(tmp_path / f"copy{suffix}")
    assert (copy.closed, copy.small_orange_count) == (closed, 0 if closed else 2)
    for key in ("left", "right", "orange", "centreline", "start"):
        assert getattr(copy, key) == pytest.approx(getattr(track, key), abs=0.01)


def test_a_row_of_units_is_skipped_if_they_are_metres(read, ring):
    assert len(read([("", "[m]", "m", "rad"), *ring]).left) == 36
    with pytest.raises(InputError, match="line 2"):
        read([("", "mm", "mm", "rad"), *ring])
