"""`rlexp tracks`: fetch, inspect, generate and convert tracks."""

import sys
from pathlib import Path
from typing import Literal

from pydantic import Field

from rlexp.core.commands import Arguments
from rlexp.core.errors import InputError, suggest
from rlexp.core.outputs import check_replaceable
from rlexp.core.settings import Count, Settings, Whole
from rlexp.envs.racing.tracks import competition
from rlexp.envs.racing.tracks.formats.writers import write_track
from rlexp.envs.racing.tracks.generator import generate
from rlexp.envs.racing.tracks.measurements import breaches, measurements
from rlexp.envs.racing.tracks.sets import load_tracks, source_files
from rlexp.envs.racing.tracks.track import Track

_FETCH = "rlexp tracks fetch [from=DIR]"
_SHOW = "rlexp tracks show TRACKS [out=FILE.png]"
_GENERATE = "rlexp tracks generate [out=FILE|DIR] [seed=0] [count=1] [format=yaml|csv]"
_CONVERT = "rlexp tracks convert TRACK out=FILE [mirror=true]"
USAGE = f"""\
{_FETCH}
    Install the 14 real circuits, from the network or from a PacSim checkout.
{_SHOW}
    Measure, check and draw a file, a folder, a set or a circuit by name.
{_GENERATE}
    Write random circuits.
{_CONVERT}
    Write a track as PacSim YAML (.yaml) or EUFS CSV (.csv)."""


class FetchOptions(Settings):
    folder: str | None = Field(None, alias="from")
    """Copy the circuits from this folder instead of downloading them."""


class ShowOptions(Settings):
    out: str | None = None
    """Write the map to this .png, .svg or .pdf file instead of opening a window."""


class GenerateOptions(Settings):
    out: str = "."
    """Where to write: a .yaml or .csv file for one circuit, or a folder."""
    seed: Whole = 0
    """Seed of the first circuit. Even seeds run counter-clockwise, odd ones clockwise."""
    count: Count = Field(1, le=100_000)
    """Number of circuits to write, from consecutive seeds."""
    format: Literal["yaml", "csv"] | None = None
    """Format of the files written to a folder: yaml (PacSim, the default) or csv (EUFS)."""


class ConvertOptions(Settings):
    out: str
    """The file to write: .yaml for PacSim, .csv for EUFS."""
    mirror: bool = False
    """Reflect the track, so that it turns the other way."""


def run(arguments: Arguments) -> None:
    name, *words = arguments.words or ["help"]
    try:
        if name == "help":
            print(USAGE)
        elif name == "fetch":
            _fetch(words, arguments.options(FetchOptions, _FETCH))
        elif name == "show":
            _show(words, arguments.options(ShowOptions, _SHOW))
        elif name == "generate":
            _generate(words, arguments.options(GenerateOptions, _GENERATE))
        elif name == "convert":
            _convert(words, arguments.options(ConvertOptions, _CONVERT))
        else:
            advice = suggest(name, ("fetch", "show", "generate", "convert"))
            raise InputError(f"There is no command `tracks {name}`. {advice}")
    except OSError as error:
        raise InputError(f"tracks {name} failed: {error}") from error


def _fetch(words: list[str], options: FetchOptions) -> None:
    _require(not words, "takes a folder as from=DIR", _FETCH)
    circuits = competition.catalogue()
    if options.folder is None:
        competition.download(circuits)
    else:
        competition.copy_from(Path(options.folder).expanduser(), circuits)
    print(f"{len(circuits.checksums)} circuits are installed in {competition.circuits_dir()}")


def _show(words: list[str], options: ShowOptions) -> None:
    _require(bool(words), "needs a track", _SHOW)
    out = Path(options.out).expanduser() if options.out else None
    if out and out.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"out={options.out}: end the name in .png, .svg or .pdf.")
    check_replaceable(*filter(None, [out]))
    tracks = load_tracks(words)
    print("\n\n".join(map(_describe, tracks)))
    if out or sys.stdout.isatty():
        from rlexp.envs.racing.tracks.track_map import show_maps  # imports Matplotlib

        show_maps(tracks, out)


def _describe(track: Track) -> str:
    lines = [f"{key}: {value}" for key, value in measurements(track).items()]
    lines += [f"note: {note}" for note in track.notes]
    lines += [f"breach: {breach}" for breach in breaches(track)]
    return "\n".join(lines)


def _generate(words: list[str], options: GenerateOptions) -> None:
    _require(not words, "takes the place to write as out=FILE or out=DIR", _GENERATE)
    out = Path(options.out).expanduser()
    is_file = bool(out.suffix) and not out.is_dir()
    if is_file and options.count > 1:
        raise InputError(f"count={options.count} needs a folder, but out={out} names a file.")
    if is_file and options.format and (options.format == "csv") != (out.suffix.lower() == ".csv"):
        raise InputError(f"out={out} disagrees with format={options.format}. Drop format=.")
    seeds = range(options.seed, options.seed + options.count)
    paths = [out if is_file else out / f"track_{k}.{options.format or 'yaml'}" for k in seeds]
    check_replaceable(*paths)
    for seed, path in zip(seeds, paths, strict=True):
        write_track(generate(seed, path.stem), path)
        print(f"Wrote {path}")


def _convert(words: list[str], options: ConvertOptions) -> None:
    _require(len(words) == 1, "needs one track", _CONVERT)
    track, *others = load_tracks(words)
    _require(not others, f"needs one track, and {words[0]} holds {len(others) + 1}", _CONVERT)
    out = Path(options.out).expanduser()
    if out.exists() and any(out.samefile(source) for source in source_files(words)):
        raise InputError(f"out={options.out} is the file being read. Choose another name.")
    check_replaceable(out)
    write_track(track.mirrored() if options.mirror else track, out)
    for note in track.notes:
        print(f"note: {note}")
    print(f"Wrote {out}")


def _require(condition: bool, complaint: str, usage: str) -> None:
    if not condition:
        raise InputError(f"This command {complaint}. Usage: {usage}")
