// Attention over keys and values that lie in pages of a pool.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "flopgate/mask.hpp"
#include "flopgate/modifiers.hpp"
#include "flopgate/tensor.hpp"

namespace flopgate::attention {

/// Stands in a page table for a page of which the call's mask shows no query any key.
inline constexpr std::int32_t kDroppedPage = -1;

/// Which pages each request has, as FlashInfer lists them. All three lie in host memory.
struct PageTable {
  /// Request r has the pages from indices[indptr[r]] up to indices[indptr[r + 1]].
  std::span<const std::int32_t> indptr = {};
  std::span<const std::int32_t> indices = {};
  /// Tokens in each request's last page: 1 to page_tokens, or 0 if it has no page.
  std::span<const std::int32_t> last_page_len = {};
};

struct PoolShape {
  std::int64_t pages = 0;
  std::int64_t page_tokens = 16;
  std::int64_t kv_heads = 0;
  std::int64_t head_dim = 0;
  std::int64_t value_dim = 0;
};

/// One layer's pages. A view's batch axis counts pages. Unused slots may hold anything, NaN too.
struct PagePool {
  PoolShape shape = {};
  InputView k = {};  ///< [pages][kv_heads][page_tokens][head_dim]
  InputView v = {};  ///< [pages][kv_heads][page_tokens][value_dim]
  /// If `k` and `v` are int8, the float that multiplies each row:
  /// [pages][kv_heads][page_tokens][1].
  InputView k_scales = {};
  InputView v_scales = {};
};

/// The batch is the table's requests. Their last `query_len` tokens ask: one to decode, more to
/// prefill. Fields named as in `ForwardArgs` mean the same.
struct PagedArgs {
  PagePool pool = {};
  PageTable table = {};
  std::int64_t heads = 0;
  std::int64_t query_len = 1;
  InputView q = {};     ///< [requests][heads][query_len][head_dim]
  OutputView out = {};  ///< [requests][heads][query_len][value_dim]
  Mask mask = Mask::causal();
  std::optional<float> scale = std::nullopt;
  int threads = 0;
  std::span<float> lse = {};
  Modifiers modifiers = {};  ///< The `key_len` of a bias or block mask is the longest request's.
  /// Unless empty, the batch is ragged: `q` and `out` are a batch of one with `query_len` tokens,
  /// of which request r has those from query_offsets[r] up to query_offsets[r + 1].
  std::span<const std::int32_t> query_offsets = {};
};

/// Does what `forward` would on each request's keys laid end to end, or throws
/// std::invalid_argument before touching any tensor.
///
/// A request with one query has a kernel of its own, whose bits differ from `forward`'s by
/// rounding. It reads each visible key once for all query heads of its group, and is fastest with
/// pages of a multiple of 16 tokens and heads of a multiple of 32 channels. Groups of 64 or more
/// heads of 512 or more channels, as in latent attention, stay with the kernel of prefill, which is
/// faster for them; one such request keeps a thread busy for every 32 heads.
void forward_paged(const PagedArgs& args);

}  // namespace flopgate::attention
