// A KV cache the slow and obvious way: no page numbers, hashes, counts or lists to keep in step.
#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <utility>

#include "marks.hpp"

namespace flopgate::attention::test {

class CacheModel {
 public:
  struct Page {
    std::vector<Token> prefix;  ///< The scope, then all tokens to its end; empty until it is full.
    std::vector<Marks> marks;   ///< For each layer, once it is full.
  };

  struct Request {
    std::vector<Token> tokens;  ///< The scope, then the tokens.
    std::vector<Marks> marks;   ///< For each layer.
    std::vector<std::shared_ptr<Page>> pages;
    bool offloaded = false;

    std::int64_t length() const { return std::ssize(tokens) - 1; }
    std::int64_t room(std::int64_t layer) const { return length() - std::ssize(marks[layer]); }
  };

  explicit CacheModel(const StoreLayout& layout)
      : layout_(layout), page_tokens_(layout.shape.page_tokens) {}

  /// Where several pages hold the same tokens the cache may choose, so `prefers` is told each
  /// candidate's place and first mark.
  std::optional<Request> admit(const std::vector<Token>& prompt, Token scope,
                               const std::function<bool(std::int64_t, Mark)>& prefers) {
    Request request{.tokens = {scope}, .marks = std::vector<Marks>(layout_.layers)};
    request.tokens.insert(request.tokens.end(), prompt.begin(), prompt.end());
    for (std::int64_t place = 0; (place + 1) * page_tokens_ < request.length(); ++place) {
      auto pages = pages_where([&](auto& page) { return page.prefix == prefix(request, place); });
      if (pages.empty()) break;
      request.pages.push_back(std::ranges::max(pages, {}, [&](const auto& page) {
        return std::pair(!is_cached(page), prefers(place, page->marks[0][0]));
      }));
      for (std::int64_t layer = 0; layer < layout_.layers; ++layer) {
        std::ranges::copy(request.pages.back()->marks[layer],
                          std::back_inserter(request.marks[layer]));
      }
    }
    return make_room(request) ? std::optional(request) : std::nullopt;
  }

  bool extend(RequestId id, const std::vector<Token>& tokens) {
    Request longer = requests.at(id);
    longer.tokens.insert(longer.tokens.end(), tokens.begin(), tokens.end());
    if (!make_room(longer)) return false;
    requests[id] = longer;
    return true;
  }

  void append(RequestId id, std::int64_t layer, std::span<const Mark> marks) {
    std::ranges::copy(marks, std::back_inserter(requests.at(id).marks[layer]));
    name_full_pages(requests.at(id));
  }

  void offload(RequestId id) {
    auto pages = std::exchange(requests.at(id).pages, {});
    requests.at(id).offloaded = true;
    for (; !pages.empty(); pages.pop_back()) {
      const auto still_held = pages_where([&](auto& page) { return &page == pages.back().get(); });
      if (!still_held.empty() || pages.back()->prefix.empty()) continue;
      std::erase_if(cached_, [&](auto& page) { return page->prefix == pages.back()->prefix; });
      cached_.push_back(pages.back());
    }
  }

  bool restore(RequestId id) {
    Request back = requests.at(id);
    back.offloaded = false;
    for (std::int64_t place = 0; place < full_pages(back); ++place) {
      const auto pages = pages_where([&](auto& page) { return page.marks == marks(back, place); });
      if (pages.empty()) break;
      back.pages.push_back(pages.front());
    }
    if (!make_room(back)) return false;
    name_full_pages(requests[id] = back);
    return true;
  }

  void release(RequestId id) {
    offload(id);
    requests.erase(id);
  }

  CacheUsage usage() const {
    const std::int64_t present = std::ssize(pages_where([](auto&) { return true; }));
    CacheUsage usage{.held_pages = present - std::ssize(cached_),
                     .cached_pages = std::ssize(cached_),
                     .free_pages = layout_.shape.pages - present};
    for (const auto& [id, request] : requests) {
      const Marks longest = std::ranges::max(request.marks, {}, std::ranges::size);
      if (request.offloaded) usage.host_pages += pages_for(std::ssize(longest));
    }
    return usage;
  }

  std::map<RequestId, Request> requests;

 private:
  using Pages = std::vector<std::shared_ptr<Page>>;

  std::int64_t pages_for(std::int64_t tokens) const {
    return (tokens + page_tokens_ - 1) / page_tokens_;
  }

  std::int64_t full_pages(const Request& request) const {
    return std::ssize(std::ranges::min(request.marks, {}, std::ranges::size)) / page_tokens_;
  }

  std::vector<Token> prefix(const Request& request, std::int64_t place) const {
    return {request.tokens.begin(), request.tokens.begin() + 1 + (place + 1) * page_tokens_};
  }

  std::vector<Marks> marks(const Request& request, std::int64_t place) const {
    std::vector<Marks> page;
    for (const Marks& layer : request.marks) {
      const auto first = layer.begin() + place * page_tokens_;
      page.emplace_back(first, first + page_tokens_);
    }
    return page;
  }

  bool is_cached(const std::shared_ptr<Page>& page) const {
    return std::ranges::count(cached_, page) > 0;
  }

  /// Searches the pages in the pool, held or cached.
  Pages pages_where(const std::function<bool(const Page&)>& wanted) const {
    Pages found;
    const auto search = [&](const Pages& pages) {
      for (const auto& page : pages) {
        if (wanted(*page) && std::ranges::count(found, page) == 0) found.push_back(page);
      }
    };
    search(cached_);
    for (const auto& [id, request] : requests) search(request.pages);
    return found;
  }

  /// Completes the pages of `request`, which is not yet among the requests as it is.
  bool make_room(Request& request) {
    Pages cached = cached_;
    for (const auto& page : request.pages) std::erase(cached, page);
    const std::int64_t fresh = pages_for(request.length()) - std::ssize(request.pages);
    const std::int64_t evicted = std::max<std::int64_t>(fresh - usage().free_pages, 0);
    if (evicted > std::ssize(cached)) return false;
    cached_.assign(cached.begin() + evicted, cached.end());
    for (std::int64_t i = 0; i < fresh; ++i) request.pages.push_back(std::make_shared<Page>());
    return true;
  }

  void name_full_pages(Request& request) const {
    for (std::int64_t place = 0; place < full_pages(request); ++place) {
      *request.pages[place] = {prefix(request, place), marks(request, place)};
    }
  }

  StoreLayout layout_;
  std::int64_t page_tokens_;
  Pages cached_;  ///< Least recently used first.
};

}  // namespace flopgate::attention::test
