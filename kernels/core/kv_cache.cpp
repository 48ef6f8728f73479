#include "flopgate/kv_cache.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <utility>

#include "core/batch_write.hpp"
#include "core/lists.hpp"
#include "core/page_allocator.hpp"
#include "core/refusal.hpp"
#include "core/request.hpp"

namespace flopgate::attention {
namespace {

using detail::check_range;
using detail::Prefix;
using detail::refuse;
using detail::Request;

std::string name_of(RequestId id) {
  return "request " + std::to_string(static_cast<std::int64_t>(id));
}

void check_distinct(std::span<const RequestId> requests) {
  std::vector<RequestId> sorted(requests.begin(), requests.end());
  std::ranges::sort(sorted);
  if (const auto twice = std::ranges::adjacent_find(sorted); twice != sorted.end()) {
    refuse(name_of(*twice) + " is listed twice");
  }
}

}  // namespace

struct KvCache::State {
  explicit State(std::unique_ptr<PageStore> page_store)
      : store(std::move(page_store)),
        layout(store->layout()),
        page_tokens(layout.shape.page_tokens),
        allocator(layout.shape.pages),
        stamps(layout.shape.pages) {}

  Request& known(RequestId id) {
    const auto found = requests.find(id);
    if (found == requests.end()) refuse(name_of(id) + " is unknown, or was released");
    return found->second;
  }

  Request& resident(RequestId id) {
    Request& request = known(id);
    if (request.saved) refuse(name_of(id) + " is offloaded: restore it first");
    return request;
  }

  void check_layer(std::int64_t layer) const { check_range("layer", layer, 0, layout.layers - 1); }

  std::int64_t pages_for(std::int64_t tokens) const {
    check_range("a request's length", tokens, 0, detail::kMaxExtent);
    return (tokens + page_tokens - 1) / page_tokens;
  }

  /// The leading pages that some layer has written to.
  std::int64_t used_pages(const Request& request) const {
    return pages_for(std::ranges::max(request.written));
  }

  std::span<const Token> tokens_of_page(const Request& request, std::int64_t place) const {
    return std::span(request.tokens).subspan(place * page_tokens, page_tokens);
  }

  /// The pages that an offloaded request has in the host tier.
  std::int64_t saved_pages(const Request& request) const {
    return used_pages(request) - request.dropped;
  }

  /// Takes pages for all of the request's tokens that it has not dropped. Before place `limit` it
  /// shares as many as the index has and `fits(place, page)` allows. Returns the place of the first
  /// that it does not share, or nullopt.
  template <typename Fits>
  std::optional<std::int64_t> take_pages(Request& request, std::int64_t limit, const Fits& fits) {
    std::vector<std::int32_t> shared;
    Prefix prefix = request.base;
    for (std::int64_t place = request.dropped; place < limit; ++place) {
      auto pages = allocator.index().find(prefix, tokens_of_page(request, place));
      std::erase_if(pages, [&](std::int32_t page) { return !fits(place, page); });
      if (pages.empty()) break;
      // Sharing a page that is held already takes no room.
      shared.push_back(
          std::ranges::max(pages, {}, [&](std::int32_t page) { return allocator.is_held(page); }));
      prefix = allocator.index().through(shared.back());
    }
    if (!hold(request, shared)) return std::nullopt;
    return request.dropped + std::ssize(shared);
  }

  /// Gives a request that has no pages the `shared` ones, and fresh ones for the rest.
  bool hold(Request& request, std::span<const std::int32_t> shared) {
    std::vector<std::int32_t> pages(request.dropped, kDroppedPage);
    const std::int64_t fresh =
        pages_for(std::ssize(request.tokens)) - request.dropped - std::ssize(shared);
    if (!allocator.acquire(shared, fresh, pages)) return false;
    request.pages = std::move(pages);
    return true;
  }

  void give_up_pages(Request& request) {
    if (request.pages.empty()) return;
    allocator.release(request.held_before(std::ssize(request.pages)));
    request.pages.clear();
  }

  /// Offers others the request's pages from `first` on that are full in every layer.
  void publish(Request& request, std::int64_t first) {
    const std::int64_t full = std::ranges::min(request.written) / page_tokens;
    for (std::int64_t place = first; place < full; ++place) {
      const Prefix parent = place == request.dropped
                                ? request.base
                                : allocator.index().through(request.pages[place - 1]);
      allocator.index().insert(request.pages[place], parent, tokens_of_page(request, place));
      if (place == std::ssize(request.stamps)) request.stamps.push_back(++last_stamp);
      stamps[request.pages[place]] = request.stamps[place];
    }
  }

