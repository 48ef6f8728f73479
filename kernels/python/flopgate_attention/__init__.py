"""Flash attention on the CPU, for PyTorch and transformers."""

from ._attention import attention
from ._sdpa import scaled_dot_product_attention
from ._transformers import register_with_transformers

__all__ = ["attention", "register_with_transformers", "scaled_dot_product_attention"]
