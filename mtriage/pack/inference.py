"""Runs ONNX networks on onnxruntime."""

import ast
import os
import sys
import zlib
from functools import cached_property
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import cv2
import numpy as np
from numpy.typing import NDArray

from mtriage.errors import SetupError
from mtriage.media import boxes
from mtriage.media.boxes import Floats

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Read at import: any later, the first event is sent.

try:
    import onnxruntime
except ImportError as error:
    if sys.platform != "win32" or isinstance(error, ModuleNotFoundError):
        raise
    raise SetupError(
        "onnxruntime cannot load its DLLs; install the Microsoft Visual C++ Redistributable, "
        "from https://aka.ms/vs/17/release/vc_redist.x64.exe"
    ) from error

onnxruntime.disable_telemetry_events()  # On Windows the variable is ignored.
# All sessions share one arena, or each would keep the most memory that it has ever needed.
onnxruntime.create_and_register_allocator(
    onnxruntime.OrtMemoryInfo(
        "Cpu", onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, onnxruntime.OrtMemType.DEFAULT
    ),
    onnxruntime.OrtArenaCfg({}),
)


def write_folded(weights: Path, output: Path) -> None:
    """The same network, with its constants worked out and its norms folded into the convolutions."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(output)
    onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])


class Network:
    batch = 8
    """How many crops to give it at once."""

    def __init__(self, path: Path, device: str = "cpu", content: bytes | None = None) -> None:
        self.path, self.provider, self.content = path, f"{device.upper()}ExecutionProvider", content
        self.sessions: dict[int, onnxruntime.InferenceSession] = {}
        self.input = self.session.get_inputs()[0]

    @property
    def session(self) -> onnxruntime.InferenceSession:
        """Whoever hands out work gives OpenCV this process's share of the cores, which may change."""
        if (threads := cv2.getNumThreads()) not in self.sessions:
            self.sessions[threads] = self.open(threads)
        return self.sessions[threads]

    def open(self, threads: int) -> onnxruntime.InferenceSession:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.add_session_config_entry("session.use_env_allocators", "1")
        options.enable_mem_pattern = False
        options.log_severity_level = 3
        if self.provider in onnxruntime.get_available_providers():
            model = self.content or self.path
            session = onnxruntime.InferenceSession(model, options, [self.provider], enable_fallback=False)
            if session.get_providers()[0] == self.provider:
                return session
        raise SetupError(
            f"{self.path.name} needs onnxruntime-gpu to run on CUDA; or use the model's .pt file"
        )

    def __call__(self, batch: Floats) -> Floats:
        return np.asarray(self.session.run(None, {self.input.name: batch})[0])

    @property
    def outputs(self) -> list[str]:
        return [output.name for output in self.session.get_outputs()]

    def run(self, **inputs: NDArray[Any]) -> dict[str, Floats]:
        """Every output, by name."""
        return dict(zip(self.outputs, self.session.run(None, inputs), strict=True))

    @cached_property
    def metadata(self) -> dict[str, str]:
        return dict(self.session.get_modelmeta().custom_metadata_map)

    @cached_property
    def names(self) -> list[str]:
        """A YOLO network's classes, as ultralytics records them."""
        return [str(name) for name in ast.literal_eval(self.metadata["names"]).values()]

    @property
    def classes(self) -> int:
        return len(self.names)

    @property
    def class_count(self) -> int:
        """The classes of a YOLO network, or else the width of the first output."""
        return self.classes if "names" in self.metadata else int(self.session.get_outputs()[0].shape[-1])

    def detect(self, image: Floats, floor: float) -> tuple[Floats, Floats]:
        """A YOLO network's boxes and per-class scores for one image, channels first."""
        return anchored(self(image[None])[0], self.classes, floor)


in_use: WeakValueDictionary[tuple[Path, int], Network] = WeakValueDictionary()


def shared_network(path: Path) -> Network:
    """Each step of a chain has its own `Pack`, and opening a network again would slow the start."""
    key = path, zlib.crc32(path.read_bytes())
    in_use[key] = network = in_use.get(key) or Network(path)
    return network


def anchored(output: Floats, classes: int, floor: float) -> tuple[Floats, Floats]:
    """Boxes and per-class scores from a column for each anchor: centre, size, then the scores."""
    scores = output[4 : 4 + classes]
    chosen = scores.max(axis=0) >= floor
    return boxes.around(output[:2, chosen].T, output[2:4, chosen].T), scores[:, chosen].T