  /// Has `write(slots)` fill the next `count(i)` slots of each request `i`.
  template <typename Count, typename Write>
  void append(std::int64_t layer, std::span<const RequestId> ids, const Count& count,
              const Write& write) {
    check_layer(layer);
    check_distinct(ids);
    std::vector<std::int64_t> slots;
    for (std::size_t i = 0; i < ids.size(); ++i) {
      const Request& request = resident(ids[i]);
      const std::int64_t first = request.written[layer];
      if (const std::int64_t room = std::ssize(request.tokens) - first; count(i) > room) {
        refuse(name_of(ids[i]) + " has room for " + std::to_string(room) +
               " more tokens in layer " + std::to_string(layer) + ", not " +
               std::to_string(count(i)) + ": skip its cached tokens, or extend it first");
      }
      for (std::int64_t token = first; token < first + count(i); ++token) {
        slots.push_back(request.pages[token / page_tokens] * page_tokens + token % page_tokens);
      }
    }
    write(slots);
    for (std::size_t i = 0; i < ids.size(); ++i) {
      Request& request = known(ids[i]);
      request.written[layer] += count(i);
      publish(request, std::ssize(request.stamps));
    }
  }

  /// Makes the request's last page, which is in the index, one that it can write to again. If that
  /// page is shared, there must be room for a copy.
  void reopen_last_page(Request& request) {
    const std::int32_t page = request.pages.back();
    if (!allocator.is_shared(page)) return allocator.index().erase(page);
    request.pages.back() = allocator.take();
    allocator.release({&page, 1});
    store->copy(page, request.pages.back());
  }

