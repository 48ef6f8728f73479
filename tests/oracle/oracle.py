"""Compares flopgate's counts with the real transformers, for every type that both know.

With --write, what transformers gave for the tiny models goes to the file that the unit tests read.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import configs
import measure
import torch
import transformers
from configs import Config

EXPECTED = Path(__file__).parents[1] / "gate/flops/transformers.jsonl"
TOKENS = 23
LONG = 1_000_003
HEADS = ("Model", "ForSequenceClassification", "ForTokenClassification")
TYPES_WITH_HEADS = ("bert", "distilbert", "gpt2", "llama", "modernbert", "qwen3", "roberta")
TYPES_WITH_TOWERS = ("qwen3_5", "qwen3_5_moe", "qwen3_vl", "qwen3_vl_moe")


class Oracle:
    def __init__(self, flopgate: str) -> None:
        self.flopgate = flopgate
        self.records: list[Config] = []
        self.passes = 0
        self.variants = 0

    def count(self, config: Config, tokens: int, *options: str) -> Any:
        """Flopgate's JSON, or its message."""
        command = [self.flopgate, "flops", "--model", "/dev/stdin", "--pass", "forward"]
        command += ["--seq", str(tokens), "--json", "-", *options]
        done = subprocess.run(command, input=json.dumps(config), capture_output=True, text=True)
        return json.loads(done.stdout) if done.returncode == 0 else done.stderr.strip()

    def compare_parameters(self, config: Config) -> Iterator[str]:
        ours, theirs = self.count(config, TOKENS), measure.parameters(config)
        if isinstance(ours, str):
            yield ours
        elif int(ours["parameters"]) != theirs:
            yield f"{ours['parameters']} parameters, not {theirs}"

    def compare_forward(self, config: Config) -> Iterator[str]:
        seen = measure.forward(config, TOKENS)
        self.passes += 1
        self.records.append(
            {
                "parameters": measure.parameters(config),
                "weights": seen.weights.total(),
                "scores_and_values": seen.scores_and_values,
                "config": configs.abridged(config),
            }
        )
        for form in (config, configs.saved(config)):
            yield from self.compare_parameters(form)
            ours = self.count(form, TOKENS)
            if not isinstance(ours, str):
                yield from differences(ours, seen)

    def compare_vision(self, config: Config) -> Iterator[str]:
        counts = self.count(config, TOKENS, "--patches", "16,36")
        ours = sum(int(part["flops"]) for part in counts["parts"] if "vision" in part["name"])
        theirs = measure.vision_flops(config, [4, 6])
        if ours != theirs:
            yield f"the vision tower costs {ours}, not {theirs}"

    def compare_variant(self, config: Config) -> Iterator[str]:
        """A config may be refused, but one that is read must agree."""
        ours = self.count(config, LONG)
        if isinstance(ours, str):
            return
        try:
            saved, theirs = configs.saved(config), measure.parameters(config)
        except Exception:
            return
        self.variants += 1
        if int(ours["parameters"]) != theirs:
            yield f"{ours['parameters']} parameters, not {theirs}"
        again = self.count(saved, LONG)
        if not isinstance(again, str) and again["total"] != ours["total"]:
            yield "the FLOPs change once transformers has filled in its defaults"

    def faults(self, model_type: str, is_quick: bool) -> Iterator[str]:
        full = with_class(configs.full_size(model_type))
        yield from (f"at full size: {fault}" for fault in self.compare_parameters(full))
        if "text_config" in full:
            self.records.append(
                {"parameters": measure.parameters(full), "config": configs.abridged(full)}
            )
            if model_type in TYPES_WITH_TOWERS:
                yield from self.compare_vision(configs.with_tiny_tower(full))
            return
        tiny = with_class(configs.tiny(model_type))
        yield from (f"tiny: {fault}" for fault in self.compare_forward(tiny))
        for name, other in other_uses(tiny):
            yield from (f"{name}: {fault}" for fault in self.compare_forward(other))
        for name, variant in () if is_quick else configs.variants(tiny):
            yield from (f"{name}: {fault}" for fault in self.compare_variant(variant))


def with_class(config: Config) -> Config:
    return config | {"architectures": [measure.class_of(config).__name__]}


def other_uses(config: Config) -> Iterator[tuple[str, Config]]:
    """The same model with other heads, and without a causal mask."""
    if config["model_type"] in TYPES_WITH_HEADS:
        stem = type(configs.load(config)).__name__.removesuffix("Config")
        for head in HEADS:
            yield stem + head, config | {"architectures": [stem + head]}
    if config["model_type"] in ("llama", "qwen2"):
        yield "not causal", config | {"is_causal": False}
    if config["model_type"] == "gemma3_text":
        yield "not causal", config | {"use_bidirectional_attention": True}


def differences(ours: Any, seen: measure.Forward) -> Iterator[str]:
    # Whether matrices are fused changes no sum over those with the same input.
    shapes: Counter[int] = Counter()
    parts = {part["name"]: int(part["flops"]) for part in ours["parts"]}
    for matrix in ours["matrices"]:
        flops = 2 * int(matrix["inputs"]) * int(matrix["outputs"]) * int(matrix["active"])
        is_pooled = matrix["name"] in ("head", "logits") and parts[matrix["name"]] == flops
        shapes[int(matrix["inputs"])] += flops * (1 if is_pooled else TOKENS)
    if int(ours["weights"]) != seen.weights.total():
        yield f"weights cost {ours['weights']}, not {seen.weights.total()}"
    if +shapes != seen.weights:
        yield f"by input, ours has {dict(shapes - seen.weights)} for {dict(seen.weights - shapes)}"
    pairs = sum(int(part["flops"]) for part in ours["parts"] if part["name"] == "scores and values")
    if pairs != seen.scores_and_values:
        yield f"scores and values cost {pairs}, not {seen.scores_and_values}"


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev oracle", description=__doc__)
    parser.add_argument("flopgate")
    parser.add_argument("types", nargs="*", help="all, by default")
    parser.add_argument("--quick", action="store_true", help="change no keys one by one")
    parser.add_argument("--write", action="store_true")
    options = parser.parse_intermixed_args()
    if options.write and options.types:
        parser.error("--write is for all types")
    warnings.simplefilter("ignore")
    transformers.logging.set_verbosity(transformers.logging.CRITICAL)
    torch.set_num_threads(1)

    oracle = Oracle(options.flopgate)
    types = options.types or configs.flopgate_types()
    known = [name for name in types if name in transformers.CONFIG_MAPPING]
    wrong = 0
    for name in known:
        faults: list[str] = []
        try:
            faults.extend(oracle.faults(name, options.quick))
        except Exception as error:
            faults.append(f"transformers fails: {error!r:.300}")
        wrong += bool(faults)
        for fault in dict.fromkeys(faults):
            print(f"{name}: {fault}", flush=True)
    print(f"Unknown to transformers: {', '.join(name for name in types if name not in known)}")
    print(
        f"{len(known) - wrong} of {len(known)} types agree with transformers "
        f"{transformers.__version__}, in {oracle.passes} forward passes and "
        f"{oracle.variants} configs with one key changed"
    )
    if options.write:
        lines = (json.dumps(record, separators=(",", ":")) + "\n" for record in oracle.records)
        EXPECTED.write_text("".join(lines))
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
