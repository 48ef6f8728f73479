// The order in which a split is read, and the prefetching that runs ahead of it.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "paged/split.hpp"

namespace flopgate::attention::detail {

using Row = const std::byte*;

inline constexpr std::int64_t kLineBytes = 64;
inline constexpr int kStepsAhead = 3;

/// Into the second cache, which can have more lines on their way than the first.
[[gnu::always_inline]] inline void fetch(const void* line) {
  __builtin_prefetch(line, 0, 2);
}

/// Asks for a later step's bytes in proportion as a product reads its own. Asking for many at once
/// would stall the arithmetic until they came.
struct Prefetch {
  static constexpr std::uint64_t kFullPace = 256;

  Row next;
  std::uint64_t pace;  ///< Bytes to ask for while kFullPace are read.

  template <std::int64_t kBytesRead>
  [[gnu::always_inline]] void keep_up() {
    for (std::int64_t at = 0; at < kBytesRead; at += kLineBytes) fetch(next + at);
    next += pace * kBytesRead / kFullPace;
  }
};

/// Goes through a split's keys and then its values: step by step, and within a step head by head.
class StepWalk {
 public:
  StepWalk(const CheckedForward& call, const Split& split)
      : call_(call),
        split_(split),
        element_(size_of(call.k.dtype)),
        tensor_(&call.k),
        key_(split.steps().begin) {
    find_rows();
  }

  bool in_keys() const { return tensor_ == &call_.k; }
  bool in_values() const { return tensor_ == &call_.v; }
  std::int64_t key() const { return key_; }
  std::int64_t head() const { return head_; }

  /// The nearest of the split's rows stands in for a row outside it, which may hold anything.
  const Row* rows() const { return rows_.data(); }

  /// The scales of the rows if they are int8, in place or copied to `spare`; else null.
  const float* scales(float* spare) const {
    if (tensor_->scales == nullptr) return nullptr;
    if (scales_ != nullptr) return scales_ + head_ * tensor_->scale_strides.head;
    for (std::int64_t i = 0; i < kStepKeys; ++i) {
      const std::int64_t key = std::clamp(key_ + i, split_.keys.begin, split_.keys.end - 1);
      spare[i] = *split_.heads[head_].scale_in(*tensor_, key);
    }
    return spare;
  }

  void advance() {
    if (++head_ < std::ssize(split_.heads)) {
      const std::int64_t stride = tensor_->strides.head * element_;
      for (Row& row : rows_) row += stride;
      return;
    }
    head_ = 0;
    key_ += kStepKeys;
    if (key_ >= split_.keys.end) {
      key_ = split_.steps().begin;
      tensor_ = in_keys() ? &call_.v : nullptr;
    }
    if (tensor_ != nullptr) find_rows();
  }

  /// Has this step fetched while products read `bytes_read` for each row of another, and advances.
  Prefetch advance_prefetching(std::int64_t bytes_read) {
    Prefetch prefetch{rows_.front(), 0};
    if (tensor_ == nullptr) return prefetch;
    const Shape& shape = call_.operation.shape;
    const std::int64_t bytes = (in_keys() ? shape.head_dim : shape.value_dim) * element_;
    if (contiguous_ && bytes <= bytes_read) {
      prefetch.pace = Prefetch::kFullPace * bytes / bytes_read;
    } else {
      for (const Row row : rows_) {
        for (std::int64_t at = 0; at < bytes; at += kLineBytes) fetch(row + at);
      }
    }
    if (scales_ != nullptr) fetch(scales_ + head_ * tensor_->scale_strides.head);
    advance();
    return prefetch;
  }

 private:
  // Inlined, it would be compiled many times for each instruction set.
  [[gnu::noinline]] void find_rows() {
    const Head& head = split_.heads.front();
    const Shape& shape = call_.operation.shape;
    const KeyRange keys = intersect(split_.keys, {key_, key_ + kStepKeys});
    const bool one_run =
        keys.size() == kStepKeys && key_ % head.page_tokens + kStepKeys <= head.page_tokens;
    const std::int64_t stride = tensor_->strides.token;
    contiguous_ = one_run && stride == (in_keys() ? shape.head_dim : shape.value_dim);
    const bool scales_adjacent = one_run && tensor_->scale_strides.token == 1;
    scales_ = scales_adjacent ? head.scale_in(*tensor_, key_) : nullptr;
    if (one_run) {
      const auto first = static_cast<Row>(head.key_in(*tensor_, key_));
      for (std::int64_t i = 0; i < kStepKeys; ++i) rows_[i] = first + i * stride * element_;
      return;
    }
    for (std::int64_t i = 0; i < kStepKeys; ++i) {
      const std::int64_t key = std::clamp(key_ + i, keys.begin, keys.end - 1);
      rows_[i] = static_cast<Row>(head.key_in(*tensor_, key));
    }
  }

  const CheckedForward& call_;
  const Split& split_;
  std::int64_t element_;
  const Placed<const void>* tensor_;  ///< Null at the end.
  std::int64_t key_;
  std::int64_t head_ = 0;
  bool contiguous_ = false;
  const float* scales_ = nullptr;  ///< The first head's, if the step has adjacent ones.
  std::array<Row, kStepKeys> rows_{};
};

}  // namespace flopgate::attention::detail
