"""Times PyTorch's scaled_dot_product_attention on the cases of attention_bench.

Prints PyTorch's version, then the seconds of one call for each name on standard input. The argument
is the least time to spend on each.
"""

import sys
import time
from collections.abc import Callable

import torch
from torch.nn.functional import scaled_dot_product_attention

DTYPES = {"f32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}

# OpenMP's threads spin for up to 0.2 s after their work, and would disturb the next measurement.
SETTLE_SECONDS = 0.25


def explicit_mask(mask: str, size: dict[str, int], queries: int, keys: int) -> torch.Tensor | None:
    """PyTorch has no other way to say window or chunk."""
    position = torch.arange(keys - queries, keys)[:, None]
    key = torch.arange(keys)
    if mask == "window":
        return (key <= position) & (key > position - size["w"])
    if mask == "chunked":
        return (key <= position) & (key // size["c"] == position // size["c"])
    return None


def call_for(name: str, size: dict[str, int], keys: int) -> Callable[[], object]:
    """One sequence length of a case. Prefill and decode read dense keys."""
    way, dtype, mask = name.split("/")[:3]
    queries = 1 if way == "decode" else keys

    def tensor(heads: int, tokens: int) -> torch.Tensor:
        values = torch.empty(size["b"], heads, tokens, size["d"], dtype=DTYPES[dtype])
        return values.uniform_(-2, 2).requires_grad_(way == "backward")

    inputs = tensor(size["h"], queries), tensor(size["kv"], keys), tensor(size["kv"], keys)
    visible = explicit_mask(mask, size, queries, keys)

    def forward() -> torch.Tensor:
        return scaled_dot_product_attention(
            *inputs,
            attn_mask=visible,
            is_causal=mask == "causal" and queries > 1,
            enable_gqa=size["h"] != size["kv"],
        )

    if way != "backward":
        return forward
    out, d_out = forward(), tensor(size["h"], queries).detach()
    return lambda: torch.autograd.grad(out, inputs, d_out, retain_graph=True)


def seconds_of(name: str, least_seconds: float) -> float:
    size = {
        key: int(value) for key, _, value in (p.partition(":") for p in name.split("/")) if value
    }
    total = size["s"]
    packed = [total // 2, total // 3, total - total // 2 - total // 3]
    calls = [
        call_for(name, size, keys) for keys in (packed if name.endswith("/packed") else [total])
    ]

    def once() -> float:
        start = time.perf_counter()
        for call in calls:
            call()
        return time.perf_counter() - start

    # The first call warms up, unless it is long enough to need none.
    first = once()
    times = [first] if first > 3 * least_seconds else []
    while sum(times) < least_seconds:
        times.append(once())
    return sum(times) / len(times)


def main() -> None:
    print(torch.__version__, flush=True)
    for line in sys.stdin:
        seconds = seconds_of(line.strip(), float(sys.argv[1]))
        time.sleep(SETTLE_SECONDS)
        print(seconds, flush=True)


if __name__ == "__main__":
    main()
