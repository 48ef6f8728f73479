#pragma once

#include <cstdint>
#include <span>

#include "flopgate/page_store.hpp"

namespace flopgate::attention::detail {

/// Writes `k` and `v`, each [batch][kv_heads][tokens][channels], to `slots`, which is
/// [batch][tokens], in as few of the store's writes as the strides allow.
void write_batch(PageStore& store, std::int64_t layer, std::int64_t batch, std::int64_t tokens,
                 std::span<const std::int64_t> slots, const InputView& k, const InputView& v);

}  // namespace flopgate::attention::detail
