// A sample's modifiers, with dense tensors of their own.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "flopgate/attention.hpp"
#include "reference/buffer.hpp"

namespace flopgate::attention::reference {

/// A batch entry, or one of the sequences packed into it.
struct Sequence {
  std::int64_t batch = 0;
  std::int64_t first_query = 0;
  std::int64_t first_key = 0;
  Shape shape;  ///< Of this sequence alone.
};

/// Each `whole` is the call's shape, while queries and keys count from the sequence's first.
struct SampleModifiers {
  std::optional<float> soft_cap;
  std::vector<float> sinks, alibi_slopes;
  Buffer bias;
  std::vector<std::uint8_t> visible;
  std::int64_t block_queries = 1;
  std::int64_t block_keys = 1;

  Modifiers views() const;
  std::string describe() const;

  /// Whether the block mask shows the pair.
  bool shows(const Shape& whole, const Sequence& sequence, std::int64_t head, std::int64_t query,
             std::int64_t key) const;

  /// Those of one sequence, with blocks of one pair.
  SampleModifiers alone(const Shape& whole, const Sequence& sequence) const;

  /// Gives every head a sink, or a slope, that differs from the others.
  void add_sinks(std::int64_t heads);
  void add_alibi(std::int64_t heads);
};

/// Where a pair lies in a tensor shaped like the bias.
std::int64_t pair_index(const Shape& whole, const Sequence& sequence, std::int64_t head,
                        std::int64_t query, std::int64_t key);

/// One sequence's part of such a tensor, unless that is empty.
Buffer pairs_of(const Buffer& tensor, const Shape& whole, const Sequence& sequence);

}  // namespace flopgate::attention::reference
