"""Times scaled_dot_product_attention on the cases of attention_bench.

The arguments are the module that has the function, and the least time to spend on each case. It
prints a title, then for each name on standard input the seconds of one call, or "-" if the function
has no way to say that case.
"""

import importlib
import sys
import time
from collections.abc import Callable

import torch

DTYPES = {"f32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
NOT_OFFERED = ("/softcap", "/sinks", "/int8", "/latent", "/ragged")
GEMM_SIZE = 2048
BLOCK = 128

Attention = Callable[..., torch.Tensor]


def explicit_mask(name: str, size: dict[str, int], queries: int, keys: int) -> torch.Tensor | None:
    """The function has no other way to say windows, chunks, blocks or ALiBi."""
    _, dtype, mask, *_, variant = name.split("/")
    position = torch.arange(keys - queries, keys)[:, None]
    key = torch.arange(keys)
    if mask == "window":
        return (key <= position) & (key > position - size["w"])
    if mask == "chunked":
        return (key <= position) & (key // size["c"] == position // size["c"])
    if variant == "blocks":
        return (position // BLOCK - key // BLOCK) % 4 == 0
    if variant == "boolean":
        return key <= position
    if variant in ("bias", "alibi"):
        return torch.rand(size["b"], size["h"], queries, keys, dtype=DTYPES[dtype])
    return None


def call_for(attend: Attention, name: str, size: dict[str, int], keys: int) -> Callable[[], object]:
    """One sequence length of a case. Prefill and decode read dense keys."""
    way, dtype, mask = name.split("/")[:3]
    queries = 1 if way == "decode" else keys

    def tensor(heads: int, tokens: int) -> torch.Tensor:
        values = torch.empty(size["b"], heads, tokens, size["d"], dtype=DTYPES[dtype])
        return values.uniform_(-2, 2).requires_grad_(way == "backward")

    inputs = tensor(size["h"], queries), tensor(size["kv"], keys), tensor(size["kv"], keys)
    visible = explicit_mask(name, size, queries, keys)

    def forward() -> torch.Tensor:
        return attend(
            *inputs,
            attn_mask=visible,
            is_causal=mask == "causal" and queries > 1 and not name.endswith("/boolean"),
            enable_gqa=size["h"] != size["kv"],
        )

    if way != "backward":
        return forward
    out, d_out = forward(), tensor(size["h"], queries).detach()
    return lambda: torch.autograd.grad(out, inputs, d_out, retain_graph=True)


def calls_for(attend: Attention, name: str) -> list[Callable[[], object]]:
    if name.startswith("gemm/"):
        matrix = torch.rand(GEMM_SIZE, GEMM_SIZE, dtype=DTYPES[name.removeprefix("gemm/")])
        return [lambda: matrix @ matrix]
    parts = (part.partition(":") for part in name.split("/"))
    size = {key: int(value) for key, _, value in parts if value}
    total = size["s"]
    packed = [total // 2, total // 3, total - total // 2 - total // 3]
    lengths = packed if name.endswith("/packed") else [total]
    return [call_for(attend, name, size, keys) for keys in lengths]


def seconds_of(calls: list[Callable[[], object]], least_seconds: float) -> float:
    def once() -> float:
        start = time.perf_counter()
        for call in calls:
            call()
        return time.perf_counter() - start

    # The first call warms up, unless it is long enough to need none.
    first = once()
    times = [first] if first > 10 * least_seconds else []
    while sum(times) < least_seconds:
        times.append(once())
    return sum(times) / len(times)


def main() -> None:
    module, least_seconds = sys.argv[1], float(sys.argv[2])
    attend = importlib.import_module(module).scaled_dot_product_attention
    # The first call of all loads more of PyTorch.
    attend(*torch.ones(3, 1, 1, 2, 2))
    print(f"PyTorch {torch.__version__}" if module.startswith("torch") else module, flush=True)
    for name in map(str.strip, sys.stdin):
        offered = not name.endswith(NOT_OFFERED)
        print(seconds_of(calls_for(attend, name), least_seconds) if offered else "-", flush=True)


if __name__ == "__main__":
    main()
