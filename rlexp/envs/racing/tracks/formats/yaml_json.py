"""PacSim YAML, FSSIM YAML and layout JSON."""

import json
import math
from typing import Annotated, Any, TypeVar

import yaml
from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from rlexp.core.errors import InputError
from rlexp.core.limits import FastLoader, check_size
from rlexp.envs.racing.tracks.layout import MAX_YAML_VALUES, Kind, Layout, find_kind, kind_of

_ORANGE = (Kind.SMALL_ORANGE, Kind.BIG_ORANGE)
_COLOUR_CODES = {"0": "unknown", "1": "yellow", "2": "blue", "3": "orange", "4": "big_orange"}

Item = TypeVar("Item")
Number = Annotated[float, Field(allow_inf_nan=False)]
Position = Annotated[list[Number], Field(min_length=2, max_length=3)]  # a height is ignored
Triple = tuple[Number, Number, Number]
ListOf = Annotated[list[Item], Field(fail_fast=True), BeforeValidator(lambda items: items or [])]


class _PacsimCone(BaseModel):
    position: Position
    label: str = Field("unknown", alias="class")


class _PacsimPose(BaseModel):
    position: Position
    orientation: Triple = (0.0, 0.0, 0.0)


class _PacsimTrack(BaseModel):
    closed: bool = Field(True, alias="lanesfirstwithlastconnected")
    start: _PacsimPose | None = None
    left: ListOf[_PacsimCone]
    right: ListOf[_PacsimCone]
    time_keeping: ListOf[_PacsimCone] = []
    unknown: ListOf[_PacsimCone] = []


class _Pacsim(BaseModel):
    track: _PacsimTrack

    def layout(self) -> Layout:
        track = self.track
        layout = Layout(closed=track.closed)
        if track.start:
            layout.start = _point(track.start.position)
            layout.start_yaw = track.start.orientation[2]
        # The list decides the side, and off the edges only orange cones belong to the track.
        for cones, usual, others in (
            (track.left, Kind.BLUE, (*_ORANGE, Kind.GUIDE)),
            (track.right, Kind.YELLOW, (*_ORANGE, Kind.GUIDE)),
            (track.time_keeping, Kind.TIMING, ()),
            (track.unknown, Kind.CLUTTER, _ORANGE),
        ):
            for cone in cones:
                kind, point = find_kind(cone.label), _point(cone.position)
                layout.marks[kind if kind and kind in others else usual].append(point)
        return layout


class _Fssim(BaseModel):
    cones_left: ListOf[Position]
    cones_right: ListOf[Position]
    cones_orange: ListOf[Position] = []
    cones_orange_big: ListOf[Position] = []
    tk_device: ListOf[Position] = []
    starting_pose_front_wing: Triple | None = None

    def layout(self) -> Layout:
        layout = Layout()
        if self.starting_pose_front_wing:
            x, y, layout.start_yaw = self.starting_pose_front_wing
            layout.start = complex(x, y)
        for kind, positions in (
            (Kind.BLUE, self.cones_left),
            (Kind.YELLOW, self.cones_right),
            (Kind.SMALL_ORANGE, self.cones_orange),
            (Kind.BIG_ORANGE, self.cones_orange_big),
            (Kind.TIMING, self.tk_device),
        ):
            layout.marks[kind] = [_point(position) for position in positions]
        return layout


class _LayoutJson(BaseModel):
    x: ListOf[Number]
    y: ListOf[Number]
    color: ListOf[int | str]
    start_position: Position | None = None
    start_orientation: Number | None = None  # degrees
    timing_line_position: Position | None = None

    def layout(self) -> Layout:
        if not len(self.x) == len(self.y) == len(self.color):
            raise InputError(
                f"x, y and color hold {len(self.x)}, {len(self.y)} and {len(self.color)} values. "
                "Give each of them one value per cone."
            )
        layout = Layout()
        if self.start_position:
            layout.start = _point(self.start_position)
        if self.timing_line_position:
            layout.timing_point = _point(self.timing_line_position)
        if self.start_orientation is not None:
            layout.start_yaw = math.radians(self.start_orientation)
        for index, colour in enumerate(map(str, self.color)):
            kind = kind_of(_COLOUR_CODES.get(colour, colour), f"color[{index}]")
            layout.marks[kind].append(complex(self.x[index], self.y[index]))
        return layout


def read_yaml(text: str) -> Layout:
    try:
        check_size(text, "it", MAX_YAML_VALUES)
        document = yaml.load(text, FastLoader)
    except (yaml.YAMLError, ValueError) as error:
        problem = " ".join(str(error).replace('in "<unicode string>",', "at").split())
        raise InputError(f"it is not valid YAML: {problem}") from error
    return _layout(document)


def read_json(text: str) -> Layout:
    try:
        return _layout(json.loads(text))
    except RecursionError:
        raise InputError("it nests hundreds of levels deep, too deep for a track.") from None
    except ValueError as error:
        raise InputError(f"it is not valid JSON: {error}.") from error


def _layout(document: Any) -> Layout:
    document = _lower_keys(document)
    keys = list(document) if isinstance(document, dict) else []
    formats: tuple[type[_Pacsim | _Fssim | _LayoutJson], ...] = (_Pacsim, _Fssim, _LayoutJson)
    model = next((model for model in formats if model.model_fields.keys() & keys), None)
    if model is None:
        found = f"it holds {', '.join(key[:30] for key in keys[:5])}" if keys else "it has no keys"
        raise InputError(
            f"this is not a track file: {found}. Give a file with `track` (PacSim), "
            "`cones_left` and `cones_right` (FSSIM), or `x`, `y` and `color` (layout JSON)."
        )
    try:
        return model.model_validate(document).layout()
    except ValidationError as error:
        first = error.errors()[0]
        where = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in first["loc"])
        if first["type"] == "missing":
            raise InputError(f"{where[1:]} is missing. Add it.") from error
        wanted = "It should hold keys and values" if first["type"] == "model_type" else first["msg"]
        raise InputError(f"{where[1:]} is {first['input']!r:.60}. {wanted}.") from error


def _lower_keys(node: Any) -> Any:
    if isinstance(node, list):
        return [_lower_keys(item) for item in node]
    if not isinstance(node, dict):
        return node
    return {str(key).strip().lower(): _lower_keys(value) for key, value in node.items()}


def _point(position: list[float]) -> complex:
    return complex(position[0], position[1])