  std::unique_ptr<PageStore> store;
  CacheLimits limits;
  StoreLayout layout;
  std::int64_t page_tokens;
  detail::PageAllocator allocator;
  /// Which writing each page in the index holds. Two writings of the same tokens may differ in
  /// their bits, and a restored request must get its own.
  std::vector<std::uint64_t> stamps;
  std::unordered_map<RequestId, Request> requests;
  std::uint64_t last_stamp = 0;
  std::int64_t last_id = 0;
  std::int64_t host_pages = 0;
};

KvCache::KvCache(std::unique_ptr<PageStore> store) : KvCache(std::move(store), {}) {}

KvCache::KvCache(std::unique_ptr<PageStore> store, const CacheLimits& limits) {
  if (!store) refuse("the store is null");
  check_range("the limit on host pages", limits.host_pages.value_or(0), 0, detail::kMaxInt64);
  state_ = std::make_unique<State>(std::move(store));
  state_->limits = limits;
}

KvCache::KvCache(KvCache&&) noexcept = default;
KvCache& KvCache::operator=(KvCache&&) noexcept = default;
KvCache::~KvCache() = default;

std::optional<Admission> KvCache::admit(std::span<const Token> prompt, std::uint64_t scope) {
  Request request{.tokens = {prompt.begin(), prompt.end()}, .base = Prefix::empty(scope)};
  // The caller has to compute the last token anyway, for its output.
  const std::int64_t limit = (std::ssize(prompt) - 1) / state_->page_tokens;
  const auto shared = state_->take_pages(request, limit, [](auto...) { return true; });
  if (!shared) return std::nullopt;

  const Admission admission{RequestId{++state_->last_id}, *shared * state_->page_tokens};
  request.written.assign(state_->layout.layers, admission.cached_tokens);
  for (const std::int32_t page : std::span(request.pages).first(*shared)) {
    request.stamps.push_back(state_->stamps[page]);
  }
  state_->requests.emplace(admission.request, std::move(request));
  return admission;
}

bool KvCache::extend(RequestId request, std::span<const Token> tokens) {
  Request& entry = state_->resident(request);
  const std::int64_t pages = state_->pages_for(std::ssize(entry.tokens) + std::ssize(tokens));
  if (!state_->allocator.acquire({}, pages - std::ssize(entry.pages), entry.pages)) return false;
  entry.tokens.insert(entry.tokens.end(), tokens.begin(), tokens.end());
  return true;
}

void KvCache::append(std::int64_t layer, std::span<const RequestId> requests, std::int64_t tokens,
                     const InputView& k, const InputView& v) {
  state_->append(
      layer, requests, [&](std::size_t) { return tokens; },
      [&](std::span<const std::int64_t> slots) {
        detail::write_batch(*state_->store, layer, std::ssize(requests), tokens, slots, k, v);
      });
}

void KvCache::append_ragged(std::int64_t layer, std::span<const RequestId> requests,
                            std::span<const std::int32_t> offsets, const InputView& k,
                            const InputView& v) {
  detail::check_bounds_of("offsets", offsets, requests.size(), "the requests");
  detail::check_offsets("offsets", offsets, std::max(offsets.back(), 0));
  state_->append(
      layer, requests, [&](std::size_t i) { return offsets[i + 1] - offsets[i]; },
      [&](std::span<const std::int64_t> slots) {
        detail::write_batch(*state_->store, layer, 1, offsets.back(), slots, k, v);
      });
}

std::optional<RequestId> KvCache::fork(RequestId request) {
  const Request& parent = state_->resident(request);
  Request child{.tokens = parent.tokens,
                .written = parent.written,
                .stamps = parent.stamps,
                .dropped = parent.dropped,
                .base = parent.base};
  // A page that is not full in every layer will be written again, so it is copied.
  const std::int64_t full = std::ssize(parent.stamps);
  if (!state_->hold(child, parent.held_before(full))) return std::nullopt;
  try {
    for (std::int64_t place = full; place < state_->used_pages(parent); ++place) {
      state_->store->copy(parent.pages[place], child.pages[place]);
    }
  } catch (...) {
    state_->give_up_pages(child);
    throw;
  }
  return state_->requests.emplace(RequestId{++state_->last_id}, std::move(child)).first->first;
}

bool KvCache::truncate(RequestId request, std::int64_t tokens) {
  Request& entry = state_->resident(request);
  check_range("the number of tokens to keep", tokens, entry.dropped * state_->page_tokens,
              std::ssize(entry.tokens));
  detail::PageAllocator& allocator = state_->allocator;
  const std::int64_t kept = state_->pages_for(tokens);
  const std::int64_t full = std::min(tokens / state_->page_tokens, std::ssize(entry.stamps));
  const bool reopens = full < kept && full < std::ssize(entry.stamps);
  const auto is_shared = [&](std::int32_t page) { return allocator.is_shared(page); };
  if (reopens && allocator.room() == 0 &&
      std::ranges::all_of(std::span(entry.pages).subspan(full), is_shared)) {
    return false;
  }
  allocator.release(std::span(entry.pages).subspan(kept));
  entry.pages.resize(kept);
  entry.stamps.resize(full);
  entry.tokens.resize(tokens);
  for (std::int64_t& written : entry.written) written = std::min(written, tokens);
  if (reopens) state_->reopen_last_page(entry);
  return true;
}

void KvCache::drop_before(RequestId request, std::int64_t token) {
  Request& entry = state_->resident(request);
  check_range("the token to drop before", std::max<std::int64_t>(token, 0), 0,
              std::ranges::min(entry.written));
  const std::int64_t end = token / state_->page_tokens;
  if (end <= entry.dropped) return;
  entry.base = state_->allocator.index().through(entry.pages[end - 1]);
  state_->allocator.release(entry.held_before(end));
  std::fill(entry.pages.begin() + entry.dropped, entry.pages.begin() + end, kDroppedPage);
  entry.dropped = end;
}

PagePool KvCache::pool(std::int64_t layer) const {
  return state_->store->pool(layer);
}

PageLists KvCache::pages(std::int64_t layer, std::span<const RequestId> requests) const {
  state_->check_layer(layer);
  PageLists lists;
  for (const RequestId id : requests) {
    const Request& request = state_->resident(id);
    const std::int64_t tokens = request.written[layer];
    const auto pages = std::span(request.pages).first(state_->pages_for(tokens));
    check_range("a table's number of pages", std::ssize(lists.indices) + std::ssize(pages), 0,
                detail::kMaxExtent);
    lists.indices.insert(lists.indices.end(), pages.begin(), pages.end());
    lists.indptr.push_back(static_cast<std::int32_t>(lists.indices.size()));
    lists.last_page_len.push_back(
        static_cast<std::int32_t>(tokens == 0 ? 0 : (tokens - 1) % state_->page_tokens + 1));
  }
  return lists;
}

bool KvCache::try_offload(RequestId request) {
  Request& entry = state_->resident(request);
  // Shared pages are copied too, so that an offloaded request pins nothing in the pool.
  const std::int64_t host_pages = state_->host_pages + state_->saved_pages(entry);
  if (host_pages > state_->limits.host_pages.value_or(host_pages)) return false;
  entry.saved = state_->store->save(entry.held_before(state_->used_pages(entry)));
  state_->host_pages = host_pages;
  state_->give_up_pages(entry);
  return true;
}

void KvCache::offload(RequestId request) {
  if (try_offload(request)) return;
  throw std::length_error("attention: the host tier has no room for " + name_of(request));
}

bool KvCache::restore(RequestId request) {
  Request& entry = state_->known(request);
  if (!entry.saved) refuse(name_of(request) + " is not offloaded");
  const auto shared = state_->take_pages(
      entry, std::ssize(entry.stamps),
      [&](auto place, auto page) { return state_->stamps[page] == entry.stamps[place]; });
  if (!shared) return false;

  try {
    // A page that it shares again is overwritten with the bits that it has.
    state_->store->restore(*entry.saved, entry.held_before(state_->used_pages(entry)));
  } catch (...) {
    state_->give_up_pages(entry);
    throw;
  }
  entry.saved.reset();
  state_->host_pages -= state_->saved_pages(entry);
  state_->publish(entry, *shared);
  return true;
}

void KvCache::release(RequestId request) {
  Request& entry = state_->known(request);
  if (entry.saved) state_->host_pages -= state_->saved_pages(entry);
  state_->give_up_pages(entry);
  state_->requests.erase(request);
}

CacheUsage KvCache::usage() const {
  CacheUsage usage = state_->allocator.usage();
  usage.host_pages = state_->host_pages;
  return usage;
}

}  // namespace flopgate::attention
