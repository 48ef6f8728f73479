"""Attention by its definition, in double precision, and how results are compared with it."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

# Of the largest element, or of 1: some roundings of each dtype.
TOLERANCES = {torch.float32: 4e-6, torch.bfloat16: 2e-2, torch.float16: 3e-3}


def attend(
    q: Tensor, k: Tensor, v: Tensor, terms: Tensor, soft_cap: float | None, sinks: Tensor | None
) -> Tensor:
    """`terms` are added to the capped scores."""
    k, v = (x.repeat_interleave(q.size(1) // k.size(1), 1) for x in (k, v))
    scores = q @ k.mT / q.size(-1) ** 0.5
    if soft_cap is not None:
        scores = soft_cap * (scores / soft_cap).tanh()
    scores = scores + terms
    # A faint sink stands in for none, so that a row that sees nothing gives zeros.
    column = torch.full((q.size(1),), -1e4).double() if sinks is None else sinks
    column = column.view(1, -1, 1, 1).expand(*scores.shape[:3], 1)
    return torch.cat([scores, column], -1).softmax(-1)[..., :-1] @ v


def check_with_gradients(
    ours: Callable[..., Tensor], exact: Callable[..., Tensor], inputs: Sequence[Tensor]
) -> None:
    """Gives `exact` the inputs as doubles, and compares the outputs and every gradient."""
    leaves = [x.detach().requires_grad_() for x in inputs]
    doubles = [x.detach().double().requires_grad_() for x in inputs]
    out, expected = ours(*leaves), exact(*doubles)
    assert (out.shape, out.dtype) == (expected.shape, inputs[0].dtype)
    d_out = torch.randn(out.shape).to(out.dtype)
    got = [out, *torch.autograd.grad(out, leaves, d_out)]
    right = [expected, *torch.autograd.grad(expected, doubles, d_out.double())]
    for actual, wanted in zip(got, right, strict=True):
        largest = max(1.0, wanted.detach().abs().max().item()) if wanted.numel() else 1.0
        limit = TOLERANCES[out.dtype] * largest
        torch.testing.assert_close(actual.double(), wanted, rtol=0, atol=limit)
