# mypy: allow-untyped-calls
"""The two passes as PyTorch operators, which autograd and torch.compile understand."""

from collections.abc import Callable
from typing import Any, NoReturn

import torch
from torch import Tensor
from torch.autograd import forward_ad

from . import _bridge


def refuse_tangent(name: str, tensor: Tensor) -> None:
    """PyTorch would drop it without a word. That of an outer `jvp` shows only in the stack."""
    functorch = torch._C._functorch
    transforms = None if torch.compiler.is_compiling() else functorch.get_interpreter_stack()
    is_in_jvp = any(one.key() == functorch.TransformType.Jvp for one in transforms or ())
    if is_in_jvp or forward_ad.unpack_dual(tensor).tangent is not None:
        raise NotImplementedError(f"{name} has a tangent, but forward-mode AD is not supported")


def _rows_like(tensor: Tensor, channels: int) -> Tensor:
    """Keeps a [batch][token][head] layout, so that the caller's transpose back is free."""
    batch, heads, tokens, _ = tensor.shape
    if tensor.stride(1) < tensor.stride(2):
        strides = (tokens * heads * channels, channels, heads * channels, 1)
        return tensor.new_empty_strided((batch, heads, tokens, channels), strides)
    return tensor.new_empty((batch, heads, tokens, channels))


def _new_outputs(q: Tensor, _k: Tensor, v: Tensor, *_: object) -> tuple[Tensor, Tensor]:
    return _rows_like(q, v.size(3)), q.new_empty(q.shape[:3], dtype=torch.float32)


def _new_gradients(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    sinks: Tensor | None,
    bias: Tensor | None,
    wants_d_bias: bool,
    *_: object,
) -> list[Tensor]:
    """Those of q, k, v, the sinks and the bias. One that is not wanted is empty."""
    return [
        *(_rows_like(tensor, tensor.size(3)) for tensor in (q, k, v)),
        q.new_empty(0) if sinks is None else sinks.new_empty(sinks.shape),
        bias.new_empty(bias.shape) if bias is not None and wants_d_bias else q.new_empty(0),
    ]


def _forward(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    sinks: Tensor | None,
    bias: Tensor | None,
    alibi_slopes: Tensor | None,
    visible: Tensor | None,
    pattern: list[int],
    scale: float,
    soft_cap: float | None,
) -> tuple[Tensor, Tensor]:
    """Returns the output and the log-sum-exp."""
    out, lse = _new_outputs(q, k, v)
    tensors = {"q": q, "k": k, "v": v, "out": out, "lse": lse, "sinks": sinks, "bias": bias}
    tensors |= {"alibi_slopes": alibi_slopes, "visible": visible}
    _bridge.run("forward", tensors, pattern, scale, soft_cap)
    return out, lse


def _backward(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    sinks: Tensor | None,
    bias: Tensor | None,
    wants_d_bias: bool,
    alibi_slopes: Tensor | None,
    visible: Tensor | None,
    out: Tensor,
    lse: Tensor,
    d_out: Tensor,
    pattern: list[int],
    scale: float,
    soft_cap: float | None,
) -> list[Tensor]:
    gradients = _new_gradients(q, k, v, sinks, bias, wants_d_bias)
    tensors = {"q": q, "k": k, "v": v, "out": out, "lse": lse, "sinks": sinks, "bias": bias}
    tensors |= {"alibi_slopes": alibi_slopes, "visible": visible, "d_out": d_out}
    tensors |= zip(("d_q", "d_k", "d_v", "d_sinks", "d_bias"), gradients, strict=True)
    _bridge.run("backward", tensors, pattern, scale, soft_cap)
    return gradients


def _save(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, Tensor]) -> None:
    ctx.save_for_backward(*inputs[:7], *output)
    ctx.settings = inputs[7:]
    ctx.mark_non_differentiable(output[1])


def _differentiate(ctx: Any, d_out: Tensor, _d_lse: Tensor) -> tuple[Tensor | None, ...]:
    refuse_tangent("the output's gradient", d_out)
    saved, wanted = ctx.saved_tensors, ctx.needs_input_grad[:5]
    gradients = backward(*saved[:5], wanted[4], *saved[5:], d_out, *ctx.settings)
    return *(d if want else None for d, want in zip(gradients, wanted, strict=True)), *[None] * 5


def _refuse(*_: object) -> NoReturn:
    raise RuntimeError("attention has no second derivative")


def _define(name: str, run: Callable[..., Any], new_results: Callable[..., Any]) -> Any:
    """Unlike `custom_op`, this does not spend a second on importing the compiler at first use."""
    full_name = f"flopgate_attention::{name}"
    schema = torch.library.infer_schema(run, mutates_args=())
    torch.library.define(full_name, schema, tags=(torch.Tag.pt2_compliant_tag,))
    torch.library.impl(full_name, "cpu", run)
    torch.library.register_fake(full_name, new_results)
    return getattr(torch.ops.flopgate_attention, name).default


forward = _define("forward", _forward, _new_outputs)
backward = _define("backward", _backward, _new_gradients)
torch.library.register_autograd(forward, _differentiate, setup_context=_save)
torch.library.register_autograd(backward, _refuse)
