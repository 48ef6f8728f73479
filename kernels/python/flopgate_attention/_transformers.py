# mypy: allow-untyped-calls
"""An attention implementation for Hugging Face transformers."""

from typing import Any

import torch
from torch import Tensor

from ._sdpa import masked_attention

# Arguments that change the result, and that the kernels cannot follow.
_UNSUPPORTED = ("head_mask", "indices", "block_indices", "cache")


def _attend(
    module: torch.nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    dropout: float = 0.0,
    scaling: float | None = None,
    is_causal: bool | None = None,
    softcap: float | None = None,
    s_aux: Tensor | None = None,
    position_bias: Tensor | None = None,
    **others: Any,
) -> tuple[Tensor, None]:
    if others.get("output_attentions"):
        raise NotImplementedError("the weights are never stored: output_attentions needs 'eager'")
    for name in _UNSUPPORTED:
        if others.get(name) is not None:
            raise NotImplementedError(f"the model's attention takes {name}, which is not supported")
    if is_causal is None:
        is_causal = bool(getattr(module, "is_causal", True))
    # As for 'sdpa': a mask holds the windows and the padding, and only a plain one is left out.
    is_causal = is_causal and attention_mask is None and query.size(2) > 1
    out = masked_attention(
        query,
        key,
        value,
        attention_mask,
        dropout,
        is_causal,
        position_bias,
        scale=scaling,
        soft_cap=softcap,
        sinks=s_aux,
    )
    return out.transpose(1, 2).contiguous(), None


def register_with_transformers(name: str = "flopgate") -> None:
    """Lets a model take `attn_implementation=name`."""
    from transformers import AttentionInterface, AttentionMaskInterface, PreTrainedModel
    from transformers.masking_utils import sdpa_mask

    AttentionInterface.register(name, _attend)
    # Without a mask function of its own, an implementation is given no mask at all.
    AttentionMaskInterface.register(name, sdpa_mask)

    # transformers lets any model take a registered name, also one that then runs attention of its
    # own under a mask that it misreads.
    choose = PreTrainedModel.get_correct_attn_implementation

    def choose_if_able(model: Any, requested_attention: Any, *args: Any, **kwargs: Any) -> Any:
        is_able = model._supports_sdpa or model._supports_attention_backend
        if requested_attention == name and not is_able:
            raise NotImplementedError(f"{type(model).__name__} supports only its own attention")
        return choose(model, requested_attention, *args, **kwargs)

    base: Any = PreTrainedModel
    base.get_correct_attn_implementation = choose_if_able
