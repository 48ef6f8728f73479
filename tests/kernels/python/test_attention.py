# mypy: allow-untyped-decorators
"""`attention`, with random mixtures of what it offers."""

import random
from typing import Any

import pytest
import torch
from flopgate_attention import attention
from oracle import TOLERANCES, attend, check_with_gradients
from torch import Tensor


@pytest.mark.parametrize("seed", range(45))
def test_random_modifiers_match_the_definition(seed: int) -> None:
    draw = random.Random(seed)
    dtype = list(TOLERANCES)[seed % 3]
    batch, kv_heads, group = draw.randint(1, 2), draw.randint(1, 2), draw.randint(1, 3)
    heads, queries, keys = kv_heads * group, draw.choice([1, 9, 130]), draw.choice([5, 130, 210])
    inputs = {
        "query": torch.randn(batch, heads, queries, 16),
        "key": torch.randn(batch, kv_heads, keys, 16),
        "value": torch.randn(batch, kv_heads, keys, 7),
    }
    if draw.random() < 0.5:
        inputs["sinks"] = torch.randn(heads)
    if draw.random() < 0.4:
        inputs["bias"] = torch.randn(draw.choice([(heads, queries, keys), (batch, 1, 1, keys)]))

    position, key = torch.arange(keys - queries, keys)[:, None], torch.arange(keys)
    masks: list[tuple[dict[str, Any], Tensor]] = [
        ({}, key >= 0),
        ({"causal": True}, key <= position),
        ({"window": 20}, (key <= position) & (key > position - 20)),
        ({"chunk": 50}, (key <= position) & (key // 50 == position // 50)),
    ]
    options, seen = draw.choice(masks)
    options["soft_cap"] = draw.choice([None, 2.0])
    terms = torch.zeros(heads, queries, keys).double()
    if draw.random() < 0.4:
        options["alibi_slopes"] = torch.rand(heads) / 16
        terms -= options["alibi_slopes"].double().view(-1, 1, 1) * (position - key).abs()
    if draw.random() < 0.4:
        rows, columns = options["block"] = draw.choice([(1, 1), (32, 16)])
        options["visible"] = torch.rand(heads, -(-queries // rows), -(-keys // columns)) < 0.6
        seen = seen & options["visible"][:, torch.arange(queries)[:, None] // rows, key // columns]
    terms = terms.masked_fill(~seen, -torch.inf)

    def ours(*tensors: Any) -> Tensor:
        return attention(**dict(zip(inputs, tensors, strict=True)), **options)

    def exact(*tensors: Tensor) -> Tensor:
        named = dict(zip(inputs, tensors, strict=True))
        q, k, v = tensors[:3]
        return attend(
            q, k, v, terms + named.get("bias", 0), options["soft_cap"], named.get("sinks")
        )

    check_with_gradients(ours, exact, [x.to(dtype) for x in inputs.values()])


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"window": 0}, ValueError, "the mask's size is 0"),
        ({"window": 2, "chunk": 2}, ValueError, "not both"),
        ({"soft_cap": 0.0}, ValueError, "soft_cap must be positive"),
        ({"scale": float("nan")}, ValueError, "scale must be finite"),
        ({"sinks": torch.zeros(3)}, ValueError, "one for each head"),
        ({"sinks": [0.0, 0.0]}, TypeError, "must be a tensor"),
        ({"alibi_slopes": torch.ones(2, requires_grad=True)}, NotImplementedError, "no gradient"),
        ({"bias": torch.zeros(3, 3)}, ValueError, "does not broadcast"),
        ({"bias": torch.zeros(4, 4).half()}, TypeError, "the bias is torch.float16"),
        ({"visible": torch.ones(4, 4)}, TypeError, "not bool"),
        ({"block": (0, 1)}, ValueError, "at least"),
    ],
)
def test_a_bad_option_is_named(options: dict[str, Any], error: type[Exception], words: str) -> None:
    x = torch.randn(1, 2, 4, 8)
    with pytest.raises(error, match=words):
        attention(x, x, x, **options)
