# mypy: allow-untyped-calls
"""Times whole models with random weights in transformers, and prints a Markdown table."""

import argparse
import time
from statistics import median
from typing import Any

import flopgate_attention
import torch
from transformers import AutoConfig, AutoModelForCausalLM

# The layers of Llama 3.2 1B and of Gemma 2 2B, with a small vocabulary.
MODELS: dict[str, dict[str, int]] = {
    "llama": {
        "hidden_size": 2048,
        "intermediate_size": 8192,
        "num_attention_heads": 32,
        "num_key_value_heads": 8,
    },
    "gemma2": {
        "hidden_size": 2304,
        "intermediate_size": 9216,
        "num_attention_heads": 8,
        "num_key_value_heads": 4,
    },
}

# transformers' own 'sdpa' leaves out Gemma 2's soft cap, so it computes another model.
BASELINES = {"llama": "sdpa", "gemma2": "eager"}


def seconds_of(model: Any, tokens: torch.Tensor, train: bool) -> float:
    start = time.perf_counter()
    with torch.set_grad_enabled(train):
        loss = model(tokens, labels=tokens, use_cache=False).loss
    if train:
        loss.backward()
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", choices=list(MODELS), default=list(MODELS))
    parser.add_argument("--dtype", choices=["float32", "bfloat16"], default="bfloat16")
    parser.add_argument("--layers", type=int, default=2)
    parser.add_argument("--tokens", type=int, default=4096)
    parser.add_argument("--rounds", type=int, default=3, help="figures are medians of this many")
    parser.add_argument("--train", action="store_true", help="time the backward pass too")
    options = parser.parse_args()
    if min(options.layers, options.tokens, options.rounds) < 1:
        parser.error("that leaves nothing to measure")

    flopgate_attention.register_with_transformers()
    tokens = torch.randint(1024, (1, options.tokens))
    print("| Model | Against | Its seconds | Ours | Speed-up |\n" + "|---" * 5 + "|")
    for family in options.models:
        sizes = {"vocab_size": 1024, "num_hidden_layers": options.layers, **MODELS[family]}
        config = AutoConfig.for_model(family, **sizes)
        model = AutoModelForCausalLM.from_config(config, dtype=getattr(torch, options.dtype))
        times: dict[str, list[float]] = {BASELINES[family]: [], "flopgate": []}
        for _ in range(options.rounds):
            for name, taken in times.items():
                model.set_attn_implementation(name)
                seconds_of(model, tokens[:, :64], options.train)
                taken.append(seconds_of(model, tokens, options.train))
        theirs, ours = (median(taken) for taken in times.values())
        cells = family, BASELINES[family], f"{theirs:.2f}", f"{ours:.2f}", f"{theirs / ours:.2f}x"
        print("| " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    main()
