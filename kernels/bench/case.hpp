// A benchmark case: its name, its useful work and its inputs, whichever processor runs it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "reference/sample.hpp"
#include "reference/stored_sample.hpp"

namespace flopgate::attention::bench {

/// The last two read pages.
enum class Pass { forward, backward, prefill, decode };

/// What sets a case apart from plain attention. It ends the case's name.
enum class Variant {
  plain,
  packed,  ///< A batch of one holds three sequences: a half, a third and a sixth of `length`.
  softcap,
  sinks,
  alibi,
  bias,
  boolean,  ///< The mask is spelled out, with a byte for each pair.
  blocks,   ///< A block mask shows every fourth diagonal of blocks of 128.
  int8,
  latent,  ///< Values are the keys but for their last 64 channels.
  ragged,  ///< The first request prefills the last eighth of its tokens, and the others decode.
};

/// Values are as wide as keys, unless they are latent.
struct Case {
  Pass pass;
  DType dtype;
  Mask mask;
  std::int64_t batch;
  std::int64_t heads;
  std::int64_t kv_heads;
  std::int64_t length;
  std::int64_t head_dim;
  Variant variant = Variant::plain;
  std::int64_t page_tokens = 16;

  /// Every token asks, but for the last alone when decoding.
  Shape shape() const;

  /// Such as forward/f32/window/b:1/h:8/kv:8/s:2048/d:128/w:512.
  std::string name() const;

  /// Over the visible query-key pairs: two products forward, five backward.
  std::int64_t flops() const;

  /// Of every tensor but a bias or a mask, read or written once; keys that no query sees are left
  /// out.
  std::int64_t bytes() const;

  /// For the forward and the backward pass; the latter's still needs its forward call.
  reference::Sample sample() const;

  /// For prefill and decode, from a store as a cache's user does. The pages are scattered over it.
  reference::StoredSample stored_sample() const;
};

/// The cases of attention_bench.
std::vector<Case> all_cases();

/// What `spot_check_forward` finds in the first and the last request.
std::string spot_check_paged(const reference::PagedSample& sample);

}  // namespace flopgate::attention::bench
