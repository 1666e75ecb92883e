"""Runs convolutional networks on torch, for CUDA. onnxruntime's CUDA build clashes with its CPU one."""

from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from mtriage.media.boxes import Floats
from mtriage.pack.catalogue import Catalogue
from mtriage.pack.inference import Network
from mtriage.pack.manifest import OUTPUTS
from mtriage.pack.ultralytics import import_ultralytics
from mtriage.plugins.devices import require_torch_on


class TorchNetwork(Network):
    batch = 256

    def __init__(self, path: Path, catalogue: Catalogue, device: str) -> None:
        import_ultralytics()
        import torch

        from mtriage.pack import architectures

        require_torch_on(device)
        torch.backends.cudnn.allow_tf32 = False  # So that results agree with the CPU's.
        self.model, self.device = architectures.restored(path, catalogue).to(device).eval(), device
        self.path = path
        self.metadata = {"names": str(getattr(self.model, "names", {}))}

    @property
    def outputs(self) -> list[str]:
        return OUTPUTS[self.path.stem]

    def run(self, **inputs: NDArray[Any]) -> dict[str, Floats]:
        import torch

        with torch.inference_mode():
            outputs = self.model(torch.from_numpy(inputs["images"]).to(self.device))
        return {name: output.cpu().numpy() for name, output in zip(self.outputs, outputs, strict=False)}

    def __call__(self, batch: Floats) -> Floats:
        return self.run(images=batch)[self.outputs[0]]
