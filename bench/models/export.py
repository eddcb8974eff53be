"""bench/models/export.py DIR [NAME...]: writes models for bench/models/race, each into DIR/NAME.

Their weights and inputs are seeded, and their outputs are ONNX Runtime's. It needs torch,
torchvision, transformers, onnx and onnxruntime.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import onnx
import onnxruntime
import torch
import torchvision
import transformers
from onnxruntime import quantization

Feed = dict[str, Any]


def pictures(count: int) -> Any:
    coarse = torch.nn.functional.interpolate(torch.randn(count, 3, 7, 7), 224, mode="bilinear")
    return coarse + torch.randn(count, 3, 224, 224) / 2


def export(network: Any, feed: Feed, path: Path) -> Feed:
    inputs = tuple(feed.values())
    torch.onnx.export(network.eval(), inputs, path, input_names=list(feed), dynamo=False)
    return {name: value.numpy() for name, value in feed.items()}


def vision(name: str, path: Path) -> Feed:
    """With their initial statistics, batch norms let the signal die out."""
    network = torchvision.models.get_model(name)
    for module in network.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 1.0
            torch.nn.init.uniform_(module.weight, 0.4, 0.8)
            torch.nn.init.uniform_(module.bias, -0.2, 0.8)
    with torch.no_grad():
        network.train()(pictures(4))
    return export(network, {"image": pictures(1)}, path)


def language(kind: str, tokens: int, path: Path, **settings: Any) -> Feed:
    config = transformers.AutoConfig.for_model(kind, vocab_size=4000, use_cache=False, **settings)
    network = transformers.AutoModel.from_config(config)
    encode = network.forward
    network.forward = lambda ids, mask: encode(input_ids=ids, attention_mask=mask)[0]
    mask = (torch.arange(tokens) < tokens - 5).long()[None]
    return export(network, {"ids": torch.randint(5, 4000, (1, tokens)), "mask": mask}, path)


def bert(path: Path) -> Feed:
    return language("bert", 256, path, num_hidden_layers=4, attn_implementation="eager")


def qwen(path: Path) -> Feed:
    heads = {"num_attention_heads": 14, "num_key_value_heads": 2}
    sizes = {"hidden_size": 896, "intermediate_size": 4864, "num_hidden_layers": 3}
    return language("qwen2", 100, path, **heads, **sizes)


class Pictures:
    def __init__(self) -> None:
        self.left = list(pictures(8).numpy())

    def get_next(self) -> Feed | None:
        return {"image": self.left.pop()[None]} if self.left else None


def statically_quantised(name: str, path: Path) -> Feed:
    feed = vision(name, path)
    quantization.quantize_static(path, path, Pictures(), per_channel=True)
    return feed


def dynamically_quantised_bert(path: Path) -> Feed:
    feed = bert(path)
    quantization.quantize_dynamic(path, path)
    return feed


MODELS: dict[str, Callable[[Path], Feed]] = {
    "bert": bert,
    "bert_int8": dynamically_quantised_bert,
    "densenet121": lambda path: vision("densenet121", path),
    "mobilenet_v2": lambda path: vision("mobilenet_v2", path),
    "mobilenet_v2_int8": lambda path: statically_quantised("mobilenet_v2", path),
    "qwen2": qwen,
    "regnet_y": lambda path: vision("regnet_y_400mf", path),
    "resnet50": lambda path: vision("resnet50", path),
    "resnet50_int8": lambda path: statically_quantised("resnet50", path),
    "resnext50": lambda path: vision("resnext50_32x4d", path),
    "shufflenet_v2": lambda path: vision("shufflenet_v2_x1_0", path),
}


def write(name: str, folder: Path) -> None:
    model, data = folder / "model.onnx", folder / "test_data_set_0"
    data.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(1)
    feed = MODELS[name](model)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    output = onnxruntime.InferenceSession(model, options).run(None, feed)[0]
    onnx.save_tensor(onnx.numpy_helper.from_array(output), data / "output_0.pb")
    for number, (key, array) in enumerate(feed.items()):
        onnx.save_tensor(onnx.numpy_helper.from_array(array, key), data / f"input_{number}.pb")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    for chosen in sys.argv[2:] or MODELS:
        write(chosen, Path(sys.argv[1], chosen))
