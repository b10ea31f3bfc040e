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
        self.state_size = shapes["state"][1] if "state" in shapes else 0

    def step(self, obs: np.ndarray, state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        inputs = {"obs": obs.astype(np.float32, copy=False)}
        if not self.state_size:
            return self._runner.run(None, inputs)[0], state
        actions, next_state = self._runner.run(None, inputs | {"state": state})
        return actions, next_state
