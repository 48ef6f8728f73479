# mypy: allow-untyped-calls
"""Attention with everything that the kernels offer, and the checks of its arguments."""

import math

import torch
from torch import Tensor

from . import _operators

_FLOATS = (torch.float32, torch.bfloat16, torch.float16)

# The numbers of the library's MaskKind.
_NONE, _CAUSAL, _WINDOW, _CHUNKED = range(4)


def check_tensor(name: str, tensor: object) -> None:
    if not isinstance(tensor, Tensor):
        raise TypeError(f"{name} must be a tensor, not {type(tensor).__name__}")
    if tensor.device.type != "cpu":
        raise NotImplementedError(f"{name} is on {tensor.device}, but only the CPU is supported")
    if tensor.is_nested or tensor.layout != torch.strided:
        raise NotImplementedError(f"{name} is nested or sparse, which is not supported")
    _operators.refuse_tangent(name, tensor)


def _autocast(tensor: Tensor) -> Tensor:
    if torch.is_autocast_enabled("cpu") and tensor.dtype in _FLOATS:
        return tensor.to(torch.get_autocast_dtype("cpu"))
    return tensor


def _check_inputs(query: Tensor, key: Tensor, value: Tensor) -> None:
    if query.dtype not in _FLOATS:
        raise NotImplementedError(f"query is {query.dtype}, not float32, bfloat16 or float16")
    if not query.dtype == key.dtype == value.dtype:
        raise TypeError(f"query, key and value are {query.dtype}, {key.dtype} and {value.dtype}")
    if not (
        query.dim() == key.dim() == value.dim() == 4
        and key.shape[:3] == value.shape[:3]
        and (query.size(0), query.size(3)) == (key.size(0), key.size(3))
    ):
        raise ValueError(
            f"query {list(query.shape)}, key {list(key.shape)} and value {list(value.shape)} are "
            "not [batch, heads, L, E], [batch, kv_heads, S, E] and [batch, kv_heads, S, Ev]"
        )


def _mask_of(causal: bool, window: int | None, chunk: int | None) -> tuple[int, int]:
    if window is not None and chunk is not None:
        raise ValueError("give a window or a chunk, not both")
    if window is not None:
        return _WINDOW, window
    if chunk is not None:
        return _CHUNKED, chunk
    return _CAUSAL if causal else _NONE, 0


def broadcast(name: str, tensor: Tensor, shape: tuple[int, ...]) -> Tensor:
    pairs = zip(reversed(tensor.shape), reversed(shape), strict=False)
    if tensor.dim() > len(shape) or any(size != 1 and size != want for size, want in pairs):
        raise ValueError(f"{name} {list(tensor.shape)} does not broadcast to {list(shape)}")
    return tensor.expand(shape)


def _per_head(name: str, tensor: Tensor | None, heads: int) -> Tensor | None:
    if tensor is not None and tensor.shape != (heads,):
        raise ValueError(f"{name} {list(tensor.shape)} must be [{heads}]: one for each head")
    return None if tensor is None else tensor.float()


def attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    *,
    causal: bool = False,
    window: int | None = None,
    chunk: int | None = None,
    scale: float | None = None,
    soft_cap: float | None = None,
    sinks: Tensor | None = None,
    alibi_slopes: Tensor | None = None,
    bias: Tensor | None = None,
    visible: Tensor | None = None,
    block: tuple[int, int] = (1, 1),
) -> Tensor:
    """Returns [batch, heads, L, Ev], with zeros for a query that sees no key.

    Args:
        query: [batch, heads, L, E].
        key: [batch, kv_heads, S, E], where kv_heads divides heads.
        value: [batch, kv_heads, S, Ev].
        causal: Hides later keys. The last query lines up with the last key.
        window: Causal, and only this many keys, the query's own included.
        chunk: Causal, and only within chunks of this many keys.
        scale: Multiplies q.k; 1 / sqrt(E) by default.
        soft_cap: Turns each score s into soft_cap * tanh(s / soft_cap).
        sinks: [heads], the score of one more key whose value is zero. It gets a gradient.
        alibi_slopes: [heads]. A score loses the slope times the distance to the key.
        bias: Added to the scores; broadcasts to [batch, heads, L, S]. It gets a gradient.
        visible: Booleans that broadcast to [batch, heads, L, S] divided by `block`, rounded up.
            False hides a block, which then costs no work.
        block: The queries and the keys that an entry of `visible` covers.
    """
    optional = {"sinks": sinks, "alibi_slopes": alibi_slopes, "bias": bias, "visible": visible}
    given = {name: tensor for name, tensor in optional.items() if tensor is not None}
    for name, tensor in {"query": query, "key": key, "value": value, **given}.items():
        check_tensor(name, tensor)
    query, key, value = _autocast(query), _autocast(key), _autocast(value)
    _check_inputs(query, key, value)
    batch, heads, queries, channels = query.shape
    keys = key.size(2)

    if alibi_slopes is not None and alibi_slopes.requires_grad and torch.is_grad_enabled():
        raise NotImplementedError("alibi_slopes get no gradient: detach them, or use a bias")
    if bias is not None:
        bias = bias if bias.dtype == torch.float32 else _autocast(bias)
        if bias.dtype not in (torch.float32, query.dtype):
            raise TypeError(f"the bias is {bias.dtype}, not float32 or the query's {query.dtype}")
        bias = broadcast("the bias", bias, (batch, heads, queries, keys))
    if min(block) < 1:
        raise ValueError(f"block is {block}, but must be at least (1, 1)")
    if visible is not None:
        if visible.dtype != torch.bool:
            raise TypeError(f"visible is {visible.dtype}, not bool")
        blocks = (queries + block[0] - 1) // block[0], (keys + block[1] - 1) // block[1]
        visible = broadcast("the mask", visible, (batch, heads, *blocks))

    out: Tensor = _operators.forward(
        query,
        key,
        value,
        _per_head("sinks", sinks, heads),
        bias,
        _per_head("alibi_slopes", alibi_slopes, heads),
        visible,
        [*_mask_of(causal, window, chunk), *block],
        1 / math.sqrt(max(channels, 1)) if scale is None else scale,
        soft_cap,
    )[0]
    return out
