// Seeded paged calls. The pages are shuffled, and every slot that holds no token holds NaN.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "flopgate/paged.hpp"
#include "reference/sample.hpp"

namespace flopgate::attention::reference {

struct PagedSample {
  PoolShape pool;
  std::int64_t heads = 0;
  std::int64_t query_len = 1;
  Mask mask;
  std::optional<float> scale;
  std::vector<std::int32_t> indptr, indices, last_page_len;
  Buffer q, k, v, out;
  std::vector<float> lse;
  SampleModifiers modifiers;
  std::vector<std::int32_t> query_offsets;  ///< Empty unless the batch is ragged.

  std::int64_t requests() const { return std::ssize(last_page_len); }

  std::int64_t key_len(std::int64_t request) const;

  /// The shape of the call, whose `key_len` is the longest request's.
  Shape shape() const;

  /// Arguments that view this sample's tensors.
  PagedArgs args();

  /// One request with its keys laid end to end, and its part of `out` and `lse` as they are now.
  Sample dense(std::int64_t request) const;
};

/// A request for each of `key_lens`, which replace the shape's batch and key length.
PagedSample random_paged_sample(const Shape& shape, std::span<const std::int64_t> key_lens,
                                std::int64_t page_tokens, const Mask& mask, std::uint32_t seed,
                                DType dtype = DType::f32);

/// Gives each request its own number of queries, drawn anew.
void make_ragged(PagedSample& sample, std::span<const std::int64_t> query_lens, std::uint32_t seed);

}  // namespace flopgate::attention::reference
