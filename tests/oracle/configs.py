"""The configs that the oracle tries: each type at its full size, tiny, and with one key changed."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tomllib
import transformers

Config = dict[str, Any]

FAMILIES = Path(__file__).parents[2] / "gate/flops/configs/families"

# Sizes that differ from each other, so that one taken for another shows.
TINY = {
    "hidden_size n_embd d_model dim word_embed_proj_dim": 48,
    "num_hidden_layers n_layer n_layers num_layers": 7,
    "num_attention_heads n_head n_heads num_heads attention_heads": 4,
    "num_key_value_heads num_kv_heads": 2,
    "intermediate_size ffn_dim hidden_dim ffn_hidden_size": 40,
    "intermediate_size_mlp dense_intermediate_size": 56,
    "moe_intermediate_size": 20,
    "shared_expert_intermediate_size shared_intermediate_size share_expert_dim": 28,
    "moe_shared_expert_intermediate_size": 28,
    "vocab_size vocab_size_per_layer_input": 101,
    "head_dim index_head_dim": 16,
    "num_experts num_local_experts n_routed_experts moe_num_experts": 6,
    "num_experts_per_tok num_experts_per_token moe_k moe_topk top_k_experts": 2,
    "n_group topk_group num_expert_group mamba_n_groups first_k_dense_replace": 1,
    "sliding_window window_size attention_chunk_size index_topk": 5,
    "local_attention o_lora_rank linear_key_head_dim v_head_dim": 6,
    "q_lora_rank": 14,
    "kv_lora_rank hidden_size_per_layer_input linear_value_head_dim": 10,
    "qk_rope_head_dim rotary_dim index_block_size": 4,
    "qk_nope_head_dim linear_head_dim mamba_head_dim": 8,
    "index_n_heads time_step_rank mamba_dt_rank max_window_layers": 3,
    "linear_num_key_heads n_groups o_groups index_topk_blocks": 2,
    "linear_num_value_heads linear_num_heads mamba_num_heads mamba_n_heads": 4,
    "state_size ssm_state_size mamba_d_state": 9,
    "chunk_size mamba_chunk_size block_size block_multiple_of": 8,
    "max_position_embeddings n_positions": 64,
}
SIZES = {key: size for keys, size in TINY.items() for key in keys.split()}

# What transformers works out from other keys.
DERIVED = re.compile(
    r"layer_types$|^(layers_block_type|no_rope_layers|moe_layers|indexer_types|per_layer_config"
    r"|qk_head_dim|full_attn_idxs|num_attention_heads_per_layer|moe_layer_end_index"
    r"|num_sliding_attention_heads|layer_rope_theta|_sliding_window_pattern)$"
)
# Keys that bear on no count.
IDLE = re.compile(
    r"token_id|dropout|pdrop|eps|init|cache|version|label|^output_|^return_|name_or_path|^problem"
    r"|feed_forward|dtype|_coef|jitter|softcap|time_step_(?!rank)|mambapy|kernels|^summary"
)

ALTERNATE = ["full_attention", "sliding_attention"] * 3 + ["full_attention"]
QWEN_WINDOW = {"use_sliding_window": True}
ROPE = {"rope_type": "default", "rope_theta": 1e4}
MROPE = {"rope_parameters": ROPE | {"mrope_section": [2, 2, 2]}}
HALF_MROPE = {"rope_parameters": ROPE | {"mrope_section": [1, 1, 1], "partial_rotary_factor": 0.5}}
CONVOLUTIONS = {"layer_types": ["conv", "full_attention", "conv"] * 2 + ["conv"]}

# What a type's own defaults lack to make a model.
COMPLETIONS: dict[str, Config] = {
    "dbrx": {
        "attn_config": {"kv_n_heads": 2, "rope_theta": 1e4, "clip_qkv": 8.0},
        "ffn_config": {"ffn_hidden_size": 40, "moe_num_experts": 6, "moe_top_k": 2},
    },
    "deepseek_v2": {"num_experts_per_tok": 6},
    "dots1": {"n_routed_experts": 8, "n_shared_experts": 2, "num_experts_per_tok": 2},
    "hunyuan_v1_dense": {"head_dim": 128},
    "hunyuan_v1_moe": {"head_dim": 128, "num_experts": 8},
    "lfm2_moe": {"layer_types": ["conv", "full_attention"] * 16},
    "ministral": {"head_dim": 128},
    "nemotron": {"num_key_value_heads": 8},
}

# For tiny models: what switches on the layers that the defaults leave off, and sizes that must fit.
FEATURES: dict[str, Config] = {
    "bamba": {"attn_layer_indices": [1, 4], "mamba_d_head": 24},
    "cohere2": {"head_dim": 12},
    "cohere2_moe": {"first_k_dense_replace": 2, "num_shared_experts": 2},
    "deepseek_v4": {
        "compress_ratios": [0, 0, 4, 128, 4, 128, 4],
        "compress_rates": {"compressed_sparse_attention": 4, "heavily_compressed_attention": 7},
        "num_key_value_heads": 1,
        "index_topk": 3,
    },
    "falcon_h1": {"mamba_d_ssm": 32, "mamba_d_head": 8},
    "falcon_mamba": {"intermediate_size": 96},
    "gemma4_text": {
        "global_head_dim": 24,
        "num_hidden_layers": 9,
        "num_kv_shared_layers": 2,
        "use_double_wide_mlp": True,
        "enable_moe_block": True,
        "attention_k_eq_v": True,
        "num_global_key_value_heads": 1,
    },
    "gemma4_unified_text": {"global_head_dim": 24},
    "glm4v_moe_text": HALF_MROPE,
    "glm4v_text": MROPE,
    "glm_moe_dsa": {"index_topk_freq": 3},
    "gpt_neo": {
        "attention_types": [[["global", "local"], 3], [["local"], 1]],
        "attention_layers": ["global", "local"] * 3 + ["local"],
    },
    "granitemoehybrid": {"layer_types": ["mamba", "attention"] * 3 + ["mamba"], "mamba_d_head": 24},
    "helium": {"head_dim": 12},
    "kimi_linear": {
        "linear_attn_config": {"kda_layers": [1, 2, 3, 5, 6], "full_attn_layers": [4, 7]}
    },
    "laguna": {"layer_types": ALTERNATE, "num_attention_heads_per_layer": [4, 6] * 3 + [4]},
    "lfm2": CONVOLUTIONS,
    "lfm2_moe": CONVOLUTIONS,
    # It runs every expert on every token.
    "llama4_text": {"num_experts_per_tok": 6, "interleave_moe_layer_step": 2},
    "mamba": {"intermediate_size": 96},
    "mamba2": {"num_heads": 6},
    "mellum": {"layer_types": ALTERNATE},
    "mimo_v2_flash": {"head_dim": 24},
    "minimax_m3_vl_text": {
        "index_n_heads": 2,
        "moe_layer_freq": [0, 0, 1, 1, 1, 1, 1],
        "sparse_attention_config": {"sparse_attention_freq": [0, 1, 1, 0, 1, 1, 1]},
    },
    "mllama_text_model": {"cross_attention_layers": [1, 4]},
    "nemotron_h": {"hybrid_override_pattern": "M-M*EME", "moe_latent_size": 12},
    "opt": {"word_embed_proj_dim": 24},
    "qwen2": QWEN_WINDOW,
    "qwen2_5_omni_text": MROPE,
    "qwen2_5_vl_text": MROPE | QWEN_WINDOW,
    "qwen2_moe": QWEN_WINDOW | {"mlp_only_layers": [2]},
    "qwen2_vl_text": MROPE | QWEN_WINDOW,
    "qwen3": QWEN_WINDOW,
    "qwen3_moe": QWEN_WINDOW | {"decoder_sparse_step": 2, "max_window_layers": 3},
    "smollm3": QWEN_WINDOW,
    "stablelm": {"rope_parameters": ROPE | {"partial_rotary_factor": 0.5}},
    "step3p5": {
        "layer_types": ALTERNATE,
        "attention_other_setting": {"num_attention_heads": 6},
        "rope_parameters": dict.fromkeys(ALTERNATE, ROPE),
    },
}


def flopgate_types() -> list[str]:
    rows = tomllib.loads("".join(path.read_text() for path in sorted(FAMILIES.glob("*.toml"))))
    names = [name for first, row in rows.items() for name in [first, *row.get("also", [])]]
    return sorted(name for name in names if not name.startswith("_") and ":" not in name)


def float_or_object(keys: Config) -> Any:
    return float(keys["__float__"]) if "__float__" in keys else keys


def load(config: Config) -> Any:
    # Transformers writes infinity as {"__float__": "Infinity"}.
    keys = json.loads(json.dumps(config), object_hook=float_or_object)
    return transformers.CONFIG_MAPPING[keys.pop("model_type")](**keys)


def saved(config: Config) -> Config:
    """As transformers would write it, with all that it worked out."""
    written = json.loads(load(config).to_json_string(use_diff=False))
    if "ffn_config" in written:
        # DBRX refuses the general keys that it has written there itself.
        written["ffn_config"] = config["ffn_config"]
    return {**written, "model_type": config["model_type"]}


def full_size(model_type: str) -> Config:
    return saved({"model_type": model_type, **COMPLETIONS.get(model_type, {})})


def tiny(model_type: str) -> Config:
    full = full_size(model_type)
    config = {
        key: SIZES.get(key, value)
        for key, value in full.items()
        if not DERIVED.search(key) and not IDLE.search(key)
    }
    if "kv_lora_rank" in config:
        config |= {"num_key_value_heads": config["num_attention_heads"], "head_dim": 4}
    config |= {key: 0 for key in full if key.endswith("_token_id")}
    return config | FEATURES.get(model_type, {})


def with_tiny_tower(config: Config) -> Config:
    tower = {"depth": 3, "hidden_size": 24, "intermediate_size": 40, "num_heads": 2}
    tower["out_hidden_size"] = config["text_config"]["hidden_size"]
    stacked = {key: [0, 1] for key in config["vision_config"] if key.startswith("deepstack")}
    return config | {"vision_config": config["vision_config"] | tower | stacked}


def abridged(config: Config) -> Config:
    """Without the towers, and the keys that bear on no count."""
    return {
        key: abridged(value) if key == "text_config" else value
        for key, value in config.items()
        if not IDLE.search(key)
        and not isinstance(value, float)
        and not key.endswith(("rope_parameters", "vision_config", "audio_config"))
    }


def variants(config: Config) -> Iterator[tuple[str, Config]]:
    """The config without each of its keys, and with each flag the other way."""
    for key, value in config.items():
        if key in ("model_type", "architectures") or "rope_p" in key or IDLE.search(key):
            continue
        if value is not None and not isinstance(value, (float, str)):
            yield f"without {key}", {k: v for k, v in config.items() if k != key}
        if isinstance(value, bool) and key != "is_encoder_decoder":
            yield f"with {key} = {not value}", config | {key: not value}
