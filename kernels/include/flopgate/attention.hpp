// Flash attention. Structs here grow only by trailing fields whose defaults keep the meaning of
// existing calls, so fill them by field name.
//
// Every extent is below 2^31, and no output's address range may meet an input's. Memory grows at
// most linearly with the length.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "flopgate/mask.hpp"
#include "flopgate/modifiers.hpp"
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

/// Sequences of different lengths, laid end to end along the token axis of a batch of one.
/// Sequence i has the queries from query_offsets[i] up to query_offsets[i + 1], and keys likewise;
/// it is masked as if it were alone. Both lists run from 0 to the shape's length, in host memory.
struct Packing {
  std::span<const std::int32_t> query_offsets = {};
  std::span<const std::int32_t> key_offsets = {};
};

/// All tensors of a call have one dtype; sums are in f32.
struct ForwardArgs {
  Shape shape = {};
  InputView q = {};     ///< [batch][heads][query_len][head_dim]
  InputView k = {};     ///< [batch][kv_heads][key_len][head_dim]
  InputView v = {};     ///< [batch][kv_heads][key_len][value_dim]
  OutputView out = {};  ///< [batch][heads][query_len][value_dim]
  Mask mask = {};
  std::optional<float> scale = std::nullopt;  ///< Absent: 1 / sqrt(head_dim).
  int threads = 0;                            ///< At most this many; 0 leaves it to OpenMP.
  /// Unless empty, receives each query's natural log-sum-exp of scaled scores, or minus infinity if
  /// it sees no key: [batch][heads][query_len], dense.
  std::span<float> lse = {};
  Packing packing = {};  ///< Empty: each batch entry is one sequence.
  Modifiers modifiers = {};
};

/// The fields that `ForwardArgs` also has hold what the forward call read and wrote.
struct BackwardArgs {
  Shape shape = {};
  InputView q = {};
  InputView k = {};
  InputView v = {};
  InputView out = {};
  std::span<const float> lse = {};
  InputView d_out = {};  ///< Shaped like `out`.
  OutputView d_q = {};   ///< Shaped like `q`.
  OutputView d_k = {};   ///< Shaped like `k`.
  OutputView d_v = {};   ///< Shaped like `v`.
  Mask mask = {};
  std::optional<float> scale = std::nullopt;
  int threads = 0;
  Packing packing = {};
  Modifiers modifiers = {};
  /// Unless empty, receives the gradient of each head's sink. As a sum over the batch's n rows, it
  /// depends on their order, and may be off by max(16, sqrt(n)) roundings.
  std::span<float> d_sinks = {};
  /// Unless empty, receives the gradient of the bias, in its dtype. It cannot broadcast: it is
  /// [batch][heads][query_len][key_len].
  OutputView d_bias = {};
};

/// Writes softmax(scale q k^T) v over the visible keys to `out`, and zeros for a query that sees
/// none, or throws std::invalid_argument before touching any tensor.
void forward(const ForwardArgs& args);

/// Overwrites `d_q`, `d_k` and `d_v` with the gradients that `d_out` gives, or throws
/// std::invalid_argument before touching any tensor. A query that sees no key gives no gradient.
///
/// A NaN or infinity in a key or value changes no bit of `out` or `d_q` in the rows that mask it,
/// and no gradient at all if every row does. But one in a row of `q`, `d_out` or `lse` also spoils
/// the gradients of keys that only the row's neighbours see.
void backward(const BackwardArgs& args);

}  // namespace flopgate::attention
