// The keys and values of many requests in one pool of pages, on whichever processor the store is.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "flopgate/page_store.hpp"
#include "flopgate/paged.hpp"

namespace flopgate::attention {

using Token = std::int32_t;

/// Never reused by a cache, and never 0.
enum class RequestId : std::int64_t {};

struct Admission {
  RequestId request = {};
  /// Leading tokens whose keys and values are there already. The last token is never among them.
  std::int64_t cached_tokens = 0;
};

/// A page table with memory of its own. It holds until one of its requests gives up a page.
struct PageLists {
  std::vector<std::int32_t> indptr = {0};
  std::vector<std::int32_t> indices = {};
  std::vector<std::int32_t> last_page_len = {};

  PageTable table() const { return {indptr, indices, last_page_len}; }
};

/// The first three add up to the pool.
struct CacheUsage {
  std::int64_t held_pages = 0;    ///< Held by at least one request.
  std::int64_t cached_pages = 0;  ///< Held by none, and kept for their prefix until room is needed.
  std::int64_t free_pages = 0;
  std::int64_t host_pages = 0;  ///< Copies in the host tier.

  bool operator==(const CacheUsage&) const = default;
};

struct CacheLimits {
  std::optional<std::int64_t> host_pages = std::nullopt;  ///< The most that the host tier may hold.
};

/// A full pool is an answer, nullopt or false. A call that does not fit the cache's state throws
/// std::invalid_argument. Neither changes anything. One thread at a time may use a cache, and must
/// not append, fork, truncate or restore while another runs attention on its pool. A request has
/// fewer than 2^31 tokens, and a pool fewer than 2^31 pages.
class KvCache {
 public:
  explicit KvCache(std::unique_ptr<PageStore> store);
  KvCache(std::unique_ptr<PageStore> store, const CacheLimits& limits);
  KvCache(KvCache&&) noexcept;
  KvCache& operator=(KvCache&&) noexcept;
  ~KvCache();

  /// Starts a request with room for `prompt`. It shares pages only with requests of its `scope`,
  /// which stands for whatever besides the tokens shapes the keys, such as an adapter. A page
  /// is shared once every layer has filled it. It is found by a hash of its prefix, and its tokens
  /// are then compared, so a collision shares nothing.
  [[nodiscard]] std::optional<Admission> admit(std::span<const Token> prompt,
                                               std::uint64_t scope = 0);

  /// Adds `tokens` to the request, and makes room for them.
  [[nodiscard]] bool extend(RequestId request, std::span<const Token> tokens);

  /// Writes one layer's keys and values for the next `tokens` tokens of each request, which must
  /// have room for them. `k` and `v` are [requests][kv_heads][tokens][channels]. It is one write of
  /// the store if `tokens` is 1 or they lie [request][token][head], and else one for each request.
  void append(std::int64_t layer, std::span<const RequestId> requests, std::int64_t tokens,
              const InputView& k, const InputView& v);

  /// The same for a ragged batch. `k` and `v` are [1][kv_heads][offsets.back()][channels], and
  /// request r gets the tokens from offsets[r] up to offsets[r + 1].
  void append_ragged(std::int64_t layer, std::span<const RequestId> requests,
                     std::span<const std::int32_t> offsets, const InputView& k, const InputView& v);

  /// Starts a request with the same tokens, keys and values. The two share their full pages.
  [[nodiscard]] std::optional<RequestId> fork(RequestId request);

  /// Keeps the request's first `tokens` tokens. A cut within a shared page takes a page for a copy.
  [[nodiscard]] bool truncate(RequestId request, std::int64_t tokens);

  /// Gives up the pages that lie wholly before `token`, which every layer must have reached. Tokens
  /// keep their positions, and attention must mask the dropped ones from then on.
  void drop_before(RequestId request, std::int64_t token);

  /// The `pool` for `forward_paged`.
  PagePool pool(std::int64_t layer) const;

  /// The `table` for `forward_paged`: the tokens of each request that this layer has.
  PageLists pages(std::int64_t layer, std::span<const RequestId> requests) const;

  /// Copies the request to the host tier and gives up its pages; others that share one keep it.
  /// Returns false if the host tier has no room.
  [[nodiscard]] bool try_offload(RequestId request);

  /// The same, but throws std::length_error if it has none.
  void offload(RequestId request);

  /// Brings an offloaded request back, bit for bit. Prefix pages that are still in the pool are
  /// shared again, and take no new room.
  [[nodiscard]] bool restore(RequestId request);

  /// Ends a request, offloaded or not. Its full pages stay cached.
  void release(RequestId request);

  CacheUsage usage() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace flopgate::attention
