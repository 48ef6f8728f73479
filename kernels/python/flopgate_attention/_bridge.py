"""Calls the kernels on tensors where they lie. ctypes releases the GIL for each call."""

import ctypes
from pathlib import Path
from typing import Literal

import torch
from torch import Tensor

# The numbers of the library's DType.
DTYPES = {torch.float32: 0, torch.bfloat16: 1, torch.float16: 2, torch.bool: 3}

_NUMBERS = (
    *("batch", "heads", "kv_heads", "query_len", "key_len", "head_dim", "value_dim"),
    *("mask_kind", "mask_size", "block_queries", "block_keys", "threads", "has_soft_cap"),
)
_TENSORS = (
    *("q", "k", "v", "out", "lse", "sinks", "alibi_slopes", "bias", "visible"),
    *("d_out", "d_q", "d_k", "d_v", "d_sinks", "d_bias"),
)
_ERRORS = {1: ValueError, 2: MemoryError, 3: RuntimeError}


class _View(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        *((name, ctypes.c_int64) for name in ("size", "dtype", "batch", "head", "token")),
    )


class _Call(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_int64) for name in _NUMBERS),
        ("scale", ctypes.c_float),
        ("soft_cap", ctypes.c_float),
        *((name, _View) for name in _TENSORS),
        ("error", ctypes.c_char * 256),
    )


# Loaded after PyTorch, so that the two share one OpenMP and its threads.
_LIBRARY = ctypes.CDLL(str(Path(__file__).with_name("libattention_bridge.so")))
if _LIBRARY.flopgate_attention_call_bytes() != ctypes.sizeof(_Call):
    raise ImportError("flopgate_attention's library is of another version: install it again")


def _with_adjacent_channels(tensor: Tensor) -> Tensor:
    """The only copy that is ever made: the kernels take any strides but the last."""
    adjacent = tensor.stride(-1) == 1 or tensor.size(-1) == 1
    return tensor if adjacent else tensor.contiguous()


def _view_of(tensor: Tensor) -> _View:
    strides = tensor.stride()
    last = sum((size - 1) * stride for size, stride in zip(tensor.shape, strides, strict=True))
    return _View(tensor.data_ptr(), last + 1, DTYPES[tensor.dtype], *strides[:3])


def run(
    direction: Literal["forward", "backward"],
    tensors: dict[str, Tensor | None],
    pattern: list[int],
    scale: float,
    soft_cap: float | None,
) -> None:
    """`pattern` is the mask's kind and size, then the queries and keys of a block of `visible`."""
    given = {name: tensor for name, tensor in tensors.items() if tensor is not None}
    batch, heads, query_len, head_dim = given["q"].shape
    _, kv_heads, key_len, value_dim = given["v"].shape
    shape = (batch, heads, kv_heads, query_len, key_len, head_dim, value_dim)
    call = _Call(
        *shape, *pattern, torch.get_num_threads(), soft_cap is not None, scale, soft_cap or 0
    )
    # The dictionary keeps any copy alive during the call.
    for name, tensor in given.items():
        if tensor.numel() == 0:
            setattr(call, name, _View(dtype=DTYPES[tensor.dtype]))
        else:
            given[name] = _with_adjacent_channels(tensor)
            setattr(call, name, _view_of(given[name]))
    status = getattr(_LIBRARY, f"flopgate_attention_{direction}")(ctypes.byref(call))
    if status != 0:
        raise _ERRORS[status](call.error.decode())
