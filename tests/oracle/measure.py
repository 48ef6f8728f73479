"""What the real transformers builds from a config, and what PyTorch sees it do."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import torch
import transformers
from configs import Config, load
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.flop_counter import FlopCounterMode, flop_registry
from transformers.models.auto import modeling_auto as auto

aten = torch.ops.aten

# The classes that are not named after their configs.
CLASSES = {
    "qwen2_5_omni_text": "Qwen2_5OmniThinkerTextModel",
    "qwen3_omni_moe_text": "Qwen3OmniMoeThinkerTextModel",
}


def class_of(config: Config) -> Any:
    """The class that the config names; or one with logits, if its type has one."""
    if config["model_type"] in CLASSES:
        return getattr(transformers, CLASSES[config["model_type"]])
    if config.get("architectures"):
        return getattr(transformers, config["architectures"][0])
    for names in (
        auto.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES if "text_config" in config else {},
        auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES,
        auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES,
    ):
        if config["model_type"] in names:
            return getattr(transformers, names[config["model_type"]])
    stem = type(load(config)).__name__.removesuffix("Config")
    for name in (stem.removesuffix("Text") + "ForCausalLM", stem + "Model"):
        if hasattr(transformers, name):
            return getattr(transformers, name)
    raise LookupError("transformers exports no class for it")


def build(config: Config, device: str) -> Any:
    torch.manual_seed(0)
    with torch.device(device):
        return class_of(config)._from_config(
            load(config), attn_implementation="eager", experts_implementation="eager"
        )


def parameters(config: Config) -> int:
    """Those of the text model, each once."""
    is_whole = "text_config" in config
    return sum(
        weight.numel()
        for name, weight in build(config, "meta").named_parameters()
        if not is_whole or "language_model." in name or name.startswith("lm_head")
    )


@dataclass
class Forward:
    """FLOPs with a weight, by the size of its input; and those of the pairs that the mask left."""

    weights: Counter[int] = field(default_factory=Counter)
    scores_and_values: int = 0


class Watcher(TorchDispatchMode):  # type: ignore[misc]
    """Sorts the products that PyTorch's counter knows by whether a parameter takes part."""

    def __init__(self, model: Any, tokens: int) -> None:
        super().__init__()
        self.seen = Forward()
        self.tokens = tokens
        self.storages = {weight.untyped_storage().data_ptr() for weight in model.parameters()}
        self.key_size = 0
        self.is_after_softmax = False

    def is_weight(self, tensor: Any) -> bool:
        return tensor.untyped_storage().data_ptr() in self.storages

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        kind = func.overloadpacket
        if kind == aten._softmax:
            self.is_after_softmax = result.dim() >= 3
        elif kind == aten.convolution and self.is_weight(args[1]):
            # Without the outputs that the padding adds and the model cuts off.
            self.seen.weights[args[1].shape[-1]] += 2 * args[1].numel() * self.tokens
        elif kind in (aten.mm, aten.addmm, aten.bmm, aten.baddbmm):
            left, right = args[-2:]
            if self.is_weight(left) or self.is_weight(right):
                self.seen.weights[left.shape[-1]] += flop_registry[kind](*args, out_val=result)
            elif self.is_after_softmax and left.shape[-2] == self.tokens:
                pairs = int(torch.count_nonzero(left))
                self.seen.scores_and_values += 2 * pairs * (self.key_size + right.shape[-1])
            else:
                self.key_size = left.shape[-1]
            self.is_after_softmax = False
        return result


def forward(config: Config, tokens: int) -> Forward:
    model = build(config, "cpu").eval()
    # Small weights, so that no pair inside the mask rounds to a probability of zero.
    for weight in model.parameters():
        weight.data.uniform_(-0.05, 0.05)
    with torch.no_grad(), Watcher(model, tokens) as watcher:
        model(input_ids=torch.arange(2, 2 + tokens)[None], use_cache=False)
    seen: Forward = watcher.seen
    return seen


def vision_flops(config: Config, sides: list[int]) -> int:
    """Those of the tower alone, on square images with so many patches along a side."""
    tower = transformers.AutoModel.from_config(
        load(config).vision_config, attn_implementation="eager"
    )
    patches = torch.zeros(
        sum(side * side for side in sides), tower.patch_embed.proj.weight[0].numel()
    )
    with torch.no_grad(), FlopCounterMode(display=False) as counter:
        tower(patches, grid_thw=torch.tensor([[1, side, side] for side in sides]))
    return int(counter.get_total_flops())
