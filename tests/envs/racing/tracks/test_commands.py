import math
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image

from rlexp.cli.arguments import CommandLine
from rlexp.core.errors import InputError
from rlexp.envs.racing.tracks import command as tracks_command
from rlexp.envs.racing.tracks.measurements import breaches
from rlexp.envs.racing.tracks.sets import competition_installed, load_tracks
from rlexp.envs.racing.tracks.track_map import _draw_track


def run(words):
    tracks_command.run(CommandLine(words))


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_show_measures_and_draws(read, ring, capsys):
    read(ring, "ring.csv")
    run(["show", "ring.csv", "out=maps/ring.png"])
    shown = dict(line.split(": ") for line in capsys.readouterr().out.splitlines()[:-1])
    assert float(shown["length_m"]) == pytest.approx(math.tau * 20, rel=0.005)
    assert float(shown["width_m"]) == pytest.approx(4, abs=0.05)
    assert float(shown["tightest_radius_m"]) == pytest.approx(20, rel=0.02)
    assert (shown["direction"], shown["blue"], shown["orange"]) == ("counter-clockwise", "36", "0")
    assert shown["breach"] == "the lap is 125 m, outside 200 to 500 m"
    red, _, blue = np.array(Image.open("maps/ring.png").convert("RGB"), dtype=int).T
    assert (blue - red > 100).any() and (red - blue > 100).any()


def test_the_map_marks_strays_without_shrinking_for_a_far_one(read, ring):
    axes = Figure().add_subplot()
    _draw_track(axes, read([*ring, ("blue", 3, 20), ("yellow", 5000, 0)]).mirrored(), cone_size=9)
    (crosses,), labels = axes.get_legend_handles_labels()
    assert crosses.get_offsets().tolist() == [[3, -20]]
    assert labels == ["set aside: 2 (1 off the map)"]


def test_breaches_of_the_layout_rules_are_found(read):
    hairpin = 3 * np.exp(1j * np.linspace(-math.pi / 2, math.pi / 2, 19))
    oval = np.concatenate([np.arange(100) - 3j, 100 + hairpin])
    rows = "".join(f"{p.real},{p.imag},1.2,1.2\n" for p in [*oval, *(100 - oval)])
    found = " / ".join(breaches(read("x,y,right_width,left_width\n" + rows)))
    assert all(rule in found for rule in ("the width is 2.", "outside diameter", "a straight is 9"))


def test_an_orange_cone_divides_a_gap(read, ring):
    _, x, y = ring.pop(9)
    assert "a 6.3 m gap in blue at (17.7, 20.0), over 5 m" in breaches(read(ring))
    assert not any("gap" in breach for breach in breaches(read([*ring, ("orange", x, y)])))


def test_generate_then_convert_with_a_mirror():
    run(["generate", "out=mine", "count=2", "seed=4"])
    assert sorted(path.name for path in Path("mine").iterdir()) == ["track_4.yaml", "track_5.yaml"]
    run(["convert", "mine/track_4.yaml", "out=mirrored.csv", "mirror=true"])
    original, mirrored = load_tracks(["mine/track_4.yaml", "mirrored.csv"])
    assert Path("mirrored.csv").read_text().startswith("tag,x,y,direction")
    assert mirrored.left == pytest.approx(original.right * [1, -1])


def test_convert_never_overwrites_its_input():
    run(["generate", "out=a.yaml"])
    before = Path("a.yaml").read_bytes()
    with pytest.raises(InputError, match="is the file being read"):
        run(["convert", "a.yaml", f"out={Path.cwd()}/a.yaml", "mirror=true"])
    assert Path("a.yaml").read_bytes() == before


def test_fetch_from_a_folder(shared_tracks):
    run(["fetch", f"from={shared_tracks / 'pacsim'}"])
    assert competition_installed()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("shwo", "Did you mean show"),
        ("show", "needs a track"),
        ("show builtin out=map.txt", "end the name in .png"),
        ("fetch from=nowhere", "holds no FSG19.yaml"),
        ("generate out=a.json", "end its name in .yaml"),
        ("generate out=a.yaml count=2", "needs a folder"),
        ("generate out=a.yaml format=csv", "disagrees"),
        ("generate sed=1", "seed"),
        ("convert builtin out=a.csv", "needs one track"),
        ("convert circuit_01", "out"),
    ],
)
def test_a_mistake_is_named_and_writes_nothing(command, message):
    with pytest.raises(InputError, match=message):
        run(command.split())
    assert not list(Path().iterdir())
