"""Runs a pack's networks on torch, for CUDA. onnxruntime's CUDA build clashes with its CPU one."""

from pathlib import Path

import numpy as np

from mtriage.media.boxes import Floats
from mtriage.pack.catalogue import Catalogue
from mtriage.pack.inference import Network
from mtriage.pack.ultralytics import import_ultralytics
from mtriage.plugins.devices import require_torch_on


class TorchNetwork(Network):
    batch = 256

    def __init__(self, path: Path, catalogue: Catalogue, device: str) -> None:
        import_ultralytics()
        import torch

        from mtriage.training import networks

        require_torch_on(device)
        torch.backends.cudnn.allow_tf32 = False  # So that results agree with the CPU's.
        self.model, self.device = networks.restored(path, catalogue).to(device).eval(), device
        self.metadata = {"names": str(getattr(self.model, "names", {}))}

    def __call__(self, batch: Floats) -> Floats:
        import torch

        with torch.inference_mode():
            output = self.model(torch.from_numpy(batch).to(self.device))
        return np.asarray((output[0] if isinstance(output, tuple) else output).cpu().numpy())
