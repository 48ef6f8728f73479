# mypy: allow-untyped-decorators, allow-untyped-calls
"""Small models with random weights, against their own eager attention."""

import copy
from typing import Any

import flopgate_attention
import pytest
import torch
from transformers import AutoConfig, AutoModelForCausalLM

SIZES = {
    "vocab_size": 97,
    "hidden_size": 64,
    "intermediate_size": 96,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    # Large enough for the scores, and so the cap, to matter.
    "initializer_range": 0.15,
    "pad_token_id": 0,
}
FAMILIES: dict[str, dict[str, Any]] = {
    "llama": {},
    "gemma2": {
        "head_dim": 16,
        "sliding_window": 24,
        "attn_logit_softcapping": 2.0,
        "query_pre_attn_scalar": 12,
    },
    "gpt_oss": {"head_dim": 16, "sliding_window": 24, "num_local_experts": 4},
    "deepseek_v3": {
        "num_key_value_heads": 4,
        "q_lora_rank": 16,
        "kv_lora_rank": 16,
        "qk_rope_head_dim": 8,
        "qk_nope_head_dim": 16,
        "v_head_dim": 12,
    },
}


def models(family: str) -> tuple[Any, Any]:
    """The same weights with eager attention, and with ours."""
    flopgate_attention.register_with_transformers()
    config = AutoConfig.for_model(family, **SIZES | FAMILIES[family])
    eager, ours = (
        AutoModelForCausalLM.from_config(copy.deepcopy(config), attn_implementation=name)
        for name in ("eager", "flopgate")
    )
    ours.load_state_dict(eager.state_dict())
    return eager, ours


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("padding", [0, 17])
def test_logits_and_gradients_are_those_of_eager(family: str, padding: int) -> None:
    eager, ours = models(family)
    tokens, real = torch.randint(1, 97, (2, 130)), torch.ones(2, 130, dtype=torch.bool)
    real[0, :padding] = False
    logits = []
    for model in (eager, ours):
        with torch.profiler.profile() as profile:
            logits.append(model(tokens, attention_mask=real.long()).logits[real])
        called = {event.key for event in profile.key_averages()}
        assert ("flopgate_attention::forward" in called) == (model is ours)
        torch.nn.functional.cross_entropy(logits[-1], tokens.flip(1)[real]).backward()
    torch.testing.assert_close(logits[1], logits[0], rtol=0, atol=1e-4)
    for (name, got), wanted in zip(ours.named_parameters(), eager.parameters(), strict=True):
        limit = 1e-4 * wanted.grad.abs().max().item()
        torch.testing.assert_close(got.grad, wanted.grad, rtol=0, atol=limit, msg=name)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(("padding", "cache"), [(0, "dynamic"), (5, "dynamic"), (0, "static")])
def test_generation_is_that_of_eager(family: str, padding: int, cache: str) -> None:
    tokens, real = torch.randint(1, 97, (2, 18)), torch.ones(2, 18, dtype=torch.long)
    real[0, :padding] = 0
    eager, ours = (
        model.eval().generate(
            tokens,
            attention_mask=real,
            min_new_tokens=12,
            max_new_tokens=12,
            do_sample=False,
            cache_implementation=cache,
            output_logits=True,
            return_dict_in_generate=True,
        )
        for model in models(family)
    )
    torch.testing.assert_close(ours.logits, eager.logits, rtol=0, atol=1e-4)


def test_asking_for_the_weights_is_an_error() -> None:
    with pytest.raises(NotImplementedError, match="output_attentions"):
        models("llama")[1](torch.randint(1, 97, (1, 5)), output_attentions=True)


def test_a_model_with_attention_of_its_own_is_refused() -> None:
    models("llama")
    config = AutoConfig.for_model("bloom", vocab_size=97, hidden_size=16, n_layer=1, n_head=2)
    with pytest.raises(NotImplementedError, match="its own attention"):
        AutoModelForCausalLM.from_config(config, attn_implementation="flopgate")
