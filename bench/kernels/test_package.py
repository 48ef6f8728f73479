# mypy: allow-untyped-decorators, allow-untyped-calls
"""What the gate times of the Python package. The cases are small, so that its own costs show."""

import os
from typing import Any

import pytest

if os.environ.get("TORCH_PYTHON"):
    import torch
    from flopgate_attention import attention
    from flopgate_attention import scaled_dot_product_attention as ours
    from torch.nn.functional import scaled_dot_product_attention as theirs
else:
    pytestmark = pytest.mark.skip("TORCH_PYTHON is not set")

HEADS, KV_HEADS, CHANNELS = 8, 2, 64


def inputs(queries: int, keys: int) -> list["torch.Tensor"]:
    """Laid out as a model's projections are, so that a copy would cost time."""
    torch.manual_seed(0)
    sizes = (queries, HEADS), (keys, KV_HEADS), (keys, KV_HEADS)
    return [torch.randn(1, *size, CHANNELS).transpose(1, 2) for size in sizes]


def check(got: object, wanted: object) -> None:
    torch.testing.assert_close(got, wanted, rtol=0, atol=1e-4)


def test_training(benchmark: Any) -> None:
    leaves = [x.requires_grad_() for x in inputs(128, 128)]
    d_out = torch.randn_like(leaves[0])

    def step(attend: Any) -> object:
        out = attend(*leaves, is_causal=True, enable_gqa=True)
        return out, torch.autograd.grad(out, leaves, d_out)

    check(benchmark(step, ours), step(theirs))


def test_decoding_under_a_mask(benchmark: Any) -> None:
    arguments = *inputs(1, 1024), torch.arange(1024).view(1, -1) >= 100
    check(benchmark(ours, *arguments, enable_gqa=True), theirs(*arguments, enable_gqa=True))


def test_window(benchmark: Any) -> None:
    tensors = inputs(256, 256)
    seen = torch.ones(256, 256, dtype=torch.bool).tril().triu(-63)
    check(benchmark(attention, *tensors, window=64), theirs(*tensors, seen, enable_gqa=True))
