"""Saves a network as one ONNX file, in which it is both run and trained further."""

import copy
import io
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper

from mtriage.media.segments import PATCH_SIDE, POINTS
from mtriage.pack import graph, masks
from mtriage.pack.architectures import Classifier
from mtriage.pack.cutouts import LINE_HEIGHT, UNIT_SIDE
from mtriage.pack.manifest import OUTPUTS, quantised_copy
from mtriage.pack.views import CROP_SIDE
from mtriage.training.graph_networks import GraphNetwork, StrokeNetwork
from mtriage.training.masks import MaskDecoder
from mtriage.training.units import UnitClassifier
from mtriage.training.words import Recogniser


def example_inputs(model: Any) -> tuple[dict[str, torch.Tensor], dict[int, str]]:
    """Inputs by name, and those of their axes whose size is free. One with no name is each input's own."""
    if isinstance(model, GraphNetwork):
        ink = {
            "ends": torch.zeros(3, 2, 2, dtype=torch.bool),
            "widths": torch.zeros(3, POINTS),
            "patches": torch.zeros(3, 2, PATCH_SIDE, PATCH_SIDE, dtype=torch.uint8),
        }
        inputs = {
            "points": torch.zeros(3, POINTS, 2),
            **(ink if isinstance(model, StrokeNetwork) else {"nodes": torch.zeros(3, model.inputs)}),
            "neighbours": torch.zeros(3, graph.NEIGHBOURS, dtype=torch.int64),
        }
        return inputs, {0: "segments"}
    if isinstance(model, MaskDecoder):
        inputs = {
            "nodes": torch.zeros(3, model.nodes.in_features),
            "tokens": torch.zeros(2, masks.TOKENS, dtype=torch.int64),
            "geometry": torch.zeros(2, masks.TOKENS, masks.TOKEN_FEATURES),
        }
        return inputs, {0: ""}
    if isinstance(model, Recogniser):
        return {"images": torch.zeros(1, 1, LINE_HEIGHT, 64)}, {0: "batch", 3: "width"}
    if isinstance(model, UnitClassifier):
        return {"images": torch.zeros(1, 1, UNIT_SIDE, UNIT_SIDE)}, {0: "batch"}
    axes = {0: "batch"} if isinstance(model, Classifier) else {0: "batch", 2: "height", 3: "width"}
    return {"images": torch.zeros(1, 1, CROP_SIDE, CROP_SIDE)}, axes


def save(model: Any, path: Path) -> None:
    """Write half-precision weights under their own names, so that `restore` finds them."""
    model = copy.deepcopy(model).cpu().eval().to(memory_format=torch.contiguous_format)
    inputs, axes = example_inputs(model)
    metadata = {}
    if hasattr(model, "names"):
        head = model.model[-1]
        head.export, head.dynamic, head.format = True, True, "onnx"
        metadata = {"task": "detect", "names": model.names, "channels": 1, "stride": 32, "batch": 1}
        metadata["imgsz"] = [1280, 1280]
    stream: Any = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            model,
            tuple(inputs.values()),
            stream,
            input_names=list(inputs),
            output_names=OUTPUTS[path.stem],
            dynamic_axes={name: {at: size or name for at, size in axes.items()} for name in inputs},
            do_constant_folding=False,
            opset_version=17,
            dynamo=False,
        )
    exported = onnx.load_from_string(stream.getvalue())
    for weight in exported.graph.initializer:
        if weight.data_type == onnx.TensorProto.FLOAT and len(weight.dims) > 1:
            cast = helper.make_node("Cast", [f"{weight.name}.half"], [weight.name], to=onnx.TensorProto.FLOAT)
            exported.graph.node.insert(0, cast)
            weight.CopyFrom(
                numpy_helper.from_array(numpy_helper.to_array(weight).astype(np.float16), cast.input[0])
            )
    helper.set_model_props(exported, {key: str(value) for key, value in metadata.items()})
    partial = path.with_suffix(".partial")
    partial.write_bytes(exported.SerializeToString())
    quantised_copy(path).unlink(missing_ok=True)
    partial.replace(path)
