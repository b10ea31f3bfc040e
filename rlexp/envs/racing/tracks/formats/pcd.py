"""Cone maps in the Point Cloud Library's PCD format, one point for each cone."""

import colorsys
import math
import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from rlexp.core.errors import InputError
from rlexp.envs.racing.tracks.layout import MAX_TRACK_CONES, Kind, Layout

# The codes of ARUSSim's maps, in order from 0.
_CODED_KINDS = (
    Kind.BLUE, Kind.YELLOW, Kind.SMALL_ORANGE, Kind.BIG_ORANGE, Kind.TIMING, Kind.GUIDE,
    Kind.CLUTTER,
)  # fmt: skip
_CODES = "0 blue, 1 yellow, 2 orange, 3 big orange, 4 timing post, 5 invisible, 6 unknown"
_HUES_DEG = {Kind.SMALL_ORANGE: (10, 45), Kind.YELLOW: (45, 75), Kind.BLUE: (190, 260)}
_GREY_SATURATION = 0.2
_PACKED_FIELDS = ("rgb", "rgba")
_COLOUR_FIELDS = ("color", "colour", *_PACKED_FIELDS)
_NUMBER_TYPES = {"f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"}
_DATA_LINE = re.compile(rb"(?<![^\r\n])[ \t]*DATA[ \t]+(\w+)[ \t]*(?:\r\n|\r|\n)", re.IGNORECASE)


@dataclass
class _Header:
    entries: dict[str, list[str]]

    def words(self, key: str, count: int | None = None, default: str = "") -> list[str]:
        words = self.entries.get(key, default.split())
        if not words:
            raise InputError(f"its header has no {key} line. Add one.")
        if count not in (None, len(words)):
            raise InputError(f"its header's {key} has {len(words)} values. Give it {count}.")
        return words

    def whole_numbers(self, key: str, count: int, default: str = "") -> list[int]:
        words = self.words(key, count, default)
        if not all(re.fullmatch(r"[0-9]{1,12}", word) for word in words):
            raise InputError(f"its header's {key} is {' '.join(words)[:40]!r}. Give whole numbers.")
        return [int(word) for word in words]

    def counts(self) -> list[int]:
        """How many values each field has."""
        fields = len(self.words("FIELDS"))
        return self.whole_numbers("COUNT", fields, default="1 " * fields)

    def point_count(self) -> int:
        keys = ["WIDTH", "HEIGHT"] if "POINTS" not in self.entries else ["POINTS"]
        count = math.prod(self.whole_numbers(key, 1)[0] for key in keys)
        if count > MAX_TRACK_CONES:
            raise InputError(
                f"it holds {count:,} points, and the limit is {MAX_TRACK_CONES:,}. Give a map with "
                "one point for each cone, not a lidar scan."
            )
        return count

    def pose(self) -> tuple[complex, float]:
        """The viewpoint's position and yaw."""
        words = self.words("VIEWPOINT", 7, default="0 0 0 1 0 0 0")
        x, y, _, qw, qx, qy, qz = (_number(word, "its header's VIEWPOINT") for word in words)
        yaw = math.atan2(2 * (qw * qz + qx * qy), qw * qw + qx * qx - qy * qy - qz * qz)
        return complex(x, y), yaw


def read_pcd(content: bytes) -> Layout:
    content = content.removeprefix(b"\xef\xbb\xbf")
    if not content.strip():
        raise InputError("it is empty.")
    if not (data_line := _DATA_LINE.search(content)):
        raise InputError(
            "it has no PCD header, which is UTF-8 text that ends in a line such as `DATA ascii`. "
            "Add one or, if the file is a table of x, y and colour, end its name in .csv."
        )
    header_lines = content[: data_line.start()].decode(errors="replace").upper().splitlines()
    entries = (line.partition("#")[0].split() for line in header_lines)
    header = _Header({words[0]: words[1:] for words in entries if words})
    fields = [field.lower() for field in header.words("FIELDS")]
    wanted = _wanted_fields(fields, header.counts())
    is_packed = fields[wanted[-1]] in _PACKED_FIELDS

    storage, data = data_line[1].decode().lower(), content[data_line.end() :]
    if storage == "ascii":
        points = _ascii_points(header, wanted, data, first_line=len(header_lines) + 2)
    elif storage == "binary":
        points = _binary_points(header, wanted, data, is_packed)
    else:
        raise InputError(
            f"its data is {storage[:40]}, and rlexp reads ascii and binary. Convert it with PCL's "
            "`pcl_convert_pcd_ascii_binary IN.pcd OUT.pcd 0`."
        )

    layout = Layout()
    layout.start, layout.start_yaw = header.pose()
    for where, (x, y, colour) in points.items():
        kind = _packed_kind(colour, where) if is_packed else _coded_kind(colour, where)
        layout.marks[kind].append(complex(x, y))
    if not is_packed:
        layout.colour_advice = f"Its colour codes are read as {_CODES}."
    return layout


