#include "flopgate/kv_cache.hpp"

#include <algorithm>
#include <string>
#include <unordered_map>
#include <utility>

#include "core/batch_write.hpp"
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

  /// Takes pages for all of the request's tokens, sharing as many of the first `limit` as the
  /// index has and `fits(place, page)` allows. Returns how many it shares, or nullopt.
  template <typename Fits>
  std::optional<std::int64_t> take_pages(Request& request, std::int64_t limit, const Fits& fits) {
    std::vector<std::int32_t> shared;
    Prefix prefix = Prefix::empty(request.scope);
    for (std::int64_t place = 0; place < limit; ++place) {
      auto pages = allocator.index().find(prefix, tokens_of_page(request, place));
      std::erase_if(pages, [&](std::int32_t page) { return !fits(place, page); });
      if (pages.empty()) break;
      // Sharing a page that is held already takes no room.
      shared.push_back(
          std::ranges::max(pages, {}, [&](std::int32_t page) { return allocator.is_held(page); }));
      prefix = allocator.index().through(shared.back());
    }
    const std::int64_t fresh = pages_for(std::ssize(request.tokens)) - std::ssize(shared);
    if (!allocator.acquire(shared, fresh, request.pages)) return std::nullopt;
    return std::ssize(shared);
  }

  void give_up_pages(Request& request) {
    allocator.release(request.pages);
    request.pages.clear();
  }

  /// Offers others the request's pages from `first` on that are full in every layer.
  void publish(Request& request, std::int64_t first) {
    const std::int64_t full = std::ranges::min(request.written) / page_tokens;
    for (std::int64_t place = first; place < full; ++place) {
      const Prefix parent = place == 0 ? Prefix::empty(request.scope)
                                       : allocator.index().through(request.pages[place - 1]);
      allocator.index().insert(request.pages[place], parent, tokens_of_page(request, place));
      if (place == std::ssize(request.stamps)) request.stamps.push_back(++last_stamp);
      stamps[request.pages[place]] = request.stamps[place];
    }
  }

  std::unique_ptr<PageStore> store;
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

KvCache::KvCache(std::unique_ptr<PageStore> store) {
  if (!store) refuse("the store is null");
  state_ = std::make_unique<State>(std::move(store));
}

KvCache::KvCache(KvCache&&) noexcept = default;
KvCache& KvCache::operator=(KvCache&&) noexcept = default;
KvCache::~KvCache() = default;

std::optional<Admission> KvCache::admit(std::span<const Token> prompt, std::uint64_t scope) {
  Request request{.scope = scope, .tokens = {prompt.begin(), prompt.end()}};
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
  state_->check_layer(layer);
  std::vector<RequestId> sorted(requests.begin(), requests.end());
  std::ranges::sort(sorted);
  if (const auto twice = std::ranges::adjacent_find(sorted); twice != sorted.end()) {
    refuse(name_of(*twice) + " is listed twice");
  }

  const std::int64_t page_tokens = state_->page_tokens;
  std::vector<std::int64_t> slots;
  for (const RequestId id : requests) {
    const Request& request = state_->resident(id);
    const std::int64_t first = request.written[layer];
    if (const std::int64_t room = std::ssize(request.tokens) - first; tokens > room) {
      refuse(name_of(id) + " has room for " + std::to_string(room) + " more tokens in layer " +
             std::to_string(layer) + ", not " + std::to_string(tokens) +
             ": skip its cached tokens, or extend it first");
    }
    for (std::int64_t token = first; token < first + tokens; ++token) {
      slots.push_back(request.pages[token / page_tokens] * page_tokens + token % page_tokens);
    }
  }
  detail::write_batch(*state_->store, layer, std::ssize(requests), tokens, slots, k, v);

  for (const RequestId id : requests) {
    Request& request = state_->known(id);
    request.written[layer] += tokens;
    state_->publish(request, std::ssize(request.stamps));
  }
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

void KvCache::offload(RequestId request) {
  Request& entry = state_->resident(request);
  // Shared pages are copied too, so that an offloaded request pins nothing in the pool.
  const std::int64_t used = state_->used_pages(entry);
  entry.saved = state_->store->save(std::span(entry.pages).first(used));
  state_->host_pages += used;
  state_->give_up_pages(entry);
}

bool KvCache::restore(RequestId request) {
  Request& entry = state_->known(request);
  if (!entry.saved) refuse(name_of(request) + " is not offloaded");
  const auto shared = state_->take_pages(
      entry, std::ssize(entry.stamps),
      [&](auto place, auto page) { return state_->stamps[page] == entry.stamps[place]; });
  if (!shared) return false;

  const std::int64_t used = state_->used_pages(entry);
  try {
    // A page that it shares again is overwritten with the bits that it has.
    state_->store->restore(*entry.saved, std::span(entry.pages).first(used));
  } catch (...) {
    state_->give_up_pages(entry);
    throw;
  }
  entry.saved.reset();
  state_->host_pages -= used;
  state_->publish(entry, *shared);
  return true;
}

void KvCache::release(RequestId request) {
  Request& entry = state_->known(request);
  if (entry.saved) state_->host_pages -= state_->used_pages(entry);
  state_->give_up_pages(entry);
  state_->requests.erase(request);
}

CacheUsage KvCache::usage() const {
  CacheUsage usage = state_->allocator.usage();
  usage.host_pages = state_->host_pages;
  return usage;
}

}  // namespace flopgate::attention
