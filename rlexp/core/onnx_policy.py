"""Runs an exported policy with ONNX Runtime."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np

from rlexp.core.errors import InputError, import_extra
from rlexp.core.policies import RecurrentPolicy


class OnnxPolicy(RecurrentPolicy):
    """If the file has a `state` input, call `reset` as each episode starts."""

    def __init__(self, path: str | Path) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        runtime = import_extra("onnxruntime", "onnx")
        options = runtime.SessionOptions()
        options.intra_op_num_threads = 1
        model = Path(path).expanduser().read_bytes()
        try:
            self._runner = runtime.InferenceSession(model, options, ["CPUExecutionProvider"])
            described = self._runner.get_modelmeta().custom_metadata_map["env"]
        except Exception as error:  # the runtime's errors share no other base
            raise InputError(f"{path} was not written by `rlexp export format=onnx`.") from error
        self.task_settings: dict[str, Any] = json.loads(described)
        shapes = {given.name: given.shape for given in self._runner.get_inputs()}
        self._output_names = [output.name for output in self._runner.get_outputs()]
        self.state_size = shapes["state"][1] if "state" in shapes else 0

    def step(self, obs: np.ndarray, state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        outputs = self.run(obs, state, {})
        return outputs["action"], outputs.get("next_state", state)

    def run(self, obs: np.ndarray, state: np.ndarray, further: dict[str, Any]) -> dict[str, Any]:
        """Every output by its name. `further` has any other inputs, such as an action mask."""
        inputs = {"obs": obs.astype(np.float32, copy=False)} | further
        values = self._runner.run(None, inputs | ({"state": state} if self.state_size else {}))
        return dict(zip(self._output_names, values, strict=True))
