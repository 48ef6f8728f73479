// Seeded calls for tests and benchmarks. Outputs start as NaN, so that an unwritten element shows.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "flopgate/attention.hpp"
#include "reference/buffer.hpp"
#include "reference/sample_modifiers.hpp"

namespace flopgate::attention::reference {

/// One call, with dense tensors of its own.
struct Sample {
  Shape shape;
  Mask mask;
  std::optional<float> scale;
  std::vector<std::int32_t> query_offsets, key_offsets;
  Buffer q, k, v, out;
  std::vector<float> lse;
  Buffer d_out, d_q, d_k, d_v;  ///< Empty until `add_gradients`.
  SampleModifiers modifiers;
  std::vector<float> d_sinks;
  Buffer d_bias;

  DType dtype() const { return q.dtype(); }
  double exact_scale() const;
  std::string describe() const;

  /// Arguments that view this sample's tensors.
  ForwardArgs forward_args();
  BackwardArgs backward_args();

  /// Draws `d_out` and makes room for the other gradients, those of the modifiers included.
  void add_gradients(std::uint32_t seed);

  std::vector<Sequence> sequences() const;

  /// Counts rows through [batch][heads][query_len] and through [batch][kv_heads][key_len].
  std::int64_t query_row(const Sequence& sequence, std::int64_t head, std::int64_t query) const;
  std::int64_t key_row(const Sequence& sequence, std::int64_t kv_head, std::int64_t key) const;

  /// A copy of one sequence's part of every tensor, outputs included, but for `d_sinks`.
  Sample alone(const Sequence& sequence) const;
};

Sample random_sample(const Shape& shape, const Mask& mask, std::uint32_t seed,
                     DType dtype = DType::f32);

/// Packed sequences of these lengths, which replace the shape's batch and lengths.
Sample random_packed_sample(Shape shape, std::span<const std::int64_t> query_lens,
                            std::span<const std::int64_t> key_lens, const Mask& mask,
                            std::uint32_t seed, DType dtype = DType::f32);

}  // namespace flopgate::attention::reference
