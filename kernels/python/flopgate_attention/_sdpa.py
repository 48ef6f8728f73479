# mypy: allow-untyped-calls
"""PyTorch's conventions, translated to those of `attention`."""

import math
from typing import Any

import torch
from torch import Tensor

from ._attention import attention, broadcast, check_tensor


def masked_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor | None,
    dropout: float,
    is_causal: bool,
    bias: Tensor | None = None,
    **options: Any,
) -> Tensor:
    """`attention` under either kind of mask. `is_causal` lines up the first query and key."""
    if dropout != 0:
        raise NotImplementedError(f"dropout is {dropout}, but only 0 is supported")
    visible = mask
    if mask is not None and mask.dtype != torch.bool:
        visible, bias = None, mask if bias is None else mask + bias
    queries, keys = query.size(2), key.size(2)
    if is_causal and queries < keys:
        key, value = key[:, :, :queries], value[:, :, :queries]
        shape = (*query.shape[:3], keys)
        bias, visible = (
            None if pairs is None else broadcast("the mask", pairs, shape)[..., :queries]
            for pairs in (bias, visible)
        )
    elif is_causal and queries > keys:
        triangle = torch.ones(queries, keys, dtype=torch.bool, device=query.device).tril()
        visible, is_causal = triangle if visible is None else triangle & visible, False
    return attention(query, key, value, causal=is_causal, bias=bias, visible=visible, **options)


def _batch_of(*tensors: Tensor) -> tuple[int, ...]:
    shapes = [tuple(tensor.shape[:-3]) for tensor in tensors]
    if all(shape == shapes[0] for shape in shapes):
        return shapes[0]
    try:
        return tuple(torch.broadcast_shapes(*shapes))
    except RuntimeError as error:
        raise ValueError(f"the batches of query, key and value differ: {shapes}") from error


def scaled_dot_product_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    """Replaces torch.nn.functional.scaled_dot_product_attention on the CPU.

    Broadcasting, autocast and `is_causal`, which lines up the first query with the first key, are
    PyTorch's. A float `attn_mask` gets a gradient, and what a boolean one hides costs no work. The
    output keeps the query's layout. A tensor is copied only if its last axis has gaps, or if it has
    more than four axes and the leading ones cannot be merged.

    What the kernels cannot do, such as dropout or float64, raises NotImplementedError.
    """
    inputs = {"query": query, "key": key, "value": value}
    for name, tensor in inputs.items():
        check_tensor(name, tensor)
        if tensor.dim() < 2:
            raise ValueError(f"{name} {list(tensor.shape)} needs at least 2 dimensions")
    if key.size(-2) != value.size(-2):
        raise ValueError(f"there are {key.size(-2)} keys, but {value.size(-2)} values")
    batch = _batch_of(query, key, value)
    heads, *shared = (tensor.size(-3) if tensor.dim() > 2 else 1 for tensor in inputs.values())
    kv_heads = max(shared)
    if heads == 1:
        heads = kv_heads
    if not enable_gqa and kv_heads not in (1, heads):
        raise ValueError(f"query has {heads} heads and key has {kv_heads}: pass enable_gqa=True")

    def with_one_batch_axis(name: str, tensor: Tensor, *shape: int) -> Tensor:
        if len(batch) == 1 and tensor.shape == (*batch, *shape):
            return tensor
        return broadcast(name, tensor, (*batch, *shape)).reshape(math.prod(batch), *shape)

    queries, keys = query.size(-2), key.size(-2)
    # By name, as importing the class takes PyTorch a second.
    if type(attn_mask).__name__ == "CausalBias":
        raise NotImplementedError("CausalBias is not supported: use is_causal, or `attention`")
    if attn_mask is not None:
        check_tensor("attn_mask", attn_mask)
        attn_mask = with_one_batch_axis("attn_mask", attn_mask, heads, queries, keys)
    out = masked_attention(
        with_one_batch_axis("query", query, heads, *query.shape[-2:]),
        with_one_batch_axis("key", key, kv_heads, *key.shape[-2:]),
        with_one_batch_axis("value", value, kv_heads, *value.shape[-2:]),
        attn_mask,
        dropout_p,
        is_causal,
        scale=scale,
    )
    rank = max(tensor.dim() for tensor in inputs.values())
    return out if rank == 4 else out.view((*batch, *out.shape[1:])[-rank:])
