// Other libraries' attention, on the samples of attention_bench.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "reference/sample.hpp"

namespace flopgate::attention::peers {

/// A prepared call. `run` is empty if the library has no such call.
struct Call {
  std::function<void()> run;
  std::function<void()> fetch = [] {};  ///< Leaves the output in the sample.
};

/// The sample's `Mask` as [query_len][key_len] zeros and minus infinities; empty if it hides
/// nothing.
reference::Buffer additive_mask(const reference::Sample& sample, DType dtype);

std::string onednn_version();
Call onednn_attention(reference::Sample& sample);
/// A product of two square matrices.
Call onednn_gemm(DType dtype, std::int64_t size);
Call openblas_gemm(std::int64_t size);

std::string ggml_description();
Call ggml_attention(reference::Sample& sample);

}  // namespace flopgate::attention::peers
