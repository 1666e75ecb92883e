"""Makes the 8-bit copy of a network, which a CPU runs faster."""

import logging
import tempfile
from collections.abc import Iterable
from pathlib import Path

import onnx

from mtriage.media.boxes import Floats
from mtriage.pack.inference import write_folded
from mtriage.pack.manifest import quantised_copy

BODY = "Conv", "Relu", "Add", "Resize", "Concat"


def body_of(graph: onnx.GraphProto) -> list[str]:
    """The nodes after the first convolution, up to the last ReLU on each path.

    The first layer and the outputs stay in floating point: they are cheap, and lose the most by rounding.
    """
    feeding: set[str] = set()
    body = []
    for node in reversed(graph.node):
        if node.op_type == "Relu" or feeding.intersection(node.output):
            feeding.update(node.input)
            body += [node.name] * (node.op_type in BODY)
    return body[:-2]


def quantise(weights: Path, batches: Iterable[Floats]) -> None:
    """`batches` are usual inputs, which set the range of each layer."""
    from onnxruntime.quantization import CalibrationDataReader, QuantFormat, QuantType, quantize_static

    inputs = ({"images": batch} for batch in batches)

    class Reader(CalibrationDataReader):  # type: ignore[misc]
        def get_next(self) -> dict[str, Floats] | None:
            return next(inputs, None)

    with tempfile.TemporaryDirectory(dir=weights.parent) as folder:
        folded, partial = Path(folder, "folded.onnx"), Path(folder, "partial.onnx")
        write_folded(weights, folded)
        logging.disable(logging.WARNING)  # It advises the folding that has just been done.
        try:
            quantize_static(
                folded,
                partial,
                Reader(),
                QuantFormat.QOperator,
                per_channel=True,
                reduce_range=True,  # Full 8-bit weights overflow on processors without VNNI.
                activation_type=QuantType.QUInt8,
                nodes_to_quantize=body_of(onnx.load(folded).graph),
            )
        finally:
            logging.disable(logging.NOTSET)
        partial.replace(quantised_copy(weights))
