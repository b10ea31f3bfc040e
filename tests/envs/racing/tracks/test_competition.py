import hashlib
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import pytest

from rlexp.core.errors import InputError
from rlexp.envs.racing.tracks.competition import (
    Catalogue,
    catalogue,
    circuit_path,
    copy_from,
    download,
)
from rlexp.envs.racing.tracks.sets import competition_installed, fingerprints, load_tracks

CONTENTS = {"one": b"first\n", "two": b"second\n"}


@pytest.fixture
def source(tmp_path):
    folder = tmp_path / "source"
    folder.mkdir()
    for name, content in CONTENTS.items():
        (folder / f"{name}.yaml").write_bytes(content)
    return folder


@pytest.fixture
def served(source, monkeypatch):
    """A catalogue of `source`, served on this machine."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    checksums = {name: hashlib.sha256(content).hexdigest() for name, content in CONTENTS.items()}
    handler = partial(SimpleHTTPRequestHandler, directory=source)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield Catalogue(f"http://127.0.0.1:{server.server_port}", train=checksums, test={})
        server.shutdown()


def test_download_fetches_only_what_is_missing_or_damaged(served, source):
    download(served)
    (source / "one.yaml").unlink()
    circuit_path("two").write_text("damaged")
    download(served)
    assert {name: circuit_path(name).read_bytes() for name in CONTENTS} == CONTENTS


def test_download_refuses_an_altered_or_missing_file(served, source):
    (source / "two.yaml").write_text("altered")
    with pytest.raises(InputError, match=r"two\.yaml: SHA256 hash"):
        download(served)
    assert not circuit_path("two").exists()
    (source / "two.yaml").unlink()
    with pytest.raises(InputError, match=r"(?s)404.*from=DIR"):
        download(served)


def test_copying_installs_all_or_nothing(served, source):
    (source / "two.yaml").write_text("altered")
    with pytest.raises(InputError, match=r"two\.yaml differs"):
        copy_from(source, served)
    assert not circuit_path("one").exists()
    (source / "two.yaml").write_bytes(b"second\r\n")
    copy_from(source, served)
    assert circuit_path("two").read_bytes() == CONTENTS["two"]


def test_the_real_circuits_install_and_split(shared_tracks):
    assert not competition_installed()
    copy_from(shared_tracks / "pacsim", catalogue())
    assert competition_installed()
    assert len(load_tracks("pacsim_train")) == 9
    held_out = {track.name for track in load_tracks("pacsim_test")}
    assert held_out == {"FSG24", "FSI24", "FSCZ24", "FSE24", "FSS22_V2"}
    assert sorted(fingerprints("competition")) == sorted(fingerprints(f"{shared_tracks}/pacsim"))
