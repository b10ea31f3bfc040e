import shutil
import subprocess
import sys
from dataclasses import asdict

import numpy as np
import pytest

from rlexp.core import archive
from rlexp.core.errors import InputError
from rlexp.core.files import bundled, cache_dir
from rlexp.envs.racing.tracks import generator, reader, sets
from rlexp.envs.racing.tracks.background import generate_during
from rlexp.envs.racing.tracks.formats.writers import write_track
from rlexp.envs.racing.tracks.generator import generate
from rlexp.envs.racing.tracks.measurements import measurements
from rlexp.envs.racing.tracks.sets import fingerprints, is_named, load_tracks


def test_built_in_circuits_load_untouched_and_turn_both_ways():
    tracks = load_tracks("builtin")
    assert len(tracks) >= 8
    assert all(track.closed and not track.notes for track in tracks)
    assert {measurements(t)["direction"] for t in tracks} == {"clockwise", "counter-clockwise"}


def test_training_validation_and_built_in_tracks_are_disjoint():
    digests = fingerprints(["generated", "generated_validation", "builtin"])
    assert len(set(digests)) == len(digests) == 2000 + 32 + len(load_tracks("builtin"))


def test_a_fingerprint_follows_content_not_name_or_format(tmp_path):
    shutil.copy(bundled("tracks") / "circuit_01.yaml", tmp_path / "copy.yaml")
    write_track(load_tracks("circuit_01")[0], tmp_path / "converted.csv")
    assert fingerprints(str(tmp_path)) == 2 * fingerprints("circuit_01")

    write_track(generate(1, "edited"), tmp_path / "copy.yaml")
    assert fingerprints(str(tmp_path / "copy.yaml")) != fingerprints("circuit_01")


def test_names_are_made_unique(tmp_path):
    for seed, name in enumerate(["a/lap.csv", "a/lap.yaml", "b/lap.csv", "b/.hidden.csv"]):
        write_track(generate(seed, "lap"), tmp_path / name)
    tracks = load_tracks([str(tmp_path / "a"), str(tmp_path / "b"), str(tmp_path / "a/lap.csv")])
    assert [track.name for track in tracks] == ["lap", "lap_2", "lap_3"]


def test_names_are_told_from_paths():
    assert all(map(is_named, ["generated", "builtin", "pacsim_test", "FSG19", "circuit_01"]))
    assert not any(map(is_named, ["./generated", "FSG19.yaml", "maps"]))


def test_a_missing_track_comes_with_a_fix(tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "monday.csv").touch()
    for source, fix in (
        ("biultin", "Did you mean builtin"),
        ("competition", "rlexp tracks fetch"),
        ("FSG19", "rlexp tracks fetch"),
        (str(tmp_path / "mondya.csv"), "Did you mean monday.csv"),
        (str(tmp_path / "empty"), "holds no track files"),
        ([], "No track is given"),
    ):
        with pytest.raises(InputError, match=fix):
            fingerprints(source)


def test_the_disk_cache_returns_what_was_generated_and_mends_itself(tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "cache_dir", lambda: tmp_path)
    load = generator.load_set.__wrapped__
    fresh = load("generated_validation")
    (cached,) = tmp_path.rglob("*.npz")
    cached.write_bytes(cached.read_bytes()[:1000])
    load("generated_validation")

    monkeypatch.setattr(generator, "generate", None)
    for before, after in zip(fresh, load("generated_validation"), strict=True):
        for key, value in vars(before).items():
            assert np.array_equal(value, getattr(after, key))


@pytest.mark.skipif(sys.platform != "linux", reason="moves the cache with XDG_CACHE_HOME")
def test_another_process_generates_a_missing_set_once(tmp_path, monkeypatch):
    generate(0, "track")  # compiles the search, for the other process too
    (tmp_path / "rlexp").mkdir()
    for name in ("kernels", "sources"):
        (tmp_path / "rlexp" / name).symlink_to(cache_dir() / name)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    work = []
    for _ in range(2):
        generate_during(["builtin", "generated_validation"], lambda: work.append("done"))
    assert work == ["done"] and generator.is_cached("generated_validation")


def test_the_cache_gives_what_the_reader_gives_and_follows_an_edit(tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "cache_dir", lambda: tmp_path)
    path = tmp_path / "lap.yaml"
    for source in sets.source_files("builtin")[2:4]:
        path.write_bytes(source.read_bytes())
        expected = asdict(reader.read_track(path))
        np.testing.assert_equal(asdict(load_tracks(str(path))[0]), expected)
        sets._cached_track.cache_clear()
        with monkeypatch.context() as patch:
            patch.delattr(reader, "read_track")
            kept = asdict(load_tracks(str(path))[0])
        np.testing.assert_equal(kept, expected)
        assert isinstance(kept["start"], tuple) and isinstance(kept["notes"], tuple)


def test_checking_a_generated_set_imports_nothing_heavy():
    code = (
        "import sys; from rlexp.envs.racing.tracks.sets import fingerprints;"
        "fingerprints('generated');"
        "print({'scipy', 'numba', 'pooch', 'matplotlib'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
