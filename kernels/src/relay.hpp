// Sums `d_k` and `d_v` in one order, whichever threads run the blocks.
//
// The blocks of a head pass running sums from each to the next, a tile of keys at a time. A block
// computes its share of a tile first and only then waits for its turn, so blocks overlap like the
// stages of a pipeline. It only ever waits for blocks that were handed out before it.
#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <vector>

#include "problem.hpp"

namespace flopgate::attention::detail {

/// Of the width that the system can wait on directly.
using Counter = std::atomic<std::int32_t>;

class Relay {
 public:
  /// One block's part. Keys count from the head's first.
  class Leg {
   public:
    /// Whether a block before this one adds to the key, and whether one after it does.
    bool follows(std::int64_t key) const { return key >= first_key_before_; }
    bool precedes(std::int64_t key) const { return key < end_key_after_; }

    /// The running sums of a key: those of `d_k`, then those of `d_v`.
    float* sums(std::int64_t key) const { return sums_ + key * channels_; }

    /// Returns once the blocks before this one are done with all keys below `end`.
    void wait_until(std::int64_t end) const;

    /// Hands the keys below `end` on.
    void pass(std::int64_t end) const;

   private:
    friend class Relay;

    Counter* progress_ = nullptr;  // That of the block before lies before it.
    std::int64_t first_key_before_ = 0;
    std::int64_t end_key_after_ = 0;
    float* sums_ = nullptr;
    std::int64_t channels_ = 0;
  };

  /// `blocks` come from `backward_blocks`.
  Relay(std::span<const Head> heads, std::span<const Block> blocks, int threads);

  /// The memory that the running sums need.
  std::int64_t floats() const { return floats_; }

  /// Blocks must start in the order of `backward_order`.
  Leg start(std::int64_t block, float* memory);
  void finish(std::int64_t block);

 private:
  /// Heads take turns with a few stretches of memory; one with a single block needs none.
  struct Tenancy {
    Counter blocks_left = 0;
    const Tenancy* previous = nullptr;
    std::int64_t offset = 0;
  };

  Tenancy& tenancy_of(std::int64_t block) {
    return tenancies_[blocks_[block].head - heads_.data()];
  }

  std::span<const Head> heads_;
  std::span<const Block> blocks_;
  std::vector<Tenancy> tenancies_;
  std::vector<Counter> progress_;
  std::int64_t floats_ = 0;
};

}  // namespace flopgate::attention::detail