def _wanted_fields(fields: list[str], counts: list[int]) -> list[int]:
    """The indices of x, y and the colour."""
    single = [field for field, count in zip(fields, counts, strict=True) if count == 1]
    colour = next((field for field in _COLOUR_FIELDS if field in single), None)
    if colour is None or not {"x", "y"} <= set(single):
        raise InputError(
            f"its fields are {' '.join(fields)[:80]}, and a cone map needs one x, one y and either "
            f"rgb or color ({_CODES}). Save it with those, one point for each cone."
        )
    return [fields.index(field) for field in ("x", "y", colour)]


def _ascii_points(
    header: _Header, wanted: list[int], data: bytes, first_line: int
) -> dict[str, list[float]]:
    """The wanted values of each point, by its place in the file."""
    counts, stated = header.counts(), header.point_count()
    columns = [sum(counts[:field]) for field in wanted]
    lines = enumerate(data.decode(errors="replace").splitlines(), first_line)
    rows = {number: words for number, line in lines if (words := line.partition("#")[0].split())}
    if len(rows) != stated:
        raise InputError(
            f"its header gives {stated} points, but {len(rows)} follow. If the file is complete, "
            f"set POINTS and WIDTH to {len(rows)}."
        )
    points = {}
    for number, words in rows.items():
        where = f"line {number}"
        if len(words) != sum(counts):
            raise InputError(
                f"{where} has {len(words)} values for the header's {sum(counts)}. Give each "
                "field its value, with spaces between."
            )
        points[where] = [_number(words[column], where) for column in columns]
    return points


def _binary_points(
    header: _Header, wanted: list[int], data: bytes, is_packed: bool
) -> dict[str, list[float]]:
    """The wanted values of each point, by its place in the file."""
    counts, stated = header.counts(), header.point_count()
    sizes, letters = header.whole_numbers("SIZE", len(counts)), header.words("TYPE", len(counts))
    types = [f"{letters[field].lower()}{sizes[field]}" for field in wanted]
    if not set(types) <= _NUMBER_TYPES:
        raise InputError(
            "its header's TYPE and SIZE do not describe numbers. Give F with 4 or 8 bytes, or I "
            "or U with 1, 2, 4 or 8."
        )
    if is_packed and types[-1] == "f4":  # its bits are the colour, and as a float may be NaN
        types[-1] = "u4"
    starts = [0, *accumulate(size * count for size, count in zip(sizes, counts, strict=True))]
    needed = stated * starts[-1]
    if not 0 < needed <= len(data) or data[needed:].strip(b"\0\r\n"):  # PCL pads with zeros
        raise InputError(
            f"its header gives {stated} points, which take {needed:,} bytes, but {len(data):,} "
            "follow. Save or copy the file again."
        )
    columns = [
        np.ndarray(stated, f"<{number_type}", data, starts[field], (starts[-1],)).tolist()
        for field, number_type in zip(wanted, types, strict=True)
    ]
    return {
        f"point {number}": [_number(str(value), f"point {number}") for value in values]
        for number, values in enumerate(zip(*columns, strict=True), 1)
    }


def _number(text: str, where: str) -> float:
    with suppress(ValueError):
        if math.isfinite(value := float(text)):
            return value
    raise InputError(f"{where} holds {text[:40]!r}. Give a plain number there, such as -12.5.")


def _coded_kind(code: float, where: str) -> Kind:
    if code not in range(len(_CODED_KINDS)):
        raise InputError(f"{where} has the colour {code:g}. Use these codes: {_CODES}.")
    return _CODED_KINDS[int(code)]


def _packed_kind(value: float, where: str) -> Kind:
    """Red, green and blue are the low three bytes of an integer, or of a float's bits."""
    is_integer = value.is_integer() and abs(value) < 2**32
    with np.errstate(over="ignore"):
        bits = int(value) if is_integer else int(np.float32(value).view(np.uint32))
    rgb = bits & 0xFFFFFF
    hue, saturation, _ = colorsys.rgb_to_hsv(*rgb.to_bytes(3))
    if saturation < _GREY_SATURATION:
        return Kind.CLUTTER
    for kind, (lowest_deg, highest_deg) in _HUES_DEG.items():
        if lowest_deg <= 360 * hue < highest_deg:
            return kind
    raise InputError(
        f"{where} has the colour #{rgb:06x}. Make it blue, yellow or orange, or grey if unknown."
    )
