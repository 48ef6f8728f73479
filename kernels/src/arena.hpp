#pragma once

#include <cstdint>

#include "problem.hpp"

namespace flopgate::attention::detail {

inline constexpr std::int64_t kCacheLineFloats = 16;

/// Hands out whole cache lines of a block of floats. Without a block it only counts.
class Arena {
 public:
  explicit Arena(float* block = nullptr) : block_(block) {}

  float* take(std::int64_t floats) {
    float* const part = block_ == nullptr ? nullptr : block_ + used_;
    used_ += round_up(floats, kCacheLineFloats);
    return part;
  }

  std::int64_t used() const { return used_; }

 private:
  float* block_;
  std::int64_t used_ = 0;
};

}  // namespace flopgate::attention::detail
