"""The 14 real circuits. They are PacSim's data, so they are fetched rather than shipped."""

import hashlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from rlexp.core.errors import InputError
from rlexp.core.files import atomic_write, bundled, data_dir

HOW_TO_FETCH = (
    "Download the real circuits with `rlexp tracks fetch`, "
    "or copy them from a PacSim checkout with `rlexp tracks fetch from=DIR`."
)


@dataclass(frozen=True)
class Catalogue:
    url: str  # of the folder that holds the files
    train: dict[str, str]  # circuit name to SHA-256
    test: dict[str, str]

    @property
    def checksums(self) -> dict[str, str]:
        return self.train | self.test


@cache
def catalogue() -> Catalogue:
    import tomllib  # here, since the driver imports this module on Python 3.10

    return Catalogue(**tomllib.loads((bundled("tracks") / "competition.toml").read_text("utf-8")))


def circuits_dir() -> Path:
    return data_dir() / "tracks" / "pacsim"


def circuit_path(name: str) -> Path:
    return circuits_dir() / f"{name}.yaml"


def download(circuits: Catalogue) -> None:
    """Skips the circuits that are already there and intact."""
    import pooch

    pooch.get_logger().setLevel("WARNING")
    for name, checksum in circuits.checksums.items():
        path = circuit_path(name)
        url = f"{circuits.url}/{path.name}"
        try:
            pooch.retrieve(url, f"sha256:{checksum}", fname=path.name, path=path.parent)
        except (OSError, ValueError) as error:  # pooch reports a wrong checksum as a ValueError
            raise InputError(
                f"Could not download {url}: {error}\nWithout a connection, copy PacSim's tracks "
                "folder to this machine and run `rlexp tracks fetch from=DIR`."
            ) from error


def copy_from(folder: Path, circuits: Catalogue) -> None:
    """Installs all the circuits or, if one is missing or altered, none."""
    contents = {}
    for name, checksum in circuits.checksums.items():
        places = [folder / f"{name}.yaml", folder / "tracks" / f"{name}.yaml"]
        source = next(filter(Path.is_file, places), None)
        if source is None:
            raise InputError(
                f"from={folder} holds no {name}.yaml. Give the tracks folder of a PacSim checkout."
            )
        # Git on Windows checks text out with CRLF line ends.
        contents[name] = source.read_bytes().replace(b"\r\n", b"\n")
        if hashlib.sha256(contents[name]).hexdigest() != checksum:
            raise InputError(
                f"{source} differs from the file at {circuits.url}. Use a checkout of that commit, "
                "or give your own version by its path wherever a track is asked for."
            )
    for name, content in contents.items():
        with atomic_write(circuit_path(name)) as file:
            file.write(content)
