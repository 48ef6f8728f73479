"""Prints a claim for flopgate: what a project's function returns, or what a framework counts.

It runs in the project's checkout with the project's Python, and reads a case from each line of
standard input. For each it prints a line: the figures, or "failed: " and why.
"""

from __future__ import annotations

import argparse
import builtins
import importlib
import inspect
import json
import os
import re
import sys
import traceback
from collections.abc import Mapping
from enum import Enum
from fractions import Fraction
from typing import Any

UNITS = {"flops": 1, "mflops": 10**6, "gflops": 10**9, "tflops": 10**12, "pflops": 10**15}
LENGTHS = ("seq", "seq_len", "seq_length", "sequence_length", "max_target_length")
BATCHES = ("batch", "batch_size", "global_batch_size", "per_device_batch_size")


class Config(dict[str, Any]):
    """A config's keys, as items and as attributes."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"the config has no key {name}")
        return self[name]


class Arguments(Config):
    """As from argparse: what was not given is None."""

    def __getattr__(self, name: str) -> Any:
        return self.get(name)


class Word(str):
    """Equal to the member of an enumeration that has its value, as trainers convert such keys."""

    def __eq__(self, other: object) -> bool:
        return super().__eq__(other.value if isinstance(other, Enum) else other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return super().__hash__()


class Names(dict[str, Any]):
    """What claim_arguments may use: the case, then Python's own names, then any module."""

    def __missing__(self, name: str) -> Any:
        return getattr(builtins, name) if hasattr(builtins, name) else Module(name)


class Module:
    """Imports each part of a dotted name when it is reached."""

    def __init__(self, name: str) -> None:
        self._module = importlib.import_module(name)

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._module, name, None)
        if found is None or inspect.ismodule(found):
            return Module(f"{self._module.__name__}.{name}")
        return found


def typed(value: Any) -> Any:
    if isinstance(value, list):
        return [typed(item) for item in value]
    if value is None or value.lower() in ("true", "false"):
        return value and value.lower() == "true"
    if re.fullmatch(r"-?\d+(_\d+)*", value):
        return int(value)
    is_float = re.fullmatch(r"-?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", value)
    return float(value) if is_float else Word(value)


def names_of(case: Mapping[str, Any]) -> Names:
    sizes = dict.fromkeys(LENGTHS, int(case["seq"])) | dict.fromkeys(BATCHES, int(case["batch"]))
    config = Config()
    for key, value in case["keys"].items():
        *outer, last = key.split(".")
        holder = config
        for name in outer:
            if not isinstance(holder.get(name), Config):
                holder[name] = Config()
            holder = holder[name]
        holder[last] = typed(value)
    config.update(sizes, gradient_accumulation_steps=1)
    documents = [int(length) for length in case["documents"].split(",")]
    return Names(
        sizes,
        config=config,
        cfg=config,
        args=Arguments(config),
        path=case["config"],
        documents=documents,
    )


def load(name: str) -> Any:
    module, path = name.split(":")
    found = importlib.import_module(module)
    for part in path.split("."):
        found = getattr(found, part)
    return found


def call(function: Any, arguments: str | None, names: Names) -> Any:
    if arguments is not None:
        names["_function"] = function
        return eval(f"_function({arguments})", {}, names)
    by_place, by_name = [], {}
    for name, parameter in inspect.signature(function).parameters.items():
        if name in names and parameter.kind == parameter.POSITIONAL_ONLY:
            by_place.append(names[name])
        elif name in names:
            by_name[name] = names[name]
        elif parameter.default is parameter.empty and "VAR_" not in parameter.kind.name:
            known = ", ".join(names)
            sys.exit(f"its parameter {name} is none of {known}; give claim_arguments")
    return function(*by_place, **by_name)


def model_and_inputs(returned: Any) -> tuple[Any, tuple[Any, ...]]:
    if callable(returned):
        return returned, ()
    if not isinstance(returned, (tuple, list)) or not returned or not callable(returned[0]):
        sys.exit("for a counter, the function must return a model and then its inputs")
    return returned[0], tuple(returned[1:])


def transformers_model(names: Names, is_prefill: bool) -> Any:
    """The model of a config.json, with no memory behind its weights."""
    import torch
    import transformers

    config = transformers.AutoConfig.from_pretrained(names["path"])
    named = getattr(transformers, (config.architectures or [""])[0], None)
    with torch.device("meta"):
        build = named._from_config if named else transformers.AutoModelForCausalLM.from_config
        model = build(config, attn_implementation="eager", experts_implementation="batched_mm")
        tokens = torch.zeros(names["batch"], names["seq"], dtype=torch.long)
    return lambda: model(tokens, **({"logits_to_keep": 1} if is_prefill else {}))


def count_with_torch(returned: Any) -> int:
    import torch
    from torch.nn.attention import SDPBackend, sdpa_kernel
    from torch.utils.flop_counter import FlopCounterMode

    model, inputs = model_and_inputs(returned)
    # The counter does not see into the fused kernels of the CPU.
    torch.backends.mha.set_fastpath_enabled(False)
    with torch.no_grad(), sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        model(*inputs)
    return int(counter.get_total_flops())


def count_with_jax(returned: Any) -> int:
    import jax

    model, inputs = model_and_inputs(returned)
    costs = jax.jit(model).lower(*inputs).cost_analysis()
    return int((costs[0] if isinstance(costs, list) else costs)["flops"])


def figures_of(returned: Any, order: list[str], unit: int) -> dict[str, str]:
    if not isinstance(returned, Mapping):
        values = returned if isinstance(returned, (tuple, list)) else [returned]
        if len(values) != len(order):
            sys.exit(f"it returned {len(values)} values; name each in claim_returns")
        returned = {name: values[place] for place, name in enumerate(order)}
    figures = {}
    for name, value in returned.items():
        scale = unit if name in ("attention", "weights", "total") else 1
        # A float stays one, so that it need only be the nearest to the count.
        if isinstance(value, (int, Fraction)):
            figures[str(name)] = str(round(value * scale))
        else:
            figures[str(name)] = repr(float(value) * scale) if hasattr(value, "__float__") else ""
    return figures


def answer(case: Mapping[str, Any], function: Any, options: argparse.Namespace) -> str:
    names = names_of(case)
    try:
        if function:
            returned = call(function, options.arguments, names)
        else:
            returned = transformers_model(names, case["pass"] == "prefill")
        if options.counter:
            count = count_with_torch if options.counter == "torch" else count_with_jax
            returned = count(returned) * (3 if case["pass"] == "training" else 1)
        return json.dumps(figures_of(returned, options.returns.split(","), UNITS[options.unit]))
    except (MemoryError, OSError):
        # These may be the machine's fault, which flopgate tells from how the process ends.
        raise
    except SystemExit as refusal:
        lines = str(refusal).splitlines()
    except Exception:
        lines = traceback.format_exc().splitlines()
    return "failed: " + "\t".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser()
    for option in ("--function", "--arguments", "--counter"):
        parser.add_argument(option)
    parser.add_argument("--returns", default="total")
    parser.add_argument("--unit", default="flops")
    options = parser.parse_args()
    cases = [json.loads(line) for line in sys.stdin]
    sys.path[0:1] = [os.getcwd(), os.path.abspath("src")]
    sys.argv[1:] = []
    # The project's own output, from Python or from C, must not be taken for the claim.
    with os.fdopen(os.dup(1), "w") as answers:
        os.dup2(2, 1)
        function = load(options.function) if options.function else None
        for case in cases:
            print(answer(case, function, options), file=answers)


if __name__ == "__main__":
    main()
