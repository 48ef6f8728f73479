"""Prints the FLOPs of one training step of Llama 4 Scout. It has a fault, which fix.patch mends."""

import json
import sys
from pathlib import Path

CONFIG = json.loads(Path(__file__).with_name("config.json").read_text())
LAYERS: int = CONFIG["num_hidden_layers"]
HIDDEN: int = CONFIG["hidden_size"]
HEADS: int = CONFIG["num_attention_heads"]
HEAD_DIM: int = CONFIG["head_dim"]
FORWARD_AND_BACKWARD = 3


def causal_area(tokens: int, span: int) -> float:
    """Query-key pairs, if attention starts anew every `span` tokens."""
    whole, rest = divmod(tokens, span)
    return (whole * span * span + rest * rest) / 2


def attention(tokens: int) -> float:
    global_layers: int = LAYERS // CONFIG["no_rope_layer_interval"]
    global_pairs = causal_area(tokens, tokens)
    chunked_pairs = causal_area(tokens, tokens)
    pairs = global_layers * global_pairs + (LAYERS - global_layers) * chunked_pairs
    return FORWARD_AND_BACKWARD * 4 * HEADS * HEAD_DIM * pairs


def weights(tokens: int) -> int:
    projections: int = 2 * (HEADS + CONFIG["num_key_value_heads"]) * HEAD_DIM
    router: int = CONFIG["num_local_experts"]
    experts: int = (CONFIG["num_experts_per_tok"] + 1) * 3 * CONFIG["intermediate_size"]
    per_token: int = HIDDEN * (LAYERS * (projections + router + experts) + CONFIG["vocab_size"])
    return FORWARD_AND_BACKWARD * 2 * per_token * tokens


if __name__ == "__main__":
    seq = int(sys.argv[1])
    print(json.dumps({"attention": attention(seq), "weights": weights(seq)}))
