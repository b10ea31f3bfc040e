from dataclasses import asdict

import numpy as np

from rlexp.envs.racing.tracks import cached, reading
from rlexp.envs.racing.tracks.sets import source_files


def test_the_cache_gives_what_the_reader_gives_and_follows_an_edit(tmp_path, monkeypatch):
    monkeypatch.setattr(cached, "cache_dir", lambda: tmp_path)
    path = tmp_path / "lap.yaml"
    for source in source_files("builtin")[2:4]:
        path.write_bytes(source.read_bytes())
        expected = asdict(reading.read_track(path))
        np.testing.assert_equal(asdict(cached.cached_track(path)), expected)
        cached._track.cache_clear()
        with monkeypatch.context() as patch:
            patch.delattr(reading, "read_track")
            kept = asdict(cached.cached_track(path))
        np.testing.assert_equal(kept, expected)
        assert isinstance(kept["start"], tuple) and isinstance(kept["notes"], tuple)
