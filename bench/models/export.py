"""bench/models/export.py DIR: adds two models to those that bench/models/race runs.

MobileNetV2 is exported from torchvision with seeded weights, and all-MiniLM-L6-v2 is fetched from
Hugging Face. Each gets its inputs, as NAME.INPUT.npy. It needs torch, torchvision, onnx and numpy.
"""

import os
import sys
import urllib.request
from pathlib import Path

import numpy as np
import torch
import torchvision

MINILM = "Xenova/all-MiniLM-L6-v2/resolve/main/onnx/model.onnx"
TOKENS = 128
PADDING = 16


def export_mobilenet(directory: Path) -> None:
    """With its initial statistics, the signal dies out and all outputs are about 0."""
    torch.manual_seed(1)
    model = torchvision.models.mobilenet_v2()
    for module in model.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 1.0
            torch.nn.init.uniform_(module.weight, 0.7, 1.3)
            torch.nn.init.uniform_(module.bias, -0.2, 0.8)
    images = torch.rand(9, 3, 224, 224) * 3.5 - 1.75
    with torch.no_grad():
        model.train()(images[1:])
    path = directory / "mobilenet_v2.onnx"
    torch.onnx.export(model.eval(), (images[:1],), path, input_names=["input"], dynamo=False)
    np.save(directory / "mobilenet_v2.input.npy", images[:1].numpy())


def fetch_minilm(directory: Path) -> None:
    hub = os.environ.get("HF_ENDPOINT", "https://huggingface.co")
    urllib.request.urlretrieve(f"{hub}/{MINILM}", directory / "minilm.onnx")
    mask = (np.arange(TOKENS) < TOKENS - PADDING).astype(np.int64)[None]
    ids = np.random.default_rng(1).integers(1000, 30000, mask.shape)
    np.save(directory / "minilm.input_ids.npy", ids * mask)
    np.save(directory / "minilm.attention_mask.npy", mask)
    np.save(directory / "minilm.token_type_ids.npy", np.zeros_like(mask))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
    export_mobilenet(Path(sys.argv[1]))
    fetch_minilm(Path(sys.argv[1]))
