"""Other people's ONNX detectors. Each stand-in sees one object, laid out as a real export lays it out."""

import numpy as np
import onnx
import pytest
import torch
from onnx import TensorProto, helper, numpy_helper

from mtriage import SetupError
from mtriage.pack import foreign
from mtriage.pack.ultralytics import import_ultralytics
from mtriage.plugins.devices import require_torch_on

PICTURE = np.zeros((128, 256), np.uint8)
BOX = (64, 32, 192, 64)
# In a letterbox of 128 pixels the picture is halved, and has 32 pixels above it.
CENTRED, CORNERS, SHARES = [64, 56, 64, 16], [32, 48, 96, 64], [0.5, 0.375, 0.5, 0.25]


def rows(first, count=300):
    return np.pad([first], [(0, count - 1), (0, 0)])


def stand_in(folder, output, names="abc", batch=1, kind=TensorProto.FLOAT, **metadata):
    value = np.stack([output] * batch).astype(helper.tensor_dtype_to_np_dtype(kind))
    graph = helper.make_graph(
        [helper.make_node("Constant", [], ["output0"], value=numpy_helper.from_array(value))],
        "stand-in",
        [helper.make_tensor_value_info("images", kind, [batch, 3, 128, 128])],
        [helper.make_tensor_value_info("output0", kind, value.shape)],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    helper.set_model_props(model, {"task": "detect", "names": str(dict(enumerate(names))), **metadata})
    onnx.save(model, folder / "theirs.onnx")
    return folder / "theirs.onnx"


LAYOUTS = {
    "anchors": (rows([*CENTRED, 0.1, 0.75, 0], 336).T, {}),
    "anchors, two classes": (rows([*CENTRED, 0.1, 0.75], 336).T, {"names": "ab"}),
    "a batch of two": (rows([*CENTRED, 0.1, 0.75, 0], 336).T, {"batch": 2}),
    "half precision": (rows([*CENTRED, 0.1, 0.75, 0], 336).T, {"kind": TensorProto.FLOAT16}),
    "key points": (rows([*CENTRED, 0, 0.75, 0, 40, 50], 336).T, {"task": "pose", "kpt_shape": "[1, 2]"}),
    "end to end": (rows([*CORNERS, 0.75, 1]), {}),
    "end to end, as many rows as anchors have": (rows([*CORNERS, 0.75, 1], 7), {}),
    "RT-DETR": (rows([*SHARES, 0.75, 1]), {}),
    "older RT-DETR": (rows([*SHARES, 0.1, 0.75, 0]), {}),
    "older RT-DETR, two classes": (rows([*SHARES, 0.1, 0.75]), {"names": "ab"}),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_head_gives_the_same_object(tmp_path, layout):
    output, options = LAYOUTS[layout]
    model = foreign.load(stand_in(tmp_path, output, **options), None, "cpu")
    assert model.detect(PICTURE, 0.25) == [("b", 0.75, pytest.approx(BOX))]


@pytest.mark.parametrize(
    "output",
    [
        rows([*CENTRED, 0.9, 0.1, 0.75, 0]),
        rows([*CENTRED, -4, 30, 2], 336).T,
        rows([*CORNERS, 0.75, 3]),
        [1, 2],
    ],
    ids=["objectness", "logits", "a class with no name", "no boxes"],
)
def test_an_unknown_head_is_refused(tmp_path, output):
    with pytest.raises(SetupError, match=r"theirs\.onnx gives an output of shape"):
        foreign.load(stand_in(tmp_path, output), None, "cpu")


def test_a_dynamic_export_is_padded_to_its_own_stride(tmp_path):
    yolo = import_ultralytics().YOLO
    yolo("yolov8n-p6.yaml").save(tmp_path / "p6.pt")
    yolo(tmp_path / "p6.pt").export(format="onnx", imgsz=128, simplify=False, dynamic=True)
    model = foreign.load(tmp_path / "p6.onnx", 96, "cpu")
    assert len(model.detect(PICTURE[:40], 0)) > 20


def test_a_card_that_torch_has_no_kernels_for_is_refused(monkeypatch):
    def fail(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device\nAnd so on")

    require_torch_on("cpu")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", fail)
    with pytest.raises(
        SetupError, match=r"cannot run on cuda \(CUDA error: no kernel image .* device\); install"
    ):
        require_torch_on("cuda")
