// Flash attention. Structs here grow only by trailing fields whose defaults keep the meaning of
// existing calls, so fill them by field name.
#pragma once

#include <cstdint>
#include <optional>

#include "flopgate/mask.hpp"
#include "flopgate/tensor.hpp"

namespace flopgate::attention {

struct Shape {
  std::int64_t batch = 1;
  std::int64_t heads = 0;
  std::int64_t kv_heads = 0;  ///< Divides `heads`; adjacent query heads share a KV head.
  std::int64_t query_len = 0;
  std::int64_t key_len = 0;
  std::int64_t head_dim = 0;   ///< Channels of a query and a key.
  std::int64_t value_dim = 0;  ///< Channels of a value and an output.
};

struct ForwardArgs {
  Shape shape = {};
  InputView q = {};     ///< [batch][heads][query_len][head_dim]
  InputView k = {};     ///< [batch][kv_heads][key_len][head_dim]
  InputView v = {};     ///< [batch][kv_heads][key_len][value_dim]
  OutputView out = {};  ///< [batch][heads][query_len][value_dim]
  Mask mask = {};
  std::optional<float> scale = std::nullopt;  ///< Absent: 1 / sqrt(head_dim).
  int threads = 0;                            ///< At most this many; 0 leaves it to OpenMP.
};

/// Writes softmax(scale q k^T) v over the visible keys to `out`, and zeros for a query that sees
/// none, or throws std::invalid_argument before touching any tensor.
void forward(const ForwardArgs& args);

}  // namespace flopgate::attention
